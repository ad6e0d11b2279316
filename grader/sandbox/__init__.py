"""Runs commands under limits. It knows nothing of assignments, answers or marks."""
