"""Names for students' files that are safe on any file system, and never collide."""

import re
from collections import Counter
from collections.abc import Sequence

from grader.model.owners import Owner
from grader.model.results import UNPLACED
from grader.util.hashing import digest

FOLDER_NAME = "feedback"

_RESERVED_ON_WINDOWS = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def page_paths(owners: Sequence[Owner]) -> dict[Owner, str]:
    return {owner: f"{FOLDER_NAME}/{stem}.html" for owner, stem in file_stems(owners).items()}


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
