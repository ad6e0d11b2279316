"""Two markers and a coordinator share one site."""

import http.client
import itertools
import json
import random
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grader.runner.store import open_store
from tests.review import made_up_term
from tests.review.conftest import query_for
from tests.support import codes, write

CLEAR, THIN = {"choice": "level\tClear"}, {"choice": "level\tThin"}


@pytest.fixture
def team(site):
    return [site.sign_in(id) for id in ("raj", "mei", "ann")]


def stored():
    submissions = json.loads(Path("results/results.json").read_text())["submissions"]
    return {(own["assignment"], own["id"]): own for own in submissions}


def reports():
    files = [path for path in Path("results").rglob("*") if path.suffix in (".html", ".csv")]
    return {path: path.read_bytes() for path in files if path.name != "index.html"}, stored()


def assert_a_run_agrees(site, grader):
    """Stop the site, and check that marking from scratch gives what it left."""
    assert site.stop() == 0
    left = reports()
    for command in made_up_term.RUNS:
        assert grader(*command, "--fresh").exit_code in (0, 1)
    assert reports() == left


def report_of(id):
    return stored()["three-digits", id]["items"][0]


def news_for(client):
    return json.loads(client.fetch("presence", {"page": "any"})[2])["notices"]


@pytest.mark.parametrize("second", [THIN, CLEAR])
def test_two_saves_of_one_item_are_both_kept_and_both_markers_are_told(team, second):
    raj, mei, ann = team
    with ThreadPoolExecutor(2) as threads:
        saves = [
            threads.submit(client.autosave, "item", "ada", form, item="report")
            for client, form in ((raj, CLEAR), (mei, second))
        ]
    for client, save, other in zip((raj, mei), saves, ("Mei Moss", "Raj Roy"), strict=True):
        told = save.result()[1]["warning"] + news_for(client)
        assert re.search(f"{other}.* at the same time as you", told)
    for id, form in (("raj", CLEAR), ("mei", second)):
        assert form["choice"].replace("\t", ": ") in Path(f"overrides/{id}.yaml").read_text()
    assert ("Markers disagree about report" in ann.fetch()[2]) == (second is THIN)


def test_a_coordinator_replaces_only_what_their_page_showed(team):
    raj, _, ann = team
    first = raj.autosave("item", "ada", THIN, item="report")[1]["seen"]
    raj.autosave("item", "ada", {**CLEAR, "seen": first}, item="report")
    form = {"score": "1", "reason": "Copied.", "seen": first, "form": "f"}
    for number in (1, 2):
        answer = ann.autosave("item", "ada", {**form, "number": number}, item="report")[1]
        assert "Raj Roy (6 points)" in answer["warning"]
    assert "Markers disagree" in ann.fetch()[2]


def test_a_second_answer_in_the_queue_is_refused_and_both_markers_are_told(team):
    raj, mei, _ = team
    key = re.search(r'question/(\w+)"[^\n]*Mark style', raj.fetch()[2])[1]
    form = {"answer": "score-2\tada", "assignment": "three-digits", "item": "style"}
    assert raj.fetch(f"question/{key}", form)[0] == 200
    status, _, page = mei.fetch(f"question/{key}", form)
    assert (status, "Raj Roy (2 points) saved style" in page) == (400, True)
    assert "Mei Moss saved style" in news_for(raj)


def test_only_a_coordinator_changes_anothers_decision_and_the_history_is_kept(site, team, grader):
    raj, mei, ann = team
    raj.decide("item", "ada", THIN, item="report")
    comment = raj.autosave("comment", "ada", {"text": "See me."})[1]["seen"]
    for what, form, query in (
        ("item", CLEAR, {"item": "report"}),
        ("remove", {}, {"decision": raj.seen("ada", "report")}),
        ("comment", {"text": "Don't.", "seen": comment}, {}),
        ("score", {"score": "10", "reason": "Good."}, {}),
    ):
        status, page = mei.decide(what, "ada", form, **query)
        assert (status, "Only they or a coordinator can" in page) == (400, True), what
    assert not Path("overrides/mei.yaml").exists()

    his_file = Path("overrides/raj.yaml").read_text()
    ann.decide("item", "ada", CLEAR, item="report")
    ann.decide("remove", "ada", {}, decision=comment)
    assert (report_of("ada")["score"], stored()["three-digits", "ada"]["comments"]) == (6, [])
    assert Path("overrides/raj.yaml").read_text() == his_file
    assert "Ann Orr changed report" in news_for(raj)
    assert raj.decide("item", "ada", THIN, item="report")[0] == 400
    history = mei.page("submission", "ada").partition("<summary>History")[2]
    assert re.search(r"(?s)Ann Orr.*Was:.* 3 points.*\(by Raj Roy\).*Now:.* 6 points", history)
    assert_a_run_agrees(site, grader)


