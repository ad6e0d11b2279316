"""A term through the command line: real names, teams, free late days and totals."""

import csv
import itertools
import json
import shutil
from pathlib import Path

import pytest

from grader.marking.marked_assignment import MarkedAssignment
from grader.record.folder import open_record
from grader.review.session import Session
from grader.runner.store import open_store
from tests.support import write

RIGHT = "print(2 * int(input()))"
DUE = {"one": 10, "two": 20}
CONFIG = """\
term: {weights: {one: 40, two: 60}, late_days: 3}
assignments:
  two: &usual
    {main: main, reference: twice.py, deadline: 2027-03-20 23:59, time_zone: UTC, try_edits: false,
     line_hints: false, late: {percent_a_day: 10, most_days: 4}}
  one: {<<: *usual, deadline: 2027-03-10 23:59}
"""
PEOPLE = """\
id,name,email,role,team
ada,Ada Ash,ada@example.org,,
ben,Ben Bay,ben@example.org,,
cy,Cy Cole,cy@example.org,,
raj,Raj Roy,raj@example.org,marker,
"""
IN_TEAMS = PEOPLE.replace("ada@example.org,,", "ada@example.org,,red").replace(
    "ben@example.org,,", "ben@example.org,,red"
)


@pytest.fixture
def mark(grader, bubblewrap):
    """Lay out a course with two assignments, and return a function that marks one of them."""
    write(".", {"config.yaml": CONFIG, "people.csv": PEOPLE, "twice.py": RIGHT})
    for name, number in itertools.product(DUE, range(1, 11)):
        write(f"testcases/{name}", {f"{number}.in": str(number)})

    def mark(name, **days_late):
        if days_late:
            times = [f"{id},2027-03-{DUE[name] + days} 12:00" for id, days in days_late.items()]
            write(".", {f"{name}.csv": "\n".join(["id,submitted_at", *times])})
            write(f"submissions/{name}", {f"{id}/main.py": RIGHT for id in days_late})
        options = ["--assignment", name, "--times", f"{name}.csv", "--sandbox", "bubblewrap"]
        return grader("run", f"submissions/{name}", *options)

    return mark


def result(name, id):
    submissions = json.loads(Path("results/results.json").read_text())["submissions"]
    return next(own for own in submissions if (own["assignment"], own["id"]) == (name, id))


def outcome(name, id):
    own = result(name, id)
    return own["status"], own["score"], own.get("free_days", 0)


