"""Shows the class's table, the markers' mean marks, and the summary for the next lecture."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flask import Blueprint, request

from grader.course.overrides import in_force
from grader.lms.people import Person, Role
from grader.model.results import Status, SubmissionResult
from grader.reports.lecture import lecture_for
from grader.review.access import needs
from grader.review.assignment_review import AssignmentReview, ticked_comments
from grader.review.paging import one_page_of
from grader.review.queue import UNSETTLED
from grader.review.site import (
    author,
    chosen_review,
    markers,
    me,
    name_of,
    render,
    render_part,
    site,
)
from grader.util.numbers import total

pages = Blueprint("class", __name__)

_EVENTS_SHOWN = 50
_ITEM = "item:"


@dataclass(frozen=True)
class Row:
    """One submission in the class's table, or a student who has none that counts."""

    id: str
    people: Sequence[Person]
    result: SubmissionResult | None
    is_withdrawn: bool = False

    @property
    def name(self) -> str:
        if self.result:
            return self.result.name or self.id
        return ", ".join(person.name for person in self.people if person.name) or self.id

    @property
    def sections(self) -> list[str]:
        return sorted({person.section for person in self.people if person.section})

    def score_of(self, item: str) -> Fraction | None:
        items = self.result.items if self.result else ()
        return next((own.score for own in items if own.name == item), None)

    def matches(self, words: Sequence[str]) -> bool:
        texts = [self.id, self.name]
        for person in self.people:
            texts += [person.id, person.name, person.email, person.team]
        text = " ".join(texts).casefold()
        return all(word in text for word in words)


@dataclass(frozen=True)
class Marks:
    """The points that one marker, or all of them, gave for one item."""

    points: list[Fraction]

    @property
    def mean(self) -> Fraction | None:
        return total(self.points) / len(self.points) if self.points else None


@pages.get("/class")
@needs(Role.MARKER)
def table() -> str:
    review = chosen_review()
    everybody = [Row(r.id, review.students_of(r.id), r) for r in site().results_of(review)]
    submissions, absent = len(everybody), review.absent_students
    everybody += [Row(person.id, [person], None) for person in absent]
    for id in review.ids:
        if (review.name, id) not in site().session.results:
            everybody.append(Row(id, review.students_of(id), None, is_withdrawn=True))

    filters = _filters(review)
    marked = {}
    for item in review.exercise.items:
        marked[item] = sum(row.score_of(item) is not None for row in everybody)
    return render(
        "class.html",
        review=review,
        page=one_page_of(_sorted(_filtered(everybody, review, filters))),
        submissions=submissions,
        absent=len(absent),
        unplaced=[result for result in site().results if not result.assignment],
        filters={name: label for name, (label, _) in filters.items()},
        sections=sorted({section for row in everybody for section in row.sections}),
        marked=marked,
        marks=_marks_by_marker(review, with_replaced=False),
        markers_of=lambda row, item: _markers_of(row, item, review),
        open_with=site().open_with_others(me().id),
    )


@pages.get("/team")
@needs(Role.COORDINATOR)
def team() -> str:
    review = chosen_review()
    marks = _marks_by_marker(review, with_replaced=True)
    together = {}
    for item in review.exercise.items:
        together[item] = Marks([points for own in marks.values() for points in own[item].points])
    return render(
        "team.html",
        review=review,
        marks=marks,
        together=together,
        history=site().journal.latest(review.name, _EVENTS_SHOWN),
    )


@pages.get("/lecture")
@needs(Role.MARKER)
def lecture() -> str:
    """Show what to tell the class. It leaves out the marker's messages, since they have names."""
    review = chosen_review()
    results = [own for own in site().session.results.values() if own.assignment == review.name]
    ticks: Counter[tuple[str, str]] = Counter()
    for result in results:
        ticked = set()
        for decision in in_force(review.decisions(result.id)):
            if decision.key == "items":
                ticked |= {(decision.part, name) for name in ticked_comments(decision.written)}
        ticks.update(ticked)
    return render_part(
        "lecture.html",
        review=review,
        lecture=lecture_for(results),
        ticks=ticks.most_common(),
        submissions=len(results),
        notices=None,
    )


def _filters(review: AssignmentReview) -> dict[str, tuple[str, Callable[[Row], object]]]:
    """Return each choice of the "Show" menu, with its label and its test of a row."""

    def has_status(*statuses: Status) -> Callable[[Row], object]:
        return lambda row: row.result and row.result.status in statuses

    def lacks(item: str) -> Callable[[Row], object]:
        return lambda row: row.result and row.score_of(item) is None

    filters = {
        "unsettled": ("Needs a decision", has_status(*UNSETTLED)),
        "marked": ("Marked", has_status(Status.MARKED)),
        "invalid": ("No program", has_status(Status.INVALID)),
        "late": ("Late", lambda row: row.result and row.result.lateness.missed_deadline),
        "absent": ("Not handed in", lambda row: not row.result),
    }
    for item in review.exercise.items:
        filters[_ITEM + item] = f"Without a mark for {item}", lacks(item)
    return filters


def _filtered(
    rows: list[Row], review: AssignmentReview, filters: dict[str, tuple[str, Any]]
) -> list[Row]:
    if words := request.args.get("search", "").casefold().split():
        rows = [row for row in rows if row.matches(words)]
    if section := request.args.get("section"):
        rows = [row for row in rows if section in row.sections]
    if chosen := filters.get(request.args.get("show", "")):
        rows = list(filter(chosen[1], rows))
    if marker := request.args.get("marker"):
        rows = [row for row in rows if marker in map(author, review.decisions(row.id))]
    return rows


def _sorted(rows: list[Row]) -> list[Row]:
    """Sort by the chosen column. With none, the marker's own section comes first."""
    column = request.args.get("sort", "")

    def value_of(row: Row) -> Any:
        if column.startswith(_ITEM):
            score = row.score_of(column.removeprefix(_ITEM))
        elif column == "mark":
            score = row.result.score if row.result else None
        else:
            texts = {"name": row.name.casefold(), "id": row.id.casefold()}
            texts["section"] = " ".join(row.sections)
            texts["status"] = row.result.status if row.result else ""
            return texts.get(column, me().section not in row.sections)
        return -1 if score is None else float(score)

    rows = sorted(rows, key=lambda row: row.name.casefold())
    return sorted(rows, key=value_of, reverse=bool(request.args.get("down")))


def _marks_by_marker(
    review: AssignmentReview, *, with_replaced: bool
) -> dict[str, dict[str, Marks]]:
    """Return the points that each marker has given for each item, in the order of their names.

    With `with_replaced`, a marker's points count even if a coordinator has since changed them.
    """
    items = review.exercise.items
    marks: dict[str, dict[str, Marks]] = defaultdict(lambda: {item: Marks([]) for item in items})
    for id in markers():
        marks[id] = {item: Marks([]) for item in items}
    for result in site().results_of(review):
        decisions = review.decisions(result.id)
        for decision in decisions if with_replaced else in_force(decisions):
            if decision.key == "items":
                marks[author(decision)][decision.part].points.append(decision.value)
    return dict(sorted(marks.items(), key=lambda pair: name_of(pair[0]).casefold()))


def _markers_of(row: Row, item: str, review: AssignmentReview) -> list[str]:
    decisions = in_force(review.decisions(row.id))
    return [name_of(author(own)) for own in decisions if (own.key, own.part) == ("items", item)]
