"""Ways to keep the fringe of an informed search, which differ in how they settle a tie.

Each is a pair of functions on a list. An entry's first item is its cost, and its last is its node.
"""

import heapq
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

Entry = tuple[Any, ...]


class Fringe(NamedTuple):
    push: Callable[[list[Entry], Entry], None]
    pop: Callable[[list[Entry]], Entry]


IN_ORDER = Fringe(heapq.heappush, heapq.heappop)
"""Compares whole entries, so the items after the cost settle every tie."""


class _ByCost(tuple[Any, ...]):
    def __lt__(self, other: Entry) -> bool:
        return bool(self[0] < other[0])


class _ByCostOrEqual(tuple[Any, ...]):
    def __lt__(self, other: Entry) -> bool:
        return bool(self[0] <= other[0])


def pythons_heap(*, equal_is_less: bool) -> Fringe:
    """Imitate Python's `heapq`, with nodes that compare only their costs."""
    wrap = _ByCostOrEqual if equal_is_less else _ByCost
    return Fringe(lambda fringe, entry: heapq.heappush(fringe, wrap(entry)), heapq.heappop)


def javas_heap(*, on_a_tie: int) -> Fringe:
    """Imitate Java's `PriorityQueue`, with a comparator that returns `on_a_tie` for equal costs."""

    def compare(one: Entry, other: Entry) -> int:
        return int(one[0] - other[0]) or on_a_tie

    return Fringe(partial(_sift_up, compare), partial(_sift_down, compare))


def _sift_up(compare: Callable[[Entry, Entry], int], heap: list[Entry], entry: Entry) -> None:
    at = len(heap)
    heap.append(entry)
    while at and compare(entry, heap[(at - 1) // 2]) < 0:
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = entry


def _sift_down(compare: Callable[[Entry, Entry], int], heap: list[Entry]) -> Entry:
    first, entry, at = heap[0], heap.pop(), 0
    while (child := 2 * at + 1) < len(heap):
        if child + 1 < len(heap) and compare(heap[child], heap[child + 1]) > 0:
            child += 1
        if compare(entry, heap[child]) <= 0:
            break
        heap[at] = heap[child]
        at = child
    if heap:
        heap[at] = entry
    return first


def _reverse_then_sort(fringe: list[Entry]) -> Entry:
    fringe.reverse()
    fringe.sort(key=itemgetter(0))
    return fringe.pop(0)


def _sort_then_reverse(fringe: list[Entry]) -> Entry:
    fringe.sort(key=itemgetter(0))
    fringe.reverse()
    return fringe.pop()


# These turn the whole fringe round at each step, so the older nodes' ties flip back and forth.
REVERSED_THEN_SORTED = Fringe(list.append, _reverse_then_sort)
SORTED_THEN_REVERSED = Fringe(list.append, _sort_then_reverse)
