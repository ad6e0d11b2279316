"""Reads the words of a line: what they state, and what they say is coming."""

import re
from dataclasses import dataclass, replace

from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Strength
from grader.assignments.eight_puzzle.judging.reading.heuristics import (
    heuristic_in,
    without_heuristics,
)
from grader.assignments.eight_puzzle.judging.reading.numbers import (
    meaning_of,
    numbers_in,
    tokens_of,
)
from grader.assignments.eight_puzzle.judging.reading.outcomes import may_be_an_outcome, outcome_in
from grader.assignments.eight_puzzle.judging.reading.spelling import respelt

_QUOTED_LENGTH = 200
_NOISE = re.compile(
    r"(?i)\benter\b[^:]{0,80}:|\b(?:8|eight)[ -]?puzzle|\b3 ?x ?3\b|\bA\*"
    r"|(?<=cost):? ?\(?[fg]\*?(?:\(\w\))?\)?(?= ?[=:])"
    r"|\bout of (?:181,?440|362,?880)|9! ?/ ?2|\bthis time\b"
)
_POINTER = re.compile(r":-|[-=]{1,4}>{1,3}|>>|→")
_REMARK = re.compile(
    r"\((?:[^()\d ]{1,20} ){2,9}[^()\d ]{1,20}\)(?= ?[:=])"
    r"|\([^()\d]{0,30}\d[^()]{0,30}\)(?= ?[:=] ?\d[\d,.]*+\W*+$)"
)
_ITEM_OR_VALUE = re.compile(r"^\W*+\d{1,2}(?:[)\]]| ?- )\s*+")
# In "28 - States explored" nothing else could be the value.
_ITEM_NUMBER = re.compile(
    rf"{_ITEM_OR_VALUE.pattern}(?=[A-Za-z].*(?:[:=]|\b\d)|\d+ [A-Za-z])"
    r"|^\d{1,2}\)\s*+(?=[A-Z])"
)
_WORD_JOIN = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_AT_WORK = re.compile(
    r"^\W*+(?:expanding|exploring|visiting|searching|finding|solving|popping|checking|current"
    r"|progress|debug|trace|step \d|iter(?:ation)?\b)|so far"
)
_RUNNING = re.compile(r"\b[fgh](?:\(\w\))? ?[=:] ?\d|^[^:]*(?:\.\.\.|…)\W{0,20}$")
_FINISHED = re.compile(r"\b(?:total|finished|done|complete)")

_START = r"\b(start(?:ing)?|initial|source|src|begin(?:ning)?|input|given|original)\b"
_GOAL = r"\b(goal|target|final|end|destination|desired|expected|required|output (?:state|matrix))\b"
_BOARD_LABELS = re.compile(f"{_START}|{_GOAL}")
_PATH_WORD = r"\b(?:path|solution|route|moves|steps|sequence|actions)\b"
_PATH_LABEL = re.compile(_PATH_WORD)
_PATH_HEADING = re.compile(r"\W*+optimal path ?:")
_DIRECTION = re.compile(r"\b(?:(u)p|(d)own|(l)eft|(r)ight|([udlr]++))\b")
_LABELLED_MOVES = re.compile(rf"{_PATH_WORD}[^:=]{{0,40}}[:=]\W{{0,4}}{_DIRECTION.pattern}")
_LEGEND = re.compile(
    r"\([^()]{0,80}\) ?(?=:)|\b([udlr]) ?[=:-] ?\1(?:p|own|eft|ight)|left to right"
    r"|top to bottom|bottom to top"
)
_MOVE_NAME = re.compile(r"(?i)(?<=move)_?(?=(?:up|down|left|right)\b)")
_COMPASS = {
    "top": "up",
    "bottom": "down",
    "north": "up",
    "south": "down",
    "west": "left",
    "east": "right",
}
_ARROWS = str.maketrans("↑↓←→", "udlr")


@dataclass(frozen=True, slots=True)
class Phrase:
    line: str
    facts: tuple[Fact, ...]
    board_labels: tuple[Field, ...]
    """What the next boards are."""
    opens_path: bool
    moves: str
    other_words: frozenset[str]
    """Those beside the moves. One step of a path has much the same as the last."""
    awaits_number: bool
    is_unread: bool
    """It is no trace, and we made nothing of it."""
    leftovers: tuple[Fact, ...]


