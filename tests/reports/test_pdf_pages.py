import io
import os
import random
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from grader.reports import pdf_pages
from grader.reports.pdf_pages import ConverterError, Pdf, UnreadablePdfError
from grader.util.cache import BoundedCache
from tests.reports.sample_pdfs import encrypted_pdf, pdf_of, report_pdf

# Each of these fills the whole page, and together they take many seconds.
SLOW_PAGE = b"0 0 m 595 9 l 590 842 l 3 830 l f\n" * 100_000


class Processes:
    """Counts the converter's processes, which still really run."""

    def __init__(self, run):
        self._run = run
        self._lock = threading.Lock()
        self.started = self.running = self.most_at_once = 0

    def __call__(self, *arguments, **options):
        with self._lock:
            self.started += 1
            self.running += 1
            self.most_at_once = max(self.most_at_once, self.running)
        try:
            return self._run(*arguments, **options)
        finally:
            with self._lock:
                self.running -= 1


@pytest.fixture(autouse=True)
def processes(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    counter = Processes(subprocess.run)
    monkeypatch.setattr(subprocess, "run", counter)
    return counter


def page_sizes(pdf):
    return Pdf(pdf).page_sizes()


def page_image(pdf, number):
    return Pdf(pdf).page_image(number)


def opened(image):
    return Image.open(io.BytesIO(image))


def test_a_five_page_report_costs_one_process(processes):
    pdf = report_pdf("Search (a comparison)", pages=5)
    sizes = page_sizes(pdf)
    images = [page_image(pdf, number) for number in range(1, 6)]
    assert [opened(image).size for image in images] == sizes == [(1240, 1755)] * 5
    assert opened(images[0]).get_format_mimetype() == pdf_pages.MEDIA_TYPE
    assert len(set(images)) == 5
    assert processes.started == 1


def test_what_is_drawn_is_in_its_place_and_its_colour():
    image = opened(page_image(pdf_of([b"1 0 0 rg 0 421 297 421 re f"]), 1))
    assert image.getpixel((300, 400)) == (255, 0, 0)
    assert image.getpixel((900, 400)) == image.getpixel((300, 1300)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ({"page_entries": "/Rotate 90"}, (1240, 876)),
        ({"page_entries": "/CropBox [0 0 300 300]"}, (1240, 1240)),
        ({"size": (10, 14000)}, (4, 5000)),
        ({"size": (14000, 1)}, (1240, 1)),
    ],
)
def test_a_page_of_any_shape_has_the_size_that_was_promised(shape, size):
    pdf = pdf_of([b""], **shape)
    assert page_sizes(pdf) == [size]
    assert opened(page_image(pdf, 1)).size == size


def test_a_scanned_page_is_kept_small():
    noise = random.Random(1).randbytes(310 * 438 * 3)
    scan, pdf = Image.frombytes("RGB", (310, 438), noise).resize((2480, 3504)), io.BytesIO()
    scan.save(pdf, "PDF", resolution=300)
    image = page_image(pdf.getvalue(), 1)
    assert opened(image).size == (1240, 1752)
    assert len(image) < 1_500_000


def test_a_page_is_the_same_whichever_was_asked_for_first(monkeypatch, tmp_path):
    pdf = report_pdf("Order")
    page_sizes(pdf)
    as_third = page_image(pdf, 3)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another"))
    assert page_image(pdf, 3) == as_third


@pytest.mark.parametrize(
    ("pdf", "message"),
    [
        (b"", "This PDF is damaged"),
        (b"PK\x03\x04 a renamed Word file", "This PDF is damaged"),
        (report_pdf("Cut short")[:700], "This PDF is damaged"),
        (pdf_of([]), "This PDF is damaged"),
        (encrypted_pdf(), "This PDF is encrypted"),
        (pdf_of([b""] * 201), "too many pages to be shown. The limit is 200"),
    ],
    ids=["empty", "not a PDF", "cut short", "no pages", "encrypted", "long"],
)
def test_an_unreadable_pdf_is_explained_and_opened_only_once(pdf, message, processes):
    for read in (lambda: page_image(pdf, 2), lambda: page_sizes(pdf), lambda: page_image(pdf, 1)):
        with pytest.raises(UnreadablePdfError, match=message):
            read()
    assert processes.started == 1


