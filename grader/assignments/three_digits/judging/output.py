"""Finds the answer in what a program printed, whatever its format.

Nothing here looks at the expected answer, so printing several guesses gains a program nothing.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

FAILURE = "No solution found."

States = tuple[str, ...]

_CLEAN_LIST = re.compile(r"[0-9]{3}(?:,[0-9]{3})*")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_SPELT_OUT_STATE = re.compile(r"[(\[] ?'?([0-9])'?, ?'?([0-9])'?, ?'?([0-9])'? ?[)\]]")
_FRACTION_OR_TIME = re.compile(r"(?<![0-9.:])[0-9]+(?:\.[0-9]+(?![0-9.])|(?::[0-9]{2}){2}\S*)")
_STATE = re.compile(r"(?<![0-9])[0-9]{3}(?![0-9])")
_TWO_STATES = re.compile(r"[0-9]{3}\W{1,5}[0-9]{3}")
_CLOSING_REMARK = re.compile(r"(?<=[0-9\]]) {1,4}\([0-9 ]{0,6}[A-Za-z][\w :=]{0,30}\)$")
_SHORT_NUMBER = re.compile(r"[0-9]{1,2}")
_WORD = re.compile(r"[^\W\d_]")
_NUMBER = re.compile(r"[0-9]+")
_PLAIN_FAILURE = re.compile(
    r"(?i)\bno ?(?:\w{1,12} )?(?:sol\w*|path|route|answer)"
    r"|\b(?:solution|path|route|goal)\b.{0,20}\b(?:not|n't) (?:be )?(?:found|exist|reach)"
)
_VAGUE_FAILURE = re.compile(
    r"(?i)^(?!.*forbidden).*"
    r"(?:\b(?:no|not|none|null|nothing|cannot|unable|limit)\b|n't|fail|unsolv|imposs|unreach)"
)
_MEASUREMENT = re.compile(
    r"(?i)(?:\b|(?<=[0-9]))(?:time|took|elapsed|[mnµ]?s|sec\w*|milli\w*|count|total|number|cost"
    r"|length|size|depth|limit|nodes|states|steps|moves|expansions|iterations|expanded)\b"
)
_LABEL = re.compile(r"(?i)\b(?:path|route|solution|expanded|expansions?|visited|explored|order)\b")


class Answer(NamedTuple):
    """A search's result: its path, or None if it failed, and the states that it expanded."""

    path: States | None
    expanded: States

    def lines(self) -> list[str]:
        """Return the lines that the handout asks a program to print."""
        lines = [",".join(self.path) if self.path else FAILURE]
        if self.expanded:
            lines.append(",".join(self.expanded))
        return lines


class Kind(Enum):
    """The kinds of line that a program's output can hold."""

    LIST = auto()
    """States and punctuation, with no words."""
    LABELLED_LIST = auto()
    NUMBERS = auto()
    """States that have run together or lost their zeros, or something else, such as a time."""
    FAILURE = auto()
    VAGUE_FAILURE = auto()
    """It could say that the search failed, or it could be a remark."""
    MENTION = auto()
    """Words with states among them, such as a line of debugging."""
    STRAY = auto()
    BLANK = auto()


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    kind: Kind
    states: States = ()


@dataclass(frozen=True)
class Reading:
    """An output's lines, sorted by whether they seem to be part of the answer."""

    answers: list[Line]
    """The lines that offer a path, a failure or expansions. There should be two."""
    mentions: list[Line]
    """Other lines that hold states."""
    strays: list[Line]
    """The remaining lines, apart from blank ones."""
    starts_blank: bool


def split_lines(stdout: bytes) -> list[str]:
    """Return the lines, without line ends, trailing blanks or final empty lines."""
    text = stdout.decode(errors="replace").rstrip()
    for ending in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(ending, "\n")
    return [line.rstrip() for line in text.split("\n")] if text else []


def read_output(texts: list[str]) -> Reading:
    """Sort the lines into answers and other lines."""
    lines = []
    for text in texts:
        lines += _classify(text)
    kinds = _kinds_of_answer(lines)
    others = [line for line in lines if line.kind not in kinds and line.kind is not Kind.BLANK]
    return Reading(
        answers=_answers(lines, kinds),
        mentions=[line for line in others if _holds_states(line)],
        strays=[line for line in others if not _holds_states(line)],
        starts_blank=bool(lines) and lines[0].kind is Kind.BLANK,
    )


