"""The check before handing in, and the one file in which students get it."""
