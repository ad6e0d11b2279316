"""Two markers take a class from its first run to its last, in a real browser."""

import csv
import shutil
from pathlib import Path

from tests.review.conftest import HOSTILE, RUN, follow, open_question, press, saved
from tests.support import results


def reports(folder="results"):
    files = [path for path in Path(folder).rglob("*") if path.suffix in (".html", ".csv", ".xml")]
    return {path: path.read_text() for path in files}, results(folder)


def test_two_markers_settle_a_class(serve, open_page, grader, course, tmp_path_factory):
    laptop = shutil.copytree(course, tmp_path_factory.mktemp("laptop") / "course")
    ann, raj = serve("--marker", "ann"), serve("--marker", "raj", folder=laptop)

    page = open_page(ann.address)
    titles = page.locator(".question b").all_inner_texts()
    assert (titles[0], titles[-1]) == ("Mark report", "The same wrong output on secret/A")

    open_question(page, "no_such_module")
    page.keyboard.press("a")
    press(page, "1")
    assert (results()["cy"]["score"], results()["dee"]["score"]) == (2, 1)

    open_question(page, "extra-states")
    assert "→ 1.9/10" in page.get_by_role("button", name="For the student").inner_text()
    press(page, "2")
    assert results()["eve"]["score"] == 0
    press(page, "u")
    press(page, "1")
    assert results()["eve"]["score"] == 1.9

    open_question(page, "Which file is the program?")
    press(page, "o")
    follow(page.get_by_role("link", name="v2/ThreeDigits.py"))
    press(page, "m")
    assert results()["ivy"]["score"] == 2

    open_question(page, "The same wrong output")
    page.get_by_role("textbox").fill("555 is no child of 018.\nCheck your moves.")
    follow(page.get_by_role("button", name="Send this comment").first)

    open_question(page, "Zeros")
    assert HOSTILE in page.locator("main").inner_text()
    follow(page.get_by_role("link", name="bob", exact=True))
    page.locator(".source > div", has_text="LIMIT = = 1000").click()
    page.keyboard.type("One sign\nis enough.")
    follow(page.get_by_role("link", name="Repair"))
    source = page.get_by_label("Source")
    assert source.evaluate("own => own.value.slice(own.selectionStart)").startswith("LIMIT = =")
    assert page.locator(".gutter mark").inner_text() == "3"
    source.fill(source.input_value().replace("= = 1000", "= 1000"))
    page.get_by_label("Reason").fill("A typing slip")
    page.get_by_label("Deduction").fill("10")
    follow(page.get_by_role("button", name="Save and run"))
    assert "The mark is now 1.8/10" in page.locator(".notices").inner_text()
    follow(page.get_by_role("link", name="secret/A"))
    press(page, "r")
    assert "the same as the one that was marked" in page.get_by_role("status").inner_text()

    open_question(page, "Zeros")
    press(page, "1")
    press(page, "u")
    assert "unconfirmed-zero" in str(results()[HOSTILE]["findings"])
    press(page, "1")
    open_question(page, "Mark style")
    page.keyboard.press("a")
    press(page, "1")

    page = open_page(raj.address)
    open_question(page, "Mark report")
    follow(page.get_by_role("link", name="ada", exact=True))
    for name in ("notes.html", "plot.svg"):
        follow(page.get_by_role("link", name=name))
        assert "alert(1)" in page.locator(".source").inner_text()
    report = page.get_by_role("region", name="report")
    page.get_by_label("There is no table").check()
    page.get_by_label("Thin").check()
    saved(report)
    open_question(page, "Mark report")
    page.keyboard.press("a")
    press(page, "1")
    page.close()
    assert raj.stop() == 0

    shutil.copy(laptop / "overrides/raj.yaml", "overrides")
    page = open_page(ann.address)
    assert page.locator("h1").inner_text() == "Nothing needs a decision"
    page.close()
    assert ann.stop() == 0
    after_review = reports()
    assert grader(*RUN).exit_code == 0
    assert reports() == after_review

    with open("results/marks.csv") as file:
        marks = {row["id"]: row for row in csv.DictReader(file)}
    assert [marks["ada"][column] for column in ("score", "report", "style")] == ["6", "2", "2"]
    feedback = Path("results/feedback/three-digits")
    assert "LIMIT = = 1000</mark>" in (feedback / "bob.html").read_text()
    assert "One sign\nis enough." in (feedback / "bob.html").read_text()
    assert "There is no table of results. (-1)" in (feedback / "ada.html").read_text()
    assert "Check your moves." in (feedback / "gus.html").read_text()
