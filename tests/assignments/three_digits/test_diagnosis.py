from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignments.three_digits.configurable_search import Search, Task
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.diagnosis import diagnose
from grader.assignments.three_digits.mistakes import MISTAKES
from grader.assignments.three_digits.rules import Rules
from grader.assignments.three_digits.symptoms import mistaken_answer
from grader.course.loading import load_course
from reference.three_digits import solve
from tests.assignments.three_digits.planted import EDITS, output_of, planted
from tests.assignments.three_digits.test_judge import case
from tests.reference.test_three_digits import puzzles
from tests.support import RIGHT_PYTHON, ROOT

WEIGHTS = {"path": Fraction(1), "expansions": Fraction(1)}


@pytest.fixture(scope="module")
def cases():
    return load_course(ROOT / "config.yaml").exercises["three-digits"].cases


def causes(cases, output_for):
    judged = diagnose([(case, case.key.judge(output_for(case), WEIGHTS)) for case in cases])
    return {judgement.cause.code for judgement in judged if judgement.findings}


def running(source):
    return lambda case: output_of(source, case.group, case.input_files["sample.txt"])


@given(puzzles(), st.sampled_from("BDIGAH"), st.sampled_from([1, 7, 1000, 1500]))
def test_with_no_rule_changed_the_search_is_the_reference(puzzle, letter, limit):
    search = Search(
        Rules(), Task(letter, puzzle.start, puzzle.goal, tuple(puzzle.forbidden), limit)
    )
    path, expanded = solve(puzzle, letter, limit)
    assert search.answer() == (list(path or ()), list(expanded))


def test_a_right_program_gets_no_cause(cases):
    assert causes(cases, running(RIGHT_PYTHON)) == set()


@pytest.mark.parametrize("code", EDITS)
def test_a_planted_mistake_gets_its_own_name_on_every_case(cases, code):
    assert causes(cases, running(planted(code))) == {code}


@pytest.mark.parametrize("number", range(len(MISTAKES)), ids=[code for code, _, _ in MISTAKES])
def test_the_shipped_cases_tell_every_known_mistake_from_the_others(cases, number):
    def output_for(case):
        answer, trace = case.key.answers[0], case.key.trace
        if case.group in MISTAKES[number].letters:
            forbidden = tuple(filter(None, case.values["forbidden"].split(",")))
            task = Task(case.group, trace.start, trace.goal, forbidden, trace.limit)
            answer = mistaken_answer(MISTAKES[number], task, answer)
        return "\n".join(answer.lines()).encode()

    assert causes(cases, output_for) - {"missing-expansions", "no-answer"} == {MISTAKES[number][0]}
    assert advice_for(MISTAKES[number].code, 1000)


@pytest.mark.parametrize("with_hidden", [False, True])
def test_one_mistake_in_three_strategies_is_not_taken_for_another(cases, with_hidden):
    source = planted("tie-order").replace("reversed(better)", "better")
    seen = [case for case in cases if with_hidden or not case.hidden]
    assert causes(seen, running(source)) == {"tie-order"}


def test_a_chance_match_is_not_named_for_certain(cases):
    source = RIGHT_PYTHON.replace("child not in forbidden", "child not in ''.join(forbidden)")
    judged = diagnose([(case, case.key.judge(running(source)(case), WEIGHTS)) for case in cases])
    firsts = [judgement.cause for judgement in judged if judgement.findings]
    assert firsts
    assert {first.code for first in firsts if not first.tentative} <= {"unexplained"}


def test_two_mistakes_are_both_named(cases):
    source = planted("tie-order").replace("LIMIT = 1000", "LIMIT = 1001")
    assert causes(cases, running(source)) == {"tie-order", "limit-too-high"}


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
    one = case(letter)
    (judgement,) = diagnose([(one, one.key.judge(f"320,220,210,110\n{output}".encode(), WEIGHTS))])
    assert judgement.cause.code == code
    assert said in judgement.cause.message
