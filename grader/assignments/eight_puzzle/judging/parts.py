"""The parts of a report, and the verdict on one of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grader.api import Finding, Verdict, excerpt
from grader.assignments.eight_puzzle.judging.reading.report import Field

NAMES = {
    Field.OUTCOME: "message of success or failure",
    Field.START: "start state",
    Field.GOAL: "goal state",
    Field.COUNT: "number of states explored",
    Field.PATH: "path",
    Field.PATH_STATES: "number of states on the path",
    Field.COST: "cost",
}


@dataclass(frozen=True)
class Check:
    """The verdict on one part. One that passes can have a finding too, as a note."""

    verdict: Verdict
    finding: Finding | None = None


PASSED = Check(Verdict.PASS)


def wrong(code: str, message: str, *detail: str) -> Check:
    return Check(Verdict.WRONG, Finding(code, message, detail))


def for_review(field: Field, reason: str, lines: Sequence[str]) -> Check:
    message = f"The {NAMES[field]} {reason}, so a person must look."
    quoted = quote_lines(dict.fromkeys(lines[:4]))
    return Check(Verdict.REVIEW, Finding(f"unclear-{code_of(field)}", message, quoted))


def quote_lines(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"yours     {excerpt(line, 90)}" for line in lines)


def code_of(field: Field) -> str:
    return field.replace("_", "-")
