"""Helpers for text, files, hashing and errors. They know nothing of marking."""
