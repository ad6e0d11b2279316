"""Compares ids and group names in the different ways that people and spreadsheets write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

Value = TypeVar("Value")

ID_TITLES = (
    *("id", "identifier", "username", "student id", "sis user id", "sis login id", "id number"),
    *("integration id", "sid", "user id", "userid", "studentid", "student number", "login"),
    *("roll no", "roll no.", "roll number", "student no", "student no."),
    *("unikey", "user", "email", "email address", "e-mail", "submission", "member", "student"),
    *("orgdefinedid", "org defined id", "github username"),
)
"""Titles of columns that hold ids, starting with the most likely."""

GROUP_TITLES = (
    *("group", "group name", "group id", "group no", "group no.", "group number"),
    *("team", "team name", "grupa"),
    *("gruppe", "groupe", "grupo", "gruppo", "groep"),
)
"""Titles of columns that hold group names, starting with the most likely."""

NO_ID_PREFIX = "user-"
"""Starts the id that `grader pull` makes up for a student if the course system shows none."""

_PARTICIPANT = re.compile(
    r"(?i)(?:participant|participante|partecipante|teilnehmer\D*|deelnemer) ?(\d+)"
)


def group_label(name: str) -> str:
    """Normalise a group's name, so that `Group-7`, `team 07` and `7` are equal.

    `1.1` and `11` stay different. A placeholder such as `N/A` gives an empty label.
    """
    if is_blank(name):
        return ""
    text = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0")
    label = ""
    for part in re.findall(r"\d{1,99}|[^\W\d_]+", text):
        if part.isdecimal():
            if label[-1:].isdecimal():
                label += " "
            part = str(int(part))
        label += part
    return re.sub(r"^(?:group|team)(?=\d)", "", label) or name


def is_blank(cell: str) -> bool:
    """Return True if the cell is empty, or holds a placeholder such as `-`."""
    return cell.lower() in ("", "-", "n/a", "none", "null", "~")


def is_a_participant(cell: str) -> bool:
    """Return True for a Moodle id such as `Participant 123`.

    This knows the word in only a few languages. A whole worksheet is recognised in any language, by
    the shape of its columns.
    """
    return bool(_PARTICIPANT.fullmatch(cell))


def participant_number(cell: str) -> str:
    """Return the number in the first cell of a row of Moodle's worksheet, in any language."""
    return re.sub(r"^\D+", "", cell)


def plain_id(cell: str) -> str:
    """Return the id in a cell, without `Participant`, or the `'` or `#` that marks it as text."""
    match = _PARTICIPANT.fullmatch(cell)
    return match[1] if match else cell.removeprefix("'").removeprefix("#")


def is_rounded(cell: str) -> bool:
    """Return True if a spreadsheet has saved a long id in a form such as 4.29E+11."""
    return bool(re.fullmatch(r"\d[.,]\d+E\+\d+", cell, re.IGNORECASE))


class IdIndex(Generic[Value]):
    """Looks up values by id, either exactly or ignoring letter case and leading zeros."""

    def __init__(self, pairs: Iterable[tuple[str, Value]]) -> None:
        self._exact: dict[str, list[Value]] = defaultdict(list)
        self._loose: dict[str, list[Value]] = defaultdict(list)
        for id, value in pairs:
            if id:
                self._exact[id].append(value)
                self._loose[loose_key(id)].append(value)

    def exactly(self, id: str) -> list[Value]:
        return self._exact.get(id, [])

    def loosely(self, id: str) -> list[Value]:
        return self._loose.get(loose_key(id), [])


def loose_key(id: str) -> str:
    """Normalise an id, so that `0429` equals `429.0`, and `Team-7` equals `group 07`."""
    id = unicodedata.normalize("NFKC", id).casefold()
    if number := re.fullmatch(r"0*(\d+?)(?:[.,]0{1,2})?", id):
        return number[1]
    if re.fullmatch(r"(?:group|team)[-_ ]*\d+", id):
        return f"group {group_label(id)}"
    return id
