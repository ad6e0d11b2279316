"""Works out how many states a right A* can explore, however it breaks ties.

With a consistent heuristic, A* expands each state whose f = g* + h is below the optimal cost, and
none whose f is above it. Of those in between, it must expand the ones on some optimal path.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from grader.assignments.eight_puzzle.judging.boards import REACHABLE, Board, can_reach
from grader.assignments.eight_puzzle.judging.counts import Convention, Counts
from reference import eight_puzzle

Estimate = Callable[[Board], int]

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


def blank_distance(board: Board, goal: Board) -> int:
    (row, column), (goal_row, goal_column) = (divmod(b.index("0"), 3) for b in (board, goal))
    return abs(row - goal_row) + abs(column - goal_column)


WITH_BLANK: dict[str, Callable[[Board, Board], int]] = {
    "h2": lambda board, goal: (
        eight_puzzle.misplaced(board, goal) + bool(blank_distance(board, goal))
    ),
    "h3": lambda board, goal: eight_puzzle.manhattan(board, goal) + blank_distance(board, goal),
}


def cost_and_counts(start: Board, goal: Board) -> tuple[int | None, dict[str, Counts]]:
    """The optimal cost, and the counts for h1 to h3."""
    if not can_reach(start, goal):
        return None, dict.fromkeys(("h1", "h2", "h3"), _EXHAUSTIVE)
    path = eight_puzzle.solve(start, goal, eight_puzzle.manhattan).path
    assert path
    space = _StateSpace(start, goal, cost=len(path) - 1)
    counts = {name: space.counts(eight_puzzle.HEURISTICS[name]) for name in ("h1", "h2", "h3")}
    for name, heuristic in WITH_BLANK.items():
        span, longest = space.when_inadmissible(heuristic)
        counts[name] = replace(counts[name], with_blank=span, cost_with_blank=longest)
    return space.cost, counts


class _StateSpace:
    """The boards of one solvable puzzle, whose optimal cost is known."""

    def __init__(self, start: Board, goal: Board, cost: int) -> None:
        self._start, self._goal, self.cost = start, goal, cost
        self._children = functools.cache(lambda board: tuple(eight_puzzle.children(board)))

    def counts(self, heuristic: Callable[[Board, Board], int]) -> Counts:
        """The range of counts for each way of counting. The heuristic must be consistent."""
        if self.cost == 0:
            return Counts({Convention.EXPANDED: _inclusive_range(0, 1)})
        estimate = self._estimate(heuristic)
        depths = self._depths_within(self.cost, estimate)
        below = [board for board, depth in depths.items() if depth + estimate(board) < self.cost]
        fewest = len(below) + self._min_ties(depths, estimate)
        if heuristic is eight_puzzle.zero:
            # Stopping at the goal's parent saves a whole layer. Other heuristics save one state.
            early = _inclusive_range(
                sum(depth < self.cost - 1 for depth in depths.values()) + 1, len(below)
            )
        else:
            early = _inclusive_range(fewest, len(depths) - 1)
        return Counts(
            {
                # Programs count with or without the goal, and with or without the start.
                Convention.EXPANDED: _inclusive_range(max(len(below), fewest - 1, 1), len(depths)),
                Convention.GOAL_TEST_ON_GENERATION: early,
                # A program may count only some of what it generates, so the minimum is no higher.
                Convention.GENERATED: _inclusive_range(fewest, self._generated(depths)),
                Convention.STALE_POPS: _inclusive_range(fewest, self._max_pops(depths, estimate)),
                Convention.PUSHES: _inclusive_range(fewest, self._max_pushes(depths)),
            }
        )

    def when_inadmissible(self, heuristic: Callable[[Board, Board], int]) -> tuple[range, int]:
        """The range of counts, and the longest path, for a heuristic that may overestimate.

        The search ends at the lowest bound on f under which some path reaches the goal.
        """
        estimate = self._estimate(heuristic)
        below = self._depths_within(self.cost - 1, estimate)
        for bound in itertools.count(self.cost):
            if self._goal in (depths := self._depths_within(bound, estimate)):
                break
            below = depths
        longest = bound - (bound - self.cost) % 2
        return _inclusive_range(max(len(below), self.cost), self._generated(depths)), longest

    def _estimate(self, heuristic: Callable[[Board, Board], int]) -> Estimate:
        return functools.cache(lambda board: heuristic(board, self._goal))

    def _depths_within(self, bound: int, estimate: Estimate) -> dict[Board, int]:
        """The depth of each board that can be reached without f passing `bound`, nearest first."""
        depths = {self._start: 0} if estimate(self._start) <= bound else {}
        queue = list(depths)
        for board in queue:
            if board == self._goal:
                continue
            depth = depths[board] + 1
            for child in self._children(board):
                if child not in depths and depth + estimate(child) <= bound:
                    depths[child] = depth
                    queue.append(child)
        return depths

    def _min_ties(self, depths: dict[Board, int], estimate: Estimate) -> int:
        """The fewest states with f equal to the cost on any optimal path, without the goal."""
        ties, layer = 0, {self._goal}
        for depth in reversed(range(self.cost)):
            adjacent = itertools.chain.from_iterable(map(self._children, layer))
            layer = {board for board in adjacent if depths.get(board) == depth}
            # f never falls along a path, so the ties all come at its end.
            if any(depth + estimate(board) < self.cost for board in layer):
                break
            ties += 1
        return ties

    def _generated(self, expanded: Iterable[Board]) -> int:
        """The number of distinct boards that expanding these generates, with the start."""
        parents = (board for board in expanded if board != self._goal)
        return len({self._start}.union(*map(self._children, parents)))

    def _max_pushes(self, expanded: Iterable[Board]) -> int:
        """The most entries put on the open list: the start, and each child that is not closed."""
        closed: set[Board] = set()
        pushes = 1
        for board in expanded:
            if board == self._goal:
                continue
            closed.add(board)
            pushes += sum(child not in closed for child in self._children(board))
        return pushes

    def _max_pops(self, depths: dict[Board, int], estimate: Estimate) -> int:
        """The most entries taken from the open list, if stale ones are expanded again.

        There is one for each path into a board that is still open.
        """
        pops = 0
        paths: Counter[tuple[Board, Board | None]] = Counter({(self._start, None): 1})
        for depth in range(1, self.cost + 2):
            pops += paths.total()
            layer, paths = paths, Counter()
            for (board, parent), number in layer.items():
                if board == self._goal:
                    continue
                board_h = estimate(board)
                for child in self._children(board):
                    if child == parent or child not in depths:
                        continue
                    child_h = estimate(child)
                    if (
                        depth + child_h <= self.cost
                        and depths[child] + child_h >= depth - 1 + board_h
                    ):
                        # Unless f stays level, the test above already rules out going back.
                        paths[child, board if child_h < board_h else None] += number
        return pops


def _inclusive_range(low: int, high: int) -> range:
    return range(low, high + 1)
