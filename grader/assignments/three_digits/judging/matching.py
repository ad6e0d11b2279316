"""Finds the fewest known mistakes that explain a program's wrong answers.

A mistake explains a case if it goes wrong at the same place and in the same way. It is ruled out
for a strategy by any case that the program got right past the point where the mistake shows.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.api import Case, Judgement
from grader.assignments.three_digits.judging.answers import Symptom
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.output import States

_MAX_COMPARED = 64
# Without an exact match, a mistake must predict this many states, over all its cases.
_MIN_STATES = 12
# A mistake that is absent from many cases where it should show must explain this many.
_MIN_CASES = 4
_CHARACTERS_PER_STATE = len("000,")


class WrongAnswer(NamedTuple):
    key: ThreeDigitsKey
    path: States
    """Empty if no path was printed."""
    expanded: States
    differs_at: int
    """The index of the first wrong expansion."""


@dataclass
class Candidate:
    """A known mistake that the program may have made. Cases are identified by their index."""

    code: str
    states_predicted: dict[int, int] = field(default_factory=dict)
    """For each case that it explains."""
    exact: set[int] = field(default_factory=set)
    """The cases in which it prints just what the program did."""
    ruled_out_for: set[str] = field(default_factory=set)
    would_show: Counter[str] = field(default_factory=Counter)
    """In how many cases of each strategy."""

    def explains(self, index: int, strategy: str) -> bool:
        if index not in self.states_predicted or strategy in self.ruled_out_for:
            return False
        # If the program has the rule right in other strategies, a partial match is not enough.
        return index in self.exact or not self.ruled_out_for

    def score(self, cases: set[int], strategies: set[str]) -> tuple[int, ...] | None:
        """How well it explains these cases, higher being better. None if it may be chance."""
        states = sum(self.states_predicted[index] for index in cases)
        exact = len(self.exact & cases)
        if not exact and states < _MIN_STATES:
            return None
        would_show = sum(self.would_show[letter] for letter in strategies)
        explains_two_thirds = 3 * len(cases) >= 2 * would_show
        if not explains_two_thirds and len(cases) < _MIN_CASES:
            return None
        return exact, len(cases), -len(self.ruled_out_for), states


def find_candidates(
    judged: Sequence[tuple[Case, Judgement]], wrong: Mapping[int, WrongAnswer]
) -> list[Candidate]:
    """The mistakes that match some wrong answer, each with the evidence for and against it."""
    candidates = _matching_mistakes(wrong)
    for index, (case, judgement) in enumerate(judged):
        is_right = judgement.verdict.has_right_logic
        if not isinstance(case.key, ThreeDigitsKey) or not (is_right or index in wrong):
            continue
        for symptom in case.key.symptoms:
            if candidate := candidates.get(symptom.mistake):
                candidate.would_show[case.group] += 1
                if is_right or symptom.differs_at < wrong[index].differs_at:
                    candidate.ruled_out_for.add(case.group)
    return list(candidates.values())


def _matching_mistakes(wrong: Mapping[int, WrongAnswer]) -> dict[int, Candidate]:
    candidates: dict[int, Candidate] = {}
    for index, answer in wrong.items():
        path, expanded = ",".join(answer.path), ",".join(answer.expanded)
        for symptom in answer.key.symptoms:
            if symptom.differs_at != answer.differs_at:
                continue
            if predicted := _states_predicted(symptom, answer, path, expanded):
                candidate = candidates.setdefault(symptom.mistake, Candidate(symptom.code))
                candidate.states_predicted[index] = predicted
                if symptom.matches(path, expanded):
                    candidate.exact.add(index)
    return candidates


def _states_predicted(symptom: Symptom, answer: WrongAnswer, path: str, expanded: str) -> int:
    """How far past the first difference the mistake's list agrees with the program's."""
    at = answer.differs_at
    if symptom.expanded == expanded:
        only_the_path_is_wrong = answer.expanded == answer.key.answers[0].expanded
        if only_the_path_is_wrong and symptom.path != path:
            return 0
        return min(len(answer.expanded) - at + 1, _MAX_COMPARED)
    # Up to the difference both lists are right, so each state there has three digits.
    first, last = _CHARACTERS_PER_STATE * at, _CHARACTERS_PER_STATE * (at + _MAX_COMPARED)
    predicted = symptom.expanded[first:last].split(",")
    return first_difference(predicted, answer.expanded[at : at + _MAX_COMPARED])


def likeliest_causes(
    candidates: list[Candidate], wrong: Mapping[int, WrongAnswer]
) -> dict[int, str]:
    """A code for each case that a mistake explains.

    It takes the mistake that explains most, then the best for the remaining cases, and so on.
    """
    strategy_of = {index: answer.key.trace.letter for index, answer in wrong.items()}
    causes: dict[int, str] = {}
    remaining = set(wrong)
    while remaining:
        by_score: dict[tuple[int, ...], list[tuple[str, set[int]]]] = defaultdict(list)
        for candidate in candidates:
            cases = {index for index in remaining if candidate.explains(index, strategy_of[index])}
            if score := candidate.score(cases, {strategy_of[index] for index in cases}):
                by_score[score].append((candidate.code, cases))
        if not by_score:
            break
        (code, cases), *tied = by_score[max(by_score)]
        # If two mistakes fit the very same evidence, naming either would be a guess.
        if not any(other != code and other_cases == cases for other, other_cases in tied):
            causes |= dict.fromkeys(cases, code)
        remaining -= cases
    return causes
