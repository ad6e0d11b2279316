"""What a course system's export says beside the marks, and the answers to doubts about it."""

from pathlib import Path

import pytest
import yaml

from grader.model.questions import Kind
from grader.record.folder import read_results
from grader.review.queue import questions_about, queue
from tests.lms.test_gradebook import fill  # noqa: F401
from tests.lms.test_round_trip import DEADLINE, worksheet
from tests.support import RIGHT_PYTHON, course_with, results, write

FRENCH = (
    "Nom,Identifiant,Lab [Total des points : {}] |66,Notes,Format,Commentaires,Format 2\n"
    "=1+1,0429,,privé,SMART_TEXT,{},SMART_TEXT\n"
)
UPLOADS = {f"P{n}_{n}_assignsubmission_file/ThreeDigits.py": RIGHT_PYTHON for n in "123"}


def rows():
    return [line.split(",") for line in Path("out.csv").read_text().splitlines()[1:]]


@pytest.mark.parametrize(
    ("points", "old", "mark", "new"),
    [
        ("20 Note", "", "15", "[Autograder: 6/8.]"),
        ("1 000 Note", "Bien", "750", "Bien"),
        ("1\u202f000 Note", "Bien", "750", "Bien"),
        ("100 Pourcentage", "Bien [Autograder: 1/8.]", "75", "Bien [Autograder: 6/8.]"),
    ],
)
def test_blackboard_in_french(fill, points, old, mark, new):  # noqa: F811
    assert fill(FRENCH.format(points, old), "--column", "Lab").exit_code == 0
    assert rows() == [["'=1+1", "0429", mark, "privé", "SMART_TEXT", new, "SMART_TEXT"]]


def test_a_column_that_is_shown_as_a_percentage_gets_one(fill):  # noqa: F811
    export = FRENCH.format("20 Pourcentage", "")
    assert (fill(export, "--column", "Lab").exit_code, rows()[0][2]) == (0, "75")
    assert (fill(export, "--column", "Lab", "--points", "20").exit_code, rows()[0][2]) == (0, "15")


def test_a_newer_worksheet_holds_back_the_marks_that_it_changes(grader, run):
    course_with(UPLOADS, DEADLINE.replace("}}", ", late: {applied_by: grader}}}"))
    late = ("Sent", "", "2027-03-14 10:00")
    extended = ("Sent - Until: 2027-03-13 23:59", "", "2027-03-14 10:00")
    new = worksheet(extended, ("Sent", "", "2027-03-15 10:00"), extended)
    write(".", {"old.csv": worksheet(late, late, extended), "new.csv": new})
    assert run("--times", "old.csv").exit_code == 0
    assert grader("gradebook", "old.csv", "--out", "out.csv").exit_code == 0
    filling = grader("gradebook", "new.csv", "--out", "out.csv")
    assert (filling.exit_code, "newer attempt or due date" in filling.output) == (1, True)
    assert ["Autograder" in ",".join(row) for row in rows()] == [True]


def test_the_answers_to_a_question_of_time_settle_it(run):
    course_with(UPLOADS, DEADLINE)
    write(".", {"w.csv": worksheet(*[("Sent - Until: soon", "", "2027-03-18 10:00")] * 3)})
    assert run("--times", "w.csv").exit_code == 1
    marked = read_results(Path("results")).submissions
    [group] = queue(asked for result in marked for asked in questions_about(result))
    assert group.first.question.kind is Kind.LATE
    options = {option.name: option for option in group.first.question.options}
    entries = {}
    for id, name in {"1": "late-0", "2": "late-1", "3": "late-4"}.items():
        [late] = options[name].decisions
        entries[id] = {late.key: {**late.fields, "reason": options[name].reason}}
    write(".", {"overrides.yaml": yaml.safe_dump({"three-digits": entries})})
    assert run("--times", "w.csv").exit_code == 0
    assert [results()[id]["score"] for id in "123"] == [2, 1.9, 0]


def test_the_default_team_is_marked_but_gets_no_file(grader, run):
    folders = ("Rot_2", "Standardgruppe")
    course_with({f"{f}_assignsubmission_file/ThreeDigits.py": RIGHT_PYTHON for f in folders})
    lines = ["a,b,c,d,e,f,g,h,i,j"]
    for id, team in enumerate(["Rot", "Standardgruppe", "Standardgruppe", "Blau"], 1):
        lines.append(f"Teilnehmer/in{id},P{id},Zur Bewertung abgegeben,{team},,10,Ja,-,-,")
    write(".", {"w.csv": "\n".join(lines)})
    assert run().exit_code == 0
    assert grader("gradebook", "w.csv", "--out", "out.csv").exit_code == 0
    assert [row[3] for row in rows()] == ["10", "10", "10"]
    packing = grader("feedback", "--out", "back.zip")
    assert "Wrote 1 file" in packing.output
    assert "the default team has no number" in packing.output
