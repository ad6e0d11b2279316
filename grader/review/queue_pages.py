"""Shows the queue of open questions, and one question with the students who raise it."""

import contextlib
from dataclasses import replace
from typing import NamedTuple

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from grader.course.overrides import Decisions, in_force
from grader.lms.people import Role
from grader.model.questions import Kind, Option
from grader.review.access import needs
from grader.review.forms import answered
from grader.review.queue import UNSETTLED, Asked
from grader.review.site import (
    author,
    is_coordinator,
    link,
    me,
    my_file,
    name_of,
    render,
    site,
)
from grader.util.errors import GraderError
from grader.util.numbers import out_of

pages = Blueprint("queue", __name__)

# Each row is scored once for each possible answer, which takes some milliseconds.
_ROWS_ON_A_PAGE = 5
_SHOW_NO_MARK = (Kind.ASSIGNMENT, Kind.READING, Kind.REGRADE)


class Shown(NamedTuple):
    """A question about one student, ready for a page."""

    asked: Asked
    options: list[tuple[Option, str]]
    """Each option that this marker may choose, with the mark that it would give, if known."""
    decisions: Decisions
    """The decisions that the question is about, if they disagree or are about another attempt."""


@pages.get("/")
@needs(Role.STUDENT)
def index() -> str | Response:
    if me().role is Role.STUDENT:
        return redirect(url_for("work.index"), 303)
    results = site().results
    return render(
        "queue.html",
        groups=site().queue(me().section),
        submissions=len(results),
        unsettled=sum(result.status in UNSETTLED for result in results),
    )


@pages.get("/question/<key>")
@needs(Role.MARKER)
def question(key: str) -> str | Response:
    group = next((own for own in site().queue(me().section) if own.first.key == key), None)
    if not group:
        return redirect(url_for(".index"))
    if group.first.question.kind is Kind.READING:
        # Each program has a screen of its own, so that no reading is confirmed unseen.
        taken = site().open_with_others(me().id)
        results = [asked.result for asked in group.members if asked.result]
        return redirect(link("reading.show", min(results, key=lambda own: own.owner in taken)))
    first = request.args.get("first", 0, int) % len(group.members)
    rows = [shown(asked) for asked in group.members[first : first + _ROWS_ON_A_PAGE]]
    return render(
        "question.html",
        group=group,
        question=group.first.question,
        rows=rows,
        first=first,
        open_with=site().open_with_others(me().id),
    )


def shown(asked: Asked) -> Shown:
    """Work out what each answer to a question would give. Other markers carry on meanwhile."""
    question, session = asked.question, site().session
    review = session.assignments.get(asked.assignment or "")
    if not review or not asked.result or question.kind in _SHOW_NO_MARK:
        return Shown(asked, [(option, option.mark) for option in question.options], ())

    decisions, options = [], question.options
    if question.kind in (Kind.DISAGREEMENT, Kind.STALE):
        by_id = {decision.id: decision for decision in in_force(review.decisions(asked.id))}
        ids = options[0].decisions[0].fields["replaces"]
        decisions = [by_id[id] for id in ids if id in by_id]
    if question.kind is Kind.DISAGREEMENT:
        # The option's own label names a file and a line, which is what the terminal needs.
        labels = [f"Use the one by {name_of(author(decision))}" for decision in decisions]
        options = tuple(replace(o, label=label) for o, label in zip(options, labels, strict=False))
        if not is_coordinator() or len(decisions) < len(question.options):
            options = ()

    file, with_marks = my_file(review), []
    for option in options:
        result = None
        with contextlib.suppress(GraderError):
            plan = review.plan(file, {asked.id: answered(asked, option, "preview", review, file)})
            with session.unlocked():
                result = review.preview(asked.result, plan) if option.decisions else None
        with_marks.append(
            (option, out_of(result.score, result.max_score) if result else option.mark)
        )
    return Shown(asked, with_marks, decisions)
