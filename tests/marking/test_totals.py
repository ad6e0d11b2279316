"""The term's totals, from made-up results."""

from dataclasses import replace
from fractions import Fraction

import pytest

from grader.course.term import Term
from grader.lms.people import Person, Role
from grader.marking.term import render_term, term_table
from grader.model.questions import WHOLE_ASSIGNMENT, Kind, Question
from grader.model.results import Status, SubmissionResult
from grader.model.runs import Tools
from grader.record.record import Marking
from grader.record.sources import Sources

TERM = Term(("one", "two", "unused"), {"one": Fraction(40), "two": Fraction(60)})
MARKING = Marking(Sources("results"), Tools("", {}, {}))
MARKINGS = {"one": MARKING, "two": MARKING}
PEOPLE = {"ada": Person("ada"), "ben": Person("ben"), "raj": Person("raj", role=Role.MARKER)}
QUESTION = Question("late-flag", Kind.LATE, "Flagged as late")


def result(assignment, id, score, **others):
    usual = SubmissionResult(id, assignment, Status.MARKED, Fraction(score), Fraction(20))
    return replace(usual, **others)


ADA = [result("one", "ada", 10), result("two", "ada", 20)]


def totals(results=ADA, markings=MARKINGS, people=PEOPLE, outdated=None, **settings):
    """Return each student's total, or else the reasons that it is blank."""
    table = term_table(results, markings, people, replace(TERM, **settings), outdated)
    return {row.person.id: " ".join(row.reasons) or row.total for row in table.rows}


def test_no_work_earns_nothing_and_staff_have_no_row():
    assert totals([*ADA, result("one", "raj", 20)]) == {"ada": 80, "ben": 0}


def test_weights_are_shares_and_a_bonus_counts():
    results = [result("one", "ada", 24), result("two", "ada", 20)]
    assert totals(results, weights={"one": Fraction(1), "two": Fraction(3)})["ada"] == 105


def test_an_excused_assignment_is_left_out_of_the_total():
    assert totals(ADA[:1], excused={"two": ("Ada",)}) == {"ada": 50, "ben": 0}
    assert "excused from every" in totals(excused={"one": ("ben",), "two": ("ben",)})["ben"]
    assert "term.excused lists bem" in totals(excused={"two": ("bem",)})["ben"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"status": Status.REVIEW, "questions": (QUESTION,)}, "It needs a decision: Flagged as"),
        ({"status": Status.ERROR, "score": None}, "The grader failed"),
        ({"assignment": None}, "It is not clear which assignment"),
    ],
)
def test_an_unsettled_mark_holds_up_only_its_own_total(changes, reason):
    results = [replace(ADA[0], **changes), ADA[1]]
    assert totals(results)["ada"].startswith(f"one: {reason}")
    assert totals(results)["ben"] == 0
    assert totals(results, weights={"one": Fraction(0), "two": Fraction(1)})["ada"] == 100


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"markings": {"one": MARKING}}, "two: It has not been marked"),
        (
            {"markings": {**MARKINGS, "two": replace(MARKING, questions=(QUESTION,))}},
            "two: The whole assignment needs a decision",
        ),
        ({"outdated": {("one", WHOLE_ASSIGNMENT): "Run again."}}, "one: Run again."),
        ({"weights": {"one": Fraction(1)}}, "two: It has no weight"),
        ({"weights": dict.fromkeys(MARKINGS, Fraction(0))}, "Every weight"),
    ],
)
def test_what_holds_up_every_total(given, reason):
    assert [own.startswith(reason) for own in totals(**given).values()] == [True, True]


def test_a_lone_assignment_needs_no_weight():
    assert totals(ADA[:1], {"one": MARKING}, weights={})["ada"] == 50


def test_work_that_matches_nobody_may_be_an_absent_students():
    found = totals([*ADA, result("one", "bem", 20)])
    assert found["ada"] == 80
    assert "The work handed in as bem matches nobody" in found["ben"]
    assert "not in people.csv" in found["bem"]


def test_a_student_with_two_submissions_gets_neither():
    team = result("one", "red", 20, students=("ada", "ben"))
    found = totals([*ADA, team])
    assert ("Several submissions" in found["ada"], found["ben"]) == (True, 40)


def test_a_teammates_work_that_was_not_shared_is_asked_about():
    people = {id: Person(id, team="red") for id in ("ada", "ben")}
    assert "Only a teammate" in totals(people=people)["ben"]
    assert totals(people=people, in_teams=dict.fromkeys(MARKINGS, False))["ben"] == 0


def test_the_marker_is_told_when_one_members_work_is_taken_for_the_teams():
    people = {id: Person(id, team="red") for id in ("ada", "ben")}
    shared = {"students": ("ada", "ben")}
    results = [result("one", "50001", 10, **shared), result("two", "red", 20, **shared)]
    (notice,) = term_table(results, MARKINGS, people, TERM).notices
    assert notice.startswith("one: the work of 50001 counts for a whole team.")


def test_without_people_the_ids_must_be_comparable():
    assert totals([*ADA, result("two", "ben", 20)], people={}) == {"ada": 80, "ben": 60}
    found = totals([result("one", "a1-ada", 20), result("two", "a2-ada", 20)], people={})
    assert "None of its ids appears in one" in found["a1-ada"]


def test_moodle_students_are_followed_by_name_since_their_numbers_change():
    markings = dict.fromkeys(MARKINGS, replace(MARKING, download="Moodle"))
    results = [result("one", "7", 10, name="Ada Ash"), result("two", "31", 20, name="Ada Ash")]
    assert totals(results, markings, people={}) == {"Ada Ash": 80}


def test_the_file_opens_safely_in_a_spreadsheet():
    people = {id: Person(id) for id in ("ada", "=1+1", "zoë;=2")}
    table = term_table(ADA, MARKINGS, people, replace(TERM, excused={"one": ("ada",)}))
    assert render_term(table).decode().splitlines() == [
        "\N{BYTE ORDER MARK}id,one,two,late_days_used,total_percent",
        '"ada","excused",20,0,100',
        '"\'=1+1",0,0,0,0',
        '"zoë;=2",0,0,0,0',
    ]
