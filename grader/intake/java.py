"""Finds the package, the top-level types and the main methods in a Java source."""

import re
from dataclasses import dataclass

_NOT_CODE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|\'(?:\\.|[^\'\\\n])*\'?',
    re.DOTALL,
)
_TOKENS = re.compile(
    r"(?P<brace>[{}])|\bpackage\s+(?P<package>[\w.$]+)\s*;|\b(?P<public>public)\b"
    r"|(?<!\.)\b(?:class|enum|interface|record)\s+(?P<type>[\w$]+)|(?P<main>\bvoid\s+main\s*\()"
)


@dataclass(frozen=True)
class Outline:
    package: str
    types: tuple[str, ...]
    """The top-level classes, enums, interfaces and records."""
    public_type: str | None
    runnable_types: tuple[str, ...]


def outline(source: str) -> Outline:
    package, public_type, depth, is_public = "", None, 0, False
    types: list[str] = []
    runnable = []
    for token in _TOKENS.finditer(_NOT_CODE.sub(" ", source)):
        if token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
        elif depth == 1 and token["main"] and types:
            runnable.append(types[-1])
        elif depth == 0 and token["type"]:
            types.append(token["type"])
            if is_public:
                public_type = token["type"]
            is_public = False
        elif depth == 0:
            package = token["package"] or package
            is_public = bool(token["public"])
    return Outline(package, tuple(types), public_type, tuple(runnable))
