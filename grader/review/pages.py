"""Shows the app's pages: the queue, one question, the class, and one submission with its cases."""

import contextlib
import posixpath
import shlex
from collections import ChainMap
from collections.abc import Mapping

from flask import Blueprint, abort, redirect, request, url_for
from markupsafe import escape
from werkzeug import Response

from grader.course.overrides import in_force
from grader.intake.repair import editable_text, repaired_text
from grader.intake.submission import Submission
from grader.marking.marked_assignment import Transcript
from grader.model.questions import Kind, Option, Question
from grader.model.results import Status, SubmissionResult
from grader.model.runs import BuildFailure, Run, describe
from grader.reports.explanation import stderr_title
from grader.review import markup
from grader.review.forms import answered
from grader.review.queue import Asked
from grader.review.session import AssignmentReview
from grader.review.site import chosen_result, render, review_of, site
from grader.scoring.questions import item_options
from grader.util.errors import GraderError
from grader.util.numbers import out_of
from grader.util.text import BYTE_ORDER_MARKS

queue_pages = Blueprint("queue", __name__)
pages = Blueprint("submission", __name__)

# Each row's marks are really worked out, which takes some milliseconds.
_ROWS_ON_A_PAGE = 5
# A file is shown by what it is, and not by what it is called. None of these can hold a script
# that runs in this app's origin.
_TYPES = {b"%PDF-": "application/pdf", b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


@queue_pages.get("/")
def index() -> str:
    return render("queue.html", groups=site().queue())


@queue_pages.get("/class")
def whole_class() -> str:
    return render("class.html")


@queue_pages.get("/question/<key>")
def question(key: str) -> str | Response:
    group = next((group for group in site().queue() if group.first.key == key), None)
    if not group:
        return redirect(url_for(".index"))
    first = request.args.get("first", 0, int) % len(group.members)
    rows = [(asked, _options(asked)) for asked in group.members[first : first + _ROWS_ON_A_PAGE]]
    return render(
        "question.html", group=group, question=group.first.question, rows=rows, first=first
    )


@pages.get("/submission")
def show() -> str:
    result = chosen_result()
    kept = _marked_work(result)
    files = _files_of(kept)
    names = sorted(name for name in files if posixpath.basename(name) != ".keep" or files[name])
    review = site().session.assignments.get(result.assignment or "")
    submission = review.marked.submission(result.id) if review else None
    name = request.args.get("file") or _main_file(names, submission)
    if name and name not in files:
        abort(404)
    is_text = name in kept.handed_in and _is_text(files[name])
    text = editable_text(name, files[name]) if is_text else ""
    return render(
        "submission.html",
        result=result,
        names=names,
        name=name,
        media_type=_media_type(files.get(name, b"")),
        source=markup.highlighted(name, text) if is_text else None,
        is_cut=len(text) > markup.MAX_SHOWN_CHARACTERS,
        can_repair=is_text and submission and submission.program,
        can_be_main=is_text
        and submission
        and not submission.program
        and name.lower().endswith(_source_endings(review)),
        line=request.args.get("line", 0, int),
        review=review,
        questions=_questions(result),
        override=review.override(result.id) if review else None,
        decisions=in_force(review.course.overrides.get(result.owner, ())) if review else [],
        attempts=site().session.record.attempts(result.assignment, result.id).get(result.id, []),
        level_marks=_level_marks(result, review) if review else {},
        following=_next_in_the_queue(result),
    )


@pages.get("/file")
def file() -> Response:
    name = request.args.get("file", "")
    contents = _files_of(_marked_work(chosen_result())).get(name)
    if contents is None:
        abort(404)
    response = Response(contents, mimetype=_media_type(contents) or "application/octet-stream")
    safe_name = "".join(c if (c.isascii() and c.isalnum()) or c == "." else "_" for c in name[-80:])
    how = "inline" if _media_type(contents) else "attachment"
    response.headers.set("Content-Disposition", how, filename=safe_name)
    return response


@pages.get("/repair")
def editor() -> str:
    result, name = chosen_result(), request.args.get("file", "")
    submission, repair = _marked_work(result), review_of(result).override(result.id).repair
    if name not in submission.handed_in or not _is_text(submission.handed_in[name]):
        abort(404)
    text = escape(repaired_text(submission, repair, name))
    return render("repair.html", result=result, name=name, text=text, repair=repair)


@pages.route("/case", methods=["GET", "POST"])
def case() -> str:
    """Show one case's run. A POST runs it again."""
    result = chosen_result()
    marked = review_of(result).marked
    transcript = stored = marked.transcript(result.id, request.args.get("case", ""))
    if is_new := request.method == "POST":
        transcript = marked.run_again(result.id, stored)
    run, earlier = _run_of(transcript), _run_of(stored)
    stdout = _start_of(run.stdout if run else b"")
    expected, printed = markup.with_differences(transcript.case.key.expected_output(), stdout)
    return render(
        "case.html",
        result=result,
        case=transcript.case,
        judged=next((c for c in (*result.cases, *result.practice) if c.id == stored.case.id), None),
        command=shlex.join(transcript.command.argv),
        ending=describe(transcript.outcome) if transcript.outcome else "not run",
        expected=expected,
        printed=printed,
        is_cut=bool(run) and len(stdout) > markup.MAX_SHOWN_CHARACTERS,
        stderr=_start_of(run.stderr) if run else "",
        stderr_title=stderr_title(run) if run else "stderr",
        is_new=is_new,
        is_same=run and earlier and (run.stdout, run.limit) == (earlier.stdout, earlier.limit),
    )


@pages.get("/stdout")
def stdout() -> Response:
    result = chosen_result()
    marked = review_of(result).marked
    run = _run_of(marked.transcript(result.id, request.args.get("case", "")))
    return Response(run.stdout if run else b"", mimetype="text/plain")


def _marked_work(result: SubmissionResult) -> Submission:
    work = site().session.record.work(result.owner)
    return work.details if work else abort(404)


def _files_of(submission: Submission) -> Mapping[str, bytes]:
    """Return all the files that were handed in, without reading any of them yet."""
    return ChainMap(submission.documents, submission.handed_in)  # type: ignore[arg-type]


def _options(asked: Asked) -> list[tuple[Option, str]]:
    """Return each option with the mark that it would give, or "" if that can't be told."""
    review = site().session.assignments.get(asked.assignment) if asked.assignment else None
    options = []
    for option in asked.question.options:
        result = None
        is_about_the_student = asked.result and asked.question.kind is not Kind.ASSIGNMENT
        if review and is_about_the_student and option.decisions:
            with contextlib.suppress(GraderError):
                result = review.preview(asked.id, answered(asked, option, "preview", review))
        options.append((option, out_of(result.score, result.max_score) if result else option.mark))
    return options


def _questions(result: SubmissionResult) -> list[tuple[Asked, list[tuple[Option, str]]]]:
    """Return the questions to list on a submission's page. Items have forms of their own."""
    questions = []
    for asked in site().asked_about(result):
        kind = asked.question.kind
        if kind is not Kind.ITEM and not kind.is_optional:
            questions.append((asked, _options(asked)))
    return questions


def _level_marks(result: SubmissionResult, review: AssignmentReview) -> dict[str, list[str]]:
    """Return, for each item, the whole mark that each of its levels would give."""
    marks = {}
    for name, rubric in review.course.exercises[review.name].items.items():
        question = Question("item", Kind.ITEM, name, options=item_options(name, rubric))
        marks[name] = [mark for _, mark in _options(Asked(question, review.name, result))]
    return marks


def _next_in_the_queue(result: SubmissionResult) -> SubmissionResult | None:
    """Return the next submission in the class that needs a person, going round at the end."""
    results = site().results
    place = result.assignment or "", result.id
    after = [other for other in results if (other.assignment or "", other.id) > place]
    for other in (*after, *results):
        if other.status in (Status.REVIEW, Status.ERROR) and other.owner != result.owner:
            return other
    return None


def _main_file(names: list[str], submission: Submission | None) -> str:
    """Return the file that the program was made from, which may have had another name."""
    program = submission and submission.program
    if not submission or not program:
        return names[0] if names else ""
    code = program.files.get(program.path_of(program.main))
    endings = (*program.language.extensions, ".ipynb")

    def likeness(name: str) -> tuple[bool, ...]:
        has_its_name = posixpath.basename(name).lower() == posixpath.basename(program.main).lower()
        return submission.handed_in.get(name) == code, has_its_name, name.lower().endswith(endings)

    return max(names, key=likeness, default="")


def _source_endings(review: AssignmentReview | None) -> tuple[str, ...]:
    languages = review.course.accepted_languages.values() if review else ()
    return tuple(ending for language in languages for ending in language.extensions)


def _is_text(contents: bytes) -> bool:
    is_binary = b"\0" in contents and not contents.startswith(BYTE_ORDER_MARKS)
    return not is_binary and not _media_type(contents)


def _media_type(contents: bytes) -> str | None:
    return next((name for start, name in _TYPES.items() if contents.startswith(start)), None)


def _run_of(transcript: Transcript) -> Run | None:
    outcome = transcript.outcome
    if isinstance(outcome, BuildFailure):
        return outcome.run
    return outcome if isinstance(outcome, Run) else None


def _start_of(output: bytes) -> str:
    return output[: 4 * markup.MAX_SHOWN_CHARACTERS + 1].decode(errors="backslashreplace")
