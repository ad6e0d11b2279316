"""Matches submissions to rows where their ids alone don't: by name, and through their teams."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from grader.lms.people import Owned, name_key, names_in, share_a_word
from grader.lms.sheet import Row, Sheet
from grader.util.errors import SetupError

Teams = Mapping[str, list[tuple[str, list[Row]]]]
"""Maps a `group_label` to the id and the rows of each member."""

Work = TypeVar("Work", bound=Owned)

_MAX_NAME_COLUMN = 8


@dataclass(frozen=True)
class Match(Generic[Work]):
    """A submission, one of its owners, and the rows that have that person's id."""

    work: Work
    person: str
    rows: list[Row]
    is_inexact: bool = False
    """The rows were found by a name, or by a part of the id."""


def match_by_team(
    teams: Teams, works_by_team: Mapping[str, list[Work]], direct: list[Match[Work]]
) -> list[Match[Work]]:
    works_by_line = defaultdict(list)
    for match in direct:
        for row in match.rows:
            works_by_line[row.line].append(match.work)
    matches = []
    for label, members in teams.items():
        handed_in = []
        for _, rows in members:
            for row in rows:
                handed_in += works_by_line[row.line]
        for work in works_by_team.get(label, handed_in):
            matches += [Match(work, id, rows) for id, rows in members]
    return matches


def match_by_name(by_id: list[Match[Work]], rows: list[Row]) -> list[Match[Work]]:
    """For a system whose own ids are seldom in a gradebook, and may equal someone else's there."""
    index = defaultdict(list)
    for row in rows:
        for name in names_in(row.cells[:_MAX_NAME_COLUMN]):
            index[name].append(row)
    named = [index.get(name_key(match.work.name or ""), []) for match in by_id]
    agreed = [[row for row in m.rows if row in own] for m, own in zip(by_id, named, strict=True)]
    trusts_ids = not any(named) or 2 * sum(map(bool, agreed)) > len(by_id)
    matches = []
    for match, by_name, by_both in zip(by_id, named, agreed, strict=True):
        if by_both:
            matches.append(replace(match, rows=by_both))
        elif trusts_ids and match.rows:
            # If the id and the name point at different rows, both are left alone.
            matches.append(replace(match, rows=match.rows + by_name))
        else:
            matches.append(replace(match, rows=by_name, is_inexact=True))
    return matches


def require_matching_names(matches: list[Match[Work]], sheet: Sheet) -> None:
    """Refuses a Moodle worksheet in which most numbers belong to other people.

    Moodle numbers participants afresh for each assignment, and numbers teams separately.
    """
    checked = 0
    mismatches = []
    for match in matches:
        for row in match.rows if match.work.name else ():
            checked += 1
            if not share_a_word(match.work.name or "", " ".join(row.cells)):
                mismatches.append((match.work.name, row))
    if len(mismatches) > checked / 2:
        name, row = mismatches[0]
        raise SetupError(
            f"{sheet.path}:{row.line} has the number of {name}'s folder, but not the "
            "name. Use this assignment's own worksheet, with its Group column if it has teams."
        )
