"""Decides which of a submission's files is its main program.

Start at `choose_source_or_notebook`. A file with the name that the assignment asks for is
preferred, then one called `main`, and then the only one that can be run. If different files are
equally likely, the marker is asked.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from grader.intake.limits import ARCHIVE_ENDINGS
from grader.intake.notebooks import NOTEBOOK_ENDING, is_notebook, read_code_cells
from grader.intake.submission import AMBIGUOUS_MAIN, Files, InvalidSubmissionError, NeedsMarkerError
from grader.languages.language import Language
from grader.util.text import decode, listed, squashed

# Any other ending may be a programming language's, and there are too many of those to list.
_NOT_SOURCE_ENDINGS = (
    *(".txt", ".md", ".rst", ".tex", ".bib", ".log", ".html", ".htm", ".url"),
    *(".in", ".out", ".ans", ".csv", ".tsv", ".dat", ".json", ".xml", ".db", ".pkl", ".npy"),
    *(".yaml", ".yml", ".toml", ".ini", ".cfg", ".lock", ".iml", ".sln", ".vcxproj", ".cbp"),
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg", ".heic", ".webp"),
    *(".class", ".jar", ".pyc", ".o", ".obj", ".exe", ".dll", ".so", ".pdb"),
    *ARCHIVE_ENDINGS,
)
_RECIPE_HINT = "Say which file to run with recipe: {main: …}"


@dataclass(frozen=True)
class Source:
    path: PurePosixPath
    language: Language


def choose_source_or_notebook(
    files: Files, languages: Mapping[str, Language], main_name: str
) -> tuple[Source, list[Source]]:
    """Return the main source or notebook, and the other versions of it that were not chosen.

    A source with the right name is preferred, and then a notebook with the right name. Any other
    notebook is chosen only if the sources are no more than its helpers.
    """
    languages = competing_languages(files, languages)
    sources = not_blank(sources_in(files, languages), files)
    all_notebooks = _notebooks_in(files, languages)
    code = {notebook.path: _code_in(notebook, files) for notebook in all_notebooks}
    notebooks = [notebook for notebook in all_notebooks if code[notebook.path] != ""]
    if not sources and not notebooks:
        require_no_other_language(files, languages)
    named = sources_named(notebooks, main_name)

    if sources_named(sources, main_name):
        main, others = choose_main(files, languages, main_name)
        return main, others + named
    if named:
        main = _topmost(named, files, main_name)
        return main, without_copies(named + _runnable_sources(sources, files), main, files)
    if notebooks and _are_only_helpers(sources, code, files):
        return _choose_unnamed_notebook(notebooks, files, main_name)
    if all_notebooks and not sources:
        raise _no_code_error(all_notebooks)
    main, others = choose_main(files, languages, main_name)
    return main, others + notebooks


def leading_languages(languages: Mapping[str, Language]) -> dict[str, Language]:
    """Return the languages without `gives_way`, whose files are looked for first."""
    return {name: language for name, language in languages.items() if not language.gives_way}


def competing_languages(files: Files, languages: Mapping[str, Language]) -> Mapping[str, Language]:
    """Return the languages that the program may be in.

    Those that give way are left out if there is code in any other, so that a stray script beside a
    Java program changes nothing.
    """
    leading = leading_languages(languages)
    return leading if not_blank(sources_and_notebooks(files, leading), files) else languages


def choose_main(
    files: Files, languages: Mapping[str, Language], main_name: str
) -> tuple[Source, list[Source]]:
    """Return the main program's source, and the other versions of it that were not chosen."""
    languages = competing_languages(files, languages)
    sources = _sources_with_code(files, languages)
    if candidates := sources_named(sources, main_name):
        main = _topmost(candidates, files, main_name)
        return _launcher_of(main, sources, files) or main, without_copies(candidates, main, files)
    candidates = sources if len(sources) == 1 else _runnable_sources(sources, files)
    scripts = _standalone_scripts(sources, files)
    called_main = [s for s in sources_named(sources, "main") if s in candidates or s in scripts]
    if called_main:
        main = _topmost(called_main, files, main_name)
        return main, without_copies(candidates, main, files)
    if not candidates and len(scripts) == 1:
        return scripts[0], []
    if not candidates:
        names = listed([str(source.path) for source in sources_in(files, languages)])
        message = f"None of {names} is called {main_name} or looks like a main program."
        raise NeedsMarkerError("no-main-program", message, _RECIPE_HINT)
    return _only_program(candidates, files, main_name), []


def could_be_main(files: Files, languages: Mapping[str, Language], main: Source) -> list[Source]:
    """Return the sources and notebooks that could be run, apart from plain helpers of `main`."""
    sources = not_blank(sources_in(files, languages), files)
    found = _runnable_sources(sources, files)
    runnable, helpers = {source.path for source in found}, _helpers_of(main, sources, files)
    for source in sources:
        is_a_script = source.language.runs_as_script and source.path.stem not in helpers
        if is_a_script and source.path not in runnable:
            found.append(source)
    notebooks = _notebooks_in(files, languages)
    return found + [notebook for notebook in notebooks if _code_in(notebook, files) != ""]


