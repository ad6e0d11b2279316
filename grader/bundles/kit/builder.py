"""Builds the students' checker, with the public cases and a record of the course's toolchains."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.bundles.kit.main import CourseToolchain
from grader.bundles.packing import pack
from grader.course.course import Course
from grader.languages.builtin import PYTHON
from grader.languages.language import Language
from grader.marking.check import public_part
from grader.marking.context import Context
from grader.model.runs import Command
from grader.reports.console import ProgressDisplay, make_console
from grader.sandbox.base import Sandbox, Workspace, ready_toolchain
from grader.sandbox.docker_engine.images import DEFAULT_BASE
from grader.util.errors import SandboxError, SetupError

_LIST_MODULES = """\
import pkgutil, sys
print(*sys.builtin_module_names, *(module[1] for module in pkgutil.iter_modules()))
"""


class Kit(NamedTuple):
    contents: bytes
    readable: list[Path]
    """The course's files that students can read in it."""
    unmeasured: list[str]
    """The languages whose versions and libraries were taken from the settings."""


def build_kit(context: Context, only: str | None = None) -> Kit:
    """Build the kit for every assignment, or for `only` that one."""
    course = public_part(context.course)
    if only:
        course = replace(course, exercises={only: course.exercises[only]})
    if not course.in_use:
        raise SetupError("The course has no public cases, so a kit would have nothing to run.")
    readable = [path for name in course.in_use for path in course.assignments[name].public_files]
    course = context.ready_to_pack(course, course.in_use)
    try:
        sandbox = context.sandbox
    except SetupError:
        sandbox = None
    toolchains = record_toolchains(course, sandbox)
    unmeasured = []
    for name, language in course.accepted_languages.items():
        if not (toolchains[name].is_measured or language.optional):
            unmeasured.append(name)
    return Kit(pack(__package__, course, toolchains), readable, unmeasured)


def record_toolchains(course: Course, sandbox: Sandbox | None) -> dict[str, CourseToolchain]:
    """Record each language's version by running it, or from the settings if it is not ready."""
    toolchains = {}
    for name, language in course.accepted_languages.items():
        measured = sandbox and _measure(language, course, sandbox)
        toolchains[name] = measured or _from_settings(language, course.base_image or DEFAULT_BASE)
    return toolchains


def _measure(language: Language, course: Course, sandbox: Sandbox) -> CourseToolchain | None:
    """Ask a toolchain in the sandbox for its version. Return None if it can't be asked."""
    try:
        # Only Python's image is worth building for this, since its modules are hard to guess.
        if language.name != PYTHON.name and not sandbox.is_prepared(language):
            return None
        progress = ProgressDisplay(make_console(stderr=True))
        version = ready_toolchain(sandbox, language, progress).version
        modules = _list_modules(language, course, sandbox) if language.name == PYTHON.name else None
    except SandboxError:
        return None
    return CourseToolchain(version, is_measured=True, modules=modules)


def _list_modules(language: Language, course: Course, sandbox: Sandbox) -> tuple[str, ...]:
    limits = course.build_limits
    with sandbox.open(language, Workspace(), limits) as session:
        run = session.run(Command((language.run[0], "-c", _LIST_MODULES), limits))
    if not run.succeeded:
        raise SandboxError("its modules can't be listed")
    return tuple(sorted(set(run.stdout.decode(errors="replace").split())))


def _from_settings(language: Language, base_image: str) -> CourseToolchain:
    """Work out a toolchain's version and extra modules from the base image and the packages."""
    release = base_image.removeprefix("debian:").removesuffix("-slim")
    if language.image:
        return CourseToolchain("", is_measured=False)
    modules = tuple(p.removeprefix("python3-").replace("-", "_") for p in language.packages)
    version = language.debian_versions.get(release, "")
    return CourseToolchain(version, is_measured=False, modules=modules)
