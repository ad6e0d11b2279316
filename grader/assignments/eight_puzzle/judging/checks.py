"""Gives each part of one report a verdict: right, wrong, missing, or for review."""

from dataclasses import dataclass
from functools import cached_property

from grader.assignments.eight_puzzle.judging.claims import Claims
from grader.assignments.eight_puzzle.judging.counting import Counting
from grader.assignments.eight_puzzle.judging.parts import NAMES, Check, code_of, for_review, wrong
from grader.assignments.eight_puzzle.judging.reading.report import Field
from grader.assignments.eight_puzzle.judging.value_checks import check_value

_FAILURE_PARTS = (Field.OUTCOME, Field.START, Field.GOAL, Field.COUNT, Field.COST)
_SUCCESS_PARTS = (
    Field.OUTCOME,
    Field.START,
    Field.GOAL,
    Field.COUNT,
    Field.PATH,
    Field.COST,
    Field.PATH_STATES,
)


@dataclass(frozen=True)
class Examination(Claims):
    """One report, with the verdict on each of its parts."""

    counting: Counting

    @cached_property
    def checks(self) -> dict[Field, Check]:
        checks = {}
        for field in _FAILURE_PARTS if self.puzzle.cost is None else _SUCCESS_PARTS:
            checks[field] = (
                self._unclear(field) or check_value(self, field, self.counting) or _missing(field)
            )
        return checks

    def _unclear(self, field: Field) -> Check | None:
        doubts = self.report.doubts
        if field in doubts:
            return for_review(field, "may be there in a form that we don't know", doubts[field])
        given = {Field.COST: self.report.cost, Field.PATH_STATES: self.report.path_states}
        if self.heuristic == "h4" and Field.PATH in doubts and given.get(field) is not None:
            return for_review(field, "can be confirmed only by the path", doubts[Field.PATH])
        return None


def _missing(field: Field) -> Check:
    return wrong(f"missing-{code_of(field)}", f"The report has no {NAMES[field]}.")
