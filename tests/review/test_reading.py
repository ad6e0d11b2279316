"""A marker confirms and corrects how 8-puzzle programs are run and read, in a real browser."""

import signal
from pathlib import Path

import pytest
import yaml

from tests.assignments.eight_puzzle import own_inputs
from tests.assignments.eight_puzzle.own_inputs import CASES, program
from tests.review.conftest import HOSTILE, Server, follow, open_question, press
from tests.support import codes, course_with, results, verdicts, write

BOARDS = "start, goal = tiles(input().split()), tiles(input().split())\n"
EACH_IN_TURN = program(BOARDS + "for kind in (1, 2, 3, 4): solve(start, goal, kind)")


@pytest.fixture
def screen(run, open_page):
    """Return a function that marks a class of programs, and opens the queue's first question."""
    servers, pages = [], []

    def opened(**programs):
        files = {f"{id}/main.py": text for id, text in programs.items()}
        course_with(files, "assignments: {eight-puzzle: {line_hints: false}}", CASES)
        assert run().exit_code == 1
        servers.append(Server("--marker", "ann"))
        pages.append(page := open_page(servers[-1].address))
        follow(page.locator(".question [data-row]").first)
        return page

    yield opened
    for server, page in zip(servers, pages, strict=False):
        page.close()
        server.stop(signal.SIGKILL)


def mark_on(page):
    return page.locator(".total").inner_text()


def choose(menu, label):
    with menu.page.expect_navigation():
        menu.select_option(label=label)


def stored(id="ada"):
    text = Path("overrides/ann.yaml").read_text()
    return yaml.load(text, yaml.BaseLoader)["eight-puzzle"][id]["recipe"]


def test_one_key_confirms_each_program_and_stores_a_readable_decision(screen, run):
    no_states = EACH_IN_TURN.replace('"\\nStates on the path:", len(path)', repr(HOSTILE))
    page = screen(ada=no_states, bob=no_states + "\n", cy=EACH_IN_TURN)
    assert results()["cy"]["status"] == "marked"
    assert "unconfirmed" not in Path("results/feedback/eight-puzzle/ada.html").read_text()
    assert HOSTILE.partition("(")[0] in page.locator(".printed").first.inner_text()
    assert "1 5 2 4 8 0 7 6 3" in page.locator(".typed").inner_text()
    assert mark_on(page) == "4.5/5"

    press(page, "1")
    press(page, "1")
    assert page.locator(".question").count() == 0
    assert stored()["reading"] == {
        "reports": {group: ["h1", "h2", "h3", "h4"] for group in ("h1", "h2", "h3", "h4")},
        "numbers": {"cost": ["Cost: <n>"], "count": [f"States explored: <n> {HOSTILE}"]},
    }
    assert run().exit_code == 0
    assert [results()[id]["score"] for id in ("ada", "bob", "cy")] == [4.5, 4.5, 5]

    # The reading was of this attempt's output, so it settles no other.
    write("submissions", {"ada/main.py": no_states.replace("Cost:", "Moves:")})
    assert run().exit_code == 1


def test_clicking_a_label_changes_the_mark_and_saves_nothing_until_it_is_confirmed(screen):
    mislabelled = EACH_IN_TURN.replace(
        '"Cost:", len(path) - 1', '"Cost:", 0, "\\ng", len(path) - 1'
    )
    page = screen(ada=mislabelled.replace('"Cost:", 0', '"Cost:", len(closed) + 1000'))
    assert mark_on(page) == "4.5/5"
    choose(page.get_by_label("in g <n>").first, "cost")
    assert (mark_on(page), Path("overrides/ann.yaml").exists()) == ("5/5", False)

    choose(page.get_by_label("What report 3 is on"), "h1: zero")
    assert mark_on(page) != "5/5"
    choose(page.get_by_label("What report 3 is on"), "h3: Manhattan distance")
    press(page, "1")
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("marked", 5)


def test_a_search_that_gives_no_sign_of_its_heuristic_is_one_question(screen):
    source = program(BOARDS + "solve(start, goal, 3)").replace(
        '"States explored:", len(closed),', ""
    )
    page = screen(ada=source)
    assert "Which strategy does it use?" in page.locator(".work").inner_text()
    assert "unconfirmed-zero" not in codes(results()["ada"])
    choose(page.get_by_label("What report 1 is on"), "h3: Manhattan distance")
    press(page, "1")
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("marked", 1.4)


def test_a_choice_that_we_could_not_place_is_shown_and_can_be_given_a_heuristic(screen):
    page = screen(ada=own_inputs.TWO_STRANGERS)
    assert mark_on(page) == "2/5"
    unplaced = page.locator(".sample", has_text="earns nothing until")
    assert unplaced.count() == 2
    choose(unplaced.first.get_by_label("What report 1 is on"), "h4: an overestimate")
    press(page, "1")
    assert (stored()["choices"], stored()["unused"]) == ({"h1": "3", "h2": "4", "h4": "1"}, ["2"])
    assert verdicts(results()["ada"]) == ["pass", "pass", "wrong", "pass", "wrong"]


