"""Who may use each route of `grader serve`, and where it may listen."""

import re
from pathlib import Path

import pytest

from grader.record.folder import open_record
from grader.review.access import COOKIE, CourseAccess, People
from grader.review.app import make_app
from grader.review.invitations import Invitations
from grader.review.journal import open_journal
from grader.review.session import Session
from grader.review.site import Site
from grader.review.students.classroom import Classroom
from grader.review.students.regrades import Regrades
from grader.review.students.side import StudentsSide
from grader.review.students.workshop import Workshop
from tests.review import made_up_term
from tests.support import write

HOST = {"Host": "marks.example.org"}
QUERY = "assignment=three-digits&id=ada&file=report.pdf&item=report&case=secret/A"
PEOPLE = [None, "ben", "ada", "raj", "ann"]
# Every route that is not listed needs a marker.
LEAST = {
    "static": None,
    "account.sign_in": None,
    "account.sign_out": "ben",
    "queue.index": "ben",
    "class.team": "ann",
    "decide.withdraw": "ann",
    "decide.restore": "ann",
    "extensions.index": "ann",
    "extend.give": "ann",
    "extend.remove": "ann",
    "release.release": "ann",
    "hand_in.upload": "ben",
    "hand_in.confirm": "ben",
    "work.index": "ben",
    "work.assignment": "ben",
    "work.attempt": "ben",
    "work.progress": "ben",
    "work.file": "ben",
    "work.kit": "ben",
    "work.mark": "ben",
}


@pytest.fixture
def app(term):
    with open_record(Path("results")) as record, open_journal(Path("results")) as journal:
        people, session = People(term), Session(record)
        access = CourseAccess("https://marks.example.org:443", people, Invitations(term))
        classroom = Classroom(session.assignments["sum"].marked.files, session, people)
        workshop = Workshop(classroom, session, "bubblewrap", None)
        students = StudentsSide(classroom, workshop, lambda context, name: b"kit")
        yield make_app(Site(session, access, people, journal, Regrades(term)), students)


def client_of(app, id):
    client = app.test_client()
    if id:
        invitations = Invitations(Path())
        session = invitations.session_for(invitations.invite([id])[id])
        client.set_cookie(COOKIE, session, domain=HOST["Host"])
    return client


@pytest.mark.parametrize("id", PEOPLE)
def test_every_route_lets_in_exactly_the_roles_that_it_should(app, id):
    token = Invitations(Path()).invite(["cy"])["cy"]
    values = {"token": token, "key": "none", "number": "1", "filename": "keys.js"}
    values["assignment"] = "three-digits"
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: values[found[1]], rule.rule)
        is_allowed = PEOPLE.index(id) >= PEOPLE.index(LEAST.get(rule.endpoint, "raj"))
        for method in rule.methods:
            client = client_of(app, id)
            with client.open(f"{path}?{QUERY}", method=method, headers=HOST) as response:
                status, text = response.status_code, response.get_data().decode(errors="replace")
            assert (status != 403, status < 500) == (is_allowed, True), (method, rule)
            if id in (None, "ben"):
                private = "Ada|secret|Raj" if id else "Ada|secret|three-digits|Raj"
                assert not re.search(private, text), (method, rule)
            if id == "ben" and rule.endpoint.startswith(("work.", "hand_in.")):
                as_ada = client.open(f"{path}?student=ada", method=method, headers=HOST)
                assert as_ada.status_code == 403 or method == "OPTIONS", (method, rule)


def test_a_route_that_declares_no_role_is_refused_to_everybody(app):
    app.add_url_rule("/forgotten", view_func=lambda: "Marks")
    assert client_of(app, "ann").get("/forgotten", headers=HOST).status_code == 403


def test_a_link_is_not_used_up_and_leaves_the_address(app):
    token = Invitations(Path()).invite(["raj"])["raj"]
    for _ in range(2):
        response = app.test_client().get(f"/sign-in/{token}", headers=HOST)
        cookie = response.headers["Set-Cookie"]
        assert (response.status_code, response.location, token in cookie) == (303, "/", False)
        assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))
    assert app.test_client().get(f"/sign-in/{token[:-1]}", headers=HOST).status_code == 403


def test_a_new_link_or_a_change_to_people_csv_takes_effect_at_once(app):
    raj, mei, ann = (client_of(app, id) for id in ("raj", "mei", "ann"))
    assert [own.get("/class", headers=HOST).status_code for own in (raj, mei, ann)] == [200] * 3
    Invitations(Path()).invite(["raj"])
    people = made_up_term.PEOPLE.replace("mei,Mei", "may,May").replace("coordinator", "marker")
    write(".", {"people.csv": people})
    assert [own.get("/class", headers=HOST).status_code for own in (raj, mei)] == [403, 403]
    assert [ann.get(path, headers=HOST).status_code for path in ("/class", "/team")] == [200, 403]


def test_a_mistake_in_the_course_is_shown_only_to_markers_and_loses_no_draft(app):
    ada, raj = client_of(app, "ada"), client_of(app, "raj")
    write(".", {"config.yaml": made_up_term.CONFIG.replace("Thin:", "Thin")})
    assert "config.yaml" in raj.get("/", headers=HOST).text
    assert "config.yaml" not in ada.get("/work", headers=HOST).text
    script = HOST | {"Accept": "application/json"}
    assert raj.post("/draft", data={"draft": "a"}, headers=script).status_code == 200
    # The script tries again after this status.
    assert raj.post(f"/decide/item?{QUERY}", headers=script).status_code == 503


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example.org"},
        {"Origin": "http://marks.example.org"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example.org"},
    ],
)
def test_a_write_from_another_site_is_refused(app, headers):
    raj, form = client_of(app, "raj"), {"choice": "level\tThin"}
    assert raj.post(f"/decide/item?{QUERY}", data=form, headers=HOST | headers).status_code == 403
    assert not Path("overrides/raj.yaml").exists()
    own = HOST | {"Origin": "https://marks.example.org", "Sec-Fetch-Site": "same-origin"}
    assert raj.post(f"/decide/item?{QUERY}", data=form, headers=own).status_code == 303


def test_a_students_pdf_and_page_never_run_in_the_sites_origin(app):
    raj = client_of(app, "raj")
    pdf, page = (raj.get(f"/{path}?{QUERY}", headers=HOST) for path in ("file", "feedback"))
    assert pdf.headers["Content-Disposition"].startswith("attachment")
    assert page.headers["Content-Security-Policy"].startswith("sandbox;")


@pytest.mark.parametrize("url", ["", "site: {url: 'http://marks.example.org'}\n"])
def test_it_listens_beyond_loopback_only_for_an_https_address(term, grader, url):
    write(".", {"config.yaml": url + made_up_term.CONFIG})
    # This address is reserved for examples, so nothing could listen there even if it were allowed.
    refused = grader("serve", "--host", "192.0.2.1")
    assert (refused.exit_code, "only if site.url" in refused.output) == (2, True)


def test_it_needs_markers_whose_ids_can_name_files(term, grader):
    write(".", {"people.csv": "id,role\nada,student\n"})
    assert "lists no marker" in grader("serve").output
    write(".", {"people.csv": "id,role\n../raj,marker\n"})
    assert '"../raj" can\'t be one' in grader("serve").output


def test_it_runs_no_program_outside_a_sandbox(term, grader):

    grader(*[word.replace("bubblewrap", "none") for word in made_up_term.RUNS[0]])
    assert "only in a container or bubblewrap" in grader("serve").output
