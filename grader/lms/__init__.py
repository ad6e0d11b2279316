"""Works with course systems such as Moodle: their downloads, gradebooks and hand-in times."""
