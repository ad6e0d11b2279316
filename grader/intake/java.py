"""Reads just enough of a Java source to know what to call it."""

import re
from dataclasses import dataclass

_NOT_CODE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|\'(?:\\.|[^\'\\\n])*\'?',
    re.DOTALL,
)
_LANDMARKS = re.compile(
    r"(?P<brace>[{}])|\bpackage\s+(?P<package>[\w.$]+)\s*;|\b(?P<public>public)\b"
    r"|(?<!\.)\b(?:class|enum|interface|record)\s+(?P<type>[\w$]+)|(?P<main>\bvoid\s+main\s*\()"
)


@dataclass(frozen=True)
class Outline:
    package: str
    types: tuple[str, ...]
    """The top-level ones."""
    public_type: str | None
    runnable_types: tuple[str, ...]


def outline(source: str) -> Outline:
    package, public_type, depth, is_public = "", None, 0, False
    types: list[str] = []
    runnable = []
    for mark in _LANDMARKS.finditer(_NOT_CODE.sub(" ", source)):
        if mark["brace"]:
            depth += 1 if mark["brace"] == "{" else -1
        elif depth == 1 and mark["main"] and types:
            runnable.append(types[-1])
        elif depth == 0 and mark["type"]:
            types.append(mark["type"])
            public_type = mark["type"] if is_public else public_type
            is_public = False
        elif depth == 0:
            package = mark["package"] or package
            is_public = bool(mark["public"])
    return Outline(package, tuple(types), public_type, tuple(runnable))
