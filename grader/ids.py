"""Matches ids as people and spreadsheets spell them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

Value = TypeVar("Value")

ID_TITLES = (
    *("id", "identifier", "username", "student id", "sis user id", "sis login id", "id number"),
    *("integration id", "sid", "user id", "userid", "studentid", "student number", "login"),
    *("unikey", "user", "email", "email address", "e-mail", "submission", "member", "student"),
)
"""Titles of columns that hold ids, the likeliest first."""

_PARTICIPANT = re.compile(
    r"(?i)(?:participant|participante|partecipante|teilnehmer\D*|deelnemer) ?(\d+)"
)


def plain_id(cell: str) -> str:
    """Moodle's worksheet spells the id 123 as `Participant 123`, in the site's language."""
    match = _PARTICIPANT.fullmatch(cell)
    return match[1] if match else cell.removeprefix("'")


def is_rounded(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[.,]\d+E\+\d+", cell, re.IGNORECASE))


class IdIndex(Generic[Value]):
    """An exact spelling wins. Failing that, letter case and lost leading zeros don't matter."""

    def __init__(self, pairs: Iterable[tuple[str, Value]]) -> None:
        self._exact: dict[str, list[Value]] = defaultdict(list)
        self._loose: dict[str, list[Value]] = defaultdict(list)
        for id, value in pairs:
            for index, key in ((self._exact, id), (self._loose, _loosely(id))):
                if id and not any(value is other for other in index[key]):
                    index[key].append(value)

    def exactly(self, id: str) -> list[Value]:
        return self._exact.get(id, [])

    def find(self, id: str) -> list[Value]:
        return self.exactly(id) or self._loose.get(_loosely(id), [])


def _loosely(id: str) -> str:
    number = re.fullmatch(r"0*(\d+?)(?:[.,]0{1,2})?", id)
    return number[1] if number else unicodedata.normalize("NFKC", id).casefold()
