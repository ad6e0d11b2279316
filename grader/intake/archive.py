"""Reads a zip in memory. Nothing of it is ever written to the host's disk."""

import io
import lzma
import re
import stat
import zipfile
import zlib

from grader.intake.collector import Collector, link_refusal, too_many_files
from grader.intake.submission import InvalidSubmissionError, Slip
from grader.text import decode, excerpt

# Even listing a zip takes time for each entry, so this bounds those that we would skip too.
_MOST_ENTRIES = 50_000
_ENTRY_MARK = b"PK\x01\x02"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# bzip2 is left out: a few kilobytes of it become gigabytes before their size can be checked.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA)
_OTHER_FORMATS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x1f\x8b": "gzip"}
_ARCHIVE_ENDINGS = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, OSError, OverflowError, ValueError),
)


def is_archive(path: str, contents: bytes) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.endswith(_ARCHIVE_ENDINGS) or ("." not in name and contents.startswith(b"PK\x03"))


def is_zip(path: str, contents: bytes) -> bool:
    return contents.startswith(b"PK") or (
        path.lower().endswith(".zip") and not contents.startswith(tuple(_OTHER_FORMATS))
    )


def unpack(path: str, contents: bytes, into: list[str], collector: Collector) -> None:
    name = excerpt(path)
    if not is_zip(path, contents):
        kinds = [kind for mark, kind in _OTHER_FORMATS.items() if contents.startswith(mark)]
        what = f"a {kinds[0]} archive, not a zip" if kinds else "not a zip"
        raise InvalidSubmissionError("unsupported-archive", f"{name} is {what}. Hand in a .zip.")
    if contents.count(_ENTRY_MARK) > _MOST_ENTRIES:
        raise too_many_files()
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            members = [(member, _parts(member, collector)) for member in archive.infolist()]
            add_members(archive, members, into, collector)
    except DAMAGE as error:
        message = f"{name} is damaged or cut short, and can't be opened. Zip it again."
        raise InvalidSubmissionError("damaged-archive", message) from error


def add_members(
    archive: zipfile.ZipFile,
    members: list[tuple[zipfile.ZipInfo, list[str]]],
    into: list[str],
    collector: Collector,
) -> None:
    environments = [parts[:-1] for _, parts in members if parts[1:][-1:] == ["pyvenv.cfg"]]
    for member, parts in members:
        in_environment = any(parts[: len(root)] == root for root in environments)
        if parts and not in_environment and not collector.skips(parts):
            _take(archive, member, into + parts, collector)


def member_name(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _UTF8_NAME or member.filename.isascii():
        return member.filename
    # zipfile has assumed cp437, but macOS writes UTF-8 without saying so.
    return decode(member.filename.encode("cp437", errors="replace"), legacy="cp437")


def _parts(entry: zipfile.ZipInfo, collector: Collector) -> list[str]:
    name = member_name(entry)
    if not entry.flag_bits & _UTF8_NAME and not name.isascii():
        collector.note(
            Slip.LEGACY_NAMES, f"The zip does not say how it spells names such as {excerpt(name)}."
        )
    if "\\" in entry.orig_filename:
        collector.note(Slip.BACKSLASHES, "The zip's paths have backslashes, read as slashes.")
    parts = re.split(r"[/\\]", name)
    if ".." in parts or re.match(r"[/\\]+[^/\\]|[A-Za-z]:", name):
        message = f"The zip's entry {excerpt(name)} points outside its folder."
        raise InvalidSubmissionError("unsafe-path", message)
    return [part for part in parts if part not in ("", ".")]


def _take(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, parts: list[str], collector: Collector
) -> None:
    kind = stat.S_IFMT(entry.external_attr >> 16)
    if kind == stat.S_IFDIR or entry.filename.endswith(("/", "\\")):
        collector.add_folder(parts)
        return
    if kind not in (0, stat.S_IFREG):
        raise link_refusal("/".join(parts))
    if entry.flag_bits & _ENCRYPTED:
        message = "The zip is encrypted. Zip it again with no password."
        raise InvalidSubmissionError("encrypted-archive", message)
    if entry.compress_type not in _METHODS:
        message = "The zip uses an unusual compression method. Zip it again with Deflate."
        raise InvalidSubmissionError("unsupported-archive", message)
    collector.reserve(entry.file_size)
    with archive.open(entry) as file:
        # Small reads stop at the declared size, however much the entry really holds.
        collector.add(parts, b"".join(iter(lambda: file.read(4096), b"")))
