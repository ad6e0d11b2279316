"""Scoring as a pure function, with made-up runs and the smallest possible plug-in."""

from dataclasses import dataclass, replace
from fractions import Fraction

import pytest

from grader.api import Assignment, Case, CaseSpec, Finding, Judgement, Verdict
from grader.assignments.registry import Registry, default_registry
from grader.course.loading import load_course
from grader.intake.cohort import read_one
from grader.model.runs import BuildFailure, Fault, Limit, Run
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.submissions import score_submission
from grader.scoring.zeros import flag_zero
from tests.support import write


@dataclass(frozen=True)
class WordKey:
    word: str

    def judge(self, stdout, weights):
        printed = stdout.decode()
        if printed == self.word:
            return Judgement(Verdict.PASS, Fraction(1))
        if printed.lower() == self.word:
            return Judgement(Verdict.FORMAT, Fraction(1), (Finding("case", ""),), misformatted=True)
        findings = (Finding("differs", ""), Finding("also", ""))
        return Judgement(Verdict.WRONG, Fraction(0), findings, complete=bool(printed))


class Echo(Assignment):
    @classmethod
    def case_schema(cls):
        return CaseSpec

    def make_cases(self, spec):
        return [Case(name=spec.name, key=WordKey(spec.name), points=Fraction(spec.points))]


CASES = "assignment: echo\ncases: [{name: one, points: 10}, {name: two, points: 90}]"


def printed(text, status=0, limit=None):
    return Run(text.encode(), b"", status, 0.0, limit)


@pytest.fixture
def score(tmp_path):
    def score(first, second=None, config="", decision="{}"):
        files = {"config.yaml": config, "cases.yaml": CASES, "ada/Echo.py": "pass"}
        write(tmp_path, {**files, "overrides.yaml": f"echo: {{ada: {decision}}}"})
        course = load_course(
            tmp_path / "config.yaml",
            tmp_path / "cases.yaml",
            [tmp_path / "overrides.yaml"],
            Registry({"echo": Echo}, default_registry().custom),
        )
        submission = read_one(tmp_path / "ada", course.reader, None, course.in_use)
        outcomes = {"one": first, "two": second or printed("two")}
        runs = ProgramRuns(submission, lambda case: outcomes[case.id], course)
        result = score_submission(submission, runs, course)
        return flag_zero(result, course.override_for(submission), is_confirmed=False)

    return score


@pytest.mark.parametrize(
    ("outcome", "verdict", "mark"),
    [
        (printed("one"), "pass", 100),
        (printed("one", status=3), "pass", 100),
        (printed("ONE"), "format", 95),
        (printed("uno", status=3), "wrong", 90),
        (printed("", status=3), "crash", 90),
        (printed("one", limit=Limit.CPU), "timeout", 90),
        (printed("one", limit=Limit.MEMORY), "memory", 90),
        (printed("one", limit=Limit.DISK), "output-limit", 90),
        (BuildFailure(printed("", status=1)), "build-error", 90),
        (Fault("the engine went away"), "error", None),
    ],
)
def test_each_outcome_has_its_verdict(score, outcome, verdict, mark):
    result = score(outcome)
    assert (result.cases[0].verdict, result.score) == (verdict, mark)


def test_a_format_deduction_is_capped_by_its_own_cases(score):
    (deduction,) = score(printed("ONE"), config="deductions: {format: 50}").deductions
    assert (deduction.points, deduction.capped) == (5, True)


def test_only_a_program_that_earns_nothing_waits_for_a_person(score):
    assert score(printed("uno"), printed("dos")).status == "review"
    assert score(printed("one"), printed("dos")).status == "marked"


def test_a_findings_role_does_not_depend_on_its_place(score):
    case = score(printed("uno"), decision="{cases: {one: {score: 4, reason: close}}}").cases[0]
    assert [finding.role for finding in case.findings] == ["cause", "note", "decision"]
    shuffled = replace(case, findings=case.findings[::-1])
    assert (shuffled.cause.code, shuffled.decision) == ("differs", case.decision)
    assert case.score == 4
