"""Adds each student's marks up to a weighted total for the term.

`term_table` reads no file, so `grader term` and the web app can each give it the results that they
have. A total is never guessed: one that is not settled is blank, and its row says why.
"""

import codecs
import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction

from grader.course.course import Course
from grader.course.overrides import in_force
from grader.course.term import Term
from grader.lms.ids import group_label, loose_key
from grader.lms.matching import stand_in_ids
from grader.lms.people import PEOPLE_NAME, Person, Role
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner, Status, SubmissionResult
from grader.record.record import Marking
from grader.reports.marks_csv import as_text
from grader.scoring.free_days import days_spent
from grader.util.numbers import rounded, total
from grader.util.text import excerpt, listed

EXCUSED = "excused"

_ZERO = Fraction(0)


@dataclass(frozen=True, slots=True)
class Cell:
    """One student's mark for one assignment."""

    score: Fraction | None = None
    """The mark on the assignment's own scale. It is None if it is not settled, or is excused."""
    result: SubmissionResult | None = None
    """Their own or their team's result, if they have exactly one."""
    reason: str = ""
    """Why it is not settled, as a sentence."""
    is_excused: bool = False
    free_days: int | None = 0
    """The free late days that it used, or None if that is not settled."""


@dataclass(frozen=True, slots=True)
class Row:
    person: Person
    """The student. Somebody who is not in people.csv has only an id, and perhaps a name."""
    cells: Mapping[str, Cell]
    late_days: int | None
    total: Fraction | None
    """The percentage, which a bonus can take above 100."""
    reasons: tuple[str, ...]
    """Why the total is blank, as sentences."""


@dataclass(frozen=True)
class TermTable:
    assignments: tuple[str, ...]
    """The assignments that have a weight or have been marked, in the order of their deadlines."""
    rows: list[Row]
    notices: list[str]
    """What the marker should know, although it leaves no total blank."""

    def students_by_reason(self) -> dict[str, list[str]]:
        ids = defaultdict(list)
        for row in self.rows:
            for reason in row.reasons:
                ids[reason].append(row.person.id)
        return dict(ids)


def term_table(
    results: Iterable[SubmissionResult],
    markings: Mapping[str, Marking],
    people: Mapping[str, Person],
    term: Term,
    outdated: Mapping[Owner, str] | None = None,
    extensions: Mapping[Owner, datetime] | None = None,
    excused: Mapping[str, list[str]] | None = None,
) -> TermTable:
    """Return a row for each student in `people`, and then for anybody else who has handed in.

    `outdated` gives the reason for each result that is not current. A reason under
    `WHOLE_ASSIGNMENT` holds for all of an assignment. `extensions` is from `open_extensions`: a
    student who has one and no work may yet hand in, and so is not given 0. `excused` is from
    `excused_by_the_course_system`.
    """
    students = {loose_key(own.id): own for own in people.values() if own.role is Role.STUDENT}
    staff = {loose_key(id) for id in people} - students.keys()
    by_assignment: dict[str | None, list[SubmissionResult]] = defaultdict(list)
    for result in results:
        by_assignment[result.assignment].append(result)

    names = [name for name in term.assignments if name in markings or name in term.weights]
    columns = []
    for name in names:
        column = _Column(name, markings.get(name), students, term, outdated or {})
        column.add(by_assignment[name], staff)
        column.add_unplaced(by_assignment[None])
        column.add_extensions(extensions or {})
        column.add_excused((excused or {}).get(name, ()))
        columns.append(column)
    everyone = dict(students)
    for column in columns:
        everyone = {**column.strangers, **everyone}
        column.check_against(columns)

    weights, problems = _weights(names, term)
    rows = []
    # The students keep the order of people.csv, and anybody else comes after them.
    for key in [*students, *sorted(everyone.keys() - students.keys())]:
        cells = {column.name: column.cell(key, everyone[key]) for column in columns}
        reasons = list(problems)
        if students and key not in students:
            reasons.append(f"This id is not in {PEOPLE_NAME}. Add it, or withdraw the work.")
        rows.append(_row(everyone[key], cells, weights, reasons))
    return TermTable(tuple(names), rows, [own for column in columns for own in column.notices()])


