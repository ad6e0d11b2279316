"""The few words that help us to read an output, grouped by meaning.

An entry is a word or a phrase. If it ends with `*`, it matches any ending. Some entries are
misspelt on purpose. A course can add its own entries in config.yaml.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from grader.assignments.eight_puzzle.judging.boards import HEURISTICS

# Most keys explain themselves. "aside" and "measure" mark numbers that are not part of a report,
# such as a limit or a time. "other" is a search that is not A*. "elsewhere" is how a table refers
# to a path that was printed earlier. "depth" labels the moves so far, at each step of a path.
ENGLISH = {
    "start": "start*, initial, intial, begin*, source, original",
    "goal": "goal, gaol, target, final, finish*, destination, end",
    "cost": "cost*",
    "depth": "depth",
    "states": "state*, node*, board*, configuration*",
    "path": "path, route, solution",
    "count": "explor*, expan*, visit*, examin*, generat*, closed",
    "aside": "each, per, average, heuristic, estimat*, search, last, limit, duplicate*, "
    "open, frontier, fringe",
    "measure": "time, second*, ms, millis*, micros*, nanos*, memory, kb, byte*, max*",
    "success": "succe*, suces*, solved, found, find, reach, reached, arrived, ok, pass, passed, "
    "true, achiev*, congrat*",
    "failure": "fail*, unsolv*, unreach*, unsucce*, impossible, no, not, never, cannot, "
    "cant, couldnt, doesnt, didnt, isnt, unable, false",
    "h1": "zero, uniform, ucs, dijkstra, blind, no heuristic, no estimate, null heuristic, "
    "without heuristic*, without a heuristic, without an estimate",
    "h2": "misplace*, displace*, mismatch*, hamming, out of place, wrong place, wrongly placed",
    "h3": "manhat*, taxicab, city block",
    "h4": "overestim*, over estim*, inadmissible, non admissible, not admissible, weighted, "
    "inflated, custom, nilsson*",
    "other": "greedy, best first, depth first, dfs",
    "elsewhere": "above, below, see, earlier, printed, shown",
    "up": "up, north, top, ↑",
    "down": "down, south, bottom, ↓",
    "left": "left, west, ←",
    "right": "right, east",
}
_MOVES = {"up": "U", "down": "D", "left": "L", "right": "R"}

# The place between two words in `nodeCount` or `node_count`.
_WORD_JOIN = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])_|_(?=[^\W\d])")
_ACCENT = re.compile("[\u0300-\u036f]")
_CONTRACTION = re.compile(r"n['\u2019`]t\b")
_WORD = re.compile(r"[^\W\d_]+|[↑↓←]")


@dataclass(frozen=True)
class Vocabulary:
    """The English entries, together with any that a course has added."""

    added: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """A course's own entries, under the same keys as `ENGLISH`."""

    def says(self, meaning: str, words: str) -> bool:
        """Return True if the words include an entry with this meaning.

        The words must come from `words_of`, and be joined by single spaces.
        """
        return bool(self._patterns[meaning].search(words))

    def move_of(self, word: str) -> str:
        """Return U, D, L or R if the word is a direction, and otherwise an empty string."""
        for direction, move in _MOVES.items():
            if self._patterns[direction].fullmatch(word):
                return move
        return ""

    def heuristics_in(self, words: str) -> list[str]:
        """Return the heuristics that the words describe, such as h3 for "manhattan"."""
        return [name for name in (*HEURISTICS, "other") if self.says(name, words)]

    def without_heuristics(self, words: str) -> str:
        """Replace each description of a heuristic with the word "h"."""
        for name in HEURISTICS:
            words = self._patterns[name].sub("h", words)
        return words

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        """Compile one pattern for each meaning, which matches any of its entries."""
        patterns = {}
        for meaning, entries in ENGLISH.items():
            choices = []
            for entry in (*entries.split(","), *self.added.get(meaning, ())):
                if words := words_of(plain_text(entry)):
                    choices.append(" ".join(words) + (r"\S*" if entry.endswith("*") else ""))
            patterns[meaning] = re.compile(rf"(?<!\S)(?:{'|'.join(choices)})(?!\S)")
        return patterns


def plain_text(text: str) -> str:
    """Put text in lower case, drop its accents, spell out "n't", and split `nodeCount` in two."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _CONTRACTION.sub(" not", _WORD_JOIN.sub(" ", text).lower())


def words_of(plain: str) -> list[str]:
    """Return the words and arrows in text that `plain_text` has already simplified."""
    return _WORD.findall(plain)
