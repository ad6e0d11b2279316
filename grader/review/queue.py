"""Groups the class's open questions into a queue, so that one answer can settle many students."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from grader.model.cases import UNEXPLAINED
from grader.model.findings import Verdict
from grader.model.questions import WHOLE_ASSIGNMENT, Kind, Option, Proposal, Question
from grader.model.results import Status, SubmissionResult
from grader.util.hashing import digest
from grader.util.numbers import total

UNSETTLED = (Status.REVIEW, Status.ERROR)
"""The statuses of a submission whose mark is not final."""


class Asked(NamedTuple):
    """One question about one submission, or about a whole assignment if there is no result."""

    question: Question
    assignment: str | None
    result: SubmissionResult | None

    @property
    def id(self) -> str:
        return self.result.id if self.result else WHOLE_ASSIGNMENT

    @property
    def title(self) -> str:
        return self.result.title if self.result else "The whole assignment"

    @property
    def about(self) -> str:
        """Return the name of the work that an answer to it will be about."""
        return self.result.attempt if self.result else self.question.subject

    @property
    def key(self) -> str:
        """Return a key that is the same for all the questions that one answer can settle."""
        question = self.question
        return _key(self.assignment, question.kind, question.title, question.subject)


@functools.lru_cache(maxsize=1 << 14)
def _key(*parts: str | None) -> str:
    return digest(*parts)[:12]


@dataclass(frozen=True)
class Group:
    members: list[Asked]

    @property
    def first(self) -> Asked:
        return self.members[0]

    @property
    def is_for_the_assignment(self) -> bool:
        """Return True if one answer is given for everybody, and none for a single student."""
        return self.first.question.kind is Kind.ASSIGNMENT

    @functools.cached_property
    def points(self) -> Fraction:
        return total(asked.question.points for asked in self.members)

    @property
    def stamp(self) -> str:
        """Return a hash that shows whether a form was filled in for these very questions."""
        return digest([stamp_of(asked) for asked in self.members])[:12]


def stamp_of(asked: Asked) -> str:
    """Return a hash of the attempt, the cases and the decisions that a question is about."""
    proposals = [option.decisions for option in asked.question.options]
    return digest(asked.id, asked.about, proposals)[:12]


def queue(asked: Iterable[Asked]) -> list[Group]:
    """Return the groups with the costliest first, and those that hold up no mark last."""
    by_key: dict[str, list[Asked]] = defaultdict(list)
    for one in asked:
        by_key[one.key].append(one)
    groups = []
    offered_a_comment: set[tuple[str | None, str]] = set()
    for members in sorted(by_key.values(), key=len, reverse=True):
        if members[0].question.kind is Kind.SAME_OUTPUT:
            # Students who share one wrong output share several, and need only one comment.
            members = [one for one in members if (one.assignment, one.id) not in offered_a_comment]
            if len(members) < 2:
                continue
            offered_a_comment.update((one.assignment, one.id) for one in members)
        if any(one.result for one in members):
            # If students raise the assignment's question too, list them in place of its summary.
            members = [one for one in members if one.result]
        groups.append(Group(sorted(members, key=lambda one: -one.question.points)))
    return sorted(groups, key=lambda group: (group.first.question.kind.is_optional, -group.points))


def questions_about(result: SubmissionResult) -> list[Asked]:
    """Return a submission's open questions, with the app's own suggestions about it."""
    questions = [*_shared_outputs(result), *result.questions]
    if result.status is Status.INVALID and not any(item.reason for item in result.items):
        title = "Nothing could be marked"
        questions.append(
            Question("invalid", Kind.INVALID, title, result.findings, points=result.max_score)
        )
    if result.status is Status.ERROR:
        questions.append(_our_fault(result))
    return [Asked(question, result.assignment, result) for question in questions]


def _our_fault(result: SubmissionResult) -> Question:
    title, evidence, example = "It could not be read", result.findings, ""
    for case in result.cases:
        if case.verdict is Verdict.ERROR:
            title, evidence, example = "The grader failed", (case.cause,), case.id
            break
    return Question("error", Kind.ERROR, title, evidence, points=result.max_score, example=example)


def _shared_outputs(result: SubmissionResult) -> Iterator[Question]:
    """Offer to comment on each wrong output that has no certain cause, in case others share it."""
    if any(not comment.file for comment in result.comments):
        return
    comment = Option("comment", "Send this comment", (Proposal("comments", "", {}),))
    for case in result.cases:
        if not case.wrong_output or case.verdict is not Verdict.WRONG:
            continue
        cause = case.cause
        if cause.code == UNEXPLAINED or cause.tentative or not cause.advice:
            title = f"The same wrong output on {case.id}"
            yield Question(
                "same-output",
                Kind.SAME_OUTPUT,
                title,
                (cause,),
                (comment,),
                example=case.id,
                subject=case.wrong_output,
            )
