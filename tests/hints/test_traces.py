"""A Python program is shown the few lines that only its failing cases run."""

import json

import pytest

from tests.support import results, write

NUMBERS = (4, 7, -2, -5)
RIGHT = "def size(n):\n    if n < 0:\n        return -n\n    return n\n"
WRONG = RIGHT.replace("-n", "n * n * n")
MAIN = "print(size(int(input())))\n"


def lay_out(kind, programs, hidden=()):
    """Write an assignment whose programs are whole, are run by a driver, or are called."""
    cases = []
    for n in NUMBERS:
        question = {"call": f"size({n})"} if kind == "call" else {"stdin": f"{n}\n"}
        cases.append({"name": f"n{n}", "hidden": n in hidden, **question})
    settings = {"main": "work", "reference": "work.py", "limits": {"cpu_seconds": 0.3}}
    settings["try_edits"] = False
    ending = MAIN if kind == "whole" else ""
    if kind == "driver":
        settings |= {"main": "driver", "provided": "provided"}
        driver = "from work import size\nn = int(input())\nif n < 0:\n    pass\nprint(size(n))"
        write(".", {"provided/driver.py": driver})
    write(
        ".",
        {
            "config.yaml": json.dumps({"assignments": {"size": settings}}),
            "work.py": RIGHT + ending,
            "testcases/size/all.yaml": json.dumps({"cases": cases}),
        },
    )
    write("submissions/size", {f"{id}/src/work.py": text + ending for id, text in programs.items()})


def lines_shown():
    shown = {}
    for id, result in results().items():
        for finding in result["findings"]:
            if finding["code"] == "only-failing-cases":
                shown[id] = finding["detail"]
    return shown


@pytest.mark.parametrize("kind", ["whole", "driver", "call"])
def test_the_line_that_only_failing_cases_run_is_shown(grader, sandbox, kind):
    """Docker's Python has sys.monitoring, and the system's may be too old for it."""
    lay_out(kind, {"ada": WRONG})
    grader("run", "submissions", "--sandbox", sandbox.name)
    assert lines_shown() == {"ada": ["work.py:3  return n * n * n"]}


def test_a_hang_or_a_thread_is_traced_but_weak_evidence_shows_nothing(run):
    in_a_thread = "import concurrent.futures as f\ndone = size\n"
    in_a_thread += "size = lambda n: f.ThreadPoolExecutor().submit(done, n).result()\n"
    programs = {
        "hangs": RIGHT.replace("return -n", "m = n\n        while m: n += 1"),
        "thread": WRONG + in_a_thread,
        "never-passes": "def size(n):\n    return 0\n",
        "many-lines": WRONG.replace("return n *", "n += 1\n        " * 3 + "return n *"),
        "crashes-there": RIGHT.replace("-n", "m"),
    }
    lay_out("whole", programs)
    run()
    assert {id: len(lines) for id, lines in lines_shown().items()} == {"hangs": 2, "thread": 1}


def test_hidden_cases_show_no_line(run):
    lay_out("call", {"ada": WRONG}, hidden=(-2, -5))
    run()
    assert (results()["ada"]["score"], lines_shown()) == (2, {})
