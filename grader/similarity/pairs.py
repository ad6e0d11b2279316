"""Ranks the pairs of one assignment by both kinds of evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from grader.model.results import SubmissionResult
from grader.similarity.code_index import CodeIndex
from grader.similarity.documents import Document, Work, documents_of
from grader.similarity.wrong_answers import SharedAnswer, shared_wrong_answers
from grader.util.text import listed

MIN_CODE = 0.3
MAX_FOR_EACH = 20

_ALMOST_NOTHING = 0.1
_MIN_ANSWERS = 2
_MAX_FROM_ANSWERS = 0.5
_WEIGHT_OF_A_KNOWN_MISTAKE = 0.02
_WEIGHT_OF_AN_ODD_ANSWER = 0.25


@dataclass(frozen=True)
class Pair:
    assignment: str
    documents: tuple[Document, Document]
    code: float
    answers: list[SharedAnswer]
    index: CodeIndex = field(repr=False)
    places: tuple[int, int] = field(repr=False)

    @property
    def ids(self) -> tuple[str, str]:
        return self.documents[0].work.id, self.documents[1].work.id

    @property
    def score(self) -> float:
        """It orders the pairs, and is no probability. Answers add less and less."""
        weight = sum(
            _WEIGHT_OF_A_KNOWN_MISTAKE if answer.is_a_known_mistake else _WEIGHT_OF_AN_ODD_ANSWER
            for answer in self.answers
        )
        return 1 - (1 - self.code) * (1 - _MAX_FROM_ANSWERS * weight / (1 + weight))

    def matching_lines(self) -> list[set[int]]:
        shared = self.index.shared(*self.places)
        return [document.lines_holding(shared) for document in self.documents]


def find_pairs(
    assignment: str,
    works: Sequence[Work],
    starters: Sequence[Work],
    results: Sequence[SubmissionResult],
    warn: Callable[[str], None],
) -> list[Pair]:
    """The class's own works must come first."""
    documents = documents_of(works)
    index = CodeIndex(documents, documents_of(starters))
    current = {work.id: place for place, work in enumerate(works) if work.is_current}
    if hollow := [
        id for id, place in current.items() if index.kept_shares[place] < _ALMOST_NOTHING
    ]:
        warn(
            f"These are almost wholly starter code, or code that most share: {listed(hollow, 20)}."
        )
    shares = {}
    for place in current.values():
        closest = sorted(index.likenesses(place, MIN_CODE), key=lambda found: -found[1])
        for other, share in closest[:MAX_FOR_EACH]:
            shares[min(place, other), max(place, other)] = share
    answers = {
        (min(current[one], current[other]), max(current[one], current[other])): found
        for (one, other), found in shared_wrong_answers(results).items()
        if one in current and other in current
    }
    for (one, other), found in answers.items():
        if (one, other) not in shares and len(found) >= _MIN_ANSWERS:
            shares[one, other] = dict(index.likenesses(one, 0))[other]
    return [
        Pair(
            assignment,
            (documents[one], documents[other]),
            share,
            answers.get((one, other), []),
            index,
            (one, other),
        )
        for (one, other), share in shares.items()
    ]
