"""`grader init --from`, on small packages of our own."""

import stat
import zipfile
from pathlib import Path

import pytest
import yaml

from grader.authoring.kattis.solutions import ADVICE, with_advice
from grader.util.comments import first_comment
from grader.util.text import decode
from tests.support import results, write, zipped

IN_BUBBLEWRAP = ("--sandbox", "bubblewrap")
NEWER = "problem_format_version: 2025-09\n"
RIGHT = "print('Size', abs(int(input())))\n"
NO_ABS = "# By Ann. The trick is to call abs.\nprint('Size', int(input()))\n"
PACKAGE = {
    "problem.yaml": "name: Size\nlimits: {memory: 256}\n",
    "data/sample/1.in": "3\n",
    "data/sample/1.ans": "Size 3\n",
    "data/secret/a/1.in": "41\n",
    "data/secret/a/1.ans": "Size 41\n",
    "data/secret/b/1.in": "-77\n",
    "data/secret/b/1.ans": "Size 77\n",
    "submissions/accepted/size.py": RIGHT,
}


@pytest.fixture
def init(grader, bubblewrap):
    """Return a function that imports the package, with some more files, into the course ai/."""

    def init(files, *words):
        write("size", {**PACKAGE, **files})
        return grader("init", "ai", "--from", "size", *words, *IN_BUBBLEWRAP)

    return init


@pytest.fixture
def scores(grader):
    """Return a function that marks some programs in ai/, and gives their scores in order."""

    def scores(*sources, file="mine.py"):
        # The search for a faulty line takes many runs, and changes no score.
        with open("ai/config.yaml", "a") as config:
            config.write("    line_hints: false\n")
        write("ai/submissions/size", {f"s{at}/{file}": text for at, text in enumerate(sources)})
        assert grader("run", "ai/submissions", *IN_BUBBLEWRAP).exit_code in (0, 1)
        return [result["score"] for result in results().values()]

    return scores


def settings():
    return yaml.safe_load(Path("ai/config.yaml").read_text())["assignments"]["size"]


def test_a_package_becomes_a_course_that_marks_as_its_judge_would(init, scores, grader):
    imported = init(
        {
            "submissions/accepted/a_old.py": "print 'Size'",
            "submissions/accepted/size.hs": "main = undefined",
            "submissions/wrong_answer/ann.py": NO_ABS,
            "submissions/wrong_answer/right.py": RIGHT,
        }
    )
    assert imported.exit_code == 0
    for left_out in ("a_old.py", "size.hs", "right.py prints no wrong answer"):
        assert left_out in " ".join(imported.output.split())
    assert settings()["reference"] == "reference/size/size.py"
    assert settings()["limits"]["memory_mb"] == 256

    fails_the_sample = RIGHT.replace("input()", "input().replace('3', '4')")
    assert scores(RIGHT.replace("Size", "SIZE\\n"), NO_ABS, fails_the_sample) == [100, 0, 0]
    assert [case["hidden"] for case in results()["s0"]["cases"]] == [False, True, True]
    assert "known-mistake-1" in Path("results/results.json").read_text()
    assert grader("kit", "--config", "ai/config.yaml", *IN_BUBBLEWRAP).exit_code == 0
    with zipfile.ZipFile("check.pyz") as kit:
        assert [name for name in kit.namelist() if b"The trick" in kit.read(name)] == []
    assert "The trick" not in Path("results/results.json").read_text()


def test_a_tolerance_is_measured_from_the_answer_file_and_not_from_a_solution(init, scores):
    def off_by(error):
        return RIGHT.replace("))\n", f") + {error})\n")

    flags = "validator_flags: float_absolute_tolerance 0.1"
    assert (
        init({"problem.yaml": flags, "submissions/accepted/size.py": off_by(0.09)}).exit_code == 0
    )
    assert scores(off_by(-0.09), off_by(0.15)) == [100, 0]


def test_groups_limits_and_languages_carry_over(init, scores):
    problem = NEWER + "type: scoring\nlimits: {time_limit: 1.5}\nlanguages: [python3, c]"
    groups = {
        "data/secret/a/test_group.yaml": "max_score: 30",
        "data/secret/b/test_group.yaml": "max_score: 70\nrequire_pass: secret/a",
    }
    assert init({"problem.yaml": problem, **groups}).exit_code == 0
    assert scores(RIGHT, NO_ABS, "print('Size 77')") == [100, 30, 0]
    assert settings()["limits"]["cpu_seconds"] == 1.5
    assert settings()["languages"]["java"] == {"enabled": False}
    assert "-O2" in settings()["languages"]["c"]["build"]


def test_an_included_driver_is_laid_over_every_program(init, scores):
    driver = "from size import size\nprint('Size', size(int(input())))\n"
    files = {"include/python3/main.py": driver, "submissions/accepted/size.py": "size = abs"}
    assert init(files).exit_code == 0
    assert scores("def size(n): return max(n, -n)", "size = int", file="size.py") == [100, 0]


