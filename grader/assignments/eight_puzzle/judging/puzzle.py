"""What is known for certain about one puzzle."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from grader.assignments.eight_puzzle.judging.boards import Board


class Convention(StrEnum):
    """Ways of counting, in the order in which a count is tried against them."""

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
"""These would excuse too much in one report, so a program's other runs must show them."""


class Mistake(StrEnum):
    """Faults in a search that its counts can show."""

    BLANK_COUNTED = "blank-counted"
    CLOSED_ON_GENERATION = "closed-on-generation"
    ONE_HEURISTIC_FOR_ALL = "one-heuristic-for-all"


Ranges = Mapping[Convention, range]
"""The counts that a search can give under each convention, however it breaks ties."""


@dataclass(frozen=True)
class Counts:
    """The possible counts for one puzzle and one heuristic."""

    right: Ranges
    mistaken: Mapping[Mistake, Mapping[int, Ranges]] = field(default_factory=dict)
    """For each mistake, the counts that go with each length of path that it can return."""

    def convention_of(self, count: int) -> Convention | None:
        """The first way of counting that can give this count."""
        for convention, span in self.right.items():
            if count in span:
                return convention
        return None

    def could_be(self, count: int) -> bool:
        """Whether A* can give this count, if it is right or has a known mistake."""
        return any(count in span for span in self._all_ranges())

    @property
    def most(self) -> int:
        """The most states that a right search can generate."""
        return self.right.get(Convention.PUSHES, self.right[Convention.STALE_POPS])[-1]

    def _all_ranges(self) -> Iterator[range]:
        yield from self.right.values()
        for by_moves in self.mistaken.values():
            for ranges in by_moves.values():
                yield from (ranges[convention] for convention in USUAL)


@dataclass(frozen=True)
class Puzzle:
    start: Board
    goal: Board
    cost: int | None
    """The cost of an optimal path. None if there is no path."""
    counts: Mapping[str, Counts]
    """For h1 to h3. h4 is the student's own, so its count has no bounds."""
