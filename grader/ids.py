"""Matches ids as people and spreadsheets spell them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import Generic, TypeVar

Value = TypeVar("Value")

ID_TITLES = (
    *("id", "identifier", "username", "student id", "sis user id", "sis login id", "id number"),
    *("integration id", "sid", "user id", "userid", "studentid", "student number", "login"),
    *("unikey", "user", "email", "email address", "e-mail", "submission", "member", "student"),
)
"""Titles of columns that hold ids, the likeliest first."""

GROUP_TITLES = (
    *("group", "group name", "group id", "team", "team name"),
    *("gruppe", "groupe", "grupo", "gruppo", "groep"),
)

_NUMBERED_GROUP = re.compile(r"(?:group|team)?0*(\d+)")
_PARTICIPANT = re.compile(
    r"(?i)(?:participant|participante|partecipante|teilnehmer\D*|deelnemer) ?(\d+)"
)


class System(StrEnum):
    """A course system. Each has ids of its own."""

    BLACKBOARD = "Blackboard"
    CANVAS = "Canvas"
    GRADESCOPE = "Gradescope"
    MOODLE = "Moodle"


def group_label(name: str) -> str:
    """Makes `Group-7`, `group 07` and `7` equal."""
    label = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
    return number[1] if (number := _NUMBERED_GROUP.fullmatch(label)) else label or name


def is_a_participant(cell: str) -> bool:
    return bool(_PARTICIPANT.fullmatch(cell))


def plain_id(cell: str) -> str:
    """Moodle's worksheet spells the id 123 as `Participant 123`, in the site's language."""
    match = _PARTICIPANT.fullmatch(cell)
    return match[1] if match else cell.removeprefix("'")


def is_rounded(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[.,]\d+E\+\d+", cell, re.IGNORECASE))


class IdIndex(Generic[Value]):
    """Finds an id as it is spelt, or whatever its letter case and leading zeros."""

    def __init__(self, pairs: Iterable[tuple[str, Value]]) -> None:
        self._exact: dict[str, list[Value]] = defaultdict(list)
        self._loose: dict[str, list[Value]] = defaultdict(list)
        for id, value in pairs:
            for index, key in ((self._exact, id), (self._loose, _loosely(id))):
                if id and not any(value is other for other in index[key]):
                    index[key].append(value)

    def exactly(self, id: str) -> list[Value]:
        return self._exact.get(id, [])

    def loosely(self, id: str) -> list[Value]:
        return self._loose.get(_loosely(id), [])


def _loosely(id: str) -> str:
    if number := re.fullmatch(r"0*(\d+?)(?:[.,]0{1,2})?", id):
        return number[1]
    return re.sub(r"^group[-_ ]*0*(?=\d+$)", "group", unicodedata.normalize("NFKC", id).casefold())
