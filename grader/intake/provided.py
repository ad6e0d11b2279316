"""Lays the files that the course provides over a student's program.

Intake arranges and keeps the student's work alone, which own_work.py finds. `lay_over` adds the
course's files just before the program is built, so the teacher can change them without changing
any attempt.

If a provided source has the assignment's main name, it is called the driver, and it is what runs.
"""

import functools
import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from grader.intake.program import java_outline, match_import_case, source_sets
from grader.intake.submission import Files, Packaging, Program
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import decode, listed

REPLACED = "provided-file"

_PACKAGE_LINE = rb"(?m)^[ \t]*(?:package[ \t]+%s|import[ \t]+%s\.[\w*]+)[ \t]*;"


def replaced_files(program: Program, packaging: Packaging) -> list[Finding]:
    """Tell the student of any provided file that they have changed, as their changes are lost."""
    changed = []
    for name, contents in packaging.provided.items():
        own = program.files.get(program.path_of(name))
        if own is not None and own.split() != contents.split():
            changed.append(name)
    message = f"The course's own {listed(changed)} took the place of yours, which differs from it."
    return [Finding(REPLACED, message)] if changed else []


def lay_over(program: Program, packaging: Packaging) -> Program:
    """Return the program with the course's files in its folder, and with any driver as its main."""
    if not packaging.provided:
        return program
    language, folder = program.language, PurePosixPath(program.folder)
    provided = {program.path_of(name): data for name, data in packaging.provided.items()}
    files = _without_obstacles(program.files, provided, language) | provided
    match_import_case(files, language)

    own_main = main = PurePosixPath(program.path_of(program.main))
    name = program.name
    if driver := driver_in(packaging.provided, packaging.driver_name, language):
        main, name = PurePosixPath(program.path_of(driver)), packaging.driver_name
        if language.links_sources:
            _rename_the_students_main(files, program, packaging)
        if language.names_by_class:
            name = _class_name(driver, packaging.provided[driver])
            _leave_the_students_package(files, program, packaging)

    # A second copy of a source would define everything twice.
    provided_code = {provided[path] for path in language.code_among(provided)}
    candidates = {}
    for path, data in files.items():
        is_provided = path in provided
        # Java's compiler finds the provided classes that it needs, of which there may be hundreds.
        if (is_provided and not language.names_by_class) or data not in provided_code:
            candidates[path] = data
    candidates |= {str(path): files[str(path)] for path in (main, own_main)}
    needed = {own_main, *map(PurePosixPath, provided)}
    sets = source_sets(candidates, language, folder, main, needed)
    names = tuple(sorted(packaging.provided))
    return Program(language, files, program.folder, sets[0][0], name, sets, names)


def driver_in(provided: Mapping[str, bytes], name: str, language: Language) -> str:
    """Return the provided source that has this name, or an empty string.

    It must be at the top of the provided files, or else in the folders of its Java package.
    """
    for path in language.code_among(provided):
        file = PurePosixPath(path)
        if file.stem != name or file.suffix not in language.extensions:
            continue
        by_its_folders = ".".join(file.with_suffix("").parts)
        if by_its_folders == name:
            return path
        if language.names_by_class and _class_name(path, provided[path]) == by_its_folders:
            return path
    return ""


def _class_name(path: str, source: bytes) -> str:
    package = java_outline(decode(source)).package
    return ".".join(filter(None, [package, PurePosixPath(path).stem]))


def words_in_provided_code(packaging: Packaging) -> frozenset[str]:
    """Return every word of the provided sources, which include the names of the files they use."""
    paths = set()
    for language in packaging.languages.values():
        paths.update(language.code_among(packaging.provided))
    return _words(tuple(packaging.provided[path] for path in sorted(paths)))


@functools.lru_cache(maxsize=16)
def _words(sources: tuple[bytes, ...]) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", b"\n".join(sources).decode(errors="replace")))


def _without_obstacles(files: Mapping[str, bytes], provided: Files, language: Language) -> Files:
    """Return the student's files, less any that would clash with the course's or hide them."""
    taken = {path.lower() for path in provided}
    folders = {str(parent) for path in taken for parent in PurePosixPath(path).parents}
    # Python prefers a package called `util` to the provided util.py.
    modules = {posixpath.splitext(path)[0] for path in language.code_among(taken)}
    kept = {}
    for path, data in files.items():
        lower = PurePosixPath(path.lower())
        hides_a_module = lower.stem == "__init__" and str(lower.parent) in modules
        is_below_a_file = any(str(parent) in taken for parent in lower.parents)
        if not (str(lower) in taken or str(lower) in folders or hides_a_module or is_below_a_file):
            kept[path] = data
    return kept


def _rename_the_students_main(files: Files, program: Program, packaging: Packaging) -> None:
    """Keep a `main` that a student wrote to test their work from clashing with the driver's."""

    def renamed(entry_point: re.Match[bytes]) -> bytes:
        return re.sub(rb"\b[Mm]ain\b", b"student_main", entry_point[0])

    for path in program.language.code_among(program.files.keys() & files.keys()):
        is_work = PurePosixPath(path).stem in packaging.own_names
        is_provided = path in map(program.path_of, packaging.provided)
        if (is_work or path == program.path_of(program.main)) and not is_provided:
            files[path] = re.sub(program.language.entry_point.encode(), renamed, files[path])


def _leave_the_students_package(files: Files, program: Program, packaging: Packaging) -> None:
    """Take a student's classes out of a package that an IDE made, where no driver can see them."""
    package = program.name.rpartition(".")[0]
    if package and not uses_package(packaging, package):
        for path in program.language.code_among(program.files.keys() & files.keys()):
            files[path] = _lines_naming(package).sub(b"", files[path])


def uses_package(packaging: Packaging, package: str) -> bool:
    """Return True if a provided source is in this Java package, or imports from it."""
    return any(map(_lines_naming(package).search, packaging.provided.values()))


def _lines_naming(package: str) -> re.Pattern[bytes]:
    """Return a pattern for the statements that declare a Java package, or import from it."""
    name = re.escape(package).encode()
    return re.compile(_PACKAGE_LINE % (name, name))
