"""Fetches work from Moodle's web service, and posts marks to it.

It uses only the functions of the mobile app's service, for which any teacher can get a token.
Saving a grade replaces the student's whole comment and all their feedback files. So we read those
first, and send back whatever is not ours.
"""

import html
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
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
from grader.model.results import Member
from grader.util.errors import RequestError, SetupError

if TYPE_CHECKING:
    from grader.lms.server import Server

_HTML = 1
_SETTINGS = {
    "moodlewsrestformat": "json",
    # These give a comment just as it is stored, so that sending it back changes nothing.
    "moodlewssettingraw": 1,
    "moodlewssettingfileurl": 0,
    "moodlewssettingfilter": 0,
}
_NOT_ALLOWED = "Moodle does not allow your account to mark this assignment. Use a teacher's token."
_NO_SUCH_PAGE = "Moodle has no assignment at that address. Copy it from the assignment's page."
_EXPLANATIONS = {
    "nopermissions": _NOT_ALLOWED,
    "nopermission": _NOT_ALLOWED,
    "requireloginerror": _NOT_ALLOWED,
    "accessexception": "Moodle refuses this token. Get a new one for the mobile web service.",
    "invalidrecord": _NO_SUCH_PAGE,
    "invalidrecordunknown": _NO_SUCH_PAGE,
    "invalidcoursemodule": _NO_SUCH_PAGE,
    "userisfilteredout": "A filter on your table of submissions in Moodle hides some students. "
    "Clear it there, and try again.",
}


