"""How the mistake behind a wrong answer to the 3-digit puzzle is named."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.api import EXACT, REFUTED, Finding, Judgement, Verdict
from grader.assignments.three_digits.configurable_search import Search
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.mistakes import mistakes_at
from grader.assignments.three_digits.rules import Rules, Task
from reference.three_digits import EXPANSION_LIMIT, solve
from tests.assignments.three_digits.diagnosing import causes, diagnosed, packaged, running
from tests.assignments.three_digits.planted import EDITS, planted
from tests.assignments.three_digits.test_judge import case
from tests.reference.test_three_digits import puzzles
from tests.support import RIGHT_PYTHON

pytestmark = pytest.mark.slow

MISTAKES = mistakes_at(EXPANSION_LIMIT)
# A line that is missing is reported as such, whatever lies behind it.
MISSING = {"missing-expansions", "missing-path", "no-answer"}


def codes(found, certain=None):
    return {cause.code for cause in found if certain in (None, not cause.tentative)}


def right_output(case):
    return "\n".join(case.key.answers[0].lines()).encode()


@given(puzzles(), st.sampled_from("BDIGAH"), st.sampled_from([1, 7, 1000, 1500]))
def test_with_no_rule_changed_the_search_is_the_reference(puzzle, letter, limit):
    search = Search(
        Rules(), Task(letter, puzzle.start, puzzle.goal, tuple(puzzle.forbidden), limit)
    )
    path, expanded = solve(puzzle, letter, limit)
    assert search.answer() == (path, expanded)


def test_a_right_program_gets_no_cause_and_runs_no_practice():
    tried = []
    assert causes(running(RIGHT_PYTHON), tried=tried) == []
    assert tried == []


@pytest.mark.parametrize("code", EDITS)
def test_a_planted_mistake_gets_its_own_name_on_every_case(code):
    found = causes(running(planted(code)))
    assert codes(found) == codes(found, certain=True) == {code}


@pytest.mark.parametrize("number", range(len(MISTAKES)), ids=[code for code, _, _ in MISTAKES])
def test_every_known_mistake_is_confirmed_and_told_from_the_others(number):
    mistake = MISTAKES[number]

    def output_for(case):
        answer, trace = case.key.answers[0], case.key.trace
        if any(known.form == number for known in case.key.symptoms):
            forbidden = tuple(filter(None, case.values["forbidden"].split(",")))
            task = Task(case.group, trace.start, trace.goal, forbidden, trace.limit)
            if isinstance(mistake.change, Rules):
                answer = Search(mistake.change, task).answer()
            else:
                answer = mistake.change(answer, task.limit)
        return "\n".join(answer.lines()).encode()

    found = causes(output_for)
    assert codes(found) - MISSING == codes(found, certain=True) - MISSING == {mistake.code}
    assert advice_for(mistake.code, 1000)


def test_practice_puzzles_are_small_but_for_a_few_of_each_strategy():
    large = Counter(c.group for c in packaged().practice if len(c.key.answers[0].expanded) > 150)
    assert max(large.values()) <= 10
    assert {case.time_limit for case in packaged().practice} == {0.5, 2}


@pytest.mark.parametrize("with_hidden", [False, True])
def test_one_mistake_in_three_strategies_is_not_taken_for_another(with_hidden):
    source = planted("tie-order").replace("reversed(better)", "better")
    seen = [case for case in packaged().cases if with_hidden or not case.hidden]
    assert codes(causes(running(source), seen)) == {"tie-order"}


def test_a_match_on_one_case_is_not_certain_without_practice():
    (one,) = [case for case in packaged().cases if case.id == "handout-example/G"]
    source, alone = running(planted("tie-order")), replace(packaged(), practice=())
    assert [cause.tentative for cause in causes(source, [one], alone)] == [True]
    assert [(c.code, c.tentative) for c in causes(source, [one])] == [("tie-order", False)]


def test_a_program_that_copies_a_mistake_only_on_the_marked_cases_is_not_given_its_name():
    mistaken = running(planted("tie-order"))
    found = causes(lambda case: mistaken(case) if case.points else right_output(case))
    assert found
    assert codes(found, certain=True) <= {"unexplained"}


def test_a_chance_match_is_not_named_for_certain():
    source = RIGHT_PYTHON.replace("child not in forbidden", "child not in ''.join(forbidden)")
    found = causes(running(source))
    assert found
    assert codes(found, certain=True) <= {"unexplained"}


def test_an_unknown_heuristic_is_not_taken_for_a_rule_that_other_strategies_get_right():
    source = RIGHT_PYTHON.replace("for i in range(3))", "for i in range(3) if goal[i] != '0')")
    found = causes(running(source))
    assert found
    assert codes(found, certain=True) <= {"unexplained"}


def test_two_mistakes_are_both_named():
    source = planted("tie-order").replace("LIMIT = 1000", "LIMIT = 1001")
    assert codes(causes(running(source)), certain=True) == {"tie-order", "limit-too-high"}


@pytest.mark.parametrize("printed", [b"", b"No solution found.\n\n", b"TODO: IDS\n"])
def test_a_strategy_that_was_never_written(printed):
    found = causes(lambda case: printed if case.group == "I" else right_output(case))
    assert codes(found) == codes(found, certain=True) == {"strategy-missing"}


@pytest.mark.parametrize(
    ("message", "error", "fit"),
    [
        ("It crashed.", "NotImplementedError", EXACT),
        ("It crashed.", "java.lang.UnsupportedOperationException: TODO", EXACT),
        ("It crashed in NotImplemented.py.", "KeyError: 'I'", REFUTED),
    ],
)
def test_a_crash_shows_an_unwritten_strategy_by_its_error_and_not_our_message(message, error, fit):
    crash = Judgement(Verdict.CRASH, Fraction(0), (Finding("crash", message, subject=error),))
    fits = packaged().diagnosis.fits(packaged().cases[0], crash, [])
    assert [fits[mistake] for mistake in fits if mistake.code == "strategy-missing"] == [fit]


def test_silence_on_every_failure_is_not_taken_for_an_empty_fringe():
    found = causes(lambda case: right_output(case) if case.key.answers[0].path else b"")
    assert codes(found) == {"silent-failure"}


def test_a_loss_on_hidden_cases_alone_is_shown_on_a_practice_puzzle():
    found = diagnosed(
        running(planted("ids-reopens-shallower")),
        cases=[case for case in packaged().cases if case.hidden or case.name == "handout-example"],
    )
    ((example, judgement),) = found.examples
    assert (example.group, judgement.cause.code) == ("I", "ids-reopens-shallower")
    assert f"  {example.values['start']}" in judgement.findings[-1].detail


@pytest.mark.parametrize(
    ("letter", "output", "code", "said"),
    [
        ("B", "320,220,420,220,310", "duplicate-expanded", "same children (expansion 2)"),
        ("A", "320,310,210,330,220,110", "not-cheapest", "330 costs 5, and 220 only 3."),
        ("B", "320,220,420,330,321,210", "node-skipped", "310 was due next"),
        ("B", "320,220,420,777", "never-generated", "777 is not in the fringe"),
        ("D", "320,220,120,110", "same-digit-twice", "120 can't be a child of 220"),
        ("B", "320,220,420", "stopped-early", "310 was still to be expanded"),
        ("D", "320,220,210,110,100", "past-the-goal", ""),
        ("B", "555,123,456", "unexplained", "it should be 320, not 555"),
    ],
)
def test_what_the_first_difference_shows(letter, output, code, said):
    printed, alone = f"320,220,210,110\n{output}".encode(), replace(packaged(), practice=())
    (cause,) = causes(lambda case: printed, [case(letter)], alone)
    assert cause.code == code
    assert said in cause.message
