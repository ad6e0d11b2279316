"""Defines the commands that set up a course, improve its cases and pack it for others."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.cli.options import find_config_file, find_files, open_context
from grader.util.errors import GraderError, SetupError

if TYPE_CHECKING:
    from pathlib import Path

    from grader.authoring.audit import Audit
    from grader.authoring.starter import FirstCases
    from grader.marking.context import Context

_MAX_PROMPTS_SHOWN = 20


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option(
    "--assignment", metavar="NAME", help="The name of the assignment to start with, or to add."
)
@click.option(
    "--reference",
    type=options.EXISTING,
    metavar="PROGRAM",
    help="Your solution to the assignment, as a source file or a folder.",
)
@click.option(
    "--from",
    "package",
    type=options.EXISTING,
    metavar="PACKAGE",
    help="A Kattis problem package to make the assignment from, as a folder or a zip.",
)
@click.option(
    "--checker",
    type=options.EXISTING,
    metavar="FILE",
    help="With --from, a Python checker to use in place of the package's output validator.",
)
@click.option(
    "--schemas",
    is_flag=True,
    help="Only write the schemas with which an editor checks the course's YAML files, or bring "
    "them up to date.",
)
@options.seed
@options.sandbox
def init(
    folder: Path,
    assignment: str | None,
    reference: Path | None,
    package: Path | None,
    checker: Path | None,
    schemas: bool,
    seed: int,
    sandbox: str,
) -> None:
    """Start a course, or add an assignment to one.

    DIR is the course's folder. A new course gets a short `config.yaml`, a folder for submissions,
    and test cases.

    For an assignment of your own, use `--assignment` with `--reference`, or use `--from`. For a
    packaged assignment, use `--assignment three-digits` or `--assignment eight-puzzle`, and new
    hidden test cases are generated for your course. With none of these options, the course gets
    both packaged assignments.
    """
    from grader.authoring.editor_schemas import SCHEMAS_FOLDER, update_schemas
    from grader.authoring.new_assignment import existing_config
    from grader.authoring.starter import add_own_assignment, add_packaged_assignments
    from grader.reports.console import say, warn

    if package and reference:
        raise click.UsageError("A package has its own solutions, so leave out --reference.")
    if checker and not package:
        raise click.UsageError(
            "--checker needs --from. For any other assignment, set checker in config.yaml."
        )
    if schemas and (assignment or reference or package):
        raise click.UsageError("--schemas adds no assignment, so use it by itself.")
    config = existing_config(folder)
    if schemas:
        if not config:
            raise SetupError(
                f"{folder} has no config.yaml. To start a course, leave out --schemas."
            )
        update_schemas(folder)
        say(f"Wrote the schemas in {folder / SCHEMAS_FOLDER}.")
        return
    if package:
        from grader.authoring.kattis.importer import import_package

        imported = import_package(folder, package, assignment, checker, sandbox)
        assignment = imported.name
        for caution in imported.cautions:
            warn(caution)
        say(f"Imported {assignment}.")
        for sentence in imported.summary:
            say(f"  {sentence}")
    elif reference:
        if not assignment:
            raise click.UsageError("--reference needs --assignment, to name your assignment.")
        first = add_own_assignment(folder, assignment, reference, sandbox)
        _print_first_cases(first, folder / "testcases" / assignment / "public.yaml")
    else:
        click.echo("Choosing hidden test cases that catch every known mistake.", err=True)
        add_packaged_assignments(folder, seed, assignment)
    submissions = folder / "submissions"
    done = f"Added {assignment} to the course" if config else "Started a course"
    say(f"{done}. The settings are in {config or folder / 'config.yaml'}.")
    say(f"Put each student's work in {submissions / (assignment or 'ASSIGNMENT')}.")
    say(f"Then run: grader run {submissions}")


def _print_first_cases(first: FirstCases, cases: Path) -> None:
    """Tell the teacher what is in a new assignment's file of cases, and what to write there."""
    from grader.reports.console import say
    from grader.util.text import listed

    if first.has_a_case:
        say(f"{cases} has one test case, with a made-up input. Replace it with your own.")
    elif first.functions:
        say(f"The reference is a module of functions: {listed(first.functions)}.")
        say(f"Write test cases that call them in {cases}, which shows how.")
    else:
        say(f"The reference answers none of our made-up inputs. Write a test case in {cases}.")