def test_the_teachers_checker_takes_the_place_of_a_validator(init, scores):
    files = {"problem.yaml": "validation: custom", "output_validators/v.cc": ""}
    write(".", {"never.py": "def check(case, expected, output): return expected == output[1:]"})
    assert init(files, "--checker", "never.py").exit_code == 2
    write(".", {"last.py": "def check(c, e, o): return e.split()[-1:] == o.split()[-1:]"})
    assert init(files, "--checker", "last.py").exit_code == 0
    assert scores("print(abs(int(input())))", NO_ABS) == [100, 0]


def with_link(files, name, target):
    Path("size.kpp").write_bytes(zipped(files))
    link = zipfile.ZipInfo(name)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile("size.kpp", "a") as archive:
        archive.writestr(link, target)


def test_a_zip_with_a_link_joins_a_course(init, grader):
    assert init({}, "--assignment", "first").exit_code == 0
    before = Path("ai/config.yaml").read_text()
    files = {f"size/{name}": text for name, text in PACKAGE.items()}
    with_link(files, "size/data/secret/c", "../sample")
    assert grader("init", "ai", "--from", "size.kpp", *IN_BUBBLEWRAP).exit_code == 0
    assert Path("ai/config.yaml").read_text().startswith(before + "  size:\n")
    assert Path("ai/testcases/size/secret/c-1.ans").read_text() == "Size 3\n"


@pytest.mark.parametrize(
    ("files", "target", "reason"),
    [
        ({}, "../../../mine.txt", "leads out of the package"),
        ({}, "..", "circle"),
        ({"../mine.txt": "theirs"}, "a", "points outside"),
    ],
)
def test_a_zip_can_not_reach_outside_itself(grader, files, target, reason):
    with_link({**PACKAGE, **files}, "data/secret/c", target)
    refused = grader("init", "ai", "--from", "size.kpp")
    assert (refused.exit_code, Path("ai").exists()) == (2, False)
    assert reason in refused.output


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"problem.yaml": "validation: custom interactive"}, "interactive"),
        ({"problem.yaml": NEWER + "type: [scoring, multi-pass]"}, "several passes"),
        ({"problem.yaml": NEWER + "type: submit-answer"}, "hand in answers"),
        ({"problem.yaml": "validation: custom"}, "--checker"),
        ({"problem.yaml": NEWER, "output_validator/v.py": ""}, "--checker"),
        ({"problem.yaml": NEWER, "static_validator/v.py": ""}, "static validator"),
        ({"problem.yaml": "scoring: {objective: min}"}, "lowest"),
        ({"problem.yaml": "languages: cobol"}, "allows only cobol"),
        ({"problem.yaml": "\nproblem_format_version: 2040-01"}, "problem.yaml:2"),
        ({"problem.yaml": "limits: {memory: lots}"}, "problem.yaml:1"),
        ({"problem.yaml": "validator_flag: case_sensitive"}, "Did you mean validator_flags"),
        ({"data/testdata.yaml": "grading: custom"}, "grader program"),
        ({"data/secret/testdata.yaml": "output_validator_flags: case_sensitive"}, "different"),
        ({"data/secret/test_group.yaml": "static_validation_score: 5"}, "test_group.yaml:1"),
        ({"data/sample/1.yaml": "args: [fast]"}, "arguments"),
        ({"data/sample/1.files/map.txt": ""}, "files besides"),
        ({"data/sample/2.in": ""}, "2.ans is missing"),
        ({"data/sample/1.in": b"\xff"}, "not text"),
        ({"include/c/x.h": "1", "include/cpp/x.h": "2"}, "differ"),
        ({"include/python3/main.py": "print('no answer')"}, "none of its accepted programs"),
    ],
)
def test_a_package_whose_meaning_would_change_is_refused(init, files, reason):
    refused = init(files)
    assert (refused.exit_code, Path("ai").exists()) == (2, False)
    assert reason in " ".join(refused.output.split())


@pytest.mark.parametrize("source", ["empty", "notes.zip"])
def test_what_is_not_a_package_gets_a_plain_error(grader, source):
    write(".", {"empty/notes.txt": "", "notes.zip": "Not a zip"})
    refused = grader("init", "ai", "--from", source)
    assert (refused.exit_code, source in refused.output) == (2, True)


@pytest.mark.parametrize(
    ("name", "top", "rest"),
    [
        ("a.py", b"#!/usr/bin/python3\n# coding: latin-1\n", b"# Andr\xe9\nprint(1)"),
        ("a.py", b"", b'"""Use a heap."""'),
        ("A.java", b"\xef\xbb\xbf", b"// Use a heap.\nclass A {}"),
        ("a.c", b"", b"#include <stdio.h>\n/* Use a heap. */"),
        ("a.m", b"", b"% Use a heap."),
    ],
)
def test_the_authors_comment_is_never_the_advice(name, top, rest):
    changed = with_advice(name, top + rest)
    assert first_comment(name, decode(changed)) == ADVICE
    assert (changed.startswith(top), changed.endswith(rest)) == (True, True)
