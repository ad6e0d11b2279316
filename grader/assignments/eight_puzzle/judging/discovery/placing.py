"""Decides which of a program's choices is which heuristic, from its counts and its names."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS
from grader.assignments.eight_puzzle.judging.discovery.bench import has_path
from grader.assignments.eight_puzzle.judging.discovery.choices import Choice
from grader.assignments.eight_puzzle.judging.reading.identity import (
    OTHER,
    Clues,
    identify,
    names_in,
)
from grader.assignments.eight_puzzle.judging.reading.items import Text, read_items
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary


@dataclass(frozen=True)
class Placement:
    words: dict[str, str]
    """The word for each heuristic, and for `all`."""
    unplaced: list[Choice]
    """Those that may be one of the other heuristics."""


def place(choices: Sequence[Choice], vocabulary: Vocabulary) -> Placement:
    words, singles = {}, {}
    unplaced = [choice for choice in choices if not choice.outputs]
    working = [choice for choice in choices if choice.outputs]
    for choice in working:
        layout = Layout(choice.outputs, vocabulary)
        reports = layout.clues.get(ALL, [])
        if len(reports) > 1:
            words[choice.word] = len(reports)
            continue
        described, numbered = _names(choice, working, vocabulary)
        clues = Clues(described, numbered, reports[0].fits if reports else frozenset())
        counts = tuple(r.count for o in choice.outputs for r in layout.reports(o).values())
        # Several words may do the same, and a word that is unknown may get a default.
        singles.setdefault(counts, []).append((choice, clues))

    distinct = [pair for alike in singles.values() for pair in _without_synonyms(alike)]
    found = {}
    for (choice, _), name in zip(distinct, identify([c for _, c in distinct]), strict=True):
        if name in HEURISTICS:
            found[name] = choice.word
        elif name != OTHER:
            unplaced.append(choice)
    found = dict(sorted(found.items()))
    if words:
        found[ALL] = max(words, key=lambda word: words[word])
    return Placement(found, unplaced)


def may_be_all(choice: Choice) -> bool:
    """False for what is plainly one search."""
    return not any(map(has_path, choice.outputs))


def _without_synonyms(alike: list[tuple[Choice, Clues]]) -> list[tuple[Choice, Clues]]:
    """Of choices that give the same counts, one for each name that they have."""
    by_name: dict[str | None, tuple[Choice, Clues]] = {}
    for choice, clues in sorted(alike, key=lambda pair: not pair[0].label):
        by_name.setdefault(clues.described or clues.numbered, (choice, clues))
    return [pair for name, pair in by_name.items() if name or len(by_name) == 1]


def _names(
    choice: Choice, choices: Sequence[Choice], vocabulary: Vocabulary
) -> tuple[str | None, str | None]:
    """What its label and its output describe, and what they number. None where they disagree."""
    label = [item for item in read_items([choice.label], vocabulary) if isinstance(item, Text)]
    sources = [
        names_in(label, vocabulary),
        names_in(_own_texts(choice, choices, vocabulary), vocabulary),
    ]
    described, numbered = ({name for name in names if name} for names in zip(*sources, strict=True))
    if "h4" in described:
        # An overestimate is usually made from one of the others, and may be called after it.
        return "h4", "h4"
    return _only(described), _only(numbered)


def _own_texts(choice: Choice, choices: Sequence[Choice], vocabulary: Vocabulary) -> list[Text]:
    """What it prints, without the menus and prompts that every choice prints."""
    every = [[i for i in other.outputs[0].items if isinstance(i, Text)] for other in choices]
    own = every[choices.index(choice)]
    if len(choices) == 1:
        return own
    times = Counter(quote for texts in every for quote in {text.quote for text in texts})
    lines = []
    for at, text in enumerate(own):
        if times[text.quote] < len(choices):
            # A prompt has no line end, so the output goes on from it.
            shared = os.path.commonprefix([t[at].quote if at < len(t) else "" for t in every])
            lines.append(text.quote[max(map(shared.rfind, ":?>")) + 1 :])
    return [item for item in read_items(lines, vocabulary) if isinstance(item, Text)]


def _only(names: set[str]) -> str | None:
    return next(iter(names)) if len(names) == 1 else None
