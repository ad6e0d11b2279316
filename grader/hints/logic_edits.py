"""Proposes the small edits that most often fix a beginner's program, in any language.

Each edit comes with a weight, from 1 for a long shot to 12 for what is nearly always a slip. The
weights are estimates, and only decide the order in which the edits are tried. The rules look only
at tokens, so many of the edits are nonsense. Running them sorts that out.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from grader.hints.edits import Edit, Source, end_of
from grader.hints.text_edits import input_format_edits
from grader.hints.workbench import Line
from grader.languages.tokens import Kind, Token

Weighted = Iterator[tuple[float, Edit]]

_SWAPS: dict[str, dict[str, float]] = {
    "<": {"<=": 10, ">": 7, ">=": 3},
    ">": {">=": 10, "<": 7, "<=": 3},
    "<=": {"<": 9, ">=": 6, ">": 2},
    ">=": {">": 9, "<=": 6, "<": 2},
    "==": {"!=": 6, "<=": 4, ">=": 4},
    "!=": {"==": 6, "<": 2, ">": 2},
    "&&": {"||": 5},
    "||": {"&&": 6},
    "and": {"or": 5},
    "or": {"and": 6},
    "is": {"==": 5},
    "in": {"not in": 3},
    "not": {"": 4},
    "!": {"": 4},
    "+": {"-": 4},
    "-": {"+": 4},
    "*": {"/": 2, "+": 1},
    "/": {"%": 6, "//": 3, "* 1.0 /": 3, "*": 2},
    "//": {"/": 4, "%": 3},
    "%": {"/": 3},
    "+=": {"=": 3, "-=": 2},
    "-=": {"+=": 3},
    "++": {"--": 2},
    "--": {"++": 2},
    "min": {"max": 6},
    "max": {"min": 6},
    "break": {"continue": 4},
    "continue": {"break": 4},
    "True": {"False": 4},
    "False": {"True": 4},
    "true": {"false": 4},
    "false": {"true": 4},
    "elif": {"if": 2},
    "append": {"extend": 2},
    "extend": {"append": 5},
    "print": {"return": 5},
    "println": {"print": 3},
}
_CONDITIONS = ("if", "elif", "while")
_BLOCKS = (*_CONDITIONS, "else", "for", "def", "try", "except", "finally", "with", "class")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_NEARBY_LINES = 15
_LONGEST_BLOCK = 60
# A longer line is a table of data.
_MAX_TOKENS_IN_A_LINE = 100
_MAX_OTHER_NAMES = 5
_MAX_USES_OF_A_MISSPELLING = 2
_INDENT = re.compile(r"[ \t]*")


def logic_edits(source: Source) -> Weighted:
    """Yield every edit of a source that is worth trying, with its weight."""
    lines = []
    for line in source.lines:
        if line[0].text not in ("#", "import", "from") and len(line) <= _MAX_TOKENS_IN_A_LINE:
            lines.append(line)
    endings = Counter(line[-1].text for line in lines)
    uses_indentation = endings[":"] > endings["{"] + endings[";"]
    uses = Counter(token.text for token in source.tokens if token.is_a_word)

    for edit in input_format_edits(source):
        yield 12, edit
    for index, line in enumerate(lines):
        nearby = _lines_near(lines, index)
        returned = [source.between(own[1], own[-1]) for own in nearby if _is_a_return(own)]
        yield from _operators_and_numbers(source, line, uses_indentation)
        yield from _other_variables(source, line, nearby, uses)
        yield from _swapped_operands(source, line)
        yield from _off_by_one(source, line)
        yield from _whole_statement(source, line, uses_indentation)
        yield from _other_returned_values(source, line, returned)
        if uses_indentation:
            yield from _python_values(source, line)
            yield from _other_indentation(source, lines, index)
            yield from _missing_return(source, lines, index, returned)


def _lines_near(lines: list[list[Token]], index: int) -> list[list[Token]]:
    """Return the lines around one line, starting with itself and then the nearest."""
    near = range(max(0, index - _NEARBY_LINES), min(len(lines), index + _NEARBY_LINES + 1))
    return [lines[other] for other in sorted(near, key=lambda other: abs(other - index))]


def _operators_and_numbers(source: Source, line: list[Token], uses_indentation: bool) -> Weighted:
    is_a_condition = any(token.text in _CONDITIONS for token in line)
    for index, token in enumerate(line):
        swaps = _SWAPS.get(token.text, {}) if token.kind is not Kind.STRING else {}
        if token.text == "=" and is_a_condition:
            swaps = {"==": 8}
        elif token.text == "=":
            swaps = {"+=": 1}
        elif token.text == "==" and index == 1:
            swaps = {"=": 12}
        elif token.text == "if" and index == 0:
            swaps = {"elif" if uses_indentation else "else if": 3}
        elif token.text == ";" and line[0].text in (*_CONDITIONS, "for") and token is line[-1]:
            swaps = {"": 3}
        elif token.kind is Kind.NUMBER and token.text.isascii() and token.text.isdecimal():
            number = int(token.text[:18])
            swaps = {str(number + 1): 5, str(number - 1): 5 if number else 2}
        for text, weight in swaps.items():
            yield weight, source.edit(token, token, text)


def _variables(line: Sequence[Token]) -> Iterator[Token]:
    """Yield the names in a line that are neither called nor a member of something else."""
    for index, token in enumerate(line):
        before = line[index - 1].text if index else ""
        after = line[index + 1].text if index + 1 < len(line) else ""
        # A built-in name that is used as a value, as `list` in `for x in list:`, is a likely slip.
        is_a_value = token.kind is Kind.BUILT_IN and before == "in"
        is_a_name = token.kind is Kind.NAME or is_a_value
        if is_a_name and before not in (".", "->", "::") and after != "(":
            yield token


def _other_variables(
    source: Source, line: list[Token], nearby: list[list[Token]], uses: Counter[str]
) -> Weighted:
    """Yield edits that put a nearby variable in place of another, or that correct a spelling."""
    variables = [token for other in nearby for token in _variables(other)]
    names = list(dict.fromkeys(token.text for token in variables if token.kind is Kind.NAME))
    is_a_declaration = line[0].text == "def" or (
        line[0].kind is Kind.BUILT_IN and line[1:] and line[1].is_a_word
    )
    for token, after in zip(line, [*line[1:], line[0]], strict=True):
        if token.kind is Kind.NUMBER:
            # A comparison that starts with a number may have 1 in place of i.
            weight = 8 if after.text in ("<", "<=") else 2
            for name in names[:_MAX_OTHER_NAMES]:
                yield weight, source.edit(token, token, name)
    for token in _variables(line):
        is_used_once = uses[token.text] == 1
        if is_a_declaration and not is_used_once:
            continue
        others = [name for name in names if name != token.text]
        is_rare = uses[token.text] <= _MAX_USES_OF_A_MISSPELLING
        if is_rare and (similar := get_close_matches(token.text, others, n=1)):
            yield 12 if is_used_once else 5, source.edit(token, token, similar[0])
        for name in others[:_MAX_OTHER_NAMES]:
            yield 6 if is_used_once else 2, source.edit(token, token, name)
        if line[0].text == "for" and token is line[-2] and line[-1].text == ":":
            # Removing items from a list makes a loop over it skip some.
            yield 4, source.edit(token, token, f"list({token.text})")


def _swapped_operands(source: Source, line: list[Token]) -> Weighted:
    for left, sign, right in zip(line, line[1:], line[2:], strict=False):
        is_a_pair = left.kind is right.kind is Kind.NAME and left.text != right.text
        if is_a_pair and sign.text in (",", "-", "/", "%", "//", "="):
            weight = 7 if sign.text == "%" else 3
            yield weight, source.edit(left, right, f"{right.text} {sign.text} {left.text}")


def _off_by_one(source: Source, line: list[Token]) -> Weighted:
    """Yield edits that add or take away 1 at the end of an index, a range or a returned value."""
    has_a_range = any(token.text == "range" for token in line)
    for token, after in zip(line, [*line[1:], None], strict=True):
        ends = after.text if after else ";"
        is_a_value = token.kind is Kind.NAME or token.text in (")", "]")
        is_returned = ends == ";" and line[0].text == "return"
        if is_a_value and (is_returned or ends == "]" or (has_a_range and ends in (",", ")"))):
            for change in (" + 1", " - 1"):
                yield 4, source.edit(token, token, token.text + change)


def _whole_statement(source: Source, line: list[Token], uses_indentation: bool) -> Weighted:
    """Yield edits that delete a statement which fills its line, or that return its value."""
    first, last = line[0], line[-1]
    depth = sum((token.text in _OPENING) - (token.text in _CLOSING) for token in line)
    if depth or not first.is_a_word or first.text in _BLOCKS or last.text in (":", ","):
        return
    if uses_indentation:
        yield 3, source.edit(first, last, "pass")
        if first.kind is Kind.NAME and all(token.text != "=" for token in line):
            yield 1, source.edit(first, first, f"return {first.text}")
    elif first.kind is not Kind.BUILT_IN or last.text != ";":
        yield 3, source.edit(first, last, ";" if last.text == ";" else "")


def _is_a_return(line: list[Token]) -> bool:
    return line[0].text == "return" and len(line) > 1


def _other_returned_values(source: Source, line: list[Token], returned: list[str]) -> Weighted:
    """Yield edits that return what the program returns somewhere else."""
    if not _is_a_return(line):
        return
    for value in dict.fromkeys(returned):
        if value != source.between(line[1], line[-1]):
            yield 1, source.edit(line[1], line[-1], value)


def _python_values(source: Source, line: list[Token]) -> Weighted:
    """Yield edits for the usual mix-ups between a list, a tuple, one item and nothing."""
    first, last, words = line[0], line[-1], [token.text for token in line]
    if _is_a_return(line):
        for value in ("0", "[]", f"list({source.between(line[1], last)})"):
            yield 2, source.edit(line[1], last, value)
    elif first.text in _CONDITIONS and words[2:5] in (["==", "(", ")"], ["==", "[", "]"]):
        if last.text == ":":
            yield 8, source.edit(line[1], last, f"not {line[1].text}:")
    elif len(line) > 2 and words[1] in ("=", "+="):
        value = source.between(line[2], last)
        yield 3, source.edit(line[2], last, f"[{value}]")
        if last.text == ")":
            # Many methods change their list, and return nothing.
            yield 3, source.edit(first, last, value)
    if len(line) > 4 and words[1] == "." and (words[3], words[-1]) == ("[", "]"):
        yield 6, source.edit(line[3], last, f"({source.between(line[3], last)[1:-1]})")


def _missing_return(
    source: Source, lines: list[list[Token]], index: int, returned: list[str]
) -> Weighted:
    """Yield edits that add a `return` to the end of the function that starts at this line."""
    if lines[index][0].text != "def":
        return
    body = lines[index + 1 : _end_of_block(source, lines, index)]
    if not body:
        return
    indent, last = _indent_of(source, body[0]), body[-1]
    if last[0].text == "return" and _indent_of(source, last) == indent:
        return
    values = [*returned, "0"]
    for token in (own for line in (lines[index], *body) for own in _variables(line)):
        values += [token.text, f"len({token.text})"]
    line, end = Line(source.path, last[-1].line), end_of(last[-1])
    for value in dict.fromkeys(values):
        yield 1, Edit(line, end, end, f"\n{indent}return {value}")


def _end_of_block(source: Source, lines: list[list[Token]], index: int) -> int:
    """Return the index of the first later line that is indented no more than this one."""
    width, end = len(_indent_of(source, lines[index])), index + 1
    while end < len(lines) and len(_indent_of(source, lines[end])) > width:
        end += 1
    return end


def _other_indentation(source: Source, lines: list[list[Token]], index: int) -> Weighted:
    """Yield edits that move a statement, with any block under it, out of a block or into one."""
    own, end = _indent_of(source, lines[index]), _end_of_block(source, lines, index)
    is_last_in_its_block = end == len(lines) or len(_indent_of(source, lines[end])) < len(own)
    earlier = dict.fromkeys(
        _indent_of(source, line) for line in reversed(lines[max(0, index - _LONGEST_BLOCK) : index])
    )

    indents = []
    if is_last_in_its_block:
        indents += [indent for indent in earlier if 0 < len(indent) < len(own)][:2]
    indents += [indent for indent in list(earlier)[:1] if len(indent) > len(own)]
    first = lines[index][0]
    start, stop = first.offset - len(own), end_of(lines[end - 1][-1])
    for indent in indents:
        moved = re.sub(f"(?m)^{own}", indent, source.text[start:stop])
        weight = 7 if first.text in ("return", "else") else 3
        yield weight, Edit(Line(source.path, first.line), start, stop, moved)


def _indent_of(source: Source, line: Sequence[Token]) -> str:
    match = _INDENT.match(source.text, source.text.rfind("\n", 0, line[0].offset) + 1)
    return match[0] if match else ""
