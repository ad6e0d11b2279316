"""Works out how many states a right A* can explore, however it breaks ties.

With a consistent heuristic, A* expands each state whose f = g* + h is below the optimal cost, and
none whose f is above it. Of the states whose f equals that cost, it must expand those on some
optimal path. In the code, `must` holds the boards that every such search expands, and `may` those
that some search can.

The ranges for a right search are proved. Those for a mistake only serve to name it, and a faulty
search may now and then fall outside them.
"""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable

from grader.assignments.eight_puzzle.judging.boards import BOUNDED, REACHABLE, Board, can_reach
from grader.assignments.eight_puzzle.judging.puzzle import Convention, Counts, Mistake, Ranges
from reference import eight_puzzle
from reference.eight_puzzle import children

_Heuristic = Callable[[Board, Board], int]

_Estimate = Callable[[Board], int]
_Depths = dict[Board, int]
"""Some boards, each with the number of moves by which it is reached from the start."""

# The heuristics cache their latest values, because many searches go over the same boards.
_cached = functools.lru_cache(maxsize=1 << 15)
_misplaced = _cached(eight_puzzle.misplaced)
_manhattan = _cached(eight_puzzle.manhattan)


RIGHT: dict[str, _Heuristic] = {**eight_puzzle.HEURISTICS, "h2": _misplaced, "h3": _manhattan}
"""Each heuristic as it should be."""
WITH_BLANK: dict[str, _Heuristic] = {
    "h2": _cached(lambda b, goal: _misplaced(b, goal) + bool(_blank_distance(b, goal))),
    "h3": _cached(lambda b, goal: _manhattan(b, goal) + _blank_distance(b, goal)),
}
"""h2 and h3 with the mistake of counting the blank as a tile."""


# These counts are for an unsolvable puzzle, whose search reaches every state.
# An open list that takes a board once for each move into it gets 483,841 entries. Expanding the
# stale ones again takes that a little higher.
_MAX_POPS = 3 * REACHABLE
_EXHAUSTIVE = Counts(
    {
        Convention.EXPANDED: range(REACHABLE, REACHABLE + 1),
        Convention.STALE_POPS: range(REACHABLE, _MAX_POPS + 1),
        Convention.PARITY_TEST: range(1),
    }
)


def cost_and_counts(start: Board, goal: Board) -> tuple[int | None, dict[str, Counts]]:
    """Return the optimal cost, or None if there is no path, and the counts for h1 to h3."""
    if not can_reach(start, goal):
        return None, dict.fromkeys(BOUNDED, _EXHAUSTIVE)
    space = StateSpace(start, goal)
    counts = {"h1": Counts(space.right("h1"))}
    for name in ("h2", "h3"):
        mistaken = {
            Mistake.BLANK_COUNTED: space.with_blank(name),
            Mistake.CLOSED_ON_GENERATION: space.closed_on_generation(name),
        }
        counts[name] = Counts(space.right(name), mistaken)
    return space.cost, counts


