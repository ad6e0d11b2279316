"""Pulls from and pushes to a stand-in for Canvas, over real connections."""

import csv
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from flask import Response, redirect, request

from grader.cli import main
from grader.lms import server
from tests.lms.remote.canvas import Canvas
from tests.lms.remote.conftest import CONFIG, HALF, RIGHT, TOKEN, words
from tests.support import results, write

LATE = "2026-12-19T11:00:00Z"


@pytest.fixture
def canvas(listen):
    canvas = Canvas(listen)
    canvas.hand_in("ada", {"sum.py": RIGHT})
    canvas.hand_in("ben", {"sum.py": HALF})
    canvas.hand_in("cy", {"sum-1.py": RIGHT}, LATE)
    return canvas


@pytest.fixture
def mark(canvas, grader, run):
    """Return a function that pulls the class and marks it."""

    def marked():
        assert (pulled := grader("pull", canvas.address)).exit_code == 0, pulled.output
        run()

    return marked


def typing(answers, *arguments):
    return CliRunner().invoke(main, arguments, input=answers, catch_exceptions=False)


def once(times, answer, method="GET", path=""):
    """Return a fault that gives `answer` to the first few requests that match."""
    left = [answer] * times
    return lambda: left and request.method == method and path in request.path and left.pop()


def all_that_is_stored():
    files = [path for path in Path().rglob("*") if path.is_file()]
    return b"".join(str(path).encode() + path.read_bytes() for path in files)


def test_a_class_goes_there_and_back(canvas, mark, grader):
    canvas.hand_in("dee", {"sum.py": RIGHT}, LATE, cached_due_date="2026-12-20T10:00:00Z")
    canvas.hand_in("eve", {"sum.py": RIGHT}, LATE, late_policy_status="none", seconds_late=0)
    canvas.enrol("fay")
    canvas.submissions["ada"]["submission_comments"].append({"id": 0, "comment": "Neat."})
    mark()
    assert results()["ada"]["name"] == "Ada Example"

    pushed = grader("push", "--yes")
    assert (pushed.exit_code, "Students will see these at once" in words(pushed)) == (0, True)
    assert canvas.marks() == {"ada": 20, "ben": 10, "cy": 16, "dee": 20, "eve": 20, "fay": None}
    assert canvas.comments("ada") == ["Neat.", "[Autograder: 2/2.]"]
    (page,) = canvas.submissions["ben"]["submission_comments"][0]["attachments"]
    assert canvas.files[page["id"]][1] == Path("results/feedback/sum/ben.html").read_bytes()
    assert len(canvas.store_requests) == 10
    assert TOKEN not in "".join(canvas.store_requests)
    assert TOKEN.encode() not in all_that_is_stored()


def test_a_second_pull_fetches_no_file_and_a_second_push_sends_nothing(canvas, mark, grader, run):
    mark()
    grader("push", "--yes")
    canvas.requests.clear()
    assert "0 new attempts" in words(grader("pull"))
    run()
    assert grader("push").exit_code == 0
    assert (canvas.sent(), [path for _, path in canvas.requests if "download" in path]) == ([], [])


def test_nothing_is_sent_until_the_marker_agrees(canvas, mark):
    canvas.assignment["post_manually"] = True
    mark()
    for answer in ("n\n", ""):
        refused = typing(answer, "push")
        assert (refused.exit_code, canvas.sent()) == (1, [])
    assert "Ben Example (ben): 10" in refused.output
    assert "won't see these until you post" in words(refused)
    assert typing("y\n", "push").exit_code == 0


def test_a_student_who_hands_in_again_is_left_until_that_is_marked(canvas, mark, grader):
    mark()
    first = {path: path.read_bytes() for path in Path("submissions").rglob("sum.py")}
    canvas.hand_in("ben", {"sum-2.py": RIGHT}, "2026-12-18T09:30:00Z")
    canvas.submissions["cy"]["cached_due_date"] = "2026-12-20T10:00:00Z"
    pushed = grader("push", "--yes")
    assert (pushed.exit_code, canvas.marks()) == (1, {"ada": 20, "ben": None, "cy": None})
    assert "Pull and mark again (2)" in words(pushed)

    grader("pull")
    assert "Run `grader run` again" in words(grader("push", "--yes"))
    mark()
    assert (grader("push", "--yes").exit_code, set(canvas.marks().values())) == (0, {20})
    assert all(path.read_bytes() == contents for path, contents in first.items())


