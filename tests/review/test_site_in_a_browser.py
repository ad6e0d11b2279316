"""A team takes a made-up class through a term on the site, in a real browser."""

import csv
import signal
from pathlib import Path

import pytest

from tests.review import made_up_term
from tests.review.conftest import follow, open_question, press, query_for, saved

VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(found => found.violations)"


def item(page, name="report"):
    return page.get_by_role("region", name=name, exact=True)


def name_on(page):
    return page.locator("h1").inner_text()


def start_marking(page, name, assignment):
    press(page, "q")
    follow(page.get_by_role("link", name=f"Start marking {name} in {assignment}"))


def go_to(page, tab):
    follow(page.get_by_role("navigation", name="Main").get_by_role("link", name=tab))


def totals(page):
    go_to(page, "Term")
    rows = page.locator("tbody tr").all()
    return {row.locator("th").inner_text(): row.locator(".term-total").inner_text() for row in rows}


def test_two_markers_and_a_coordinator_take_a_class_to_its_totals(site, open_page, grader):
    raj, mei, ann = (open_page(site.link(id)) for id in ("raj", "mei", "ann"))
    assert raj.url == site.address

    # Raj starts with his own section. He adds a reusable comment, and pins another to the report.
    start_marking(raj, "report", "three-digits")
    assert name_on(raj) == "Ada Ash"
    item(raj).get_by_text("Add a reusable comment").click()
    item(raj).get_by_label("New reusable comment").fill("The axes have no labels.")
    item(raj).get_by_label("Points", exact=True).fill("0.5")
    follow(item(raj).get_by_role("button", name="Add"))
    picture = raj.get_by_alt_text("Page 2 of report.pdf")
    width, height = (picture.bounding_box()[side] for side in ("width", "height"))
    picture.click(position={"x": width / 4, "y": height / 2})
    raj.keyboard.type("Which heuristic is this?")
    raj.keyboard.press("Escape")
    raj.keyboard.type("13w")
    raj.keyboard.type("A fair comparison.")
    raj.keyboard.press("Escape")
    press(raj, "n")
    assert name_on(raj) == "Cy Cedar"
    raj.keyboard.press("2")
    saved(item(raj))

    # Mei uses Raj's comment. "Next" then takes Raj past Ben, whom she has open.
    start_marking(mei, "report", "three-digits")
    assert name_on(mei) == "Ben Birch"
    press(raj, "n")
    assert name_on(raj) == "Dee Dale"
    mei.get_by_label("Clear It compares").check()
    mei.get_by_label("The axes have no labels").check()
    saved(item(mei))
    mei.get_by_text("6.5/10").wait_for()

    # She opens Dee's report all the same, and they both mark it.
    press(mei, "c")
    follow(mei.get_by_role("link", name="Dee Dale"))
    assert mei.get_by_text("Also open with Raj Roy").is_visible()
    raj.keyboard.press("1")
    saved(item(raj))
    mei.keyboard.press("2")
    mei.get_by_text("Raj Roy (6 points) saved report").wait_for()
    raj.get_by_text("Mei Moss saved report for Dee Dale").wait_for()

    open_question(mei, "Zeros to confirm")
    press(mei, "o")
    press(mei, "e")
    mei.keyboard.press("Home")
    for _ in "    return":
        mei.keyboard.press("Delete")
    mei.keyboard.type("   ")
    mei.get_by_label("Reason").fill("One word was typed twice.")
    follow(mei.get_by_role("button", name="Save and run"))
    open_question(mei, "Mark style")
    mei.keyboard.press("a")
    press(mei, "1")
    press(raj, "q")
    start_marking(mei, "report", "sum")
    while "Queue" not in mei.title():
        if name_on(mei) == "Cy Cedar":
            mei.get_by_text("This PDF is damaged").wait_for()
        mei.keyboard.press("1")
        press(mei, "n")

    # Dee's total waits for the disagreement, and then for the days that she was late.
    assert totals(ann)["Dee Dale"] == "-"
    open_question(ann, "Markers disagree about report")
    follow(ann.get_by_role("button", name="Use the one by Raj Roy"))
    assert totals(ann)["Dee Dale"] == "94%"
    go_to(ann, "Extensions")
    ann.get_by_label("Student", exact=True).fill("Dee Dale")
    ann.get_by_label("Days").fill("2")
    ann.get_by_label("Reason").fill("She was ill.")
    follow(ann.get_by_role("button", name="Give the extension"))

    press(ann, "c")
    follow(ann.get_by_role("link", name="Cy Cedar"))
    item(ann).get_by_role("button", name="Change").click()
    item(ann).get_by_label("Score").fill("4")
    item(ann).get_by_label("Your own words").fill("Better than thin.")
    expected = {"Ada Ash": 96, "Ben Birch": 94, "Cy Cedar": 92, "Dee Dale": 100, "Eli Elm": 0}
    assert totals(ann) == {name: f"{total}%" for name, total in expected.items()}
    with ann.expect_download() as download:
        ann.get_by_role("link", name="Download").click()
    from_the_site = Path(download.value.path()).read_bytes()

    for page in (raj, mei, ann):
        page.close()
    assert site.stop() == 0
    assert [grader(*command).exit_code for command in made_up_term.RUNS][-1] == 0
    assert grader("term", "--out", "term.csv").exit_code == 0
    assert Path("term.csv").read_bytes() == from_the_site
    rows = list(csv.reader(from_the_site.decode("utf-8-sig").splitlines()))
    assert [float(row[-1]) for row in rows[1:]] == list(expected.values())

    page = open_page(Path("results/feedback/three-digits/ada.html").resolve().as_uri())
    assert "A fair comparison." in page.inner_text("main")
    assert "Which heuristic is this?" in page.inner_text("main")
    pin, picture = page.locator(".pin").first.bounding_box(), page.locator("img").bounding_box()
    across = (pin["x"] + pin["width"] / 2 - picture["x"]) / picture["width"]
    down = (pin["y"] + pin["height"] / 2 - picture["y"]) / picture["height"]
    assert (across, down) == pytest.approx((0.25, 0.5), abs=0.01)


