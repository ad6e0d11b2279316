"""Says which rows of a sheet, such as a gradebook, are about which submission."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from grader.errors import SetupError
from grader.ids import GROUP_TITLES, IdIndex, group_label, is_rounded, plain_id
from grader.intake.submission import Member
from grader.sheet import Row, Sheet
from grader.text import listed, shared_words

Person = list[str]
"""The ids by which one person may be listed, the surest first."""

Groups = Mapping[str, list[Person]]
"""Each group's members, by its `group_label`."""


class Owned(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def members(self) -> tuple[Member, ...]: ...


Work = TypeVar("Work", bound=Owned)


@dataclass(frozen=True)
class Match(Generic[Work]):
    """One of the people whose work this is, and the rows that have their id."""

    work: Work
    person: str
    rows: list[Row]


@dataclass(frozen=True)
class Roster:
    sheet: Sheet
    rows: list[Row]
    id_columns: list[int]
    """Those that may hold the works' ids."""
    member_columns: list[int]
    """Those that may hold the ids in a list of groups."""
    remedy: str
    """What to do if no column fits, or two do."""
    is_a_log: bool = False
    """A person may have several rows, so 429 beside 0429 need not be someone else."""

    def matches(self, works: Sequence[Work], groups: Groups) -> list[Match[Work]]:
        """A group has the work that bears its name, or else what its members handed in."""
        named = self._named_for(groups, works)
        taken = {work.id for own in named.values() for work in own}
        people = _people([work for work in works if work.id not in taken])
        found = self._rows_of([person for _, person in people], self.id_columns)
        own = [Match(w, person[0], rows) for (w, person), rows in zip(people, found, strict=True)]
        members = [person for persons in groups.values() for person in persons]
        rows_of_members = iter(self._rows_of(members, self.member_columns))
        if not named:
            self._require_some(own)

        works_by_line = defaultdict(list)
        for match in own:
            for row in match.rows:
                works_by_line[row.line].append(match.work)
        shared = []
        for label, persons in groups.items():
            team = [(person[0], next(rows_of_members)) for person in persons]
            theirs = [w for _, rows in team for row in rows for w in works_by_line[row.line]]
            shared += [Match(w, *member) for w in named.get(label, theirs) for member in team]
        if groups and not shared:
            raise SetupError(
                f"No group, such as that of {members[0][0]}, has a submission by its name or "
                f"from a member who is in {self.sheet.path}."
            )
        return own + shared

    def moodle_teams(self, works: Sequence[Work]) -> Groups:
        """Moodle names a team's folder like a student's, but with the group's name and number."""
        names = {group_label(work.name) for work in works if work.name}
        teams = defaultdict(list)
        for column, title in enumerate(self.sheet.titles):
            for row in self.rows if title in GROUP_TITLES else ():
                if (label := group_label(row[column])) in names:
                    teams[label].append([plain_id(row[0])])
        return teams

    def _named_for(self, groups: Groups, works: Sequence[Work]) -> dict[str, list[Work]]:
        # Group 1 is not student 1: an id is a group's name only if it is nobody's own.
        people = IdIndex((plain_id(row[c]), True) for row in self.rows for c in self.id_columns)
        named = defaultdict(list)
        for work in works:
            names = [work.name or "", "" if people.loosely(work.id) else work.id]
            if label := next((group_label(n) for n in names if group_label(n) in groups), None):
                named[label].append(work)
        return dict(named)

    def _rows_of(self, people: list[Person], columns: list[int]) -> list[list[Row]]:
        """By whichever column has most of them."""
        found = {column: self._rows_in(column, people) for column in columns}
        most = max((sum(map(bool, rows)) for rows in found.values()), default=0)
        if not most:
            return [[] for _ in people]
        best, *equals = (column for column in columns if sum(map(bool, found[column])) == most)
        if rival := next((column for column in equals if found[column] != found[best]), None):
            both = f"{self.sheet.header[best]} and {self.sheet.header[rival]}"
            raise SetupError(
                f"In {self.sheet.path} the ids fit both {both}, but on different rows. "
                f"{self.remedy}."
            )
        return found[best]

    def _rows_in(self, column: int, people: list[Person]) -> list[list[Row]]:
        index = IdIndex((plain_id(row[column]), row) for row in self.rows)
        exact = [next(filter(None, map(index.exactly, ids)), []) for ids in people]
        taken = {row.line for own in exact for row in own}
        found = []
        for own, ids in zip(exact, people, strict=True):
            alike = next(filter(None, map(index.loosely, ids)), [])
            spare = [row for row in alike if row.line not in taken]
            found.append(own + spare if self.is_a_log else own or spare)
        return found

    def _require_some(self, matches: list[Match[Work]]) -> None:
        if not any(match.rows for match in matches):
            ids = listed([match.person for match in matches], most=3)
            rounded = any(is_rounded(row[c]) for row in self.rows for c in self.id_columns)
            hint = "A spreadsheet has rounded its ids. Export it again" if rounded else self.remedy
            raise SetupError(
                f"No row of {self.sheet.path} has any of the submissions' ids, such as {ids}. "
                f"{hint}."
            )


def _people(works: Sequence[Work]) -> list[tuple[Work, Person]]:
    """Clones are often named for the assignment and the student, as in `lab1-ada`."""
    prefix = shared_words([work.id for work in works]) if len(works) > 1 else ""
    people: list[tuple[Work, Person]] = []
    for work in works:
        rest = work.id.removeprefix(prefix)
        # What is left of `team-7` is no student's number.
        spellings = [work.id] if re.fullmatch(r"\d{0,4}", rest) else [work.id, rest]
        persons = [[member.id, member.email] for member in work.members] or [spellings]
        people += [(work, person) for person in persons]
    return people
