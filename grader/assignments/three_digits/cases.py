"""Makes one run of the 3-digit puzzle into a case, with its answer key."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from grader.api import Case, Mistake, Programs
from grader.assignments.three_digits.configurable_search import Search
from grader.assignments.three_digits.input_file import write_input
from grader.assignments.three_digits.judging.answers import Symptom
from grader.assignments.three_digits.judging.breakdowns import breakdowns_in
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.matching import key_of
from grader.assignments.three_digits.judging.trace import Trace, TracedNode
from grader.assignments.three_digits.right_answers import right_answers
from grader.assignments.three_digits.rules import Rules, Task
from grader.assignments.three_digits.symptoms import symptoms
from reference.three_digits import STRATEGIES, Puzzle

INPUT_FILE = "sample.txt"


def make_case(name: str, task: Task) -> Case:
    return replace(make_input(name, task), key=_key(task))


def make_input(name: str, task: Task) -> Case:
    """The case without its key."""
    return Case(
        name=name,
        group=task.letter,
        arguments=(task.letter, INPUT_FILE),
        input_files={INPUT_FILE: write_input(task.start, task.goal, task.forbidden)},
        values={"start": task.start, "goal": task.goal, "forbidden": ",".join(task.forbidden)},
    )


def task_of(case: Case) -> Task:
    trace = key_of(case).trace
    forbidden = tuple(filter(None, case.values["forbidden"].split(",")))
    return Task(trace.letter, trace.start, trace.goal, forbidden, trace.limit)


def _key(task: Task) -> ThreeDigitsKey:
    puzzle = Puzzle(task.start, task.goal, frozenset(task.forbidden))
    answers = right_answers(puzzle, task.letter, task.limit)
    expansions = _traced_nodes(puzzle, task.letter, len(answers[0].expanded))
    search = Search(Rules(), task)
    search.answer()
    trace = Trace(
        task.letter,
        task.start,
        task.goal,
        puzzle.forbidden,
        task.limit,
        expansions,
        frozenset(search.after_duplicates),
    )
    return ThreeDigitsKey(trace, answers)


def add_mistakes(cases: Sequence[Case], programs: Programs | None = None) -> list[Case]:
    """Records in each case's key what the known mistakes print."""
    completed = []
    for case in cases:
        key, trace = key_of(case), key_of(case).trace
        found: dict[Mistake, Symptom | None] = dict.fromkeys(breakdowns_in(key))
        if case.only_tests:
            found = {mistake: None for mistake in found if mistake.code == case.only_tests}
        else:
            found.update(symptoms(task_of(case), trace, key.answers))
        completed.append(replace(case, key=replace(key, symptoms=found)))
    return completed


def _traced_nodes(puzzle: Puzzle, letter: str, count: int) -> tuple[TracedNode, ...]:
    """The reference's first `count` expansions, as plain data."""
    nodes = list(itertools.islice(STRATEGIES[letter](puzzle), count))
    indices = {node: index for index, node in enumerate(nodes)}
    traced = []
    for node in nodes:
        parent = indices[node.parent] if node.parent else None
        traced.append(TracedNode(node.state.digits, node.state.last_changed, node.depth, parent))
    return tuple(traced)