@click.command()
@options.config
@options.sandbox
def doctor(config: Path | None, sandbox: str) -> None:
    """Check that everything is ready for marking.

    It checks the course's files, the sandbox and each language, and usually builds and runs no
    program. The exception is an assignment that ignores prompts, such as "Enter a number:". Your
    solution is then run, to show you which of its output would be ignored.

    Exits with 1 if a language can't be run, unless that language is optional. Exits with 2 if the
    course or the sandbox can't be used.
    """
    from grader.assignments.registry import default_registry
    from grader.reports.console import ProgressDisplay, make_console, say
    from grader.sandbox.base import ready_toolchain
    from grader.util.errors import SandboxError
    from grader.util.text import counted

    context = open_context(find_files(None, config), sandbox=sandbox)
    course = context.course
    for name, exercise in course.exercises.items():
        # Every course has the packaged assignments, whether or not it uses them.
        if not exercise.cases and name in default_registry().named:
            continue
        hidden = sum(case.hidden for case in exercise.cases)
        say(f"  {name}: {counted(len(exercise.cases), 'run')}, {hidden} of them hidden")
        _print_ignored_output(context, name)
    chosen = context.sandbox
    all_usable = True
    for name, language in course.accepted_languages.items():
        try:
            if chosen.is_prepared(language):
                toolchain = ready_toolchain(chosen, language, ProgressDisplay(make_console()))
                say(f"  ✓ {name}: {toolchain.version}")
            else:
                say(f"  - {name}: its image will be built when a submission needs it")
        except SandboxError as error:
            if language.optional:
                say(f"  - {name}: optional, and not ready: {error}")
            else:
                say(f"  ✗ {name}: {error}")
                all_usable = False
    sys.exit(0 if all_usable else 1)


@click.command()
@click.argument("assignment")
@click.argument("group")
@click.argument("file", type=options.FILE)
@options.config
def solve(assignment: str, group: str, file: Path, config: Path | None) -> None:
    """Print the right answer to one puzzle.

    ASSIGNMENT is a packaged assignment, and FILE holds the puzzle. GROUP is the strategy that a
    student's program gets as its first argument, as in `grader solve three-digits A sample.txt`.
    """
    from grader.authoring.solve import solve_file

    click.echo(solve_file(find_config_file(config), assignment, group, file))


@click.command()
@options.assignment
@options.config
@options.cases
@options.sandbox
def audit(assignment: str | None, config: Path | None, cases: Path | None, sandbox: str) -> None:
    """Check that the test cases catch the known mistakes.

    A known mistake is a wrong program that should lose marks. Each is tried on your test cases.

    Exits with 1 if it finds any of these: a known mistake that no test case catches; a part of the
    answer that a program could get right by guessing; a fault in your solution, such as an answer
    that changes from run to run; or an exception in your script for judging output (`checker`).
    """
    from dataclasses import replace

    from grader.authoring.audit import audit as audit_cases
    from grader.reports.console import say
    from grader.util.errors import UnsoundKeyError

    context = open_context(find_files(None, config, cases), assignment, sandbox)
    is_sound = True
    for name in [assignment] if assignment else context.course.in_use:
        try:
            exercise = context.with_keys(context.course, [name]).exercises[name]
            context.require_some_work(name, exercise.cases)
            context.programs(name).confirm_answers_will_last(exercise.cases)
        except UnsoundKeyError as error:
            say("")
            say(f"{name} can't be marked yet.")
            for line in str(error).splitlines():
                say(f"  {line}")
            is_sound = False
            continue
        plug_in = context.course.assignments[name]
        exercise = replace(exercise, cases=context.with_mistakes(name, exercise.cases))
        found = audit_cases(exercise, plug_in.authoring)
        _print_audit(name, len(exercise.cases), found)
        _print_ignored_output(context, name)
        questions = {own.code: own for own in plug_in.open_questions(exercise.cases)}
        for question in questions.values():
            say(f"  {question.evidence[0].message}")
            say("    `grader run` will ask whether that matters, unless you set `ignore`.")
        is_sound = is_sound and found.is_sound and not questions
    sys.exit(0 if is_sound else 1)


def _print_ignored_output(context: Context, name: str) -> None:
    """List the reference's prompts that are not marked, in case one is really an answer."""
    from grader.reports.console import say

    cases, programs = context.course.exercises[name].cases, context.programs(name)
    if ignored := context.course.assignments[name].ignored_output(cases, programs):
        say("  These prompts of the reference are not marked. Check that none is an answer:")
    for text in ignored[:_MAX_PROMPTS_SHOWN]:
        say(f"    {text}")
    if ignored[_MAX_PROMPTS_SHOWN:]:
        say(f"    and {len(ignored) - _MAX_PROMPTS_SHOWN:,} more")


