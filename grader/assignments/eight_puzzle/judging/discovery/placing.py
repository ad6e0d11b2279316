"""Decides which of a program's choices is which heuristic, from its counts and its names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS
from grader.assignments.eight_puzzle.judging.discovery.bench import has_path
from grader.assignments.eight_puzzle.judging.discovery.choices import Choice, label_names
from grader.assignments.eight_puzzle.judging.reading.identity import (
    OTHER,
    Clues,
    identify,
    names_in,
)
from grader.assignments.eight_puzzle.judging.reading.items import Text, read_items, texts_in
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary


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
