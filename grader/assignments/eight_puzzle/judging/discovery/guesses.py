"""The plans to try first, and those to try after seeing what one plan did."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.assignments.eight_puzzle.judging.discovery.hints import Hints
from grader.assignments.eight_puzzle.judging.discovery.menus import options_in
from grader.assignments.eight_puzzle.judging.discovery.plan import GOAL, START, Notation, Plan

Guesses = list[tuple[float, Plan]]
"""Plans that differ in one respect, each with its cost."""

_ONE_FILE = ("input.txt",)
_TWO_FILES = ("start.txt", "goal.txt")
_BOTH_BOARDS = {
    f"{START}\n{GOAL}\n": 0.0,
    f"{START}\n\n{GOAL}\n": 0.7,
    f"Start state\n{START}\nGoal state\n{GOAL}\n": 0.7,
    f"{START}\n": 1.5,
    f"3\n{START}\n{GOAL}\n": 2.5,
}
_USUAL_ANSWERS = {"1": 1, "2": 1.5, "3": 1.5, "": 2.5, "y": 2.5, "n": 3, "8": 3, "0": 3, "h1": 3}
_USUAL_DIALOGUES = (
    (START, GOAL, "1"),
    ("1", START, GOAL),
    ("1", "1", START, GOAL),
    ("1", START, GOAL, "1"),
    ("2", START, GOAL, "1"),
    ("3", START, GOAL),
    ("3", START, GOAL, "1"),
    ("2", START, "1"),
)
_MAX_NAMES = 5


def first_guesses(hints: Hints) -> Iterator[Guesses]:
    yield [(0, Plan())]
    yield from with_fixed_files(Plan(), hints.file_names, hints)
    # A program that goes on at the end of its input shows no progress to follow.
    for rank, (cost, notation) in enumerate(hints.notations[:_MAX_NAMES]):
        cost += 1 + rank / 4 + hints.cost_of("stdin")
        yield [(cost, Plan(notation, answers=answers)) for answers in _USUAL_DIALOGUES]
    cost = 0.5 + hints.cost_of("arguments")
    for names in (_ONE_FILE, _TWO_FILES):
        yield _with_files(Plan(arguments=names), names, hints, cost)
    yield _with_files(Plan(arguments=("h1", *_ONE_FILE)), _ONE_FILE, hints, cost + 0.5)
    for names in (_ONE_FILE, _TWO_FILES):
        # Its last argument may name a file for the report.
        yield _with_files(Plan(arguments=(*names, "/dev/stdout")), names, hints, cost + 1.5)
    yield _in_each_notation(Plan(arguments=(START, GOAL)), hints, cost + 3)
    options = hints.options[: 2 * _MAX_NAMES]
    for option in options:
        yield _with_files(Plan(arguments=(option, *_ONE_FILE)), _ONE_FILE, hints, cost + 1)
    long_options = [option for option in options if option.startswith("--")] or options
    for first, second in itertools.pairwise(long_options):
        arguments = (first, _TWO_FILES[0], second, _TWO_FILES[1])
        yield _with_files(Plan(arguments=arguments), _TWO_FILES, hints, cost + 1.5)


def with_fixed_files(plan: Plan, names: Sequence[str], hints: Hints) -> Iterator[Guesses]:
    """Both boards in one of these files, or one in each of two."""
    for size in (2, 1):
        for rank, chosen in enumerate(itertools.combinations(names[:_MAX_NAMES], size)):
            yield _with_files(plan, chosen, hints, rank / 2)


def with_typed_boards(plan: Plan, hints: Hints) -> Iterator[Guesses]:
    """Types the boards that the plan does not give yet, or the names of files that hold them."""
    if not plan.gives(START):
        yield _in_each_notation(plan.then(START, GOAL), hints, 0.5)
        yield _in_each_notation(plan.then(START), hints, 1.5)
        cost = 1 + hints.cost_of("files")
        for names in (_ONE_FILE, _TWO_FILES):
            yield _with_files(plan.then(*names), names, hints, cost)
    elif not plan.gives(GOAL):
        yield [(0.5, plan.then(GOAL))]


def with_an_answer(plan: Plan, printed: str, hints: Hints) -> Guesses:
    costs = {word: cost + 1.5 for word, cost in hints.words(printed[-300:]).items() if cost < 4}
    costs.update({a: min(cost, costs.get(a, cost)) for a, cost in _USUAL_ANSWERS.items()})
    for rank, key in enumerate(options_in(printed)):
        costs[key] = min(0.6 + rank / 10, costs.get(key, 9))
    return [(cost, plan.then(answer)) for answer, cost in costs.items()]


def with_an_argument(plan: Plan, printed: str, hints: Hints) -> Iterator[Guesses]:
    """Adds a word for the method, if the plan has none."""
    names = {START, GOAL, *dict(plan.files)}
    if plan.answers or any(a not in names and a[0] != "-" for a in plan.arguments):
        return
    shapes = [((), plan.arguments, 0.0), (plan.arguments, (), 0.5)]
    for option in hints.options[: 2 * _MAX_NAMES]:
        if option not in plan.arguments:
            shapes.append(((*plan.arguments, option), (), 1))
    words = hints.words(printed)
    for before, after, extra in shapes:
        extra += hints.cost_of("arguments")
        yield [(c + extra, replace(plan, arguments=(*before, w, *after))) for w, c in words.items()]


def with_other_answers(plan: Plan, printed: str) -> list[Plan]:
    """For a plan that works, but may have turned down an offer to take a goal or show a path."""
    answers, variants = plan.answers, []
    words = dict.fromkeys([*"yn120", *filter(str.isalpha, options_in(printed))])
    goal = () if plan.gives(GOAL) and GOAL not in answers else (GOAL,)
    for at, answer in enumerate(answers):
        before, after = (
            tuple(a for a in part if a != GOAL) for part in (answers[:at], answers[at + 1 :])
        )
        for word in words if answer != START else ():
            variants += [(*before, word, *goal, *after), (*answers[:at], word, *answers[at + 1 :])]
            if START in after:
                place = after.index(START) + 1
                variants.append((*before, word, *after[:place], *goal, *after[place:]))
    return [replace(plan, answers=variant) for variant in dict.fromkeys(variants)]


def in_other_notations(plan: Plan, hints: Hints) -> Guesses:
    return _in_each_notation(plan, hints, 0.5) if plan.gives(START) else []


def _in_each_notation(plan: Plan, hints: Hints, extra: float) -> Guesses:
    return [(cost + extra, replace(plan, notation=n)) for cost, n in hints.notations]


def _with_files(plan: Plan, names: Sequence[str], hints: Hints, extra: float) -> Guesses:
    """Files like the samples that were handed in, and then files in the usual forms."""

    def filled(notation: Notation, *texts: str) -> Plan:
        return replace(plan, notation=notation, files=tuple(zip(names, texts, strict=True)))

    guesses = []
    own = [hints.samples[name] for name in names if name in hints.samples]
    for rank, sample in enumerate(own or hints.samples.values()):
        cost = extra - 1 + rank / 4
        if len(names) == 1:
            cost += 0 if sample.has_both else 1
            guesses.append((cost, filled(sample.notation, sample.template)))
        elif not sample.has_both:
            second = hints.samples.get(names[1], sample).template.replace(START, GOAL)
            guesses.append((cost, filled(sample.notation, sample.template, second)))
    for cost, notation in hints.notations:
        if len(names) == 2:
            guesses.append((extra + cost + 0.5, filled(notation, f"{START}\n", f"{GOAL}\n")))
            continue
        for template, more in _BOTH_BOARDS.items():
            guesses.append((extra + cost + more + 0.5, filled(notation, template)))
    return guesses
