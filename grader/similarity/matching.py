"""Indexes the details of the programs in one language, and finds the pairs with enough evidence.

Start at `Comparison.matches`.
"""

import itertools
import math
import statistics
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from grader.runner.pool import usable_cores
from grader.similarity.details import details_of
from grader.similarity.evidence import (
    Evidence,
    Tally,
    evidence_needed,
    most_if_uncommon,
    most_in_a_ring,
    strongest_evidence,
)
from grader.similarity.works import Work

# With fewer students than this, one pair of copies could decide what is typical of the class.
_MIN_FOR_A_TYPICAL_MATCH = 5

# Identical files are listed if they have this many statements, and this share of those is uncommon.
# Honest students do write the same few lines, and some hand in the starter code unchanged.
_MIN_IDENTICAL_STATEMENTS = 8
_MIN_IDENTICAL_UNCOMMON = 0.25

# These keep a large class quick. Each program is compared in full with only a few candidates, the
# search for those looks at only so many holders of details, and only some sizes of ring are tried.
_MAX_CANDIDATES = 10
_MAX_HOLDERS_SEARCHED = 5000
_STEP_BETWEEN_RING_SIZES = 1.3
_MIN_WORKS_FOR_A_POOL = 20


class Match(NamedTuple):
    """Two programs, by their positions, with the evidence that they have and that they need."""

    source: int
    """The program whose details were looked for in the other. It may be the copy."""
    other: int
    evidence: Evidence
    needed: float

    @property
    def strength(self) -> float:
        """Return the evidence as a multiple of what is needed."""
        return self.evidence.amount / self.needed


class _Profile(NamedTuple):
    """The ids of one program's details, without those of the starter code."""

    statements: tuple[int, ...]
    literals: tuple[int, ...]
    names: tuple[int, ...]
    comments: tuple[int, ...]


