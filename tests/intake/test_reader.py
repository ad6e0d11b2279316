import pytest

from grader.intake.cohort import read_cohort
from grader.intake.reader import Reader
from grader.intake.submission import Packaging
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.lms.layout import find_uploads
from tests.support import write, zipped

READER = Reader(
    [
        Packaging("three-digits", "ThreeDigits", ("sample.txt",), languages=BUILTIN_LANGUAGES),
        Packaging("maze", "Maze", languages=BUILTIN_LANGUAGES),
    ]
)
CODE = b"import sys\nprint(sys.argv)\n"
MAIN = {"ThreeDigits.py": CODE}
JAVA = "public class ThreeDigits { public static void main(String[] a) {} }"


def read_all(folder, assignment=None):
    return read_cohort(
        find_uploads(folder, {"three-digits": "ThreeDigits", "maze": "Maze"}, assignment).uploads,
        READER,
        [],
    )


def read(folder, files):
    (submission,) = read_all(write(folder, files), "three-digits")
    return submission


def codes(submission):
    return [finding.code for finding in submission.findings]


def encrypted_zip():
    data = bytearray(zipped(MAIN))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ada/ThreeDigits.py": CODE}, []),
        ({"ada.zip": zipped(MAIN)}, []),
        ({"ada/work.zip": zipped(MAIN)}, []),
        ({"ada.py": CODE}, ["main-file-name"]),
        ({"ada.zip": zipped({"a1/ThreeDigits.py": CODE})}, ["nested-folder"]),
        ({"ada.zip": zipped({"inner.zip": zipped(MAIN)})}, ["nested-archive"]),
        ({"ada.zip": zipped({**MAIN, "__MACOSX/._ThreeDigits.py": b"\0"})}, ["system-files"]),
        ({"ada.zip": zipped({"a1\\ThreeDigits.py": CODE})}, ["backslashes", "nested-folder"]),
        ({"ada.zip": zipped({**MAIN, "cafX": ""}).replace(b"cafX", b"caf\x82")}, ["legacy-names"]),
        ({"ada/threedigits.PY": CODE}, ["main-file-case"]),
        ({"ada/solution.py": CODE, "ada/node.py": "class Node: ..."}, ["main-file-name"]),
        ({"ada/ThreeDigits.py": b"\xef\xbb\xbf" + CODE}, ["byte-order-mark"]),
        ({"ada/ThreeDigits.py": CODE.replace(b"\n", b"\r\n")}, ["crlf"]),
        ({"ada/ThreeDigits.py": CODE, "ada/notes.py": b"# caf\xe9\n"}, ["legacy-encoding"]),
        ({"ada/ThreeDigits.py": CODE, "ada/sample.txt": "1"}, ["own-input-file"]),
        ({"ada/ThreeDigits.py": CODE, "ada/old/ThreeDigits.py": "pass"}, ["other-program"]),
        (
            {"ada/ThreeDigits.py": CODE, "ada/v1.zip": zipped({"ThreeDigits.py": "1"})},
            ["other-program"],
        ),
        ({"ada/ThreeDigits.py": CODE, "ada/ThreeDigits_v2.py": "pass"}, []),
        ({"ada/ThreeDigits.py": CODE, f"ada/ThreeDigits{'1' * 200}x.py": "pass"}, []),
        ({"ada/code.zip": zipped(MAIN), "ada/report.zip": zipped({"a.pdf": ""})}, ["left-out"]),
        ({"ada/a.zip": zipped(MAIN), "ada/b.zip": zipped(MAIN)[:-30]}, ["other-program"]),
        ({"ada.zip": zipped(MAIN), "ada.rar": b"Rar!"}, ["other-program"]),
        ({"ada/README": "mine", "ada/a.zip": zipped({**MAIN, "README": "zipped"})}, []),
        ({"ada/ThreeDigits.py": CODE, "ada/ThreeDigits.java": ""}, []),
        (
            {"ada/Three_Digits.py": CODE, "ada/old/ThreeDigits.py": "1"},
            ["other-program", "main-file-name"],
        ),
    ],
)
def test_what_students_upload_gives_the_same_program(tmp_path, files, expected):
    submission = read(tmp_path, files)
    program = submission.program
    assert (submission.id, codes(submission)) == ("ada", expected)
    assert program.files[f"{program.folder}/{program.main}".removeprefix("./")] == CODE
    assert {name: (tmp_path / name).read_bytes() for name in files} == {
        name: data.encode() if isinstance(data, str) else data for name, data in files.items()
    }


