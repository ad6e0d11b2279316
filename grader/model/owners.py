"""Whose work a submission is."""

from dataclasses import dataclass

Owner = tuple[str | None, str]
"""An assignment, if it is known, and a submission's id."""


@dataclass(frozen=True)
class Member:
    """One of the people that a course system says a submission is from."""

    id: str
    name: str
    email: str
