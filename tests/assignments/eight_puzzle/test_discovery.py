"""Tests that programs which ignore the contract are marked without a written recipe.

The programs run in a real sandbox.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from grader.assignments.eight_puzzle.judging.discovery.bench import Notation
from grader.assignments.eight_puzzle.judging.discovery.hints import options_in, read_sample
from grader.runner import trials
from grader.sandbox.bubblewrap import BubblewrapSandbox
from grader.util.errors import SandboxError
from tests.assignments.eight_puzzle import own_inputs
from tests.assignments.eight_puzzle.own_inputs import CASES, NO_HINTS
from tests.support import codes, course_with, results, verdicts, write

ALL_PASS = ["pass"] * 5


@pytest.fixture
def mark(run):
    """Return a function that marks one Python program, and gives its result."""

    def marked(program, *options):
        course_with({"ada/main.py": program}, NO_HINTS, CASES)
        run(*options)
        return results()["ada"]

    return marked


@pytest.fixture
def sessions(monkeypatch):
    """Record the files of each sandbox that is opened for a program."""
    opened, real = [], BubblewrapSandbox.open

    def counting(self, language, workspace, ceiling, cancellation=None):
        if workspace.files:
            opened.append(workspace.files)
        return real(self, language, workspace, ceiling, cancellation)

    monkeypatch.setattr(BubblewrapSandbox, "open", counting)
    return opened


def detail(result, code):
    """Return the detail of the result's only finding with this code."""
    (finding,) = (finding for finding in result["findings"] if finding["code"] == code)
    return "\n".join(finding["detail"])


@pytest.mark.parametrize(
    "name",
    [
        "SPANISH_LOOP",
        "TYPED_FILE_NAME",
        "OPTIONAL_GOAL",
        "COMPUTED_FILE_NAMES",
        "METHOD_LAST",
        "OPTIONS",
        "MENU_WITH_A_DEFAULT",
    ],
)
def test_a_right_program_gets_full_marks(mark, name):
    result = mark(getattr(own_inputs, name))
    assert (result["status"], verdicts(result)) == ("marked", ALL_PASS)


def test_a_menu_that_comes_round_again_gives_all_by_each_choice_in_turn(run):
    cases = CASES.replace("h3, h4]", "h3, h4, all]")
    course_with({"ada/main.py": own_inputs.SPANISH_LOOP}, NO_HINTS, cases)
    run()
    result = results()["ada"]
    assert r'"all": "2\n4\n1\n3"' in detail(result, "found-recipe")
    (comparison,) = (case for case in result["cases"] if case["id"] == "near/all")
    assert (comparison["score"], codes(comparison)[0]) == (0.5, "missing-table")


def test_a_compiled_menu_that_never_ends_without_input(run):
    course_with({"ada/main.c": own_inputs.C_MENU}, NO_HINTS, CASES)
    run()
    found = detail(results()["ada"], "found-recipe")
    assert r'stdin: "1\n{choice}\n{start}\n{goal}\n2\n"' in found
    assert '{"h1": "1", "h2": "2", "h3": "3", "h4": "4"}' in found


def test_a_path_that_is_printed_backwards_does_not_swap_the_boards(mark):
    assert r"{start_line}\n{goal_line}" in detail(mark(own_inputs.BACKWARDS), "found-recipe")


def test_a_prompt_is_not_taken_for_the_label_of_the_next_board(mark):
    source = own_inputs.PROMPT_BEFORE_THE_PATH
    assert r"{start_line}\n{goal_line}" in detail(mark(source), "found-recipe")


def test_an_answer_that_the_menu_does_not_offer_is_never_credited(mark):
    result = mark(own_inputs.OFF_THE_MENU)
    assert 'choices: {"h3": "1"}' in detail(result, "found-recipe")
    assert (result["status"], codes(result["cases"][0])) == ("review", ["not-offered"])


@pytest.mark.parametrize("depth", [5, 10])
def test_a_program_that_solves_only_easy_boards_earns_their_marks(mark, depth):
    cap = f"        if len(path) > {depth} + 1:\n            return print('Too deep')\n"
    source = own_inputs.COMPUTED_FILE_NAMES.replace(
        "        closed.add", cap + "        closed.add"
    )
    result = mark(source.replace("3 * far", "far + 1"))
    assert 'practice: "easy"' in detail(result, "found-recipe")
    assert (result["status"], verdicts(result)) == ("marked", ALL_PASS)