def _print_audit(name: str, runs: int, found: Audit) -> None:
    from grader.reports.console import say
    from grader.util.text import counted

    say("")
    if found.mistakes:
        caught = f"{found.mistakes - len(found.uncaught)} of {found.mistakes}"
        say(f"{name}: {caught} known mistakes are caught, by {counted(runs, 'run')}.")
    else:
        say(f"{name} has {counted(runs, 'run')}, and no `mistakes` in config.yaml to try on them.")
    repeats = [f"{hidden} = {public}" for hidden, public in found.repeats.items()]
    redundant = [
        f"{name} has the same answer as {', '.join(twins)}"
        for name, twins in sorted(found.redundant.items())
    ]
    sections = {
        "The checker can't judge what these mistakes print, so fix it first": found.unjudged,
        "No case catches these mistakes. `grader generate` makes some that do": found.uncaught,
        "A program could guess these. `grader generate` makes cases that stop it": found.guessable,
        "The handout is silent, so these cases accept several answers": found.ambiguous,
        "These hidden cases repeat public ones. Change the input, or remove them": repeats,
        "These add nothing to another case. Change the input, or remove them": redundant,
    }
    for heading, items in sections.items():
        if items:
            say(f"  {heading}:")
        for item in items:
            say(f"    {item}")


@click.command()
@click.option(
    "--assignment", metavar="NAME", required=True, help="The assignment to write test cases for."
)
@options.seed
@click.option(
    "--count",
    type=click.IntRange(1, 500),
    help="How many test cases to write.  [default: chosen by the assignment]",
)
@click.option(
    "--public", is_flag=True, help="Make the test cases public, so that students can see them."
)
@click.option("--out", type=options.NEW_FILE, help="The file to write.  [default: standard output]")
@options.config
@options.sandbox
def generate(
    assignment: str,
    seed: int,
    count: int | None,
    public: bool,
    out: Path | None,
    config: Path | None,
    sandbox: str,
) -> None:
    """Write new test cases that catch the known mistakes.

    The new cases are hidden unless you add `--public`, and none of them repeats a public case. An
    assignment of your own needs a `generator` in `config.yaml`.
    """
    from grader.authoring.generate import generate as generate_cases
    from grader.course.files import CourseFiles
    from grader.course.location import find_cases
    from grader.marking.context import Context
    from grader.reports.console import warn
    from grader.util.files import save

    if out and out.exists():
        raise SetupError(f"{out} is there already. Remove it first, or name another file.")
    config = find_config_file(config)
    context = Context(
        CourseFiles(config, find_cases(config)), sandbox, quiet=True, inputs_only=True
    )
    context.course.require_assignment(assignment)
    generated = generate_cases(context, assignment, seed, count, hidden=not public)
    if out:
        save(out, generated.text.encode(), private=not public)
        click.echo(f"Wrote {out}.")
    else:
        click.echo(generated.text, nl=False)
    if count and generated.runs < count:
        warn(f"Only {generated.runs} different cases were found.")
    if generated.uncaught:
        warn(f"These cases don't catch {', '.join(generated.uncaught)}. Try a larger --count.")


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@click.option(
    "--seconds",
    type=click.FloatRange(min=1),
    default=25,
    show_default=True,
    help="Stop starting new runs after this many seconds.",
)
@options.seed
@options.config
@options.cases
@options.overrides
@options.sandbox
def hunt(
    submission: Path,
    assignment: str | None,
    seconds: float,
    seed: int,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    sandbox: str,
) -> None:
    """Look for a small test case that a program gets wrong.

    SUBMISSION is a folder, a zip or a source file. It is run on random inputs, and the smallest one
    that it fails is printed as a test case for you to keep.

    Exits with 1 if it finds one.
    """
    import shlex

    from grader.authoring import hunt as hunting
    from grader.authoring.drafts import as_yaml
    from grader.course.location import HandedIn
    from grader.intake.cohort import read_one
    from grader.marking.class_list import drop_unused_assignments
    from grader.reports.console import ProgressDisplay, make_console, say
    from grader.reports.explanation import print_finding, print_inputs
    from grader.reports.voice import finding_for_marker
    from grader.util.text import counted

    files = find_files(HandedIn(submission), config, cases, overrides)
    context = open_context(files, assignment, sandbox, [submission])
    course = context.course
    read = read_one(submission, course.reader, assignment, course.in_use)
    if not (runnable := course.runnable(read)) or not read.assignment:
        raise GraderError(read.cause.message)
    drop_unused_assignments(course, [read])
    with ProgressDisplay(make_console(stderr=True)) as progress:
        found = hunting.hunt(context, runnable, seed, seconds, progress)

    if found.misformatted:
        say(f"The format was wrong in {counted(found.misformatted, 'run')}. See `grader check`.")
    if not (trial := found.counterexample):
        say(f"No wrong answer in {counted(found.runs, 'run')}.")
        return
    console = make_console()
    say(f"After {counted(found.runs, 'run')}, this is the smallest case that it fails.")
    print_inputs(console, trial.case)
    say("")
    cause = trial.findings[0]
    code = f"perhaps {cause.code}" if cause.tentative else cause.code
    arguments = f"With {shlex.join(trial.case.arguments)}" if trial.case.arguments else "Its result"
    say(f"{arguments}: {trial.verdict} ({code})")
    for finding in trial.findings:
        print_finding(console, finding_for_marker(finding))
    click.echo("\nTo keep it as a case:\n")
    kept = {"name": f"{hunting.NAME}-{seed}", **trial.draft.fields}
    click.echo(as_yaml(read.assignment, [kept]), nl=False)
    sys.exit(1)


