"""Helpers for judging made-up outputs, with a small A* that shares no code with the reference."""

import functools
import heapq
import itertools
import random
from fractions import Fraction

from grader.api import Case
from grader.assignments.eight_puzzle.assignment import PRACTICE_BOARDS, EightPuzzleWeights
from grader.assignments.eight_puzzle.bounds import cost_and_counts
from grader.assignments.eight_puzzle.formats import report_lines
from grader.assignments.eight_puzzle.judging.key import EightPuzzleKey, JudgeTogether
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle

GOAL = "123456780"
DEPTH_5, DEPTH_12, UNSOLVABLE = "413025786", "162704583", "673842105"
WEIGHTS = {part: Fraction(weight) for part, weight in EightPuzzleWeights()}
CONVENTIONS = (
    "expanded",
    "without goal",
    "generated",
    "early test",
    "stale pops",
    "stale expanded",
    "pushes",
)


@functools.cache
def puzzle(start, goal=GOAL):
    return Puzzle(start, goal, *cost_and_counts(start, goal))


def judge(text, strategy="h3", start=DEPTH_5, goal=GOAL):
    """Judge one output alone, without the program's other runs."""
    stdout = text if isinstance(text, bytes) else text.encode()
    return EightPuzzleKey(puzzle(start, goal), strategy).judge(stdout, WEIGHTS)


def judge_program(
    program, strategy="h3", start=DEPTH_5, goal=GOAL, *, unsolvable=None, reading=None
):
    """Return the judgement on one case, after running the program on the practice boards too.

    `program` takes a strategy, a start and a goal, and returns an output. `unsolvable` is what it
    prints for a public case that has no solution, if the test wants one. `reading` is the marker's.
    """
    runs = [(strategy, start, goal)]
    for board in PRACTICE_BOARDS:
        runs += [(asked, *board) for asked in dict.fromkeys((strategy, "h1", "h3"))]
    judged = [judge(program(*run), *run) for run in runs]
    if unsolvable is not None:
        judged.append(judge(unsolvable, "h3", UNSOLVABLE))
    return JudgeTogether()([(Case(name="", reading=reading), alone) for alone in judged], WEIGHTS)[
        0
    ]


def codes(judgement):
    return [finding.code for finding in judgement.findings]


def published(name, start, path, count, goal=GOAL):
    """Return a report in the contract's layout. A `path` of None gives a report of failure."""
    return "\n".join(report_lines(name, start, goal, path, count, 0.001)) + "\n"


def neighbours(board):
    blank = board.index("0")
    for place in range(9):
        if abs(place // 3 - blank // 3) + abs(place % 3 - blank % 3) == 1:
            cells = list(board)
            cells[blank], cells[place] = cells[place], "0"
            yield "".join(cells)


def estimate(name, board, goal, tiles):
    """Return the heuristic's value for a board, counting only these tiles."""
    distances = []
    for tile in tiles:
        here, there = board.index(tile), goal.index(tile)
        distances.append(abs(here // 3 - there // 3) + abs(here % 3 - there % 3))
    values = {"h1": 0, "h2": sum(map(bool, distances)), "h3": sum(distances)}
    return values.get(name, 9 * sum(distances))


@functools.cache
def a_star(name, start, goal=GOAL, convention="expanded", seed=0, tiles="12345678"):
    """Return the path and the count of states explored. Ties are broken at random."""
    ties = random.Random(seed)
    fringe, closed, generated = [(0, 0, (start,))], set(), {start}
    pushes = 1
    for pops in itertools.count(1):
        path = heapq.heappop(fringe)[-1]
        if path[-1] in closed and convention != "stale expanded":
            continue
        closed.add(path[-1])
        if path[-1] == goal:
            counts = {
                "without goal": len(closed) - 1,
                "generated": len(generated),
                "pushes": pushes,
            }
            return path, pops if "stale" in convention else counts.get(convention, len(closed))
        for child in neighbours(path[-1]):
            if child == goal and convention == "early test":
                return (*path, goal), len(closed)
            if child not in closed:
                generated.add(child)
                pushes += 1
                cost = len(path) + estimate(name, child, goal, tiles)
                heapq.heappush(fringe, (cost, ties.random(), (*path, child)))
    raise AssertionError
