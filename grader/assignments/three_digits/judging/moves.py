"""The puzzle's moves and its heuristic. There is no search here."""

import functools
import itertools

LIMIT = 1000

Move = tuple[int, int]
"""Which digit changes, and by how much."""

MOVES: tuple[Move, ...] = tuple(itertools.product(range(3), (-1, +1)))


@functools.cache
def neighbours(
    digits: str, moves: tuple[Move, ...] = MOVES, wraps: bool = False
) -> tuple[tuple[str, int], ...]:
    """Each state that is one move away, with the digit that changes."""
    return tuple(
        (f"{digits[:place]}{digit % 10}{digits[place + 1 :]}", place)
        for place, step in moves
        if 0 <= (digit := int(digits[place]) + step) <= 9 or wraps
    )


def distance(digits: str, goal: str) -> int:
    return sum(abs(int(digit) - int(wanted)) for digit, wanted in zip(digits, goal, strict=True))
