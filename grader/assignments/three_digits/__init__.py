"""The 3-digit puzzle. Only `judging` works without the reference."""
