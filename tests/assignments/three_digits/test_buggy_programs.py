"""Whole programs with one bug each, marked on the packaged cases."""

import shutil
import sqlite3
from pathlib import Path

from tests.support import PROGRAMS, ROOT, SAMPLES, results, write

CERTAIN = {
    "blocking-get": "empty-fringe",
    "childless-never-duplicate": "childless-never-duplicate",
    "hill-forbidden-best": "hill-forbidden-best",
    "ids-duplicate-subtree": "ids-duplicate-subtree",
    "root-children-unfiltered": "start-children-unfiltered",
    "silent-on-empty-fringe": "empty-fringe",
    "sorted-ties": "tie-among-siblings",
    "start-goal-untested": "start-is-goal",
    "swapped-arguments": "arguments-swapped",
    "worst-child-lost": "costliest-child-lost",
}


def causes(result):
    return [case["findings"][0] for case in result["cases"] if case["verdict"] != "pass"]


def test_each_gets_its_true_cause_and_an_unknown_bug_gets_no_certain_one(run):
    shutil.copytree(PROGRAMS / "causes", "submissions")
    shutil.copytree(SAMPLES / "three-digits/python-right", "submissions/right")
    shutil.copytree(ROOT / "testcases/three-digits", "testcases")
    # The unknown bug makes its program slow on this one.
    text = (
        Path("testcases/hidden.yaml").read_text().replace("algorithms: [G, H]", "algorithms: [H]")
    )
    write(".", {"config.yaml": "limits: {cpu_seconds: 2}", "testcases/hidden.yaml": text})
    run()
    marked = results()
    for name, code in CERTAIN.items():
        assert {(c["code"], c["tentative"]) for c in causes(marked[name])} == {(code, False)}, name
    unknown = [
        c for c in causes(marked["wrong-target-after-duplicate"]) if "limit" not in c["code"]
    ]
    assert all(cause["tentative"] or cause["code"] == "unexplained" for cause in unknown)
    assert "wrong-after-duplicate" in {cause["code"] for cause in unknown}
    assert marked["wrong-target-after-duplicate"]["practice"]
    (hang,) = marked["hang-at-duplicate"]["practice"]
    assert (hang["id"][-1], hang["verdict"]) == ("G", "timeout")
    assert "of ThreeDigits.py, in search" in hang["findings"][0]["message"]

    with sqlite3.connect("results/runs.sqlite") as store:
        counts = [count for (count,) in store.execute("SELECT count(*) FROM runs GROUP BY job")]
    store.close()
    assert min(counts) == len(marked["right"]["cases"]) < sorted(counts)[1]
    assert "and 0 to do" in run().output
