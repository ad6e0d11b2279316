"""An A* that can imitate the many ways in which students write it, both right and wrong.

It shares no code with the grader, so it is an independent check on the counts that we accept.
"""

import functools
import heapq
import itertools
import math
import random
from collections import Counter
from typing import NamedTuple

TIES = {
    "fifo": lambda order, g, board, chance: order,
    "lifo": lambda order, g, board, chance: -order,
    "low g": lambda order, g, board, chance: (g, board),
    "high g": lambda order, g, board, chance: (-g, board),
    "low h": lambda order, g, board, chance: (-g, order),
    "board": lambda order, g, board, chance: board,
    "random": lambda order, g, board, chance: chance.random(),
}
REPEATS = ("decrease key", "push if better", "lazy", "expand stale", "push closed")
COUNTED = ("expanded", "pops", "generated", "pushes", "successors")
MOVE_ORDERS = tuple(map("".join, itertools.permutations("UDLR")))

_STEPS = {"U": -3, "D": 3, "L": -1, "R": 1}


class Style(NamedTuple):
    """The choices that a student makes when writing A*."""

    ties: str = "fifo"
    repeats: str = "lazy"
    """How it treats a state seen before: one of REPEATS, "reopen" or "close on generation"."""
    moves: str = "UDLR"
    tests_early: bool = False
    """True if it tests for the goal when it generates a state, and not when it expands one."""
    blank_in: tuple[str, ...] = ()
    """The heuristics that wrongly count the blank as a tile."""
    counted: str = "expanded"
    counts_start: bool = True
    counts_goal: bool = True


def random_style(chance, **fixed):
    """Return the style of a correct search, chosen at random except for the `fixed` fields."""
    flags = {flag: chance.random() < 0.6 for flag in ("counts_start", "counts_goal")}
    style = Style(
        ties=chance.choice(list(TIES)),
        repeats=chance.choice(REPEATS),
        moves=chance.choice(MOVE_ORDERS),
        tests_early=chance.random() < 0.25,
        counted=chance.choice(COUNTED),
        **flags,
    )
    return style._replace(**fixed)


@functools.cache
def children(board, moves="UDLR"):
    blank, found = board.index("0"), []
    for move in moves:
        place = blank + _STEPS[move]
        if 0 <= place < 9 and (move in "UD" or place // 3 == blank // 3):
            found.append(board.translate(str.maketrans("0" + board[place], board[place] + "0")))
    return found


@functools.cache
def estimate(heuristic, board, goal, with_blank):
    if heuristic == "h1":
        return 0
    distances, straight_lines = [], 0
    for tile in "012345678" if with_blank else "12345678":
        here, there = board.index(tile), goal.index(tile)
        rows, columns = abs(here // 3 - there // 3), abs(here % 3 - there % 3)
        distances.append(rows + columns)
        straight_lines += math.hypot(rows, columns)
    if heuristic == "euclidean":
        return straight_lines
    values = {"h2": sum(map(bool, distances)), "h3": sum(distances), "h4": 3 * sum(distances)}
    return values[heuristic]


def _is_pushed(repeats, is_closed, old_g, g):
    """Return True if a child goes on the open list. `old_g` is its best cost so far, or None."""
    if old_g is None or repeats == "push closed":
        return True
    if repeats == "reopen":
        return g < old_g
    if is_closed or repeats == "close on generation":
        return False
    return g < old_g or repeats in ("lazy", "expand stale")


def _search(style, heuristic, start, goal):
    """Return the path, and a tally of each thing that may be counted, with the start and goal."""
    chance, tally = random.Random(start), Counter(pushes=1, successors=1)
    fringe, best, closed = [(0, 0, (start,))], {start: 0}, set()
    while True:
        path = heapq.heappop(fringe)[-1]
        board, g = path[-1], len(path)
        is_stale = board in closed
        tally["pops"] += not (is_stale and style.repeats == "decrease key")
        if is_stale and style.repeats != "expand stale":
            continue
        closed.add(board)
        tally["expanded"] += not is_stale
        tally["generated"] = len(best)
        if board == goal:
            return path, tally
        for child in children(board, style.moves):
            tally["successors"] += 1
            if not _is_pushed(style.repeats, child in closed, best.get(child), g):
                continue
            best[child] = min(g, best.get(child, g))
            tally["pushes"] += 1
            if child == goal and style.tests_early:
                tally.update(expanded=1, pops=1)
                tally["generated"] = len(best)
                return (*path, goal), tally
            if style.repeats == "reopen":
                closed.discard(child)
            f = g + estimate(heuristic, child, goal, heuristic in style.blank_in)
            tie = TIES[style.ties](tally["pushes"], g, child, chance)
            heapq.heappush(fringe, (f, tie, (*path, child)))


def solve(style, heuristic, start, goal):
    """Return the path, and the count that a program in this style prints."""
    path, tally = _search(style, heuristic, start, goal)
    left_out = (not style.counts_start) + (not style.counts_goal)
    return path, max(0, tally[style.counted] - left_out)
