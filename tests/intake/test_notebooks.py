import json
from dataclasses import replace
from fractions import Fraction

import pytest

from grader.intake.cohort import read_cohort
from grader.intake.repair import Edit, Repair
from grader.lms.layout import find_uploads
from grader.model.runs import Command, Limits
from grader.sandbox.base import Workspace
from grader.scoring.failures import crash
from grader.util.errors import SetupError
from tests.intake.test_reader import CODE, READER, codes, read, read_all
from tests.support import write, zipped

LIMITS = Limits(cpu_seconds=5, memory_mb=128, processes=32, disk_mb=8, output_mb=1)
NAMED = "ada/ThreeDigits.ipynb"
ADA = ("three-digits", "ada")


def notebook(*cells, **metadata):
    prose = [{"cell_type": kind, "source": ["Not Python!"]} for kind in ("markdown", "raw")]
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"nbformat": 4, "metadata": metadata, "cells": prose + code}, indent=1)


ONE = notebook("x = 1", "print(x)")


def read_with(folder, files, **decisions):
    found = find_uploads(write(folder, files), {"three-digits": "ThreeDigits"}, "three-digits")
    (submission,) = read_cohort(found.uploads, replace(READER, **decisions), [])
    return submission


def repair(old, new):
    return {ADA: Repair((Edit("ThreeDigits.ipynb", old, new),), Fraction(0), "Why", "here:1")}


@pytest.fixture
def run(bubblewrap):
    def run(submission):
        program = submission.program
        workspace = Workspace(program.files, program.folder)
        with bubblewrap.open(program.language, workspace, LIMITS) as session:
            return session.run(Command(("python3", program.main), LIMITS, {"sample.txt": b"1"}))

    return run


@pytest.mark.parametrize(
    "contents",
    [
        ONE,
        ONE.replace("\n", "\r\n").encode("utf-8-sig"),
        ONE.encode("utf-16"),
        json.dumps({"cells": [{"cell_type": "code", "source": "x = 1\r\nprint(x) # \ud83d"}]}),
        json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": ["print(1)"]}]}]}),
        notebook("print(1)", colab={}, kernelspec={"name": "python3"}),
        notebook("print(1)", widgets="A" * 5_000_000),
        notebook("%matplotlib inline\n!echo it's (\npip install x\nlen?\nfiles = !ls\nprint(1)"),
        notebook("!pip install \\\n  x\nif True:\n    !ls\n    %time print(\n1)"),
        notebook("\n%%time\nx = 1", "%%bash\necho 2", "%%capture out\n!ls", "print(x)"),
        notebook("x = (7\n%len('abc'))\nif (x\n!= 2): print(x)"),
        notebook("x = '''\n!a\n%b # \\''''\nprint(int(x == \"\\n!a\\n%b # '\"))"),
        notebook("x = 3 \\\n%int(2)\nprint(x)"),
        notebook("  x = 1\n  print(x)"),
        notebook("x = 1", "from __future__ import annotations\ndisplay(x)"),
        notebook("%%writefile a.py\nx = 0", "%%file -a a.py\nx += 1", "import a\nprint(a.x)"),
        notebook("%%writefile sample.txt\n2", "print(open('sample.txt').read())"),
        notebook("%%writefile /content/ThreeDigits.py\nprint(1)", "print(2)"),
        notebook("%%writefile solver.py\nprint(1)", "!python solver.py"),
        notebook("%%writefile ../a.py\n", "%%writefile /a\n", "%%writefile", "print(1)"),
    ],
    ids=lambda contents: "",
)
def test_the_code_cells_are_run(tmp_path, run, contents):
    submission = read(tmp_path, {NAMED: contents})
    assert codes(submission)[0] == "notebook"
    result = run(submission)
    assert (result.stdout, result.stderr) == (b"1\n", b"")


def test_the_findings_name_the_notebook_and_what_was_left_out(tmp_path):
    submission = read(tmp_path, {"ada.ipynb": notebook("!ls\nprint(1)")})
    assert [finding.message for finding in submission.findings] == [
        "ada.ipynb is a notebook. Its code cells were run in order, as ThreeDigits.py."
        " These commands were left out: !ls.",
        "The main file is called ada.ipynb. It should be ThreeDigits.py.",
    ]
    assert list(submission.program.files) == ["ThreeDigits.py"]


@pytest.mark.parametrize("line", ["print(1 / x)", "print(1 +)"])
def test_a_failure_names_its_cell_and_line(tmp_path, run, line):
    submission = read(tmp_path, {NAMED: notebook("x = 0", f"%%time\n!ls\n{line}\ny = 2")})
    (place,) = crash(run(submission), submission.program, LIMITS).detail
    assert place.endswith(f"{line}  # code cell 2, line 3")


