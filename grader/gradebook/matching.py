"""Says which rows of a gradebook each result belongs to."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from grader.errors import SetupError
from grader.gradebook.column import Column
from grader.ids import ID_TITLES, IdIndex, is_rounded, plain_id
from grader.marking.results import SubmissionResult
from grader.sheet import Row, Sheet, read_sheet, title_key
from grader.text import listed

_OWN_ID_TITLES = {"Canvas": "id", "Blackboard": "username"}
_GROUP_TITLES = ("group", "group name", "group id", "team", "team name")

Claims = dict[int, list[SubmissionResult]]
"""The results that each row may have, by its line."""


def read_groups(path: Path) -> dict[str, list[list[str]]]:
    """Each group's members. A member is every id that their row gives."""
    sheet = read_sheet(
        path,
        lambda titles: len(titles) > 1 and any(title in _GROUP_TITLES for title in titles),
        "a group column and a member column, such as group,member",
    )
    column = next(sheet.titles.index(title) for title in _GROUP_TITLES if title in sheet.titles)
    ids = [i for i, title in enumerate(sheet.titles) if title in ID_TITLES or title.endswith(" id")]
    several = [i for i, title in enumerate(sheet.titles) if title.startswith("member")]
    ids = [i for i in ids if i not in (column, *several) and sheet.titles[i] not in _GROUP_TITLES]
    if not ids and not several:
        raise SetupError(f"{path} needs a column of ids, titled member or id.")
    groups: dict[str, list[list[str]]] = defaultdict(list)
    for row in sheet.body:
        members = [
            [id] for i in several for id in row[i].replace(";", " ").replace(",", " ").split()
        ]
        members = [[plain_id(row[i])] for i in several if plain_id(row[i]) != row[i]] or members
        if row[column]:
            groups[_label(row[column]) or row[column]] += members or [
                [plain_id(row[i]) for i in ids if row[i]]
            ]
    if not groups:
        raise SetupError(f"{path} lists no group.")
    return groups


def people_of(
    results: Sequence[SubmissionResult], groups: dict[str, list[list[str]]]
) -> list[tuple[list[str], SubmissionResult]]:
    """Each person who should get a mark, as their ids, with the result that is theirs."""
    people = []
    for result in results:
        members = [[member.id, member.email] for member in result.members]
        people += [(ids, result) for ids in members or [[result.id]]]
    by_person = IdIndex((id, result) for ids, result in people for id in ids)
    by_label = IdIndex(
        (_label(name), result) for result in results for name in (result.id, result.name or "")
    )
    listed_ids = IdIndex((id, True) for members in groups.values() for ids in members for id in ids)
    for group, members in groups.items():
        own = [result for ids in members for id in ids for result in by_person.find(id)]
        # Group 1 is not student 1: a name counts only for a submission that is nobody's own.
        named = by_label.find(_label(group)) or by_label.find(_label(f"group {group}"))
        named = [r for r in named if not listed_ids.find(r.id) and not (own and r.id.isdigit())]
        people = [(ids, result) for ids, result in people if not any(result is r for r in named)]
        people += [(ids, result) for ids in members for result in named or own]
    return people


def id_columns(sheet: Sheet, target: Column, title: str | None, download: str | None) -> list[int]:
    """The columns that may hold the results' ids. `download` is the system that those are from."""
    titles = sheet.titles
    if title:
        if title_key(title) not in titles:
            raise SetupError(
                f"No column is titled {title}. They are: {listed(sheet.header.cells, 20)}."
            )
        return [titles.index(title_key(title))]
    if download == target.system and (own := _OWN_ID_TITLES.get(target.system, "?")) in titles:
        return [titles.index(own)]
    if download == "Moodle":
        # A participant number means nothing elsewhere, and might equal someone's student number.
        if target.system != "Moodle":
            raise SetupError(
                "The ids are Moodle's own. Use its grading worksheet, or give --id-column."
            )
        return [0]
    columns = [titles.index(title) for title in ID_TITLES if title in titles]
    return [column for column in columns or range(len(titles)) if column != target.index]


def claims_on(
    sheet: Sheet,
    rows: list[Row],
    people: list[tuple[list[str], SubmissionResult]],
    columns: list[int],
) -> tuple[Claims, list[tuple[list[str], SubmissionResult]]]:
    """By whichever of `columns` matches most people. Also gives those who have no row."""
    found = {column: _rows_of(people, rows, column) for column in columns}
    best = max(columns, key=lambda column: sum(map(bool, found[column])), default=None)
    if best is None or not any(found[best]):
        ids = listed([ids[0] for ids, _ in people if ids], most=3)
        rounded = any(is_rounded(row[column]) for row in rows for column in columns)
        hint = (
            "A spreadsheet has rounded its ids. Export it again" if rounded else "Try --id-column"
        )
        raise SetupError(
            f"No row of {sheet.path} has any of the results' ids, such as {ids}. {hint}."
        )
    for column, other in found.items():
        if sum(map(bool, other)) == sum(map(bool, found[best])) and _disagree(other, found[best]):
            both = f"{sheet.header[best]} and {sheet.header[column]}"
            raise SetupError(
                f"The ids fit both {both}, but on different rows. Choose with --id-column."
            )
    claims: Claims = defaultdict(list)
    for (_, result), own in zip(people, found[best], strict=True):
        for row in own:
            # Two rows with one id may be two people, so each is left with a double claim.
            if not any(result is other for other in claims[row.line]):
                claims[row.line] += [result] * len(own)
    return claims, [person for person, own in zip(people, found[best], strict=True) if not own]


def _rows_of(
    people: list[tuple[list[str], SubmissionResult]], rows: list[Row], column: int
) -> list[list[Row]]:
    index = IdIndex((plain_id(row[column]), row) for row in rows)
    exact = [next(filter(None, map(index.exactly, ids)), []) for ids, _ in people]
    taken = {row.line for own in exact for row in own}
    return [
        own
        or [row for row in next(filter(None, map(index.find, ids)), []) if row.line not in taken]
        for own, (ids, _) in zip(exact, people, strict=True)
    ]


def _disagree(one: list[list[Row]], other: list[list[Row]]) -> bool:
    return [[row.line for row in own] for own in one] != [
        [row.line for row in own] for own in other
    ]


def _label(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