def test_typing_is_one_step_and_one_event_whatever_order_it_arrives_in(team):
    raj = team[0]
    for number, words in ((1, "Go"), (3, "Good work."), (2, "Good")):
        form = {"form": "f", "number": number}
        raj.autosave("item", "ada", {**form, **THIN, "reason": words}, item="report")
        raj.autosave("comment", "ada", {**form, "form": "g", "text": words})
    text = Path("overrides/raj.yaml").read_text()
    assert re.findall("Go.*", text) == ["Good work.", "Good work."]
    history = raj.page("submission", "ada").partition("<summary>History")[2]
    assert re.findall("Go[^<]*", history.partition("</ul>")[0]) == ["Good work.", "Good work."]


def test_a_markers_other_window_is_not_overwritten(team):
    raj = team[0]
    raj.autosave("item", "ada", {**THIN, "form": "one"}, item="report")
    status, answer = raj.autosave("item", "ada", {**CLEAR, "form": "two"}, item="report")
    assert (status, "saved this elsewhere" in answer["message"]) == (400, True)


def test_a_half_filled_item_is_kept_as_a_draft_and_gives_no_mark(site, start_site):
    raj, form = site.sign_in("raj"), {"form": "f"}
    assert raj.autosave("item", "ada", form | THIN, item="report")[1]["items"]["report"][1]
    for half in ({"score": "60"}, {"comment": "no-table", "reason": "So far, so good"}):
        answer = raj.autosave("item", "ada", form | half, item="report")[1]
        assert (answer["items"]["report"], "draft" in answer["problem"]) == (["-/6", False], True)
    site.stop(signal.SIGKILL)
    site = start_site()
    assert "So far, so good" in site.sign_in("raj").page("submission", "ada")
    assert "So far, so good" not in site.sign_in("mei").page("submission", "ada")


def test_next_starts_with_the_markers_section_and_skips_open_work(team):
    raj, mei, ann = team

    def next_for(client, after=None):
        page = client.page("next", after, item="report")
        assert 'data-item="report" data-first' in page
        assert "data-pdf" in page
        return re.search(r'presence\?\S*id=(\w+)" data-page-name="(\w+)"', page).groups()

    (first, page), (second, _), (third, _) = next_for(raj), next_for(mei), next_for(ann)
    assert (first, second, third) == ("ada", "ben", "cy")
    raj.fetch("presence", {"page": page, "has_closed": "yes"})
    assert next_for(raj, "ada")[0] == "dee"
    raj.autosave("item", "ada", THIN, item="report")
    assert "apart from any that another marker has open" in ann.page("next", "cy", item="report")


def test_a_reusable_comment_is_shared_and_a_change_reaches_everybody(site, team, grader):
    raj, mei, ann = team
    new = {"text": "No axes.", "sign": "-", "points": "0,5"}
    assert raj.decide("reusable", "ada", new, item="report")[0] == 200
    name = re.search(r'value="([^"]*)"[^\n]*\n.*No axes', mei.page("submission", "ben"))[1]
    mei.decide("item", "ben", {**CLEAR, "comment": name}, item="report")
    assert report_of("ben")["score"] == 5.5
    assert "in use" in raj.fetch("undo", {})[2]

    seen = re.search(f'value="{name}"><input[^>]*value="(\\w+)"', ann.page("submission", "ben"))[1]
    change = {**new, "name": name, "seen": seen, "points": "2"}
    assert mei.decide("reusable", "ben", change, item="report")[0] == 400
    assert "in use" in ann.decide("reusable", "ben", {**change, "delete": "y"}, item="report")[1]
    assert ann.decide("reusable", "ben", change, item="report")[0] == 200
    assert report_of("ben")["score"] == 4
    assert_a_run_agrees(site, grader)


def extend(client, **form):
    return client.fetch(f"extensions?{query_for(None)}", {"reason": "Illness", **form})


