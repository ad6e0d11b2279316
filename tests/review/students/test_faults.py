"""No receipt is given for work that was not kept, and no fault of ours costs a student anything."""

import contextlib
import http.client
import io
import os
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchmarks.dask_cluster import eventually
from grader.cli.options import find_files
from grader.lms import uploads
from grader.marking.public_check import PublicChecker
from grader.record.folder import open_record
from grader.review.access import People
from grader.review.session import Session
from grader.review.students import workshop
from grader.review.students.classroom import Classroom
from grader.review.students.turns import Turn, Turns
from grader.util.errors import GraderError
from tests.review.students.conftest import RIGHT, WORK, configure, form_with, from_now
from tests.support import RIGHT_PYTHON, results, sleeping_on_the_example

STUDENTS = ("ada", "ben", "cy")


def kept():
    return sorted(path.parent.name for path in Path().glob("submissions/*/*/*/[!.]*/upload.json"))


def test_a_server_that_is_killed_loses_nothing_that_has_a_receipt(open_site):
    site, receipts = open_site(), []
    slow = sleeping_on_the_example(1) + RIGHT_PYTHON

    def keep_handing_in(id, visitor):
        with contextlib.suppress(OSError, http.client.HTTPException):
            for number in range(6):
                files = {"ThreeDigits.py": f"{slow}# {number}", "data.bin": os.urandom(2 << 20)}
                receipts.append((id, visitor.hand_in(files)[1]))

    with ThreadPoolExecutor() as threads:
        for id in STUDENTS:
            threads.submit(keep_handing_in, id, site.visitor(id))
        eventually(lambda: len({id for id, _ in receipts}) == len(STUDENTS))
        site.stop(signal.SIGKILL)

    # Kill it again once it is running programs.
    site = open_site()
    eventually(lambda: Path("results/checks").exists())
    site.stop(signal.SIGKILL)

    site = open_site()
    for id, receipt in receipts:
        assert "The public cases" in site.visitor(id).checked(receipt)
    site.wait_until_marked()
    assert [own["score"] for own in results().values()] == [2, 2, 2]
    assert not list(Path().glob("submissions/**/.incoming-*"))


