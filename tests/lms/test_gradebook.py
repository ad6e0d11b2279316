"""In each template, {} is the cell that gets 6 out of 8, scaled. No other value may change."""

import codecs
import csv
import io
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from grader.model.results import Member, Results, Status, SubmissionResult
from grader.reports.results_json import render_results
from tests.support import ROOT, TWO_RUNS, codes, results, write

CANVAS = (
    "Student,ID,SIS Login ID,Section,Lab 1 (41),Lab 10 (42),Final Score\r\n"
    ",,,,Manual Posting,,\r\n"
    "    Points Possible,,,,10.00,5.00,(read only)\r\n"
    '"Müller, A",0429,s1,A,{},EX,80.50\r\n'
    '"Müller, A",7,s2,A,,N/A,\r\n'
    '"Student, Test",9,,A,,,\r\n'
)
SEMICOLONS = CANVAS.replace(",", ";").replace("; ", ", ").replace(".", ",")
MOODLE = (
    'Identifier,"Full name",Status,Grade,"Maximum Grade","Feedback comments"\n'
    '"Participant 0429",A,"Submitted\nlate",{},100.00,"Said ""hi"""\n'
)
GERMAN = 'ID,Vollständiger Name,Bewertung,Bestwertung\nTeilnehmer/in0429,A,{},"10,00"'
BLACKBOARD = '"Last Name"\t"Username"\t"Lab 1 [Total Pts: 20 Score] |664617"\r\n"A"\t"0429"\t{}\r\n'


def result(id="0429", status=Status.MARKED, score=6, **others):
    score = None if score is None else Fraction(score)
    return SubmissionResult(id, "three-digits", status, score, Fraction(8), **others)


def table(text):
    """The separator, the cells and the line ends: everything but how the cells are quoted."""
    separator = next(separator for separator in "\t;," if separator in text)
    cells = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    return separator, cells, re.findall(r"[\r\n]+", text)


def for_canvas(export, is_filled=True):
    """Without the last two columns, and the rows that have no mark of ours or are no data."""
    separator = ";" if ";" in export else ","
    left_alone = ("s2", "Test") if is_filled else ("s1", "s2", "Test")
    rows = []
    for line in export.splitlines():
        if line.count(separator) > 5 and not any(login in line for login in left_alone):
            rows.append(line.rsplit(separator, 2)[0])
    return "".join(f"{row}\r\n" for row in rows)


@pytest.fixture
def fill(grader):
    def fill(contents, *options, marks=None, download=None):
        write(".", {"in.csv": contents.encode() if isinstance(contents, str) else contents})
        stored = Results("", "", "none", {}, tuple(marks or [result()]), download)
        write("results", {"results.json": render_results(stored)})
        return grader("gradebook", "in.csv", "--results", "results", "--out", "out.csv", *options)

    return fill


@pytest.mark.parametrize(
    ("template", "column", "cell"),
    [
        (CANVAS, "Lab 1", "7.5"),
        (CANVAS, "lab 1 (41)", "7.5"),
        (CANVAS.replace("0429", "429"), "Lab 1", "7.5"),
        (CANVAS.replace("0429", "429.0"), "Lab 1", "7.5"),
        (CANVAS.replace("0429,s1", "8,0429"), "Lab 1", "7.5"),
        ("Marks for 2027\r\n\r\n" + CANVAS + ",,,\r\n\r\n", "Lab 1", "7.5"),
        ("sep=;\r\n" + SEMICOLONS, "Lab 1", "7,5"),
        (SEMICOLONS.replace("Points Possible", "Mögliche Punkte"), "Lab 1", "7,5"),
        (SEMICOLONS.replace("10,00", "1.000,00"), "Lab 1", "750"),
        ("ID,Student,Lab 1 (41)\n,Points Possible,10\n0429,A,{}", "Lab 1", "7.5"),
        (MOODLE, None, "75"),
        (GERMAN, None, '"7,5"'),
        (BLACKBOARD, "Lab 1", '"15"'),
        (BLACKBOARD, None, '"15"'),
        ('Name,Student ID,Lab\nA,="0429",{}', "Lab", "6"),
        ("Matrikel;Lab\n0429;{}\n429;", "Lab", "6"),
        ("Lab,,\nName,ID,Lab\nA,0429,{}", "Lab", "6"),
        ("ID;Tutorial;Quiz;Lab /10\n0429;2.1;3,5;{}\n7;2.2;1;", "Lab", "7,5"),
        ("ID,Lab 1 /20\n0429,{}", "Lab 1", "15"),
        ("ID,Lab 1\n0429,{}", "Lab 1", "6"),
        ("Name,ID,Lab\nA,0429,{}\nPoints possible,,20", "Lab", "15"),
    ],
)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
    ],
)
def test_one_cell_changes(fill, template, column, cell, mark, encoding):
    run = fill(
        mark + template.format("").encode(encoding), *(["--column", column] if column else [])
    )
    assert run.exit_code == 0, run.output
    written, expected = Path("out.csv").read_bytes(), template.format(cell)
    assert written.startswith(mark)
    if "SIS Login ID" in template:
        expected = for_canvas(expected)
    assert table(written.removeprefix(mark).decode(encoding)) == table(expected)