def main_from_recipe(
    files: Collection[str], languages: Mapping[str, Language], name: str
) -> Source | None:
    """Return the source or notebook that a recipe names, if exactly one fits."""
    sources = {str(source.path): source for source in sources_and_notebooks(files, languages)}
    found = paths_matching(name, sources)
    return sources[found[0]] if len(found) == 1 else None


def sources_in(files: Iterable[str], languages: Mapping[str, Language]) -> list[Source]:
    """Return the source files among `files`, the least deeply nested first."""
    by_extension = {}
    for language in languages.values():
        for extension in language.extensions:
            by_extension[extension] = language
    sources = []
    for path in sorted(map(PurePosixPath, files), key=lambda path: (len(path.parts), path)):
        if path.suffix.lower() in by_extension:
            sources.append(Source(path, by_extension[path.suffix.lower()]))
    return sources


def sources_and_notebooks(
    files: Collection[str], languages: Mapping[str, Language]
) -> list[Source]:
    return sources_in(files, languages) + _notebooks_in(files, languages)


def not_blank(sources: list[Source], files: Files) -> list[Source]:
    return [source for source in sources if files[str(source.path)].strip()]


def sources_named(sources: list[Source], main_name: str) -> list[Source]:
    """Return the sources that are called `main_name`, in any letter case and spacing."""
    return [source for source in sources if squashed(source.path.stem) == squashed(main_name)]


def paths_matching(name: str, paths: Collection[str]) -> list[str]:
    """Return the paths that a marker may mean by `name`, which may omit leading folders."""
    if name in paths:
        return [name]
    return [path for path in paths if path.endswith(f"/{name}")]


def in_other_languages(paths: Iterable[str], languages: Mapping[str, Language]) -> list[str]:
    """Return the files that may be sources in a language that the course lacks."""
    known = [*_NOT_SOURCE_ENDINGS, *([NOTEBOOK_ENDING] if "python" in languages else [])]
    for language in languages.values():
        known += language.extensions + language.header_extensions
    found = []
    for path in sorted(paths):
        ending = PurePosixPath(path).suffix.lower()
        if ending[1:2].isalpha() and ending not in known:
            found.append(path)
    return found


def require_no_other_language(paths: Iterable[str], languages: Mapping[str, Language]) -> None:
    """Raise NeedsMarkerError if any file may be a program in a language that the course lacks."""
    if others := in_other_languages(paths, languages):
        message = (
            f"The program may be {listed(others)}, but the course does not accept that language. "
            f"It accepts {listed(list(languages), most=20)}."
        )
        raise NeedsMarkerError("no-source", message, "Run it by hand and set its mark")


def no_source_error(
    paths: Collection[str], languages: Mapping[str, Language]
) -> InvalidSubmissionError:
    extensions: list[str] = []
    for language in languages.values():
        extensions += language.extensions
    endings = ", ".join(extensions)
    holds = f"only {listed(sorted(paths))}" if paths else "no files"
    message = (
        f"There is no source file. The submission holds {holds}. A source file's name must end "
        f"in one of {endings}."
    )
    return InvalidSubmissionError("no-source", message)


def ambiguous_main_error(paths: list[str], main_name: str) -> NeedsMarkerError:
    names = listed(paths)
    message = f"Each of these could be the main program: {names}. Hand in one, called {main_name}."
    return NeedsMarkerError(AMBIGUOUS_MAIN, message, _RECIPE_HINT)


def _notebooks_in(files: Iterable[str], languages: Mapping[str, Language]) -> list[Source]:
    """Return the notebooks among `files`, or none if the course does not accept Python."""
    if "python" not in languages:
        return []
    python = languages["python"]
    found = sources_in(files, {"python": replace(python, extensions=(NOTEBOOK_ENDING,))})
    return [Source(notebook.path, python) for notebook in found]


def _standalone_scripts(sources: list[Source], files: Files) -> list[Source]:
    """Return the sources that need no entry point, and that no other source imports."""
    imported: set[str] = set()
    for source in sources:
        names = _imported_names(decode(files[str(source.path)]), source.language)
        imported |= names - {source.path.stem}
    return [s for s in sources if s.language.runs_as_script and s.path.stem not in imported]


def _helpers_of(main: Source, sources: list[Source], files: Files) -> set[str]:
    """Return the names that `main` imports, directly or through the student's other sources."""
    is_a_notebook = is_notebook(main.path.name)
    code = _code_in(main, files) if is_a_notebook else decode(files[str(main.path)])
    names: set[str] = set()
    new = _imported_names(code or "", main.language)
    while new:
        names |= new
        imported = [source for source in sources if source.path.stem in new]
        code = "\n".join(decode(files[str(source.path)]) for source in imported)
        new = _imported_names(code, main.language) - names
    return names


