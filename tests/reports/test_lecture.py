"""Tests the summary of a class's results for the next lecture."""

from fractions import Fraction

from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.reports.lecture import CaseRate, CommonMistake, Lecture, lecture_for

RIGHT = (Verdict.PASS, "", "")
TIES = (Verdict.WRONG, "tie-order", "The last node goes first.")


def student(number, *outcomes):
    """Make a result from each case's verdict, code and advice. All its own text says PRIVATE."""
    cases = []
    for id, (verdict, code, advice) in zip(("open", "secret"), outcomes, strict=False):
        cause = Finding(
            code, f"It printed PRIVATE. {advice}", ("PRIVATE",), advice, role=Role.CAUSE
        )
        findings = (cause,) if code else ()
        cases.append(CaseResult(id, verdict, Fraction(0), Fraction(1), id == "secret", findings))
    return SubmissionResult(
        f"PRIVATE{number}",
        "puzzle",
        Status.MARKED,
        Fraction(0),
        Fraction(2),
        name="PRIVATE",
        cases=tuple(cases),
    )


def lecture(*students):
    return lecture_for([student(number, *outcomes) for number, outcomes in enumerate(students)])


def test_the_hardest_case_and_the_commonest_mistake_come_first_and_nothing_is_private():
    crash = (Verdict.CRASH, "crash", "")
    summary = lecture((RIGHT, crash), (TIES, TIES), (RIGHT, TIES), (RIGHT, RIGHT), ())

    assert summary.students == 4
    assert summary.cases == [CaseRate("secret", True, 3, 4), CaseRate("open", False, 1, 4)]
    assert summary.cases[0].percent == 75
    assert summary.mistakes == [
        CommonMistake("tie-order", "Tie order", "The last node goes first.", 2, 50),
        CommonMistake(
            "crash", "Crash", "The program stops with an error before it has finished.", 1, 25
        ),
    ]
    assert "PRIVATE" not in repr(summary)


def test_our_faults_and_open_questions_are_not_counted_against_the_class():
    fault, doubt = (Verdict.ERROR, "grader-fault", ""), (Verdict.REVIEW, "toolchain", "")
    summary = lecture((fault, fault), (doubt, doubt), (TIES, fault))

    assert summary.cases == [CaseRate("open", False, 1, 1), CaseRate("secret", True, 0, 0)]
    assert [mistake.code for mistake in summary.mistakes] == ["tie-order"]


def test_a_wrong_format_is_a_mistake_but_does_not_make_its_case_hard():
    summary = lecture([(Verdict.FORMAT, "separators", "Use commas.")])
    assert (summary.cases[0].failed, summary.mistakes[0].explanation) == (0, "Use commas.")


def test_failures_with_no_name_are_counted_apart_and_once_for_each_student():
    unnamed = ((Verdict.WRONG, "unexplained", ""), (Verdict.WRONG, "no-answer", ""))
    summary = lecture(unnamed, unnamed[:1])
    assert (summary.mistakes, summary.unexplained) == ([], 2)


def test_advice_that_a_checker_fits_to_each_output_is_left_out():
    summary = lecture(*([(Verdict.WRONG, "not-best", f"Not PRIVATE{n}.")] for n in range(2)))
    assert summary.mistakes[0].explanation == "The program gives a wrong answer."


def test_a_class_with_no_programs_has_an_empty_summary():
    assert lecture() == lecture(()) == Lecture(0, [], [], 0)
