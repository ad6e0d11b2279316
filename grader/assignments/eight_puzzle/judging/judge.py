"""The answer key of one case, which scores a program's reports and table."""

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
        exams = {}
        for name in (self.strategy,) if alone else HEURISTICS:
            report = output.report_on(name, alone=alone)
            if report and RESULTS & {*report.stated, *report.unclear}:
                exams[name] = Examination(self.puzzle, name, report)
        if alone:
            score = partial(_judge_report, exams.get(self.strategy), weights)
        else:
            score = partial(_judge_all, exams, check_table(output, exams), weights)
        judgement = score(cleared=False)
        if judgement.verdict is not Verdict.REVIEW:
            return judgement
        # If an outcome under review is wrong, no other part earns anything.
        share = _NOTHING if any(map(_outcome_is_unproven, exams.values())) else judgement.share
        return replace(judgement, share=share, if_cleared=score(cleared=True))


def _judge_report(exam: Examination | None, weights: Weights, *, cleared: bool) -> Judgement:
    """Scores one report. With `cleared`, a part under review passes if it may be right."""
    if exam is None:
        finding = Finding("no-report", "It printed no report: no outcome, count or cost.")
        return Judgement(Verdict.WRONG, _NOTHING, (finding,), complete=False)
    checks = {field: _after_review(check, cleared) for field, check in exam.checks.items()}
    if _has_wrong_outcome(exam):
        checks = {Field.OUTCOME: checks[Field.OUTCOME]}
    verdict = _worst([check.verdict for check in checks.values()])
    findings = causes(exam)
    for check in sorted(checks.values(), key=lambda check: _WORST_FIRST.index(check.verdict)):
        if check.finding:
            findings.append(check.finding)
    complete = not any(finding.code.startswith("missing-") for finding in findings)
    judgement = Judgement(verdict, _share(checks, weights), tuple(findings), complete=complete)
    if verdict is Verdict.PASS or (exam.path and exam.path.moves > _MAX_PICTURED_MOVES):
        return judgement
    picture = partial(boards_of, exam.puzzle, exam.path)
    return judgement.with_cause(replace(judgement.cause, picture=picture))


def _share(checks: dict[Field, Check], weights: Weights) -> Fraction:
    passed = [field for field, check in checks.items() if check.verdict is Verdict.PASS]
    offered = sum(weights[field] for field in checks)
    if not offered:
        # A course may give weight only to parts that a failure's report doesn't have.
        return Fraction(1) if len(passed) == len(checks) else _NOTHING
    return Fraction(sum(weights[field] for field in passed), offered)


def _after_review(check: Check, cleared: bool) -> Check:
    if cleared and check.verdict is Verdict.REVIEW and check.may_be_right:
        return PASSED
    return check


def _has_wrong_outcome(exam: Examination) -> bool:
    return exam.checks[Field.OUTCOME].verdict is Verdict.WRONG and _outcome_is_unproven(exam)


def _outcome_is_unproven(exam: Examination) -> bool:
    """Whether the outcome is wrong or in doubt, which puts the whole case's points at risk.

    If the report states no outcome, a legal path or a right count can show it instead.
    """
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
    """Scores the four reports and the table."""
    table = _after_review(table, cleared)
    reports = {
        name: _judge_report(exams.get(name), weights, cleared=cleared) for name in HEURISTICS
    }
    findings = _combined_findings(reports, table)
    complete = all(report.complete for report in reports.values())
    complete = complete and not any(finding.code == "missing-table" for finding in findings)
    if any(map(_has_wrong_outcome, exams.values())):
        return Judgement(Verdict.WRONG, _NOTHING, tuple(findings), complete=complete)
    whole = sum(weights.values())
    mean = sum(report.share for report in reports.values()) / Fraction(len(reports))
    earned = mean * (whole - weights[TABLE])
    if table.verdict is Verdict.PASS:
        earned += weights[TABLE]
    verdict = _worst([table.verdict, *(report.verdict for report in reports.values())])
    return Judgement(verdict, earned / whole, tuple(findings), complete=complete)


def _combined_findings(reports: dict[str, Judgement], table: Check) -> list[Finding]:
    """The findings of every report and of the table, those of the worst verdict first."""
    findings = []
    for verdict in _WORST_FIRST:
        for name, report in reports.items():
            if report.verdict is not verdict:
                continue
            for finding in report.findings:
                message = f"{name}: {finding.message}"
                findings.append(replace(finding, message=message, role=Role.NOTE))
        if table.verdict is verdict and table.finding:
            findings.append(table.finding)
    return findings


def _worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)
