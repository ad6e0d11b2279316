"""Measures how well the outcome that some mistakes predict fits what a program really did.

`Diagnosis.fit` explains the values of a fit.
"""

from typing import NamedTuple

from grader.api import EXACT, MISSED, REFUTED, UNTESTED, Case, Judgement, Verdict
from grader.assignments.three_digits.judging.comparison import Evidence, first_difference
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.outcomes import Ending, Outcome
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.slips import SOME_PATH

# A prediction that gets some wrong expansions right, but not all, fits at most this well. It gets
# half of that for `_STATES_FOR_HALF` of them.
_MAX_PARTIAL_FIT, _STATES_FOR_HALF = 0.5, 6
_FIT_OF_THE_LIST_ALONE = 0.7
# Parts of the names of the errors that Python and Java raise when calls are nested too deeply.
_RECURSION_ERRORS = ("RecursionError", "StackOverflowError")


class WrongAnswer(NamedTuple):
    key: ThreeDigitsKey
    path: States
    """The states of the printed path. This is empty if none was printed."""
    expanded: States
    differs_at: int
    """The index of the first wrong expansion."""

    @property
    def has_right_expansions(self) -> bool:
        return self.differs_at == len(self.expanded) == len(self.key.answers[0].expanded)


def key_of(case: Case) -> ThreeDigitsKey:
    assert isinstance(case.key, ThreeDigitsKey)
    return case.key


def wrong_answer(case: Case, judgement: Judgement) -> WrongAnswer | None:
    """Return what the program printed, or None unless it is wrong and lists expansions."""
    evidence, key = judgement.evidence, key_of(case)
    if judgement.verdict is not Verdict.WRONG or not isinstance(evidence, Evidence):
        return None
    if evidence.expanded is None or not judgement.has_failed:
        return None
    differs_at = first_difference(key.answers[0].expanded, evidence.expanded)
    return WrongAnswer(key, evidence.path, evidence.expanded, differs_at)


def is_right(outcome: Outcome, key: ThreeDigitsKey) -> bool:
    return not outcome.breaks_down and outcome.answer in key.answers


def has_an_answer(judgement: Judgement) -> bool:
    is_wrong = judgement.verdict is Verdict.WRONG
    return judgement.verdict.has_right_logic or (is_wrong and judgement.complete)


def has_overflowed_its_stack(judgement: Judgement) -> bool:
    return any(name in judgement.cause.subject for name in _RECURSION_ERRORS)


def fit_to_an_answer(outcome: Outcome, answer: WrongAnswer) -> float:
    """Return how well a predicted outcome fits the wrong answer that the program printed."""
    if is_right(outcome, answer.key):
        return UNTESTED
    agreed = first_difference(outcome.expanded, answer.expanded)
    has_all = agreed == len(outcome.expanded)
    if outcome.breaks_down and has_all:
        # If another mistake came first, the program may never have reached the point of failure.
        ends_alike = agreed == len(answer.expanded) and bool(outcome.path) == bool(answer.path)
        return REFUTED if ends_alike else UNTESTED
    if has_all and not outcome.is_whole and agreed > answer.differs_at:
        return EXACT
    if has_all and agreed == len(answer.expanded):
        return _fit_of_the_path(outcome, answer)
    if (shared := agreed - answer.differs_at) > 0:
        return _MAX_PARTIAL_FIT * shared / (shared + _STATES_FOR_HALF)
    if shared < 0 or answer.has_right_expansions:
        return REFUTED
    right = answer.key.answers[0].expanded
    goes_wrong_there = outcome.expanded[agreed : agreed + 1] != right[agreed : agreed + 1]
    return MISSED if goes_wrong_there else UNTESTED


def explains_no_answer(outcome: Outcome, key: ThreeDigitsKey, judgement: Judgement) -> bool:
    """Return True if a predicted outcome fits a run that crashed, hung or lacks a line."""
    if judgement.verdict not in outcome.breaks_down or has_an_answer(judgement):
        return False
    if Ending.LIMIT in outcome.ending and has_overflowed_its_stack(judgement):
        return False
    # One line missing after a search that succeeds has a plainer cause of its own.
    lacks_one_line = judgement.cause.code in ("missing-expansions", "missing-path")
    return not (lacks_one_line and len(outcome.path or ()) > 1)


def _fit_of_the_path(outcome: Outcome, answer: WrongAnswer) -> float:
    """Return the fit of an outcome that has the same expansions as the program's answer."""
    if (outcome.path or ()) == answer.path or (outcome.path == SOME_PATH and answer.path):
        return EXACT
    is_found_by_mistake = outcome.path and answer.path and not answer.key.answers[0].path
    if answer.has_right_expansions and not is_found_by_mistake:
        return MISSED
    return _FIT_OF_THE_LIST_ALONE
