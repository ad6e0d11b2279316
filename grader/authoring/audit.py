"""Runs the known mistakes against a course's cases."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from grader.course.course import Exercise
from grader.model.assignment import AuthoringHooks
from grader.model.cases import Case, Judgement, Weights
from grader.model.findings import Verdict

Catch = tuple[int, str]
"""A mistake's number, and the group in which it was caught.

Students implement each group's part separately, so a mistake must be caught in each.
"""
_Judged = list[tuple[int, Judgement | None]]
"""Each mistake's number, and its judgement on one case. None means that it passed a limit."""


@dataclass(frozen=True)
class Audit:
    mistakes: int
    uncaught: list[str]
    guessable: list[str]
    """The parts of an answer that a program could make up."""
    redundant: dict[str, list[str]]
    """Each case that could go, with the cases that have its answers and catch all that it does."""
    ambiguous: list[str]
    repeats: dict[str, str]
    """The public run that each hidden one repeats."""
    rejected: list[str]
    """The cases in which the reference's own output does not pass."""
    unjudged: list[str]
    """For each mistake whose output could not be judged, the first such case and the reason."""

    @property
    def is_sound(self) -> bool:
        return not (self.uncaught or self.guessable or self.rejected or self.unjudged)


def catches(
    case: Case, hooks: AuthoringHooks, weights: Weights, among: Container[int] | None = None
) -> set[Catch]:
    """A mistake is caught only if it loses points. `among` has the numbers of those to try."""
    numbers = range(len(hooks.mistakes)) if among is None else among
    if hooks.losing_mistakes and case.points:
        return {(number, case.group) for number in hooks.losing_mistakes(case, weights, numbers)}
    caught = _caught(case, _judge_mistakes(case, hooks, weights))
    return {catch for catch in caught if catch[0] in numbers}


def _judge_mistakes(case: Case, hooks: AuthoringHooks, weights: Weights) -> _Judged:
    outputs = hooks.mistaken_outputs(case) if case.points else ()
    return [(n, None if out is None else case.key.judge(out, weights)) for n, out in outputs]


def _caught(case: Case, judged: _Judged) -> set[Catch]:
    caught = set()
    for mistake, judgement in judged:
        if judgement is None or (judgement.verdict is Verdict.WRONG and judgement.share < 1):
            caught.add((mistake, case.group))
    return caught


def uncaught(hooks: AuthoringHooks, caught: set[Catch]) -> list[str]:
    """A mistake that comes in several forms is listed if any of them gets through."""
    numbers = {mistake for mistake, _ in caught}
    return list(dict.fromkeys(c for n, c in enumerate(hooks.mistakes) if n not in numbers))


def audit(exercise: Exercise, hooks: AuthoringHooks) -> Audit:
    caught: dict[str, set[Catch]] = {}
    unjudged: dict[str, str] = {}
    for case in exercise.cases:
        judged = _judge_mistakes(case, hooks, exercise.weights)
        caught[case.id] = _caught(case, judged)
        for mistake, judgement in judged:
            if judgement and judgement.verdict is Verdict.ERROR:
                code = hooks.mistakes[mistake]
                unjudged.setdefault(code, f"{code}, on {case.id}. {judgement.cause.message}")
    public = [case for case in exercise.cases if not case.hidden]
    hidden = [case for case in exercise.cases if case.hidden]
    repeats = {}
    for case in hidden:
        for other in public:
            if case.key == other.key:
                repeats[case.id] = other.id
    # A hidden case that catches what a public one does still stops hard-coding.
    redundant: dict[str, list[str]] = {}
    for cases in (public, hidden) if hooks.mistakes else ():
        redundant |= _redundant(cases, caught, hooks)
    spare = _without_effect_on_guessing(list(redundant), exercise.cases, hooks)
    return Audit(
        mistakes=len(set(hooks.mistakes)),
        uncaught=uncaught(hooks, set().union(*caught.values())),
        guessable=list(hooks.guessable(exercise.cases)),
        redundant={name: redundant[name] for name in spare},
        ambiguous=[case.id for case in exercise.cases if hooks.is_ambiguous(case)],
        repeats=repeats,
        rejected=[case.id for case in exercise.cases if not hooks.accepts_reference(case)],
        unjudged=list(unjudged.values()),
    )


def _without_effect_on_guessing(
    names: list[str], cases: Sequence[Case], hooks: AuthoringHooks
) -> list[str]:
    """Those of the named cases that could all go, with nothing more becoming guessable."""
    guessable = set(hooks.guessable(cases))
    spare: list[str] = []
    for name in names:
        rest = [case for case in cases if case.name != name and case.name not in spare]
        if set(hooks.guessable(rest)) <= guessable:
            spare.append(name)
    return spare


def answer_of(case: Case) -> tuple[str, str]:
    """Cases for which this is equal ask a program for the same output."""
    return case.group, case.key.expected_output()


def _redundant(
    cases: Sequence[Case], caught: dict[str, set[Catch]], hooks: AuthoringHooks
) -> dict[str, list[str]]:
    """Cases each of whose runs has a twin: one with the same answer that catches no less.

    A case with an answer of its own is never listed, as it may catch a mistake that is not known.
    """
    runs: dict[str, list[Case]] = {}
    by_answer: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        runs.setdefault(case.name, []).append(case)
        by_answer.setdefault(answer_of(case), []).append(case)
    redundant: dict[str, list[str]] = {}

    def twin_of(run: Case) -> str | None:
        if hooks.is_ambiguous(run):
            return None
        for other in by_answer[answer_of(run)]:
            stays = other.name != run.name and other.name not in redundant
            if stays and not hooks.is_ambiguous(other) and caught[run.id] <= caught[other.id]:
                return other.name
        return None

    def strength(name: str) -> int:
        return sum(len(caught[run.id]) for run in runs[name])

    # The weakest go first, and the later of two equals.
    strongest_first = sorted(runs, key=strength, reverse=True)
    for name in reversed(strongest_first):
        twins = [twin for run in runs[name] if (twin := twin_of(run))]
        if len(twins) == len(runs[name]) and not any(name in each for each in redundant.values()):
            redundant[name] = list(dict.fromkeys(twins))
    return redundant
