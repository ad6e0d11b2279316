"""Turning a package's rules for scoring into groups."""

import pytest

from grader.authoring.kattis.package import Package, RefusalError
from grader.authoring.kattis.scoring import groups_of
from tests.support import write

LEGACY = "type: scoring"
NEWER = "type: scoring\nproblem_format_version: 2025-09"
TOP = "on_reject: continue\ngrader_flags: ignore_sample"
FORGIVING = "grader_flags: always_accept"
SAMPLE = ("sample", 0, "shared")


def groups(folder, problem, **settings):
    """Return the groups of a package with two cases in each of sample, secret/a and secret/b."""
    files = {"problem.yaml": problem}
    places = {"data": "", "sample": "sample", "secret": "secret", "a": "secret/a", "b": "secret/b"}
    for name in ("sample", "a", "b"):
        for file in ("1.in", "1.ans", "2.in", "2.ans"):
            files[f"data/{places[name]}/{file}"] = "1\n"
    for name, text in settings.items():
        files[f"data/{places[name]}/{'test_group' if problem == NEWER else 'testdata'}.yaml"] = text
    found = []
    for group in groups_of(Package(write(folder, files))):
        rule = "all" if group.all_or_nothing else "shared"
        found.append((group.name, group.points, rule, *(other.name for other in group.needs)))
    return found


def test_a_problem_without_scores_is_passed_or_failed_as_a_whole(tmp_path):
    assert groups(tmp_path, "") == [SAMPLE, ("secret", 100, "all", "sample")]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, [("secret", 100, "shared")]),
        (
            {"secret": "{max_score: 7, score_aggregation: min, require_pass: sample}"},
            [("secret", 7, "all", "sample")],
        ),
        (
            {
                "a": "max_score: 30",
                "b": "{max_score: 70, score_aggregation: sum, require_pass: [secret/a]}",
            },
            [("a", 30, "all"), ("b", 70, "shared", "a")],
        ),
    ],
)
def test_the_newer_rules(tmp_path, settings, wanted):
    assert groups(tmp_path, NEWER, **settings) == [SAMPLE, *wanted]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        (
            {"a": "{grader_flags: min, accept_score: 40}", "b": "accept_score: 5"},
            [SAMPLE, ("a", 40, "all"), ("b", 10, "shared")],
        ),
        (
            {
                "secret": f"{FORGIVING}\non_reject: break\naccept_score: 50",
                "a": "grader_flags: min",
                "b": "{grader_flags: min avg, on_reject: continue}",
            },
            [SAMPLE, ("a", 50, "all"), ("b", 50, "shared", "a")],
        ),
        (
            {"data": "on_reject: continue"},
            [("sample", 2, "shared"), ("a", 2, "shared", "sample"), ("b", 2, "shared", "sample")],
        ),
    ],
)
def test_the_legacy_rules(tmp_path, settings, wanted):
    assert groups(tmp_path, LEGACY, **{"data": TOP, "secret": FORGIVING, **settings}) == wanted


@pytest.mark.parametrize(
    ("problem", "settings", "reason"),
    [
        ("", {"a": FORGIVING}, "accepts a program that fails"),
        (NEWER, {"secret": "max_score: unbounded"}, "no highest score"),
        (NEWER, {"a": "max_score: 1"}, "cases that are in no group"),
        (NEWER, {"a": "max_score: 60", "b": "max_score: 60"}, "worth more than"),
        (NEWER, {"secret": "score_aggregation: min", "a": "", "b": ""}, "least of its groups"),
        (NEWER, {"a": "{max_score: 1, require_pass: secret/b}", "b": ""}, "no earlier group"),
        (LEGACY, {"data": TOP}, "rejects a program that fails any case"),
        (LEGACY, {"data": TOP, "secret": f"{FORGIVING} max"}, "takes the max"),
        (LEGACY, {"data": TOP, "secret": FORGIVING, "a": "grader_flags: max"}, "any one of"),
        (LEGACY, {"data": TOP, "secret": FORGIVING, "a": "on_reject: break"}, "before the first"),
        (LEGACY, {"data": TOP, "secret": FORGIVING, "a": "reject_score: 1"}, "a case that fails"),
        (LEGACY, {"data": TOP, "secret": f"{FORGIVING}\naccept_score: 0"}, "any points"),
    ],
)
def test_rules_that_groups_can_not_follow_are_refused(tmp_path, problem, settings, reason):
    with pytest.raises(RefusalError, match=reason):
        groups(tmp_path, problem, **settings)
