"""Reads and writes the code cells of a Jupyter notebook, in nbformat 3 or 4."""

import json
import re
from typing import Any

from grader.intake.submission import NeedsMarkerError
from grader.util.text import decode, excerpt

NOTEBOOK_ENDING = ".ipynb"

_IS_CODE = {"code": True, "markdown": False, "raw": False, "heading": False}
_HOW = "Put its program in a source file beside it"


def is_notebook(path: str) -> bool:
    return path.lower().endswith(NOTEBOOK_ENDING)


def read_code_cells(contents: bytes, path: str) -> list[str]:
    """Returns each code cell's text. Raises NeedsMarkerError unless it is a Python notebook."""
    try:
        # Without `strict`, a tab that an editor put in a string is accepted.
        notebook = json.loads(decode(contents), strict=False)
        language = _language(notebook)
        cells = [_text(cell) for cell in _cells(notebook) if _IS_CODE[cell["cell_type"]]]
    except json.JSONDecodeError as error:
        reason = f"its JSON is broken at line {error.lineno}"
        raise _unreadable_error(path, reason) from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise _unreadable_error(path, "its cells are not in Jupyter's format") from error
    if "python" not in language.lower():
        message = f"{excerpt(path)} is a notebook in {excerpt(language, 40)}, not in Python."
        raise NeedsMarkerError("notebook-language", message, _HOW)
    return cells


def write_code_cells(cells: list[str]) -> bytes:
    """Returns a notebook that holds only these cells."""
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}).encode()


def _language(notebook: Any) -> str:
    """The kernel's language, or Python if the notebook does not say."""
    metadata = notebook.get("metadata") or {}
    kernel = metadata.get("kernelspec") or {}
    language_info = metadata.get("language_info") or {}
    return str(kernel.get("language") or language_info.get("name") or "python")


def _cells(notebook: Any) -> list[Any]:
    if "cells" in notebook:
        return list(notebook["cells"])
    return [cell for worksheet in notebook["worksheets"] for cell in worksheet["cells"]]


def _text(cell: Any) -> str:
    """A cell's text is a string or a list of lines. Format 3 calls it `input`."""
    text = "".join(cell["source"] if "source" in cell else cell["input"])
    # JSON can hold half of a surrogate pair, which UTF-8 can't.
    return re.sub(r"\r+\n|\r", "\n", text).encode(errors="replace").decode()


def _unreadable_error(path: str, reason: str) -> NeedsMarkerError:
    message = f"{excerpt(path)} can't be read as a notebook: {reason}."
    return NeedsMarkerError("unreadable-notebook", message, _HOW)
