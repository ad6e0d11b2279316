"""One submission: its files, its questions and its cases."""

import posixpath
import shlex

from flask import Blueprint, abort, request
from markupsafe import escape
from werkzeug import Response

from grader.intake.repair import editable_text
from grader.intake.submission import Submission
from grader.marking.kept_submissions import load_kept
from grader.marking.marked_assignment import Transcript
from grader.model.results import SubmissionResult
from grader.model.runs import BuildFailure, Run, describe
from grader.reports.explanation import stderr_title
from grader.review import markup
from grader.review.assignment_review import AssignmentReview
from grader.review.choices import choices_for, item_choices
from grader.review.questions import Asked, Group, Kind, Question
from grader.review.queue_pages import mark_by
from grader.review.repairs import repaired_text
from grader.review.site import chosen_result, render, review_of, site
from grader.util.text import BYTE_ORDER_MARKS

pages = Blueprint("submission", __name__)

# A file is shown by what it is, and not by what it is called. None of these can hold a script
# that runs in this app's origin.
_TYPES = {b"%PDF-": "application/pdf", b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


@pages.get("/submission")
def show() -> str:
    result = chosen_result()
    kept = load_kept(site().session.out, result.owner)
    files = {**kept.handed_in, **kept.documents}
    names = sorted(name for name in files if files[name] or posixpath.basename(name) != ".keep")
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
        questions=_questions(result, review) if review else [],
        level_marks=_level_marks(result, review) if review else {},
        following=_next_in_the_queue(result),
    )


@pages.get("/file")
def file() -> Response:
    kept = load_kept(site().session.out, chosen_result().owner)
    contents = {**kept.handed_in, **kept.documents}.get(name := request.args.get("file", ""))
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
    review = review_of(result)
    submission, entry = review.marked.submission(result.id), review.entry(result.id)
    if name not in submission.handed_in or not _is_text(submission.handed_in[name]):
        abort(404)
    text = escape(repaired_text(submission, entry, name))
    return render(
        "repair.html", result=result, name=name, text=text, repair=entry.get("repair", {})
    )


@pages.route("/case", methods=["GET", "POST"])
def case() -> str:
    """A POST runs it again."""
    result = chosen_result()
    marked = review_of(result).marked
    submission = marked.submission(result.id)
    transcript = stored = marked.transcript(submission, request.args.get("case", ""))
    if is_new := request.method == "POST":
        transcript = marked.run_again(submission, stored)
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
    run = _run_of(marked.transcript(marked.submission(result.id), request.args.get("case", "")))
    return Response(run.stdout if run else b"", mimetype="text/plain")


def _questions(result: SubmissionResult, review: AssignmentReview) -> list[object]:
    """Each with its choices and their marks. Items and comments have forms of their own."""
    questions: list[object] = []
    for asked in site().asked_about(result):
        if asked.question.kind not in (Kind.ITEM, Kind.SAME_OUTPUT, Kind.INVALID):
            choices = choices_for(Group(asked.question, [asked]), review)
            questions.append((asked, [(own, mark_by(own, asked, review)) for own in choices]))
    return questions


def _level_marks(result: SubmissionResult, review: AssignmentReview) -> dict[str, list[str]]:
    """By item, the whole mark that each of its choices would give."""
    marks = {}
    for item in result.items:
        asked = Asked(Question(review.name, Kind.ITEM, "", item.name), result, item.max_score)
        marks[item.name] = [mark_by(own, asked, review) for own in item_choices(item.name, review)]
    return marks


def _next_in_the_queue(result: SubmissionResult) -> SubmissionResult | None:
    """The next in the class's order that needs a person, going round at the end."""
    results = site().results
    after = [
        other
        for other in results
        if (other.assignment or "", other.id) > (result.assignment or "", result.id)
    ]
    for other in (*after, *results):
        waits = any(not one.question.kind.is_optional for one in site().asked_about(other))
        if waits and other.owner != result.owner:
            return other
    return None


def _main_file(names: list[str], submission: Submission | None) -> str:
    """The file that the program was made from, which may have had another name."""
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
    languages = review.course.languages.values() if review else ()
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
