"""What a student is told to fix first, and which notes they are spared."""

from dataclasses import replace
from fractions import Fraction

import pytest

from grader.intake.limits import LeftOut
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Deduction, Item, Status, SubmissionResult
from grader.reports.redaction import for_student
from grader.reports.summary import cases_passed, deduction_text, summarise
from grader.scoring.groups import GROUP_RULE

MISTAKE = Finding("slip", "It is one out. Count from 0.", advice="Count from 0.", role=Role.CAUSE)


def case(id, verdict, points, *, hidden=False):
    is_right = verdict is Verdict.PASS
    findings = () if is_right else (MISTAKE,)
    return CaseResult(id, verdict, Fraction(points * is_right), Fraction(points), hidden, findings)


def result_of(*cases, **fields):
    score, most = sum(own.score for own in cases), sum(own.max_score for own in cases)
    return SubmissionResult("ada", "lab", Status.MARKED, score, most, cases=cases, **fields)


def summary_of(*cases, **fields):
    return summarise(for_student(result_of(*cases, **fields)))


def costs(summary):
    return [(fix.title, fix.points, fix.is_at_most) for fix in summary.fixes]


def test_full_marks_leave_nothing_to_fix_even_if_a_bonus_was_not_earned():
    extra = Item("extra", Fraction(0), Fraction(0), "Not tried", bonus=Fraction(2))
    summary = summary_of(case("a/A", Verdict.PASS, 3), items=(extra,))
    assert (summary.fixes, summary.cases) == ([], "Your answer is right in the only case.")


def test_a_cause_is_charged_only_with_its_public_cases():
    summary = summary_of(case("a/A", Verdict.WRONG, 2), case("b/A", Verdict.WRONG, 7, hidden=True))
    assert costs(summary) == [("Count from 0.", 2, False)]
    assert summary.other_hidden_loss == 7


def test_a_cause_in_a_practice_case_costs_at_most_its_groups_hidden_loss():
    hidden = [
        case("b/A", Verdict.WRONG, 7, hidden=True),
        case("b/B", Verdict.WRONG, 4, hidden=True),
    ]
    summary = summary_of(*hidden, practice=(case("try/A", Verdict.WRONG, 0),))
    assert costs(summary) == [("Count from 0.", 7, True)]
    assert summary.other_hidden_loss == 4


@pytest.mark.parametrize("verdict", [Verdict.WRONG, Verdict.CRASH, Verdict.REVIEW])
def test_an_unexplained_hidden_loss_says_nothing_of_how_it_came_about(verdict):
    summary = summary_of(case("a/A", Verdict.PASS, 2), case("b/A", verdict, 7, hidden=True))
    assert costs(summary) == [("It lost marks on the hidden cases", 7, False)]
    assert "Count from 0" not in repr(summary)


def test_a_failed_build_costs_the_hidden_cases_too():
    failed = Verdict.BUILD_ERROR
    summary = summary_of(case("a/A", failed, 2), case("b/A", failed, 7, hidden=True))
    assert costs(summary) == [("It did not build", 9, False)]
    assert summary.other_hidden_loss == 0


def test_points_that_a_groups_rule_withheld_are_listed_apart():
    withheld = replace(case("b/A", Verdict.PASS, 5), score=Fraction(0), withheld=Fraction(5))
    rule = Finding(GROUP_RULE, "Every case of A must pass.", subject="A")
    summary = summary_of(case("a/A", Verdict.WRONG, 2), withheld, findings=(rule,))
    assert costs(summary) == [("A earned nothing", 5, False), ("Count from 0.", 2, False)]
    assert summary.notes == []


@pytest.mark.parametrize(
    ("cases", "not_kept", "is_shown"),
    [
        ([case("a/A", Verdict.WRONG, 1)], (), False),
        ([case("a/A", Verdict.CRASH, 1, hidden=True)], (), False),
        ([case("a/A", Verdict.CRASH, 1)], (), True),
        ([], (), True),
        ([case("a/A", Verdict.PASS, 1)], ("huge.pdf",), True),
    ],
)
def test_files_that_were_left_out_are_mentioned_only_if_that_may_matter(cases, not_kept, is_shown):
    findings = LeftOut(documents={"report.pdf": b""}, not_kept=frozenset(not_kept)).findings
    assert bool(for_student(result_of(*cases, findings=findings)).findings) is is_shown


@pytest.mark.parametrize(
    ("verdicts", "text"),
    [
        ("pass pass wrong", "2 of 3 cases passed"),
        ("format format format", "The answer is right in all 3 cases, but its format is wrong"),
        (
            "pass format wrong",
            "The answer is right in 2 of 3 cases, but its format is wrong in 1 of them",
        ),
    ],
)
def test_a_right_answer_in_the_wrong_format_is_counted_as_right(verdicts, text):
    assert cases_passed([case("a/B", Verdict(word), 1) for word in verdicts.split()]) == text


def test_a_deduction_is_put_into_words():
    deduction = Deduction("fixed-input", Fraction(10), Fraction(1))
    assert deduction_text(deduction) == "10% off for not reading all of its input"
