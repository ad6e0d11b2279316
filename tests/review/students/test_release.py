"""When a student sees their mark, and how they ask for a regrade."""

from pathlib import Path

from benchmarks.dask_cluster import eventually
from tests.assignments.three_digits.planted import planted
from tests.review.conftest import HOSTILE, follow, saved
from tests.review.students.conftest import FAILS_THE_HIDDEN_CASE, PEOPLE, WORK, configure, from_now
from tests.support import RIGHT_PYTHON, TWO_RUNS, results, write

MARK = f"{WORK}/mark"
RELEASE = "release?assignment=three-digits"


def test_a_student_goes_from_a_wrong_program_to_an_answered_regrade(open_site, open_page, grader):
    write(".", {"testcases/a.yaml": TWO_RUNS.replace("algorithms: [D]", "algorithms: [D, G, A]")})
    configure(items={"style": 4}, line_hints=True)
    site = open_site()

    def hand_in(source):
        write(".", {"mine/ThreeDigits.py": source})
        follow(ada.get_by_role("link", name="three-digits", exact=True).first)
        ada.get_by_label("Choose a zip").set_input_files("mine/ThreeDigits.py")
        follow(ada.get_by_role("button", name="Hand in"))
        ada.get_by_role("heading", name="The public cases").wait_for()
        ada.locator("[data-progress]").wait_for(state="detached", timeout=120_000)

    ada = open_page(site.link("ada"))
    hand_in(planted("tie-order"))
    assert ada.locator(".tag", has_text="tie-order").first.is_visible()
    assert ada.locator("figure svg").count()
    hand_in(RIGHT_PYTHON)
    assert "Yes. This is the attempt" in ada.locator(".facts").inner_text()
    site.wait_until_marked()

    raj = open_page(site.link("raj"))
    follow(raj.get_by_role("link", name="Start marking style"))
    item = raj.locator("form", has=raj.get_by_label("Score", exact=False)).first
    item.get_by_label("Score", exact=False).fill("1")
    item.locator("textarea").fill("The names are hard to follow.")
    saved(item)
    ann = open_page(site.link("ann"))
    follow(ann.get_by_role("link", name="Uploads"))
    follow(ann.get_by_role("button", name="Release the marks"))

    eventually(lambda: "Your mark: 5/8" in site.visitor("ada").read("work"))
    follow(ada.get_by_role("link", name="Assignments"))
    follow(ada.get_by_role("link", name="Your mark: 5/8"))
    assert "hard to follow" in ada.locator("main").inner_text()
    ada.get_by_label("What should be looked at").select_option("Item style")
    ada.get_by_label("Why?").fill(f"They are the handout's names. {HOSTILE}")
    follow(ada.get_by_role("button", name="Send the request"))
    assert ada.get_by_text("Waiting for a marker").is_visible()

    follow(raj.get_by_role("link", name="Queue"))
    follow(raj.get_by_role("link", name="Requests for a regrade"))
    assert HOSTILE in raj.locator("main").inner_text()
    follow(raj.get_by_role("link", name="Ada Ash"))
    item.get_by_label("Score", exact=False).fill("4")
    saved(item)
    raj.get_by_label("Your reply").fill("You are right.")
    follow(raj.get_by_role("button", name="Send the reply"))

    eventually(lambda: "is now 8/8" in site.visitor("ada").read(MARK))
    ada.reload()
    assert (
        "You are right.\n\nYour mark was 5/8, and is now 8/8." in ada.locator("main").inner_text()
    )
    for page in (ada, raj, ann):
        page.close()
    site.stop()
    assert grader("run", "submissions", "--sandbox", "bubblewrap").exit_code == 0
    assert results()["ada"]["score"] == 8


def test_a_release_waits_for_each_students_cut_off_and_questions(open_site):
    configure(deadline=from_now(hours=1), release=from_now(hours=-1), late={"most_days": 0})
    site = open_site()
    ada, ben, cy, raj = map(site.visitor, ("ada", "ben", "cy", "raj"))
    ada.results_of(FAILS_THE_HIDDEN_CASE)
    ben.results_of({"ThreeDigits.py": "print(1)"})
    cy.results_of()
    site.wait_until_marked()
    assert "not ready" in ada.read(MARK)
    assert ada.fetch(MARK, {"subject": "The whole mark", "reason": "Why not"})[0] == 400

    write(".", {"overrides.yaml": "three-digits: {dee: {extension: {days: 1, reason: Ill}}}"})
    configure(deadline=from_now(seconds=1), release=from_now(hours=-1), late={"most_days": 0})
    eventually(lambda: "Your mark: 1/2" in ada.read(WORK))
    assert ada.hand_in()[0] == 409
    assert ("not ready" in ben.read(MARK), "not ready" in cy.read(MARK)) == (True, True)
    assert raj.decide("score", "ben", {"score": "0.5", "reason": "A start"})[0] == 200
    eventually(lambda: "Your mark: 0.5/2" in ben.read(WORK))
    assert ("Hidden cases of A" in ada.read(MARK), "secret" in ada.read(MARK)) == (True, False)


def test_with_no_deadline_the_release_closes_the_assignment(open_site, grader):
    site = open_site()
    ada, raj, ann = map(site.visitor, ("ada", "raj", "ann"))
    ada.results_of()
    site.wait_until_marked()
    assert (raj.fetch(RELEASE, {})[0], ann.fetch(RELEASE, {})[0]) == (403, 200)
    assert ("Your mark: 2/2" in ada.read(WORK), ada.hand_in()[0]) == (True, 409)

    request = {"subject": "Case example/D", "reason": "Please look."}
    assert [ada.fetch(MARK, request)[0] for _ in range(2)] == [200, 400]
    assert ada.fetch(MARK, {**request, "subject": "Case secret/A"})[0] == 400
    assert len(list(Path("regrades").rglob("*.json"))) == 1

    # A request survives a restart, and holds up neither the mark nor an export.
    site.stop()
    assert grader("run", "submissions", "--sandbox", "bubblewrap").exit_code == 0
    site = open_site()
    assert "Requests for a regrade" in site.visitor("raj").read("")
    assert site.visitor("ann").fetch(RELEASE, {"take_back": "yes"})[0] == 200
    assert "not ready" in site.visitor("ada").read(MARK)


def test_a_team_that_has_the_name_of_somebodys_id_gets_its_mark(open_site):
    write(".", {"people.csv": PEOPLE.replace(",red", ",cy")})
    site = open_site()
    site.visitor("cy").results_of()
    site.wait_until_marked()
    assert results()["team cy"]["students"] == ["cy", "dee"]
    assert site.visitor("ann").fetch(RELEASE, {})[0] == 200
    assert "Your mark: 2/2" in site.visitor("dee").read(WORK)
