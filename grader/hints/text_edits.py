"""Proposes edits to a program's strings, from how its output differs from the expected one."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from grader.hints.edits import Edit, Source
from grader.hints.workbench import Line
from grader.languages.tokens import Kind, Token

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_PIECE_OF_OUTPUT = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|.", re.DOTALL)
# An f-string is given in parts, each of which starts or ends at a quote or a brace.
_STRING = re.compile(r"""([\w$@]{0,2}["'`]|\})(.*)(["'`]|\{)""")
_PLACEHOLDER = re.compile(r"(%[-+ #\d.]*[hlLz]*[a-zA-Z]|\{[^{}]*\})")
_ANY_VALUE = r" *-?\w+(?:\.\d+)?"
_ESCAPES = {"\\n": "\n", "\\t": "\t", '\\"': '"', "\\'": "'", "\\\\": "\\"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_PRINT_CALL = re.compile(r"[\w.:!]+ *\( *$")
_READS_INPUT = re.compile(r"scan", re.IGNORECASE)
_MAX_PLACEHOLDERS = 8


class Difference:
    """Lines up what a program printed with what was expected, word by word.

    Any number matches any other, since no edit of a string can fix a wrong value.
    """

    def __init__(self, printed: str, expected: str) -> None:
        self.printed, self.expected = printed, expected
        self._old = _PIECE_OF_OUTPUT.findall(printed)
        self._new = _PIECE_OF_OUTPUT.findall(expected)
        old, new = _without_numbers(self._old), _without_numbers(self._new)
        self._changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()

    @property
    def size(self) -> int:
        """Return how many words and signs are extra or missing."""
        size = 0
        for kind, start, end, new_start, new_end in self._changes:
            if kind != "equal":
                size += end - start + new_end - new_start
        return size

    def expected_at(self, start: int, end: int) -> str:
        """Return the expected text that stands in place of `printed[start:end]`.

        Text that is missing just before or after that part is included.
        """
        text, change_start = "", 0
        for kind, old_start, old_end, new_start, new_end in self._changes:
            change_end = change_start + sum(map(len, self._old[old_start:old_end]))
            if kind == "equal":
                text += self.printed[max(start, change_start) : min(end, change_end)]
            elif start < change_end <= end or start == change_start == change_end:
                text += "".join(self._new[new_start:new_end])
            change_start = change_end
        return text


def text_edits(sources: Sequence[Source], difference: Difference) -> Iterator[Edit]:
    """Yield edits to any string that may have printed a wrong part of the output."""
    strings = []
    for source in sources:
        for line in source.lines:
            if not _reads_by_a_format(line):
                strings += [(source, token) for token in line if token.kind is Kind.STRING]
    existing = {_unescaped(token.text[1:-1]) for _, token in strings}
    for source, token in strings:
        if not (match := _STRING.fullmatch(token.text)):
            continue
        opening, body, closing = match.groups()
        for new in dict.fromkeys(_new_bodies(body, difference)):
            # If another string has that word already, the wrong one was chosen to be printed.
            is_a_swap = new.removesuffix("\\n").isalpha() and _unescaped(new) in existing
            if new != body and not is_a_swap:
                yield source.edit(token, token, opening + new + closing)


def with_one_last_line_end(sources: Sequence[Source], edits: Sequence[Edit]) -> list[Edit] | None:
    """Replace several edits that only add a line end with one statement that prints it last.

    That one edit also serves the branches which no public case runs. Return None if it can't.
    """
    for source in sources:
        alike = []
        for edit in edits:
            old = source.text[edit.start : edit.end]
            if edit.line.path == source.path and edit.text == f'{old[:-1]}\\n"':
                alike.append(edit)
        if len(alike) < 2:
            continue
        last = max(alike, key=lambda edit: edit.start)
        before = source.text[source.text.rfind("\n", 0, last.start) + 1 : last.start]
        later = [line[0] for line in source.lines if line[0].offset > last.end]
        ends = [token for token in later if token.text == "return"] or later
        if ends and (call := _PRINT_CALL.search(before[-100:])):
            line, offset = Line(source.path, ends[-1].line), ends[-1].offset
            others = [edit for edit in edits if edit not in alike]
            return [*others, Edit(line, offset, offset, f'{call[0]}"\\n"); ')]
    return None


def input_format_edits(source: Source) -> Iterator[Edit]:
    """Yield edits that leave only the placeholders in a format such as `scanf`'s."""
    for line in filter(_reads_by_a_format, source.lines):
        for token in line:
            found = _PLACEHOLDER.findall(token.text) if token.kind is Kind.STRING else []
            if found and token.text[1:-1].replace(" ", "") != "".join(found):
                yield source.edit(token, token, f'"{" ".join(found)}"')


def _reads_by_a_format(line: Sequence[Token]) -> bool:
    return any(token.is_a_word and _READS_INPUT.search(token.text) for token in line)


def _new_bodies(body: str, difference: Difference) -> Iterator[str]:
    """Yield what a string might hold instead, for each place in the output that it fits."""
    parts = _PLACEHOLDER.split(body)
    texts, placeholders = [_unescaped(part) for part in parts[::2]], parts[1::2]
    if not body or len(placeholders) > _MAX_PLACEHOLDERS:
        return
    # Each value is matched whole, so that a long word can't make the search backtrack for ever.
    pattern = f"(?>{_ANY_VALUE})".join(f"({re.escape(text)})" for text in texts)
    places = list(re.finditer(pattern, difference.printed))
    around_the_numbers = _NUMBER.split(difference.expected)
    if places and placeholders and len(around_the_numbers) == len(texts):
        yield _joined(around_the_numbers, placeholders)
    for place in places[-1:] + places[:1]:
        if placeholders and len(around_the_numbers) == 1:
            yield _escaped(difference.expected_at(*place.span()))
        new = [difference.expected_at(*place.span(group + 1)) for group in range(len(texts))]
        # A number in a new text would be a part of one case's answer.
        if not any(_NUMBER.search(text) for text in new if text not in texts):
            yield _joined(new, placeholders)
    if places and not placeholders and texts[0] not in difference.expected:
        yield ""


def _joined(texts: Sequence[str], placeholders: Sequence[str]) -> str:
    ends = [*placeholders, ""]
    return "".join(_escaped(text) + end for text, end in zip(texts, ends, strict=True))


def _without_numbers(pieces: list[str]) -> list[str]:
    return ["0" if piece[0].isdecimal() else piece for piece in pieces]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text)


def _escaped(text: str) -> str:
    written = {character: escape for escape, character in _ESCAPES.items()}
    return "".join(written.get(character, character) for character in text)
