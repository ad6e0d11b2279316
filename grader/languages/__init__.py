"""Programming languages, described as data."""
