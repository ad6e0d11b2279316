"""The practice puzzles. scripts/choose-practice.py picks them, and writes practice.txt."""

from dataclasses import replace
from pathlib import Path

from grader.api import Case
from grader.assignments.three_digits.cases import make_case, make_input
from grader.assignments.three_digits.judging.breakdowns import ARGUMENTS_SWAPPED
from grader.assignments.three_digits.judging.matching import key_of
from grader.assignments.three_digits.rules import Task

PUZZLES_FILE = Path(__file__).with_name("practice.txt")
"""Each line has a strategy, the start, the goal and any forbidden states."""

_SMALL_EXPANSIONS = 100
_SMALL_SECONDS, _LARGE_SECONDS = 0.5, 2
_SWAPPED_PER_STRATEGY = 2


def _tasks(limit: int) -> list[Task]:
    tasks = []
    for line in PUZZLES_FILE.read_text("ascii").splitlines():
        letter, start, goal, *forbidden = line.split()
        tasks.append(Task(letter, start, goal, tuple(forbidden), limit))
    return tasks


def practice_inputs(limit: int) -> list[Case]:
    return [make_input("", task) for task in _tasks(limit)]


def practice_cases(limit: int) -> list[Case]:
    """The simplest come first. One on which the handout is silent, at this limit, is left out."""
    cases: list[Case] = []
    for number, task in enumerate(_tasks(limit), 1):
        case = make_case(str(number), task)
        answer, *other_answers = key_of(case).answers
        if not other_answers:
            is_small = len(answer.expanded) <= _SMALL_EXPANSIONS
            cases.append(replace(case, time_limit=_SMALL_SECONDS if is_small else _LARGE_SECONDS))
    return cases + _with_swapped_arguments(cases)


def _with_swapped_arguments(cases: list[Case]) -> list[Case]:
    swapped = []
    for letter in dict.fromkeys(case.group for case in cases):
        solved = [
            c for c in cases if c.group == letter and len(key_of(c).answers[0].path or ()) > 1
        ]
        for case in solved[:_SWAPPED_PER_STRATEGY]:
            swapped.append(
                replace(
                    case,
                    name=f"{case.name}-swapped",
                    arguments=case.arguments[::-1],
                    only_tests=ARGUMENTS_SWAPPED,
                )
            )
    return swapped
