"""Summaries of a list of numbers. The list must not be changed."""

from collections import Counter


def median(values):
    """Return the middle value, or the mean of the two in the middle."""
    if not values:
        raise ValueError("an empty list has no median")
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def modes(values):
    """Return the set of the commonest values."""
    counts = Counter(values)
    most = max(counts.values(), default=0)
    return {value for value, count in counts.items() if count == most}
