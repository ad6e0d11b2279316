"""Questions and their answers, on made-up runs."""

import json

import pytest

from grader.course.overrides import add_to_entry
from grader.model.questions import Proposal
from grader.util.errors import SetupError
from tests.made_up_course import drive, printed, runnable_in

CASES = "assignment: echo\ncases: [{name: one}, {name: two}, {name: three}]"
MARK = "{mark: {score: %s, reason: x%s}}"


@pytest.fixture
def score(tmp_path):
    """Score a program that prints these words. One that ends in ? raises a doubt of that name."""

    def score(words, *decisions):
        outputs = dict(zip(("one", "two", "three"), words.split(), strict=True))
        runnable = runnable_in(tmp_path, cases=CASES, decisions=decisions)
        result = drive(runnable, lambda case: printed(outputs[case.id]))[0]
        assert (result.status == "review") == bool(result.questions)
        return result

    return score


def asked(result):
    return [(question.code, *question.cases) for question in result.questions]


def choosing(question, name):
    """Return the entry that a marker would write to choose this option."""
    [option] = [option for option in question.options if option.name == name]
    entry = {}
    for key, part, fields in option.decisions:
        add_to_entry(entry, Proposal(key, part, {"reason": option.reason, **fields}))
    return json.dumps(entry)


def test_each_kind_of_doubt_is_a_question_with_its_own_answer(score):
    words = "blurred? blurred? torn?"
    blurred, torn = score(words).questions
    assert (blurred.cases, blurred.points, torn.cases) == (("one", "two"), 2, ("three",))
    half = score(words, choosing(blurred, "pass"))
    assert (half.score, asked(half)) == (2, [("torn", "three")])
    whole = score(words, choosing(blurred, "pass"), choosing(torn, "fail"))
    assert (whole.status, whole.score) == ("marked", 2)


def test_an_answer_covers_only_the_cases_that_it_was_asked_about(score):
    [question] = score("blurred? two three").questions
    later = score("blurred? blurred? three", choosing(question, "pass"))
    assert (later.score, asked(later)) == (2, [("blurred", "two")])


def test_an_answer_about_another_attempt_is_passed_over(score):
    answer = "{about: abcdef, answers: {question: blurred, verdict: pass, reason: x}}"
    assert asked(score("blurred? two three", answer)) == [("blurred", "one")]
    assert score("one two three", answer).status == "marked"


def test_failing_a_doubt_that_leaves_nothing_confirms_the_zero_too(score):
    [question] = score("blurred? no no").questions
    assert score("blurred? no no", choosing(question, "fail")).status == "marked"


def test_an_answer_about_a_doubt_does_not_confirm_a_zero_that_comes_later(score):
    [question] = score("blurred? two no").questions
    assert asked(score("blurred? no no", choosing(question, "fail"))) == [("unconfirmed-zero",)]


@pytest.mark.parametrize(("option", "mark"), [("keep", 1), ("drop", 3)])
def test_anybody_can_keep_or_drop_a_decision_about_another_attempt(score, option, mark):
    old = MARK % (1, ", about: abcdef")
    result = score("one two three", old)
    assert asked(result) == [("stale-override",)]
    settled = score("one two three", old, choosing(result.questions[0], option))
    assert (settled.status, settled.score) == ("marked", mark)


def test_a_decision_about_this_attempt_takes_the_place_of_one_about_another(score):
    attempt = score("one two three").attempt
    result = score(
        "one two three", MARK % (1, ", about: abcdef"), MARK % (2, f", about: '{attempt}'")
    )
    assert (result.status, result.score) == ("marked", 2)


@pytest.mark.parametrize(
    ("words", "first", "second", "marks"),
    [
        ("one two three", MARK % (1, ""), MARK % (2, ""), (1, 2)),
        (
            "blurred? two three",
            "{review: {verdict: pass, reason: x}}",
            "{answers: {question: blurred, verdict: fail, reason: y}}",
            (2, 3),
        ),
    ],
)
def test_markers_who_disagree_raise_a_question_that_either_side_can_win(
    score, words, first, second, marks
):
    [question] = score(words, first, second).questions
    assert question.code == "disagreement"
    takes = [choosing(question, option.name) for option in question.options]
    settled = [score(words, first, second, take) for take in takes]
    assert [(result.status, result.score) for result in settled] == [
        ("marked", own) for own in marks
    ]
    # Each marker chooses their own, on their own laptop, and the files are then merged.
    assert asked(score(words, first, second, *takes)) == [("disagreement",)]


def test_markers_who_agree_in_other_words_raise_none(score):
    assert score("one two three", MARK % (1, ""), MARK % ("1.0", "y")).status == "marked"


@pytest.mark.parametrize("field", ["about: yesterday", "about: 3fa", "replaces: [ann]"])
def test_a_name_that_can_be_no_attempt_or_decision_is_refused(score, field):
    with pytest.raises(SetupError, match=r"0\.yaml:1: .* from `grader show`"):
        score("one two three", MARK % (1, f", {field}"))


def test_old_decisions_that_disagree_can_only_be_removed(score):
    old = [MARK % (points, ", about: abcdef") for points in (1, 2)]
    [question] = score("one two three", *old).questions
    assert (question.code, [option.name for option in question.options]) == (
        "stale-override",
        ["drop"],
    )


def test_a_reason_about_a_hidden_case_is_not_repeated_for_the_zero(tmp_path):
    cases = "assignment: echo\ncases: [{name: one}, {name: two, hidden: true}]"
    review = "{review: {verdict: fail, reason: It should print two}}"
    runnable = runnable_in(tmp_path, cases=cases, decisions=[review])
    result = drive(runnable, lambda case: printed("blurred?" if case.hidden else "no"))[0]
    assert [finding.message for finding in result.findings] == ["The marker confirmed the zero."]
