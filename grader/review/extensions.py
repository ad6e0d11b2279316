"""Lets a coordinator see, give and remove extensions, even before a student has handed in."""

from datetime import datetime
from typing import Any, NamedTuple

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from grader.course.overrides import Decision, in_force
from grader.lms.people import Role
from grader.model.questions import Proposal
from grader.model.results import SubmissionResult
from grader.review.access import needs
from grader.review.assignment_review import AssignmentReview
from grader.review.deciding import decide_and_tell, entry_without
from grader.review.site import chosen_review, my_file, render, site, typed
from grader.util.errors import SetupError
from grader.util.text import excerpt

pages = Blueprint("extensions", __name__)
forms = Blueprint("extend", __name__)


class Extension(NamedTuple):
    name: str
    """The name that it is written under."""
    student: str
    decision: Decision[Any]
    due: datetime
    result: SubmissionResult | None


@pages.get("/extensions")
@needs(Role.COORDINATOR)
def index() -> str:
    review = chosen_review()
    students = {result.id: result.name or "" for result in site().results_of(review)}
    students |= {person.id: person.name for person in site().people.students()}
    return render(
        "extensions.html",
        review=review,
        extensions=sorted(_extensions(review).values(), key=lambda own: own.student.casefold()),
        students=students,
        chosen=request.args.get("student", ""),
    )


@forms.post("/extensions")
@needs(Role.COORDINATOR)
def give() -> Response:
    review = chosen_review()
    name = _name_to_write(typed("student"), review)
    days, until = typed("days"), typed("until").replace("T", " ")
    if bool(days) == bool(until):
        raise SetupError("Give either a number of days or a new deadline.")
    earlier = []
    for extension in _extensions(review).values():
        if _is_for_the_same_student(extension.name, name, review):
            earlier.append(extension.decision.id)
    length = {"days": days} if days else {"until": until}
    new = Proposal("extension", "", {**length, "reason": typed("reason"), "replaces": earlier})
    entry = review.entry_with(my_file(review), name, "", [new])

    deadline = review.exercise.deadline
    for change in review.plan(my_file(review), {name: entry}).changes.values():
        for decision in change.added:
            moved = deadline.extended(decision.value) if deadline else None
            if deadline and moved and moved.last_moment <= deadline.last_moment:
                raise SetupError("An extension has to end after the assignment's deadline.")
    decide_and_tell(review, {name: entry}, "An extension")
    return redirect(url_for("extensions.index", assignment=review.name), 303)


@forms.post("/extensions/remove")
@needs(Role.COORDINATOR)
def remove() -> Response:
    review = chosen_review()
    name = typed("name")
    if not (extension := _extensions(review).get((name, typed("decision")))):
        raise SetupError("That extension has been changed or removed meanwhile.")
    about = extension.result.attempt if extension.result else ""
    entry = entry_without(review, name, about, [extension.decision.id])
    decide_and_tell(review, {name: entry}, "Removing an extension")
    return redirect(url_for("extensions.index", assignment=review.name), 303)


def _extensions(review: AssignmentReview) -> dict[tuple[str, str], Extension]:
    """Return the extensions that count, by the name that they are written under and their id."""
    found: dict[tuple[str, str], Extension] = {}
    if not (deadline := review.exercise.deadline):
        return found
    people, results = site().people.by_id(), site().session.results
    for (assignment, id), decisions in review.course.overrides.items():
        if assignment != review.name or all(own.key != "extension" for own in decisions):
            continue
        result = results.get((assignment, id))
        for decision in in_force(decisions):
            name = decision.written_under or id
            # A member's extension is filed under each of their team's submissions.
            if decision.key == "extension" and (result or (name, decision.id) not in found):
                person = people.get(name)
                student = result.title if result else id
                if person and person.name:
                    student = f"{person.name} ({person.id})"
                due = deadline.extended(decision.value).last_moment
                found[name, decision.id] = Extension(name, student, decision, due, result)
    return found


def _name_to_write(name: str, review: AssignmentReview) -> str:
    """Return the name that a student's extension goes under. Refuse one that fits nobody."""
    names = review.marked.names
    if names.teams_of(name):
        return name
    if fit := names.find(name):
        return fit.member or fit.id or name
    for person in review.absent_students:
        if name.casefold() == person.id.casefold():
            return person.id
    namesakes = []
    for person in review.absent_students:
        if name and name.casefold() in (person.name.casefold(), person.email.casefold()):
            namesakes.append(person.id)
    if len(namesakes) > 1:
        raise SetupError(f"{excerpt(name)} could mean any of {', '.join(namesakes)}. Use the id.")
    if not namesakes and any(name and own.team == name for own in review.absent_students):
        raise SetupError(f"Name one member of {excerpt(name)}. Their team gets the extension too.")
    if not namesakes:
        raise SetupError(
            f'"{excerpt(name)}" has not handed in, and is not in people.csv.{names.hint(name)}'
        )
    return namesakes[0]


def _is_for_the_same_student(one: str, other: str, review: AssignmentReview) -> bool:
    if one == other:
        return True
    fits = review.marked.names.fits
    return bool({fit[:2] for fit in fits(one) if fit.id} & {fit[:2] for fit in fits(other)})
