"""Recognises the files that the grader wrote, so that it never replaces or deletes any other."""

import contextlib
import hashlib
import re
from pathlib import Path

from grader.util.errors import GraderError, SetupError
from grader.util.files import Contents, make_folder, pieces_of, require_replaceable, save
from grader.util.hashing import digest

FILE_NAME = "grader-files.txt"

_HEADING = "Checksums of the files that grader wrote. It replaces and deletes no others.\n"
_START_BYTES = 100_000

_RESULTS_START = re.compile(rb'\{\s*"format": ?\d+,\s*"config_file"')
# How each kind of report begins. This identifies a report for which the folder has no checksum.
_REPORT_STARTS = re.compile(
    rb'id,assignment,status,score,max_score,percent,name,language,findings.*\r\n"'
    rb'|first,second,assignment,score,shared_code,shared_wrong_answers\r\n(?:"|\Z)'
    rb'|<\?xml .*\n<testsuites>\n<testsuite .*?<properties><property name="score"'
    rb"|<!doctype html>\n(?:.*\n){4}<meta .* content=\"default-src 'none'; style-src 'unsafe-in"
)


class OwnFiles:
    """Writes files in an output folder, and keeps their checksums to recognise them later.

    A checksum is recorded before its file is written, so a killed run leaves no unknown file.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._list = folder / FILE_NAME
        self._checksums: dict[str, set[str]] = {}
        require_replaceable(self._list, lambda path: _start_of(path).startswith(_HEADING.encode()))
        with contextlib.suppress(OSError):
            for line in self._list.read_text("ascii", errors="replace").splitlines()[1:]:
                name, _, checksum = line.partition(" ")
                self._checksums.setdefault(name, set()).add(checksum)

    def require_replaceable(self, path: Path) -> None:
        """Raise `SetupError` if `path` holds something that the grader did not write."""
        require_replaceable(path, self._is_ours)

    def save(self, path: Path, contents: Contents, *, durable: bool = True) -> None:
        """Write a report inside the folder, unless it already has these contents."""
        checksum = _checksum(contents)
        with contextlib.suppress(OSError):
            if path.is_file() and _checksum_of_file(path) == checksum:
                self._record(self._key_for(path), checksum)
                return
        self.require_replaceable(path)
        self._record(self._key_for(path), checksum)
        save(path, contents, durable=durable)

    def save_document(self, path: Path, contents: bytes) -> None:
        """Write a student's document, but never over a copy that the marker has annotated."""
        try:
            self.save(path, contents, durable=False)
        except SetupError:
            checksum = _checksum(contents)
            if checksum not in self._checksums.get(self._key_for(path), ()):
                # The student has since handed in a new version. Put it beside the marker's copy.
                save(path.with_stem(f"{path.stem}~{checksum[:8]}"), contents, durable=False)

    def export(self, path: Path, contents: bytes, assignment: str, source: Path) -> None:
        """Write a filled gradebook or a zip of feedback, which may be outside the folder.

        An existing file is replaced only if it is an earlier export for the same assignment, or if
        it is one of our exports and is the `source` that this one was filled from.
        """
        assignment_key = digest("export", path.name, assignment)
        any_assignment_key = digest("export", path.name)
        name = any_assignment_key if path.resolve() == source.resolve() else assignment_key
        checksum = _checksum(contents)
        earlier = {*self._checksums.get(name, ()), checksum}
        require_replaceable(path, lambda found: _checksum_of_file(found) in earlier)
        # Exporting must work even if the output folder is read-only.
        with contextlib.suppress(GraderError):
            self._record(assignment_key, checksum)
            self._record(any_assignment_key, checksum)
        save(path, contents)

    def is_recorded(self, path: Path) -> bool:
        return self._key_for(path) in self._checksums

    def remove(self, path: Path) -> None:
        """Delete a file, but only if the grader wrote it."""
        with contextlib.suppress(OSError, SetupError):
            self.require_replaceable(path)
            path.unlink()

    def _is_ours(self, path: Path) -> bool:
        # Nobody edits results.json by hand, and one that is damaged has to be written anew.
        if path == self.folder / "results.json":
            return bool(_RESULTS_START.match(_start_of(path)))
        if self.is_recorded(path):
            return _checksum_of_file(path) in self._checksums[self._key_for(path)]
        return bool(_REPORT_STARTS.match(_start_of(path)))

    def _key_for(self, path: Path) -> str:
        return digest(path.relative_to(self.folder).as_posix())

    def _record(self, name: str, checksum: str) -> None:
        if checksum in self._checksums.get(name, ()):
            return
        try:
            make_folder(self.folder)
            self._list.touch(0o600)
            with self._list.open("a", encoding="ascii", newline="") as file:
                file.write(f"{'' if file.tell() else _HEADING}{name} {checksum}\n")
        except OSError as error:
            raise GraderError(f"{self._list} can't be written: {error.strerror}.") from error
        self._checksums.setdefault(name, set()).add(checksum)


def _checksum(contents: Contents) -> str:
    """Return what `digest` would for the joined bytes, which is what existing folders hold."""
    sha256 = hashlib.sha256()
    for piece in pieces_of(contents):
        sha256.update(piece)
    return digest([sha256.hexdigest()])


def _checksum_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return digest([hashlib.file_digest(file, "sha256").hexdigest()])


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)
