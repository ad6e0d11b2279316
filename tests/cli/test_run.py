import csv
import json
import shutil
from pathlib import Path

import pytest

from grader.languages.builtin import C
from tests.support import (
    PROGRAMS,
    RIGHT_PYTHON,
    ROOT,
    SAMPLES,
    Silence,
    codes,
    course_with,
    results,
    verdicts,
    write,
    zipped,
)

SPACES = RIGHT_PYTHON.replace('",".join', '" ".join')


def test_the_sample_cohort(grader, sandbox):
    decisions = ROOT / "examples/decisions.yaml"
    run = grader("run", SAMPLES, "--sandbox", sandbox.name, "--overrides", decisions)
    assert run.exit_code == 0
    marked = results()
    assert {id: (result["status"], result["score"]) for id, result in marked.items()} == {
        **dict.fromkeys(["python-right", "java-right", "c-right", "cpp-right"], ("marked", 85)),
        "python-messy": ("marked", 85),
        "java-missing-stop": ("marked", 80.75),
        "python-crashes": ("marked", 64),
        "python-digits-only": ("marked", 49),
        "c-typo": ("marked", 0),
        "report-only": ("invalid", 0),
        **dict.fromkeys(["Group-1", "Group-2", "Group-7"], ("marked", 68)),
        "Group-3": ("marked", 52.35),
        "Group-4": ("marked", 49),
        "Group-5": ("marked", 56.8),
    }
    assert "This happens with h1. It searches for a goal of its own." in str(marked["Group-4"])
    assert set(verdicts(marked["c-typo"])) == {"build-error"}
    document = json.loads(Path("results/results.json").read_text())
    assert (document["format"], document["sandbox"]) == (1, sandbox.name)
    assert document["config_file"] == str(ROOT / "config.yaml")
    assert document["toolchains"]["python"]["version"].startswith("Python 3.")


def test_matlab_runs_on_octave(grader, docker):
    assert grader("check", PROGRAMS / "ThreeDigits.m", "--sandbox", "docker").exit_code == 0


def test_untidy_java_and_cpp_are_built(grader, sandbox):
    java = {
        f"work/a1/{path.name}": b"\xef\xbb\xbfpackage a1;\r\n" + path.read_bytes()
        for path in (SAMPLES / "three-digits/java-right").iterdir()
    }
    cpp = (SAMPLES / "three-digits/cpp-right/ThreeDigits.cpp").read_bytes()
    course_with(
        {
            "java.zip": zipped({**java, "work/a1/Node.class": "stale", "work/Draft.java": "cla"}),
            "cpp/threedigits.cc": b"// caf\xe9\n" + cpp,
            "cpp/test.cpp": "int main() { return 1; }",
        }
    )
    grader("run", "submissions", "--sandbox", sandbox.name)
    assert [result["score"] for result in results().values()] == [2, 2]


def test_c_that_the_handouts_command_builds_is_built(grader, bubblewrap):
    right = (SAMPLES / "three-digits/c-right/ThreeDigits.c").read_text().replace("main(", "go(")
    main = "int go(int, char **);\nint main(int n, char **words) { go(n, words); %s }"
    helpers = {
        "commented": {"a.c": right + "// int main() {}", "test.c": "int main() {}"},
        "conditional": {"a.c": right + "#ifdef TEST\nint main() {}\n#endif"},
        "draft": {"a.c": right, "old/a.c": right},
    }
    course_with(
        {
            **{f"{id}/{name}": text for id, own in helpers.items() for name, text in own.items()},
            **{f"{id}/ThreeDigits.c": main % "" for id in helpers},
            "late-crash/a.c": right,
            "late-crash/ThreeDigits.c": main % "return *(int *)0;",
        }
    )
    grader("run", "submissions", "--sandbox", "bubblewrap")
    assert [result["score"] for result in results().values()] == [2] * 4


def test_an_empty_folder_is_there_to_write_in(grader, bubblewrap):
    files = {"ThreeDigits.py": "open('logs/today/run', 'w')\n" + RIGHT_PYTHON}
    course_with({"ada.zip": zipped({**files, "logs/today/": ""})})
    (write("submissions/bob", files) / "logs/today").mkdir(parents=True)
    grader("run", "submissions", "--sandbox", "bubblewrap")
    assert [result["score"] for result in results().values()] == [2, 2]


