"""Finds the pairs of programs that share unusual code or rare wrong answers, and groups them.

Start at `find_pairs`.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from grader.model.cases import UNEXPLAINED
from grader.model.results import SubmissionResult
from grader.similarity.details import details_of
from grader.similarity.matching import Comparison, Match
from grader.similarity.works import Listing, Work, listings_of
from grader.util.text import listed

# This many rare wrong answers list a pair, whatever its code.
_MIN_ANSWERS = 2
_MAX_FROM_ANSWERS = 0.5
_WEIGHT_OF_A_RARE_ANSWER = 0.25
# A wrong answer is rare if at most this share of the class prints it, or this many programs.
_RARE_SHARE = 0.01
_MAX_HOLDERS = 3

# We warn about a program if less than this share of it is left to compare.
_MIN_OWN_CODE = 0.1
# Code can be copied between these languages almost unchanged, so they are compared as one.
_FAMILIES = {"cpp": "c"}


@dataclass(frozen=True)
class Pair:
    """Two programs that may have been copied, with the evidence."""

    assignment: str
    works: tuple[Work, Work]
    code: float = 0
    """The share of the shorter program that is in both."""
    match: Match | None = None
    """The evidence from the code, or None if that alone would not list the pair."""
    answers: Sequence[str] = ()
    """The cases on which both print the same rare wrong answer, with no known cause."""
    comparison: Comparison | None = field(default=None, repr=False)
    """The comparison of all the programs in their language, or None if their languages differ."""

    @property
    def ids(self) -> tuple[str, str]:
        return self.works[0].id, self.works[1].id

    @property
    def is_identical(self) -> bool:
        return self.works[0].text == self.works[1].text

    @property
    def score(self) -> float:
        """Return a number from 0 to 1 to rank the pairs by. It is not a probability."""
        # Identical programs are listed even if their details are too ordinary to be enough.
        strength = max(1, self.match.strength) if self.match else 0
        from_code = strength / (1 + strength)
        weight = _WEIGHT_OF_A_RARE_ANSWER * len(self.answers)
        # Each further answer adds less than the one before.
        from_answers = _MAX_FROM_ANSWERS * weight / (1 + weight)
        return 1 - (1 - from_code) * (1 - from_answers)

    @property
    def rank(self) -> tuple[float, int, tuple[str, str]]:
        """Return a key that sorts the likeliest pair first."""
        return -round(self.score, 6), -len(self.answers), self.ids

    def listings(self) -> list[list[Listing]]:
        """Return the files of each of the two programs, with the shared lines marked."""
        if not self.comparison:
            return [listings_of(work, (), ()) for work in self.works]
        both = [details_of(work.text, work.language) for work in self.works]
        first, second = ({detail.key for detail in itertools.chain(*own)} for own in both)
        most_holders = self.match.evidence.most_holders if self.match else 0
        shared_keys, unusual_keys = set(), set()
        for key in first & second:
            if count := self.comparison.holder_count(key):
                shared_keys.add(key)
                if count <= most_holders:
                    unusual_keys.add(key)

        listings = []
        for work, details in zip(self.works, both, strict=True):
            shared = [detail for detail in details.statements if detail.key in shared_keys]
            unusual = [detail for detail in itertools.chain(*details) if detail.key in unusual_keys]
            listings.append(
                listings_of(work, work.lines_holding(shared), work.lines_holding(unusual))
            )
        return listings


@dataclass
class Group:
    """Programs that are joined by listed pairs, directly or through each other."""

    assignment: str
    works: list[Work] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    """All its pairs, the likeliest first."""
    links: list[Pair] = field(default_factory=list)
    """The fewest and likeliest pairs that are enough to join all its programs."""


def find_pairs(
    assignment: str,
    works: Sequence[Work],
    starters: Sequence[Work],
    results: Sequence[SubmissionResult],
    warn: Callable[[str], None],
) -> list[Pair]:
    """Return the suspect pairs, unsorted. In `works`, the current class must come first."""
    # What is ordinary in a language would look unusual among programs in other languages.
    by_family = defaultdict(list)
    for work in works:
        by_family[_family_of(work)].append(work)

    pairs = []
    places: dict[str, tuple[Comparison, int]] = {}
    for family, members in by_family.items():
        if not members[0].is_current:
            continue
        comparison = Comparison(members, [work for work in starters if _family_of(work) == family])
        for position, work in enumerate(members):
            if work.is_current:
                places[work.id] = comparison, position
        for match in comparison.matches():
            pair = _pair_in(assignment, comparison, match.source, match.other)
            pairs.append(replace(pair, match=match))

    paired = {id for pair in pairs for id in pair.ids}
    unoriginal = []
    for id, (comparison, position) in places.items():
        if id not in paired and comparison.uncommon_share(position) < _MIN_OWN_CODE:
            unoriginal.append(id)
    if unoriginal:
        warn(
            "These programs are almost wholly starter code, or code that most of the class has, so "
            f"a copy among them could be missed: {listed(unoriginal, 20)}."
        )
    return _with_shared_answers(assignment, pairs, places, results)


def groups_of(pairs: Sequence[Pair]) -> list[Group]:
    """Join the pairs that have a program in common. The group with the likeliest pair is first."""
    ranked = sorted(pairs, key=lambda pair: pair.rank)
    # Each program points to another in its group, and one of them, the leader, to itself.
    pointers: dict[tuple[str, str], tuple[str, str]] = {}

    def leader_of(pair: Pair, side: int) -> tuple[str, str]:
        key = pair.assignment, pair.ids[side]
        while pointers.setdefault(key, key) != key:
            pointers[key] = pointers[pointers[key]]
            key = pointers[key]
        return key

    are_links = []
    for pair in ranked:
        first, second = leader_of(pair, 0), leader_of(pair, 1)
        pointers[second] = first
        are_links.append(first != second)

    groups: dict[tuple[str, str], Group] = {}
    for pair, is_link in zip(ranked, are_links, strict=True):
        group = groups.setdefault(leader_of(pair, 0), Group(pair.assignment))
        group.pairs.append(pair)
        if is_link:
            group.links.append(pair)
    for group in groups.values():
        works = {work.id: work for pair in group.links for work in pair.works}
        group.works = sorted(works.values(), key=lambda work: (not work.is_current, work.id))
    return list(groups.values())


def _family_of(work: Work) -> str:
    return _FAMILIES.get(work.language, work.language)


def _pair_in(assignment: str, comparison: Comparison, one: int, other: int) -> Pair:
    works = comparison.works[min(one, other)], comparison.works[max(one, other)]
    return Pair(assignment, works, comparison.shared_code(one, other), comparison=comparison)


def _with_shared_answers(
    assignment: str,
    pairs: list[Pair],
    places: dict[str, tuple[Comparison, int]],
    results: Sequence[SubmissionResult],
) -> list[Pair]:
    """Add rare wrong answers to the pairs that have them, and add the pairs that have enough."""
    by_ids = {frozenset(pair.ids): pair for pair in pairs}
    for ids, answers in _shared_wrong_answers(results).items():
        pair = by_ids.get(frozenset(ids))
        if not pair and len(answers) >= _MIN_ANSWERS and all(id in places for id in ids):
            (comparison, one), (other_comparison, other) = places[ids[0]], places[ids[1]]
            if comparison is other_comparison:
                pair = _pair_in(assignment, comparison, one, other)
            else:
                pair = Pair(assignment, (comparison.works[one], other_comparison.works[other]))
        if pair:
            by_ids[frozenset(ids)] = replace(pair, answers=answers)
    return list(by_ids.values())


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
