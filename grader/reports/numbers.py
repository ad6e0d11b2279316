"""How exact marks are rounded for showing."""

from fractions import Fraction


def rounded(value: Fraction, places: int = 2) -> int | float:
    """Halves go up, as a marker would round them, and whole numbers stay whole."""
    scale: int = 10**places
    scaled = (2 * scale * value.numerator + value.denominator) // (2 * value.denominator)
    return scaled // scale if scaled % scale == 0 else scaled / scale


def out_of(score: Fraction | None, max_score: Fraction) -> str:
    return f"{'-' if score is None else rounded(score)}/{rounded(max_score)}"
