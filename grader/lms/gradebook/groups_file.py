"""The marker's CSV of who is in which group: a row for each member, or for each group."""

import re
from collections import defaultdict
from pathlib import Path

from grader.lms.ids import GROUP_TITLES, ID_TITLES, group_label, is_blank, plain_id
from grader.lms.roster import Person
from grader.lms.sheet import Row, columns_titled, read_sheet
from grader.util.errors import SetupError

_SEVERAL = re.compile(
    r"members|students|(?:member|student) ?#?\d+"
    r"(?: (?:id|no|number|roll|login|username|e-?mail)\b.*)?"
)
_OTHER_ID = re.compile(r"(?:(?:canvas|sis|user|login|student|member) )+id")


def read_groups(path: Path) -> dict[str, list[Person]]:
    """By `group_label`."""
    sheet = read_sheet(
        path,
        lambda titles: len(titles) > 1 and any(title in GROUP_TITLES for title in titles),
        "a group column and a member column, such as group,member",
    )
    titles = sheet.titles
    column = columns_titled(GROUP_TITLES, titles)[0]
    several = [at for at, title in enumerate(titles) if _SEVERAL.fullmatch(title)]
    ids = [at for at, t in enumerate(titles) if t in ID_TITLES or _OTHER_ID.fullmatch(t)]
    if [titles[at] for at in ids] == ["member"]:
        several += ids
    if not ids and not several:
        raise SetupError(f"{path} needs a column of ids, titled member or id.")

    groups: dict[str, list[Person]] = defaultdict(list)
    grouped = [row for row in sheet.body if group_label(row[column])]
    for row in grouped:
        if members := _members(row, several, ids):
            groups[group_label(row[column])] += members
    if not groups:
        raise SetupError(f"{path} lists no group.")
    # Merged cells are saved with the name on the first row only, but a blank may also mean none.
    blanks = (row for row in sheet.body if not row[column] and _members(row, several, ids))
    if 2 * len(groups) > len(grouped) and (blank := next(blanks, None)):
        raise SetupError(f"{path}:{blank.line}: this row has no group. Fill it in, or remove it.")
    return groups


def _members(row: Row, several: list[int], ids: list[int]) -> list[Person]:
    """A cell of `several` holds one person or more. The cells of `ids` are all one person's."""
    if several:
        cells = (plain_id(row[at]) for at in several)
        return [[id] for cell in cells for id in re.findall(r"[^;,\s]+", cell) if not is_blank(id)]
    person = [plain_id(row[at]) for at in ids if not is_blank(row[at])]
    return [person] if person else []
