"""Matches submissions to the rows of a sheet, such as a gradebook or a file of times."""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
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
from grader.model.results import Member
from grader.util.errors import SetupError
from grader.util.text import listed

Person = list[str]
"""The ids by which one person may be listed, the most reliable first."""


class Owned(Protocol):
    """A submission or its result."""

    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def members(self) -> tuple[Member, ...]: ...


def possible_ids(works: Sequence[Owned]) -> dict[str, Person]:
    """Maps each submission's id to itself and to what is left without a prefix that most share.

    Git clones are often named for the assignment and their owner, as in `lab1-ada`.
    """
    prefix = _common_prefix([work.id for work in works])
    ids = {}
    for work in works:
        rest = work.id.removeprefix(prefix)
        ids[work.id] = [work.id]
        # A short number, such as the 7 of `team-7`, is not a student's id.
        if not re.fullmatch(r"\d{0,4}", rest):
            ids[work.id].append(rest)
    return ids


def owners_of(work: Owned, ids: Person) -> list[Person]:
    """Returns a submission's members or, if it lists none, the one person with its `ids`."""
    if not work.members:
        return [ids]
    return [[member.id, member.email, work.id] for member in work.members]


def share_a_word(one: str, other: str) -> bool:
    """True if two texts have a word in common, in any letter case."""
    return not set(_words(one)).isdisjoint(_words(other))


def name_key(name: str) -> str:
    """Normalises a name, so that its letter case, spaces and punctuation don't matter."""
    return "".join(_words(name))


def names_in(cells: list[str]) -> set[str]:
    """Returns the `name_key` of each full name that a row may hold, in one cell or in two."""
    pairs = list(itertools.pairwise(map(name_key, cells)))
    for cell in cells:
        first, _, rest = cell.partition("," if "," in cell else " ")
        pairs.append((name_key(first), name_key(rest)))
    names: set[str] = set()
    for one, other in pairs:
        if one and other:
            names.update((one + other, other + one))
    return names


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold())


def _common_prefix(ids: list[str]) -> str:
    """Returns the longest prefix ending in `-` or `_` that several ids, and over half, share."""
    counts: Counter[str] = Counter()
    for id in ids:
        for separator in re.finditer("[-_]", id):
            counts[id[: separator.end()]] += 1
    common = [prefix for prefix, count in counts.items() if count > max(1, len(ids) / 2)]
    return max(common, key=len, default="")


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


