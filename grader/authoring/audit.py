"""`grader audit`: finds the weak points of a course's cases.

It judges what each known mistake would print, to see which mistakes lose no points. It also looks
for cases that repeat others, add nothing or have several right answers.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.course.course import Exercise
from grader.model.assignment import Authoring
from grader.model.cases import Case, Judgement, Weights
from grader.model.findings import Verdict

Catch = tuple[int, str]
"""A mistake's number, and the group in which it was caught.

Students implement each group's part separately, so a mistake must be caught in each.
"""
_JudgedMistakes = list[tuple[int, Judgement | None]]
"""Each mistake's number, and its judgement on one case, or None if it exceeded a limit."""


@dataclass(frozen=True)
class Audit:
    """What an audit of one assignment found."""

    mistakes: int
    """How many known mistakes there are, counting all the forms of one as one."""
    uncaught: list[str]
    """The codes of the mistakes that lose no points."""
    guessable: list[str]
    """The parts of an answer that a program could make up."""
    redundant: dict[str, list[str]]
    """Maps each case that could be removed to the other cases that catch the same mistakes."""
    ambiguous: list[str]
    """The cases whose answer depends on a point that the handout leaves open."""
    repeats: dict[str, str]
    """Each hidden run that repeats a public one, with that public run."""
    unjudged: list[str]
    """For each mistake whose output could not be judged, the first such case and the reason."""

    @property
    def is_sound(self) -> bool:
        return not (self.uncaught or self.guessable or self.unjudged)


def audit(exercise: Exercise, authoring: Authoring) -> Audit:
    """Audit the exercise's cases. They must have been through `Context.with_mistakes`."""
    caught: dict[str, set[Catch]] = {}
    unjudged: dict[str, str] = {}
    needed = {group for rule in exercise.group_rules.values() for group in rule.depends_on}
    for case in exercise.cases:
        if not case.points and case.group in needed and exercise.must_be_passed(case):
            # It has no points of its own, but failing it costs those of a whole group.
            case = replace(case, points=Fraction(1))
        judged = _judge_mistakes(case, authoring, exercise.weights)
        caught[case.id] = _caught(case, judged)
        for mistake, judgement in judged:
            if judgement and judgement.verdict is Verdict.ERROR:
                code = authoring.mistakes[mistake]
                unjudged.setdefault(code, f"{code}, on {case.id}. {judgement.cause.message}")
    public = [case for case in exercise.cases if not case.hidden]
    hidden = [case for case in exercise.cases if case.hidden]
    repeats = {}
    for case in hidden:
        for other in public:
            if case.key == other.key:
                repeats[case.id] = other.id
    # Public and hidden cases are compared separately, because a hidden case that catches only
    # what a public one does still stops hard-coding.
    redundant: dict[str, list[str]] = {}
    if authoring.mistakes:
        redundant |= _find_redundant(public, caught, authoring)
        redundant |= _find_redundant(hidden, caught, authoring)
    spare = _without_effect_on_guessing(list(redundant), exercise.cases, authoring)
    return Audit(
        mistakes=len(set(authoring.mistakes)),
        uncaught=uncaught(authoring, set().union(*caught.values())),
        guessable=list(authoring.guessable(exercise.cases)),
        redundant={name: redundant[name] for name in spare},
        ambiguous=[case.id for case in exercise.cases if authoring.is_ambiguous(case)],
        repeats=repeats,
        unjudged=list(unjudged.values()),
    )


def catches(
    case: Case, authoring: Authoring, weights: Weights, among: Container[int] | None = None
) -> set[Catch]:
    """Return the mistakes that lose points on the case. `among` has the numbers to try."""
    numbers = range(len(authoring.mistakes)) if among is None else among
    if authoring.has_losing_mistakes and case.points:
        losing = authoring.losing_mistakes(case, weights, numbers)
        return {(number, case.group) for number in losing}
    caught = _caught(case, _judge_mistakes(case, authoring, weights))
    return {catch for catch in caught if catch[0] in numbers}


def uncaught(authoring: Authoring, caught: set[Catch]) -> list[str]:
    """Return the code of each mistake that has some form that is not caught."""
    numbers = {mistake for mistake, _ in caught}
    codes = []
    for number, code in enumerate(authoring.mistakes):
        if number not in numbers and code not in codes:
            codes.append(code)
    return codes


def answer_of(case: Case) -> tuple[str, str]:
    """Return a value that is equal for cases that ask a program for the same output."""
    return case.group, case.key.expected_output()


def _judge_mistakes(case: Case, authoring: Authoring, weights: Weights) -> _JudgedMistakes:
    if not case.points:
        return []
    judged: _JudgedMistakes = []
    for number, output in authoring.mistaken_outputs(case):
        judgement = None if output is None else case.key.judge(output, weights)
        judged.append((number, judgement))
    return judged


def _caught(case: Case, judged: _JudgedMistakes) -> set[Catch]:
    caught = set()
    for mistake, judgement in judged:
        if judgement is None or (judgement.verdict is Verdict.WRONG and judgement.share < 1):
            caught.add((mistake, case.group))
    return caught


def _without_effect_on_guessing(
    names: list[str], cases: Sequence[Case], authoring: Authoring
) -> list[str]:
    """Return those of the named cases that can all go without making more `guessable`."""
    guessable = set(authoring.guessable(cases))
    spare: list[str] = []
    for name in names:
        rest = [case for case in cases if case.name != name and case.name not in spare]
        if set(authoring.guessable(rest)) <= guessable:
            spare.append(name)
    return spare


def _find_redundant(
    cases: Sequence[Case], caught: dict[str, set[Catch]], authoring: Authoring
) -> dict[str, list[str]]:
    """Return the cases that could be removed, each with the cases that do its job.

    A case can go if each of its runs has a twin: a run of another case that has the same answer,
    and catches at least the same mistakes. A case with an answer of its own always stays, because
    it may catch a mistake that we don't know.
    """
    runs: dict[str, list[Case]] = {}
    by_answer: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        runs.setdefault(case.name, []).append(case)
        by_answer.setdefault(answer_of(case), []).append(case)
    redundant: dict[str, list[str]] = {}

    def twin_of(run: Case) -> str | None:
        if authoring.is_ambiguous(run):
            return None
        for other in by_answer[answer_of(run)]:
            stays = other.name != run.name and other.name not in redundant
            if other.bonus != run.bonus:
                continue
            if stays and not authoring.is_ambiguous(other) and caught[run.id] <= caught[other.id]:
                return other.name
        return None

    def strength(name: str) -> int:
        return sum(len(caught[run.id]) for run in runs[name])

    # Try to drop the cases that catch least first. Of two that catch as much, drop the later.
    strongest_first = sorted(runs, key=strength, reverse=True)
    for name in reversed(strongest_first):
        twins = [twin for run in runs[name] if (twin := twin_of(run))]
        stands_in_for_another = any(name in others for others in redundant.values())
        if len(twins) == len(runs[name]) and not stands_in_for_another:
            redundant[name] = list(dict.fromkeys(twins))
    return redundant
