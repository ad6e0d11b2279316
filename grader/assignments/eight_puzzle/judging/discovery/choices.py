"""Finds the word in a plan that selects the heuristic, and what each value of it does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.api import Case, Run
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    CHOICE,
    Bench,
    Plan,
    has_path,
    shows_a_solution,
)
from grader.assignments.eight_puzzle.judging.discovery.hints import (
    Hints,
    menus_in,
    options_in,
    usage_in,
)
from grader.assignments.eight_puzzle.judging.reading.items import Text, read_items, texts_in
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.table import (
    OTHER,
    Clues,
    identify,
    names_in,
)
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


@dataclass(frozen=True)
class Placement:
    words: dict[str, str]
    """The word for each heuristic, and for `all`."""
    unplaced: list[Choice]
    """Those that may be one of the other heuristics."""
    table: str | None = None
    """The word that prints the table alone."""


def place(choices: Sequence[Choice], vocabulary: Vocabulary) -> Placement:
    several: dict[str, int] = {}
    by_counts: dict[tuple[int | None, ...], list[tuple[Choice, Clues]]] = {}
    unplaced = [choice for choice in choices if not choice.outputs]
    tables = [choice for choice in choices if _is_only_a_table(choice)]
    working = [choice for choice in choices if choice.outputs and choice not in tables]
    for choice in working:
        layout = Layout(choice.outputs, vocabulary)
        reports = layout.clues.get(ALL, [])
        if len(reports) > 1:
            several[choice.word] = len(reports)
            continue
        described, numbered = _names(choice, working, vocabulary)
        clues = reports[0] if reports else Clues(None, None, frozenset())
        clues = replace(clues, described=described, numbered=numbered)
        counts = tuple(r.count for o in choice.outputs for r in layout.reports(o).values())
        # Several words may do the same, and a word that is unknown may get a default.
        by_counts.setdefault(counts, []).append((choice, clues))

    distinct = [pair for alike in by_counts.values() for pair in _without_synonyms(alike)]
    if sum(choice.is_on_the_menu for choice, _ in distinct) > 1:
        # What a key that is not offered does may be an accident.
        unplaced += [choice for choice, _ in distinct if not choice.is_on_the_menu]
        distinct = [pair for pair in distinct if pair[0].is_on_the_menu]
    found = {}
    for (choice, clues), name in zip(distinct, identify([c for _, c in distinct]), strict=True):
        # Only h4, which may be anything, can be known by being the one that is left.
        if name and name != OTHER and name in ("h4", clues.described, clues.numbered, *clues.fits):
            found[name] = choice.word
        elif name != OTHER:
            unplaced.append(choice)
    found = dict(sorted(found.items()))
    if several:
        found[ALL] = max(several, key=several.__getitem__)
    return Placement(found, unplaced, tables[0].word if tables else None)


def _is_only_a_table(choice: Choice) -> bool:
    outputs = choice.outputs
    return bool(outputs) and all(
        len(o.table) == len(HEURISTICS) and not has_path(o) for o in outputs
    )


def may_be_all(choice: Choice) -> bool:
    """False for what is plainly one search."""
    return not any(map(has_path, choice.outputs))


def _without_synonyms(alike: list[tuple[Choice, Clues]]) -> list[tuple[Choice, Clues]]:
    """Of choices that give the same counts, keeps the menu's, or else one that has a name."""
    # A 0 in a prompt is usually the blank, and only seems to be on the menu.
    kept = [pair for pair in alike if pair[0].is_on_the_menu and pair[0].word != "0"]
    for choice, clues in alike:
        if not kept and (clues.described or clues.numbered):
            kept.append((choice, clues))
    return kept or alike[:1]


def _names(
    choice: Choice, choices: Sequence[Choice], vocabulary: Vocabulary
) -> tuple[str | None, str | None]:
    """What its label and its output describe, and what they number. None where they disagree."""
    sources = [
        label_names(choice.label, vocabulary),
        names_in(_own_texts(choice, choices, vocabulary), vocabulary),
    ]
    described, numbered = ({name for name in names if name} for names in zip(*sources, strict=True))
    if "h4" in described:
        # An overestimate is usually made from one of the others, and may be called after it.
        return "h4", "h4"
    return _only(described), _only(numbered)


def _own_texts(choice: Choice, choices: Sequence[Choice], vocabulary: Vocabulary) -> list[Text]:
    """What it prints, without the menus and prompts that every choice prints."""
    every = [texts_in(other.outputs[0].items) for other in choices]
    own = every[choices.index(choice)]
    if len(choices) == 1:
        return own
    times = Counter(quote for texts in every for quote in {text.quote for text in texts})
    lines = []
    for at, text in enumerate(own):
        if times[text.quote] < len(choices):
            # A prompt has no line end, so the output goes on from it.
            others = [texts[at].quote for texts in every if at < len(texts)]
            lines.append(_after_the_prompt(text.quote, others))
    return texts_in(read_items(lines, vocabulary))


def _after_the_prompt(line: str, others: list[str]) -> str:
    for end in reversed(range(len(line))):
        if line[end] in ":?>" and all(other.startswith(line[: end + 1]) for other in others):
            return line[end + 1 :]
    return line


def _only(names: set[str]) -> str | None:
    return next(iter(names)) if len(names) == 1 else None
