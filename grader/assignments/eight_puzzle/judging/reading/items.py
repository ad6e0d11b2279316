"""Splits an output into *items*, each of which is a board or a line of text.

A board may be drawn in almost any way: on one line or three, beside other boards, in a box, or as a
list. Everything else becomes a `Text`, which holds a line's words, numbers and moves apart. Start
at `read_items`.

`names_in`, at the end, finds the heuristic that some lines of text name.
"""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board, is_board
from grader.assignments.eight_puzzle.judging.reading.vocabulary import (
    Vocabulary,
    plain_text,
    words_of,
)

# One cell of a board: a tile such as 5, T5 or 5.0, or a blank such as B, _, -1 or None.
_CELL = (
    r"(?:(?<![\w.])(?:-1|[Tt]?[0-9](?:\.0?)?|[BbXx]|__?|None|null|nil|[Bb]lank|BLANK)(?!\w|\.\d))"
)
# One character that may come between two cells, such as a comma, a bracket or part of a box.
_GAP = r"""(?:[ ,;/|()\[\]{}'"*#=<>→←\u2500-\u257f]|-(?!1\b)|(?<= )\.(?= ))"""
_CELLS = re.compile(_CELL)
_RUN_OF_CELLS = re.compile(rf"{_CELL}(?>(?:(?>{_GAP}+){_CELL})+)")
# A board or a row with no gaps between its cells, such as "123/456/78B" or "78B".
_THREE = r"([0-9BbXx_*]{3})"
_COMPACT_BOARD = re.compile(rf"(?<![\w.]){_THREE}[ /|,]{{0,2}}{_THREE}[ /|,]{{0,2}}{_THREE}(?!\w)")
_COMPACT_ROW = re.compile(r" *+[0-9BbXx_*.-]{2,3} *")
# A board that is kept as an integer loses its first digit if that is the blank's 0.
_BOARD_AS_AN_INT = re.compile(r"(?<![\w.])[1-8]{8}(?![\w.])")
# The names in "np.int64(5)" and "array([1, 2, 3])".
_NUMPY = re.compile(r"\b(?:np\.\w+|array)(?=\()")
# The place between two tiles in "T1T2B".
_GLUED_TILES = re.compile(r"(?<=T[0-9])(?=T[0-9]|B)|(?<=B)(?=T[0-9])")
# A blank in a list, such as ' ' or nothing at all between two commas.
_EMPTY_CELL = re.compile(r"""(?<=[\[(, ])(?:' ?'|" ?"|'[*#.-]')|(?<=,) *+[*#.-]? *+(?=,)""")
_LETTER = re.compile(r"[^\W\d_]")
_BLANKS = str.maketrans("9BbXx_*", "0000000")

_QUOTED_LENGTH = 200
_WORDS_BEFORE, _WORDS_AFTER = 6, 3
# -1, a number with its digits in groups such as 181,440, or a plain number such as 12 or 1.5e-3.
_NUMBER = re.compile(
    r"(?<![a-z\d])(?:(?<!-)-1(?![\d.,])"
    r"|(?P<grouped>[1-9]\d{0,2}(?:,\d\d)?(?:[,._' ]\d{3})+)(?![\d.,]?\d)"
    r"|(?P<whole>\d+)(?P<fraction>\.\d+)?(?P<exponent>e[-+]?\d+)?)"
)
# A heuristic's number, as in "h2" or "heuristic: 2".
_HEURISTIC = re.compile(r"(?<![a-z\d])(?:(h) ?|heur\w*\W{0,4})([1-4])(?![\d.]?\d|[-/]\d)")
_PLURAL = re.compile("(?<=..[^s])s$")
_LETTER_MOVES = re.compile("[udlr]+")
# An example in a prompt, such as "(e.g. 1 2 3 4 0 5 6 7 8)", which must not be read as a board.
_EXAMPLE = re.compile(r"(?i)\((?:e\.? ?g|for example|example|ex|like)\b[^()]{0,80}\)")
_SAYS_SOMETHING = re.compile(r"[^\W_]|[↑↓←→]")


