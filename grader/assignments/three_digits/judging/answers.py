"""Right answers, and the wrong ones that known mistakes give."""

from typing import NamedTuple

from grader.assignments.three_digits.judging.output import FAILURE, States


class Answer(NamedTuple):
    path: States | None
    expanded: States

    def is_a_dead_end(self, limit: int) -> bool:
        """Whether the search failed because its fringe ran out."""
        return not self.path and len(self.expanded) < limit

    def lines(self) -> list[str]:
        lines = [",".join(self.path) if self.path else FAILURE]
        if self.expanded:
            lines.append(",".join(self.expanded))
        return lines


class Symptom(NamedTuple):
    """What a known mistake prints in one case."""

    path: str
    expanded: str
    differs_at: int
    """The index of its first wrong expansion."""
    is_whole: bool
    """False if only the start of `expanded` is known."""
