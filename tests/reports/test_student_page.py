"""A student's feedback page, from one real run and in a real browser."""

import shutil
import zipfile
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.record.folder import open_record
from grader.reports.page_text import page_as_text
from grader.reports.pages import on_scale
from tests.assignments.three_digits.planted import planted
from tests.reports.sample_pdfs import report_pdf
from tests.support import RIGHT_PYTHON, course_with, results, write

CONFIG = """
    deductions: {crlf: 10}
    assignments:
      three-digits:
        items: {report: 20}
"""
CASES = """
    assignment: three-digits
    cases:
      - {name: example, start: 320, goal: 110, algorithms: [B, G], points: 10}
      - {name: secret, start: 876, goal: 765, algorithms: [B], hidden: true}
"""
HOSTILE = "<!--/mark--><!--causes--><!--unfinished--><script>alert(1)</script>"
DECISIONS = f"""
    three-digits:
      ada:
        items: {{report: {{score: 18, reason: The chart has no scale.}}}}
        late: {{days: 3, reason: It came by email}}
        comments:
          - {{file: report.pdf, page: 2, x: 100, y: 100, text: In the corner}}
          - {{file: report.pdf, page: 2, x: 25, y: 30.5, text: "{HOSTILE}"}}
          - {{text: Well done}}
      spaces:
        items: {{report: {{score: 20}}}}
        comments: [{{file: report.pdf, page: 2, x: 5, y: 5, text: Say why}}]
      windows:
        items: {{report: {{score: 20}}}}
      copied:
        mark: {{score: 3, reason: Most of it is the handout's code}}
"""
PINNED = """
    three-digits:
      {id}:
        comments: [{{file: report.pdf, page: 1, x: 5, y: 5, text: Say why}}]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, bubblewrap):
    work = {
        "ada/ThreeDigits.py": planted("tie-order"),
        "ada/report.pdf": report_pdf("Ada's report"),
        "spaces/ThreeDigits.py": RIGHT_PYTHON.replace('",".join', '", ".join'),
        "spaces/report.pdf": b"%PDF-1.4 and nothing more",
        "spaces/.DS_Store": b"\0",
        "windows/ThreeDigits.py": RIGHT_PYTHON.replace("\n", "\r\n").encode(),
        "copied/ThreeDigits.py": planted("tie-order"),
        "no-program/report.pdf": report_pdf("Only a report"),
    }
    course = write(
        tmp_path_factory.mktemp("course"),
        {"config.yaml": CONFIG, "testcases/a.yaml": CASES, "overrides.yaml": DECISIONS},
    )
    write(course / "submissions/three-digits", work)
    words = ["run", f"{course}/submissions", "--out", f"{course}/out", "--sandbox", "bubblewrap"]
    assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 1
    return course / "out"


@pytest.fixture
def visit(open_offline, folder):
    return lambda id, **options: open_offline(
        folder / f"feedback/three-digits/{id}.html", **options
    )


def text_of(folder, id):
    return page_as_text(Path(folder, f"feedback/three-digits/{id}.html").read_text("utf-8"))


def test_the_mark_comes_first_and_then_what_cost_most(visit):
    page = visit("ada", viewport={"width": 360, "height": 640})
    assert page.locator(".mark").inner_text() == "24.65/41"
    assert page.locator("h2").first.inner_text() == "What to fix first"
    fixes = page.locator(".fixes h3")
    assert [" ".join(title.split()) for title in fixes.all_inner_texts()] == [
        "Among nodes of equal cost, the one added to the fringe last goes first. "
        "\N{MINUS SIGN}10 points",
        "It was late \N{MINUS SIGN}4.35 points",
        "You got 18/20 for report \N{MINUS SIGN}2 points",
    ]
    assert fixes.first.bounding_box()["y"] < 640
    page.get_by_role("link", name="See the details").click()
    assert "tie-order" in page.locator(":target h3").inner_text()


def test_right_answers_in_the_wrong_format_are_not_called_failures(folder):
    text = text_of(folder, "spaces")
    assert "Your answer is right in both public cases, but its format is wrong." in text
    assert "Join states with commas, and print nothing around them.\nThat cost 5%." in text
    assert "0 of 2" not in text


def test_a_note_that_needs_nothing_is_only_for_the_marker(folder):
    findings = results(folder)["spaces"]["findings"]
    notes = [own["message"] for own in findings if own["code"] in ("left-out", "system-files")]
    assert len(notes) == 2
    assert not [note for note in notes if note in text_of(folder, "spaces")]


def test_such_a_note_stays_if_it_cost_marks(folder):
    (note,) = results(folder)["windows"]["findings"]
    assert f"{note['message']}\nThat cost 10%." in text_of(folder, "windows")


def test_a_missing_program_is_the_first_thing_to_fix(folder):
    text = text_of(folder, "no-program")
    assert "No program could be marked \N{MINUS SIGN}21 points" in text
    assert "The mark counts only the parts that have been marked so far." in text


def test_a_mark_that_the_marker_set_is_explained_and_no_cost_is_claimed(folder):
    top, _, rest = text_of(folder, "copied").partition("What to fix first")
    assert "3/41" in top
    assert "Most of it is the handout's code" in top
    assert "equal cost" in rest
    assert "\N{MINUS SIGN}" not in rest


@pytest.mark.parametrize("width", [360, 1200])
def test_a_pin_is_at_its_place_on_the_only_page_that_is_embedded(visit, width):
    page = visit("ada", viewport={"width": width, "height": 800})
    image = page.locator("img")
    assert image.get_attribute("alt") == "Page 2 of report.pdf"
    assert image.evaluate("image => image.naturalWidth") == 1240
    sheet, pin = image.bounding_box(), page.locator("#pin-1").bounding_box()
    x = (pin["x"] + pin["width"] / 2 - sheet["x"]) / sheet["width"]
    y = (pin["y"] + pin["height"] / 2 - sheet["y"]) / sheet["height"]
    assert (x, y) == pytest.approx((0.25, 0.305), abs=0.003)
    page.locator("#pin-1").click()
    assert page.locator(":target .written").inner_text() == HOSTILE
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_comments_name_their_page_where_it_can_not_be_shown(folder, visit):
    assert visit("spaces").locator("img").count() == 0
    assert "report.pdf, page 2\n------------------\nSay why\n" in text_of(folder, "spaces")
    as_text = text_of(folder, "ada")
    assert f"report.pdf, page 2\n------------------\n{HOSTILE}\nIn the corner\n" in as_text
    assert "base64" not in as_text
    assert "See the details" not in as_text


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
@pytest.mark.parametrize("id", ["ada", "spaces", "no-program"])
def test_axe_finds_nothing(browser, folder, id, scheme, width):
    from axe_playwright_python.sync_playwright import Axe

    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    page.goto((folder / f"feedback/three-digits/{id}.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()


def test_a_page_can_be_put_on_another_scale_and_back(folder):
    owner = ("three-digits", "ada")
    with open_record(folder) as record:
        result, page = record.result(owner), record.page(owner).decode()
    assert on_scale(page, result, Fraction(7)) != page
    assert on_scale(on_scale(page, result, Fraction(7)), result, result.max_score) == page


def test_a_fault_of_the_converter_costs_only_the_image_until_the_next_run(run, monkeypatch):
    pdf = report_pdf("Converted at the second try")
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON, "ada/report.pdf": pdf})
    write(".", {"overrides.yaml": PINNED.format(id="ada")})
    page = Path("results/feedback/three-digits/ada.html")
    with monkeypatch.context() as patch:
        patch.setattr("grader.reports.pdf_pages.WALL_SECONDS", 0.001)
        assert run().exit_code == 0
    assert "Say why" in page.read_text()
    assert "<img" not in page.read_text()
    run()
    assert "<img" in page.read_text()


def test_the_pages_follow_the_scale_of_the_gradebook(run, grader):
    name = "ashada_101_9001"
    work = {"ThreeDigits.py": planted("tie-order"), "report.pdf": report_pdf("Ada's report")}
    course_with({}, cases=CASES)
    Path("submissions").mkdir()
    shutil.make_archive(f"submissions/{name}_work", "zip", write("work", work))
    write(".", {"overrides.yaml": PINNED.format(id=101), "roster.csv": "id,Lab /5\n101,\n"})
    assert run().exit_code == 0
    assert "11/21\n52.38%\n" in text_of("results", 101)

    filled = grader("gradebook", "roster.csv", "--column", "Lab", "--out", "filled.csv")
    assert "The students' pages now give their marks out of 5" in filled.output
    assert Path("filled.csv").read_text().split()[-1] == "101,2.62"
    assert "2.62/5\nScaled from 11 of 21 points\n" in text_of("results", 101)
    page = Path("results/feedback/three-digits/101.html").read_bytes()
    run("--fresh")
    assert Path("results/feedback/three-digits/101.html").read_bytes() == page
    assert grader("feedback", "--out", "feedback.zip").exit_code == 0
    with zipfile.ZipFile("feedback.zip") as outer, outer.open(f"{name}_work.zip") as inner:
        assert zipfile.ZipFile(inner).read("feedback.html") == page
    assert b"data:image/webp" in page

    grader("gradebook", "roster.csv", "--column", "Lab", "--points", "21", "--out", "filled.csv")
    assert "11/21\n52.38%\n" in text_of("results", 101)
