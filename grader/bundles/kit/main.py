"""What `python check.pyz` runs."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

from grader.course.course import Course
from grader.languages.language import Language
from grader.marking.check import check
from grader.reports.console import make_console, plain
from grader.runner.pool import LocalPool, usable_cores
from grader.sandbox.host import HostSandbox
from grader.util.errors import GraderError
from grader.util.streams import run_guarded

_NOTICE = (
    "This runs your program directly on this computer, with no sandbox and no limit on memory. "
    "Marking adds hidden cases."
)


def main(course: Course) -> int:
    return run_guarded(lambda: _check(course))


def _check(course: Course) -> int:
    parser = argparse.ArgumentParser(description="Check your work before you hand it in.")
    parser.add_argument("submission", type=Path, help="your zip, folder or source file")
    parser.add_argument("--only", metavar="CASE", help="run one case, and show its input")
    parser.add_argument("--assignment", choices=course.in_use, help="if the names don't say")
    arguments = parser.parse_args()
    command = ["python", sys.argv[0], str(arguments.submission)]
    command += ["--assignment", arguments.assignment] if arguments.assignment else []
    languages = {name: _as_found_here(language) for name, language in course.languages.items()}
    try:
        if not arguments.submission.exists():
            raise GraderError(f"There is no file or folder {arguments.submission}.")
        make_console().print(plain(_NOTICE))
        course = replace(course, languages=languages)
        is_ready = check(
            arguments.submission,
            course,
            lambda: LocalPool(HostSandbox(), usable_cores()),
            arguments.assignment,
            arguments.only,
            command,
        )
    except GraderError as error:
        make_console(stderr=True).print(plain(str(error)))
        return 1
    except KeyboardInterrupt:
        return 1
    return 0 if is_ready else 1


def _as_found_here(language: Language) -> Language:
    """There is no image on a student's computer, and its Python may have any name."""

    def here(words: tuple[str, ...]) -> tuple[str, ...]:
        is_python = words and re.fullmatch(r"(?:.*/)?python[\d.]*", words[0])
        return (sys.executable, *words[1:]) if is_python else words

    return replace(
        language,
        image=None,
        build=here(language.build),
        run=here(language.run),
        version=here(language.version),
    )
