"""Serves a submission's downloads, its PDFs' pages, the repair editor and each case's run."""

import contextlib
import functools
import shlex
from collections import ChainMap
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

from flask import Blueprint, abort, request
from markupsafe import escape
from werkzeug import Response

from grader.intake.repair import repaired_text
from grader.intake.submission import Submission
from grader.lms.people import Role
from grader.marking.marked_assignment import Transcript
from grader.model.findings import Verdict
from grader.model.results import Owner, SubmissionResult
from grader.model.runs import BuildFailure, Run, describe
from grader.record import exports
from grader.record.record import Record
from grader.reports import pdf_pages
from grader.reports.explanation import stderr_title
from grader.review import markup
from grader.review.access import needs
from grader.review.deciding import decided_ids
from grader.review.site import chosen_result, render, render_part, review_of, site
from grader.scoring.failures import place_of_error
from grader.util.errors import GraderError
from grader.util.text import BYTE_ORDER_MARKS

pages = Blueprint("files", __name__)

PDF = "application/pdf"

# A file's first bytes decide how it is shown, because its name may be misleading.
_TYPES = {b"%PDF-": PDF, b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_WITH_AN_ERROR = (Verdict.BUILD_ERROR, Verdict.CRASH, Verdict.MEMORY, Verdict.TIMEOUT)
# The page has an origin of its own, and can neither run nor fetch anything.
_FEEDBACK_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"

_converter = ThreadPoolExecutor(1)


@pages.get("/file")
@needs(Role.MARKER)
def download() -> Response:
    """Send a file. Only a picture is shown, since anything else could run in the site's origin."""
    name, contents = _chosen_file()
    kind = media_type(name, contents) or "application/octet-stream"
    response = Response(contents, mimetype=kind)
    safe_name = "".join(c if (c.isascii() and c.isalnum()) or c == "." else "_" for c in name[-80:])
    how = "inline" if kind.startswith("image/") else "attachment"
    response.headers.set("Content-Disposition", how, filename=safe_name)
    return response


@pages.get("/pdf")
@needs(Role.MARKER)
def pdf() -> str:
    """Return the part of a submission's page that shows a PDF, which is loaded after the rest."""
    result, (name, contents) = chosen_result(), _chosen_file()
    sizes, problem = [], ""
    with site().session.unlocked():
        try:
            sizes = pdf_pages.Pdf(contents).page_sizes()
        except GraderError as error:
            problem = str(error)
    review = site().session.assignments.get(result.assignment or "")
    decisions = review.override(result.id).applied if review else ()
    pins = [own for own in decisions if own.key == "comments" and own.value.page]
    return render_part(
        "pdf.html",
        result=result,
        review=review,
        name=name,
        sizes=sizes,
        problem=problem,
        pins=[pin for pin in pins if pin.value.file == name],
    )


@pages.get("/pdf/<int:number>")
@needs(Role.MARKER)
def pdf_page(number: int) -> Response:
    contents = _chosen_file()[1]
    with site().session.unlocked():
        return Response(pdf_pages.Pdf(contents).page_image(number), mimetype=pdf_pages.MEDIA_TYPE)


@pages.get("/feedback")
@needs(Role.MARKER)
def feedback() -> Response:
    """Show the page that the student will get."""
    owner, session = chosen_result().owner, site().session
    with session.unlocked():
        session.catch_up([owner])
    page = exports.feedback_page(session.record, owner) or abort(404)
    return Response(
        page, mimetype="text/html", headers={"Content-Security-Policy": _FEEDBACK_POLICY}
    )


@pages.get("/repair")
@needs(Role.MARKER)
def editor() -> str:
    """Open a file in the repair editor. By default, open the one with the program's first error."""
    result = chosen_result()
    submission, repair = marked_work(result), review_of(result).override(result.id).repair
    error_file, error_line = _place_of_error(result)
    name = request.args.get("file") or error_file
    if name not in submission.handed_in or not is_text(name, submission.handed_in[name]):
        abort(404)
    return render(
        "repair.html",
        result=result,
        name=name,
        text=escape(repaired_text(submission, repair, name)),
        repair=repair,
        seen=decided_ids(result, "repair", ""),
        error_file=error_file,
        error_line=error_line,
    )


@pages.route("/case", methods=["GET", "POST"])
@needs(Role.MARKER)
def case() -> str:
    """Show one case's run. A POST runs it again."""
    result, session = chosen_result(), site().session
    marked, is_new = review_of(result).marked, request.method == "POST"
    with session.unlocked():
        transcript = stored = marked.transcript(result.id, request.args.get("case", ""))
        if is_new:
            with session.sandbox_in_use():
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
        seen=decided_ids(result, "cases", stored.case.id),
    )


