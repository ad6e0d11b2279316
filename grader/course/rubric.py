"""How a person marks an item: by a level, by reusable comments, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from grader.util.numbers import rounded, total


@dataclass(frozen=True)
class Criterion:
    """A level or a reusable comment."""

    points: Fraction
    text: str


@dataclass(frozen=True)
class Rubric:
    points: Fraction
    levels: Mapping[str, Criterion] = field(default_factory=dict)
    comments: Mapping[str, Criterion] = field(default_factory=dict)

    def score(self, base: Fraction | None, level: str | None, comments: Sequence[str]) -> Fraction:
        """Adds the comments' points to the level's or to `base`, within the item's range.

        With neither, the marking starts from full marks if any comment deducts, and else from 0.
        """
        if level:
            base = self.levels[level].points
        elif base is None:
            deducts = any(comment.points < 0 for comment in self.comments.values())
            adds = any(comment.points > 0 for comment in self.comments.values())
            base = Fraction(0) if adds and not deducts else self.points
        added = total(self.comments[name].points for name in comments)
        return min(self.points, max(Fraction(0), base + added))

    def explanation(self, level: str | None, comments: Sequence[str]) -> list[str]:
        """What the student reads, a line for each choice."""
        lines = [self.levels[level].text] if level else []
        for name in comments:
            comment = self.comments[name]
            lines.append(
                comment.text + (f" ({rounded(comment.points):+})" if comment.points else "")
            )
        return lines