def test_a_crash_is_the_programs_own_only_if_our_command_fits_it(run):
    asks = "assert input('Password: ') == 'sesame ' * 9"
    course_with({"ada/main.py": asks, "bob/main.py": "1 / 0"}, NO_HINTS, CASES)
    run()
    assert codes(results()["ada"]["cases"][0]) == ["input-not-taken"]
    assert verdicts(results()["bob"]) == ["crash"] * 5


def test_a_fixed_goal_and_a_missing_heuristic_lose_only_their_cases(mark):
    result = mark(own_inputs.DEMO_AND_FIXED_GOAL)
    assert (result["status"], codes(result)[-1]) == ("review", "unconfirmed-reading")
    assert verdicts(result) == ["pass", "pass", "pass", "wrong", "wrong"]
    assert codes(result["cases"][3]) == ["not-offered"]
    assert codes(result["cases"][4]) == ["goal-ignored"]


def test_choices_that_cannot_be_placed_are_a_question(mark):
    result = mark(own_inputs.TWO_STRANGERS)
    assert result["status"] == "review"
    assert verdicts(result) == ["pass", "pass", "wrong", "wrong", "wrong"]
    assert 'unused: ["1", "2"]' in detail(result, "found-recipe")


def test_a_program_that_we_cannot_end_is_a_question(mark):
    result = mark(own_inputs.COMPUTED_FILE_NAMES + "while True: print('Again? ' * 99)")
    assert (result["status"], codes(result)[-1]) == ("review", "unconfirmed-reading")


EACH_IN_TURN = own_inputs.program("""
    start, goal = tiles(input().split()), tiles(input().split())
    for kind in (1, 2, 3, 4):
        solve(start, goal, kind, f"Heuristic h{kind}")
""")


def test_a_loss_that_a_confirmed_mistake_explains_needs_no_confirmation(run):
    counts_the_blank = EACH_IN_TURN.replace("for tile in range(1, 9)", "for tile in range(9)")
    cases = CASES.replace("123745086", "534712086").replace("h3, h4]", "h3, h4, all]")
    course_with({"ada/main.py": counts_the_blank, "bob/main.py": EACH_IN_TURN}, NO_HINTS, cases)
    assert run().exit_code == 0
    assert "blank-counted" in codes(results()["ada"]["cases"][2])
    assert codes(results()["bob"]["cases"][4])[0] == "missing-table"


@pytest.mark.parametrize(
    ("decision", "status", "score"),
    [
        ("review: {verdict: fail, reason: Checked}", "marked", 4.5),
        ("review: {verdict: pass, reason: Checked}", "review", 4.5),
        ("recipe: {TYPED}", "review", 4.5),
        ("recipe: {TYPED, reading: {REPORTS, numbers: {cost: 'cost: <n>', COUNT}}}", "marked", 4.5),
        ("recipe: {TYPED, reading: {REPORTS, numbers: {cost: 'cots: <n>', COUNT}}}", "review", 4),
        ("recipe: {TYPED, reading: {numbers: {cost: 'cost: <n>', COUNT}}}", "review", 4.5),
    ],
)
def test_only_a_reading_that_fits_settles_a_loss(mark, decision, status, score):
    parts = {
        "TYPED": r'arguments: [], stdin: "{start_line}\n{goal_line}\n", NOTATION',
        "NOTATION": 'notation: {T: "", B: "0"}',
        "REPORTS": "reports: {h1: &all [h1, h2, h3, h4], h2: *all, h3: *all, h4: *all}",
        "COUNT": "count: 'States explored: <n>'",
    }
    for name, text in parts.items():
        decision = decision.replace(name, text)
    write(".", {"overrides.yaml": f"eight-puzzle: {{ada: {{{decision}}}}}"})
    result = mark(EACH_IN_TURN.replace(', "\\nStates on the path:", len(path)', ""))
    assert (result["status"], result["score"]) == (status, score)


def test_a_board_in_the_source_needs_a_repair(mark, run, sessions):
    result = mark(own_inputs.IN_THE_SOURCE)
    assert (result["status"], result["score"]) == ("review", 0)
    assert "solve([1, 2, 3, 4, 0, 6, 7, 5, 8]" in detail(result, "no-recipe")

    sessions.clear()
    write(".", {"overrides.yaml": "eight-puzzle: {ada: {review: {verdict: fail, reason: Fixed}}}"})
    run()
    assert (results()["ada"]["status"], sessions) == ("marked", [])