def test_a_java_package_is_run_by_its_full_name(tmp_path):
    submission = read(tmp_path, {"ada/src/a1/ThreeDigits.java": f"package a1;\n{JAVA}"})
    assert (submission.program.folder, submission.program.name) == ("src", "a1.ThreeDigits")
    assert "java-package" in codes(submission)


def test_a_launcher_is_run_when_the_named_file_is_only_a_module(tmp_path):
    files = {"ada/ThreeDigits.py": "def go(): ...", "ada/run.py": b"import ThreeDigits\n" + CODE}
    program = read(tmp_path, files).program
    assert (program.main, program.files["ThreeDigits.py"]) == ("run.py", b"def go(): ...")


def test_an_import_finds_its_module_in_any_letter_case(tmp_path):
    submission = read(tmp_path, {"ada/ThreeDigits.py": "import sys, node", "ada/Node.py": "x = 1"})
    assert submission.program.files["node.py"] == b"x = 1"


def test_an_assignments_folder_may_be_spelt_like_its_program(tmp_path):
    write(tmp_path, {f"ThreeDigits/{id}/x.py": CODE for id in ("ada", "readme")})
    assert [submission.id for submission in read_all(tmp_path)] == ["ada", "readme"]


def test_stale_classes_are_left_out(tmp_path):
    submission = read(tmp_path, {"ada/ThreeDigits.java": JAVA, "ada/ThreeDigits$1.class": b"\xca"})
    assert list(submission.program.files) == ["ThreeDigits.java"]
    assert codes(submission) == ["stale-class-files"]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"ada/report.txt": "My report"}, "no-source"),
        ({"ada/ThreeDigits.py": "\n"}, "no-source"),
        ({"ada.zip": zipped({})}, "no-source"),
        ({"ada.rar": b"Rar!\x1a\x07\x00"}, "unsupported-archive"),
        ({"ada.zip": b"7z\xbc\xaf\x27\x1c"}, "unsupported-archive"),
        ({"ada.zip": zipped(MAIN)[:-30]}, "damaged-archive"),
        ({"ada.zip": b""}, "damaged-archive"),
        ({"ada.zip": encrypted_zip()}, "encrypted-archive"),
        ({"ada.zip": zipped({**MAIN, "../outside.py": ""})}, "unsafe-path"),
        ({"ada.zip": zipped({**MAIN, "/outside.py": ""})}, "unsafe-path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_marked_says_why(tmp_path, files, code):
    submission = read(tmp_path, files)
    assert (submission.program, codes(submission)) == (None, [code])
    assert not submission.findings[0].needs_a_person


@pytest.mark.parametrize(
    ("files", "code", "how"),
    [
        ({"ada/ThreeDigits.py": CODE, "ada/ThreeDigits.java": JAVA}, "rival-programs", "recipe"),
        ({"ada/a/ThreeDigits.py": CODE, "ada/b/ThreeDigits.py": "1"}, "rival-programs", "recipe"),
        ({"ada.zip": zipped(MAIN), "ada/ThreeDigits.py": "pass"}, "rival-programs", "Move all"),
        ({"tut/a/ThreeDigits.py": "1", "tut/b.zip": zipped(MAIN)}, "rival-programs", "recipe"),
        ({"ada/a.c": "int f;", "ada/b.c": "int g;"}, "no-main-program", "recipe"),
        ({"ada.zip": zipped({**MAIN, "./ThreeDigits.py": "1"})}, "clashing-names", "Unpack"),
        ({"ada.zip": zipped({**MAIN, "a": "", "a/b": ""})}, "clashing-names", "Unpack"),
    ],
)
def test_the_marker_is_asked_when_we_cannot_tell_what_to_run(tmp_path, files, code, how):
    submission = read(tmp_path, files)
    assert (submission.program, codes(submission)) == (None, [code])
    (finding,) = submission.findings
    assert finding.needs_a_person
    assert how in finding.detail[0]
    assert "review: {verdict: fail" in finding.detail[0]


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    write(tmp_path, {"answers.py": CODE, "cohort/ada/notes.txt": ""})
    (tmp_path / "cohort/ada/ThreeDigits.py").symlink_to(tmp_path / "answers.py")
    assert codes(read(tmp_path / "cohort", {})) == ["link"]


def test_the_layout_or_the_main_files_name_says_which_assignment(tmp_path):
    files = {"maze/ada/x.py": CODE, "bob/ThreeDigits.py": CODE, "eve/x.py": CODE, "README.md": ""}
    assert {s.id: (s.assignment, bool(s.program)) for s in read_all(write(tmp_path, files))} == {
        "ada": ("maze", True),
        "bob": ("three-digits", True),
        "eve": (None, False),
    }
