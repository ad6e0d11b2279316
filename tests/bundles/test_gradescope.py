"""The zip's own scripts, in a container with no Docker and no namespaces of its own."""

import io
import json
import re
import shutil
import tarfile
import zipfile
from functools import partial

import docker as sdk
import pytest

from grader.bundles.gradescope.budget import Budget
from grader.bundles.gradescope.builder import build_autograder
from grader.course.trust import trust
from grader.sandbox.docker_engine.client import connect
from grader.sandbox.docker_engine.images import Images
from grader.util.hashing import digest
from tests.assignments.eight_puzzle import own_inputs
from tests.assignments.three_digits.planted import planted
from tests.conftest import building_images
from tests.support import (
    MAZE,
    RIGHT_PYTHON,
    SAMPLES,
    STATS,
    TWO_RUNS,
    Silence,
    context_of,
    lay_out_a_course_with_a_driver,
    sleeping_on_the_example,
    write,
)

TEST_IMAGES = "search-grader-gradescope-test"
CONFIG = """
    limits: {cpu_seconds: 1, memory_mb: 128, disk_mb: 4}
    languages: {java: {enabled: false}, cpp: {enabled: false}, matlab: {enabled: false}}
"""
SNOOP = """
import os, signal, socket, subprocess, sys
attempts = [
    lambda: open("/autograder/source/autograder.pyz", "rb"),
    lambda: os.listdir("/autograder/submission"),
    lambda: open("/autograder/results/results.json", "w"),
    lambda: os.kill(os.getppid(), signal.SIGKILL),
    lambda: open(f"/proc/{os.getppid()}/fd/1", "w"),
    lambda: socket.socket(),
    lambda: open("/var/tmp/left"),
]
for attempt in attempts:
    try:
        attempt()
    except OSError:
        continue
    sys.exit("not refused")
assert os.getuid() != 0
open("/var/tmp/left", "w")
subprocess.Popen(["sleep", "30"], start_new_session=True)
"""


