"""Keeps large files out of memory while a whole cohort waits to be run."""

import tempfile
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO

from grader.intake.submission import Submission
from grader.util.errors import GraderError

_MAX_BYTES_IN_MEMORY = 64 * 1024


class Spool:
    """Stores files in one temporary file, so later changes to the originals have no effect."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def spooled(self, submission: Submission) -> Submission:
        """The submission, with its files on disk if they are large."""
        program = submission.program
        if program and _needs_spooling(program.files):
            program = replace(program, files=self._store(program.files))
            submission = replace(submission, program=program)
        if _needs_spooling(submission.documents):
            submission = replace(submission, documents=self._store(submission.documents))
        if _needs_spooling(submission.handed_in):
            submission = replace(submission, handed_in=self._store(submission.handed_in))
        return submission

    def read(self, byte_range: range) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(byte_range.start)
            return self._file.read(len(byte_range))

    def _store(self, files: Mapping[str, bytes]) -> Mapping[str, bytes]:
        return SpooledFiles(self, {name: self._write(contents) for name, contents in files.items()})

    def _write(self, contents: bytes) -> range:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - kept open
            start = self._file.seek(0, 2)
            self._file.write(contents)
            self._file.flush()
        except OSError as error:
            raise GraderError(f"A temporary file can't be written: {error.strerror}.") from error
        return range(start, start + len(contents))


def _needs_spooling(files: Mapping[str, bytes]) -> bool:
    if isinstance(files, SpooledFiles):
        return False
    return sum(map(len, files.values())) > _MAX_BYTES_IN_MEMORY


class SpooledFiles(Mapping[str, bytes]):
    def __init__(self, spool: Spool, byte_ranges: dict[str, range]) -> None:
        self._spool, self._byte_ranges = spool, byte_ranges

    def __getitem__(self, name: str) -> bytes:
        return self._spool.read(self._byte_ranges[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._byte_ranges)

    def __len__(self) -> int:
        return len(self._byte_ranges)
