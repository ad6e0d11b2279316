"""Measures the evidence that one program was copied from another, and says how much is enough.

Honest programs for one task are much alike, so overall likeness proves little. What gives a copy
away is that it has nearly all the *unusual* details of its source: those that hardly anyone else
has. Two honest programs may share a few, but each then has many more that the other lacks.

This module is only arithmetic. Its numbers are explained in docs/reference/similarity.md.
"""

import math
from collections import Counter
from typing import NamedTuple

# Details of one kind often come from one choice, so their number is raised to this power.
_DIMINISHING = 0.75
# This is met by one detail of each of three kinds, or by four details of any kinds.
_MIN_EVIDENCE = 2.75
# Two programs alone need this much, since nothing shows which of their details are ordinary.
_EVIDENCE_FOR_TWO_PROGRAMS = 20
# A large class has more pairs to agree by chance. It needs one more detail each time that it grows
# by this factor.
_GROWTH_PER_DETAIL = 6
# A pair needs this many times the evidence that a typical student has with their closest match.
_TIMES_TYPICAL = 1.5

# The evidence for a ring is divided by a number that starts at 1. It grows by the first of these
# each time that the ring doubles, and by the second times the share of the class that is in it.
_COST_OF_DOUBLING = 0.25
_COST_OF_THE_WHOLE_CLASS = 4

_NEARLY_ALL = 0.9
# A detail in fewer programs than this is never common, as they could all be copies.
_MIN_TO_BE_COMMON = 4

Tally = Counter[int]
"""How many of some details are in at most two programs, how many are in three, and so on."""


class Overlap(NamedTuple):
    """How many of one program's unusual details of one kind are in another program."""

    shared: int = 0
    total: int = 0

    @property
    def amount(self) -> float:
        """Return the evidence, which falls sharply if many of the details are not shared."""
        if not self.shared:
            return 0
        return math.pow(self.shared * (self.shared / self.total) ** 2, _DIMINISHING)


class Evidence(NamedTuple):
    """How much of what is unusual in one program is in another."""

    amount: float = 0
    most_holders: int = 2
    """A detail was taken as unusual if at most this many programs have it."""
    statements: Overlap = Overlap()
    literals: Overlap = Overlap()
    names: Overlap = Overlap()
    comments: Overlap = Overlap()


def strongest_evidence(
    own: list[Tally], shared: list[Tally], programs: int, largest_ring: int
) -> Evidence:
    """Return the evidence from the details that a program shares with one other.

    `own` and `shared` have a tally for each kind of detail. A ring of five copies makes its details
    look less unusual, since five programs have them. So we try each size of ring in turn,
    up to `largest_ring`.
    """
    best = Evidence()
    overlaps = [Overlap()] * len(own)
    amounts = [0.0] * len(own)
    for size in sorted(set().union(*own)):
        if size > largest_ring:
            break
        for kind, (so_far, total) in enumerate(overlaps):
            if size in own[kind]:
                overlap = Overlap(so_far + shared[kind].get(size, 0), total + own[kind][size])
                overlaps[kind], amounts[kind] = overlap, overlap.amount
        # What most of the class has may be starter code that we were not told about. It counts only
        # if the program has next to nothing else, as in a ring of most of the class.
        statements = overlaps[0]
        if size > most_if_uncommon(programs) and statements.shared < _NEARLY_ALL * statements.total:
            continue

        # Names and comments can at most double the evidence. Editors write some comments, and both
        # may be taken from the handout.
        from_code, from_words = amounts[0] + amounts[1], amounts[2] + amounts[3]
        amount = (from_code + min(from_code, from_words)) / _cost_of_a_ring(size, programs)
        if amount > best.amount:
            best = Evidence(amount, size, *overlaps)
    return best


def evidence_needed(evidence: Evidence, typical: float, programs: int) -> float:
    """Return how much evidence lists a pair, given what is typical of a student's closest match."""
    for_a_small_class = _EVIDENCE_FOR_TWO_PROGRAMS / max(1, programs - 1) ** _DIMINISHING
    for_a_large_class = math.log(programs, _GROWTH_PER_DETAIL)
    least = max(_MIN_EVIDENCE, for_a_small_class, for_a_large_class)
    for_this_class = _TIMES_TYPICAL * typical
    if 2 * evidence.statements.shared > evidence.statements.total:
        # Otherwise a class in which most students copied would make plain copies look typical.
        for_this_class = min(for_this_class, 2 * least)
    return max(least, for_this_class)


def most_if_uncommon(programs: int) -> int:
    """Return how many programs can have a detail before it is common."""
    return max(_MIN_TO_BE_COMMON - 1, programs // 2)


def most_in_a_ring(programs: int) -> int:
    """Return the size of the largest ring that can be told from code that everyone was given."""
    return max(most_if_uncommon(programs), min(programs - 2, int(_NEARLY_ALL * programs)))


def _cost_of_a_ring(size: int, programs: int) -> float:
    share = (size - 2) / programs
    return 1 + _COST_OF_DOUBLING * math.log2(size / 2) + _COST_OF_THE_WHOLE_CLASS * share
