"""Decides whose submission a name means. Everything that takes an id from a marker asks `Names`.

A submission goes by its id, its name, both together, and each of its members' ids, names and
emails. A sheet of times or a gradebook can add more.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.course.overrides import Decision, Decisions
from grader.lms.ids import ID_TITLES, group_label, is_blank, loose_key, plain_id
from grader.lms.roster import Match, Roster, Work
from grader.lms.sheet import columns_titled
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner
from grader.util.errors import SetupError
from grader.util.text import close_match, excerpt

NAME_TITLES = ("name", "full name", "student name")


@dataclass(frozen=True)
class Listed:
    """One person as a sheet lists them."""

    work: str | None
    """The id of their own or their team's submission, if there is one."""
    names: tuple[str, ...]
    """The cells that identify them, with the most reliable first."""
    is_in_a_team: bool = False


class Fit(NamedTuple):
    """One person or team that a name may refer to."""

    id: str | None
    """Their submission's id, or None if they have not handed in."""
    member: str
    """Which of a team's members they are. It is empty for a whole team, and for one student."""
    label: str


class Names:
    """All the names that one assignment's submissions go by."""

    def __init__(self, works: Iterable[Work], people: Iterable[Listed] = ()) -> None:
        self._ids: dict[str, Fit] = {}
        self._exact: dict[str, list[Fit]] = defaultdict(list)
        self._loose: dict[str, list[Fit]] = defaultdict(list)
        self._work_of: dict[str, list[str]] = {}
        for work in works:
            title = f"{work.name} ({work.id})" if work.name else work.id
            self._ids[work.id] = Fit(work.id, "", title)
            self._add(self._ids[work.id], [work.id, work.name or "", title])
            for member in work.members:
                fit = Fit(work.id, member.id if len(work.members) > 1 else "", title)
                both = f"{member.name} ({member.id})"
                self._add(fit, [member.id, member.name, member.email, both])
        for person in people:
            first = person.names[0]
            fit = Fit(None, "", f"{first}, who has not handed in")
            if own := self._ids.get(person.work or ""):
                fit = own._replace(member=first if person.is_in_a_team else "")
            self._add(fit, person.names)

    def has_the_same(self, other: "Names") -> bool:
        """Return True if every name means the same in both."""
        return self is other or self._exact == other._exact

    def fits(self, name: str) -> list[Fit]:
        """Return everyone whom a name may mean, with one entry for each submission.

        An id always means its own submission, so that there is a way to name everyone. Other
        spellings are tried only if nobody has exactly this name.
        """
        if name in self._ids:
            return [self._ids[name]]
        found = self._exact.get(name) or self._loose.get(_spelling(name), [])
        distinct: dict[str, Fit] = {}
        for fit in found:
            distinct.setdefault(fit.id or fit.label, fit)
        return list(distinct.values())

    def find(self, name: str) -> Fit | None:
        """Return the submission that a name means, if any. Raises `SetupError` if it fits two."""
        fits = self.fits(name)
        if not any(fit.id for fit in fits):
            return None
        if len(fits) > 1:
            labels = "; ".join(excerpt(fit.label, 60) for fit in fits[:10])
            raise SetupError(f"{excerpt(name)} could mean any of: {labels}. Use the id.")
        return fits[0]

    def teams_of(self, name: str) -> list[Fit]:
        """Return each team that has a member with this id, even one who also handed in alone."""
        return [fit for fit in self._exact.get(name, ()) if fit.member == name]

    def work_of(self, name: str) -> list[str]:
        """Return the id of each submission that a decision under this name may affect."""
        if name not in self._work_of:
            fits = (*self.fits(name), *self.teams_of(name))
            self._work_of[name] = [fit.id for fit in fits if fit.id]
        return self._work_of[name]

    def hint(self, name: str) -> str:
        """Return " Did you mean X?" for a name that fits nobody, or else an empty string."""
        return close_match(name, [known for known, fits in self._exact.items() if fits[0].id])

    def _add(self, fit: Fit, names: Iterable[str]) -> None:
        for name in filter(None, names):
            self._exact[name].append(fit)
            self._loose[_spelling(name)].append(fit)


def people_in(roster: Roster, matches: Sequence[Match[Work]]) -> list[Listed]:
    """Return everyone in a sheet, each with the submission that their row was matched to."""
    works_by_line: dict[int, list[str]] = defaultdict(list)
    lines_by_work: dict[str, set[int]] = defaultdict(set)
    for match in matches:
        for row in match.rows:
            works_by_line[row.line].append(match.work.id)
            lines_by_work[match.work.id].add(row.line)
    columns = [*roster.id_columns, *columns_titled(ID_TITLES + NAME_TITLES, roster.sheet.titles)]
    if roster.is_a_worksheet:
        # Its titles may be in any language, but it starts with the participant and the name.
        columns += [0, 1]

    people = []
    for row in roster.rows:
        cells = [row[column] for column in columns] + list(filter(_is_email, row.cells))
        names = tuple(dict.fromkeys(cell for cell in cells if not is_blank(cell)))
        if not names:
            continue
        if row.line not in works_by_line:
            people.append(Listed(None, names))
        for id in dict.fromkeys(works_by_line.get(row.line, ())):
            people.append(Listed(id, names, is_in_a_team=len(lines_by_work[id]) > 1))
    return people


def filed_by_id(
    overrides: Mapping[Owner, Decisions], names_in: Callable[[str], Names]
) -> dict[Owner, Decisions]:
    """Move each decision from the name that it is written under to its submission's id.

    One whose name fits nobody stays where it is. Raises `SetupError` if a name fits two.
    """
    filed: dict[Owner, list[Decision[object]]] = defaultdict(list)
    names_in, errors = functools.cache(names_in), []
    for (assignment, name), decisions in overrides.items():
        if not assignment or name == WHOLE_ASSIGNMENT or not decisions:
            filed[assignment, name] += decisions
            continue
        names = names_in(assignment)
        for decision in decisions:
            # A member's extension reaches every submission of theirs, and so must its removal.
            is_for_teams = decision.key == "extension" or decision.is_a_removal
            fits = names.teams_of(name) if is_for_teams else []
            try:
                fits.insert(0, names.find(name) or Fit(name, "", name))
            except SetupError as error:
                if len(fits) < len(names.fits(name)):
                    errors.append(f"{decision.place}: {error}")
                    break
            for fit in dict.fromkeys(fits):
                filed[assignment, fit.id or name].append(_moved(decision, name, fit))
    if errors:
        raise SetupError("\n".join(errors))
    return dict(filed)


def _moved(decision: Decision[object], name: str, fit: Fit) -> Decision[object]:
    if fit.id == name:
        return decision
    # Two members can have different extensions, and that is no disagreement.
    part = fit.member if decision.key == "extension" else decision.part
    return replace(decision, part=part, written_under=name)


def _is_email(cell: str) -> bool:
    return "@" in cell and " " not in cell


def _spelling(name: str) -> str:
    """Normalise a name, so that `Khan, Kim` equals `khankim`, and `Participant 7` equals `07`."""
    name = plain_id(name.strip())
    # Punctuation can tell two usernames apart, but they never hold a space.
    is_spelt_out = " " in name and not re.match(r"(?i)group|team", name)
    return loose_key(group_label(name) if is_spelt_out else name)
