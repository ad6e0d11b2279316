"""Judges the 3-digit puzzle's output. Students get this package, so it holds no search."""
