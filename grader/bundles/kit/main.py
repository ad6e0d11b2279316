"""Checks a student's work on their own computer. This is what `python check.pyz` runs.

The student's compiler or interpreter may be newer than the course's, or have more libraries. So
`fit` makes it refuse what the course's would.
"""

import argparse
import functools
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from grader.course.course import Course
from grader.languages.language import Language
from grader.marking.check import LocalToolchain, Request, check
from grader.reports.console import make_console, plain
from grader.runner.pool import LocalPool, usable_cores
from grader.sandbox.host import HostSandbox
from grader.util.errors import GraderError
from grader.util.streams import run_guarded

_NOTICE = (
    "This runs your program directly on this computer, with no sandbox and no limit on memory. "
    "Your mark may also depend on hidden test cases."
)
_OLD_SYNTAX_ONLY = (
    "import ast, sys; source = open(sys.argv[1], 'rb').read(); "
    "compile(ast.parse(source, sys.argv[1], feature_version=VERSION), sys.argv[1], 'exec')"
)


@dataclass(frozen=True)
class CourseToolchain:
    """What the kit knows about the course's compiler or interpreter for one language."""

    version: str
    """The version as the toolchain prints it, or an empty string if it is unknown."""
    is_measured: bool
    """False if it was worked out from the course's settings."""
    modules: tuple[str, ...] | None = None
    """Python's top-level modules, if known. Unless measured, the standard ones are left out."""


def main(course: Course, toolchains: Mapping[str, CourseToolchain]) -> int:
    return run_guarded(lambda: _check(course, toolchains))


def _check(course: Course, toolchains: Mapping[str, CourseToolchain]) -> int:
    request = _parse_arguments(course)
    try:
        if not request.path.exists():
            raise GraderError(f"There is no file or folder {request.path}.")
        make_console().print(plain(_NOTICE))
        with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as folder:
            is_ready = check(
                request,
                _with_local_languages(course),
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
    parser.add_argument(
        "--assignment",
        choices=course.in_use,
        help="which assignment it is, if the files' names don't show that",
    )
    parser.add_argument(
        "--wait", action="store_true", help="if it hangs, wait for each whole time limit"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the result as JSON")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write the result as JUnit XML")
    given = parser.parse_args()
    command = ["python", sys.argv[0], str(given.submission)]
    if given.assignment:
        command += ["--assignment", given.assignment]
    return Request(
        given.submission, command, given.assignment, given.only, given.wait, given.json, given.junit
    )


def _with_local_languages(course: Course) -> Course:
    exercises = {}
    for name, exercise in course.exercises.items():
        packaging = exercise.packaging
        languages = {key: as_found_here(each) for key, each in packaging.languages.items()}
        exercises[name] = replace(exercise, packaging=replace(packaging, languages=languages))
    return replace(course, exercises=exercises)


def as_found_here(language: Language) -> Language:
    """Adapt a language to the student's computer: use no image, and the Python now running."""

    def here(words: tuple[str, ...]) -> tuple[str, ...]:
        is_python = words and re.fullmatch(r"(?:.*/)?python[\d.]*", words[0])
        return (sys.executable, *words[1:]) if is_python else words

    return replace(
        language,
        image=None,
        path_separator=os.pathsep,
        build=here(language.build),
        run=here(language.run),
        version=here(language.version),
    )


def fit(
    toolchains: Mapping[str, CourseToolchain], folder: Path, language: Language, version: str
) -> LocalToolchain:
    """Restrict the student's toolchain to match the course's, and say where they still differ.

    `version` is the student's version. `folder` is for files that must last as long as the check.
    """
    course = toolchains[language.toolchain_name]
    ours, theirs = _feature_version(course.version, language), _feature_version(version, language)
    # Apple's gcc is Clang, whose numbers say nothing about GCC's.
    is_alike = course.version.split()[:1] == version.split()[:1]
    is_newer = bool(is_alike and ours and theirs > ours)
    if language.name == "python":
        language = _fit_python(language, course, ours if is_newer else None, folder)
    elif is_newer and language.name == "java" and language.has_usual_build:
        language = replace(language, build=(*language.build, "--release", str(ours[0])))
    elif language.debug_build:
        # Asking where a compiled program hangs aborts it, which opens a crash report on a desktop.
        language = replace(language, stack_dump=None)

    caveats = []
    if not course.version:
        caveats.append(
            f"This checker does not know which version of {language.name} the course has, or "
            "which libraries."
        )
    elif is_newer or not is_alike:
        relation = "is newer than" if is_newer else "is not"
        caveats.append(
            f"Your {version} {relation} the course's {course.version}. Use only features that "
            "the course's version has."
        )
    notes = []
    if course.version and not course.is_measured:
        notes.append(
            f"By its settings, the course has {course.version} and {language.provision}. This "
            "was not confirmed by running it."
        )
    return LocalToolchain(language, tuple(notes), tuple(caveats))


def _feature_version(version: str, language: Language) -> tuple[int, ...]:
    """Return the part of a version that brings new features, such as (3, 13) or (21,)."""
    match = re.search(r"(\d+)(?:\.(\d+))?", re.sub(r"\(.*?\)", "", version))
    if not match:
        return ()
    major, minor = int(match[1]), int(match[2] or 0)
    if language.name == "python":
        return major, minor
    # Java 8 calls itself 1.8.
    return (minor if major == 1 else major,)


def _fit_python(
    language: Language, course: CourseToolchain, syntax: tuple[int, ...] | None, folder: Path
) -> Language:
    """Install the import hook in `folder`, and return a language that uses it.

    `syntax` is the course's version of Python, if it is older than the student's.
    """
    modules = course.modules
    if modules is not None and not course.is_measured:
        modules = (*modules, *sys.stdlib_module_names)
    minor = str(syntax[1]) if syntax else ""
    (folder / "course.txt").write_text(f"{minor}\n{' '.join(modules or ())}", "utf-8")
    hook = files(__package__).joinpath("import_hook.py").read_bytes()
    (folder / "sitecustomize.py").write_bytes(hook)
    path = os.pathsep.join(filter(None, [str(folder), language.environment.get("PYTHONPATH")]))
    build = language.build
    if syntax and language.has_usual_build:
        build = (*build[:-2], _OLD_SYNTAX_ONLY.replace("VERSION", repr(syntax)), build[-1])
    # An abort would open a crash report on a desktop, so the hook answers another signal.
    dump = language.stack_dump and replace(language.stack_dump, signal="SIGUSR2")
    environment = {**language.environment, "PYTHONPATH": path}
    return replace(language, build=build, environment=environment, stack_dump=dump)
