"""No program gets a zero, or marks for unread output, without a person's word."""

from pathlib import Path

import pytest

from tests.support import (
    RIGHT_PYTHON,
    TWO_RUNS,
    codes,
    course_with,
    results,
    verdicts,
    write,
    zipped,
)

PASS, FAIL = (f"review: {{verdict: {verdict}, reason: looked}}" for verdict in ("pass", "fail"))
UNUSED_IMPORT = "import numpy_like\n" + RIGHT_PYTHON
REPAIR = (
    'repair: {edits: [{file: ThreeDigits.py, old: "import numpy_like\\n", new: ""}], '
    "deduction: 10%, reason: An unused import}"
)
ZEROS = {
    "build-error": "print 'a'",
    "crash": "1 / 0",
    "wrong": "print('111,112', '111,112', sep='\\n')",
    "review": "import numpy_like",
}


def lay_out(submissions, settings="", cases=TWO_RUNS):
    """Lay out a course that skips the search for a faulty line, which takes many runs."""
    config = f"assignments: {{three-digits: {{line_hints: false, {settings}}}}}"
    course_with(submissions, config, cases)


def decide(decision):
    write(".", {"overrides.yaml": f"three-digits:\n  ada:\n    {decision}\n"})


def ada():
    return results()["ada"]["status"], results()["ada"]["score"]


@pytest.mark.parametrize(("verdict", "source"), ZEROS.items())
def test_a_zero_waits_until_it_is_confirmed_and_cannot_be_passed(grader, run, verdict, source):
    lay_out({"ada/ThreeDigits.py": source})
    assert (run().exit_code, ada()) == (1, ("review", 0))
    assert verdicts(results()["ada"]) == [verdict] * 2

    decide(PASS)
    assert (run().exit_code, ada()) == (1, ("review", 0))
    assert verdicts(results()["ada"]) == [verdict] * 2
    assert "overrides.yaml:3: Write a repair" in grader("show", "ada").output

    decide(FAIL)
    assert (run().exit_code, ada()) == (0, ("marked", 0))
    assert "review" not in verdicts(results()["ada"])


def test_marking_an_item_confirms_no_zero_and_hides_no_invalid_upload(run):
    lay_out({"ada/ThreeDigits.py": "1 / 0", "bob.rar": b"Rar!"}, "items: {report: 3}")
    item = "{items: {report: {score: 2, reason: good}}}"
    write(".", {"overrides.yaml": f"three-digits: {{ada: {item}, bob: {item}}}"})
    run()
    assert [(r["status"], r["score"]) for r in results().values()] == [
        ("review", 2),
        ("invalid", 2),
    ]


def test_the_marker_sees_the_stderr_of_a_program_that_printed_nothing(run):
    source = "import traceback\ntry: open('B')\nexcept OSError: traceback.print_exc()"
    lay_out({"ada/ThreeDigits.py": source})
    assert "On stderr it said: FileNotFoundError" in run().output


@pytest.mark.parametrize(("literal", "verdict"), [("'AA'", "review"), ("0", "crash")])
def test_is_on_a_string_is_doubted_and_a_warning_is_no_crash(grader, run, literal, verdict):
    check = f"import sys\nif sys.argv[1] == 'A' and sys.argv[1] * 2 is not {literal}: sys.exit(1)\n"
    lay_out({"ada/ThreeDigits.py": check + RIGHT_PYTHON})
    run()
    assert verdicts(results()["ada"]) == ["pass", verdict]
    decide(FAIL)
    run()
    assert results()["ada"]["cases"][1]["findings"][0]["message"] == "It exited with status 1."


@pytest.mark.parametrize(("extra", "score"), [("", 1.9), (",999", 0.95)])
def test_passing_an_answer_among_words_pays_only_for_its_right_part(run, extra, score):
    source = f"""
        import sys
        states = '320,220,210,110' if sys.argv[1] == 'D' else None
        if states: print(f'went {{states}} and saw {{states}}{extra} today')
        else: print('went 018,017,007 and saw 018,017,007{extra} today')
    """
    lay_out({"ada/ThreeDigits.py": source})
    run()
    assert verdicts(results()["ada"]) == ["review"] * 2
    decide(PASS)
    assert (run().exit_code, ada()) == (0, ("marked", score))


def test_a_repair_is_run_and_the_student_sees_it(run):
    lay_out({"ada/ThreeDigits.py": UNUSED_IMPORT.replace("\n", "\r\n").encode()})
    before = Path("submissions/ada/ThreeDigits.py").read_bytes()
    run()
    decide(REPAIR)
    assert (run().exit_code, ada()) == (0, ("marked", 1.8))
    assert Path("submissions/ada/ThreeDigits.py").read_bytes() == before
    page = Path("results/feedback/three-digits/ada.html").read_text()
    for shown in ("An unused import", "- import numpy_like", "10% off for the marker"):
        assert shown in page


