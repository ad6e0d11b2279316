"""The 3-digit puzzle's known mistakes, and what can be said of a run that none of them explains."""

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

# The code that the first difference gives to a mistake, where that is not the mistake's own.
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
        """A run with no known mistake is named by its first difference, as a tentative cause."""
        judgements = [judgement for _, judgement in judged]
        answers = {at: answer for at, run in enumerate(judged) if (answer := wrong_answer(*run))}
        observed = {at: _observe(answer) for at, answer in answers.items()}
        symptoms: dict[str, Counter[str]] = defaultdict(Counter)
        for at, observation in observed.items():
            if at not in named and observation:
                symptoms[judged[at][0].group][observation.code] += 1

        for at, answer in answers.items():
            cause = replace(judgements[at].cause, picture=_picture(answer))
            observation, code = observed[at], named[at].code if at in named else None
            if observation and code in (None, observation.code, *_mistakes_behind(observation)):
                cause = replace(cause, message=f"{cause.message} {observation.fact}".strip())
            # One unknown mistake has many symptoms, so all but its commonest would mislead.
            commonest = symptoms[judged[at][0].group].most_common(1)
            if observation and code is None and observation.code == commonest[0][0]:
                advice = advice_for(observation.code, answer.key.trace.limit)
                message = f"{cause.message} {advice}"
                cause = replace(
                    cause, code=observation.code, message=message, advice=advice, tentative=True
                )
            # The path is wrong for the same reason, so it needs no finding of its own.
            notes = [note for note in judgements[at].notes if note.code != "wrong-path"]
            judgements[at] = replace(judgements[at], findings=(cause, *notes))
        return judgements


def _mistakes_behind(observation: Observation) -> list[str]:
    return [code for code, seen in _OBSERVED_AS.items() if seen == observation.code]


def _observe(answer: WrongAnswer) -> Observation | None:
    right = answer.key.answers[0]
    if answer.has_right_expansions:
        return observe_path(right.path, answer.path)
    return observe_expansions(
        answer.key.trace, right.expanded, answer.expanded, answer.differs_at, bool(answer.path)
    )


def _picture(answer: WrongAnswer) -> Callable[[], Tree]:
    """A function that draws the search tree. It does not keep the whole output in memory."""
    trace, at = answer.key.trace, answer.differs_at
    if at == len(answer.expanded) == len(trace.expansions):
        return partial(tree_of_the_path, trace)
    got = answer.expanded[at] if at < len(answer.expanded) else None
    return partial(tree_around, trace, at, got)
