"""Holds the state and the helpers that all of the app's pages share."""

import functools
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from flask import abort, current_app, g, request, url_for
from markupsafe import Markup

from grader.course.overrides import Decision
from grader.lms.people import Person, Role
from grader.model.results import Owner, SubmissionResult
from grader.reports.pages import templates
from grader.reports.voice import finding_for_marker, for_marker
from grader.review import descriptions
from grader.review.access import Access, LocalAccess, People
from grader.review.assignment_review import AssignmentReview
from grader.review.decisions_file import DecisionsFile, author_of
from grader.review.desks import Desk
from grader.review.journal import Journal
from grader.review.queue import Asked, Group, questions_about, queue, stamp_of
from grader.review.session import Session
from grader.review.students.regrades import Regrades
from grader.util.errors import SetupError
from grader.util.hashing import digest

MAX_TYPED_CHARACTERS = 20_000


@dataclass
class Site:
    session: Session
    access: Access
    people: People
    journal: Journal
    regrades: Regrades
    share: tuple[int, int] = (1, 1)
    """The part of the class that `grader review --share` shows. (2, 3) is the second third."""
    desks: dict[str, Desk] = field(default_factory=lambda: defaultdict(Desk))
    """Maps each marker's id to what they have open, and what they can undo."""
    _asked: dict[Owner, tuple[SubmissionResult, list[Asked]]] = field(default_factory=dict)

    @property
    def is_shared(self) -> bool:
        """Return True for `grader serve`, and False for `grader review`."""
        return not isinstance(self.access, LocalAccess)

    @property
    def results(self) -> list[SubmissionResult]:
        number, parts = self.share
        return list(self.session.results.values())[number - 1 :: parts]

    def results_of(self, review: AssignmentReview) -> list[SubmissionResult]:
        return [result for result in self.results if result.assignment == review.name]

    def in_section(self, section: str) -> set[Owner]:
        """Return the submissions of every assignment that have a student of this section."""
        owners: set[Owner] = set()
        for review in self.session.assignments.values():
            owners.update(review.by_section.get(section, ()))
        return owners

    def open_with_others(self, marker: str) -> dict[Owner, list[str]]:
        """Return the work that other markers have open, each with their ids."""
        markers_by_work = defaultdict(list)
        for id, other in self.desks.items():
            for owner in other.open_work() if id != marker else ():
                markers_by_work[owner].append(id)
        return dict(markers_by_work)

    def asked_about(self, result: SubmissionResult) -> list[Asked]:
        known = self._asked.get(result.owner)
        if not known or known[0] is not result:
            known = self._asked[result.owner] = result, questions_about(result)
        if not self.regrades.about(result.owner):
            return known[1]
        review = self.session.assignments.get(result.assignment or "")
        request = review and self.regrades.question_about(result, review.decisions(result.id))
        return [*known[1], Asked(request, result.assignment, result)] if request else known[1]

    def queue(self, section: str = "") -> list[Group]:
        """Return the open questions. In each group, the students of `section` come first."""
        asked = []
        for name, marking in self.session.markings.items():
            asked += [Asked(question, name, None) for question in marking.questions]
        for result in self.results:
            asked += self.asked_about(result)
        groups = queue(asked)
        if own := self.in_section(section):
            for group in groups:
                group.members.sort(key=lambda one: (one.assignment, one.id) not in own)
        return groups


def site() -> Site:
    found: Site = current_app.extensions[__name__]
    return found


def me() -> Person:
    """Return the person who is making this request."""
    person: Person = g.person
    return person


def is_coordinator() -> bool:
    return me().role is Role.COORDINATOR


def is_staff() -> bool:
    return me().role is not Role.STUDENT


def my_desk() -> Desk:
    return site().desks[me().id]


def my_file(review: AssignmentReview) -> DecisionsFile:
    return site().session.file_of(me().id, review, markers())


def markers() -> Mapping[str, Person]:
    """Return everybody who may mark, by id."""
    if "markers" not in g:
        everybody = site().people.by_id().items()
        g.markers = {id: own for id, own in everybody if own.role is not Role.STUDENT}
        g.markers.setdefault(me().id, me())
    found: Mapping[str, Person] = g.markers
    return found


