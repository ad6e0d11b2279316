"""Finds pairs of programs that print the same wrong answers, where few others do."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from grader.model.cases import UNEXPLAINED
from grader.model.results import SubmissionResult

_RARE_SHARE = 0.01
_MAX_HOLDERS = 3


def shared_wrong_answers(results: Sequence[SubmissionResult]) -> dict[tuple[str, str], list[str]]:
    """Returns the cases on which each pair shares a rare wrong answer, by the two ids in order.

    An answer is left out if a cause, even a tentative one, is named for any program that prints
    it. Students make known mistakes independently, and then print the same.
    """
    printers = defaultdict(list)
    for result in results:
        for case in result.cases:
            if case.wrong_output:
                printers[case.id, case.wrong_output].append((result.id, case.cause))
    most = min(max(_MAX_HOLDERS, _RARE_SHARE * len(results)), max(2, len(results) // 2))
    pairs = defaultdict(list)
    for (case_id, _), holders in printers.items():
        if len(holders) <= most and all(cause.code == UNEXPLAINED for _, cause in holders):
            for pair in itertools.combinations(sorted(id for id, _ in holders), 2):
                pairs[pair].append(case_id)
    return pairs
