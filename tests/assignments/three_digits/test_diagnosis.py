"""How the mistake behind a wrong answer to the 3-digit puzzle is named."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.api import Finding, Judgement, Verdict
from grader.assignments.three_digits.cases import task_of
from grader.assignments.three_digits.configurable_search import Search
from grader.assignments.three_digits.judging.first_difference import observe_expansions
from grader.assignments.three_digits.judging.slips import SOME_PATH, Slip, with_slips
from grader.assignments.three_digits.mistakes import all_mistakes_at, mistakes_at
from grader.assignments.three_digits.rules import Rules, Task, changes_in
from grader.scoring.causes import Investigation
from reference.three_digits import EXPANSION_LIMIT, solve
from tests.assignments.three_digits.diagnosing import causes, diagnosed, packaged, running
from tests.assignments.three_digits.planted import EDITS, SEEN, planted
from tests.assignments.three_digits.test_judge import case
from tests.reference.test_three_digits import puzzles
from tests.support import PROGRAMS, RIGHT_PYTHON

pytestmark = pytest.mark.slow

MISTAKES = all_mistakes_at(EXPANSION_LIMIT)
CODES = [mistake.code for mistake in MISTAKES]
# Every mistake that the cases must catch, and the first form of each code that is only diagnosed.
# Nothing here can crash, which `fails-at-duplicate` needs. test_buggy_programs.py covers it.
FORMS = [
    form
    for form, mistake in enumerate(MISTAKES)
    if mistake in mistakes_at(EXPANSION_LIMIT)
    or not (mistake.is_broad or mistake.code in {"fails-at-duplicate", *CODES[:form]})
]
# A line that is missing is reported as such, whatever lies behind it.
MISSING = {"missing-expansions", "missing-path", "no-answer"}
SWAPPED = "arguments-swapped"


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
    assert search.outcome().answer == (path, expanded)


@given(puzzles(), st.sampled_from("BDIGAH"), st.randoms(use_true_random=False), st.booleans())
def test_any_mistakes_can_be_searched_together(puzzle, letter, chance, is_guided):
    searches = [m.change for m in MISTAKES if letter in m.letters and isinstance(m.change, Rules)]
    rules = {}
    for change in chance.sample(searches, 4):
        rules |= changes_in(change)
    task = Task(letter, puzzle.start, puzzle.goal, tuple(puzzle.forbidden), 60)
    search = Search(Rules(**rules), task, solve(puzzle, letter, 60).expanded, is_guided=is_guided)
    search.stop_after_duplicates(500)
    assert search.outcome().expanded[:1] in [(puzzle.start,), ()]


def test_a_right_program_gets_no_cause_and_runs_no_practice():
    tried = []
    assert causes(running(RIGHT_PYTHON), tried=tried) == []
    assert tried == []


@pytest.mark.parametrize("code", EDITS)
def test_a_planted_mistake_gets_its_own_name_on_every_case(code):
    found = causes(running(planted(code)))
    assert codes(found) == codes(found, certain=True) == {code}


def making(*forms):
    """Return a function that gives the output of a program with these known mistakes."""

    def output_for(case):
        changes = [MISTAKES[form].change for form in forms if case.group in MISTAKES[form].letters]
        rules = {}
        for change in changes:
            rules |= changes_in(change) if isinstance(change, Rules) else {}
        searched = Search(Rules(**rules), task_of(case)).outcome() if rules else case.key.outcome
        slips = [change for change in changes if isinstance(change, Slip)]
        outcome = with_slips(searched, slips, case.key.trace)
        if outcome.path == SOME_PATH:
            outcome = outcome._replace(path=outcome.expanded[:3])
        return b"" if outcome.breaks_down else "\n".join(outcome.answer.lines()).encode()

    return output_for


@pytest.mark.parametrize("form", FORMS, ids=[MISTAKES[form].code for form in FORMS])
def test_every_known_mistake_is_confirmed_and_told_from_the_others(form):
    found = causes(making(form))
    assert codes(found) - MISSING == codes(found, certain=True) - MISSING == {MISTAKES[form].code}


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


def with_edits(*planted_codes):
    source = RIGHT_PYTHON
    for code in planted_codes:
        source = planted(code, source)
    return running(source)


@pytest.mark.parametrize(
    "together",
    [
        ("tie-order", "duplicates-not-rechecked", "limit-too-high"),
        ("child-order", "duplicates-by-digits", "ids-first-depth"),
        ("lost-leading-zeros", "stack-order", "last-forbidden-ignored", "limit-too-low"),
    ],
    ids="+".join,
)
def test_mistakes_that_interact_are_all_confirmed(together):
    found = diagnosed(with_edits(*together))
    failed = [own for own in found.judgements if own.findings]
    assert codes([own.cause for own in failed], certain=False) == set()
    assert {finding.code for own in failed for finding in own.findings} == set(together)


def test_a_case_names_only_the_mistakes_that_would_each_fail_it():
    together = ("tie-order", "duplicates-not-rechecked", "limit-too-high")
    found = diagnosed(with_edits(*together)).judgements
    for marked, judgement in zip(packaged().cases, found, strict=True):
        for finding in judgement.findings:
            assert with_edits(finding.code)(marked).strip() != right_output(marked), marked.id


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (
            "children[::-1] + fringe",
            "children[::-1] + fringe[::-1 if len(seen) % 3 else 1]",
            "tie-order",
        ),
        (SEEN, f"{SEEN[:-1]} and len(expanded) % 2:", "duplicate-expanded"),
        (SEEN, f"{SEEN[:-1]} or (state, 1) in seen:", "duplicates-too-many"),
        ("LIMIT = 1000", "LIMIT = 777", "limit-miscounted"),
    ],
)
def test_a_rule_that_is_broken_in_a_way_of_its_own_is_a_likely_cause(old, new, code):
    assert RIGHT_PYTHON.count(old) == 1
    found = causes(running(RIGHT_PYTHON.replace(old, new)))
    assert code in codes(found, certain=False)
    assert codes(found) <= {code, "unexplained"}


def test_the_kit_confirms_several_mistakes_without_a_search():
    together = ("tie-order", "duplicates-not-rechecked", "limit-too-high")
    kit = replace(packaged(), diagnosis=packaged().diagnosis.for_students())
    public = [case for case in kit.cases if not case.hidden]
    with mock.patch.object(Search, "outcome", side_effect=AssertionError):
        found = causes(with_edits(*together), public, kit)
    assert codes(found) == codes(found, certain=True) == set(together)


def test_a_lost_child_is_not_taken_for_a_mistake_that_it_mimics_on_tiny_puzzles():
    source = (PROGRAMS / "causes/stale-current-node/ThreeDigits.py").read_text()
    assert source.count("children(node) if distance") == 1
    source = source.replace("children(node) if distance", "children(node)[:-1] if distance")
    kit = replace(packaged(), diagnosis=packaged().diagnosis.for_students())
    public = [case for case in kit.cases if case.group == "H" and not case.hidden]
    assert codes(causes(running(source), public, kit)) <= {"unexplained"}


def test_two_mistakes_are_both_named():
    source = planted("tie-order").replace("LIMIT = 1000", "LIMIT = 1001")
    assert codes(causes(running(source)), certain=True) == {"tie-order", "limit-too-high"}


@pytest.mark.parametrize("printed", [b"", b"No solution found.\n\n", b"TODO: IDS\n"])
def test_a_strategy_that_was_never_written(printed):
    found = causes(lambda case: printed if case.group == "I" else right_output(case))
    assert codes(found) == codes(found, certain=True) == {"strategy-missing"}


@pytest.mark.parametrize(
    ("message", "error", "code"),
    [
        ("It crashed.", "NotImplementedError", "strategy-missing"),
        ("It crashed.", "java.lang.UnsupportedOperationException: TODO", "strategy-missing"),
        ("It crashed in NotImplemented.py.", "KeyError: 'I'", "crash"),
        ("It crashed.", "FileNotFoundError: [Errno 2] No such file or directory: 'B'", SWAPPED),
        ("It crashed.", "java.io.FileNotFoundException: B (No such file or directory)", SWAPPED),
        ("It crashed.", "FileNotFoundError: [Errno 2] No such file or directory: 'B.txt'", "crash"),
    ],
)
def test_a_crash_in_every_case_is_named_by_its_error_and_runs_no_practice(message, error, code):
    crash = Judgement(Verdict.CRASH, Fraction(0), (Finding("crash", message, subject=error),))
    judged = [(case, crash) for case in packaged().cases if case.group == "B"]
    investigation = Investigation(judged, (), packaged(), "BDIGAH")
    assert investigation.next_cases() == []
    assert {judgement.cause.code for _, judgement in investigation.conclude(judged)[0]} == {code}


def test_swapped_arguments_are_tried_if_the_program_hides_its_error():
    tried = []
    found = causes(lambda case: right_output(case) if case.only_tests else b"Oops", tried=tried)
    assert codes(found) == codes(found, certain=True) == {SWAPPED}
    assert len(tried) == 2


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
        ("B", "320,220,420,220,310", "unexplained", "same children (expansion 2)"),
        ("A", "320,310,210,330,220,110", "unexplained", "330 costs 5, but 220 costs only 3."),
        ("B", "320,220,420,330,321,210", "unexplained", "should expand 310 next"),
        ("B", "320,220,420,777", "unexplained", "777 is not in the fringe"),
        ("D", "320,220,120,110", "unexplained", "120 can't be a child of 220"),
        ("B", "320,220,420", "unexplained", "310 was still to be expanded"),
        ("D", "320,220,210,110,100", "past-the-goal", ""),
        ("B", "555,123,456", "unexplained", "it should be 320, not 555"),
    ],
)
def test_a_first_difference_brings_advice_only_if_it_proves_the_cause(letter, output, code, said):
    printed, alone = f"320,220,210,110\n{output}".encode(), replace(packaged(), practice=())
    (cause,) = causes(lambda case: printed, [case(letter)], alone)
    assert (cause.code, bool(cause.advice)) == (code, code != "unexplained")
    assert said in cause.message


@pytest.mark.parametrize(
    ("skipped", "said"),
    [("210", "was reached by changing a different digit"), ("320", "was the start")],
)
def test_a_node_that_is_skipped_for_its_digits_is_told_from_the_earlier_one(skipped, said):
    key = case("B", goal="999").key
    trace, right = key.trace, key.answers[0].expanded
    at = right.index(skipped, right.index(skipped) + 1)
    printed = (*right[:at], *(state for state in right[at:] if state != skipped))
    fact = observe_expansions(trace, right, printed, at, has_path=False).fact
    assert f"Your search skipped {skipped}." in fact
    assert said in fact
