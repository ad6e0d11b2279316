"""Output files, exit statuses, ignored lines, input folders, and where the answers come from."""

import json
from pathlib import Path

import pytest

from tests.assignments.custom.test_commands import CASES, SUM, sum_course
from tests.support import results, verdicts, write

READS = "import os, sys\ntotal = sum(map(int, sys.stdin.read().split()))\n"
WRITES = READS + "open('out/sum.txt', 'w').write(f'{total}\\n')\n"
TO_A_FILE = "    output: out/sum.txt\n"


def scores():
    return {id: result["score"] for id, result in results().items()}


def first_cause(id, at=0):
    return results()[id]["cases"][at]["findings"][0]["message"]


def said(outcome):
    return " ".join(outcome.output.split())


@pytest.mark.parametrize("name", ["docker", "bubblewrap", "none"])
def test_an_output_file_is_marked_and_no_link_is_followed(grader, request, tmp_path, name):
    if name != "none":
        request.getfixturevalue(name)
    beside = READS + "os.mkdir('real')\nopen('real/sum.txt', 'w').write(f'{total}\\n')\n"
    programs = {
        "right/Sum.py": WRITES + "print('noise' * 400_000)",
        "mkdir/Sum.py": "import os\nos.mkdir('out')\n" + WRITES,
        "capital/Sum.py": WRITES.replace("sum.txt", "Sum.txt"),
        "prints/Sum.py": SUM,
        "handed-in/Sum.py": "pass",
        "handed-in/out/sum.txt": "3\n",
        "link/Sum.py": beside + "os.symlink('../real/sum.txt', 'out/sum.txt')",
        "linked-folder/Sum.py": beside + "os.rmdir('out')\nos.symlink('real', 'out')",
        "pipe/Sum.py": "import os\nos.mkfifo('out/sum.txt')",
        "huge/Sum.py": "open('out/sum.txt', 'w').write('3' * 1_100_000)",
    }
    sum_course(programs, TO_A_FILE + "    limits: {output_mb: 1}\n", **{"ref.py": WRITES})
    grader("run", "submissions", "--sandbox", name)
    assert {id: score for id, score in scores().items() if score} == dict.fromkeys(
        ["capital", "mkdir", "right"], 2
    )
    assert "It wrote nothing in out/sum.txt" in first_cause("prints")
    assert verdicts(results()["huge"]) == ["output-limit"] * 2


def test_an_answer_among_a_cases_files_is_not_given_to_the_program(run):
    config = "assignments:\n  copy:\n    output: output.txt\n"
    cases = "cases:\n  - {name: one, files: one}\n"
    folder = {"testcases/copy/one/input.txt": "a", "testcases/copy/one/output.txt": "A\r\n"}
    write(".", {"config.yaml": config, "testcases/copy/cases.yaml": cases, **folder})
    right = "open('output.txt', 'w').write(open('input.txt').read().upper())"
    write("submissions", {"ada/Copy.py": right, "bob/Copy.py": "pass"})
    run()
    assert scores() == {"ada": 1, "bob": 0}


@pytest.mark.parametrize(
    ("setting", "answer"), [("", b"BM\0\xe9 \r\n\n"), (", compare: exact", b"a,\xe9\r\n")]
)
def test_every_byte_of_a_binary_or_exact_answer_counts(run, setting, answer):
    cases = "cases:\n  - {name: one, files: one, answer_file: one/right}\n"
    write(".", {"config.yaml": f"assignments:\n  a: {{output: o.bin{setting}}}\n"})
    write("testcases/a", {"cases.yaml": cases, "one/right": answer})
    writes = "open('o.bin', 'wb').write({})".format
    programs = {
        "ada": repr(answer),
        "bob": repr(answer.rstrip()),
        "cy": "open('right', 'rb').read()",
    }
    write("submissions", {f"{id}/A.py": writes(data) for id, data in programs.items()})
    run()
    assert scores() == {"ada": 1, "bob": 0, "cy": 0}


