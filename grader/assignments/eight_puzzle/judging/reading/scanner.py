"""Goes through an output once, and gives each board and number to the label that it belongs to."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from grader.assignments.eight_puzzle.judging.boards import Board, move_between
from grader.assignments.eight_puzzle.judging.reading.drawings import (
    Drawn,
    Row,
    boards_in,
    split_line,
)
from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Route, Strength
from grader.assignments.eight_puzzle.judging.reading.outcomes import may_be_an_outcome
from grader.assignments.eight_puzzle.judging.reading.phrases import Phrase, read_phrase

_LONE_NUMBER = re.compile(
    r"(?i)\W*+(?:(?:more than|over|about|at least) )?\d[\d,._]*+(?: ?[a-z]++)?\W*+"
)
_STEP_WORDS = {"move", "moves", "moved", "slide", "swap", "step", "action", "blank", "tile"}
_FILLERS = {"the", "to", "with", "and", "then", "next", "finally", "goal", "end"}
_EXAMPLE = re.compile(r"(?i)\((?:e\.? ?g|for example|example|ex|like)\b[^()]{0,80}\)")
_SAYS_SOMETHING = re.compile(r"[^\W_]|[↑↓←]")
# The caches outlive an output, so long lines would pile up in them.
_MAX_CACHED_LINE = 200


@dataclass
class _Block:
    """Boards or moves in a row, which may be the path."""

    label: str | None
    slot: int
    """Its place among the facts."""
    boards: list[Board] = field(default_factory=list)
    moves: list[str] = field(default_factory=list)
    step_words: frozenset[str] = frozenset()
    has_own_boards: bool = False
    """Some of its boards are not the echoed start and goal."""
    has_unread_text: bool = False
    interrupted: bool = False
    facts_seen: int = 0
    """How many facts there were at its last board."""

    def fact(self) -> Fact:
        route = Route(tuple(self.boards), "".join(self.moves))
        if self.label and (self.has_own_boards or self.moves):
            return Fact(Field.PATH, route, self.label)
        is_unread = self.has_unread_text and not (self.has_own_boards or self.moves)
        return Fact(Field.PATH, None if is_unread else route, self.label or "", Strength.INDIRECT)

    def is_continued_by(self, board: Board) -> bool:
        is_next = bool(self.boards) and move_between(self.boards[-1], board) is not None
        return is_next and board not in (self.boards[0], *self.boards[-2:])

    def take_unread(self, line: str) -> None:
        """It may be a step in a notation that we don't know."""
        self.has_unread_text |= bool(re.search(r"\d", line))
        if self.label and not (self.boards or self.moves or self.label.partition(":")[2]):
            self.label = f"{self.label.rstrip(':')}: {line}"

    def takes_moves_of(self, phrase: Phrase) -> bool:
        """In "No states left in the open list" there is no move."""
        strange = phrase.other_words - _STEP_WORDS - _FILLERS
        if self.moves:
            return not strange or bool(strange & self.step_words)
        is_a_step = phrase.opens_path or phrase.other_words & _STEP_WORDS
        return bool(is_a_step) or len(strange) <= len(phrase.moves)


def scan(lines: Iterable[str]) -> list[Fact]:
    scanner = _Scanner()
    for line in lines:
        scanner.take_line(line)
    return scanner.finish()


def _pieces(line: str) -> tuple[tuple[str, Phrase] | Drawn | Row, ...]:
    read = _cached_phrase if len(line) <= _MAX_CACHED_LINE else read_phrase
    return tuple(
        (piece, read(piece)) if isinstance(piece, str) else piece
        for piece in split_line(_EXAMPLE.sub("", line.expandtabs()))
        if not isinstance(piece, str) or _SAYS_SOMETHING.search(piece)
    )


_cached_pieces = functools.lru_cache(maxsize=4096)(_pieces)
_cached_phrase = functools.lru_cache(maxsize=4096)(read_phrase)


