"""Times an upload to an idle site, and then 300 uploads in the last minute before a deadline."""

import csv
import http.client
import io
import json
import re
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import click
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from benchmarks.serve import serving
from benchmarks.workload import GRADER, SAMPLES, mark, measure
from grader.record.folder import read_results

_STUDENTS = 300
_SECONDS_OF_THE_RUSH = 60
# Of every ten students, eight hand in a right program.
_PROGRAMS = ["python-right"] * 8 + ["python-digits-only", "python-crashes"]
_WORK = "/work/three-digits"


class Student:
    def __init__(self, host: str, link: str) -> None:
        self._host, self._cookie = host, ""
        self._cookie = self.ask(urlsplit(link).path)[0].headers["Set-Cookie"].partition(";")[0]

    def ask(self, path: str, body: bytes | None = None, **headers: str):
        """Return the response, its text and the seconds that it took."""
        connection, began = http.client.HTTPConnection(self._host), time.perf_counter()
        connection.request(
            "POST" if body else "GET", path, body, headers | {"Cookie": self._cookie}
        )
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        if response.status >= 400:
            raise RuntimeError(f"{path} gave {response.status}: {text[-300:]}")
        return response, text, time.perf_counter() - began

    def hand_in(self, sample: str, remark: str) -> tuple[str, str, float]:
        """Return the receipt's address and page, and the seconds until that had been loaded."""
        source = (SAMPLES / sample / "ThreeDigits.py").read_bytes() + f"# {remark}\n".encode()
        file = FileStorage(io.BytesIO(source), "ThreeDigits.py")
        boundary, body = encode_multipart({"files": file})
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        response, _, seconds = self.ask(f"{_WORK}/upload", body, **kind)
        _, page, more = self.ask(address := response.headers["Location"])
        return address, page, seconds + more

    def wait_for_results(self, address: str, times: list[float]) -> None:
        """Ask how the check is going, as often as the page's script does, and load the results."""
        for asked in range(100_000):
            _, text, seconds = self.ask(f"{address}/progress")
            times.append(seconds)
            if (state := json.loads(text))["stage"] != "waiting":
                break
            time.sleep(min(state["wait"], 200 * 2 ** min(asked, 10)) / 1000)
        times.append(self.ask(address)[2])


def rush(folder: Path, rounds: int) -> None:
    shutil.copytree(
        SAMPLES.parents[1] / "testcases/three-digits", folder / "testcases/three-digits"
    )
    ids = [f"s{number}" for number in range(_STUDENTS)]
    (folder / "people.csv").write_text("\n".join(["id,role", "ann,coordinator", *ids]))
    (folder / "config.yaml").touch()
    measure([GRADER, "invite", "--url", "http://127.0.0.1"], folder)
    with (folder / "links.csv").open(encoding="utf-8-sig") as file:
        links = {row["id"]: row["link"] for row in csv.DictReader(file)}

    with serving(folder) as host:
        students, staff = [Student(host, links[id]) for id in ids], Student(host, links["ann"])
        _time_an_idle_site(students[0], staff, rounds)
        on_the_site = _time_the_rush(folder, students, staff)
    marks = _marks_in(folder / "results")
    shutil.move(folder / "results", folder / "site's results")
    cost = mark(folder)
    by_the_command = cost.seconds + cost.hint_seconds
    ratio = on_the_site / by_the_command
    click.echo(f"  site {on_the_site:.0f} s / grader run {by_the_command:.0f} s = {ratio:.2f}")
    if len(marks) != _STUDENTS or marks != _marks_in(folder / "results"):
        raise RuntimeError("The site's marks are not those of `grader run`.")


def _time_an_idle_site(student: Student, staff: Student, rounds: int) -> None:
    times = []
    # The first upload waits for the image and the answer keys. A student can send six in a minute.
    for number in range(1 + min(rounds, 4)):
        began = time.perf_counter()
        student.wait_for_results(student.hand_in("python-right", f"idle {number}")[0], [])
        times.append(time.perf_counter() - began)
        _wait_until_marked(staff)
    click.echo(f"  Upload to result, on an idle site: {statistics.median(times[1:]):.2f} s")


def _time_the_rush(folder: Path, students: list[Student], staff: Student) -> float:
    """Return the seconds from the first upload until all of them have been marked in full."""
    lead = 5
    deadline = datetime.now(UTC) + timedelta(seconds=lead + _SECONDS_OF_THE_RUSH)
    config = f"assignments: {{three-digits: {{deadline: '{deadline:%Y-%m-%d %H:%M:%S} UTC'}}}}"
    (folder / "config.yaml").write_text(config)
    began, receipts, pages, results = time.perf_counter() + lead, [], [], []

    def take_part(number: int) -> bool:
        sent = began + number * (_SECONDS_OF_THE_RUSH - 0.5) / len(students)
        time.sleep(max(0, sent - time.perf_counter()))
        student, sample = students[number], _PROGRAMS[number % len(_PROGRAMS)]
        pages.append(student.ask(_WORK)[2])
        address, page, seconds = student.hand_in(sample, f"student {number}")
        receipts.append(seconds)
        if "On time" in page:
            student.wait_for_results(address, pages)
            results.append(time.perf_counter() - sent)
        return "On time" in page

    with ThreadPoolExecutor(len(students)) as threads:
        on_time = sum(threads.map(take_part, range(len(students))))
    checked = time.perf_counter() - began
    _wait_until_marked(staff)
    click.echo(f"  {on_time} of {len(students)} have a receipt that says that they were on time")
    for name, times in (("receipts", receipts), ("pages", pages), ("public results", results)):
        p95 = statistics.quantiles(times, n=20)[-1]
        click.echo(f"  95% of {len(times):,} {name} took under {p95:.2f} s")
    click.echo(f"  Everybody had their public results after {checked:.0f} s")
    return time.perf_counter() - began


def _wait_until_marked(staff: Student) -> None:
    while not re.search("No upload is waiting", staff.ask("/uploads")[1]):
        time.sleep(0.5)


def _marks_in(folder: Path) -> dict[str, object]:
    return {own.id: (own.status, own.score) for own in read_results(folder).submissions}