@pytest.mark.parametrize(
    ("name", "source", "verdict", "said"),
    [
        ("ThreeDigits.py", RIGHT_PYTHON + "sys.exit('warning')", "pass", ""),
        ("ThreeDigits.py", "x = 1\n[][x]", "crash", "ThreeDigits.py:2  [][x]"),
        ("ThreeDigits.py", "print 1", "build-error", "SyntaxError"),
        ("ThreeDigits.py", "import numpy_like", "review", "provides the standard library only"),
        ("ThreeDigits.py", "import time; time.clock()", "review", "an older or a newer"),
        ("ThreeDigits.py", "from collections import Iterable", "review", "an older or a newer"),
        ("ThreeDigits.py", "from tkinter import N\n" + RIGHT_PYTHON, "pass", ""),
        ("ThreeDigits.c", "#include <stdio.h>\nint main() { ssize_t n; return 0; }", "wrong", ""),
        ("ThreeDigits.c", "#include <stdio.h>\nint getline;\nint main() {}", "wrong", ""),
        ("ThreeDigits.java", "class ThreeDigits { Node n; }", "build-error", "symbol: class Node"),
        ("ThreeDigits.m", "function ThreeDigits(a, b)\narguments\n(\nend", "review", "parse error"),
        ("ThreeDigits.c", "int main() { return *(int *)0; }", "crash", "segmentation fault"),
        (
            "ThreeDigits.java",
            "import javafx.util.Pair;\nclass ThreeDigits {}",
            "build-error",
            "javafx",
        ),
        ("ThreeDigits.m", "function ThreeDigits(a, b)\nerror('mine')\nend", "crash", "mine"),
        ("ThreeDigits.cpp", "int main() { throw 1; }", "crash", "abort"),
        ("ThreeDigits.m", "function ThreeDigits(a, b)\nreadlines(b)\nend", "review", "readlines"),
    ],
)
def test_verdicts_of_real_programs(grader, docker, name, source, verdict, said):
    course_with({f"ada/{name}": source})
    assert grader("run", "submissions").exit_code == (verdict != "pass")
    assert verdicts(results()["ada"]) == [verdict] * 2
    assert said in grader("show", "ada").output


@pytest.mark.parametrize(
    ("config", "score"),
    [
        ("", 1.9),
        ("deductions: {format: 10, nested-folder: 25%}", 1.3),
        ("deductions: {format: 80, nested-folder: 80}", 0),
        ("deductions: {format: 80}", 1),
        ("strict_format: true", 0),
    ],
)
def test_deductions(grader, bubblewrap, config, score):
    course_with({"ada.zip": zipped({"a1/ThreeDigits.py": SPACES})}, config)
    grader("run", "submissions", "--sandbox", "bubblewrap")
    assert results()["ada"]["score"] == score
    last = "unconfirmed-zero" if "strict" in config else "format"
    assert codes(results()["ada"]) == ["nested-folder", last]


def test_a_course_pins_its_own_image_and_command(grader, docker):
    # The image for C has no Python of its own, as a pinned image need not.
    config = f"""
        languages:
          python:
            image: {docker.prepare(C, Silence()).id}
            build: []
            run: sh {{main}}
            version: echo pinned
    """
    course_with({"ada/ThreeDigits.py": "echo 320,220,210,110; echo 320,220,210,110"}, config)
    grader("run", "submissions")
    assert verdicts(results()["ada"]) == ["pass", "wrong"]


def test_a_missing_toolchain_is_our_error_and_the_rest_go_on(grader, sandbox):
    submissions = {"ada/ThreeDigits.py": RIGHT_PYTHON, "bob/ThreeDigits.c": "int main() {}"}
    course_with(submissions, "languages: {c: {build: no-such-compiler}}")
    assert grader("run", "submissions", "--sandbox", sandbox.name).exit_code == 1
    assert [(r["status"], r["score"]) for r in results().values()] == [
        ("marked", 2),
        ("error", None),
    ]


def test_students_text_stays_text(grader, bubblewrap):
    noisy = "raise ValueError('\\x1b[2J\\r[red]')"
    course_with({"=1+1/ThreeDigits.py": noisy, "a\x1b[2Jb/ThreeDigits.py": noisy})
    shown = grader("run", "submissions", "--sandbox", "bubblewrap").output
    shown += grader("show", "=1+1").output
    assert "\x1b" not in shown
    assert "a\\x1b[2Jb" in shown
    assert "ValueError: \\x1b[2J" in shown
    with open("results/marks.csv", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["'=1+1", "a\\x1b[2Jb"]


def test_a_students_config_is_never_the_course(grader, bubblewrap):
    write(
        "submissions", {"ada/ThreeDigits.py": SPACES, "ada/config.yaml": "deductions: {format: 0}"}
    )
    run = grader(
        "check",
        "submissions/ada/ThreeDigits.py",
        "--sandbox",
        "bubblewrap",
        "--only",
        "handout-example",
    )
    assert "(the packaged course)" in run.output


class TestWithNoEngine:
    @pytest.fixture(autouse=True)
    def _no_engine(self, grader, tmp_path, monkeypatch):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
        course_with({"ada/ThreeDigits.py": f"open('{tmp_path}/ran', 'w')"})

    def test_auto_uses_bubblewrap_and_says_so(self, grader, bubblewrap):
        assert "Using bubblewrap" in grader("run", "submissions").output
        assert not Path("ran").exists()

    @pytest.mark.parametrize("command", [("run", "submissions"), ("check", "submissions/ada")])
    def test_with_neither_nothing_runs(self, grader, monkeypatch, command):
        monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
        run = grader(*command)
        assert run.exit_code == 2
        assert "apt-get install" in run.output
        assert not Path("ran").exists()

    def test_no_sandbox_has_to_be_typed(self, grader):
        assert "There is no sandbox" in grader("run", "submissions", "--sandbox", "none").output
        assert Path("ran").exists()
