"""Moodle: `Full Name_ID_assignsubmission_file`, as a folder or before a file's name. No times."""

import re

from grader.intake.entries import Entry
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.ids import System
from grader.lms.systems.download import Download
from grader.util.text import printable

_NAME = re.compile(r"(?s)(.*?)_(\d+)_assignsubmission_[a-z]+(?:_(.*))?")


def read(entries: list[Entry]) -> Download:
    names: dict[str, str] = {}
    files: dict[str, list[tuple[str, Entry]]] = {}
    strays = []
    for entry in entries:
        if (match := _NAME.fullmatch(entry.name)) and (entry.is_folder or match[3]):
            names[match[2]] = printable(match[1])
            files.setdefault(match[2], []).append((match[3] or "", entry))
        else:
            strays.append(entry)
    uploads = [Upload(id, (Attempt((Bundle.of(files[id]),)),), name=names[id]) for id in files]
    return Download(System.MOODLE, uploads, strays)
