import codecs
from pathlib import Path

import pytest

from grader.lms.sheet import read_sheet, render_sheet
from grader.util.errors import SetupError


@pytest.fixture
def read(tmp_path):
    def read(contents):
        path = tmp_path / "a.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_sheet(path, lambda titles: "id" in titles, "an id column")

    return read


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "cp1252"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_the_file_keeps_its_format(read, separator, line_end, mark, encoding):
    def saved(cell):
        rows = ["Marks", "", "ID,Name,Notes,Lab", f'0429, José ,"a\nb ""c""",{cell}', ""]
        return mark + line_end.join(rows).replace(",", separator).encode(encoding)

    sheet = read(saved(""))
    (row,) = sheet.body
    assert row.cells == ["0429", "José", 'a\nb "c"', ""]
    sheet.put(row, 3, "7")
    assert render_sheet(sheet, Path("a.csv")) == saved("7")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"0429",a,b', '"0429","a","b"'),
        ('1,"=1+1",b', '"1","=1+1","b"'),
        ("1, =1+1,'=2", "1, =1+1,'=2"),
        ('1,  =1+1, "Lee, A"', '1,  =1+1,"Lee, A"'),
        ('="0429",a,b', '"=""0429""",a,b'),
    ],
)
def test_no_cell_loses_its_zeros_or_becomes_a_formula(read, before, after):
    assert render_sheet(read(f"id,x,y\n{before}\n"), Path("a.csv")).decode() == f"id,x,y\n{after}\n"


@pytest.mark.parametrize("cell", ["0429", '"0429"', ' "0429" ', '="0429"', '"=""0429"""'])
def test_ways_to_write_an_id(read, cell):
    assert read(f"name,id\nA,{cell}").body[0][1] == "0429"


def test_rows_know_their_lines(read):
    sheet = read('id,notes\n1,"a\nb"\n,\nid,notes\n2\n')
    assert [(row.line, row[0], row[1]) for row in sheet.body] == [(2, "1", "a\nb"), (6, "2", "")]


def test_a_cell_may_hold_an_essay(read):
    assert len(read("id,text\n1," + "x" * 200_000).body[0][1]) == 200_000


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ('id,name\n1,"Lee\n2,Kim\n', "a.csv:2: a quote .* is not closed"),
        ('id,name\n1,"Lee\n2,"Kim"\n', "a.csv:2: a quote .* is not closed"),
        ("id,name\n1,Lee, A\n", "a.csv:2: this row has more cells"),
        ("name\nLee\n", "no header row with an id column"),
        ("id\n1".encode("utf-16-le"), "Save it as CSV"),
    ],
)
def test_a_broken_file_is_refused(read, contents, message):
    with pytest.raises(SetupError, match=message):
        read(contents)
