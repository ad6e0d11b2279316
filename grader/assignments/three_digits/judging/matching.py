"""Measures how well what a known mistake prints fits a program's wrong answer."""

from typing import NamedTuple

from grader.api import EXACT, REFUTED, Case, Judgement, Verdict
from grader.assignments.three_digits.judging.answers import Symptom
from grader.assignments.three_digits.judging.comparison import Evidence
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.output import States

_MAX_COMPARED = 64
# A mistake that agrees with this many states, from the first wrong one on, fits by half.
_STATES_FOR_HALF = 6
_CHARACTERS_PER_STATE = len("000,")


class WrongAnswer(NamedTuple):
    key: ThreeDigitsKey
    path: States
    """Empty if no path was printed."""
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
    """None unless the program printed a list of expansions, and something is wrong."""
    evidence, key = judgement.evidence, key_of(case)
    if judgement.verdict is not Verdict.WRONG or not isinstance(evidence, Evidence):
        return None
    if evidence.expanded is None or not judgement.has_failed:
        return None
    differs_at = first_difference(key.answers[0].expanded, evidence.expanded)
    return WrongAnswer(key, evidence.path, evidence.expanded, differs_at)


def fit(symptom: Symptom, answer: WrongAnswer) -> float | None:
    """None if the program went wrong before the mistake would show, or in another way."""
    at = answer.differs_at
    if symptom.differs_at != at:
        return REFUTED if symptom.differs_at < at else None
    expanded = ",".join(answer.expanded)
    if answer.has_right_expansions:
        is_same = (symptom.path, symptom.expanded) == (",".join(answer.path), expanded)
        return EXACT if is_same else REFUTED
    # The path is not compared, since a second mistake may have altered it.
    if symptom.is_whole and symptom.expanded == expanded:
        return EXACT if bool(symptom.path) == bool(answer.path) else None
    if not symptom.is_whole and expanded.startswith(symptom.expanded):
        return EXACT
    # Up to the difference both lists are right, so each state there has three digits.
    first, last = _CHARACTERS_PER_STATE * at, _CHARACTERS_PER_STATE * (at + _MAX_COMPARED)
    predicted = symptom.expanded[first:last].split(",")
    agreed = first_difference(predicted, answer.expanded[at : at + _MAX_COMPARED])
    return agreed / (agreed + _STATES_FOR_HALF) if agreed else None