def _kinds_of_answer(lines: list[Line]) -> set[Kind]:
    """Choose the kinds of line to take as answers, adding less certain ones until there are two."""
    fallbacks = [Kind.NUMBERS, Kind.VAGUE_FAILURE]
    starts = {line.states[0] for line in lines if line.kind in (Kind.LIST, Kind.LABELLED_LIST)}
    first_numbers = {line.states[0] for line in lines if line.kind is Kind.NUMBERS}
    if starts and starts.isdisjoint(first_numbers):
        # Both lines begin with the start. A number that doesn't is more likely a student's id.
        fallbacks.reverse()
    kinds = {Kind.LIST, Kind.FAILURE}
    for fallback in (Kind.LABELLED_LIST, *fallbacks):
        if len(_answers(lines, kinds)) < 2:
            kinds.add(fallback)
    return kinds


def _answers(lines: list[Line], kinds: set[Kind]) -> list[Line]:
    """Return the lines of these kinds. Several failure lines in a row count as one."""
    answers: list[Line] = []
    for line in lines:
        if line.kind not in kinds:
            continue
        repeats_a_failure = not line.states and answers and not answers[-1].states
        if not repeats_a_failure:
            answers.append(line)
    return answers


def _holds_states(line: Line) -> bool:
    is_measurement = len(line.states) == 1 and _MEASUREMENT.search(line.text)
    return bool(line.states) and not is_measurement and line.kind is not Kind.NUMBERS


def _classify(text: str) -> list[Line]:
    """Decide what kind of line this is. A failure line with a list joined on becomes two lines."""
    if _CLEAN_LIST.fullmatch(text):
        return [Line(text, Kind.LIST, tuple(text.split(",")))]
    plain = _SPELT_OUT_STATE.sub(r"\1\2\3", _COLOUR.sub("", text))
    if not plain.strip():
        return [Line(text, Kind.BLANK)]
    if plain.strip() in ("[]", "-1"):
        return [Line(text, Kind.VAGUE_FAILURE)]
    plain = _FRACTION_OR_TIME.sub(" ", plain)
    if _TWO_STATES.search(plain):
        plain = _CLOSING_REMARK.sub("", plain)
    last_letter = _WORD.search(plain[::-1])
    if last_letter:
        split = len(plain) - last_letter.start()
        return _classify_with_words(text, plain[:split], plain[split:])
    states = _states(plain)
    if not states:
        return [Line(text, Kind.STRAY)]
    return [Line(text, Kind.LIST if _STATE.search(plain) else Kind.NUMBERS, states)]


def _classify_with_words(text: str, words: str, tail: str) -> list[Line]:
    """Classify a line that has letters. `words` runs to its last letter, and `tail` is the rest."""
    # In "Line 1: 320,220" and "Path (3 moves): 320,220" the numbers start after the colon.
    listed = _states(tail.partition(":")[2] if ":" in tail else tail)
    if _PLAIN_FAILURE.search(words):
        lines = [Line(text, Kind.FAILURE)]
        if len(listed) > 1 or (listed and tail.startswith(".")):
            lines.append(Line(text, Kind.LIST, listed))
        return lines

    among_words = tuple(number for number in _NUMBER.findall(words) if len(number) == 3)
    if not listed and not among_words:
        return [Line(text, Kind.VAGUE_FAILURE if _VAGUE_FAILURE.match(words) else Kind.STRAY)]
    has_label = _LABEL.search(words)
    looks_like_states = among_words or has_label or _STATE.search(tail) or "," in tail
    if not looks_like_states and len(listed) > 1:
        return [Line(text, Kind.NUMBERS, listed)]
    is_a_list = len(listed) > 1 or (listed and has_label)
    if is_a_list and len(among_words) < 2:
        return [Line(text, Kind.LABELLED_LIST, listed)]
    return [Line(text, Kind.MENTION, among_words + listed)]


def _states(text: str) -> States:
    """Return the numbers of a list, even any without their zeros, or () if it is no list."""
    numbers = _NUMBER.findall(text)
    if len(numbers) == 1 and len(numbers[0]) % 3 == 0:
        return tuple(re.findall("...", numbers[0]))
    is_list = (
        any(len(number) == 3 for number in numbers)
        or (len(numbers) > 1 and "," in text)
        or _SHORT_NUMBER.fullmatch(text)
    )
    return tuple(numbers) if is_list else ()
