"""Plans, schedules and stores runs. It knows no answers."""
