"""Deadlines and the marker's overrides."""

import textwrap
from pathlib import Path

import pytest

from tests.support import RIGHT_PYTHON, codes, course_with, results, verdicts, write

DEADLINE = """
assignments:
  three-digits:
    deadline: 2027-04-03 23:59
    time_zone: Australia/Sydney
    line_hints: false
"""
# The search for a faulty line takes many runs, and no test here is about it.
NO_HINTS = "assignments: {three-digits: {line_hints: false}}"
ON_CANVAS = {"lee_LATE_0429_500001_ThreeDigits.py": RIGHT_PYTHON}


@pytest.fixture
def mark(grader, bubblewrap):
    def mark(*options, overrides=None):
        if overrides is not None:
            write(".", {"overrides.yaml": "three-digits:\n" + textwrap.indent(overrides, "  ")})
        return grader("run", "submissions", "--sandbox", "bubblewrap", *options)

    return mark


@pytest.mark.parametrize(
    ("time", "score"),
    [
        ("2027-04-03 23:59:59", 2),
        ("2027-04-04 00:00", 1.9),
        # The clocks go back on 4 April, so that day has 25 hours.
        ("2027-04-04 23:59", 1.9),
        ("2027-04-03T13:00:00Z", 1.9),
        ("2027-04-03 22:30 GMT+10", 2),
        ('"Monday, 5 April 2027, 12:01 AM"', 1.8),
        ("06.04.2027 23:59 AEST", 1.7),
        ("2027-04-07 00:00", 0),
    ],
)
def test_a_day_late_costs_five_percent(mark, time, score):
    course_with(ON_CANVAS, DEADLINE)
    write(".", {"times.csv": f"Late work\n\nStudent ID,Submitted at\n429,{time}\n"})
    assert mark("--times", "times.csv").exit_code == 0
    assert results()["0429"]["score"] == score


@pytest.mark.parametrize(
    ("times", "said"),
    [
        (
            "id,time\n0429,04/05/2027 10:00",
            'times.csv:2: the time is "04/05/2027 10:00", where either',
        ),
        ("id,time\n0429,2027-04-05", "no time of day"),
        ("id,time\n0429,46482.5", "not a date and time"),
        ("id,time\n0429,2027-04-05 10:00 PST", "PST is not the course's zone"),
        ("id,time\n0429,2027-04-05 10:00\n429,2027-04-06 10:00", "a different time in another row"),
        ("id,time\n0430,2027-04-05 10:00", "No row of times.csv has any of the submissions' ids"),
        ("id,time\n0429,27-04-14 10:00", "over a year from the deadline"),
        ("who,what\n0429,x", "no header row with an id column"),
    ],
)
def test_an_unclear_time_is_never_guessed(mark, times, said):
    course_with(ON_CANVAS, DEADLINE)
    write(".", {"times.csv": times})
    run = mark("--times", "times.csv")
    assert run.exit_code == 2
    assert said in run.output


def test_one_clear_date_settles_the_order_of_the_others(mark):
    course_with(ON_CANVAS, DEADLINE)
    write(".", {"times.csv": "id;date;time\n0429;05/04/2027;10:00\n7;30/03/2027;10:00"})
    run = mark("--times", "times.csv")
    assert run.exit_code == 2
    assert "times.csv:3: there is a time for 7, which matches no submission" in run.output
    write("submissions", {"kim_7_500002_ThreeDigits.py": RIGHT_PYTHON})
    assert mark("--times", "times.csv").exit_code == 0
    assert results()["0429"]["score"] == 1.8


def test_leaving_out_the_times_does_not_lift_the_penalties(mark):
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    write(".", {"times.csv": "id,Submission status,Submitted at\nada,late,2027-04-04 10:00"})
    mark("--times", "times.csv")
    assert "Give --times again" in mark().output
    assert results()["ada"]["score"] == 1.9


