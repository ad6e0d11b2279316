"""A column of percentages gets 6 out of 8 as 75, in the form that its cells have."""

import zipfile
from pathlib import Path

import openpyxl
import pytest

from tests.lms.test_gradebook import fill  # noqa: F401
from tests.support import zipped


def saved(book):
    book.save("in.xlsx")
    return Path("in.xlsx").read_bytes()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "title",
    [
        *("Lab 1 (%)", "Lab 1 [%]", "Lab 1 (percent)", "Lab 1 (Percentage)", "Lab 1 (in %)"),
        *(
            "Lab 1 in Prozent",
            "Lab 1 - pct",
            "% Lab 1",
            "Lab 1 (per cent)",
            "Lab 1\uff08\uff05\uff09",
        ),
        "Lab 1 percentage",
    ],
)
def test_a_title_may_say_so(fill, title):  # noqa: F811
    fill(f"id,{title}\n0429,", "--column", "Lab 1")
    assert Path("out.csv").read_text() == f"id,{title}\n0429,75"


@pytest.mark.parametrize(("title", "cell"), [("Lab %", "75"), ("%", "75"), ("Percentiles", "6")])
def test_only_a_unit_makes_a_title_a_percentage(fill, title, cell):  # noqa: F811
    fill(f"id,{title}\n0429,", "--column", title)
    assert Path("out.csv").read_text() == f"id,{title}\n0429,{cell}"


@pytest.mark.parametrize(
    "title", ["Lab (10%)", "Lab 10 %", "Lab /20 (%)", "Lab 10 percent", "Lab (% of total)"]
)
def test_a_percentage_that_may_not_be_the_unit_is_asked_about(fill, title):  # noqa: F811
    assert "Give --points" in fill(f"id,{title}\n0429,", "--column", title).output


@pytest.mark.parametrize(
    ("other", "options", "cell"),
    [("80%", (), "75%"), ("80.50 %", (), "75%"), ("80%", ("--points", 20), "15")],
)
def test_the_columns_other_marks_may_say_so(fill, other, options, cell):  # noqa: F811
    run = fill(f"id,Lab\n0429,\n7,{other}", "--column", "Lab", *options)
    assert Path("out.csv").read_text() == f"id,Lab\n0429,{cell}\n7,{other}"
    assert f"7: keeps its {other}" in run.output


@pytest.mark.parametrize(
    ("title", "number_format", "value"),
    [
        ("Lab (%)", "General", 75),
        ("Lab (%)", "0%", 0.75),
        ("Lab", "0.0%", 0.75),
        ("Lab (%)", '0"%"', 75),
    ],
)
@pytest.mark.parametrize("is_on_the_whole_column", [False, True])
def test_a_workbook_shows_75(fill, title, number_format, value, is_on_the_whole_column):  # noqa: F811
    book = workbook(["id", title, "Name"], [429, None, "A"])
    formatted = book.active.column_dimensions["B"] if is_on_the_whole_column else book.active["B2"]
    formatted.number_format = number_format
    assert fill(saved(book), "--column", "Lab", "--out", "out.xlsx").exit_code == 0
    cell = openpyxl.load_workbook("out.xlsx").active["B2"]
    assert (cell.value, cell.number_format) == (value, number_format)


def test_percentages_keep_their_meaning_between_a_workbook_and_csv(fill):  # noqa: F811
    book = workbook(["id", "Lab"], [429, 0.75], [7, 0.8])
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    assert "another mark" not in fill(saved(book), "--column", "Lab").output
    assert Path("out.csv").read_text("utf-8-sig") == "id,Lab\n429,75%\n7,80%\n"
    fill(Path("out.csv").read_bytes(), "--column", "Lab", "--out", "out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["B2"]
    assert (cell.value, cell.number_format) == (0.75, "0.00%")


def test_a_workbook_gets_a_new_column_whose_title_stays_text(fill):  # noqa: F811
    fill(saved(workbook(["id"], [429])), "--column", "=A & <B>", "--out", "out.xlsx")
    page = openpyxl.load_workbook("out.xlsx").active
    assert (page["B1"].value, page["B1"].data_type, page["B2"].value) == ("=A & <B>", "s", 6)


def with_formulas(*formulas):
    """Return a workbook as Excel saves it, with these formulas in B2, B3 and so on."""
    rows = [[id, 111] for id in (429, 7)]
    saved(workbook(["id", "Lab"], *rows))
    with zipfile.ZipFile("in.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet, links = "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"
    for formula in formulas:
        parts[sheet] = parts[sheet].replace("<v>111</v>", f"{formula}<v>5</v>", 1)
    link = '<Relationship Id="order" Type="relationships/calcChain" Target="calcChain.xml"/>'
    parts[links] = parts[links].replace("</Relationships>", f"{link}</Relationships>")
    return zipped({**parts, "xl/calcChain.xml": '<calcChain><c r="B2" i="1"/></calcChain>'})


def test_nothing_that_was_worked_out_from_the_old_marks_stays(fill):  # noqa: F811
    fill(with_formulas("<f>2+3</f>", "<f>B2</f>"), "--column", "Lab", "--out", "out.xlsx")
    page = openpyxl.load_workbook("out.xlsx", data_only=True).active
    assert (page["B2"].value, page["B3"].value) == (6, None)
    with zipfile.ZipFile("out.xlsx") as archive:
        everything = [*archive.namelist(), *(archive.read(n).decode() for n in archive.namelist())]
    assert not any("calcChain" in text for text in everything)


def test_a_formula_that_another_cell_shares_is_not_overwritten(fill):  # noqa: F811
    book = with_formulas('<f t="shared" si="0" ref="B2:B3">A2</f>', '<f t="shared" si="0"/>')
    run = fill(book, "--column", "Lab", "--out", "out.xlsx")
    assert (run.exit_code, "holds formulas" in run.output) == (2, True)
