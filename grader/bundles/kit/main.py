"""Parses the command line of `python check.pyz`, and checks the student's work."""

import argparse
import functools
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from grader.bundles.kit.toolchains import CourseToolchain, as_found_here, fit
from grader.course.course import Course
from grader.marking.check import Request, check
from grader.reports.console import make_console, plain
from grader.runner.pool import LocalPool, usable_cores
from grader.sandbox.host import HostSandbox
from grader.util.errors import GraderError
from grader.util.streams import run_guarded

_NOTICE = (
    "This runs your program directly on this computer, with no sandbox and no limit on memory. "
    "Marking adds hidden cases."
)


def main(course: Course, toolchains: Mapping[str, CourseToolchain]) -> int:
    return run_guarded(lambda: _check(course, toolchains))


def _check(course: Course, toolchains: Mapping[str, CourseToolchain]) -> int:
    request = _parse_arguments(course)
    languages = {name: as_found_here(language) for name, language in course.languages.items()}
    try:
        if not request.path.exists():
            raise GraderError(f"There is no file or folder {request.path}.")
        make_console().print(plain(_NOTICE))
        with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as folder:
            is_ready = check(
                request,
                replace(course, languages=languages),
                lambda: LocalPool(HostSandbox(), usable_cores()),
                fit=functools.partial(fit, toolchains, Path(folder)),
            )
    except GraderError as error:
        make_console(stderr=True).print(plain(str(error)))
        return 1
    except KeyboardInterrupt:
        return 1
    return 0 if is_ready else 1


def _parse_arguments(course: Course) -> Request:
    parser = argparse.ArgumentParser(description="Check your work before you hand it in.")
    parser.add_argument("submission", type=Path, help="your zip, folder or source file")
    parser.add_argument("--only", metavar="CASE", help="run one case, and show all its output")
    parser.add_argument("--assignment", choices=course.in_use, help="if the names don't say")
    parser.add_argument("--wait", action="store_true", help="wait out the limits if it hangs")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the result as JSON")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write the result as JUnit XML")
    given = parser.parse_args()
    command = ["python", sys.argv[0], str(given.submission)]
    if given.assignment:
        command += ["--assignment", given.assignment]
    return Request(
        given.submission, command, given.assignment, given.only, given.wait, given.json, given.junit
    )
