"""Pulls from and pushes to a local server that replays a real Moodle's replies."""

from pathlib import Path

import pytest

from tests.lms.remote.conftest import CONFIG, TOKEN, words
from tests.lms.remote.moodle import STUDENTS_TOKEN, Moodle
from tests.support import results, write

SUM, TEAMS, BLIND, PENALTY = 11, 13, 14, 15
USERS = dict(
    zip(
        map(str, range(4, 12)), ["ada", "ben", "cy", "dee", "eve", "fay", "gus", "hal"], strict=True
    )
)
MARKERS_COMMENT = '<p>Neat. See <a href="https://example.org/notes">the notes</a>.</p>'
CONFIRMED_ZERO = "sum: {dee@example.org: {review: {verdict: fail, reason: It is wrong}}}"


@pytest.fixture
def moodle(listen):
    return Moodle(listen)


def marks_sent(moodle):
    return {USERS[form["userid"]]: float(form["grade"]) for form, _ in moodle.saved}


def test_a_class_goes_there_and_back(moodle, grader, run):
    """Ben is late, Cy has an extension and Eve an override. Gus's second attempt was too late."""
    pulled = grader("pull", moodle.address(SUM))
    assert "7 new attempts" in words(pulled)
    assert "a draft or was reopened (1): fay@example.org" in words(pulled)
    run()
    assert results()["ada@example.org"]["name"] == "Ada Ash"
    assert grader("push", "--yes").exit_code == 1
    assert marks_sent(moodle) == {"ada": 20, "ben": 16, "cy": 20, "eve": 10, "gus": 10}

    form, files = next(own for own in moodle.saved if USERS[own[0]["userid"]] == "ada")
    comment = form["plugindata[assignfeedbackcomments_editor][text]"]
    assert comment == f"{MARKERS_COMMENT}<p>[Autograder: 2/2.]</p>"
    assert form["plugindata[assignfeedbackcomments_editor][format]"] == "1"
    assert files.pop("notes.txt") == b"A marker's own file.\n"
    (page,) = Path("results/feedback/sum").glob("ada*.html")
    assert list(files.values()) == [page.read_bytes()]

    moodle.saved.clear()
    moodle.paths.clear()
    write(".", {"overrides.yaml": CONFIRMED_ZERO})
    assert "0 new attempts" in words(grader("pull"))
    assert set(moodle.paths) == {"webservice/rest/server.php"}
    run()
    assert (grader("push", "--yes").exit_code, marks_sent(moodle)) == (0, {"dee": 0})
    assert (grader("push").exit_code, len(moodle.saved)) == (0, 1)


def test_one_members_extension_covers_the_team(moodle, grader, run):
    grader("pull", moodle.address(TEAMS))
    run()
    assert grader("push", "--yes").exit_code == 0
    assert sorted(results()) == ["Blue", "Red"]
    assert marks_sent(moodle) == {"ada": 20, "ben": 20, "cy": 10, "dee": 10}


def test_the_marker_says_whether_moodles_own_penalty_deducts(moodle, grader, run):
    grader("pull", moodle.address(PENALTY))
    run()
    assert "Does Moodle deduct for lateness too?" in words(grader("push", "--yes"))
    assert moodle.saved == []
    write(".", {"config.yaml": CONFIG.replace("most_days: 3", "applied_by: course-system")})
    run()
    assert (grader("push", "--yes").exit_code, marks_sent(moodle)) == (0, {"ben": 20})


@pytest.mark.parametrize(
    ("method", "attempts", "to_pass", "is_refused"),
    [
        ("automatic", -1, "0,00", True),
        ("untilpass", 3, "10,00", True),
        ("untilpass", 3, "0,00", False),
        ("untilpass", 1, "10,00", False),
    ],
)
def test_nothing_is_sent_if_a_mark_would_open_a_new_attempt(
    moodle, grader, run, method, attempts, to_pass, is_refused
):
    moodle.change_setting("attemptreopenmethod", method)
    moodle.change_setting("maxattempts", attempts)
    moodle.change_setting("gradepass", to_pass)
    grader("pull", moodle.address(TEAMS))
    run()
    pushed = grader("push", "--yes")
    assert (pushed.exit_code, len(moodle.saved)) == ((2, 0) if is_refused else (0, 4))
    assert ("Grant attempts" in words(pushed)) == is_refused


def test_blind_marking_shows_only_the_participants_numbers(moodle, grader, run):
    printed = grader("pull", moodle.address(BLIND)).output + run().output
    printed += grader("push", "--yes").output
    assert marks_sent(moodle) == {"ada": 20, "ben": 10}
    assert all(id.removeprefix("Participant ").isdigit() for id in results())
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    for secret in (b"Birch", b"ben@", TOKEN.encode()):
        assert secret not in stored + printed.encode()


@pytest.mark.parametrize(
    ("id", "token", "message"),
    [
        (SUM, "stale", "does not accept the token"),
        (SUM, STUDENTS_TOKEN, "Use a teacher's token"),
        (999, TOKEN, "no assignment at that address"),
    ],
)
def test_an_error_that_comes_as_a_success_is_explained(
    moodle, grader, monkeypatch, id, token, message
):
    monkeypatch.setenv("GRADER_LMS_TOKEN", token)
    refused = grader("pull", moodle.address(id))
    assert (refused.exit_code, refused.output.count("\n"), message in refused.output) == (
        2,
        1,
        True,
    )
