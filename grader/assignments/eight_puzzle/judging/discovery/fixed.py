"""Handles programs that have a board written in their source.

`source_plans` makes plans that put our boards in place of theirs. `renamed` fits a case to a
program that has fixed only its goal. The marker has to accept either, as both bring a deduction.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from grader.api import Case
from grader.assignments.eight_puzzle.judging.boards import (
    Board,
    input_values,
    is_board,
    write_input,
)
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    GOAL,
    START,
    Notation,
    Plan,
)
from grader.assignments.eight_puzzle.judging.discovery.hints import boards_in, escaped
from grader.assignments.eight_puzzle.judging.judge import USUAL_GOALS
from grader.assignments.eight_puzzle.judging.key import key_of

_MAX_LITERALS = 6
_QUOTES = ("'", '"')


class _Literal(NamedTuple):
    """A board in a source. `before` is the text that leads up to it on its first line."""

    before: str
    text: str
    board: Board
    notation: Notation

    def edit(self, placeholder: str) -> tuple[str, str]:
        """Return the text to replace, and a template that has the placeholder for the board."""
        return self.before + self.text, escaped(self.before) + placeholder


def source_plans(sources: Mapping[str, str]) -> list[Plan]:
    """Return plans that try each board in the source as the start, with each other as the goal."""
    literals = list(dict.fromkeys(own for text in sources.values() for own in _literals_in(text)))
    # The order only decides what is tried first.
    literals = sorted(literals, key=lambda own: own.board in USUAL_GOALS)
    starts, goals = literals[:_MAX_LITERALS], literals[::-1][:_MAX_LITERALS]
    plans = []
    for start in starts:
        for goal in goals:
            if not (goal.before + goal.text).endswith(start.before + start.text):
                plans.append(Plan(start.notation, source=(start.edit(START), goal.edit(GOAL))))
        plans.append(Plan(start.notation, source=(start.edit(START),)))
    return plans


def _literals_in(source: str) -> Iterator[_Literal]:
    end = 0
    for written in boards_in(source):
        line_start = max(end, source.rfind("\n", 0, written.begin) + 1)
        begin, end, notation, board = written
        if not any(quote in notation.gap for quote in _QUOTES):
            # The tiles are numbers. If the blank is a string, its quotes have to move with it.
            blank = re.escape(notation.blank)
            if quoted := re.compile(rf"""(['"]){blank}\1""").search(
                source, max(0, begin - 1), end + 1
            ):
                begin, end = min(begin, quoted.start()), max(end, quoted.end())
                notation = notation._replace(blank=quoted[0])
        yield _Literal(source[line_start:begin].lstrip(), source[begin:end], board, notation)


def renamed(case: Case, fixed: Mapping[str, str]) -> Case:
    """Rotate a case's boards and rename their tiles, so that its goal becomes the program's own.

    That changes no cost, and no range of counts. It can't take a blank from a corner to an edge or
    to the centre, so such a case is returned as it is.
    """
    key, own_goal = key_of(case), re.sub(r"[T\s]", "", fixed.get("goal", "")).replace("B", "0")
    start, goal = key.puzzle.start, key.puzzle.goal
    for _ in range(4):
        if is_board(own_goal) and goal.index("0") == own_goal.index("0"):
            break
        start, goal = _rotated(start), _rotated(goal)
    else:
        return case
    start = start.translate(str.maketrans(goal, own_goal))
    return replace(
        case,
        key=replace(key, puzzle=replace(key.puzzle, start=start, goal=own_goal)),
        input_files=dict.fromkeys(case.input_files, write_input(start, own_goal).encode()),
        values=input_values(start, own_goal),
    )


def _rotated(board: Board) -> Board:
    """Return the board after a quarter turn."""
    return "".join(board[place] for place in (6, 3, 0, 7, 4, 1, 8, 5, 2))
