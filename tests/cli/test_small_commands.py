import pytest

from tests.support import course_with, write


@pytest.mark.parametrize(
    "typed",
    [
        b"320\n110\n220,330",
        b"\xef\xbb\xbf320 \r\n110\r\n220, 330,\r\n\r\n",
        b"\n320\n\n110\n220 330\n",
    ],
)
def test_solve_reads_a_file_as_people_type_it(grader, typed):
    write(".", {"in.txt": typed})
    assert (
        grader("solve", "three-digits", "H", "in.txt").output == "No solution found.\n320,310,210\n"
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("solve", "three-digits", "A", "in.txt"), 'in.txt:2: goal is "11"'),
        (("solve", "three-digit", "A", "in.txt"), "Did you mean three-digits?"),
        (("solve", "three-digits", "Z", "in.txt"), "The choices are B, D, I, G, A, H"),
        (("show", "ada"), "`grader run` writes it"),
        (("show", "ada", "--results", "broken"), "is damaged"),
        (("run", "."), "Did you mean submissions?"),
        (("run", "submissions", "--out", "submissions/ada"), "holds submitted work"),
        (("run", "empty"), "There are no submissions"),
    ],
)
def test_bad_usage_is_one_plain_message(grader, words, said):
    write(".", {"in.txt": "320\n11", "broken/results.json": "{", "empty/README.md": ""})
    write("submissions", {"ada/ThreeDigits.py": ""})
    run = grader(*words)
    assert run.exit_code == 2
    assert said in run.output


def test_doctor_says_what_is_ready(grader, docker):
    course_with({}, "languages: {c: {version: no-such-compiler}}")
    run = grader("doctor")
    assert run.exit_code == 1
    assert "✓ python: Python 3." in run.output
    assert "✗ c: no-such-compiler" in run.output
    assert ("three-digits: " in run.output, "eight-puzzle" in run.output) == (True, False)


@pytest.mark.parametrize(
    "words", [("--verbose", "run", "submissions"), ("run", "submissions", "-v")]
)
def test_verbose_logs_each_run_as_text(grader, bubblewrap, words):
    course_with({"a\x1b[2Jb/ThreeDigits.py": "print()"})
    logged = grader(*words, "--sandbox", "bubblewrap").stderr
    assert "example/D" in logged
    assert "\x1b" not in logged
    assert "example/D" not in grader("run", "submissions", "--sandbox", "bubblewrap").stderr