@pytest.mark.parametrize(
    "ending",
    [
        *("/20", " / 20", " /20 marks", " (out of 20)", " (out of 20 marks)", " (20pts)"),
        *(" [20 marks]", " (max 20)", " (/20)", " - out of 20"),
        "\uff08out of 20\uff09",
    ],
)
def test_a_rosters_title_may_state_the_points(fill, ending):
    fill(f"id,Lab{ending}\n0429,", "--column", "Lab")
    assert Path("out.csv").read_text() == f"id,Lab{ending}\n0429,15"


def test_a_roster_gets_a_new_column(fill):
    fill("id,name\n0429,A\n7\n", "--points", 100)
    assert Path("out.csv").read_text() == "id,name,three-digits\n0429,A,75\n7,,\n"


@pytest.mark.parametrize(
    ("marks", "before", "after", "status", "said"),
    [
        ([result()], "", "7.5", 0, "No submission, so left alone (1):\n  Müller, A (7)\n"),
        ([result()], "3.00", "7.5", 0, "3.00 to 7.5"),
        ([result()], "absent", "7.5", 0, "absent to 7.5"),
        ([result()], "EX", None, 0, "Excused"),
        ([result(status=Status.INVALID, score=0)], "", "0", 0, "Given 0"),
        ([result(status=Status.REVIEW)], "3", None, 1, "Needs a decision"),
        ([result(status=Status.ERROR, score=None)], "", None, 1, "The grader failed"),
        ([result(), result("555")], "", "7.5", 1, "not found in this file (1):\n  555"),
        (
            [result(), result("g", members=(Member("0429", "", ""),))],
            "",
            None,
            1,
            "several submissions",
        ),
    ],
)
def test_what_is_not_simply_filled_is_listed(fill, marks, before, after, status, said):
    run = fill(CANVAS.format(before), "--column", "Lab 1", marks=marks)
    assert run.exit_code == status
    assert said in run.output
    expected = for_canvas(CANVAS.format(after), is_filled=after is not None)
    assert Path("out.csv").read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("marks", "groups"),
    [
        ([result("x", members=(Member("1", "", ""), Member("?", "", "2")))], None),
        ([result("Group-7")], "Group,Member\nGroup 7,1\ngroup\xa07,2\nGroup 8,3"),
        ([result("Group-7")], "group,members\n7,1; 2"),
        ([result("1")], "name,user_id,group_name\nA,1,Red\nB,2,Red\nC,3,"),
        ([result("Group-07")], "Group,Student 1,Student 1 name,Student 2 ID\n7,1,A,2"),
        ([result("1")], "user_id,group_name,canvas_group_id\n1,Red,9\n2,Red,9\n3,Blue,1"),
        ([result("1")], "group,member\nT1-12,1\nT1-12,2\nT11-2,3"),
        ([result("1")], "group,member\n7.0,1\n7,2\nN/A,3"),
        ([result("Group-7")], "Group No.,Member 1,Member 1 share,Member 2,Member 3\n7,1,3,2,-"),
        ([result("1", name="group7")], "Group,Member,Student ID\n7,A B,2"),
        ([result("1")], "group,member\nRed,one\nRed,two\nBlue,three"),
    ],
)
def test_a_groups_mark_goes_to_each_member(fill, marks, groups):
    write(".", {"groups.csv": groups or ""})
    run = fill(
        "id,login,Lab\n1,one,\n2,two,\n3,three,",
        "--column",
        "Lab",
        *(["--groups", "groups.csv"] if groups else []),
        marks=marks,
    )
    assert (run.exit_code, Path("out.csv").read_text()) == (
        0,
        "id,login,Lab\n1,one,6\n2,two,6\n3,three,",
    )


@pytest.mark.parametrize(
    ("groups", "said"),
    [
        ("group,member\nRed,1\n,2\nBlue,3", "groups.csv:3: this row has no group"),
        ("group,member\nRed,1001\nRed,2", "in a group, but not found in this file (1):\n  1001"),
    ],
)
def test_groups_that_would_leave_members_out_are_reported(fill, groups, said):
    write(".", {"groups.csv": groups})
    run = fill("id,Lab\n1,\n2,\n3,", "--groups", "groups.csv", marks=[result("1")])
    assert (run.exit_code != 0, said in run.output) == (True, True)


