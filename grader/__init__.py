"""An autograder for programming assignments that have a reference solution."""
