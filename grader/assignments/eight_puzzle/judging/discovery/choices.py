"""Finds the word in a plan that selects the heuristic, and what each value of it does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.api import Case, Run
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    Bench,
    has_path,
    shows_a_solution,
)
from grader.assignments.eight_puzzle.judging.discovery.hints import Hints
from grader.assignments.eight_puzzle.judging.discovery.menus import options_in
from grader.assignments.eight_puzzle.judging.discovery.plan import CHOICE, Plan
from grader.assignments.eight_puzzle.judging.reading.output import Output

_NO_SUCH_CHOICE = ("7", "zzz")
_NUMBERED = ("1", "2", "3", "4", "5", "0")
_MAX_GUESSED_WORDS = 24


@dataclass(frozen=True)
class Choice:
    word: str
    label: str
    """What the menu says of it. Empty if that says nothing about what the program then does."""
    outputs: list[Output]
    """Empty if it solves nothing, though it may be meant to."""
    is_on_the_menu: bool = False


@dataclass(frozen=True)
class Selector:
    """A place in a plan that may select the heuristic."""

    plan: Plan
    """With `{choice}` in that place."""
    labels: dict[str, str]
    """The words to try."""
    on_the_menu: frozenset[str]


def find_selector(plan: Plan, bench: Bench, hints: Hints, *, may_add: bool) -> Selector | None:
    """The place whose words give the most different solutions.

    With `may_add`, the program may have used a default for a word that the plan lacks.
    """
    places = list(_own_places(plan))
    added = [(plan.then(CHOICE), "1"), (replace(plan, arguments=(*plan.arguments, CHOICE)), "1")]
    for candidates in (places, added if may_add else []):
        selectors = [_selector(other, word, bench, hints) for other, word in candidates]
        varieties = [_variety(selector, bench, bench.run(plan)) for selector in selectors]
        if max(varieties, default=0) > 1:
            return selectors[varieties.index(max(varieties))]
    return None


def choices_of(selector: Selector, bench: Bench, boards: Sequence[Case]) -> list[Choice]:
    """Leaves out the words that quit, and those that the program does not know."""
    plan, choices = selector.plan, []
    unknown = {_behaviour(bench.run(plan.choosing(word)), word) for word in _NO_SUCH_CHOICE}
    for word, label in selector.labels.items():
        chosen, is_offered = plan.choosing(word), word in selector.on_the_menu
        run = bench.run(chosen)
        is_default = _behaviour(run, word) in unknown
        if is_default and not is_offered:
            label = ""
        if _solves(chosen, bench):
            choices.append(Choice(word, label, bench.outputs(chosen, boards), is_offered))
        elif is_offered and not is_default and not _quits(chosen, bench):
            # A search that is wrong still gives a report, which can be marked.
            outputs = bench.outputs(chosen, boards) if run.succeeded else []
            choices.append(Choice(word, label, outputs, is_offered))
    return choices


def _own_places(plan: Plan) -> Iterator[tuple[Plan, str]]:
    """The plan with `{choice}` for each of its plain words, and that word."""
    names = dict(plan.files)
    for at, word in enumerate(plan.answers):
        if "{" not in word and word not in names:
            answers = (*plan.answers[:at], CHOICE, *plan.answers[at + 1 :])
            yield replace(plan, answers=answers), word
    for at, word in enumerate(plan.arguments):
        if "{" not in word and word not in names and not word.startswith("-"):
            arguments = (*plan.arguments[:at], CHOICE, *plan.arguments[at + 1 :])
            yield replace(plan, arguments=arguments), word


def _selector(plan: Plan, word: str, bench: Bench, hints: Hints) -> Selector:
    if CHOICE in plan.answers:
        run = bench.run(replace(plan, answers=plan.answers[: plan.answers.index(CHOICE)]))
        printed = run.stdout.decode(errors="replace")
    else:
        run = bench.run(replace(plan, arguments=(), answers=()))
        printed = (run.stdout + run.stderr).decode(errors="replace")
    menu = options_in(printed)
    menu = {key: label for key, label in menu.items() if key.isdigit() == word.isdigit()}
    if word.isdigit():
        guessed = dict.fromkeys(_NUMBERED, "")
    elif word in menu:
        guessed = dict.fromkeys((key for key in hints.words(printed) if len(key) == 1), "")
    else:
        words = [other for other in hints.words(printed) if not other.isdigit()]
        words = [word, "h1", "h2", "h3", "h4", "all", *words[:_MAX_GUESSED_WORDS]]
        menu, guessed = {}, {other: other for other in words}
    labels = menu | {key: label for key, label in guessed.items() if key not in menu}
    return Selector(plan, labels, frozenset(menu))


def _variety(selector: Selector, bench: Bench, usual: Run) -> int:
    """Counts only runs that end as usual, since a word in place of "quit" starts more searches."""
    behaviours = set()
    for word in selector.labels:
        plan = selector.plan.choosing(word)
        run = bench.run(plan)
        if (run.exit_status, run.limit) == (usual.exit_status, usual.limit) and _solves(
            plan, bench
        ):
            behaviours.add(_behaviour(run, word))
    return len(behaviours)


def _solves(plan: Plan, bench: Bench) -> bool:
    (first,) = bench.outputs(plan, bench.usual[:1])
    if not shows_a_solution(first):
        return False
    return has_path(first) or all(map(shows_a_solution, bench.outputs(plan, bench.usual[:2])))


def _quits(plan: Plan, bench: Bench) -> bool:
    """It ends in the same way whatever the board."""
    one, other = (bench.run(plan, case) for case in bench.usual[:2])
    return one.succeeded and _behaviour(one, "") == _behaviour(other, "")


def _behaviour(run: Run, word: str) -> tuple[str, int]:
    """What a run did, without its times and its echoes of the word and the boards."""
    text = run.stdout.decode(errors="replace")
    text = re.sub(r"\d+[.,]\d+(?:e-?\d+)?|\d+ ?(?:[mnu]s|milli|nano|micro)", "", text)
    words = (other for other in re.findall(r"\w+", text) if len(other) > 1 and other != word)
    known = (other for other in words if other not in _NO_SUCH_CHOICE)
    return " ".join(sorted(known)), run.exit_status