class _Moodle:
    def __init__(self, server: "Server", page: re.Match[str]) -> None:
        self._server = server
        module = self._call("core_course_get_course_module", cmid=page["id"])["cm"]
        reply = self._call(
            "mod_assign_get_assignments", courseids=[module["course"]], includenotenrolledcourses=1
        )
        every = [own for course in reply["courses"] for own in course["assignments"]]
        found = [own for own in every if own["cmid"] == module["id"]]
        if not found:
            raise SetupError(_NO_SUCH_PAGE)
        self._assignment, self._id = found[0], found[0]["id"]
        self._is_blind = found[0]["blindmarking"] and not found[0]["revealidentities"]
        # The grade to pass is written in the site's language, such as "0,00".
        self._has_a_grade_to_pass = bool(re.search("[1-9]", str(module.get("gradepass"))))
        self._with_earlier_attempts: set[str] = set()

    @cached_property
    def details(self) -> Details:
        assignment, refusal = self._assignment, ""
        if assignment["grade"] <= 0:
            refusal = "This assignment has no points in Moodle. Set its grade type to Point."
        elif assignment["markingworkflow"]:
            refusal = (
                "Under a marking workflow, Moodle won't show us the markers' comments, so posting "
                "would erase them. Turn the workflow off, and hide the marks in the gradebook."
            )
        elif self._reopens_by_itself():
            refusal = (
                "Moodle would open a new attempt as soon as a mark is saved, so marks could land "
                'on the wrong attempt. Set "Grant attempts" to "Manually" there, and push again.'
            )
        visibility = (
            "Students will see these at once, unless you have hidden them in the gradebook."
        )
        if self._is_blind:
            visibility = (
                "Students will see the feedback at once, and the marks when you reveal identities."
            )
        feedback = [own for own in assignment["configs"] if own["subtype"] == "assignfeedback"]
        enabled = {own["plugin"] for own in feedback}
        return Details(
            title=html.unescape(assignment["name"]),
            points=Fraction(assignment["grade"]),
            due=_moment(assignment["duedate"]),
            visibility=visibility,
            refusal=refusal,
            takes_comments="comments" in enabled,
            takes_files="file" in enabled,
            takes_a_bonus=False,
        )

    def _reopens_by_itself(self) -> bool:
        method = self._assignment["attemptreopenmethod"]
        is_automatic = method == "automatic" or (
            method == "untilpass" and self._has_a_grade_to_pass
        )
        return is_automatic and self._assignment["maxattempts"] != 1

    def deducts_for_lateness(self) -> bool | None:
        # The setting can be on while the site has no rule that deducts, and Moodle 4 lacks it.
        return False if self._assignment.get("gradepenalty") == 0 else None

    # Fetching

    def works(self) -> list[Work]:
        participants = self._participants()
        if self._is_blind and any(own["recordid"] < 0 for own in participants):
            # Moodle numbers new participants just after it has listed them.
            participants = self._participants()
        in_teams = self._assignment["teamsubmission"]
        members = defaultdict(list)
        for own in participants:
            key = f"team {own.get('groupid') or 0}" if in_teams else f"user {own['id']}"
            members[key].append(own)
        submissions = {}
        for own in self._list("mod_assign_get_submissions", "submissions"):
            # Each member of a team may also have an empty submission of their own.
            key = f"user {own['userid']}" if own["userid"] else f"team {own['groupid']}"
            submissions[key] = own
        flags = self._list("mod_assign_get_user_flags", "userflags")
        extensions = {own["userid"]: own["extensionduedate"] for own in flags}

        works = []
        for key, people in members.items():
            students = tuple(Student(str(own["id"]), self._shown(own)) for own in people)
            label = students[0].shown.id
            if in_teams:
                label = html.unescape(people[0].get("groupname", "Default team"))
            due = _moment(max(extensions.get(own["id"]) or 0 for own in people))
            work = Work(key, label, students, due=due)
            if submission := submissions.get(key):
                is_open = submission["status"] in ("draft", "reopened")
                work = replace(work, attempts=_attempts_in([submission]), is_being_changed=is_open)
                if submission["attemptnumber"]:
                    self._with_earlier_attempts.add(key)
            works.append(work)
        return works

    def complete(self, work: Work) -> Work:
        if work.key in self._with_earlier_attempts:
            earlier = self._status_of(work.students[0]).get("previousattempts", ())
            found = _attempts_in([own["submission"] for own in earlier if "submission" in own])
            attempts = sorted((*found, *work.attempts), key=lambda attempt: attempt.time)
            work = replace(work, attempts=tuple(attempts))
        dates = [work.due]
        # Only this function tells of an override, and it leaves extensions out.
        for student in work.students if work.attempts else ():
            own = self._call("mod_assign_get_participant", assignid=self._id, userid=student.key)
            if not own["duedate"] and self.details.due:
                # An override has taken their due date away, so they can't be late.
                dates.append(work.attempts[-1].time)
            dates.append(_moment(own["duedate"]))
        return replace(work, due=max(filter(None, dates), default=None))

    def download(self, file: RemoteFile, out: IO[bytes]) -> None:
        self._server.download(file.url, file.size, out, token_field="token")

    def _participants(self) -> Any:
        everyone = {"groupid": 0, "filter": "", "includeenrolments": 0}
        return self._call("mod_assign_list_participants", assignid=self._id, **everyone)

    def _shown(self, participant: dict[str, Any]) -> Member:
        if self._is_blind:
            return Member(f"Participant {participant['recordid']}", "", "")
        email = participant.get("email", "")
        id = participant.get("idnumber") or participant.get("username") or email
        return Member(id or f"{NO_ID_PREFIX}{participant['id']}", participant["fullname"], email)

    # Posting

    def posted(self, student: Student) -> Posted:
        feedback = self._status_of(student).get("feedback", {})
        if grade := feedback.get("grade"):
            mark = grade["grade"]
        else:
            # Under blind marking, a mark that has no feedback is only in the list of all grades.
            grades = self._list("mod_assign_get_grades", "grades") if self._is_blind else ()
            mark = next((own["grade"] for own in grades if str(own["userid"]) == student.key), "")
        comment = OUR_COMMENT.search(_comment_in(feedback))
        pages = filter(None, (OUR_PAGE.match(own["filename"]) for own in _files_in(feedback)))
        return Posted(
            Fraction(mark) if mark and Fraction(mark) >= 0 else None,
            html.unescape(comment[0]) if comment else "",
            " ".join(page[0] for page in pages),
        )

    def post(self, student: Student, wanted: Posted, page: bytes) -> None:
        feedback = self._status_of(student).get("feedback", {})
        plugins: dict[str, Any] = {}
        if self.details.takes_comments:
            text = _with_our_comment(_comment_in(feedback), wanted.comment)
            # Moodle reports every comment's format as 0, although its editor saves them as HTML.
            plugins["assignfeedbackcomments_editor"] = {"text": text, "format": _HTML}
        if self.details.takes_files:
            draft = self._upload(0, "/", f"{wanted.page}.html", page)
            for own in _files_in(feedback):
                if not OUR_PAGE.match(own["filename"]):
                    self.download(_remote_file(own), contents := io.BytesIO())
                    self._upload(draft, own["filepath"], own["filename"], contents.getvalue())
            plugins["files_filemanager"] = draft
        self._call(
            "mod_assign_save_grade",
            assignmentid=self._id,
            userid=student.key,
            grade=float(wanted.mark or 0),
            attemptnumber=-1,
            addattempt=0,
            workflowstate="",
            applytoall=0,
            plugindata=plugins,
        )

    def _upload(self, draft: int, folder: str, name: str, contents: bytes) -> int:
        """Add a file to a draft area, which is a new one if `draft` is 0. Return the area's id."""
        reply = self._server.json(
            "POST",
            f"{self._server.root}/webservice/upload.php",
            data={"itemid": draft, "filepath": folder},
            files={"file": (name, contents)},
            token_field="token",
        )
        (file,) = self._checked(reply)
        return int(self._checked(file)["itemid"])

    # Calling the web service

    def _status_of(self, student: Student) -> Any:
        return self._call("mod_assign_get_submission_status", assignid=self._id, userid=student.key)

    def _list(self, function: str, key: str) -> list[Any]:
        reply = self._call(function, assignmentids=[self._id])
        if any(warning["warningcode"] == "1" for warning in reply.get("warnings", ())):
            raise SetupError(_NOT_ALLOWED)
        return [item for assignment in reply["assignments"] for item in assignment[key]]

    def _call(self, function: str, **arguments: Any) -> Any:
        fields = {"wsfunction": function, **_SETTINGS}
        for name, value in arguments.items():
            fields.update(_form_fields(name, value))
        url = f"{self._server.root}/webservice/rest/server.php"
        return self._checked(self._server.json("POST", url, data=fields, token_field="wstoken"))

    def _checked(self, reply: Any) -> Any:
        """Return a reply, unless it is an error. Moodle sends those as HTTP 200."""
        if not isinstance(reply, dict) or reply.keys().isdisjoint(("exception", "error")):
            return reply
        code = reply.get("errorcode")
        if code in ("invalidtoken", "invalidtimedtoken"):
            raise self._server.refusal_of_the_token()
        if code in _EXPLANATIONS:
            raise RequestError(_EXPLANATIONS[code])
        message = self._server.quoted(reply.get("message") or reply.get("error"))
        raise RequestError(f"Moodle says: {message}")


