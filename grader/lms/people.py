"""Works out the ids and names under which a submission's owners may be listed."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from grader.model.owners import Member

Person = list[str]
"""The ids by which one person may be listed, the most reliable first."""


class Owned(Protocol):
    """A submission or its result."""

    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def members(self) -> tuple[Member, ...]: ...


def possible_ids(works: Sequence[Owned]) -> dict[str, Person]:
    """Maps each submission's id to itself and to what is left without a prefix that most share.

    Git clones are often named for the assignment and their owner, as in `lab1-ada`.
    """
    prefix = _common_prefix([work.id for work in works])
    ids = {}
    for work in works:
        rest = work.id.removeprefix(prefix)
        ids[work.id] = [work.id]
        # A short number, such as the 7 of `team-7`, is not a student's id.
        if not re.fullmatch(r"\d{0,4}", rest):
            ids[work.id].append(rest)
    return ids


def owners_of(work: Owned, ids: Person) -> list[Person]:
    """Returns a submission's members or, if it lists none, the one person with its `ids`."""
    if not work.members:
        return [ids]
    return [[member.id, member.email, work.id] for member in work.members]


def share_a_word(one: str, other: str) -> bool:
    """True if two texts have a word in common, in any letter case."""
    return not set(_words(one)).isdisjoint(_words(other))


def name_key(name: str) -> str:
    """Normalises a name, so that its letter case, spaces and punctuation don't matter."""
    return "".join(_words(name))


def names_in(cells: list[str]) -> set[str]:
    """Returns the `name_key` of each full name that a row may hold, in one cell or in two."""
    pairs = list(itertools.pairwise(map(name_key, cells)))
    for cell in cells:
        first, _, rest = cell.partition("," if "," in cell else " ")
        pairs.append((name_key(first), name_key(rest)))
    names: set[str] = set()
    for one, other in pairs:
        if one and other:
            names.update((one + other, other + one))
    return names


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold())


def _common_prefix(ids: list[str]) -> str:
    """Returns the longest prefix ending in `-` or `_` that several ids, and over half, share."""
    counts: Counter[str] = Counter()
    for id in ids:
        for separator in re.finditer("[-_]", id):
            counts[id[: separator.end()]] += 1
    common = [prefix for prefix, count in counts.items() if count > max(1, len(ids) / 2)]
    return max(common, key=len, default="")