class Number(NamedTuple):
    """A number in a line of text, with the words around it that tell it from other numbers."""

    before: str
    after: str
    follows_colon: bool
    """True if it comes after a colon or an equals sign, as a labelled value does."""
    value: int | None
    """None if it is not a whole number, or is far too long."""


@dataclass(frozen=True, slots=True)
class Text:
    """A line of output, or the part of a line that is not a board."""

    quote: str
    """The text as it was printed, for messages."""
    words: str
    """Its words in lower case, joined by single spaces."""
    shape: str
    """The line without its numbers, moves and heuristics' names.

    "Cost with h2: 12" and "Cost with h3: 7" have the same shape. That is how we recognise the same
    print statement in different runs.
    """
    numbers: tuple[Number, ...]
    moves: str
    """A letter for each move: upper case for a word such as "left", lower case for a mere "L"."""
    numbered: str
    """The first heuristic that it gives by number: "h2" for "h2", or "2" for "heuristic 2"."""


Item = Board | Text
"""A board is a string, so `isinstance(item, str)` tests for a board."""


class _Drawn(NamedTuple):
    """A board, wrapped so that it can't be confused with a piece of text."""

    board: Board


class _Row(NamedTuple):
    """The cells on one line that may be a row of a board, by the column in which each ends."""

    cells: dict[int, str]


class _HeldLine(NamedTuple):
    """A line with a row in it, held back until we know whether it is part of a board."""

    at: int
    line: str
    texts: list[str]
    """The text around the row."""
    row: _Row


def read_items(lines: Sequence[str], vocabulary: Vocabulary) -> Iterator[Item]:
    """Yield the boards and the text in these lines, in order."""
    return (item for _, item in placed_items(lines, vocabulary))


def placed_items(lines: Sequence[str], vocabulary: Vocabulary) -> Iterator[tuple[int, Item]]:
    """Yield each item after the index of the line on which it starts."""
    read = functools.lru_cache(maxsize=4096)(functools.partial(read_text, vocabulary))
    label = ""
    for at, piece in _pieces(lines):
        if isinstance(piece, _Drawn):
            label = ""
            yield at, piece.board
        elif _SAYS_SOMETHING.search(piece):
            if label and _NUMBER.fullmatch(piece.strip()):
                # A number on a line of its own belongs to the label above it.
                text = read(f"{label.rstrip(' :=')}: {piece.strip()}")
                label = ""
            else:
                text = read(piece)
                label = text.quote
            yield at, text


def texts_in(items: Iterable[Item]) -> list[Text]:
    return [item for item in items if isinstance(item, Text)]


# Finding the boards


def _pieces(lines: Sequence[str]) -> Iterator[tuple[int, str | _Drawn]]:
    """Yield the text and the boards in these lines, joining three rows into a board.

    Rows that turn out to make no board are yielded as text.
    """

    # A long output repeats the same few lines many times.
    @functools.lru_cache(maxsize=4096)
    def split(line: str) -> list[str | _Drawn | _Row]:
        return list(_split_line(_EXAMPLE.sub("", line.expandtabs())))

    held: list[_HeldLine] = []
    for at, line in enumerate(lines):
        if not _SAYS_SOMETHING.search(line):
            continue
        pieces = split(line)
        has_a_board = any(isinstance(piece, _Drawn) for piece in pieces)
        if has_a_board or not isinstance(row := pieces[-1], _Row):
            yield from ((each.at, each.line) for each in held)
            held = []
            for piece in pieces if has_a_board else [line]:
                if not isinstance(piece, _Row):
                    yield at, piece
            continue
        held.append(_HeldLine(at, line, [own for own in pieces if isinstance(own, str)], row))
        if len(held) < 3:
            continue
        if boards := _boards_in_rows([each.row for each in held]):
            for each in held:
                yield from ((each.at, text) for text in each.texts)
            yield from ((held[0].at, _Drawn(board)) for board in boards)
            held = []
        else:
            first = held.pop(0)
            yield first.at, first.line
    yield from ((each.at, each.line) for each in held)