def test_a_huge_file_is_not_opened(processes):
    with pytest.raises(UnreadablePdfError, match=r"too large to be shown. The limit is 50 MB"):
        page_sizes(bytes(pdf_pages.MAX_PDF_BYTES + 1))
    assert processes.started == 0


@pytest.mark.parametrize("number", [-1, 0, 3, 10**30])
def test_a_missing_page_is_explained(number):
    with pytest.raises(UnreadablePdfError, match=f"has no page {number}"):
        page_image(pdf_of([b"", b""]), number)


def test_a_slow_page_spoils_no_other_and_is_remembered(monkeypatch, processes):
    monkeypatch.setattr(pdf_pages, "CPU_SECONDS", 1.0)
    pdf = pdf_of([b"", SLOW_PAGE, b""])
    assert len(page_sizes(pdf)) == 3
    for _ in range(2):
        with pytest.raises(UnreadablePdfError, match="Page 2 of this PDF took too long"):
            page_image(pdf, 2)
    assert page_image(pdf, 1) == page_image(pdf, 3)
    assert processes.started == 3


def test_a_page_that_needs_too_much_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(pdf_pages, "MAX_MEMORY_BYTES", 200 * 2**20)
    with pytest.raises(UnreadablePdfError, match=r"Page 1 of this PDF .*too large.* memory"):
        page_image(pdf_of([b"0 0 1 1 re f\n" * 2_000_000]), 1)


def test_a_missing_library_is_our_fault_and_is_not_remembered(monkeypatch, tmp_path):
    (tmp_path / "pypdfium2.py").write_text("raise ImportError('libpdfium.so is missing')")
    pdf = report_pdf("Sound", pages=1)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        with pytest.raises(ConverterError, match=r"libpdfium.so is missing.*no fault of the stud"):
            page_sizes(pdf)
    assert len(page_sizes(pdf)) == 1


@pytest.mark.parametrize(("limit", "value"), [("WALL_SECONDS", 0.001), ("MAX_OUTPUT_BYTES", 1000)])
def test_a_busy_machine_or_a_full_disk_is_not_remembered(monkeypatch, limit, value):
    pdf = report_pdf("Sound", pages=1)
    with monkeypatch.context() as patch:
        patch.setattr(pdf_pages, limit, value)
        with pytest.raises(ConverterError):
            page_image(pdf, 1)
    assert opened(page_image(pdf, 1)).width == 1240


def test_many_threads_share_two_processes_and_convert_each_pdf_once(processes):
    pdfs = [report_pdf(f"Report {index}", pages=1) for index in range(4)]
    with ThreadPoolExecutor(12) as pool:
        images = list(pool.map(page_image, pdfs * 3, [1] * 12))
    assert images == images[:4] * 3
    assert len(set(images)) == processes.started == 4
    assert processes.most_at_once <= 2


def test_the_cache_is_private_and_may_be_damaged_or_unwritable(monkeypatch, tmp_path):
    pdf = report_pdf("Private", pages=1)
    image = page_image(pdf, 1)
    paths = list((tmp_path / "cache").rglob("*"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
    for path in filter(os.path.isfile, paths):
        path.write_bytes(path.read_bytes()[:-1])
    assert page_image(pdf, 1) == image
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a-file"))
    assert page_image(pdf, 1) == image


def test_a_full_cache_forgets_what_was_used_longest_ago(tmp_path):
    cache = BoundedCache("small", max_bytes=2500)
    cache.put_all({"used": bytes(1000), "unused": bytes(1000)})
    for path in (tmp_path / "cache/search-grader/small").iterdir():
        os.utime(path, (0, 0))
    cache.get("used")
    cache.put_all({"new": bytes(1000)})
    assert [name for name in ("used", "unused", "new") if cache.get(name)] == ["used", "new"]
