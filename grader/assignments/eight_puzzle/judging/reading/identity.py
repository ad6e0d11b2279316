"""Works out which heuristic each of a program's reports is about, from its name and its counts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from grader.assignments.eight_puzzle.judging.boards import HEURISTICS
from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

OTHER = "other"
"""A search that is none of the four, such as a greedy one."""


@dataclass(frozen=True)
class Clues:
    """What is known of one report, over all the boards."""

    described: str | None
    """By what it measures, or as `h4`."""
    numbered: str | None
    """Programs have numberings of their own, so this is the weaker name."""
    fits: frozenset[str]
    """The heuristics that could give its counts, even by a known mistake."""
    fits_exactly: frozenset[str] = frozenset()
    """Those that give its counts and its paths' lengths with no mistake."""


def names_in(texts: Sequence[Text], vocabulary: Vocabulary) -> tuple[str | None, str | None]:
    """What a report's heading describes, and what it numbers."""
    for text in _headings(texts, vocabulary):
        described = vocabulary.heuristics_in(text.words)
        if text.numbered == "h4" or "h4" in described:
            return "h4", "h4"
        numbered = f"h{text.numbered[-1]}" if text.numbered else None
        if len(described) == 1 or (numbered and not described):
            return next(iter(described), None), numbered
    return None, None


def _headings(texts: Sequence[Text], vocabulary: Vocabulary) -> Iterator[Text]:
    """The lines that name a heuristic, but for a menu, a table and the steps of a path."""
    times = Counter(text.shape for text in texts)
    names = [(text.numbered, vocabulary.heuristics_in(text.words)) for text in texts]
    naming = [at for at, (numbered, described) in enumerate(names) if numbered or described]
    in_lists = set()
    for first, third in zip(naming, naming[2:], strict=False):
        if third - first == 2 and names[first] != names[first + 1]:
            in_lists |= {first, first + 1, third}
    # A heading may come straight after a menu, and then it names one of its items again.
    for at in sorted(in_lists):
        if names[at] in (names[other] for other in in_lists if other < at):
            in_lists.remove(at)
    for at in naming:
        if at not in in_lists and (times[texts[at].shape] <= 2 or not texts[at].numbers):
            yield texts[at]


def identify(reports: Sequence[Clues]) -> list[str | None]:
    """Each report's heuristic, or None where that would be a guess."""
    found: list[str | None] = [OTHER if clues.described == OTHER else None for clues in reports]
    is_in_order = len(reports) == len(HEURISTICS) and all(
        # h4 is often named after the heuristic that it multiplies.
        clues.described != OTHER if name == "h4" else _may_be(clues, name)
        for name, clues in zip(HEURISTICS, reports, strict=False)
    )
    if is_in_order:
        return list(HEURISTICS)
    tests: list[Callable[[Clues, str], bool]] = [
        lambda clues, name: clues.described == name,
        lambda clues, name: clues.described == name and name in clues.fits,
        lambda clues, name: clues.described == name and name in clues.fits_exactly,
        lambda clues, name: clues.numbered == name and name in clues.fits,
        lambda clues, name: clues.fits == {name} and clues.described is None,
        lambda clues, name: clues.fits_exactly == {name} and clues.described is None,
        lambda clues, name: clues.numbered == name and clues.described is None,
    ]
    for test in tests:
        for name in HEURISTICS:
            suitors = [at for at, c in enumerate(reports) if not found[at] and test(c, name)]
            if len(suitors) == 1 and name not in found:
                found[suitors[0]] = name
    left = [name for name in HEURISTICS if name not in found]
    if len(left) == 1 and found.count(None) == 1:
        found[found.index(None)] = left[0]
    return found


def _may_be(clues: Clues, name: str) -> bool:
    return clues.described in (None, name) and name in clues.fits
