"""Turns the pages of a student's PDF into images, for the marker's pages and the student's own.

A PDF can be made to hang or crash the library that reads it, so it is only ever opened by
`pdf_process.py`, in a separate process under limits. Images and failures are cached by the PDF's
hash. Any number of threads may use this module at once.
"""

import base64
import contextlib
import hashlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from typing import Any

from grader.reports import pdf_process
from grader.util.cache import BoundedCache
from grader.util.errors import GraderError
from grader.util.text import counted

MEDIA_TYPE = "image/webp"

MAX_PDF_BYTES = 50 * 2**20
MAX_PAGES = 200
MAX_MEMORY_BYTES = 768 * 2**20
MAX_OUTPUT_BYTES = 32 * 2**20
CPU_SECONDS = 10.0
WALL_SECONDS = 60.0

# Starting the process costs about as much as converting two pages, so it converts those that come
# next as well. It gives up on them sooner, since nobody is waiting for them yet.
_PAGES_AHEAD = 6
_CPU_SECONDS_AHEAD = 1.0

# The process gets no other variable, since one may hold a password or a token.
_PASSED_VARIABLES = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")

# The message for each problem. `part` is the whole PDF or one of its pages.
_PROBLEMS = {
    "damaged": "{part} is damaged, so it can't be shown.",
    "encrypted": "{part} is encrypted with a password, so it can't be shown.",
    "pages": f"{{part}} has too many pages to be shown. The limit is {MAX_PAGES}.",
    "memory": "{part} is too large to be shown: it needs too much memory.",
    "crash": "{part} can't be shown: it is damaged, or too large for the memory that it may use.",
    "time": "{part} took too long to draw, so it can't be shown.",
}

# The sizes of the pages are cached as if they were one more page.
_SIZES = 0
# A cached value that starts with this is the message of an `UnreadablePdfError`.
_FAILURE = b"!"

_cache = BoundedCache("pdf-pages", max_bytes=2**30)
_processes = threading.BoundedSemaphore(2)
_locks: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
_locks_guard = threading.Lock()


class UnreadablePdfError(GraderError):
    """A PDF, or one of its pages, can't be shown because of what is in it."""


class ConverterError(GraderError):
    """A PDF can't be shown because of a fault of ours or the machine's. A new try may work."""


class Pdf:
    """A student's PDF.

    Its methods raise `UnreadablePdfError` if the PDF is at fault, and `ConverterError` if not.
    """

    def __init__(self, contents: bytes) -> None:
        self._contents = contents
        self._hash = hashlib.sha256(contents).hexdigest()

    def page_sizes(self) -> list[tuple[int, int]]:
        """Return the width and height of each page's image, in pixels."""
        return [(width, height) for width, height in json.loads(self._part(_SIZES))]

    def page_image(self, number: int) -> bytes:
        """Return the image of a page, counted from 1."""
        if number < 1:
            raise UnreadablePdfError(f"This PDF has no page {number}.")
        return self._part(number)

    def _part(self, number: int) -> bytes:
        """Return a page's image or the list of sizes, from the cache if it is there."""
        if len(self._contents) > MAX_PDF_BYTES:
            raise UnreadablePdfError(
                f"This PDF is too large to be shown. The limit is {MAX_PDF_BYTES // 2**20} MB."
            )
        if not (value := self._cached(number)):
            # A browser asks for several pages at once, and one process can convert them all.
            with _lock_for(self._hash):
                value = self._cached(number) or self._converted(number)
        if value.startswith(_FAILURE):
            raise UnreadablePdfError(value.removeprefix(_FAILURE).decode())
        return value

    def _cached(self, number: int) -> bytes | None:
        value = _cache.get(self._key(number))
        return value or _reason_for_no_page(_cache.get(self._key(_SIZES)), number)

    def _converted(self, number: int) -> bytes:
        following = range(number + 1, number + 1 + _PAGES_AHEAD)
        ahead = [page for page in following if not self._cached(page)]
        parts = _convert(self._contents, number, ahead)
        _cache.put_all({self._key(page): part for page, part in parts.items()})
        return _reason_for_no_page(parts[_SIZES], number) or parts[number]

    def _key(self, number: int) -> str:
        return f"{self._hash} {number}"


