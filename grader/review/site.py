"""Holds the state and the helpers that all of the app's pages share."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jinja2
from flask import abort, current_app, request, url_for

from grader.model.results import Owner, SubmissionResult
from grader.reports.pages import templates
from grader.review.decisions_file import Entry
from grader.review.queue import Asked, Group, questions_about, queue, stamp_of
from grader.review.session import AssignmentReview, Session
from grader.util.numbers import out_of
from grader.util.text import counted


@dataclass
class Site:
    session: Session
    share: tuple[int, int] = (1, 1)
    """Which of how many equal parts of the class this marker has."""
    notices: list[str] = field(default_factory=list)
    """Messages to show on the next page."""
    _asked: dict[Owner, tuple[SubmissionResult, list[Asked]]] = field(default_factory=dict)

    @property
    def results(self) -> list[SubmissionResult]:
        number, parts = self.share
        return list(self.session.results.values())[number - 1 :: parts]

    def asked_about(self, result: SubmissionResult) -> list[Asked]:
        known = self._asked.get(result.owner)
        if not known or known[0] is not result:
            known = self._asked[result.owner] = result, questions_about(result)
        return known[1]

    def queue(self) -> list[Group]:
        asked = []
        for name, marking in self.session.markings.items():
            asked += [Asked(question, name, None) for question in marking.questions]
        for result in self.results:
            asked += self.asked_about(result)
        return queue(asked)

    def decide(self, assignment: str, entries: Mapping[str, Entry], what: str) -> None:
        """Save new entries for some students, and tell the marker on the next page."""
        owner = assignment, next(iter(entries))
        whom = counted(len(entries), "submission")
        if len(entries) == 1:
            whom = (
                self.session.results[owner].title if owner in self.session.results else assignment
            )
        self.session.decide(assignment, entries, f"{what} for {whom}")
        mark = ""
        if (
            len(entries) == 1
            and not self.session.trouble
            and (result := self.session.results.get(owner))
        ):
            mark = f" The mark is now {out_of(result.score, result.max_score)}."
        self.notices.append(f"Saved: {what} for {whom}.{mark}")


def site() -> Site:
    found: Site = current_app.extensions[__name__]
    return found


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
    if page.startswith("decide."):
        values["about"] = result.attempt
    return url_for(page, assignment=result.assignment, id=result.id, **values)


def typed(name: str) -> str:
    """Return a field of the form, with Unix line ends."""
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def render(template: str, **values: Any) -> str:
    notices, site().notices = site().notices, []
    page = _templates().get_template(template)
    return page.render(
        site=site(), notices=notices, link=link, url_for=url_for, stamp_of=stamp_of, **values
    )


@functools.cache
def _templates() -> jinja2.Environment:
    shared = templates()
    assert shared.loader
    return shared.overlay(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), shared.loader])
    )
