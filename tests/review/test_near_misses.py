"""The web app settles a kind of near miss for the whole assignment, with one answer."""

import html
import re
from pathlib import Path

import pytest

from tests.assignments.custom.test_commands import sum_course
from tests.assignments.custom.test_near_misses import ANSWER, CLASS, answer, marks
from tests.review.conftest import Server


@pytest.fixture
def start(run):
    servers = []

    def start():
        assert run().exit_code == 1
        servers.append(Server("--marker", "ann"))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def choose(server, topic, label):
    """Open the question on this topic, press the button with this label, and return the page."""
    key = server.fetch()[2].partition(topic)[0].rpartition("/question/")[2].partition('"')[0]
    page = server.fetch(f"question/{key}")[2]
    (value,) = re.findall(rf'value="([^"]*)"[^\n]*?{label}', page)
    size = re.search(r'name="size" value="(\d+)"', page)[1]
    return server.fetch(f"question/{key}", {"answer": html.unescape(value), "size": size})[2]


def test_one_answer_settles_everybody_and_can_be_undone(start, run):
    sum_course(CLASS, **{"ref.py": ANSWER})
    server = start()
    queue = server.fetch()[2]
    assert (queue.count("Does that matter?"), "bob, cy, dee" in queue) == (2, True)
    choose(server, "letter case", "It does not matter")
    assert [score for _, score in marks().values()] == [2, 2, 2, 0]
    server.fetch("undo", {"_": ""})
    assert marks()["bob"] == ("review", 0)

    choose(server, "letter case", "It does not matter")
    choose(server, "line breaks", "It does not matter")
    assert Path("overrides/ann.yaml").read_text().count("question:") == 2
    assert (run().exit_code, set(marks().values())) == (0, {("marked", 2)})


def test_an_answer_replaces_those_that_disagree(start):
    sum_course(CLASS, **{"ref.py": ANSWER})
    answer("overrides/one.yaml", case="pass")
    answer("overrides/two.yaml", case="fail")
    choose(start(), "letter case", "It does not matter")
    assert marks()["bob"] == ("marked", 2)


def test_an_answer_that_fails_the_reference_itself_is_not_kept(start):
    sum_course({"ada/Sum.py": ANSWER}, **{"ref.py": ANSWER, "testcases/sum/small.ans": "SUM: 3"})
    server = start()
    assert "would fail the reference itself" in choose(server, "letter case", "It matters")
    assert "letter case. Does that matter?" in server.fetch()[2]
