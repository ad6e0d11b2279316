"""Keeps the students' requests for a regrade, and turns the open ones into questions.

Each request is a plain file, `regrades/ASSIGNMENT/ID.json` beside config.yaml. A marker's reply is
a decision in their own file. Neither changes a mark, or holds one up.
"""

import secrets
import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, ValidationError

from grader.course.overrides import Decisions, in_force
from grader.model.findings import Finding
from grader.model.questions import Kind, Option, Proposal, Question
from grader.model.results import Owner, SubmissionResult, points_text, worth
from grader.reports.redaction import for_student
from grader.util.errors import SetupError
from grader.util.files import save, shown_path
from grader.util.numbers import out_of

FOLDER = "regrades"
MAX_REASON_CHARACTERS = 2000
MAX_REQUESTS = 20


class Request(BaseModel, frozen=True):
    format: Literal[1] = 1
    number: str
    assignment: str
    id: str
    """The student or the team whose work it is about."""
    by: str
    time: AwareDatetime
    subject: str
    reason: str
    points_then: str
    mark_then: str


class Part(NamedTuple):
    """Something that a student can ask to have regraded."""

    points: str
    lost: Fraction
    case: str = ""


def parts_of(result: SubmissionResult) -> dict[str, Part]:
    """Return the items and cases that a student sees, by name. Hidden cases come as totals."""
    view, parts = for_student(result), {}
    for item in view.items:
        parts[f"Item {item.name}"] = Part(points_text(item), worth(item) - (item.score or 0))
    for case in view.cases:
        parts[f"Case {case.id}"] = Part(points_text(case), worth(case) - (case.score or 0), case.id)
    for hidden in view.hidden_totals:
        name = f"Hidden cases of {hidden.group}" if hidden.group else "Hidden cases"
        parts[name] = Part(points_text(hidden), worth(hidden) - (hidden.score or 0))
    lost = max(Fraction(0), view.max_score - (view.score or 0))
    return parts | {"The whole mark": Part(out_of(view.score, view.max_score), lost)}


def replies_to(request: Request, decisions: Decisions) -> list[str]:
    replies = [own for own in in_force(decisions) if own.key == "replies"]
    return [own.value.text for own in replies if own.value.request == request.number]


class Regrades:
    def __init__(self, course_folder: Path) -> None:
        self._folder, self._lock = course_folder / FOLDER, threading.Lock()
        self._requests: dict[Owner, list[Request]] = defaultdict(list)
        for request in sorted(map(_read, self._folder.glob("*/[!.]*.json")), key=lambda r: r.time):
            self._requests[request.assignment, request.id].append(request)

    def about(self, owner: Owner) -> Sequence[Request]:
        return self._requests.get(owner, ())

    def ask(
        self, result: SubmissionResult, decisions: Decisions, by: str, subject: str, reason: str
    ) -> None:
        """Save a request. Raise `SetupError`, with a message for the student, to refuse it."""
        assert result.assignment
        if not (part := parts_of(result).get(subject)):
            raise SetupError("Choose what you would like to have regraded.")
        if not 0 < len(reason) <= MAX_REASON_CHARACTERS:
            raise SetupError(f"Give a reason, of at most {MAX_REASON_CHARACTERS:,} characters.")
        with self._lock:
            earlier = self.about(result.owner)
            if any(own.subject == subject and not replies_to(own, decisions) for own in earlier):
                raise SetupError("You have asked about that already. Wait for the reply.")
            if len(earlier) >= MAX_REQUESTS:
                raise SetupError(f"The limit is {MAX_REQUESTS} requests for one assignment.")
            request = Request(
                number=secrets.token_hex(6),
                assignment=result.assignment,
                id=result.id,
                by=by,
                time=datetime.now(UTC),
                subject=subject,
                reason=reason,
                points_then=part.points,
                mark_then=out_of(result.score, result.max_score),
            )
            path = self._folder / result.assignment / f"{request.number}.json"
            save(path, request.model_dump_json(indent=2).encode() + b"\n")
            self._requests[result.owner].append(request)

    def question_about(self, result: SubmissionResult, decisions: Decisions) -> Question | None:
        """Return a student's oldest request that has no reply. The next comes up after that."""
        waiting = [own for own in self.about(result.owner) if not replies_to(own, decisions)]
        if not waiting:
            return None
        request = waiting[0]
        part = parts_of(result).get(request.subject, Part("nothing", Fraction(0)))
        message = f"{request.subject}, which has {part.points} now. {request.by} wrote:"
        reply = Proposal("replies", "", {"request": request.number})
        return Question(
            "regrade",
            Kind.REGRADE,
            "Requests for a regrade",
            (Finding("regrade", message, tuple(request.reason.splitlines())),),
            (Option("reply", "Send the reply", (reply,)),),
            part.lost,
            example=part.case,
        )


def _read(path: Path) -> Request:
    try:
        return Request.model_validate_json(path.read_text("utf-8-sig"))
    except (OSError, ValueError, ValidationError) as error:
        raise SetupError(
            f"The regrade request {shown_path(path)} can't be read. Restore it, or move it away."
        ) from error
