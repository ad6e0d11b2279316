"""Lists and reads the entries of an open zip."""

import errno
import lzma
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from grader.intake.collector import Collector, Kind
from grader.intake.limits import LimitError
from grader.intake.submission import InvalidSubmissionError, PackagingIssue
from grader.util.text import decode, excerpt

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# bzip2 is left out: a few kilobytes of it become gigabytes before their size can be checked.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA)
ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, OSError, OverflowError, ValueError),
)


@contextmanager
def translate_zip_errors(zip_name: str) -> Iterator[None]:
    """Turns zipfile's many errors into one InvalidSubmissionError."""
    try:
        yield
    except ZIP_ERRORS as error:
        # A damaged offset makes a seek invalid. Any other OSError is our disk's fault.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise OSError(error.errno, error.strerror, zip_name) from error
        message = f"{excerpt(zip_name)} is damaged or cut short, and can't be opened. Zip it again."
        raise InvalidSubmissionError("damaged-archive", message) from error


def member_name(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _UTF8_NAME or member.filename.isascii():
        return member.filename
    # zipfile has assumed cp437, but macOS writes UTF-8 without saying so.
    return decode(member.filename.encode("cp437", errors="replace"), legacy="cp437")


def member_path(member: zipfile.ZipInfo, collector: Collector) -> str:
    """The path of an entry in a student's zip. Packaging issues are noted in `collector`."""
    name = member_name(member)
    if not member.flag_bits & _UTF8_NAME and not name.isascii():
        collector.note(
            PackagingIssue.LEGACY_NAMES,
            f"The zip does not state the encoding of names such as {excerpt(name)}.",
        )
    if "\\" in member.orig_filename:
        collector.note(
            PackagingIssue.BACKSLASHES, "The zip's paths have backslashes, read as slashes."
        )
    parts = re.split(r"[/\\]", name)
    if ".." in parts or re.match(r"[/\\]+[^/\\]|[A-Za-z]:", name):
        message = f"The zip's entry {excerpt(name)} points outside its folder."
        raise InvalidSubmissionError("unsafe-path", message)
    return "/".join(part for part in parts if part not in ("", "."))


def member_kind(member: zipfile.ZipInfo) -> Kind:
    mode = stat.S_IFMT(member.external_attr >> 16)
    if mode == stat.S_IFDIR or member.filename.endswith(("/", "\\")):
        return Kind.FOLDER
    return Kind.FILE if mode in (0, stat.S_IFREG) else Kind.LINK


def member_chunks(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, zip_name: str
) -> Iterator[bytes]:
    if member.flag_bits & _ENCRYPTED:
        message = "The zip is encrypted. Zip it again with no password."
        raise InvalidSubmissionError("encrypted-archive", message)
    if member.compress_type not in _METHODS:
        message = (
            f"{excerpt(member_name(member))} is compressed by a method that we can't read, "
            "such as Deflate64 or bzip2. Zip it again with Deflate."
        )
        raise LimitError("unsupported-compression", message)
    with translate_zip_errors(zip_name), archive.open(member) as file:
        # Small reads stop at the declared size, however much the entry really holds.
        while chunk := file.read(4096):
            yield chunk
