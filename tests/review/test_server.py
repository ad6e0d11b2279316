import re
import signal
import socket
import urllib.parse
from pathlib import Path

import pytest

from grader.runner.store import open_store
from tests.review.conftest import CONFIG, RUN
from tests.support import codes, results, write

THIN = {"choice": "level\tThin"}
ADA = "assignment=three-digits&id=ada"


def report_of(id):
    return results()[id]["items"][0]["score"]


def test_only_the_marker_can_reach_it(serve):
    server = serve("--marker", "ann")
    url = urllib.parse.urlsplit(server.address)
    token = url.path.strip("/")
    for path in ("/", "/wrong/", f"/{token[:-1]}/", "/static/keys.js", "/%C3%A9/"):
        status, _, body = server.fetch(path)
        assert (status, token in body) == (403, False)
    assert server.fetch(Host=f"rebound.example:{url.port}")[0] == 403
    for headers in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert server.fetch(f"decide/item?{ADA}&item=report", THIN, **headers)[0] == 403
    assert not Path("overrides").exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", url.port), 1)

    for name in ("../bob/ThreeDigits.py", "../../config.yaml", "/etc/passwd"):
        assert server.fetch(f"file?{ADA}&file={name}")[0] == 404
    types = {"report.pdf": "application/pdf", "plot.svg": "application/octet-stream"}
    for name, expected in types.items():
        headers = server.fetch(f"file?{ADA}&file={name}")[1]
        assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == (expected, "nosniff")


def test_a_wrong_decision_is_refused_and_a_hand_written_file_is_left_alone(serve):
    by_hand = "# Mine.\nthree-digits: {bob: {items: {style: {score: 2}}}}\n"
    write(".", {"overrides/ann.yaml": by_hand})
    server = serve("--marker", "ann")
    for what, id, form, query, said in (
        ("item", "ada", {"score": "7", "reason": "x"}, {"item": "report"}, "worth only 6"),
        ("item", "ada", {"score": "1"}, {"item": "style"}, "Only full marks"),
        ("item", "ada", {"score": "lots"}, {"item": "style"}, "should be a number"),
        ("repair", "bob", {"text": "pass", "reason": ""}, {"file": "ThreeDigits.py"}, "Reason"),
    ):
        status, page = server.decide(what, id, form, **query)
        assert (status, said in page) == (400, True), said
    assert server.decide("item", "ada", {"score": "1,5", "reason": "null"}, item="style")[0] == 200
    assert Path("overrides/ann.yaml").read_text() == by_hand
    assert "score: 1.5" in Path("overrides/ann-2.yaml").read_text()


def test_a_killed_server_loses_no_decision_and_a_run_beside_it_is_taken_in(serve, grader):
    server = serve("--marker", "ann")
    with open_store(Path("results")):
        assert "Your decisions are saved" in server.decide("item", "ada", THIN, item="report")[1]
        server.stop(signal.SIGKILL)
    assert report_of("ada") is None

    server = serve("--marker", "ann")
    server.fetch()
    assert report_of("ada") == 3
    write(".", {"submissions/hal/ThreeDigits.py": "pass"})
    assert grader(*RUN).exit_code == 1
    server.decide("item", "hal", THIN, item="report")
    assert (report_of("ada"), report_of("hal")) == (3, 3)

    # A change to the rubric changes every mark that used it.
    write(".", {"config.yaml": CONFIG.replace("Thin: 3", "Thin: 4")})
    server.fetch()
    assert (report_of("ada"), report_of("hal")) == (4, 4)
    page = server.fetch("submission?assignment=three-digits&id=hal")[2]
    server.decide("remove", "hal", {"_": ""}, decision=re.search(r"decision=(\w+)", page)[1])
    assert (report_of("hal"), "hal" in Path("overrides/ann.yaml").read_text()) == (None, False)


def test_work_that_changed_after_a_decision_is_asked_about_again(serve, grader):
    server = serve("--marker", "ann", "--share", "2/2")
    server.decide("item", "ada", THIN, item="report")
    write(".", {"submissions/ada/more.txt": "More."})
    grader(*RUN)
    page = server.fetch()[2]
    assert ("of 5" in page, "bob" in page) == (True, False)
    assert "stale-override" not in answer(server, "Changed since", "keep")


def answer(server, title, choice):
    key = server.fetch()[2].partition(title)[0].rpartition("/question/")[2].partition('"')[0]
    assert server.fetch(f"question/{key}", {"answer": f"{choice}\tada"})[0] == 200
    return codes(results()["ada"])


def test_a_removed_decision_is_new_if_given_again_but_not_if_restored(serve, grader):
    server = serve("--marker", "ann")
    server.decide("item", "ada", THIN, item="report")
    write(".", {"submissions/ada/more.txt": "More."})
    grader(*RUN)
    assert "stale-override" not in answer(server, "Changed since", "drop")
    server.fetch("undo", {})
    assert "stale-override" in codes(results()["ada"])
    answer(server, "Changed since", "drop")
    server.decide("item", "ada", THIN, item="report")
    assert (report_of("ada"), "stale-override" in codes(results()["ada"])) == (3, False)
