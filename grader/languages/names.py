"""Finds where a program uses a name such as `sorted`, `numpy` or `java.util.Arrays.sort`.

This reads tokens, and so works alike in every language. It follows imports, but knows no types and
no scopes. What it finds is therefore shown to a person, and never costs a mark by itself.
"""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.languages.language import Language
from grader.languages.tokens import Kind, Token, tokens_of

_IMPORT_KEYWORDS = ("import", "use", "using")
_IMPORT_FUNCTIONS = ("require", "require_relative", "import_module", "__import__")
_DEFINING_KEYWORDS = ("def", "func", "function", "fn", "class")
_DEPTH_CHANGES = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_LONGEST_IMPORT = 500
_LONGEST_NAME = 20
_AN_EXPRESSION = "()"
"""Stands for whatever comes before a dot and is not a name, as in `f(x).sort`."""


class Use(NamedTuple):
    """One place where a name appears in code."""

    path: str
    line: int
    may_be_another: bool
    """True if this could well be something else of that name, such as the student's variable."""


@dataclass(frozen=True)
class _Import:
    words: frozenset[str]
    """All the words of the statement: its modules, the names taken from them, and any aliases."""
    opened: frozenset[str]
    """The modules whose names can all be used bare, as after `from os import *`."""


class Code:
    """The tokens and the imports of one source."""

    def __init__(self, text: str, language: Language, deadline: float = math.inf) -> None:
        """Read a source, or raise `TimeoutError` as `tokens_of` does."""
        tokens = tokens_of(text, language, deadline)
        self.imports: list[_Import] = []
        module_strings: set[Token] = set()
        for statement, strings in _import_statements(tokens):
            module_strings.update(strings)
            self.imports.append(_read_import(_with_modules_as_words(statement, set(strings))))
        self.tokens = _with_modules_as_words(tokens, module_strings)
        """Its tokens, with the name of each imported module as words and not as a string."""

    @functools.cached_property
    def words(self) -> frozenset[str]:
        return frozenset(token.text for token in self.tokens if token.is_a_word)


def parts_of(name: str) -> list[str]:
    """Return the words of a name, so that `std::sort`, `os/exec` and `<math.h>` each have two."""
    return re.findall(r"\w+", name)


def uses_of(name: str, sources: Mapping[str, Code], language: Language) -> list[Use]:
    """Return each use of a name in the sources of one program, which are given by their paths."""
    parts = parts_of(name)
    # A header's imports hold in the files that include it, so all files' imports are pooled.
    imports = {statement for code in sources.values() for statement in code.imports}
    places = []
    for path, code in sources.items():
        for at, token in enumerate(code.tokens):
            if token.is_a_word and token.text == parts[-1]:
                places.append((path, code.tokens, at))

    if len(parts) == 1:
        is_imported = any(parts[0] in statement.words for statement in imports)
        is_own = not is_imported and _is_defined_by_the_student(
            [(tokens, at) for _, tokens, at in places]
        )
        return [Use(path, tokens[at].line, is_own) for path, tokens, at in places]

    # No import shows that `names.sort()` is `list.sort`, so any method of that name may be it.
    is_a_method = tokens_of(f"{parts[-2]} ", language)[0].kind is Kind.BUILT_IN
    uses = []
    for path, tokens, at in places:
        written = _qualified_name(tokens, at)
        if _refers_to(written, parts, imports):
            uses.append(Use(path, tokens[at].line, may_be_another=False))
        elif is_a_method and len(written) > 1:
            uses.append(Use(path, tokens[at].line, may_be_another=True))
    return uses


def mentions_of(name: str, texts: Mapping[str, str]) -> list[Use]:
    """Return the first place in each text that has a name's last word, even in a comment.

    This is for sources that can't be made into tokens.
    """
    pattern = re.compile(rf"\b{re.escape(parts_of(name)[-1])}\b")
    mentions = []
    for path, text in texts.items():
        if match := pattern.search(text):
            mentions.append(Use(path, text.count("\n", 0, match.start()) + 1, may_be_another=False))
    return mentions


def _refers_to(written: list[str], parts: list[str], imports: set[_Import]) -> bool:
    """Return True if a name that is written with these words is the one that has `parts`."""
    shared = 0
    while shared < min(len(written), len(parts)) and written[-1 - shared] == parts[-1 - shared]:
        shared += 1
    before, missing = written[:-shared], parts[:-shared]
    # Some names need no import, so `System.exit` is enough to show `java.lang.System.exit`.
    if not missing or (shared > 1 and not before):
        return True
    for statement in imports:
        if not statement.words.issuperset(missing):
            continue
        if not before and missing[-1] in statement.opened:
            return True
        # It is reached through an alias, as in `np.sort`, or was itself imported by name.
        is_through_an_alias = before and before[-1] != _AN_EXPRESSION
        if (before[-1] if is_through_an_alias else written[-shared]) in statement.words:
            return True
    return False


