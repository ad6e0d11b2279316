"""Scoring as a pure function, with made-up runs and the smallest possible plug-in."""

from dataclasses import replace

import pytest

from grader.model.runs import BuildFailure, Fault, Limit
from tests.made_up_course import drive, printed, runnable_in


@pytest.fixture
def score(tmp_path):
    def score(first, second=None, config="", decision="{}"):
        outcomes = {"one": first, "two": second or printed("two")}
        runnable = runnable_in(tmp_path, config, decisions=[decision])
        return drive(runnable, lambda case: outcomes[case.id])[0]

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
