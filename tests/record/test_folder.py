"""Nothing of the marker's is lost, and a later command forgets nothing."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from grader.util.files import save
from tests.support import RIGHT_PYTHON, SAMPLES, TWO_RUNS, course_with, results, write

ADA = {"ada/ThreeDigits.py": RIGHT_PYTHON}
DEADLINE = "assignments: {three-digits: {deadline: 2027-04-03 23:59, time_zone: UTC}}"
MARK = "three-digits:\n  ada:\n    mark: {score: %s, reason: %s}\n"
BOARD = """
    assignment: eight-puzzle
    cases: [{name: a, start: 1 2 3 4 5 6 7 0 8, goal: 1 2 3 4 5 6 7 8 0, heuristics: h3}]
"""
FILL = ("gradebook", "roster.csv", "--column", "Lab", "--out")


def refused(outcome, *said):
    assert outcome.exit_code == 2
    assert [words for words in said if words not in outcome.output] == []


@pytest.mark.parametrize(
    "name",
    [
        *(
            "index.html",
            "marks.csv",
            "junit.xml",
            "results.json",
            "ledger.json",
            "submissions.sqlite",
        ),
        *("grader-files.txt", "feedback/three-digits/ada.html"),
    ],
)
def test_run_replaces_no_file_of_the_markers(run, name):
    course_with(ADA)
    write("results", {name: '{"mine": 1}'})
    refused(run(), name)
    assert Path("results", name).read_text() == '{"mine": 1}'


def test_an_edited_report_is_the_markers_and_only_our_old_pages_are_deleted(run):
    course_with({**ADA, "bob/ThreeDigits.py": RIGHT_PYTHON, "bob/report.pdf": "%PDF"})
    run()
    assert Path("results/documents/three-digits/bob/report.pdf").read_text() == "%PDF"
    pages = Path("results/feedback/three-digits")
    shutil.copy(pages / "bob.html", pages / "bob-sent.html")
    shutil.rmtree("submissions/bob")
    assert "bob  three-digits  is gone" in run("--replace").output
    assert sorted(os.listdir(pages)) == ["ada.html", "bob-sent.html"]
    assert not list(Path("results/documents").rglob("*.pdf"))
    with open("results/marks.csv", "a") as file:
        file.write("my own note")
    refused(run(), "marks.csv", "changed since")


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (("kit", "--out", "mine"), "mine"),
        (("gradescope", "--out", "mine"), "mine"),
        ((*FILL, "mine"), "mine"),
        (("similarity", "submissions", "--out", "mine"), "mine/similarity.html"),
    ],
)
def test_other_commands_replace_only_their_own_files(grader, run, command, path):
    course_with(ADA)
    write(".", {"roster.csv": "id,Lab\nada,\n"})
    run()
    assert grader(*command).exit_code == 0
    write(".", {"overrides.yaml": MARK % (1, "x"), "config.yaml": "limits: {memory_mb: 256}"})
    run()
    assert grader(*command).exit_code == 0
    write(".", {path: "id,Lab\nmine,1\n"})
    refused(grader(*command), path)
    assert Path(path).read_text() == "id,Lab\nmine,1\n"


def test_a_gradebook_is_not_filled_in_place(grader, run):
    course_with(ADA)
    write(".", {"roster.csv": "id,Lab\nada,\n"})
    run()
    refused(grader(*FILL, "roster.csv"), "roster.csv was not written by the grader")


def test_a_second_assignment_keeps_the_first(grader, run):
    course_with({"Ada Byron_11_assignsubmission_file/ThreeDigits.py": RIGHT_PYTHON})
    write(".", {"testcases/board.yaml": BOARD})
    run()
    first = results()["11"]
    shutil.copytree(SAMPLES / "eight-puzzle/Group-1", "second/Group-1")
    for _ in range(2):
        assert grader("run", "second", "--sandbox", "bubblewrap").exit_code == 0
    assert (results()["11"], results()["Group-1"]["score"]) == (first, 1)
    for report in ("index.html", "marks.csv", "junit.xml"):
        assert "three-digits" in Path("results", report).read_text()
    assert Path("results/feedback/three-digits/11.html").exists()
    document = json.loads(Path("results/results.json").read_text())
    assert document["other_downloads"] == {"three-digits": "Moodle"}


@pytest.mark.parametrize("ids", [("cy", "di"), ("Group-1", "Group-2")])
def test_another_class_replaces_the_first_only_when_asked_to(grader, run, ids):
    course_with({f"Group-{n}/ThreeDigits.py": RIGHT_PYTHON for n in (1, 2)})
    run()
    before = results()
    write("other", {f"{id}/ThreeDigits.py": f"# {id}\n{RIGHT_PYTHON}" for id in ids})
    other = ("run", "other", "--sandbox", "bubblewrap")
    refused(grader(*other), "another class", "--replace")
    assert results() == before
    assert grader(*other, "--replace").exit_code == 0
    assert tuple(results()) == ids


@pytest.mark.parametrize("out", ["submissions/results", "submissions/marks/first"])
def test_an_output_folder_is_never_a_student(run, out):
    course_with({**ADA, "bob/ThreeDigits.py": RIGHT_PYTHON, "bob/runs.sqlite": ""})
    for options in (("--out", out), ("--out", out), ()):
        assert run(*options).exit_code == 0
    assert list(results(out)) == list(results()) == ["ada", "bob"]
    for inside in ("submissions", "submissions/ada/results"):
        refused(run("--out", inside), "holds submitted work")


def test_results_and_hidden_cases_are_for_their_owner_alone(grader, run):
    course_with(ADA)
    write(".", {"roster.csv": "id,Lab\nada,\n"})
    run()
    grader(*FILL, "import.csv")
    grader("gradescope")
    grader("generate", "--assignment", "three-digits", "--count", 1, "--out", "hidden.yaml")
    paths = ["results", *Path("results").rglob("*"), "import.csv", "autograder.zip", "hidden.yaml"]
    assert [path for path in paths if stat.S_IMODE(os.stat(path).st_mode) & 0o077] == []


def test_no_draft_stays_behind(run, monkeypatch):
    course_with(ADA)
    write("results", {".marks.csv.77.part": "", "feedback/three-digits/.ada.html.77.part": ""})
    run()

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(Path("results/new"), b"")
    assert list(Path("results").rglob("*.part")) == []


@pytest.mark.parametrize(
    ("option", "contents"),
    [
        ("--config", "deductions: {crlf: 50}"),
        ("--cases", TWO_RUNS.replace("example", "own")),
        ("--overrides", MARK % (1, "x")),
    ],
)
def test_a_later_run_needs_the_same_files_wherever_the_course_is(
    run, tmp_path, monkeypatch, option, contents
):
    monkeypatch.chdir(write(tmp_path / "here", {"own.yaml": contents}))
    course_with(ADA)
    assert run(option, "own.yaml").exit_code == 0
    monkeypatch.chdir((tmp_path / "here").rename(tmp_path / "moved"))
    refused(run(), f"{option} own.yaml")
    assert [run(option, "own.yaml").exit_code, run("--replace").exit_code, run().exit_code] == [
        0
    ] * 3


def test_decisions_may_move_to_another_file_but_not_vanish(run):
    course_with(ADA)
    write(".", {"overrides.yaml": MARK % (1, "x")})
    run()
    Path("overrides").mkdir()
    Path("overrides.yaml").rename("overrides/one.yaml")
    assert (run().exit_code, results()["ada"]["score"]) == (0, 1)
    Path("overrides/one.yaml").unlink()
    refused(run(), "overrides/one.yaml", "Put the missing file back")


def test_decisions_come_from_every_file_and_a_disagreement_is_a_question(grader, run):
    course_with({f"{id}/ThreeDigits.py": RIGHT_PYTHON for id in ("ada", "bob", "cy", "di")})
    files = {"overrides.yaml": "ada", "overrides/b.yml": "bob", "c.yaml": "cy", "d.yaml": "di"}
    write(".", {name: (MARK % (1, "x")).replace("ada", id) for name, id in files.items()})
    write("overrides", {"README.md": "Ours: # [", "agrees.yaml": MARK % ("1.0", "in other words")})
    options = ("--overrides", "c.yaml", "--overrides", "d.yaml")
    assert run(*options).exit_code == 0
    assert [result["score"] for result in results().values()] == [1] * 4
    write("overrides", {"differs.yaml": MARK % (2, "x")})
    assert run(*options).exit_code == 1
    assert [result["status"] for result in results().values()] == ["review", *["marked"] * 3]
    shown = grader("show", "ada").output
    assert "overrides/differs.yaml:3: mark is 2" in shown
    assert "overrides.yaml:3: mark is 1" in shown


def test_an_extension_for_someone_who_has_not_handed_in_is_a_notice(run):
    course_with(ADA, DEADLINE)
    write(".", {"overrides.yaml": "three-digits: {adda: {extension: {days: 2, reason: ill}}}"})
    write(".", {"times.csv": "id,submitted_at"})
    marked = run("--times", "times.csv")
    assert marked.exit_code == 0
    assert "has not handed in. Did you mean ada?" in marked.output


@pytest.mark.parametrize("config", ["config.yaml", "no-config.txt"])
@pytest.mark.parametrize("folder", ["tests", "Test Cases/three-digits"])
def test_cases_under_another_name_are_not_passed_over(run, config, folder):
    write(".", {config: "", f"{folder}/mine.yaml": TWO_RUNS})
    write("submissions", ADA)
    top = folder.partition("/")[0]
    refused(run(), f"--cases {top}")
    assert (run("--cases", top).exit_code, results()["ada"]["max_score"]) == (0, 2)


@pytest.mark.parametrize(
    ("change", "is_stale"),
    [
        ({"overrides.yaml": MARK % (0, "x")}, True),
        ({"overrides.yaml": ""}, True),
        ({"overrides/new.yaml": MARK % (1, "y")}, True),
        ({"overrides/new.yaml": "three-digits: [unclosed"}, True),
        ({"times.csv": "id,time\nada,2027-04-05 10:00"}, True),
        ({"config.yaml": DEADLINE.replace("03", "02")}, True),
        ({"testcases/cases.yaml": TWO_RUNS.replace("[D]", "[D, B]")}, True),
        ({"testcases/board.yaml": BOARD}, False),
        ({"overrides.yaml": "# A remark\n" + MARK % (1, "x") + "eight-puzzle: {}"}, False),
    ],
)
def test_a_gradebook_is_never_filled_from_stale_results(grader, run, change, is_stale):
    course_with(ADA, DEADLINE)
    write(".", {"roster.csv": "id,Lab\nada,\n", "times.csv": "id,time\nada,2027-04-01 10:00"})
    write(".", {"overrides.yaml": MARK % (1, "x")})
    run("--times", "times.csv")
    write(".", change)
    assert grader(*FILL, "import.csv").exit_code == (2 if is_stale else 0)
    assert Path("import.csv").exists() != is_stale


def test_changes_go_by_percentage(run):
    course_with({**ADA, "bob/ThreeDigits.py": "print('320,220,210,110\\n' * 2)"})
    run()
    write(".", {"testcases/cases.yaml": TWO_RUNS.replace("secret", "secret, points: 3")})
    changes = run().output.partition("Marks that changed")[2]
    assert "bob  three-digits  1/2 -> 1/4  (50% -> 25%)" in changes
    assert "ada" not in changes


def test_cases_beside_the_config_are_not_passed_over(run):
    write(".", {"config.yaml": "", "cases.yaml": TWO_RUNS})
    write("submissions", ADA)
    refused(run(), "--cases cases.yaml")


def test_a_damaged_export_loses_nothing(grader, run):
    course_with(ADA)
    write(".", {"testcases/board.yaml": BOARD})
    shutil.copytree(SAMPLES / "eight-puzzle/Group-1", "second/Group-1")
    run()
    grader("run", "second", "--sandbox", "bubblewrap")
    write("results", {"results.json": '{"format": 1, "config_file"'})
    write("other", {"bob/ThreeDigits.py": RIGHT_PYTHON})
    refused(grader("run", "other", "--sandbox", "bubblewrap"), "another class")
    assert (run().exit_code, list(results())) == (0, ["Group-1", "ada"])


def test_an_annotated_document_stays(run):
    course_with({**ADA, "ada/report.pdf": "first"})
    run()
    folder = write("results/documents/three-digits/ada", {"report.pdf": "annotated"})
    assert run().exit_code == 0
    write("submissions", {"ada/report.pdf": "second"})
    assert run().exit_code == 0
    assert sorted(path.read_text() for path in folder.iterdir()) == ["annotated", "second"]


def test_results_do_not_go_among_the_decisions(run):
    course_with(ADA)
    refused(run("--out", "overrides"), "is the course's")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"ada/ThreeDigits.py": RIGHT_PYTHON + "# again"}, "ada"),
        ({"bob/ThreeDigits.py": RIGHT_PYTHON}, "bob"),
        ({**ADA, "ada/__pycache__/ThreeDigits.cpython-311.pyc": b"\0", "notes.csv": "a,b"}, None),
    ],
)
def test_gradebook_refuses_marks_for_work_that_has_since_changed(grader, run, change, named):
    course_with(ADA)
    write(".", {"roster.csv": "id,Lab\nada,\n"})
    run()
    write("submissions", change)
    filled = grader(*FILL, "out.csv")
    if named:
        refused(filled, "new or changed work", named)
        assert not Path("out.csv").exists()
    else:
        assert (filled.exit_code, filled.stderr) == (0, "")


@pytest.mark.parametrize(
    ("gone", "said"),
    [(["ada", "bob"], "can't be read now"), (["bob"], "no longer holds the work of bob")],
)
def test_gradebook_refuses_marks_for_work_that_has_gone(grader, run, gone, said):
    config = "assignments: {three-digits: {deadline: 2027-03-12 23:59, time_zone: UTC}}"
    course_with({**ADA, "bob/ThreeDigits.py": RIGHT_PYTHON}, config)
    write(".", {"roster.csv": "id,Lab\nada,\n", "times.csv": "id,time\nada,2027-03-13 10:00\n"})
    run("--times", "times.csv")
    for id in gone:
        shutil.rmtree(f"submissions/{id}")
    refused(grader(*FILL, "out.csv"), said)
    write("submissions", ADA)
    write(".", {"times.csv": "id,time\n", "roster.csv": "id,Lab\nada,\nbob,\n"})
    run("--times", "times.csv")
    assert grader(*FILL, "out.csv").exit_code == 0
