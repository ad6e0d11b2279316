"""Matches submissions to the rows of a sheet, such as a gradebook or a file of times.

Start at `Roster.matches`. Rows are found by id, in the column that fits the most people. A team's
submission is matched to the rows of all its members. Names are used only where the course system's
own ids may not be in the sheet.
"""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from grader.lms.ids import (
    GROUP_TITLES,
    NO_ID_PREFIX,
    IdIndex,
    group_label,
    is_a_participant,
    is_rounded,
    participant_number,
    plain_id,
)
from grader.lms.sheet import Row, Sheet
from grader.model.results import Member
from grader.util.errors import SetupError
from grader.util.text import listed

Person = list[str]
"""The ids by which one person may be listed, the most reliable first."""

Teams = Mapping[str, list[tuple[str, list[Row]]]]
"""Maps a `group_label` to the id and the rows of each member."""

_MAX_NAME_COLUMN = 8


class Owned(Protocol):
    """A submission or its result: anything that says who handed it in."""

    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def members(self) -> tuple[Member, ...]: ...


Work = TypeVar("Work", bound=Owned)


@dataclass(frozen=True)
class Match(Generic[Work]):
    """A submission, one of its owners, and the rows that have that person's id."""

    work: Work
    person: str
    rows: list[Row]
    is_inexact: bool = False
    """True if the rows were found by a name, or by only a part of the id."""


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
    """The advice to give the marker if no column matches, or if two do."""
    from_moodle: bool
    """True if the submissions are from Moodle, where an id may be a team's number."""
    may_repeat_people: bool = False
    """True if a person may have several rows, so that 429 and 0429 may both be theirs."""
    by_name: bool = False
    """True if names must be compared too, because the submissions' ids may be in no column."""
    is_a_worksheet: bool = False
    """True for Moodle's worksheet, whose first column is like `Participant 12` in any language."""
    group_columns: Sequence[int] = ()
    """Columns that hold teams if they name most of the submissions, whatever their titles are."""
    may_be_pulled: bool = False
    """True if a submission that lists its members can only have come from `grader pull`."""

    def rows_of(self, people: list[Person]) -> list[list[Row]]:
        """Return the rows of each person in a list from elsewhere, such as a file of groups."""
        return self._rows_in_best_column(people, self.member_columns)

    def teams_of(self, groups: Mapping[str, list[Person]], works: Sequence[Work]) -> Teams:
        """Return the teams in the marker's `groups`, and any that Moodle's worksheet lists."""
        everyone = []
        for members in groups.values():
            everyone += members
        rows = iter(self.rows_of(everyone))
        # Outside Moodle, a gradebook's own column of groups may hold tutorial groups.
        teams = dict(self.own_teams(works)) if self.from_moodle else {}
        for label, members in groups.items():
            teams[label] = [(person[0], next(rows)) for person in members]
        return teams

    def own_teams(self, works: Sequence[Work]) -> Teams:
        """Return the teams in the sheet's own group column that a submission is named after."""
        teams = defaultdict(list)
        for column, title in enumerate(self.sheet.titles):
            if title not in GROUP_TITLES and not self._names_most_submissions(column, works):
                continue
            for row in self.rows:
                if label := group_label(row[column]):
                    teams[label].append((row[0], [row]))
        return {label: teams[label] for label in self._works_by_team(teams, works)}

    def _names_most_submissions(self, column: int, works: Sequence[Work]) -> bool:
        """Return True if `column` may hold teams, and has the names of over half of `works`."""
        if column not in self.group_columns:
            return False
        labels = {group_label(cell) for cell in set(self.sheet.column(column))} - {""}
        named = sum(group_label(work.name or "") in labels for work in works)
        return named > len(works) / 2

    def matches(self, works: Sequence[Work], teams: Teams) -> list[Match[Work]]:
        """Match each submission to its owners' rows, and to the rows of their teammates.

        A team gets the submission that is named after it, or else what its members handed in.
        """
        works_by_team = self._works_by_team(teams, works)
        team_work_ids: set[str] = set()
        for team_works in works_by_team.values():
            team_work_ids.update(work.id for work in team_works)
        if self.from_moodle:
            # Moodle numbers teams separately, so a team's id may equal some student's.
            works = [work for work in works if work.id not in team_work_ids]
        direct = []
        for match in self._match_by_id(works):
            if match.rows or match.work.id not in team_work_ids:
                direct.append(match)
        if not works_by_team:
            self._require_any_match(direct)
        return direct + _match_by_team(teams, works_by_team, direct)

    def _match_by_id(self, works: Sequence[Work]) -> list[Match[Work]]:
        ids = possible_ids(works)
        owners = []
        for work in works:
            owners += [(work, person) for person in _owners_of(work, ids[work.id])]
        people, columns = [person for _, person in owners], self.id_columns
        is_pulled = self.may_be_pulled and any(work.members for work in works)
        if is_pulled and self.is_a_worksheet:
            # Pulled work has a participant's number only under blind marking. Otherwise a
            # student's number must not be taken for one.
            if any(is_a_participant(person[0]) for person in people):
                people, columns = [[plain_id(person[0])] for person in people], [0]
            else:
                columns = [column for column in columns if column != 0]
        found = self._rows_in_best_column(people, columns)
        matches = []
        for (work, person), rows in zip(owners, found, strict=True):
            is_inexact = self._matched_without_clone_number(person, rows)
            matches.append(Match(work, person[0], rows, is_inexact))
        has_names = any("name" in title for title in self.sheet.titles)
        is_numbered = self.is_a_worksheet or (has_names and is_a_participant(self.rows[0][0]))
        if self.from_moodle and is_numbered:
            _require_matching_names(matches, self.sheet)
        if is_pulled:
            return _match_members_by_name(matches, self.rows)
        return _match_by_name(matches, self.rows) if self.by_name else matches

    def _matched_without_clone_number(self, person: Person, rows: list[Row]) -> bool:
        """Return True if a row has the GitHub username `ada` for an id such as `ada-1`."""
        shortened = _without_clone_number(person)
        if not shortened:
            return False
        for column in filter(self._holds_github_usernames, self.id_columns):
            if any(row[column] == shortened[-1] for row in rows):
                return True
        return False

    def _works_by_team(self, teams: Teams, works: Sequence[Work]) -> dict[str, list[Work]]:
        """Return the submissions whose name or id is a team's name, by the team's label."""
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
        """Return the ids that belong to people, so that student 1 is not taken for group 1."""
        personal: set[str] = set()
        for column in self.id_columns:
            index = self._index(column)
            personal.update(id for id, person in ids.items() if _look_up(index.loosely, person))
        # If one number is a student's then so are the rest, even of students who have left.
        if any(id.isdigit() for id in personal):
            personal.update(id for id in ids if id.isdigit())
        return personal

    def _rows_in_best_column(self, people: list[Person], columns: list[int]) -> list[list[Row]]:
        """Return each person's rows, using the column in which the most people are found."""
        found = {column: self._rows_in_column(people, column) for column in columns}
        counts = {column: sum(map(bool, rows)) for column, rows in found.items()}
        if not any(counts.values()):
            return [[] for _ in people]
        best = max(columns, key=lambda column: counts[column])
        for column in columns:
            if counts[column] == counts[best] and found[column] != found[best]:
                raise SetupError(
                    f"In {self.sheet.path}, the ids match two columns, {self.sheet.header[best]} "
                    f"and {self.sheet.header[column]}, which point to different students. "
                    f"{self.hint}."
                )
        return found[best]

    def _rows_in_column(self, people: list[Person], column: int) -> list[list[Row]]:
        """Return each person's rows. A row that has one person's exact id matches nobody else."""
        index = self._index(column)
        if self._holds_github_usernames(column):
            people = [person + _without_clone_number(person) for person in people]
        exact_rows = [_look_up(index.exactly, person) for person in people]
        taken: set[int] = set()
        for rows in exact_rows:
            taken.update(row.line for row in rows)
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
            return IdIndex((participant_number(row[0]), row) for row in self.rows)
        return IdIndex((plain_id(row[column]), row) for row in self.rows)

    def _holds_github_usernames(self, column: int) -> bool:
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


