"""The 8-puzzle. Only `judging` works without the reference."""
