"""Copies of the reports and slides that students handed in, for the marker."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from grader.intake.submission import Submission
from grader.reports.html.file_names import file_stems
from grader.util.hashing import digest

FOLDER_NAME = "documents"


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
            paths[f"{FOLDER_NAME}/{stems[submission.owner]}/{stem}{suffix}"] = (submission, name)
    return paths
