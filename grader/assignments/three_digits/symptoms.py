"""Works out what each known mistake prints, for the answer key."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator

from grader.api import Mistake
from grader.assignments.three_digits.configurable_search import TELLING_EXPANSIONS, Search
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.answers import Answer, Symptom
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.moves import neighbours
from grader.assignments.three_digits.judging.trace import Trace
from grader.assignments.three_digits.mistakes import mistakes_at
from grader.assignments.three_digits.rules import Rules, Task


def symptoms(
    task: Task, trace: Trace, right_answers: tuple[Answer, ...]
) -> Iterator[tuple[Mistake, Symptom]]:
    """What each mistake prints for the task, leaving out those that print a right answer."""
    mistakes = mistakes_at(task.limit)
    for number, answer, is_whole in wrong_answers(task, trace, right_answers, range(len(mistakes))):
        code = mistakes[number].code
        path, expanded = ",".join(answer.path or ()), ",".join(answer.expanded)
        differs_at = first_difference(right_answers[0].expanded, answer.expanded)
        known = Mistake(code, advice_for(code, task.limit), number)
        yield known, Symptom(path, expanded, differs_at, is_whole)


def wrong_answers(
    task: Task,
    trace: Trace,
    right_answers: tuple[Answer, ...],
    numbers: Container[int],
    telling: int = TELLING_EXPANSIONS,
) -> Iterator[tuple[int, Answer, bool]]:
    """Each of these mistakes that goes wrong: its number, its answer, and whether that is whole.

    A search is cut short `telling` expansions after its first wrong one.
    """
    right = right_answers[0]
    for number, mistake in enumerate(mistakes_at(task.limit)):
        if task.letter not in mistake.letters or number not in numbers:
            continue
        if not isinstance(mistake.change, Rules):
            answer, is_whole = mistake.change(right, task.limit), True
        elif _may_differ(mistake.change, task, trace):
            search = Search(mistake.change, task, right.expanded, telling)
            answer, is_whole = search.answer(), not search.was_cut_short
        else:
            continue
        if answer not in right_answers:
            yield number, answer, is_whole


def _may_differ(rules: Rules, task: Task, trace: Trace) -> bool:
    """A quick test that saves a search. False if the changed rule can't matter to this task."""
    own_limit = rules.limit(task.limit)
    changes_the_limit = rules.limit_is_per_pass or not rules.limit_stops_a_pass
    if own_limit != task.limit or (changes_the_limit and rules.lists_every_pass):
        return len(trace.expansions) >= min(own_limit, task.limit - 1)
    if rules.skips_after_forbidden != "nothing" or rules.keeps_forbidden != "none":
        return _meets(trace, task.forbidden)
    if not rules.tests_start:
        return task.start == task.goal
    if rules.goal_test != "on pop":
        return task.goal not in task.forbidden and _meets(trace, [task.goal])
    if rules.avoided is not Rules.avoided:
        return _meets(trace, set(rules.avoided(task.forbidden, task.goal)) ^ set(task.forbidden))
    if not rules.childless_duplicates:
        # Two digits may change, so it takes two forbidden states to leave a node childless.
        beside = Counter(digits for state in task.forbidden for digits, _ in neighbours(state))
        is_hemmed_in = any(beside[node.digits] >= 2 for node in trace.expansions)
        return is_hemmed_in and bool(trace.after_duplicates)
    if rules.duplicates_are != "dropped":
        return bool(trace.after_duplicates)
    return True


def _meets(trace: Trace, states: Iterable[str]) -> bool:
    """Whether the right search expands a neighbour of one of these states."""
    beside = {digits for state in states for digits, _ in neighbours(state)}
    return any(node.digits in beside for node in trace.expansions)