def test_the_marker_can_type_what_we_could_not_guess(screen, open_page):
    page = screen(ada=EACH_IN_TURN.replace(BOARDS, "assert input() == 'ses' + 'ame'\n" + BOARDS))
    press(page, "o")
    follow(page.get_by_role("link", name="How it is run and read"))
    assert mark_on(page) == "0/5"
    page.get_by_label("Arguments").fill("")
    page.get_by_label("Typed at its prompts").fill("sesame\n{start_line}\n{goall}")
    page.get_by_label("Before a tile").fill("")
    page.get_by_label("The blank").fill("0")
    follow(page.get_by_role("button", name="Run it again"))
    assert "goall" in page.get_by_role("alert").inner_text()

    # Confirm must not save typing that has not been run.
    page.get_by_label("Typed at its prompts").fill("sesame\n{start_line}\n{goal_line}")
    follow(page.get_by_role("button", name="Confirm", exact=False).first)
    assert (mark_on(page), Path("overrides/ann.yaml").exists()) == ("5/5", False)
    press(page, "1")
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("marked", 5)


def test_a_repair_is_shown_as_it_is_written_and_takes_one_key(screen):
    page = screen(ada=own_inputs.IN_THE_SOURCE)
    assert "solve([1, 5, 2, 4, 8, 0, 7, 6, 3" in page.locator("ins").first.inner_text()
    shown = mark_on(page)
    press(page, "1")
    result = results()["ada"]
    assert (result["status"], f"{result['score']}/5") == ("marked", shown)
    assert [own["code"] for own in result["deductions"]] == ["fixed-input"]


def test_the_marker_can_give_each_heuristic_its_own_file(screen):
    silent = program(BOARDS + "solve(start, goal, KIND)").replace(
        '"States explored:", len(closed),', ""
    )
    write("submissions", {"ada/other.py": silent.replace("KIND", "2")})
    page = screen(ada=silent.replace("KIND", "3"))
    choose(page.get_by_label("What report 1 is on"), "h3: Manhattan distance")
    page.locator("summary", has_text="Change what is typed").click()
    page.get_by_label("The file for h2").select_option("other.py")
    follow(page.get_by_role("button", name="Run it again"))
    press(page, "1")
    assert (stored()["mains"], results()["ada"]["score"]) == ({"h2": "other.py"}, 2.1)


def test_confirming_one_file_does_not_hide_another_that_earns_more(screen):
    no_states = EACH_IN_TURN.replace('"\\nStates on the path:", len(path)', '""')
    other_way_round = EACH_IN_TURN.replace("start, goal = tiles(i", "goal, start = tiles(i")
    write("submissions", {"ada/final.py": other_way_round})
    page = screen(ada=no_states)
    press(page, "o")
    follow(page.get_by_role("link", name="How it is run and read"))
    press(page, "1")
    open_question(page, "Another of its programs earns more")
    press(page, "1")
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("marked", 5)


def test_work_with_no_clear_main_file_is_marked_again_after_a_decision(screen):
    write("submissions", {"ada/one.py": EACH_IN_TURN, "ada/two.py": EACH_IN_TURN + "\n"})
    page = screen(bob=EACH_IN_TURN.replace("Success!", ""))
    open_question(page, "Does the path count as one?")
    press(page, "1")
    open_question(page, "Which file is the program?")
    follow(page.get_by_role("link", name="ada"))
    assert "The grader failed" not in page.content()
    assert results()["bob"]["score"] == 5


def test_the_marker_can_say_which_goal_a_program_has_fixed(screen):
    password = "assert input() == 'open ' + 'sesame'\nstart = tiles(input().split())\n"
    page = screen(ada=program(password + "for kind in (1, 2, 3, 4): solve(start, range(9), kind)"))
    press(page, "o")
    follow(page.get_by_role("link", name="How it is run and read"))
    page.get_by_label("Typed at its prompts").fill("open sesame\n{start_line}")
    page.get_by_label("Before a tile").fill("")
    page.get_by_label("The blank").fill("0")
    page.get_by_label("Its own goal").first.fill("B T1 T2 T3 T4 T5 T6 T7 T8")
    page.get_by_label("Run equivalent cases").check()
    follow(page.get_by_role("button", name="Run it again"))
    press(page, "1")
    assert stored()["practice"] == "blank-first"
    assert verdicts(results()["ada"])[:4] == ["pass"] * 4


def test_a_label_or_a_tick_that_is_sent_with_new_typing_loses_nothing(screen):
    page = screen(ada=EACH_IN_TURN.replace('"\\nStates on the path:", len(path)', '""'))
    page.locator("summary", has_text="Change what is typed").click()
    typed = page.get_by_label("Typed at its prompts")
    typed.fill(typed.input_value() + "one more line")
    choose(page.get_by_label("What report 4 is on"), "No strategy")
    assert mark_on(page) == "3.6/5"

    page.locator("summary", has_text="Change what is typed").click()
    typed.fill(typed.input_value() + "and another")
    page.locator("summary", has_text="that we did not find").click()
    with page.expect_navigation():
        page.get_by_label("It does show the goal").click()
    assert page.get_by_label("It does show the goal").is_checked()


def test_corrected_numbers_are_kept_when_a_choice_is_given_a_heuristic(screen):
    page = screen(ada=own_inputs.TWO_STRANGERS)
    choose(page.get_by_label("in Cost: <n>").first, "none of these")
    unplaced = page.locator(".sample", has_text="earns nothing until")
    choose(unplaced.first.get_by_label("What report 1 is on"), "h4: an overestimate")
    press(page, "1")
    assert sorted(stored()["reading"]["numbers"]) == ["count", "path_states"]


def test_a_recipe_that_can_not_be_run_can_not_be_confirmed(screen):
    page = screen(ada=own_inputs.TWO_STRANGERS)
    page.locator("summary", has_text="Change what is typed").click()
    page.get_by_label("A file to create").fill("x" * 300)
    follow(page.get_by_role("button", name="Run it again"))
    assert "could not be run" in page.locator(".work").inner_text()
    assert page.locator(".work button").count() == 0
