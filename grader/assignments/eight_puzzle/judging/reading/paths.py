"""Finds the path among a report's boards and moves, and the boards that echo the puzzle."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board, move_between
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.report import Route
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary
from grader.assignments.eight_puzzle.judging.replay import replay

_MAX_ECHOES = 3
_ROLES = ("start", "goal")


class Placed(NamedTuple):
    """A board, with its place among the items and the text just before it."""

    board: Board
    at: int
    label: Text | None


class Path(NamedTuple):
    route: Route
    moves: int | None
    """None unless it leads from the start to the goal."""
    places: frozenset[int]


def find_path(
    items: Sequence[Item], start: Board, goal: Board, move_words: Mapping[str, str] | None = None
) -> Path | None:
    """The first route that solves the puzzle, or else the likeliest attempt at one."""
    boards = _placed(items)
    for candidate in itertools.chain(_chains(boards), _move_lists(items, move_words or {})):
        if (followed := replay(candidate.route, start, goal)).reaches(goal):
            return candidate._replace(moves=followed.moves)
    attempts = [_as_path(run) for run in _runs(boards) if len(run) > 2]
    attempts += [path for path in _move_lists(items, {}) if len(path.route.moves) > 4]
    return max(attempts, key=lambda path: len(path.places) + len(path.route.moves), default=None)


def find_echo(
    items: Sequence[Item], path: Path | None, role: str, wanted: Board, vocabulary: Vocabulary
) -> Board | None:
    """The board that is shown as the `start` or the `goal`, apart from the path and any trace."""
    other_role = "goal" if role == "start" else "start"
    boards = _placed(items)
    times = Counter(placed.label.shape for placed in boards if placed.label)
    in_traces = {placed.at for run in _runs(boards) if len(run) > 4 for placed in run[2:-2]}
    labelled = None
    for board, at, label in boards:
        if at in in_traces or (label and times[label.shape] > _MAX_ECHOES):
            continue
        words = label.words if label else ""
        has_role, has_other = vocabulary.says(role, words), vocabulary.says(other_role, words)
        is_on_the_path = path is not None and at in path.places
        if has_role and has_other and _starts_a_pair(items, at) and not is_on_the_path:
            # Two titles over two boards that are side by side.
            titles = [w for w in words.split() if any(vocabulary.says(r, w) for r in _ROLES)]
            left_title = titles[-2:][0] if titles else ""
            return board if vocabulary.says(role, left_title) else str(items[at + 1])
        if is_on_the_path and board != wanted:
            continue
        if has_role and not has_other and not vocabulary.says("path", words):
            labelled = board if labelled != wanted else labelled
        elif board == wanted and not is_on_the_path and (has_role or not has_other):
            labelled = board
    return labelled


def _starts_a_pair(items: Sequence[Item], at: int) -> bool:
    """Whether exactly one more board comes straight after this one."""
    are_boards = [isinstance(item, str) for item in items[at + 1 : at + 3]]
    return are_boards in ([True], [True, False])


def _placed(items: Sequence[Item]) -> list[Placed]:
    boards = []
    for at, item in enumerate(items):
        if isinstance(item, str):
            before = items[at - 1] if at else None
            boards.append(Placed(item, at, before if isinstance(before, Text) else None))
    return boards


def _runs(boards: list[Placed]) -> list[list[Placed]]:
    """Divides boards at each heading: a label that none of the others has."""
    times = Counter(placed.label.shape for placed in boards if placed.label)
    runs: list[list[Placed]] = []
    for placed in boards:
        if not runs or (placed.label and placed.label.shape and times[placed.label.shape] == 1):
            runs.append([])
        runs[-1].append(placed)
    return runs


def _chains(boards: list[Placed]) -> Iterator[Path]:
    """Boards that are each one slide from the last: under one heading, and then across them."""
    for run in (*_runs(boards), boards):
        chain: list[Placed] = []
        for placed in run:
            if chain and placed.board == chain[-1].board:
                # One of the two is an echo, so only the later is counted as the path's.
                chain.pop()
            elif chain and not move_between(chain[-1].board, placed.board):
                yield from [_as_path(chain)] if len(chain) > 1 else ()
                chain = []
            chain.append(placed)
        yield from [_as_path(chain)] if len(chain) > 1 else ()


def _as_path(boards: list[Placed]) -> Path:
    route = Route(tuple(placed.board for placed in boards))
    return Path(route, None, frozenset(placed.at for placed in boards))


def _move_lists(items: Sequence[Item], move_words: Mapping[str, str]) -> Iterator[Path]:
    """The moves of each line, and of all the lines of one shape. A key or a remark is neither."""
    texts = texts_in(items)
    by_shape: dict[str, list[str]] = defaultdict(list)
    for text in texts:
        if text.moves:
            by_shape[text.shape].append(text.moves)
    lists = ["".join(parts) for parts in by_shape.values()]
    lists += [text.moves for text in texts if len(text.moves) > 1]
    # A long list may be wrapped after its label.
    lists += ["".join([parts[-1], *by_shape[""]]) for parts in by_shape.values() if "" in by_shape]
    lists += spelt_moves(texts, move_words)
    for moves in dict.fromkeys(lists):
        words, letters = "".join(filter(str.isupper, moves)), "".join(filter(str.islower, moves))
        for reading in dict.fromkeys(filter(None, (moves.upper(), words, letters.upper()))):
            yield Path(Route(moves=reading), None, frozenset())


def spelt_moves(texts: Sequence[Text], move_words: Mapping[str, str]) -> list[str]:
    """The moves in a program's own words or letters, for each kind of line that has any."""
    by_other_words: dict[tuple[str, ...], str] = defaultdict(str)
    for text in texts if move_words else ():
        moves, others = "", []
        for word in text.words.split():
            symbols = [word] if word in move_words else list(word)
            if move_words.keys() >= set(symbols):
                moves += "".join(move_words[symbol] for symbol in symbols)
            else:
                others.append(word)
        by_other_words[tuple(others)] += moves
    return list(by_other_words.values())
