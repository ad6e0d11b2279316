"""How the platform's time is shared out, on a clock of the test's own."""

from itertools import chain
from types import SimpleNamespace

import pytest

from grader.bundles.gradescope.budget import Schedule
from tests.support import course_with

HUNG = float("inf")


def play(public, hidden, seconds, limit=HUNG):
    """Each case needs some seconds. Returns the tries, the cases that ended, and the time taken."""
    needs = {**public, **hidden}
    cases = [SimpleNamespace(id=name, hidden=name in hidden) for name in needs]
    now, tries, ended = 0, [], set()
    in_turn = [[case for case in cases if case.hidden is hidden] for hidden in (False, True)]
    schedule = Schedule(cases, seconds, lambda: now)
    for case, deadline in chain.from_iterable(map(schedule.tries, in_turn)):
        tries.append((case.id, deadline))
        end = now + min(needs[case.id], limit)
        now = min(end, deadline)
        if end <= deadline:
            ended.add(case.id)
        else:
            schedule.try_again(case)
    return tries, ended, now


def test_hung_cases_starve_neither_quick_nor_slow_ones():
    hidden = {**dict.fromkeys("uvwx", HUNG), "quick": 0.1, "slow": 6}
    _, ended, now = play({"a": HUNG, "b": 0.1}, hidden, 100)
    assert ended == {"b", "quick", "slow"}
    assert now <= 100


def test_a_hung_case_reaches_its_own_limit_when_there_is_time():
    hidden = {"hung": HUNG, **{f"quick-{n}": 0.1 for n in range(80)}}
    assert play({}, hidden, 100, limit=60)[1] == set(hidden)


def test_public_cases_come_first_and_do_not_depend_on_hidden_ones():
    public = {"a": HUNG, "b": 9}
    quick, hung = (play(public, {"x": need}, 100)[0] for need in (0.1, HUNG))
    assert quick[:-1] == hung[: len(quick) - 1]
    assert [name for name, _ in quick].index("x") == len(quick) - 1
    assert {name for name, _ in hung[len(quick) - 1 :]} == {"x"}


@pytest.mark.parametrize("assignment", ["three-digits", "eight-puzzle"])
def test_the_packaged_cases_fit_the_platforms_defaults(grader, assignment):
    built = grader("gradescope", "--assignment", assignment)
    assert (built.exit_code, "provisional" in built.output) == (0, False)
    less = ("--minutes", 2, "--memory-mb", 500, "--out", "b.zip")
    assert grader("gradescope", "--assignment", assignment, *less).output.count("provisional") == 2


def test_building_says_which_limits_do_not_fit(grader):
    course_with({}, "limits: {cpu_seconds: 300, memory_mb: 2048}")
    said = grader("gradescope", "--minutes", 1).output
    assert "may need 768 MB. Only 564 MB of the autograder's 768 MB is left" in said
    assert "30 s of CPU time. Gradescope's usual half a CPU can't give that in 1 min" in said
    assert "provisional" not in grader("gradescope", "--memory-mb", 2048, "--out", "b.zip").output
    refused = grader("gradescope", "--memory-mb", 200, "--out", "c.zip")
    assert (refused.exit_code, "Raise --memory-mb" in refused.output) == (2, True)
