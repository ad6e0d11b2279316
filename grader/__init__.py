"""An autograder for classic AI search assignments."""