def _split_line(line: str) -> Iterator[str | _Drawn | _Row]:
    """Yield the line's text and whole boards in order, and then its row, if it has one."""
    if _COMPACT_ROW.fullmatch(line):
        yield _Row(
            {at: char.translate(_BLANKS) for at, char in enumerate(line, 1) if char not in " .-"}
        )
        return
    line = _with_plain_cells(line)
    row: dict[int, str] = {}
    taken = 0
    has_words = _LETTER.search(_RUN_OF_CELLS.sub("", line))
    for run in _RUN_OF_CELLS.finditer(line):
        found = list(_CELLS.finditer(line, run.start(), run.end()))
        cells = "".join([_tile(cell[0]) for cell in found])
        if boards := _whole_boards(_with_blank(found, cells) if len(cells) == 8 else cells):
            yield line[taken : run.start()]
            yield from map(_Drawn, boards)
            taken = run.end()
        elif len(found) > 2 or not has_words:
            # Two cells may be a row with an invisible blank, but among words they are just numbers.
            yield line[taken : run.start()]
            row.update(zip((cell.end() for cell in found), cells, strict=True))
            taken = run.end()
    yield line[taken:]
    if set(row.values()) - {"0"}:
        yield _Row(row)


def _with_plain_cells(line: str) -> str:
    """Rewrite the unusual ways of drawing a board, so that `_RUN_OF_CELLS` finds its cells."""
    line = _BOARD_AS_AN_INT.sub(_with_leading_zero, line)
    line = _NUMPY.sub(lambda word: " " * len(word[0]), line)
    line = _GLUED_TILES.sub(" ", line)
    line = _COMPACT_BOARD.sub(_spaced_out, line)
    return _EMPTY_CELL.sub(lambda cell: "0".center(len(cell[0])), line)


def _with_leading_zero(match: re.Match[str]) -> str:
    """Put a 0 before eight digits, if that makes them a board."""
    board = f"0{match[0]}"
    return board if is_board(board) else match[0]


def _spaced_out(match: re.Match[str]) -> str:
    """Put spaces between nine packed cells, if they are a board."""
    cells = "".join(match.groups()).translate(_BLANKS)
    return " ".join(cells) if is_board(cells) else match[0]


def _tile(cell: str) -> str:
    """Return the digit for a cell, which is "0" for any way of drawing the blank."""
    digit = cell.lstrip("Tt")[0]
    return digit if digit in "12345678" else "0"


def _with_blank(found: list[re.Match[str]], cells: str) -> str:
    """Add the blank to eight tiles on one line, where it was drawn as a space or a sign.

    It goes in the widest gap. If no one gap is widest, it goes first or last, depending on what
    comes just before the tiles.
    """
    line, first = found[0].string, found[0].start()
    gaps = [after.start() - before.end() for before, after in itertools.pairwise(found)]
    if gaps.count(max(gaps)) == 1:
        at = gaps.index(max(gaps)) + 1
    else:
        at = 0 if re.search(r"(?:[^:=>] |[*#-] ?)$", line[max(0, first - 2) : first]) else 8
    return f"{cells[:at]}0{cells[at:]}"


def _whole_boards(cells: str) -> list[Board]:
    """Split cells into boards, or return nothing if they are not boards.

    Spare cells at either end, such as a step's number, are ignored.
    """
    spare = len(cells) % 9
    for kept in (cells[spare:], cells[: len(cells) - spare]):
        boards = [kept[at : at + 9] for at in range(0, len(kept), 9)]
        if all(map(is_board, boards)):
            return boards
    return []


def _boards_in_rows(three: Sequence[_Row]) -> list[Board]:
    """Return the board that three rows make, or several side by side, or none."""
    width = max(len(row.cells) for row in three)
    columns = sorted({column for row in three for column in row.cells})
    are_whole = width % 3 == 0 and all(len(row.cells) == width for row in three)
    if len(columns) % 3 or width <= 3 or are_whole:
        # The rows need not line up exactly, so take the columns from the last of the fullest.
        fullest = [row for row in three if len(row.cells) == width]
        columns = list(fullest[-1].cells)
    top, middle, bottom = [_with_gaps_filled(row, columns) for row in three]
    boards = []
    for at in range(0, len(top), 3):
        boards.append(top[at : at + 3] + middle[at : at + 3] + bottom[at : at + 3])
    return boards if all(map(is_board, boards)) else []