class StateSpace:
    """The boards of one solvable puzzle."""

    def __init__(self, start: Board, goal: Board) -> None:
        path = eight_puzzle.solve(start, goal, RIGHT["h3"]).path
        assert path
        self._start, self._goal, self.cost = start, goal, len(path) - 1
        # A search ends at the goal, and so goes no further from there.
        self._onward = functools.cache(lambda board: () if board == goal else (*children(board),))

    def right(self, name: str) -> Ranges:
        """Return the counts that a right search with this heuristic can give."""
        estimate = self._estimate(RIGHT[name])
        may = self._depths_within(self.cost, estimate)
        below = self._depths_within(self.cost - 1, estimate)
        if name != "h1" or self.cost == 0:
            return self._ranges(below, may, estimate, self.cost)
        # Stopping at the goal's parent saves a whole layer. Other heuristics save one state.
        early = {board: depth for board, depth in below.items() if depth < self.cost - 1}
        ranges = self._ranges(early, may, estimate, self.cost)
        ranges[Convention.EXPANDED] = _inclusive_range(len(below) - 1, len(may))
        ranges[Convention.GOAL_TEST_ON_GENERATION] = _inclusive_range(len(early), len(below) + 1)
        return ranges

    def with_blank(self, name: str) -> dict[int, Ranges]:
        """Return the counts for each length of path, if the heuristic counts the blank.

        A search that reopens closed states ends at the lowest bound on f under which some path
        reaches the goal. One that doesn't can go higher, and the reference shows how far.
        """
        estimate = self._estimate(WITH_BLANK[name])
        must = self._depths_within(self.cost - 1, estimate)
        for bound in itertools.count(self.cost):
            if self._goal in (may := self._depths_within(bound, estimate)):
                break
            must = may
        path = eight_puzzle.solve(self._start, self._goal, WITH_BLANK[name]).path or ()
        peak = max(depth + estimate(board) for depth, board in enumerate(path))
        if peak > bound:
            bound, may = peak, self._depths_within(peak, estimate)
        ranges = self._ranges(must, may, estimate, bound)
        return dict.fromkeys(range(self.cost, bound + 1, 2), ranges)

    def closed_on_generation(self, name: str) -> dict[int, Ranges]:
        """Return the counts for each length of path, if a state keeps the first path to it."""
        estimate = self._estimate(RIGHT[name])
        may = self._depths_within(self.cost, estimate)
        at_risk = {board for board in may if self._may_be_reached_late(board, may, estimate)}
        must = self._depths_within(self.cost - 1, estimate, avoiding=at_risk)
        by_moves: dict[int, Ranges] = {self.cost: self._ranges(must, may, estimate, self.cost)}
        if any(at_risk.intersection(path) for path in self._paths(may)):
            longer = self.cost + 2
            must = self._depths_within(longer - 1, estimate, avoiding=at_risk)
            may = self._depths_within(longer, estimate)
            by_moves[longer] = self._ranges(must, may, estimate, longer)
        return by_moves

    def _ranges(
        self, must: _Depths, may: _Depths, estimate: _Estimate, bound: int
    ) -> dict[Convention, range]:
        """Return the range of counts under each way of counting.

        The search expands all of `must`, a path to the goal, and at most all of `may`. Each range
        allows for leaving out the start and the goal, and for stopping as soon as the goal is
        generated.
        """
        paths = self._paths(may)
        min_expanded = len(must) + min(len(set(path[:-1]) - must.keys()) for path in paths) - 1
        generated = self._generated(must)
        min_generated = min_successors = _MAX_POPS
        for path in paths:
            extra = set(path[:-2]) - must.keys()
            min_generated = min(min_generated, len(self._generated(extra) - generated))
            min_successors = min(min_successors, self._successors(extra))
        min_generated += len(generated - {self._start, self._goal})
        min_successors += self._successors(must)

        pops = self._max_pops(may, estimate, bound)
        max_successors = 1 + self._successors(pops.elements())
        # Every expansion but the first has a parent, which is closed and so is not pushed.
        max_pushes = max_successors - max(0, pops.total() - pops[self._goal] - 1)
        floor = max((depth + estimate(board) for board, depth in must.items()), default=0)
        min_all_pops = max(min_expanded, self._moves_within(must, estimate, floor))
        limits = {
            Convention.EXPANDED: (min_expanded, len(may)),
            Convention.GOAL_TEST_ON_GENERATION: (min_expanded, len(may)),
            Convention.GENERATED: (min_generated, len(self._generated(may))),
            Convention.STALE_POPS: (min_expanded, pops.total()),
            Convention.PUSHES: (min_generated, max_pushes),
            Convention.ALL_POPS: (min_all_pops, 1 + self._moves_within(may, estimate, bound)),
            Convention.SUCCESSORS: (min_successors, max_successors),
        }
        return {convention: _inclusive_range(*pair) for convention, pair in limits.items()}

    def _estimate(self, heuristic: _Heuristic) -> _Estimate:
        return functools.cache(lambda board: heuristic(board, self._goal))

    def _depths_within(
        self, bound: int, estimate: _Estimate, avoiding: Collection[Board] = ()
    ) -> _Depths:
        """Return each board that can be reached with f at most `bound`, the nearest first."""
        depths = {self._start: 0} if estimate(self._start) <= bound else {}
        queue = list(depths)
        for board in queue:
            if (depth := depths[board] + 1) > bound:
                break
            for child in self._onward(board):
                if (
                    child not in depths
                    and depth + estimate(child) <= bound
                    and child not in avoiding
                ):
                    depths[child] = depth
                    queue.append(child)
        return depths

    def _parents(self, board: Board, depths: _Depths) -> list[Board]:
        return [other for other in children(board) if depths.get(other) == depths[board] - 1]

    def _paths(self, depths: _Depths) -> list[list[Board]]:
        """Return the shortest paths to the goal through these boards: a few dozen at most."""
        paths = [[self._goal]]
        for _ in range(depths[self._goal]):
            longer = []
            for path in paths:
                for parent in self._parents(path[0], depths):
                    longer.append([parent, *path])
            paths = longer
        return paths

    def _may_be_reached_late(self, board: Board, depths: _Depths, estimate: _Estimate) -> bool:
        """Return True if a deeper neighbour can be expanded before any of the board's parents.

        That can happen only if they all tie on f.
        """
        if any(estimate(parent) <= estimate(board) for parent in self._parents(board, depths)):
            return False
        for child in children(board):
            ties = depths.get(child) == depths[board] + 1 and estimate(child) < estimate(board)
            if ties and len(self._parents(child, depths)) > 1:
                return True
        return False

    def _generated(self, expanded: Iterable[Board]) -> set[Board]:
        """Return the start, and the distinct boards that expanding these generates."""
        return {self._start}.union(*map(self._onward, expanded))

    def _successors(self, expanded: Iterable[Board]) -> int:
        """Count the children that expanding these boards generates, with every repeat."""
        return sum(map(len, map(self._onward, expanded)))

    def _moves_within(self, depths: _Depths, estimate: _Estimate, bound: int) -> int:
        """Count the moves from these boards after which f is at most `bound`."""
        moves = 0
        for board, depth in depths.items():
            if depth < bound:
                for child in self._onward(board):
                    moves += depth + estimate(child) < bound
        return moves

    def _max_pops(self, depths: _Depths, estimate: _Estimate, bound: int) -> Counter[Board]:
        """Count how often each board can leave the open list, if stale entries are expanded.

        There is one entry for each path into a board that is still open.
        """
        pops: dict[Board, int] = defaultdict(int)
        paths: dict[tuple[Board, Board | None], int] = {(self._start, None): 1}
        for depth in range(1, bound + 2):
            layer, paths = paths, defaultdict(int)
            for (board, parent), number in layer.items():
                pops[board] += number
                board_h = estimate(board)
                for child in self._onward(board) if depth <= bound else ():
                    if child == parent or child not in depths:
                        continue
                    child_h = estimate(child)
                    is_open = depths[child] + child_h >= depth - 1 + board_h
                    if depth + child_h <= bound and (is_open or depths[child] == depth):
                        # Unless f stays level, the test above already rules out going back.
                        paths[child, board if child_h < board_h else None] += number
        return Counter(pops)


def _blank_distance(board: Board, goal: Board) -> int:
    row, column = divmod(board.index("0"), 3)
    goal_row, goal_column = divmod(goal.index("0"), 3)
    return abs(row - goal_row) + abs(column - goal_column)


def _inclusive_range(low: int, high: int) -> range:
    return range(max(low, 0), high + 1)
