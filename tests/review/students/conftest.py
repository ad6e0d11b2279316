"""A made-up course whose students hand in on the site."""

import html
import http.client
import io
import json
import re
import signal
import urllib.parse
from datetime import UTC, datetime, timedelta

import pytest
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from benchmarks.dask_cluster import eventually
from tests.review.conftest import Client, CourseSite
from tests.support import RIGHT_PYTHON, TWO_RUNS, write

PEOPLE = """\
id,name,email,role,team
ada,Ada Ash,ada@example.org,student,
ben,Ben Birch,ben@example.org,student,
cy,Cy Cedar,cy@example.org,student,red
dee,Dee Dale,dee@example.org,student,red
raj,Raj Roy,raj@example.org,marker,
ann,Ann Orr,ann@example.org,coordinator,
"""
WORK = "work/three-digits"
RIGHT = {"ThreeDigits.py": RIGHT_PYTHON}
# The hidden case is the only one that starts from 018.
FAILS_THE_HIDDEN_CASE = {
    "ThreeDigits.py": "import sys\nassert not open(sys.argv[2]).read().startswith('018\\n007')\n"
    + RIGHT_PYTHON
}


def from_now(**length):
    return f"{datetime.now(UTC) + timedelta(**length):%Y-%m-%d %H:%M:%S}"


def configure(rest="", **settings):
    """Write config.yaml, with these settings for the assignment."""
    own = {"time_zone": "UTC", "line_hints": False, **settings}
    write(".", {"config.yaml": f"assignments: {json.dumps({'three-digits': own})}\n{rest}"})


def form_with(files, **fields):
    """Return the body and the headers of an upload."""
    values = MultiDict(fields)
    for name, contents in files.items() if isinstance(files, dict) else files:
        contents = contents.encode() if isinstance(contents, str) else contents
        values.add("files", FileStorage(io.BytesIO(contents), name))
    boundary, body = encode_multipart(values)
    return body, {"Content-Type": f"multipart/form-data; boundary={boundary}"}


class Visitor(Client):
    """Somebody who has signed in, and uses the site as a browser with no script does."""

    def read(self, path):
        return html.unescape(self.fetch(path)[2])

    def connect(self):
        return http.client.HTTPConnection(urllib.parse.urlsplit(self.address).netloc, timeout=60)

    def hand_in(self, files=RIGHT, query="", **fields):
        """Return the status of an upload, and the address that it leads to or else its message."""
        body, headers = form_with(files, **fields)
        connection = self.connect()
        connection.request(
            "POST", f"/{WORK}/upload{query}", body, headers | {"Cookie": self.cookie}
        )
        with connection.getresponse() as response:
            answer = response.headers["Location"] or html.unescape(response.read().decode())
        connection.close()
        return response.status, answer

    def results_of(self, files=RIGHT, **fields):
        """Hand in, wait for the public results, and return their page."""
        status, address = self.hand_in(files, **fields)
        assert status == 303, address
        return self.checked(address)

    def checked(self, address):
        eventually(lambda: "data-progress" not in self.read(address))
        return self.read(address)

    def attempts(self):
        return re.findall(r'href="(/work/three-digits/attempt/\d+)', self.read(WORK))[::-1]


class StudentsSite(CourseSite):
    def visitor(self, id):
        return Visitor(self.address, self.sign_in(id).cookie)

    def wait_until_marked(self):
        ann = self.visitor("ann")
        eventually(lambda: "No upload is waiting" in ann.read("uploads"))


@pytest.fixture
def empty_course(grader, bubblewrap, tmp_path):
    """A course in the working directory that nobody has handed in to, and that was never run."""
    write(".", {"people.csv": PEOPLE, "testcases/a.yaml": TWO_RUNS})
    configure()
    assert grader("invite", "--url", "http://127.0.0.1:8000").exit_code == 0
    return tmp_path


@pytest.fixture
def open_site(empty_course):
    sites = []

    def start(*options, sandbox="bubblewrap", **more):
        sites.append(StudentsSite("--sandbox", sandbox, *options, **more))
        return sites[-1]

    yield start
    for site in sites:
        site.stop(signal.SIGKILL)
