"""Puts right the slips of spelling that would change what a line is taken to say."""

import difflib
import functools
import re

_KEYWORDS = (
    *("success", "successful", "successfully", "unsuccessful", "failure", "solution"),
    *("solvable", "unsolvable", "reachable", "unreachable", "explored", "expanded", "visited"),
    *("optimal", "initial", "heuristic"),
)
_LIKENESS = 0.85
_TOO_SHORT_TO_MATCH = {"strat": "start", "gaol": "goal"}
_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]{4,14}(?![A-Za-z])")
_GLUED_NOT = re.compile(
    r"(?i)\b(?:(?:do[es]{0,3}|did|is|are|was|were|has|have|could|ca|can|wo)'?(?:no?'?t|not)"
    r"|[a-z]{2,6}n't|not(?=found|solv|reach|poss))(?:\b|(?<=not))"
)
_LOOSE_PREFIX = re.compile(r"(?i)\b(?:un[- ]|non[- ]?)(?=solv|reach|succe|exist)")


def respelt(text: str) -> str:
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("`", "'")
    text = _LOOSE_PREFIX.sub("not ", _GLUED_NOT.sub(" not ", text))
    return _WORD.sub(lambda word: _keyword(word[0].lower()) or word[0], text)


@functools.lru_cache(maxsize=4096)
def _keyword(word: str) -> str | None:
    """None for a word that needs no change. `unexplored` must not become `explored`."""
    if word.startswith(_KEYWORDS):
        return None
    alike = [k for k in _KEYWORDS if k[0] == word[0] and abs(len(k) - len(word)) <= 1]
    return next(iter(difflib.get_close_matches(word, alike, 1, _LIKENESS)), None) or (
        _TOO_SHORT_TO_MATCH.get(word)
    )
