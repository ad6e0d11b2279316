"""What runs again, and what doesn't."""

import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from grader.languages.language import Language
from grader.model.runs import BuildFailure, Command, Limit, Limits, Run
from grader.record.folder import open_record
from grader.record.migration import EarlierLedger
from grader.reports.console import ProgressDisplay
from grader.runner.pool import LocalPool
from grader.runner.store import open_store
from grader.sandbox.supervised import SupervisedSession
from grader.util.errors import SetupError
from tests.support import RIGHT_PYTHON, ROOT, TWO_RUNS, course_with, results, write

ONE_MORE = "assignment: three-digits\ncases: [{name: b, start: 100, goal: 101, algorithms: B}]"
PRACTICE_SECONDS = 2
STORE = Path("results/runs.sqlite")


@pytest.fixture
def mark(grader, bubblewrap, monkeypatch):
    """Marks two students once. Each call marks again, and returns the strategies that ran."""
    ran = []
    run = SupervisedSession.run

    def watched(self, command, **options):
        is_marked = command.files and command.limits.cpu_seconds > PRACTICE_SECONDS
        # Second tries start cold. test_second_tries.py checks that they are stored.
        ran.extend(command.argv[-2:-1] if is_marked and not command.cold else ())
        return run(self, command, **options)

    def mark(*options):
        ran.clear()
        status = grader("run", "submissions", "--sandbox", "bubblewrap", *options).exit_code
        assert status == (results()["bob"]["score"] == 0)
        return "".join(sorted(ran))

    monkeypatch.setattr(SupervisedSession, "run", watched)
    course_with(
        {"ada/ThreeDigits.py": RIGHT_PYTHON, "bob/ThreeDigits.py": "print('320,220,210,110')"}
    )
    assert mark() == "AADD"
    return mark


@pytest.mark.parametrize(
    ("changes", "ran"),
    [
        ({}, ""),
        ({"submissions/eve/ThreeDigits.py": RIGHT_PYTHON}, "AD"),
        ({"submissions/ada/data.bin": bytes(100_000)}, "AD"),
        ({"testcases/more.yaml": ONE_MORE}, "BB"),
        ({"testcases/cases.yaml": TWO_RUNS.replace("110", "111")}, "DD"),
        ({"testcases/cases.yaml": TWO_RUNS.replace("example", "renamed, points: 3")}, ""),
        ({"config.yaml": "limits: {cpu_seconds: 10.0}"}, ""),
        ({"config.yaml": "limits: {cpu_seconds: 5}"}, "AADD"),
        ({"config.yaml": "languages: {python: {version: echo 4.0}}"}, "AADD"),
        ({"config.yaml": "languages: {python: {environment: {A: b}}}"}, "AADD"),
    ],
)
def test_only_what_has_changed_runs(mark, changes, ran):
    write(".", changes)
    assert mark() == ran


def test_a_changed_weight_changes_marks_and_runs_nothing(mark):
    assert results()["bob"]["score"] == 0.5
    write(".", {"config.yaml": "assignments: {three-digits: {weights: {path: 3}}}"})
    assert mark() == ""
    assert results()["bob"]["score"] == 0.75


def test_fresh_runs_everything(mark):
    assert mark("--fresh") == "AADD"


def test_a_library_installed_on_the_machine_runs_everything(mark, monkeypatch):
    monkeypatch.setattr(Language, "installed_libraries", lambda self: ["numpy"])
    assert mark() == "AADD"


def test_a_fresh_run_that_was_stopped_goes_on(grader, mark, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ProgressDisplay, "advance", interrupt)
        assert grader("run", "submissions", "--sandbox", "bubblewrap", "--fresh").exit_code == 130
    assert [len(mark("--fresh")) for _ in range(2)] == [3, 4]


def test_a_fresh_run_that_cannot_start_loses_nothing(grader, mark, monkeypatch):
    def refuse(self, jobs, **options):
        raise SetupError("Nothing can be run.")

    with monkeypatch.context() as patch:
        patch.setattr(LocalPool, "run", refuse)
        assert grader("run", "submissions", "--sandbox", "bubblewrap", "--fresh").exit_code == 2
    assert mark() == ""


def overwrite_a_run():
    with sqlite3.connect(STORE) as db:
        db.execute("UPDATE runs SET outcome = substr(outcome, 1, length(outcome) - 1)")
    db.close()


@pytest.mark.parametrize(
    "damage",
    [
        lambda: STORE.write_text("not a database" * 100),
        lambda: STORE.write_bytes(STORE.read_bytes()[:5000]),
        lambda: STORE.write_bytes(STORE.read_bytes()[:4096].ljust(STORE.stat().st_size, b"x")),
        overwrite_a_run,
    ],
)
def test_a_damaged_store_is_named_and_changes_no_mark(grader, mark, damage):
    before = results()
    damage()
    # Stored runs are read only when something has to be scored again.
    write(".", {"config.yaml": "deductions: {format: 6}"})
    run = grader("run", "submissions", "--sandbox", "bubblewrap")
    assert run.exit_code == 2
    assert "runs.sqlite is damaged" in run.output
    assert results() == before
    assert mark("--fresh") == "AADD"


def test_a_later_format_is_left_alone(grader, mark):
    db = sqlite3.connect(STORE)
    db.execute("PRAGMA user_version = 99")
    db.close()
    assert "later version" in grader("run", "submissions", "--fresh").output


def test_two_graders_cannot_share_a_folder(grader, mark):
    with open_store(STORE.parent):
        run = grader("run", "submissions", "--fresh")
    assert run.exit_code == 2
    assert "Another grader is using results" in run.output


def test_a_full_disk_is_named(grader, docker, bubblewrap, tmp_path):
    course_with({"ada/ThreeDigits.py": "import os; print(os.urandom(200_000).hex())"})
    small_disk = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "131072",
        "--tmpfs",
        tmp_path / "results",
    ]
    words = [*small_disk, sys.executable, "-m", "grader", "run", "submissions"]
    run = subprocess.run(words, capture_output=True, text=True)
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    assert "the disk is full" in run.stderr


def test_format_1_still_opens(tmp_path):
    db = sqlite3.connect(tmp_path / "runs.sqlite")
    db.executescript((ROOT / "tests/stored/runs-1.sql").read_text())
    db.close()
    command = Command(("python3", "main.py"), Limits(), {"in.txt": b"1"}, b"2")
    with open_store(tmp_path) as store:
        assert store.load("a", command.key) == Run(b"out\n", b"\xff", -9, 1.5, Limit.CPU)
        assert store.load("b", command.key) == BuildFailure(Run(b"", b"error", 1, 0.25))


def test_ledger_1_still_opens(tmp_path):
    write(tmp_path, {"ledger.json": (ROOT / "tests/stored/ledger-1.json").read_bytes()})
    with open_record(tmp_path, may_create=True) as record:
        history = EarlierLedger.of(record)
    assert (history.seen, history.decided_on) == ({"a": "2"}, {"b": "1"})
    assert history.times_files == {"three-digits": "times.csv"}