def test_nothing_that_was_ticked_or_typed_is_lost(site, start_site, open_page):
    page = open_page(site.link("raj"))
    ada = f"{site.address}submission?{query_for('ada', item='report')}"
    page.goto(ada)
    page.get_by_label("There is no table").check()
    item(page).get_by_text("Choose a level").wait_for()
    page.get_by_text("Set the whole mark").click()
    page.get_by_label("Reason", exact=True).fill("Not decided yet")
    page.get_by_role("button", name="Add a comment to page 1").click()
    page.keyboard.type("Left in a hurry")
    page.goto("about:blank")
    page.goto(ada)
    assert page.get_by_label("There is no table").is_checked()
    assert page.get_by_label("Reason", exact=True).input_value() == "Not decided yet"
    page.reload()
    assert page.locator(".pages .pin textarea").input_value() == "Left in a hurry"

    # While the server is down, the page says so, and will not move on.
    site.stop(signal.SIGKILL)
    page.get_by_label("Thin").check()
    item(page).get_by_text("Not saved yet").wait_for()
    page.get_by_role("link", name="Next").click()
    start_site("--port", site.address.split(":")[2].strip("/"))
    saved(item(page))
    assert (page.url, item(page).locator("[data-points]").inner_text()) == (ada, "2/6")
    open_page.trouble[:] = [own for own in open_page.trouble if "net::ERR" not in own.text]


def test_the_back_button_shows_what_is_saved_now(site, open_page):
    page = open_page(site.link("raj"))
    start_marking(page, "report", "three-digits")
    page.get_by_role("button", name="Add a comment to page 1").click()
    page.keyboard.type("On the page")
    whole_work = page.locator(".panel [data-comment] textarea")
    whole_work.first.fill("On the whole work")
    page.get_by_label("Thin").check()
    item(page).get_by_label("Your own words").fill("First")
    follow(page.get_by_role("link", name="ThreeDigits.py"))
    page.get_by_label("Clear It compares").check()
    item(page).get_by_label("Your own words").fill("Second")
    follow(page.get_by_role("link", name="Next"))
    for _ in range(2):
        page.go_back(wait_until="networkidle")
        assert page.get_by_label("Clear It compares").is_checked()
        assert item(page).get_by_label("Your own words").input_value() == "Second"
        assert [own.input_value() for own in whole_work.all()] == ["On the whole work", ""]


def test_every_page_fits_its_window_and_passes_axe(site, open_page):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    raj, mei, ann = (site.sign_in(id) for id in ("raj", "mei", "ann"))
    raj.autosave("item", "ada", {"choice": "level\tClear"}, item="report")
    mei.autosave("item", "ada", {"choice": "level\tThin"}, item="report")
    raj.autosave("comment", "ada", {"text": "?", "file": "report.pdf", "page": 1, "x": 99, "y": 9})
    raj.autosave("comment", "cy", {"text": "Twice.", "file": "ThreeDigits.py", "line": 19})
    ann.fetch(f"extensions?{query_for(None)}", {"student": "eli", "days": 1, "reason": "Illness"})

    page = open_page(site.link("ann"))
    paths = ["", "class", "team", "extensions", "term", "lecture"]
    paths += [own.get_attribute("href") for own in page.locator(".question [data-row]").all()]
    paths += [f"submission?{query_for(id)}" for id in ("ada", "cy")]
    paths += [f"repair?{query_for('cy')}", f"case?{query_for('ben', case='secret/A')}"]
    for path in paths:
        page.goto(site.address + path.lstrip("/"), wait_until="networkidle")
        page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
        page.evaluate(axe.axe_script)
        for scheme, width in (("light", 1280), ("dark", 1280), ("light", 360)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            where = path, scheme, width
            assert page.evaluate(VIOLATIONS) == [], where
            assert page.evaluate("document.documentElement.scrollWidth") <= width, where
