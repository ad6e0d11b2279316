"""What every page of the app shares."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jinja2
from flask import abort, current_app, request, url_for

from grader.model.results import Owner, SubmissionResult
from grader.reports.html.pages import templates
from grader.review.assignment_review import AssignmentReview
from grader.review.decisions_file import Entry
from grader.review.questions import Asked, Group, questions_about, queue
from grader.review.session import Session
from grader.util.numbers import out_of
from grader.util.text import counted


@dataclass
class Site:
    session: Session
    share: tuple[int, int] = (1, 1)
    """Which of how many equal parts of the class this marker has."""
    notices: list[str] = field(default_factory=list)
    """To be shown on the next page."""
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
        return queue(asked for result in self.results for asked in self.asked_about(result))

    def decide(self, assignment: str, entries: Mapping[str, Entry], what: str) -> None:
        if len(entries) == 1:
            (id,) = entries
            label = f"{what} for {self.session.results[assignment, id].title}"
        else:
            label = f"{what} for {counted(len(entries), 'submission')}"
        self.session.decide(assignment, entries, label)
        mark = ""
        if len(entries) == 1 and not self.session.trouble:
            result = self.session.results[assignment, id]
            mark = f" The mark is now {out_of(result.score, result.max_score)}."
        self.notices.append(f"Saved: {label}.{mark}")


def site() -> Site:
    found: Site = current_app.extensions[__name__]
    return found


def chosen_result() -> SubmissionResult:
    """The submission that the address names."""
    owner = request.args.get("assignment") or None, request.args.get("id", "")
    return site().session.results.get(owner) or abort(404)


def review_of(result: SubmissionResult) -> AssignmentReview:
    return site().session.assignments.get(result.assignment or "") or abort(404)


def link(page: str, result: SubmissionResult, **values: Any) -> str:
    """An id can hold any character, so it goes in the query."""
    return url_for(page, assignment=result.assignment, id=result.id, **values)


def typed(name: str) -> str:
    """A field of the form, with Unix line ends."""
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def render(template: str, **values: Any) -> str:
    notices, site().notices = site().notices, []
    page = _templates().get_template(template)
    return page.render(site=site(), notices=notices, link=link, url_for=url_for, **values)


@functools.cache
def _templates() -> jinja2.Environment:
    shared = templates()
    assert shared.loader
    return shared.overlay(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), shared.loader])
    )
