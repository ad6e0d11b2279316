"""Tests of the marks and findings that each part of a report, and the table, can get."""

import functools
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignments.eight_puzzle.formats import perfect_output
from grader.assignments.eight_puzzle.judging.boards import REACHABLE
from grader.course.loading import load_course
from tests.assignments.eight_puzzle.programs import (
    DEPTH_5,
    DEPTH_12,
    GOAL,
    UNSOLVABLE,
    WEIGHTS,
    a_star,
    codes,
    judge,
    judge_program,
    published,
)
from tests.support import ROOT

PATH, COUNT = a_star("h3", DEPTH_12)
RIGHT = published("h3", DEPTH_12, PATH, COUNT)
COST = "Optimal cost of the path: "
cached_perfect_output = functools.cache(perfect_output)


def among_right_runs(text, strategy="h3"):
    """Judge one output of a program whose other outputs are all perfect."""

    def program(name, start, goal):
        return text if start == DEPTH_12 else cached_perfect_output(start, goal, name)

    return judge_program(program, strategy, DEPTH_12)


@given(st.text("0123456789 TBhU|-:,\n\t[]") | st.binary().map(str), st.integers(0, len(RIGHT)))
@pytest.mark.slow
def test_no_output_breaks_the_reader(noise, at):
    assert 0 <= among_right_runs(RIGHT[:at] + noise + RIGHT[at:], "all").share < 1


def without(label):
    """Return the right report, without the lines that have this label."""
    return "".join(line for line in RIGHT.splitlines(keepends=True) if label not in line)


@pytest.mark.parametrize(
    ("text", "tenths", "found"),
    [
        (without("Heuristic"), 10, []),
        (without("Time"), 10, []),
        (without("Result"), 9, ["missing-outcome"]),
        (without("explored"), 7, ["missing-count"]),
        (without("states on"), 9, ["missing-path-states"]),
        (without("cost"), 9, ["missing-cost"]),
        (RIGHT[: RIGHT.index("Optimal path:")] + "Cost: 12", 7, ["missing-path"]),
        (RIGHT.replace("Goal state:\nT1 T2", "Goal state:\nT2 T1"), 9.5, ["wrong-goal-state"]),
        (RIGHT.replace("the path: 12", "the path: 13"), 9, ["cost-states-confused", "wrong-cost"]),
        (RIGHT.replace("path: 13", "path: 12"), 9, ["cost-states-confused", "wrong-path-states"]),
        (published("h3", DEPTH_12, (*PATH[:3], GOAL, *PATH[4:]), COUNT), 7, ["illegal-path"]),
        (
            published("h3", DEPTH_12, (*PATH[:2], *PATH), COUNT),
            6,
            ["path-not-shortest", "wrong-cost"],
        ),
        (
            published("h3", DEPTH_12, *a_star("h1", DEPTH_12)),
            7,
            ["impossible-count"],
        ),
        (published("h3", DEPTH_12, None, 10), 0, ["gave-up-early", "wrong-outcome"]),
        ("", 0, ["no-report"]),
    ],
    ids=range(15),
)
def test_each_part_has_its_own_weight_and_finding(text, tenths, found):
    judgement = among_right_runs(text)
    found_here = [code for code in codes(judgement) if code != "blank-counted"]
    assert (judgement.share * 10, found_here) == (tenths, found)


def test_an_ignored_goal_is_named():
    assert codes(judge(RIGHT, "h3", DEPTH_12, goal=DEPTH_5))[0] == "goal-ignored"
    assert judge(RIGHT, "h3", DEPTH_12, goal="123804765").share == 0


def test_swapped_states_are_named():
    text = published("h3", GOAL, *a_star("h3", GOAL, DEPTH_12), goal=DEPTH_12)
    assert codes(judge(text, "h3", DEPTH_12))[0] == "start-goal-swapped"


def test_a_cost_on_failure_is_named():
    text = published("h3", UNSOLVABLE, None, REACHABLE).replace("Time", f"{COST}0\nTime")
    assert codes(judge(text, "h3", UNSOLVABLE)) == ["cost-on-failure"]


def test_nothing_is_earned_without_a_legal_path_or_the_optimal_cost():
    text = published("h3", DEPTH_12, (DEPTH_12, GOAL), COUNT)
    assert (judge(text, "h3", DEPTH_12).share, codes(judge(text, "h3", DEPTH_12))[-1]) == (
        0,
        "nothing-solved",
    )
    assert judge(text.replace(f"{COST}1", f"{COST}12"), "h3", DEPTH_12).share == Fraction(6, 10)


def test_h4_needs_only_a_legal_path_and_its_cost():
    wandering = published("h4", DEPTH_12, (*PATH[:2], *PATH), 70_000)
    judgement = judge(wandering, "h4", DEPTH_12)
    assert (judgement.verdict, codes(judgement)) == ("pass", ["h4-overestimates"])
    assert codes(judge(published("h4", DEPTH_12, PATH, 70), "h4", DEPTH_12)) == ["h4-evidence"]
    assert "wrong-cost" in codes(judge(wandering.replace("path: 14", "path: 12"), "h4", DEPTH_12))


