"""Combines a student's work with the files that the course provides.

`choose_own_main` finds the student's work among what they handed in, which often includes copies
of the course's files. Intake arranges and keeps that work alone. `lay_over` adds the course's files
just before the program is built, so the teacher can change them without changing any attempt.

If a provided source has the assignment's main name, it is called the driver, and it is what runs.
"""

import functools
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.main_file import (
    Source,
    choose_source_or_notebook,
    sources_and_notebooks,
    sources_named,
)
from grader.intake.program import java_outline, match_import_case, source_sets
from grader.intake.submission import (
    Files,
    InvalidSubmissionError,
    NeedsMarkerError,
    Packaging,
    Program,
)
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import decode, listed, squashed

REPLACED = "provided-file"

# In a notebook, a line starts after a quote or an escaped line end.
_DEFINITION = re.compile(r'(?m)(?:^|"|\\n)(?:def|class) +(\w+)')
_PACKAGE_LINE = rb"(?m)^[ \t]*(?:package[ \t]+%s|import[ \t]+%s\.[\w*]+)[ \t]*;"


def choose_own_main(files: Files, packaging: Packaging) -> tuple[Source, list[Source]]:
    """Return the student's main source or notebook, and the versions of it that were not chosen."""
    own, languages = own_files(files, packaging), packaging.languages
    sources = sources_and_notebooks(own, languages)
    if not sources:
        _require_no_copies_alone(files, packaging)
    if not packaging.is_imported or not sources:
        return choose_source_or_notebook(own, languages, packaging.main_name)

    required = _required_names(sources, packaging)
    name = next((one for one in required if sources_named(sources, one)), "")
    name = name or max(sources, key=lambda source: _fitness(source, own, packaging)).path.stem
    # A file with an entry point is only the student's own test, and must not be preferred.
    as_libraries = {key: replace(one, entry_point="") for key, one in languages.items()}
    main, others = choose_source_or_notebook(own, as_libraries, name)
    return Source(main.path, languages[main.language.name]), others


def could_be_imported(files: Files, main: Source, packaging: Packaging) -> list[Source]:
    """Return the student's sources that may be another version of the work that is imported."""
    sources = sources_and_notebooks(files, packaging.languages)
    required = _required_names(sources, packaging)
    wanted = _definitions(main, files) | set(packaging.called_names)
    found = []
    for source in sources:
        if source.path.stem in required and source.path.parent == main.path.parent:
            continue
        # A project can have dozens of files, of which few could define what the work must.
        if source.path.suffix == ".py":
            is_alike = not wanted.isdisjoint(_definitions(source, files))
        else:
            is_alike = not source.language.names_by_class
        if files[str(source.path)].strip() and (is_alike or _name_within(source, required)):
            found.append(source)
    return found


def own_files(files: Mapping[str, bytes], packaging: Packaging) -> Files:
    """Return the files that are not copies of the course's, whether or not they were edited."""
    endings = tuple(f"/{path.lower()}" for path in packaging.provided)
    return {path: data for path, data in files.items() if not f"/{path.lower()}".endswith(endings)}


def under_its_required_name(
    files: Files, main: Source, packaging: Packaging
) -> tuple[Files, Packaging]:
    """Prepare for `arrange` to give the student's main file the name that the driver uses."""
    own = sources_and_notebooks(own_files(files, packaging), packaging.languages)
    required = _required_names(own, packaging)
    absent = [name for name in required if not sources_named(own, name)]
    name = _name_within(main, required) or next(iter([*absent, *required]), main.path.stem)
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
    if driver := driver_in(packaging.provided, packaging.driver_name, language):
        main, name = PurePosixPath(program.path_of(driver)), packaging.driver_name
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


def _require_no_copies_alone(files: Files, packaging: Packaging) -> None:
    """Raise `InvalidSubmissionError` for work whose only sources have the names of the course's."""
    copies = [str(source.path) for source in sources_and_notebooks(files, packaging.languages)]
    originals = [contents.split() for contents in packaging.provided.values()]
    if changed := [path for path in copies if files[path].split() not in originals]:
        message = f"Its only code is in {listed(changed)}, which the course's own would replace."
        raise NeedsMarkerError("no-source", message, "Rename it with a repair, or set its mark")
    if copies:
        message = f"It holds only {listed(copies)}, which the course provides."
        raise InvalidSubmissionError("no-source", message)


def _required_names(sources: list[Source], packaging: Packaging) -> Sequence[str]:
    """Return the names by which a student's files are imported. With none, any name will do."""
    if not packaging.driver_name:
        return [packaging.main_name]
    used = words_in_provided_code(packaging)
    return packaging.own_names or [one.path.stem for one in sources if one.path.stem in used]


def _name_within(source: Source, names: Sequence[str]) -> str:
    """Return the longest name that is part of a file's, as `board` is of `Board (1).py`."""
    within = [name for name in names if squashed(name) in squashed(source.path.stem)]
    return max(within, key=len, default="")


def _fitness(source: Source, files: Files, packaging: Packaging) -> tuple[bool, int, bool]:
    """Rank a file with the wrong name. The work defines what is called, and is not a test of it."""
    text, language = files[str(source.path)], source.language
    wanted = words_in_provided_code(packaging).union(packaging.called_names) - {"main"}
    is_a_test = bool(language.entry_point and re.search(language.entry_point.encode(), text))
    return bool(text.strip()), len(_definitions(source, files) & wanted), not is_a_test


def _definitions(source: Source, files: Files) -> set[str]:
    """Return the top-level functions and classes of a Python module or notebook."""
    return set(_DEFINITION.findall(files[str(source.path)].decode(errors="replace")))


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
