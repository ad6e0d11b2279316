"""The kit makes a student's toolchain refuse what the course's would."""

import os
import subprocess

import pytest

from grader.bundles.kit.builder import record_toolchains
from grader.bundles.kit.main import CourseToolchain, as_found_here, fit
from grader.languages.builtin import JAVA, PYTHON
from grader.languages.language import fill
from tests.support import context_of, course_with, write

NEW_SYNTAX = "try: pass\nexcept* OSError: pass"


@pytest.fixture
def stderr_of(tmp_path):
    def stderr_of(files):
        course = {"python": CourseToolchain("Python 3.10.1", is_measured=False, modules=())}
        language = fit(course, tmp_path, as_found_here(PYTHON), "Python 3.11.2").language
        options = {"cwd": write(tmp_path / "work", files), "capture_output": True, "text": True}
        for words in (language.build, language.run):
            argv = fill(words, {"main": "main.py", "arguments": ()})
            run = subprocess.run(argv, env={**os.environ, **language.variables}, **options)
            if run.returncode:
                break
        return run.stderr

    return stderr_of


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"main.py": "import click"}, "No module named 'click'"),
        ({"main.py": "import importlib; importlib.import_module('click')"}, "No module named"),
        ({"main.py": NEW_SYNTAX}, "SyntaxError"),
        ({"main.py": "import own", "own.py": NEW_SYNTAX}, "SyntaxError"),
    ],
)
def test_what_the_course_lacks_fails(stderr_of, files, said):
    assert said in stderr_of(files)


def test_what_would_run_in_marking_is_left_alone(stderr_of):
    source = "import heapq, own.part, yaml\ntry: import click\nexcept ImportError: pass"
    assert stderr_of({"main.py": source, "own/part.py": "", "yaml.py": ""}) == ""


def test_a_newer_java_compiles_for_the_courses(tmp_path):
    course = {"java": CourseToolchain("javac 17.0.2", is_measured=True)}
    newer = fit(course, tmp_path, JAVA, "javac 21.0.1")
    assert newer.language.build[-2:] == ("--release", "17")
    assert "is newer than the course's javac 17.0.2" in newer.caveats[0]
    assert fit(course, tmp_path, JAVA, "javac 17.0.9") == (JAVA, (), ())


def test_without_a_sandbox_it_goes_by_the_settings_and_says_so(grader, tmp_path):
    course_with({})
    toolchains = record_toolchains(context_of("config.yaml").course, None)
    (note,) = fit(toolchains, tmp_path, PYTHON, "Python 3.11.2").notes
    assert note.startswith("By its settings, the course has Python 3.13")
