"""Opens the zips that a student handed in. No entry is ever extracted under its own name."""

import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import IO

from grader.intake import limits
from grader.intake.collector import Collector, Item
from grader.intake.limits import MB, Budget, LimitError
from grader.intake.submission import InvalidSubmissionError
from grader.intake.zip_entries import member_chunks, member_kind, member_path, reporting_damage
from grader.util.text import excerpt

_OTHER_FORMATS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x1f\x8b": "gzip"}
_ARCHIVE_ENDINGS = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_MAX_BYTES_IN_MEMORY = 256 * 1024


def archives_among(files: list[Item]) -> list[Item]:
    """Those that are named as archives, and the zips that have no extension."""
    archives = []
    looks_left = limits.MAX_FILES
    for item in files:
        name = item.path.rpartition("/")[2].lower()
        if "." in name and not name.endswith(_ARCHIVE_ENDINGS):
            continue
        if "." in name or _head(item).startswith(b"PK\x03"):
            archives.append(item)
        looks_left -= 1
        if not looks_left:
            break
    return archives


def is_zip(item: Item) -> bool:
    head = _head(item)
    return head.startswith(b"PK") or (
        item.path.lower().endswith(".zip") and not head.startswith(tuple(_OTHER_FORMATS))
    )


def not_a_zip(item: Item) -> InvalidSubmissionError:
    head = _head(item)
    kinds = [kind for mark, kind in _OTHER_FORMATS.items() if head.startswith(mark)]
    what = f"a {kinds[0]} archive, not a zip" if kinds else "not a zip"
    message = f"{excerpt(item.path)} is {what}. Hand in a .zip."
    return InvalidSubmissionError("unsupported-archive", message)


def _head(item: Item) -> bytes:
    try:
        return next(iter(item.chunks()), b"")
    except InvalidSubmissionError:
        return b""


class ZipOpener:
    """Lists one submission's zips, within limits that stop a zip bomb.

    Their entries can be read until `stack` is closed.
    """

    def __init__(self, stack: ExitStack, is_code: Callable[[str], bool]) -> None:
        self._stack, self._is_code = stack, is_code
        self._listings: dict[Item, Collector] = {}
        self._indexes = Budget(limits.MAX_ARCHIVES, limits.MAX_INDEX_MB * MB)
        self._copies = Budget(limits.MAX_ARCHIVES, limits.MAX_GROWTH_MB * MB)

    def listing(self, item: Item) -> Collector:
        if item not in self._listings:
            self._listings[item] = self._list(item)
        return self._listings[item]

    def _list(self, item: Item) -> Collector:
        if not is_zip(item):
            raise not_a_zip(item)
        if not self._indexes.take(0):
            message = f"{excerpt(item.path)} is one of more than {limits.MAX_ARCHIVES} zips."
            raise LimitError("too-many-files", message)
        file = _IndexGuard(self._open(item), self._indexes, item.path)
        with reporting_damage(item.path):
            archive = zipfile.ZipFile(file)
        file.stop_counting()
        collector = Collector(self._is_code)
        items = []
        for member in archive.infolist():
            path = member_path(member, collector)
            chunks = partial(member_chunks, archive, member, item.path)
            items.append(Item(path, member_kind(member), member.file_size, chunks, is_nested=True))
        collector.add(items)
        return collector

    def _open(self, item: Item) -> IO[bytes]:
        if not item.is_nested:
            self._copies.size += limits.MAX_LAYERS * item.size
        if item.on_disk:
            return self._stack.enter_context(item.on_disk.open("rb"))
        if item.size > limits.MAX_COPY_MB * MB or not self._copies.take(item.size):
            raise LimitError("too-large", f"{excerpt(item.path)} is too large to open.")
        copy = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115 - the stack's
        self._stack.enter_context(copy)
        try:
            for chunk in item.chunks():
                copy.write(chunk)
            copy.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, error.filename or item.path) from error
        return copy


class _IndexGuard:
    """A file that limits how much zipfile reads on opening it, as it holds all that in memory."""

    def __init__(self, file: IO[bytes], budget: Budget, name: str) -> None:
        self._file, self._name = file, name
        self._budget: Budget | None = budget

    def stop_counting(self) -> None:
        self._budget = None

    def read(self, size: int = -1, /) -> bytes:
        if self._budget and size > 0:
            if size > self._budget.size:
                message = f"{excerpt(self._name)} has too many entries to open."
                raise LimitError("too-many-files", message)
            self._budget.size -= size
        return self._file.read(size)

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def seekable(self) -> bool:
        return True
