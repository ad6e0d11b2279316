"""From a download to a gradebook and a zip of feedback, and the course system's own facts."""

import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from grader.course.course import Deadline
from grader.course.datetimes import read_last_moment, zone_named
from grader.intake.submission import Submission
from grader.lms.layout import find_uploads
from grader.lms.systems import systems_named
from grader.lms.times_file import read_times
from grader.util.errors import SetupError
from tests.lms.test_gradebook import fill  # noqa: F401
from tests.support import RIGHT_PYTHON, codes, course_with, results, write

DEADLINE = "assignments: {three-digits: {deadline: 2027-03-12 23:59, time_zone: Europe/Berlin}}"
PEOPLE = {"1001": "Ann Aa", "1002": "Bob Bb", "1003": "Cat Cc"}
PROGRAMS = {"1001": RIGHT_PYTHON, "1002": RIGHT_PYTHON + "\n", "1003": "print()"}
CLASSES = {
    "canvas": (
        "{short}_{id}_50{id}_ThreeDigits.py",
        "Student,ID,SIS Login ID,Section,Quiz (1),Three Digits (2)\n    Points Possible,,,,5,10",
        "{name},{id},x{id},A,3,",
        "Ann Aa,1001,x1001,A,10",
        "{short}_{id}_50{id}_ThreeDigits.py",
    ),
    "moodle": (
        "{name}_{id}_assignsubmission_file/ThreeDigits.py",
        "識別子,氏名,状態,評点,最大評点,変更可,提出日時,評定日時,コメント",
        "参加者{id},{name},提出,,10.00,Yes,-,-,",
        '参加者1001,Ann Aa,10,10.00,Yes,-,-,"[Autograder: 2/2.',
        "{name}_{id}_assignsubmission_file/feedback.html",
    ),
    "brightspace": (
        "{id}-55 - {name} - 12 mars 2027 2200/ThreeDigits.py",
        "OrgDefinedId,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,"
        "Three Digits Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator",
        "#7{id},{last},{first},3,,#",
        "#71001,Aa,Ann,10,#",
        "{id}-55 - {name} - 12 mars 2027 2200/feedback.html",
    ),
}


def for_each(template):
    texts = {}
    for id, name in PEOPLE.items():
        first, last = name.split()
        short = (first + last).lower()
        texts[id] = template.format(id=id, name=name, first=first, last=last, short=short)
    return texts


@pytest.mark.parametrize("system", CLASSES)
def test_a_class_takes_three_commands(grader, run, system):
    upload, header, row, filled, returned = CLASSES[system]
    course_with({name: PROGRAMS[id] for id, name in for_each(upload).items()})
    write(".", {"in.csv": "\n".join([header, *for_each(row).values()]).encode()})
    assert run().exit_code == 1  # The third has a zero to confirm.
    assert "Wrote 2 marks out of 10" in grader("gradebook", "in.csv", "--out", "out.csv").output
    assert filled in Path("out.csv").read_text()
    packing = grader("feedback", "--out", "back.zip")
    assert (packing.exit_code, "nothing yet (1)" in packing.output) == (1, True)
    names = for_each(returned)
    with zipfile.ZipFile("back.zip") as archive:
        assert archive.namelist() == [names["1001"], names["1002"]]
        for id in ("1001", "1002"):
            text = archive.read(names[id]).decode()
            assert [other for other in PEOPLE if f"({other})" in text] == [id]
            assert "secret" not in text
    write(".", {"overrides.yaml": "three-digits: {1003: {review: {verdict: fail, reason: x}}}"})
    assert "older than the last change" in grader("feedback", "--out", "back.zip").output


def worksheet(*rows):
    """Each row is a status, a due date and a time."""
    text = io.StringIO()
    csv.writer(text).writerow("abcdefghijklm")
    for id, (status, due, time) in enumerate(rows, 1):
        cells = [f"Uczestnik{id}", f"P{id}", "a@b", status, "", due, "", "", "10,00", "Tak", time]
        csv.writer(text).writerow([*cells, "-", ""])
    return text.getvalue().encode()


