"""Packs a program of ours, its libraries and a course into one file for Python to run."""

import ast
import importlib.metadata
import io
import pickle
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace

from grader.course.course import Course
from grader.intake.zip_entries import DAMAGE
from grader.util.installation import GRADER

_COURSE = "grader/course.pickle"
_LIBRARIES = ("beautifulsoup4", "deepdiff", "orderly-set", "rich", "soupsieve", "typing-extensions")
_LAUNCHER = """\
import sys

if sys.version_info < (3, 11):
    sys.exit("This needs Python 3.11 or later.")

try:
    import pickle
    import pkgutil

    from {module} import main

    sys.exit(main(*pickle.loads(pkgutil.get_data("grader", "course.pickle"))))
except KeyboardInterrupt:
    sys.exit(1)
"""


def pack(module: str, course: Course, *arguments: str, more_modules: Iterable[str] = ()) -> bytes:
    """The file calls the module's `main` with the course, less what is about this machine."""
    course = replace(course, config_file="", cases_path="", overrides={}, base_image=None)
    judges = {type(case.key).__module__ for e in course.exercises.values() for case in e.cases}
    diagnosers = {exercise.diagnose.__module__ for exercise in course.exercises.values()}
    files = {
        "__main__.py": _LAUNCHER.format(module=module).encode(),
        _COURSE: pickle.dumps((course, *arguments), protocol=5),
        **dict(_our_modules([module, *judges, *diagnosers, *more_modules])),
        **dict(_libraries()),
    }
    kit = io.BytesIO()
    kit.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(kit, "a") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return kit.getvalue()


def is_packed(contents: bytes) -> bool:
    """Whether `pack` made this file."""
    return _COURSE in zip_names(contents)


def zip_names(contents: bytes) -> list[str]:
    """Empty if it is not a zip."""
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            return archive.namelist()
    except DAMAGE:
        return []


def _our_modules(roots: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Only what the roots import goes in. import-linter keeps the reference out of that."""
    waiting, seen = list(roots), set()
    for name in waiting:
        stem = GRADER.parent.joinpath(*name.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if name in seen or not path.is_relative_to(GRADER) or not path.exists():
            continue
        seen.add(name)
        yield path.relative_to(GRADER.parent).as_posix(), path.read_bytes()
        waiting.append(name.rpartition(".")[0] or name)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module:
                waiting += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]


def _libraries() -> Iterator[tuple[str, bytes]]:
    """Each one's source, with its licence."""
    for name in _LIBRARIES:
        for file in importlib.metadata.files(name) or ():
            is_licence = file.name.upper().startswith(("LICEN", "METADATA", "AUTHORS"))
            if ".." not in file.parts and (file.suffix == ".py" or is_licence):
                yield file.as_posix(), file.read_binary()
