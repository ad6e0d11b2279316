"""Reads people.csv, which lists a course's students and staff."""

import enum
import functools
import os
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from grader.course.yaml_file import Problems
from grader.lms.ids import GROUP_TITLES, ID_TITLES, is_blank, is_rounded, loose_key, plain_id
from grader.lms.names import NAME_TITLES
from grader.lms.sheet import Row, columns_titled, read_sheet
from grader.util.text import excerpt, suggestion

PEOPLE_NAME = "people.csv"

_TITLES = {
    "id": ID_TITLES,
    "name": NAME_TITLES,
    "first name": ("first name", "firstname", "given name"),
    "last name": ("last name", "lastname", "surname", "family name"),
    "email": ("email", "email address", "e-mail"),
    "role": ("role",),
    "team": ("team", *GROUP_TITLES),
    "section": ("section",),
}
"""The titles that each column may have, starting with the most likely."""


@functools.total_ordering
class Role(enum.Enum):
    """What a person may do. A greater role has more rights."""

    STUDENT = "student"
    MARKER = "marker"
    COORDINATOR = "coordinator"

    def __lt__(self, other: "Role") -> bool:
        order = list(Role)
        return order.index(self) < order.index(other)


@dataclass(frozen=True)
class Person:
    """One row of people.csv. A text that the file does not give is empty."""

    id: str
    name: str = ""
    email: str = ""
    role: Role = Role.STUDENT
    team: str = ""
    section: str = ""


def people_file(config: Path) -> Path:
    """Return where a course's people.csv is, whether or not there is one."""
    return config.resolve().with_name(PEOPLE_NAME)


def read_people(path: Path) -> dict[str, Person]:
    """Return everyone by id, in the file's order. If there is no file, there is nobody.

    Raises one `SetupError` that lists all the mistakes in the file.
    """
    if not os.path.lexists(path):
        return {}
    sheet = read_sheet(path, _header_score, "an id column, such as id,name,email,role")
    columns = _find_columns(sheet.titles)
    problems = Problems()
    people = {}
    lines_by_id: dict[str, int] = {}
    for row in sheet.body:
        try:
            person = _read_person(row, columns)
        except ValueError as error:
            problems.add(path, row.line, str(error))
            continue
        # Submissions are matched whatever their letter case and leading zeros.
        first_line = lines_by_id.setdefault(loose_key(person.id), row.line)
        if first_line != row.line:
            message = f"the id {excerpt(person.id, 60)} is repeated from line {first_line}."
            problems.add(path, row.line, f"{message} Keep one row for each person.")
        people[person.id] = person
    problems.raise_if_any()
    return people


def read_students(path: Path) -> tuple[Person, ...]:
    """Return the students in the order of their ids, without the sections, which change no mark."""
    people = sorted(read_people(path).values(), key=lambda person: person.id)
    return tuple(replace(own, section="") for own in people if own.role is Role.STUDENT)


def _find_columns(titles: list[str]) -> dict[str, int]:
    """Return the column of each key of `_TITLES` that the file has."""
    columns = {}
    for key, known in _TITLES.items():
        if found := columns_titled(known, titles):
            columns[key] = found[0]
    return columns


def _header_score(titles: list[str]) -> int:
    columns = _find_columns(titles)
    # The role `student` is also a title for ids, so a person's row can look like a header.
    if "id" not in columns or titles[columns["id"]] == Role.STUDENT.value:
        return 0
    return len(columns)


def _read_person(row: Row, columns: dict[str, int]) -> Person:
    """Return the person in a row, or raise `ValueError` with a message for the file's owner."""
    cells = dict.fromkeys(_TITLES, "")
    for key, column in columns.items():
        cells[key] = " ".join(row[column].split())

    id = plain_id(cells["id"])
    if not any(char.isalnum() for char in id):
        raise ValueError("this row has no id.")
    if any(unicodedata.category(char) == "Cc" for char in "".join(cells.values())):
        raise ValueError("this row has an invisible control character. Retype the row.")
    if is_rounded(id):
        raise ValueError(
            f"the id {id} has lost digits, because a spreadsheet rounded it. Format its column "
            "as text, and retype it."
        )
    if not id.isprintable():
        raise ValueError(f"the id {excerpt(id, 60)} has an invisible character. Retype it.")

    def optional(key: str) -> str:
        return "" if is_blank(cells[key]) else cells[key]

    words = [role.value for role in Role]
    word = optional("role").casefold() or Role.STUDENT.value
    if word not in words:
        raise ValueError(f'"{excerpt(cells["role"], 40)}" is not a role. {suggestion(word, words)}')
    name = optional("name") or f"{cells['first name']} {cells['last name']}".strip()
    return Person(id, name, optional("email"), Role(word), optional("team"), optional("section"))