def _form_fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a value as PHP reads it from a form, with names such as `ids[0]`."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _form_fields(f"{name}[{key}]", part)
    else:
        yield name, value


def _moment(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _attempts_in(submissions: list[Any]) -> tuple[RemoteAttempt, ...]:
    attempts = []
    for submission in submissions:
        if submission["status"] != "submitted":
            continue
        files = list(map(_remote_file, _files_in(submission)))
        if text := _field_in(submission, "onlinetext").get("text"):
            files.append(RemoteFile("onlinetext.html", text=text))
        time = datetime.fromtimestamp(submission["timemodified"], UTC)
        attempts.append(RemoteAttempt(time, tuple(files)))
    return tuple(attempts)


def _remote_file(file: dict[str, Any]) -> RemoteFile:
    return RemoteFile(file["filepath"] + file["filename"], file["fileurl"], file["filesize"])


def _files_in(holder: dict[str, Any]) -> list[Any]:
    """Return the files of a submission, or of a student's feedback."""
    areas = _plugin_in(holder, "file").get("fileareas", ())
    return [file for area in areas for file in area.get("files", ())]


def _plugin_in(holder: dict[str, Any], kind: str) -> Any:
    return next((own for own in holder.get("plugins", ()) if own["type"] == kind), {})


def _field_in(holder: dict[str, Any], kind: str) -> Any:
    return next(iter(_plugin_in(holder, kind).get("editorfields", ())), {})


def _comment_in(feedback: dict[str, Any]) -> str:
    return _field_in(feedback, "comments").get("text") or ""


def _with_our_comment(text: str, ours: str) -> str:
    """Put our comment in the place of our earlier one, or else after the marker's."""
    if OUR_COMMENT.search(text):
        return OUR_COMMENT.sub(lambda _: ours, text)
    return f"{text}<p>{ours}</p>"


ACCESS = ApiAccess(
    re.compile(r"(?P<root>https?://[^?#@]+)/mod/assign/view\.php\?(?:[^#]*&)?id=(?P<id>\d+)"),
    "{root}/mod/assign/view.php?id={id}",
    _Moodle,
)
