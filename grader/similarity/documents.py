"""Reduces source code to fingerprints, and maps shared fingerprints back to lines for display.

The code is first *normalised*: comments and spaces are dropped, and all names are made alike. A
*fingerprint* is the hash of a short stretch of what is left. So renaming variables, adding comments
or changing the layout does not change a program's fingerprints.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Name, String

from grader.runner.pool import usable_cores

Numbers = NDArray[np.int64]

# A fingerprint is the hash of this many characters of normalised code.
_RUN_LENGTH = 25

_MAX_CHARACTERS = 1_000_000
_MIN_WORKS_FOR_A_POOL = 20
_HASH_MULTIPLIER = np.int64(0x5851F42D4C957F2D)
# A Python docstring, or any other string on a line of its own, which can serve as a comment.
_BARE_STRING = re.compile(r"""(?m)^[ \t]*+(?:("{3}|'{3})(?s:.*?)\1|(["'])[^"'\n]*+\2[ \t]*+$)""")


@dataclass(frozen=True)
class Work:
    """One program to compare."""

    id: str
    language: str
    """The name of its language in Pygments."""
    sources: Mapping[str, str]
    """The text of each source file, by its name."""
    is_current: bool = True
    """True if it is from this class, and not from a past class or the reference."""
    name: str | None = None
    """The student's name, if the download or the roster gives it."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @cached_property
    def text(self) -> str:
        """Return all the source files joined, without the blank space at either end of each."""
        files = (text.strip() for text in self.sources.values())
        return "\n".join(filter(None, files))[:_MAX_CHARACTERS]


@dataclass(frozen=True)
class Document:
    """A program with its fingerprints."""

    work: Work
    hashes: Numbers
    """The fingerprint that starts at each character of the normalised code."""
    offsets: Numbers
    """For each character of the normalised code, where in `work.text` it came from."""

    def lines_holding(self, fingerprints: Numbers) -> set[int]:
        """Return the lines, counted from 0, that any of these fingerprints covers."""
        starts = np.flatnonzero(np.isin(self.hashes, fingerprints))
        covered = np.unique(starts[:, None] + np.arange(_RUN_LENGTH))
        line_ends = [match.start() for match in re.finditer("\n", self.work.text)]
        return set(np.searchsorted(line_ends, self.offsets[covered]).tolist())


class Line(NamedTuple):
    """One line of source code, as the page shows it."""

    number: int
    """Its number in the student's own file, counted from 1."""
    text: str
    is_shared: bool


@dataclass(frozen=True)
class Listing:
    """One source file, as the page shows it."""

    file_name: str
    lines: list[Line]

    @property
    def shared_ranges(self) -> str:
        """Describe the shared lines, as in `3-20, 25`. A blank line does not end a range."""
        ranges: list[list[int]] = []
        is_in_range = False
        for line in self.lines:
            if line.is_shared and is_in_range:
                ranges[-1][1] = line.number
            elif line.is_shared:
                ranges.append([line.number, line.number])
            if line.text.strip():
                is_in_range = line.is_shared
        return ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in ranges)


def documents_of(works: Sequence[Work]) -> list[Document]:
    """Fingerprint each program, using all the cores if there are many programs."""
    texts = [work.text for work in works]
    languages = [work.language for work in works]
    if len(works) < _MIN_WORKS_FOR_A_POOL:
        results = list(map(_fingerprint, texts, languages))
    else:
        with ProcessPoolExecutor(usable_cores()) as pool:
            results = list(pool.map(_fingerprint, texts, languages, chunksize=8))
    return [Document(work, *result) for work, result in zip(works, results, strict=True)]


def listings_of(work: Work, shared: Collection[int]) -> list[Listing]:
    """Split `work.text` back into its files, marking the shared lines.

    `shared` holds the numbers of lines in `work.text`, counted from 0.
    """
    texts = work.text.split("\n")
    listings = []
    start = 0
    for file_name, source in work.sources.items():
        if not source.strip() or start >= len(texts):
            continue
        blank_lines = source.removesuffix(source.lstrip()).count("\n")
        count = source.strip().count("\n") + 1
        lines = []
        for index, text in enumerate(texts[start : start + count]):
            shown = text.rstrip().expandtabs(4)
            lines.append(Line(blank_lines + index + 1, shown, start + index in shared))
        listings.append(Listing(file_name, lines))
        start += count
    return listings


def _fingerprint(text: str, language: str) -> tuple[Numbers, Numbers]:
    """Return a document's `hashes` and `offsets`. Each hash is a polynomial modulo 2**64."""
    code, offsets = _normalise(text, language)
    characters = np.array([ord(character) for character in code], dtype=np.int64)
    count = max(0, len(code) - _RUN_LENGTH + 1)
    hashes = np.zeros(count, dtype=np.int64)
    for start in range(_RUN_LENGTH):
        hashes = hashes * _HASH_MULTIPLIER + characters[start : start + count]
    return hashes, np.array(offsets, dtype=np.int64)


def _normalise(text: str, language: str) -> tuple[list[str], list[int]]:
    """Drop comments, docstrings and spaces, and turn each name into V and each string into S.

    Return the characters that are left, and the offset in `text` of each.
    """
    if language == "python":
        text = _BARE_STRING.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
    code: list[str] = []
    offsets: list[int] = []
    # The lexer is chosen by language, since by file name `.m` would be read as Objective-C.
    for offset, kind, token in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n"):
        token = token.strip()
        if not token or kind in Comment:
            continue
        if kind in Name:
            # A built-in keeps its name only where it is called: `list` may be a variable.
            if not (kind in Name.Builtin and text.startswith("(", offset + len(token))):
                token = "V"
        elif kind in String:
            # One string is several tokens.
            token = "" if code[-1:] == ["S"] else "S"
        code += token
        offsets += [offset] * len(token)
    return code, offsets
