"""Reads a Jupyter notebook's code cells, and joins them into one Python script.

Notebook formats 3 and 4 are supported. IPython's magics and shell commands are left out of the
script, but the files that `%%writefile` makes are recorded.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from grader.intake.submission import NeedsMarkerError
from grader.util.text import decode, excerpt

NOTEBOOK_ENDING = ".ipynb"

_IS_CODE = {"code": True, "markdown": False, "raw": False, "heading": False}
_ADVICE = "Put its program in a source file beside it"

CELL_COMMENT = re.compile(r"  # code cell \d+, line \d+")
"""Matches the comment that we add to each statement, which lets a crash be traced to its cell."""

_CELL_MAGIC = re.compile(r"\s*(?P<line>%%(?P<name>\w+)(?P<arguments>.*))\n?")
_MAGICS_AROUND_PYTHON = ("time", "timeit", "capture", "prun")
_MAGICS_THAT_WRITE = ("writefile", "file")
_TIMING_PREFIX = re.compile(r"\A([ \t]*)%(?:time|timeit|prun)[ \t]+(?=[^-\s])")
_IPYTHON_COMMAND = re.compile(
    r"(?P<indent>[ \t]*+)(?:"
    r"(?:\w[\w, ]*+= *)?(?:!|%[a-zA-Z])"  # !ls, %matplotlib, files = !ls
    r"|\?|[\w.]++\?\??[ \t]*$"  # ?len, len?
    r"|(?:pip3?|conda) +install\b"
    r")(?>(?:\\\n|.)*)",
    re.MULTILINE,
)
# The tokens that decide where a statement ends. A string may lack its closing quotes.
_TOKEN = re.compile(
    r"#[^\n]*"
    r"|(?P<triple>'''|\"\"\")(?>(?:\\.|(?!(?P=triple)).)*)(?P=triple)?"
    r"|(?P<quote>['\"])(?>(?:\\.|(?!(?P=quote))[^\n])*)(?P=quote)?"
    r"|\\\n|[()\[\]{}\n]",
    re.DOTALL,
)
_DEPTH_CHANGES = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


@dataclass
class Script:
    """The Python script that a notebook's cells are joined into."""

    statements: list[str] = field(default_factory=list)
    written_files: dict[str, str] = field(default_factory=dict)
    """The text of each file that a `%%writefile` cell makes, by the name that it gives."""
    skipped: list[str] = field(default_factory=list)
    """The magics and shell commands that were left out."""
    has_python: bool = False

    @property
    def text(self) -> str:
        # Any cell may import from __future__, but a script must do so first.
        future = [line for line in self.statements if line.startswith("from __future__ ")]
        rest = [line for line in self.statements if not line.startswith("from __future__ ")]
        if any("display(" in line for line in rest):
            rest.insert(0, "display = print  # Jupyter provides this function.")
        return "\n".join(future + rest) + "\n"


def is_notebook(path: str) -> bool:
    return path.lower().endswith(NOTEBOOK_ENDING)


def read_code_cells(contents: bytes, path: str) -> list[str]:
    """Return the text of each code cell. Raise NeedsMarkerError unless it is a Python notebook."""
    try:
        # Without `strict`, a tab that an editor put in a string is accepted.
        notebook = json.loads(decode(contents), strict=False)
        language = _kernel_language(notebook)
        cells = [_cell_text(cell) for cell in _all_cells(notebook) if _IS_CODE[cell["cell_type"]]]
    except json.JSONDecodeError as error:
        reason = f"its JSON is broken at line {error.lineno}"
        raise _unreadable_error(path, reason) from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise _unreadable_error(path, "its cells are not in Jupyter's format") from error
    if "python" not in language.lower():
        message = f"{excerpt(path)} is a notebook in {excerpt(language, 40)}, not in Python."
        raise NeedsMarkerError("notebook-language", message, _ADVICE)
    return cells


def write_code_cells(cells: list[str]) -> bytes:
    """Return a notebook that holds only these cells."""
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}).encode()


