"""Rewords a result for a marker, so that it speaks about the student and not to them.

Most of our messages say "it" or "the program", and suit both readers. The few that say "you" are
listed here. Words are never swapped wherever they occur, because messages quote what students and
markers wrote. A phrase is reworded only in the finding, and at the place, where we put it.

This needs nothing but a finding's code and text, so it works on a result from the record.
"""

import re
from dataclasses import replace

from grader.model.findings import Finding, Role
from grader.model.questions import Question
from grader.model.results import CaseResult, SubmissionResult

_ADVICE_LABEL = "For the student: "

# The messages with these codes name only the course's own cases, groups and files.
_PHRASES_BY_CODE = {
    "faulty-line": {
        "a copy of your program": "a copy of the student's program",
        "case that you can see": "case that the student can see",
    },
    "only-failing-cases": {"case that you can see": "case that the student can see"},
    "group-rule": {
        "Your program did not pass": "The student's program did not pass",
        ", you must also pass": ", the student must also pass",
    },
    "provided-file": {"took the place of yours": "took the place of the student's"},
}
# This message can come with any mistake's code, so it is recognised by its first sentence.
_SKIPPED_NODE = re.compile(r"\A(Expansion [\d,]+ of [\d,]+ differs: .{,40}\. )Your(?= search)")

# These labels go before a quoted line of output. They are equally wide, to keep lines aligned.
_STUDENTS_LABEL, _MARKERS_LABEL = "yours     ", "student   "
# In these findings a line of detail can start with the student's own text, and has no label.
_QUOTES_WITHOUT_LABELS = ("stderr", "stack-trace", "crash", "build-error")


def for_marker(result: SubmissionResult) -> SubmissionResult:
    """Return a copy of a result to show to a marker. It is not for storing, or for a student."""
    return replace(
        result,
        findings=_findings(result.findings),
        cases=tuple(map(_case, result.cases)),
        practice=tuple(map(_case, result.practice)),
        questions=tuple(map(question_for_marker, result.questions)),
    )


def question_for_marker(question: Question) -> Question:
    """Return a question with its evidence reworded. Its options' reasons are for the student."""
    return replace(question, evidence=_findings(question.evidence))


def finding_for_marker(finding: Finding) -> Finding:
    """Return a finding that speaks about the student. Doing this twice changes nothing more."""
    if finding.role is Role.DECISION:
        return finding

    message, advice = finding.message, finding.advice
    for phrase, reworded in _PHRASES_BY_CODE.get(finding.code, {}).items():
        message = message.replace(phrase, reworded)
    message = _SKIPPED_NODE.sub(r"\1The", message)

    # Advice tells the student what to do, and may be a course's own text, so it only gets a label.
    needs_a_label = not advice.startswith(_ADVICE_LABEL)
    if advice and needs_a_label and message.endswith(advice):
        message = message.removesuffix(advice) + _ADVICE_LABEL + advice
        advice = _ADVICE_LABEL + advice

    detail = finding.detail
    if finding.role is not Role.HINT and finding.code not in _QUOTES_WITHOUT_LABELS:
        detail = tuple(map(_relabelled, detail))
    return replace(finding, message=message, advice=advice, detail=detail)


def _relabelled(line: str) -> str:
    if line.startswith(_STUDENTS_LABEL):
        return _MARKERS_LABEL + line.removeprefix(_STUDENTS_LABEL)
    return line


def _findings(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    return tuple(map(finding_for_marker, findings))


def _case(case: CaseResult) -> CaseResult:
    return replace(case, findings=_findings(case.findings)) if case.findings else case