def _match_by_team(
    teams: Teams, works_by_team: Mapping[str, list[Work]], direct: list[Match[Work]]
) -> list[Match[Work]]:
    """Match each team's submissions to the rows of all its members.

    A team gets the submissions that are named after it. If there are none, it gets those that
    `direct` matched to any of its members.
    """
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


def _match_by_name(by_id: list[Match[Work]], rows: list[Row]) -> list[Match[Work]]:
    """Correct the matches in `by_id`, using the students' names.

    This is for a course system whose own ids are seldom in a gradebook, and may happen to equal
    another student's id there.
    """
    rows_by_name = _rows_by_name(rows)

    # For each match: the rows that have its name, and those that have both its name and its id.
    named = []
    agreed = []
    for match in by_id:
        by_name = rows_by_name.get(name_key(match.work.name or ""), [])
        named.append(by_name)
        agreed.append([row for row in match.rows if row in by_name])
    most_agree = sum(map(bool, agreed)) > len(by_id) / 2
    trusts_ids = most_agree or not any(named)

    matches = []
    for match, by_name, by_both in zip(by_id, named, agreed, strict=True):
        if by_both:
            matches.append(replace(match, rows=by_both))
        elif trusts_ids and match.rows:
            # If the id and the name point at different rows, listing both leaves both unfilled.
            matches.append(replace(match, rows=match.rows + by_name))
        else:
            matches.append(replace(match, rows=by_name, is_inexact=True))
    return matches


