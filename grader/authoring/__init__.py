"""Tools for whoever writes the cases: audit them, generate them, and hunt for new ones."""
