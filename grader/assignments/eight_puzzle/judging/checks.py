"""Gives each part of one report a verdict: right, wrong, missing, or for review."""

from dataclasses import replace
from functools import cached_property

from grader.api import Verdict
from grader.assignments.eight_puzzle.judging import doubts
from grader.assignments.eight_puzzle.judging.claims import Claims
from grader.assignments.eight_puzzle.judging.count_check import check_count
from grader.assignments.eight_puzzle.judging.parts import NAMES, Check, code_of, for_review, wrong
from grader.assignments.eight_puzzle.judging.reading.facts import Field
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


class Examination(Claims):
    """One report, with the verdict on each of its parts."""

    @cached_property
    def checks(self) -> dict[Field, Check]:
        checks = {}
        for field in _FAILURE_PARTS if self.puzzle.cost is None else _SUCCESS_PARTS:
            checks[field] = self._unclear(field) or check_value(self, field) or self._missing(field)
        return checks

    def _unclear(self, field: Field) -> Check | None:
        """Sends a field to review if it can be read in more than one way."""
        lines = self._unclear_lines(field)
        if not lines:
            return None
        check = for_review(field, "can be read in more than one way", lines)
        return replace(check, may_be_right=self._has_a_right_reading(field))

    def _unclear_lines(self, field: Field) -> list[str]:
        report = self.report
        if field is Field.COST and self.puzzle.cost is None:
            return []
        if lines := report.unclear.get(field) or doubts.dash_or_minus(report, field):
            return lines
        if field in (Field.COST, Field.PATH_STATES):
            if field not in report.stated:
                return report.unclear.get(Field.LENGTH, [])
            if self.heuristic == "h4":
                # With h4, only the path can confirm these numbers.
                return self._unclear_path_lines()
        if field is Field.OUTCOME:
            if self.puzzle.cost is None:
                return doubts.doubtful_success(report)
            if self.proven_moves is not None:
                return doubts.doubtful_failure(report)
        return []

    def _unclear_path_lines(self) -> list[str]:
        if lines := self.report.unclear.get(Field.PATH):
            return lines
        return [] if self.path else doubts.unread_path(self.report)

    def _has_a_right_reading(self, field: Field) -> bool:
        """False only if the field is wrong in every way that it can be read."""
        readings = self.report.readings.get(field, [])
        for fact in readings:
            if fact.value is None:
                return True
            report = replace(self.report, stated={**self.report.stated, field: fact})
            check = check_value(replace(self, report=report), field)
            if check is None or check.verdict is not Verdict.WRONG:
                return True
        return not readings

    def _missing(self, field: Field) -> Check:
        """A field that was not found is wrong, unless an unrecognised line may hold it."""
        if lines := self._lines_that_may_hold(field):
            return for_review(field, "may be there in words that we don't know", lines)
        return wrong(f"missing-{code_of(field)}", f"The report has no {NAMES[field]}.")

    def _lines_that_may_hold(self, field: Field) -> list[str]:
        if field is Field.OUTCOME:
            return doubts.unread_remarks(self.report)
        if field is Field.PATH:
            return doubts.unread_path(self.report)
        if field is Field.COUNT:
            return doubts.unused_lines_with(self.report, self._is_a_right_count, Field.COST)
        right = {
            Field.START: self.puzzle.start,
            Field.GOAL: self.puzzle.goal,
            Field.COST: self.moves,
            Field.PATH_STATES: (self.moves or 0) + 1,
        }
        return doubts.unused_lines_with(self.report, lambda value: value == right[field])

    def _is_a_right_count(self, value: object) -> bool:
        # 0 is right for a parity test, but an unlabelled 0 is too common to suggest one.
        if not isinstance(value, int) or value <= 0:
            return False
        check = check_count(value, self.puzzle, self.heuristic, self.proven_moves)
        return check.verdict is Verdict.PASS
