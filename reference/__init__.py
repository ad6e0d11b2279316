"""Model answers to the assignments. They use the standard library and nothing else."""