class Comparison:
    """Compares programs that are in one language. Each is known by its position in `works`."""

    def __init__(self, works: Sequence[Work], starters: Sequence[Work]) -> None:
        self.works = works
        self._current = {position for position, work in enumerate(works) if work.is_current}
        self._starter_keys: set[str] = set()
        for kinds in _keys_of_each(starters):
            self._starter_keys.update(*kinds)

        self._ids: dict[str, int] = {}
        self._profiles: list[_Profile] = []
        self._statement_counts: list[int] = []
        for kinds in _keys_of_each(works):
            self._profiles.append(_Profile(*map(self._ids_of, kinds)))
            self._statement_counts.append(len(kinds[0]))

        # These two lists are indexed by a detail's id.
        self._holders: list[list[int]] = [[] for _ in self._ids]
        for position, profile in enumerate(self._profiles):
            for id in itertools.chain(*profile):
                self._holders[id].append(position)
        self._counts = self._rounded_holder_counts()

        self._tallies = [list(map(self._tally, profile)) for profile in self._profiles]

    def matches(self) -> list[Match]:
        """Return the pairs that have enough evidence to be listed, and those that are identical."""
        identical = self._identical_pairs()
        candidates = sorted(self._candidate_pairs() | identical)
        # Honest programs share more with a few others than with just one. So we judge the evidence
        # for a lone pair and the evidence for a ring apart, each against what is typical of it.
        as_pairs = self._judge(candidates, largest_ring=2)
        as_rings = self._judge(candidates, largest_ring=most_in_a_ring(len(self.works)))
        matches = []
        for pair, as_pair, as_ring in zip(candidates, as_pairs, as_rings, strict=True):
            match = as_ring if as_ring.strength > as_pair.strength else as_pair
            if match.strength >= 1 or pair in identical:
                matches.append(match)
        return matches

    def shared_code(self, one: int, other: int) -> float:
        """Return the share of the shorter program that both have. Rare details weigh most."""
        shared = self._size_by_rarity(self._shared_tallies(one, other))
        shorter = min(self._size_by_rarity(self._tallies[each]) for each in (one, other))
        return shared / shorter if shorter else 0

    def uncommon_share(self, position: int) -> float:
        """Return the share of a program that is neither starter code nor in most of the class."""
        most = most_if_uncommon(len(self.works))
        uncommon = sum(self._counts[id] <= most for id in self._profiles[position].statements)
        size = self._statement_counts[position]
        return uncommon / size if size else 1

    def holder_count(self, key: str) -> int | None:
        """Return about how many programs have this detail, or None if it is starter code."""
        return None if key in self._starter_keys else self._counts[self._ids[key]]

    # Counting the details

    def _ids_of(self, keys: Iterable[str]) -> tuple[int, ...]:
        own_keys = [key for key in keys if key not in self._starter_keys]
        return tuple([self._ids.setdefault(key, len(self._ids)) for key in own_keys])

    def _rounded_holder_counts(self) -> list[int]:
        """Count the programs that have each detail, rounding up to a size of ring that we try."""
        programs, students = len(self.works), len(self._current)
        sizes = _ring_sizes(programs)
        most = most_if_uncommon(students)
        counts = []
        for holders in self._holders:
            count = len(holders)
            # What most of this class has is common, even if larger past classes lack it.
            if count > most and (in_class := len(self._current.intersection(holders))) > most:
                count = max(count, programs * in_class // students)
            counts.append(sizes[bisect_left(sizes, count)])
        return counts

    def _tally(self, ids: Iterable[int]) -> Tally:
        return Counter(map(self._counts.__getitem__, ids))

    def _shared_tallies(self, one: int, other: int) -> list[Tally]:
        """Tally the details of each kind that both programs have."""
        kinds = zip(self._profiles[one], self._profiles[other], strict=True)
        return [self._tally(set(first).intersection(second)) for first, second in kinds]

    def _size_by_rarity(self, tallies: list[Tally]) -> float:
        """Add up the statements and literals, with each counting for more the rarer it is."""
        statements, literals, _, _ = tallies
        weights = []
        for count, number in (statements + literals).items():
            weights.append(number * math.log1p(len(self.works) / count))
        return math.fsum(weights)

    # Weighing the pairs

    def _identical_pairs(self) -> set[tuple[int, int]]:
        """Pair each program with the first that has the same text, spaces and comments included."""
        by_text = defaultdict(list)
        for position, work in enumerate(self.works):
            by_text[work.text].append(position)
        pairs: set[tuple[int, int]] = set()
        for first, *others in by_text.values():
            is_long = len(self._profiles[first].statements) >= _MIN_IDENTICAL_STATEMENTS
            is_unusual = self.uncommon_share(first) >= _MIN_IDENTICAL_UNCOMMON
            if first in self._current and is_long and is_unusual:
                pairs.update((first, other) for other in others)
        return pairs

    def _candidate_pairs(self) -> set[tuple[int, int]]:
        pairs = set()
        for position in range(len(self.works)):
            for other in self._candidates_for(position):
                pairs.add((min(position, other), max(position, other)))
        return pairs

    def _candidates_for(self, position: int) -> list[int]:
        """Return the few programs that have the most of this one's rarest code."""
        profile = self._profiles[position]
        code = sorted(profile.statements + profile.literals, key=self._counts.__getitem__)
        votes: Counter[int] = Counter()
        closest: list[int] = []
        searched = 0
        # The leader is noted after each degree of rarity, or ordinary details would outvote it.
        for _, ids in itertools.groupby(code, key=self._counts.__getitem__):
            for id in ids:
                if searched < _MAX_HOLDERS_SEARCHED:
                    votes.update(self._holders[id])
                    searched += len(self._holders[id])
            if len(set(closest)) < _MAX_CANDIDATES // 2:
                closest += self._most_voted(position, votes)[:1]
        closest += self._most_voted(position, votes)
        return list(dict.fromkeys(closest))[:_MAX_CANDIDATES]

    def _most_voted(self, position: int, votes: Counter[int]) -> list[int]:
        """Rank the programs that this one can be paired with. Two past programs are not a pair."""
        del votes[position]
        others = votes.keys() if position in self._current else votes.keys() & self._current
        return sorted(others, key=votes.__getitem__, reverse=True)

    def _judge(self, pairs: list[tuple[int, int]], largest_ring: int) -> list[Match]:
        """Return the evidence that each pair has, with the evidence that it needs in this class."""
        weighed = [self._weigh(one, other, largest_ring) for one, other in pairs]
        closest = [0.0] * len(self.works)
        for source, other, evidence in weighed:
            for position in (source, other):
                closest[position] = max(closest[position], evidence.amount)
        typical = 0.0
        if len(self._current) >= _MIN_FOR_A_TYPICAL_MATCH:
            typical = statistics.median(closest[position] for position in self._current)

        matches = []
        for source, other, evidence in weighed:
            needed = evidence_needed(evidence, typical, len(self.works))
            matches.append(Match(source, other, evidence, needed))
        return matches

    def _weigh(self, one: int, other: int, largest_ring: int) -> tuple[int, int, Evidence]:
        """Look for each program's details in the other, and return the stronger direction."""
        shared, programs = self._shared_tallies(one, other), len(self.works)
        forwards = strongest_evidence(self._tallies[one], shared, programs, largest_ring)
        backwards = strongest_evidence(self._tallies[other], shared, programs, largest_ring)
        if backwards.amount > forwards.amount:
            return other, one, backwards
        return one, other, forwards


def _ring_sizes(programs: int) -> list[int]:
    """Return the sizes of ring to try, in order. The last is at least the number of programs."""
    sizes = {most_if_uncommon(programs), most_in_a_ring(programs), max(2, programs)}
    size = 2
    while size < programs:
        sizes.add(size)
        size = max(size + 1, int(size * _STEP_BETWEEN_RING_SIZES))
    return sorted(sizes)


def _keys_of_each(works: Sequence[Work]) -> Iterator[list[list[str]]]:
    """Yield the keys of each program's details, using all the cores if there are many programs."""
    texts = [work.text for work in works]
    languages = [work.language for work in works]
    if len(works) < _MIN_WORKS_FOR_A_POOL:
        yield from map(_keys_of, texts, languages)
    else:
        with ProcessPoolExecutor(usable_cores()) as pool:
            yield from pool.map(_keys_of, texts, languages, chunksize=8)


def _keys_of(text: str, language: str) -> list[list[str]]:
    """Return the distinct keys of a program's details of each kind."""
    kinds = details_of(text, language)
    return [list(dict.fromkeys([detail.key for detail in details])) for details in kinds]
