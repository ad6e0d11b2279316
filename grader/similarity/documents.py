"""A submission's code, reduced to fingerprints that renaming and comments don't change."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from copydetect.utils import filter_code, hashed_kgrams
from numpy.typing import NDArray

from grader.marking.pool import usable_cores

Numbers = NDArray[np.int64]

# How many characters of filtered code must match. It is copydetect's own default.
RUN_LENGTH = 25

_MOST_CHARACTERS = 200_000
_WORTH_A_POOL = 20
_DOCSTRING = re.compile(r"""(?ms)^[ \t]*+("{3}|'{3}).*?\1""")


@dataclass(frozen=True)
class Work:
    id: str
    language: str
    sources: Mapping[str, str]
    is_current: bool = True
    """It is from this class, and not from a past one or the reference."""

    @cached_property
    def text(self) -> str:
        # The lexer drops the blank lines at each end, which would shift every place.
        files = (text.strip() + "\n" for text in self.sources.values())
        return "".join(files).strip()[:_MOST_CHARACTERS]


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
    """The language is always given, or `.m` would be read as Objective-C."""
    if language == "python":
        text = _DOCSTRING.sub(lambda match: re.sub(r"(?m)^.+", _commented_out, match[0]), text)
    code, offsets = filter_code(text, "", language)
    characters = np.arange(len(code))
    # Each offset says how much had been removed before the token at its place.
    removed = np.maximum.accumulate(offsets[:, 1])
    following = np.minimum(np.searchsorted(offsets[:, 0], characters), len(removed) - 1)
    return code, characters + removed[following]


def _commented_out(line: re.Match[str]) -> str:
    return "#" * len(line[0])
