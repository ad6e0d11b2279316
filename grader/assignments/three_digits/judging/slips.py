"""Defines the conditions and the effects from which slips are made.

A slip is a mistake that leaves the order of the search alone. It changes what is printed, or makes
the program crash or hang, often only on some kind of puzzle. So a slip can be applied to the
outcome of any search, and the students' kit can combine slips although it holds no search.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from grader.api import Verdict
from grader.assignments.three_digits.judging.outcomes import Ending, Outcome
from grader.assignments.three_digits.judging.trace import Trace

STOPPED = (Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)
Condition = Callable[[Outcome, Trace], bool]
Effect = Callable[[Outcome, Trace], Outcome]


class Slip(NamedTuple):
    when: Condition
    effect: Effect


def with_slips(searched: Outcome, slips: Iterable[Slip], trace: Trace) -> Outcome:
    """Return what a program with these slips makes of its search's outcome."""
    outcome = searched
    for slip in slips:
        if not outcome.breaks_down and slip.when(searched, trace):
            outcome = slip.effect(outcome, trace)
    return outcome


# Conditions, which say on which puzzles a slip shows.


def always(outcome: Outcome, trace: Trace) -> bool:
    return True


def on_success(outcome: Outcome, trace: Trace) -> bool:
    return bool(outcome.path)


def on_a_path_with_moves(outcome: Outcome, trace: Trace) -> bool:
    return len(outcome.path or ()) > 1


def on_failure(outcome: Outcome, trace: Trace) -> bool:
    return outcome.is_whole and not outcome.path


def at_the_limit(outcome: Outcome, trace: Trace) -> bool:
    return Ending.LIMIT in outcome.ending


def at_a_dead_end(outcome: Outcome, trace: Trace) -> bool:
    return Ending.DEAD_END in outcome.ending


def when_stuck_at_the_start(outcome: Outcome, trace: Trace) -> bool:
    return at_a_dead_end(outcome, trace) and len(outcome.expanded) == 1


def when_stuck_later(outcome: Outcome, trace: Trace) -> bool:
    return at_a_dead_end(outcome, trace) and len(outcome.expanded) > 1


def when_only_duplicates_are_left(outcome: Outcome, trace: Trace) -> bool:
    return Ending.ON_A_DUPLICATE in outcome.ending


def when_nothing_is_left(outcome: Outcome, trace: Trace) -> bool:
    return at_a_dead_end(outcome, trace) and Ending.ON_A_DUPLICATE not in outcome.ending


def when_stuck_after_any_duplicate(outcome: Outcome, trace: Trace) -> bool:
    return Ending.DEAD_END | Ending.MET_A_DUPLICATE in outcome.ending


def when_stuck_with_no_children(outcome: Outcome, trace: Trace) -> bool:
    return Ending.DEAD_END | Ending.ON_A_CHILDLESS_NODE in outcome.ending


def when_stuck_later_with_no_children(outcome: Outcome, trace: Trace) -> bool:
    return when_stuck_with_no_children(outcome, trace) and len(outcome.expanded) > 1


def after_a_duplicate(outcome: Outcome, trace: Trace) -> bool:
    return Ending.MET_A_DUPLICATE in outcome.ending


def when_the_start_is_the_goal(outcome: Outcome, trace: Trace) -> bool:
    return trace.start == trace.goal


def when_nothing_is_forbidden(outcome: Outcome, trace: Trace) -> bool:
    return not trace.forbidden


def when_something_is_forbidden(outcome: Outcome, trace: Trace) -> bool:
    return bool(trace.forbidden)


def when_an_end_has_a_leading_zero(outcome: Outcome, trace: Trace) -> bool:
    return "0" in (trace.start[0], trace.goal[0])


def when_a_leading_zero_is_expanded(outcome: Outcome, trace: Trace) -> bool:
    return min(outcome.expanded, default="1") < "1"


# Effects that leave no answer.


def breaks_down(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(breaks_down=(Verdict.WRONG, Verdict.CRASH, *STOPPED))


def ends_without_an_answer(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(breaks_down=(Verdict.WRONG, Verdict.CRASH))


def ends_quietly(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(breaks_down=(Verdict.WRONG,))


def crashes_or_hangs(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(breaks_down=(Verdict.CRASH, *STOPPED))


BREAKDOWNS = (breaks_down, ends_without_an_answer, ends_quietly, crashes_or_hangs)


# Effects on the list of expansions.


def list_without_leading_zeros(outcome: Outcome, trace: Trace) -> Outcome:
    """Drop the zeros from the expansions only, as when the path is printed by other code."""
    return without_leading_zeros(outcome, trace)._replace(path=outcome.path)


def without_leading_zeros(outcome: Outcome, trace: Trace) -> Outcome:
    path = tuple(state.lstrip("0") or "0" for state in outcome.path or ())
    expanded = tuple(state.lstrip("0") or "0" for state in outcome.expanded)
    return outcome._replace(path=path or None, expanded=expanded)


def lists_only_the_start(outcome: Outcome, trace: Trace) -> Outcome:
    return Outcome(None, (trace.start,), Ending.DEAD_END)


def omits_the_start(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(expanded=outcome.expanded[1:])


def lists_the_start_twice(outcome: Outcome, trace: Trace) -> Outcome:
    most = max(trace.limit, len(outcome.expanded))
    return outcome._replace(expanded=(trace.start, *outcome.expanded)[:most])


def omits_the_last(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(expanded=outcome.expanded[:-1])


def lists_the_last_twice(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(expanded=outcome.expanded + outcome.expanded[-1:])


def repeats_the_last_to_the_limit(outcome: Outcome, trace: Trace) -> Outcome:
    repeats = outcome.expanded[-1:] * (trace.limit - len(outcome.expanded))
    return outcome._replace(expanded=outcome.expanded + repeats)


def repeats_the_last_past_the_limit(outcome: Outcome, trace: Trace) -> Outcome:
    return lists_the_last_twice(repeats_the_last_to_the_limit(outcome, trace), trace)


def omits_repeats(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(expanded=tuple(dict.fromkeys(outcome.expanded)))


# Effects on the path.

SOME_PATH = ("any path",)
"""Stands for a path that we can't predict, and so matches any that a program prints."""


def prints_some_path(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=SOME_PATH)


def reports_failure(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=None)


def reverses_the_path(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=outcome.path and outcome.path[::-1])


def omits_the_paths_start(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=outcome.path and outcome.path[1:])


def omits_the_paths_goal(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=outcome.path and outcome.path[:-1])


def doubles_the_paths_start(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=outcome.path and outcome.path[:1] + outcome.path)


def prints_the_expansions_as_the_path(outcome: Outcome, trace: Trace) -> Outcome:
    return outcome._replace(path=outcome.expanded)
