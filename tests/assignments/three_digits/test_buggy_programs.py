"""Whole programs with a bug or a few, marked on the packaged cases."""

import shutil
import sqlite3
from pathlib import Path

from tests.support import PROGRAMS, ROOT, SAMPLES, results, write

CERTAIN = {
    "blocking-get": "empty-fringe",
    "childless-never-duplicate": "childless-never-duplicate",
    "hill-forbidden-best": "hill-forbidden-best",
    "ids-duplicate-subtree": "ids-duplicate-subtree",
    "ids-goal-past-limit": "ids-past-limit",
    "null-after-last-duplicate": "empty-fringe",
    "root-children-unfiltered": "start-children-unfiltered",
    "silent-on-empty-fringe": "empty-fringe",
    "sorted-ties": "tie-among-siblings",
    "start-goal-untested": "start-is-goal",
    "swapped-arguments": "arguments-swapped",
    "worst-child-lost": "costliest-child-lost",
}
TOGETHER = {
    "stale-current-node": ["empty-fringe", "limit-too-high"],
    "three-mistakes": ["duplicates-not-rechecked", "limit-too-high", "path-on-failure"],
}
UNKNOWN = ["anagram-duplicates", "ids-counts-over-passes", "wrong-target-after-duplicate"]


def causes(result):
    return [case["findings"][0] for case in result["cases"] if case["verdict"] != "pass"]


def test_each_gets_its_true_cause_and_an_unknown_bug_gets_no_advice(run):
    shutil.copytree(PROGRAMS / "causes", "submissions")
    shutil.copytree(SAMPLES / "three-digits/python-right", "submissions/right")
    shutil.copytree(ROOT / "testcases/three-digits", "testcases")
    # The unknown bug makes its program slow on this one.
    text = (
        Path("testcases/hidden.yaml").read_text().replace("algorithms: [G, H]", "algorithms: [H]")
    )
    config = "limits: {cpu_seconds: 2}\nassignments: {three-digits: {line_hints: false}}"
    write(".", {"config.yaml": config, "testcases/hidden.yaml": text})
    run()
    marked = results()
    for name, code in CERTAIN.items():
        assert {(c["code"], c["tentative"]) for c in causes(marked[name])} == {(code, False)}, name
    for name, together in TOGETHER.items():
        found = {(cause["code"], cause["tentative"]) for cause in causes(marked[name])}
        assert found == {(code, False) for code in together}, name
    (late_goal,) = marked["ids-goal-past-limit"]["practice"]
    assert late_goal["findings"][0]["code"] == "ids-past-limit"
    for name in UNKNOWN:
        unknown = [cause for cause in causes(marked[name]) if "limit" not in cause["code"]]
        assert {(cause["code"], cause["advice"]) for cause in unknown} == {("unexplained", "")}
        failed = [case for case in marked[name]["cases"] if case["verdict"] != "pass"]
        shown = [*marked[name]["practice"], *(case for case in failed if not case["hidden"])]
        assert {case["id"][-1] for case in failed} == {case["id"][-1] for case in shown}, name
    (hang,) = marked["hang-at-duplicate"]["practice"]
    assert (hang["id"][-1], hang["verdict"]) == ("G", "timeout")
    assert "of ThreeDigits.py, in search" in hang["findings"][0]["message"]

    with sqlite3.connect("results/runs.sqlite") as store:
        counts = [count for (count,) in store.execute("SELECT count(*) FROM runs GROUP BY job")]
    store.close()
    # Neither the right program nor the one with swapped arguments runs a practice case.
    assert sorted(counts)[1] == min(counts) == len(marked["right"]["cases"]) < sorted(counts)[2]
    assert "and 0 to do" in run().output
