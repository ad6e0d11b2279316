import html
import re
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

import pytest
from click.testing import CliRunner

from grader.cli import main
from tests.assignments.three_digits.planted import planted
from tests.support import RIGHT_PYTHON, TWO_RUNS, write

CONFIG = """
assignments:
  three-digits:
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


class Server:
    def __init__(self, *options, folder="."):
        command = [sys.executable, "-m", "grader", "review", "--no-browser", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder)
        for line in self.process.stdout:
            if found := re.search(r"http://\S+", line):
                self.address = found[0]
                return
        raise AssertionError("It printed no address.")

    def fetch(self, path="", form=None, **headers):
        """Returns the status, the headers and the body."""
        data = form and urllib.parse.urlencode(form, doseq=True).encode()
        url = urllib.parse.urljoin(self.address, path)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(urllib.request.Request(url, data, headers))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read().decode()

    def decide(self, what, id, form, **query):
        query = urllib.parse.urlencode({"assignment": "three-digits", "id": id, **query})
        status, _, page = self.fetch(f"decide/{what}?{query}", form)
        return status, html.unescape(page)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(30)


@pytest.fixture
def serve(course):
    servers = []

    def serve(*options, **where):
        servers.append(Server(*options, **where))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop(signal.SIGKILL)
