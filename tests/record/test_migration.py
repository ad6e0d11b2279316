"""Folders that earlier releases wrote open whole. course-1 is 0.1.0's, and course-2 is 0.2.0's."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from grader.course.trust import trust
from grader.record import migration
from grader.record.folder import open_record
from grader.record.record import Record
from grader.review.session import Session
from grader.util.errors import SetupError
from tests.record.test_folder import refused
from tests.support import ROOT, codes, results, write

MARK = ("--assignment", "double", "--times", "times.csv", "--sandbox", "bubblewrap")
FILL = ("gradebook", "roster.csv", "--column", "Lab", "--assignment", "double", "--out", "out.csv")


def stored(name):
    shutil.copytree(ROOT / "tests/stored" / name, ".", dirs_exist_ok=True)
    trust(Path("config.yaml"))
    write(".", {"roster.csv": "id,Lab\nada,\nbob,\ncy,\ndee,\neve,\n"})
    return results()


def marks(by_id):
    return {id: (result["status"], result["score"]) for id, result in by_id.items()}


def test_a_folder_from_0_1_is_taken_over_whole(grader, run):
    before = stored("course-1")
    assert grader("show", "ada").exit_code == 0
    refused(run(), "--times times.csv")
    assert run("--times", "times.csv").exit_code == 0
    assert marks(results()) == marks(before)
    assert stat.S_IMODE(os.stat("results/runs.sqlite").st_mode) == 0o600


def test_a_folder_from_0_1_misses_its_decisions(run):
    stored("course-1")
    Path("overrides.yaml").rename("mine.yaml")
    refused(run("--times", "times.csv"), "decisions about ada")
    assert run("--times", "times.csv", "--overrides", "mine.yaml").exit_code == 0


def test_a_decision_from_0_1_stays_tied_to_its_work(run):
    stored("course-1")
    write("submissions", {"ada/more.txt": "More."})
    assert run("--times", "times.csv").exit_code == 1
    assert "stale-override" in codes(results()["ada"])


def test_a_folder_from_0_2_is_exported_without_being_marked_again(grader):
    stored("course-2")
    assert grader("extract", "dee", "--out", "dee").exit_code == 0
    assert "no_such_module" not in Path("dee/Double.py").read_text()
    assert grader(*FILL).exit_code == 1
    assert Path("out.csv").read_text().split() == [
        "id,Lab",
        "ada,3.8",
        "bob,0",
        "cy,2",
        "dee,1.8",
        "eve,",
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda: write(".", {"overrides.yaml": ""}),
        lambda: write(".", {"checker.py": "def check(case, expected, output): return True"}),
        lambda: Path("testcases/double/1.in").rename("testcases/double/secret/1.in"),
        lambda: write(".", {"double/bob/Double.py": "print(4)"}),
    ],
)
def test_results_from_0_2_that_were_outdated_stay_so(grader, change):
    stored("course-2")
    change()
    refused(grader(*FILL), "`grader run` again")


def test_a_folder_from_0_2_is_scored_again_with_no_program_run(grader, bubblewrap, monkeypatch):
    before = stored("course-2")

    # Only the course's own reference may run, so second tries have to wait for `grader run`.
    def refuse(self, runnable):
        raise SetupError("This machine's toolchain is not the stored one.")

    monkeypatch.setattr("grader.marking.marked_assignment.MarkedAssignment._pool_for", refuse)
    with open_record(Path("results")) as record:
        session = Session(record)
        session.catch_up()
        session.write_class_reports()
    assert (session.trouble, marks(results())) == ("", marks(before))
    # The reading screen has taken the place of this advice to the marker.
    (found,) = (own for own in before["Group-1"]["findings"] if own["code"] == "found-recipe")
    assert found["detail"].pop().startswith("# To settle h1, h2, h4, all, copy this")
    assert [id for id in before if results()[id] != before[id]] == ["eve"]
    assert [q.code for q in session.results["double", "eve"].questions] == ["stale-override"]


def test_decisions_from_0_2_stay_tied_to_their_work_and_their_cases(grader, bubblewrap):
    stored("course-2")
    write(".", {"testcases/double/3.in": "3\n", "double/ada/Double.py": "print(int(input()) << 1)"})
    assert grader("run", "double", *MARK).exit_code == 1
    found = results()
    assert [id for id in found if "stale-override" in codes(found[id])] == ["ada", "eve"]
    assert [id for id in found if found[id]["status"] == "review"] == ["ada", "cy", "eve"]
    assert [case["verdict"] for case in found["cy"]["cases"]] == ["pass", "review", "pass"]


def test_an_attempt_from_0_2_survives_an_upload_after_the_cut_off(grader, bubblewrap):
    stored("course-2")
    write(".", {"double/ada/Double.py": "print(0)", "times.csv": "id,time\nada,2027-04-01 10:00"})
    grader("run", "double", *MARK)
    assert marks(results())["ada"] == ("marked", 3.8)


def test_an_attempt_from_0_1_has_no_copy_so_the_marker_is_asked(run):
    stored("course-1")
    write(".", {"submissions/bob/more.txt": "", "times.csv": "id,time\nbob,2027-12-01 10:00"})
    run("--times", "times.csv")
    assert "absent-attempt" in codes(results()["bob"])


@pytest.mark.parametrize("name", ["course-1", "course-2"])
@pytest.mark.parametrize(("owner", "step"), [(Record, "put"), (migration, "remove_ledger")])
def test_an_interrupted_migration_is_harmless(grader, monkeypatch, name, owner, step):
    before = stored(name)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, interrupt)
        assert grader("show", "ada").exit_code == 130
    with open_record(Path("results")) as record:
        after = {r.id: (r.status, float(r.score)) for r in record.results().submissions}
        ledger = migration.EarlierLedger.of(record)
    assert after == marks(before)
    original = json.loads((ROOT / "tests/stored" / name / "results/ledger.json").read_text())
    assert ledger.decided_on == original["decided_on"]


def test_decisions_from_0_2_about_one_of_several_attempts_keep_their_meaning(run, grader):
    """Ada's `late` let her second upload count, and was in question. Bob's report came alone."""
    before = stored("course-2-attempts")
    assert marks(before) == {"ada": ("review", 1.9), "bob": ("marked", 2)}
    assert run().exit_code == 1
    assert (results()["ada"]["status"], marks(results())["bob"]) == ("review", ("marked", 2))
    assert grader("show", "bob").output.count("handed in at") == 2