@pytest.mark.parametrize(
    "times",
    [
        "submitted_at,group\n2027-04-05 10:00,7",
        "Timestamp,Email Address,Group\n2027-04-05 10:00,a@example.org,Team 07",
        "id,submission date,time\nGroup 7,2027-04-05,10:00",
        "id,submitted_at,time\nGroup-7,,2027-04-05 10:00",
    ],
)
def test_a_groups_time_goes_by_its_name(mark, times):
    course_with({"Group-7/ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    write(".", {"times.csv": times})
    mark("--times", "times.csv")
    assert results()["Group-7"]["score"] == 1.8


def test_a_moodle_team_has_its_members_time(mark):
    course_with({"Team A_12_assignsubmission_file/ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    rows = ["Participant 11,Team A,2027-04-05 10:00", "Participant 12,Team B,-"]
    write(".", {"sheet.csv": "\n".join(["Identifier,Group,Last modified (submission)", *rows])})
    mark("--times", "sheet.csv")
    assert results()["12"]["score"] == 1.8


@pytest.mark.parametrize(
    ("time", "decision", "score"),
    [
        ("2027-04-10 10:00", "", 1.9),
        ("2027-04-03 10:00", "", 0.5),
        ("2027-04-10 10:00", "late: {days: 0, reason: the server was down}", 0.5),
    ],
)
def test_the_markers_word_is_about_the_last_attempt(mark, time, decision, score):
    attempt = "A1_ada_attempt_2027-04-{}-10-00-00_ThreeDigits.py".format
    course_with({attempt("04"): RIGHT_PYTHON, attempt("10"): "print('320,220,210,110')"}, DEADLINE)
    write(".", {"times.csv": f"id,time\nada,{time}"})
    mark("--times", "times.csv", overrides=f"ada: {{{decision}}}")
    assert results()["ada"]["score"] == score


def test_a_last_attempt_with_no_program_does_not_wipe_out_the_one_before(mark):
    attempt = "A1_ada_attempt_2027-04-0{}-10-00-00_{}".format
    course_with(
        {attempt(1, "ThreeDigits.py"): RIGHT_PYTHON, attempt(2, "report.pdf"): ""}, DEADLINE
    )
    assert (mark().exit_code, results()["ada"]["score"]) == (1, 2)
    assert mark(overrides="ada: {review: {verdict: fail, reason: no}}").exit_code == 1
    assert mark(overrides="ada: {review: {verdict: pass, reason: fine}}").exit_code == 0


def test_the_marker_is_told_what_may_have_been_forgotten(mark):
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    run = mark()
    assert (run.exit_code, "There is a deadline, but no times" in run.output) == (1, True)
    write(".", {"times.csv": "id,submitted_at"})
    assert mark("--times", "times.csv").exit_code == 0
    write(".", {"times.csv": "id,time\nada,2027-05-01 10:00"})
    assert "after the cut-off" in mark("--times", "times.csv").output


def test_a_deadline_needs_a_zone(mark):
    course_with(ON_CANVAS, DEADLINE.replace("time_zone", "# "))
    assert "config.yaml:4: deadline has no time zone" in mark().output
    course_with(ON_CANVAS, DEADLINE.replace("Sydney", "Sidney"))
    assert "Did you mean Australia/Sydney?" in mark().output


def test_a_late_flag_with_no_time_waits_for_a_person(mark):
    course_with(ON_CANVAS, DEADLINE)
    assert (mark().exit_code, results()["0429"]["status"]) == (1, "review")
    run = mark(overrides="0429: {late: {days: 2, reason: from the log}}")
    assert (run.exit_code, results()["0429"]["score"]) == (0, 1.8)
    assert "lee (0429)  three-digits  2 -> 1.8" in run.output
    assert "No mark changed" in mark().output


@pytest.mark.parametrize("extension", ["days: 6", "until: 2027-04-09"])
def test_an_extension_moves_the_deadline_and_the_cut_off(mark, extension):
    attempt = "A1_ada_attempt_2027-04-{}-10-00-00_ThreeDigits.py".format
    course_with({attempt("01"): "print()", attempt("10"): RIGHT_PYTHON}, DEADLINE)
    mark()
    assert (results()["ada"]["score"], codes(results()["ada"])) == (
        0,
        ["attempt-too-late", "unconfirmed-zero"],
    )
    assert mark(overrides=f"ada: {{extension: {{{extension}, reason: illness}}}}").exit_code == 0
    assert results()["ada"]["score"] == 1.9


@pytest.mark.parametrize(
    ("decision", "score", "status"),
    [
        ("review: {verdict: fail, reason: ran it}", 0, "marked"),
        ("cases: {example/D: {score: 0.5, reason: ran it}}", 0.5, "review"),
        ("mark: {score: 1.25, reason: ran it}", 1.25, "marked"),
    ],
)
def test_decisions_set_the_mark_and_are_shown(grader, mark, decision, score, status):
    course_with({"ada/ThreeDigits.py": "import numpy_like"}, NO_HINTS)
    mark(overrides=f"ada: {{{decision}}}")
    mark("--fresh")
    assert (results()["ada"]["score"], results()["ada"]["status"]) == (score, status)
    assert "ran it" in grader("show", "ada").output
    with open("results/feedback/three-digits/ada.html") as page:
        assert "ran it" in page.read()


@pytest.mark.parametrize(
    ("expansions", "verdict", "score"), [("expanded", "format", 1.9), ("[]", "wrong", 0.95)]
)
def test_passing_a_review_credits_only_what_was_in_doubt(mark, expansions, verdict, score):
    program = RIGHT_PYTHON.replace('",".join(expanded))', f'",".join({expansions}))')
    course_with({"ada/ThreeDigits.py": f"print('trying 320 then 310 next')\n{program}"}, NO_HINTS)
    assert mark().exit_code == 1
    assert mark(overrides="ada: {review: {verdict: pass, reason: debugging}}").exit_code == 0
    assert (verdicts(results()["ada"]), results()["ada"]["score"]) == ([verdict] * 2, score)


def test_items_wait_until_a_person_has_marked_them(mark):
    config = "assignments: {three-digits: {items: {style: 3}}}"
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON, "bob/report.txt": ""}, config)
    assert mark().exit_code == 1
    assert [(r["status"], r["max_score"]) for r in results().values()] == [
        ("review", 5),
        ("invalid", 5),
    ]
    assert mark(overrides="ada: {items: {style: {score: 2.5, reason: tidy}}}").exit_code == 0
    assert results()["ada"]["score"] == 4.5


def test_a_decision_about_an_earlier_version_is_flagged(mark):
    course_with({"ada/ThreeDigits.py": "print()"}, NO_HINTS)
    mark()
    write("submissions", {"ada/ThreeDigits.py": RIGHT_PYTHON})
    for _ in range(2):
        Path("results/runs.sqlite").unlink()
        assert mark(overrides="ada: {mark: {score: 1, reason: some effort}}").exit_code == 1
        assert "stale-override" in codes(results()["ada"])
    assert mark(overrides="ada: {mark: {score: 1, reason: looked again}}").exit_code == 0
    assert verdicts(results()["ada"]) == ["pass", "pass"]


@pytest.mark.parametrize(
    ("decision", "said"),
    [
        ("mark: {score: 1}", "reason is missing"),
        ("mark: {score: 3, reason: x}", "above the highest possible, 2"),
        ("cases: {example/A: {score: 1, reason: x}}", "Did you mean example/D?"),
        ("cases: {example/D: {score: 2, reason: x}}", "worth only 1"),
        ("cases: {example/D: {score: 1, reason: x}}", "ada has no program"),
        ("items: {style: {score: 1, reason: x}}", "no style among the items"),
        ("extension: {days: 1, reason: x}", "no deadline"),
        ("extension: {reason: x}", "either until or days"),
    ],
)
def test_a_decision_that_cannot_apply_is_an_error(mark, decision, said):
    course_with({"ada/ThreeDigits.py": ""})
    run = mark(overrides=f"ada: {{{decision}}}")
    assert run.exit_code == 2
    assert "overrides.yaml:2: " in run.output
    assert said in run.output
