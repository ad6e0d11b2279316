"""Marking on a real Podman. The sandbox's promises are tested on it too, in test_promises.py."""

from pathlib import Path

from tests.support import RIGHT_PYTHON, course_with, results


def test_podman_gives_the_results_that_docker_does(grader, podman_host, monkeypatch):
    programs = [RIGHT_PYTHON, "1 / 0", "held = b'x' * (300 << 20)"]
    files = {f"s{number}/ThreeDigits.py": code for number, code in enumerate(programs)}
    course_with(files, "limits: {memory_mb: 64}")
    grader("run", "submissions", "--sandbox", "docker", "--out", "docker")
    monkeypatch.setenv("DOCKER_HOST", podman_host)
    grader("run", "submissions", "--sandbox", "docker", "--out", "podman")

    assert results("podman")["s0"]["score"] == 2
    assert Path("podman/results.json").read_text() == Path("docker/results.json").read_text()