@pytest.mark.parametrize(
    "date",
    [
        "viernes, {} de marzo de 2027, 22:15",
        "sexta-feira, {} mar. 2027, 22:15",
        "sexta, {} de março de 2027 às 22:15",
        "venerdì, {} marzo 2027, 22:15",
        "fredag, {} mars 2027, 22:15",
        "piątek, {} marca 2027, 22:15",
        "2027年 03月 {}日(金曜日) 22:15",
        "2027年03月{}日 星期五 22:15",
        "الجمعة، {} مارس 2027، 10:15 م",
    ],
)
def test_a_worksheet_in_any_language(tmp_path, date):
    time = date.format(12)
    rows = [(f"Sent - Until: {date.format(19)}", time, time), ("Sent", date.format(26), time)]
    write(tmp_path, {"w.csv": worksheet(*rows, ("Begun (not sent)", time, time))})
    deadline = Deadline(read_last_moment("2027-03-12", zone_named("UTC")))
    cohort = [Submission(id, "a", None, (), name=f"P{id}") for id in "123"]
    found = read_times(
        tmp_path / "w.csv", cohort, deadline, systems_named("moodle")
    ).hand_ins.values()
    assert [one.doubt for one in found] == [""] * 3
    assert [(f"{one.time:%m-%d %H:%M}", one.due.day, len(one.findings)) for one in found] == [
        ("03-12 22:15", 19, 0),
        ("03-12 22:15", 26, 0),
        ("03-12 22:15", 12, 1),
    ]


def test_an_extension_counts_and_an_unreadable_one_is_asked_about(grader, run):
    uploads = {f"P{n}_{n}_assignsubmission_file/ThreeDigits.py": RIGHT_PYTHON for n in "12"}
    course_with(uploads, DEADLINE)
    rows = [(f"Sent - Until: {to}", "", "2027-03-18 10:00") for to in ("2027-03-19", "soon")]
    write(".", {"w.csv": worksheet(*rows)})
    assert run("--times", "w.csv").exit_code == 1
    assert (results()["1"]["score"], "unclear-time" in codes(results()["2"])) == (2, True)
    assert grader("show", "1", "--case", "example/D").exit_code == 0
    write(".", {"overrides.yaml": "three-digits: {2: {extension: {days: 5, reason: x}}}"})
    assert (run("--times", "w.csv").exit_code, results()["2"]["score"]) == (0, 1.9)


@pytest.mark.parametrize(
    "name",
    ["Lab_a_poging_2027-13-45-10-00-00_a.py", "1-5 - A B - soon/a.py", "submission_123456/a.py"],
)
def test_a_lookalike_is_not_a_plain_folder(tmp_path, name):
    write(tmp_path, {name: ""})
    with pytest.raises(SetupError, match="looks like a download"):
        find_uploads(tmp_path, {}, None)
    assert len(find_uploads(tmp_path, {}, None, lms="none").uploads) == 1


@pytest.mark.parametrize(
    ("lock", "old", "cells"),
    [
        ("Ja", "Gut", [["6"]]),
        ("Ja", "Gut [Autograder: 1/8.]", [["6"]]),
        ("Ja", "[Autograder: 1/8.]", [["6", "[Autograder: 6/8.]"]]),
        ("Nein", "", []),
    ],
)
def test_locks_and_typed_comments_stay(fill, lock, old, cells):  # noqa: F811
    fill(f"a,b,c,d,e,f,g,h,i\nWort0429,=1+1,x,,8,{lock},-,-,{old}", download="Moodle")
    rows = [line.split(",") for line in Path("out.csv").read_text().splitlines()[1:]]
    assert [[row[1], row[2], *row[7:]] for row in rows] == [["'=1+1", *own] for own in cells]


def test_a_workbook_keeps_all_else(fill):  # noqa: F811
    book = openpyxl.Workbook()
    book.active.append(["id", "Lab /20", "Total"])
    book.active.append([429, None, "=B2*2"])
    book.active["B2"].number_format = "0.00"
    book.create_sheet("Notes").append(["kept"])
    book.save("in.xlsx")
    assert fill(Path("in.xlsx").read_bytes(), "--column", "Lab", "--out", "out.xlsx").exit_code == 0
    book = openpyxl.load_workbook("out.xlsx")
    assert [cell.value for cell in book.active[2]] == [429, 15, "=B2*2"]
    assert (book.active["B2"].number_format, book["Notes"]["A1"].value) == ("0.00", "kept")
