"""Sends the requests that a brisk marker's browser sends, and times each one."""

import contextlib
import html
import http.client
import itertools
import json
import random
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlencode, urlsplit

from benchmarks.term_under_way import ASSIGNMENT, LEVELS, REPORT, REPORT_PAGES, TICKS, sentence

PAGE, SAVE, PDF, OTHER = "Pages", "Saves", "PDFs", "Others"

# The pages' scripts use these two intervals.
_TYPING_SECONDS = 0.25
_PRESENCE_SECONDS = 5
_STUDENTS_BETWEEN_BREAKS = 3


@dataclass
class Form:
    """A form that saves itself, with the fields of the last save that the site acknowledged."""

    student: str
    item: str
    """The item that it marks, or "" for a comment."""
    action: str
    fields: dict[str, str] = field(default_factory=lambda: {"seen": ""})
    saves: int = 0


class Marker:
    """One person in one browser. Any answer that a real marker would notice as a fault raises."""

    def __init__(self, id: str, host: str, link: str, is_coordinator: bool) -> None:
        self.id, self.is_coordinator = id, is_coordinator
        self.times: dict[tuple[str, str], list[float]] = defaultdict(list)
        """The seconds that each request took, by its group and its kind."""
        self.forms: list[Form] = []
        self._host, self._chance = host, random.Random(id)
        self._connections: list[http.client.HTTPConnection] = []
        self._tags: dict[str, str] = {}
        self._cookie = ""
        headers, _ = self._send((OTHER, "signing in"), urlsplit(link).path)
        self._cookie = headers["Set-Cookie"].partition(";")[0]

    def work(self, seconds: float) -> None:
        """Mark one report after another, and look at the other pages after every few."""
        end = time.monotonic() + seconds
        time.sleep(self._chance.uniform(0, 5))
        following = f"/next?assignment={ASSIGNMENT}&item=report"
        for number in itertools.count(self._chance.randrange(_STUDENTS_BETWEEN_BREAKS)):
            if time.monotonic() > end:
                return
            if number % _STUDENTS_BETWEEN_BREAKS == 0:
                self._look_around()
            following = self._mark_next(following)

    def get(self, path: str) -> str:
        """Return a page, without timing it."""
        return self._send(None, path)[1]

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _mark_next(self, following: str) -> str:
        """Press Next and mark that student. Return the address that Next then has."""
        began = time.perf_counter()
        address = self._send((PAGE, "Next"), following)[0]["Location"]
        student = parse_qs(urlsplit(address).query)["id"][0]
        page = self._open("a submission", address)
        with self._reporting_in(page):
            pdf = self._send((PDF, "the list of pages"), _first(r'data-pdf="(.*?)"', page))[1]
            images = _all(r'<img src="(.*?)"', pdf)
            if len(images) != REPORT_PAGES:
                raise RuntimeError(f"The report of {student} was not shown:\n{pdf}")
            for number, image in enumerate(images, 1):
                self._send((PDF, "a page's image"), image)
                if number == 1:
                    self.times[PDF, "from Next to page 1"].append(time.perf_counter() - began)
                else:
                    self._pause(0.5)
            self._fill_in(student, page, pdf)
        return _first(r'href="(/next.*?)"', page)

    def _fill_in(self, student: str, page: str, pdf: str) -> None:
        report = Form(student, "report", _first(r'action="([^"]*item=report&[^"]*)" data-a', page))
        style = Form(student, "style", _first(r'action="([^"]*item=style&[^"]*)" data-a', page))
        pin = Form(student, "", _first(r'action="(/decide/comment.*?)"', pdf))
        self.forms += [report, style, pin]

        self._save("a tick", report, choice=f"level\t{self._chance.choice(LEVELS)}")
        self._pause(0.7)
        self._save("a tick", report, comment=self._chance.choice(TICKS))
        self._pause(0.7)
        self._type("typed words", report, "reason", seconds=2.5)
        self._pause(0.7)
        pinned_page = str(self._chance.randint(1, REPORT_PAGES))
        pin.fields.update(file=REPORT, page=pinned_page, x="35.5", y="60")
        self._type("a pinned comment", pin, "text", seconds=1.5)
        self._pause(0.7)
        self._save("a tick", style, choice="score\t2")
        self._pause(0.7)

    def _look_around(self) -> None:
        queue = self._open("the queue", "/")
        sort = self._chance.choice(["name", "mark", "status", "item:report"])
        visits = [
            ("a question", self._chance.choice(_all(r'href="(/question/.*?)"', queue))),
            ("the class", "/class"),
            ("the class, searched", f"/class?search=student+{self._chance.randrange(100)}"),
            ("the class, sorted", f"/class?sort={sort}&down=1"),
        ]
        if self.is_coordinator:
            for name in ("team", "extensions", "lecture", "term"):
                visits.append((f"the {name}", f"/{name}"))
        for kind, path in visits:
            self._pause(1)
            self._open(kind, path)
        self._pause(1)

    def _open(self, kind: str, path: str) -> str:
        """Load a page, and ask whether its styles and scripts have changed, as a browser does."""
        page = self._send((PAGE, kind), path)[1]
        for file in dict.fromkeys(_all(r'"(/static/.*?)"', page)):
            self._send((OTHER, "a style or script"), file)
        return page

    def _type(self, kind: str, form: Form, name: str, seconds: float) -> None:
        """Type for some time. As in the browser, a save waits for the one before it."""
        end, text = time.monotonic() + seconds, ""
        while (now := time.monotonic()) < end:
            text = f"{text} {sentence(self._chance, 1)}".strip()
            self._save(kind, form, **{name: text})
            time.sleep(max(0, now + _TYPING_SECONDS - time.monotonic()))

    def _save(self, kind: str, form: Form, **changes: str) -> None:
        form.saves += 1
        fields = form.fields | changes
        stamp = {"form": f"{form.student}-{form.item}", "number": form.saves}
        answer = json.loads(self._send((SAVE, kind), form.action, fields | stamp)[1])
        if answer["problem"] or answer["warning"]:
            raise RuntimeError(f"A save by {self.id} for {form.student} was not taken: {answer}")
        form.fields = fields | {"seen": answer["seen"]}

    @contextlib.contextmanager
    def _reporting_in(self, page: str) -> Iterator[None]:
        """Tell the site that a submission's page is open, until the block ends."""
        address = _first(r'data-presence="(.*?)"', page)
        fields = {"page": _first(r'data-page-name="(.*?)"', page)}
        has_closed = threading.Event()

        def report_in() -> None:
            while not has_closed.wait(_PRESENCE_SECONDS):
                self._send((OTHER, "presence"), address, fields)

        with ThreadPoolExecutor(1) as background:
            reports = background.submit(report_in)
            try:
                yield
            finally:
                has_closed.set()
        reports.result()
        self._send((OTHER, "presence"), address, fields | {"has_closed": "yes"})

    def _pause(self, seconds: float) -> None:
        # Equal pauses would keep the markers in step.
        time.sleep(seconds * self._chance.uniform(0.5, 1.5))

    def _send(
        self, kind: tuple[str, str] | None, path: str, form: dict | None = None
    ) -> tuple[http.client.HTTPMessage, str]:
        """Make one request on a connection that is kept open, and return its headers and text."""
        headers = {"Cookie": self._cookie}
        if path in self._tags:
            headers["If-None-Match"] = self._tags[path]
        if form:
            headers["Accept"] = "application/json"
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        try:
            connection = self._connections.pop()
        except IndexError:
            connection = http.client.HTTPConnection(self._host)
        began = time.perf_counter()
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        response = connection.getresponse()
        body = response.read()
        if kind:
            self.times[kind].append(time.perf_counter() - began)
        self._connections.append(connection)
        text = "" if response.headers.get_content_maintype() == "image" else body.decode()
        if response.status >= 400:
            raise RuntimeError(f"{path} failed with {response.status}:\n{text[-500:]}")
        if "ETag" in response.headers:
            self._tags[path] = response.headers["ETag"]
        return response.headers, text


def _all(pattern: str, page: str) -> list[str]:
    return [html.unescape(found) for found in re.findall(pattern, page)]


def _first(pattern: str, page: str) -> str:
    return _all(pattern, page)[0]
