"""Turns the options that commands share into the course that they work with."""

from collections.abc import Sequence
from pathlib import Path

from grader.assignments.registry import default_registry
from grader.course.files import CourseFiles
from grader.course.location import HandedIn, find_config, find_course
from grader.marking.context import Context
from grader.reports.console import warn


def find_files(
    handed_in: HandedIn | None,
    config: Path | None,
    cases: Path | None = None,
    overrides: Sequence[Path] = (),
) -> CourseFiles:
    return find_course(handed_in, default_registry().named, warn, config, cases, overrides)


def find_config_file(config: Path | None) -> Path:
    return config or find_config(None, (), warn)


def open_context(
    files: CourseFiles,
    assignment: str | None = None,
    sandbox: str = "auto",
    private: Sequence[Path] = (),
) -> Context:
    """Load a course, and check that it has the named assignment and some cases to run."""
    context = Context(files, sandbox, private=private)
    context.course.require_assignment(assignment)
    context.require_cases()
    return context