def test_a_connection_that_drops_half_way_leaves_nothing(open_site):
    configure(attempts={"total": 1})
    ada = open_site().visitor("ada")
    body, headers = form_with({**RIGHT, "data.bin": bytes(2 << 20)})
    connection = ada.connect()
    headers |= {"Cookie": ada.cookie, "Content-Length": str(len(body))}
    connection.request("POST", f"/{WORK}/upload", body[: len(body) // 2], headers)
    connection.close()
    assert (ada.hand_in()[0], len(kept())) == (303, 1)


def test_an_upload_is_timed_by_its_last_byte(open_site):
    configure(deadline=from_now(seconds=3600))
    ada = open_site().visitor("ada")
    body, headers = form_with(RIGHT)
    headers |= {"Cookie": ada.cookie, "Content-Length": str(len(body)), "Arrived-At": "1"}
    connection = ada.connect()
    connection.request("POST", f"/{WORK}/upload", body[:-5], headers)
    configure(deadline=from_now(seconds=1))
    eventually(lambda: "The deadline has passed" in ada.read(WORK))
    connection.send(body[-5:])
    assert "/late/" in connection.getresponse().headers["Location"]
    connection.close()


@pytest.fixture
def small_disk(empty_course):
    """Mount a disk of 4 MB in the course's folder, under the name that the test asks for."""
    mounted = []

    def mount(name):
        Path(name).mkdir()
        command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", name]
        if subprocess.run(command, check=False, capture_output=True).returncode:
            pytest.skip("Mounting a small disk needs root.")
        mounted.append(Path(name).resolve())
        return mounted[-1]

    yield mount
    for path in mounted:
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.mark.parametrize("name", ["submissions", "temporary"])
def test_a_full_disk_gives_a_refusal_and_no_receipt(small_disk, open_site, name):
    disk = small_disk(name)
    configure(attempts={"total": 1})
    ada = open_site(**({"TMPDIR": str(disk)} if name == "temporary" else {})).visitor("ada")
    (disk / "filler").write_bytes(bytes(3 << 20))
    files = {**RIGHT, "data.bin": bytes((1 << 20) + 100_000)}
    status, message = ada.hand_in(files)
    assert (status, "disk is full" in message) == (507, True)
    assert not list(Path().glob("submissions/*/*/*/*"))

    (disk / "filler").unlink()
    assert "The public cases" in ada.results_of(files)


class EngineSwitch:
    """Passes connections on to the Docker engine, until it is switched off."""

    def __init__(self, path):
        self.address, self.is_on, self._open = f"unix://{path}", True, []
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def switch_off(self):
        self.is_on = False
        for connection in self._open:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        real = os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://")
        while client := self._listener.accept()[0]:
            if not self.is_on:
                client.close()
                continue
            engine = socket.socket(socket.AF_UNIX)
            engine.connect(real)
            self._open += [client, engine]
            for ends in ((client, engine), (engine, client)):
                threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


def test_a_stopped_engine_delays_a_result_and_uses_up_no_attempt(
    open_site, docker, tmp_path_factory
):
    configure(attempts={"total": 2})
    engine = EngineSwitch(tmp_path_factory.mktemp("engine") / "docker.sock")
    site = open_site(sandbox="docker", DOCKER_HOST=engine.address)
    site.visitor("ada").results_of()
    site.wait_until_marked()

    engine.switch_off()
    _, receipt = site.visitor("ada").hand_in({"ThreeDigits.py": RIGHT_PYTHON + "#"})
    eventually(lambda: "no fault of yours" in site.visitor("ada").read(receipt))
    assert "are not all being run" in site.visitor("raj").read("uploads")

    # The site must also start, and take uploads, without its engine.
    site.stop()
    site = open_site(sandbox="docker", DOCKER_HOST=engine.address)
    assert site.visitor("ben").hand_in()[0] == 303
    engine.is_on = True
    ada = site.visitor("ada")
    ada.checked(receipt)
    assert "1 of 2 used" in ada.read(WORK)
    site.wait_until_marked()
    site.stop()
    assert [own["score"] for own in results().values()] == [2, 2]


def test_the_next_turn_goes_to_the_earliest_stage_and_then_to_whoever_has_had_least():
    taken, may_go_on = [], threading.Semaphore(0)

    def take(turn):
        taken.append(turn.work)
        turns.charge(turn, 1)
        may_go_on.acquire()
        return []

    turns = Turns(1, take)
    for work in ("eager 1", "eager 2"):
        turns.add(Turn("eager", work, 0))
    eventually(lambda: len(taken) == 2)
    for owner, work, stage in (("eager", "eager 3", 0), ("a", "hints", 1), ("b", "first", 0)):
        turns.add(Turn(owner, work, stage))
    for count in (3, 4, 5):
        may_go_on.release()
        eventually(lambda count=count: len(taken) >= count)
    may_go_on.release(2)
    turns.stop()
    assert taken[2:] == ["first", "eager 3", "hints"]


def test_an_attempt_that_can_never_be_run_does_not_hold_up_a_later_one(open_site):
    configure("languages: {matlab: {version: no-such-program, run: no-such-program}}")
    ada = open_site().visitor("ada")
    _, receipt = ada.hand_in({"ThreeDigits.m": "function ThreeDigits(a, b)\ndisp(1)\nend\n"})
    eventually(lambda: "can't run it just now" in ada.read(receipt))
    ada.results_of()
    eventually(lambda: Path("results/results.json").exists() and "ada" in results())
    assert results()["ada"]["score"] == 2


@pytest.fixture
def impatient_workshop(empty_course, monkeypatch):
    """Return a function that runs a workshop, which gives up quickly, until it has no more work."""
    monkeypatch.setattr(workshop, "_MAX_TRIES", 2)
    monkeypatch.setattr(workshop, "_MAX_SECONDS_BETWEEN_TRIES", 0)
    monkeypatch.setattr(workshop, "_MAX_SECONDS_BETWEEN_MARKINGS", 0)

    def work_through(files):
        folder = uploads.folder_of(empty_course / "submissions", "three-digits", "ada")
        receipt = uploads.Receipt(id="ada", time=datetime.now(UTC), by="ada")
        streams = {name: io.BytesIO(text.encode()) for name, text in files.items()}
        uploads.publish(uploads.write_draft(folder, receipt, streams))
        course = find_files(None, empty_course / "config.yaml")
        (out := empty_course / "results").mkdir()
        with open_record(out, may_create=True) as record:
            session, people = Session(record, is_for_a_site=True), People(empty_course)
            classroom = Classroom(course, session, people)
            shop = workshop.Workshop(classroom, session, "bubblewrap", None)
            with shop.running():
                eventually(lambda: shop.backlog("three-digits") == (0, 0))
            (attempt,) = classroom.seat(people.by_id()["ada"], "three-digits").attempts
            return classroom.checks.of(attempt)

    return work_through


def test_an_upload_that_can_never_be_run_goes_to_the_markers_in_the_end(impatient_workshop):
    configure("languages: {matlab: {version: no-such-program, run: no-such-program}}")
    check = impatient_workshop({"ThreeDigits.m": "function ThreeDigits(a, b)\ndisp(1)\nend\n"})
    assert check.had_our_fault
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("error", None)


def test_a_search_for_hints_that_always_fails_does_not_keep_work_unmarked(
    impatient_workshop, monkeypatch
):
    check_for_real = PublicChecker.check

    def fail_to_search(*arguments, with_hints):
        if with_hints:
            raise GraderError("The search failed.")
        return check_for_real(*arguments, with_hints=False)._replace(awaits_hints=True)

    monkeypatch.setattr(PublicChecker, "check", fail_to_search)
    check = impatient_workshop(RIGHT)
    assert (check.has_passed, check.awaits_hints, check.had_our_fault) == (True, False, False)
    assert results()["ada"]["score"] == 2
