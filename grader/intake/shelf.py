"""Keeps large files out of memory while a whole cohort waits its turn."""

import tempfile
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO

from grader.errors import GraderError
from grader.intake.submission import Submission

_MOST_BYTES_HELD = 64 * 1024


class Shelf:
    """One unnamed temporary file. What is marked is what was read, even if the original changes."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def shelved(self, submission: Submission) -> Submission:
        program = submission.program
        if not program or isinstance(program.files, _ShelvedFiles):
            return submission
        if sum(map(len, program.files.values())) <= _MOST_BYTES_HELD:
            return submission
        places = {name: self._put(contents) for name, contents in program.files.items()}
        return replace(submission, program=replace(program, files=_ShelvedFiles(self, places)))

    def take(self, place: range) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(place.start)
            return self._file.read(len(place))

    def _put(self, contents: bytes) -> range:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - it goes with us
            start = self._file.seek(0, 2)
            self._file.write(contents)
            self._file.flush()
        except OSError as error:
            raise GraderError(f"A temporary file can't be written: {error.strerror}.") from error
        return range(start, start + len(contents))


class _ShelvedFiles(Mapping[str, bytes]):
    def __init__(self, shelf: Shelf, places: dict[str, range]) -> None:
        self._shelf, self._places = shelf, places

    def __getitem__(self, name: str) -> bytes:
        return self._shelf.take(self._places[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
