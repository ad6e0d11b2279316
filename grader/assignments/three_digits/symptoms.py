"""Works out what each known mistake prints, for the answer key."""

from collections.abc import Iterator

from grader.api import Mistake
from grader.assignments.three_digits.configurable_search import Search
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.answers import Answer, Symptom
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.trace import Trace
from grader.assignments.three_digits.mistakes import mistakes_at
from grader.assignments.three_digits.rules import Rules, Task


def symptoms(
    task: Task, trace: Trace, right_answers: tuple[Answer, ...]
) -> Iterator[tuple[Mistake, Symptom]]:
    """What each mistake prints for the task, leaving out those that print a right answer."""
    right = right_answers[0]
    for number, mistake in enumerate(mistakes_at(task.limit)):
        if task.letter not in mistake.letters:
            continue
        if not isinstance(mistake.change, Rules):
            answer, is_whole = mistake.change(right, task.limit), True
        elif _may_differ(mistake.change, task, trace):
            search = Search(mistake.change, task, right.expanded)
            answer, is_whole = search.answer(), not search.was_cut_short
        else:
            continue
        if answer not in right_answers:
            known = Mistake(mistake.code, advice_for(mistake.code, task.limit), number)
            path, expanded = ",".join(answer.path or ()), ",".join(answer.expanded)
            differs_at = first_difference(right.expanded, answer.expanded)
            yield known, Symptom(path, expanded, differs_at, is_whole)


def _may_differ(rules: Rules, task: Task, trace: Trace) -> bool:
    """A quick test that saves a search. False if the changed rule can't matter to this task."""
    own_limit = rules.limit(task.limit)
    changes_the_limit = rules.limit_is_per_pass or not rules.limit_stops_a_pass
    if own_limit != task.limit or (changes_the_limit and rules.lists_every_pass):
        return len(trace.expansions) >= min(own_limit, task.limit - 1)
    if rules.skips_after_forbidden != "nothing" or rules.keeps_forbidden != "none":
        return bool(task.forbidden)
    if not rules.tests_start:
        return task.start == task.goal
    if rules.avoided is not Rules.avoided:
        return set(rules.avoided(task.forbidden, task.goal)) != set(task.forbidden)
    if rules.duplicates_are != "dropped" or not rules.childless_duplicates:
        return bool(trace.after_duplicates)
    return True