def test_a_found_recipe_is_stored_and_can_be_pasted(mark, run, sessions):
    found = detail(mark(own_inputs.COMPUTED_FILE_NAMES), "found-recipe")
    assert "one_run: true" in found
    sessions.clear()
    run()
    assert sessions == []

    run("--fresh", "--jobs", "1")
    assert len(sessions) == 3

    sessions.clear()
    Path("overrides.yaml").write_text(found)
    run()
    result = results()["ada"]
    assert (verdicts(result), sessions) == (ALL_PASS, [])
    assert "found-recipe" not in codes(result)


def test_a_recipe_with_only_main_is_completed(run):
    course_with(
        {"ada/a.py": own_inputs.COMPUTED_FILE_NAMES, "ada/b.py": "print()"}, NO_HINTS, CASES
    )
    write(".", {"overrides.yaml": "eight-puzzle: {ada: {recipe: {main: a.py}}}"})
    run()
    assert verdicts(results()["ada"]) == ALL_PASS
    assert 'main: "a.py"' in detail(results()["ada"], "found-recipe")


def test_a_program_that_follows_the_contract_needs_one_sandbox(mark, sessions):
    result = mark(own_inputs.CONTRACT, "--jobs", "1")
    assert (verdicts(result), len(sessions)) == (ALL_PASS, 1)
    assert "found-recipe" not in codes(result)


def test_a_program_that_ignores_the_heuristic_gets_the_time_for_all(mark):
    assert "one_run: true" in detail(mark(own_inputs.IGNORES_THE_HEURISTIC), "found-recipe")


def test_a_fault_in_a_search_is_an_error_and_is_not_stored(mark, run, monkeypatch):
    def fail(*_):
        raise SandboxError("the engine is gone")

    with monkeypatch.context() as patch:
        patch.setattr(trials.SandboxTrials, "run", fail)
        assert mark(own_inputs.COMPUTED_FILE_NAMES)["status"] == "error"
    run()
    assert verdicts(results()["ada"]) == ALL_PASS


def test_a_file_in_a_folder(run):
    course_with(
        {"ada/main.py": own_inputs.FILE_IN_A_FOLDER, "ada/data/a.txt": "a"}, NO_HINTS, CASES
    )
    run()
    assert verdicts(results()["ada"]) == ALL_PASS


def test_hunt_finds_the_recipe(grader, bubblewrap):
    course_with({"ada/main.py": own_inputs.DEMO_AND_FIXED_GOAL}, NO_HINTS, CASES)
    options = ("--seed", 1, "--seconds", 200, "--sandbox", "bubblewrap")
    output = grader("hunt", "submissions/ada", *options).output
    assert "goal" in output
    assert "crashed" not in output


def test_check_and_the_kit_find_the_recipe(grader, bubblewrap):
    course_with({"ada/main.py": own_inputs.COMPUTED_FILE_NAMES}, NO_HINTS, CASES)
    grader("kit", "--out", "check.pyz")
    words = ["submissions/ada", "--only", "near/h2"]
    kit = subprocess.run(
        [sys.executable, "-I", "-S", "check.pyz", *words],
        capture_output=True,
        text=True,
        check=False,
    )
    for output in (kit.stdout, grader("check", *words, "--sandbox", "bubblewrap").output):
        assert "from.txt:" in output
        assert "1 of 1 case passed" in output


@pytest.mark.parametrize(
    ("printed", "keys", "second_label"),
    [
        ("1) none\n2) h(n) = 0 + tiles\nPick (1-2): ", "12", "h(n) = 0 + tiles"),
        ("1 zero / 2 tiles / 3 far: ", "123", "tiles"),
        ("Use zero (1), tiles (2) ", "12", "tiles"),
        ("a) zero\nb) 2 tiles\n", "ab", "2 tiles"),
        ("Row 1: Row 2: 1. zero\n2. tiles\n", "12", "tiles"),
    ],
)
def test_menus_are_read(printed, keys, second_label):
    options = options_in(printed)
    assert "".join(options) == keys
    assert second_label in options[keys[1]]


def test_a_sample_gives_a_template_and_a_notation():
    sample = read_sample("{a}\n[[1, 2, 3], [4, _, 5], [6, 7, 8]]\n")
    assert sample == ("{{a}}\n[[{start}]]\n", Notation("_", ", ", "], ["))


def test_the_size_of_a_queue_is_not_settled_as_a_count(mark):
    queue = EACH_IN_TURN.replace('"States explored:", len(closed)', '"Largest queue:", len(fringe)')
    result = mark(queue)
    assert (result["status"], codes(result)[-1]) == ("review", "unconfirmed-reading")
