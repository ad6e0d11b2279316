"""The checker that students get as one file."""
