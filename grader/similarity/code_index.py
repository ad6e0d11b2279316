"""Finds pairs that share code, through an index of fingerprints."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from grader.similarity.documents import Document, Numbers

# Below this many, "most of the class" could be a pair of copies and one more.
_MIN_TO_BE_COMMON = 4
_MIN_IN_A_LANGUAGE = 10
# A few lines of a program that is nearly empty prove nothing.
_MIN_FINGERPRINTS = 150


class CodeIndex:
    def __init__(self, documents: Sequence[Document], starters: Sequence[Document]) -> None:
        own = [np.unique(document.hashes) for document in documents]
        self._fingerprints, every = np.unique(np.concatenate(own), return_inverse=True)
        self._own = np.split(every, np.cumsum([len(hashes) for hashes in own])[:-1])
        self._weights = self._rarity(documents)
        for starter in starters:
            self._weights[np.isin(self._fingerprints, starter.hashes)] = 0
        self.kept_shares = [
            (self._weights[numbers] > 0).mean() if len(numbers) else 1 for numbers in self._own
        ]
        self._own = [numbers[self._weights[numbers] > 0] for numbers in self._own]

        counted = np.concatenate(self._own)
        holders = np.repeat(np.arange(len(documents)), [len(numbers) for numbers in self._own])
        self._holders = holders[np.argsort(counted, kind="stable")]
        self._counts = np.bincount(counted, minlength=len(self._fingerprints))
        self._starts = np.cumsum(self._counts) - self._counts
        masses = [self._weights[numbers].sum() for numbers in self._own]
        self._masses = np.maximum(masses, _MIN_FINGERPRINTS * self._weights.max(initial=1e-9))

    def likenesses(self, index: int, least: float) -> Iterator[tuple[int, float]]:
        """Each other document, with the share of the shorter one that the two have in common."""
        numbers = self._own[index]
        counts = self._counts[numbers]
        places = np.repeat(self._starts[numbers] - (np.cumsum(counts) - counts), counts)
        holders = self._holders[places + np.arange(len(places))]
        shared = np.bincount(holders, np.repeat(self._weights[numbers], counts), len(self._own))
        shares = np.round(shared / np.minimum(self._masses, self._masses[index]), 6)
        return ((int(i), float(shares[i])) for i in np.flatnonzero(shares >= least) if i != index)

    def shared(self, one: int, other: int) -> Numbers:
        return self._fingerprints[np.intersect1d(self._own[one], self._own[other])]

    def _rarity(
        self, documents: Sequence[Document]
    ) -> "np.ndarray[tuple[int], np.dtype[np.float64]]":
        """What most of the class has weighs nothing, and what few have weighs most."""
        current = [index for index, document in enumerate(documents) if document.work.is_current]
        holders = self._holders_among(current)
        # Being shared is what is looked for, so two holders weigh as much as one.
        weights = np.log1p(max(len(current), 2) / np.maximum(holders, 2))
        groups = [current] + [
            [index for index in current if documents[index].work.language == language]
            for language, size in Counter(documents[i].work.language for i in current).items()
            if size >= _MIN_IN_A_LANGUAGE
        ]
        for group in groups:
            holders = self._holders_among(group)
            weights[(holders >= _MIN_TO_BE_COMMON) & (2 * holders > len(group))] = 0
        return weights

    def _holders_among(self, group: list[int]) -> Numbers:
        numbers = np.concatenate([self._own[index] for index in group])
        return np.bincount(numbers, minlength=len(self._fingerprints))
