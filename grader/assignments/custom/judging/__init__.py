"""Judges an output against the reference's. Students get this package."""
