"""The sequence that marks a program, on made-up runs."""

from dataclasses import replace
from fractions import Fraction

import pytest

from grader.api import Case, Discovery, Recipe, RecipeFinder
from grader.marking.sequence import CheckSetup, FindRecipe
from grader.model.runs import Fault
from grader.scoring.requests import Purpose, RunCases
from tests.made_up_course import WordKey, drive, printed, runnable_in

CASES = "assignment: echo\ncases: [{name: one}, {name: two, hidden: true}]"


def unmarked(name):
    return Case(name=name, key=WordKey(name), points=Fraction(0), time_limit=1)


@pytest.fixture
def program(tmp_path):
    def program(**changes):
        runnable = runnable_in(tmp_path, cases=CASES)
        exercise = replace(runnable.usual_exercise, **changes)
        course = replace(runnable.course, exercises={"echo": exercise})
        return course.runnable(runnable.submission)

    return program


def steps(requests):
    """Return each request but second tries, as the ids of its cases or else as its class."""
    return [
        [case.id for case in request.cases] if isinstance(request, RunCases) else type(request)
        for request in requests
        if getattr(request, "purpose", None) is not Purpose.SECOND_TRY
    ]


def right(case):
    return printed(case.name)


def test_a_right_program_is_run_once_on_each_case_and_on_no_practice_case(program):
    result, requests = drive(program(practice=(unmarked("small"),)), right)
    assert (result.status, result.score, steps(requests)) == ("marked", 2, [["one", "two"]])
    assert len(requests) == 1


def test_a_lost_mark_brings_practice_which_changes_no_mark(program):
    runnable = program(practice=(unmarked("small"),))
    result, requests = drive(runnable, lambda case: printed("one"))
    assert steps(requests) == [["one", "two"], ["small"]]
    assert (result.score, [case.id for case in result.practice]) == (1, ["small"])


@pytest.mark.parametrize("hidden_output", ["two", "wrong"])
def test_hidden_cases_can_be_held_back_until_all_that_a_student_sees_has_run(
    program, hidden_output
):
    runnable = program(practice=(unmarked("small"),), runs_hidden_cases_last=True)
    result, requests = drive(
        runnable, lambda case: printed(hidden_output) if case.hidden else right(case)
    )
    assert steps(requests) == [["one"], ["small"], ["two"]]
    assert result.score == 1 + (hidden_output == "two")


def with_a_finder(program):
    finder = RecipeFinder(lambda runs: all(run.stdout for _, run in runs), search=None)
    return program(calibration=(unmarked("first"),), recipe_finder=finder)


def test_a_program_that_follows_the_contract_needs_no_recipe(program):
    assert steps(drive(with_a_finder(program), right)[1]) == [["first", "one", "two"]]


def test_a_program_that_ignores_the_contract_is_run_again_by_its_recipe(program):
    result, requests = drive(
        with_a_finder(program),
        lambda case: right(case) if case.stdin == b"go" else printed(""),
        lambda request: Discovery(Recipe(stdin="go")),
    )
    assert steps(requests) == [["first", "one", "two"], FindRecipe, ["first", "one", "two"]]
    assert (result.score, result.findings[0].code) == (2, "found-recipe")


def test_a_search_that_we_could_not_run_is_an_error(program):
    result, _ = drive(with_a_finder(program), lambda case: printed(""), lambda _: Fault("Down."))
    assert (result.status, result.score) == ("error", None)


@pytest.mark.parametrize(("fault", "status"), [(None, "review"), (Fault("Ours."), "error")])
def test_a_program_that_always_crashes_is_never_a_settled_zero(program, fault, status):
    result, requests = drive(program(), lambda case: printed("", status=1), lambda _: fault)
    assert (requests[-1], result.status) == (CheckSetup(has_broken_down=True), status)
