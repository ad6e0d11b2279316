"""Finds the zips that a student handed in, and lists and reads their entries.

No entry is ever extracted under its own name. `ZipOpener` applies the limits that stop a zip bomb.
"""

import errno
import lzma
import re
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

from grader.intake import limits
from grader.intake.collector import Collector, Item, Kind
from grader.intake.limits import MB, Budget, LimitError
from grader.intake.submission import InvalidSubmissionError, PackagingIssue
from grader.util.text import decode, excerpt

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# bzip2 is left out: a few kilobytes of it become gigabytes before their size can be checked.
_SUPPORTED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA)
ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, OSError, OverflowError, ValueError),
)

_OTHER_FORMATS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x1f\x8b": "gzip"}
_MAX_BYTES_IN_MEMORY = 256 * 1024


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
        """Return the entries of the zip `item`. A zip that has been listed is not opened again."""
        if item not in self._listings:
            self._listings[item] = self._list(item)
        return self._listings[item]

    def _list(self, item: Item) -> Collector:
        if not is_zip(item):
            raise not_a_zip_error(item)
        if not self._index_budget.take(0):
            message = (
                f"{excerpt(item.path)} was not opened, because the submission holds more than "
                f"{limits.MAX_ARCHIVES} zips."
            )
            raise LimitError("too-many-files", message)
        file = _SizeLimitedFile(self._open(item), self._index_budget, item.path)
        with _translate_zip_errors(item.path):
            archive = zipfile.ZipFile(file)
        file.stop_counting()
        collector = Collector(self._is_code)
        items = []
        for member in archive.infolist():
            path = _member_path(member, collector)
            chunks = partial(member_chunks, archive, member, item.path)
            items.append(Item(path, member_kind(member), member.file_size, chunks, is_nested=True))
        collector.add(items)
        return collector

    def _open(self, item: Item) -> IO[bytes]:
        """Open a zip for random access. One that is not on disk is copied to a temporary file."""
        if not item.is_nested:
            # The uploaded zip's own size is allowed for each layer, so only growth is limited.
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


def archives_among(files: list[Item]) -> list[Item]:
    """Return the files that have an archive's extension, and the zips that have no extension."""
    archives = []
    checks_left = limits.MAX_FILES
    for item in files:
        name = item.path.rpartition("/")[2].lower()
        if "." in name and not name.endswith(limits.ARCHIVE_ENDINGS):
            continue
        if "." in name or _first_chunk(item).startswith(b"PK\x03"):
            archives.append(item)
        checks_left -= 1
        if not checks_left:
            break
    return archives


def is_zip(item: Item) -> bool:
    """Return True if the file starts as a zip does, or is called .zip and is no other archive."""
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


def member_name(member: zipfile.ZipInfo) -> str:
    """Return the name of a zip's entry, correcting its encoding if the zip does not state one."""
    if member.flag_bits & _UTF8_NAME or member.filename.isascii():
        return member.filename
    # zipfile has assumed cp437, but macOS writes UTF-8 without saying so.
    return decode(member.filename.encode("cp437", errors="replace"), legacy="cp437")


def member_kind(member: zipfile.ZipInfo) -> Kind:
    mode = stat.S_IFMT(member.external_attr >> 16)
    if mode == stat.S_IFDIR or member.filename.endswith(("/", "\\")):
        return Kind.FOLDER
    return Kind.FILE if mode in (0, stat.S_IFREG) else Kind.LINK


def member_chunks(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, zip_name: str
) -> Iterator[bytes]:
    """Yield an entry's contents in small pieces. `zip_name` is used in error messages."""
    if member.flag_bits & _ENCRYPTED:
        message = "The zip is encrypted. Zip it again with no password."
        raise InvalidSubmissionError("encrypted-archive", message)
    if member.compress_type not in _SUPPORTED_METHODS:
        message = (
            f"{excerpt(member_name(member))} is compressed by a method that we can't read, "
            "such as Deflate64 or bzip2. Zip it again with Deflate."
        )
        raise LimitError("unsupported-compression", message)
    with _translate_zip_errors(zip_name), archive.open(member) as file:
        # Small reads stop at the declared size, however much the entry really holds.
        while chunk := file.read(4096):
            yield chunk


@contextmanager
def _translate_zip_errors(zip_name: str) -> Iterator[None]:
    """Turn zipfile's many kinds of error into one InvalidSubmissionError."""
    try:
        yield
    except ZIP_ERRORS as error:
        # A damaged offset makes a seek invalid. Any other OSError is our disk's fault.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise OSError(error.errno, error.strerror, zip_name) from error
        message = f"{excerpt(zip_name)} is damaged or cut short, and can't be opened. Zip it again."
        raise InvalidSubmissionError("damaged-archive", message) from error


def _member_path(member: zipfile.ZipInfo, collector: Collector) -> str:
    """Return an entry's path with forward slashes, and note any packaging issues in `collector`.

    Raise InvalidSubmissionError if the path points outside the zip's folder.
    """
    name = member_name(member)
    if not member.flag_bits & _UTF8_NAME and not name.isascii():
        collector.note(
            PackagingIssue.LEGACY_NAMES,
            f"The zip does not say how names such as {excerpt(name)} are encoded, so we guessed.",
        )
    if "\\" in member.orig_filename:
        collector.note(
            PackagingIssue.BACKSLASHES,
            "The paths in the zip use backslashes. They were read as forward slashes.",
        )
    parts = re.split(r"[/\\]", name)
    if ".." in parts or re.match(r"[/\\]+[^/\\]|[A-Za-z]:", name):
        message = (
            f"The zip holds {excerpt(name)}, a path that leads outside the zip's own folder. "
            "Zip the files again from inside their folder."
        )
        raise InvalidSubmissionError("unsafe-path", message)
    return "/".join(part for part in parts if part not in ("", "."))
