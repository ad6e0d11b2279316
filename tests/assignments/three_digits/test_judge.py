"""What an output earns in the 3-digit puzzle."""

from fractions import Fraction

import pytest

from grader.assignments.three_digits.assignment import (
    ThreeDigits,
    ThreeDigitsSettings,
    ThreeDigitsSpec,
)
from grader.course.loading import load_course
from tests.support import ROOT

WEIGHTS = {"path": Fraction(1), "expansions": Fraction(1)}
PATH, EXPANDED = "320,220,210,110", "320,310,210,220,210,110"
HALF = Fraction(1, 2)


def case(letter, start="320", goal="110", forbidden=()):
    spec = ThreeDigitsSpec(name="x", start=start, goal=goal, forbidden=forbidden, algorithms=letter)
    return next(ThreeDigits(ThreeDigitsSettings()).make_cases(spec))


def judge(output, letter="A", **puzzle):
    output = output.encode() if isinstance(output, str) else output
    return case(letter, **puzzle).key.judge(output, WEIGHTS)


@pytest.mark.parametrize(
    "layout", ["{}\n{}\n", "{}\n{}", "{}\r\n{}\r\n", "{}  \n{}\t\n\n\n", "{}\r{}\r"]
)
def test_line_ends_and_trailing_blanks_do_not_matter(layout):
    assert judge(layout.format(PATH, EXPANDED)).verdict == "pass"


@pytest.mark.parametrize(
    ("output", "code"),
    [
        (f"{PATH}\n{EXPANDED}".replace(",", " "), "separators"),
        (f"{PATH}\n{EXPANDED}".replace(",", ", "), "separators"),
        (f"{PATH},\n{EXPANDED},", "separators"),
        (f"{PATH.split(',')}\n{EXPANDED.split(',')}", "separators"),
        (f"Path: {PATH}\nExpanded: {EXPANDED}", "separators"),
        (f"=== A* ===\n{PATH}\n{EXPANDED}\nTook 0.125 s", "stray-lines"),
        (f"Path: {PATH} (length 4)\nExpanded: {EXPANDED} (6 nodes)", "separators"),
        (f"480123456\n{PATH}\n{EXPANDED}\n4,6", "stray-lines"),
        (f"SID: 480123456\n{PATH}\n{EXPANDED}", "stray-lines"),
        (f"{PATH}\n\n{EXPANDED}", "line-breaks"),
        (f"{PATH}\n{EXPANDED}\n".encode() + b"\xff\xfe", "stray-lines"),
    ],
)
def test_right_states_wrongly_presented_keep_their_credit(output, code):
    judgement = judge(output)
    assert (judgement.verdict, judgement.share) == ("format", 1)
    assert [finding.code for finding in judgement.findings] == [code]


@pytest.mark.parametrize(
    "line", ["No solution found", "NO SOLUTION FOUND.", "No path found.", "[]"]
)
def test_a_misspelt_failure_line_is_format(line):
    for banner in ("", "480123456\n", "SID: 480123456\n"):
        judgement = judge(f"{banner}{line}\n320,310,210", "H")
        assert (judgement.verdict, judgement.share) == ("format", 1)


@pytest.mark.parametrize(
    ("output", "letter", "share"),
    [
        (f"{PATH}\n320,310", "A", HALF),
        (f"320,110\n{EXPANDED}", "A", HALF),
        (PATH, "A", HALF),
        ("No solution found.\n320,310", "H", 0),
        ("No solution found.", "H", 0),
        ("320,310,210\n320,310,210", "H", HALF),
        (f"{EXPANDED}\n{PATH}", "A", 0),
        (f"{PATH}\n{EXPANDED}\n320,310,210,110\n320,310", "A", 0),
        (f"No solution found.\n{PATH}\n{EXPANDED}", "A", 0),
        ("", "A", 0),
    ],
)
def test_what_a_wrong_answer_earns(output, letter, share):
    judgement = judge(output, letter)
    assert (judgement.verdict, judgement.share) == ("wrong", share)


@pytest.mark.parametrize(
    "lines", [(PATH.replace(",", ""), EXPANDED), (PATH, EXPANDED.replace(",", ""))]
)
def test_a_remark_does_not_displace_states_that_have_run_together(lines):
    judgement = judge("\n".join([*lines, "Limit not reached"]))
    assert (judgement.verdict, judgement.share) == ("format", 1)


def test_lost_leading_zeros_are_wrong():
    assert judge("18,8,7\n18,8,7", "D", start="018", goal="007").verdict == "wrong"


def test_the_format_of_a_line_that_earns_nothing_costs_nothing():
    assert not judge(f"No solution\n{EXPANDED}").misformatted
    assert judge(f"No solution found.\n{EXPANDED.replace(',', ' ')}").misformatted


@pytest.mark.parametrize(
    "layout", ["trying 320 then 310 next\n{}\n{}", "320 110\n{}\n{}", "{}\n{}\n306", "{}/n{}/n"]
)
def test_an_answer_among_other_states_goes_to_a_person(layout):
    assert judge(layout.format(PATH, EXPANDED)).verdict == "review"


def test_a_long_wrong_line_shows_only_its_first_difference():
    expanded = list(case("B", goal="999").key.answers[0].expanded)
    right, expanded[700] = expanded[700], "000"
    (finding,) = judge("No solution found.\n" + ",".join(expanded), "B", goal="999").findings
    assert f"[{right}]" in finding.detail[0]
    assert "[000]" in finding.detail[1]
    assert len(finding.message + "".join(finding.detail)) < 400


def test_a_stray_character_is_quoted_however_far_along_it_is():
    answer = case("B").key.answers[0].lines()
    (finding,) = judge("\n".join(answer) + "\0", "B").findings
    assert finding.detail[0].endswith("331,110\\x00")


@pytest.mark.parametrize("second_line", ["", "320"])
def test_a_forbidden_start_may_fail_at_once(second_line):
    assert judge(f"No solution found.\n{second_line}", forbidden=["320"]).verdict == "pass"
    assert judge(f"{PATH}\n{EXPANDED}", forbidden=["320"]).verdict == "pass"


@pytest.mark.parametrize(
    ("passes", "verdict"), [(1, "pass"), (2, "pass"), (1000, "pass"), (7, "wrong")]
)
def test_iterative_deepening_may_stop_on_an_exhausted_tree(passes, verdict):
    output = "No solution found.\n" + ",".join(["000"] * passes)
    assert judge(output, "I", start="000", forbidden=["100", "010", "001"]).verdict == verdict


def test_a_goal_at_the_thousandth_expansion_may_be_missed():
    for start in map("{:03}".format, range(0, 1000, 7)):
        expanded = case("B", start, "999", ["999"]).key.answers[0].expanded
        if expanded.count(expanded[-1]) == 1:
            break
    output = "No solution found.\n" + ",".join(expanded)
    puzzle = {"start": start, "goal": expanded[-1], "forbidden": ["999"]}
    assert case("B", **puzzle).key.answers[0].path
    assert judge(output, "B", **puzzle).verdict == "pass"


class TestShippedCases:
    @pytest.fixture
    def cases(self):
        return load_course(ROOT / "config.yaml").exercises["three-digits"].cases

    def test_none_lands_where_the_handout_is_silent(self, cases):
        assert 60 <= len(cases) <= 100
        assert [case.id for case in cases if len(case.key.answers) > 1] == []

    def test_only_giving_up_earns_nothing(self, cases):
        assert not any(case.key.judge(b"No solution found.", WEIGHTS).share for case in cases)
