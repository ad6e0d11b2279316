"""Runs programs on Dask workers. The grader must be installed with its `cluster` extra."""