class _Scanner:
    def __init__(self) -> None:
        self._facts: list[Fact | None] = []
        self._rows: list[Row] = []
        self._board_labels: list[tuple[Field, str]] = []
        self._has_unread_board = False
        self._number_label = ""
        self._unread_label = ""
        self._leftovers: list[tuple[int, Fact]] = []
        self._block: _Block | None = None

    def take_line(self, line: str) -> None:
        if self._number_label and _LONE_NUMBER.fullmatch(line):
            line = f"{self._number_label.rstrip(' :=')}: {line.strip()}"
        pieces = _cached_pieces(line) if len(line) <= _MAX_CACHED_LINE else _pieces(line)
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
        self._expect_boards([])
        placed = sorted([*self._leftovers, *enumerate(self._facts)], key=lambda pair: pair[0])
        return [fact for _, fact in placed if fact]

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
        self._has_unread_board |= bool(self._rows)
        if self._rows and self._block and not self._block.interrupted:
            self._block.has_unread_text = True
        del self._rows[: len(self._rows) - keep]

    def _take_board(self, board: Board) -> None:
        block = self._block
        if self._board_labels:
            self._take_echo(board)
            return
        if self._unread_label and not (block and block.label and not block.interrupted):
            for echo in (Field.START, Field.GOAL):
                self._facts.append(Fact(echo, None, self._unread_label, Strength.FAINT))
        self._unread_label = ""
        if block and block.is_continued_by(board):
            self._demote_annotations(block)
        elif not block or (block.interrupted and block.boards):
            block = self._open_block(None)
        if block.boards[-1:] != [board]:
            block.boards.append(board)
        block.has_own_boards, block.interrupted, block.facts_seen = True, False, len(self._facts)

    def _take_echo(self, board: Board) -> None:
        label, line = self._board_labels.pop(0)
        self._has_unread_board = False
        is_plain = re.search("(?i)start|initial|goal", line)
        self._facts.append(
            Fact(label, board, line, Strength.PLAIN if is_plain else Strength.INDIRECT)
        )
        # A path's own first and last boards may be labelled too.
        if block := self._block:
            if block.is_continued_by(board) or not (block.boards or block.interrupted):
                block.boards.append(board)
            else:
                block.interrupted = True
            block.facts_seen = len(self._facts)

    def _demote_annotations(self, block: _Block) -> None:
        """A cost or a heuristic that comes between two steps of a path is that step's."""
        between = {fact.field for fact in self._facts[block.facts_seen :] if fact}
        fields = between & {Field.COST, Field.HEURISTIC}
        for at in range(
            block.slot if len(block.boards) == 1 else block.facts_seen, len(self._facts)
        ):
            if (fact := self._facts[at]) and fact.field in fields:
                is_cost = fact.field is Field.COST
                self._facts[at] = replace(fact, strength=Strength.FAINT) if is_cost else None

    def _take_phrase(self, text: str, phrase: Phrase) -> None:
        is_heading = any(fact.field is Field.HEURISTIC and fact.is_plain for fact in phrase.facts)
        if is_heading and self._block and self._block.moves and not self._block.boards:
            self._close_block()
        if phrase.facts or phrase.opens_path or phrase.board_labels:
            self._expect_boards([(label, phrase.line) for label in phrase.board_labels])
        self._has_unread_board |= len(phrase.leftovers) > 2
        self._leftovers += [(len(self._facts), fact) for fact in phrase.leftovers]
        self._facts += phrase.facts
        self._unread_label = phrase.line if phrase.is_unread else ""
        if phrase.opens_path:
            self._open_block(phrase.line)
        elif phrase.facts and self._block:
            self._block.interrupted = True
        if phrase.moves:
            if not self._block or (self._block.interrupted and self._block.boards):
                self._open_block(None)
            assert self._block
            if self._block.takes_moves_of(phrase):
                self._block.moves.append(phrase.moves)
                self._block.step_words = phrase.other_words
        if phrase.is_unread and self._block and not self._block.interrupted:
            self._block.take_unread(phrase.line)
        self._number_label = text if phrase.awaits_number else ""

    def _expect_boards(self, labels: list[tuple[Field, str]]) -> None:
        """A label that is still waiting had a board that we can't read, or was only a remark."""
        for label, line in self._board_labels:
            if self._has_unread_board:
                self._facts.append(Fact(label, None, line, Strength.FAINT))
            elif may_be_an_outcome(line.lower()):
                remark = Fact(Field.UNREAD, None, line, Strength.FAINT)
                self._leftovers.append((len(self._facts), remark))
        self._board_labels, self._has_unread_board = labels, False

    def _open_block(self, label: str | None) -> _Block:
        self._close_block()
        self._block = _Block(label, len(self._facts))
        self._facts.append(None)
        return self._block

    def _close_block(self) -> None:
        if self._block:
            self._facts[self._block.slot] = self._block.fact()
        self._block = None
