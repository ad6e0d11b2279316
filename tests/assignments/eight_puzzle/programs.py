"""Helpers for judging made-up outputs, with a small A* that shares no code with the reference."""

import functools
import heapq
import random
from fractions import Fraction

from grader.api import Case
from grader.assignments.eight_puzzle.assignment import PRACTICE_BOARDS, EightPuzzleWeights
from grader.assignments.eight_puzzle.bounds import cost_and_counts
from grader.assignments.eight_puzzle.formats import report_lines
from grader.assignments.eight_puzzle.judging.key import EightPuzzleKey, JudgeTogether
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary
from tests.assignments.eight_puzzle.searchers import estimate

GOAL = "123456780"
DEPTH_5, DEPTH_12, UNSOLVABLE = "413025786", "162704583", "673842105"
WEIGHTS = {part: Fraction(weight) for part, weight in EightPuzzleWeights()}
ENGLISH_ONLY = Vocabulary()


@functools.cache
def puzzle(start, goal=GOAL):
    return Puzzle(start, goal, *cost_and_counts(start, goal))


def judge(text, strategy="h3", start=DEPTH_5, goal=GOAL):
    """Judge one output alone, without the program's other runs."""
    stdout = text if isinstance(text, bytes) else text.encode()
    return EightPuzzleKey(puzzle(start, goal), strategy, ENGLISH_ONLY).judge(stdout, WEIGHTS)


# Several tests in a row often have a program that prints the same on the practice boards.
_judge_practice = functools.lru_cache(maxsize=64)(judge)


def judge_program(
    program, strategy="h3", start=DEPTH_5, goal=GOAL, *, unsolvable=None, reading=None
):
    """Return the judgement on one case, after running the program on the practice boards too.

    `program` takes a strategy, a start and a goal, and returns an output. `unsolvable` is what it
    prints for a public case that has no solution, if the test wants one. `reading` is the marker's.
    """
    judged = [judge(program(strategy, start, goal), strategy, start, goal)]
    for board in PRACTICE_BOARDS:
        for asked in dict.fromkeys((strategy, "h1", "h3")):
            judged.append(_judge_practice(program(asked, *board), asked, *board))
    if unsolvable is not None:
        judged.append(judge(unsolvable, "h3", UNSOLVABLE))
    cases = [(Case(name="", reading=reading), alone) for alone in judged]
    return JudgeTogether()(cases, WEIGHTS)[0]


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


@functools.cache
def a_star(name, start, goal=GOAL):
    """Return the path and the number of states expanded. Ties are broken at random."""
    ties = random.Random(0)
    fringe, closed = [(0, 0, (start,))], set()
    while True:
        path = heapq.heappop(fringe)[-1]
        if path[-1] in closed:
            continue
        closed.add(path[-1])
        if path[-1] == goal:
            return path, len(closed)
        for child in neighbours(path[-1]):
            if child not in closed:
                # Here h4 is three times as bold as in searchers.py, so it finds longer paths.
                weight = 3 if name == "h4" else 1
                cost = len(path) + weight * estimate(name, child, goal, False)
                heapq.heappush(fringe, (cost, ties.random(), (*path, child)))
