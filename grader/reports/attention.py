"""What the marker should look at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grader.intake.submission import PackagingIssue
from grader.model.findings import Finding, Verdict
from grader.model.results import Status, SubmissionResult
from grader.reports.causes import causes_of
from grader.scoring.cases import WHAT_TO_WRITE
from grader.scoring.failures import TOOLCHAIN_DOUBTS
from grader.scoring.timeliness import FLAG_OVERRULED, PAST_CUT_OFF
from grader.scoring.zeros import UNCONFIRMED_ZERO
from grader.util.text import counted

_WORTH_A_LOOK = (PAST_CUT_OFF, FLAG_OVERRULED)
_ALMOST_EVERYONE = 0.8
_MIN_STUDENTS = 4


@dataclass(frozen=True)
class Concern:
    message: str
    detail: tuple[str, ...]


def concerns(result: SubmissionResult) -> list[Concern]:
    """Why a submission is not simply marked, or why its mark is worth a look."""
    is_unmarked = result.status is not Status.MARKED and not result.cases
    own = [f for f in result.findings if f.needs_a_person or is_unmarked or f.code in _WORTH_A_LOOK]
    if result.score is not None and result.score < result.max_score:
        # The version that was passed over may be the better one.
        own += [
            f for f in result.findings if f.code == PackagingIssue.OTHER_PROGRAM and f not in own
        ]
    found = [Concern(finding.message, finding.detail) for finding in own]
    if any(finding.code == UNCONFIRMED_ZERO for finding in own):
        # The commonest failure is the evidence.
        case = max(causes_of(result), key=lambda cause: len(cause.cases)).cases[0]
        found += [Concern(finding.message, finding.detail) for finding in case.findings[:2]]
    for cause in causes_of(result) if result.status is not Status.MARKED else ():
        if cause.verdict in (Verdict.REVIEW, Verdict.ERROR):
            example: Finding = cause.cases[0].cause
            where = f"{counted(len(cause.cases), 'case')}, such as {cause.cases[0].id}"
            how = "To settle it: review: {verdict: pass or fail, reason: …}"
            if example.code in TOOLCHAIN_DOUBTS:
                how = WHAT_TO_WRITE
            detail = (*example.detail, how) if cause.verdict is Verdict.REVIEW else example.detail
            found.append(Concern(f"{where}: {example.message}", detail))
    return found


def failed_by_almost_everyone(results: Sequence[SubmissionResult]) -> list[tuple[str, int, int]]:
    """Each such case, how many failed it, and of how many. It may be the case that is at fault."""
    working = [r for r in results if any(case.verdict.has_right_logic for case in r.cases)]
    failures = Counter(c.id for r in working for c in r.cases if not c.verdict.has_right_logic)
    return [
        (id, number, len(working))
        for id, number in failures.most_common()
        if len(working) >= _MIN_STUDENTS and number >= _ALMOST_EVERYONE * len(working)
    ]
