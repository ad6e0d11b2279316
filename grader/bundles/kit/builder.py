"""Builds the students' file."""

from pathlib import Path
from typing import NamedTuple

from grader.bundles.kit.recording import record_toolchains
from grader.bundles.packing import pack
from grader.marking.check import public_part
from grader.marking.context import Context
from grader.util.errors import SetupError


class Kit(NamedTuple):
    contents: bytes
    readable: list[Path]
    """The course's files that students can read in it."""
    unmeasured: list[str]
    """The languages whose versions and libraries were taken from the settings."""


def build_kit(context: Context) -> Kit:
    course = public_part(context.course)
    if not course.in_use:
        raise SetupError("The course has no public cases, so a kit would have nothing to run.")
    readable = [path for name in course.in_use for path in course.assignments[name].public_files]
    course = context.ready_to_mark(course, course.in_use)
    try:
        sandbox = context.sandbox
    except SetupError:
        sandbox = None
    toolchains = record_toolchains(course, sandbox)
    unmeasured = [name for name, toolchain in toolchains.items() if not toolchain.is_measured]
    return Kit(pack(__package__, course, toolchains), readable, unmeasured)
