"""Course systems' downloads and gradebooks, with rosters and hand-in times."""
