"""Splits an output into boards and lines of text, and each line into its shape and numbers."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board
from grader.assignments.eight_puzzle.judging.reading.drawings import (
    Drawn,
    Row,
    boards_in,
    split_line,
)
from grader.assignments.eight_puzzle.judging.reading.vocabulary import (
    Vocabulary,
    plain_text,
    words_of,
)

_QUOTED_LENGTH = 200
_WORDS_BEFORE, _WORDS_AFTER = 6, 3
_NUMBER = re.compile(
    r"(?<![a-z\d])(?:(?<!-)-1(?![\d.,])"
    r"|(?P<grouped>[1-9]\d{0,2}(?:,\d\d)?(?:[,._' ]\d{3})+)(?![\d.,]?\d)"
    r"|(?P<whole>\d+)(?P<fraction>\.\d+)?(?P<exponent>e[-+]?\d+)?)"
)
_HEURISTIC = re.compile(r"(?<![a-z\d])(?:(h) ?|heur\w*\W{0,4})([1-4])(?![\d.]?\d|[-/]\d)")
_LETTER_MOVES = re.compile("[udlr]+")
_EXAMPLE = re.compile(r"(?i)\((?:e\.? ?g|for example|example|ex|like)\b[^()]{0,80}\)")
_SAYS_SOMETHING = re.compile(r"[^\W_]|[↑↓←→]")


class Number(NamedTuple):
    before: str
    after: str
    """The words on each side. They tell one number of a layout from another."""
    is_led: bool
    """It comes after a colon or an equals sign."""
    value: int | None
    """None for a fraction."""


@dataclass(frozen=True, slots=True)
class Text:
    quote: str
    words: str
    shape: str
    """What stays the same when the program prints the line for another board or heuristic."""
    numbers: tuple[Number, ...]
    moves: str
    """U, D, L and R for each direction that is spelt out, in lower case if it is only a letter."""
    numbered: str
    """The first heuristic that it gives by number: `h2` as such, or `2` for "heuristic 2"."""


Item = Board | Text


def texts_in(items: Iterable[Item]) -> list[Text]:
    return [item for item in items if isinstance(item, Text)]


def read_items(lines: Sequence[str], vocabulary: Vocabulary) -> Iterator[Item]:
    read = functools.lru_cache(maxsize=4096)(functools.partial(_read_text, vocabulary))
    label = ""
    for piece in _pieces(lines):
        if isinstance(piece, Drawn):
            label = ""
            yield piece.board
        elif _SAYS_SOMETHING.search(piece):
            # A number on a line of its own belongs to the label above it.
            is_bare = label and _NUMBER.fullmatch(piece.strip())
            text = read(f"{label.rstrip(' :=')}: {piece.strip()}" if is_bare else piece)
            label = "" if is_bare else text.quote
            yield text


def _pieces(lines: Sequence[str]) -> Iterator[str | Drawn]:
    """The text and the boards. Three rows that make no board are text after all."""
    split: Callable[[str], list[str | Drawn | Row]] = functools.lru_cache(maxsize=4096)(
        lambda line: list(split_line(_EXAMPLE.sub("", line.expandtabs())))
    )
    held: list[tuple[str, list[str], Row]] = []
    for line in filter(_SAYS_SOMETHING.search, lines):
        pieces = split(line)
        if any(isinstance(piece, Drawn) for piece in pieces):
            yield from (whole for whole, _, _ in held)
            yield from (piece for piece in pieces if not isinstance(piece, Row))
            held = []
        elif isinstance(row := pieces[-1], Row):
            held.append((line, [piece for piece in pieces if isinstance(piece, str)], row))
            if len(held) == 3 and (boards := boards_in([row for _, _, row in held])):
                yield from (text for _, texts, _ in held for text in texts)
                yield from map(Drawn, boards)
                held = []
            elif len(held) == 3:
                yield held.pop(0)[0]
        else:
            yield from (*(whole for whole, _, _ in held), line)
            held = []
    yield from (whole for whole, _, _ in held)


def _read_text(vocabulary: Vocabulary, text: str) -> Text:
    plain = plain_text(text)
    if re.search("[↑↓←]", plain) or re.fullmatch(r"[^:]*+:[→ ,]++", plain):
        plain = plain.replace("→", " right ")
    named = _HEURISTIC.search(plain)
    plain = _HEURISTIC.sub(" h ", plain)

    found = list(_NUMBER.finditer(plain))
    edges = [0, *(edge for match in found for edge in match.span()), len(plain)]
    gaps = [plain[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    moves: list[str] = []
    phrases = [_masked_words(gap, vocabulary, moves) for gap in gaps]
    numbers = []
    for at, match in enumerate(found):
        before, after = phrases[at][-_WORDS_BEFORE:], phrases[at + 1][:_WORDS_AFTER]
        is_led = gaps[at].rstrip(" \t->").endswith((":", "="))
        numbers.append(Number(" ".join(before), " ".join(after), is_led, _value(match)))
    shape = " # ".join(" ".join(phrase) for phrase in phrases)
    return Text(
        quote=text.strip()[:_QUOTED_LENGTH],
        words=" ".join(words_of(plain))[: 10 * _QUOTED_LENGTH],
        shape=shape[:_QUOTED_LENGTH],
        numbers=tuple(numbers[:_QUOTED_LENGTH]),
        moves="".join(moves),
        numbered=(named[1] or "") + named[2] if named else "",
    )


def _masked_words(text: str, vocabulary: Vocabulary, moves: list[str]) -> list[str]:
    """The words without what varies: moves, plurals and heuristics' names. Adds to `moves`."""
    kept = []
    for word in words_of(text):
        if move := vocabulary.move_of(word) or (word if _LETTER_MOVES.fullmatch(word) else ""):
            moves.append(move)
        else:
            kept.append(word)
    named = vocabulary.without_heuristics(" ".join(kept))
    return [word[:-1] if len(word) > 3 and word[-1] == "s" else word for word in named.split()]


def _value(match: re.Match[str]) -> int | None:
    if match["exponent"] or (match["fraction"] or "").strip(".0") or len(match[0]) > 20:
        return None
    return int(re.sub(r"\D", "", match["grouped"]) if match["grouped"] else match["whole"] or -1)