def test_an_extension_that_is_pulled_but_not_marked_holds_the_mark_back(canvas, mark, grader):
    mark()
    canvas.submissions["cy"]["cached_due_date"] = "2026-12-20T10:00:00Z"
    grader("pull")
    assert (grader("push", "--yes").exit_code != 0, canvas.marks()["cy"]) == (True, None)


def test_a_mark_that_was_changed_there_stays_even_after_another_pull(canvas, mark, grader):
    mark()
    grader("push", "--yes")
    canvas.submissions["ben"]["entered_score"] = 13.0
    write(".", {"overrides.yaml": "sum: {ada: {mark: {score: 1.5, reason: Agreed}}}"})
    mark()
    pushed = grader("push", "--yes")
    assert (pushed.exit_code, canvas.marks()) == (1, {"ada": 15, "ben": 13, "cy": 16})
    assert "(ben): 13 there, and 10 here" in words(pushed)
    assert "(ada): 20 to 15" in words(pushed)


def test_a_zero_is_posted_only_once_it_is_confirmed(canvas, mark, grader, run):
    canvas.hand_in("dee", {"sum.py": "print(int(input().split()[0]) * 1000)"})
    mark()
    assert (grader("push", "--yes").exit_code, canvas.marks()["dee"]) == (1, None)
    write(".", {"overrides.yaml": "sum: {dee: {review: {verdict: fail, reason: It is wrong}}}"})
    run()
    assert (grader("push", "--yes").exit_code, canvas.marks()["dee"]) == (0, 0)


@pytest.mark.parametrize(("penalty", "expected"), [(None, 16), (False, 16), (True, 20)])
def test_the_late_penalty_is_applied_once(canvas, mark, grader, penalty, expected):
    canvas.penalty = penalty
    mark()
    assert (grader("push", "--yes").exit_code, canvas.marks()["cy"]) == (0, expected)


def test_a_penalty_that_is_unknown_or_disputed_stops_the_push(canvas, mark, grader):
    canvas.before.append(once(1, ("", 403), path="late_policy"))
    mark()
    assert "Does Canvas deduct for lateness too?" in words(grader("push", "--yes"))
    canvas.penalty = True
    write(".", {"config.yaml": CONFIG.replace("most_days: 3", "applied_by: grader")})
    mark()
    assert "has its late penalty turned on" in words(grader("push", "--yes"))
    assert canvas.sent() == []


def test_a_team_shares_one_mark_and_its_latest_due_date(canvas, mark, grader):
    canvas.assignment["group_category_id"] = 1
    canvas.hand_in("dee", {"sum.py": RIGHT}, LATE, team="Red")
    canvas.hand_in("eve", {"sum.py": RIGHT}, LATE, team="Red", cached_due_date=LATE)
    mark()
    assert grader("push", "--yes").exit_code == 0
    assert (results()["Red"]["score"], canvas.marks()["dee"], canvas.marks()["eve"]) == (2, 20, 20)
    assert canvas.comments("dee") == canvas.comments("eve") == ["[Autograder: 2/2.]"]


@pytest.mark.parametrize("is_moved", [False, True])
def test_an_excused_student_gets_no_mark_and_no_zero_in_the_term(
    canvas, mark, grader, monkeypatch, is_moved
):
    canvas.submissions["ben"]["excused"] = True
    canvas.enrol("dee", excused=True)
    write(".", {"people.csv": "id\nada\nben\ncy\ndee\n"})
    mark()
    if is_moved:
        monkeypatch.chdir(Path.cwd().rename(f"{Path.cwd()}-moved"))
    assert (grader("push", "--yes").exit_code, canvas.marks()["ben"]) == (0, None)
    grader("term", "--out", "term.csv")
    with Path("term.csv").open(encoding="utf-8-sig") as file:
        marks = [row["sum"] for row in csv.DictReader(file)]
    assert marks == ["2", "excused", "1.6", "excused"]