def join_cells(cells: list[str]) -> Script:
    """Turn a notebook's code cells into a script that plain Python can run."""
    script = Script()
    for number, cell in enumerate(cells, 1):
        magic = _CELL_MAGIC.match(cell)
        if not magic:
            _add_python(script, cell, number)
        elif magic["name"] in _MAGICS_AROUND_PYTHON:
            blank_lines = "\n" * magic[0].count("\n")
            _add_python(script, blank_lines + cell[magic.end() :], number)
        elif magic["name"] in _MAGICS_THAT_WRITE:
            _add_written_file(script, magic["arguments"], cell[magic.end() :])
        else:
            script.skipped.append(magic["line"])
    return script


def _kernel_language(notebook: Any) -> str:
    """Return the kernel's language, or Python if the notebook does not say."""
    metadata = notebook.get("metadata") or {}
    kernel = metadata.get("kernelspec") or {}
    language_info = metadata.get("language_info") or {}
    return str(kernel.get("language") or language_info.get("name") or "python")


def _all_cells(notebook: Any) -> list[Any]:
    if "cells" in notebook:
        return list(notebook["cells"])
    # Format 3 groups the cells into worksheets.
    cells: list[Any] = []
    for worksheet in notebook["worksheets"]:
        cells.extend(worksheet["cells"])
    return cells


def _cell_text(cell: Any) -> str:
    """Return a cell's text, with Unix line ends.

    It is stored as a string or as a list of lines, under `source`, or under `input` in format 3.
    """
    text = "".join(cell["source"] if "source" in cell else cell["input"])
    # JSON can hold half of a surrogate pair, which UTF-8 can't.
    return re.sub(r"\r+\n|\r", "\n", text).encode(errors="replace").decode()


def _unreadable_error(path: str, reason: str) -> NeedsMarkerError:
    message = f"{excerpt(path)} can't be read as a notebook: {reason}."
    return NeedsMarkerError("unreadable-notebook", message, _ADVICE)


def _add_written_file(script: Script, arguments: str, text: str) -> None:
    """Record the file that a `%%writefile` cell makes or appends to."""
    words = arguments.split()
    name = " ".join(word for word in words if not word.startswith("-")).strip("'\"")
    appends = "-a" in words or "--append" in words
    before = script.written_files.get(name, "") if appends else ""
    script.written_files[name] = before + text.removesuffix("\n") + "\n"


def _add_python(script: Script, cell: str, cell_number: int) -> None:
    """Add a cell's statements to the script, replacing IPython's own commands with `pass`."""
    next_line = 1
    for original in _split_statements(_dedented(cell)):
        next_line += original.count("\n") + 1
        statement = _TIMING_PREFIX.sub(r"\1", original)
        if command := _IPYTHON_COMMAND.match(statement):
            script.skipped.append(statement.strip())
            # The command may be the only statement in its block, which can't be empty.
            statement = command["indent"] + "pass"
        if statement.strip() and not statement.lstrip().startswith("#"):
            script.has_python = script.has_python or not command
            statement += f"  # code cell {cell_number}, line {next_line - 1}"
        script.statements.append(statement)
    script.statements.append("")


def _dedented(cell: str) -> str:
    """Remove the first line's indent from every line, as IPython does."""
    first = next((line for line in cell.split("\n") if line.strip()), "")
    indent = first.removesuffix(first.lstrip())
    return "\n".join(line.removeprefix(indent) for line in cell.split("\n"))


def _split_statements(cell: str) -> Iterator[str]:
    """Split a cell at each line end that is outside strings and brackets, and follows no backslash.

    Python's own tokenizer can't do this, as it fails on IPython's commands and on syntax errors.
    """
    start = 0
    while start < len(cell):
        command = _IPYTHON_COMMAND.match(cell, start)
        if command and not _TIMING_PREFIX.match(command[0]):
            end = command.end()
        else:
            end = _end_of_statement(cell, start)
        yield cell[start:end]
        start = end + 1


def _end_of_statement(cell: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(cell, start):
        depth += _DEPTH_CHANGES.get(token[0], 0)
        if token[0] == "\n" and depth <= 0:
            return token.start()
    return len(cell)