def test_an_extension_can_come_before_the_work_and_be_removed(site, team, grader):
    ann = team[2]
    for form, said in (
        ({"student": "nobody", "days": "1"}, "is not in people.csv"),
        ({"student": "eli"}, "either a number of days"),
        ({"student": "eli", "until": "2027-03-01T10:00"}, "has to end after"),
    ):
        assert said in extend(ann, **form)[2]
    extend(ann, student="eli elm", days="1")
    page = extend(ann, student="ELI", until="2027-03-20T10:00")[2]
    assert re.findall(r"<td>\w+ (2027.*) UTC", page) == ["2027-03-20 10:00"]

    late = made_up_term.TIMES["three-digits.csv"] + "eli,2027-03-20 09:00\n"
    program = Path("submissions/three-digits/ada/ThreeDigits.py").read_text()
    write(".", {"submissions/three-digits/eli/ThreeDigits.py": program, "three-digits.csv": late})
    grader(*made_up_term.RUNS[1])
    assert stored()["three-digits", "eli"]["score"] == 2
    decision = re.search(r'name="decision" value="(\w+)"', ann.page("extensions"))[1]
    ann.fetch(f"extensions/remove?{query_for(None)}", {"name": "eli", "decision": decision})
    assert stored()["three-digits", "eli"]["score"] == 0
    assert_a_run_agrees(site, grader)


def test_the_class_table_searches_sorts_and_filters(team):
    raj, mei, ann = team
    raj.autosave("item", "ada", THIN, item="report")
    raj.autosave("item", "cy", CLEAR, item="report")
    mei.autosave("item", "ben", {**CLEAR, "comment": "no-table"}, item="report")

    def ids(client=ann, **query):
        return " ".join(re.findall(r'quiet minor">(\w+)', client.page("class", **query)))

    assert (ids(), ids(mei)) == ("ada ben cy dee eli", "ben dee ada cy eli")
    assert (ids(search="BIRCH b"), ids(section="T2"), ids(marker="raj")) == (
        "ben",
        "ben dee",
        "ada cy",
    )
    assert (ids(show="item:report"), ids(show="absent"), ids(show="late")) == ("dee", "eli", "dee")
    assert ids(sort="item:report", down=1, page=9) == "cy ben ada dee eli"
    table = ann.page("team").partition("</table>")[0]
    means = re.findall(r'">([A-Z][\w ]+)</a>.*?>(\d+)</td>\n<td class="number"><b>([\d.]+)', table)
    assert means == [("Mei Moss", "1", "5"), ("Raj Roy", "2", "4.5")]


def test_the_lecture_page_names_nobody(team):
    raj, _, ann = team
    raj.autosave("item", "ada", THIN, item="report")
    ann.decide("item", "ada", {**CLEAR, "comment": "no-table"}, item="report")
    page = raj.page("lecture").partition("<body>")[2]
    assert re.search(r"(?s)Tie order.*25%.*no table of results.*1 of 4.*2 of 4.*50%", page)
    assert not re.search(r"(?i)\b(ada|ben|cy|dee|raj|ann|secret)\b", page)


def test_a_damaged_pdf_gets_a_message_and_a_link(team):
    page = team[0].page("pdf", "cy", assignment="sum", file="report.pdf")
    assert "This PDF is damaged" in page
    address = re.search(r'href="([^"]*)"[^>]*>Download report.pdf', page)[1]
    assert team[0].fetch(address)[2].endswith("cut short")


def test_marking_carries_on_while_a_run_holds_the_folder(site, team, grader):
    with open_store(Path("results"), wait=10):
        answer = team[0].autosave("item", "ada", THIN, item="report")[1]
        assert "5/10" in answer["total"]
    assert_a_run_agrees(site, grader)


def test_a_killed_server_loses_no_save_that_it_acknowledged(site, start_site, team):
    acknowledged, has_saved_enough = {}, threading.Event()

    def keep_typing(client, id):
        for number in itertools.count(1):
            form = {**THIN, "reason": f"Word {number}.", "form": id, "number": number}
            try:
                assert client.autosave("item", id, form, item="report")[0] == 200
            except (OSError, http.client.HTTPException):
                return
            acknowledged[id] = number
            if len(acknowledged) == 3 and min(acknowledged.values()) > 15:
                has_saved_enough.set()

    with ThreadPoolExecutor(3) as threads:
        pairs = zip(team, ("ada", "ben", "dee"), strict=True)
        typing = [threads.submit(keep_typing, *pair) for pair in pairs]
        has_saved_enough.wait(60)
        site.stop(signal.SIGKILL)
    assert ([own.result() for own in typing], len(acknowledged)) == ([None] * 3, 3)
    start_site().sign_in("ann").fetch()
    for id, number in acknowledged.items():
        assert int(re.search(r"Word (\d+)", report_of(id)["reason"])[1]) >= number


