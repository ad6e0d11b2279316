"""The 3-digit puzzle. `judge` and `output` work without the reference."""
