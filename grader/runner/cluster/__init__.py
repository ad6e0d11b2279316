"""Marking on Dask workers. It needs the extra `cluster`."""
