"""Names the cause of each of a program's wrong answers.

A known mistake that matches is preferred. Otherwise the first difference gives a tentative cause.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from grader.api import Case, Judgement, Tree, Verdict
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.comparison import Evidence
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.first_difference import (
    Observation,
    observe_expansions,
    observe_path,
)
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.matching import (
    Candidate,
    WrongAnswer,
    find_candidates,
    likeliest_causes,
)
from grader.assignments.three_digits.judging.picture import tree_around, tree_of_the_path

# The code that the first difference gives to a mistake, where that is not the mistake's own.
_OBSERVED_AS = {
    "duplicates-not-rechecked": "duplicate-expanded",
    "duplicates-on-path-only": "duplicate-expanded",
    "duplicate-listed": "duplicate-expanded",
    "last-forbidden-ignored": "forbidden-expanded",
    "forbidden-goal-entered": "forbidden-expanded",
    "tie-by-number": "tie-order",
    "tie-among-siblings": "tie-order",
    "greedy-for-a-star": "not-cheapest",
    "a-star-for-greedy": "not-cheapest",
    "wrong-heuristic": "not-cheapest",
    "duplicates-by-digits": "node-skipped",
    "start-never-revisited": "node-skipped",
    "children-cut-short": "node-skipped",
}


def diagnose(judged: Sequence[tuple[Case, Judgement]]) -> list[Judgement]:
    """Adds a picture to each wrong answer's cause, and a code and advice where it can."""
    judgements = [judgement for _, judgement in judged]
    wrong = _wrong_answers(judged)
    if not wrong:
        return judgements
    candidates = find_candidates(judged, wrong)
    causes = likeliest_causes(candidates, wrong)
    for index, answer in wrong.items():
        judgement = judgements[index]
        judgement = judgement.with_cause(replace(judgement.cause, picture=_picture(answer)))
        observation = _observe(answer)
        if code := causes.get(index) or _tentative_code(observation, index, candidates):
            advice = advice_for(code, answer.key.trace.limit)
            judgement = _with_code(judgement, code, advice, observation, index not in causes)
        judgements[index] = judgement
    return judgements


def _wrong_answers(judged: Sequence[tuple[Case, Judgement]]) -> dict[int, WrongAnswer]:
    """The answers that can be diagnosed, by the index of their case."""
    wrong = {}
    for index, (case, judgement) in enumerate(judged):
        if judgement.verdict is Verdict.WRONG and isinstance(judgement.evidence, Evidence):
            assert isinstance(case.key, ThreeDigitsKey)
            path, expanded = judgement.evidence
            differs_at = first_difference(case.key.answers[0].expanded, expanded)
            wrong[index] = WrongAnswer(case.key, path, expanded, differs_at)
    return wrong


def _with_code(
    judgement: Judgement, code: str, advice: str, observation: Observation | None, tentative: bool
) -> Judgement:
    sentences = [judgement.cause.message]
    if observation and observation.fact and observation.code in (code, _OBSERVED_AS.get(code)):
        sentences.append(observation.fact)
    message = " ".join([*sentences, advice])
    cause = replace(judgement.cause, code=code, message=message, advice=advice, tentative=tentative)
    # The path is wrong for the same reason, so it needs no finding of its own.
    notes = [note for note in judgement.notes if note.code != "wrong-path"]
    return replace(judgement, findings=(cause, *notes))


def _observe(answer: WrongAnswer) -> Observation | None:
    right = answer.key.answers[0]
    if answer.expanded == right.expanded:
        return observe_path(right.path, answer.path)
    return observe_expansions(
        answer.key.trace, right.expanded, answer.expanded, answer.differs_at, bool(answer.path)
    )


def _tentative_code(
    observation: Observation | None, index: int, candidates: list[Candidate]
) -> str | None:
    """The observation's code, unless it is doubtful and no known mistake confirms it."""
    if observation is None:
        return None
    if not observation.is_doubtful:
        return observation.code
    for candidate in candidates:
        if candidate.code == observation.code and index in candidate.exact:
            return observation.code
    return None


def _picture(answer: WrongAnswer) -> Callable[[], Tree]:
    """A function that draws the search tree. It does not keep the whole output in memory."""
    trace, at = answer.key.trace, answer.differs_at
    if at == len(answer.expanded) == len(trace.expansions):
        return partial(tree_of_the_path, trace)
    got = answer.expanded[at] if at < len(answer.expanded) else None
    return partial(tree_around, trace, at, got)
