"""The facts about one puzzle that reports are checked against: its cost and its possible counts.

A *count* is the number of states that a program says it explored. It depends on how the search
breaks ties and on what the program counts, so we store a range for each way of counting.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from grader.assignments.eight_puzzle.judging.boards import Board


class Convention(StrEnum):
    """A way of counting explored states. A count is tried against these in this order."""

    EXPANDED = "expanded"
    GOAL_TEST_ON_GENERATION = "goal-test-on-generation"
    GENERATED = "generated-counted"
    STALE_POPS = "stale-pops-counted"
    PUSHES = "pushes-counted"
    ALL_POPS = "all-pops-counted"
    SUCCESSORS = "successors-counted"
    PARITY_TEST = "parity-test"


USUAL = (
    Convention.EXPANDED,
    Convention.GOAL_TEST_ON_GENERATION,
    Convention.GENERATED,
    Convention.STALE_POPS,
    Convention.PUSHES,
)
UNUSUAL = (Convention.ALL_POPS, Convention.SUCCESSORS)
"""These allow so many counts that we accept one only if the program's other runs support it."""


class Mistake(StrEnum):
    """A known bug in a search, which we can recognise from the search's counts."""

    BLANK_COUNTED = "blank-counted"
    CLOSED_ON_GENERATION = "closed-on-generation"
    ONE_HEURISTIC_FOR_ALL = "one-heuristic-for-all"


Ranges = Mapping[Convention, range]
"""The counts that a search can give under each convention, however it breaks ties."""


@dataclass(frozen=True)
class Counts:
    """The possible counts for one puzzle and one heuristic."""

    right: Ranges
    """The counts that a correct search can give."""
    mistaken: Mapping[Mistake, Mapping[int, Ranges]] = field(default_factory=dict)
    """For each mistake, the counts that go with each length of path that it can return."""

    def convention_of(self, count: int) -> Convention | None:
        """Return the first convention under which a correct search can give this count."""
        for convention, span in self.right.items():
            if count in span:
                return convention
        return None

    def could_be(self, count: int) -> bool:
        """Return True if A* can give this count, when correct or with a known mistake."""
        return any(count in span for span in self._all_ranges())

    @property
    def most(self) -> int:
        """Return the largest number of states that a correct search can generate."""
        return self.right.get(Convention.PUSHES, self.right[Convention.STALE_POPS])[-1]

    def _all_ranges(self) -> Iterator[range]:
        yield from self.right.values()
        for by_moves in self.mistaken.values():
            for ranges in by_moves.values():
                yield from (ranges[convention] for convention in USUAL)


@dataclass(frozen=True)
class Puzzle:
    """A start and a goal, with what is known about searching from one to the other."""

    start: Board
    goal: Board
    cost: int | None
    """The number of moves in a shortest path, or None if there is no path."""
    counts: Mapping[str, Counts]
    """The possible counts for h1, h2 and h3. Students invent their own h4, so it has none."""


def describe_range(counts: range) -> str:
    """Write a range of counts for a message, as in "5 to 7", or just "5" if it has only one."""
    return f"{counts[0]:,} to {counts[-1]:,}" if len(counts) > 1 else f"{counts[0]:,}"
