"""The parts of `grader check` and of the kit. Start at `grader/marking/check.py`."""
