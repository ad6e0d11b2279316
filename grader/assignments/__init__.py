"""Each assignment is a folder behind the interface in `interface.py`."""
