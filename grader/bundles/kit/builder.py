"""Builds the students' file."""

from pathlib import Path
from typing import NamedTuple

from grader.bundles.packing import pack
from grader.marking.check import public_part
from grader.marking.context import Context
from grader.util.errors import SetupError


class Kit(NamedTuple):
    contents: bytes
    readable: list[Path]
    """The course's files that students can read in it."""


def build_kit(context: Context) -> Kit:
    course = public_part(context.course)
    if not course.in_use:
        raise SetupError("The course has no public cases, so a kit would have nothing to run.")
    readable = [path for name in course.in_use for path in course.assignments[name].public_files]
    return Kit(pack(__package__, context.ready_to_mark(course, course.in_use)), readable)
