"""Finds how a program lets us choose the heuristic, once we have a plan that works.

This has two steps. First, `find_selector` finds the answer or argument in the plan that selects the
heuristic, by trying other words in each place. Then `choices_of` runs every word that works there,
and `match_choices` decides which word gives which heuristic, from its label in the menu, its output
and its counts.
"""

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
from grader.assignments.eight_puzzle.judging.reading.items import (
    Text,
    names_in,
    read_items,
    texts_in,
)
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.sections import Clues, identify
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

# We try these to see what the program does with a word that it does not know.
_NO_SUCH_CHOICE = ("7", "zzz")
_NUMBERED = ("1", "2", "3", "4", "5", "0")
_MAX_GUESSED_WORDS = 24
_MAX_OPTIONS = 6
# What `names_in` returns for text that names no heuristic.
_NO_NAME = (None, None)


@dataclass(frozen=True)
class Selector:
    """A place in a plan that may select the heuristic."""

    plan: Plan
    """The plan, with `{choice}` in that place."""
    labels: dict[str, str]
    """The words to try there, each with its label."""
    on_the_menu: frozenset[str]
    """The words that the program's menu offers. The others are our own guesses."""

    @property
    def has_a_menu(self) -> bool:
        return len(self.on_the_menu) > 1


@dataclass(frozen=True)
class Choice:
    """One word in the selector's place, with what the program then prints."""

    word: str
    label: str
    """The menu's text for it, or else the word itself. It is empty if it would tell us nothing."""
    outputs: list[Output]
    """The outputs on the practice boards. It is empty if the menu offers the word, but it fails."""
    is_on_the_menu: bool = False


@dataclass(frozen=True)
class Matching:
    """Says which word gives which heuristic."""

    words: dict[str, str]
    """The word for each heuristic that we found, and for `all`."""
    unused: tuple[str, ...]
    """The other words that run some search. The marker may know a heuristic among them."""
    table: str | None = None
    """The word that prints only the table, if there is one."""


# Finding the place that selects the heuristic


def find_selector(plan: Plan, bench: Bench, hints: Hints, *, may_add: bool) -> Selector | None:
    """Return the place in the plan where different words give the most different solutions.

    With `may_add`, also try adding a word to the plan, in case the program used a default for it.
    """
    usual = bench.run(plan)
    selectors = [_make_selector(other, word, bench, hints) for other, word in _own_places(plan)]
    if selectors:
        best = max(selectors, key=lambda selector: _measure_variety(selector, bench, usual))
        behaviours, named = _measure_variety(best, bench, usual)
        # On an easy board, or with no count, a program may print the same for every heuristic.
        if behaviours > 1 or named:
            return best
    if may_add:
        for other in _added_places(plan, hints):
            selector = _make_selector(other, "1", bench, hints)
            behaviours, _ = _measure_variety(selector, bench, usual)
            if behaviours > 1:
                return selector
    return None


def different_plans(selector: Selector, bench: Bench) -> list[Plan]:
    """Return one plan for each different way in which the selector's words solve a board."""
    plans: dict[tuple[str, int], Plan] = {}
    for plan in map(selector.plan.choosing, selector.labels):
        if _solves(plan, bench):
            plans.setdefault(_behaviour(bench.run(plan), selector), plan)
    return list(plans.values())[: len(HEURISTICS)]


def choices_of(selector: Selector, bench: Bench, boards: Sequence[Case]) -> list[Choice]:
    """Run each of the selector's words on the boards, except those that quit or do nothing."""
    plan, choices = selector.plan, []
    unknown = {_behaviour(bench.run(plan.choosing(word)), selector) for word in _NO_SUCH_CHOICE}
    for word, label in selector.labels.items():
        chosen, is_offered = plan.choosing(word), word in selector.on_the_menu
        run = bench.run(chosen)
        is_default = _behaviour(run, selector) in unknown
        if is_default and not is_offered:
            # The program treats our guess like any unknown word, so the word itself means nothing.
            label = ""
        if _solves(chosen, bench):
            choices.append(Choice(word, label, bench.outputs(chosen, boards), is_offered))
        elif is_offered and not is_default and not _quits(selector, word, bench):
            # A faulty search still prints a report, which can be marked.
            outputs = bench.outputs(chosen, boards) if run.succeeded else []
            choices.append(Choice(word, label, outputs, is_offered))
    return choices


def menu_of_heuristics(printed: str, vocabulary: Vocabulary) -> dict[str, str]:
    """Return the last printed menu that names several heuristics, or else an empty one."""
    for menu in reversed(menus_in(printed)):
        names = {_label_names(label, vocabulary) for label in menu.values()}
        if len(names - {_NO_NAME}) > 1:
            return menu
    return {}