def totals(grader, status=0):
    done = grader("term", "--out", "term.csv")
    assert done.exit_code == status, done.output
    with Path("term.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row[0]: row[1:] for row in csv.reader(file)}


def runs_so_far():
    with open_store(Path("results")) as store:
        return store.runs_so_far()


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
def test_days_are_spent_by_deadline_whatever_was_marked_first(mark, grader, order):
    late = {"one": {"ada": 2, "ben": 5}, "two": {"ada": 3, "ben": 3}}
    for name in order:
        done = mark(name, **late[name])
    assert done.exit_code == 0
    assert totals(grader) == {
        "id": ["one", "two", "late_days_used", "total_percent"],
        "ada": ["10", "8", "3", "88"],
        # His first work came after the cut-off, which free days don't move.
        "ben": ["0", "10", "3", "60"],
        "cy": ["0", "0", "0", "0"],
    }
    page = Path("results/feedback/two/ada.html").read_text()
    assert "It used 1 free late day, so it counts as 2 days late." in page
    assert "Ada Ash" in page

    options = ["--assignment", "two", "--column", "two", "--out", "filled.csv"]
    write(".", {"b.csv": "id\nada\nben\n"})
    assert grader("gradebook", "b.csv", *options).exit_code == 0
    assert Path("filled.csv").read_text().split() == ["id,two", "ada,8", "ben,10"]


def test_one_run_of_both_assignments_gives_the_same_marks(mark, grader):
    write("submissions", {"one/ada/main.py": RIGHT, "two/ada/main.py": RIGHT})
    late = "{ada: {late: {days: 2, reason: By email}}}"
    write(".", {"overrides.yaml": f"one: {late}\ntwo: {late}"})
    assert grader("run", "submissions", "--sandbox", "bubblewrap").exit_code == 0
    assert [outcome(name, "ada") for name in DUE] == [("marked", 10, 2), ("marked", 9, 1)]


def test_a_balance_that_is_not_known_is_asked_about(mark, grader):
    assert mark("two", ada=2, ben=0).exit_code == 1
    assert outcome("two", "ada") == ("review", 8, 0)
    assert outcome("two", "ben") == ("marked", 10, 0)
    assert "one has not been marked into this folder" in grader("show", "ada").output

    write(".", {"overrides.yaml": "two: {Ada Ash: {free_days: {days: 1, reason: On paper}}}"})
    assert mark("two").exit_code == 0
    assert outcome("two", "ada") == ("marked", 9, 1)
    assert totals(grader, status=1)["ben"] == ["", "10", "", ""]


def test_missing_times_leave_a_later_balance_open(mark, grader):
    write("submissions/one", {"ada/main.py": RIGHT})
    again = ["run", "submissions/one", "--assignment", "one", "--sandbox", "bubblewrap"]
    grader(*again)
    mark("two", ada=1)
    assert outcome("two", "ada") == ("review", 9, 0)

    answer = "{answers: {question: no-times, verdict: pass, reason: Checked}}"
    write(".", {"overrides.yaml": f"one: {{whole assignment: {answer}}}"})
    assert grader(*again).exit_code == 0
    assert outcome("two", "ada") == ("marked", 10, 1)


@pytest.mark.parametrize(
    "decision", ["extension: {days: 3, reason: Ill}", "mark: {score: 10, reason: Waived}"]
)
def test_a_decision_gives_the_days_back(mark, grader, decision):
    mark("one", ada=3, ben=0)
    mark("two", ada=2, ben=0)
    assert outcome("two", "ada") == ("marked", 8, 0)
    runs = runs_so_far()

    write(".", {"overrides.yaml": f"one: {{ada@example.org: {{{decision}}}}}"})
    rows = totals(grader, status=1)
    assert (rows["ada"], rows["ben"][-1]) == (["", "", "", ""], "100")
    refused = grader("gradebook", "people.csv", "--assignment", "two", "--out", "filled.csv")
    assert "The free late days in two depend on one." in refused.output

    # It is enough to mark the later assignment, although the decision is about the earlier one.
    mark("two")
    assert totals(grader)["ada"] == ["10", "10", "2", "100"]
    assert runs_so_far() == runs


def test_scoring_an_earlier_assignment_outdates_only_those_whom_it_affects(mark):
    mark("one", ada=3, ben=3, cy=1)
    mark("two", ada=2, ben=0, cy=1)
    ill = "{extension: {days: 3, reason: Ill}}"
    write(".", {"overrides.yaml": f"one: {{ada: {ill}, ben: {ill}, cy: {ill}}}"})
    with open_record(Path("results")) as record, open_store(Path("results")) as store:
        scored = []
        for name in DUE:
            marked = MarkedAssignment(name, record)
            outdated = record.outdated(name, marked.marking.sources)
            for id, inputs in outdated.items():
                record.save_result(marked.mark(id, inputs, marked.course, store, ()))
            assert not record.outdated(name, marked.marking.sources)
            scored.append(list(outdated))
        assert scored == [["ada", "ben", "cy"], ["ada"]]
        assert record.result(("two", "ada")).score == 10


def test_the_web_app_follows_an_extension_and_a_new_name(mark, grader):
    mark("one", ada=3)
    mark("two", ada=2)
    with open_record(Path("results")) as record:
        session = Session(record)
        write(".", {"people.csv": PEOPLE.replace("Ada Ash", "Ada Oak")})
        write(".", {"overrides.yaml": "one: {Ada Oak: {extension: {days: 3, reason: Ill}}}"})
        session.refresh()
        session.catch_up()
        later = session.results["two", "ada"]
    assert (later.title, later.score, later.free_days) == ("Ada Oak (ada)", 10, 2)
    assert totals(grader)["ada"] == ["10", "10", "2", "100"]


def test_a_confirmed_zero_takes_no_days(mark):
    mark("one", ada=3)
    write("submissions/one", {"ada/main.py": "print('no')"})
    shutil.rmtree("results")
    mark("one")
    mark("two", ada=3)
    assert outcome("two", "ada") == ("review", 7, 0)

    write(".", {"overrides.yaml": "one: {ada: {review: {verdict: fail, reason: No work}}}"})
    mark("one")
    assert [outcome(name, "ada") for name in DUE] == [("marked", 0, 0), ("marked", 10, 3)]


def test_a_team_uses_the_days_that_all_its_members_have(mark, grader):
    write(".", {"people.csv": IN_TEAMS})
    mark("one", ada=2, ben=0)
    mark("two", red=2)
    assert result("two", "red")["name"] == "Ada Ash, Ben Bay"
    rows = totals(grader)
    assert (rows["ada"], rows["ben"]) == (["10", "9", "3", "94"], ["10", "9", "1", "94"])

    write(".", {"overrides.yaml": "two: {Ben Bay: {extension: {days: 2, reason: Pneumonia}}}"})
    mark("two")
    assert outcome("two", "red") == ("marked", 10, 0)
    assert "Pneumonia" not in Path("results/feedback/two/red.html").read_text()
    write(".", {"b.csv": "id\nada\nben\n"})
    grader("gradebook", "b.csv", "--assignment", "two", "--out", "filled.csv")
    assert Path("filled.csv").read_text().split() == ["id,two", "ada,10", "ben,10"]


def test_a_members_own_work_is_in_doubt_beside_the_teams_until_it_is_withdrawn(mark, grader):
    write(".", {"people.csv": IN_TEAMS})
    mark("one", red=2, ada=0)
    mark("two", red=2)
    assert outcome("two", "red") == ("marked", 9, 1)
    assert "Several submissions count" in grader("term", "--out", "term.csv").output

    write(".", {"overrides.yaml": "one: {ada: {withdraw: {reason: The team's counts}}}"})
    mark("one")
    assert totals(grader)["ada"] == ["10", "9", "3", "94"]


def test_similarity_shows_real_names(mark, grader):
    lines = [f"v{n} = [x * {n} for x in range({n}) if x % 3]\nprint(v{n})" for n in range(30)]
    write("submissions/one", {f"{id}/main.py": "\n".join(lines) for id in ("ada", "ben")})
    write("submissions/one", {f"{id}/main.py": RIGHT for id in ("cy", "di", "ed", "flo")})
    assert grader("similarity", "submissions/one", "--assignment", "one").exit_code == 0
    assert "Ada Ash (ada)" in Path("results/similarity.html").read_text()


def test_a_new_file_of_times_puts_a_later_balance_in_doubt(mark):
    mark("one", ada=0)
    write(".", {"one.csv": "id,submitted_at\nada,2027-03-13 12:00"})
    assert "one is out of date" in mark("two", ada=1).output
    assert outcome("two", "ada") == ("review", 9, 0)
    mark("one")
    assert outcome("two", "ada") == ("marked", 9, 0)


def test_a_change_to_people_reaches_every_report_without_a_run(mark, grader):
    mark("one", ada=0, ben=0)
    mark("two", ada=0, ben=0)
    runs = runs_so_far()
    write(".", {"people.csv": PEOPLE + "ann,Ann Orr,,coordinator,\n"})
    assert totals(grader)["ada"][-1] == "100"

    write(".", {"people.csv": PEOPLE.replace("Ada Ash", "Ada Oak")})
    assert "people.csv" in grader("term", "--out", "term.csv").output
    assert "one: 1 result had become outdated" in mark("two").output
    assert runs_so_far() == runs
    for report in ("marks.csv", "index.html", "feedback/one/ada.html", "feedback/two/ada.html"):
        assert "Ada Oak" in Path("results", report).read_text()
    assert "Ada Oak (ada)" in grader("show", "ada oak", "--assignment", "one").output


def test_a_file_of_times_can_use_a_name_from_people(mark):
    write("submissions/one", {"ada/main.py": RIGHT})
    write(".", {"one.csv": "id,submitted_at\nada@example.org,2027-03-11 12:00"})
    assert mark("one").exit_code == 0
    assert outcome("one", "ada") == ("marked", 10, 1)


@pytest.mark.parametrize("has_people", [True, False])
def test_a_student_whom_the_gradebook_excuses_is_not_given_0(mark, grader, has_people):
    said = []

    def export(gradebook):
        write(".", {"book.csv": gradebook})
        done = grader("gradebook", "book.csv", "--assignment", "two", "--out", "filled.csv")
        assert done.exit_code == 0, done.output
        said.append(" ".join(done.output.split()))
        return {id: row[-1] for id, row in totals(grader).items() if id != "id"}

    if not has_people:
        Path("people.csv").unlink()
    mark("one", ada=0, ben=0, cy=0)
    mark("two", ada=0)
    excused = {"ada": "100", "ben": "100", "cy": "40"}
    assert export("id,two\nada,\nben,EX\ncy,N/A") == excused
    assert totals(grader)["ben"][1] == "excused"

    # A file that lacks his row, or the assignment's column, says nothing about him.
    assert export("id,two\nada,") == export("id\nada\nben") == excused
    assert export("id,two\nada,\nben,")["ben"] == "40"
    assert ["excuses ben" in output for output in said] == [True, False, False, False]
    assert "does not excuse ben" in said[-1]


def test_term_never_replaces_a_file_of_the_markers(mark, grader):
    mark("one", ada=0)
    done = grader("term", "--out", "people.csv")
    assert (done.exit_code, Path("people.csv").read_text()) == (2, PEOPLE)


@pytest.mark.parametrize(("until", "status"), [("2999-01-01", 1), ("2020-01-01", 0)])
def test_a_student_whose_extension_has_not_ended_is_not_given_0(mark, grader, until, status):
    extension = f"two: {{Cy Cole: {{extension: {{until: {until}, reason: Illness}}}}}}"
    write(".", {"overrides.yaml": extension})
    mark("one", ada=0, ben=0, cy=0)
    mark("two", ada=0, ben=0)
    done = grader("term", "--out", "term.csv")
    assert (done.exit_code, "may yet hand in" in done.output) == (status, bool(status))