def read_phrase(text: str) -> Phrase:
    line = text.strip()[:_QUOTED_LENGTH]
    moves, are_moves_labelled = _moves_in(text)
    text = _POINTER.sub(":", _NOISE.sub(" ", respelt(text).strip()))
    heading = heuristic_in(text)
    text = _ITEM_NUMBER.sub("", text)
    if (remark := _REMARK.search(text)) and meaning_of(tokens_of(text[: remark.start()])):
        text = text[: remark.start()] + text[remark.end() :]
    lower = _WORD_JOIN.sub(" ", without_heuristics(text)).lower()
    outcome = outcome_in(lower, line)
    is_final = outcome or _FINISHED.search(lower)
    is_at_work = not is_final and _AT_WORK.search(lower)
    is_trace = is_at_work or (not is_final and _RUNNING.search(lower))

    every_number = list(numbers_in(tokens_of(without_heuristics(text)), line))
    numbers = tuple(fact for fact in every_number if fact.field is not Field.UNREAD)
    if is_trace:
        numbers = tuple(replace(fact, strength=Strength.FAINT) for fact in numbers)
    label = _last_label(lower) if numbers or outcome or is_at_work else lower
    meaning = meaning_of(tokens_of(label))
    may_be_a_label = numbers and _ITEM_OR_VALUE.match(text)
    names_a_number = meaning and (meaning[1] is Strength.PLAIN or "number" in label)
    is_path_label = _PATH_LABEL.search(label) and (moves or not names_a_number)
    is_path_in_words = not numbers and _PATH_HEADING.match(lower)
    opens_path = bool(not is_at_work and (are_moves_labelled or is_path_label or is_path_in_words))
    board_labels = () if is_path_label or names_a_number else _board_labels(label)
    facts = tuple(fact for fact in (heading, outcome, *numbers) if fact)
    is_unread = not (facts or board_labels or opens_path or moves or is_trace)
    leftovers = [fact for fact in every_number if fact.field is Field.UNREAD]
    if is_unread and not meaning and not leftovers and may_be_an_outcome(lower):
        leftovers = [Fact(Field.UNREAD, None, line, Strength.FAINT)]
    return Phrase(
        line=line,
        facts=facts,
        board_labels=board_labels,
        opens_path=opens_path,
        moves=moves if opens_path or not numbers else "",
        other_words=frozenset(re.findall("[a-z]+", _DIRECTION.sub(" ", _directed(lower)))),
        awaits_number=bool(meaning or may_be_a_label) or label.strip(" :") == "heuristic",
        is_unread=is_unread,
        leftovers=tuple(leftovers),
    )


def _moves_in(text: str) -> tuple[str, bool]:
    """The moves, and whether a label comes straight before them."""
    lower = _directed(_LEGEND.sub(" ", _MOVE_NAME.sub(" ", text).lower()))
    moves = "".join(map("".join, _DIRECTION.findall(lower))).upper()
    return moves, bool(moves and _LABELLED_MOVES.search(lower))


def _directed(lower: str) -> str:
    """Arrows and the compass become up, down, left and right."""
    if re.search("[↑↓←]", lower) or re.fullmatch(r"[^:]*+:[→ ,]++", lower):
        lower = lower.translate(_ARROWS)
    for point, direction in _COMPASS.items():
        lower = re.sub(rf"\b{point}\b", direction, lower) if point in lower else lower
    return lower


def _last_label(lower: str) -> str:
    """After a statement, only what ends in a colon can be a label."""
    last = re.split(r"\d|[.!;,] ", lower)[-1]
    return last if last.rstrip(" [({\"'").endswith((":", "=")) else ""


def _board_labels(label: str) -> tuple[Field, ...]:
    fields = [Field.START if start else Field.GOAL for start, _ in _BOARD_LABELS.findall(label)]
    is_a_remark = re.search(r"\b(?:not|to|is)\b.{0,40}goal", label) and "state:" not in label
    return () if is_a_remark else tuple(dict.fromkeys(fields))
