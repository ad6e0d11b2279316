"""Marks are exact fractions."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction


def total(points: Iterable[Fraction | None]) -> Fraction:
    """None counts as 0. Like denominators are added as integers, which is many times quicker."""
    numerators: dict[int, int] = defaultdict(int)
    for value in points:
        if value is not None:
            numerators[value.denominator] += value.numerator
    return sum((Fraction(top, bottom) for bottom, top in numerators.items()), Fraction(0))
