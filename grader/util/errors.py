"""Faults that are not a student's. None of them may become a mark."""


class GraderError(Exception):
    """A fault that we can explain. The command line prints it with no traceback."""

    exit_status = 1


class SetupError(GraderError):
    """The command, the course or the machine must be put right before anything can run."""

    exit_status = 2


class SandboxError(GraderError):
    """The engine, an image or the supervisor failed."""
