"""Recognises causes that are plain from a run's error message, or from the other runs."""

import re
from collections.abc import Sequence

from grader.api import Case, Judged, Judgement, Verdict
from grader.assignments.three_digits.judging.comparison import Evidence
from grader.assignments.three_digits.judging.matching import (
    has_an_answer,
    has_overflowed_its_stack,
    key_of,
)

ARGUMENTS_SWAPPED = "arguments-swapped"

_HANDOUTS_EXAMPLE = ("320", "110")
_MIN_RUNS = 3
_PROBES = 2
# A search of fewer expansions is too short to fill the stack, unless it calls itself for ever.
_LONG_SEARCH = 300
# Parts of the names of the errors that Python and Java programs raise for unwritten code.
_NOT_IMPLEMENTED_ERRORS = ("NotImplemented", "UnsupportedOperation")


def evident_cause(case: Case, judgement: Judgement, visible: Judged) -> str | None:
    """Return the code of a failed run's cause, if it needs no known mistake to explain it."""
    if _opened_the_letter(case, judgement) or _works_when_swapped(visible):
        return ARGUMENTS_SWAPPED
    if _is_unwritten(case, judgement, visible):
        return "strategy-missing"
    trace = key_of(case).trace
    if any(own.verdict.has_right_logic for other, own in visible if other.group == case.group):
        if trace.start == trace.goal and not _crashes_there_anyway(judgement, visible):
            return "start-is-goal"
        if has_overflowed_its_stack(judgement) and len(trace.expansions) >= _LONG_SEARCH:
            return "recursion-too-deep"
    return None


def probes_for_swapped_arguments(public: Judged, offered: Sequence[Case]) -> Sequence[Case]:
    """Return cases with the arguments swapped, unless the program's failure tells us enough.

    A program that can't open its file either says so, or carries on with nothing to read.
    """
    _, judgement = public[0]
    if judgement.verdict not in (Verdict.WRONG, Verdict.CRASH) or _opened_the_letter(*public[0]):
        return ()
    names_an_error = re.search(r"\w(Error|Exception)\b", judgement.cause.subject)
    may_follow = re.search("NullPointer|sample.txt|Unbound", judgement.cause.subject)
    return offered[:_PROBES] if may_follow or not names_an_error else ()


def _crashes_there_anyway(judgement: Judgement, visible: Judged) -> bool:
    """Return True if the same line also crashes on puzzles whose start is not the goal."""
    lines = set()
    for case, own in visible:
        if own.verdict is Verdict.CRASH and key_of(case).trace.start != key_of(case).trace.goal:
            lines.add(own.cause.detail[:1])
    return judgement.verdict is Verdict.CRASH and judgement.cause.detail[:1] in lines


def _opened_the_letter(case: Case, judgement: Judgement) -> bool:
    """Return True if the runtime could not find a file that is named after the strategy."""
    as_a_name = rf"No such file.*'{case.group}'|(NotFound|NoSuchFile)Exception: {case.group}\b"
    return bool(re.search(as_a_name, judgement.cause.subject))


def _works_when_swapped(visible: Judged) -> bool:
    for case, judgement in visible:
        if case.only_tests:
            evidence, start = judgement.evidence, (key_of(case).trace.start,)
            searched = isinstance(evidence, Evidence) and (evidence.expanded or ())[:1] == start
            if searched or judgement.verdict.has_right_logic:
                return True
    return False


def _is_unwritten(case: Case, judgement: Judgement, visible: Judged) -> bool:
    """Return True if this strategy does the same whatever the puzzle, while another works."""
    if judgement.verdict is Verdict.CRASH:
        return any(name in judgement.cause.subject for name in _NOT_IMPLEMENTED_ERRORS)
    printed = _unrelated_output(judgement)
    if printed is None:
        return False
    outputs, others_work = [], False
    for other, own in visible:
        if other.group != case.group:
            others_work |= has_an_answer(own) and _unrelated_output(own) is None
        elif not _needs_no_search(other):
            outputs.append(_unrelated_output(own))
    return others_work and len(outputs) >= _MIN_RUNS and set(outputs) == {printed}


def _needs_no_search(case: Case) -> bool:
    """Return True if an unwritten strategy could get the case right.

    The program may print the handout's answer, or test the start before it calls any strategy.
    """
    trace = key_of(case).trace
    return (trace.start, trace.goal) == _HANDOUTS_EXAMPLE or trace.start == trace.goal


def _unrelated_output(judgement: Judgement) -> bytes | None:
    evidence = judgement.evidence
    return evidence.unrelated_output if isinstance(evidence, Evidence) else None