def _qualified_name(tokens: Sequence[Token], at: int) -> list[str]:
    """Return the word at `at`, after those that dots or double colons join to it."""
    words = [tokens[at].text]
    while len(words) < _LONGEST_NAME:
        if _text_at(tokens, at - 1) in (".", "::"):
            at -= 2
        elif _text_at(tokens, at - 1) == _text_at(tokens, at - 2) == ":":
            at -= 3
        else:
            break
        if at < 0 or not tokens[at].is_a_word:
            return [_AN_EXPRESSION, *words]
        words.insert(0, tokens[at].text)
    return words


def _is_defined_by_the_student(places: Sequence[tuple[Sequence[Token], int]]) -> bool:
    """Return True if the program defines a function of this name, or has it as a variable."""
    is_defined = is_assigned = is_called = False
    for tokens, at in places:
        if _qualified_name(tokens, at)[:-1] not in ([], ["self"], ["this"]):
            return False
        if tokens[at].kind is Kind.DEFINITION or _text_at(tokens, at - 1) in _DEFINING_KEYWORDS:
            is_defined = True
        following = _text_at(tokens, at + 1)
        is_assigned |= following in ("=", ":=") and _text_at(tokens, at + 2) != "="
        is_called |= following == "("
    return is_defined or (is_assigned and not is_called)


def _import_statements(tokens: list[Token]) -> Iterator[tuple[list[Token], list[Token]]]:
    """Yield the tokens of each statement that imports, with the strings that name its modules."""
    for at, token in enumerate(tokens):
        is_an_include = token.text == "include" and _text_at(tokens, at - 1) == "#"
        if is_an_include or (token.kind is Kind.KEYWORD and token.text in _IMPORT_KEYWORDS):
            statement = _statement_around(tokens, at)
            # C#'s `using` also opens files, and their names are no modules.
            yield statement, [] if token.text == "using" else _strings_among(statement)
        elif token.is_a_word and token.text in _IMPORT_FUNCTIONS:
            argument = at + 2 if _text_at(tokens, at + 1) == "(" else at + 1
            if strings := _strings_among(tokens[argument : argument + 1]):
                yield _statement_around(tokens, at), strings


def _statement_around(tokens: list[Token], at: int) -> list[Token]:
    """Return the statement that holds a token. Brackets can carry it over several lines."""

    def last_index(step: int) -> int:
        index, depth = at, 0
        while 0 <= index + step < len(tokens) and abs(index - at) < _LONGEST_IMPORT:
            token, neighbour = tokens[index], tokens[index + step]
            is_continued = token.line == neighbour.line or "\\" in (token.text, neighbour.text)
            if not depth and (neighbour.text == ";" or not is_continued):
                break
            depth += step * _DEPTH_CHANGES.get(neighbour.text, 0)
            if depth < 0:
                break
            index += step
        return index

    return tokens[last_index(-1) : last_index(1) + 1]


def _read_import(statement: list[Token]) -> _Import:
    names = [token for token in statement if token.is_a_word and token.kind is not Kind.KEYWORD]
    opened = set()
    last_name, is_dotted = "", False
    for at, token in enumerate(statement):
        if token.text == "*":
            opened.add(last_name)
        elif token.text == "." and _text_at(statement, at + 1) == '"':
            # This is Go's `import . "sort"`, which opens the module whose name follows.
            is_dotted = True
        elif token.text == '"' and is_dotted and statement[at - 1].is_a_word:
            opened.add(last_name)
            is_dotted = False
        elif token.is_a_word and token.kind is not Kind.KEYWORD:
            last_name = token.text
    if names and any(token.text == "using" for token in statement):
        opened.add(names[-1].text)
    return _Import(frozenset(token.text for token in names), frozenset(opened))


def _with_modules_as_words(tokens: Sequence[Token], module_strings: set[Token]) -> list[Token]:
    """Replace each string that names a module with its words, joined by dots and in quotes."""
    spelt = []
    for token in tokens:
        if token in module_strings:
            separator = '"'
            for word in parts_of(token.text):
                spelt.append(token._replace(kind=Kind.SYMBOL, text=separator))
                spelt.append(token._replace(kind=Kind.NAME, text=word))
                separator = "."
            spelt.append(token._replace(kind=Kind.SYMBOL, text='"'))
        elif token.is_a_word and not token.text.isascii():
            # Python reads a name in full-width or italic letters as the plain one.
            spelt.append(token._replace(text=unicodedata.normalize("NFKC", token.text)))
        else:
            spelt.append(token)
    return spelt


def _strings_among(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.kind is Kind.STRING]


def _text_at(tokens: Sequence[Token], at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""
