"""Names for students' pages that are safe on any file system, and never collide."""

import re
from collections import Counter
from collections.abc import Sequence

from grader.digest import digest
from grader.marking.results import SubmissionResult

FOLDER_NAME = "feedback"

_RESERVED_ON_WINDOWS = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def page_paths(results: Sequence[SubmissionResult]) -> dict[tuple[str | None, str], str]:
    """An id that can't be a name as it stands gets a digest of itself added."""
    folded = Counter((result.assignment, result.id.lower()) for result in results)
    paths = {}
    for result in results:
        stem = re.sub(r"[^A-Za-z0-9_.@+-]|^[.@+-]", "_", result.id)[:80]
        is_alone = folded[result.assignment, result.id.lower()] == 1
        if stem != result.id or not is_alone or _RESERVED_ON_WINDOWS.match(stem):
            stem = f"{stem.replace('.', '_')}~{digest(result.id)[:8]}"
        paths[result.assignment, result.id] = (
            f"{FOLDER_NAME}/{result.assignment or 'unplaced'}/{stem}.html"
        )
    return paths
