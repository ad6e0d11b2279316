"""Finds the path among a report's items, and replays it to see whether it solves the puzzle.

A path may be printed as boards or as moves, forwards or backwards. It also has to be told apart
from a debugging trace and from the *echoes*, which are the start and the goal that a report prints
back. `find_path` finds the path, `find_echo` finds an echo, and `replay` follows a path.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board, move_between, opposite, slide
from grader.assignments.eight_puzzle.judging.parts import Route
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

# A label that comes before more boards than this belongs to a trace or a path, not to an echo.
_MAX_ECHOES = 3
_ROLES = ("start", "goal")


class Path(NamedTuple):
    """A path that was found among a report's items."""

    route: Route
    moves: int | None
    """Its number of moves if it leads from the start to the goal, and otherwise None."""
    places: frozenset[int]
    """The positions of its boards among the items."""


@dataclass(frozen=True)
class Replay:
    """The result of following a route from the start."""

    legal: tuple[Board, ...]
    """The boards from the start up to the first illegal step."""
    is_broken: bool = False
    """True if the route has an illegal step."""
    bad_board: Board | None = None
    """The board after the illegal step, or None if that step leaves the frame."""

    @property
    def moves(self) -> int:
        """Return the number of legal moves that were made."""
        return len(self.legal) - 1

    def reaches(self, goal: Board) -> bool:
        return not self.is_broken and self.legal[-1] == goal


class _Placed(NamedTuple):
    """A board, with its position among the items and the text just before it."""

    board: Board
    at: int
    label: Text | None


def find_path(
    items: Sequence[Item], start: Board, goal: Board, move_words: Mapping[str, str] | None = None
) -> Path | None:
    """Return the first path that solves the puzzle, or else the longest attempt at one.

    `move_words` maps the program's own words for the directions to U, D, L and R.
    """
    boards = _placed_boards(items)
    for candidate in itertools.chain(_chains(boards), _move_lists(items, move_words or {})):
        followed = replay(candidate.route, start, goal)
        if followed.reaches(goal):
            return candidate._replace(moves=followed.moves)
    attempts = [_as_path(group) for group in _groups_by_heading(boards) if len(group) > 2]
    attempts += [path for path in _move_lists(items, {}) if len(path.route.moves) > 4]
    return max(attempts, key=lambda path: len(path.places) + len(path.route.moves), default=None)


def find_echo(
    items: Sequence[Item], path: Path | None, role: str, wanted: Board, vocabulary: Vocabulary
) -> Board | None:
    """Return the board that the report shows as its start or its goal, whichever `role` names.

    `wanted` is the right board. It is accepted without a label, but any other board needs a label
    that gives it this role.
    """
    other_role = "goal" if role == "start" else "start"
    echo = None
    for board, at, label in _outside_traces(_placed_boards(items)):
        words = label.words if label else ""
        has_role = vocabulary.says(role, words)
        has_other = vocabulary.says(other_role, words)
        is_on_the_path = path is not None and at in path.places
        if has_role and has_other and _starts_a_pair(items, at) and not is_on_the_path:
            # There are two titles over two boards that are side by side.
            is_on_the_left = vocabulary.says(role, _left_title(words, vocabulary))
            return board if is_on_the_left else str(items[at + 1])
        if is_on_the_path and board != wanted:
            continue
        if has_role and not has_other and not vocabulary.says("path", words):
            # Once the right board has been shown, a later one does not replace it.
            if echo != wanted:
                echo = board
        elif board == wanted and not is_on_the_path and (has_role or not has_other):
            echo = board
    return echo


def replay(route: Route, start: Board, goal: Board) -> Replay:
    """Follow a route from the start, in every way that it could be meant.

    It may be printed forwards or backwards, and its moves may be the blank's or the tiles'. Return
    the replay that solves the puzzle, or else the one that gets furthest.
    """
    return max(
        _possible_replays(route, start),
        key=lambda each: (each.reaches(goal), not each.is_broken, each.moves),
    )


def spelt_moves(texts: Sequence[Text], move_words: Mapping[str, str]) -> list[str]:
    """Translate the program's own words or letters for the directions into U, D, L and R.

    Lines that have the same other words are joined, so there is one string for each kind of line.
    """
    if not move_words:
        return []
    by_other_words: dict[tuple[str, ...], str] = defaultdict(str)
    for text in texts:
        moves, others = "", []
        for word in text.words.split():
            symbols = [word] if word in move_words else list(word)
            if all(symbol in move_words for symbol in symbols):
                moves += "".join(move_words[symbol] for symbol in symbols)
            else:
                others.append(word)
        by_other_words[tuple(others)] += moves
    return list(by_other_words.values())


# Finding what may be a path


