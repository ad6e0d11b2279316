"""Takes each class in `downloads/` from its download to the file that the marker imports.

The Moodle files were saved from a running Moodle 5.0.6. All the people in them are made up.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
import pytest

from tests.support import codes, results, write

CASES = """\
assignment: three-digits
cases: [{name: example, start: 320, goal: 110, algorithms: [B, D, A]}]
"""
FILL = ("gradebook", "worksheet.csv", "--out", "import.csv")


@pytest.fixture
def mark(grader, bubblewrap):
    """Mark one of the downloads, or mark it again if no name is given."""

    def mark(name=None, *, applied_by=None, times=True):
        if name:
            shutil.copytree(Path(__file__).parent / "downloads" / name, ".", dirs_exist_ok=True)
            write(".", {"testcases/cases.yaml": CASES})
        if applied_by:
            set_applied_by(applied_by)
        options = ["--config", "config.yaml", "--sandbox", "bubblewrap"]
        if times and Path("worksheet.csv").exists():
            options += ["--times", "worksheet.csv"]
        return grader("run", "submissions.zip", *options)

    return mark


def edit(file, old, new):
    text = Path(file).read_text("utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), "utf-8")


def set_applied_by(who):
    edit("config.yaml", "{deadline", f"{{late: {{applied_by: {who}}}, deadline")


def imported():
    """Return the rows of the file to import, by the number in their first cell."""
    with open("import.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return {int(re.sub(r"\D", "", next(iter(row.values())))): row for row in rows}


def column(title):
    return {number: row[title] for number, row in imported().items()}


def feedback_files(grader):
    packing = grader("feedback", "--out", "back.zip")
    assert packing.exit_code == 0, packing.output
    with zipfile.ZipFile("back.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_class_with_extensions_and_late_work(grader, mark):
    assert mark("moodle-real-basic", applied_by="grader").exit_code == 0
    assert grader(*FILL).exit_code == 0
    assert column("Grade") == {1: "20", 2: "20", 3: "20", 4: "18", 5: "10", 8: "0", 9: "20"}
    files = feedback_files(grader)
    assert len(files) == 7
    assert b"Ada Lovelace" in files["Ada Lovelace_3_assignsubmission_file/feedback.html"]


def test_a_class_in_teams(grader, mark):
    assert mark("moodle-real-teams", applied_by="grader").exit_code == 0
    assert grader(*FILL).exit_code == 0
    by_team = {"20": (55, 60, 61, 62), "9.5": (56, 59), "0": (57, 58, 63)}
    assert column("Grade") == {number: own for own in by_team for number in by_team[own]}


def test_times_are_written_so_that_a_site_in_another_language_reads_them(grader, mark):
    mark("moodle-stale-language")
    assert grader(*FILL).exit_code == 0
    assert column("Nilai") == {76: "20", 77: "20", 80: "20", 81: "10"}
    assert set(column("Terakhir diubah (nilai)").values()) == {"2026-12-18T22:59:00+11:00"}


def test_times_are_written_so_that_a_site_in_another_zone_reads_them(grader, mark):
    mark("moodle-stale-zone", applied_by="grader")
    assert grader(*FILL).exit_code == 0
    # Number 39 has no grade yet. Opening their page would make one, with the time of their work.
    assert column("Last modified (grade)") == {
        39: "2026-12-19T21:59:00+08:00",
        40: "2026-12-18T19:59:00+08:00",
        43: "2026-12-18T19:59:00+08:00",
    }


@pytest.mark.parametrize(
    ("month", "hours_later", "expected"),
    [
        ("Desember", 2, "2026-12-18T13:59:00+00:00"),
        ("Desember", 200, "2026-12-18T22:59:00-12:00"),
        ("Xyzzy", 200, "2026-12-26T19:59:00+00:00"),
    ],
)
def test_a_time_that_is_unclear_is_never_written_too_early(
    grader, mark, month, hours_later, expected
):
    mark("moodle-stale-language", times=False)
    write(".", {"config.yaml": ""})
    assert mark(times=False).exit_code == 0
    edit("worksheet.csv", "Desember", month)
    saved = datetime.fromisoformat("2026-12-18T22:59+11:00") + timedelta(hours=hours_later)
    os.utime("worksheet.csv", (saved.timestamp(), saved.timestamp()))
    assert grader(*FILL).exit_code == 0
    assert set(column("Terakhir diubah (nilai)").values()) == {expected}


def test_work_that_only_the_profiles_zone_makes_late_is_asked_about(mark):
    mark("moodle-double-penalty")
    edit("worksheet.csv", "Friday, 18 December 2026, 10:59 PM", "Saturday, 19 December 2026, 0:59")
    assert mark().exit_code == 1
    asked = [id for id, result in results().items() if "unclear-time" in codes(result)]
    assert asked == ["50", "54"]


def test_an_on_time_mark_arrives_after_an_upload_that_came_too_late(grader, mark):
    mark("moodle-double-penalty", applied_by="grader")
    on_time = 'ada@example.com,"Submitted for grading -  - ",,20.00,Yes,"Friday, 18'
    too_late = on_time.replace("grading", "grading - 6 days late").replace("18", "25")
    edit("worksheet.csv", on_time, too_late)
    assert (mark().exit_code, grader(*FILL).exit_code, column("Grade")[54]) == (0, 0, "20")
    # An extension would let the later upload count.
    shutil.copy("worksheet.csv", "newer.csv")
    edit("newer.csv", "6 days late", "Extension granted until: Saturday, 26 December 2026, 1:00 PM")
    assert grader("gradebook", "newer.csv", "--out", "import.csv").exit_code == 1


def test_a_markers_comments_are_not_sent_back(grader, mark):
    mark("moodle-comments")
    filling = grader(*FILL)
    assert (filling.exit_code, "comments in Moodle stay" in filling.output) == (0, True)
    assert column("Grade") == {84: "10", 85: "20", 88: "20"}
    assert "Feedback comments" not in imported()[85]


@pytest.mark.parametrize("others_are_reopened_too", [False, True])
def test_a_reopened_attempt_does_not_stop_the_class(grader, mark, others_are_reopened_too):
    mark("moodle-reopened")
    if others_are_reopened_too:
        edit("worksheet.csv", "Submitted for grading", "Zur Bewertung abgegeben")
        lines = Path("worksheet.csv").read_text("utf-8").splitlines(keepends=True)
        [reopened] = [line for line in lines if "Reopened" in line]
        lines += [reopened.replace("Participant 18", f"Participant {n}") for n in range(30, 40)]
        Path("worksheet.csv").write_text("".join(lines), "utf-8")
    assert mark().exit_code == 1  # Number 15 is a draft.
    grader(*FILL)
    assert column("Grade") == {10: "20", 11: "0", 12: "20", 13: "20", 17: "10"}


def test_a_date_in_a_students_text_is_not_taken_for_a_column_of_times(grader, mark):
    mark("moodle-dated-text")
    assert grader(*FILL).exit_code == 0
    assert [text[:12] for text in column("Feedback comments").values()] == ["[Autograder:"] * 3
    assert set(column("Last modified (grade)").values()) == {"2026-12-18T22:59:00+11:00"}


def test_a_blind_worksheets_rows_are_listed_by_their_numbers(grader, mark):
    mark("moodle-blind-names", applied_by="grader")
    assert "(6):\n  Participant 21\n  Participant 22\n" in grader(*FILL).output
    assert column("Grade") == {19: "20", 20: "10", 23: "18"}


@pytest.mark.parametrize(("who", "late_mark"), [("grader", "18"), ("course-system", "20")])
def test_a_late_deduction_waits_for_a_setting_that_needs_no_new_run(grader, mark, who, late_mark):
    mark("moodle-double-penalty")
    refusal = grader(*FILL)
    assert (refusal.exit_code, Path("import.csv").exists()) == (2, False)
    assert f"\n  late: {{applied_by: {who}}}" in refusal.output
    set_applied_by(who)
    assert grader(*FILL).exit_code == 0
    assert column("Grade") == {49: late_mark, 50: "10", 54: "20"}
    assert ("(late)" in column("Feedback comments")[49]) == (who == "grader")


def test_a_mistyped_setting_is_refused(grader, mark):
    mark("moodle-double-penalty")
    set_applied_by("moodle")
    refusal = grader(*FILL)
    assert (refusal.exit_code, "course-system" in refusal.output) == (2, True)


@pytest.mark.parametrize(("answer", "late_mark"), [(b"n\n", "18"), (b"y\n", "20")])
def test_an_answer_at_a_terminal_is_remembered(grader, mark, answer, late_mark):
    mark("moodle-double-penalty")
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "grader", *FILL]
    asked = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert asked.stderr.count("Does Moodle deduct for lateness too?") == 1
    Path("import.csv").unlink()
    assert (grader(*FILL).exit_code, column("Grade")[49]) == (0, late_mark)
    set_applied_by("grader")
    assert (grader(*FILL).exit_code, column("Grade")[49]) == (0, "18")


def test_nothing_is_asked_if_the_late_work_is_not_in_the_export(grader, mark):
    mark("moodle-double-penalty")
    shutil.copy("worksheet.csv", "locked.csv")
    edit("locked.csv", 'Yes,"Sunday', 'No,"Sunday')
    grader("gradebook", "locked.csv", "--out", "import.csv")
    assert column("Grade") == {50: "10", 54: "20"}


@pytest.mark.parametrize("who", [None, "course-system"])
def test_a_plain_roster_is_not_asked_and_keeps_the_deduction(grader, mark, who):
    mark("moodle-double-penalty", applied_by=who)
    options = ["--column", "Lab", "--id-column", "id", "--out", "out.csv"]
    for points_row in ("", "Points possible,3\n"):
        write(".", {"roster.csv": f"id,Lab\n{points_row}49,\n50,\n54,\n"})
        grader("gradebook", "roster.csv", *options)
        assert "49,2.7\n" in Path("out.csv").read_text()
        Path("out.csv").unlink()


def test_no_marks_are_sent_while_the_question_about_times_is_open(grader, mark):
    assert mark("moodle-double-penalty", times=False).exit_code == 1
    for command in (FILL, ("feedback", "--out", "back.zip")):
        refusal = grader(*command)
        assert (refusal.exit_code, "but no times" in refusal.output) == (2, True)
        assert not Path(command[-1]).exists()


def test_canvas_takes_every_file_and_its_test_student_needs_no_mark(grader, mark):
    mark("canvas-link-and-test-student")
    filling = grader("gradebook", "gradebook.csv", "--out", "import.csv")
    assert (filling.exit_code, "Wrote 3 marks" in filling.output) == (0, True)
    files = feedback_files(grader)
    assert "lovelaceada_10101_5550002_feedback-linkedlist.py" in files
    [cell] = json.loads(files["wudi_10103_5550004_ThreeDigits.ipynb"])["cells"]
    page = Path("results/feedback/three-digits/10103.html").read_text("utf-8")
    assert cell["outputs"][0]["data"]["text/html"] == page


def test_an_anonymous_download_says_why_it_fits_no_row(grader, mark):
    mark("canvas-anonymous")
    refusal = grader("gradebook", "gradebook.csv", "--out", "import.csv")
    assert (refusal.exit_code, "turn off anonymous grading" in refusal.output) == (2, True)
    assert "--id-column" not in refusal.output


def test_a_workbook_keeps_its_text_box_and_its_sparklines(grader, mark):
    mark("xlsx-silent-loss")
    assert grader("gradebook", "roster.xlsx", "--out", "out.xlsx").exit_code == 0
    with zipfile.ZipFile("roster.xlsx") as before, zipfile.ZipFile("out.xlsx") as after:
        assert after.namelist() == before.namelist()
        assert after.read("xl/drawings/drawing1.xml") == before.read("xl/drawings/drawing1.xml")
        sheet = after.read("xl/worksheets/sheet1.xml").decode()
    assert (sheet.count("<x14:sparkline>"), "<drawing " in sheet) == (4, True)
    with pytest.warns(UserWarning, match="extension is not supported"):
        page = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in page[2][2:5]] == [5, 20, "=C2+D2"]
