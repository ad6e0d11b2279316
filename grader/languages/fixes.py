"""Applies one of a language's usual fixes to the text of a source."""

import re
import time
from collections.abc import Callable
from operator import methodcaller

from grader.languages.language import Fix, Language
from grader.languages.tokens import tokens_of

_SECONDS_FOR_TOKENS = 1
_SPACES = re.compile(r"\s*")


def with_fix(text: str, fix: Fix, language: Language, name: str = "") -> str:
    """Return the text with the fix applied to its code. `name` stands for NAME in the fix."""
    if fix.swap:
        first, second = fix.swap
        pattern = f"{re.escape(first)}|{re.escape(second)}"
        text = _replaced(text, pattern, lambda own: second if own[0] == first else first, language)
    for pattern, template in fix.replace.items():
        pattern, template = (
            pattern.replace("NAME", re.escape(name)),
            template.replace("NAME", name.replace("\\", r"\\")),
        )
        text = _replaced(text, pattern, methodcaller("expand", template), language)
    return text


def _replaced(
    text: str, pattern: str, new: Callable[[re.Match[str]], str], language: Language
) -> str:
    """Replace each match, unless it begins inside a string or a comment."""
    if not re.search(pattern, text):
        return text
    try:
        tokens = tokens_of(text, language, time.thread_time() + _SECONDS_FOR_TOKENS)
    except TimeoutError:
        return text
    starts = {token.offset for token in tokens}

    def in_code_only(match: re.Match[str]) -> str:
        spaces = _SPACES.match(text, match.start())
        is_code = not match[0] or (spaces and spaces.end() in starts)
        return new(match) if is_code else match[0]

    return re.sub(pattern, in_code_only, text)
