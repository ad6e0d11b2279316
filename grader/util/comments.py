"""Finds the first comment in a source file, which is a known mistake's advice."""

import re
from pathlib import Path

# Each pattern captures a comment as either `block` or `lines`. MATLAB's `block` never matches.
_PYTHON_COMMENT = re.compile(
    r'(?ms)^[ \t]*[ru]?(?P<quote>"{3}|\'{3})(?P<block>.*?)(?P=quote)'
    r"|(?P<lines>(?:^[ \t]*#(?!!|[^\n]*coding[:=])[^\n]*\n?)+)"
)
_MATLAB_COMMENT = re.compile(r"(?m)(?P<block>(?!))|(?P<lines>(?:^[ \t]*%[^\n]*\n?)+)")
_C_COMMENT = re.compile(r"(?ms)/\*(?P<block>.*?)\*/|(?P<lines>(?:^[ \t]*//[^\n]*\n?)+)")
# A course's own language may be Ruby or Haskell. Only where `#` starts a directive is it left out.
_ANY_COMMENT = re.compile(
    r"(?ms)/\*(?P<block>.*?)\*/|(?P<lines>(?:^[ \t]*(?://|#+ |-- )[^\n]*\n?)+)"
)
_COMMENTS = {
    ".py": _PYTHON_COMMENT,
    ".m": _MATLAB_COMMENT,
    **dict.fromkeys((".c", ".cc", ".cpp", ".cs"), _C_COMMENT),
}
_COMMENT_MARKER = re.compile(r"(?m)^[ \t]*(?:#+|/{2,}|%+|\*+|-- )")


def first_comment(file_name: str, source: str) -> str:
    """Return the text of a source's first comment or docstring, on one line."""
    match = _COMMENTS.get(Path(file_name).suffix.lower(), _ANY_COMMENT).search(source)
    if not match:
        return ""
    return " ".join(_COMMENT_MARKER.sub("", match["block"] or match["lines"] or "").split())
