"""Finds pairs of programs that print the same wrong answers, where few others do."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.model.results import SubmissionResult

_RARE_SHARE = 0.01
_MAX_HOLDERS = 3


@dataclass(frozen=True)
class SharedAnswer:
    case_id: str
    cause: str
    is_a_known_mistake: bool
    """Two students can well make one of those apart."""


def shared_wrong_answers(
    results: Sequence[SubmissionResult],
) -> dict[tuple[str, str], list[SharedAnswer]]:
    """By the two ids, in order."""
    printers = defaultdict(list)
    for result in results:
        for case in result.cases:
            if case.wrong_output:
                printers[case.id, case.wrong_output].append((result.id, case.cause))
    most = min(max(_MAX_HOLDERS, _RARE_SHARE * len(results)), max(2, len(results) // 2))
    pairs = defaultdict(list)
    for (case_id, _), holders in printers.items():
        if len(holders) <= most:
            cause = holders[0][1]
            answer = SharedAnswer(case_id, cause.code, bool(cause.advice) and not cause.tentative)
            for pair in itertools.combinations(sorted(id for id, _ in holders), 2):
                pairs[pair].append(answer)
    return pairs
