"""Judges the 8-puzzle's reports. Students get this package, so it holds no search."""
