"""Shows a marker one student's attempts, questions, runs and files, such as for a regrade."""

import json
from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from grader.course.overrides import add_to_entry, is_about_one_attempt
from grader.model.questions import WHOLE_ASSIGNMENT, Kind, Option, Proposal
from grader.model.results import SubmissionResult, points_text
from grader.model.runs import BuildFailure, Run, describe
from grader.record.record import Record
from grader.record.sources import Reading, listing_digest
from grader.reports.console import plain, warn
from grader.reports.explanation import print_finding, print_inputs, print_run
from grader.util.errors import SetupError
from grader.util.files import save, shown_path
from grader.util.text import listed


def warn_if_outdated(record: Record, result: SubmissionResult) -> None:
    """Warn the marker if `grader run` might now give this student another result."""
    name, out = result.assignment, record.folder
    if not name or not (marking := record.markings().get(name)):
        return
    now = marking.sources.as_now(name, out)
    root = Path(now.submissions) if now.submissions else None
    if now.times_digest != marking.sources.times_digest:
        change = "the file of times has changed"
    elif now.people_digest != marking.sources.people_digest:
        change = "people.csv has changed"
    elif result.id in record.outdated(name, now):
        change = "its attempts or decisions, the settings or the cases have changed"
    elif root and root.exists() and now.reading and _is_touched(root, now.reading, out):
        change = f"some file in {shown_path(root)} has changed"
    else:
        return
    warn(f"This result may be out of date, as {change} since. Run `grader run` again.")


def print_attempts(console: Console, record: Record, result: SubmissionResult) -> None:
    """Print the name of the attempt that was marked, and list any others."""
    console.print(
        plain(f"  This is attempt {result.attempt}. In a decision, write about: {result.attempt}")
    )
    attempts = record.attempts(result.assignment, result.id).get(result.id, [])
    for attempt in attempts if len(attempts) > 1 else ():
        console.print(plain(f"    {attempt.details.attempt}  {attempt.summary}", "dim"))


def print_questions(console: Console, result: SubmissionResult) -> None:
    """Print each open question, with the decision to write for each of its answers."""
    for question in result.questions:
        cases = f" ({listed(list(question.cases))})" if question.cases else ""
        console.print(plain(f"  ? {question.title}{cases}", "yellow"))
        about = result.attempt
        if question.kind is Kind.ASSIGNMENT:
            console.print(plain(f"      Answer it under {WHOLE_ASSIGNMENT}, in place of an id."))
            about = ""
        for option in question.options:
            if option.decisions:
                console.print(plain(f"      {option.label}:", "dim"))
            for line in _as_yaml(option, about):
                console.print(plain(f"        {line}", "dim"))


def print_case(console: Console, record: Record, result: SubmissionResult, case_id: str) -> None:
    """Print one case's input, its command, the expected output and all that the program printed."""
    # This loads the course, which takes far longer than showing a result.
    from grader.marking.marked_assignment import MarkedAssignment

    if not result.assignment:
        raise SetupError(f"{result.id} is for no assignment, so it was not run.")
    transcript = MarkedAssignment(result.assignment, record).transcript(result.id, case_id)
    outcome = transcript.outcome
    if outcome is None:
        raise SetupError(
            f"No run of {case_id} is stored for {result.id}. If the course has changed since it "
            "was marked, run `grader run` again."
        )
    for case in (*result.cases, *result.practice):
        if case.id == case_id:
            points = points_text(case)
            console.print(plain(f"{result.title}  {case.id}  {case.verdict}  {points}", "bold"))
            for finding in case.findings:
                print_finding(console, finding)
    print_inputs(console, transcript.case)
    run = outcome.run if isinstance(outcome, BuildFailure) else outcome
    print_run(console, transcript.case, transcript.command, run if isinstance(run, Run) else None)
    console.print(plain(f"ending: {describe(outcome)}"))


def extract(record: Record, result: SubmissionResult, out: Path, *, as_handed_in: bool) -> int:
    """Write a student's files into a new or empty folder, and return how many there are."""
    if out.exists() and any(out.iterdir()):
        raise SetupError(f"{out} is not empty, so nothing was written. Choose another --out.")
    work = record.work(result.owner)
    if not work or not work.has_files:
        raise SetupError(f"{record.folder} holds no copy of this work. Run `grader run` to add it.")
    code: Mapping[str, bytes] = work.details.handed_in
    if work.program and not as_handed_in:
        code = work.program.files
    # Every file is read, and so checked for damage, before any is written.
    files = {**work.details.documents, **code}
    if not files:
        raise SetupError(f"No file of {result.id} could be read. {result.findings[0].message}")
    root = out.resolve()
    for name in files:
        if not (root / name).resolve().is_relative_to(root):
            raise SetupError(f"A file of {result.id} has a name that would lead out of {out}.")
    for name, contents in files.items():
        save(root / name, contents, durable=False)
    return len(files)


def _is_touched(root: Path, reading: Reading, out: Path) -> bool:
    return listing_digest(root, out) != reading.listing_digest


def _as_yaml(option: Option, attempt: str) -> list[str]:
    """Return the lines to put under a student's id. Their values are JSON, which is YAML too."""
    entry: dict[str, object] = {}
    for key, part, given in option.decisions:
        fields = dict(given)
        if option.reason:
            fields["reason"] = option.reason
        if attempt and is_about_one_attempt(key, fields):
            fields["about"] = attempt
        add_to_entry(entry, Proposal(key, part, fields))
    return [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
