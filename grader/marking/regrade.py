"""Answers a request for a regrade from the output folder: one case's run, or the marked files."""

from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from grader.marking.history import read_history
from grader.marking.kept_submissions import load_kept
from grader.marking.marked_assignment import MarkedAssignment, recorded_inputs
from grader.model.results import Results, SubmissionResult
from grader.model.runs import BuildFailure, Run, describe
from grader.reports.console import plain
from grader.reports.explanation import print_finding, print_inputs, print_run
from grader.util.errors import SetupError
from grader.util.files import save
from grader.util.numbers import out_of


def print_case(
    console: Console, folder: Path, results: Results, result: SubmissionResult, case_id: str
) -> None:
    if not result.assignment:
        raise SetupError(f"{result.id} is for no assignment, so it was not run.")
    inputs = recorded_inputs(read_history(folder), result.assignment, folder)
    marked = MarkedAssignment(result.assignment, folder, results, inputs)
    transcript = marked.transcript(marked.submission(result.id), case_id)
    outcome = transcript.outcome
    if outcome is None:
        raise SetupError(
            f"No run of {case_id} is stored for {result.id}. If the course has changed since it "
            "was marked, give `grader run` again."
        )
    for case in (*result.cases, *result.practice):
        if case.id == case_id:
            heading = (
                f"{result.title}  {case.id}  {case.verdict}  {out_of(case.score, case.max_score)}"
            )
            console.print(plain(heading, "bold"))
            for finding in case.findings:
                print_finding(console, finding)
    print_inputs(console, transcript.case)
    run = outcome.run if isinstance(outcome, BuildFailure) else outcome
    print_run(console, transcript.case, transcript.command, run if isinstance(run, Run) else None)
    console.print(plain(f"ending: {describe(outcome)}"))


def extract(folder: Path, result: SubmissionResult, out: Path, *, as_handed_in: bool) -> int:
    """Writes the files into a new or empty folder, and returns how many there are."""
    if out.exists() and any(out.iterdir()):
        raise SetupError(f"{out} is not empty, so nothing was written. Choose another --out.")
    kept = load_kept(folder, result.owner)
    files: Mapping[str, bytes] = kept.handed_in
    if kept.marked and not as_handed_in:
        files = kept.marked
    files = {**kept.documents, **files}
    if not files:
        raise SetupError(f"No file of {result.id} could be read. {result.findings[0].message}")
    root = out.resolve()
    for name in files:
        if not (root / name).resolve().is_relative_to(root):
            raise SetupError(f"A file of {result.id} has a name that would lead out of {out}.")
    for name, contents in files.items():
        save(root / name, contents, durable=False)
    return len(files)