def test_a_moodle_teams_number_is_not_a_participants(fill):
    worksheet = (
        "Identifier,Group,Grade,Maximum Grade\nParticipant 11,Team A,{0},8\n"
        "Participant 12,Team_B,{1},8\nParticipant 13,Team A,{0},8"
    )
    marks = [result("12", name="Team A"), result("13", score=3, name="Team B")]
    assert fill(worksheet.format("", ""), marks=marks, download="Moodle").exit_code == 0
    assert Path("out.csv").read_text() == worksheet.format(6, 3)


def test_a_worksheet_whose_maximum_was_edited_is_refused(fill):
    run = fill("Identifier,Grade,Maximum Grade\nParticipant 0429,,8\nParticipant 7,,N/A")
    assert (run.exit_code, "Download it again" in run.output) == (2, True)


def test_a_worksheet_with_other_names_is_refused(fill):
    worksheet = "Identifier,Full name,Grade,Maximum Grade\nParticipant 11,Student B,,8"
    run = fill(worksheet, marks=[result("11", name="Red")], download="Moodle")
    assert (run.exit_code, "the number of Red's folder" in run.output) == (2, True)


@pytest.mark.parametrize(
    ("ids", "rows", "filled"),
    [(["lab-1-ada", "lab-1-al"], ["ada", "al"], 2), (["team-1", "team-2"], ["1", "2"], 0)],
)
def test_clones_may_be_named_for_the_assignment(fill, ids, rows, filled):
    run = fill("\n".join(["id", *rows]), marks=list(map(result, ids)))
    assert ("Wrote 2 marks out of 8" in run.output, run.exit_code) == (bool(filled), 2 - filled)


@pytest.mark.parametrize(("cell", "status"), [("", 0), ("4", 2)])
def test_a_lone_column_of_another_name_is_filled_only_if_it_is_empty(fill, cell, status):
    assert fill(f"Student,ID,Quiz (5)\nPoints Possible,,8\nA,0429,{cell}").exit_code == status


@pytest.mark.parametrize(
    ("contents", "column", "said"),
    [
        (CANVAS, "Lab", "Name one of these with --column: Lab 1 (41), Lab 10 (42)."),
        (CANVAS.replace("Lab 10", "Lab 1"), "Lab 1", "Several columns match"),
        (CANVAS, "Final Score", "is a total"),
        (CANVAS.replace("10.00", '"1,000"'), "Lab 1", "Give --points"),
        (CANVAS.replace("0429", "4.29E+11"), "Lab 1", "has rounded its ids"),
        (
            CANVAS.replace('"Müller, A",7', "Müller, A,7,x"),
            "Lab 1",
            "in.csv:5: this row has more cells",
        ),
        ("id,sid\n0429,1\n1,0429", "Lab", "Choose with --id-column"),
        ("sid,id\n0429,1\n1,0429", "Lab", "Choose with --id-column"),
        (CANVAS, "SIS Login ID", "holds ids"),
        (b"PK\x03\x04", "Lab", "Save it as CSV"),
        ("", "Lab", "no header row"),
        ("id,Lab\n", "Lab", "lists no students"),
        ("id,Lab 1,Lab 2\n0429,7,", "Lab 1/2", "Give --points"),
        *(
            (f"id,Lab {ending}\n0429,", f"Lab {ending}", "Give --points")
            for ending in (
                *("1/2", "1 / 2", "(due 12/3)", "12/Mar/2027", "[due: 12 March]", "(20)"),
                *("(part 1 out of 2)", "10%"),
            )
        ),
    ],
)
def test_an_unclear_file_names_its_cause_and_writes_nothing(fill, contents, column, said):
    run = fill(contents, "--column", column)
    assert (run.exit_code, Path("out.csv").exists()) == (2, False)
    assert said in run.output


def test_group_1_is_not_student_1(fill):
    write(".", {"groups.csv": "group,member\n1,2\n1,3\n2,1\n2,4"})
    marks = [result("1"), result("2", score=0)]
    fill("id,Lab\n1,\n2,\n3,\n4,", "--column", "Lab", "--groups", "groups.csv", marks=marks)
    assert Path("out.csv").read_text() == "id,Lab\n1,6\n2,0\n3,0\n4,6"


def test_a_student_who_has_left_is_not_taken_for_a_group(fill):
    write(".", {"groups.csv": "group,member\n7,1\n7,2"})
    run = fill("id\n1\n2", "--groups", "groups.csv", marks=[result("1"), result("7", score=0)])
    assert (run.exit_code, Path("out.csv").read_text()) == (1, "id,three-digits\n1,6\n2,6")


def test_a_participant_number_is_never_taken_for_a_student_number(fill):
    assert "grading worksheet" in fill("Surname,ID number\nB,0429", download="Moodle").output
    worksheet = (
        "Identifier,ID number,Grade,Maximum Grade\nParticipant 0429,1,{},8\nParticipant 1,0429,,8"
    )
    fill(worksheet.format(""), download="Moodle")
    assert Path("out.csv").read_text() == worksheet.format("6")


