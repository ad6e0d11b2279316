from dataclasses import replace
from fractions import Fraction

import pytest

from grader.intake.cohort import read_cohort
from grader.intake.repair import Edit, Repair
from grader.lms.layout import find_uploads
from grader.util.errors import SetupError
from tests.intake.test_reader import CODE, JAVA, MAIN, READER, codes, read
from tests.support import write, zipped

BROKEN = b"import numpy\n" + CODE
NO_NUMPY = Edit("ThreeDigits.py", "import numpy\n", "")


def repaired(folder, files, *edits, assignment="three-digits", **options):
    repair = Repair(edits, Fraction(5), "An unused import", "overrides.yaml:3")
    reader = replace(READER, repairs={("three-digits", "ada"): repair})
    uploads = find_uploads(
        write(folder, files), {"three-digits": "ThreeDigits", "maze": "Maze"}, assignment
    ).uploads
    return read_cohort(uploads, reader, ["three-digits"], **options)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_edit_matches_the_text_however_it_was_saved(tmp_path, encoding, line_end):
    text = "# café\nimport numpy\nprint('é')\n".replace("\n", line_end)
    files = {"ada/a1/threedigits.py": text.encode(encoding)}
    submission = repaired(tmp_path, files, Edit("threedigits.py", "café\nimport numpy\n", "→\n"))
    assert submission.program.files["a1/ThreeDigits.py"].decode() == "# →\nprint('é')\n"
    handed_in = read(tmp_path, {})
    assert (submission.findings, submission.version) == (handed_in.findings, handed_in.version)


def test_a_source_that_declares_its_encoding_keeps_it(tmp_path):
    code = b"# coding: latin-1\nprint('\xe9')\n"
    submission = repaired(tmp_path, {"ada/ThreeDigits.py": code + b"import numpy\n"}, NO_NUMPY)
    assert submission.program.files == {"ThreeDigits.py": code}


def test_edits_apply_in_order_before_the_program_is_arranged(tmp_path):
    submission = repaired(
        tmp_path,
        {"ada/ThreeDigits.java": "package a1;\n" + JAVA.replace("ThreeDigits", "Main")},
        Edit("ThreeDigits.java", "package a1;\npublic class Main", "public class X"),
        Edit("ThreeDigits.java", "class X", "class ThreeDigits"),
    )
    assert submission.program.files == {"ThreeDigits.java": JAVA.encode()}
    assert submission.program.name == "ThreeDigits"
    assert codes(submission) == ["java-package", "main-file-name"]


def test_an_edit_can_show_which_file_is_the_main_one(tmp_path):
    files = {"ada/a.c": b"int mian() {}\r\n", "ada/b.c": "int f() {}"}
    assert codes(read(tmp_path, files)) == ["no-main-program"]
    submission = repaired(tmp_path, files, Edit("a.c", "mian", "main"))
    assert submission.program.files["ThreeDigits.c"] == b"int main() {}\n"
    assert codes(submission) == ["crlf", "main-file-name"]


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (Edit("Node.py", "a", ""), "no file Node.py. For `file`, write one of: ThreeDigits.py, a/"),
        (Edit("x.py", "a", ""), "several files are called x.py. .*: a/x.py, b/x.py"),
        (Edit("ThreeDigits.py", "scipy", ""), 'does not contain "scipy". For `old`, copy'),
        (Edit("ThreeDigits.py", "import", ""), "more than once. Add the text around it"),
        (Edit("a/x.py", "aa", ""), "more than once"),
        (Edit("a/x.py", "", "b"), "more than once"),
    ],
)
def test_an_edit_that_does_not_fit_says_what_to_write(tmp_path, edit, complaint):
    files = {"ada/ThreeDigits.py": BROKEN, "ada/a/x.py": "aaa", "ada/b/x.py": ""}
    with pytest.raises(SetupError, match=rf"^overrides\.yaml:3: .*{complaint}"):
        repaired(tmp_path, files, edit)


@pytest.mark.parametrize(
    "files",
    [
        {"ada.pdf": "", "ada.zip": zipped({"ThreeDigits.py": BROKEN})},
        {"ada/ThreeDigits.py": BROKEN, "ada.zip": zipped({"ThreeDigits.py": BROKEN})},
        {"ada/a/ThreeDigits.py": BROKEN, "ada/b/ThreeDigits.py": BROKEN},
        {"ada/a/ThreeDigits.py": BROKEN, "ada/copy.zip": zipped({"ThreeDigits.py": BROKEN})},
    ],
)
def test_a_report_or_a_copy_beside_the_program_is_no_obstacle(tmp_path, files):
    path = "a/ThreeDigits.py" if "ada/a/ThreeDigits.py" in files else "ThreeDigits.py"
    assert repaired(tmp_path, files, replace(NO_NUMPY, file=path)).program.files[path] == CODE


def test_only_the_attempt_that_is_marked_is_repaired(tmp_path):
    attempt = "Lab_ada_attempt_2027-03-{}-10-00-00_{}".format
    files = {
        attempt(10, "ThreeDigits.py"): "first",
        attempt(11, "ThreeDigits.py"): BROKEN,
        attempt(12, "notes.txt"): "",
        attempt(20, "ThreeDigits.py"): "too late",
    }
    submission = repaired(
        tmp_path, files, NO_NUMPY, assignment=None, is_accepted=lambda _, time: time.day < 16
    )
    assert (submission.program.files, submission.time.day) == (MAIN, 11)


def test_a_repair_waits_until_the_assignment_is_known(tmp_path):
    edit = replace(NO_NUMPY, file="solution.py")
    submission = repaired(tmp_path, {"ada/solution.py": BROKEN}, edit, assignment=None)
    assert submission.program.files["ThreeDigits.py"] == CODE
