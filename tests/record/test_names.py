"""A student can be named in any way that the grader prints, and a team by any of its members."""

import csv
import textwrap
from pathlib import Path

import pytest

from grader.lms.names import Listed, Names
from grader.model.results import Member, Status, SubmissionResult
from grader.util.errors import SetupError
from tests.support import RIGHT_PYTHON, course_with, results, write

DEADLINE = "assignments: {three-digits: {deadline: 2027-03-12 23:59, time_zone: UTC}}"
TWO_DAYS_LATE = "2027-03-14 10:00"
ILL = "{extension: {days: 3, reason: Pneumonia}}"
GRADESCOPE = {
    "submission_1/ThreeDigits.py": RIGHT_PYTHON,
    "submission_metadata.yml": f"""
        submission_1:
          :submitters:
          - {{":name": Ada Ash, ":sid": "101", ":email": ada@example.edu}}
          - {{":name": Ben Brook, ":sid": "102", ":email": ben@example.edu}}
          :created_at: {TWO_DAYS_LATE}:00 Z
    """,
}
ON_CANVAS = {
    "khankim_LATE_50001_7000001_ThreeDigits.py": RIGHT_PYTHON,
    "leejo_50002_7000002_ThreeDigits.py": RIGHT_PYTHON,
    "leejo_50003_7000003_ThreeDigits.py": RIGHT_PYTHON,
}


def work(id, name=None, members=()):
    return SubmissionResult(id, "lab", Status.MARKED, None, 0, name=name, members=members)


NAMES = Names(
    [
        work("50001", "khankim"),
        work("0429", "Di Wu"),
        work("7", "0429"),
        work("jsmith"),
        work("12", "Red"),
        work("1+2", "A, B", (Member("1", "Ada Ash", "a@x.org"), Member("2", "Ben", ""))),
    ],
    [
        Listed("12", ("Participant 55", "Cy Cole"), is_in_a_team=True),
        Listed(None, ("Participant 12", "Di Wu")),
    ],
)


@pytest.mark.parametrize(
    ("name", "id"),
    [
        *((name, "50001") for name in ("khankim", "KhanKim", "Khan, Kim", "khankim (50001)")),
        *((name, "1+2") for name in ("1+2", "A, B", "2", "ada ash", "A@x.org", "Ben (2)")),
        *((name, "12") for name in ("12", "red", "Participant 55", "55", "Cy Cole")),
        ("0429", "0429"),
        ("Participant 12", None),
        ("j.smith", None),
        ("khan", None),
    ],
)
def test_a_name_means_one_submission(name, id):
    fit = NAMES.find(name)
    assert (fit and fit.id) == id


def test_a_namesake_counts_even_if_they_have_not_handed_in():
    with pytest.raises(SetupError, match=r"Di Wu \(0429\); Participant 12, who has not"):
        NAMES.find("Di Wu")


def decide(entries):
    write(".", {"overrides.yaml": "three-digits:\n" + textwrap.indent(entries, "  ")})


def test_a_printed_name_works_wherever_an_id_does(run, grader):
    course_with(ON_CANVAS, DEADLINE)
    write(".", {"times.csv": f"name,submitted_at\nkhankim,{TWO_DAYS_LATE}"})
    assert (run("--times", "times.csv").exit_code, results()["50001"]["score"]) == (0, 1.8)
    decide(f"khankim: {ILL}")
    again = run("--times", "times.csv")
    assert (results()["50001"]["score"], "has not handed in" in again.output) == (2, False)
    assert "Pneumonia" in grader("show", "khankim").output
    assert grader("extract", "khankim (50001)", "--out", "kim").exit_code == 0
    assert "Did you mean khankim?" in grader("show", "khankin").output

    decide("khankim: {mark: {score: 1, reason: One}}\n50001: {mark: {score: 2, reason: Two}}")
    assert run("--times", "times.csv").exit_code == 1
    assert "disagree" in grader("show", "50001").output


def test_a_name_that_fits_two_is_an_error_everywhere(run, grader):
    both = "leejo could mean any of: leejo (50002); leejo (50003). Use the id."
    course_with(ON_CANVAS, DEADLINE)
    run()
    outputs = [grader("show", "leejo"), grader("extract", "leejo", "--out", "jo")]
    write(".", {"times.csv": f"id,submitted_at\nleejo,{TWO_DAYS_LATE}"})
    outputs.append(run("--times", "times.csv"))
    decide(f"leejo: {ILL}")
    outputs.append(run())
    assert [(own.exit_code, both in own.output) for own in outputs] == [(2, True)] * 4
    assert "overrides.yaml:2: leejo" in outputs[-1].output


def test_a_decision_under_a_name_is_about_the_attempt_that_was_seen(run):
    course_with({"khankim_50001_7000001_ThreeDigits.py": "print()"})
    run()
    decide("khankim: {mark: {score: 1, reason: Some effort}}")
    write("submissions", {"khankim_50001_7000009_ThreeDigits.py": RIGHT_PYTHON})
    assert (run().exit_code, results()["50001"]["status"]) == (1, "review")


