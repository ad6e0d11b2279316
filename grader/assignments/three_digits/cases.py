"""Makes the 3-digit puzzle's cases, with their answer keys, and its practice cases.

A key holds every answer that the handout allows, and a trace of the reference's search.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from grader.api import Case
from grader.assignments.three_digits.configurable_search import Search
from grader.assignments.three_digits.input_file import write_input
from grader.assignments.three_digits.judging.evident import ARGUMENTS_SWAPPED
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.matching import key_of
from grader.assignments.three_digits.judging.outcomes import Symptom
from grader.assignments.three_digits.judging.output import Answer
from grader.assignments.three_digits.judging.slips import Slip
from grader.assignments.three_digits.judging.trace import Trace, TracedNode
from grader.assignments.three_digits.mistakes import all_mistakes_at, wrong_outcomes
from grader.assignments.three_digits.rules import Rules, Task
from reference.search import Node, Stack
from reference.three_digits import STRATEGIES, Puzzle, State, solve

_INPUT_FILE = "sample.txt"
PUZZLES_FILE = Path(__file__).with_name("practice.txt")
"""The practice puzzles. Each line has a strategy, a start, a goal and any forbidden states."""
_SMALL_EXPANSIONS = 100
_SMALL_SECONDS, _LARGE_SECONDS = 0.5, 2
_SWAPPED_PER_STRATEGY = 1


def make_case(name: str, task: Task) -> Case:
    return replace(make_input(name, task), key=_make_key(task))


def make_input(name: str, task: Task) -> Case:
    """Make the case without its key."""
    return Case(
        name=name,
        group=task.letter,
        arguments=(task.letter, _INPUT_FILE),
        input_files={_INPUT_FILE: write_input(task.start, task.goal, task.forbidden)},
        values={"start": task.start, "goal": task.goal, "forbidden": ",".join(task.forbidden)},
    )


def task_of(case: Case) -> Task:
    """Return the task that a case was made from. The case must have its key."""
    trace = key_of(case).trace
    forbidden = tuple(filter(None, case.values["forbidden"].split(",")))
    return Task(trace.letter, trace.start, trace.goal, forbidden, trace.limit)


def add_mistakes(cases: Sequence[Case]) -> list[Case]:
    """Record in each case's key what the known mistakes print."""
    completed = []
    for case in cases:
        key, task = key_of(case), task_of(case)
        mistakes = all_mistakes_at(task.limit)
        found: dict[int, Symptom | None] = {}
        for form, outcome in wrong_outcomes(
            task, key, range(0 if case.only_tests else len(mistakes))
        ):
            is_a_slip = isinstance(mistakes[form].change, Slip)
            found[form] = None if is_a_slip else Symptom.of(outcome, key.outcome.expanded)
        completed.append(replace(case, key=replace(key, symptoms=found)))
    return completed


def practice_cases(limit: int) -> list[Case]:
    """Make the practice cases, the simplest first.

    A puzzle is left out if it has several right answers at this expansion limit.
    """
    cases: list[Case] = []
    for number, task in enumerate(_practice_tasks(limit), 1):
        case = make_case(str(number), task)
        answer, *other_answers = key_of(case).answers
        if not other_answers:
            is_small = len(answer.expanded) <= _SMALL_EXPANSIONS
            cases.append(replace(case, time_limit=_SMALL_SECONDS if is_small else _LARGE_SECONDS))
    return cases + _with_swapped_arguments(cases)


def practice_inputs(limit: int) -> list[Case]:
    return [make_input("", task) for task in _practice_tasks(limit)]


def _make_key(task: Task) -> ThreeDigitsKey:
    puzzle = Puzzle(task.start, task.goal, frozenset(task.forbidden))
    answers = _right_answers(puzzle, task.letter, task.limit)
    expansions = _traced_nodes(puzzle, task.letter, len(answers[0].expanded))
    # The reference does not say when it drops a duplicate, so run our own search to find out.
    search = Search(Rules(), task)
    ending = search.outcome().ending
    trace = Trace(
        task.letter,
        task.start,
        task.goal,
        puzzle.forbidden,
        task.limit,
        expansions,
        frozenset(search.after_duplicates),
    )
    return ThreeDigitsKey(trace, answers, ending)


def _traced_nodes(puzzle: Puzzle, letter: str, count: int) -> tuple[TracedNode, ...]:
    """Return the reference's first `count` expansions, as plain data."""
    nodes = list(itertools.islice(STRATEGIES[letter](puzzle), count))
    indices = {node: index for index, node in enumerate(nodes)}
    traced = []
    for node in nodes:
        parent = indices[node.parent] if node.parent else None
        traced.append(TracedNode(node.state.digits, node.state.last_changed, node.depth, parent))
    return tuple(traced)


def _right_answers(puzzle: Puzzle, letter: str, limit: int) -> tuple[Answer, ...]:
    """Return the reference's answer, then any others that the handout allows."""
    path, expanded = solve(puzzle, letter, limit)
    answers = [Answer(path, expanded)]
    if path and len(expanded) == limit:
        answers.append(Answer(None, expanded))
    if letter == "I" and not path:
        for count in _early_stops(puzzle, limit):
            answers.append(Answer(None, expanded[:count]))
    if puzzle.start in puzzle.forbidden:
        answers += [Answer(None, ()), Answer(None, (puzzle.start,))]
    return tuple(dict.fromkeys(answers))


def _early_stops(puzzle: Puzzle, limit: int) -> Iterator[int]:
    """Yield each number of expansions after which IDS may stop, having seen a whole finite tree.

    Programs differ on whether a dead end or a duplicate at the depth limit counts as cut off. So a
    program may stop after any pass, from the first that cuts off no new node to the first that does
    not reach its depth limit.
    """
    count, previous_digits = 0, None
    for depth_limit in itertools.count():
        nodes = list(puzzle.explore(Stack(depth_limit)))
        digits = [node.state.digits for node in nodes]
        repeats_last_pass = digits == previous_digits
        if repeats_last_pass:
            yield count
        count += len(nodes)
        if count >= limit:
            return
        if repeats_last_pass or not _cuts_off_a_new_node(puzzle, nodes, depth_limit):
            yield count
        if not _reaches_depth(puzzle, nodes, depth_limit):
            return
        previous_digits = digits


def _cuts_off_a_new_node(puzzle: Puzzle, nodes: list[Node[State]], depth_limit: int) -> bool:
    expanded = {node.state for node in nodes}
    for node in nodes:
        if node.depth == depth_limit and not expanded.issuperset(puzzle.children(node.state)):
            return True
    return False


def _reaches_depth(puzzle: Puzzle, nodes: list[Node[State]], depth: int) -> bool:
    """Return True if a pass generated a node at this depth, even if it was a duplicate."""
    for node in nodes:
        if node.depth == depth:
            return True
        if node.depth == depth - 1 and any(puzzle.children(node.state)):
            return True
    return False


def _practice_tasks(limit: int) -> list[Task]:
    tasks = []
    for line in PUZZLES_FILE.read_text("ascii").splitlines():
        letter, start, goal, *forbidden = line.split()
        tasks.append(Task(letter, start, goal, tuple(forbidden), limit))
    return tasks


def _with_swapped_arguments(cases: list[Case]) -> list[Case]:
    """Copy a few cases with the file's name before the strategy, to test for that mistake."""
    swapped = []
    for letter in dict.fromkeys(case.group for case in cases):
        solved = []
        for case in cases:
            path = key_of(case).answers[0].path or ()
            if case.group == letter and len(path) > 1:
                solved.append(case)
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
