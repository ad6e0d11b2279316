"""Defines a question for the marker, with its evidence and its possible answers.

A submission is under review exactly when it has an open question. Scoring creates each question
at the point where the doubt arises, and the reports and the web app only show them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

from grader.model.findings import Finding

WHOLE_ASSIGNMENT = "whole assignment"
"""Takes the place of a student's id, for a question or an answer about the whole assignment."""

UNCONFIRMED_ZERO = "unconfirmed-zero"
UNCONFIRMED_READING = "unconfirmed-reading"


class Kind(StrEnum):
    ASSIGNMENT = "assignment"
    """A question that is answered once, under `WHOLE_ASSIGNMENT`, whoever raises it."""
    ZERO = "zero"
    MODULE = "module"
    REPAIR = "repair"
    """A zero or a doubt for which we have tried a repair that earns marks."""
    READING = "reading"
    """A recipe with a reading, which the marker answers on a screen that shows a real output."""
    DOUBT = "doubt"
    UPLOAD = "upload"
    LATE = "late"
    ITEM = "item"
    STALE = "stale"
    DISAGREEMENT = "disagreement"
    ERROR = "error"
    """A question that no decision can settle. The marker must fix its cause, and run again."""
    INVALID = "invalid"
    SAME_OUTPUT = "same-output"
    REGRADE = "regrade"
    """A student's request. Only the site asks it, and it holds up no mark."""

    @property
    def is_optional(self) -> bool:
        """Return True for the suggestions that only the web app makes, which hold up no mark."""
        return self in (Kind.INVALID, Kind.SAME_OUTPUT)


class Topic(NamedTuple):
    """One thing that `pass` or `fail` can answer: a question's code, and perhaps one case."""

    code: str
    case: str = ""


class Proposal(NamedTuple):
    """A decision that is ready to be written in a marker's file."""

    key: str
    """Its kind, such as `mark` or `items`."""
    part: str
    """The case or the item that it is filed under, if any."""
    fields: Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    """One possible answer to a question."""

    name: str
    label: str
    decisions: tuple[Proposal, ...] = ()
    reason: str = ""
    """The reason to give the student if the marker types none."""
    mark: str = ""
    """The mark that choosing this option gives, such as `98/119`. Only a tried repair has it."""


@dataclass(frozen=True)
class Question:
    code: str
    kind: Kind
    title: str
    """It is the same for every submission that raises this question, so that they are grouped."""
    evidence: tuple[Finding, ...] = ()
    options: tuple[Option, ...] = ()
    points: Fraction = Fraction(0)
    """The most that the answer can change the mark by."""
    cases: tuple[str, ...] = ()
    """The cases that are in doubt. An answer covers these and no others."""
    example: str = ""
    """A case that shows the marker the problem."""
    subject: str = ""
    """The item or the output that it is about."""


def question_for_the_assignment(
    title: str, evidence: Finding, *, if_passed: str, if_failed: str
) -> Question:
    """Return a question whose answer holds for every student, now and later.

    Its code is the evidence's. `if_passed` and `if_failed` label its two options. The plug-in
    finds the answer in `Assignment.answers`.
    """
    options = []
    for verdict, label in (("pass", if_passed), ("fail", if_failed)):
        answer = Proposal("answers", "", {"question": evidence.code, "verdict": verdict})
        options.append(Option(verdict, label, (answer,), f"{label}."))
    return Question(evidence.code, Kind.ASSIGNMENT, title, (evidence,), tuple(options))
