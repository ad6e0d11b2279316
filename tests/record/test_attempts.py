"""The record keeps every attempt, and the right one counts."""

import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from grader.marking import driver
from tests.support import codes, results, write

RIGHT, WRONG = "print(int(input()) * 2)\n", "print(2)\n"
CONFIG = "assignments: {double: {reference: reference.py%s}}"
DEADLINE = ", deadline: 2027-03-12 23:59, time_zone: UTC"
ON_TIME, A_DAY_LATE, TOO_LATE = "2027-03-12 10:00", "2027-03-13 10:00", "2027-03-30 10:00"
FILL = ("gradebook", "roster.csv", "--column", "Lab", "--out", "import.csv")


@pytest.fixture
def mark(run):
    """Replace the download with these files, and mark it. `times` is by id."""
    write(".", {"reference.py": RIGHT, "roster.csv": "id,Lab\nada,\nbob,\ncy,\n"})
    write("testcases/double", {"1.in": "1\n", "2.in": "2\n"})

    def mark(files=None, *options, times=None):
        write(".", {"config.yaml": CONFIG % (DEADLINE if times is not None else "")})
        if files:
            shutil.rmtree("submissions", ignore_errors=True)
            write("submissions", files)
        if times is not None:
            rows = [f"{id},{time}\n" for id, time in times.items()]
            write(".", {"times.csv": "id,submitted_at\n" + "".join(rows)})
            options += ("--times", "times.csv")
        return run("--config", "config.yaml", "--assignment", "double", *options)

    return mark


def ada(source):
    return {"ada/Double.py": source}


def decide(entry, file="overrides.yaml", id="ada"):
    write(".", {file: f"double:\n  {id}: {entry}\n"})


def score(id="ada"):
    return results()[id]["score"]


def attempt(grader, id="ada"):
    return re.search(r"about: (\S+)", grader("show", id).output)[1]


@pytest.mark.parametrize("second", [WRONG, RIGHT])
def test_an_upload_after_the_cut_off_does_not_wipe_out_one_that_was_on_time(mark, second):
    mark({"lovelaceada_101_5001_Double.py": RIGHT}, times={})
    marked = mark({"lovelaceada_LATE_101_5002_Double.py": second}, times={101: TOO_LATE})
    assert (marked.exit_code, score("101")) == (0, 2)
    assert "came after the cut-off, so an earlier one was marked" in marked.output


def test_an_upload_that_the_marker_finds_too_late_does_not_wipe_one_out_either(mark):
    mark({"lovelaceada_101_5001_Double.py": RIGHT})
    assert mark({"lovelaceada_LATE_101_5002_Double.py": WRONG}).exit_code == 1
    decide("{late: {days: 9, reason: checked}}", id="101")
    assert (mark().exit_code, score("101")) == (0, 2)


@pytest.mark.parametrize("decision", ["extension: {days: 30", "late: {days: 0"])
def test_a_decision_lets_the_later_attempt_count(mark, decision):
    mark(ada(WRONG), times={"ada": ON_TIME})
    mark(ada(RIGHT), times={"ada": TOO_LATE})
    assert score() == 1
    decide(f"{{{decision}, reason: ill}}}}")
    assert (mark(times={"ada": TOO_LATE}).exit_code, score()) == (0, 2)


def test_days_late_that_were_given_for_one_attempt_do_not_admit_a_later_one(mark):
    decide("{late: {days: 1, reason: asked}}")
    mark(ada(RIGHT), times={})
    assert (mark(ada(WRONG), times={"ada": TOO_LATE}).exit_code, score()) == (0, 1.9)


def test_a_corrected_time_replaces_the_old_one(mark):
    marks = []
    for time in (ON_TIME, TOO_LATE, A_DAY_LATE):
        mark(ada(RIGHT), times={"ada": time})
        marks.append(score())
    assert marks == [2, 0, 1.9]


def test_an_earlier_attempt_that_was_seen_without_its_time_is_asked_about(mark):
    mark(ada(RIGHT))
    assert mark(ada(WRONG), times={"ada": TOO_LATE}).exit_code == 1
    assert "unclear-time" in codes(results()["ada"])


