"""Packs a program of ours, its libraries and a course into one file for Python to run."""

import importlib.metadata
import importlib.util
import io
import marshal
import pickle
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from grader.course.course import Course
from grader.intake.archive import ZIP_ERRORS
from grader.languages.tokens import lexer_for
from grader.util import cache
from grader.util.hashing import digest

# None of these holds a solution. An assignment's own code goes in by its `judging_modules`.
_MODULES = (
    "grader.api",
    "grader.model",
    "grader.util",
    "grader.languages",
    "grader.intake",
    "grader.sandbox",
    "grader.course",
    "grader.runner",
    "grader.scoring",
    "grader.hints",
    "grader.reports",
    "grader.marking",
)
_LIBRARIES = ("charset-normalizer", "deepdiff", "orderly-set", "rich")
_IMPORTED_LEXER = re.compile(r"from pygments\.lexers(?:\.| import )(\w+)")
_COURSE = "grader/course.pickle"
# These flags tell Python to use a .pyc without checking it against its source (PEP 552).
_UNCHECKED = (1).to_bytes(4, "little")
_LAUNCHER = """\
import sys

if sys.version_info < (3, 11):
    sys.exit("This needs Python 3.11 or later.")

try:
    import gc
    import pickle
    import pkgutil

    # All that is loaded here lasts to the end, so a search for garbage in it would be wasted.
    gc.disable()
    from {package}.main import main

    arguments = pickle.loads(pkgutil.get_data("grader", "course.pickle"))
    gc.freeze()
    gc.enable()
    sys.exit(main(*arguments))
except KeyboardInterrupt:
    sys.exit(1)
"""


def pack(package: str, course: Course, *arguments: object) -> bytes:
    """Return a zip application that calls `main(course, *arguments)` in `package`'s main.py."""
    exercises = {}
    for name in course.in_use:
        exercise = course.exercises[name]
        exercises[name] = replace(exercise, diagnosis=exercise.diagnosis.for_students())
    course = replace(course, exercises=exercises)
    modules = {package, *_MODULES, *_judging_modules(course)}
    # Remove everything that names a file on this machine or one of the staff's programs.
    course = replace(
        course,
        config_file="",
        cases_path="",
        languages={},
        overrides={},
        base_image=None,
        assignments={},
    )
    code = dict([*_sources(modules), *_libraries(), *_pygments(course)])
    files = {
        "__main__.py": _LAUNCHER.format(package=package).encode(),
        _COURSE: pickle.dumps((course, *arguments), protocol=5),
        **code,
        **cache.remembered(digest("bytecode", sys.version, code), lambda: _bytecode(code)),
    }
    packed = io.BytesIO()
    packed.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in sorted(files.items()):
            archive.writestr(name, contents)
    return packed.getvalue()


def is_packed(contents: bytes) -> bool:
    """Return True if `pack` made this file."""
    return _COURSE in zip_names(contents)


def zip_names(contents: bytes) -> list[str]:
    """Return the names in a zip, or an empty list if `contents` is not a zip."""
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            return archive.namelist()
    except ZIP_ERRORS:
        return []


def _bytecode(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Compile a .pyc to go beside each source, since Python caches none for a zip.

    Another version of Python ignores them, and compiles the sources on each start.
    """
    compiled = {}
    for name, source in files.items():
        if name.endswith(".py"):
            header = importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source)
            code = compile(source, name, "exec", dont_inherit=True, optimize=0)
            compiled[f"{name}c"] = header + marshal.dumps(code)
    return compiled


def _judging_modules(course: Course) -> Iterator[str]:
    """Yield the names of the modules that are needed to unpickle the course and judge by it."""
    for name in course.in_use:
        exercise = course.exercises[name]
        yield from course.assignments[name].judging_modules
        yield from (exercise.judge_together.__module__, type(exercise.diagnosis).__module__)
        if finder := exercise.recipe_finder:
            yield from (finder.follows_contract.__module__, finder.search.__module__)
        yield from {type(case.key).__module__ for case in exercise.cases}


def _sources(modules: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the archive path and contents of each module's file, or of each package's files."""
    for module in modules:
        parts = module.split(".")
        # A parent package's own code may be for staff only, so pack an empty one in its place.
        for depth in range(1, len(parts)):
            if ".".join(parts[:depth]) not in modules:
                yield "/".join([*parts[:depth], "__init__.py"]), b""
        spec = importlib.util.find_spec(module)
        assert spec
        assert spec.origin
        origin = Path(spec.origin)
        if spec.submodule_search_locations is None:
            yield "/".join(parts) + ".py", origin.read_bytes()
            continue
        for path in origin.parent.rglob("*.py"):
            yield "/".join([*parts, *path.relative_to(origin.parent).parts]), path.read_bytes()


def _libraries() -> Iterator[tuple[str, bytes]]:
    """Yield the archive path and contents of each library's sources and licence."""
    for name in _LIBRARIES:
        for file in _files_of(name):
            yield file.as_posix(), file.read_binary()


def _pygments(course: Course) -> Iterator[tuple[str, bytes]]:
    """Yield the part of Pygments that the course needs to find forbidden names or test doubts.

    The whole of it, with its hundreds of lexers, is larger than all the rest of a kit.
    """
    wanted = []
    for exercise in course.exercises.values():
        for language in exercise.packaging.languages.values():
            tests_doubts = exercise.try_edits and any(own.tested_by for own in language.doubts)
            if exercise.forbidden or tests_doubts:
                wanted.append(type(lexer_for(language)).__module__.rpartition(".")[2])
    if not wanted:
        return
    lexers = {}
    for file in _files_of("Pygments"):
        if file.parent.name == "lexers":
            lexers[file.stem] = file
        elif file.parent.name not in ("formatters", "styles"):
            yield file.as_posix(), file.read_binary()
    wanted.append("__init__")
    for name in wanted:
        if module := lexers.pop(name, None):
            yield module.as_posix(), module.read_binary()
            # A lexer's module may import those of other languages, or a list of built-in names.
            wanted += _IMPORTED_LEXER.findall(module.read_text())


def _files_of(library: str) -> Iterator[importlib.metadata.PackagePath]:
    for file in importlib.metadata.files(library) or ():
        is_licence = file.name.upper().startswith(("LICEN", "METADATA", "AUTHORS"))
        if ".." not in file.parts and (file.suffix == ".py" or is_licence):
            yield file
