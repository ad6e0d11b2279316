"""Helps to write a report on a large class as a list of pieces, which are never joined.

Most students' results for a case are equal, and the record gives them all the same `CaseResult`.
Encoding each of those once, and sharing its bytes, saves most of a report's time and memory.
"""

from collections.abc import Callable

from grader.model.results import CaseResult


def once_for_each_case(encode: Callable[[CaseResult], bytes]) -> Callable[[CaseResult], bytes]:
    """Return a function like `encode` that remembers its results. The cases must outlive it."""
    # Hashing a case would take as long as encoding it, so they are told apart by identity.
    encoded: dict[int, bytes] = {}

    def recall(case: CaseResult) -> bytes:
        if id(case) not in encoded:
            encoded[id(case)] = encode(case)
        return encoded[id(case)]

    return recall
