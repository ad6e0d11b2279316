"""A course's own assignment: a reference program, and a comparison or a checker."""
