"""Reads the marker's CSV file of groups, which has a row for each member or for each group."""

import re
from collections import defaultdict
from pathlib import Path

from grader.lms.ids import GROUP_TITLES, ID_TITLES, group_label, is_blank, plain_id
from grader.lms.people import Person
from grader.lms.sheet import Row, columns_titled
from grader.lms.sheet_files import read_sheet
from grader.util.errors import SetupError

_MEMBER_TITLE = re.compile(
    r"members|students|(?:member|student) ?#?\d+"
    r"(?: (?:id|no|number|roll|login|username|e-?mail)\b.*)?"
)
_OTHER_ID_TITLE = re.compile(r"(?:(?:canvas|sis|user|login|student|member) )+id")


def read_groups(path: Path) -> dict[str, list[Person]]:
    """Returns each group's members by its `group_label`."""
    sheet = read_sheet(
        path,
        lambda titles: len(titles) > 1 and any(title in GROUP_TITLES for title in titles),
        "a group column and a member column, such as group,member",
    )
    group_column = columns_titled(GROUP_TITLES, sheet.titles)[0]
    member_columns, id_columns = _people_columns(sheet.titles)
    if not id_columns and not member_columns:
        raise SetupError(f"{path} needs a column of ids, titled member or id.")

    groups: dict[str, list[Person]] = defaultdict(list)
    rows_with_a_group = 0
    lines_without_a_group = []
    for row in sheet.body:
        members = _members(row, member_columns, id_columns)
        if label := group_label(row[group_column]):
            rows_with_a_group += 1
            if members:
                groups[label] += members
        elif members and not row[group_column]:
            lines_without_a_group.append(row.line)
    if not groups:
        raise SetupError(f"{path} lists no group.")
    # A blank usually means no group. But if most groups are named on one row only, the blanks may
    # be merged cells, which a spreadsheet saves with the name on the first row.
    if lines_without_a_group and len(groups) > rows_with_a_group / 2:
        line = lines_without_a_group[0]
        raise SetupError(f"{path}:{line}: this row has no group. Fill it in, or remove it.")
    return groups


def _people_columns(titles: list[str]) -> tuple[list[int], list[int]]:
    """Returns the columns that each list different members, and those with one person's ids."""
    member_columns = []
    id_columns = []
    for column, title in enumerate(titles):
        if _MEMBER_TITLE.fullmatch(title):
            member_columns.append(column)
        if title in ID_TITLES or _OTHER_ID_TITLE.fullmatch(title):
            id_columns.append(column)
    if len(id_columns) == 1 and titles[id_columns[0]] == "member":
        member_columns += id_columns
    return member_columns, id_columns


def _members(row: Row, member_columns: list[int], id_columns: list[int]) -> list[Person]:
    """Returns the people in a row. A cell in `member_columns` may list several."""
    if not member_columns:
        person = [plain_id(row[column]) for column in id_columns if not is_blank(row[column])]
        return [person] if person else []
    members = []
    for column in member_columns:
        for id in re.findall(r"[^;,\s]+", plain_id(row[column])):
            if not is_blank(id):
                members.append([id])
    return members
