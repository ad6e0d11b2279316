"""The puzzle's moves and its heuristic. There is no search here."""

import functools
import itertools

Move = tuple[int, int]
"""Which digit changes, and by how much."""

MOVES: tuple[Move, ...] = tuple(itertools.product(range(3), (-1, +1)))


@functools.cache
def neighbours(
    digits: str, moves: tuple[Move, ...] = MOVES, wraps: bool = False
) -> tuple[tuple[str, int], ...]:
    """Each state that is one move away, with the digit that changes."""
    found = []
    for place, step in moves:
        digit = int(digits[place]) + step
        if wraps or 0 <= digit <= 9:
            found.append((f"{digits[:place]}{digit % 10}{digits[place + 1 :]}", place))
    return tuple(found)


def distance(digits: str, goal: str) -> int:
    """The heuristic: the sum of each digit's distance from the goal's."""
    return sum(abs(int(digit) - int(wanted)) for digit, wanted in zip(digits, goal, strict=True))