def test_a_folder_of_inputs_may_not_hold_the_cases(run):
    sum_course({"ada/Sum.py": SUM}, **{"testcases/sum/c.yaml": "cases: [{name: a, files: .}]"})
    assert "c.yaml:1: files would give c.yaml to the students' programs" in said(run())


def test_a_stack_trace_that_may_have_been_caught_is_a_question(run):
    logs = "import traceback\ntry:\n    1 / 0\nexcept Exception:\n    traceback.print_exc()\n"
    files = {"ref.py": SUM + "sys.exit(1)"}
    sum_course({"ada/Sum.py": SUM + logs + "sys.exit(1)"}, "    exit_status: true\n", **files)
    assert (run().exit_code, verdicts(results()["ada"])) == (1, ["review"] * 2)


def test_an_ignored_line_is_found_behind_an_ignored_prompt(run):
    program = "a, b = input('Two? ').split()\nprint('time: 1')\nprint(int(a) + int(b){})".format
    programs = {"ada/Sum.py": program(""), "bob/Sum.py": program(" + 1")}
    sum_course(programs, "    ignore_lines: '^time'\n    ignore: [prompts]\n")
    run()
    assert scores() == {"ada": 2, "bob": 0}


def test_a_folder_gives_a_case_its_files_as_bytes(grader, run):
    program = (
        "import glob\nfor name in sorted(glob.glob('*/*')):\n    print(open(name, 'rb').read())"
    )
    inputs = {
        "img/1.bin": bytes(range(256)),
        "img/2.in": b"a\r\n",
        "img/3.yaml": b"[",
        ".DS_Store": b"",
    }
    cases = "cases:\n  - {name: bytes, files: inputs}\n"
    write("testcases/sum/inputs", inputs)
    expected = "".join(f"{data}\n" for name, data in inputs.items() if "/" in name)
    write(".", {"config.yaml": "assignments:\n  sum: {reference: ref.py}\n", "ref.py": program})
    write(".", {"testcases/sum/cases.yaml": cases})
    write("submissions", {"ada/Sum.py": f"print({expected!r})", "bob/Sum.py": "print(1)"})
    run()
    assert scores() == {"ada": 1, "bob": 0}
    assert "256 bytes that are not text" in Path("results/feedback/sum/bob.html").read_text()
    write("testcases/sum/inputs", {"img/1.bin": b"other"})
    assert "may be out of date" in said(grader("show", "ada"))


def test_the_exit_status_is_compared_and_a_crash_does_not_earn_it(run):
    usage = "import sys\nif not sys.argv[1:]:\n    {}\nprint(sys.argv[1])\n"
    cases = "cases:\n  - {name: none}\n  - {name: one, arguments: hi}\n"
    config = "assignments:\n  echo: {reference: ref.py, exit_status: true, mistakes: wrong}\n"
    files = {"ref.py": usage.format("sys.exit('Usage')"), "testcases/echo/c.yaml": cases}
    files["wrong/status-0.py"] = "# Exit with 1.\n" + usage.format("sys.exit(0)")
    write(".", {"config.yaml": config, **files})
    java = """public class Echo { public static void main(String[] words) {
        try { System.out.println(words[0]); }
        catch (Exception error) { error.printStackTrace(); System.exit(1); } } }"""
    programs = {
        "right/Echo.py": usage.format("sys.exit('Give me a word')"),
        "caught/Echo.java": java,
        "zero/Echo.py": usage.format("sys.exit(0)"),
        "forged/Echo.py": usage.format("print(end='\\0exit status 1'); sys.exit(0)"),
        "crash/Echo.py": usage.format("pass"),
    }
    write("submissions", programs)
    assert run().exit_code == 0
    assert scores() == {"caught": 2, "crash": 1, "forged": 1, "right": 2, "zero": 1}
    assert verdicts(results()["crash"]) == ["crash", "pass"]
    assert "status is 0, but should be 1. Exit with 1." in first_cause("zero")


@pytest.mark.parametrize("ending", ["1 / 0", "os.abort()"])
def test_a_reference_that_crashes_is_an_error_even_if_statuses_are_marked(run, ending):
    reference = f"{READS}print(total)\n{ending}"
    sum_course({"ada/Sum.py": SUM}, "    exit_status: true\n", **{"ref.py": reference})
    outcome = run()
    assert (outcome.exit_code, "ref.py fails on the case" in said(outcome)) == (2, True)


