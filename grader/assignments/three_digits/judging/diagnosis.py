"""Finds the fewest causes for all of a program's wrong answers.

A known mistake explains a case if it goes wrong at the same place and in the same way. It is
ruled out for a strategy by any case that the program got right past the point where it shows.
What no mistake explains is left to the first difference.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from grader.api import Case, Judgement, Tree, Verdict
from grader.assignments.three_digits.judging.advice import ADVICE
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.first_difference import (
    Observation,
    observe_expansions,
    observe_path,
)
from grader.assignments.three_digits.judging.judge import Evidence, Symptom, ThreeDigitsKey
from grader.assignments.three_digits.judging.picture import tree_around, tree_of_the_path

_MAX_COMPARED = 64
# Short of an exact match, a mistake must foretell this many states, over all its cases.
_MIN_STATES = 12
# A mistake that is absent from many cases where it should show needs this many where it is seen.
_MIN_CASES = 4

# How a mistake looks at the first difference, where that has a name of its own.
_SEEN_AS = {
    **dict.fromkeys(("duplicates-not-rechecked", "duplicates-on-path-only"), "duplicate-expanded"),
    **dict.fromkeys(("last-forbidden-ignored", "forbidden-goal-entered"), "forbidden-expanded"),
    **dict.fromkeys(("tie-by-number", "tie-among-siblings"), "tie-order"),
    **dict.fromkeys(("greedy-for-a-star", "a-star-for-greedy", "wrong-heuristic"), "not-cheapest"),
    "duplicate-listed": "duplicate-expanded",
    **dict.fromkeys(("duplicates-by-digits", "start-never-revisited"), "node-skipped"),
    "children-cut-short": "node-skipped",
}


@dataclass
class _Suspect:
    code: str
    states_foretold: dict[int, int] = field(default_factory=dict)
    """By the index of each case that it explains."""
    exact: set[int] = field(default_factory=set)
    ruled_out_for: set[str] = field(default_factory=set)
    would_show: Counter[str] = field(default_factory=Counter)
    """In how many cases of each strategy."""

    def merit(self, cases: set[int], strategies: set[str]) -> tuple[int, ...]:
        states = sum(self.states_foretold[index] for index in cases)
        exact = len(self.exact & cases)
        is_usual = 3 * len(cases) >= 2 * sum(self.would_show[letter] for letter in strategies)
        is_no_accident = is_usual or len(cases) >= _MIN_CASES
        is_credible = is_no_accident and (exact or states >= _MIN_STATES)
        return (exact, len(cases), -len(self.ruled_out_for), states) if is_credible else (0,)


def diagnose(judged: Sequence[tuple[Case, Judgement]]) -> list[Judgement]:
    wrong = {
        index: judgement.evidence
        for index, (_, judgement) in enumerate(judged)
        if isinstance(judgement.evidence, Evidence) and judgement.verdict is Verdict.WRONG
    }
    judgements = [judgement for _, judgement in judged]
    if not wrong:
        return judgements
    observed = {index: _observe(evidence) for index, evidence in wrong.items()}
    suspects = _suspects(judged, wrong)
    causes = _likeliest(judged, suspects, set(wrong))
    for index, observation in observed.items():
        first, others = judgements[index].cause, judgements[index].notes
        first = replace(first, picture=_picture(wrong[index]))
        if code := causes.get(index) or _believed(observation, index, suspects):
            fact = (
                observation.fact
                if observation and observation.code in (code, _SEEN_AS.get(code))
                else ""
            )
            message = " ".join(filter(None, (first.message, fact, ADVICE[code])))
            # The path is wrong for the same reason, so it needs no words of its own.
            others = [finding for finding in others if finding.code != "wrong-path"]
            first = replace(
                first,
                code=code,
                message=message,
                advice=ADVICE[code],
                tentative=index not in causes,
            )
        judgements[index] = replace(judgements[index], findings=(first, *others))
    return judgements


def _observe(evidence: Evidence) -> Observation | None:
    key, right = evidence.key, evidence.key.answers[0]
    if evidence.expanded == right.expanded:
        return observe_path(right.path, evidence.path)
    return observe_expansions(
        key.trace, right.expanded, evidence.expanded, evidence.differs_at, bool(evidence.path)
    )


def _believed(observation: Observation | None, index: int, suspects: list[_Suspect]) -> str | None:
    if observation and observation.is_doubtful:
        is_borne_out = any(s.code == observation.code and index in s.exact for s in suspects)
        return observation.code if is_borne_out else None
    return observation.code if observation else None


def _picture(evidence: Evidence) -> Callable[[], Tree]:
    """It must not keep the whole output alive."""
    trace, at = evidence.key.trace, evidence.differs_at
    if at == len(evidence.expanded) == len(trace.expansions):
        return partial(tree_of_the_path, trace)
    return partial(tree_around, trace, at, next(iter(evidence.expanded[at : at + 1]), None))


def _suspects(
    judged: Sequence[tuple[Case, Judgement]], wrong: dict[int, Evidence]
) -> list[_Suspect]:
    suspects: dict[int, _Suspect] = {}
    for index, evidence in wrong.items():
        path, expanded = ",".join(evidence.path), ",".join(evidence.expanded)
        for symptom in evidence.key.symptoms:
            if symptom.differs_at == evidence.differs_at and (
                foretold := _states_foretold(symptom, evidence, path, expanded)
            ):
                suspect = suspects.setdefault(symptom.mistake, _Suspect(symptom.code))
                suspect.states_foretold[index] = foretold
                if symptom.matches(path, expanded):
                    suspect.exact.add(index)
    for index, (case, judgement) in enumerate(judged):
        is_right = judgement.verdict.has_right_logic
        if isinstance(case.key, ThreeDigitsKey) and (is_right or index in wrong):
            for symptom in case.key.symptoms:
                shows_sooner = is_right or symptom.differs_at < wrong[index].differs_at
                if suspect_here := suspects.get(symptom.mistake):
                    suspect_here.would_show[case.group] += 1
                    if shows_sooner:
                        suspect_here.ruled_out_for.add(case.group)
    return list(suspects.values())


def _states_foretold(symptom: Symptom, evidence: Evidence, path: str, expanded: str) -> int:
    """How far past the first difference the mistake's list agrees with the program's."""
    if symptom.expanded == expanded:
        is_path_the_fault = evidence.expanded == evidence.key.answers[0].expanded
        if is_path_the_fault and symptom.path != path:
            return 0
        return min(len(evidence.expanded) - evidence.differs_at + 1, _MAX_COMPARED)
    # Up to the difference both lists are right, and so have four characters to a state.
    at = evidence.differs_at
    foretold = symptom.expanded[4 * at : 4 * (at + _MAX_COMPARED)].split(",")
    return first_difference(foretold, evidence.expanded[at : at + _MAX_COMPARED])


def _likeliest(
    judged: Sequence[tuple[Case, Judgement]],
    suspects: list[_Suspect],
    left: set[int],
) -> dict[int, str]:
    """Takes the mistake that explains most, then the next for what is left, and so on."""
    causes: dict[int, str] = {}
    while left:
        best: dict[tuple[int, ...], list[tuple[str, set[int]]]] = defaultdict(list)
        for suspect in suspects:
            cases = {
                index
                for index in left.intersection(suspect.states_foretold)
                if judged[index][0].group not in suspect.ruled_out_for
                # If the program has the rule right in other strategies, a near miss is not enough.
                and (index in suspect.exact or not suspect.ruled_out_for)
            }
            strategies = {judged[index][0].group for index in cases}
            best[suspect.merit(cases, strategies)].append((suspect.code, cases))
        if max(best, default=(0,)) == (0,):
            break
        (code, cases), *equals = best[max(best)]
        # If two mistakes fit the very same evidence, naming either would be a guess.
        if all(other == code or others != cases for other, others in equals):
            causes |= dict.fromkeys(cases, code)
        left -= cases
    return causes
