"""Writes marks into one column of an exported gradebook."""