def _own_places(plan: Plan) -> Iterator[tuple[Plan, str]]:
    """For each plain word in the plan, yield the plan with `{choice}` there, and the word."""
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
    """Yield the plan with `{choice}` added as a last answer, a last argument or an option."""
    if not hints.cost_of("stdin"):
        yield plan.then(CHOICE)
    if not hints.cost_of("arguments"):
        yield replace(plan, arguments=(*plan.arguments, CHOICE))
        for option in hints.options[:_MAX_OPTIONS]:
            if option not in plan.arguments:
                yield replace(plan, arguments=(*plan.arguments, option, CHOICE))


def _make_selector(plan: Plan, word: str, bench: Bench, hints: Hints) -> Selector:
    """List the words to try for the plan's `{choice}`, where the working plan had `word`."""
    menu: dict[str, str] = {}
    if CHOICE in plan.answers:
        printed = _prompt_for_choice(plan, bench)
        # A program that carries on when its input ends prints its other menus too.
        heuristics = menu_of_heuristics(printed, bench.vocabulary)
        options = heuristics or options_in(printed)
        for key, label in options.items():
            # A number that does not count on from the other keys is part of a report.
            is_stray = key.isdigit() and any(str(n) not in options for n in range(1, int(key)))
            is_like_the_word = len(word) == 1 and key.isdigit() == word.isdigit()
            if (is_like_the_word or (heuristics and word not in HEURISTICS)) and not is_stray:
                menu[key] = label
    else:
        printed = usage_in(bench.run(replace(plan, arguments=(), answers=())))

    labels = dict(menu)
    for number in _NUMBERED:
        labels.setdefault(number, "")
    if len(menu) < 2 or word not in menu:
        # There is no menu to go by, so try words too. Each is its own label.
        words = [other for other in hints.words(printed) if not other.isdigit()]
        for other in (word, *HEURISTICS, ALL, *words[:_MAX_GUESSED_WORDS]):
            labels.setdefault(other, other)
    return Selector(plan, labels, frozenset(menu))


def _prompt_for_choice(plan: Plan, bench: Bench) -> str:
    """Return what the program prints just before it reads the choice.

    If that has no menu, return everything that it has printed until then.
    """

    def printed_after(count: int) -> str:
        run = bench.run(replace(plan, answers=plan.answers[:count]))
        return run.stdout.decode(errors="replace")

    at = plan.answers.index(CHOICE)
    earlier = printed_after(max(0, at - 1))
    printed = printed_after(at)
    latest = printed.removeprefix(earlier)
    return latest if len(options_in(latest)) > 1 else printed


def _measure_variety(selector: Selector, bench: Bench, usual: Run) -> tuple[int, int]:
    """Count the different solutions that the words give, and the heuristics that their menu names.

    We count only runs that end as the usual one does. Otherwise the answer that quits would look
    like a selector, since other words in its place start more searches.
    """
    behaviours, named = set(), set()
    for word, label in selector.labels.items():
        plan = selector.plan.choosing(word)
        run = bench.run(plan)
        ends_as_usual = run.exit_status == usual.exit_status and run.limit == usual.limit
        if ends_as_usual and _solves(plan, bench):
            behaviours.add(_behaviour(run, selector))
            if word in selector.on_the_menu:
                named.add(_label_names(label, bench.vocabulary))
    return len(behaviours), len(named - {_NO_NAME})


def _label_names(label: str, vocabulary: Vocabulary) -> tuple[str | None, str | None]:
    """Return the heuristic that a menu's label describes, and the one that it numbers."""
    return names_in(texts_in(read_items([label], vocabulary)), vocabulary)


def _solves(plan: Plan, bench: Bench) -> bool:
    """Return True if the plan gets a legal path on one board, or a likely cost on two."""
    (first,) = bench.outputs(plan, bench.usual[:1])
    if not shows_a_solution(first):
        return False
    return has_path(first) or all(map(shows_a_solution, bench.outputs(plan, bench.usual[:2])))


def _quits(selector: Selector, word: str, bench: Bench) -> bool:
    """Return True if the word makes the program end normally, in the same way on any board."""
    one, other = (bench.run(selector.plan.choosing(word), case) for case in bench.usual[:2])
    return one.succeeded and _behaviour(one, selector) == _behaviour(other, selector)


def _behaviour(run: Run, selector: Selector) -> tuple[str, int]:
    """Sum up what a run did, so that two runs of the same search compare as equal.

    We leave out times, the chosen word, and single characters such as a board's tiles.
    """
    text = run.stdout.decode(errors="replace")
    text = re.sub(r"\d+[.,]\d+(?:e-?\d+)?|\d+ ?(?:[mnu]s|milli|nano|micro)", "", text)
    words = []
    for word in re.findall(r"\w+", text):
        if len(word) > 1 and word not in selector.labels and word not in _NO_SUCH_CHOICE:
            words.append(word)
    return " ".join(sorted(words)), run.exit_status


# Deciding which word gives which heuristic


