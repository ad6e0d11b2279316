"""Finds and scores the pairs of programs that share code or rare wrong answers.

Shared code counts for more the rarer it is. Starter code, and code that most of the class has, does
not count at all. Start at `find_pairs`.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from grader.model.cases import UNEXPLAINED
from grader.model.results import SubmissionResult
from grader.similarity.documents import Document, Listing, Numbers, Work, documents_of, listings_of
from grader.util.text import listed

# A pair is listed if it shares this much code, or this many rare wrong answers.
_MIN_CODE = 0.3
_MIN_ANSWERS = 2
# For each program, at most this many others are listed for their shared code.
_MAX_FOR_EACH = 20
# We warn about a program if less than this share of it is left to compare.
_MIN_OWN_CODE = 0.1
_MAX_FROM_ANSWERS = 0.5
_WEIGHT_OF_A_RARE_ANSWER = 0.25

# A wrong answer is rare if at most this share of the class prints it, or this many programs.
_RARE_SHARE = 0.01
_MAX_HOLDERS = 3

# A fingerprint in fewer programs than this is never common code, as they could all be copies.
_MIN_TO_BE_COMMON = 4
# A language with this many programs has its own common code, besides that of the whole class.
_MIN_IN_A_LANGUAGE = 10
# A shorter program is treated as this long, so that a few shared lines are not most of it.
_MIN_FINGERPRINTS = 150


@dataclass(frozen=True)
class Pair:
    """Two programs that may have been copied, with the evidence."""

    assignment: str
    documents: tuple[Document, Document]
    code: float
    """The share of the shorter program that is in both."""
    answers: list[str]
    """The cases on which both print the same rare wrong answer, with no known cause."""
    index: "_CodeIndex" = field(repr=False)
    positions: tuple[int, int] = field(repr=False)
    """The positions of the two documents in the index."""

    @property
    def ids(self) -> tuple[str, str]:
        return self.documents[0].work.id, self.documents[1].work.id

    @property
    def score(self) -> float:
        """Return a number from 0 to 1 to rank the pairs by. It is not a probability."""
        weight = _WEIGHT_OF_A_RARE_ANSWER * len(self.answers)
        # Each further answer adds less than the one before.
        from_answers = _MAX_FROM_ANSWERS * weight / (1 + weight)
        return 1 - (1 - self.code) * (1 - from_answers)

    def listings(self) -> list[list[Listing]]:
        """Return the files of each of the two programs, with the lines of shared code marked."""
        shared = self.index.shared(*self.positions)
        return [listings_of(each.work, each.lines_holding(shared)) for each in self.documents]


def find_pairs(
    assignment: str,
    works: Sequence[Work],
    starters: Sequence[Work],
    results: Sequence[SubmissionResult],
    warn: Callable[[str], None],
) -> list[Pair]:
    """Return the suspect pairs, unsorted. In `works`, the current class must come first."""
    documents = documents_of(works)
    index = _CodeIndex(documents, documents_of(starters))
    positions = {work.id: position for position, work in enumerate(works) if work.is_current}
    unoriginal = [id for id in positions if index.kept_shares[positions[id]] < _MIN_OWN_CODE]
    if unoriginal:
        ids = listed(unoriginal, 20)
        warn(f"These are almost wholly starter code, or code that most share: {ids}.")

    shares = {}
    for position in positions.values():
        closest = sorted(index.similarities(position, _MIN_CODE), key=lambda found: -found[1])
        for other, share in closest[:_MAX_FOR_EACH]:
            shares[_in_order(position, other)] = share

    answers = {}
    for (one_id, other_id), found in _shared_wrong_answers(results).items():
        if one_id not in positions or other_id not in positions:
            continue
        one, other = _in_order(positions[one_id], positions[other_id])
        answers[one, other] = found
        if (one, other) not in shares and len(found) >= _MIN_ANSWERS:
            shares[one, other] = dict(index.similarities(one, 0))[other]

    pairs = []
    for (one, other), share in shares.items():
        both = (documents[one], documents[other])
        found = answers.get((one, other), [])
        pairs.append(Pair(assignment, both, share, found, index, (one, other)))
    return pairs


def _in_order(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _shared_wrong_answers(results: Sequence[SubmissionResult]) -> dict[tuple[str, str], list[str]]:
    """Return the cases on which each pair prints the same rare wrong answer, by their sorted ids.

    We leave an answer out if a cause, even a tentative one, is named for any program that prints
    it. Students make known mistakes independently, and then they print the same thing.
    """
    printers = defaultdict(list)
    for result in results:
        for case in result.cases:
            if case.wrong_output:
                printers[case.id, case.wrong_output].append((result.id, case.cause))
    # In a small class, an answer that more than half print is not rare, unless that is just two.
    most = min(max(_MAX_HOLDERS, _RARE_SHARE * len(results)), max(2, len(results) // 2))
    pairs = defaultdict(list)
    for (case_id, _), holders in printers.items():
        if len(holders) <= most and all(cause.code == UNEXPLAINED for _, cause in holders):
            for pair in itertools.combinations(sorted(id for id, _ in holders), 2):
                pairs[pair].append(case_id)
    return pairs


class _CodeIndex:
    """Finds the documents that have each fingerprint, leaving out starter and common code.

    A document is known by its position in `documents`. A fingerprint is known by its id, which is
    its position in `_fingerprints`.
    """

    def __init__(self, documents: Sequence[Document], starters: Sequence[Document]) -> None:
        hashes = [np.unique(document.hashes) for document in documents]
        self._fingerprints, all_ids = np.unique(np.concatenate(hashes), return_inverse=True)
        self._ids = np.split(all_ids, np.cumsum([len(own) for own in hashes])[:-1])
        self._weights = self._weights_by_rarity(documents)
        for starter in starters:
            self._weights[np.isin(self._fingerprints, starter.hashes)] = 0

        self.kept_shares: list[float] = []
        """The share of each document that is neither starter code nor common code."""
        for position, ids in enumerate(self._ids):
            is_kept = self._weights[ids] > 0
            self.kept_shares.append(float(is_kept.mean()) if len(ids) else 1)
            self._ids[position] = ids[is_kept]

        # `_holders` lists the documents that have fingerprint 0, then those that have fingerprint
        # 1, and so on. Fingerprint f's part begins at `_starts[f]` and has `_counts[f]` entries.
        kept_ids = np.concatenate(self._ids)
        holders = np.repeat(np.arange(len(documents)), [len(ids) for ids in self._ids])
        self._holders = holders[np.argsort(kept_ids, kind="stable")]
        self._counts = np.bincount(kept_ids, minlength=len(self._fingerprints))
        self._starts = np.cumsum(self._counts) - self._counts
        totals = [self._weights[ids].sum() for ids in self._ids]
        self._totals = np.maximum(totals, _MIN_FINGERPRINTS * self._weights.max(initial=1e-9))

    def similarities(self, position: int, minimum: float) -> Iterator[tuple[int, float]]:
        """Yield each other document, with the share of the shorter that the two have in common.

        Shares below `minimum` are left out.
        """
        ids = self._ids[position]
        counts = self._counts[ids]
        # This joins the slices of _holders for all of `ids`, without a loop in Python.
        shifts = np.repeat(self._starts[ids] - (np.cumsum(counts) - counts), counts)
        holders = self._holders[shifts + np.arange(len(shifts))]
        shared = np.bincount(holders, np.repeat(self._weights[ids], counts), len(self._ids))
        shares = np.round(shared / np.minimum(self._totals, self._totals[position]), 6)
        for other in np.flatnonzero(shares >= minimum):
            if other != position:
                yield int(other), float(shares[other])

    def shared(self, one: int, other: int) -> Numbers:
        """Return the fingerprints that both documents have."""
        return self._fingerprints[np.intersect1d(self._ids[one], self._ids[other])]

    def _weights_by_rarity(self, documents: Sequence[Document]) -> NDArray[np.float64]:
        """Give rarer fingerprints more weight, and none to those that most of the class has."""
        current = []
        by_language = defaultdict(list)
        for position, document in enumerate(documents):
            if document.work.is_current:
                current.append(position)
                by_language[document.work.language].append(position)
        # A copy is in two programs, so being in two must weigh as much as being in one.
        counts = np.maximum(self._count_holders(current), 2)
        weights: NDArray[np.float64] = np.log1p(max(len(current), 2) / counts)

        languages = [group for group in by_language.values() if len(group) >= _MIN_IN_A_LANGUAGE]
        for group in [current, *languages]:
            counts = self._count_holders(group)
            weights[(counts >= _MIN_TO_BE_COMMON) & (counts > len(group) / 2)] = 0
        return weights

    def _count_holders(self, positions: list[int]) -> Numbers:
        """Count, for each fingerprint, how many of these documents have it."""
        ids = np.concatenate([self._ids[position] for position in positions])
        return np.bincount(ids, minlength=len(self._fingerprints))
