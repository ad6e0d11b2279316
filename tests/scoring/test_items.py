"""What a person marks: who is asked, what a comment pays, and which deductions reach it."""

from fractions import Fraction

import pytest

from grader.course.course import Criterion, Rubric
from grader.reports.redaction import for_student
from tests.made_up_course import drive, printed, runnable_in
from tests.support import RIGHT_PYTHON, codes, course_with, results, write, zipped

REPORT = "assignments: {echo: {items: {report: 100}}}\n"
MARKED = "items: {report: {score: 100}}"
REPAIRED = "repair: {edits: [{file: Echo.py, old: pass, new: '0'}], deduction: %d, reason: A typo}"
RAR = b"Rar!\x1a\x07\x01\x00"


@pytest.mark.parametrize(
    ("second", "decision", "taken"),
    [
        ("TWO", "", {"format": 5}),
        ("two", REPAIRED % 10, {"repair": 10}),
        ("two", REPAIRED % 100, {"repair": 100}),
        ("two", "late: {days: 1, reason: The log}", {"late": 10}),
        ("TWO", "late: {days: 4, reason: The log}", {"format": 5, "late": 195}),
    ],
)
def test_only_lateness_comes_off_the_report(tmp_path, second, decision, taken):
    runnable = runnable_in(tmp_path, REPORT, decisions=[f"{{{MARKED}, {decision}}}"])
    result, _ = drive(runnable, lambda case: printed({"one": "one", "two": second}[case.id]))
    for view in (result, for_student(result)):
        assert {own.code: own.points for own in view.deductions} == taken
        assert not any(own.capped for own in view.deductions)
    assert result.score == 200 - sum(taken.values())


def test_a_hidden_case_in_the_wrong_format_looks_like_one_that_lost_as_much(tmp_path):
    cases = (
        "assignment: echo\ncases: [{name: one, points: 10}, {name: two, points: 90, hidden: true}]"
    )
    runnable = runnable_in(tmp_path, REPORT, cases, [f"{{{MARKED}}}"])
    result, _ = drive(runnable, lambda case: printed({"one": "one", "two": "TWO"}[case.id]))
    shown = for_student(result)
    assert (shown.score, shown.hidden_totals[0].score) == (195, 85)
    assert (shown.deductions, shown.findings) == ((), ())


def test_whatever_may_hold_a_report_is_read_even_without_a_program(run):
    uploads = {
        "alone/report.pdf": b"%PDF-1.4",
        "beside-a-rar/report.pdf": b"%PDF-1.4",
        "beside-a-rar/code.rar": RAR,
        "in-a-rar/work.rar": RAR,
        "in-a-damaged-zip/work.zip": zipped({"report.pdf": "%PDF-1.4"})[:-30],
        "as-text/report.md": "# My report",
        "recorded/talk.mp4": b"\0",
        "empty-program/ThreeDigits.py": "",
        "empty-program/report.docx": b"PK",
    }
    readers = {path.partition("/")[0] for path in uploads}
    config = "assignments: {three-digits: {items: {report: 6}}}\ndeductions: {nested-folder: 50}"
    course_with(
        {**uploads, "nothing/ThreeDigits.py": "", "ada/ThreeDigits.py": RIGHT_PYTHON}, config
    )
    assert run().exit_code == 1
    assert {id for id, own in results().items() if "unmarked-item" in codes(own)} == {
        *readers,
        "ada",
    }
    assert {results()[id]["status"] for id in readers} == {"review"}
    assert (results()["nothing"]["status"], results()["nothing"]["score"]) == ("invalid", 0)

    decisions = [f"  {id}: {{items: {{report: {{score: 6}}}}}}" for id in (*readers, "ada")]
    write(".", {"overrides.yaml": "\n".join(["three-digits:", *decisions])})
    assert run().exit_code == 0
    assert {(results()[id]["status"], results()[id]["score"]) for id in readers} == {("invalid", 6)}


@pytest.mark.parametrize(
    ("base", "comments", "score", "lines"),
    [
        (10, ["extra"], 10, ["Extra."]),
        (9, ["extra"], 10, ["Extra. (+1)"]),
        (4, ["extra"], 6, ["Extra. (+2)"]),
        (10, ["extra", "untidy"], 9, ["Extra. (+2)", "Untidy. (-3)"]),
        (4, ["untidy", "copied", "extra"], 0, ["Untidy. (-3)", "Copied. (-3)", "Extra. (+2)"]),
    ],
)
def test_a_comment_shows_the_points_that_it_pays(base, comments, score, lines):
    points = {"extra": 2, "untidy": -3, "copied": -8}
    known = {name: Criterion(Fraction(own), f"{name.title()}.") for name, own in points.items()}
    rubric = Rubric(Fraction(10), comments=known)
    assert rubric.score(Fraction(base), None, comments) == score
    assert rubric.explanation(None, comments, Fraction(base)) == lines
