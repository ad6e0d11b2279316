"""Shows results to people and to other programs. Nothing here runs or judges anything."""