@pages.get("/stdout")
@needs(Role.MARKER)
def stdout() -> Response:
    result = chosen_result()
    marked = review_of(result).marked
    with site().session.unlocked():
        run = _run_of(marked.transcript(result.id, request.args.get("case", "")))
    return Response(run.stdout if run else b"", mimetype="text/plain")


def marked_work(result: SubmissionResult) -> Submission:
    work = site().session.record.work(result.owner)
    return work.details if work else abort(404)


def files_of(submission: Submission) -> Mapping[str, bytes]:
    """Return all the files that were handed in, without reading any of them yet."""
    return ChainMap(submission.documents, submission.handed_in)  # type: ignore[arg-type]


def pdfs_among(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if name.lower().endswith(".pdf"))


def is_text(name: str, contents: bytes) -> bool:
    is_binary = b"\0" in contents and not contents.startswith(BYTE_ORDER_MARKS)
    return not is_binary and not media_type(name, contents)


def media_type(name: str, contents: bytes) -> str | None:
    """Return a picture's or a PDF's type. Any .pdf file counts, so that damage is reported."""
    by_name = PDF if pdfs_among([name]) else None
    return next((kind for start, kind in _TYPES.items() if contents.startswith(start)), by_name)


def prepare_pdfs(results: Iterable[SubmissionResult]) -> None:
    """Convert these students' reports in the background, so that they open at once."""
    for result in results:
        _prepare_once(site().session.record, result.owner, result.attempt)


@functools.lru_cache(maxsize=256)
def _prepare_once(record: Record, owner: Owner, attempt: str) -> None:
    def convert() -> None:
        # Whatever fails here fails again when a marker opens the file, and is shown then.
        with contextlib.suppress(GraderError):
            work = record.work(owner)
            files = files_of(work.details) if work else {}
            for name in pdfs_among(files)[:1]:
                pdf_pages.Pdf(files[name]).page_sizes()

    _converter.submit(convert)


def _chosen_file() -> tuple[str, bytes]:
    name = request.args.get("file", "")
    contents = files_of(marked_work(chosen_result())).get(name)
    return (name, contents) if contents is not None else abort(404)


def _place_of_error(result: SubmissionResult) -> tuple[str, int]:
    """Return the handed-in file and the line at which the program first fails, or ("", 0)."""
    failed = next((case for case in result.cases if case.verdict in _WITH_AN_ERROR), None)
    marked = review_of(result).marked
    with site().session.unlocked(), contextlib.suppress(GraderError):
        submission = marked.submission(result.id) if failed else None
        if failed and submission and (program := submission.program):
            run = _run_of(marked.transcript(result.id, failed.id))
            if run and (frame := place_of_error(run, program)):
                return handed_in_as(frame.file, submission), frame.line
    return "", 0


def handed_in_as(path: str, submission: Submission) -> str:
    """Return the handed-in file that one of a program's files was made from, or "" if none is."""
    assert submission.program
    program, name = submission.program, path.rpartition("/")[2].lower()
    endings = (*program.language.extensions, ".ipynb")

    def likeness(other: str) -> tuple[bool, ...]:
        is_the_same = submission.handed_in[other] == program.files.get(path)
        return (
            is_the_same,
            other.rpartition("/")[2].lower() == name,
            other.lower().endswith(endings),
        )

    return max(sorted(submission.handed_in), key=likeness, default="")


def _run_of(transcript: Transcript) -> Run | None:
    outcome = transcript.outcome
    if isinstance(outcome, BuildFailure):
        return outcome.run
    return outcome if isinstance(outcome, Run) else None


def _start_of(output: bytes) -> str:
    return output[: 4 * markup.MAX_SHOWN_CHARACTERS + 1].decode(errors="backslashreplace")
