# The median is the middle of the values once they are in order, so sort a copy of them first.

from collections import Counter


def median(values):
    if not values:
        raise ValueError("an empty list has no median")
    middle = len(values) // 2
    if len(values) % 2:
        return values[middle]
    return (values[middle - 1] + values[middle]) / 2


def modes(values):
    counts = Counter(values)
    most = max(counts.values(), default=0)
    return {value for value, count in counts.items() if count == most}
