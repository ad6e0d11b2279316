"""Reads Moodle's download, which has no times, and names feedback to match it.

`Full Name_ID_assignsubmission_file` is the name of a folder, or the start of a file's name.
"""

import re

from grader.intake.entries import Entry
from grader.intake.submission import SystemRecord
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.system import Download, Feedback, UnreachableError
from grader.model.findings import Finding
from grader.util.text import printable

_NAME = re.compile(
    r"(?s)(?P<student>.*?)(?:_(?P<id>\d*))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?"
)
_DEFAULT_TEAM = Finding(
    "default-team", "This is the default team's work. Everyone who is in no group shares its mark."
)


def read(entries: list[Entry]) -> Download:
    matches: dict[str, re.Match[str]] = {}
    files: dict[str, list[tuple[str, Entry]]] = {}
    unmatched_files = []
    for entry in entries:
        match = _NAME.fullmatch(entry.name)
        if match and (entry.is_folder or match["file"]) and (match["id"] or match["student"]):
            id = match["id"] or printable(match["student"])
            matches[id] = match
            files.setdefault(id, []).append((match["file"] or "", entry))
        else:
            unmatched_files.append(entry)
    # There is one default team, so several names with no id are something else.
    if sum(not match["id"] for match in matches.values()) > 1:
        return Download([], entries)
    uploads = []
    for id, match in matches.items():
        notes = () if _has_a_number(match) else (_DEFAULT_TEAM,)
        attempts = (Attempt((Bundle.of(files[id]),), findings=notes),)
        record = SystemRecord(match[0])
        uploads.append(Upload(id, attempts, name=printable(match["student"]), record=record))
    return Download(uploads, unmatched_files)


def pack_feedback(address: str, feedback: Feedback) -> tuple[str, bytes]:
    match = _NAME.fullmatch(address)
    if not match or not _has_a_number(match):
        raise UnreachableError("the default team has no number to send a file to")
    # The importer splits the name at its underscores. Before version 4.1 it needs the last one,
    # which that version's downloads have too.
    name = re.sub(r"[_/\\]", " ", match["student"])
    end = "" if match["file"] is None else "_"
    return f"{name}_{match['id']}_assignsubmission_file{end}/feedback.html", feedback.page


def _has_a_number(match: re.Match[str]) -> bool:
    return bool((match["id"] or "").strip("0"))