def _imported_names(code: str, language: Language) -> set[str]:
    found = re.findall(language.local_import, code) if language.local_import else []
    return set(re.findall(r"\w+", " ".join(found)))


def _sources_with_code(files: Files, languages: Mapping[str, Language]) -> list[Source]:
    """Return the sources that are not blank. Raise InvalidSubmissionError if there are none."""
    sources = sources_in(files, languages)
    if not sources:
        raise no_source_error(files, languages)
    if with_code := not_blank(sources, files):
        return with_code
    raise _no_code_error(sources)


def _no_code_error(sources: list[Source]) -> InvalidSubmissionError:
    names = listed([str(source.path) for source in sources])
    return InvalidSubmissionError("no-source", f"There is no code in {names}.")


def _topmost(candidates: list[Source], files: Files, main_name: str) -> Source:
    """Choose the candidate whose folder holds all the others, preferring the exact name.

    `candidates` must be sorted with the least deeply nested first.
    """
    top = candidates[0].path.parent
    if all(source.path.is_relative_to(top) for source in candidates):
        at_the_top = [source for source in candidates if source.path.parent == top]
        exact = [source for source in at_the_top if source.path.stem == main_name]
        candidates = exact or at_the_top
    return _only_program(candidates, files, main_name)


def _only_program(candidates: list[Source], files: Files, main_name: str) -> Source:
    """Return the first candidate. Raise NeedsMarkerError unless the rest are copies of it."""
    if not all(_are_copies(source, candidates[0], files) for source in candidates):
        raise ambiguous_main_error([str(source.path) for source in candidates], main_name)
    return candidates[0]


def _launcher_of(named_source: Source, sources: list[Source], files: Files) -> Source | None:
    """If `named_source` has no entry point, return the runnable source beside it that uses it."""
    path, language = named_source.path, named_source.language
    beside = [s for s in sources if (s.language, s.path.parent) == (language, path.parent)]
    runnable = _runnable_sources(beside, files)
    if len(runnable) != 1 or runnable[0] == named_source:
        return None
    other = runnable[0].path
    uses = path.stem in decode(files[str(other)])
    # Where the compiler finds a project's files itself, as in Go, `main` is not another's name.
    words = [] if language.builds_one_folder else re.findall(r"\w+", decode(files[str(path)]))
    is_used = other.stem in words
    return runnable[0] if language.entry_point and uses and not is_used else None


def _runnable_sources(sources: list[Source], files: Files) -> list[Source]:
    """Return the sources that have an entry point.

    In a language without entry points, such as MATLAB, return those that no other source mentions.
    """
    texts = {source.path: decode(files[str(source.path)]) for source in sources}
    mentioned: set[str] = set()
    for path, text in texts.items():
        mentioned |= set(re.findall(r"\w+", text)) - {path.stem}
    runnable = []
    for source in sources:
        if source.language.entry_point:
            if re.search(source.language.entry_point, texts[source.path]):
                runnable.append(source)
        elif source.path.stem not in mentioned:
            runnable.append(source)
    return runnable


def without_copies(sources: list[Source], main: Source, files: Files) -> list[Source]:
    return [source for source in sources if not _are_copies(source, main, files)]


def _are_copies(one: Source, other: Source, files: Files) -> bool:
    """Return True if two sources are identical, and so is the code beside them."""
    return one == other or (
        files[str(one.path)] == files[str(other.path)]
        and _code_beside(one, files) == _code_beside(other, files)
    )


def _code_beside(source: Source, files: Files) -> set[bytes]:
    """Return the contents of each source and header in the same folder as `source`."""
    folder = str(source.path).removesuffix(source.path.name)
    code = set()
    for path in source.language.code_among(files):
        if path.startswith(folder) and "/" not in path[len(folder) :]:
            code.add(files[path])
    return code


def _code_in(notebook: Source, files: Files) -> str | None:
    """Return the text of a notebook's code cells, or None if it can't be read.

    An unreadable notebook is not an error here, because it matters only if it is chosen.
    """
    path = str(notebook.path)
    try:
        return "\n".join(read_code_cells(files[path], path)).strip()
    except NeedsMarkerError:
        return None


def _are_only_helpers(
    sources: list[Source], code: Mapping[PurePosixPath, str | None], files: Files
) -> bool:
    """Return True if there are no sources, or if they are only modules for a notebook to import.

    That means that a notebook imports one of them, and none is runnable or is called `main`.
    """
    if not sources:
        return True
    all_code = "\n".join(text for text in code.values() if text)
    is_imported = any(s.path.stem in _imported_names(all_code, s.language) for s in sources)
    return (
        is_imported and not _runnable_sources(sources, files) and not sources_named(sources, "main")
    )


def _choose_unnamed_notebook(
    notebooks: list[Source], files: Files, main_name: str
) -> tuple[Source, list[Source]]:
    if called_main := sources_named(notebooks, "main"):
        main = _topmost(called_main, files, main_name)
        return main, without_copies(notebooks, main, files)
    return _only_program(notebooks, files, main_name), []
