"""An edited copy of a program can drop a doubt, or give the marker a repair to accept."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.fixes import with_fix
from grader.record.folder import open_record
from grader.review.forms import answered
from grader.review.queue import questions_about, queue
from grader.review.session import Session
from tests.marking.test_other_programs import notebook
from tests.marking.test_second_tries import stored_runs
from tests.support import codes, results, verdicts, write

REPEAT = "import sys\nprint(open(sys.argv[2]).read() * int(sys.argv[1]))\n"
CASES = """
    assignment: lab
    cases:
      - {name: two, arguments: [2, in.txt], files: {in.txt: a}}
      - {name: three, arguments: [3, in.txt], files: {in.txt: bc}, hidden: true}
"""
SILENT = "- {name: zero, arguments: [0, in.txt], files: {in.txt: a}}"
JAVA = """import javafx.util.Pair;
public class Lab { public static void main(String[] args) throws Exception {
    String text = java.nio.file.Files.readString(java.nio.file.Path.of(args[0]));
    System.out.println(text.repeat(Integer.parseInt(args[1]))); } }"""
C = """#include <stdio.h>
#include <stdlib.h>
#include <conio.h>
int main(int argc, char **argv) {
    char text[9] = "";
    fread(text, 1, 8, fopen(argv[2], "r"));
    for (int i = atoi(argv[1]); i; i--) printf("%s", text);
    puts("");
    getch();
}"""
BROKEN = {
    "import/Lab.py": "import os, absent.part as part\nfrom missing import (a,\n b)\n" + REPEAT,
    "notebook/Lab.ipynb": notebook("import absent\n" + REPEAT),
    "mode/Lab.py": REPEAT.replace("[2])", "[2], 'rU')"),
    "mode-and-up/Lab.py": "up = 'U'\nassert up.isupper()\n" + REPEAT.replace("[2])", "[2], 'U')"),
    "future/Lab.py": REPEAT.replace("import sys", "from __future__ import division"),
    "comment/Lab.py": REPEAT.replace("print(", "print '%s' % (").replace(")\n", ")  # all\n"),
    "wide-tabs/Lab.py": REPEAT + "if True:\n    if False:\n        pass\n\tprint(0)\n    pass\n",
    "swapped/Lab.py": "import sys\nprint(open(sys.argv[1]).read() * int(sys.argv[2]))\n",
    "unpacked/Lab.py": "import sys\nname, n = sys.argv[1:]\nprint(open(name).read() * int(n))\n",
    "python-2/Lab.py": REPEAT.replace("print(", "xrange(1)\nprint '%s' % ("),
    "moved/Lab.py": "from collections import Mapping\n" + REPEAT,
    "lost-name/Lab.py": "from fractions import Fraction, gcd\n" + REPEAT,
    "no-import/Lab.py": REPEAT.removeprefix("import sys\n"),
    "stray/Lab.py": "python\n" + REPEAT,
    "tabs/Lab.py": REPEAT.replace("print(", "if True:\n    n = 1\n\tprint("),
    "folder/Lab.py": REPEAT.replace("sys.argv[2]", "'C:/Users/me/in.txt'"),
    "java/Lab.java": JAVA,
    "c/Lab.c": C,
}


def lab_with(files, settings=""):
    config = f"assignments: {{lab: {{main: Lab, reference: ref.py, {settings}}}}}"
    write(".", {"config.yaml": config, "ref.py": REPEAT, "testcases/lab.yaml": CASES})
    write("submissions/lab", files)


def offer(result):
    return next((own for own in result["findings"] if own["code"] == "tried-repair"), None)


def test_each_usual_fix_is_offered_with_its_mark_and_counts_only_once_accepted(run):
    lab_with(BROKEN)
    assert run().exit_code == 1
    for id, result in results().items():
        assert (id, result["status"], result["score"]) == (id, "review", 0)
        assert offer(result), id
        assert "it would get 2/2" in offer(result)["message"], id
        assert "repair" not in Path(f"results/feedback/lab/{id}.html").read_text()
    assert offer(results()["mode"])["detail"] == [
        "Lab.py:",
        "- print(open(sys.argv[2], 'rU').read() * int(sys.argv[1]))",
        "+ print(open(sys.argv[2], 'r').read() * int(sys.argv[1]))",
    ]

    entries = {}
    with open_record(Path("results")) as record:
        session = Session(record)
        review = session.assignments["lab"]
        file = session.file_of("ann", review)
        groups = queue(own for r in session.results.values() for own in questions_about(r))
        for group in groups:
            for asked in group.members:
                accept = asked.question.options[0]
                assert accept.mark == "2/2"
                entries[asked.id] = answered(asked, accept, "", review, file)
    assert {"swapped", "unpacked"} in [{own.id for own in group.members} for group in groups]

    write(".", {"overrides.yaml": json.dumps({"lab": entries})})
    runs_before = stored_runs()
    assert run().exit_code == 0
    assert {id: own["score"] for id, own in results().items()} == dict.fromkeys(entries, 2)
    assert stored_runs() == runs_before


def test_no_repair_is_offered_that_earns_nothing_or_that_the_course_has_turned_off(run):
    used = "import absent\nn = absent.start()\n" + REPEAT
    lab_with({"used/Lab.py": used, "wrong/Lab.py": REPEAT.replace("*", "* 2 *")})
    lab_with({"typo/Lab.py": REPEAT.replace("print(", "def main():\n    pirnt(") + "main()\n"})
    write("testcases", {"none.yaml": CASES.split("- {name: two")[0] + SILENT})
    run()
    assert [offer(result) for result in results().values()] == [None, None, None]

    lab_with({"mode/Lab.py": BROKEN["mode/Lab.py"]}, "try_edits: false")
    run()
    assert (results()["mode"]["status"], offer(results()["mode"])) == ("review", None)


def test_a_doubt_about_is_goes_only_for_the_cases_in_which_it_changes_nothing(run, grader):
    start = "import sys\ntext = open(sys.argv[2]).read()\nway = 'up'\n"
    harmless = start + "print(text * 2 if way is 'up' else 0)\n"
    matters_in_secret = start + "print(text * 3 if text is 'bc' else 0)\n"
    other_crash = start + "if text is 'bc':\n    n = 0\nprint(text * 2 if text == 'a' else 1 / n)\n"
    lab_with({"harmless/Lab.py": harmless, "matters/Lab.py": matters_in_secret})
    lab_with({"crash/Lab.py": other_crash})
    run()
    assert verdicts(results()["crash"]) == ["pass", "review"]
    assert verdicts(results()["harmless"]) == ["pass", "wrong"]
    assert results()["harmless"]["status"] == "marked"
    assert verdicts(results()["matters"]) == ["wrong", "review"]
    assert "it would get 1/2" in offer(results()["matters"])["message"]

    # The web app works out its marks from the stored runs, and must drop the same doubts.
    with open_record(Path("results")) as record:
        session = Session(record)
        review = session.assignments["lab"]
        entry = {"late": {"days": "0", "reason": "On time."}}
        plan = review.plan(session.file_of("ann", review), {"harmless": entry})
        assert review.preview(session.results["lab", "harmless"], plan).status == "marked"

    lab_with({}, "try_edits: false")
    run()
    assert codes(results()["harmless"]["cases"][1]) == ["toolchain"]


def test_the_kit_tests_a_doubt_too(run, grader):

    lab_with({"ada/Lab.py": "way = 'up'\nprint(way is 'up')\n"})
    assert grader("kit", "--sandbox", "bubblewrap", "--out", "check.pyz").exit_code == 0
    command = [sys.executable, "-I", "-S", "check.pyz", "submissions/lab/ada", "--json", "r.json"]
    subprocess.run(command, capture_output=True, check=False)
    assert verdicts(json.loads(Path("r.json").read_text())["submissions"][0]) == ["wrong"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a is 'x' or a is not b'y'", "a == 'x' or a != b'y'"),
        ("'x' is a, 'x' is not a, a is ()", "'x' == a, 'x' != a, a == ()"),
        ("a is b or a is None or a1 is not None", "a is b or a is None or a1 is not None"),
        ("print(\"it is 'x'\")  # it is 'x'", "print(\"it is 'x'\")  # it is 'x'"),
    ],
)
def test_a_fix_changes_only_the_code_that_it_is_for(before, after):
    python = BUILTIN_LANGUAGES["python"]
    (fix,) = [fix for fix in python.fixes if fix.name == "equals-for-is"]
    assert with_fix(before, fix, python) == after
