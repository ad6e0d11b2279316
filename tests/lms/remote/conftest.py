"""A small course, and a way to serve a stand-in for a course system on loopback."""

import logging
import threading

import pytest
from werkzeug.serving import make_server

from grader.lms import server
from tests.support import write

TOKEN = "made-up-token-5f1c"
RIGHT = "print(sum(map(int, input().split())))\n"
HALF = "a, b = map(int, input().split())\nprint(abs(a) + abs(b))\n"
CONFIG = """\
assignments:
  sum:
    reference: sum.py
    main: sum
    line_hints: false
    deadline: 2026-12-18 10:00 UTC
    late: {percent_a_day: 10, most_days: 3}
"""
CASES = """\
assignment: sum
cases:
  - {name: plain, stdin: "1 2\\n"}
  - {name: negative, stdin: "5 -7\\n"}
"""


@pytest.fixture(autouse=True)
def course(grader, monkeypatch):
    write(".", {"config.yaml": CONFIG, "sum.py": RIGHT, "testcases/sum.yaml": CASES})
    monkeypatch.setenv("GRADER_LMS_TOKEN", TOKEN)
    monkeypatch.setattr(server, "_SECONDS_BEFORE_RETRIES", (0, 0))


@pytest.fixture
def listen(caplog):
    """Return a function that serves a WSGI application, and gives its address."""
    caplog.set_level(logging.ERROR, "werkzeug")
    servers = []

    def serve(application):
        servers.append(own := make_server("127.0.0.1", 0, application, threaded=True))
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{own.port}"

    yield serve
    for own in servers:
        own.shutdown()
        own.server_close()


def words(outcome):
    return " ".join(outcome.output.split())
