import io
import stat
import tracemalloc
import zipfile

import pytest

from grader.intake import limits
from grader.intake.limits import MB
from tests.intake.test_reader import CODE, MAIN, codes, read, read_all
from tests.support import write, zipped

pytestmark = pytest.mark.slow

ENCRYPTED, DEFLATE64 = (8, 1), (10, 9)
"""An offset in a zip's record of an entry, and the byte to put there."""


def altered(data, name, change):
    offset, value = change
    record = data.rindex(name.encode()) - 46
    return data[: record + offset] + bytes([value]) + data[record + offset + 1 :]


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def compressed(files, method):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def nested(files, layers):
    for _ in range(layers):
        files = {"inner.zip": zipped(files)}
    return files["inner.zip"]


def message(submission, code):
    (finding,) = (finding for finding in submission.findings if finding.code == code)
    return finding.message


@pytest.fixture(params=["folder", "zip", "nested zip", "bulk zip", "zip in a bulk zip"])
def hand_in(request, tmp_path):
    def hand_in(files):
        if request.param == "folder":
            return read(tmp_path, {f"ada/{name}": data for name, data in files.items()})
        if request.param == "zip":
            return read(tmp_path, {"ada.zip": zipped(files)})
        # Stored, so that the zip is as large as what it holds.
        inner = {"work.zip": compressed(files, zipfile.ZIP_STORED)}
        if request.param == "nested zip":
            return read(tmp_path, {"ada.zip": zipped(inner)})
        files = files if request.param == "bulk zip" else inner
        bulk = {f"Ada_1_assignsubmission_file/{name}": data for name, data in files.items()}
        write(tmp_path, {"download.zip": zipped(bulk)})
        return read_all(tmp_path / "download.zip", "three-digits")[0]

    return hand_in


def test_what_is_left_out_does_not_count(hand_in):
    modules = {f"node_modules/{number}.js": "" for number in range(2001)}
    environment = {"env/pyvenv.cfg": "", "env/bin/x.py": "", "ai/conda-meta/a": "", "ai/x.h": ""}
    large = {"demo/Talk.MP4": bytes(51 * MB), "report.pdf": b"%PDF"}
    submission = hand_in(MAIN | modules | environment | large)
    assert submission.program.files == {**MAIN, "demo/.keep": b""}
    assert submission.documents == {"report.pdf": b"%PDF"}
    assert "over-limit" not in codes(submission)
    assert message(submission, "left-out").endswith(
        ": ai/, demo/Talk.MP4, env/, node_modules/, report.pdf."
    )


def test_sources_are_kept_first_and_then_the_smallest(hand_in):
    files = {"a.dat": bytes(21 * MB), "b.dat": b"b", "big.h": b" " * (30 * MB), **MAIN}
    submission = hand_in(files)
    assert set(submission.program.files) == {"ThreeDigits.py", "big.h", "b.dat"}
    assert ": a.dat." in message(submission, "over-limit")


def test_the_programs_own_sources_outrank_a_librarys(tmp_path):
    library = {f"lib/{number}.py": "" for number in range(2000)}
    submission = read(tmp_path, {"ada.zip": zipped({**library, **MAIN, "node.py": "x = 1"})})
    assert len(submission.program.files) == 2000
    assert {"ThreeDigits.py", "node.py"} <= set(submission.program.files)
    assert codes(submission) == ["over-limit"]


def test_documents_are_kept_up_to_a_size_and_out_of_memory(tmp_path):
    files = {"ada.zip": zipped({**MAIN, "a.pdf": bytes(60 * MB), "b.pptx": bytes(101 * MB)})}
    write(tmp_path, {**files, "ada.docx": bytes(41 * MB)})
    tracemalloc.start()
    submission = read(tmp_path, {})
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < MB
    assert (submission.program.files, codes(submission)) == (MAIN, ["left-out"])
    assert submission.documents == {"ada.docx": bytes(41 * MB)}
    assert message(submission, "left-out").endswith("of documents: a.pdf, b.pptx.")


@pytest.mark.parametrize(
    ("others", "code"), [({}, "no-source"), ({"ada/a.rar": "Rar!"}, "unsupported-archive")]
)
def test_documents_are_kept_when_there_is_no_program(tmp_path, others, code):
    submission = read(tmp_path, {"ada/report.pdf": b"%PDF", **others})
    assert (codes(submission), submission.documents) == (
        [code, "left-out"],
        {"report.pdf": b"%PDF"},
    )


def test_a_report_in_the_last_attempt_is_kept_with_the_earlier_program(tmp_path):
    attempt = "Lab_ada_attempt_2027-03-{}-10-00-00_{}".format
    submission = read(tmp_path, {attempt(10, "ThreeDigits.py"): CODE, attempt(11, "a.pdf"): "1"})
    assert (submission.program.files, submission.documents) == (MAIN, {"a.pdf": b"1"})


