"""The Docker sandbox: one container for each submission."""