def pulled(id, name, score=6):
    return result(id, score=score, members=(Member(id, name, ""),))


@pytest.mark.parametrize(
    ("marks", "cells", "status"),
    [
        ([pulled("ada", "Ada Ash"), pulled("ben", "Ben Bay", 4)], ["6", "4", "", ""], 0),
        # The course system showed no id for Ben.
        ([pulled("1", "Ada Ash"), pulled("user-7", "Ben Bay", 4)], ["6", "4", "", ""], 0),
        # This Ben has left the class, and his namesake must not get his mark.
        ([pulled("1", "Ada Ash"), pulled("9", "Ben Bay", 4)], ["6", "", "", ""], 1),
        ([pulled("ada", "Ada Ash"), pulled("cy", "Cy Cole")], ["6", "", "", ""], 1),
        ([pulled("3", "Cy Cole"), pulled("user-7", "Cy Cole", 4)], ["", "", "6", "4"], 0),
        (
            [result("Red", members=(Member("ada", "Ada Ash", ""), Member("ben", "Ben Bay", "")))],
            ["6", "6", "", ""],
            0,
        ),
    ],
)
def test_pulled_work_is_matched_by_name_if_its_id_can_not_be_in_the_file(
    fill, marks, cells, status
):
    roster = "id,Surname,First name,Lab\n1,Ash,Ada,{}\n2,Bay,Ben,{}\n3,Cole,Cy,{}\n4,Cole,Cy,{}"
    run = fill(roster.format("", "", "", ""), "--column", "Lab", marks=marks)
    assert (run.exit_code, Path("out.csv").read_text()) == (status, roster.format(*cells))


@pytest.mark.parametrize(
    "marks",
    [
        [pulled("2", "Ada Ash"), pulled("1", "Ben Bay", 4)],
        [pulled("Participant 1", ""), pulled("Participant 2", "", 4)],
    ],
    ids=["student numbers", "blind"],
)
def test_pulled_work_has_a_participants_number_only_under_blind_marking(fill, marks):
    worksheet = (
        "Identifier,Full name,Grade,Maximum Grade\n"
        "Participant 1,Ada Ash,{},8\nParticipant 2,Ben Bay,{},8"
    )
    run = fill(worksheet.format("", ""), marks=marks)
    assert (run.exit_code, Path("out.csv").read_text()) == (0, worksheet.format(6, 4))


def test_a_canvas_class_takes_two_commands(grader, bubblewrap, monkeypatch):
    subprocess.run([sys.executable, ROOT / "examples/canvas_class.py", "class"], check=True)
    monkeypatch.chdir(write("class", {"testcases/cases.yaml": TWO_RUNS}))
    write(".", {"config.yaml": Path("config.yaml").read_text() + "    line_hints: false\n"})
    command = ("run", "submissions.zip", "--times", "times.csv", "--sandbox", "bubblewrap")
    assert grader(*command).exit_code == 1
    zeros = [id for id, result in results().items() if "unconfirmed-zero" in codes(result)]
    confirmed = "".join(f"  {id}: {{review: {{verdict: fail, reason: ran it}}}}\n" for id in zeros)
    write(".", {"overrides.yaml": f"three-digits:\n{confirmed}"})
    run = grader(*command)
    assert run.exit_code == 0
    assert "lecture-notes.pdf belongs to nobody" in run.output
    assert (
        grader(
            "gradebook", "gradebook.csv", "--column", "Three Digits", "--out", "import.csv"
        ).exit_code
        == 0
    )

    assert len(list(Path("results/feedback/three-digits").iterdir())) == len(results()) == 200
    with open("import.csv", newline="") as file:
        marks = {row["ID"]: row["Three Digits (4200)"] for row in csv.DictReader(file)}
    repeated, empty, broken, late, absent = "50001", "50002", "50003", "50005", "50201"
    assert [marks[id] for id in (repeated, empty, broken, late)] == ["10", "0", "0", "9.5"]
    assert absent not in marks
    assert sum(mark != "" for id, mark in marks.items() if id) == 200


def test_a_bonus_is_scaled_like_the_rest_but_moodle_gets_only_the_maximum(fill):
    run = fill("id,Lab /20\n0429,", "--column", "Lab", marks=[result(score=9)])
    assert (run.exit_code, Path("out.csv").read_text()) == (0, "id,Lab /20\n0429,22.5")
    assert "Above the maximum by a bonus" in run.output
    worksheet = "Identifier,Grade,Maximum Grade\nParticipant 0429,{},20"
    run = fill(worksheet.format(""), marks=[result(score=9)], download="Moodle")
    assert (run.exit_code, Path("out.csv").read_text()) == (1, worksheet.format(20))
    assert "earned 9/8" in run.output
