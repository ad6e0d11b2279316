"""The 8-puzzle. `judge` and all that it imports work without the reference."""
