"""A course: its config.yaml and test cases, read and validated."""
