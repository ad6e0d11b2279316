"""The marker's web app, on a class that has two items to mark."""

import contextlib
import http.client
import re
import subprocess
import time
import urllib.parse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.stored import fill_store, student_id
from benchmarks.workload import GRADER, mark

_CONFIG = (
    "assignments: {three-digits: {items: {style: 2, report: {points: 6, levels: {A: 6, B: 3}}}}}"
)


def time_review(folder: Path, students: int, rounds: int) -> dict[str, list[float]]:
    """Seconds for each kind of request. Half the class already has a decision in the file."""
    fill_store(folder, students)
    (folder / "config.yaml").write_text(_CONFIG)
    mark(folder)
    ids = [student_id(number) for number in range(students)]
    times = defaultdict(list)
    with _served(folder, "--share", "1/2") as address:
        key = _question(address, "Mark style")
        _request(address, f"question/{key}", {"answer": "score-2\t", "size": students // 2})
    with _served(folder) as address:
        key = _question(address, "Mark report")
        for id in ids[:: students // (8 * rounds)]:
            query = f"assignment=three-digits&id={id}"
            main = next((folder / "submissions").glob(f"*_{id}_*/ThreeDigits.*")).name
            for name, path, form in (
                ("queue", "", None),
                ("class", "class", None),
                ("question", f"question/{key}?first={ids.index(id)}", None),
                ("submission", f"submission?{query}", None),
                ("case", f"case?{query}&case=c0/B", None),
                ("stdout", f"stdout?{query}&case=c0/B", None),
                ("file", f"file?{query}&file={main}", None),
                ("editor", f"repair?{query}&file={main}", None),
                ("decision", f"decide/item?{query}&item=report", {"choice": "level\tB"}),
            ):
                began = time.perf_counter()
                _request(address, path, form)
                times[name].append(time.perf_counter() - began)
            # Long enough, now and then, for the class's reports to be written meanwhile.
            time.sleep(2.5 if len(times["queue"]) % 4 == 0 else 0)
    return times


@contextlib.contextmanager
def _served(folder: Path, *options: str) -> Iterator[str]:
    command = [GRADER, "review", "--no-browser", "--marker", "ann", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line.split()[1] for line in server.stdout if line.startswith("Open"))
        finally:
            server.terminate()
            server.wait()


def _question(address: str, title: str) -> str:
    return re.search(rf"question/(\w+)[^/]*{title}", _request(address, ""))[1]


def _request(address: str, path: str, form: dict | None = None) -> str:
    url = urllib.parse.urlsplit(address)
    with contextlib.closing(http.client.HTTPConnection(url.netloc)) as connection:
        body = form and urllib.parse.urlencode(form)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST" if form else "GET", url.path + path, body, headers)
        response = connection.getresponse()
        page = response.read().decode()
    if response.status >= 400:
        raise RuntimeError(f"{path} failed with {response.status}:\n{page[-500:]}")
    return page