@pytest.mark.parametrize("seed", [1, 2])
def test_whatever_a_team_does_at_once_the_site_shows_what_a_run_gives(site, team, grader, seed):
    def one_step(client, chance):
        id = chance.choice(["ada", "ben", "cy", "dee"])
        seen = client.seen(id, "report")
        mark = {**chance.choice([CLEAR, THIN, {}]), "comment": ["no-table"][: chance.randrange(2)]}
        pin = {"text": "Why?", "file": "report.pdf", "page": 1, "x": chance.randrange(99), "y": 5}
        steps = [
            lambda: client.autosave("item", id, {**mark, "seen": seen}, item="report"),
            lambda: client.autosave("item", id, {"score": "2"}, item="style"),
            lambda: client.autosave("comment", id, pin),
            lambda: client.decide("remove", id, {}, decision=seen[:8]),
            lambda: extend(client, student="dee", days=chance.randint(1, 3)),
            lambda: client.fetch("undo", {}),
        ]
        return chance.choice(steps)()[0]

    def work(client, chance):
        assert {one_step(client, chance) for _ in range(30)} <= {200, 400, 403}

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, team, (random.Random(3 * seed + own) for own in range(3))))
    shown = {}
    for assignment, id in stored():
        page = team[0].page("submission", id, assignment=assignment)
        shown[assignment, id] = float(re.search(r'class="total">([\d.]+)', page)[1])
    assert_a_run_agrees(site, grader)
    assert shown == {owner: round(own["score"], 2) for owner, own in stored().items()}


def test_the_terms_page_leaves_blank_what_grader_term_would(site, team, grader):
    ann = team[2]
    for assignment, item, form in (
        ("three-digits", "report", CLEAR),
        ("three-digits", "style", {"score": "2"}),
        ("sum", "report", {"choice": "level\tFull"}),
    ):
        ann.autosave("item", "dee", form, item=item, assignment=assignment)

    def line_for_dee():
        return re.search('"dee".*', ann.fetch("term.csv")[2])[0].strip()

    assert line_for_dee() == '"dee",10,9,2,94'
    extend(ann, student="dee", days=1)
    assert line_for_dee() == '"dee",10,9.5,2,97'
    write(".", {"submissions/sum/dee/Sum.py": "print(3)"})
    assert line_for_dee().startswith('"dee",10,"",')
    ann.fetch()
    assert grader("term", "--out", "term.csv").exit_code == 1
    assert Path("term.csv").read_bytes().decode() == ann.fetch("term.csv")[2]


def test_a_coordinator_removes_anothers_extension_before_the_student_hands_in(site, team, grader):
    write(".", {"overrides.yaml": "three-digits: {eli: {extension: {days: 3, reason: Illness}}}"})
    grader(*made_up_term.RUNS[1])
    decision = re.search(r'name="decision" value="(\w+)"', team[2].page("extensions"))[1]
    page = team[2].fetch(
        f"extensions/remove?{query_for(None)}", {"name": "eli", "decision": decision}
    )
    assert "Nobody has an extension" in page[2]
    assert_a_run_agrees(site, grader)
    program = Path("submissions/three-digits/ada/ThreeDigits.py").read_text()
    write(".", {"submissions/three-digits/eli/ThreeDigits.py": program})
    grader(*made_up_term.RUNS[1])
    assert codes(stored()["three-digits", "eli"]) == ["unmarked-item"]


def test_a_mark_that_a_coordinator_removed_can_be_given_again(team):
    raj, _, ann = team
    raj.decide("item", "ada", THIN, item="report")
    for client in (ann, raj):
        ann.decide("remove", "ada", {}, decision=ann.seen("ada", "report"))
        assert report_of("ada")["score"] is None
        client.decide("item", "ada", THIN, item="report")
        assert report_of("ada")["score"] == 3


def test_a_tick_on_a_deleted_comment_is_refused_and_never_means_another(team):
    raj, mei, _ = team
    raj.decide("reusable", "ada", {"text": "No axes.", "points": "-1"}, item="report")
    name = re.search(r'value="([^"]*)"[^\n]*\n.*No axes', mei.page("submission", "ben"))[1]
    mei.autosave("item", "ben", {**CLEAR, "form": "f"}, item="report")
    raj.fetch("undo", {})
    raj.decide("reusable", "ada", {"text": "Copied.", "points": "-5"}, item="report")
    answer = mei.autosave("item", "ben", {**CLEAR, "form": "f", "comment": name}, item="report")[1]
    mei.fetch()
    assert ("has been deleted" in answer["message"], report_of("ben")["score"]) == (True, 6)


