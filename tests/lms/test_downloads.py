from datetime import UTC, datetime

import pytest

from grader.intake.cohort import read_cohort
from grader.lms.layout import find_uploads
from grader.util.errors import SetupError
from tests.intake.test_reader import CODE, JAVA, MAIN, READER, codes
from tests.support import write, zipped

UUID = "0b9e6f2a-1c3d-4e5f-8a7b-9c0d1e2f3a4b"
METADATA = """
submission_1:
  :submitters:
  - {":name": Student One, ":sid": 0429, ":email": one@example.org}
  :created_at: 2027-03-12 04:00:00.123456000 -08:00
submission_2:
  :submitters:
  - {":name": Student Two, ":sid": '2', ":email": two@example.org}
  - {":name": Student Three, ":sid": , ":email": three@example.org}
  :created_at: 2027-03-12 04:00:00.000000000 Z
"""


@pytest.fixture(params=["unpacked", "zipped", "zipped in a folder", "in the assignment's folder"])
def read(request, tmp_path):
    def read(files, **options):
        root = tmp_path / "download.zip"
        if request.param == "unpacked":
            root = write(tmp_path, files)
        elif request.param == "zipped":
            root.write_bytes(zipped(files))
        elif request.param == "zipped in a folder":
            root.write_bytes(zipped({f"export/{name}": data for name, data in files.items()}))
        else:
            root = write(tmp_path, {"three-digits/download.zip": zipped(files)})
        layout = find_uploads(root, {"three-digits": "ThreeDigits", "maze": "Maze"}, None)
        cohort = read_cohort(layout.uploads, READER, ["three-digits"], **options)
        return {submission.id: submission for submission in cohort}, layout.unmatched_files

    return read


def test_canvas(read):
    cohort, unmatched_files = read(
        {
            "lee_1001_500001_threedigits.py": "old",
            "lee_1001_500007_ThreeDigits-1.py": CODE,
            "lee_LATE_1002_500002_ThreeDigits-2.java": JAVA,
            f"lee_LATE_1002_500003_Node-{UUID}.java": "class Node {}",
            "müller_2_1003_500004_a1.zip": zipped(MAIN),
            "o_neil_1004_500005_2027_3_work.zip": zipped(MAIN),
            "LATE_anon_aB3x9_500006_ThreeDigits.py": CODE,
            "kim_1005_text.html": "<p>sorry</p>",
            "notes.txt": "",
        }
    )
    assert {id: (s.name, s.flagged_late, bool(s.program)) for id, s in cohort.items()} == {
        "1001": ("lee", False, True),
        "1002": ("lee", True, True),
        "1003": ("müller_2", False, True),
        "1004": ("o_neil", False, True),
        "aB3x9": (None, True, True),
        "1005": ("kim", False, False),
    }
    assert cohort["1001"].program.files == MAIN
    assert (set(cohort["1002"].program.files), codes(cohort["1002"])) == (
        {"ThreeDigits.java", "Node.java"},
        [],
    )
    assert {submission.assignment for submission in cohort.values()} == {"three-digits"}
    assert unmatched_files == ["notes.txt"]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Group-7 Assignment-1.zip", "Group-7 Assignment-1-1.zip"),
        ("ThreeDigits.py", "ThreeDigits (1).py"),
        ("ThreeDigits.py", "final.zip"),
        ("draft.zip", "final.zip"),
        ("ThreeDigits.c", "ThreeDigits.py"),
        ("draft.zip", "ThreeDigits.py"),
    ],
)
def test_of_two_programs_on_canvas_the_later_is_marked(read, older, newer):
    def holding(name, code):
        return zipped({"ThreeDigits.py": code}) if name.endswith(".zip") else code

    cohort, _ = read(
        {
            f"lee_1001_500009_{newer}": holding(newer, CODE),
            f"lee_1001_500001_{older}": holding(older, "old"),
            "lee_1001_500010_report.pdf": "",
        }
    )
    assert cohort["1001"].program.files["ThreeDigits.py"] == CODE
    assert sorted(codes(cohort["1001"])) == ["earlier-upload", "left-out"]
    assert list(cohort["1001"].documents) == ["report.pdf"]


