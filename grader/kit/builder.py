"""Builds the students' file."""

from grader.course.course import Course
from grader.errors import SetupError
from grader.kit import main
from grader.kit.check import public_part
from grader.kit.packing import pack


def build_kit(course: Course) -> bytes:
    course = public_part(course)
    if not course.in_use:
        raise SetupError("The course has no public cases, so a kit would have nothing to run.")
    return pack(main.__name__, course)
