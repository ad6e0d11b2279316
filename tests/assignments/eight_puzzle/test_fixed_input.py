"""Tests programs that fix a board or a heuristic in their source, and the repairs we offer them."""

import json
import random
from pathlib import Path

import pytest

from grader.assignments.eight_puzzle.assignment import (
    SPARE_BOARDS,
    EightPuzzle,
    EightPuzzleSettings,
    EightPuzzleSpec,
)
from grader.assignments.eight_puzzle.judging.boards import rows, write_input
from grader.assignments.eight_puzzle.judging.discovery.fixed import renamed, source_plans
from grader.record.folder import open_record
from grader.review.forms import answered
from grader.review.queue import questions_about
from grader.review.session import Session
from grader.runner import trials
from tests.assignments.eight_puzzle import own_inputs
from tests.assignments.eight_puzzle.own_inputs import CASES, NO_HINTS, program
from tests.assignments.eight_puzzle.programs import neighbours, puzzle
from tests.support import codes, course_with, results, verdicts, write

EVERY_HEURISTIC = """
for kind in (1, 2, 3, 4):
    solve(start, goal, kind, f"Heuristic h{kind}")
"""
BOTH_IN_THE_SOURCE = (
    program("""
    start = [1, 2, 3, 4, 0, 6, 7, 5, 8]
    goal = [1, 2, 3, 4, 5, 6, 7, 8, 0]
""")
    + EVERY_HEURISTIC
)
BLANK_FIRST = program("start, goal = tiles(input().split()), range(9)") + EVERY_HEURISTIC


@pytest.fixture
def few_trials(monkeypatch):
    """Shorten the search for a way to type the boards, which can't succeed for these programs."""
    monkeypatch.setattr(trials, "_MAX_TRIALS", 400)


def case_for(start, goal):
    spec = EightPuzzleSpec.model_validate({"name": "a", "start": start, "goal": goal})
    return next(EightPuzzle(EightPuzzleSettings()).make_cases(spec))


def choose(number):
    """Answer ada's first question as the app does, and return the option that was chosen."""
    with open_record(Path("results")) as record:
        session = Session(record)
        review = session.assignments["eight-puzzle"]
        (result,) = session.results.values()
        asked = next(iter(questions_about(result)))
        option = asked.question.options[number]
        entry = answered(asked, option, "", review, session.file_of("ann", review))
    write(".", {"overrides.yaml": json.dumps({"eight-puzzle": {"ada": entry}})})
    return option


def outcome():
    return results()["ada"]["status"], results()["ada"]["score"]


def test_boards_in_the_source_are_replaced_once_the_marker_accepts(run):
    course_with(
        {"ada/main.py": BOTH_IN_THE_SOURCE}, NO_HINTS + "deductions: {fixed-input: 20}", CASES
    )
    run()
    assert outcome() == ("review", 0)
    assert "repair it would" not in Path("results/feedback/eight-puzzle/ada.html").read_text()

    assert choose(0).mark == "4/5"
    run()
    assert outcome() == ("marked", 4)
    assert "written in its source" in Path("results/feedback/eight-puzzle/ada.html").read_text()

    # The deduction must not follow a student who has since made the program read its input.
    write("submissions", {"ada/main.py": own_inputs.CONTRACT})
    run()
    assert outcome() == ("review", 5)
    assert "stale-override" in codes(results()["ada"])


def test_a_compiled_program_is_built_for_each_board(run, few_trials):
    source = own_inputs.C_MENU.partition("int main")[0].replace(
        "board[9], goal[9], kind,",
        "board[9] = {1,2,3,4,0,6,7,5,8}, goal[9] = {1,2,3,4,5,6,7,8,0}, kind = 3,",
    )
    source += r"""
        int main(void) {
            int at = 0, cost = 0;
            while (board[at]) at++;
            for (int bound = 1; bound < 32 && !cost; bound++) cost = search(at, 0, bound);
            printf("Manhattan distance\nSuccess\nCost: %d\nPath: ", cost);
            for (int n = 0; n < cost; n++) putchar("UDLR"[moves[n]]);
            puts("");
        }
    """
    course_with({"ada/main.c": source}, NO_HINTS, CASES)
    run()
    choose(0)
    run()
    cases = results()["ada"]["cases"]
    assert [case["id"] for case in cases if case["score"]] == ["near/h3", "other/h3"]


def test_no_board_is_replaced_if_the_course_tries_no_edits(run, few_trials):
    config = "assignments: {eight-puzzle: {try_edits: false, line_hints: false}}"
    course_with({"ada/main.py": BOTH_IN_THE_SOURCE}, config, CASES)
    run()
    assert "no-recipe" in codes(results()["ada"])
    assert "tried-repair" not in codes(results()["ada"])


def test_a_recipe_that_does_not_fit_the_source_is_a_question(run):
    course_with({"ada/main.py": own_inputs.CONTRACT}, NO_HINTS, CASES)
    recipe = {
        "source": {"no such text": "{start}"},
        "mains": {"h1": "absent.py"},
        "main": "main.py",
    }
    write(".", {"overrides.yaml": json.dumps({"eight-puzzle": {"ada": {"recipe": recipe}}})})
    run()
    assert outcome() == ("review", 5)
    assert "unused-recipe" in codes(results()["ada"])


@pytest.mark.parametrize("first", ["a", "main"])
def test_a_file_for_each_heuristic_is_offered(run, first):
    files = {}
    for name, kind in zip((first, "b", "c", "d"), (3, 1, 4, 2), strict=True):
        files[f"ada/{name}.py"] = program(
            f"solve(tiles(input().split()), tiles(input().split()), {kind}, 'Heuristic h{kind}')"
        )
    course_with(files, NO_HINTS, CASES)
    run()
    assert outcome()[0] == "review"
    (decision,) = choose(0).decisions
    assert decision.fields["mains"] == {
        "h1": "b.py",
        "h2": "d.py",
        "h3": f"{first}.py",
        "h4": "c.py",
    }
    run()
    assert outcome() == ("marked", 5)


