"""The students' kit, on an interpreter that has only the standard library."""

import ast
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from grader.bundles.kit.builder import build_kit
from tests.assignments.three_digits.planted import planted
from tests.support import (
    RIGHT_PYTHON,
    ROOT,
    SAMPLES,
    TWO_RUNS,
    context_of,
    course_with,
    write,
    zipped,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    path = tmp_path_factory.mktemp("kit") / "check.pyz"
    path.write_bytes(build_kit(context_of(ROOT / "config.yaml")).contents)
    return path


def run(kit, *words, **options):
    words = [sys.executable, "-I", "-S", kit, *words]
    return subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def report(output):
    return [line for line in output.partition("\n\n")[2].splitlines() if "Try it" not in line]


@pytest.mark.parametrize(
    ("sample", "status"),
    [
        ("three-digits/c-right", 0),
        ("three-digits/python-digits-only", 1),
        ("three-digits/python-crashes", 1),
        ("three-digits/python-messy.zip", 1),
        ("three-digits/c-typo", 1),
        ("eight-puzzle/Group-7 Assignment-1.zip", 0),
        ("eight-puzzle/Group-3", 1),
    ],
)
def test_it_says_what_the_markers_check_says(grader, bubblewrap, kit, sample, status):
    ours = run(kit, SAMPLES / sample)
    theirs = grader("check", SAMPLES / sample, "--sandbox", "bubblewrap")
    assert ours.returncode == theirs.exit_code == status
    assert "directly on this computer" in ours.stdout
    assert report(ours.stdout) == report(theirs.stdout) != []


def test_one_case_is_shown_with_its_input_and_command(grader, kit):
    write(".", {"ada.zip": zipped({"ThreeDigits.py": planted("tie-order")})})
    assert "--only handout-example/G" in run(kit, "ada.zip").stdout
    shown = run(kit, "ada.zip", "--only", "handout-example/G").stdout
    assert "sample.txt:\n  320\n  110\n" in shown
    assert "ThreeDigits.py G sample.txt" in shown


def test_a_missing_compiler_is_a_plain_message(kit):
    checked = run(kit, SAMPLES / "three-digits/java-right", env={"PATH": ""})
    assert checked.returncode == 1
    assert checked.stdout.splitlines()[-1].startswith("We can't run java: javac can't be started")


def test_it_holds_no_search(kit):
    with zipfile.ZipFile(kit) as archive:
        names = archive.namelist()
        ours = [
            archive.read(name).decode()
            for name in names
            if name.startswith("grader/") and name.endswith(".py")
        ]
    assert not [name for name in names if name.startswith("reference")]
    imports = [
        node
        for source in ours
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert not [
        line for line in map(ast.unparse, imports) if "reference" in line or "heapq" in line
    ]
    assignments = [Path(name).parts for name in names if name.startswith("grader/assignments/")]
    assert {parts[3] for parts in assignments if len(parts) > 3} == {
        "__init__.py",
        "__init__.pyc",
        "judging",
    }


def test_hidden_cases_and_overrides_change_nothing_in_it(grader, bubblewrap):
    def contents():
        assert grader("kit", "--out", "check.pyz", "--sandbox", "bubblewrap").exit_code == 0
        with zipfile.ZipFile("check.pyz") as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        pickled = files.pop("grader/course.pickle")
        # The list of Python's modules has `secrets`.
        assert b"secret" not in pickled.replace(b"secrets", b"")
        course, toolchains = pickle.loads(pickled)
        exercise = course.exercises["three-digits"]
        course.exercises["three-digits"] = replace(exercise, diagnosis=vars(exercise.diagnosis))
        return files, course, toolchains

    course_with({}, cases=TWO_RUNS.partition("  - {name: secret")[0])
    public = contents()
    # A group that has only hidden cases would bring its practice cases.
    cases = TWO_RUNS.replace("[A]", "[D]")
    write(".", {"testcases/cases.yaml": cases, "overrides.yaml": "three-digits: {secret: {}}"})
    assert contents() == public


def test_it_says_where_a_program_hung(grader, bubblewrap):
    course_with({}, config="limits: {cpu_seconds: 0.3}")
    Path("check.pyz").write_bytes(build_kit(context_of("config.yaml")).contents)
    write("work", {"ThreeDigits.py": "import time\ntime.sleep(1000)"})
    assert "It was at line 2 of ThreeDigits.py" in run("check.pyz", "work").stdout


@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        ("print('018,017,007', '017,007', sep='\\n')", "strategy-missing"),
        ("raise ValueError(open('sample.txt').read())", "crash"),
    ],
)
def test_a_loss_on_a_hidden_case_is_explained_by_a_practice_case(
    grader, bubblewrap, misdeed, cause
):
    source = f"import sys\nif sys.argv[1] == 'A': {misdeed}; sys.exit()\n{RIGHT_PYTHON}"
    course_with({"ada/ThreeDigits.py": source})
    grader("run", "submissions", "--sandbox", "bubblewrap")
    assert "018" in grader("show", "ada").output
    shown = grader("show", "ada", "--for-student").output
    assert f"({cause})" in shown
    assert "practice-1/A" in shown or cause != "crash"
    assert "duplicate" not in shown
    assert not [secret for secret in ("secret", "018\n") if secret in shown]
