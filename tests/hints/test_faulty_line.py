"""A wrong program's student is shown the line that one small edit mends, but never the edit."""

from pathlib import Path

import pytest

from grader.hints import search
from grader.hints.text_edits import Difference
from tests.support import results, write

COUNT = "n = int(input())\nfor i in range(1, n + 1):\n    print(i)\n"
C = """#include <stdio.h>
int main(void) {
    int n, i;
    scanf("%d", &n);
    for (i = 1; i <= n; i++)
        printf("%d\\n", i);
    return 0;
}"""
TOTAL = """def total(items):
    result = 0
    for item in items:
        result += item
    return result
"""
CALLS = """
    assignment: lab
    cases:
      - {name: none, call: 'total([])'}
      - {name: one, call: 'total([4])'}
      - {name: three, call: 'total([4, 1, 2])'}
"""


def lab_with(files, settings=""):
    config = f"assignments: {{lab: {{main: Lab, reference: ref.py, compare: exact, {settings}}}}}"
    write(".", {"config.yaml": config, "ref.py": COUNT})
    write("testcases/lab", {"a.in": "1\n", "b.in": "3\n", "secret/c.in": "7\n"})
    write("submissions/lab", files)


def lines_shown():
    """Return the numbers of the lines that an edit was found for, by student."""
    shown = {}
    for id, result in results().items():
        hints = [own for own in result["findings"] if own["code"] == "faulty-line"]
        shown[id] = [int(line.split()[0].split(":")[1]) for own in hints for line in own["detail"]]
    return shown


def test_the_line_is_found_in_any_language_and_the_student_does_not_see_the_edit(grader, sandbox):
    prompted = C.replace("    scanf", '    printf("Type 1 number: ");\n    scanf')
    lab_with(
        {
            "right/Lab.c": C,
            "bound/Lab.c": C.replace("<=", "<"),
            "words/Lab.c": prompted.replace('"%d\\n"', '"Now %d.\\n"'),
            "both/Lab.c": prompted.replace("<=", "<"),
            "range/Lab.py": COUNT.replace("n + 1", "n"),
            "f-string/Lab.py": COUNT.replace("print(i)", "print(f'i = {i}')"),
            "hidden-only/Lab.py": COUNT.replace("print(i)", "print(i % 7)"),
            "far-off/Lab.py": "print('I have not started')",
        }
    )
    grader("run", "submissions", "--sandbox", sandbox.name)
    assert lines_shown() == {
        "right": [],
        "bound": [5],
        "words": [4, 7],
        "both": [4, 6],
        "range": [2],
        "f-string": [3],
        "hidden-only": [],
        "far-off": [],
    }
    assert (results()["bound"]["score"], results()["range"]["score"]) == (0, 0)
    page = Path("results/feedback/lab/bound.html").read_text()
    assert "Where to look" in page
    assert "Lab.c:5  for (i = 1; i &lt; n; i++)" in page
    assert "&lt;=" not in page


def test_the_best_edit_of_a_string_is_taken_and_not_the_first_that_helps(run):
    two_lines = "n = int(input())\nprint('Count: %d' % n)\nprint('First: %s' % 'abcd'[n % 4])\n"
    lab_with({"ada/Lab.py": two_lines.replace("Count", "Number of words")})
    write(".", {"ref.py": two_lines})
    run()
    assert lines_shown() == {"ada": [2]}


def test_one_statement_is_preferred_to_a_line_end_in_each_branch(run):
    branches = """#include <stdio.h>
        int main(void) {
            int n; scanf("%d", &n);
            if (n == 1) printf("one");
            else printf("more");
            return 0;
        }"""
    lab_with({"ada/Lab.c": branches})
    write(".", {"ref.py": "print('one' if input() == '1' else 'more')"})
    run()
    assert lines_shown() == {"ada": [6]}


def test_a_function_is_searched_through_its_calls(run):
    config = "assignments: {lab: {main: Lab, reference: ref.py}}"
    write(".", {"config.yaml": config, "ref.py": TOTAL, "testcases/lab.yaml": CALLS})
    programs = {
        "early/Lab.py": TOTAL.replace("    return", "        return"),
        "no-return/Lab.py": TOTAL.replace("    return result\n", ""),
        "misspelt/Lab.py": TOTAL.replace("+= item", "+= iten"),
    }
    write("submissions/lab", programs)
    run()
    assert lines_shown() == {"early": [5], "no-return": [4], "misspelt": [4]}


def test_the_marks_are_saved_before_the_search_and_the_search_is_done_once(run, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    lab_with({"ada/Lab.py": COUNT.replace("n + 1", "n")})
    with monkeypatch.context() as patch:
        patch.setattr(search.Search, "steps", interrupt)
        run()
    assert (results()["ada"]["score"], lines_shown()) == (0, {"ada": []})

    assert "Looking for the faulty line in 1 program" in run().output
    assert lines_shown() == {"ada": [2]}

    lab_with({}, "items: {style: 1}")
    assert "Looking for" not in run().output
    assert lines_shown() == {"ada": [2]}
    assert "Looking for" in run("--fresh").output


@pytest.mark.parametrize("setting", ["line_hints: false", "try_edits: false"])
def test_a_course_can_turn_the_search_off(run, setting):
    lab_with({"ada/Lab.py": COUNT.replace("n + 1", "n")}, setting)
    run()
    assert lines_shown() == {"ada": []}


def test_check_shows_the_line(grader, bubblewrap):
    lab_with({"ada/Lab.py": COUNT.replace("n + 1", "n")})
    checked = grader("check", "submissions/lab/ada", "--sandbox", "bubblewrap")
    assert "Lab.py:2  for i in range(1, n):" in checked.output


def test_a_difference_is_about_words_and_not_about_values():
    difference = Difference("Sum: 7", "9\n")
    assert (difference.size, difference.expected_at(0, 5), difference.expected_at(6, 6)) == (
        4,
        "",
        "\n",
    )


def test_a_near_miss_has_its_line_as_soon_as_the_marker_fails_it(run):
    lab_with({"ada/Lab.py": COUNT.replace("print(i)", "print('Step', i)")})
    config = "assignments: {lab: {main: Lab, reference: ref.py}}"
    write(".", {"config.yaml": config, "ref.py": COUNT.replace("print(i)", "print('step', i)")})
    run()
    assert (results()["ada"]["status"], lines_shown()) == ("review", {"ada": [3]})
