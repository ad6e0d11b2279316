"""Reads Moodle's download, which has no times.

`Full Name_ID_assignsubmission_file` is the name of a folder, or the start of a file's name.
"""

import re

from grader.intake.entries import Entry
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.ids import System
from grader.lms.systems.download import Download
from grader.util.text import printable

_NAME = re.compile(r"(?s)(?P<student>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


def read(entries: list[Entry]) -> Download:
    names: dict[str, str] = {}
    files: dict[str, list[tuple[str, Entry]]] = {}
    unmatched_files = []
    for entry in entries:
        match = _NAME.fullmatch(entry.name)
        if match and (entry.is_folder or match["file"]):
            names[match["id"]] = printable(match["student"])
            files.setdefault(match["id"], []).append((match["file"] or "", entry))
        else:
            unmatched_files.append(entry)
    uploads = [Upload(id, (Attempt((Bundle.of(files[id]),)),), name=names[id]) for id in files]
    return Download(System.MOODLE, uploads, unmatched_files)