def author(decision: Decision[Any]) -> str:
    """Return the id of the marker who made a decision, or else the name of its file."""
    authors: dict[Path, str] = g.setdefault("authors", {})
    if decision.file not in authors:
        authors[decision.file] = author_of(decision.file, markers())
    return authors[decision.file]


def name_of(marker: str) -> str:
    person = markers().get(marker)
    return (person and person.name) or marker


def may_change(decision: Decision[Any]) -> bool:
    return is_coordinator() or author(decision) == me().id


def chosen_review() -> AssignmentReview:
    """Return the assignment that the address names, or else the one that was marked last."""
    assignments = site().session.assignments
    if name := request.args.get("assignment"):
        return assignments.get(name) or abort(404)
    if not assignments:
        raise SetupError("No assignment has been marked yet. Run `grader run` first.")
    return max(assignments.values(), key=lambda own: str(own.marked.marking.marked_at))


def chosen_result() -> SubmissionResult:
    """Return the result of the submission that the address names."""
    assignment, name = request.args.get("assignment") or None, request.args.get("id", "")
    session = site().session
    if (assignment, name) not in session.results:
        fit = session.record.names(assignment).find(name)
        name = fit.id if fit and fit.id else name
    return session.results.get((assignment, name)) or abort(404)


def review_of(result: SubmissionResult) -> AssignmentReview:
    return site().session.assignments.get(result.assignment or "") or abort(404)


def link(page: str, result: SubmissionResult, **values: Any) -> str:
    """Return the address of one of a submission's pages or forms.

    An id can hold any character, so it goes in the query. A form also names the attempt on the
    page, in case another has come in by the time it is sent.
    """
    if page.startswith(("decide.", "autosave.")):
        values["about"] = result.attempt
    return url_for(page, assignment=result.assignment, id=result.id, **values)


def typed(name: str) -> str:
    """Return a field of the form, with Unix line ends."""
    text = request.form.get(name, "").replace("\r\n", "\n").strip()
    if len(text) > MAX_TYPED_CHARACTERS:
        raise SetupError(f"That is too long. The limit is {MAX_TYPED_CHARACTERS:,} characters.")
    return text


def typed_number(name: str) -> str:
    return typed(name).replace(",", ".").replace("\N{MINUS SIGN}", "-")


def wants_json() -> bool:
    """Return True if the request is from one of the pages' scripts."""
    return request.headers.get("Accept") == "application/json"


def draft_name(*parts: object) -> str:
    return digest(*parts)[:16]


def render(template: str, **values: Any) -> str:
    """Render a marker's page, with any messages that have been waiting for them."""
    return render_part(template, notices=my_desk().take_notices(), **values)


def render_part(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(site=site(), me=me(), **values)


def render_plain(title: str, text: str) -> str:
    """Render a message for anybody. It has no link, as one could hold the token."""
    page = _templates().get_template("plain.html")
    return page.render(title=title, text=text)


def _draft_field(*parts: object) -> Markup:
    """Return the hidden field that makes the script save a form's draft, and restore it later."""
    name = draft_name(*parts)
    draft = json.dumps(site().journal.draft(me().id, name))
    return Markup('<input type="hidden" name="draft" value="{}" data-kept="{}">').format(
        name, draft
    )


@functools.cache
def _templates() -> jinja2.Environment:
    shared = templates()
    assert shared.loader
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), shared.loader])
    environment = shared.overlay(loader=loader)
    environment.globals = shared.globals | {
        "author": author,
        "descriptions": descriptions,
        "draft_field": _draft_field,
        "for_marker": for_marker,
        "is_coordinator": is_coordinator,
        "link": link,
        "may_change": may_change,
        "my_desk": my_desk,
        "name_of": name_of,
        "request": request,
        "stamp_of": stamp_of,
        "url_for": url_for,
        "map": map,
        "zip": zip,
    }
    environment.filters = shared.filters | {"for_marker": finding_for_marker}
    environment.tests = shared.tests | {"may_change": may_change}
    return environment
