"""Finds and scores the pairs of programs that share code or rare wrong answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from grader.model.results import SubmissionResult
from grader.similarity.code_index import CodeIndex
from grader.similarity.documents import Document, Work, documents_of
from grader.similarity.listing import Listing, listings_of
from grader.similarity.wrong_answers import shared_wrong_answers
from grader.util.text import listed

MIN_CODE = 0.3
MAX_FOR_EACH = 20

_MIN_OWN_CODE = 0.1
_MIN_ANSWERS = 2
_MAX_FROM_ANSWERS = 0.5
_WEIGHT_OF_A_RARE_ANSWER = 0.25


@dataclass(frozen=True)
class Pair:
    assignment: str
    documents: tuple[Document, Document]
    code: float
    """The share of the shorter program that both have."""
    answers: list[str]
    """The cases on which both print the same rare wrong answer, with no known cause."""
    index: CodeIndex = field(repr=False)
    positions: tuple[int, int] = field(repr=False)

    @property
    def ids(self) -> tuple[str, str]:
        return self.documents[0].work.id, self.documents[1].work.id

    @property
    def score(self) -> float:
        """A number from 0 to 1 to sort the pairs by. It is not a probability."""
        weight = _WEIGHT_OF_A_RARE_ANSWER * len(self.answers)
        # Each further answer adds less than the one before.
        from_answers = _MAX_FROM_ANSWERS * weight / (1 + weight)
        return 1 - (1 - self.code) * (1 - from_answers)

    def listings(self) -> list[list[Listing]]:
        """Returns the files of each of the two programs, with the lines of shared code marked."""
        shared = self.index.shared(*self.positions)
        return [listings_of(each.work, each.lines_holding(shared)) for each in self.documents]


def find_pairs(
    assignment: str,
    works: Sequence[Work],
    starters: Sequence[Work],
    results: Sequence[SubmissionResult],
    warn: Callable[[str], None],
) -> list[Pair]:
    """Returns the suspect pairs, unsorted. In `works`, the current class must come first."""
    documents = documents_of(works)
    index = CodeIndex(documents, documents_of(starters))
    positions = {work.id: position for position, work in enumerate(works) if work.is_current}
    unoriginal = [id for id in positions if index.kept_shares[positions[id]] < _MIN_OWN_CODE]
    if unoriginal:
        ids = listed(unoriginal, 20)
        warn(f"These are almost wholly starter code, or code that most share: {ids}.")

    shares = {}
    for position in positions.values():
        closest = sorted(index.similarities(position, MIN_CODE), key=lambda found: -found[1])
        for other, share in closest[:MAX_FOR_EACH]:
            shares[_in_order(position, other)] = share

    answers = {}
    for (one_id, other_id), found in shared_wrong_answers(results).items():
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
