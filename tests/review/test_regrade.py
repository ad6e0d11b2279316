"""`show --case` and `extract`, which need no download."""

import shutil
from pathlib import Path

from tests.review.conftest import FILES


def test_a_hidden_case_is_shown_whole(course, grader):
    shutil.rmtree("submissions")
    shown = grader("show", "fay", "--case", "secret/A").output
    for part in ("  018\n  007", "ThreeDigits.py A sample.txt", "018,017,007", "018,555,556,557"):
        assert part in shown
    assert "SyntaxError" in grader("show", "bob", "--case", "example/D").output
    assert "Did you mean secret/A?" in grader("show", "fay", "--case", "secret/a").output
    refusal = grader("show", "fay", "--case", "secret/A", "--for-student")
    assert (refusal.exit_code, "018" in refusal.output) == (2, False)


def test_the_files_that_were_marked_are_extracted(course, grader):
    shutil.rmtree("submissions")
    assert grader("extract", "ada", "--out", "ada").exit_code == 0
    assert Path("ada/report.pdf").read_bytes() == FILES["ada/report.pdf"]
    assert grader("extract", "dee", "--out", "ada").exit_code == 2
    grader("extract", "jo", "--out", "jo")
    assert Path("jo/ThreeDigits.txt").read_text() == "print(1)"
    grader("extract", "dee", "--out", "dee")
    assert Path("dee/ThreeDigits.py").read_text() == FILES["dee/solution.py"]
    grader("extract", "dee", "--out", "original", "--as-handed-in")
    assert [path.name for path in Path("original").iterdir()] == ["solution.py"]