@click.command()
@click.option(
    "--out",
    type=options.NEW_FILE,
    default="check.pyz",
    show_default=True,
    help="The file to write.",
)
@options.config
@options.cases
@options.sandbox
def kit(out: Path, config: Path | None, cases: Path | None, sandbox: str) -> None:
    """Build the checker that you give to students.

    The checker is one Python file, with which students try their work on the public test cases. It
    holds no solution and no hidden test case.
    """
    from grader.bundles.kit.builder import build_kit
    from grader.bundles.packing import is_packed
    from grader.reports.console import say
    from grader.util.files import require_replaceable, save, shown_path

    require_replaceable(out, lambda path: is_packed(path.read_bytes()))
    built = build_kit(open_context(find_files(None, config, cases), sandbox=sandbox))
    save(out, built.contents, private=False)
    say(f"Wrote {out}. Students run: python {out.name} THEIR.zip")
    if built.unmeasured:
        say(
            f"No sandbox is ready for {', '.join(built.unmeasured)}, so the kit takes the versions "
            "and libraries from the settings. Build the kit again when the sandbox is ready."
        )
    for path in built.readable:
        say(f"Students can read the checker {shown_path(path)}, so keep solutions out of it.")


@click.command()
@click.option(
    "--out",
    type=options.NEW_FILE,
    default="autograder.zip",
    show_default=True,
    help="The file to write.",
)
@options.assignment
@options.config
@options.cases
@click.option(
    "--hidden-visibility",
    type=click.Choice(["after_published", "after_due_date", "hidden"]),
    default="after_published",
    show_default=True,
    help="When students see their marks on the hidden test cases.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(min=0.1, max=24 * 60),
    default=10,
    show_default=True,
    help="The autograder's timeout in minutes, as you have set it on Gradescope.",
)
@click.option(
    "--memory-mb",
    type=click.IntRange(min=1),
    default=768,
    show_default=True,
    help="The autograder's memory in megabytes, as you have set it on Gradescope.",
)
@options.sandbox
def gradescope(
    out: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    hidden_visibility: str,
    minutes: float,
    memory_mb: int,
    sandbox: str,
) -> None:
    """Build an autograder to upload to Gradescope.

    The zip holds the hidden test cases, so keep it from students.
    """
    from grader.bundles.gradescope.budget import Budget
    from grader.bundles.gradescope.builder import build_autograder, is_an_autograder
    from grader.reports.console import say, warn
    from grader.util.files import require_replaceable, save

    require_replaceable(out, lambda path: is_an_autograder(path.read_bytes()))
    context = open_context(find_files(None, config, cases), assignment, sandbox)
    if not assignment and len(context.course.in_use) > 1:
        warn("Without --assignment, each student's main file decides which assignment is marked.")
    budget = Budget(minutes, memory_mb)
    save(out, build_autograder(context, assignment, hidden_visibility, budget, warn))
    say(f"Wrote {out}. Keep it from students: it holds the hidden cases.")
