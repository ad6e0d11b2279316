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
from grader.intake.zip_entries import member_chunks, member_kind, member_path, translate_zip_errors
from grader.util.text import excerpt

_OTHER_FORMATS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x1f\x8b": "gzip"}
_ARCHIVE_ENDINGS = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_MAX_BYTES_IN_MEMORY = 256 * 1024


def archives_among(files: list[Item]) -> list[Item]:
    """Returns the files with an archive's extension, and the zips that have no extension."""
    archives = []
    checks_left = limits.MAX_FILES
    for item in files:
        name = item.path.rpartition("/")[2].lower()
        if "." in name and not name.endswith(_ARCHIVE_ENDINGS):
            continue
        if "." in name or _first_chunk(item).startswith(b"PK\x03"):
            archives.append(item)
        checks_left -= 1
        if not checks_left:
            break
    return archives


def is_zip(item: Item) -> bool:
    head = _first_chunk(item)
    if head.startswith(b"PK"):
        return True
    return item.path.lower().endswith(".zip") and not head.startswith(tuple(_OTHER_FORMATS))


def not_a_zip_error(item: Item) -> InvalidSubmissionError:
    head = _first_chunk(item)
    kinds = [kind for magic, kind in _OTHER_FORMATS.items() if head.startswith(magic)]
    what = f"a {kinds[0]} archive, not a zip" if kinds else "not a zip"
    message = f"{excerpt(item.path)} is {what}. Hand in a .zip."
    return InvalidSubmissionError("unsupported-archive", message)


def _first_chunk(item: Item) -> bytes:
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
        self._index_budget = Budget(limits.MAX_ARCHIVES, limits.MAX_INDEX_MB * MB)
        self._copy_budget = Budget(limits.MAX_ARCHIVES, limits.MAX_GROWTH_MB * MB)

    def listing(self, item: Item) -> Collector:
        if item not in self._listings:
            self._listings[item] = self._list(item)
        return self._listings[item]

    def _list(self, item: Item) -> Collector:
        if not is_zip(item):
            raise not_a_zip_error(item)
        if not self._index_budget.take(0):
            message = f"{excerpt(item.path)} is one of more than {limits.MAX_ARCHIVES} zips."
            raise LimitError("too-many-files", message)
        file = _SizeLimitedFile(self._open(item), self._index_budget, item.path)
        with translate_zip_errors(item.path):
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
            self._copy_budget.size += limits.MAX_LAYERS * item.size
        if item.on_disk:
            return self._stack.enter_context(item.on_disk.open("rb"))
        if item.size > limits.MAX_COPY_MB * MB or not self._copy_budget.take(item.size):
            raise LimitError("too-large", f"{excerpt(item.path)} is too large to open.")
        copy = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115 - closed below
        self._stack.enter_context(copy)
        try:
            for chunk in item.chunks():
                copy.write(chunk)
            copy.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, error.filename or item.path) from error
        return copy


class _SizeLimitedFile:
    """Wraps a zip to limit the size of its index, which zipfile reads into memory whole."""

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