def _with_gaps_filled(row: _Row, columns: list[int]) -> str:
    """Return a row's cells, with a "0" wherever the blank was drawn as a space or a sign.

    We find such a blank by comparing the row with the columns in which the other rows have cells.
    """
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


# Reading a line of text


def read_text(vocabulary: Vocabulary, text: str) -> Text:
    """Split a piece of text into its words, shape, numbers and moves."""
    plain = plain_text(text)
    # "→" often just separates things. It is a move only among other arrows, or alone after a label.
    if re.search("[↑↓←]", plain) or re.fullmatch(r"[^:]*+:[→ ,]++", plain):
        plain = plain.replace("→", " right ")
    named = _HEURISTIC.search(plain)
    plain = _HEURISTIC.sub(" h ", plain)

    found = list(_NUMBER.finditer(plain))
    # The gaps are the text before, between and after the numbers.
    gaps, done = [], 0
    for match in found:
        gaps.append(plain[done : match.start()])
        done = match.end()
    gaps.append(plain[done:])

    moves: list[str] = []
    phrases = [_masked_words(gap, vocabulary, moves) for gap in gaps]
    numbers = []
    for at, match in enumerate(found):
        before = " ".join(phrases[at][-_WORDS_BEFORE:])
        after = " ".join(phrases[at + 1][:_WORDS_AFTER])
        follows_colon = gaps[at].rstrip(" \t->").endswith((":", "="))
        numbers.append(Number(before, after, follows_colon, _number_value(match)))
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
    """Return the words without what varies between runs: moves, plurals and heuristics' names.

    The moves that are taken out are appended to `moves`.
    """
    kept = []
    for word in words_of(text):
        if move := vocabulary.move_of(word):
            moves.append(move)
        elif _LETTER_MOVES.fullmatch(word):
            moves.append(word)
        else:
            kept.append(word)
    words = vocabulary.without_heuristics(" ".join(kept)).split()
    return [_PLURAL.sub("", word) for word in words]


def _number_value(match: re.Match[str]) -> int | None:
    """Return the value of a match of `_NUMBER`, or None unless it is a modest whole number."""
    has_fraction = (match["fraction"] or "").strip(".0")
    if match["exponent"] or has_fraction or len(match[0]) > 20:
        return None
    if match["grouped"]:
        return int(re.sub(r"\D", "", match["grouped"]))
    if match["whole"]:
        return int(match["whole"])
    return -1


# Finding the heuristic that a heading names


def names_in(texts: Sequence[Text], vocabulary: Vocabulary) -> tuple[str | None, str | None]:
    """Return the heuristic that the first clear heading describes, and the one that it numbers.

    The two can differ. "Heuristic 1: Manhattan" describes h3, but numbers h1.
    """
    for text in _headings(texts, vocabulary):
        described = vocabulary.heuristics_in(text.words)
        # h4 is often made from the others, so its heading may mention them too.
        if text.numbered == "h4" or "h4" in described:
            return "h4", "h4"
        numbered = f"h{text.numbered[-1]}" if text.numbered else None
        if len(described) == 1:
            return described[0], numbered
        if numbered and not described:
            return None, numbered
    return None, None


def _headings(texts: Sequence[Text], vocabulary: Vocabulary) -> Iterator[Text]:
    """Yield the lines that name a heuristic, except those in a menu, a table or a path's steps."""
    names = [(text.numbered, vocabulary.heuristics_in(text.words)) for text in texts]
    naming = [at for at, (numbered, described) in enumerate(names) if numbered or described]

    # Three lines in a row that name different heuristics are a menu or a table.
    in_lists = set()
    for first, third in zip(naming, naming[2:], strict=False):
        if third - first == 2 and names[first] != names[first + 1]:
            in_lists |= {first, first + 1, third}
    # A heading may come straight after a menu. Then it names one of the menu's items again.
    for at in sorted(in_lists):
        if any(names[other] == names[at] for other in in_lists if other < at):
            in_lists.remove(at)

    times = Counter(text.shape for text in texts)
    for at in naming:
        # A line such as "Manhattan distance: 5" may come with every step of a path.
        is_a_step = times[texts[at].shape] > 2 and texts[at].numbers
        if at not in in_lists and not is_a_step:
            yield texts[at]
