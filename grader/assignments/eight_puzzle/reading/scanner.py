"""Goes through an output once, and gives each board and number to the label that it belongs to."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.assignments.eight_puzzle.boards import Board, move_between
from grader.assignments.eight_puzzle.reading.drawings import Drawn, Row, boards_in, split_line
from grader.assignments.eight_puzzle.reading.facts import Fact, Field, Route
from grader.assignments.eight_puzzle.reading.phrases import Phrase, read_phrase

_LONE_NUMBER = re.compile(
    r"(?i)\W*+(?:(?:more than|over|about|at least) )?\d[\d,._]*+(?: ?[a-z]++)?\W*+"
)
_SAYS_SOMETHING = re.compile(r"[^\W_]|[↑↓←]")


@dataclass
class _Block:
    """Boards or moves in a row, which may be the path."""

    label: str | None
    slot: int
    """Its place among the facts."""
    boards: list[Board] = field(default_factory=list)
    moves: list[str] = field(default_factory=list)
    has_own_boards: bool = False
    """Some of its boards are not the echoed start and goal."""
    has_unread_text: bool = False
    interrupted: bool = False

    def fact(self) -> Fact:
        route = Route(tuple(self.boards), "".join(self.moves))
        if self.has_own_boards or self.moves:
            return Fact(Field.PATH, route, self.label or "", weak=self.label is None)
        return Fact(
            Field.PATH, None if self.has_unread_text else route, self.label or "", weak=True
        )

    def is_continued_by(self, board: Board) -> bool:
        is_next = bool(self.boards) and move_between(self.boards[-1], board) is not None
        return is_next and board not in (self.boards[0], *self.boards[-2:])


def scan(lines: Iterable[str]) -> list[Fact]:
    scanner = _Scanner()
    for line in lines:
        scanner.take_line(line)
    return scanner.finish()


@functools.lru_cache(maxsize=4096)
def _pieces(line: str) -> tuple[tuple[str, Phrase] | Drawn | Row, ...]:
    return tuple(
        (piece, _phrase(piece)) if isinstance(piece, str) else piece
        for piece in split_line(line.expandtabs())
        if not isinstance(piece, str) or _SAYS_SOMETHING.search(piece)
    )


_phrase = functools.lru_cache(maxsize=4096)(read_phrase)


class _Scanner:
    def __init__(self) -> None:
        self._facts: list[Fact | None] = []
        self._rows: list[Row] = []
        self._board_labels: list[tuple[Field, str]] = []
        self._number_label = ""
        self._block: _Block | None = None

    def take_line(self, line: str) -> None:
        if self._number_label and _LONE_NUMBER.fullmatch(line):
            line = f"{self._number_label.rstrip(' :=')}: {line.strip()}"
        pieces = _pieces(line)
        if pieces and not isinstance(pieces[-1], Row):
            self._drop_rows()
        for piece in pieces:
            self._number_label = ""
            if isinstance(piece, Drawn):
                self._take_board(piece.board)
            elif isinstance(piece, Row):
                self._take_row(piece)
            else:
                self._take_phrase(*piece)

    def finish(self) -> list[Fact]:
        self._drop_rows()
        self._close_block()
        return [fact for fact in self._facts if fact]

    def _take_row(self, row: Row) -> None:
        self._rows.append(row)
        if len(self._rows) == 3:
            boards = boards_in(self._rows)
            if boards:
                self._rows = []
            else:
                self._drop_rows(keep=2)
            for board in boards:
                self._take_board(board)

    def _drop_rows(self, keep: int = 0) -> None:
        if self._rows and self._block and not self._block.interrupted:
            self._block.has_unread_text = True
        del self._rows[: len(self._rows) - keep]

    def _take_board(self, board: Board) -> None:
        block = self._block
        if self._board_labels:
            label, line = self._board_labels.pop(0)
            is_vague = not re.search("(?i)start|initial|goal", line)
            self._facts.append(Fact(label, board, line, weak=is_vague))
            # A path's own first and last boards may be labelled too.
            if block and (block.is_continued_by(board) or not (block.boards or block.interrupted)):
                block.boards.append(board)
            elif block:
                block.interrupted = True
            return
        if not block or (block.interrupted and block.boards and not block.is_continued_by(board)):
            block = self._open_block(None)
        if block.boards[-1:] != [board]:
            block.boards.append(board)
        block.has_own_boards, block.interrupted = True, False

    def _take_phrase(self, text: str, phrase: Phrase) -> None:
        if any(fact.field is Field.HEURISTIC and not fact.weak for fact in phrase.facts):
            self._close_block()
        self._facts += phrase.facts
        if phrase.facts or phrase.opens_path or phrase.board_labels:
            self._board_labels = [(label, text.strip()) for label in phrase.board_labels]
        if phrase.opens_path:
            self._open_block(text.strip())
        elif phrase.facts and self._block:
            self._block.interrupted = True
        if phrase.moves:
            if not self._block or (self._block.interrupted and self._block.boards):
                self._open_block(None)
            assert self._block
            self._block.moves.append(phrase.moves)
        if phrase.is_unread and self._block and not self._block.interrupted:
            self._block.has_unread_text = True
        self._number_label = text if phrase.awaits_number else ""

    def _open_block(self, label: str | None) -> _Block:
        self._close_block()
        self._block = _Block(label, len(self._facts))
        self._facts.append(None)
        return self._block

    def _close_block(self) -> None:
        if self._block:
            self._facts[self._block.slot] = self._block.fact()
        self._block = None