def test_a_team_has_the_longest_of_its_members_extensions(run):
    course_with(GRADESCOPE, DEADLINE)
    short = "101: {extension: {days: 1, reason: A cold}}"
    for entries, score in [("", 1.8), (short, 1.9), (f"{short}\nBen Brook: {ILL}", 2)]:
        decide(entries)
        assert (run().exit_code, results()["101+102"]["score"]) == (0, score)
    (page,) = Path("results/feedback/three-digits").iterdir()
    assert "A member of the team has an extension" in page.read_text()
    assert "Pneumonia" not in page.read_text()

    decide(f"{short}\nada@example.edu: {ILL}")
    assert (run().exit_code, results()["101+102"]["status"]) == (1, "review")


def test_an_extension_follows_a_student_who_joins_a_team(run):
    alone = {name: text.replace('- {":name": Ben', "# ") for name, text in GRADESCOPE.items()}
    course_with(alone, DEADLINE)
    decide(f"101: {ILL}")
    run()
    course_with(GRADESCOPE, DEADLINE)
    run("--add")
    assert {id: own["score"] for id, own in results().items()} == {"101": 2, "101+102": 2}


def worksheet(status):
    header = (
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,"
        "Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments"
    )
    rest = f"Red,,2.00,Yes,{TWO_DAYS_LATE},-,"
    return (
        f"{header}\nParticipant 55,Ada Ash,ada@example.edu,Submitted for grading - ,{rest}\n"
        f"Participant 60,Ben Brook,ben@example.edu,Submitted for grading - {status},{rest}\n"
    )


@pytest.mark.parametrize(
    ("status", "entries", "score"),
    [
        ("", "", 1.8),
        ("", f"Participant 60: {ILL}", 2),
        ("", f"Ben Brook: {ILL}", 2),
        ("Extension granted until: 2027-03-15 23:59", "", 2),
        ("Extension granted until: 2027-03-15 23:59", "55: {extension: {days: 1, reason: x}}", 2),
    ],
)
def test_a_moodle_team_has_its_members_extension(run, status, entries, score):
    course_with({"Red_3_assignsubmission_file/ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    write(".", {"worksheet.csv": worksheet(status)})
    decide(entries)
    assert (run("--times", "worksheet.csv").exit_code, results()["3"]["score"]) == (0, score)


@pytest.mark.parametrize(
    ("upload", "name", "title"),
    [
        ("red_LATE_50001_7000001_ThreeDigits.py", "50004", "red (50001)"),
        ("red_LATE_50001_7000001_ThreeDigits.py", "bbrook", "red (50001)"),
        ("Lab_Red_attempt_2027-03-14-10-00-00_ThreeDigits.py", "50004", "Red"),
        ("81-92 - Red - Mar 14, 2027 1000 AM/ThreeDigits.py", "50004", "Red (81)"),
        ("Red/ThreeDigits.py", "50004", "Red"),
    ],
    ids=["Canvas", "Canvas by username", "Blackboard", "Brightspace", "folder"],
)
def test_a_member_whom_only_the_groups_list_extends_their_team(run, grader, upload, name, title):
    course_with({upload: RIGHT_PYTHON}, DEADLINE)
    files = {
        "times.csv": f"id,submitted_at\nred,{TWO_DAYS_LATE}",
        "roster.csv": "id,username\n50001,aash\n50004,bbrook",
        "groups.csv": "group,member\nRed,50001\nRed,50004",
    }
    write(".", files)
    decide(f"{name}: {ILL}")
    export = ("gradebook", "roster.csv", "--groups", "groups.csv", "--out", "out.csv")
    run("--times", "times.csv")
    refused = grader(*export)
    assert f"{name} has an extension, which applies to the work of {title}." in refused.output
    assert (refused.exit_code, grader(*export).exit_code) == (2, 2)
    run("--times", "times.csv")
    assert grader(*export).exit_code == 0
    with open("out.csv") as marks:
        assert [float(row["three-digits"]) for row in csv.DictReader(marks)] == [2, 2]


@pytest.mark.parametrize(
    ("name", "status"), [("khankin", 2), ("50009", 2), ("ngbo", 0), ("50004", 0)]
)
def test_a_mistyped_extension_holds_up_late_marks(run, grader, name, status):
    course_with({"khankim_LATE_50001_7000001_ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    roster = 'Student,ID\n"Khan, Kim",50001\n"Ng, Bo",50004'
    write(".", {"times.csv": f"id,time\n50001,{TWO_DAYS_LATE}", "roster.csv": roster})
    decide(f"{name}: {ILL}")
    run("--times", "times.csv")
    export = grader("gradebook", "roster.csv", "--out", "out.csv")
    assert (export.exit_code, "is not in roster.csv" in export.output) == (status, bool(status))
