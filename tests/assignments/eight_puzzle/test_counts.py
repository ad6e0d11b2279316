"""Tests that right counts of explored states pass, and that wrong ones are caught and explained."""

import functools
import random
from fractions import Fraction

import pytest

from grader.api import Case
from grader.assignments.eight_puzzle.assignment import PRACTICE_BOARDS
from grader.assignments.eight_puzzle.authoring import can_be_guessed, contrasting_starts, walk_from
from grader.assignments.eight_puzzle.judging.boards import REACHABLE, moves_along
from grader.assignments.eight_puzzle.judging.counting import Search, learn_counting
from grader.assignments.eight_puzzle.judging.key import JudgeTogether
from grader.course.loading import load_course
from tests.assignments.eight_puzzle.programs import (
    DEPTH_5,
    DEPTH_12,
    GOAL,
    UNSOLVABLE,
    WEIGHTS,
    codes,
    judge,
    published,
    puzzle,
)
from tests.assignments.eight_puzzle.searchers import (
    COUNTED,
    REPEATS,
    TIES,
    Style,
    estimate,
    random_style,
    solve,
)
from tests.support import ROOT

pytestmark = pytest.mark.slow

BOUNDED = ("h1", "h2", "h3")
INFORMED = ("h2", "h3")
PATH, _ = solve(Style(), "h3", DEPTH_12, GOAL)
WITHOUT_COUNT = Fraction(7, 10)
PLAIN = Style()


def runs_on(boards, heuristics=BOUNDED):
    return [(heuristic, *board) for board in boards for heuristic in heuristics]


PRACTICE = runs_on(PRACTICE_BOARDS)


@functools.cache
def packaged_cases():
    return load_course(ROOT / "config.yaml").exercises["eight-puzzle"].cases


def public_runs():
    """Return the practice runs, and the solvable packaged public cases with h1 to h3."""
    runs = list(PRACTICE)
    for case in packaged_cases():
        if not case.hidden and case.group in BOUNDED and case.key.puzzle.cost is not None:
            runs.append((case.group, case.key.puzzle.start, case.key.puzzle.goal))
    return runs


@functools.cache
def search(style, heuristic, start, goal):
    """Return the path and the count. Styles that search alike share one cached result."""
    if style.blank_in and heuristic not in style.blank_in:
        return search(style._replace(blank_in=()), heuristic, start, goal)
    return solve(style, heuristic, start, goal)


def program(style=PLAIN, change=lambda count, heuristic, start: count):
    """Return a function that gives the path and the count for a run. `change` alters the count."""

    def run(heuristic, start, goal):
        path, count = search(style, heuristic, start, goal)
        return path, change(count, heuristic, start)

    return run


def mark(run, public=PRACTICE, hidden=()):
    """Judge all of a program's runs together, and return the judgements by run."""
    judged = {}
    for each in (*public, *hidden):
        heuristic, start, goal = each
        text = published(heuristic, start, *run(*each), goal)
        judged[each] = (Case(name="", hidden=each in hidden), judge(text, *each))
    return dict(zip(judged, JudgeTogether()(list(judged.values()), WEIGHTS), strict=True))


def failing(marks, heuristic):
    return [mark for run, mark in marks.items() if run[0] == heuristic and mark.verdict != "pass"]


def causes(marks, heuristic):
    return {mark.cause.code for mark in failing(marks, heuristic)}


class TestOneReport:
    @pytest.mark.parametrize(
        ("count", "notes"),
        [
            (15, []),
            (28, []),
            (50, ["generated-counted"]),
            (12, ["impossible-count"]),
            (51, ["impossible-count"]),
        ],
    )
    def test_counts(self, count, notes):
        assert codes(judge(published("h3", DEPTH_12, PATH, count), "h3", DEPTH_12))[-1:] == notes

    @pytest.mark.parametrize(
        ("count", "verdict", "notes"),
        [
            (REACHABLE, "pass", []),
            (241_921, "pass", ["stale-pops-counted"]),
            (0, "pass", ["parity-test"]),
            (5000, "wrong", ["gave-up-early", "impossible-count"]),
            (2 * REACHABLE, "wrong", ["impossible-count"]),
            (900_000, "wrong", ["impossible-count"]),
            (REACHABLE - 1, "review", ["unclear-count"]),
        ],
    )
    def test_counts_when_there_is_no_solution(self, count, verdict, notes):
        judgement = judge(published("h3", UNSOLVABLE, None, count), "h3", UNSOLVABLE)
        assert (judgement.verdict, codes(judgement)) == (verdict, notes)

    def test_a_counted_blank_is_named(self):
        found = solve(Style("random", blank_in=INFORMED), "h3", "267013485", GOAL)
        text = published("h3", "267013485", *found)
        assert codes(judge(text, "h3", "267013485"))[0] == "blank-counted"

    def test_a_longer_path_is_only_likely_to_be_a_counted_blank(self):
        path, _ = solve(PLAIN, "h3", "743126580", GOAL)
        text = published("h3", "743126580", (*path[:2], *path), 90)
        cause = judge(text, "h3", "743126580").cause
        assert (cause.code, cause.tentative) == ("blank-counted", True)


