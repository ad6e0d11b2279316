"""Names for students' files that are safe on any file system, and never collide."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from grader.intake.submission import Submission
from grader.model.results import UNPLACED, Owner
from grader.util.hashing import digest

PAGES_FOLDER = "feedback"

_RESERVED_ON_WINDOWS = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def page_paths(owners: Sequence[Owner]) -> dict[Owner, str]:
    return {owner: f"{PAGES_FOLDER}/{stem}.html" for owner, stem in file_stems(owners).items()}


def file_stems(owners: Sequence[Owner]) -> dict[Owner, str]:
    """Returns `ASSIGNMENT/ID` for each owner. An unsafe or clashing id gets a hash appended."""
    counts = Counter((assignment, id.lower()) for assignment, id in owners)
    stems = {}
    for assignment, id in owners:
        stem = re.sub(r"[^A-Za-z0-9_.@+-]|^[.@+-]", "_", id)[:80]
        is_unique = counts[assignment, id.lower()] == 1
        if stem != id or not is_unique or _RESERVED_ON_WINDOWS.match(stem):
            stem = f"{stem.replace('.', '_')}~{digest(id)[:8]}"
        stems[assignment, id] = f"{assignment or UNPLACED}/{stem}"
    return stems


DOCUMENTS_FOLDER = "documents"


def document_paths(submissions: Sequence[Submission]) -> dict[str, tuple[Submission, str]]:
    """Each document's submission and name, by its path in the output folder."""
    stems = file_stems([submission.owner for submission in submissions])
    paths = {}
    for submission in submissions:
        taken = set()
        for name in sorted(submission.documents):
            file = PurePosixPath(name)
            stem = re.sub(r"[^A-Za-z0-9_-]", "_", file.stem)[:80]
            suffix = re.sub(r"[^a-z0-9.]", "_", file.suffix.lower())[:10]
            if stem != file.stem or (stem + suffix).lower() in taken:
                stem += f"~{digest(name)[:8]}"
            taken.add((stem + suffix).lower())
            paths[f"{DOCUMENTS_FOLDER}/{stems[submission.owner]}/{stem}{suffix}"] = (
                submission,
                name,
            )
    return paths