@pytest.mark.parametrize(
    ("files", "code"),
    [
        *(
            ({NAMED: text}, "unreadable-notebook")
            for text in (ONE[:-9], "", "[]", "{}", '{"cells": [1]}', "[" * 99_999, b"\xff\0\xfe")
        ),
        ({NAMED: '{"cells": [{"cell_type": "code", "source": null}]}'}, "unreadable-notebook"),
        ({NAMED: ONE.replace('"code"', '"Code"', 1)}, "unreadable-notebook"),
        ({NAMED: notebook("x <- 1", kernelspec={"language": "R"})}, "notebook-language"),
        ({"ada/a.ipynb": ONE, "ada/b.ipynb": notebook("2")}, "rival-programs"),
        ({"ada/.ipynb_checkpoints/a-checkpoint.ipynb": ONE}, "source-in-tool-folder"),
    ],
)
def test_a_notebook_that_cannot_be_run_goes_to_the_marker(tmp_path, files, code):
    cause = read(tmp_path, files).cause
    assert (cause.code, cause.needs_a_person) == (code, True)


def test_a_notebook_of_prose_is_no_source(tmp_path):
    cause = read(tmp_path, {NAMED: notebook(" ")}).cause
    assert (cause.code, cause.message) == ("no-source", "There is no code in ThreeDigits.ipynb.")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({NAMED: ONE, "ada/ThreeDigits.py": CODE}, ["other-program"]),
        ({NAMED: ONE, "ada/a.zip": zipped({"ThreeDigits.py": CODE})}, ["other-program"]),
        ({"ada/plots.ipynb": "{", "ada/ThreeDigits.py": CODE}, []),
        ({"ada/a.ipynb": ONE, "ada/b.py": "print(input())"}, ["other-program", "main-file-name"]),
        (
            {"ada/a.ipynb": notebook("%run b.py"), "ada/b.py": "print(input())"},
            ["other-program", "main-file-name"],
        ),
        ({NAMED: notebook(), "ada/b.py": CODE}, ["main-file-name"]),
        ({NAMED: ONE, "ada/b.py": CODE}, ["other-program", "notebook"]),
        ({NAMED: ONE, "ada/ThreeDigits.py": "\n"}, ["notebook"]),
        ({NAMED: ONE, "ada/.ipynb_checkpoints/a.ipynb": "{"}, ["notebook", "left-out"]),
        (
            {"ada/a.ipynb": notebook("import b"), "ada/b.py": "x = 1"},
            ["notebook", "main-file-name"],
        ),
        (
            {"ada/Main.ipynb": ONE, "ada/b.ipynb": notebook("2")},
            ["other-program", "notebook", "main-file-name"],
        ),
    ],
)
def test_a_real_program_wins_unless_only_the_notebook_has_the_main_name(tmp_path, files, expected):
    submission = read(tmp_path, files)
    assert codes(submission) == expected
    is_from_cells = b"# code cell" in submission.program.files[submission.program.main]
    assert is_from_cells == ("notebook" in expected)


def test_its_name_says_which_assignment_it_is_for(tmp_path):
    (submission,) = read_all(write(tmp_path, {"ada/Maze.ipynb": ONE}))
    assert (submission.assignment, submission.program.main) == ("maze", "Maze.py")


def test_a_recipe_can_name_it(tmp_path, run):
    files = {"ada/ThreeDigits.py": CODE, "ada/a.ipynb": ONE, "ada/a.py": CODE}
    submission = read_with(tmp_path, files, main_files={ADA: "a.ipynb"})
    assert (codes(submission), run(submission).stdout) == (["notebook"], b"1\n")


@pytest.mark.parametrize("old", ['x = "a"\ny = 1', 'x = "a"  # code cell 1, line 1\ny = 1\n'])
def test_a_repair_edits_a_cell(tmp_path, run, old):
    files = {NAMED: notebook('x = "a"\ny = 1', "print(x)")}
    submission = read_with(tmp_path, files, repairs=repair(old, 'x = "b"'))
    assert run(submission).stdout == b"b\n"
    assert submission.version == read(tmp_path, files).version


def test_a_repair_must_match_one_place_in_the_cells(tmp_path):
    with pytest.raises(SetupError, match="more than once"):
        read_with(tmp_path, {NAMED: ONE}, repairs=repair("x", "y"))


def test_a_repair_can_mend_broken_json(tmp_path, run):
    submission = read_with(tmp_path, {NAMED: ONE + "oops"}, repairs=repair("oops", ""))
    assert run(submission).stdout == b"1\n"
