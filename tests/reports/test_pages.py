"""The reports of one real run, in a real browser."""

import shutil
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.record.folder import read_results
from grader.reports.cohort_table import print_cohort
from grader.reports.console import make_console
from grader.reports.pages import markers_page
from tests.assignments.three_digits.planted import planted
from tests.reports.made_up import large_class
from tests.support import RIGHT_PYTHON, ROOT, SAMPLES, write

HOSTILE = "<img src=x onerror=alert(1)>\x1b&\"'#"
CASES = """
    assignment: three-digits
    cases:
      - {name: example, start: 320, goal: 110, algorithms: [B, G]}
      - {name: secret, start: 876, goal: 765, algorithms: [G], hidden: true}
"""
EIGHT = """
    assignment: eight-puzzle
    cases: [{name: near, start: 413025786, goal: 123456780, heuristics: h3}]
"""
SKIPS_A_BOARD = (
    (SAMPLES / "eight-puzzle/Group-1/EightPuzzle.py")
    .read_text()
    .replace("map(show, path)", "map(show, path[:2] + path[3:])")
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, bubblewrap):
    programs = {
        "ada": RIGHT_PYTHON,
        **dict.fromkeys(["ties", "Ties", "con", "bob"], planted("tie-order")),
        HOSTILE: f"raise ValueError({HOSTILE + chr(0)!r} + open('sample.txt').read())",
        "waits": "import numpy_like",
    }
    files = {f"submissions/three-digits/{id}/ThreeDigits.py": code for id, code in programs.items()}
    files["submissions/eight-puzzle/skips/EightPuzzle.py"] = SKIPS_A_BOARD
    course = write(
        tmp_path_factory.mktemp("course"),
        {**files, "config.yaml": "", "testcases/a.yaml": CASES, "testcases/b.yaml": EIGHT},
    )
    words = ["run", f"{course}/submissions", "--out", f"{course}/out", "--sandbox", "bubblewrap"]
    assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 1
    return course / "out"


@pytest.fixture
def visit(open_offline, folder):
    return lambda name, **options: open_offline(folder / name, **options)


def shown_ids(page):
    return page.locator(".students").last.locator("tbody tr:visible th").all_inner_texts()


def test_the_markers_page_starts_with_what_needs_a_person(visit):
    page = visit("index.html")
    assert page.locator("h2").first.inner_text() == "Needs a decision (2)"
    assert "numpy_like" in page.locator(".concerns").inner_text()
    assert (
        page.locator("section:has-text('Mistakes, by') tr")
        .nth(1)
        .inner_text()
        .startswith("4\ttie-order")
    )
    assert (
        "example/G 4 of 5" in page.locator("section:has-text('almost everyone')").last.inner_text()
    )


def large_page(visit, folder, case_count):
    results = large_class(case_count)
    paths = {result.owner: "page.html" for result in results.submissions}
    (folder / "large.html").write_text(markers_page(results, paths), "utf-8")
    # A scroll bar takes 15 of a window's 1280 pixels.
    return visit(folder / "large.html", viewport={"width": 1265, "height": 800})


def test_unmarked_items_take_a_line_each(visit, tmp_path, capsys):
    page = large_page(visit, tmp_path, 3)
    assert page.locator(".concerns > div").count() == 2 + 20 + 1
    print_cohort(make_console(), large_class(1))
    for text in (page.inner_text("main"), capsys.readouterr().out.partition("For the marker")[2]):
        assert text.count("yet to") == 2
        assert "report has yet to be marked in 299 submissions" in text
        assert "style has yet to be marked in 298 submissions" in text
        assert "It holds no program." in text
        assert "grader review" in text


@pytest.mark.parametrize("case_count", [94, 200])
def test_nothing_is_cut_off_in_a_large_class(visit, tmp_path, case_count):
    page = large_page(visit, tmp_path, case_count)
    overflows = "e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
    assert not page.locator(".concerns").evaluate(overflows)
    assert not page.locator(".scroll").evaluate(overflows)
    last_line = page.locator("td.cells").first.locator("div").last
    heading = page.locator("th.cells button").last.bounding_box()
    x = heading["x"] + heading["width"] / 2 - last_line.bounding_box()["x"]
    last_line.hover(position={"x": x, "y": 5})
    assert last_line.get_attribute("title") == f"forbidden-goal-{case_count - 1}/A"


def test_the_grid_sorts_and_searches(visit):
    page = visit("index.html")
    grid = page.locator(".students").last
    for _ in range(2):
        grid.get_by_role("button", name="Mark").click()
    assert shown_ids(page)[0] == "ada"
    grid.get_by_role("button", name="example/G").click()
    assert shown_ids(page)[-1] == "ada"
    grid.get_by_role("searchbox").fill("TIE-ORDER b")
    assert shown_ids(page) == ["bob"]


def test_each_student_has_a_page_of_their_own_on_any_file_system(visit, folder):
    page = visit("index.html")
    links = {
        link.inner_text(): link.get_attribute("href") for link in page.locator(".grid a").all()
    }
    assert len({path.lower() for path in links.values()}) == 8
    assert "feedback/three-digits/con.html" not in links.values()
    for id, path in links.items():
        assert visit(path).locator("h1").inner_text() == id


def test_what_a_student_named_or_printed_stays_text(visit, folder):
    for name in ("index.html", next(folder.glob("feedback/*/_img*")).relative_to(folder)):
        page = visit(name)
        assert page.locator("img").count() == 0
        assert "<img src=x onerror=alert(1)>\\x1b" in page.locator("body").inner_text()


def test_no_students_page_gives_away_a_hidden_case(folder):
    assert "secret" in (folder / "index.html").read_text()
    for path in folder.glob("feedback/three-digits/*"):
        text = path.read_text().partition("</style>")[2]
        assert "Hidden cases" in text
        assert not [word for word in ("secret", "876", "765") if word in text]


def test_a_wrong_expansion_is_drawn_in_its_tree(visit):
    page = visit("feedback/three-digits/bob.html")
    assert "310" in page.locator("svg .right").text_content()
    assert "220" in page.locator("svg .wrong").text_content()
    assert "✗ yours" in page.locator("svg .wrong").text_content()


def test_a_bad_move_is_marked_on_its_board(visit):
    page = visit("feedback/eight-puzzle/skips.html")
    assert "move 2: not legal" in page.locator(".grids .wrong").inner_text()
    assert page.locator("rect.marked").count() == 3


@pytest.mark.parametrize(
    "name", ["index.html", "feedback/three-digits/bob.html", "feedback/eight-puzzle/skips.html"]
)
def test_pages_fit_a_phone_in_light_and_dark(visit, name):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = visit(name, viewport={"width": 360, "height": 700}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_junit(folder):
    suites = {
        suite.get("name"): suite for suite in ElementTree.parse(folder / "junit.xml").getroot()
    }
    counts = [suites[f"three-digits.{id}"].attrib for id in ("ada", "bob", "waits")]
    assert [(c["tests"], c["failures"], c["skipped"]) for c in counts] == [
        ("3", "0", "0"),
        ("3", "2", "0"),
        ("3", "0", "3"),
    ]


def test_results_of_format_1_still_open(tmp_path):
    shutil.copy(ROOT / "tests/stored/results-1.json", Path(tmp_path, "results.json"))
    (result,) = read_results(tmp_path).submissions
    assert (result.id, result.score, result.cases[0].findings[0].code) == (
        "0429",
        Fraction("1.425"),
        "tie-order",
    )
