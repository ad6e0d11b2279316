"""A file in a language that gives way is the program only if there is no other."""

import pytest

from tests.intake.test_reader import CODE, JAVA, codes, read_all
from tests.support import write, zipped

SCRIPT = "console.log(process.argv)"
GO = "package main\nfunc main() {}"


def read(folder, files):
    (submission,) = read_all(write(folder, files), "maze")
    return submission


@pytest.mark.parametrize(
    "work",
    [
        {"ada/Main.java": JAVA},
        {"ada/solver.py": "print(1)"},
        {"ada/work.zip": zipped({"Maze.py": CODE})},
    ],
)
@pytest.mark.parametrize("stray", ["Maze.js", "main.go", "docs/search.js"])
def test_a_stray_file_changes_nothing(tmp_path, work, stray):
    alone = read(tmp_path / "alone", work)
    beside = read(tmp_path / "beside", {**work, f"ada/{stray}": SCRIPT + GO})
    assert beside.program.language is alone.program.language
    assert beside.program.source_sets == alone.program.source_sets
    assert codes(beside) == codes(alone)


def test_an_empty_starter_does_not_hide_the_program(tmp_path):
    submission = read(tmp_path, {"ada/Maze.py": b"\n", "ada/Maze.js": SCRIPT})
    assert submission.program.main == "Maze.js"


def test_two_programs_that_both_give_way_are_rivals(tmp_path):
    submission = read(tmp_path, {"ada/Maze.go": GO, "ada/Maze.js": SCRIPT})
    assert submission.cause.code == "rival-programs"
