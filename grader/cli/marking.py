"""Defines the commands that mark work, and that show and export the marks."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.cli.options import find_files, open_context

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submissions", type=options.EXISTING)
@options.assignment
@options.config
@options.cases
@options.overrides
@click.option(
    "--times", type=options.FILE, help="A CSV or .xlsx file that says when each student handed in."
)
@options.lms
@click.option(
    "--out",
    type=options.FOLDER,
    default="results",
    show_default=True,
    help="The folder to write the results in.",
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="How many programs to run at once.  [default: one for each core]",
)
@click.option("--fresh", is_flag=True, help="Run every program again, and ignore the stored runs.")
@click.option(
    "--replace",
    is_flag=True,
    help="Forget the assignment's earlier attempts, results and options in the output folder.",
)
@click.option(
    "--add",
    is_flag=True,
    help="Add these submissions to the class that is already in the output folder.",
)
@options.sandbox
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run the programs on the Dask cluster whose scheduler has this address.",
)
def run(
    submissions: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    times: Path | None,
    lms: str | None,
    out: Path,
    jobs: int | None,
    fresh: bool,
    replace: bool,
    add: bool,
    sandbox: str,
    scheduler: str | None,
) -> None:
    """Mark a class's submissions.

    SUBMISSIONS is a folder of students' work, or a download from a course system such as Moodle or
    Canvas, zipped or not. When you run it again, only the programs and test cases that have changed
    are run.

    Exits with 0 when the marks are safe to import, however low they are. Exits with 1 if a question
    needs your decision, if the grader failed on a submission, or if there is a deadline but nothing
    says when the work was handed in.
    """
    from grader.course.location import HandedIn
    from grader.marking.run import RunOptions, mark_class
    from grader.reports.cohort_table import print_changes, print_cohort
    from grader.reports.console import make_console, say

    if add and replace:
        raise click.UsageError("--add and --replace can't be used together. Choose one.")
    marked = mark_class(
        find_files(HandedIn(submissions, is_a_cohort=True), config, cases, overrides),
        RunOptions(
            submissions=submissions,
            out=out,
            assignment=assignment,
            times=times,
            lms=lms,
            sandbox=sandbox,
            jobs=jobs,
            scheduler=scheduler,
            fresh=fresh,
            replace=replace,
            add=add,
            config_given=bool(config),
            cases_given=bool(cases),
        ),
    )
    print_cohort(make_console(), marked.results)
    print_changes(make_console(), marked.results, marked.earlier)
    say("")
    for name in marked.results.other_downloads:
        say(f"The earlier results for {name} are kept.")
    say(f"Open {out / 'index.html'}. Beside it are marks.csv, results.json and feedback/.")
    sys.exit(1 if marked.results.needs_a_person else 0)


def _share(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    """Read the value of --share, such as `1/2`, as two numbers."""
    number, _, parts = text.partition("/")
    if not (number.isdecimal() and parts.isdecimal() and 1 <= int(number) <= int(parts)):
        raise click.BadParameter("Write it as K/N, such as 1/2 for the first of two markers.")
    return int(number), int(parts)


@click.command()
@options.results
@click.option(
    "--marker",
    metavar="NAME",
    help="Your name, which is given to your file of decisions.  [default: your login name]",
)
@click.option(
    "--share",
    metavar="K/N",
    default="1/1",
    callback=_share,
    help="Split the class among N markers, and show only share number K.  [default: the whole "
    "class]",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port to listen on.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and don't open a browser.")
def review(
    results_folder: Path, marker: str | None, share: tuple[int, int], port: int, no_browser: bool
) -> None:
    """Answer questions and mark reports in your browser.

    The grader asks a question when it can't be sure of a mark. Each decision that you make is saved
    at once in `overrides/NAME.yaml`, and the marks and the feedback are updated to match. Press
    Ctrl+C when you have finished.
    """
    import getpass

    from grader.review.server import serve

    serve(results_folder, marker or getpass.getuser(), share, port, opens_browser=not no_browser)


@click.command()
@click.argument("submission_id", metavar="ID")
@options.assignment
@options.results
@click.option(
    "--case",
    "case_id",
    metavar="CASE",
    help="Show this test case in full: its input, its command, the right output and the student's.",
)
@click.option(
    "--for-student",
    is_flag=True,
    help="Leave out anything that would give away a hidden test case.",
)
def show(
    submission_id: str,
    assignment: str | None,
    results_folder: Path,
    case_id: str | None,
    for_student: bool,
) -> None:
    """Explain one student's mark.

    ID is the submission's id or the student's name. Any open questions are listed too, each with
    the lines to put in `overrides.yaml` to answer it.
    """
    from grader.marking import show as showing
    from grader.record.folder import open_record, results_of
    from grader.reports.console import make_console
    from grader.reports.explanation import print_submission
    from grader.reports.redaction import for_student as redacted
    from grader.reports.voice import for_marker

    console = make_console()
    with open_record(results_folder) as record:
        found = results_of(record, submission_id, assignment)
        for result in found:
            showing.warn_if_outdated(record, result)
        found = list(map(redacted if for_student else for_marker, found))
        if case_id is not None:
            with_it = [r for r in found if any(c.id == case_id for c in (*r.cases, *r.practice))]
            if for_student and not with_it:
                raise click.UsageError("That is not a case that this student may see.")
            for result in with_it or found[:1]:
                showing.print_case(console, record, result, case_id)
            return
        for result in found:
            print_submission(console, result)
            if not for_student:
                showing.print_attempts(console, record, result)
                showing.print_questions(console, result)


@click.command()
@click.argument("submission_id", metavar="ID")
@click.option(
    "--out",
    type=options.FOLDER,
    required=True,
    help="The folder to copy into. It must be new or empty.",
)
@options.assignment
@options.results_only
@click.option(
    "--as-handed-in",
    is_flag=True,
    help="Copy the originals, as they were before any renaming, conversion or repair.",
)
def extract(
    submission_id: str, out: Path, assignment: str | None, results_folder: Path, as_handed_in: bool
) -> None:
    """Copy one student's marked files into a folder.

    ID is the submission's id or the student's name. Their documents, such as a report, are copied
    too.
    """
    from grader.marking.show import extract as extract_files
    from grader.record.folder import open_record, results_of
    from grader.reports.console import say
    from grader.util.text import counted

    with open_record(results_folder) as record:
        result, *others = results_of(record, submission_id, assignment)
        if others:
            raise click.UsageError(
                "That student has work for several assignments. Choose one with --assignment."
            )
        count = extract_files(record, result, out, as_handed_in=as_handed_in)
    say(f"Wrote {counted(count, 'file')} to {out}.")


@click.command()
@click.argument("file", type=options.FILE)
@options.results_only
@options.assignment
@click.option(
    "--column",
    metavar="NAME",
    help="The title of the column to fill in. You can leave out the id that the course system "
    "adds to it.",
)
@click.option(
    "--out", type=options.NEW_FILE, required=True, help="The file to write, which you then import."
)
@click.option(
    "--groups",
    type=options.FILE,
    help="A CSV file with the columns group and member, so that each member gets their team's "
    "mark.",
)
@click.option(
    "--points",
    type=click.FloatRange(0, 1e6, min_open=True),
    help="Scale the marks to be out of this many points.  [default: what the gradebook says]",
)
@click.option(
    "--id-column",
    metavar="NAME",
    help="The title of the column that holds students' ids.  [default: the one that matches best]",
)
@click.option(
    "--sheet",
    metavar="NAME",
    help="The sheet to use in a workbook.  [default: the one that matches]",
)
@options.lms
def gradebook(
    file: Path,
    results_folder: Path,
    assignment: str | None,
    column: str | None,
    out: Path,
    groups: Path | None,
    points: float | None,
    id_column: str | None,
    sheet: str | None,
    lms: str | None,
) -> None:
    """Put the marks into a copy of your gradebook.

    FILE is a gradebook that you exported from a course system, or any class list in CSV or .xlsx.
    One column is filled in, and the result is written to a new file for you to import.

    Exits with 1 if some mark could not be entered.
    """
    from fractions import Fraction

    from grader.lms.remarks import Remark
    from grader.marking.export import GradebookOptions, fill_gradebook
    from grader.reports.console import say, warn
    from grader.util.numbers import rounded
    from grader.util.text import counted, printable

    filled = fill_gradebook(
        GradebookOptions(
            file=file,
            results_folder=results_folder,
            out=out,
            assignment=assignment,
            column=column,
            id_column=id_column,
            groups=groups,
            sheet=sheet,
            lms=lms,
            points=Fraction(str(points)) if points else None,
        ),
        options.ask_about_lateness if sys.stdin and sys.stdin.isatty() else None,
    )
    filling = filled.filling
    if filled.is_a_new_column:
        say(f"No column was titled {filled.column_title}, so one was added.")
    marks = f"{counted(len(filling.filled), 'mark')} out of {rounded(filled.points)}"
    say(f"Wrote {marks} under {filled.column_title} in {out}.")
    for remark in (remark for remark in Remark if remark in filling.remarks):
        say(f"{remark} ({len(filling.remarks[remark])}):")
        click.echo("\n".join(f"  {printable(who)}" for who in filling.remarks[remark]))
    for warning in filled.warnings:
        warn(warning)
    sys.exit(1 if any(remark.is_unfinished for remark in filling.remarks) else 0)


@click.command()
@options.results_only
@options.assignment
@click.option(
    "--out",
    type=options.NEW_FILE,
    required=True,
    help="The zip file to write, which you then upload.",
)
def feedback(results_folder: Path, assignment: str | None, out: Path) -> None:
    """Zip the feedback for uploading to a course system.

    The zip is laid out for the course system that the submissions were downloaded from.

    Exits with 1 if some student is left out.
    """
    from grader.marking.export import pack_feedback
    from grader.reports.console import say, warn
    from grader.util.text import counted

    report = pack_feedback(results_folder, assignment, out)
    for warning in report.warnings:
        warn(warning)
    say(f"Wrote {counted(report.packed, 'file')} for {report.system} in {out}.")
    say(report.how_to_upload)
    for heading, people in (
        ("Their marks are not final, so they get nothing yet", report.waiting),
        (f"Left out, because {report.system} can't deliver their feedback", report.unreachable),
    ):
        if people:
            say(f"{heading} ({len(people)}):")
        for who in people:
            say(f"  {who}")
    sys.exit(1 if report.waiting or report.unreachable else 0)


@click.command()
@options.results_only
@click.option("--out", type=options.NEW_FILE, required=True, help="The CSV file to write.")
def term(results_folder: Path, out: Path) -> None:
    """Add up each student's total for the term.

    The file that it writes has each student's marks, the free late days that they used, and their
    weighted total.

    Exits with 1 if some total is left blank, as when a submission still needs a decision.
    """
    from grader.marking.term_export import write_term
    from grader.reports.console import say, warn
    from grader.util.text import counted, listed

    table = write_term(results_folder, out)
    for notice in table.notices:
        warn(notice)
    blank = sum(row.total is None for row in table.rows)
    say(f"Wrote {counted(len(table.rows), 'student')} in {out}.")
    if blank:
        say(f"Totals left blank, because they are not final yet ({blank:,}):")
    for reason, ids in table.students_by_reason().items():
        who = "Everyone" if len(ids) == len(table.rows) > 1 else listed(ids, most=20)
        say(f"  {who}: {reason}")
    sys.exit(1 if blank else 0)


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@options.config
@options.cases
@options.overrides
@click.option(
    "--only",
    metavar="CASE",
    help="Run only this test case, given as NAME or NAME/GROUP, and show all of its output.",
)
@click.option(
    "--wait",
    is_flag=True,
    help="Give every test case its whole time limit, even if the program hangs.",
)
@click.option(
    "--json",
    "json_file",
    type=options.NEW_FILE,
    help="Also write the result to this file, as JSON.",
)
@click.option(
    "--junit",
    "junit_file",
    type=options.NEW_FILE,
    help="Also write the result to this file, as JUnit XML.",
)
@options.sandbox
def check(
    submission: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    only: str | None,
    wait: bool,
    json_file: Path | None,
    junit_file: Path | None,
    sandbox: str,
) -> None:
    """Try one submission on the public test cases.

    SUBMISSION is a folder, a zip or a source file. This makes the same checks as the students'
    checker, including whether the files are named and packed as the handout asks.

    Exits with 1 if a test case other than a bonus fails, if a packaging rule is broken, or if the
    program uses a forbidden name.
    """
    from grader.course.location import HandedIn
    from grader.marking.check import Request
    from grader.marking.check import check as check_submission

    files = find_files(HandedIn(submission), config, cases, overrides)
    context = open_context(files, assignment, sandbox, [submission])
    again = ["grader", "check", str(submission)]
    given = {"assignment": assignment, "config": config, "cases": cases}
    for option, value in given.items():
        again += [f"--{option}", str(value)] if value else []
    for path in overrides:
        again += ["--overrides", str(path)]
    request = Request(
        submission,
        again,
        assignment,
        only,
        wait,
        json_file,
        junit_file,
        searches_for_hints=not only,
    )
    is_ready = check_submission(
        request, context.course, lambda: context.pool, context.ready_to_mark
    )
    sys.exit(0 if is_ready else 1)


@click.command()
@click.argument("submissions", type=options.EXISTING)
@click.option(
    "--out", type=options.FOLDER, default="results", show_default=True, help="Where the files go."
)
@options.assignment
@options.lms
@options.config
@options.cases
@options.overrides
@click.option("--past", type=options.EXISTING, multiple=True, help="Earlier classes' submissions.")
@click.option(
    "--starter",
    type=options.EXISTING,
    multiple=True,
    help="Code that students were given: a file, a notebook, a folder or a zip.",
)
@click.option(
    "--results",
    "results_folder",
    type=options.EXISTING_FOLDER,
    help="What `grader run` wrote, to compare wrong answers too.  [default: --out, or results]",
)
def similarity(
    submissions: Path,
    out: Path,
    assignment: str | None,
    lms: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    past: tuple[Path, ...],
    starter: tuple[Path, ...],
    results_folder: Path | None,
) -> None:
    """List the SUBMISSIONS that may have been copied. It runs nothing, and changes no mark."""
    from grader.course.location import HandedIn
    from grader.reports.console import say
    from grader.similarity import compare
    from grader.util.text import counted

    files = find_files(HandedIn(submissions, is_a_cohort=True), config, cases, overrides)
    pairs = compare.compare_class(
        open_context(files, assignment),
        compare.SimilarityOptions(
            submissions=submissions,
            out=out,
            assignment=assignment,
            lms=lms,
            past=past,
            starter=starter,
            results_folder=results_folder,
        ),
    )
    compare.write_similarity(pairs, out)
    say(f"Wrote {counted(len(pairs), 'pair')} in {out / compare.CSV_NAME}.")
    say(f"Open {out / compare.PAGE_NAME}.")