def match_choices(
    choices: Sequence[Choice], vocabulary: Vocabulary, *, has_a_menu: bool = False
) -> Matching:
    """Decide which choice gives each heuristic, and which gives them all."""
    tables = [choice for choice in choices if _is_only_a_table(choice)]
    working = [choice for choice in choices if choice.outputs and choice not in tables]
    single, several = _sort_by_reports(working, vocabulary)
    searches = [choice.word for choice in choices if not choice.outputs]
    searches += [*(choice.word for choice, _ in single), *list(several)[:1]]
    # Two heuristics may give the same counts on easy boards, so the marker sees every known word.
    searches += [choice.word for choice in working if choice.label and choice.word not in searches]

    if has_a_menu:
        # A key that the menu does not offer may work only by accident, so it is never credited.
        offered = [choice.word for choice in choices if choice.is_on_the_menu]
        tables = [choice for choice in tables if choice.is_on_the_menu]
        several = {word: count for word, count in several.items() if word in offered}
        single = [(choice, clues) for choice, clues in single if choice.is_on_the_menu]

    found = {}
    names = identify([clues for _, clues in single])
    for (choice, clues), name in zip(single, names, strict=True):
        # h4 can be anything, so it may simply be the choice that is left. The others need evidence.
        if name in HEURISTICS and name in ("h4", clues.described, clues.numbered, *clues.fits):
            found[name] = choice.word
    found = dict(sorted(found.items()))
    if several:
        found[ALL] = max(several, key=several.__getitem__)
    unused = tuple(word for word in searches if word not in (*found.values(), *several))
    return Matching(found, unused, tables[0].word if tables else None)


def _is_only_a_table(choice: Choice) -> bool:
    """Return True if the choice prints a table of four rows, and no path outside it."""
    for output in choice.outputs:
        if len(output.table) != len(HEURISTICS) or has_path(output):
            return False
    return bool(choice.outputs)


def _sort_by_reports(
    choices: Sequence[Choice], vocabulary: Vocabulary
) -> tuple[list[tuple[Choice, Clues]], dict[str, int]]:
    """Separate the choices that print one report from those that print several.

    Return the first kind with the clues to each one's heuristic. For the second kind, return the
    number of reports that each word gives.
    """
    several: dict[str, int] = {}
    by_counts: dict[tuple[int | None, ...], list[tuple[Choice, Clues]]] = {}
    for choice in choices:
        layout = Layout(choice.outputs, vocabulary)
        reports = layout.clues.get(ALL, [])
        if len(reports) > 1:
            several[choice.word] = len(reports)
            continue
        described, numbered = _names_of(choice, choices, vocabulary)
        clues = reports[0] if reports else Clues(None, None, frozenset())
        clues = replace(clues, described=described, numbered=numbered)
        counts = []
        for output in choice.outputs:
            counts += [report.count for report in layout.reports(output).values()]
        # Several words may run the same search, since an unknown word may get the default one.
        by_counts.setdefault(tuple(counts), []).append((choice, clues))

    single = []
    for alike in by_counts.values():
        single += _without_synonyms(alike)
    return single, several


def _without_synonyms(alike: list[tuple[Choice, Clues]]) -> list[tuple[Choice, Clues]]:
    """Of choices with the same counts, keep those on the menu, or else one, preferably named."""
    offered = []
    for choice, clues in alike:
        # A 0 in a prompt is usually the blank, and only seems to be on the menu.
        if choice.is_on_the_menu and choice.word != "0":
            offered.append((choice, clues))
    if offered:
        return offered
    for choice, clues in alike:
        if clues.described or clues.numbered:
            return [(choice, clues)]
    return alike[:1]


def _names_of(
    choice: Choice, choices: Sequence[Choice], vocabulary: Vocabulary
) -> tuple[str | None, str | None]:
    """Return the heuristic that a choice's label and output describe, and the one they number.

    Either is None if the label and the output disagree about it.
    """
    label_describes, label_numbers = _label_names(choice.label, vocabulary)
    texts = _own_texts(choice, choices, vocabulary)
    output_describes, output_numbers = names_in(texts, vocabulary)
    if "h4" in (label_describes, output_describes):
        # An overestimate is usually made from one of the others, and may be named after it too.
        return "h4", "h4"
    return _agreed(label_describes, output_describes), _agreed(label_numbers, output_numbers)


def _agreed(one: str | None, other: str | None) -> str | None:
    """Return whichever name is given, or None if both are given and they differ."""
    if one and other and one != other:
        return None
    return one or other


def _own_texts(choice: Choice, choices: Sequence[Choice], vocabulary: Vocabulary) -> list[Text]:
    """Return what a choice prints, without the menus and prompts that every choice prints."""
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
    """Remove the longest prompt that this line and all the others begin with."""
    for end in reversed(range(len(line))):
        if line[end] in ":?>" and all(other.startswith(line[: end + 1]) for other in others):
            return line[end + 1 :]
    return line
