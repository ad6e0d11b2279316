"""The queue, one question with its submissions, and the list of the class."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from grader.review.assignment_review import AssignmentReview
from grader.review.choices import Choice, choices_for
from grader.review.questions import Asked, Group
from grader.review.site import link, render, site, typed
from grader.util.errors import GraderError, SetupError
from grader.util.numbers import out_of

pages = Blueprint("queue", __name__)

# Each row's marks are really worked out, which takes some milliseconds.
_ROWS_ON_A_PAGE = 5


@pages.get("/")
def index() -> str:
    return render("queue.html", groups=site().queue())


@pages.get("/class")
def whole_class() -> str:
    return render("class.html")


@pages.get("/question/<key>")
def question(key: str) -> str | Response:
    if not (group := _group(key)):
        return redirect(url_for(".index"))
    first = request.args.get("first", 0, int) % len(group.members)
    review = site().session.assignments.get(group.question.assignment)
    choices = choices_for(group, review) if review else []
    rows = []
    for asked in group.members[first : first + _ROWS_ON_A_PAGE]:
        marks = [mark_by(choice, asked, review) for choice in choices] if review else []
        rows.append((asked, marks))
    return render("question.html", group=group, choices=choices, rows=rows, first=first)


@pages.post("/question/<key>")
def answer(key: str) -> Response:
    """The button's value is a choice, and then the id of one submission or else nothing."""
    name, _, id = request.form.get("answer", "").partition("\t")
    if not (group := _group(key)):
        raise SetupError("That question has been settled meanwhile.")
    review = site().session.assignments[group.question.assignment]
    choice = next((own for own in choices_for(group, review) if own.name == name), None)
    members = [asked for asked in group.members if id in ("", asked.result.id)]
    if not choice or not members or (not id and request.form.get("size", type=int) != len(members)):
        raise SetupError("That question has changed since the page was shown. Open it again.")
    entries, refusals = {}, []
    for asked in members:
        try:
            id = asked.result.id
            entry = choice.apply(review.entry(id), asked, typed("words"))
            review.with_entries({id: entry})
            entries[id] = entry
        except SetupError as refusal:
            refusals.append(str(refusal))
    if not entries:
        raise SetupError(refusals[0])
    site().notices += refusals
    site().decide(review.name, entries, choice.label)
    if request.args.get("stay"):
        return redirect(link("submission.show", members[0].result), 303)
    return redirect(url_for(".question", key=key, first=request.args.get("first")), 303)


@pages.post("/undo")
def undo() -> Response:
    session = site().session
    if not session.steps:
        site().notices.append(
            "There is nothing to undo. A submission's page can remove a decision."
        )
        return redirect(url_for(".index"), 303)
    step = session.undo()
    site().notices.append(f"Undone: {step.label}.")
    if len(step.earlier) > 1:
        return redirect(url_for(".index"), 303)
    (id,) = step.earlier
    return redirect(link("submission.show", session.results[step.assignment, id]), 303)


def mark_by(choice: Choice, asked: Asked, review: AssignmentReview) -> str:
    """The mark that the choice would give, or nothing if that can't be told."""
    id = asked.result.id
    if choice.needs_a_run:
        return ""
    try:
        result = review.preview(id, choice.apply(review.entry(id), asked, "preview"))
    except GraderError:
        return ""
    return out_of(result.score, result.max_score) if result else ""


def _group(key: str) -> Group | None:
    """A submission's own page can ask about one that is outside the marker's share."""
    groups = site().queue()
    if request.args.get("stay"):
        owner = request.args.get("assignment"), request.args.get("id", "")
        result = site().session.results.get(owner)
        groups = (
            [Group(one.question, [one]) for one in site().asked_about(result)] if result else []
        )
    return next((group for group in groups if group.question.key == key), None)
