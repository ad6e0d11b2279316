"""Decides whether a submission's program is a notebook or an ordinary source."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from grader.intake.main_file import (
    Source,
    choose_main,
    imported_names,
    notebooks_in,
    only_program,
    runnable_sources,
    sources_in,
    sources_named,
    topmost,
    without_copies,
)
from grader.intake.notebook_json import read_code_cells
from grader.intake.submission import Files, InvalidSubmissionError, NeedsMarkerError
from grader.languages.language import Language
from grader.util.text import listed


def choose_source_or_notebook(
    files: Files, languages: Mapping[str, Language], main_name: str
) -> tuple[Source, list[Source]]:
    """Like `choose_main`, but a notebook may be chosen or passed over."""
    sources = [s for s in sources_in(files, languages) if files[str(s.path)].strip()]
    all_notebooks = notebooks_in(files, languages)
    code = {notebook.path: _code_in(notebook, files) for notebook in all_notebooks}
    notebooks = [notebook for notebook in all_notebooks if code[notebook.path] != ""]
    named = sources_named(notebooks, main_name)

    if sources_named(sources, main_name):
        main, others = choose_main(files, languages, main_name)
        return main, others + named
    if named:
        main = topmost(named, files, main_name)
        return main, without_copies(named + runnable_sources(sources, files), main, files)
    if notebooks and _are_only_helpers(sources, code, files):
        return _choose_unnamed(notebooks, files, main_name)
    if all_notebooks and not sources:
        names = listed([str(notebook.path) for notebook in all_notebooks])
        raise InvalidSubmissionError("no-source", f"There is no code in {names}.")
    main, others = choose_main(files, languages, main_name)
    return main, others + notebooks


def _code_in(notebook: Source, files: Files) -> str | None:
    """The text of its code cells. None if it can't be read, which matters only if it is chosen."""
    path = str(notebook.path)
    try:
        return "\n".join(read_code_cells(files[path], path)).strip()
    except NeedsMarkerError:
        return None


def _are_only_helpers(
    sources: list[Source], code: Mapping[PurePosixPath, str | None], files: Files
) -> bool:
    """True if no source has an entry point, and a notebook imports one, if there are any."""
    if not sources:
        return True
    all_code = "\n".join(text for text in code.values() if text)
    is_imported = any(s.path.stem in imported_names(all_code, s.language) for s in sources)
    return (
        is_imported and not runnable_sources(sources, files) and not sources_named(sources, "main")
    )


def _choose_unnamed(
    notebooks: list[Source], files: Files, main_name: str
) -> tuple[Source, list[Source]]:
    if called_main := sources_named(notebooks, "main"):
        main = topmost(called_main, files, main_name)
        return main, without_copies(notebooks, main, files)
    return only_program(notebooks, files, main_name), []
