"""Works out what each known mistake prints, for the answer key."""

from collections.abc import Iterator

from grader.api import Mistake
from grader.assignments.three_digits.configurable_search import Search
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.answers import Answer, Symptom
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.mistakes import KnownMistake, mistakes_at
from grader.assignments.three_digits.rules import Rules, Task

# Most mistakes show early, and then this many expansions are enough to recognise them.
_PREFIX_LENGTH = 160


def mistaken_answer(
    mistake: KnownMistake, task: Task, right: Answer, max_listed: int | None = None
) -> Answer:
    """What a program with this mistake prints. `max_listed` cuts its search short."""
    if isinstance(mistake.change, Rules):
        path, expanded = Search(mistake.change, task, max_listed).answer()
        return Answer(tuple(path) or None, tuple(expanded))
    return mistake.change(right, task.limit)


def symptoms(task: Task, right_answers: tuple[Answer, ...]) -> Iterator[tuple[Mistake, Symptom]]:
    """What each mistake prints for the task, leaving out those that print a right answer."""
    right = right_answers[0]
    for number, mistake in enumerate(mistakes_at(task.limit)):
        if task.letter not in mistake.letters or not _may_differ(mistake, task, right):
            continue
        answer = mistaken_answer(mistake, task, right, _PREFIX_LENGTH)
        differs_at = first_difference(right.expanded, answer.expanded)
        is_whole = not isinstance(mistake.change, Rules) or len(answer.expanded) < _PREFIX_LENGTH
        if not is_whole and differs_at > _PREFIX_LENGTH // 2:
            answer, is_whole = mistaken_answer(mistake, task, right), True
            differs_at = first_difference(right.expanded, answer.expanded)
        if answer not in right_answers:
            path, expanded = ",".join(answer.path or ()), ",".join(answer.expanded)
            known = Mistake(mistake.code, advice_for(mistake.code, task.limit), number)
            yield known, Symptom(path, expanded, differs_at, is_whole)


def _may_differ(mistake: KnownMistake, task: Task, right: Answer) -> bool:
    """A quick test that saves a search. False if the changed rule can't matter to this task."""
    rules = mistake.change
    if not isinstance(rules, Rules):
        return True
    own_limit = rules.limit(task.limit)
    if (
        own_limit != task.limit
        or (rules.limit_is_per_pass and rules.lists_every_pass)
        or not rules.limit_stops_a_pass
    ):
        return len(right.expanded) >= min(own_limit, task.limit - 1)
    if rules.skips_after_forbidden != "nothing" or rules.keeps_forbidden != "none":
        return bool(task.forbidden)
    if not rules.tests_start:
        return task.start == task.goal
    if rules.avoided is not Rules.avoided:
        return set(rules.avoided(task.forbidden, task.goal)) != set(task.forbidden)
    return True
