"""Names students' pages and documents so that they are safe on any file system, and never clash."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from grader.model.results import UNPLACED, Owner
from grader.util.hashing import digest

PAGES_FOLDER = "feedback"
DOCUMENTS_FOLDER = "documents"

_RESERVED_ON_WINDOWS = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def file_stems(owners: Sequence[Owner]) -> dict[Owner, str]:
    """Return `ASSIGNMENT/ID` for each owner. An unsafe or clashing id gets a hash appended."""
    counts = Counter((assignment, id.lower()) for assignment, id in owners)
    stems = {}
    for assignment, id in owners:
        stem = re.sub(r"[^A-Za-z0-9_.@+-]|^[.@+-]", "_", id)[:80]
        is_unique = counts[assignment, id.lower()] == 1
        if stem != id or not is_unique or _RESERVED_ON_WINDOWS.match(stem):
            stem = f"{stem.replace('.', '_')}~{digest(id)[:8]}"
        stems[assignment, id] = f"{assignment or UNPLACED}/{stem}"
    return stems


def page_path(stem: str) -> str:
    return f"{PAGES_FOLDER}/{stem}.html"


def page_paths(owners: Sequence[Owner]) -> dict[Owner, str]:
    return {owner: page_path(stem) for owner, stem in file_stems(owners).items()}


def document_paths(student_stem: str, names: Iterable[str]) -> dict[str, str]:
    """Return the path in the output folder of each of one student's documents, by its name."""
    paths, taken = {}, set()
    for name in sorted(names):
        file = PurePosixPath(name)
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", file.stem)[:80]
        suffix = re.sub(r"[^a-z0-9.]", "_", file.suffix.lower())[:10]
        if stem != file.stem or (stem + suffix).lower() in taken:
            stem += f"~{digest(name)[:8]}"
        taken.add((stem + suffix).lower())
        paths[name] = f"{DOCUMENTS_FOLDER}/{student_stem}/{stem}{suffix}"
    return paths
