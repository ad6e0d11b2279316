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
    """Return the files with the notebook replaced, the main source, and findings that say so.

    If the notebook writes a program with `%%writefile`, that may be the main source. Otherwise its
    code cells are joined into a script.
    """
    path = str(notebook.path)
    script = join_cells(read_code_cells(files[path], path))
    tree = FileTree({name: data for name, data in files.items() if name != path})
    written = _add_written_files(tree, script, notebook.path.parent)

    if main := _written_program(written, script, languages, main_name):
        message = (
            f"{excerpt(path)} is a notebook that writes {excerpt(main.path.name)}, so that file "
            "was run."
        )
        return tree.files, main, [Finding(PackagingIssue.NOTEBOOK, message)]

    name = f"{main_name}.py"
    # It is safe to replace a file of this name: either it is blank, or a recipe chose the notebook.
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
    """Add the files that `%%writefile` makes, as if they had been handed in, and return them.

    If the program wrote them as it ran, it could replace a case's input with the student's own.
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
    """Return the source to run from among the files that the notebook writes, if there is one.

    One is looked for only if it has the main name, or if the notebook has no other Python code.
    """
    if sources_named(sources_in(written, languages), main_name) or not script.has_python:
        with suppress(InvalidSubmissionError):
            return choose_main(written, languages, main_name)[0]
    return None
