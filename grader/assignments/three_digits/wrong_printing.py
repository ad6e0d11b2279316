"""Mistakes that search rightly, and alter only what is printed. Each also takes the limit."""

from grader.assignments.three_digits.judging.answers import Answer


def without_leading_zeros(answer: Answer, limit: int) -> Answer:
    path = tuple(str(int(state)) for state in answer.path or ())
    expanded = tuple(str(int(state)) for state in answer.expanded)
    return Answer(path or None, expanded)


def only_the_start(answer: Answer, limit: int) -> Answer:
    return Answer(None, answer.expanded[:1])


def start_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, answer.expanded[1:])


def start_listed_twice(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, (answer.expanded[0], *answer.expanded)[:limit])


def goal_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, answer.expanded[:-1]) if answer.path else answer


def goal_listed_twice(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, answer.expanded + answer.path[-1:]) if answer.path else answer


def repeats_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, tuple(dict.fromkeys(answer.expanded)))


def dead_end_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(None, answer.expanded[:-1]) if answer.is_a_dead_end(limit) else answer


def dead_end_listed_twice(answer: Answer, limit: int) -> Answer:
    if not answer.is_a_dead_end(limit):
        return answer
    return Answer(None, answer.expanded + answer.expanded[-1:])


def dead_end_listed_to_the_limit(answer: Answer, limit: int) -> Answer:
    if not answer.is_a_dead_end(limit):
        return answer
    return Answer(None, (answer.expanded + answer.expanded[-1:] * limit)[:limit])


def path_reversed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path[::-1], answer.expanded) if answer.path else answer


def path_without_start(answer: Answer, limit: int) -> Answer:
    if not answer.path or len(answer.path) == 1:
        return answer
    return Answer(answer.path[1:], answer.expanded)


def path_without_goal(answer: Answer, limit: int) -> Answer:
    if not answer.path or len(answer.path) == 1:
        return answer
    return Answer(answer.path[:-1], answer.expanded)


def expansions_as_path(answer: Answer, limit: int) -> Answer:
    return Answer(answer.expanded, answer.expanded) if answer.path else answer
