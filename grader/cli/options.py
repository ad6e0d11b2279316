"""Defines the options that several commands share, and opens the course that they name."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from grader.course.files import CourseFiles
    from grader.course.location import HandedIn
    from grader.marking.context import Context


class _Path(click.Path):
    """A path argument that imports pathlib only when it is used, making `--help` a tenth faster."""

    def coerce_path_result(self, value: Any) -> Any:
        from pathlib import Path

        return Path(value)


EXISTING = _Path(exists=True)
EXISTING_FOLDER = _Path(exists=True, file_okay=False)
FILE = _Path(exists=True, dir_okay=False)
FOLDER = _Path(file_okay=False)
NEW_FILE = _Path(dir_okay=False)

assignment = click.option(
    "--assignment",
    metavar="NAME",
    help="The assignment's name. You need this only if the grader can't tell which one you mean.",
)
lms = click.option(
    "--lms",
    metavar="NAME",
    help="The course system that the files came from: canvas, moodle, blackboard, brightspace, "
    "gradescope or none.  [default: recognised from the files]",
)


def _trust(context: click.Context, option: click.Parameter, config: Any) -> Any:
    """Trust the course that --config names, which allows its checker to run on this machine."""
    if config:
        from grader.course.trust import trust

        trust(config)
    return config


config = click.option(
    "--config",
    type=FILE,
    callback=_trust,
    help="The course's config.yaml. Giving it also tells the grader to trust this course from now "
    "on, so that the course's own script for judging output (the `checker` setting), if it has "
    "one, may run outside the sandbox.  [default: the nearest one]",
)
cases = click.option(
    "--cases", type=EXISTING, help="A file or folder of test cases.  [default: the course's]"
)
overrides = click.option(
    "--overrides",
    type=EXISTING,
    multiple=True,
    help="A file or folder of decisions to use as well as the course's overrides.yaml and "
    "overrides/. You can repeat this option.",
)
sandbox = click.option(
    "--sandbox",
    type=click.Choice(["auto", "docker", "bubblewrap", "none"]),
    default="auto",
    show_default=True,
    help="Where programs run. auto means Docker, or else bubblewrap. none runs them "
    "unprotected, with your own access to this machine.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=lambda: int.from_bytes(os.urandom(4)),
    help="The seed for random choices. The same seed gives the same test cases.  [default: a "
    "random one]",
)
_results = functools.partial(
    click.option,
    type=FOLDER,
    default="results",
    show_default=True,
    help="The folder of results that `grader run` writes.",
)
results = _results("--results", "--out", "results_folder")
results_only = _results("--results", "results_folder")
"""The same option without the alias --out, for a command where --out means something else."""


def find_files(
    handed_in: HandedIn | None,
    config: Path | None,
    cases: Path | None = None,
    overrides: Sequence[Path] = (),
) -> CourseFiles:
    """Return the course's files, searching for any that the options don't name."""
    from grader.assignments.registry import default_registry
    from grader.course.location import find_course
    from grader.reports.console import warn

    return find_course(handed_in, default_registry().named, warn, config, cases, overrides)


def find_config_file(config: Path | None) -> Path:
    """Return the file that --config names, or else the working directory's or the packaged one."""
    from grader.course.location import find_config
    from grader.reports.console import warn

    return config or find_config(None, (), warn)


def open_context(
    files: CourseFiles,
    assignment: str | None = None,
    sandbox: str = "auto",
    private: Sequence[Path] = (),
) -> Context:
    """Load a course, and check that it has the named assignment and some cases to run."""
    from grader.marking.context import Context

    context = Context(files, sandbox, private=private)
    context.course.require_assignment(assignment)
    context.require_cases()
    return context


def ask_about_lateness(question: str) -> bool:
    return click.confirm(question, default=None, err=True)


def verbose_option() -> click.Option:
    return click.Option(
        ["--verbose", "-v"],
        is_flag=True,
        expose_value=False,
        callback=_start_logging,
        help="Log each step on stderr.",
    )


def _start_logging(context: click.Context, option: Any, is_given: bool) -> None:
    if not is_given:
        return
    import logging

    from grader.util.text import printable

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            # A message may hold a student's file name.
            return printable(super().format(record))

    logger = logging.getLogger("grader")
    if logger.handlers:
        return
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter("%(relativeCreated)6.0f ms  %(name)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    context.call_on_close(lambda: logger.removeHandler(handler))