class TestRightPrograms:
    @pytest.mark.parametrize("counted", COUNTED)
    @pytest.mark.parametrize("repeats", REPEATS)
    def test_none_loses_a_mark_or_is_questioned(self, counted, repeats):
        chance = random.Random(f"{counted} {repeats}")
        goal = "".join(chance.sample("012345678", 9))
        boards = [(walk_from(goal, moves, chance), goal) for moves in (0, 1, 2, 6, 11)]
        hidden = runs_on(boards, (*BOUNDED, "h4"))
        # h1 takes most of the time, and a course need not have it.
        with_h1 = chance.sample(list(TIES), 2)
        for ties in TIES:
            style = random_style(chance, counted=counted, repeats=repeats, ties=ties)
            public = PRACTICE if ties in with_h1 else runs_on(PRACTICE_BOARDS, INFORMED)
            for run, judgement in mark(program(style), public, hidden).items():
                assert (judgement.verdict, judgement.share) == ("pass", 1), (style, run)

    def test_an_uncounted_start_is_no_question_when_there_is_no_solution(self):
        searches = []
        for heuristic, start, goal in PRACTICE:
            path, count = search(Style(counts_start=False), heuristic, start, goal)
            searches.append(Search(heuristic, puzzle(start, goal), count, len(path) - 1))
        exhaustive = Search("h3", puzzle(UNSOLVABLE), REACHABLE - 1, None)
        assert learn_counting(searches).check(exhaustive).verdict == "pass"

    def test_searches_for_another_goal_do_not_spoil_the_rest(self):
        elsewhere = runs_on([("123456078", "123456708"), ("103426758", "013426758")])
        marks = mark(
            lambda name, start, _: search(PLAIN, name, start, GOAL), PRACTICE[:12] + elsewhere
        )
        assert {marks[run].verdict for run in PRACTICE[:12]} == {"pass"}


