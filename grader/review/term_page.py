"""Shows the term's totals, as `grader term` would write them."""

import functools
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from flask import Blueprint, request
from werkzeug import Response

from grader.lms.people import Role
from grader.marking.current import require_same_submissions
from grader.marking.excused import excused_by_the_course_system
from grader.marking.term import TermTable, open_extensions, render_term, term_table
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner
from grader.record.record import Record
from grader.record.sources import listing_digest
from grader.review.access import needs
from grader.review.assignment_review import AssignmentReview
from grader.review.paging import one_page_of
from grader.review.site import chosen_review, render, site
from grader.util.errors import SetupError

pages = Blueprint("term", __name__)


@pages.get("/term")
@needs(Role.MARKER)
def index() -> str:
    table = _table()
    words, rows = request.args.get("search", "").casefold().split(), []
    for row in table.rows:
        person = row.person
        text = " ".join([person.id, person.name, person.email, person.section]).casefold()
        is_wanted = row.total is None or not request.args.get("blank")
        if is_wanted and all(word in text for word in words):
            rows.append(row)
    settled = sum(row.total is not None for row in table.rows)
    weights = chosen_review().term.weights
    return render(
        "term.html", table=table, page=one_page_of(rows), settled=settled, weights=weights
    )


@pages.get("/term.csv")
@needs(Role.MARKER)
def download() -> Response:
    response = Response(render_term(_table()), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename="term.csv")
    return response


def _table() -> TermTable:
    session = site().session
    reviews, late = list(session.assignments.values()), _late_and_unscored()
    if len({review.marked.files.config for review in reviews}) > 1:
        raise SetupError("A term needs all of its assignments in one config.yaml.")
    outdated: dict[Owner, str] = {}
    with session.unlocked():
        session.catch_up(late)
        for review in reviews:
            if reason := _why_it_needs_a_run(review):
                outdated[review.name, WHOLE_ASSIGNMENT] = reason
    for owner in session.waiting | _late_and_unscored():
        outdated[owner] = "The mark is still being worked out."
    people, term = site().people.by_id(), chosen_review().term
    extensions: dict[Owner, datetime] = {}
    for name, review in session.assignments.items():
        extensions |= open_extensions(review.course, name)
    results, excused = session.results.values(), excused_by_the_course_system(session.record)
    return term_table(results, session.markings, people, term, outdated, extensions, excused)


def _late_and_unscored() -> set[Owner]:
    """Return the late work that is yet to be scored in full, which settles its free days."""
    session, owners = site().session, set()
    for owner in session.unscored:
        if (result := session.results.get(owner)) and result.lateness.follows_balance:
            owners.add(owner)
    return owners


def _why_it_needs_a_run(review: AssignmentReview) -> str:
    marking, record = review.marked.marking, site().session.record
    listing = listing_digest(Path(marking.sources.submissions or ""), record.folder)
    return review.reason_for_a_run or _changed_work(record, review.name, marking.marked_at, listing)


@functools.lru_cache(maxsize=16)
def _changed_work(record: Record, name: str, marked_at: datetime | None, listing: str) -> str:
    """Return how the submissions differ from those that were marked, if they do.

    Finding out can mean reading them all. The last two arguments are only for the cache's key.
    """
    try:
        sources = record.markings()[name].sources
        submissions = str(sources.locate(sources.submissions or "", record.folder))
        require_same_submissions(record, name, replace(sources, submissions=submissions))
    except SetupError as error:
        return str(error)
    return ""
