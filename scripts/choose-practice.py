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
from grader.assignments.three_digits.cases import PUZZLES_FILE, make_case
from grader.assignments.three_digits.judging.matching import key_of
from grader.assignments.three_digits.mistakes import all_mistakes_at, wrong_outcomes
from grader.assignments.three_digits.rules import Task
from reference.three_digits import EXPANSION_LIMIT, Puzzle, solve

DRAWS, LATE_GOAL_DRAWS = 3000, 1000
# How many puzzles of up to each number of expansions are looked at.
CANDIDATES = {12: 250, 40: 300, 150: 100, EXPANSION_LIMIT: 25}
TIMES_SHOWN, TIMES_TOLD_APART = 4, 1
SMALLEST_KEPT = 4
LONG_SUCCESS = 800
# A search goes both ways round these four states, which shows most unknown bugs about duplicates.
RING = "999", "123", ("888", "889", "898", "899", "978", "979", "987", "997")


def candidates(letter):
    """Yield random tasks for one strategy, each with its number of expansions."""
    chance, draw = random.Random(f"practice {letter}"), ThreeDigitsAuthoring(EXPANSION_LIMIT).draw
    room, seen = dict(CANDIDATES), set()
    for _ in range(DRAWS):
        (fields,) = draw(chance, None)
        start, goal, forbidden = fields["start"], fields["goal"], tuple(fields.get("forbidden", ()))
        puzzle = start, goal, forbidden
        size = len(solve(Puzzle(start, goal, frozenset(forbidden)), letter).expanded)
        band = min(top for top in room if size <= top)
        if room[band] and puzzle not in seen:
            seen.add(puzzle)
            room[band] -= 1
            yield Task(letter, *puzzle, EXPANSION_LIMIT), size


def with_the_goal_at(letter, number):
    """Yield tasks whose goal would be the expansion of this number, if there were no limit."""
    chance = random.Random(f"late goals {letter}")
    for _ in range(LATE_GOAL_DRAWS if letter in "BDI" else 0):
        start = f"{chance.randrange(1000):03}"
        *earlier, goal = solve(Puzzle(start, "", frozenset()), letter, number).expanded
        if goal not in earlier:
            yield Task(letter, start, goal, (), EXPANSION_LIMIT), min(number, EXPANSION_LIMIT)


def what_it_shows(task):
    """Return what each mistake that fails the task prints, or {} if it has several answers."""
    key = key_of(make_case("candidate", task))
    if len(key.answers) > 1:
        return {}
    outcomes = wrong_outcomes(task, key, range(len(all_mistakes_at(task.limit))))
    return {form: hash(outcome.breaks_down or outcome.answer) for form, outcome in outcomes}


def needs_met_by(tasks):
    """Return the needs that each useful task meets.

    A need is either `(mistake,)`, to show that mistake, or `(mistake, other)`, to tell it from the
    other. Mistakes are given by their forms.
    """
    predictions, mistakes = {}, set()
    for task in tasks:
        if found := what_it_shows(task):
            predictions[task] = found
            mistakes.update(found)
    covers = {}
    for task, found in predictions.items():
        covers[task] = {(mistake,) for mistake in found}
        for mistake, printed in found.items():
            apart = (other for other in mistakes if found.get(other, "right") != printed)
            covers[task].update((mistake, other) for other in apart)
    return covers


def choose(letter):
    """Choose one strategy's puzzles, always taking the one that meets most needs for its size."""
    sizes = dict(candidates(letter))
    # Only a goal just past the limit shows a program that accepts one, and random puzzles lack it.
    sizes.update(itertools.islice(with_the_goal_at(letter, EXPANSION_LIMIT + 1), TIMES_SHOWN))
    sizes.update(itertools.islice(with_the_goal_at(letter, LONG_SUCCESS), 1))
    covers = needs_met_by(sizes)
    needed = Counter()
    for cover in covers.values():
        needed |= {need: TIMES_SHOWN if len(need) == 1 else TIMES_TOLD_APART for need in cover}

    def cost(task):
        return 10 + sizes[task] + 2 * len(task.forbidden)

    def worth(task):
        met = [need for need in needed if need in covers[task]]
        return sum(10 if len(need) == 1 else 1 for need in met) / cost(task)

    # A bug that is in no catalogue is best shown on a tiny but ordinary puzzle.
    chosen = sorted((task for task in covers if sizes[task] > 2), key=cost)[:SMALLEST_KEPT]
    # A program that misreads the last line would otherwise seem not to test its start.
    at_goal = [task for task in covers if task.start == task.goal and task.forbidden]
    chosen += sorted(at_goal, key=cost)[:2]
    # A long search that succeeds tells a crash at the limit from a crash in any long search.
    chosen.append(max((task for task in covers if sizes[task] < EXPANSION_LIMIT), key=sizes.get))
    for task in chosen:
        needed -= Counter(covers[task])
    while left := [task for task in covers if task not in chosen and worth(task)]:
        best = max(left, key=worth)
        chosen.append(best)
        needed -= Counter(covers[best])
        covers = {task: covers[task] & needed.keys() for task in left}
    if letter in "BDGA":
        chosen.append(Task(letter, *RING, EXPANSION_LIMIT))
        sizes[chosen[-1]] = len(solve(Puzzle(*RING[:2], frozenset(RING[2])), letter).expanded)
    return [(sizes[task], len(task.forbidden), task) for task in chosen]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        tasks = [task for *_, task in sorted(itertools.chain(*pool.map(choose, LETTERS)))]
    lines = [" ".join([task.letter, task.start, task.goal, *task.forbidden]) for task in tasks]
    PUZZLES_FILE.write_text("".join(f"{line}\n" for line in lines), "ascii", newline="\n")
    print(f"Wrote {len(lines)} puzzles to {PUZZLES_FILE}")
