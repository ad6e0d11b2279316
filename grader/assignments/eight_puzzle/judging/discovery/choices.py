"""Finds the word in a plan that selects the heuristic, and what each value of it does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.api import Case, Run
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    Bench,
    has_path,
    shows_a_solution,
)
from grader.assignments.eight_puzzle.judging.discovery.hints import Hints, usage_in
from grader.assignments.eight_puzzle.judging.discovery.menus import menus_in, options_in
from grader.assignments.eight_puzzle.judging.discovery.plan import CHOICE, Plan
from grader.assignments.eight_puzzle.judging.reading.identity import names_in
from grader.assignments.eight_puzzle.judging.reading.items import read_items, texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

_NO_SUCH_CHOICE = ("7", "zzz")
_NUMBERED = ("1", "2", "3", "4", "5", "0")
_MAX_GUESSED_WORDS = 24
_MAX_OPTIONS = 6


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
    usual = bench.run(plan)
    selectors = [_selector(other, word, bench, hints) for other, word in _own_places(plan)]
    if selectors:
        best = max(selectors, key=lambda selector: _variety(selector, bench, usual))
        behaviours, named = _variety(best, bench, usual)
        # A program that prints no count may print the same for every heuristic.
        if behaviours > 1 or named > 1:
            return best
    for other in _added_places(plan, hints) if may_add else ():
        selector = _selector(other, "1", bench, hints)
        if _variety(selector, bench, usual)[0] > 1:
            return selector
    return None


def different_plans(selector: Selector, bench: Bench) -> list[Plan]:
    """One plan for each way in which the selector's words solve a board."""
    plans: dict[tuple[str, int], Plan] = {}
    for plan in map(selector.plan.choosing, selector.labels):
        if _solves(plan, bench):
            plans.setdefault(_behaviour(bench.run(plan), selector), plan)
    return list(plans.values())[: len(HEURISTICS)]


def choices_of(selector: Selector, bench: Bench, boards: Sequence[Case]) -> list[Choice]:
    """Leaves out the words that quit, and those that the program does not know."""
    plan, choices = selector.plan, []
    unknown = {_behaviour(bench.run(plan.choosing(word)), selector) for word in _NO_SUCH_CHOICE}
    for word, label in selector.labels.items():
        chosen, is_offered = plan.choosing(word), word in selector.on_the_menu
        run = bench.run(chosen)
        is_default = _behaviour(run, selector) in unknown
        if is_default and not is_offered:
            label = ""
        if _solves(chosen, bench):
            choices.append(Choice(word, label, bench.outputs(chosen, boards), is_offered))
        elif is_offered and not is_default and not _quits(selector, word, bench):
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


def _added_places(plan: Plan, hints: Hints) -> Iterator[Plan]:
    if not hints.cost_of("stdin"):
        yield plan.then(CHOICE)
    if not hints.cost_of("arguments"):
        yield replace(plan, arguments=(*plan.arguments, CHOICE))
        for option in hints.options[:_MAX_OPTIONS]:
            if option not in plan.arguments:
                yield replace(plan, arguments=(*plan.arguments, option, CHOICE))


def _selector(plan: Plan, word: str, bench: Bench, hints: Hints) -> Selector:
    menu: dict[str, str] = {}
    if CHOICE in plan.answers:
        printed = _prompt(plan, bench)
        # A program that goes on at the end of its input prints its other menus too.
        options = menu_of_heuristics(printed, bench.vocabulary) or options_in(printed)
        for key, label in options.items():
            # A number that does not count on from another is part of a report.
            is_stray = key.isdigit() and not options.keys() >= set(map(str, range(1, int(key))))
            if len(word) == 1 and key.isdigit() == word.isdigit() and not is_stray:
                menu[key] = label
    else:
        printed = usage_in(bench.run(replace(plan, arguments=(), answers=())))
    guessed = dict.fromkeys(_NUMBERED, "")
    if len(menu) < 2 or word not in menu:
        words = [other for other in hints.words(printed) if not other.isdigit()]
        for other in (word, *HEURISTICS, ALL, *words[:_MAX_GUESSED_WORDS]):
            guessed.setdefault(other, other)
    labels = menu | {key: label for key, label in guessed.items() if key not in menu}
    return Selector(plan, labels, frozenset(menu))


def menu_of_heuristics(printed: str, vocabulary: Vocabulary) -> dict[str, str]:
    """The last menu that names several. Empty if there is none."""
    for menu in reversed(menus_in(printed)):
        if len({label_names(label, vocabulary) for label in menu.values()} - {(None, None)}) > 1:
            return menu
    return {}


def _prompt(plan: Plan, bench: Bench) -> str:
    """What it prints just before it reads the choice or, if that has no menu, until then."""
    at = plan.answers.index(CHOICE)
    earlier, printed = (
        bench.run(replace(plan, answers=plan.answers[:end])).stdout.decode(errors="replace")
        for end in (max(0, at - 1), at)
    )
    latest = printed.removeprefix(earlier)
    return latest if len(options_in(latest)) > 1 else printed


def _variety(selector: Selector, bench: Bench, usual: Run) -> tuple[int, int]:
    """How many different solutions its words give, and how many heuristics their menu names.

    Only runs that end as usual count, since a word in place of "quit" starts more searches.
    """
    behaviours, named = set(), set()
    for word, label in selector.labels.items():
        plan = selector.plan.choosing(word)
        run = bench.run(plan)
        if (run.exit_status, run.limit) == (usual.exit_status, usual.limit) and _solves(
            plan, bench
        ):
            behaviours.add(_behaviour(run, selector))
            if word in selector.on_the_menu:
                named.add(label_names(label, bench.vocabulary))
    return len(behaviours), len(named - {(None, None)})


def label_names(label: str, vocabulary: Vocabulary) -> tuple[str | None, str | None]:
    """The heuristic that a menu's label describes, and the one that it numbers."""
    return names_in(texts_in(read_items([label], vocabulary)), vocabulary)


def _solves(plan: Plan, bench: Bench) -> bool:
    (first,) = bench.outputs(plan, bench.usual[:1])
    if not shows_a_solution(first):
        return False
    return has_path(first) or all(map(shows_a_solution, bench.outputs(plan, bench.usual[:2])))


def _quits(selector: Selector, word: str, bench: Bench) -> bool:
    """It ends in the same way whatever the board."""
    one, other = (bench.run(selector.plan.choosing(word), case) for case in bench.usual[:2])
    return one.succeeded and _behaviour(one, selector) == _behaviour(other, selector)


def _behaviour(run: Run, selector: Selector) -> tuple[str, int]:
    """What a run did, without its times and its echoes of the word and the boards."""
    text = run.stdout.decode(errors="replace")
    text = re.sub(r"\d+[.,]\d+(?:e-?\d+)?|\d+ ?(?:[mnu]s|milli|nano|micro)", "", text)
    words = (
        other
        for other in re.findall(r"\w+", text)
        if len(other) > 1 and other not in selector.labels
    )
    known = (other for other in words if other not in _NO_SUCH_CHOICE)
    return " ".join(sorted(known)), run.exit_status
