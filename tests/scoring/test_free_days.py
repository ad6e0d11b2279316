"""Free late days in one mark, and the quick way of scoring a change to the hand marks."""

import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.term import Standing
from grader.model.results import DaysLeft, Status
from grader.scoring.free_days import days_spent
from grader.scoring.submissions import with_new_hand_marks
from tests.made_up_course import drive, printed, runnable_in

DEADLINE = datetime(2027, 3, 10, 12, tzinfo=UTC)
RIGHT, LOW, ZERO = ("one", "two"), ("one", "no"), ("no", "no")
UNSURE = DaysLeft(0, 2, "one has not been marked into this folder")


def late_work(folder, days, left, late="{}", items="{}", decisions=("{}",)):
    """Return Ada's program, handed in so many days late, when she has `left` free days."""
    settings = f"deadline: {DEADLINE:%Y-%m-%d %H:%M}, time_zone: UTC, late: {late}, items: {items}"
    runnable = runnable_in(folder, f"assignments: {{echo: {{{settings}}}}}", decisions=decisions)
    left = DaysLeft(left, left) if isinstance(left, int) else left
    course = replace(runnable.course, standing_of=lambda owner: Standing(days_left=left))
    time = None if days is None else DEADLINE + timedelta(days)
    return course.runnable(replace(runnable.submission, time=time, flagged_late=days is None))


def marked(runnable, outputs):
    return drive(runnable, lambda case: printed(outputs[case.id == "two"]))[0]


@pytest.mark.parametrize(
    ("days", "left", "late", "outputs", "score", "used"),
    [
        (2, 3, "{}", RIGHT, 100, 2),
        (3, 1, "{}", RIGHT, 90, 1),
        (2, 0, "{}", RIGHT, 90, 0),
        (0, 3, "{}", RIGHT, 100, 0),
        (2, None, "{}", RIGHT, 90, 0),
        # The cut-off stays where it is.
        (4, 9, "{}", RIGHT, 0, 0),
        # One day is too few to leave any mark, so it is kept.
        (3, 1, "{percent_a_day: 50}", RIGHT, 0, 0),
        (3, 2, "{percent_a_day: 50}", RIGHT, 50, 2),
        (3, 1, "{of: maximum}", LOW, 0, 0),
        (3, 2, "{of: maximum}", LOW, 5, 2),
    ],
)
def test_a_day_is_used_only_if_it_raises_the_mark(tmp_path, days, left, late, outputs, score, used):
    result = marked(late_work(tmp_path, days, left, late), outputs)
    assert (result.status, result.score, result.free_days) == (Status.MARKED, score, used)
    assert days_spent(result) == (used, used)


def test_an_unknown_balance_is_asked_about_only_if_it_matters(tmp_path):
    assert marked(late_work(tmp_path, 1, DaysLeft(1, 3, "why")), RIGHT).status is Status.MARKED
    result = marked(late_work(tmp_path, 3, UNSURE), RIGHT)
    (question,) = result.questions
    assert (result.score, question.points, days_spent(result)) == (85, 10, (0, 2))
    assert [option.decisions[0].fields["days"] for option in question.options] == ["0", "1", "2"]


def test_what_open_work_may_yet_spend(tmp_path):
    assert days_spent(marked(late_work(tmp_path, None, 3), RIGHT)) == (0, None)
    assert days_spent(marked(late_work(tmp_path, 2, 3), ZERO)) == (0, 2)
    # An item can only raise the mark, so the days are spent already.
    assert days_spent(marked(late_work(tmp_path, 2, 3, items="{report: 5}"), RIGHT)) == (2, 2)


ITEMS = "{report: 20, extra: {points: 5, bonus: true}}"
hand_marks = st.lists(
    st.sampled_from(
        [
            "items: {report: {score: 0, reason: Empty}}",
            "items: {report: {score: 7, reason: Short}, extra: {score: 5}}",
            "items: {report: {score: 20}, extra: {score: 0, reason: None}}",
            "comments: [{text: Good}]",
            "comments: [{text: Why, file: Echo.py, line: 1}]",
        ]
    ),
    max_size=2,
)
other_decisions = st.sampled_from(
    [
        "",
        "late: {days: 2, reason: The log}",
        "extension: {days: 1, reason: Ill}",
        "free_days: {days: 1, reason: On paper}",
        "review: {verdict: fail, reason: No work}",
        "cases: {two: {score: 3, reason: Close}}",
        "mark: {score: 50, reason: Agreed}",
        "repair: {edits: [{file: Echo.py, old: pass, new: '0'}], deduction: 100, reason: A typo}",
    ]
)
balances = st.sampled_from([None, 0, 1, 3, UNSURE])


@settings(max_examples=150)
@given(
    days=st.sampled_from([None, 0, 1, 2, 3, 4]),
    left=balances,
    new_left=st.none() | balances,
    late=st.sampled_from(["{}", "{of: maximum}", "{percent_a_day: 50}"]),
    outputs=st.sampled_from([RIGHT, LOW, ZERO, ("one", "TWO"), ("one", "odd?")]),
    others=other_decisions,
    before=hand_marks,
    after=hand_marks,
)
def test_scoring_only_the_hand_marks_agrees_with_scoring_in_full(
    days, left, new_left, late, outputs, others, before, after
):
    def work(balance, marks):
        files = [f"{{{decision}}}" for decision in (others, *marks)]
        return late_work(Path(folder), days, balance, late, ITEMS, files)

    with tempfile.TemporaryDirectory() as folder:
        earlier = marked(work(left, before), outputs)
        runnable = work(left if new_left is None else new_left, after)
    quick = with_new_hand_marks(earlier, runnable.submission, runnable.course)
    # Comparing results leaves out some fields, such as the questions.
    assert quick is None or repr(quick) == repr(marked(runnable, outputs))


def test_marking_an_item_of_late_work_needs_no_runs(tmp_path):
    earlier = marked(late_work(tmp_path, 3, 1, items="{report: 20}"), RIGHT)
    decisions = ["{items: {report: {score: 20}}}"]
    runnable = late_work(tmp_path, 3, 1, items="{report: 20}", decisions=decisions)
    quick = with_new_hand_marks(earlier, runnable.submission, runnable.course)
    assert (quick.status, quick.score, quick.free_days) == (Status.MARKED, 108, 1)