def test_a_repair_that_does_not_help_confirms_nothing(run):
    lay_out({"ada/ThreeDigits.py": "import numpy_like\n1 / 0"})
    decide(REPAIR)
    assert (run().exit_code, ada()) == (1, ("review", 0))


def test_a_repair_is_about_one_version(run):
    lay_out({"ada/ThreeDigits.py": UNUSED_IMPORT})
    decide(REPAIR)
    run()
    write("submissions", {"ada/ThreeDigits.py": UNUSED_IMPORT + "\n# again"})
    assert run().exit_code == 1
    assert "stale-override" in codes(results()["ada"])
    write("submissions", {"ada/ThreeDigits.py": RIGHT_PYTHON})
    assert (run().exit_code, codes(results()["ada"])) == (1, ["stale-override"])
    # Once it is said to be about this attempt, a repair that does not fit is a mistake.
    decide(REPAIR + f"\n    about: '{results()['ada']['version']}'")
    refused = run()
    assert (refused.exit_code, "overrides.yaml:3" in refused.output) == (2, True)


def test_a_repair_can_be_tried_with_check(grader, bubblewrap):
    lay_out({"ada/ThreeDigits.py": UNUSED_IMPORT})
    decide(REPAIR)
    checked = grader("check", "submissions/ada", "--sandbox", "bubblewrap")
    assert (checked.exit_code, "- import numpy_like" in checked.output) == (0, True)


def test_rival_programs_wait_for_a_person(run):
    lay_out({"ada/v1/ThreeDigits.py": RIGHT_PYTHON, "ada/v2/ThreeDigits.py": "pass"})
    outcomes = []
    for decision in ("", PASS, FAIL, "recipe: {main: v1/ThreeDigits.py}"):
        decide(decision or "{}")
        outcomes.append((run().exit_code, *ada()))
    assert outcomes == [(1, "review", 0), (1, "review", 0), (0, "marked", 0), (0, "marked", 2)]


@pytest.mark.parametrize(("needs_it", "expected"), [(False, ("marked", 2)), (True, ("review", 1))])
def test_a_file_past_our_limits_is_a_question_only_if_marks_are_lost(run, needs_it, expected):
    source = f"import sys\nif {needs_it} and sys.argv[1] == 'A': open('table.dat')\n{RIGHT_PYTHON}"
    lay_out({"ada.zip": zipped({"ThreeDigits.py": source, "table.dat": bytes(51 << 20)})})
    run()
    assert ada() == expected


def test_a_wrong_format_costs_at_most_half_of_what_its_cases_earned(grader, run):
    cases = """
        assignment: three-digits
        cases:
          - {name: small, start: 320, goal: 110, algorithms: D}
          - {name: large, start: 320, goal: 110, algorithms: A, points: 84}
    """
    stray = "import sys\nif sys.argv[1] == 'D': print('here')\n"
    lay_out({"ada/ThreeDigits.py": stray + RIGHT_PYTHON}, cases=cases)
    run()
    assert ada() == ("marked", 84.5)
    said = "0.5 points: 5% off for output in the wrong format, but at most half"
    assert said in grader("show", "ada").output


def test_a_fail_about_another_doubt_does_not_confirm_a_later_zero(run):
    source = "import sys\nif sys.argv[1] == 'A': import numpy_like\n" + RIGHT_PYTHON
    lay_out({"ada/ThreeDigits.py": source})
    decide(FAIL)
    assert (run().exit_code, ada()) == (0, ("marked", 1))
    typo = "repair: {edits: [{file: ThreeDigits.py, old: numpy_like, new: (}], reason: typo}"
    decide(f"{FAIL}\n    {typo}")
    assert [(run().exit_code, ada()) for _ in range(2)] == [(1, ("review", 0))] * 2
    decide(f"{FAIL.replace('looked', 'looked again')}\n    {typo}")
    assert (run().exit_code, ada()) == (0, ("marked", 0))


def test_what_a_newer_python_removed_is_doubted(grader, docker):
    source = "import configparser, random, sys\nif sys.argv[1] == 'A': {}\n".format
    calls = {"ada": "random.randint(0, 10 / 2)", "bob": "configparser.SafeConfigParser()"}
    lay_out({f"{id}/ThreeDigits.py": source(call) + RIGHT_PYTHON for id, call in calls.items()})
    grader("run", "submissions", "--sandbox", "docker")
    assert [verdicts(results()[id]) for id in calls] == [["pass", "review"]] * 2
