"""Canvas shows feedback under the name of a file that the student handed in."""

import io
import zipfile
from pathlib import Path

from grader.reports.page_text import page_as_text
from tests.support import RIGHT_PYTHON, course_with, zipped


def test_each_student_gets_as_much_of_the_page_as_their_files_allow(grader, run):
    course_with(
        {
            "ada_101_5001_work.zip": zipped({"ThreeDigits.py": RIGHT_PYTHON}),
            "ada_101_5002_notes.txt": "",
            "bob_102_5003_report.html": "",
            "bob_102_5004_ThreeDigits.py": RIGHT_PYTHON,
            "cy_103_5005_ThreeDigits.py": f"import sys\nassert sys.argv[1] != 'D'\n{RIGHT_PYTHON}",
        }
    )
    run()
    assert grader("feedback", "--out", "back.zip").exit_code == 0
    pages = Path("results/feedback/three-digits")
    with zipfile.ZipFile("back.zip") as archive:
        inner = zipfile.ZipFile(io.BytesIO(archive.read("ada_101_5001_work.zip")))
        assert inner.read("feedback.html") == (pages / "101.html").read_bytes()
        assert archive.read("bob_102_5003_report.html") == (pages / "102.html").read_bytes()
        text = archive.read("cy_103_5005_ThreeDigits.py").decode()
    assert "sample.txt\n    320\n    110\n" in text
    assert ("  Mark | 1/2\n" in text, "secret" in text) == (True, False)


def test_a_pages_text_keeps_spaces_and_leaves_out_styles_and_pictures():
    page = (
        "<head><style>p {}</style></head><h3>Why</h3><pre> a &lt; b \nc\n</pre>"
        "<figure><svg><text>1</text></svg></figure>"
        "<table><tr><th>Report <div>Good</div></th><td>4/5</td></tr></table>"
    )
    assert page_as_text(page) == "Why\n---\n     a < b \n    c\n  Report Good | 4/5\n"