def put(container, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(f"autograder/{name}")
            member.size, member.mode = len(contents), 0o755
            archive.addfile(member, io.BytesIO(contents))
    container.put_archive("/", buffer.getvalue())


def autograder(folder, config, cases, budget):
    course = context_of(
        write(folder, {"config.yaml": config, "testcases/a.yaml": cases}) / "config.yaml"
    )
    upload = zipfile.ZipFile(
        io.BytesIO(build_autograder(course, None, "after_published", budget, warn=print))
    )
    files = {f"source/{name}": upload.read(name) for name in upload.namelist()}
    return {**files, "run_autograder": upload.read("run_autograder")}


def start(image):
    # apt needs the host's network, as it does when our own images are built.
    return sdk.from_env().containers.run(
        image, "sleep 3600", detach=True, network_mode="host", init=True
    )


def image_set_up_by(files):
    """Run the zip's setup.sh and keep the image, as Gradescope does, until that script changes."""
    api = connect()
    base = Images(api, None).base(Silence())
    tag = digest(api.inspect_image(base)["Id"], files["source/setup.sh"])
    with building_images():
        if not api.images(f"{TEST_IMAGES}:{tag}"):
            container = start(base)
            try:
                put(container, files)
                status, log = container.exec_run("bash /autograder/source/setup.sh")
                assert status == 0, log.decode()
                api.commit(container.id, TEST_IMAGES, tag)
            finally:
                container.remove(force=True)
    return f"{TEST_IMAGES}:{tag}"


@pytest.fixture(scope="module")
def container(docker, tmp_path_factory):
    files = autograder(tmp_path_factory.mktemp("c"), CONFIG, TWO_RUNS, Budget(10, 768))
    container = start(image_set_up_by(files))
    try:
        put(container, files)
        yield container
    finally:
        container.remove(force=True)


def mark(container, files, meanwhile="true"):
    container.exec_run("rm -rf /autograder/submission")
    container.exec_run(["sh", "-c", meanwhile], detach=True)
    put(container, {f"submission/{name}": text.encode() for name, text in files.items()})
    status, log = container.exec_run("/autograder/run_autograder", workdir="/autograder")
    assert status == 0, log.decode()
    assert "60606" not in str(container.top(ps_args="-o pid,uid"))
    return json.loads(container.exec_run("cat /autograder/results/results.json").output)


def summary(results):
    return [(test["name"], test["status"], test["visibility"]) for test in results["tests"]]


def test_the_zips_scripts_mark_a_submission(container, tmp_path):
    put(container, autograder(tmp_path, CONFIG, TWO_RUNS, Budget(10, 768)))
    submit = partial(mark, container)
    right = submit({"ThreeDigits.c": (SAMPLES / "three-digits/c-right/ThreeDigits.c").read_text()})
    assert (right["score"], right["output_format"], right["stdout_visibility"]) == (
        2,
        "text",
        "hidden",
    )
    assert summary(right) == [
        ("example/D", "passed", "visible"),
        ("Hidden cases of A", "passed", "after_published"),
    ]

    assert submit({"ThreeDigits.py": SNOOP + RIGHT_PYTHON})["score"] == 2
    spaces = submit({"ThreeDigits.py": RIGHT_PYTHON.replace('",".join', '" ".join')})
    assert spaces["score"] == sum(test["score"] for test in spaces["tests"]) == 1.9
    assert "costs 5%" in spaces["output"]

    leaky = json.dumps(
        submit({"ThreeDigits.py": "raise ValueError(open('sample.txt').read()[:3])"})
    )
    assert ("320" in leaky, "018" in leaky, "secret" in leaky) == (True, False, False)
    # How it fails the hidden case does not show, and a practice case shows in its place.
    wrong, crashing = (
        submit({"ThreeDigits.py": ON_HIDDEN.format(misdeed) + RIGHT_PYTHON})
        for misdeed in ("print('999'); sys.exit()", "1 / 0")
    )
    assert wrong == crashing
    ties = submit({"ThreeDigits.py": planted("tie-order")})["tests"][-1]
    assert (ties["visibility"], "(tie-order)" in ties["output"]) == ("after_published", True)
    for code, said in (("while True: pass", "time"), ("held = b'x' * (300 << 20)", "memory")):
        assert f"It ran out of {said}" in submit({"ThreeDigits.py": code})["tests"][0]["output"]
    assert "It did not build" in submit({"ThreeDigits.py": "def"})["tests"][0]["output"]
    many_files = "for n in range(9): open(f'/var/tmp/{n}', 'wb').write(bytes(1 << 20))"
    assert "It wrote too much" in submit({"ThreeDigits.py": many_files})["tests"][0]["output"]
    neighbour = "for n in $(seq 25); do head -c 2M /dev/zero >> /tmp/other; sleep 0.1; done"
    patient = sleeping_on_the_example(0.6) + RIGHT_PYTHON
    assert submit({"ThreeDigits.py": patient}, meanwhile=neighbour)["score"] == 2
    nothing = submit({"report.txt": ""})
    assert (nothing["score"], "no source file" in nothing["output"]) == (0, True)


ON_HIDDEN = "import sys\nif open(sys.argv[2]).read() == '018\\n007': {}\n"
GENEROUS = CONFIG.replace("cpu_seconds: 1, memory_mb: 128", "cpu_seconds: 60, memory_mb: 1024")
EIGHT_RUNS = TWO_RUNS.replace("[D]", "[B, D, G, A]").replace("[A]", "[B, D, G, A]")
GREEDY = """
import sys, time
held = []
while sys.argv[1] == "B":
    pass
while sys.argv[1] == "D":
    held.append(b"x" * (8 << 20))
if sys.argv[1] == "G":
    time.sleep(50)
"""


def test_hung_cases_and_a_memory_hog_cost_no_other_case(container, tmp_path, request):
    request.addfinalizer(partial(container.update, cpu_quota=-1))
    container.update(mem_limit="768m", memswap_limit="768m", cpu_period=100_000, cpu_quota=50_000)
    # The zip is told of more memory than there is, so it has to find the container's own limit.
    put(container, autograder(tmp_path, GENEROUS, EIGHT_RUNS, Budget(0.5, 4096)))
    results = mark(container, {"ThreeDigits.py": GREEDY + RIGHT_PYTHON})
    assert results["score"] == 2
    hung, hog, asleep, right, *others = results["tests"]
    assert right["status"] == "passed"
    for test, lacking in ((hung, "time"), (hog, "memory"), (asleep, "time")):
        assert "provisional" in test["output"]
        assert f"too little {lacking}" in test["output"]
    assert [test["score"] for test in others if test["max_score"]] == [0, 0, 0, 1]
    assert others[-1]["visibility"] == "hidden"
    assert "secret/B, secret/D, secret/G" in others[-1]["output"]
    container.reload()
    assert not container.attrs["State"]["OOMKilled"]


def test_the_zip_finds_a_recipe(container, tmp_path):
    put(container, autograder(tmp_path, CONFIG, own_inputs.CASES, Budget(10, 768)))
    assert mark(container, {"main.py": own_inputs.COMPUTED_FILE_NAMES})["score"] == 5
    assert mark(container, {"main.py": own_inputs.DEMO_AND_FIXED_GOAL})["score"] == 3


def test_the_zip_marks_a_courses_own_assignment(container, tmp_path):
    shutil.copytree(MAZE, tmp_path, dirs_exist_ok=True)
    trust(tmp_path / "config.yaml")
    config = (MAZE / "config.yaml").read_text()
    put(container, autograder(tmp_path, config, "{assignment: maze, cases: []}", Budget(10, 768)))
    marked = {}
    for id in ("right-python", "counts-steps"):
        marked[id] = mark(
            container, {"Maze.py": (MAZE / f"submissions/maze/{id}/Maze.py").read_text()}
        )
    assert {(status, seen) for _, status, seen in summary(marked["right-python"])} == {
        ("passed", "visible"),
        ("passed", "after_published"),
    }
    assert marked["counts-steps"]["score"] == 11
    assert "a step onto mud costs 5" in json.dumps(marked["counts-steps"])


def test_an_optional_language_is_installed_only_when_it_is_needed(container, tmp_path):
    write(tmp_path, {"ref.py": "print(3)", "testcases/sum/1.in": "1 2"})
    config = "assignments: {sum: {reference: ref.py}}\n"
    cases = "{assignment: sum, cases: []}"
    named = autograder(tmp_path, config + "languages: {csharp: }", cases, Budget(10, 768))
    assert b"mono-mcs" in named["source/setup.sh"]
    files = autograder(tmp_path, config, cases, Budget(10, 768))
    assert not re.search(rb"mono|golang|nodejs|rustc", files["source/setup.sh"])
    put(container, files)
    right = {"Sum.cs": "class Sum { static void Main() => System.Console.WriteLine(3); }"}
    assert mark(container, right)["score"] == 1

    config += "languages: {go: {optional: true, packages: [no-such-package]}}"
    put(container, autograder(tmp_path, config, cases, Budget(10, 768)))
    container.exec_run("rm /autograder/submission/Sum.cs")
    put(container, {"submission/Sum.go": b"package main"})
    status, log = container.exec_run("/autograder/run_autograder", workdir="/autograder")
    assert (status, b"go, which could not be installed" in log) == (1, True), log


def test_the_zip_marks_calls(container, tmp_path):
    shutil.copytree(STATS, tmp_path, dirs_exist_ok=True)
    config = (STATS / "config.yaml").read_text()
    put(container, autograder(tmp_path, config, "{assignment: stats, cases: []}", Budget(10, 768)))
    source = (STATS / "submissions/stats/unfinished/stats.py").read_text()
    marked = mark(container, {"stats.py": source})
    assert marked["score"] == 5
    assert "does not define modes" in json.dumps(marked)


def test_the_zip_lays_the_courses_files_over_a_submission(container, tmp_path):
    config = (lay_out_a_course_with_a_driver(tmp_path) / "config.yaml").read_text()
    put(container, autograder(tmp_path, config, "{assignment: twice, cases: []}", Budget(10, 768)))
    assert mark(container, {"work.py": "twice = lambda n: n + n", "main.py": "0"})["score"] == 2
    assert mark(container, {"work.py": "twice = lambda n: n * n"})["score"] == 1
