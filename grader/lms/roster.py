"""Says which rows of a sheet, such as a gradebook, are about which submission."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from grader.lms.ids import (
    GROUP_TITLES,
    IdIndex,
    group_label,
    is_a_participant,
    is_rounded,
    plain_id,
)
from grader.lms.sheet import Row, Sheet
from grader.model.owners import Member
from grader.util.errors import SetupError
from grader.util.text import listed

Person = list[str]
"""The ids by which one person may be listed, the surest first."""

Teams = Mapping[str, list[tuple[str, list[Row]]]]
"""Each group's members, with their rows, by its `group_label`."""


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
    from_moodle: bool
    """The works are, and so a work's id may be a team's number and not a person's."""
    is_a_log: bool = False
    """A person may have several rows, so 429 beside 0429 need not be someone else."""

    def teams_of(self, groups: Mapping[str, list[Person]]) -> Teams:
        everyone = [person for members in groups.values() for person in members]
        rows = iter(self._rows_of(everyone, self.member_columns))
        return {
            label: [(person[0], next(rows)) for person in members]
            for label, members in groups.items()
        }

    def own_teams(self, works: Sequence[Work]) -> Teams:
        """The groups in the sheet's own column that some work is named for."""
        teams = defaultdict(list)
        for column, title in enumerate(self.sheet.titles):
            for row in self.rows if title in GROUP_TITLES else ():
                if label := group_label(row[column]):
                    teams[label].append((row[0], [row]))
        return {label: teams[label] for label in self._named_for(teams, works)}

    def matches(self, works: Sequence[Work], teams: Teams) -> list[Match[Work]]:
        """A group has the work that bears its name, or else what its members handed in."""
        named = self._named_for(teams, works)
        of_teams = {work.id for own in named.values() for work in own}
        own = self._own_matches([w for w in works if not (self.from_moodle and w.id in of_teams)])
        own = [match for match in own if match.rows or match.work.id not in of_teams]
        if not named:
            self._require_some(own)
        works_by_line = defaultdict(list)
        for match in own:
            for row in match.rows:
                works_by_line[row.line].append(match.work)
        shared = []
        for label, team in teams.items():
            theirs = [work for _, rows in team for row in rows for work in works_by_line[row.line]]
            shared += [Match(work, *member) for work in named.get(label, theirs) for member in team]
        return own + shared

    def _own_matches(self, works: Sequence[Work]) -> list[Match[Work]]:
        spellings = _spellings(works)
        people = [
            (work, person)
            for work in works
            for person in [[m.id, m.email, work.id] for m in work.members] or [spellings[work.id]]
        ]
        found = self._rows_of([person for _, person in people], self.id_columns)
        matches = [Match(w, ids[0], rows) for (w, ids), rows in zip(people, found, strict=True)]
        if self.from_moodle:
            self._require_the_same_names(matches)
        return matches

    def _named_for(self, teams: Teams, works: Sequence[Work]) -> dict[str, list[Work]]:
        # Group 1 is not student 1: an id is a group's name only if it is nobody's own, and a
        # number only if no other number is.
        people = IdIndex((plain_id(row[c]), True) for row in self.rows for c in self.id_columns)
        spellings, named = _spellings(works), defaultdict(list)
        persons = {id for id, spelt in spellings.items() if any(map(people.loosely, spelt))}
        if any(map(str.isdigit, persons)):
            persons |= set(filter(str.isdigit, spellings))
        for work in works:
            is_a_persons = self.from_moodle or work.id in persons
            names = [work.name or "", *([] if is_a_persons else spellings[work.id])]
            if label := next((group_label(n) for n in names if group_label(n) in teams), None):
                named[label].append(work)
        return dict(named)

    def _rows_of(self, people: list[Person], columns: list[int]) -> list[list[Row]]:
        """By whichever column has most of them."""
        found = {column: self._rows_in(column, people) for column in columns}
        most = max((sum(map(bool, rows)) for rows in found.values()), default=0)
        if not most:
            return [[] for _ in people]
        best, *equals = (column for column in columns if sum(map(bool, found[column])) == most)
        if rivals := [column for column in equals if found[column] != found[best]]:
            both = f"{self.sheet.header[best]} and {self.sheet.header[rivals[0]]}"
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

    def _require_the_same_names(self, matches: list[Match[Work]]) -> None:
        """Moodle numbers its teams apart, and its participants anew for each assignment."""
        has_names = any("name" in title for title in self.sheet.titles)
        pairs = [
            (match.work.name or "", row)
            for match in matches
            for row in match.rows
            if has_names and is_a_participant(row[0])
        ]
        strangers = [
            (n, row) for n, row in pairs if _words(n).isdisjoint(_words(" ".join(row.cells)))
        ]
        if 2 * len(strangers) > len(pairs):
            name, row = strangers[0]
            raise SetupError(
                f"{self.sheet.path}:{row.line} has the number of {name}'s folder, but not the "
                "name. Use this assignment's own worksheet, with its Group column if it has teams."
            )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def _spellings(works: Sequence[Work]) -> dict[str, Person]:
    """Clones are often named for the assignment and their owner, as in `lab1-ada`."""
    starts = Counter(w.id[: joint.end()] for w in works for joint in re.finditer("[-_]", w.id))
    usual = [start for start, number in starts.items() if number > max(1, len(works) / 2)]
    prefix = max(usual, key=len, default="")
    rests = {work.id: work.id.removeprefix(prefix) for work in works}
    # What is left of `team-7` is no student's number.
    return {
        id: [id] if re.fullmatch(r"\d{0,4}", rest) else [id, rest] for id, rest in rests.items()
    }
