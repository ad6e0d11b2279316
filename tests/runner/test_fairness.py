"""The state of the machine or the engine never changes a mark."""

import os
import shutil
from pathlib import Path

import docker as sdk
import pytest

from tests.support import RIGHT_PYTHON, SAMPLES, course_with, results, write

LIMITS = "limits: {cpu_seconds: 1}"


@pytest.mark.parametrize("work", ["pass", "os.write(2, bytes(100_000))"])
def test_a_busy_machine_costs_no_marks(grader, sandbox, work):
    jobs = 4 * min(os.cpu_count(), 8)
    busy = f"import os, time\nwhile time.process_time() < 0.7: {work}\n" + RIGHT_PYTHON
    course_with({f"s{number}/ThreeDigits.py": busy for number in range(jobs)}, LIMITS)
    grader("run", "submissions", "--sandbox", sandbox.name, "--jobs", jobs)
    assert [result["score"] for result in results().values()] == [2] * jobs


def test_marks_do_not_depend_on_the_number_of_jobs(grader, sandbox):
    programs = [RIGHT_PYTHON, "print(*{'018', '017', '007'}, sep=',')", "while True: pass", "1 / 0"]
    course_with({f"s{n}/ThreeDigits.py": code for n, code in enumerate(programs)}, LIMITS)
    for jobs in ("1", "8"):
        grader("run", "submissions", "--sandbox", sandbox.name, "--jobs", jobs, "--out", jobs)
    assert Path("1/results.json").read_bytes() == Path("8/results.json").read_bytes()


def test_a_missing_image_is_our_error(grader, docker, monkeypatch):
    def refuse(*_, **__):
        raise sdk.errors.ImageNotFound("no such image")

    monkeypatch.setattr(sdk.APIClient, "pull", refuse)
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON}, "languages: {python: {image: absent}}")
    assert grader("run", "submissions").exit_code == 1
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("error", None)


@pytest.mark.parametrize(
    ("dropped", "admits_it", "name"),
    [
        ({"PidsLimit": None}, True, "processes"),
        ({"MemorySwap": -1}, True, "swap"),
        ({"PidsLimit": None}, False, "processes"),
        ({"Memory": 0, "MemorySwap": 0}, False, "memory"),
    ],
)
def test_an_engine_that_drops_a_limit_stops_the_run(
    grader, docker, monkeypatch, dropped, admits_it, name
):
    create, asked = sdk.APIClient.create_container, {}

    def create_without_it(*arguments, host_config, **options):
        created = create(*arguments, host_config={**host_config, **dropped}, **options)
        asked[created["Id"]] = {"HostConfig": host_config}
        return created

    monkeypatch.setattr(sdk.APIClient, "create_container", create_without_it)
    if not admits_it:
        monkeypatch.setattr(sdk.APIClient, "inspect_container", lambda _, id: asked[id])
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    run = grader("run", "submissions")
    assert run.exit_code == 2
    assert f"can't apply a limit on {name}." in run.output
    assert not Path("results/results.json").exists()


@pytest.mark.parametrize(
    ("sample", "config"),
    [
        ("python-right", "languages: {python: {run: 'python3 --bogus {main} {arguments}'}}"),
        ("python-right", "languages: {python: {run: 'python3 {main}'}}"),
        ("c-right", "languages: {c: {build: 'gcc -std=c99x -o .program {sources}'}}"),
        ("java-right", "build_limits: {memory_mb: 32}"),
    ],
)
def test_a_broken_course_is_our_error(grader, bubblewrap, sample, config):
    course_with({}, config)
    shutil.copytree(SAMPLES / "three-digits" / sample, "submissions/ada")
    write("submissions", {"stub/ThreeDigits.py": "print('TODO')"})
    run = grader("run", "submissions", "--sandbox", "bubblewrap")
    assert (run.exit_code, results()["ada"]["score"]) == (1, None)
    assert "Even a right program fails" in run.output
