"""Groups with their own points and rules, and bonuses: the marks, and what each reader is told."""

import itertools
import json
from fractions import Fraction

import pytest

from grader.bundles.gradescope.report import results_for
from grader.marking.check import public_part
from grader.model.findings import Verdict
from grader.model.results import Results, Status
from grader.model.runs import Fault
from grader.reports.page_text import page_as_text
from grader.reports.pages import student_page
from grader.reports.redaction import for_student
from grader.reports.results_json import render_results
from grader.util.errors import SetupError
from tests.made_up_course import drive, printed, runnable_in

GROUPS = "small: {points: 40, all_or_nothing: true}, large: {points: 60, needs: [small]}"
CASES = """\
assignment: echo
cases:
  - {name: a, group: small}
  - {name: b, group: small}
  - {name: c, group: small, hidden: %s}
  - {name: d, group: large}
  - {name: e, group: large, points: 2, hidden: %s}
"""
PUBLIC, MIXED = CASES % ("false", "false"), CASES % ("true", "true")
BONUS = "  - {name: f, group: small, points: 5, bonus: true}\n"


@pytest.fixture
def prepare(tmp_path):
    def prepare(groups=GROUPS, cases=PUBLIC, decision="", settings="", top=""):
        config = f"{top}\nassignments: {{echo: {{groups: {{{groups}}}, {settings}}}}}"
        return runnable_in(tmp_path, config, cases, [f"{{{decision}}}"])

    return prepare


def mark(runnable, **outputs):
    """Mark a program that is right on each case, apart from those whose output is given."""

    def outcome(case):
        output = outputs.get(case.name, case.name)
        return output if isinstance(output, Fault) else printed(output)

    return drive(runnable, outcome)[0]


def messages(result):
    return " ".join(finding.message for finding in result.findings)


def test_a_groups_points_are_shared_in_proportion_to_its_cases_own(prepare):
    result = mark(prepare())
    assert [case.max_score for case in result.cases] == [*[Fraction(40, 3)] * 3, 20, 40]
    assert (result.score, result.max_score, result.findings) == (100, 100, ())


def test_a_group_that_is_not_all_or_nothing_keeps_what_its_cases_earn(prepare):
    result = mark(prepare(), e="no")
    assert (result.by_group, result.findings) == ({"small": (40, 40), "large": (20, 60)}, ())


def test_one_failure_costs_its_group_and_those_that_need_it_and_the_student_is_told(prepare):
    runnable = prepare()
    result = mark(runnable, b="no")
    # The program plainly works, so nobody is asked to confirm its zero.
    assert (result.score, result.status) == (0, Status.MARKED)
    assert [case.verdict for case in result.cases].count(Verdict.PASS) == 4
    page = page_as_text(student_page(result, runnable.course, {}))
    assert "The cases of small are all or nothing. Your program did not pass b/small" in page
    assert "The group large counts only if all the cases of small pass." in page
    assert "0/20, by the rule for large" in page


def test_a_program_that_passes_nothing_is_still_held_for_the_marker(prepare):
    result = mark(prepare(), **dict.fromkeys("abcde", "no"))
    assert [question.code for question in result.questions] == ["unconfirmed-zero"]


def test_a_need_holds_through_another_group_and_for_cases_without_points(prepare):
    cases = PUBLIC + "  - {name: s, group: sample}\n"
    runnable = prepare("sample: 0, small: {needs: sample}, large: {needs: small}", cases)
    assert mark(runnable).score == 6
    result = mark(runnable, s="no")
    assert result.score == 0
    assert "The group large counts only if all the cases of sample pass." in messages(result)


def test_a_doubt_says_all_that_rests_on_it_and_the_answer_settles_every_group(prepare):
    result = mark(prepare(), b="odd?")
    assert (result.status, result.score, result.questions[0].points) == (Status.REVIEW, 0, 100)
    assert "earn 100 if the marker decides for the student, and 0 if not." in messages(result)
    assert "A person has yet to judge b/small" in messages(result)
    for verdict, score in (("pass", 100), ("fail", 0)):
        runnable = prepare(decision=f"review: {{verdict: {verdict}, reason: Read}}")
        settled = mark(runnable, b="odd?")
        assert (settled.status, settled.score) == (Status.MARKED, score)


def test_the_best_case_allows_for_a_failure_that_no_answer_can_undo(prepare):
    result = mark(prepare(), a="no", b="odd?")
    assert "earn 0 if the marker decides for the student, and 0 if not." in messages(result)


def test_a_fault_of_ours_leaves_the_groups_that_depend_on_it_without_a_score(prepare):
    result = mark(prepare(), b=Fault("sandbox", "It broke."))
    assert (result.status, result.score) == (Status.ERROR, None)
    assert result.by_group == {"small": (None, 40), "large": (None, 60)}