def _reason_for_no_page(sizes: bytes | None, number: int) -> bytes | None:
    """Return a failure if the PDF is known not to open, or to be too short to have this page."""
    if not sizes or sizes.startswith(_FAILURE):
        return sizes
    page_count = len(json.loads(sizes))
    if number <= page_count:
        return None
    message = f"This PDF has no page {number}. It has {counted(page_count, 'page')}."
    return _FAILURE + message.encode()


def _lock_for(pdf_hash: str) -> threading.Lock:
    with _locks_guard:
        return _locks.setdefault(pdf_hash, threading.Lock())


def _convert(pdf: bytes, number: int, ahead: list[int]) -> dict[int, bytes]:
    """Convert page `number` and the pages `ahead`. Return the images and the sizes, by number.

    If the PDF keeps page `number` from being drawn, a failure is returned in its place.
    Raise an error instead if the failure might not happen again, so that it is not cached.
    """
    request = pdf_process.Request(
        wanted=[] if number == _SIZES else [number],
        ahead=ahead,
        cpu_seconds=CPU_SECONDS,
        cpu_seconds_ahead=_CPU_SECONDS_AHEAD,
        max_pages=MAX_PAGES,
        max_memory_bytes=MAX_MEMORY_BYTES,
        max_output_bytes=MAX_OUTPUT_BYTES,
    )
    replies, status, last_error = _run_process(pdf, request)
    parts = {}
    for reply in replies:
        if "sizes" in reply:
            parts[_SIZES] = json.dumps(reply["sizes"]).encode()
        elif "image" in reply:
            parts[reply["page"]] = base64.b64decode(reply["image"])
    if number in parts or _reason_for_no_page(parts.get(_SIZES), number):
        return parts

    failed = number if _SIZES in parts else _SIZES
    part = "This PDF" if failed == _SIZES else f"Page {number} of this PDF"
    if status is None:
        # It did not use up its processor time, so the PDF is not what held it up.
        raise _our_fault("it took too long, as the machine is very busy")
    problem = _problem(replies, status)
    if not problem:
        raise _our_fault(last_error or f"exit status {status}")
    parts[failed] = _FAILURE + _PROBLEMS[problem].format(part=part).encode()
    return parts


def _problem(replies: list[dict[str, Any]], status: int) -> str | None:
    """Return what is wrong with the PDF, or None if the process failed for another reason."""
    if not replies:
        return None
    if status in (-signal.SIGPROF, -signal.SIGXCPU):
        return "time"
    # PDFium stops itself with one of these when it is refused more memory.
    if status in (-signal.SIGABRT, -signal.SIGILL, -signal.SIGSEGV, -signal.SIGTRAP):
        return "crash"
    return replies[-1].get("problem")


def _run_process(
    pdf: bytes, request: pdf_process.Request
) -> tuple[list[dict[str, Any]], int | None, str]:
    """Return the process's replies, its exit status (None if it timed out) and its last error."""
    environment = {name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ}
    status = None
    try:
        # The output goes to files, since the limit on a file's size does not apply to a pipe.
        with _processes, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = subprocess.run(
                    [sys.executable, "-P", pdf_process.__file__, json.dumps(request)],
                    input=pdf,
                    stdout=stdout,
                    stderr=stderr,
                    env=environment,
                    timeout=WALL_SECONDS,
                ).returncode
            stdout.seek(0)
            stderr.seek(0)
            # A line with no end was cut short when the process died.
            replies = [json.loads(line) for line in stdout if line.endswith(b"\n")]
            errors = stderr.read().decode(errors="replace").strip()
    except (OSError, ValueError) as error:
        raise _our_fault(str(error)) from error
    return replies, status, errors.rpartition("\n")[2][:300]


def _our_fault(reason: str) -> ConverterError:
    return ConverterError(
        f"The grader's PDF converter failed ({reason}). This is no fault of the student's file."
    )
