"""A submission's code, reduced to fingerprints that renaming and comments don't change."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from copydetect.utils import hashed_kgrams
from numpy.typing import NDArray
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Name, String

from grader.runner.pool import usable_cores

Numbers = NDArray[np.int64]

# How many characters of filtered code must match. It is copydetect's own default.
RUN_LENGTH = 25

_MAX_CHARACTERS = 1_000_000
_WORTH_A_POOL = 20
_BARE_STRING = re.compile(r"""(?m)^[ \t]*+(?:("{3}|'{3})(?s:.*?)\1|(["'])[^"'\n]*+\2[ \t]*+$)""")


@dataclass(frozen=True)
class Work:
    id: str
    language: str
    sources: Mapping[str, str]
    is_current: bool = True
    """It is from this class, and not from a past one or the reference."""

    @cached_property
    def text(self) -> str:
        files = (text.strip() + "\n" for text in self.sources.values())
        return "".join(files).strip()[:_MAX_CHARACTERS]


@dataclass(frozen=True)
class Document:
    work: Work
    hashes: Numbers
    """One for each run of filtered code, in order."""
    places: Numbers
    """Where in the text each character of filtered code came from."""

    def lines_holding(self, fingerprints: Numbers) -> set[int]:
        starts = np.flatnonzero(np.isin(self.hashes, fingerprints))
        covered = np.unique(starts[:, None] + np.arange(RUN_LENGTH))
        line_ends = [match.start() for match in re.finditer("\n", self.work.text)]
        return set(np.searchsorted(line_ends, self.places[covered]).tolist())


def documents_of(works: Sequence[Work]) -> list[Document]:
    texts, languages = [work.text for work in works], [work.language for work in works]
    if len(works) < _WORTH_A_POOL:
        filtered = list(map(_filtered, texts, languages))
    else:
        with ProcessPoolExecutor(usable_cores()) as pool:
            filtered = list(pool.map(_filtered, texts, languages, chunksize=8))
    # copydetect's hashes differ between processes, so they are all made in this one.
    return [
        Document(work, hashed_kgrams(code, RUN_LENGTH).astype(np.int64), places)
        for work, (code, places) in zip(works, filtered, strict=True)
    ]


def _filtered(text: str, language: str) -> tuple[str, Numbers]:
    """copydetect's own filter keeps docstrings, and variables that are named like built-ins."""
    if language == "python":
        text = _BARE_STRING.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
    code: list[str] = []
    places: list[int] = []
    # The language is always given, or `.m` would be read as Objective-C.
    for place, kind, word in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n"):
        if kind in Comment or not (word := word.strip()):
            continue
        if kind in Name and not (kind in Name.Builtin and text.startswith("(", place + len(word))):
            word = "V"
        elif kind in String:
            word = "" if code[-1:] == ["S"] else "S"
        code += word
        places += [place] * len(word)
    return "".join(code), np.array(places, dtype=np.int64)