def _match_members_by_name(by_id: list[Match[Work]], rows: list[Row]) -> list[Match[Work]]:
    """Use the names of the pulled students whose ids can't be in the sheet.

    That is all of them if no id has matched, and otherwise those for whom the course system gave
    no id. Anybody else without a row has left the class, and must not get a namesake's row.
    """
    taken: set[int] = set()
    for match in by_id:
        taken.update(row.line for row in match.rows)
    rows_by_name = _rows_by_name([row for row in rows if row.line not in taken])
    matches = []
    for match in by_id:
        if not match.rows and (not taken or match.person.startswith(NO_ID_PREFIX)):
            names = {member.id: member.name for member in match.work.members}
            named = rows_by_name.get(name_key(names.get(match.person, "")), [])
            match = replace(match, rows=named, is_inexact=True)
        matches.append(match)
    return matches


def _rows_by_name(rows: list[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        for name in full_names_in(row.cells[:_MAX_NAME_COLUMN]):
            found[name].append(row)
    return found


def _require_matching_names(matches: list[Match[Work]], sheet: Sheet) -> None:
    """Raise SetupError if most of the numbers in a Moodle worksheet belong to other people.

    That happens with the wrong worksheet, because Moodle numbers participants afresh for each
    assignment, and numbers teams separately.
    """
    checked = 0
    mismatches = []
    for match in matches:
        if not match.work.name:
            continue
        for row in match.rows:
            checked += 1
            if not share_a_word(match.work.name, " ".join(row.cells)):
                mismatches.append((match.work.name, row))
    if len(mismatches) > checked / 2:
        name, row = mismatches[0]
        raise SetupError(
            f"{sheet.path}:{row.line} has the number of {name}'s folder, but somebody else's name, "
            "so this may be the wrong worksheet. Use this assignment's own, and keep its Group "
            "column if it has teams."
        )


def possible_ids(works: Sequence[Owned]) -> dict[str, Person]:
    """Map each submission's id to the ids under which its owner may be listed.

    These are the id itself, and the id without a prefix that most submissions share. Git clones are
    often named after the assignment and their owner, as in `lab1-ada`.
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


def _common_prefix(ids: list[str]) -> str:
    """Return the longest prefix, ending in `-` or `_`, that more than half of the ids share.

    At least two ids must share it. If there is no such prefix, the result is empty.
    """
    counts: Counter[str] = Counter()
    for id in ids:
        for separator in re.finditer("[-_]", id):
            counts[id[: separator.end()]] += 1
    common = [prefix for prefix, count in counts.items() if count > max(1, len(ids) / 2)]
    return max(common, key=len, default="")


def _owners_of(work: Owned, ids: Person) -> list[Person]:
    """Return a submission's members or, if it lists none, the one person who has `ids`."""
    if not work.members:
        return [ids]
    return [[member.id, member.email, work.id] for member in work.members]


def _without_clone_number(person: Person) -> Person:
    """Return those of a person's ids that end in a number such as `-1`, without that ending.

    GitHub Classroom adds one to a repository's name if the name is already taken.
    """
    return [id[:-2] for id in person if re.search(r".-[1-9]$", id)]


def _look_up(find: Callable[[str], list[Row]], person: Person) -> list[Row]:
    """Return the rows for the first of a person's ids that has any."""
    for id in person:
        if rows := find(id):
            return rows
    return []


def share_a_word(one: str, other: str) -> bool:
    """Return True if two texts have a word in common, in any letter case."""
    return not set(_words(one)).isdisjoint(_words(other))


def name_key(name: str) -> str:
    """Normalise a name, so that its letter case, spaces and punctuation don't matter."""
    return "".join(_words(name))


def full_names_in(cells: list[str]) -> set[str]:
    """Return the `name_key` of every full name that a row may hold.

    A name may be in one cell or in two neighbouring cells, with its parts in either order.
    """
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