def test_blind_marking_stores_no_name_and_keeps_its_folders_afterwards(canvas, mark, grader):
    canvas.assignment["anonymize_students"] = True
    mark()
    pushed = grader("push", "--yes")
    assert canvas.marks() == {"ada": 20, "ben": 10, "cy": 16}
    assert b"Ben Example" not in all_that_is_stored() + pushed.output.encode()
    assert sorted(results()) == ["anon-qdac", "anon-qdb3", "anon-qdba"]
    assert '"user 501"' not in Path("submissions/sum/_uploads/source.json").read_text()

    canvas.assignment["anonymize_students"] = False
    mark()
    assert (len(results()), results()["anon-qdb3"]["name"]) == (3, "Ben Example")


def test_names_from_the_server_stay_inside_the_attempt(canvas, grader):
    names = ["../../../out.py", "/etc/out.py", "a\\..\\b\x1b.txt", "A", "a", "..", "x" * 999]
    canvas.hand_in("../dee", dict.fromkeys(names, "text") | {"upload.json": "{}"})
    assert grader("pull", canvas.address).exit_code == 0
    (attempt,) = Path("submissions/sum/_uploads").glob("*dee/2026*")
    assert len([path for path in (attempt / "files").rglob("*") if path.is_file()]) == 8
    assert all(attempt in path.parents for path in Path().rglob("out.py"))


@pytest.mark.parametrize(
    "answer", [("", 429, {"Retry-After": "0"}), ("403 (Rate Limit Exceeded)", 403), ("", 503)]
)
def test_a_passing_fault_is_waited_out(canvas, grader, answer):
    canvas.before += [once(2, answer, path="submissions"), once(1, answer, path="download")]
    assert "3 new attempts" in words(grader("pull", canvas.address))


def test_a_server_that_falls_silent_is_asked_again(canvas, grader, monkeypatch):
    monkeypatch.setattr(server, "_SECONDS_OF_SILENCE", 1)
    is_first = once(1, True)
    canvas.before.append(lambda: is_first() and time.sleep(2))
    assert grader("pull", canvas.address).exit_code == 0
    assert canvas.requests[0] == canvas.requests[1]


def test_half_a_file_is_never_kept_and_the_next_pull_gets_it(canvas, grader):
    canvas.before.append(once(1, RIGHT[:5], path="/files/100/"))
    pulled = grader("pull", canvas.address)
    assert (
        pulled.exit_code,
        "ada: 127.0.0.1 sent a file with the wrong size" in words(pulled),
    ) == (1, True)
    assert len(list(Path("submissions").rglob("sum.py"))) == 2
    assert "1 new attempt " in words(grader("pull"))


def test_a_lost_reply_gives_no_second_comment(canvas, mark, grader):
    mark()
    canvas.after.append(once(3, ("", 502), "PUT"))
    assert grader("push", "--yes").exit_code == 0
    assert [len(canvas.comments(id)) for id in canvas.submissions] == [1, 1, 1]


def test_an_interrupted_push_carries_on(canvas, mark, grader):
    mark()
    canvas.before.append(once(1, ("", 401, {"WWW-Authenticate": "Bearer"}), "PUT", "/501"))
    assert (grader("push", "--yes").exit_code, canvas.marks()["ben"]) == (2, None)
    assert grader("push", "--yes").exit_code == 0
    assert [len(canvas.comments(id)) for id in canvas.submissions] == [1, 1, 1]


def test_a_mark_that_is_taken_but_not_kept_is_reported(canvas, mark, grader):
    mark()
    canvas.before.append(once(1, ("{}", 200), "PUT", "/501"))
    pushed = grader("push", "--yes")
    assert (pushed.exit_code, "Did not arrive (1): Ben Example" in words(pushed)) == (1, True)


def test_the_token_follows_no_link_to_another_port(canvas, grader):
    elsewhere = f"{canvas.store}/100"
    canvas.before.append(once(1, redirect(elsewhere, 307), path="assignments"))
    assert grader("pull", canvas.address).exit_code == 2
    links = {"Link": f'<{elsewhere}>; rel="next"'}
    canvas.before.append(once(1, Response("[]", headers=links), path="submissions"))
    assert grader("pull", canvas.address).exit_code == 2
    assert (len(canvas.store_requests), TOKEN in "".join(canvas.store_requests)) == (2, False)


