import shutil
import signal
from pathlib import Path

import dask
import pytest
import trustme

from benchmarks.dask_cluster import Cluster
from grader.reports.console import ProgressDisplay
from grader.runner import cluster as pool
from tests.assignments.three_digits.planted import planted
from tests.support import (
    MAZE,
    RIGHT_PYTHON,
    ROOT,
    STATS,
    course_with,
    lay_out_a_course_with_a_driver,
    results,
    sleeping_on_the_example,
    verdicts,
    write,
)

pytestmark = pytest.mark.slow

SIX_RUNS = "assignment: three-digits\ncases: [{name: example, start: 320, goal: 110}]"
SLOWLY = sleeping_on_the_example(0.3)


@pytest.fixture
def cluster(tmp_path_factory):
    """It runs far from the course, as if it shared no files with the marker."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def after_the_first_run(monkeypatch, act):
    acts = [act]
    monkeypatch.setattr(ProgressDisplay, "advance", lambda self: acts and acts.pop()())


def test_marks_equal_a_local_runs_though_a_worker_is_killed(grader, sandbox, cluster, monkeypatch):
    programs = [RIGHT_PYTHON, planted("tie-order"), "1 / 0", "def", RIGHT_PYTHON, RIGHT_PYTHON]
    files = {f"s{n}/ThreeDigits.py": SLOWLY + code for n, code in enumerate(programs)}
    course_with({**files, "s0/large.bin": bytes(200_000)}, cases=SIX_RUNS)
    grader("run", "submissions", "--sandbox", sandbox.name, "--out", "local")
    victim, _ = cluster.add_worker("one"), cluster.add_worker("two")
    after_the_first_run(monkeypatch, victim.kill)

    run = grader("run", "submissions", "--sandbox", sandbox.name, "--scheduler", cluster.address)
    assert (run.exit_code, victim.poll()) == (1, -9)
    assert [id for id, result in results().items() if result["status"] != "marked"] == ["s2", "s3"]
    assert Path("results/results.json").read_bytes() == Path("local/results.json").read_bytes()


def test_a_courses_own_assignment_is_marked_as_it_is_locally(grader, bubblewrap, cluster):
    shutil.copytree(MAZE, ".", dirs_exist_ok=True)
    shutil.rmtree("submissions/maze/right-java")
    cluster.add_worker("one")
    words = ("run", "submissions", "--config", "config.yaml", "--sandbox", "bubblewrap")
    assert grader(*words, "--scheduler", cluster.address).exit_code == 0
    assert results()["counts-steps"]["score"] == 11
    grader(*words, "--out", "local")
    assert Path("results/results.json").read_bytes() == Path("local/results.json").read_bytes()


def test_calls_drivers_and_output_files_work_on_a_worker(grader, bubblewrap, cluster):
    shutil.copytree(STATS, "stats")
    lay_out_a_course_with_a_driver("twice")
    write("twice/submissions/twice", {"ada/work.py": "twice = lambda n: n * n"})
    cluster.add_worker("one")
    for name, id, score in (("stats", "unfinished", 5), ("twice", "ada", 1)):
        words = (
            "run",
            f"{name}/submissions",
            "--out",
            f"{name}/results",
            "--sandbox",
            "bubblewrap",
        )
        assert grader(*words, "--scheduler", cluster.address).exit_code == 0
        assert results(f"{name}/results")[id]["score"] == score


def test_a_frozen_worker_holds_nobody_up(grader, bubblewrap, cluster, monkeypatch):
    monkeypatch.setattr(pool, "_VETTING_SECONDS", 1)
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    cluster.add_worker("frozen").send_signal(signal.SIGSTOP)
    cluster.add_worker("well")
    run = grader("run", "submissions", "--sandbox", "bubblewrap", "--scheduler", cluster.address)
    assert (run.exit_code, "when they are ready: frozen" in run.output.replace("well, ", "")) == (
        0,
        True,
    )


def test_a_slow_job_goes_in_slices(grader, bubblewrap, cluster, monkeypatch):
    monkeypatch.setattr(pool, "_SLICE_SECONDS", 0.1)
    course_with({"ada/ThreeDigits.py": SLOWLY + RIGHT_PYTHON}, cases=SIX_RUNS)
    cluster.add_worker("one")
    grader("run", "submissions", "--sandbox", "bubblewrap", "--scheduler", cluster.address)
    assert verdicts(results()["ada"]) == ["pass"] * 6


@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_losing_the_whole_cluster_is_an_error_and_not_a_zero(
    grader, bubblewrap, cluster, monkeypatch, lost
):
    monkeypatch.setattr(pool, "_PATIENCE_SECONDS", 1)
    monkeypatch.setattr(pool, "_TIMEOUT_SECONDS", 3)
    course_with({f"{id}/ThreeDigits.py": SLOWLY + RIGHT_PYTHON for id in "ab"}, cases=SIX_RUNS)
    worker = cluster.add_worker("one")
    after_the_first_run(monkeypatch, (worker if lost == "worker" else cluster.scheduler).kill)
    run = grader("run", "submissions", "--sandbox", "bubblewrap", "--scheduler", cluster.address)
    assert (run.exit_code, [result["score"] for result in results().values()]) == (1, [6, None])
    assert "6 runs stored already" in grader("run", "submissions", "--sandbox", "bubblewrap").output


def test_a_worker_that_differs_is_refused_by_name(grader, cluster, monkeypatch, tmp_path):
    other = shutil.copytree(ROOT / "grader", tmp_path / "other/grader")
    (other / "__init__.py").write_text("# another version")
    monkeypatch.setenv("TOOLCHAIN", "3.11")
    monkeypatch.setattr(pool, "_PATIENCE_SECONDS", 0)
    course_with(
        {"ada/ThreeDigits.py": RIGHT_PYTHON}, "languages: {python: {version: printenv TOOLCHAIN}}"
    )
    cluster.add_worker("old-grader", PYTHONPATH=str(other.parent))
    cluster.add_worker("old-python", TOOLCHAIN="3.7")
    words = ("run", "submissions", "--sandbox", "none", "--scheduler", cluster.address)

    run = grader(*words)
    assert run.exit_code == 2
    assert "The worker old-grader is refused: it has version" in run.output
    assert "The worker old-python is refused: its python is 3.7, and not 3.11." in run.output
    cluster.add_worker("right")
    assert (grader(*words).exit_code, results()["ada"]["score"]) == (0, 2)


def test_tls(grader, bubblewrap, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := str(tmp_path / "ca.pem"))
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        own := str(tmp_path / "own.pem")
    )
    for key in ("SCHEDULER__CERT", "WORKER__CERT"):
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{key}", own)
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TLS__CA_FILE", ca)
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT", own)
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    with Cluster(tmp_path, "tls") as cluster:
        cluster.add_worker("one")
        words = ("run", "submissions", "--sandbox", "bubblewrap", "--scheduler", cluster.address)
        assert "TLS needs" in grader(*words).output
        with dask.config.set(
            {"distributed.comm.tls.ca-file": ca, "distributed.comm.tls.client.cert": own}
        ):
            assert (grader(*words).exit_code, results()["ada"]["score"]) == (0, 2)


@pytest.mark.parametrize(
    "address",
    [
        "tcp://scheduler.invalid:8786",
        "localhost.invalid:8786",
        "tcp://127.0.0.1.invalid:1",
        "tcp://[",
    ],
)
def test_another_machine_needs_tls(grader, bubblewrap, monkeypatch, address):
    monkeypatch.delattr(pool, "Client")
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    run = grader("run", "submissions", "--sandbox", "bubblewrap", "--scheduler", address)
    assert run.exit_code == 2
    assert "Use a tls:// address" in run.output
