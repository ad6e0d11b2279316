"""Matching submissions to the students in people.csv."""

import pytest

from grader.lms.matching import Roll, match_people
from grader.lms.names import Listed, Names
from grader.lms.people import Person
from grader.model.results import Member, Status, SubmissionResult

STUDENTS = (
    Person("ada", "Ada Ash", "ada@example.org", team="Team 7"),
    Person("ben", "Ben Bay", team="7"),
    Person("0429", "Cy Lee Cole", "cy@example.org", team="blue"),
    Person("di", "Di Wu", team="blue"),
    Person("di2", "Di Wu"),
)


def work(id, name=None, members=()):
    return SubmissionResult(id, "lab", Status.MARKED, None, 0, name=name, members=members)


def submissions(ids, in_teams=None):
    matching = match_people([work(id) for id in ids], Roll(STUDENTS, None, in_teams))
    found = {}
    for id, owners in matching.owners.items():
        for student in owners:
            found.setdefault(student.id, []).append(id)
    return {student: ids[0] for student, ids in found.items() if len(ids) == 1}


@pytest.mark.parametrize(
    ("download", "submission", "owners"),
    [
        (None, work("ADA"), ["ada"]),
        (None, work("429"), ["0429"]),
        (None, work("cy@example.org"), ["0429"]),
        (None, work("Ash, Ada"), ["ada"]),
        (None, work("eve"), []),
        ("Canvas", work("50001", "colecylee"), ["0429"]),
        ("Canvas", work("50002", "wudi"), []),
        # These ids are the course system's own, and equal a student's only by chance.
        ("Canvas", work("429", "ashada"), ["ada"]),
        ("Brightspace", work("429", "Eve Elm"), []),
        ("Moodle", work("429", "Ben Bay"), ["ben"]),
        # Blind marking stays blind.
        ("Moodle", work("429", "Participant"), []),
        ("Canvas", work("x7Kq2"), []),
        ("Gradescope", work("1+2", "A, B", (Member("1", "", "ada@example.org"),)), ["ada"]),
    ],
)
def test_whose_work_it_is(download, submission, owners):
    matching = match_people([submission], Roll(STUDENTS, download, in_teams=False))
    assert [own.id for own in matching.owners[submission.id]] == owners
    assert matching.strangers == ([] if owners else [submission.id])


def test_a_worksheet_tells_namesakes_apart():
    rows = [Listed("12", ("Participant 12", "Di Wu", "di2"))]
    matching = match_people([work("12", "Di Wu")], Roll(STUDENTS, "Moodle"), rows)
    assert [student.id for student in matching.owners["12"]] == ["di2"]


def test_a_teams_work_counts_for_each_member():
    assert submissions(["group-07", "di"]) == {
        **dict.fromkeys(["ada", "ben"], "group-07"),
        **dict.fromkeys(["0429", "di"], "di"),
    }


def test_teammates_who_each_hand_in_show_that_nobody_shares():
    assert submissions(["ada", "ben", "di"]) == {"ada": "ada", "ben": "ben", "di": "di"}


def test_the_course_can_say_whether_work_is_shared():
    assert submissions(["ada"], in_teams=False) == {"ada": "ada"}
    assert submissions(["ada", "ben", "di"], in_teams=True) == {"0429": "di", "di": "di"}


def test_every_name_in_people_means_the_submission():
    matching = match_people([work("50001", "ashada")], Roll(STUDENTS, "Canvas"))
    names = Names(matching.works, matching.with_other_names([Listed(None, ("ben",))]))
    for name in ("ada", "Ada Ash", "ada@example.org", "ben", "Team 7", "Ada Ash, Ben Bay (50001)"):
        assert names.find(name).id == "50001"
    assert names.find("Cy Lee Cole") is None
