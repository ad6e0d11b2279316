"""Adds, rounds and prints marks, which are kept as exact fractions."""

import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction


def total(points: Iterable[Fraction | None]) -> Fraction:
    """Add up points, counting None as 0."""
    # Adding the numerators of each denominator is many times quicker than adding fractions.
    numerators: dict[int, int] = defaultdict(int)
    for value in points:
        if value is not None:
            numerator, denominator = value.as_integer_ratio()
            numerators[denominator] += numerator
    common = math.lcm(*numerators)
    return Fraction(sum(top * (common // bottom) for bottom, top in numerators.items()), common)


def rounded(value: Fraction, places: int = 2) -> int | float:
    """Round half up, as a marker would. A whole number is returned as an int."""
    scale: int = 10**places
    scaled = (2 * scale * value.numerator + value.denominator) // (2 * value.denominator)
    return scaled // scale if scaled % scale == 0 else scaled / scale


def scaled(score: Fraction, max_score: Fraction, points: Fraction) -> Fraction:
    """Convert a mark to one out of `points`, rounded as it is in a gradebook."""
    mark = Fraction(str(rounded(score * points / max_score)))
    # Only a bonus may pass the maximum. Moodle would skip a grade that rounding took above it.
    return mark if score > max_score else min(mark, points)


def out_of(score: Fraction | None, max_score: Fraction) -> str:
    """Format a score as `7.5/10`, or as `-/10` if there is no score."""
    return f"{'-' if score is None else rounded(score)}/{rounded(max_score)}"
