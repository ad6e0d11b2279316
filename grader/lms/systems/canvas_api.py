"""Fetches work from Canvas's API, and posts marks to it.

Canvas keeps every comment that is posted, so we add one only if our latest one is out of date.
"""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any

from grader.lms.api import (
    OUR_PAGE,
    ApiAccess,
    Details,
    Posted,
    RemoteAttempt,
    RemoteFile,
    Student,
    Work,
)
from grader.lms.gradebook import OUR_COMMENT
from grader.lms.ids import NO_ID_PREFIX
from grader.lms.systems.canvas_names import original_name
from grader.model.results import Member
from grader.util.errors import RequestError
from grader.util.hashing import digest

if TYPE_CHECKING:
    from grader.lms.server import Server

_LISTING = "per_page=100&include[]=submission_history&include[]=user&include[]=group"
_AT_ONCE = "Students will see these at once."
_WHEN_POSTED = (
    "Students won't see these until you post the grades in Canvas. A student whose grade is "
    "already posted will see the change at once."
)


class _Canvas:
    def __init__(self, server: "Server", page: re.Match[str]) -> None:
        self._server = server
        self._course = f"{server.root}/api/v1/courses/{page['course']}"
        self._url = f"{self._course}/assignments/{page['id']}"
        self._assignment = server.json("GET", self._url)

    @cached_property
    def details(self) -> Details:
        assignment, refusal = self._assignment, ""
        points = Fraction(str(assignment.get("points_possible") or 0))
        if not points or assignment.get("grading_type") in ("pass_fail", "not_graded"):
            refusal = "This assignment is not graded in points in Canvas. Change that there."
        elif assignment.get("moderated_grading") and not assignment.get("grades_published"):
            refusal = "This assignment is moderated, and Canvas takes no final marks for it yet."
        return Details(
            title=assignment["name"],
            points=points,
            due=_moment(assignment.get("due_at")),
            visibility=_WHEN_POSTED if assignment.get("post_manually") else _AT_ONCE,
            refusal=refusal,
        )

    def deducts_for_lateness(self) -> bool | None:
        try:
            policy = self._server.json("GET", f"{self._course}/late_policy")["late_policy"]
        except RequestError as error:
            if error.status not in (401, 403, 404):
                raise
            # A course that has never had a policy gives 404.
            return False if error.status == 404 else None
        return bool(policy["late_submission_deduction_enabled"])

    # Fetching

    def works(self) -> list[Work]:
        by_key = defaultdict(list)
        for own in self._server.pages(f"{self._url}/submissions?{_LISTING}"):
            team = self._team_of(own).get("id")
            by_key[f"team {team}" if team else f"user {own['user_id']}"].append(own)

        works = []
        for key, submissions in by_key.items():
            students, by_time = [], {}
            for own in submissions:
                is_excused = bool(own.get("excused"))
                students.append(Student(str(own["user_id"]), self._shown(own), is_excused))
                for version in (*own.get("submission_history", ()), own):
                    if time := _moment(version.get("submitted_at")):
                        by_time[time] = RemoteAttempt(time, _files_in(version))
            label = self._team_of(submissions[0]).get("name") or students[0].shown.id
            attempts = tuple(by_time[time] for time in sorted(by_time))
            due = max(filter(None, map(self._due_date_of, submissions)), default=None)
            works.append(Work(key, label, tuple(students), attempts, due))
        return works

    def complete(self, work: Work) -> Work:
        return work

    def download(self, file: RemoteFile, out: IO[bytes]) -> None:
        self._server.download(file.url, file.size, out)

    def _team_of(self, submission: dict[str, Any]) -> dict[str, Any]:
        return (submission.get("group") or {}) if self._assignment.get("group_category_id") else {}

    def _shown(self, submission: dict[str, Any]) -> Member:
        if self._assignment.get("anonymize_students"):
            pseudonym = (
                submission.get("anonymous_id") or digest(self._url, submission["user_id"])[:5]
            )
            return Member(f"anon-{pseudonym}", "", "")
        user = submission.get("user") or {}
        login = user.get("login_id") or ""
        id = user.get("sis_user_id") or login or f"{NO_ID_PREFIX}{submission['user_id']}"
        return Member(id, user.get("name", ""), user.get("email") or login)

    def _due_date_of(self, submission: dict[str, Any]) -> datetime | None:
        due, time = _moment(submission.get("cached_due_date")), _moment(submission["submitted_at"])
        if time and submission.get("late_policy_status") in ("none", "extended", "late"):
            # A teacher has said how late it is, which may be not at all.
            return time - timedelta(seconds=submission.get("seconds_late") or 0)
        # An override may have taken the due date away, and then the student can't be late.
        return time if self.details.due and not due else due

    # Posting

    def posted(self, student: Student) -> Posted:
        url = f"{self._url}/submissions/{student.key}?include[]=submission_comments"
        submission = self._server.json("GET", url)
        # `score` would have Canvas's own late penalty taken off.
        entered = submission.get("entered_score")
        mark = None if entered is None else Fraction(str(entered))
        comments = submission.get("submission_comments", ())
        ours = [own for own in comments if OUR_COMMENT.fullmatch(own["comment"])]
        if not ours:
            return Posted(mark)
        latest = max(ours, key=lambda comment: int(comment["id"]))
        names = [own["display_name"] for own in latest.get("attachments", ())]
        page = next(filter(None, map(OUR_PAGE.match, names)), None)
        return Posted(mark, latest["comment"], page[0] if page else "")

    def post(self, student: Student, wanted: Posted, page: bytes) -> None:
        there, url = self.posted(student), f"{self._url}/submissions/{student.key}"
        fields: dict[str, Any] = {}
        if there.mark != wanted.mark:
            fields["submission[posted_grade]"] = float(wanted.mark or 0)
        if (there.comment, there.page) != (wanted.comment, wanted.page):
            fields["comment[text_comment]"] = wanted.comment
            fields["comment[file_ids][]"] = self._upload(url, f"{wanted.page}.html", page)
        if fields:
            # If the reply is lost, sending this again could give the student two comments.
            self._server.json("PUT", url, data=fields, is_repeatable=False)

    def _upload(self, submission_url: str, name: str, contents: bytes) -> int:
        fields = {"name": name, "size": len(contents), "content_type": "text/html"}
        place = self._server.json("POST", f"{submission_url}/comments/files", data=fields)
        file = self._server.json(
            "POST",
            place["upload_url"],
            data=place["upload_params"],
            files={"file": (name, contents)},
            is_signed=False,
        )
        if "id" not in file:
            file = self._server.json("GET", file["location"])
        return int(file["id"])


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _files_in(version: dict[str, Any]) -> tuple[RemoteFile, ...]:
    files = []
    attachments = version.get("attachments") or ()
    names = [original_name(own["display_name"]) for own in attachments]
    for own, name in zip(attachments, names, strict=True):
        # The student chose the suffixes of part-1.py and part-2.py. A zip may be lab-1.zip.
        is_meant = names.count(name) > 1 or name.lower().endswith(".zip")
        path = own["display_name"] if is_meant else name
        files.append(RemoteFile(path, own["url"], own.get("size")))
    for key, name in (("body", "text.html"), ("url", "link.txt")):
        if version.get(key):
            files.append(RemoteFile(name, text=version[key]))
    return tuple(files)


ACCESS = ApiAccess(
    re.compile(r"(?P<root>https?://[^/?#@]+)/courses/(?P<course>\d+)/assignments/(?P<id>\d+)"),
    "{root}/courses/{course}/assignments/{id}",
    _Canvas,
)
