"""Measures how much code each pair of programs shares, through an index of fingerprints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from grader.similarity.documents import Document, Numbers

# A fingerprint in fewer programs is never common code: they could all be copies of each other.
_MIN_TO_BE_COMMON = 4
# A language with this many programs has its own common code, besides that of the whole class.
_MIN_IN_A_LANGUAGE = 10
# A shorter program counts as this long, so that sharing a few lines is not sharing most of it.
_MIN_FINGERPRINTS = 150


class CodeIndex:
    """An inverted index from fingerprints to documents, without starter code and common code.

    A document is known by its position in `documents`, and a fingerprint by its id, which is its
    position in `_fingerprints`.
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

        # The documents that hold fingerprint f are the _counts[f] of _holders from _starts[f] on.
        kept_ids = np.concatenate(self._ids)
        holders = np.repeat(np.arange(len(documents)), [len(ids) for ids in self._ids])
        self._holders = holders[np.argsort(kept_ids, kind="stable")]
        self._counts = np.bincount(kept_ids, minlength=len(self._fingerprints))
        self._starts = np.cumsum(self._counts) - self._counts
        totals = [self._weights[ids].sum() for ids in self._ids]
        self._totals = np.maximum(totals, _MIN_FINGERPRINTS * self._weights.max(initial=1e-9))

    def similarities(self, position: int, minimum: float) -> Iterator[tuple[int, float]]:
        """Yields each other document, with the share of the shorter that the two have in common.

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
        """Returns the fingerprints that both documents have."""
        return self._fingerprints[np.intersect1d(self._ids[one], self._ids[other])]

    def _weights_by_rarity(self, documents: Sequence[Document]) -> NDArray[np.float64]:
        """Gives rarer fingerprints more weight, and none to those that most of the class has."""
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
        """Counts, for each fingerprint, how many of these documents have it."""
        ids = np.concatenate([self._ids[position] for position in positions])
        return np.bincount(ids, minlength=len(self._fingerprints))
