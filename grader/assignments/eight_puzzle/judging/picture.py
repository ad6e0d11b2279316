"""The boards of a report, with its bad move marked."""

from grader.api import Grid, Grids, Highlight
from grader.assignments.eight_puzzle.judging.boards import Board
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.replay import Replay

_MAX_BOARDS = 20
_BEFORE_A_BAD_MOVE = 3


def boards_of(puzzle: Puzzle, path: Replay | None) -> Grids:
    goal = _grid(puzzle.goal, "the goal", "right")
    if path is None:
        return Grids("The puzzle.", (_grid(puzzle.start, "the start"), goal))
    steps = [_grid(path.legal[0], "the start")]
    for move, board in enumerate(path.legal[1:], 1):
        steps.append(_grid(board, f"move {move}"))
    last, number = path.legal[-1], path.moves + 1
    if path.is_broken:
        caption = f"move {number}: {'not one slide' if path.bad_board else 'off the board'}"
        bad = _grid(path.bad_board or last, caption, "wrong", unlike=last)
        return Grids("Your path, up to its first bad move.", (*steps[-_BEFORE_A_BAD_MOVE:], bad))
    if last != puzzle.goal:
        end = _grid(last, "your end", "wrong", unlike=puzzle.goal)
        return Grids("The end of your path.", (*steps[-_BEFORE_A_BAD_MOVE:-1], end, goal))
    if len(steps) > _MAX_BOARDS:
        return Grids("The end of your path.", tuple(steps[-_MAX_BOARDS:]))
    return Grids("Your path.", tuple(steps))


def _grid(
    board: Board, caption: str, role: Highlight = "plain", unlike: Board | None = None
) -> Grid:
    """A board to draw. The cells that differ from `unlike` are marked."""
    marked = frozenset(place for place in range(9) if unlike and board[place] != unlike[place])
    return Grid(board.replace("0", " "), caption, role, marked)
