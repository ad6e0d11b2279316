"""Weighs a program's reports and table."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from grader.api import Finding, Judgement, Role, Verdict, Weights
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS
from grader.assignments.eight_puzzle.judging.causes import causes
from grader.assignments.eight_puzzle.judging.checks import Examination
from grader.assignments.eight_puzzle.judging.parts import PASSED, Check
from grader.assignments.eight_puzzle.judging.picture import boards_of
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.facts import RESULTS, Field
from grader.assignments.eight_puzzle.judging.reading.output import Output, part_to_read, read_output
from grader.assignments.eight_puzzle.judging.table_check import check_table

TABLE = "table"

_NOTHING = Fraction(0)
# A picture keeps its whole path in memory until the reports are written.
_MAX_PICTURED_MOVES = 1000
_WORST_FIRST = (Verdict.REVIEW, Verdict.WRONG, Verdict.PASS)


@dataclass(frozen=True)
class EightPuzzleKey:
    puzzle: Puzzle
    strategy: str

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        part = part_to_read(stdout)
        output = read_output(part.data)
        if output.has_cut_path:
            part = replace(part, is_partial=True)
        return part.qualify(self._judge(output, weights))

    def _judge(self, output: Output, weights: Weights) -> Judgement:
        alone = self.strategy != ALL
        exams = {
            name: Examination(self.puzzle, name, report)
            for name in ((self.strategy,) if alone else HEURISTICS)
            if (report := output.report_on(name, alone=alone))
            and RESULTS & {*report.stated, *report.unclear}
        }
        if alone:
            weigh = partial(_judge_report, exams.get(self.strategy), weights)
        else:
            weigh = partial(_judge_all, exams, check_table(output, exams), weights)
        judgement = weigh(cleared=False)
        if judgement.verdict is not Verdict.REVIEW:
            return judgement
        # The outcome decides whether anything else counts.
        share = _NOTHING if any(map(_stakes_everything, exams.values())) else judgement.share
        return replace(judgement, share=share, if_cleared=weigh(cleared=True))


def _judge_report(exam: Examination | None, weights: Weights, *, cleared: bool) -> Judgement:
    if exam is None:
        finding = Finding("no-report", "It printed no report: no outcome, count or cost.")
        return Judgement(Verdict.WRONG, _NOTHING, (finding,), complete=False)
    checks = {field: _settled(check, cleared) for field, check in exam.checks.items()}
    if _has_wrong_outcome(exam):
        checks = {Field.OUTCOME: checks[Field.OUTCOME]}
    passed = [field for field, check in checks.items() if check.verdict is Verdict.PASS]
    verdict = _worst([check.verdict for check in checks.values()])
    offered = sum(weights[field] for field in checks)
    # A course may weigh only parts that a failure's report doesn't have.
    share = (
        sum(weights[field] for field in passed) / offered if offered else verdict is Verdict.PASS
    )
    faults_first = sorted(checks.values(), key=lambda check: _WORST_FIRST.index(check.verdict))
    findings = (*causes(exam), *(check.finding for check in faults_first if check.finding))
    if verdict is not Verdict.PASS and (
        exam.path is None or exam.path.moves <= _MAX_PICTURED_MOVES
    ):
        picture = partial(boards_of, exam.puzzle, exam.path)
        findings = (replace(findings[0], picture=picture), *findings[1:])
    complete = not any(finding.code.startswith("missing-") for finding in findings)
    return Judgement(verdict, Fraction(share), findings, complete=complete)


def _settled(check: Check, cleared: bool) -> Check:
    return PASSED if cleared and check.verdict is Verdict.REVIEW and check.may_be_right else check


def _has_wrong_outcome(exam: Examination) -> bool:
    return exam.checks[Field.OUTCOME].verdict is Verdict.WRONG and _stakes_everything(exam)


def _stakes_everything(exam: Examination) -> bool:
    """With no message, a legal path or a right count must show what the outcome was."""
    if exam.checks[Field.OUTCOME].verdict is Verdict.PASS:
        return False
    if Field.OUTCOME in {*exam.report.stated, *exam.report.unclear}:
        return True
    if exam.puzzle.cost is not None:
        return exam.proven_moves is None
    return exam.checks[Field.COUNT].verdict is Verdict.WRONG or not exam.report.get(Field.COUNT)


def _judge_all(
    exams: dict[str, Examination], table: Check, weights: Weights, *, cleared: bool
) -> Judgement:
    table = _settled(table, cleared)
    reports = {
        name: _judge_report(exams.get(name), weights, cleared=cleared) for name in HEURISTICS
    }
    parts = [
        (report.verdict, replace(finding, message=f"{name}: {finding.message}", role=Role.NOTE))
        for name, report in reports.items()
        for finding in report.findings
    ]
    parts += [(table.verdict, table.finding)] if table.finding else []
    findings = [finding for _, finding in sorted(parts, key=lambda p: _WORST_FIRST.index(p[0]))]
    complete = all(report.complete for report in reports.values())
    complete = complete and not any(finding.code == "missing-table" for finding in findings)
    if any(map(_has_wrong_outcome, exams.values())):
        return Judgement(Verdict.WRONG, _NOTHING, tuple(findings), complete=complete)
    whole = sum(weights.values())
    mean = sum(report.share for report in reports.values()) / Fraction(len(reports))
    earned = mean * (whole - weights[TABLE]) + weights[TABLE] * (table.verdict is Verdict.PASS)
    verdict = _worst([table.verdict, *(report.verdict for report in reports.values())])
    return Judgement(verdict, earned / whole, tuple(findings), complete=complete)


def _worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)
