import contextlib
import csv
import html
import http.client
import json
import os
import re
import shutil
import signal
import urllib.error
import urllib.parse
import urllib.request

import pytest
from click.testing import CliRunner

from grader.cli import main
from tests.assignments.three_digits.planted import planted
from tests.review import made_up_term
from tests.review.forking import start_grader
from tests.support import RIGHT_PYTHON, TWO_RUNS, write

CONFIG = """
assignments:
  three-digits:
    line_hints: false
    items:
      report:
        points: 6
        levels:
          Clear: {points: 6, text: It compares all six strategies.}
          Thin: 3
        comments:
          no-table: {points: -1, text: There is no table of results.}
      style: 2
"""
HOSTILE = "<img src=x onerror=alert(1)>"
ODD = "import sys\nif sys.argv[1] == 'A': print('018,007\\n018,555,556,557'); sys.exit()\n"
FILES = {
    "ada/ThreeDigits.py": RIGHT_PYTHON,
    "ada/report.pdf": b"%PDF-1.4\n%%EOF\n",
    "ada/notes.html": f"<script>alert(1)</script>{HOSTILE}",
    "ada/plot.svg": "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
    "bob/ThreeDigits.py": RIGHT_PYTHON.replace("LIMIT = 1000", "LIMIT = = 1000"),
    "cy/ThreeDigits.py": "import os, no_such_module\n" + RIGHT_PYTHON,
    "dee/solution.py": "import no_such_module as m\n" + planted("tie-order"),
    "eve/ThreeDigits.py": "print('trying 320,420 next')\n" + RIGHT_PYTHON,
    "fay/ThreeDigits.py": ODD + RIGHT_PYTHON,
    "gus/ThreeDigits.py": ODD + RIGHT_PYTHON,
    "ivy/v1/ThreeDigits.py": "print(1)",
    "ivy/v2/ThreeDigits.py": RIGHT_PYTHON,
    "jo/ThreeDigits.txt": "print(1)",
    f"{HOSTILE}/ThreeDigits.py": f"raise ValueError({HOSTILE!r})",
}
RUN = ("run", "submissions", "--sandbox", "bubblewrap")


@pytest.fixture(scope="session")
def marked_once(tmp_path_factory, bubblewrap):
    folder = write(
        tmp_path_factory.mktemp("class"), {"config.yaml": CONFIG, "testcases/a.yaml": TWO_RUNS}
    )
    write(folder / "submissions", FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert CliRunner().invoke(main, RUN, catch_exceptions=False).exit_code == 1
    return folder


@pytest.fixture
def course(marked_once, grader, tmp_path):
    """A copy of a class that has been marked once, in the working directory."""
    shutil.copytree(marked_once, tmp_path, dirs_exist_ok=True)
    return tmp_path


class Client:
    """Makes requests as a browser would, with the cookie of whoever has signed in."""

    def __init__(self, address, cookie=None):
        self.address, self.cookie = address, cookie

    def fetch(self, path="", form=None, **headers):
        """Return the status, the headers and the body, after any redirects."""
        data = None if form is None else urllib.parse.urlencode(form, doseq=True).encode()
        url = urllib.parse.urljoin(self.address, path)
        headers |= {"Cookie": self.cookie} if self.cookie else {}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(urllib.request.Request(url, data, headers))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read().decode(errors="replace")

    def page(self, path, id=None, **query):
        return html.unescape(self.fetch(f"{path}?{query_for(id, **query)}")[2])

    def seen(self, id, item):
        """Load a submission's page, and return the decisions that an item's form stands for."""
        page = self.page("submission", id)
        return re.search(rf'item={item}&about=.*\n.*name="seen" value="([^"]*)"', page)[1]

    def decide(self, what, id, form, **query):
        """Send a form from a page that has just been loaded, as a browser with no script does."""
        if what == "item" and "seen" not in form:
            form = {**form, "seen": self.seen(id, query["item"])}
        status, _, page = self.fetch(f"decide/{what}?{query_for(id, **query)}", form)
        return status, html.unescape(page)

    def autosave(self, what, id, form, **query):
        """Send a form as the page's script does, and return the status and the answer."""
        path = f"decide/{what}?{query_for(id, **query)}"
        status, _, body = self.fetch(path, form, Accept="application/json")
        return status, json.loads(body)


def query_for(id, **query):
    given = {"assignment": "three-digits", "id": id, **query}
    return urllib.parse.urlencode({name: value for name, value in given.items() if value})


class Server(Client):
    command = ("review", "--no-browser")

    def __init__(self, *options, folder=".", **variables):
        words = [*self.command, *options]
        self.process, self.output = start_grader(words, folder, os.environ | variables)
        for line in self.output:
            if found := re.search(r"http://\S+", line):
                super().__init__(found[0])
                return
        raise AssertionError("It printed no address.")

    def stop(self, how=signal.SIGTERM):
        if self.process.is_alive():
            os.kill(self.process.pid, how)
        self.process.join(30)
        assert not self.process.is_alive(), "The server did not stop."
        self.output.close()
        return self.process.exitcode


class CourseSite(Server):
    """`grader serve`, on a course whose people have been invited."""

    command = ("serve", "--port", "0")

    def link(self, id):
        with open("links.csv", encoding="utf-8-sig") as file:
            link = next(row["link"] for row in csv.DictReader(file) if row["id"] == id)
        return f"{self.address}sign-in/{link.rpartition('/')[2]}"

    def sign_in(self, id):
        url = urllib.parse.urlsplit(self.link(id))
        with contextlib.closing(http.client.HTTPConnection(url.netloc)) as connection:
            connection.request("GET", url.path)
            cookie = connection.getresponse().headers["Set-Cookie"]
        return Client(self.address, cookie.partition(";")[0])


@pytest.fixture
def serve(course):
    servers = []

    def serve(*options, **where):
        servers.append(Server(*options, **where))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop(signal.SIGKILL)


@pytest.fixture(scope="session")
def term_marked_once(tmp_path_factory, bubblewrap):
    folder = made_up_term.lay_out(tmp_path_factory.mktemp("term"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in made_up_term.RUNS:
            assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 1
        assert CliRunner().invoke(main, made_up_term.INVITE).exit_code == 0
    return folder


@pytest.fixture
def term(term_marked_once, grader, tmp_path):
    """A copy of a course with two marked assignments and a team, in the working directory."""
    shutil.copytree(term_marked_once, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def start_site(term):
    sites = []

    def start(*options):
        sites.append(CourseSite(*options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop(signal.SIGKILL)


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def open_page(browser):
    """Open an address in a new browser. No page may fetch from elsewhere, or log an error."""
    trouble, contexts = [], []

    def open_page(address, **options):
        contexts.append(context := browser.new_context(**options))
        page = context.new_page()
        page.set_default_timeout(20_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        origin = "/".join(address.split("/")[:3])
        page.on("request", lambda sent: sent.url.startswith(origin) or trouble.append(sent))
        page.goto(address)
        return page

    open_page.trouble = trouble
    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def follow(target):
    with target.page.expect_navigation():
        target.click()


def open_question(page, title):
    press(page, "q")
    follow(page.get_by_role("link", name=title))


def saved(part):
    """Wait until the form in this part of the page says that it has been saved."""
    part.locator("[data-state=good]").wait_for()
