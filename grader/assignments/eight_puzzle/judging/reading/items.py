"""Splits an output into boards and lines of text, and each line into its shape and numbers."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board, is_board
from grader.assignments.eight_puzzle.judging.reading.vocabulary import (
    Vocabulary,
    plain_text,
    words_of,
)

_CELL = (
    r"(?:(?<![\w.])(?:-1|[Tt]?[0-9](?:\.0?)?|[BbXx]|__?|None|null|nil|[Bb]lank|BLANK)(?!\w|\.\d))"
)
_GAP = r"""(?:[ ,;/|()\[\]{}'"*#=<>→←\u2500-\u257f]|-(?!1\b)|(?<= )\.(?= ))"""
_CELLS = re.compile(_CELL)
_RUN = re.compile(rf"{_CELL}(?>(?:(?>{_GAP}+){_CELL})+)")
_THREE = r"([0-9BbXx_*]{3})"
_COMPACT_BOARD = re.compile(rf"(?<![\w.]){_THREE}[ /|,]{{0,2}}{_THREE}[ /|,]{{0,2}}{_THREE}(?!\w)")
_COMPACT_ROW = re.compile(r" *+[0-9BbXx_*.-]{2,3} *")
_BOARD_AS_AN_INT = re.compile(r"(?<![\w.])[1-8]{8}(?![\w.])")
_NUMPY = re.compile(r"\b(?:np\.\w+|array)(?=\()")
_GLUED_TILES = re.compile(r"(?<=T[0-9])(?=T[0-9]|B)|(?<=B)(?=T[0-9])")
_EMPTY_CELL = re.compile(r"""(?<=[\[(, ])(?:' ?'|" ?"|'[*#.-]')|(?<=,) *+[*#.-]? *+(?=,)""")
_LETTER = re.compile(r"[^\W\d_]")
_BLANKS = str.maketrans("9BbXx_*", "0000000")


class Drawn(NamedTuple):
    board: Board


class Row(NamedTuple):
    """One line's cells, by the column of text in which each ends."""

    cells: dict[int, str]


def split_line(line: str) -> Iterator[str | Drawn | Row]:
    """The line's text and whole boards in their order, and last the row that it holds, if any."""
    if _COMPACT_ROW.fullmatch(line):
        yield Row(
            {at: char.translate(_BLANKS) for at, char in enumerate(line, 1) if char not in " .-"}
        )
        return
    line = _BOARD_AS_AN_INT.sub(lambda n: "0" * is_board(f"0{n[0]}") + n[0], line)
    line = _NUMPY.sub(lambda word: " " * len(word[0]), line)
    line = _COMPACT_BOARD.sub(_spaced_out, _GLUED_TILES.sub(" ", line))
    line = _EMPTY_CELL.sub(lambda cell: "0".center(len(cell[0])), line)
    row: dict[int, str] = {}
    taken = 0
    has_words = _LETTER.search(_RUN.sub("", line))
    for run in _RUN.finditer(line):
        found = list(_CELLS.finditer(line, run.start(), run.end()))
        cells = "".join([_tile(cell[0]) for cell in found])
        if boards := _whole_boards(_with_blank(found, cells) if len(cells) == 8 else cells):
            yield line[taken : run.start()]
            yield from map(Drawn, boards)
            taken = run.end()
        elif len(found) > 2 or not has_words:
            yield line[taken : run.start()]
            row.update(zip((cell.end() for cell in found), cells, strict=True))
            taken = run.end()
    yield line[taken:]
    if set(row.values()) - {"0"}:
        yield Row(row)


def boards_in(three: Sequence[Row]) -> list[Board]:
    """One board, or several side by side. Empty if the rows don't make any."""
    width = max(len(row.cells) for row in three)
    columns = sorted({column for row in three for column in row.cells})
    are_whole = width % 3 == 0 and all(len(row.cells) == width for row in three)
    if len(columns) % 3 or width <= 3 or are_whole:
        columns = next(list(row.cells) for row in three[::-1] if len(row.cells) == width)
    lines = [_filled(row, columns) for row in three]
    boards = ["".join(line[at : at + 3] for line in lines) for at in range(0, len(lines[0]), 3)]
    return boards if all(map(is_board, boards)) else []


def _filled(row: Row, columns: list[int]) -> str:
    """A blank that is drawn as a space or a sign is found by where the other cells stand."""
    cells = "".join(row.cells.values())
    if len(cells) % 3 == 0 and (len(columns) <= 3 or not row.cells.keys() < set(columns)):
        return cells
    if len(cells) == 2 and len(columns) == 3:
        left, right = row.cells
        pairs = [(columns[1], columns[2]), (columns[0], columns[2]), (columns[0], columns[1])]
        misfits = [abs(left - first) + abs(right - second) for first, second in pairs]
        gap = misfits.index(min(misfits))
        return f"{cells[:gap]}0{cells[gap:]}"
    return "".join(row.cells.get(column, "0") for column in columns)


def _with_blank(found: list[re.Match[str]], cells: str) -> str:
    """On one line, a blank that is drawn as a space or a sign leaves the widest gap."""
    line, first = found[0].string, found[0].start()
    gaps = [after.start() - before.end() for before, after in itertools.pairwise(found)]
    if gaps.count(max(gaps)) == 1:
        at = gaps.index(max(gaps)) + 1
    else:
        at = 0 if re.search(r"(?:[^:=>] |[*#-] ?)$", line[max(0, first - 2) : first]) else 8
    return f"{cells[:at]}0{cells[at:]}"


def _whole_boards(cells: str) -> list[Board]:
    """A number just before or after the boards, such as a step's, is not part of them."""
    spare = len(cells) % 9
    for kept in (cells[spare:], cells[: len(cells) - spare]):
        boards = [kept[at : at + 9] for at in range(0, len(kept), 9)]
        if all(map(is_board, boards)):
            return boards
    return []


def _tile(cell: str) -> str:
    digit = cell.lstrip("Tt")[0]
    return digit if digit in "12345678" else "0"


def _spaced_out(match: re.Match[str]) -> str:
    cells = "".join(match.groups()).translate(_BLANKS)
    return " ".join(cells) if is_board(cells) else match[0]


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
