"""Combines a student's work with the files that the course provides.

`choose_own_main` finds the student's work among what they handed in, which often includes copies
of the course's files. Intake arranges and keeps that work alone. `lay_over` adds the course's files
just before the program is built, so the teacher can change them without changing any attempt.

If a provided source has the assignment's main name, it is called the driver, and it is what runs.
"""

import functools
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.main_file import Source, choose_source_or_notebook, sources_and_notebooks
from grader.intake.program import java_outline, match_import_case, source_sets
from grader.intake.submission import Files, InvalidSubmissionError, Packaging, Program
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import decode, listed

REPLACED = "provided-file"

_PACKAGE_LINE = rb"(?m)^[ \t]*(?:package[ \t]+%s|import[ \t]+%s\.[\w*]+)[ \t]*;"


def choose_own_main(files: Files, packaging: Packaging) -> tuple[Source, list[Source]]:
    """Return the student's main source or notebook, and the versions of it that were not chosen."""
    own, languages = own_files(files, packaging), packaging.languages
    if sources_and_notebooks(files, languages) and not sources_and_notebooks(own, languages):
        copies = listed([str(source.path) for source in sources_and_notebooks(files, languages)])
        message = f"It holds only {copies}, which the course provides, and no work of its own."
        raise InvalidSubmissionError("no-source", message)
    if not packaging.is_imported:
        return choose_source_or_notebook(own, languages, packaging.main_name)

    # A file with an entry point is only the student's own test, and must not be preferred.
    as_libraries = {name: replace(one, entry_point="") for name, one in languages.items()}
    stems = [source.path.stem for source in sources_and_notebooks(own, languages)]
    name = _required_name(stems, packaging) or next(iter(stems), packaging.main_name)
    main, others = choose_source_or_notebook(own, as_libraries, name)
    return Source(main.path, languages[main.language.name]), others


def own_files(files: Mapping[str, bytes], packaging: Packaging) -> Files:
    """Return the files that are not copies of the course's, whether or not they were edited."""
    endings = tuple(f"/{path.lower()}" for path in packaging.provided)
    return {path: data for path, data in files.items() if not f"/{path.lower()}".endswith(endings)}


def under_its_required_name(
    files: Files, main: Source, packaging: Packaging
) -> tuple[Files, Packaging]:
    """Prepare for `arrange` to give the student's main file the name that the driver uses."""
    own = sources_and_notebooks(own_files(files, packaging), packaging.languages)
    stems = [main.path.stem, *(source.path.stem for source in own)]
    name = _required_name(stems, packaging) or main.path.stem
    # The marker may have chosen this file over an untouched starter that has the right name.
    starter = main.path.with_name(name + main.language.extensions[0])
    kept = {path: data for path, data in files.items() if path != str(starter)}
    return files if starter == main.path else kept, replace(packaging, main_name=name)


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
    if driver := driver_in(provided, packaging.driver_name, language):
        main, name = PurePosixPath(driver), packaging.driver_name
        if language.names_by_class:
            package = java_outline(decode(files[driver])).package
            name = f"{package}.{name}" if package else name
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


def driver_in(paths: Iterable[str], name: str, language: Language) -> str:
    """Return the least deeply nested source that has this name, or an empty string."""
    wanted = [name + extension for extension in language.extensions] if name else []
    found = [path for path in paths if posixpath.basename(path) in wanted]
    return min(found, key=lambda path: (path.count("/"), path), default="")


def words_in_provided_code(packaging: Packaging) -> frozenset[str]:
    """Return every word of the provided sources, which include the names of the files they use."""
    paths = set()
    for language in packaging.languages.values():
        paths.update(language.code_among(packaging.provided))
    return _words(tuple(packaging.provided[path] for path in sorted(paths)))


@functools.lru_cache(maxsize=16)
def _words(sources: tuple[bytes, ...]) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", b"\n".join(sources).decode(errors="replace")))


def _required_name(stems: list[str], packaging: Packaging) -> str:
    """Return the name by which a student's file is imported, or an empty string if any will do.

    `stems` are the names of the student's own sources, the likeliest first.
    """
    if not packaging.driver_name:
        return packaging.main_name
    known = packaging.own_names or words_in_provided_code(packaging)
    usual = packaging.own_names[0] if packaging.own_names else ""
    return next((stem for stem in stems if stem in known), usual)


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


def _leave_the_students_package(files: Files, program: Program, packaging: Packaging) -> None:
    """Take a student's classes out of a package that an IDE made, where no driver can see them."""
    package = program.name.rpartition(".")[0]
    if package and not uses_package(packaging, package):
        pattern = _PACKAGE_LINE % ((re.escape(package).encode(),) * 2)
        for path in program.language.code_among(program.files.keys() & files.keys()):
            files[path] = re.sub(pattern, b"", files[path])


def uses_package(packaging: Packaging, package: str) -> bool:
    """Return True if a provided source is in this Java package, or imports from it."""
    pattern = _PACKAGE_LINE % ((re.escape(package).encode(),) * 2)
    return any(re.search(pattern, data) for data in packaging.provided.values())
