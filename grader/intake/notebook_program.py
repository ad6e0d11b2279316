"""Replaces the notebook that is to be marked with ordinary source files."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from grader.intake.collector import FileTree
from grader.intake.limits import MAX_FILES, is_too_long
from grader.intake.main_file import Source, choose_main, sources_in, sources_named
from grader.intake.notebooks import Script, join_cells, read_code_cells
from grader.intake.program import naming_findings
from grader.intake.submission import Files, InvalidSubmissionError, PackagingIssue
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import excerpt, listed

_COLAB_FOLDER = "/content/"


def unpack_notebook(
    files: Files, notebook: Source, languages: Mapping[str, Language], main_name: str
) -> tuple[Files, Source, list[Finding]]:
    """Returns the files without the notebook, and the main source among them."""
    path = str(notebook.path)
    script = join_cells(read_code_cells(files[path], path))
    tree = FileTree({name: data for name, data in files.items() if name != path})
    written = _add_written_files(tree, script, notebook.path.parent)

    if main := _written_program(written, script, languages, main_name):
        message = f"{excerpt(path)} is a notebook. The {excerpt(main.path.name)} it writes was run."
        return tree.files, main, [Finding(PackagingIssue.NOTEBOOK, message)]

    name = f"{main_name}.py"
    # A file that has this name already is blank, or a recipe has passed it over.
    tree.files[str(notebook.path.with_name(name))] = script.text.encode()
    message = (
        f"{excerpt(path)} is a notebook. Its code cells were run in order, as {excerpt(name)}."
    )
    if script.skipped:
        message += f" These commands were left out: {listed(script.skipped)}."
    findings = [Finding(PackagingIssue.NOTEBOOK, message)]
    if notebook.path.stem != main_name:
        findings += naming_findings(notebook.path, [notebook.path.stem], main_name, ".py")
    return tree.files, Source(notebook.path.with_name(name), notebook.language), findings


def _add_written_files(tree: FileTree, script: Script, folder: PurePosixPath) -> Files:
    """Adds what `%%writefile` makes, as if it had been handed in. Returns what was added.

    Writing it while the program runs could replace a case's input with the student's own.
    """
    written: Files = {}
    for name, text in script.written_files.items():
        relative = posixpath.normpath(name.removeprefix(_COLAB_FOLDER))
        path = str(folder / relative)
        is_inside = relative.split("/")[0] not in ("", ".", "..")
        is_allowed = is_inside and path.isprintable() and not is_too_long(path)
        if is_allowed and len(written) < MAX_FILES and tree.add(path, text.encode()):
            written[path] = text.encode()
        else:
            script.skipped.append(f"%%writefile {name}")
    return written


def _written_program(
    written: Files, script: Script, languages: Mapping[str, Language], main_name: str
) -> Source | None:
    """The written source to run, if one has the main name or the notebook has no other Python."""
    if sources_named(sources_in(written, languages), main_name) or not script.has_python:
        with suppress(InvalidSubmissionError):
            return choose_main(written, languages, main_name)[0]
    return None
