#!/usr/bin/env python3
"""Chooses the 3-digit puzzle's practice puzzles, and writes them into the package.

Run it in the project's environment after adding a known mistake. For each strategy it takes the
fewest and smallest random puzzles that show each mistake several times, and tell it from the rest.
"""

import itertools
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from grader.assignments.three_digits.assignment import LETTERS
from grader.assignments.three_digits.authoring import ThreeDigitsAuthoring
from grader.assignments.three_digits.cases import PUZZLES_FILE, add_mistakes, make_case
from grader.assignments.three_digits.judging.matching import key_of
from grader.assignments.three_digits.rules import Task
from reference.three_digits import EXPANSION_LIMIT, Puzzle, solve

DRAWS = 3000
# How many puzzles of up to each number of expansions are looked at.
CANDIDATES = {12: 250, 40: 300, 150: 100, EXPANSION_LIMIT: 25}
TIMES_SHOWN, TIMES_TOLD_APART = 4, 1
SMALLEST_KEPT = 4


def candidates(letter):
    """Yields tasks, each with its number of expansions."""
    chance, draw = random.Random(f"practice {letter}"), ThreeDigitsAuthoring(EXPANSION_LIMIT).draw
    room, seen = dict(CANDIDATES), set()
    for _ in range(DRAWS):
        (fields,) = draw(chance, None)
        puzzle = fields["start"], fields["goal"], tuple(fields.get("forbidden", ()))
        size = len(solve(Puzzle(*puzzle[:2], frozenset(puzzle[2])), letter).expanded)
        band = min(top for top in room if size <= top)
        if room[band] and puzzle not in seen:
            seen.add(puzzle)
            room[band] -= 1
            yield Task(letter, *puzzle, EXPANSION_LIMIT), size


def what_it_shows(task):
    """What each mistake that fails the task prints. Nothing, if it has several right answers."""
    (case,) = add_mistakes([make_case("candidate", task)])
    return key_of(case).symptoms if len(key_of(case).answers) == 1 else {}


def choose(letter):
    sizes = dict(candidates(letter))
    predictions = {task: found for task in sizes if (found := what_it_shows(task))}
    mistakes = {mistake for found in predictions.values() for mistake in found}
    covers = {}
    for task, found in predictions.items():
        covers[task] = {(mistake.form,) for mistake in found}
        for mistake, printed in found.items():
            apart = (other for other in mistakes if found.get(other, "right") != printed)
            covers[task].update((mistake.form, other.form) for other in apart)
    needed = Counter()
    for cover in covers.values():
        needed |= {need: TIMES_SHOWN if len(need) == 1 else TIMES_TOLD_APART for need in cover}

    def cost(task):
        return 10 + sizes[task] + 2 * len(task.forbidden)

    def worth(task):
        return sum(10 if len(need) == 1 else 1 for need in needed if need in covers[task]) / cost(
            task
        )

    # A bug that is in no catalogue is best shown on a tiny but ordinary puzzle.
    chosen = sorted((task for task in covers if sizes[task] > 2), key=cost)[:SMALLEST_KEPT]
    # A program that misreads the last line would otherwise seem not to test its start.
    at_goal = [task for task in covers if task.start == task.goal and task.forbidden]
    chosen += sorted(at_goal, key=cost)[:2]
    for task in chosen:
        needed -= Counter(covers[task])
    while left := [task for task in covers if task not in chosen and worth(task)]:
        chosen.append(best := max(left, key=worth))
        needed -= Counter(covers[best])
        covers = {task: covers[task] & needed.keys() for task in left}
    return [(sizes[task], len(task.forbidden), task) for task in chosen]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        tasks = [task for *_, task in sorted(itertools.chain(*pool.map(choose, LETTERS)))]
    lines = [" ".join([task.letter, task.start, task.goal, *task.forbidden]) for task in tasks]
    PUZZLES_FILE.write_text("".join(f"{line}\n" for line in lines), "ascii", newline="\n")
    print(f"Wrote {len(lines)} puzzles to {PUZZLES_FILE}")