class TestOneWayOfCounting:
    def test_a_lone_outlier_loses_only_its_own_case(self):
        outlier = ("h3", *PRACTICE_BOARDS[2])
        marks = mark(program(change=lambda n, *run: 9 * n if run == outlier[:2] else n))
        assert {run: mark.share for run, mark in marks.items() if mark.share < 1} == {
            outlier: WITHOUT_COUNT
        }
        assert codes(marks[outlier]) == ["impossible-count"]

    def test_h1_pins_the_convention(self):
        generated, expanded = program(Style(counted="generated")), program(Style("high g"))
        marks = mark(lambda name, *board: (generated if name == "h1" else expanded)(name, *board))
        assert not failing(marks, "h1")
        assert causes(marks, "h3") == {"unclear-count"}

    def test_counts_that_are_off_on_several_boards_are_all_wrong(self):
        hidden = runs_on([("123456708", GOAL)])
        marks = mark(program(Style(blank_in=("h3",))), hidden=hidden)
        assert [marks[run].share for run in hidden] == [1, 1, WITHOUT_COUNT]
        cause = marks[hidden[-1]].cause
        assert (cause.code, cause.tentative) == ("blank-counted", False)

    def test_hidden_cases_decide_nothing_for_public_ones(self):
        hidden = runs_on([(DEPTH_5, GOAL), (DEPTH_12, GOAL)])
        run = program(change=lambda n, _, start: 9 * n if start in (DEPTH_5, DEPTH_12) else n)
        marks = mark(run, hidden=hidden)
        assert {marks[each].verdict for each in PRACTICE} == {"pass"}
        assert {marks[each].verdict for each in hidden} == {"wrong"}

    @pytest.mark.parametrize(
        "change",
        [lambda n: n + 1, lambda n: 5 * n, lambda n: n // 2, lambda n: 1000],
        ids=["one more", "five times", "half", "constant"],
    )
    def test_unexplained_counts_are_one_question(self, change):
        hidden = runs_on([(DEPTH_12, GOAL)])
        run = program(Style(ties="low g"), lambda n, *_: change(n))
        marks = mark(run, public_runs(), hidden=[h for h in hidden if h not in public_runs()])
        for heuristic in INFORMED:
            (question,) = {mark.cause for mark in failing(marks, heuristic)}
            assert question.code == "unclear-count"
            assert all("expected" in line for line in question.detail)

    def test_a_question_quotes_no_hidden_board(self):
        hidden = ("h3", DEPTH_12, GOAL)
        judgement = mark(program(change=lambda n, *_: 9 * n), hidden=[hidden])[hidden]
        assert (judgement.verdict, judgement.if_cleared.share) == ("review", 1)
        assert DEPTH_12 not in str([(each.message, each.detail) for each in judgement.findings])


class TestNamedMistakes:
    @pytest.mark.parametrize("heuristics", [BOUNDED, INFORMED], ids=["with h1", "without"])
    def test_a_counted_blank_is_named_nine_times_in_ten_and_never_falsely(self, heuristics):
        chance, named = random.Random(1), []
        runs = [run for run in public_runs() if run[0] in heuristics]
        for _ in range(20):
            style = random_style(
                chance,
                blank_in=chance.choice([("h2",), ("h3",), INFORMED]),
                counted=chance.choice(["expanded", "generated"]),
                repeats=chance.choice(["reopen", "lazy", "decrease key"]),
                counts_start=True,
            )
            marks = mark(program(style), runs)
            for heuristic in heuristics:
                if heuristic in style.blank_in:
                    named.append(causes(marks, heuristic) == {"blank-counted"})
                else:
                    assert not failing(marks, heuristic), style
        assert sum(named) >= 0.9 * len(named)

    @pytest.mark.parametrize("counted", ["expanded", "generated"])
    @pytest.mark.parametrize("ties", ["lifo", "high g", "low h"])
    def test_closing_on_generation_has_its_own_name(self, ties, counted):
        style = Style(ties, "close on generation", counted=counted)
        marks = mark(program(style), public_runs())
        assert not failing(marks, "h1")
        assert causes(marks, "h2") <= causes(marks, "h3") == {"closed-on-generation"}

    @pytest.mark.parametrize("used", BOUNDED)
    def test_one_heuristic_for_all(self, used):
        marks = mark(lambda _, *board: search(PLAIN, used, *board))
        for heuristic in BOUNDED:
            expected = set() if heuristic == used else {"one-heuristic-for-all"}
            assert causes(marks, heuristic) == expected

    @pytest.mark.parametrize("counted", ["expanded", "generated"])
    @pytest.mark.parametrize("distance", ["h4", "euclidean"])
    def test_another_distance_is_not_taken_for_a_known_mistake(self, distance, counted):
        style = Style(counted=counted)
        marks = mark(
            lambda name, *board: search(style, name.replace("h3", distance), *board), public_runs()
        )
        assert failing(marks, "h3")
        assert not causes(marks, "h3") & {"blank-counted", "closed-on-generation"}


class TestFakes:
    """Programs that invent their numbers instead of searching."""

    @staticmethod
    def marks(run):
        """Return the share earned and the verdicts on the packaged cases other than `all`."""
        cases = [case for case in packaged_cases() if case.group != "all"]
        runs = {(c.group, c.key.puzzle.start, c.key.puzzle.goal): c.hidden for c in cases}
        public = [each for each, is_hidden in runs.items() if not is_hidden]
        marks = mark(run, PRACTICE + public, [each for each in runs if runs[each]])
        earned = sum(
            case.points * marks[each].share for case, each in zip(cases, runs, strict=True)
        )
        return earned / sum(case.points for case in cases), {marks[each].verdict for each in runs}

    def test_one_search_with_invented_counts_is_under_review(self):
        def fake(heuristic, start, goal):
            known = puzzle(start, goal)
            if known.cost is None:
                return None, 0
            guesses = {"h2": 0.55 * 1.55**known.cost, "h3": 1.36**known.cost, "h4": 0}
            guesses["h1"] = known.counts["h1"].right["expanded"][-1]
            return search(PLAIN, "h3", start, goal)[0], max(known.cost + 1, int(guesses[heuristic]))

        share, verdicts = self.marks(fake)
        assert share <= 0.8
        assert "review" in verdicts

    def test_no_search_earns_little(self):
        def fake(heuristic, start, goal):
            known = puzzle(start, goal)
            if known.cost is None:
                return None, 0
            guess = estimate("h3", start, goal, False)
            return (start,) * guess + (goal,), guess + 1

        share, verdicts = self.marks(fake)
        assert share <= 0.25
        assert "review" not in verdicts


class TestBoards:
    def test_the_practice_boards(self):
        paths = [search(PLAIN, "h3", *board)[0] for board in PRACTICE_BOARDS]
        assert len({len(path) for path in paths}) == len(paths)
        assert all(set(moves_along(path)) == set("UDLR") for path in paths)
        packaged = {(case.key.puzzle.start, case.key.puzzle.goal) for case in packaged_cases()}
        assert not packaged & set(PRACTICE_BOARDS)

    @pytest.mark.parametrize("counted", ["expanded", "generated"])
    def test_most_practice_boards_tell_the_heuristics_apart(self, counted):
        for used in BOUNDED:
            telling = 0
            for board in PRACTICE_BOARDS:
                _, count = search(Style(counted=counted), used, *board)
                fitting = [h for h in BOUNDED if puzzle(*board).counts[h].could_be(count)]
                assert used in fitting
                telling += fitting == [used]
            assert telling > len(PRACTICE_BOARDS) / 2

    @pytest.mark.parametrize("heuristic", INFORMED)
    def test_it_takes_two_boards_to_stop_guessing(self, heuristic):
        pair = [puzzle(start) for start in contrasting_starts(random.Random(1), GOAL, heuristic)]
        assert not can_be_guessed(pair, heuristic)
        assert can_be_guessed([pair[0], puzzle(DEPTH_5), puzzle(UNSOLVABLE)], heuristic)
