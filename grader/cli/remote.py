"""Defines the commands that fetch work from a course system, and post the marks back."""

from __future__ import annotations

import functools
import os
import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    from grader.marking.push import Plan
    from grader.reports.console import ProgressDisplay

_TOKEN_VARIABLE = "GRADER_LMS_TOKEN"


@click.command()
@click.argument("address", required=False)
@options.assignment
@options.config
def pull(address: str | None, assignment: str | None, config: Path | None) -> None:
    """Fetch new work from Moodle or Canvas.

    ADDRESS is the web address of the assignment's page. It is remembered, so you need it only the
    first time. The work is saved in the course's `submissions` folder. Your access token is read
    from the variable `GRADER_LMS_TOKEN`, or else you are asked for it.

    Exits with 1 if some work could not be fetched.
    """
    from grader.course.files import SUBMISSIONS_NAME
    from grader.course.loading import load_course
    from grader.marking import pull as pulling
    from grader.reports.console import say, warn
    from grader.util.files import shown_path
    from grader.util.text import counted

    files = options.find_files(None, config)
    course = load_course(files.config, files.cases, (), inputs_only=True)
    submissions = files.config.resolve().with_name(SUBMISSIONS_NAME)
    token_for, has_failed = functools.cache(_token_for), False
    for name, page in pulling.choose(course, submissions, address, assignment).items():
        token_for(page.match["root"])
        with _progress() as progress:
            pulled = pulling.pull(
                page, submissions / name, course.exercises[name], token_for, progress
            )
        say(
            f"Fetched {counted(pulled.attempts, 'new attempt')} at {pulled.title} into "
            f"{shown_path(submissions / name)}. It has {counted(pulled.with_work, 'submission')}."
        )
        _list_people(
            {
                "Not handed in yet, because the work is a draft or was reopened": pulled.drafts,
                "Excused": pulled.excused,
                "Could not be fetched. Run `grader pull` again": pulled.failures,
            }
        )
        for warning in pulled.warnings:
            warn(warning)
        has_failed |= bool(pulled.failures)
    sys.exit(1 if has_failed else 0)


@click.command()
@options.results_only
@options.assignment
@click.option("--yes", is_flag=True, help="Send the changes without asking.")
def push(results_folder: Path, assignment: str | None, yes: bool) -> None:
    """Post the marks and feedback to Moodle or Canvas.

    They go to the assignment that `grader pull` fetched the work from. The command lists what would
    change and asks you first. It then sends the changes, and reads them back to check that they
    arrived.

    Exits with 1 unless the course system then has every mark.
    """
    from grader.marking import push as pushing
    from grader.reports.console import say, warn
    from grader.util.text import counted

    shown: dict[str, list[str]] = {}

    def show(plan: Plan) -> None:
        _show(plan)
        shown.update({heading: list(people) for heading, people in plan.remarks.items()})

    ask = options.ask_about_lateness if _has_a_terminal() else None
    marker = pushing.Marker(_token_for, ask, show, None if yes else _confirm, _progress)
    plan = pushing.push(results_folder, assignment, marker)
    if plan.changes:
        say(f"{plan.arrived:,} of {counted(len(plan.changes), 'change')} arrived.")
    _list_people({key: own for key, own in plan.remarks.items() if own != shown.get(key)})
    for notice in plan.notices:
        warn(notice)
    sys.exit(0 if plan.is_finished else 1)


def _show(plan: Plan) -> None:
    """Print what `push` would change, before the marker is asked to confirm it."""
    from grader.reports.console import say, warn
    from grader.util.numbers import rounded

    heading = f"To send to {plan.place}, out of {rounded(plan.points)}"
    _list_people({heading: [change.description for change in plan.changes]} | plan.remarks)
    if plan.up_to_date:
        say(f"Up to date already: {plan.up_to_date:,}.")
    for warning in plan.warnings:
        warn(warning)
    say(plan.visibility if plan.changes else f"There is nothing to send to {plan.place}.")


def _confirm(plan: Plan) -> bool:
    from grader.reports.console import say

    try:
        return click.confirm("Send them?", err=True)
    except click.Abort:
        say("\nNothing was sent. To send without being asked, add --yes.")
        return False


def _list_people(lists: Mapping[str, Sequence[str]]) -> None:
    from grader.reports.console import say
    from grader.util.text import printable

    for heading, people in lists.items():
        if people:
            say(f"{heading} ({len(people):,}):")
            click.echo("\n".join(f"  {printable(who)}" for who in people))


def _token_for(site: str) -> str:
    """Return the access token from the environment, or else ask the marker to type it."""
    from grader.util.errors import SetupError

    if token := os.environ.get(_TOKEN_VARIABLE, "").strip():
        return token
    try:
        return str(click.prompt(f"Your token for {site}", hide_input=True, err=True)).strip()
    except click.Abort:
        raise SetupError(f"\nThere is no token. Type one, or set {_TOKEN_VARIABLE}.") from None


def _has_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _progress() -> ProgressDisplay:
    from grader.reports.console import ProgressDisplay, make_console

    return ProgressDisplay(make_console(stderr=True))