@pytest.mark.parametrize("change", [ENCRYPTED, DEFLATE64, (16, 0)], ids=str)
@pytest.mark.parametrize("name", ["report.pdf", "talk.mov", ".gradle/cache.bin"])
def test_an_unreadable_entry_that_is_left_out_costs_nothing(tmp_path, name, change):
    submission = read(tmp_path, {"ada.zip": altered(zipped({**MAIN, name: "1"}), name, change)})
    assert (submission.program.files, codes(submission)) == (MAIN, ["left-out"])
    assert not submission.documents


@pytest.mark.parametrize(
    ("upload", "code"),
    [
        (zipped({**MAIN, link("latest"): "elsewhere"}), "left-out"),
        (zipped({**MAIN, link("node.py"): "elsewhere"}), "over-limit"),
        (zipped({**MAIN, "x" * 241: ""}), "over-limit"),
        (altered(zipped({**MAIN, "node.py": "1"}), "node.py", DEFLATE64), "over-limit"),
    ],
    ids=["unused link", "linked source", "long name", "deflate64"],
)
def test_a_program_is_built_from_what_could_be_kept(tmp_path, upload, code):
    submission = read(tmp_path, {"ada.zip": upload})
    assert (submission.program.files, codes(submission)) == (MAIN, [code])


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"ada.zip": zipped({"ThreeDigits.py": bytes(51 * MB), "node.py": CODE})}, "too-large"),
        ({"ada.zip": zipped({"a/" * 32 + "solution.py": CODE})}, "path-too-long"),
        ({"ada.zip": compressed(MAIN, zipfile.ZIP_BZIP2)}, "unsupported-compression"),
        (
            {"ada.pdf": "", "ada.zip": altered(zipped(MAIN), "ThreeDigits.py", DEFLATE64)},
            "unsupported-compression",
        ),
        (
            {"ada/a.zip": zipped(MAIN)[:-30], "ada/b.zip": compressed(MAIN, zipfile.ZIP_BZIP2)},
            "unsupported-compression",
        ),
        ({"ada.zip": altered(nested(MAIN, 2), "inner.zip", DEFLATE64)}, "unsupported-compression"),
        ({"ada.zip": nested(MAIN, 4)}, "nested-too-deep"),
        ({"ada.zip": zipped({link("ThreeDigits.py"): "elsewhere", "node.py": CODE})}, "link"),
        ({"ada.zip": zipped({link("src"): "elsewhere"})}, "link"),
        ({"ada/venv/ThreeDigits.py": CODE}, "source-in-tool-folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_marker_is_asked_when_only_our_limits_are_in_the_way(tmp_path, files, code):
    submission = read(tmp_path, files)
    reason = submission.findings[0]
    assert (submission.program, reason.code, reason.needs_a_person) == (None, code, True)
    assert reason.detail[0].startswith("Unpack it by hand")


def test_an_upload_that_is_a_link_is_not_followed(tmp_path):
    write(tmp_path, {"elsewhere/ThreeDigits.py": CODE, "cohort/README.md": ""})
    (tmp_path / "cohort/ada").symlink_to(tmp_path / "elsewhere")
    reason = read(tmp_path / "cohort", {}).findings[0]
    assert (reason.code, reason.needs_a_person) == ("link", True)


@pytest.mark.parametrize(
    ("limit", "files", "code"),
    [
        ("MAX_GROWTH_MB", {"inner.zip": bytes(20 * MB)}, "too-large"),
        ("MAX_INDEX_MB", {f"{number:0200}": "" for number in range(20_000)}, "too-many-files"),
    ],
    ids=["nested", "many entries"],
)
def test_a_zip_bomb_is_refused_unread(tmp_path, monkeypatch, limit, files, code):
    monkeypatch.setattr(limits, limit, 1)
    write(tmp_path, {"ada/work.zip": zipped(files)})
    tracemalloc.start()
    submission = read(tmp_path, {})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert codes(submission) == [code]
    assert peak < MB


REPORTED = {
    "a1/threedigits.py": CODE.replace(b"\n", b"\r\n"),
    "a1/out/": "",
    "a1/docs/": "",
    "a1/docs/report.pdf": b"%PDF",
    "Report.docx": b"PK\x03\x04",
}


def test_the_version_of_work_with_a_report_is_the_one_that_0_1_0_recorded(tmp_path):
    submission = read(tmp_path, {"ada.zip": zipped(REPORTED)})
    assert submission.version == "bbae68fc247a86e1a66e0be0edfcba3d"
    assert set(submission.documents) == {"a1/docs/report.pdf", "Report.docx"}
    assert set(submission.program.files) == {
        *("a1/threedigits.py", "a1/ThreeDigits.py", "a1/out/.keep", "a1/docs/.keep")
    }
