"""Packs feedback for Canvas, which shows a file under the name of the attachment that it answers.

So the feedback has to be of that attachment's type.
"""

import json
import re

from grader.lms.system import Feedback, UnreachableError
from grader.lms.zips import zipped

_TEXT = ("py", "java", "c", "cc", "cpp", "h", "hh", "hpp", "m", "txt", "md", "js", "rs", "go", "hs")
_TYPES = ("zip", "html", "htm", "ipynb", *_TEXT)


def address_among(names: list[str]) -> str:
    """Returns the newest attachment of a type that feedback can have, or else the newest."""
    fitting = [name for name in names if _extension(name) in _TYPES]
    return (fitting or names or [""])[-1]


def pack(address: str, feedback: Feedback) -> tuple[str, bytes]:
    extension = _extension(address)
    name = re.sub(r"[/\\]", "-", address)
    if not address:
        raise UnreachableError("no file was handed in, to which a comment could be attached")
    if extension == "zip":
        return name, zipped({"feedback.html": feedback.page})
    if extension in ("html", "htm"):
        return name, feedback.page
    if extension == "ipynb":
        cell = {"cell_type": "raw", "metadata": {}, "source": feedback.text()}
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return name, json.dumps(notebook).encode()
    if extension in _TEXT:
        return name, feedback.text().encode()
    raise UnreachableError(f"it would be shown as {address.split('_', 3)[3]}, and would not open")


def _extension(name: str) -> str:
    return name.rpartition(".")[2].lower()