def _placed_boards(items: Sequence[Item]) -> list[_Placed]:
    boards = []
    for at, item in enumerate(items):
        if isinstance(item, str):
            before = items[at - 1] if at else None
            boards.append(_Placed(item, at, before if isinstance(before, Text) else None))
    return boards


def _groups_by_heading(boards: list[_Placed]) -> list[list[_Placed]]:
    """Divide the boards at each heading, which is a label that no other board has."""
    times = Counter(placed.label.shape for placed in boards if placed.label)
    groups: list[list[_Placed]] = []
    for placed in boards:
        has_heading = placed.label and placed.label.shape and times[placed.label.shape] == 1
        if has_heading or not groups:
            groups.append([])
        groups[-1].append(placed)
    return groups


def _chains(boards: list[_Placed]) -> Iterator[Path]:
    """Yield each series of boards that are one move apart.

    Look under each heading first, and then across the headings.
    """
    for group in (*_groups_by_heading(boards), boards):
        chain: list[_Placed] = []
        for placed in group:
            if chain and placed.board == chain[-1].board:
                # One of the two is an echo, so only the later is counted as part of the path.
                chain.pop()
            elif chain and not move_between(chain[-1].board, placed.board):
                if len(chain) > 1:
                    yield _as_path(chain)
                chain = []
            chain.append(placed)
        if len(chain) > 1:
            yield _as_path(chain)


def _as_path(boards: list[_Placed]) -> Path:
    route = Route(tuple(placed.board for placed in boards))
    return Path(route, None, frozenset(placed.at for placed in boards))


def _move_lists(items: Sequence[Item], move_words: Mapping[str, str]) -> Iterator[Path]:
    """Yield each list of moves that may be the path.

    We try all the lines of one shape together, and then each line alone. We never join all the
    lines, because a legend such as "U = up" or a remark such as "no states left" would spoil the
    path.
    """
    texts = texts_in(items)
    by_shape: dict[str, list[str]] = defaultdict(list)
    for text in texts:
        if text.moves:
            by_shape[text.shape].append(text.moves)
    lists = ["".join(parts) for parts in by_shape.values()]
    lists += [text.moves for text in texts if len(text.moves) > 1]
    if "" in by_shape:
        # A long list may start after its label, and go on over lines that have only moves.
        continuation = "".join(by_shape[""])
        lists += [parts[-1] + continuation for parts in by_shape.values()]
    lists += spelt_moves(texts, move_words)

    for moves in dict.fromkeys(lists):
        # Try all the moves, then only those given as words, then only those given as letters.
        words = "".join(filter(str.isupper, moves))
        letters = "".join(filter(str.islower, moves))
        for reading in dict.fromkeys((moves.upper(), words, letters.upper())):
            if reading:
                yield Path(Route(moves=reading), None, frozenset())


# Finding an echo


def _outside_traces(boards: list[_Placed]) -> Iterator[_Placed]:
    """Yield the boards that are not in the middle of a long series, or under a recurring label."""
    times = Counter(placed.label.shape for placed in boards if placed.label)
    for group in _groups_by_heading(boards):
        for position, placed in enumerate(group):
            is_in_the_middle = 2 <= position < len(group) - 2
            has_recurring_label = placed.label and times[placed.label.shape] > _MAX_ECHOES
            if not is_in_the_middle and not has_recurring_label:
                yield placed


def _starts_a_pair(items: Sequence[Item], at: int) -> bool:
    """Return True if exactly one more board comes straight after the one at this position."""
    are_boards = [isinstance(item, str) for item in items[at + 1 : at + 3]]
    return are_boards in ([True], [True, False])


def _left_title(words: str, vocabulary: Vocabulary) -> str:
    """Return the first of the last two words that mean "start" or "goal"."""
    titles = []
    for word in words.split():
        if any(vocabulary.says(role, word) for role in _ROLES):
            titles.append(word)
    last_two = titles[-2:]
    return last_two[0] if last_two else ""


# Replaying a route


def _possible_replays(route: Route, start: Board) -> Iterator[Replay]:
    if not route.moves:
        yield _follow_boards(route.boards, start)
        yield _follow_boards(route.boards[::-1], start)
        return
    for moves in (route.moves, route.moves[::-1]):
        yield _follow_moves(moves, start)
        yield _follow_moves(opposite(moves), start)


def _follow_boards(boards: tuple[Board, ...], start: Board) -> Replay:
    """Check that each board is one move from the last. The start itself may be left out."""
    path = boards if boards[:1] == (start,) else (start, *boards)
    for done, (before, after) in enumerate(itertools.pairwise(path), 1):
        if not move_between(before, after):
            return Replay(path[:done], is_broken=True, bad_board=after)
    return Replay(path)


def _follow_moves(moves: str, start: Board) -> Replay:
    path = [start]
    for move in moves:
        if not (board := slide(path[-1], move)):
            return Replay(tuple(path), is_broken=True)
        path.append(board)
    return Replay(tuple(path))
