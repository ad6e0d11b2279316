"""Sums up one assignment's results for the next lecture: the hardest cases and commonest mistakes.

The summary is made to be shown to the class, so it holds only counts, the cases' ids, and the
causes' codes and advice. It never reads a finding's message or detail, which may quote a student.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.model.cases import NO_ANSWER, UNEXPLAINED
from grader.model.findings import Verdict
from grader.model.results import SubmissionResult
from grader.reports.causes import SharedCause, case_tallies, shared_causes

_UNDECIDED = (Verdict.REVIEW, Verdict.ERROR)
# Other titles are made from the code. These codes would read badly that way.
_TITLES = {
    "build-error": "Does not build",
    "cpu-limit": "Too slow",
    "idle-limit": "Waits for ever",
    "memory-limit": "Too much memory",
    "output-limit": "Too much output",
    "disk-limit": "Writes too much to files",
    "process-limit": "Too many processes",
}
# These explain a cause that has no advice of its own.
_EXPLANATIONS = {
    Verdict.FORMAT: "The answer is right, but it is not in the format that the handout asks for.",
    Verdict.WRONG: "The program gives a wrong answer.",
    Verdict.CRASH: "The program stops with an error before it has finished.",
    Verdict.TIMEOUT: "The program does not finish within the time limit.",
    Verdict.MEMORY: "The program needs more memory than the limit allows.",
    Verdict.OUTPUT_LIMIT: "The program writes more than the limit allows.",
    Verdict.BUILD_ERROR: "The compiler rejects the program, so none of it can be run.",
}


@dataclass(frozen=True)
class CaseRate:
    """How the class did on one case."""

    id: str
    hidden: bool
    failed: int
    """How many got it wrong. A right answer in the wrong format is not counted as wrong."""
    judged: int
    """How many have a verdict. A run that awaits a marker, or that we failed to do, has none."""

    @property
    def percent(self) -> Fraction:
        return Fraction(100 * self.failed, self.judged or 1)


@dataclass(frozen=True)
class CommonMistake:
    code: str
    title: str
    explanation: str
    students: int
    percent: Fraction
    """Those students, as a percentage of `Lecture.students`."""


@dataclass(frozen=True)
class Lecture:
    students: int
    """How many students or teams handed in a program."""
    cases: list[CaseRate]
    """Every marked case, with the highest rate of failure first."""
    mistakes: list[CommonMistake]
    """Every named mistake, certain or likely, with the commonest first."""
    unexplained: int
    """How many students failed some case for a reason that we can't name."""


def lecture_for(results: Sequence[SubmissionResult]) -> Lecture:
    """Return the failure rates and the mistakes in the results of one assignment."""
    students = sum(1 for result in results if result.cases)

    cases = []
    for tally in case_tallies(results):
        undecided = sum(tally.verdicts[verdict] for verdict in _UNDECIDED)
        failed, judged = tally.not_right - undecided, tally.verdicts.total() - undecided
        cases.append(CaseRate(tally.case.id, tally.case.hidden, failed, judged))
    cases.sort(key=lambda case: -case.percent)

    mistakes = []
    unexplained: set[str] = set()
    for cause in shared_causes(results, leaving_out=_UNDECIDED):
        if cause.code in (UNEXPLAINED, NO_ANSWER):
            unexplained.update(cause.cases_by_student)
        else:
            mistakes.append(_mistake(cause, students))
    return Lecture(students, cases, mistakes, len(unexplained))


def _mistake(cause: SharedCause, students: int) -> CommonMistake:
    words = cause.code.replace("-", " ").replace("_", " ")
    title = _TITLES.get(cause.code, words[:1].upper() + words[1:])
    count = len(cause.cases_by_student)
    explanation = cause.advice or _EXPLANATIONS[cause.verdict]
    return CommonMistake(cause.code, title, explanation, count, Fraction(100 * count, students))
