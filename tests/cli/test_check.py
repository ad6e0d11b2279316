from xml.etree import ElementTree

import pytest

from tests.support import RIGHT_PYTHON, context_of, course_with, results, write, zipped

RIGHT = {"ThreeDigits.py": RIGHT_PYTHON}


@pytest.fixture
def check(grader, bubblewrap):
    course_with({})
    return lambda *words: grader("check", *words, "--sandbox", "bubblewrap")


@pytest.mark.parametrize(
    ("files", "status", "said"),
    [
        ({"work/ThreeDigits.py": RIGHT_PYTHON}, 0, "1 of 1 case passed"),
        ({"work.zip": zipped(RIGHT)}, 0, "All is well"),
        ({"work.zip": zipped({"a1/ThreeDigits.py": RIGHT_PYTHON})}, 1, "nested-folder"),
        ({"work/solution.py": RIGHT_PYTHON}, 1, "main-file-name"),
        ({"work/ThreeDigits.py": "print()"}, 1, "--only example/D"),
        ({"work.rar": b"Rar!"}, 1, "RAR archive"),
    ],
)
def test_only_a_well_packed_right_program_passes(check, files, status, said):
    write(".", files)
    run = check(next(iter(files)).partition("/")[0], "--assignment", "three-digits")
    assert run.exit_code == status
    assert said in run.output
    assert "secret" not in run.output


def test_one_case_is_shown_with_its_input_and_command(check):
    output = check(write("work", RIGHT), "--only", "example/D").output
    assert "sample.txt:\n  320\n  110\n$ python3 ThreeDigits.py D sample.txt" in output


def test_a_hidden_case_cannot_be_asked_for(check):
    assert check(write("work", RIGHT), "--only", "secret").exit_code == 2


def test_one_case_shows_the_answer_and_all_that_was_printed(check):
    source = "import sys; print(*range(3000), '\\x1b[2J'); print('oops', file=sys.stderr)"
    output = check(write("work", {"ThreeDigits.py": source}), "--only", "example/D").output
    assert "expected:\n  320,220,210,110\n" in output
    assert " 2998 2999 \\x1b[2J\nstderr:\n  oops\n" in output


def test_a_practice_case_can_be_asked_for(check):
    shown = context_of("config.yaml").practice("three-digits")[0]
    run = check(write("work", RIGHT), "--only", shown.id)
    assert run.exit_code == 0
    assert shown.key.expected_output().splitlines()[0] in run.output


def test_failures_are_printed_first_and_written_as_junit(check):
    write(".", {"work.zip": zipped({"a1/ThreeDigits.py": "raise KeyError"})})
    output = check("work.zip", "--junit", "check.xml").output
    assert output.index("✗ example/D  It crashed: KeyError") < output.index("Try it")
    failed = ElementTree.parse("check.xml").findall(".//testcase[failure]")
    assert [test.get("name") for test in failed] == ["example/D", "packaging"]


@pytest.mark.parametrize(
    ("source", "status"),
    [("1 / 0", "review"), ("print 'a'", "review"), (RIGHT_PYTHON, "marked")],
    ids=["crash", "syntax", "right"],
)
def test_a_check_and_a_run_agree_on_the_status(grader, run, source, status):
    course_with({"ada/ThreeDigits.py": source})
    run()
    checked = grader(
        "check", "submissions/ada", "--sandbox", "bubblewrap", "--json", "own/results.json"
    )
    assert (results()["ada"]["status"], results("own")["ada"]["status"]) == (status, status)
    assert "confirm the zero" not in checked.output