def test_a_fixed_goal_is_tested_on_other_goals_only_if_the_marker_accepts(run):
    cases = CASES + '      - {name: own, start: "312045678", goal: "012345678", heuristics: [h3]}\n'
    course_with({"ada/main.py": BLANK_FIRST}, NO_HINTS, cases)
    run()
    assert outcome() == ("review", 1)
    ignored = [case["id"] for case in results()["ada"]["cases"] if codes(case) == ["goal-ignored"]]
    assert ignored == ["near/h1", "near/h2", "near/h3", "near/h4", "other/h3"]

    choose(1)
    run()
    # It is then marked as it was handed in, and that reading has yet to be confirmed.
    assert (outcome(), codes(results()["ada"])[-1]) == (("review", 1), "unconfirmed-reading")
    assert "tried-repair" not in codes(results()["ada"])

    write(".", {"overrides.yaml": "{}"})
    run()
    assert choose(0).mark == "4.5/6"
    run()
    assert outcome() == ("marked", 4.5)
    # No turn takes its blank from the centre to a corner.
    assert verdicts(results()["ada"]) == ["pass"] * 5 + ["wrong"]


def test_renaming_keeps_the_cost_and_the_ranges_of_counts():
    chance = random.Random(1)
    for _ in range(12):
        start = goal = "".join(chance.sample("012345678", 9))
        for _ in range(12):
            start = chance.choice(sorted(neighbours(start)))
        case = case_for(start, goal)
        for own in ("123456780", "102345678", "123804765"):
            fitted = renamed(case, {"goal": " ".join(rows(own))})
            new = fitted.key.puzzle
            if len(set(neighbours(own))) != len(set(neighbours(goal))):
                assert fitted is case
                continue
            fresh = puzzle(new.start, own)
            assert (new.goal, new.cost) == (own, fresh.cost)
            for name, counts in fresh.counts.items():
                assert new.counts[name].right == counts.right
            assert fitted.input_files == {"input.txt": write_input(new.start, own).encode()}


@pytest.mark.parametrize(
    ("source", "edited"),
    [
        ("s = [1, 2, 3, 4, 0, 6, 7, 5, 8]", "s = [0, 1, 3, 4, 2, 5, 7, 8, 6]"),
        ("s = [[1,2,3],\n  [4,None,6],\n  [7,5,8]]", "s = [[None,1,3],\n  [4,2,5],\n  [7,8,6]]"),
        ("s = [1, 2, 3, 4, 'B', 6, 7, 5, 8]", "s = ['B', 1, 3, 4, 2, 5, 7, 8, 6]"),
        ('s = [1, 2, 3, 4, 5, 6, 8, 7, "_"]', 's = ["_", 1, 3, 4, 2, 5, 7, 8, 6]'),
        ("s = '123406758'", "s = '013425786'"),
        ("int s[][3] = {{1,2,3},{4,0,6},{7,5,8}};", "int s[][3] = {{0,1,3},{4,2,5},{7,8,6}};"),
    ],
)
def test_a_board_is_written_as_the_source_writes_its_own(source, edited):
    (plan,) = source_plans({"main": source})
    case = case_for("013425786", "123456780")
    assert plan.recipe().edited_source(source, case, "strategy") == edited


def test_the_spare_boards_have_the_depths_that_the_manual_gives():
    depths = {}
    for kind, (goal, starts) in SPARE_BOARDS.items():
        depths[kind] = [puzzle(start, goal).cost for start in starts]
    assert depths.pop("easy") == [2, 3, 4, 5, 7]
    assert list(depths.values()) == [[7, 11, 13, 14]] * 2


TWO_GOALS = """
assignment: eight-puzzle
cases:
  - {name: near, start: "123745086", goal: "123456780", heuristics: [h3]}
  - {name: centre, start: "283164705", goal: "123804765", heuristics: [h3]}
"""


def test_a_program_that_chooses_between_two_goals_is_run_on_both(run):
    source = program("""
        start = tiles(input().split())
        is_odd = sum(a > b > 0 for at, a in enumerate(start) for b in start[at:]) % 2
        goal = [1, 2, 3, 8, 0, 4, 7, 6, 5] if is_odd else [1, 2, 3, 4, 5, 6, 7, 8, 0]
    """)
    course_with({"ada/main.py": source + EVERY_HEURISTIC}, NO_HINTS, TWO_GOALS)
    run()
    assert outcome() == ("marked", 2)


def test_a_fixed_goal_in_another_notation_is_refused(run):
    course_with({"ada/main.py": BLANK_FIRST}, NO_HINTS, TWO_GOALS)
    write(".", {"overrides.yaml": "eight-puzzle: {ada: {recipe: {fixed: {goal: '123456780'}}}}"})
    refused = run()
    assert (refused.exit_code, "such as T1 T2 T3 T4" in refused.output) == (2, True)


def test_a_goal_is_left_in_the_source_if_the_heuristics_are_written_for_it(run, few_trials):
    source = BOTH_IN_THE_SOURCE.replace("goal.index(tile))", "tile - 1)")
    cases = TWO_GOALS.replace("283164705", "725310648").replace("123804765", "012345678")
    course_with({"ada/main.py": source}, NO_HINTS, cases)
    run()
    option = choose(0)
    assert (option.mark, option.decisions[0].fields["renames"]) == ("1.8/2", "true")