def test_a_longer_path_on_a_practice_board_is_evidence_about_h4():
    def program(name, start, goal):
        return published(name, start, *a_star(name, start, goal), goal)

    judgement = judge_program(program, "h4")
    assert codes(judgement) == ["h4-overestimates"]
    assert f"From {DEPTH_5}" not in judgement.findings[0].message


class TestTheTable:
    whole = perfect_output(DEPTH_5, GOAL, "all")

    @pytest.mark.parametrize(
        ("text", "code"),
        [
            (whole[: whole.index("Heuristic |")], "missing-table"),
            (whole[: whole.rindex("\n")], "incomplete-table"),
            (re.sub(r"(?m) \| [^|]*$", "", whole), "incomplete-table"),
            (whole.replace("h3 | 6 |", "h3 | 7 |"), "table-disagrees"),
            (re.sub(r"\| 6 (\| [UDLR]+) \| 5 ", r"| 5 \1 | 6 ", whole), "table-disagrees"),
            (whole.replace("h3 | 6 | 6 | ", "h3 | 6 | 6 | UD"), "table-disagrees"),
            (whole.replace("h3 | 6 | 6 | URDRD", "h3 | 6 | 6 | UUU..."), "table-disagrees"),
        ],
        ids=range(7),
    )
    def test_a_faulty_one_costs_its_weight(self, text, code):
        judgement = judge(text, "all")
        assert (judgement.share, codes(judgement)[0]) == (Fraction(1, 2), code)

    @pytest.mark.parametrize("cells", ["7 | - | -", "- | - | 12.0"])
    def test_a_failure_has_no_path_in_it_either(self, cells):
        names = ("h1", "h2", "h3", "h4")
        reports = "".join(published(name, UNSOLVABLE, None, REACHABLE) for name in names)
        header = self.whole[self.whole.index("Heuristic |") :].splitlines()[0]
        rows = "".join(f"\n{name} | {REACHABLE} | {cells} | 0.1" for name in names)
        assert codes(judge(reports + header + rows, "all", UNSOLVABLE)) == ["table-disagrees"]

    @pytest.mark.parametrize("titles", ["Cost | Optimal path | States on path", "A | B | C"])
    def test_its_columns_may_come_in_any_order_that_its_titles_allow(self, titles):
        text = re.sub(r"\| 6 (\| [UDLR]+) \| 5 ", r"| 5 \1 | 6 ", self.whole)
        text = text.replace("States on path | Optimal path | Cost", titles)
        assert (text.count("| 5 | URDRD | 6 |"), judge(text, "all").share) == (4, 1)

    def test_a_further_column_may_equal_the_cost_by_chance(self):
        text = self.whole.replace("| Time (s)", "| Nodes expanded | Time (s)")
        text = re.sub(r"(?m)(\| [\d.]+)$", r"| 5 \1", text)
        assert (text.count("| 5 | 5 |"), judge(text, "all").share) == (4, 1)

    def test_a_difference_is_shown(self):
        finding = judge(self.whole.replace("h3 | 6 |", "h3 | 7 |"), "all").cause
        (line,) = finding.detail
        assert line.startswith("h3: the report's number of states explored, 6, is not in the row")

    def test_one_wrong_outcome_earns_nothing(self):
        assert judge(self.whole.replace("success", "failure", 1), "all").share == 0


class TestShippedCases:
    @pytest.fixture
    def cases(self):
        return load_course(ROOT / "config.yaml").exercises["eight-puzzle"].cases

    @pytest.mark.slow
    def test_the_reference_passes(self, cases):
        for case in cases:
            puzzle = case.key.puzzle
            output = perfect_output(puzzle.start, puzzle.goal, case.group).encode()
            assert case.key.judge(output, WEIGHTS).verdict == "pass", case.id

    def test_always_reporting_failure_scores_under_five_percent(self, cases):
        earned = 0
        for case in cases:
            puzzle = case.key.puzzle
            output = published(case.group, puzzle.start, None, REACHABLE, puzzle.goal).encode()
            earned += case.points * case.key.judge(output, WEIGHTS).share
        assert 0 < earned < sum(case.points for case in cases) / 20

    def test_time_grows_with_the_search(self, cases):
        scales = {case.id: case.time_scale for case in cases}
        assert (scales["depth-5/h1"], scales["handout-example/h3"]) == (1, 12)
        assert scales["depth-5/all"] == sum(scales[f"depth-5/h{n}"] for n in "1234")


def test_a_wrong_echo_names_the_cells_that_differ():
    text = RIGHT.replace("Goal state:\nT1 T2", "Goal state:\nT2 T1")
    message = judge(text, "h3", DEPTH_12).cause.message
    assert "row 1 has T2 in place of T1, row 1 has T1 in place of T2" in message
