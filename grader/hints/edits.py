"""Defines a small edit to a source file, and the view of a source from which edits are made."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from grader.hints.workbench import Line
from grader.intake.submission import Program
from grader.languages.tokens import Kind, Token, tokens_of

# Some lexers give each character of these operators separately.
_LONG_OPERATORS = {
    *("<=", ">=", "==", "!=", "===", "!==", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%="),
    *("<<", ">>", "->", "=>", "::", "//", "**"),
}


class Edit(NamedTuple):
    """Replaces the characters from `start` to `end` of one of the student's files with `text`."""

    line: Line
    start: int
    end: int
    text: str

    def overlaps(self, other: "Edit") -> bool:
        is_apart = self.end <= other.start or other.end <= self.start
        return self.line.path == other.line.path and (not is_apart or self.start == other.start)


@dataclass(frozen=True)
class Source:
    """One of the student's files, split into tokens."""

    path: str
    text: str
    tokens: list[Token]

    @property
    def lines(self) -> list[list[Token]]:
        """Return the tokens of each line that has any."""
        return [list(tokens) for _, tokens in groupby(self.tokens, lambda token: token.line)]

    def edit(self, first: Token, last: Token, text: str) -> Edit:
        """Return the edit that replaces the tokens from `first` to `last`."""
        return Edit(Line(self.path, first.line), first.offset, end_of(last), text)

    def between(self, first: Token, last: Token) -> str:
        """Return the text from the start of `first` to the end of `last`."""
        return self.text[first.offset : end_of(last)]


def end_of(token: Token) -> int:
    return token.offset + len(token.text)


def sources_of(program: Program, deadline: float) -> list[Source]:
    """Return the student's own sources. Raises `TimeoutError` as `tokens_of` does."""
    sources = []
    for path, text in program.without_provided().sources.items():
        tokens: list[Token] = []
        for token in tokens_of(text, program.language, deadline):
            if tokens and _continues_an_operator(tokens[-1], token):
                tokens[-1] = tokens[-1]._replace(text=tokens[-1].text + token.text)
            else:
                tokens.append(token)
        sources.append(Source(path, text, tokens))
    return sources


def edited(program: Program, edits: Iterable[Edit]) -> Program:
    """Return a copy of a program with these edits, which must not overlap."""
    texts: dict[str, str] = {}
    # The last edit is made first, so that the others' places don't move.
    for edit in sorted(edits, key=lambda edit: -edit.start):
        path = edit.line.path
        text = texts.get(path) or program.files[path].decode(errors="replace")
        texts[path] = text[: edit.start] + edit.text + text[edit.end :]
    changed = {path: text.encode() for path, text in texts.items()}
    return replace(program, files={**program.files, **changed})


def _continues_an_operator(before: Token, token: Token) -> bool:
    is_joined = before.kind is token.kind is Kind.SYMBOL and end_of(before) == token.offset
    return is_joined and before.text + token.text in _LONG_OPERATORS
