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
    *("roll no", "roll no.", "roll number", "student no", "student no."),
    *("unikey", "user", "email", "email address", "e-mail", "submission", "member", "student"),
)
"""Titles of columns that hold ids, the likeliest first."""

GROUP_TITLES = (
    *("group", "group name", "group id", "group no", "group no.", "group number"),
    *("team", "team name", "grupa"),
    *("gruppe", "groupe", "grupo", "gruppo", "groep"),
)

_PARTICIPANT = re.compile(
    r"(?i)(?:participant|participante|partecipante|teilnehmer\D*|deelnemer) ?(\d+)"
)


class System(StrEnum):
    """A course system. Each has ids of its own."""

    BLACKBOARD = "Blackboard"
    CANVAS = "Canvas"
    GRADESCOPE = "Gradescope"
    MOODLE = "Moodle"

    @property
    def flags_late_work(self) -> bool:
        """True if its download flags late work, so that work with no flag was on time."""
        return self is System.CANVAS


def group_label(name: str) -> str:
    """Makes `Group-7`, `team 07` and `7` equal, but not `1.1` and `11`. It is empty for `N/A`."""
    text = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0")
    parts = [str(int(p)) if p.isdecimal() else p for p in re.findall(r"\d{1,99}|[^\W\d_]+", text)]
    label = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(parts))
    return "" if is_blank(name) else re.sub(r"^(?:group|team)(?=\d)", "", label) or name


def is_blank(cell: str) -> bool:
    return cell.lower() in ("", "-", "n/a", "none", "null", "~")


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
    id = unicodedata.normalize("NFKC", id).casefold()
    if number := re.fullmatch(r"0*(\d+?)(?:[.,]0{1,2})?", id):
        return number[1]
    return f"group {group_label(id)}" if re.fullmatch(r"(?:group|team)[-_ ]*\d+", id) else id