def open_extensions(course: Course, assignment: str) -> dict[Owner, datetime]:
    """Return the end of each extension that is still to come, by the name that it is under."""
    ends: dict[Owner, datetime] = {}
    deadline, now = course.exercises[assignment].deadline, datetime.now(UTC)
    for owner, decisions in course.overrides.items():
        if not deadline or owner[0] != assignment:
            continue
        for decision in in_force(decisions):
            if decision.key == "extension":
                end = deadline.extended(decision.value).last_moment
                if end > now:
                    ends[owner] = end
    return ends


def render_term(table: TermTable) -> bytes:
    """Return the table as CSV. Its byte-order mark tells Excel that it is in UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerow(["id", *table.assignments, "late_days_used", "total_percent"])
    # With all text in quotes, a semicolon in an id can't start a cell in any locale.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in table.rows:
        marks = [EXCUSED if own.is_excused else _number(own.score) for own in row.cells.values()]
        writer.writerow([as_text(row.person.id), *marks, row.late_days, _number(row.total)])
    return codecs.BOM_UTF8 + text.getvalue().encode(errors="replace")


class _Column:
    """One assignment's results, by the `loose_key` of each student whom they count for."""

    def __init__(
        self,
        name: str,
        marking: Marking | None,
        students: Mapping[str, Person],
        term: Term,
        outdated: Mapping[Owner, str],
    ) -> None:
        self.name = name
        self.strangers: dict[str, Person] = {}
        """Those who have handed in, but are not in people.csv."""
        self._students, self._outdated = students, outdated
        self._download = marking.download if marking else None
        self._in_teams = term.in_teams.get(name)
        self._results: dict[str, list[SubmissionResult]] = defaultdict(list)
        self._unplaced: set[str] = set()
        self._extended_until: dict[str, datetime] = {}
        self._teams_with_separate_work: set[str] = set()
        self._shared_by_a_team: list[str] = []
        self._excused = {loose_key(id): id for id in term.excused.get(name, ())}
        self._excused_keys = set(self._excused)
        """Those in `_excused`, which is from config.yaml, and those from the course system."""
        self._doubt_about_absences = ""
        earlier = term.free_day_rule(name).earlier
        self._outdated_earlier = next((own for own, _ in outdated if own in earlier), None)

        self._reason = outdated.get((name, WHOLE_ASSIGNMENT), "")
        if not marking:
            self._reason = "It has not been marked into this folder. Run `grader run` for it."
        elif marking.questions and not self._reason:
            self._reason = f"The whole assignment needs a decision: {marking.questions[0].title}"

    def add(self, results: Iterable[SubmissionResult], staff: set[str]) -> None:
        for result in results:
            ids = result.students or stand_in_ids(result, self._download)
            for id in ids:
                key = loose_key(id)
                if key in staff:
                    continue
                self._results[key].append(result)
                if key not in self._students:
                    self.strangers[key] = Person(id, result.name or "" if len(ids) == 1 else "")
                elif len(ids) == 1 and not result.members and self._students[key].team:
                    self._teams_with_separate_work.add(group_label(self._students[key].team))
            if len(result.students) > 1 and not result.members:
                member = self._students.get(loose_key(result.students[0]))
                if member and group_label(member.team) != group_label(result.id):
                    self._shared_by_a_team.append(result.id)

    def add_unplaced(self, results: Iterable[SubmissionResult]) -> None:
        for result in results:
            self._unplaced.update(map(loose_key, stand_in_ids(result, self._download)))

    def add_extensions(self, extensions: Mapping[Owner, datetime]) -> None:
        for (assignment, name), end in extensions.items():
            if assignment == self.name:
                self._extended_until[loose_key(name)] = end

    def add_excused(self, ids: Iterable[str]) -> None:
        """Excuse the students whom the course system does, even if we know nobody by such an id."""
        self._excused_keys.update(map(loose_key, ids))

    def check_against(self, columns: Sequence["_Column"]) -> None:
        """Check the excused ids, and whether a student with no result may have handed in."""
        known = set(self._students).union(*(column.strangers for column in columns))
        for student in self._students.values() if self._excused else ():
            known.update(_spellings(student))
        if unknown := [id for key, id in self._excused.items() if key not in known]:
            self._reason = (
                f"In config.yaml, term.excused lists {listed(unknown)}, but no student has that id "
                "or email. Correct or remove it."
            )

        if self._students and self.strangers:
            ids = listed([stranger.id for stranger in self.strangers.values()])
            self._doubt_about_absences = (
                f"The work handed in as {ids} matches nobody in {PEOPLE_NAME}, so it may be this "
                "student's."
            )
        for other in () if self._students or not self._results else columns:
            if other._results and self._results.keys().isdisjoint(other._results):
                self._doubt_about_absences = (
                    f"None of its ids appears in {other.name}, so its students can't be matched. "
                    f"List them in {PEOPLE_NAME}."
                )

    def cell(self, key: str, person: Person) -> Cell:
        results = self._results.get(key, ())
        result = results[0] if len(results) == 1 else None
        reason = self._reason or self._why_unknown(key, person, results)
        free_days = None if reason else 0
        if result and not reason:
            least, most = days_spent(result)
            free_days = least if least == most or not result.lateness.days_left else None
            reason = _why_unsettled(result)
        if self._excused_keys and not self._excused_keys.isdisjoint(_spellings(person)):
            return Cell(None, result, "", is_excused=True, free_days=free_days)
        if reason:
            return Cell(None, result, f"{self.name}: {reason}", free_days=free_days)
        return Cell(result.score if result else _ZERO, result, free_days=free_days)

    def notices(self) -> list[str]:
        if self._in_teams or not self._shared_by_a_team:
            return []
        return [
            f"{self.name}: the work of {listed(self._shared_by_a_team)} counts for a whole team. "
            "If each student had to hand in their own, set teams: false for this assignment."
        ]

    def _why_unknown(self, key: str, person: Person, results: Sequence[SubmissionResult]) -> str:
        """Return the reason that a student's result is not known or not current, if any."""
        if len(results) > 1:
            ids = listed([result.id for result in results])
            return f"Several submissions count for this student: {ids}. Withdraw all but one."
        if results:
            if self._outdated_earlier and results[0].lateness.follows_balance:
                return (
                    f"Its free late days depend on {self._outdated_earlier}, whose results are out "
                    "of date. Run `grader run` again."
                )
            return self._outdated.get(results[0].owner, "")
        if key in self._unplaced:
            return (
                "It is not clear which assignment one of their uploads is for. It may be this one."
            )
        if reason := self._outdated.get((self.name, person.id)):
            return reason
        for name in (*_spellings(person), loose_key(person.name)):
            if end := self._extended_until.get(name):
                return f"They have an extension until {end:%Y-%m-%d %H:%M}, and may yet hand in."
        if self._in_teams is None and group_label(person.team) in self._teams_with_separate_work:
            return (
                "Only a teammate has handed in. Say whether that counts, with teams: true or "
                "teams: false for this assignment."
            )
        return self._doubt_about_absences