def test_marking_an_older_download_again_does_not_undo_a_newer_one(mark):
    mark(ada(RIGHT), times={"ada": ON_TIME})
    mark(ada(WRONG), times={"ada": "2027-03-01 10:00"})
    assert score() == 2


def test_with_no_times_the_files_that_came_last_count(mark):
    marks = []
    for source in (RIGHT, WRONG, RIGHT):
        mark(ada(source))
        marks.append(score())
    assert marks == [2, 1, 2]


def test_a_marker_can_withdraw_an_attempt_and_then_the_last(mark, grader):
    both = {"bob/Double.py": RIGHT}
    mark(both | ada(RIGHT))
    first = attempt(grader)
    mark(both | ada(WRONG))
    decide("{withdraw: {reason: the wrong file}}")
    assert [(mark().exit_code, score()) for _ in range(2)] == [(0, 2)] * 2
    decide(f"{{withdraw: [{{reason: the wrong file}}, {{about: '{first}', reason: she left}}]}}")
    assert "ada  double  is gone" in mark().output
    assert not Path("results/feedback/double/ada.html").exists()
    decide("{withdraw: {about: abcdef, reason: a slip}}")
    assert "ada has no attempt abcdef" in mark().output


def test_a_student_who_is_missing_from_a_download_is_kept_until_the_folder_starts_afresh(mark):
    mark(ada(RIGHT) | {"bob/Double.py": WRONG, "cy/Double.py": WRONG, "notes/to-do.txt": "x"})
    assert "counts for ada, cy is not in submissions" in mark({"bob/Double.py": RIGHT}).output
    assert {id: score(id) for id in results()} == {"ada": 2, "bob": 2, "cy": 1}
    mark(None, "--replace")
    assert list(results()) == ["bob"]
    assert (
        WRONG.encode()
        not in dict(
            sqlite3.connect("results/submissions.sqlite").execute("SELECT * FROM files")
        ).values()
    )


@pytest.fixture
def scored(monkeypatch):
    """The ids of the programs that go through the sequence."""
    ids, mark_program = [], driver.mark_program

    def noting(runnable, **options):
        ids.append(runnable.submission.id)
        return mark_program(runnable, **options)

    monkeypatch.setattr(driver, "mark_program", noting)
    return ids


def test_only_what_has_changed_is_scored_again(mark, scored):
    mark(ada(WRONG) | {"bob/Double.py": RIGHT})
    report = Path("results/results.json").read_bytes()

    def after(change):
        scored.clear()
        write(".", change)
        assert mark().exit_code == 0
        return sorted(scored)

    shutil.rmtree("results/feedback")
    Path("results/results.json").unlink()
    assert after({}) == []
    assert Path("results/results.json").read_bytes() == report
    assert Path("results/feedback/double/ada.html").exists()
    assert after({"submissions/ada/Double.py": RIGHT}) == ["ada"]
    assert after({"overrides.yaml": "double: {bob: {mark: {score: 1, reason: x}}}"}) == ["bob"]
    assert after({"testcases/double/3.in": "3\n"}) == ["ada", "bob"]
    Path("results/runs.sqlite").unlink()
    assert after({}) == ["ada", "bob"]


def test_one_attempt_can_be_added_without_touching_the_others(mark, grader, scored):
    mark(ada(WRONG) | {"bob/Double.py": RIGHT})
    scored.clear()
    for id in ("cy", "ada"):
        write(f"from-{id}", {f"{id}/Double.py": RIGHT})
        added = grader(
            "run", f"from-{id}", "--add", "--assignment", "double", "--sandbox", "bubblewrap"
        )
        assert added.exit_code == 0
    assert scored == ["cy", "ada"]
    assert grader(*FILL).exit_code == 0
    # The class's own folder still has Ada's first attempt, which does not come back.
    mark()
    assert {id: score(id) for id in results()} == {"ada": 2, "bob": 2, "cy": 2}