@pytest.mark.parametrize(("given", "score"), [("13.33", 100), ("13.333333", 100), ("13", 0)])
def test_a_markers_score_passes_a_case_if_it_is_the_cases_points_as_shown(prepare, given, score):
    runnable = prepare(decision=f"cases: {{b/small: {{score: {given}, reason: Right}}}}")
    assert mark(runnable, b="no").score == score


def test_a_wrong_format_passes_a_group_unless_the_course_is_strict(prepare):
    assert mark(prepare(), b="B").score == 95
    assert mark(prepare(top="strict_format: true"), b="B").score == 0


def test_what_gradescope_shows_at_once_never_depends_on_a_hidden_case(prepare):
    runnable = prepare(cases=MIXED + BONUS)
    for a, d in itertools.product(["a", "A", "no", "odd?"], ["d", "D", "no"]):
        seen = set()
        for c, e in itertools.product(["c", "C", "no", "odd?"], ["e", "E", "no"]):
            report = results_for(mark(runnable, a=a, d=d, c=c, e=e), "after_published")
            assert sum(test["score"] for test in report["tests"]) == pytest.approx(report["score"])
            assert sum(test["max_score"] for test in report["tests"]) == pytest.approx(100)
            visible = [test for test in report["tests"] if test["visibility"] == "visible"]
            seen.add(json.dumps([report["output"], visible]))
        assert len(seen) == 1


def test_a_hidden_failure_is_explained_with_the_hidden_total_and_is_not_named(prepare):
    runnable = prepare(cases=MIXED)
    result = mark(runnable, c="no")
    page = student_page(result, runnable.course, {})
    assert "At least one hidden case did not pass, so no case of large earns points." in page
    assert "c/small" not in page
    assert "Not passed: c/small" in result.findings[0].detail
    tests = {test["name"]: test for test in results_for(result, "after_published")["tests"]}
    assert tests["a/small"]["status"] == "passed"
    assert "The cases of small are all or nothing." in tests["Hidden cases of small"]["output"]
    assert for_student(result).by_group == result.by_group


def test_a_check_says_that_a_groups_points_also_depend_on_hidden_cases(prepare):
    runnable = prepare(cases=MIXED)
    result = mark(public_part(runnable.course).runnable(runnable.submission))
    assert result.score == result.max_score
    assert "To earn the points of large, you must also pass some hidden cases." in messages(result)


def test_a_bonus_case_adds_to_the_mark_and_never_fails_its_group(prepare):
    runnable = prepare(cases=PUBLIC + BONUS)
    result = mark(runnable)
    assert (result.score, result.max_score, result.percent) == (105, 100, 105)
    assert "45/40 (bonus up to 5)" in student_page(result, runnable.course, {})
    (stored,) = json.loads(render_results(Results("", "", "", {}, (result,))))["submissions"]
    assert sum(case["max_score"] for case in stored["cases"]) == pytest.approx(100)
    assert (stored["cases"][-1]["score"], stored["cases"][-1]["bonus"]) == (5, 5)
    assert mark(runnable, f="no").score == 100
    assert mark(runnable, a="no").score == 0


def test_a_bonus_group_can_be_all_or_nothing(prepare):
    runnable = prepare("small: 10, large: {points: 3, bonus: true, all_or_nothing: true}")
    assert (mark(runnable).score, mark(runnable).max_score) == (13, 10)
    assert mark(runnable, d="no").score == 10


def test_a_bonus_item_holds_the_mark_until_a_person_has_looked(prepare):
    item = "items: {extra: {points: 2, bonus: true}}"
    result = mark(prepare(settings=item))
    assert (result.status, result.score, result.max_score) == (Status.REVIEW, 100, 100)
    assert [option.label for option in result.questions[0].options] == [
        "Full marks",
        "Not attempted",
    ]
    result = mark(prepare(settings=item, decision="items: {extra: {score: 2}}"))
    assert (result.status, result.score, result.max_score) == (Status.MARKED, 102, 100)


@pytest.mark.parametrize(
    ("of", "days", "score"),
    [("earned", 2, Fraction("94.5")), ("maximum", 2, 95), ("earned", 4, 0), ("maximum", 4, 0)],
)
def test_a_bonus_is_as_late_as_the_rest(prepare, of, days, score):
    decision = f"late: {{days: {days}, reason: The log}}"
    runnable = prepare(cases=PUBLIC + BONUS, decision=decision, settings=f"late: {{of: {of}}}")
    assert mark(runnable).score == score


def test_a_markers_mark_may_include_the_bonus_but_no_more(prepare):
    assert (
        mark(prepare(cases=PUBLIC + BONUS, decision="mark: {score: 105, reason: R}")).score == 105
    )
    with pytest.raises(SetupError, match="the mark is above the highest possible, 105"):
        prepare(cases=PUBLIC + BONUS, decision="mark: {score: 106, reason: R}")