def _why_unsettled(result: SubmissionResult) -> str:
    if result.status is Status.ERROR or result.score is None:
        return "The grader failed on this work."
    if result.status is Status.REVIEW:
        titles = listed([question.title for question in result.questions], most=2)
        return f"It needs a decision: {excerpt(titles)}" if titles else "It needs a decision."
    return ""


def _weights(names: Sequence[str], term: Term) -> tuple[dict[str, Fraction], list[str]]:
    """Return each assignment's weight, and the reasons that no total can be worked out."""
    if not term.weights and len(names) == 1:
        return {names[0]: Fraction(1)}, []
    weights = {name: term.weights[name] for name in names if term.weights.get(name)}
    if missing := [name for name in names if name not in term.weights]:
        advice = "Add one under term.weights in config.yaml, or 0 if it does not count."
        # Counting them meanwhile lists whatever else holds up each student's total.
        weights |= dict.fromkeys(missing, Fraction(1))
        return weights, [f"{name}: It has no weight. {advice}" for name in missing]
    return weights, [] if weights else ["Every weight under term.weights is 0."]


def _row(
    person: Person, cells: dict[str, Cell], weights: Mapping[str, Fraction], reasons: list[str]
) -> Row:
    days = [cell.free_days for cell in cells.values()]
    late_days = None if None in days else sum(filter(None, days))
    counted = [name for name in weights if not cells[name].is_excused]
    reasons += [cells[name].reason for name in counted if cells[name].reason]
    if not reasons and not counted:
        reasons.append("This student is excused from every assignment that counts.")
    if reasons:
        return Row(person, cells, late_days, None, tuple(reasons))
    earned = []
    for name in counted:
        if result := cells[name].result:
            earned.append(weights[name] * (result.percent or _ZERO))
    return Row(person, cells, late_days, total(earned) / total(map(weights.get, counted)), ())


def _spellings(person: Person) -> list[str]:
    return [loose_key(name) for name in (person.id, person.email) if name]


def _number(value: Fraction | None) -> float | None:
    return None if value is None else rounded(value)
