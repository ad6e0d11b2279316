from dataclasses import dataclass

import pytest

from grader.lms.ids import ID_TITLES, group_label
from grader.lms.roster import Roster
from grader.lms.sheet import columns_titled, read_sheet
from grader.model.results import Member
from grader.util.errors import SetupError


@dataclass(frozen=True)
class Work:
    id: str
    name: str | None = None
    members: tuple[Member, ...] = ()


@pytest.fixture
def match(tmp_path):
    def match(text, *works, groups=None, from_moodle=False, **options):
        """Returns the lines that each work is matched to. The header is line 1."""
        path = tmp_path / "roster.csv"
        path.write_text(text)
        sheet = read_sheet(path, lambda titles: "id" in titles, "ids")
        columns = columns_titled(ID_TITLES, sheet.titles)
        roster = Roster(sheet, sheet.body, columns, columns, "The hint", from_moodle, **options)
        works = [Work(work) if isinstance(work, str) else work for work in works]
        teams = roster.teams_of(groups, works) if groups else roster.own_teams(works)
        lines = {work.id: set() for work in works}
        for found in roster.matches(works, teams):
            lines[found.work.id].update(row.line for row in found.rows)
        return lines

    return match


@pytest.mark.parametrize(
    ("cell", "id"),
    [("429", "0429"), ("429.0", "0429"), ("'0429", "0429"), ("ADA", "ada"), ("Team 07", "group-7")],
)
def test_an_id_is_found_however_it_is_written(match, cell, id):
    assert match(f"id\nother\n{cell}", id, "absent") == {id: {3}, "absent": set()}


def test_an_exact_id_is_not_shared_with_a_similar_one(match):
    assert match("id\n429\n0429", "0429", "429") == {"0429": {3}, "429": {2}}
    assert match("id\n429", "0429", "429") == {"0429": set(), "429": {2}}


def test_similar_rows_are_one_persons_only_where_people_may_repeat(match):
    assert match("id\n429\n0429", "0429") == {"0429": {3}}
    assert match("id\n429\n0429", "0429", may_repeat_people=True) == {"0429": {2, 3}}


def test_the_column_with_most_matches_is_used(match):
    assert match("id,sid\n2,1\n9,2", "1", "2") == {"1": {2}, "2": {3}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,sid\n1,2\n2,1",
            "two columns, id and sid, which point to different students. The hint",
        ),
        ("id\n2", "any of the submissions' ids, such as 1. The hint"),
        ("id\n4.29E+11", "has rounded its ids"),
    ],
)
def test_an_unclear_roster_is_refused(match, text, message):
    with pytest.raises(SetupError, match=message):
        match(text, "1")


def test_a_prefix_that_most_ids_share_may_be_left_off(match):
    assert match("id\nal\nada", "lab1-ada", "lab1-al") == {"lab1-ada": {3}, "lab1-al": {2}}


def test_members_are_found_by_id_or_email(match):
    members = (Member("1", "", ""), Member("?", "", "b@example.org"))
    assert match("id\n1\n2\nb@example.org", Work("x", members=members)) == {"x": {2, 4}}


def test_a_group_gets_the_work_named_for_it_or_else_a_members(match):
    groups = {"7": [["a"], ["b"]], "red": [["c"], ["d"]]}
    assert match("id\na\nb\nc\nd", "Group-7", "d", groups=groups) == {
        "Group-7": {2, 3},
        "d": {4, 5},
    }


def test_a_students_number_is_not_a_groups(match):
    groups = {"1": [["2"], ["3"]], "2": [["1"], ["4"]]}
    assert match("id\n1\n2\n3\n4", "1", groups=groups) == {"1": {2, 5}}


def test_a_moodle_team_is_found_by_its_name_and_not_its_number(match):
    text = "id,group\nParticipant 11,Red\nParticipant 12,Blue\nParticipant 13,Red"
    assert match(text, Work("12", "Red"), from_moodle=True) == {"12": {2, 4}}


def test_another_assignments_moodle_worksheet_is_refused(match):
    text = "id,Full name\nParticipant 11,Ada Lee"
    assert match(text, Work("11", "LEE Ada"), from_moodle=True) == {"11": {2}}
    with pytest.raises(SetupError, match="the number of Ben Roy's folder"):
        match(text, Work("11", "Ben Roy"), from_moodle=True)


def test_group_labels():
    assert {group_label(name) for name in ("Group-7", "team 07", "7", "7.0")} == {"7"}
    assert len({group_label(name) for name in ("1.1", "11", "T1-12", "T11-2")}) == 4
    assert group_label("N/A") == ""
