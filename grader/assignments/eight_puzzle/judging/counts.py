"""What a right A* may give as its number of states explored, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Convention(StrEnum):
    """Ways of counting, in the order in which a count is tried against them."""

    EXPANDED = "expanded"
    GOAL_TEST_ON_GENERATION = "goal-test-on-generation"
    GENERATED = "generated-counted"
    STALE_POPS = "stale-pops-counted"
    PUSHES = "pushes-counted"
    PARITY_TEST = "parity-test"


@dataclass(frozen=True)
class Counts:
    """The possible counts for one puzzle and one heuristic."""

    right: Mapping[Convention, range]
    with_blank: range = range(0)
    """The counts that result if the heuristic counts the blank as a tile."""
    cost_with_blank: int = 0
    """The longest path that can then be returned."""

    def convention_of(self, count: int) -> Convention | None:
        """The first way of counting that can give this count."""
        for convention, span in self.right.items():
            if count in span:
                return convention
        return None

    def could_be(self, count: int) -> bool:
        """Whether A* can give this count, if it is right or has a known mistake."""
        return self.convention_of(count) is not None or count in self.with_blank

    @property
    def least(self) -> int:
        return min(span.start for span in self.right.values())

    @property
    def most(self) -> int:
        return max(span.stop for span in self.right.values()) - 1