def test_the_token_can_be_typed_and_is_never_shown(canvas, monkeypatch):
    monkeypatch.delenv("GRADER_LMS_TOKEN")
    assert "There is no token" in typing("", "pull", canvas.address).output
    pulled = typing(f"{TOKEN}\n", "pull", f"{canvas.address}/edit?access_token={TOKEN}")
    assert pulled.exit_code == 0
    assert TOKEN.encode() not in all_that_is_stored() + pulled.output.encode()


def test_the_token_is_in_no_log(canvas):
    command = [sys.executable, "-m", "grader", "-v", "pull", canvas.address]
    pulled = subprocess.run(command, capture_output=True, text=True, check=True)
    assert TOKEN not in pulled.stdout + pulled.stderr


@pytest.mark.parametrize(
    ("address", "token", "fault", "message"),
    [
        ("{}", "stale", None, "does not accept the token, which may have expired."),
        ("{}", "two\nlines", None, "unusual character in it."),
        ("{}", TOKEN, ('{"status": "unauthorized"}', 401), "Use a teacher's token."),
        ("{}", TOKEN, "<html>Sign in</html>", "a web page instead of data. Check the address."),
        ("{}7", TOKEN, None, "Copy it from the assignment's page."),
        ("http://canvas.invalid/courses/3/assignments/12", TOKEN, None, "on the network."),
        ("https://canvas.invalid/courses/3", TOKEN, None, "https://HOST/courses/3/assignments/12."),
    ],
)
def test_each_refusal_is_one_clear_line(
    canvas, grader, monkeypatch, address, token, fault, message
):
    monkeypatch.setenv("GRADER_LMS_TOKEN", token)
    canvas.before.append(lambda: fault)
    refused = grader("pull", address.format(canvas.address))
    assert (refused.exit_code, refused.output.count("\n")) == (2, 1)
    assert refused.output.endswith(f"{message}\n")
    assert not Path("submissions").exists()


def test_work_that_was_not_pulled_can_not_be_pushed(grader, run):
    write(
        ".", {"submissions/ada/sum.py": RIGHT, "config.yaml": CONFIG.partition("    deadline")[0]}
    )
    run()
    assert "did not come from `grader pull`" in words(grader("push", "--yes"))


def test_a_student_who_changes_team_gets_no_mark_until_that_is_pulled(canvas, mark, grader):
    canvas.assignment["group_category_id"] = 1
    canvas.hand_in("dee", {"sum.py": RIGHT}, team="Red")
    canvas.hand_in("eve", {"sum.py": HALF}, team="Blue")
    canvas.hand_in("fay", {"sum.py": HALF}, team="Blue")
    mark()
    canvas.submissions["fay"]["group"] = canvas.submissions["dee"]["group"]
    assert (grader("push", "--yes").exit_code, canvas.marks()["fay"]) == (1, None)
    grader("pull")
    assert (grader("push", "--yes").exit_code != 0, canvas.marks()["fay"]) == (True, None)
    mark()
    assert (grader("push", "--yes").exit_code, canvas.marks()["eve"]) == (0, 10)
    assert canvas.marks()["fay"] == canvas.marks()["dee"]


def test_a_mark_that_was_changed_there_stays_when_the_student_hands_in_again(canvas, mark, grader):
    mark()
    grader("push", "--yes")
    canvas.submissions["ben"]["entered_score"] = 13.0
    canvas.hand_in("ben", {"sum.py": RIGHT}, "2027-01-01T09:00:00Z")
    mark()
    assert (grader("push", "--yes").exit_code, canvas.marks()["ben"]) == (1, 13)


def test_a_first_attempt_that_is_pulled_but_not_marked_fails_the_push(canvas, mark, grader):
    mark()
    canvas.hand_in("dee", {"notes.txt": "I ran out of time."})
    grader("pull")
    assert grader("push", "--yes").exit_code != 0
    mark()
    assert "No submission" not in words(grader("push", "--yes"))


def test_a_program_that_runs_with_no_sandbox_can_not_print_the_token(canvas, grader):
    canvas.hand_in(
        "dee", {"sum.py": "import os\nprint(os.environ.get('GRADER_LMS_TOKEN'), input())"}
    )
    grader("pull", canvas.address)
    grader("run", "submissions", "--sandbox", "none")
    assert "None 1 2" in Path("results/feedback/sum/dee.html").read_text().replace(
        "<mark>", ""
    ).replace("</mark>", "")
    assert TOKEN.encode() not in all_that_is_stored()
