"""Works out which students in people.csv each of an assignment's submissions is from.

Start at `match_people`. A submission is matched by an id or an email where it can be, and otherwise
by the name of a team or a student. One that could be from either of two students matches nobody.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.lms.ids import IdIndex, group_label, is_a_participant, loose_key
from grader.lms.names import Listed
from grader.lms.people import Person
from grader.lms.roster import Owned, full_names_in, name_key, possible_ids, share_a_word
from grader.lms.system import System
from grader.lms.systems import system_called


@dataclass(frozen=True)
class Roll:
    """The students of one assignment, with all else that is needed to find their submissions."""

    students: tuple[Person, ...] = ()
    download: str | None = None
    """The course system that the submissions' ids are from."""
    in_teams: bool | None = None
    """Whether one member's work counts for their team. It is None if the course has not said."""


@dataclass(frozen=True)
class Matching:
    """Says which students each of an assignment's submissions is from."""

    roll: Roll
    works: Sequence[Owned]
    owners: Mapping[str, tuple[Person, ...]]
    """The students of each submission, by its id. There are none if it matches nobody."""

    @cached_property
    def strangers(self) -> list[str]:
        """Return the ids of the submissions that match nobody."""
        return [id for id, owners in self.owners.items() if not owners]

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """Return the keys by which each submission's owners are known in other assignments too."""
        keys = {}
        for work in self.works:
            ids = [own.id for own in self.owners[work.id]] or stand_in_ids(work, self.roll.download)
            keys[work.id] = [loose_key(id) for id in ids]
        return keys

    @cached_property
    def works_by_key(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for id, keys in self.keys.items():
            for key in keys:
                found[key].append(id)
        return dict(found)

    def name_of(self, id: str) -> str | None:
        """Return the name that people.csv gives a submission, which for a team lists everyone."""
        owners = self.owners.get(id, ())
        if not any(own.name for own in owners):
            return None
        return ", ".join(own.name or own.id for own in owners)

    def with_other_names(self, listed: Iterable[Listed]) -> list[Listed]:
        """Return the people in `listed`, together with the names that people.csv adds."""
        people = []
        placed: set[str] = set()
        for work in self.works:
            owners = self.owners[work.id]
            if name := self.name_of(work.id):
                people.append(Listed(work.id, (name, f"{name} ({work.id})")))
            if len(owners) > 1:
                people.append(Listed(work.id, (owners[0].team,)))
            for own in owners:
                people.append(Listed(work.id, _names_of(own), is_in_a_team=len(owners) > 1))
                placed.update(filter(None, (own.id, own.email)))
        # Another sheet may not know that a student has handed in through their team.
        people += [own for own in listed if own.work or placed.isdisjoint(own.names)]
        absent = [own for own in self.roll.students if own.id not in placed]
        return people + [Listed(None, _names_of(own)) for own in absent]


def match_people(works: Sequence[Owned], roll: Roll, listed: Iterable[Listed] = ()) -> Matching:
    """Match an assignment's submissions to the students on its roll.

    `listed` is the people in a file of times, whose rows may link a submission to an id or email.
    """
    if not roll.students:
        return Matching(roll, works, {work.id: () for work in works})
    directory, ids = _Directory(roll.students), possible_ids(works)
    system = system_called(roll.download)
    rows: dict[str | None, list[Listed]] = defaultdict(list)
    for person in listed:
        rows[person.work].append(person)

    owners = {}
    for work in works:
        owners[work.id] = directory.by_id(work, ids[work.id], rows[work.id], system)
    identified = {own.id for found in owners.values() for own in found}
    for work in works:
        if not owners[work.id] and not work.members:
            # A student whose own submission has been found may have a namesake who is not listed.
            named = tuple(own for own in directory.by_name(work) if own.id not in identified)
            team = (
                directory.team_of(work, ids[work.id], system) if roll.in_teams is not False else ()
            )
            owners[work.id] = team or named
    # Moodle names a team's work after the team, so there a student's work is probably their own.
    is_from_moodle = bool(system and system.numbers_participants)
    if roll.in_teams or (roll.in_teams is None and not is_from_moodle):
        owners |= _shared_with_teammates(works, owners, directory.teams, roll.in_teams)
    return Matching(roll, works, owners)


def stand_in_ids(work: Owned, download: str | None) -> list[str]:
    """Return the best ids for the owners of a submission who are not in people.csv."""
    if work.members:
        return [member.id for member in work.members]
    system = system_called(download)
    if system and system.numbers_participants:
        # The same student has another number in each assignment.
        return [work.name or f"Participant {work.id}"]
    return [work.id]


class _Directory:
    """Finds students by their ids, emails, names and teams."""

    def __init__(self, students: Sequence[Person]) -> None:
        self._ids = IdIndex((student.id, student) for student in students)
        self._emails = IdIndex((student.email, student) for student in students)
        self._names: dict[str, list[Person]] = defaultdict(list)
        self.teams: dict[str, tuple[Person, ...]] = {}
        for student in students:
            for name in _spellings(student.name):
                self._names[name].append(student)
            if label := group_label(student.team):
                self.teams[label] = (*self.teams.get(label, ()), student)

    def by_id(
        self, work: Owned, ids: list[str], rows: Sequence[Listed], system: System | None
    ) -> tuple[Person, ...]:
        """Return the students that a submission's members, id or rows in another sheet identify."""
        found: list[Person] = []
        for member in work.members:
            found += self._with_any_id([member.id, member.email]) or self._named(member.name)
        is_numbered = bool(system and system.numbers_participants)
        if not work.members and not is_numbered:
            found += [own for own in self._with_any_id(ids) if self._names_agree(own, work, system)]
        for row in rows if not found else ():
            # The course system's own number for a student may happen to be another student's id.
            numbers = ids if system else []
            usable = [id for id in row.names if id not in numbers and not is_a_participant(id)]
            found += self._with_any_id(usable)
        return tuple(dict.fromkeys(found))

    def by_name(self, work: Owned) -> list[Person]:
        return self._named(work.name or work.id)

    def team_of(self, work: Owned, ids: list[str], system: System | None) -> tuple[Person, ...]:
        """Return the members of the team that a submission is named after."""
        # The site writes `team ada` for a team that has the same name as somebody's id.
        plain = [work.name or "", *ids, work.id.removeprefix("team ")]
        for name in [work.name or ""] if system else plain:
            if members := self.teams.get(group_label(name)):
                return members
        return ()

    def _with_any_id(self, ids: Iterable[str]) -> list[Person]:
        """Return the student who has the first of these ids or emails that fits exactly one."""
        for id in filter(None, ids):
            found = self._ids.loosely(id) or self._emails.loosely(id)
            if len(found) == 1:
                return found
        return []

    def _named(self, name: str) -> list[Person]:
        found = self._names.get(name_key(name), [])
        return found if len(found) == 1 else []

    def _names_agree(self, student: Person, work: Owned, system: System | None) -> bool:
        """Return False if the names differ, which suggests that the ids match only by chance."""
        if not (system and work.name and student.name):
            return True
        if named := self._names.get(name_key(work.name)):
            return student in named
        return not system.has_internal_ids or share_a_word(work.name, student.name)


def _shared_with_teammates(
    works: Sequence[Owned],
    owners: Mapping[str, tuple[Person, ...]],
    teams: Mapping[str, tuple[Person, ...]],
    in_teams: bool | None,
) -> dict[str, tuple[Person, ...]]:
    """Return the whole team for each submission that one member handed in on its behalf.

    Unless the course says that the work is done in teams, two teammates who have each handed in
    show that it is not. A course system that lists each submission's members knows best.
    """
    shared = {}
    works_by_team: dict[str, int] = defaultdict(int)
    for work in works:
        if work.members or not owners[work.id]:
            continue
        label = group_label(owners[work.id][0].team)
        if label in teams:
            works_by_team[label] += 1
            if len(owners[work.id]) == 1:
                shared[work.id] = teams[label]
    has_separate_work = any(count > 1 for count in works_by_team.values())
    return shared if in_teams or not has_separate_work else {}


def _names_of(person: Person) -> tuple[str, ...]:
    both = f"{person.name} ({person.id})" if person.name else ""
    return tuple(filter(None, (person.id, person.name, person.email, both)))


def _spellings(name: str) -> set[str]:
    """Return the `name_key` of a full name, with the family name either first or last."""
    given, _, family = name.rpartition(" ")
    return {name_key(name), name_key(f"{family} {given}"), *full_names_in([name])} - {""}