def test_a_decision_from_another_copy_of_the_course_stays_with_its_attempt(mark, grader):
    mark(ada(WRONG))
    seen = attempt(grader)
    mark(ada(RIGHT))
    decide(f"{{about: '{seen}', mark: {{score: 0, reason: a constant}}}}")
    assert (mark().exit_code, "stale-override" in codes(results()["ada"])) == (1, True)
    decide(f"{{about: '{attempt(grader)}', mark: {{score: 0, reason: a constant}}}}")
    assert (mark().exit_code, score()) == (0, 0)


def test_a_decision_about_work_with_no_program_stays_with_it_too(mark):
    decide("{mark: {score: 1, reason: only a report}}")
    assert mark({"ada/report.pdf": "first"}).exit_code == 0
    assert mark({"ada/report.pdf": "second"}).exit_code == 1


def test_a_repair_that_a_new_attempt_has_outgrown_is_a_question(mark):
    mark(ada("import nothing\n" + RIGHT))
    edit = '{file: Double.py, old: "import nothing", new: ""}'
    decide(f"{{repair: {{edits: [{edit}], deduction: 50, reason: x}}}}")
    assert (mark().exit_code, score()) == (0, 1)
    assert (mark(ada(RIGHT)).exit_code, score(), codes(results()["ada"])) == (
        1,
        2,
        ["stale-override"],
    )


def test_an_outdated_decision_stays_a_question_if_the_record_is_lost(mark):
    decide("{mark: {score: 0, reason: a constant}}")
    mark(ada(WRONG))
    mark(ada(RIGHT))
    Path("results/submissions.sqlite").unlink()
    for _ in range(2):
        refused = mark()
        assert (refused.exit_code, "was missing" in refused.output) == (2, True)
    assert mark(None, "--replace").exit_code == 1


def test_a_question_about_the_whole_assignment_is_asked_again_for_new_work(mark, run):
    mark(ada(RIGHT))
    write(".", {"config.yaml": CONFIG % DEADLINE})
    asked = run()
    assert asked.exit_code == 1
    answer = re.search(r"whole assignment: .*", asked.output)[0].replace("…", "checked")
    write(".", {"overrides.yaml": f"double:\n  {answer}\n"})
    assert run().exit_code == 0
    write("submissions", ada(WRONG))
    assert run().exit_code == 1


def test_an_export_says_when_it_could_not_compare_the_work(mark, grader):
    mark(ada(RIGHT))
    Path("submissions").rename("elsewhere")
    assert re.search(r"could not be compared with the work.*last marked on 2", grader(*FILL).output)


def test_feedback_is_refused_once_a_case_has_been_hidden(mark, grader):
    mark({"Ada_1_assignsubmission_file/Double.py": WRONG})
    Path("testcases/double/secret").mkdir()
    Path("testcases/double/2.in").rename("testcases/double/secret/2.in")
    refused = grader("feedback", "--out", "feedback.zip")
    assert (refused.exit_code, "testcases" in refused.output) == (2, True)


def test_a_damaged_copy_is_reported_and_then_replaced_from_the_download(mark, grader):
    mark(ada(RIGHT))
    record = Path("results/submissions.sqlite")
    record.write_bytes(record.read_bytes().replace(b"* 2)", b"* 3)"))
    refused = grader("extract", "ada", "--out", "ada")
    assert (refused.exit_code, "is damaged" in refused.output, Path("ada").exists()) == (
        2,
        True,
        False,
    )
    assert "held 1 damaged file" in mark().output
    grader("extract", "ada", "--out", "ada")
    assert Path("ada/Double.py").read_text() == RIGHT


def test_adding_one_timed_attempt_leaves_the_others_times_in_question(mark, grader, run):
    mark(ada(RIGHT))
    write(".", {"config.yaml": CONFIG % DEADLINE, "one/bob/Double.py": RIGHT})
    write(".", {"own.csv": f"id,submitted_at\nbob,{ON_TIME}\n"})
    run()
    added = grader("run", "one", "--add", "--times", "own.csv", "--sandbox", "bubblewrap")
    assert (added.exit_code, "but no times" in added.output) == (1, True)


def test_one_students_own_folder_is_not_added_as_a_class(mark, grader):
    mark(ada(RIGHT))
    write("bob", {"Double.py": RIGHT})
    assert (grader("run", "bob", "--add").exit_code, list(results())) == (2, ["ada"])
