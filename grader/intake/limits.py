"""How much of a submission is read and kept."""

from dataclasses import dataclass

from grader.intake.submission import NeedsMarkerError
from grader.util.text import excerpt

MB = 1024 * 1024

MAX_FILES = 2000
MAX_MB = 50
MAX_DOCUMENTS = 10_000
MAX_DOCUMENTS_MB = 100

MAX_DEPTH = 32
MAX_NAME_BYTES = 240
MAX_PATH_BYTES = 1000

MAX_LAYERS = 3
"""How deep zips may be nested."""
MAX_ARCHIVES = 100
MAX_INDEX_MB = 16
"""The size of the lists of entries in a submission's zips. This is about 100,000 long paths."""
MAX_COPY_MB = 2048
"""A zip inside another is copied to a temporary file, up to this size."""
MAX_GROWTH_MB = 256
"""How far those copies may outgrow the upload. Zips barely compress, so more is a zip bomb."""


class LimitError(NeedsMarkerError):
    """One of our own limits or rules stops us from reading a file."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message, "Unpack it by hand and leave only the program's own files")


@dataclass
class Budget:
    """The number of files and bytes that may still be used."""

    files: int
    size: int

    def take(self, size: int) -> bool:
        """Deducts one file of `size` bytes. Returns False if it does not fit."""
        if self.files == 0 or size > self.size:
            return False
        self.files -= 1
        self.size -= size
        return True


def is_too_long(path: str) -> bool:
    lengths = [len(part) for part in path.encode(errors="replace").split(b"/")]
    return (
        len(lengths) > MAX_DEPTH or max(lengths) > MAX_NAME_BYTES or sum(lengths) > MAX_PATH_BYTES
    )


def link_error(path: str) -> LimitError:
    return LimitError("link", f"{excerpt(path)} is a link or a device. Hand in real files only.")
