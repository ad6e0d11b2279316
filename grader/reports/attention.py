"""Picks out the submissions and the cases that the marker should look at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.intake.cohort import ATTEMPT_TOO_LATE
from grader.model.findings import Finding, Verdict
from grader.model.questions import UNCONFIRMED_ZERO, Kind
from grader.model.results import Status, SubmissionResult
from grader.reports.causes import Cause, case_tallies, causes_of
from grader.reports.voice import finding_for_marker
from grader.scoring.failures import NEWER_VERSION, TOOLCHAIN_DOUBTS
from grader.scoring.program_runs import VARIES_ON_A_HIDDEN_CASE
from grader.scoring.questions import WHAT_TO_WRITE
from grader.scoring.second_tries import VARIES
from grader.scoring.submissions import UNMARKED_ITEM
from grader.scoring.timeliness import FLAG_OVERRULED, PAST_CUT_OFF
from grader.util.text import counted

_ALWAYS_SHOWN = (PAST_CUT_OFF, FLAG_OVERRULED, ATTEMPT_TOO_LATE, VARIES, VARIES_ON_A_HIDDEN_CASE)
_STATUSES_BY_URGENCY = (Status.ERROR, Status.REVIEW, Status.INVALID, Status.MARKED)
_ALMOST_EVERYONE = 0.8
_MIN_STUDENTS = 4


@dataclass(frozen=True)
class Concern:
    message: str
    detail: tuple[str, ...]


def concerns(result: SubmissionResult) -> list[Concern]:
    """Return the reasons why a submission is not marked, or why its mark should be checked."""
    findings = _findings_to_show(result)
    if any(finding.code == UNCONFIRMED_ZERO for finding in findings):
        # Show the commonest failure as evidence for the zero.
        commonest = max(causes_of(result), key=lambda cause: len(cause.cases))
        findings += commonest.cases[0].findings[:2]
        findings += [finding for finding in result.findings if finding.code == NEWER_VERSION]
    found = [Concern(shown.message, shown.detail) for shown in map(finding_for_marker, findings)]
    if result.status is Status.ERROR or any(question.cases for question in result.questions):
        for cause in causes_of(result):
            if cause.cases and cause.verdict in (Verdict.REVIEW, Verdict.ERROR):
                found.append(_undecided_cases(cause))
    return found


def submissions_to_check(results: Sequence[SubmissionResult]) -> list[SubmissionResult]:
    """Return the submissions with a concern other than an unmarked item, most urgent first.

    They come without their reminders of unmarked items, which `item_reminders` sums up.
    """
    to_check = [result for result in map(_without_item_reminder, results) if concerns(result)]
    return sorted(to_check, key=lambda result: _STATUSES_BY_URGENCY.index(result.status))


def item_reminders(results: Sequence[SubmissionResult]) -> list[str]:
    """Return a sentence for each item that has yet to be marked, with a count of submissions."""
    waiting: Counter[tuple[str | None, str]] = Counter()
    for result in filter(_has_item_reminder, results):
        waiting.update((result.assignment, i.name) for i in result.items if i.score is None)
    return [
        f"{assignment}: {item} has yet to be marked in {counted(count, 'submission')}."
        for (assignment, item), count in waiting.items()
    ]


def _has_item_reminder(result: SubmissionResult) -> bool:
    return any(finding.code == UNMARKED_ITEM for finding in result.findings)


def _without_item_reminder(result: SubmissionResult) -> SubmissionResult:
    """Drop the reminder, and the status `review` too if nothing else is in doubt."""
    if not _has_item_reminder(result):
        return result
    findings = tuple(finding for finding in result.findings if finding.code != UNMARKED_ITEM)
    is_in_doubt = any(question.kind is not Kind.ITEM for question in result.questions)
    if result.status is Status.REVIEW and not is_in_doubt:
        return replace(result, findings=findings, status=Status.MARKED)
    return replace(result, findings=findings)


def _findings_to_show(result: SubmissionResult) -> list[Finding]:
    was_not_run = result.status is not Status.MARKED and not result.cases
    findings = []
    for finding in result.findings:
        if was_not_run or finding.needs_a_person or finding.code in _ALWAYS_SHOWN:
            findings.append(finding)
    return findings


def _undecided_cases(cause: Cause) -> Concern:
    """Describe cases that need a decision, or that the grader failed to run."""
    example = finding_for_marker(cause.cases[0].cause)
    detail = example.detail
    if cause.verdict is Verdict.REVIEW:
        if example.code in TOOLCHAIN_DOUBTS:
            detail += (WHAT_TO_WRITE,)
        else:
            detail += ("To decide, write: review: {verdict: pass or fail, reason: …}",)
    where = f"{counted(len(cause.cases), 'case')}, such as {cause.cases[0].id}"
    return Concern(f"{where}: {example.message}", detail)


def failed_by_almost_everyone(results: Sequence[SubmissionResult]) -> list[tuple[str, int, int]]:
    """Return (case id, failures, students) for each case that most working programs fail.

    Such a case may itself be wrong.
    """
    working = [r for r in results if any(case.verdict.has_right_logic for case in r.cases)]
    if len(working) < _MIN_STUDENTS:
        return []
    suspects = []
    for tally in sorted(case_tallies(working), key=lambda tally: -tally.not_right):
        # A bonus case is meant to be hard, so it is suspect only if nobody at all passes it.
        if tally.not_right >= len(working) * (1 if tally.case.bonus else _ALMOST_EVERYONE):
            suspects.append((tally.case.id, tally.not_right, len(working)))
    return suspects