def test_marking_the_status_can_be_turned_on_later(run):
    reference = READS + "print(total)\nsys.exit(3)"
    programs = {"ada/Sum.py": reference, "bob/Sum.py": READS + "print(total)\nsys.exit(total)"}
    sum_course(programs, **{"ref.py": reference})
    assert (run().exit_code, scores()) == (0, {"ada": 2, "bob": 2})
    sum_course({}, "    exit_status: true\n", **{"ref.py": reference})
    assert (run().exit_code, scores()) == (0, {"ada": 2, "bob": 1})


def test_ignored_lines_may_differ_or_be_absent(run):
    timed = "import time\nprint('time:', time.time_ns())\n"
    programs = {"ada/Sum.py": SUM + timed, "bob/Sum.py": SUM, "cy/Sum.py": SUM + "print('times')"}
    sum_course(programs, "    ignore_lines: '^time:'\n", **{"ref.py": timed + SUM})
    run()
    assert scores() == {"ada": 2, "bob": 2, "cy": 0}


def test_answers_need_no_reference(grader, run):
    inline = [{"name": "inline", "stdin": "5 5", "expected": "10"}]
    answers = {"testcases/sum/small.ans": "3\r\n", "testcases/sum/secret/large.out": "677\n"}
    write(".", {"config.yaml": "assignments:\n  sum:\n", **CASES, **answers})
    write(".", {"testcases/sum/more.yaml": json.dumps({"cases": inline})})
    write("submissions", {"bob/Sum.py": SUM})
    write("submissions", {"ada/Sum.py": "print(3)"})
    assert (run().exit_code, scores()) == (0, {"ada": 1, "bob": 3})
    assert grader("audit", "--sandbox", "bubblewrap").exit_code == 0
    Path("testcases/sum/small.ans").unlink()
    assert "testcases/sum/small.in:1: this case has no answer" in said(run())


def test_any_references_answer_is_right_with_that_references_status(run):
    def program(word, status):
        return f"{READS}print({word!r}, total)\nsys.exit({status})\n"

    config = "assignments:\n  sum: {reference: [a.py, b.py], exit_status: true}\n"
    references = {"a.py": program("sum", 0), "b.py": program("total is", 2)}
    write(".", {"config.yaml": config, **references, **CASES, "testcases/sum/small.ans": "sum 3"})
    programs = {"a": ("sum", 0), "b": ("total is", 2), "mixed": ("sum", 2), "near": ("total as", 2)}
    write("submissions", {f"{id}/Sum.py": program(*made) for id, made in programs.items()})
    run()
    assert scores() == {"a": 2, "b": 2, "mixed": 0, "near": 0}
    assert "expected  total is 3" in results()["near"]["cases"][0]["findings"][0]["detail"]


def test_prompts_are_ignored_against_every_reference(run):
    def program(prompt, word):
        return f"print({word!r}, sum(map(int, input({prompt!r}).split())))\n"

    config = "assignments:\n  sum: {reference: [a.py, b.py], ignore: [prompts]}\n"
    references = {"a.py": program("? ", "sum"), "b.py": program("> ", "total")}
    write(".", {"config.yaml": config, **references, **CASES})
    write("submissions", {"ada/Sum.py": program("Type: ", "total"), "bob/Sum.py": program("", "x")})
    run()
    assert scores() == {"ada": 2, "bob": 0}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("ignore_lines: '('", "is not a regular expression"),
        ("ignore_lines: 'x*'", "matches every line"),
        ("output: ../answer.txt", "must be a plain name"),
        ("exit_status: 2", "should be true or false"),
        ("provided: absent", "there is no such file or folder"),
        ("setup: 'def'", "is not Python"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line(run, setting, message):
    sum_course({"ada/Sum.py": SUM}, f"    {setting}\n")
    outcome = run()
    assert outcome.exit_code == 2
    assert "config.yaml:4:" in said(outcome)
    assert message in said(outcome)
