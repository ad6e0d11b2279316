"""What a student may hand in, and what they are told of it."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from benchmarks.dask_cluster import Cluster, eventually
from tests.review.conftest import HOSTILE
from tests.review.students.conftest import (
    FAILS_THE_HIDDEN_CASE,
    RIGHT,
    WORK,
    configure,
    from_now,
)
from tests.support import RIGHT_PYTHON, TWO_RUNS, results, write, zipped

RUN = ("run", "submissions", "--sandbox", "bubblewrap")


def marks(folder="results"):
    return {id: (own["status"], own["score"]) for id, own in results(folder).items()}


def test_uploads_are_plain_files_that_give_the_sites_marks_and_survive_a_restore(
    open_site, grader, tmp_path, tmp_path_factory, monkeypatch
):
    configure(deadline=from_now(hours=-1))
    site = open_site()
    ada, ben, cy, dee = map(site.visitor, ("ada", "ben", "cy", "dee"))
    # No uploaded file can stand in for the facts about an upload.
    forged = json.dumps({"id": "ben", "time": "2000-01-01T00:00:00Z"})
    page = ada.results_of(
        {**RIGHT, "upload.json": forged, "../upload.json.": forged}, days_late="1"
    )
    assert hashlib.sha256(RIGHT_PYTHON.encode()).hexdigest() in page
    assert "1 day late" in page
    ben.results_of({"work.zip": zipped(FAILS_THE_HIDDEN_CASE)}, days_late="1")
    cy.results_of({"ThreeDigits.py": "print(1)"}, days_late="1")
    dee.results_of(days_late="1")
    assert (len(cy.attempts()), cy.attempts()) == (2, dee.attempts())
    assert ada.fetch(cy.attempts()[0])[0] == 404
    site.wait_until_marked()
    site.stop()
    expected = {"ada": ("marked", 1.9), "ben": ("marked", 0.95), "red": ("marked", 1.9)}
    assert marks() == expected
    assert results()["red"]["students"] == ["cy", "dee"]
    assert "to do" not in grader(*RUN).output.replace(" 0 to do", "")
    assert grader(*RUN, "--out", "afresh").exit_code == 0
    assert marks("afresh") == marks() == expected

    # A copy of the folder is a whole backup, even if it lacks the output folder.
    backup = tmp_path_factory.mktemp("backup") / "course"
    shutil.copytree(tmp_path, backup, ignore=shutil.ignore_patterns("results"))
    monkeypatch.chdir(backup)
    restored = open_site()
    restored.wait_until_marked()
    assert "1 of 1 public case passed" in restored.visitor("cy").read(WORK)
    assert marks() == expected


def test_programs_that_differ_only_on_a_hidden_case_get_the_same_pages(open_site):
    configure(line_hints=True)
    site = open_site()
    ada, ben, raj = map(site.visitor, ("ada", "ben", "raj"))
    # Both are wrong in public too, so that practice cases are chosen and a line is looked for.
    wrong = FAILS_THE_HIDDEN_CASE["ThreeDigits.py"].replace("LIMIT = 1000", "LIMIT = 2")
    ada.results_of({"ThreeDigits.py": wrong.replace("018", "019", 1) + "#"})
    ben.results_of({"ThreeDigits.py": wrong + "#"})
    ada.results_of(
        {"ThreeDigits.py": FAILS_THE_HIDDEN_CASE["ThreeDigits.py"].replace("018", "019")}
    )
    ben.results_of(FAILS_THE_HIDDEN_CASE)
    site.wait_until_marked()
    assert marks() == {"ada": ("marked", 2), "ben": ("marked", 1)}
    assert raj.decide("score", "ben", {"score": "0", "reason": "Copied"})[0] == 200

    def pages(student):
        paths = ["work", WORK, f"{WORK}/mark", *student.attempts()]
        text = "".join(map(student.read, paths))
        return re.sub(r"\d\d:\d\d(:\d\d)?|\d{20}|[0-9a-f]{64}|Ada Ash|Ben Birch|ada|ben", "", text)

    assert pages(ada) == pages(ben)
    assert "secret" not in pages(ada)


def test_a_late_upload_is_not_handed_in_until_its_cost_has_been_seen(open_site):
    configure("term: {late_days: 1}", deadline=from_now(days=-1, hours=-1))
    ada = open_site().visitor("ada")
    cost = "It is 2 days late. That uses 1 free late day. It will lose 5% of what it earns."
    assert cost in ada.read(WORK)

    # This form was shown before the deadline.
    _, question = ada.hand_in(days_late="0")
    assert (cost in ada.read(question), ada.attempts()) == (True, [])
    arrived = re.search(r"\d\d:\d\d:\d\d", ada.read(question))[0]
    time.sleep(1)
    assert f"{arrived} UTC</b>" in ada.fetch(question, {})[2]
    assert len(ada.attempts()) == 1
    assert "You have 0 of 1 free late day left" in ada.read("work")


def test_an_extension_reaches_a_student_and_their_team_before_they_hand_in(open_site):
    configure(deadline=from_now(days=-5))
    site = open_site()
    status, message = site.visitor("cy").hand_in()
    assert (status, "closed at" in message, "Nothing was handed in" in message) == (409, True, True)

    write(".", {"overrides.yaml": "three-digits: {dee: {extension: {days: 6, reason: Private}}}"})
    cy = site.visitor("cy")
    eventually(lambda: "with an extension" in cy.read(WORK))
    assert "On time" in cy.results_of()
    site.wait_until_marked()
    assert marks() == {"red": ("marked", 2)}
    assert ("with an extension" in cy.read(WORK), "Private" in cy.read(WORK)) == (True, False)
    assert site.visitor("ada").hand_in()[0] == 409


def test_nothing_of_an_assignment_is_shown_before_it_opens_except_to_the_staff(open_site):
    configure(opens=from_now(days=1))
    site = open_site()
    ada, raj = site.visitor("ada"), site.visitor("raj")
    assert "It opens" in ada.read("work")
    assert [ada.fetch(path)[0] for path in (WORK, f"{WORK}/kit")] == [404, 404]
    assert ada.hand_in()[0] == 404

    assert "The public cases" in raj.results_of()
    assert not Path("submissions").exists()


def test_the_limits_on_attempts_say_which_was_passed_and_spare_the_staff(open_site):
    configure(attempts={"per_day": 2})
    site = open_site()
    ada, raj = site.visitor("ada"), site.visitor("raj")
    assert [ada.hand_in()[0] for _ in range(2)] == [303, 303]
    status, message = ada.hand_in()
    assert (status, "2 attempts in 24 hours" in message) == (429, True)
    assert raj.hand_in(query="?student=ada", time="2001-02-03T04:05")[0] == 403
    _, receipt = site.visitor("ann").hand_in(query="?student=ada", time="2001-02-03T04:05")
    assert "Sat 2001-02-03 04:05:00 UTC" in raj.read(receipt)
    assert "ann, of the course's staff" in ada.read(ada.attempts()[0])

    configure(attempts={"total": 2})
    eventually(lambda: "2 attempts in all" in ada.read(WORK))
    configure()
    eventually(lambda: "data-upload" in ada.read(WORK))
    answers = [ada.hand_in() for _ in range(5)]
    assert [status for status, _ in answers] == [303] * 4 + [429]
    assert "6 attempts in a minute" in answers[-1][1]


def test_an_upload_that_cannot_be_taken_gets_a_reason_and_no_receipt(open_site):
    ada = open_site().visitor("ada")
    for files, status, words in (
        ({"large.bin": bytes(51 << 20)}, 413, "at most 50 MB"),
        ({f"{number}.py": "" for number in range(101)}, 413, "100 files"),
        ({}, 400, "No file arrived"),
        ([("a/x.py", "1"), ("b/X.py", "2")], 400, "Two files are called"),
        ({"..": "1"}, 400, "can't be used"),
        ({"x" * 300: "1"}, 400, "can't be used"),
    ):
        answer = ada.hand_in(files)
        assert (answer[0], words in answer[1]) == (status, True), words
    assert (ada.attempts(), list(Path().glob("submissions/**/*.*"))) == ([], [])


def test_a_name_may_have_any_kind_of_space_but_no_control_character(open_site):
    ada = open_site().visitor("ada")
    names = ["Screenshot at 1.02\u202fPM.png", "my\u3000notes.txt", "a\u200cb.txt"]
    page = ada.results_of(RIGHT | dict.fromkeys(names, "x"))
    assert "right in the only case" in page
    assert {path.name for path in Path().glob("submissions/**/files/*")} == {*RIGHT, *names}
    assert [ada.hand_in({name: "x"})[0] for name in ("a\x1bb.py", "a\u202eb.py")] == [400, 400]


def test_a_students_text_stays_text_and_their_files_are_only_downloads(open_site):
    ada = open_site().visitor("ada")
    name = f"{HOSTILE}.html"
    ada.results_of({"ThreeDigits.py": f"raise ValueError({HOSTILE!r})", name: "<script>1</script>"})
    (attempt,) = ada.attempts()
    assert (HOSTILE in ada.read(attempt), HOSTILE in ada.fetch(attempt)[2]) == (True, False)
    _, headers, _ = ada.fetch(f"{attempt}/file?name={urllib.request.quote(name)}")
    assert headers["Content-Disposition"].startswith("attachment")
    assert ada.fetch(f"{attempt}/file?name=../upload.json")[0] == 404


def test_an_attempt_with_no_program_does_not_take_the_place_of_one_that_has(open_site):
    ada = open_site().visitor("ada")
    ada.results_of()
    assert "because this one has no program" in ada.results_of({"report.pdf": "%PDF-1.4"})


def test_the_kit_has_only_its_own_assignment(open_site):
    other = 'assignment: eight-puzzle\ncases: [{name: a, start: "123456708", goal: "123456780"}]'
    write(".", {"testcases/b.yaml": other, "mine/ThreeDigits.py": RIGHT_PYTHON})
    site = open_site()
    connection = (ada := site.visitor("ada")).connect()
    connection.request("GET", f"/{WORK}/kit", headers={"Cookie": ada.cookie})
    Path("check.pyz").write_bytes(connection.getresponse().read())
    connection.close()
    assert b"eight_puzzle/judging" not in Path("check.pyz").read_bytes()
    checked = subprocess.run(
        [sys.executable, "check.pyz", "mine"], capture_output=True, check=False
    )
    assert b"1 of 1 case passed" in checked.stdout


def test_hanging_programs_delay_nobody_else(open_site):
    cases = TWO_RUNS.replace("algorithms: [D]", "algorithms: [B, D, I, G, A, H]")
    write(".", {"testcases/a.yaml": cases})
    configure("limits: {cpu_seconds: 600}")
    site = open_site()
    ada, ben, cy = map(site.visitor, ("ada", "ben", "cy"))
    hanging = [ada.hand_in({"ThreeDigits.py": f"while True: {n}"})[1] for n in range(4)]
    hanging.append(cy.hand_in({"ThreeDigits.py": "while True: pass"})[1])
    ben.results_of()
    assert "6 of 6 public cases passed" in ben.read(WORK)
    assert "data-progress" in ada.read(hanging[-2])


def test_a_cluster_runs_the_uploads(open_site, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        site = open_site("--scheduler", cluster.address)
        ada = site.visitor("ada")
        _, receipt = ada.hand_in()
        time.sleep(3)
        assert "data-progress" in ada.read(receipt)
        cluster.add_worker("one")
        ada.checked(receipt)
        site.wait_until_marked()
    assert marks() == {"ada": ("marked", 2)}


@pytest.mark.parametrize(
    ("damage", "words"),
    [("upload.json", "missing, damaged"), ("files/ThreeDigits.py", "has lost its file")],
)
def test_an_upload_that_was_restored_in_part_is_never_marked(open_site, grader, damage, words):
    site = open_site()
    site.visitor("ada").results_of()
    site.stop()
    next(Path().glob(f"submissions/*/_uploads/ada/*/{damage}")).unlink()
    refused = grader(*RUN)
    assert (refused.exit_code, words in refused.output) == (2, True)


def test_uploads_come_after_work_that_was_put_in_the_folder_by_hand(open_site, grader):
    write("submissions/three-digits", {f"{id}/ThreeDigits.py": "print(1)" for id in ("ada", "ben")})
    grader(*RUN)
    site = open_site()
    site.visitor("ada").results_of()
    site.wait_until_marked()
    site.stop()
    expected = {"ada": ("marked", 2), "ben": ("review", 0)}
    assert marks() == expected
    grader(*RUN, "--out", "afresh")
    assert marks("afresh") == expected


def test_the_site_marks_work_that_was_put_in_the_folder_by_hand_as_a_run_does(open_site, grader):
    write("submissions/three-digits/ada", RIGHT)
    site = open_site()
    site.visitor("ada").results_of({"report.pdf": "%PDF-1.4"})
    site.wait_until_marked()
    site.stop()
    grader(*RUN, "--out", "afresh")
    assert marks() == marks("afresh") == {"ada": ("review", 2)}


def test_an_assignment_that_came_from_a_course_system_takes_no_uploads(site):
    assert "not handed in on this site" in site.sign_in("ada").fetch(WORK)[2]
