"""The queue: what needs a person, with the submissions that raise each question together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from grader.marking.staleness import STALE_OVERRIDE
from grader.model.cases import UNEXPLAINED
from grader.model.findings import Finding, Verdict
from grader.model.results import Owner, Status, SubmissionResult
from grader.reports.causes import causes_of
from grader.scoring.cases import CANNOT_PASS, LATER_QUESTION, QUESTION
from grader.scoring.failures import MISSING_MODULE
from grader.scoring.hand_marking import UNMARKED_ITEM
from grader.scoring.timeliness import ABSENT_ATTEMPT, LATE_FLAG, UNCLEAR_TIME
from grader.scoring.zeros import UNCONFIRMED_ZERO
from grader.util.hashing import digest
from grader.util.numbers import total


class Kind(StrEnum):
    ERROR = "error"
    ZERO = "zero"
    MODULE = "module"
    DOUBT = "doubt"
    UPLOAD = "upload"
    LATE = "late"
    STALE = "stale"
    ITEM = "item"
    INVALID = "invalid"
    SAME_OUTPUT = "same-output"

    @property
    def is_settled_by_a_review(self) -> bool:
        """One `review` decision answers every such question about a submission."""
        return self in (Kind.ZERO, Kind.MODULE, Kind.DOUBT, Kind.UPLOAD)

    @property
    def is_optional(self) -> bool:
        """Whether the marks can be imported with no answer to it."""
        return self in (Kind.INVALID, Kind.SAME_OUTPUT)


@dataclass(frozen=True)
class Question:
    assignment: str
    kind: Kind
    title: str
    subject: str = ""
    """The item, the code or the output that it is about."""

    @property
    def key(self) -> str:
        return digest(self.assignment, self.kind, self.title, self.subject)[:12]


class Asked(NamedTuple):
    """A question about one submission."""

    question: Question
    result: SubmissionResult
    points: Fraction
    """The most that the answer can change its mark by."""
    evidence: tuple[Finding, ...] = ()
    case_id: str = ""


@dataclass
class Group:
    question: Question
    members: list[Asked] = field(default_factory=list)

    @property
    def points(self) -> Fraction:
        return total(asked.points for asked in self.members)


# A late submission usually loses this share at most.
_LATE_SHARE = Fraction(15, 100)
_LATE_TITLES = {
    LATE_FLAG: "Flagged as late, with no time",
    UNCLEAR_TIME: "The time or the due date is unclear",
    ABSENT_ATTEMPT: "Past the cut-off, with an earlier attempt that was not downloaded",
}
_STALE_TITLES = {
    STALE_OVERRIDE: "Changed since it was decided",
    LATER_QUESTION: "A new question since it was decided",
}


def queue(asked: Iterable[Asked]) -> list[Group]:
    """The costliest first. Those that hold up no mark come last."""
    by_question: dict[Question, list[Asked]] = defaultdict(list)
    for one in asked:
        by_question[one.question].append(one)
    groups = []
    seen: set[Owner] = set()
    for question, members in sorted(by_question.items(), key=lambda pair: -len(pair[1])):
        if question.kind is Kind.SAME_OUTPUT:
            # Students who share one wrong output share several, and need only one comment.
            members = [one for one in members if one.result.owner not in seen]
            if len(members) < 2:
                continue
            seen.update(one.result.owner for one in members)
        groups.append(Group(question, sorted(members, key=lambda one: -one.points)))
    return sorted(groups, key=lambda g: (g.question.kind.is_optional, -g.points))


def questions_about(result: SubmissionResult) -> list[Asked]:
    asked = list(_shared_outputs(result))
    if result.status is Status.INVALID and not any(item.reason for item in result.items):
        question = Question(result.assignment or "", Kind.INVALID, "Nothing could be marked")
        asked.append(Asked(question, result, result.max_score, result.findings))
    if result.status in (Status.REVIEW, Status.ERROR):
        asked += _with_each_others_evidence([*_about_cases(result), *_about_findings(result)])
        for item in result.items:
            if item.score is None:
                question = Question(
                    result.assignment or "", Kind.ITEM, f"Mark {item.name}", item.name
                )
                asked.append(Asked(question, result, item.max_score))
    return asked


def _with_each_others_evidence(asked: list[Asked]) -> list[Asked]:
    """The marker must see all that one answer may settle."""
    joint = [one for one in asked if one.question.kind.is_settled_by_a_review]
    completed = []
    for one in asked:
        for other in joint if one in joint else ():
            if other.question != one.question:
                message = f"Your answer applies to this too: {other.evidence[0].message}"
                note = Finding("also", message, other.evidence[0].detail)
                one = one._replace(evidence=(*one.evidence, note))
        completed.append(one)
    return completed


def _about_cases(result: SubmissionResult) -> Iterator[Asked]:
    for cause in causes_of(result):
        if not cause.cases or cause.verdict not in (Verdict.REVIEW, Verdict.ERROR):
            continue
        example = cause.cases[0]
        if cause.verdict is Verdict.ERROR:
            kind, title = Kind.ERROR, "The grader failed"
        elif cause.code == MISSING_MODULE:
            kind, title = Kind.MODULE, example.cause.message.removesuffix(example.cause.advice)
        else:
            kind, title = Kind.DOUBT, f"A doubt about some cases ({cause.code})"
        question = Question(result.assignment or "", kind, title.strip(), cause.code)
        yield Asked(question, result, cause.points_lost, (example.cause,), example.id)


def _about_findings(result: SubmissionResult) -> Iterator[Asked]:
    assignment, score = result.assignment or "", result.score or Fraction(0)
    of_cases = result.max_score - total(item.max_score for item in result.items)
    for finding in result.findings:
        is_waiting = finding.needs_a_person or not (result.assignment and result.score is not None)
        if not is_waiting or finding.code in (UNMARKED_ITEM, QUESTION, CANNOT_PASS):
            continue
        # A finding's detail tells a marker what to write in a file, which is done for them here.
        evidence = (Finding(finding.code, finding.message),)
        if finding.code == UNCONFIRMED_ZERO:
            example = max(causes_of(result), key=lambda cause: len(cause.cases)).cases[0]
            question = Question(assignment, Kind.ZERO, "Zeros to confirm or repair")
            yield Asked(question, result, of_cases, example.findings[:2], example.id)
        elif finding.code in _LATE_TITLES:
            question = Question(assignment, Kind.LATE, _LATE_TITLES[finding.code])
            at_stake = score * _LATE_SHARE if finding.code == LATE_FLAG else of_cases
            yield Asked(question, result, at_stake, evidence)
        elif finding.code in _STALE_TITLES:
            question = Question(assignment, Kind.STALE, _STALE_TITLES[finding.code], finding.code)
            yield Asked(question, result, score, (finding,))
        elif not result.assignment or (result.status is Status.ERROR and not result.cases):
            yield Asked(
                Question(assignment, Kind.ERROR, "It could not be read"), result, of_cases, evidence
            )
        elif finding.needs_a_person:
            question = Question(
                assignment,
                Kind.UPLOAD,
                f"A question about the upload ({finding.code})",
                finding.code,
            )
            yield Asked(question, result, of_cases, evidence)


def _shared_outputs(result: SubmissionResult) -> Iterator[Asked]:
    if any(not comment.file for comment in result.comments):
        return
    for case in result.cases:
        if case.wrong_output and case.verdict is Verdict.WRONG:
            cause = case.cause
            if cause.code == UNEXPLAINED or cause.tentative or not cause.advice:
                title = f"The same wrong output on {case.id}"
                question = Question(
                    result.assignment or "", Kind.SAME_OUTPUT, title, case.wrong_output
                )
                yield Asked(question, result, Fraction(0), (cause,), case.id)
