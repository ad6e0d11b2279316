"""Writes the puzzle's input file in one strict form, and reads it in any usual form."""

import re

from grader.api import InputError, excerpt
from reference.three_digits import Puzzle


def write_input(start: str, goal: str, forbidden: tuple[str, ...]) -> bytes:
    """Return the input file.

    It has no final newline, empty line or spaces, because those break real students' programs.
    """
    return "\n".join(filter(None, (start, goal, ",".join(forbidden)))).encode()


def read_input(text: str) -> Puzzle:
    """Read an input file, allowing blank lines and spaces, or raise `InputError`."""
    lines = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            lines.append((number, line.strip()))
    if len(lines) < 2:
        after = lines[0][0] + 1 if lines else 1
        raise InputError(after, "the file needs the start on one line and the goal on the next.")
    if len(lines) > 3:
        raise InputError(lines[3][0], "the forbidden states go on one line, joined by commas.")
    forbidden = []
    for number, line in lines[2:]:
        for word in re.findall(r"[^,\s]+", line):
            forbidden.append(_read_state("a forbidden state", number, word))
    return Puzzle(
        _read_state("start", *lines[0]), _read_state("goal", *lines[1]), frozenset(forbidden)
    )


def check_state(text: str) -> str:
    """Return the text if it is a state. Otherwise raise `ValueError`."""
    if re.fullmatch(r"[0-9]{3}", text):
        return text
    guess = f" Did you mean {text.zfill(3)}?" if re.fullmatch(r"[0-9]{1,2}", text) else ""
    raise ValueError(f'is "{excerpt(text, 40)}", but a state has three digits.{guess}')


def _read_state(role: str, line: int, text: str) -> str:
    try:
        return check_state(text)
    except ValueError as error:
        raise InputError(line, f"{role} {error}") from error