def test_a_broken_second_upload_on_canvas_does_not_wipe_out_the_first(read):
    whole = zipped(MAIN)
    cohort, _ = read({"lee_1001_500001_a.zip": whole, "lee_1001_500002_a-1.zip": whole[:-30]})
    assert (cohort["1001"].program.files, codes(cohort["1001"])) == (MAIN, ["earlier-attempt"])


def test_a_download_beside_other_files_is_not_one_student(tmp_path):
    download = zipped({f"s_100{n}_50000{n}_ThreeDigits.py": CODE for n in (1, 2)})
    write(tmp_path, {"submissions.zip": download, "gradebook.csv": ""})
    with pytest.raises(SetupError, match="is a download from Canvas, with other files"):
        find_uploads(tmp_path, ["three-digits"], None)


def test_moodle(read):
    cohort, unmatched_files = read(
        {
            "Student A_11_assignsubmission_file_/ThreeDigits.py": CODE,
            "Student A_11_assignsubmission_onlinetext_/onlinetext.html": "",
            "Student A_12_assignsubmission_file/a.zip": zipped(MAIN),
            "Participant_13_assignsubmission_file_ThreeDigits.py": CODE,
            "Participant_13_assignsubmission_file_my_node.py": "",
        }
    )
    assert {id: (s.name, codes(s)) for id, s in cohort.items()} == {
        "11": ("Student A", []),
        "12": ("Student A", []),
        "13": ("Participant", []),
    }
    assert (set(cohort["13"].program.files), unmatched_files) == (
        {"ThreeDigits.py", "my_node.py"},
        [],
    )


@pytest.mark.parametrize("has_receipt", [True, False])
def test_blackboard_takes_the_latest_attempt_before_the_cut_off(read, has_receipt):
    first = "Lab_1_s_01_attempt_2027-03"
    cohort, _ = read(
        {
            f"{first}-10-10-00-00_ThreeDigits.py": "first",
            f"{first}-12-10-00-00_ThreeDigits.py": CODE,
            f"{first}-12-10-00-00.txt": "Name: Student One (s_01)\r\n" * has_receipt,
            f"{first}-20-10-00-00_ThreeDigits.py": "too late",
            "Lab_1_t02_attempt_2027-03-11-10-00-00.txt": "",
        },
        is_accepted=lambda submission, time: time.day < 16,
    )
    one = cohort["s_01"]
    assert (one.program.files, one.time, codes(one)) == (
        MAIN,
        datetime(2027, 3, 12, 10),
        ["attempt-too-late"],
    )
    assert one.name == ("Student One" if has_receipt else None)
    assert codes(cohort["t02"]) == ["no-source"]


def test_gradescope(read):
    files = {f"submission_{n}/ThreeDigits.py": CODE for n in (1, 2, 3)}
    cohort, unmatched_files = read({**files, "submission_metadata.yml": METADATA})
    assert cohort["0429"].time == datetime(2027, 3, 12, 12, 0, 0, 123456, UTC)
    assert [member.id for member in cohort["2+three@example.org"].members] == [
        "2",
        "three@example.org",
    ]
    assert unmatched_files == ["submission_3"]


@pytest.mark.parametrize("prefix", ["a1-", "comp3308_2027_1_"])
def test_git_clones(tmp_path, prefix):
    write(
        tmp_path,
        {f"{prefix}{id}/{name}": CODE for id in "xy" for name in ("ThreeDigits.py", ".git/HEAD")},
    )
    cohort = read_cohort(find_uploads(tmp_path, ["three-digits"], None).uploads, READER, [])
    assert [(s.id, s.program.files, s.time) for s in cohort] == [
        (f"{prefix}x", MAIN, None),
        (f"{prefix}y", MAIN, None),
    ]


def test_damage_to_the_download_is_not_the_students_fault(tmp_path):
    data = bytearray(zipped({"lee_1001_500001_ThreeDigits.py": CODE * 50}))
    data[70] ^= 0xFF
    write(tmp_path, {"download.zip": bytes(data), "cut.zip": bytes(data[:-30])})
    uploads = find_uploads(tmp_path / "download.zip", ["three-digits"], None).uploads
    assert read_cohort(uploads, READER, ["three-digits"])[0].unreadable
    with pytest.raises(SetupError, match="Download it again"):
        find_uploads(tmp_path / "cut.zip", ["three-digits"], None)
