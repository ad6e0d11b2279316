"""The 3-digit puzzle's `Diagnosis`.

It uses matching.py to compare a run with the known mistakes, and first_difference.py to describe
where the run went wrong, even if no known mistake explains it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial

from grader.api import REFUTED, Case, Diagnosis, Judged, Judgement, Mistake, Tree
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.first_difference import (
    Observation,
    observe_expansions,
    observe_path,
    tree_around,
    tree_of_the_path,
)
from grader.assignments.three_digits.judging.matching import (
    WrongAnswer,
    breakdown_fit,
    fit,
    key_of,
    wrong_answer,
)

# The first difference alone can't tell these mistakes apart from similar ones. Each is listed with
# the more general code that first_difference.py gives to it.
_OBSERVED_AS = {
    "duplicates-not-rechecked": "duplicate-expanded",
    "duplicates-on-path-only": "duplicate-expanded",
    "duplicate-listed": "duplicate-expanded",
    "last-forbidden-ignored": "forbidden-expanded",
    "forbidden-goal-entered": "forbidden-expanded",
    "start-children-unfiltered": "forbidden-expanded",
    "forbidden-not-split": "forbidden-expanded",
    "first-forbidden-only": "forbidden-expanded",
    "removal-while-looping": "forbidden-expanded",
    "duplicates-by-parent": "duplicate-expanded",
    "duplicates-by-depth": "duplicate-expanded",
    "duplicates-forgotten": "duplicate-expanded",
    "childless-never-duplicate": "duplicate-expanded",
    "costliest-child-lost": "node-skipped",
    "fringe-not-sorted": "not-cheapest",
    "tie-by-number": "tie-order",
    "tie-among-siblings": "tie-order",
    "greedy-for-a-star": "not-cheapest",
    "a-star-for-greedy": "not-cheapest",
    "wrong-heuristic": "not-cheapest",
    "duplicates-by-digits": "node-skipped",
    "start-never-revisited": "node-skipped",
    "children-cut-short": "node-skipped",
}


class ThreeDigitsDiagnosis(Diagnosis):
    def predictions(self, case: Case) -> Mapping[Mistake, Hashable]:
        return key_of(case).symptoms

    def fits(self, case: Case, judgement: Judgement, public: Judged) -> Mapping[Mistake, float]:
        answer, fits = wrong_answer(case, judgement), {}
        for mistake, symptom in key_of(case).symptoms.items():
            if symptom is None:
                fits[mistake] = breakdown_fit(mistake, case, judgement, public)
            elif answer:
                fits[mistake] = fit(symptom, answer)
            elif judgement.verdict.has_right_logic:
                fits[mistake] = REFUTED
        return {mistake: value for mistake, value in fits.items() if value is not None}

    def describe(self, judged: Judged, named: Mapping[int, Mistake]) -> list[Judgement]:
        """Add a picture and a fact from the first difference to each wrong answer's cause.

        If no known mistake explains a run, its first difference may give it a tentative cause.
        """
        judgements = [judgement for _, judgement in judged]
        answers: dict[int, WrongAnswer] = {}
        observed: dict[int, Observation | None] = {}
        unexplained_by_group: dict[str, Counter[str]] = defaultdict(Counter)
        for at, (case, judgement) in enumerate(judged):
            if answer := wrong_answer(case, judgement):
                answers[at] = answer
                observed[at] = observation = _observe(answer)
                if observation and at not in named:
                    unexplained_by_group[case.group][observation.code] += 1

        for at, answer in answers.items():
            case, judgement = judged[at]
            cause = replace(judgement.cause, picture=_picture(answer))
            observation = observed[at]
            if observation and (at not in named or _agrees_with(observation, named[at])):
                cause = replace(cause, message=f"{cause.message} {observation.fact}".strip())
            # One unknown mistake has many symptoms, so all but its commonest would mislead.
            commonest = unexplained_by_group[case.group].most_common(1)
            if observation and at not in named and observation.code == commonest[0][0]:
                advice = advice_for(observation.code, answer.key.trace.limit)
                message = f"{cause.message} {advice}"
                cause = replace(
                    cause, code=observation.code, message=message, advice=advice, tentative=True
                )
            # The path is wrong for the same reason, so it needs no finding of its own.
            notes = [note for note in judgement.notes if note.code != "wrong-path"]
            judgements[at] = replace(judgement, findings=(cause, *notes))
        return judgements


def _agrees_with(observation: Observation, mistake: Mistake) -> bool:
    """Return True if the first difference is the kind that this mistake makes."""
    return observation.code in (mistake.code, _OBSERVED_AS.get(mistake.code))


def _observe(answer: WrongAnswer) -> Observation | None:
    right = answer.key.answers[0]
    if answer.has_right_expansions:
        return observe_path(right.path, answer.path)
    return observe_expansions(
        answer.key.trace, right.expanded, answer.expanded, answer.differs_at, bool(answer.path)
    )


def _picture(answer: WrongAnswer) -> Callable[[], Tree]:
    """Return a function that draws the search tree, and does not keep the output in memory."""
    trace, at = answer.key.trace, answer.differs_at
    if at == len(answer.expanded) == len(trace.expansions):
        return partial(tree_of_the_path, trace)
    got = answer.expanded[at] if at < len(answer.expanded) else None
    return partial(tree_around, trace, at, got)
