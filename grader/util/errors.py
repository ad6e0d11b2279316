"""Defines the exceptions for faults that are not a student's, and so must never cost a mark."""

import contextlib
from collections.abc import Iterator


class GraderError(Exception):
    """A fault that we can explain. The command line prints it with no traceback."""

    exit_status = 1


class SetupError(GraderError):
    """The command, the course or the machine must be fixed before anything can run."""

    exit_status = 2


class InvalidCaseError(SetupError):
    """A case does not fit its assignment. The loader adds the case's file and line."""


class CaseError(SetupError):
    """One of the course's own programs fails on a case."""

    def __init__(self, message: str, case: object) -> None:
        super().__init__(message)
        self.case = case


class UnsoundKeyError(CaseError):
    """The reference runs, but its answers can't be trusted. `case` is the first that shows it."""


class RequestError(GraderError):
    """One request to a course system failed. Others may still work."""

    may_pass = False
    """True if the server or the network was at fault, so that it may work later."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class SandboxError(GraderError):
    """The container engine, an image or the supervisor failed."""

    code = "grader-fault"


@contextlib.contextmanager
def requiring_extra(name: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice to install the optional extra `name`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"This needs the extra `{name}`, which is not installed. To install it, run this in "
            f"grader's folder: pip install '.[{name}]'"
        ) from error
