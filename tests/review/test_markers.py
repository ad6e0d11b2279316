"""Several markers, and several apps, share one class."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.review.conftest import CONFIG, RUN
from tests.support import codes, results, write

STYLE = "three-digits: {ada: {items: {style: {score: %s, reason: x}}}}"


def press(server, title, label):
    """Open the question with this title from the queue, and return a function that answers it."""
    key = server.fetch()[2].partition(title)[0].rpartition("/question/")[2].partition('"')[0]
    page = server.fetch(f"question/{key}")[2]
    value = html.unescape(re.findall(rf'value="([^"]*)"[^\n]*?{label}', page)[-1])
    size = re.search(r'name="size" value="(\d+)"', page)[1]
    return lambda: server.fetch(f"question/{key}", {"answer": value, "size": size})[0]


def test_saves_that_arrive_together_are_all_kept(serve):
    servers = [serve("--marker", "ann"), serve("--marker", "ann")]

    def comment(number):
        return servers[number % 2].decide("comment", "ada", {"text": f"note {number}"})[0]

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(comment, range(12))) == {200}
    assert Path("overrides/ann.yaml").read_text().count("note") == 12
    servers[0].fetch()
    assert len(results()["ada"]["comments"]) == 12


def test_a_disagreement_is_one_question_and_a_later_decision_replaces_both(serve, grader):
    write("overrides", {"ann.yaml": STYLE % 1, "raj.yaml": STYLE % 0})
    server = serve("--marker", "cy")
    assert server.fetch()[2].count("Markers disagree about style") == 1
    assert server.fetch("submission?assignment=three-digits&id=bob")[0] == 200
    server.decide("item", "ada", {"score": "0.5", "reason": "Between them."}, item="style")
    server.decide("item", "ada", {"score": "2"}, item="style")
    grader(*RUN)
    assert (results()["ada"]["items"][1]["score"], "disagreement" in codes(results()["ada"])) == (
        2,
        False,
    )


def test_another_markers_old_decision_can_be_kept(serve, grader):
    write("overrides", {"raj.yaml": STYLE % 1})
    grader(*RUN)
    write(".", {"submissions/ada/more.txt": "More."})
    grader(*RUN)
    server = serve("--marker", "ann")
    assert press(server, "Changed since", "Keep them")() == 200
    assert "Changed since" not in server.fetch()[2]
    grader(*RUN)
    assert (results()["ada"]["items"][1]["score"], "stale-override" in codes(results()["ada"])) == (
        1,
        False,
    )


def test_a_page_that_showed_an_earlier_attempt_decides_nothing(serve, grader):
    server = serve("--marker", "ann")
    confirm = press(server, "Zeros to confirm", "Confirm the zero")
    page = server.fetch("submission?assignment=three-digits&id=bob")[2]
    form = html.unescape(re.search(r'action="([^"]*decide/score[^"]*)"', page)[1])
    write("submissions", {"bob/ThreeDigits.py": "print('another')"})
    grader(*RUN)
    assert (confirm(), server.fetch(form, {"score": "0", "reason": "x"})[0]) == (400, 400)
    assert not Path("overrides/ann.yaml").exists()


def test_a_question_about_the_whole_assignment_is_answered_once(serve, grader):
    write(".", {"config.yaml": CONFIG + "    deadline: 2027-03-12 23:59\n    time_zone: UTC\n"})
    assert "but no times" in grader(*RUN).output
    assert press(serve("--marker", "ann"), "but no times", "Nobody was late")() == 200
    assert "but no times" not in grader(*RUN).output


def test_an_attempt_is_withdrawn_from_the_submissions_page(serve, grader):
    write("submissions", {"ada/ThreeDigits.py": "print('another')"})
    grader(*RUN)
    server = serve("--marker", "ann")
    page = server.fetch("submission?assignment=three-digits&id=ada")[2]
    first, second = re.findall(r'name="attempt" value="(\w+)"', page)
    server.decide("withdraw", "ada", {"attempt": second, "reason": "The wrong file."})
    assert results()["ada"]["score"] == 2
    server.decide("withdraw", "ada", {"attempt": first, "reason": "She has left."})
    assert "ada" not in results()
    server.fetch("undo", {"_": ""})
    assert results()["ada"]["score"] == 2


def test_a_decision_that_was_replaced_can_be_made_again(serve):
    raj, ann = serve("--marker", "raj"), serve("--marker", "ann")
    raj.decide("item", "ada", {"score": "1", "reason": "x"}, item="style")
    ann.decide("item", "ada", {"score": "0", "reason": "x"}, item="style")
    ann.decide("item", "ada", {"score": "2"}, item="style")
    assert "Markers disagree" not in raj.fetch()[2]
    raj.decide("item", "ada", {"score": "1", "reason": "x", "seen": ""}, item="style")
    assert "Markers disagree" in raj.fetch()[2]