@dataclass(frozen=True)
class Roster:
    """The rows of a sheet that list students, and the columns to find them by."""

    sheet: Sheet
    rows: list[Row]
    id_columns: list[int]
    """The columns that may hold the submissions' ids."""
    member_columns: list[int]
    """The columns that may hold the ids that a file of groups uses."""
    hint: str
    """What to tell the marker to do if no column matches, or two do."""
    from_moodle: bool
    """True if the submissions are from Moodle, where an id may be a team's number."""
    may_repeat_people: bool = False
    """True if a person may have several rows, so that 429 and 0429 may both be theirs."""
    by_name: bool = False
    """True if the submissions' ids may be in no column, which leaves their names."""
    is_a_worksheet: bool = False
    """True if the first column is a word, in any language, and a participant's number."""
    group_columns: Sequence[int] = ()
    """Columns that may hold teams, whatever their titles. One does if it names most of the work."""

    def teams_of(self, groups: Mapping[str, list[Person]]) -> Teams:
        """Finds the rows of the members in a file of groups."""
        everyone = []
        for members in groups.values():
            everyone += members
        rows = iter(self._rows_in_best_column(everyone, self.member_columns))
        teams = {}
        for label, members in groups.items():
            teams[label] = [(person[0], next(rows)) for person in members]
        return teams

    def own_teams(self, works: Sequence[Work]) -> Teams:
        """Returns the groups in the sheet's own group column that a submission is named for."""
        teams = defaultdict(list)
        for column, title in enumerate(self.sheet.titles):
            if title not in GROUP_TITLES and not self._names_most(column, works):
                continue
            for row in self.rows:
                if label := group_label(row[column]):
                    teams[label].append((row[0], [row]))
        return {label: teams[label] for label in self._works_by_team(teams, works)}

    def _names_most(self, column: int, works: Sequence[Work]) -> bool:
        if column not in self.group_columns:
            return False
        labels = {group_label(cell) for cell in set(self.sheet.column(column))} - {""}
        return 2 * sum(group_label(work.name or "") in labels for work in works) > len(works)

    def matches(self, works: Sequence[Work], teams: Teams) -> list[Match[Work]]:
        """Matches each submission to its owners' rows, and to those of their teams.

        A team gets the submission that is named for it, or else what its members handed in.
        """
        works_by_team = self._works_by_team(teams, works)
        team_work_ids: set[str] = set()
        for team_works in works_by_team.values():
            team_work_ids.update(work.id for work in team_works)
        if self.from_moodle:
            works = [work for work in works if work.id not in team_work_ids]
        direct = []
        for match in self._match_by_id(works):
            if match.rows or match.work.id not in team_work_ids:
                direct.append(match)
        if not works_by_team:
            self._require_any_match(direct)
        return direct + match_by_team(teams, works_by_team, direct)

    def _match_by_id(self, works: Sequence[Work]) -> list[Match[Work]]:
        ids = possible_ids(works)
        owners = []
        for work in works:
            owners += [(work, person) for person in owners_of(work, ids[work.id])]
        found = self._rows_in_best_column([person for _, person in owners], self.id_columns)
        clones = [column for column in self.id_columns if self._lists_clones(column)]
        matches = []
        for (work, person), rows in zip(owners, found, strict=True):
            is_inexact = any(
                _without_repeat(person)[-1:] == [row[column]] for row in rows for column in clones
            )
            matches.append(Match(work, person[0], rows, is_inexact))
        has_names = any("name" in title for title in self.sheet.titles)
        is_numbered = self.is_a_worksheet or (has_names and is_a_participant(self.rows[0][0]))
        if self.from_moodle and is_numbered:
            require_matching_names(matches, self.sheet)
        return match_by_name(matches, self.rows) if self.by_name else matches

    def _works_by_team(self, teams: Teams, works: Sequence[Work]) -> dict[str, list[Work]]:
        """Finds the submissions whose name or id is a team's name."""
        if not teams:
            return {}
        ids = possible_ids(works)
        personal_ids = self._personal_ids(ids)
        found = defaultdict(list)
        for work in works:
            names = [work.name or ""]
            if not self.from_moodle and work.id not in personal_ids:
                names += ids[work.id]
            for label in map(group_label, names):
                if label in teams:
                    found[label].append(work)
                    break
        return dict(found)

    def _personal_ids(self, ids: Mapping[str, Person]) -> set[str]:
        """Returns the submissions' ids that are people's, so that student 1 is not group 1."""
        personal: set[str] = set()
        for column in self.id_columns:
            index = self._index(column)
            personal.update(id for id, person in ids.items() if _look_up(index.loosely, person))
        # If one number is a student's then so are the rest, even of students who have left.
        if any(id.isdigit() for id in personal):
            personal.update(id for id in ids if id.isdigit())
        return personal

    def _rows_in_best_column(self, people: list[Person], columns: list[int]) -> list[list[Row]]:
        """Returns each person's rows, by the column in which most of the people are found."""
        found = {column: self._rows_in_column(people, column) for column in columns}
        counts = {column: sum(map(bool, rows)) for column, rows in found.items()}
        if not any(counts.values()):
            return [[] for _ in people]
        best = max(columns, key=lambda column: counts[column])
        for column in columns:
            if counts[column] == counts[best] and found[column] != found[best]:
                raise SetupError(
                    f"In {self.sheet.path} the ids fit both {self.sheet.header[best]} and "
                    f"{self.sheet.header[column]}, but on different rows. {self.hint}."
                )
        return found[best]

    def _rows_in_column(self, people: list[Person], column: int) -> list[list[Row]]:
        """Returns each person's rows. A row that has one person's exact id is nobody else's."""
        index = self._index(column)
        if self._lists_clones(column):
            people = [person + _without_repeat(person) for person in people]
        exact_rows = [_look_up(index.exactly, person) for person in people]
        taken = {row.line for rows in exact_rows for row in rows}
        found = []
        for person, exact in zip(people, exact_rows, strict=True):
            similar = [row for row in _look_up(index.loosely, person) if row.line not in taken]
            if self.may_repeat_people:
                found.append(exact + similar)
            else:
                found.append(exact or similar)
        return found

    def _index(self, column: int) -> IdIndex[Row]:
        if self.is_a_worksheet and column == 0:
            return IdIndex((re.sub(r"^\D+", "", row[0]), row) for row in self.rows)
        return IdIndex((plain_id(row[column]), row) for row in self.rows)

    def _lists_clones(self, column: int) -> bool:
        return self.sheet.titles[column] == "github username"

    def _require_any_match(self, matches: list[Match[Work]]) -> None:
        if any(match.rows for match in matches):
            return
        hint = self.hint
        if any(is_rounded(row[column]) for row in self.rows for column in self.id_columns):
            hint = "A spreadsheet has rounded its ids. Export it again"
        ids = listed([match.person for match in matches], most=3)
        raise SetupError(
            f"No row of {self.sheet.path} has any of the submissions' ids, such as {ids}. {hint}."
        )


def _without_repeat(person: Person) -> Person:
    """GitHub Classroom adds `-1` to a repository's name if that is taken."""
    return [id[:-2] for id in person if re.search(r".-[1-9]$", id)]


def _look_up(find: Callable[[str], list[Row]], person: Person) -> list[Row]:
    """Returns the rows for the first of a person's ids that has any."""
    for id in person:
        if rows := find(id):
            return rows
    return []
