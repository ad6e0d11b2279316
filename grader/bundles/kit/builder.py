"""Builds the students' file."""

from grader.bundles.kit import main
from grader.bundles.packing import pack
from grader.course.course import Course
from grader.marking.check import public_part
from grader.util.errors import SetupError


def build_kit(course: Course) -> bytes:
    course = public_part(course)
    if not course.in_use:
        raise SetupError("The course has no public cases, so a kit would have nothing to run.")
    return pack(main.__name__, course)
