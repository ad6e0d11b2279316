"""Breaks source code into the details that programs are compared by.

A *detail* is of one of four kinds:

- a statement, with all its names made alike;
- a literal, which is a number or a string;
- a name;
- a comment.

Details have no order and no layout, so moving functions or reformatting a program changes none of
them. Renaming variables changes only the names.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import Any, ClassVar, NamedTuple

from pygments.lexer import inherit
from pygments.lexers import get_lexer_by_name
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Name, Number, Operator, Punctuation, String, Whitespace

from grader.intake.notebooks import CELL_COMMENT

# A Python docstring, or any other string on a line of its own, which can serve as a comment.
_BARE_STRING = re.compile(r"""(?m)^[ \t]*+(?:("{3}|'{3})(?s:.*?)\1|(["'])[^"'\n]*+\2[ \t]*+\r?$)""")
_WORD = re.compile(r"\w+")
_WORD_OR_SYMBOL = re.compile(r"\w+|\S")
_QUOTES = "\"'`"

_SEPARATORS = frozenset([";", "{", "}", "else"])
_WORDS_BEFORE_A_CONDITION = frozenset(["if", "elif", "for", "while"])
# After this many tokens a line break can end a statement even inside brackets. Otherwise a bracket
# that is never closed would hide the rest of the program.
_LONG_STATEMENT = 60
_DEPTH_CHANGES = {"(": 1, "[": 1, ")": -1, "]": -1}
# A statement carries on over a line break that follows one of the first set, or precedes one of the
# second.
_UNFINISHED = frozenset([*",.=+-*/%&|?\\", "==", "+=", "-=", "&&", "||", "<<"])
_CONTINUING = frozenset([*",.=+-/%&|?", "==", "&&", "||", "<<"])


class Detail(NamedTuple):
    key: str
    """A text that is equal for equal details, whichever programs they are in."""
    start: int
    end: int
    """The offset just after it in the source."""


class Details(NamedTuple):
    statements: list[Detail]
    literals: list[Detail]
    names: list[Detail]
    comments: list[Detail]


class _Kind(Enum):
    COMMENT = auto()
    STRING = auto()
    NUMBER = auto()
    NAME = auto()
    BUILT_IN = auto()
    SYNTAX = auto()
    IGNORED = auto()


class _Token(NamedTuple):
    kind: _Kind
    text: str
    start: int
    end: int


class _QuickPythonLexer(PythonLexer):  # type: ignore[misc]
    """Tries the commonest tokens first. Pygments tries dozens of rules before it reaches them."""

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"[][(){},;]|:(?!=)", Punctuation),
            (r"[^\S\n]+", Whitespace),
            (r"\.(?=[a-zA-Z_])|=(?!=)", Operator),
            (r"(?<=\.)[a-zA-Z_]\w*", Name),
            inherit,
        ]
    }


def details_of(text: str, language: str) -> Details:
    """Return the details of a source. `language` is the name of its language in Pygments."""
    comments = []
    if language == "python":
        # We add these comments ourselves when we turn a notebook into a script.
        text = CELL_COMMENT.sub(_blanked, text)
        for match in _BARE_STRING.finditer(text):
            comments.append(_Token(_Kind.COMMENT, match[0], *match.span()))
        text = _BARE_STRING.sub(_blanked, text)

    tokens: list[_Token] = []
    for token in _tokens_of(text, language):
        (comments if token.kind is _Kind.COMMENT else tokens).append(token)
    return Details(
        list(_statement_details(tokens, text)),
        list(_literal_details(tokens)),
        list(_name_details(tokens)),
        list(_comment_details(comments)),
    )


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _statement_details(tokens: list[_Token], text: str) -> Iterator[Detail]:
    repeats: Counter[tuple[str, ...]] = Counter()
    for statement in _statements_of(tokens, text):
        # Without their names, `a = b` and `c = d` are one detail. But a statement that is repeated
        # word for word is a further detail each time.
        words = tuple([token.text for token in statement])
        repeats[words] += 1
        shape = " ".join(["_" if token.kind is _Kind.NAME else token.text for token in statement])
        yield Detail(f"{repeats[words]} {shape}", statement[0].start, statement[-1].end)


def _literal_details(tokens: list[_Token]) -> Iterator[Detail]:
    for token in tokens:
        # A single digit is too often the only choice to say anything.
        if token.kind is _Kind.STRING or (token.kind is _Kind.NUMBER and len(token.text) > 1):
            squashed = "".join(token.text.lower().split())
            yield Detail(f"= {squashed}", token.start, token.end)


def _name_details(tokens: list[_Token]) -> Iterator[Detail]:
    for previous, token in itertools.pairwise(tokens):
        # A name with a capital, or after a dot, is usually a library's and not the student's.
        if token.kind is _Kind.NAME and token.text[0].islower() and previous.text != ".":
            yield Detail(f"_ {token.text.lower()}", token.start, token.end)


def _comment_details(comments: list[_Token]) -> Iterator[Detail]:
    for comment in comments:
        if words := _WORD.findall(comment.text.lower()):
            yield Detail(f"# {' '.join(words)}", comment.start, comment.end)


def _statements_of(tokens: list[_Token], text: str) -> Iterator[list[_Token]]:
    """Split the tokens into statements, by rules that suit any language well enough.

    Braces are dropped, and `if (...)` is a statement of its own. So it makes no difference whether
    the body has braces, or whether it is on the same line.
    """
    statement: list[_Token] = []
    depth = 0
    for token in tokens:
        can_end = not depth or len(statement) > _LONG_STATEMENT
        if statement and can_end and _has_ended(statement, token, text):
            yield statement
            statement = []
        if token.text in _SEPARATORS and not (depth and _is_in_a_loop_header(statement, token)):
            if statement:
                yield statement
            statement = []
        elif statement or token.text != ":":
            statement.append(token)
            depth = max(0, depth + _DEPTH_CHANGES.get(token.text, 0))
    if statement:
        yield statement


def _is_in_a_loop_header(statement: list[_Token], token: _Token) -> bool:
    return token.text == ";" and bool(statement) and statement[0].text == "for"


def _has_ended(statement: list[_Token], following: _Token, text: str) -> bool:
    last = statement[-1]
    if following.text in _CONTINUING:
        return False
    if last.text == ")" and statement[0].text in _WORDS_BEFORE_A_CONDITION:
        return True
    return last.text not in _UNFINISHED and text.find("\n", last.end, following.start) >= 0


def _tokens_of(text: str, language: str) -> Iterator[_Token]:
    """Yield the tokens and the comments of a source.

    `grader.languages.tokens` has no comments, and its further care would double the time that a
    large class takes.
    """
    string_start = None
    # Some lexers recognise a comment only if a line end follows it.
    for start, category, piece in _lexer_named(language).get_tokens_unprocessed(text + "\n"):
        kind = _kind_of(category)
        # Pygments gives a string's quotes and each of its escapes separately.
        if kind is _Kind.STRING:
            if string_start is None:
                string_start = start
            continue
        if string_start is not None:
            yield _string_token(text, string_start, start)
            string_start = None
        if kind is _Kind.IGNORED or not piece or piece.isspace():
            continue
        if kind is _Kind.BUILT_IN and not text.startswith("(", start + len(piece)):
            # A built-in keeps its name only where it is called, since `list` may be a variable.
            kind = _Kind.NAME
        if kind is _Kind.SYNTAX and len(piece) > 1 and not piece.isalpha():
            yield from _divided(piece, start)
        else:
            yield _Token(kind, piece, start, start + len(piece.rstrip()))
    if string_start is not None:
        yield _string_token(text, string_start, len(text))


def _string_token(text: str, start: int, end: int) -> _Token:
    return _Token(_Kind.STRING, f'"{text[start:end].strip(_QUOTES)}"', start, end)


def _divided(piece: str, start: int) -> Iterator[_Token]:
    """Yield the tokens in a piece such as `);`, or in the text of a language that has no lexer."""
    if piece in _UNFINISHED or piece in ("++", "--"):
        yield _Token(_Kind.SYNTAX, piece, start, start + len(piece))
        return
    for match in _WORD_OR_SYMBOL.finditer(piece):
        yield _Token(_Kind.SYNTAX, match[0], start + match.start(), start + match.end())


@cache
def _lexer_named(language: str) -> Any:
    return _QuickPythonLexer() if language == "python" else get_lexer_by_name(language)


@cache
def _kind_of(category: Any) -> _Kind:
    """Return our kind of token for one of Pygments' many categories."""
    if category in Comment.Preproc or category in Comment.PreprocFile:
        return _Kind.IGNORED
    if category in Comment:
        return _Kind.COMMENT
    if category in String:
        return _Kind.STRING
    if category in Number:
        return _Kind.NUMBER
    if category in Name.Builtin:
        return _Kind.BUILT_IN
    return _Kind.NAME if category in Name else _Kind.SYNTAX
