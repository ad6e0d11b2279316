"""The few words that the reader knows. A course can add to them in config.yaml.

An entry is a word or a phrase. With `*` at its end, it matches any ending.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from grader.assignments.eight_puzzle.judging.boards import HEURISTICS

ENGLISH = {
    "start": "start*, initial, intial, begin*, source, original",
    "goal": "goal, gaol, target, final, finish*, destination, end",
    "cost": "cost*",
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
MOVES = {"up": "U", "down": "D", "left": "L", "right": "R"}

_WORD_JOIN = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])_|_(?=[^\W\d])")
_ACCENT = re.compile("[\u0300-\u036f]")
_CONTRACTION = re.compile(r"n['\u2019`]t\b")
_WORD = re.compile(r"[^\W\d_]+|[↑↓←]")


def plain_text(text: str) -> str:
    """In lower case, without accents, and with `nodeCount` and `node_count` as two words."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _CONTRACTION.sub(" not", _WORD_JOIN.sub(" ", text).lower())


def words_of(plain: str) -> list[str]:
    return _WORD.findall(plain)


@dataclass(frozen=True)
class Vocabulary:
    added: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """A course's own entries, by the same keys as `ENGLISH`."""

    def says(self, meaning: str, words: str) -> bool:
        """Whether words that are joined by single spaces hold an entry with that meaning."""
        return bool(self._patterns[meaning].search(words))

    def move_of(self, word: str) -> str:
        """U, D, L or R. Empty for any other word."""
        return next((m for name, m in MOVES.items() if self._patterns[name].fullmatch(word)), "")

    def heuristics_in(self, words: str) -> list[str]:
        return [name for name in (*HEURISTICS, "other") if self.says(name, words)]

    def without_heuristics(self, words: str) -> str:
        for name in HEURISTICS:
            words = self._patterns[name].sub("h", words)
        return words

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        patterns = {}
        for meaning, entries in ENGLISH.items():
            choices = []
            for entry in (*entries.split(","), *self.added.get(meaning, ())):
                if words := words_of(plain_text(entry)):
                    choices.append(" ".join(words) + (r"\S*" if entry.endswith("*") else ""))
            patterns[meaning] = re.compile(rf"(?<!\S)(?:{'|'.join(choices)})(?!\S)")
        return patterns