@pytest.mark.parametrize("form", [{}, {"score": "60"}])
@pytest.mark.parametrize("first", [None, CLEAR])
def test_emptying_a_mark_does_not_bring_back_the_one_that_it_replaced(team, first, form):
    raj, _, ann = team
    seen = {"seen": raj.autosave("item", "ada", THIN, item="report")[1]["seen"], "form": "f"}
    if first:
        ann.autosave("item", "ada", seen | first, item="report")
    assert ann.autosave("item", "ada", seen | form, item="report")[1]["items"]["report"][0] == "-/6"
    assert ann.autosave("item", "ada", seen | THIN, item="report")[1]["items"]["report"][0] == "3/6"


def test_undo_takes_back_one_tick_or_one_clearing(team):
    raj, words = team[0], {"reason": "A long paragraph."}
    for edit, form in enumerate([THIN, THIN | words, CLEAR | words, {}]):
        raj.autosave("item", "ada", {**form, "form": "f", "edit": edit}, item="report")
    assert "A long paragraph" in raj.page("submission", "ada").partition("<summary>History")[2]
    for score in (6, 3):
        raj.fetch("undo", {})
        assert report_of("ada")["score"] == score
        assert report_of("ada")["reason"].endswith(words["reason"])


def test_a_coordinators_change_stands_and_the_markers_refused_words_are_kept(team):
    raj, _, ann = team
    raj.autosave("item", "ada", {**THIN, "form": "f"}, item="report")
    raj.autosave(
        "item", "ada", {"score": "1", "reason": "x", "form": "f", "edit": 2}, item="report"
    )
    ann.decide("item", "ada", CLEAR, item="report")
    late = {**THIN, "reason": "Second thoughts", "form": "f"}
    assert "Ann Orr has changed" in raj.autosave("item", "ada", late, item="report")[1]["message"]
    assert "Another marker has changed" in raj.fetch("undo", {})[2]
    assert re.search("(?s)was not saved.*Second thoughts", raj.page("submission", "ada"))
    assert "Markers disagree" not in ann.fetch()[2]


def test_withdrawn_work_stays_in_the_class_table_and_can_be_restored(team):
    ann = team[2]
    attempt = re.search(r'name="attempt" value="([^"]+)"', ann.page("submission", "ada"))[1]
    ann.decide("withdraw", "ada", {"attempt": attempt, "reason": "The wrong file."})
    assert ("three-digits", "ada") not in stored()
    assert "Restore the work of Ada Ash" in ann.page("class")
    ann.decide("restore", "ada", {})
    assert stored()["three-digits", "ada"]["score"] == 2


def test_marking_goes_on_after_new_times_but_nothing_is_exported_without_them(team, grader):
    write(".", {"sum.csv": made_up_term.TIMES["sum.csv"] + "ada,2027-04-17 10:00\n"})
    page = team[0].decide(
        "item", "ada", {"choice": "level\tFull", "seen": ""}, item="report", assignment="sum"
    )[1]
    assert ("sum.csv has changed" in page, "The mark is now 10/10" in page) == (True, True)
    assert "last change to sum.csv" in grader("term", "--out", "term.csv").output


def test_a_members_extension_reaches_both_of_their_teams_submissions(term, start_site, grader):
    people = made_up_term.PEOPLE.replace("student,,T2", "student,red,T2")
    config = made_up_term.CONFIG.replace("main: Sum", "main: Sum\n    teams: true")
    write(".", {"people.csv": people + "fay,Fay Fir,,student,red,T2\n", "config.yaml": config})
    grader(*made_up_term.RUNS[0])
    ann = start_site().sign_in("ann")
    ann.fetch("extensions?assignment=sum", {"student": "fay", "days": 2, "reason": "Illness"})
    assert grader(*made_up_term.RUNS[0]).exit_code == 1
    for id in ("ben", "dee"):
        assert "was extended" in str(stored()["sum", id]["findings"])
    (decision,) = re.findall(r'"decision" value="(\w+)"', ann.page("extensions", assignment="sum"))
    ann.fetch("extensions/remove?assignment=sum", {"name": "fay", "decision": decision})
    assert "was extended" not in str(stored())
