"""Splits source code into tokens, in the same way for every language.

Pygments says which text is a comment, a string or code. Its lexers were written for colouring, so
they differ in how they divide the rest, and this module evens that out. Pygments is imported only
when it is needed, because a kit has it only if its course needs it.
"""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from grader.languages.language import Language


class Kind(Enum):
    NAME = auto()
    BUILT_IN = auto()
    """A name that the language provides, such as `list`. A program may reuse it for its own."""
    DEFINITION = auto()
    """The name of a function or a class where it is defined, if the lexer can tell."""
    KEYWORD = auto()
    NUMBER = auto()
    STRING = auto()
    """A string with its quotes, the part of one between two expressions, or an included file."""
    SYMBOL = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    offset: int
    line: int
    """The line on which it starts, counting from 1."""

    @property
    def is_a_word(self) -> bool:
        return self.kind in (Kind.NAME, Kind.BUILT_IN, Kind.DEFINITION, Kind.KEYWORD)


_Piece = tuple[int, Kind, str]
"""A token's offset, kind and text."""

_WORD_OR_SYMBOL = re.compile(r"(?P<word>\w+)|\S")
_IN_A_DIRECTIVE = re.compile(r"""(?P<string>(["'])(?:\\.|(?!\2).)*\2)|(?P<word>\w+)|\S""")
# The rest of such a directive's line is a message for a person.
_DIRECTIVE_WITH_PROSE = re.compile(r"\s*(?:error|warning)\b")
_CSHARP_REGION = re.compile(r"#\s*(?:region|endregion|error|warning)\b.*")
_CSHARP_INTERPOLATION = re.compile(r'(?:\$@?|@\$)"(?!"")')
_CSHARP_LITERAL = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1""")


def tokens_of(text: str, language: Language, deadline: float = math.inf) -> list[Token]:
    """Return the tokens of a source, without its comments and white space.

    Code inside a string, as in Python's f-strings, is returned as code. In a language that Pygments
    does not know, comments and strings can't be told apart from code, and are returned as code too.

    Raises `TimeoutError` once `time.thread_time()` is past `deadline`. A lexer can take minutes
    over a huge source, or over one with thousands of comments that are never closed.
    """
    tokens: list[Token] = []
    line, counted_to, string_end = 1, 0, -1
    # Some lexers recognise a comment only if a line end follows it.
    for offset, kind, piece in _pieces(text + "\n", lexer_for(language)):
        if time.thread_time() > deadline:
            raise TimeoutError
        line, counted_to = line + text.count("\n", counted_to, offset), offset
        if kind is Kind.STRING and offset == string_end:
            # Pygments gives a string's quotes and each of its escapes separately.
            tokens[-1] = tokens[-1]._replace(text=text[tokens[-1].offset : offset + len(piece)])
        else:
            tokens.append(Token(kind, piece, offset, line))
        string_end = offset + len(piece) if kind is Kind.STRING else -1
    return tokens


def lexer_for(language: Language) -> Any:
    """Return Pygments' lexer for a language, or the one for plain text if it has none."""
    from pygments.lexers import get_all_lexers, get_lexer_by_name
    from pygments.util import ClassNotFound

    # The name comes first, since by its extension MATLAB would be read as Objective-C.
    with suppress(ClassNotFound):
        return get_lexer_by_name(language.name)
    # This looks only at the table of lexers. Pygments' own search imports every one that fits.
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        if aliases and f"*{language.extensions[0]}" in patterns:
            return get_lexer_by_name(aliases[0])
    return get_lexer_by_name("text")


def _pieces(text: str, lexer: Any, start: int = 0) -> Iterator[_Piece]:
    """Yield the pieces of `text`, which stands at the offset `start` in its source."""
    is_csharp = "csharp" in lexer.aliases
    while text:
        rest = len(text)
        for offset, category, piece in lexer.get_tokens_unprocessed(text):
            if is_csharp and _CSHARP_INTERPOLATION.match(text, offset):
                # Pygments takes the whole of $"{Sort(x)}" for a string, so we read it ourselves.
                inner, rest = _csharp_interpolation(text, offset, lexer, start)
                yield from inner
                break
            if is_csharp and (prose := _CSHARP_REGION.match(text, offset)):
                rest = prose.end()
                break
            yield from _split_token(start + offset, category, piece)
        text, start = text[rest:], start + rest


def _split_token(offset: int, category: Any, piece: str) -> Iterator[_Piece]:
    """Yield what one of Pygments' tokens holds. It may be several of ours, as `os.path` is."""
    from pygments.token import Comment, Number, Operator, String

    if category in String or category in Comment.PreprocFile:
        if piece:
            yield offset, Kind.STRING, piece
    elif category in Comment.Preproc:
        # Pygments calls a whole #define a comment, although its body is code.
        if not _DIRECTIVE_WITH_PROSE.match(piece):
            for match in _IN_A_DIRECTIVE.finditer(piece):
                kind = Kind.STRING if match["string"] else Kind.SYMBOL
                yield offset + match.start(), Kind.NAME if match["word"] else kind, match[0]
    elif category in Number:
        yield offset, Kind.NUMBER, piece
    elif category is Operator and not re.search(r"[\w\s]", piece):
        yield offset, Kind.SYMBOL, piece
    elif category not in Comment:
        for match in _WORD_OR_SYMBOL.finditer(piece):
            kind = _kind_of_word(category) if match["word"] else Kind.SYMBOL
            yield offset + match.start(), kind, match[0]


def _kind_of_word(category: Any) -> Kind:
    from pygments.token import Keyword, Name, Operator

    if category in Name.Builtin or category in Keyword.Type:
        return Kind.BUILT_IN
    if category in Keyword or category in Operator:
        return Kind.KEYWORD
    return Kind.DEFINITION if category in (Name.Function, Name.Class) else Kind.NAME


def _csharp_interpolation(text: str, at: int, lexer: Any, start: int) -> tuple[list[_Piece], int]:
    """Return the pieces of the interpolated string that begins at `at`, and where it ends."""
    pieces: list[_Piece] = []
    begun, at = at, text.index('"', at) + 1
    escapes = ("{{", '""') if "@" in text[begun:at] else ("{{", "\\")
    while at < len(text):
        if text.startswith(escapes, at):
            at += 2
        elif text[at] == "{":
            end = _closing_brace(text, at)
            pieces.append((start + begun, Kind.STRING, text[begun : at + 1]))
            # A string within this one is left to Pygments, so that nesting can't exhaust the stack.
            for offset, category, piece in lexer.get_tokens_unprocessed(text[at + 1 : end]):
                pieces += _split_token(start + at + 1 + offset, category, piece)
            begun = at = end
        else:
            at += 1
            if text[at - 1] == '"':
                break
    pieces.append((start + begun, Kind.STRING, text[begun:at]))
    return pieces, at


def _closing_brace(text: str, at: int) -> int:
    """Return the offset of the brace that closes the one at `at`, or else the end of the text."""
    depth = 0
    while at < len(text):
        if literal := _CSHARP_LITERAL.match(text, at):
            at = literal.end()
            continue
        depth += {"{": 1, "}": -1}.get(text[at], 0)
        if not depth:
            break
        at += 1
    return at
