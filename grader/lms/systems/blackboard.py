"""Reads Blackboard's download.

Files are named `TITLE_USERNAME_attempt_STAMP_FILENAME`, and each attempt has a text receipt.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime

from grader.intake.entries import Entry
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.ids import System
from grader.lms.systems.download import Download
from grader.util.text import decode, printable

_NAME = re.compile(
    r"(?s)(?P<prefix>.+?)_attempt_(?P<stamp>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_STUDENT = re.compile(r"(?m)\AName: (?P<name>.*) \((?P<username>[^()\n]+)\)\s*$")
_ORIGINAL_NAME = re.compile(r"(?m)^\s*Original filename: ([^/\\\r\n]+)\r?\n\s*Filename: ([^\r\n]+)")
_MAX_RECEIPT_BYTES = 1 << 16


@dataclass
class _Attempt:
    receipt: str = ""
    files: list[tuple[str, Entry]] = field(default_factory=list)


def read(entries: list[Entry]) -> Download:
    # A prefix is TITLE_USERNAME.
    attempts_by_prefix: dict[str, dict[datetime, _Attempt]] = {}
    unmatched_files = []
    for entry in entries:
        match = _NAME.fullmatch(entry.name)
        time = _read_stamp(match["stamp"]) if match else None
        if not match or not time:
            unmatched_files.append(entry)
            continue
        attempt = attempts_by_prefix.setdefault(match["prefix"], {}).setdefault(time, _Attempt())
        if match["file"]:
            attempt.files.append((match["file"], entry))
        elif not entry.is_folder:
            attempt.receipt = decode(entry.head(_MAX_RECEIPT_BYTES))

    students = _students_in_receipts(attempts_by_prefix)
    title = _title(list(attempts_by_prefix), students)
    uploads = []
    for prefix, by_time in attempts_by_prefix.items():
        attempts = tuple(_to_attempt(time, by_time[time]) for time in sorted(by_time))
        if student := students.get(prefix):
            id = printable(student["username"])
            uploads.append(Upload(id, attempts, name=printable(student["name"])))
        else:
            uploads.append(Upload(printable(prefix.removeprefix(title)), attempts))
    return Download(System.BLACKBOARD, uploads, unmatched_files)


def _read_stamp(stamp: str) -> datetime | None:
    try:
        return datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _students_in_receipts(
    attempts_by_prefix: dict[str, dict[datetime, _Attempt]],
) -> dict[str, re.Match[str]]:
    """Returns the name and username for each prefix that has a receipt."""
    students = {}
    for prefix, by_time in attempts_by_prefix.items():
        for attempt in by_time.values():
            student = _STUDENT.match(attempt.receipt)
            if student and prefix.endswith(f"_{student['username']}"):
                students[prefix] = student
    return students


def _title(prefixes: list[str], students: dict[str, re.Match[str]]) -> str:
    """Returns the `TITLE_` part of the prefixes.

    Titles and usernames can both hold underscores. A receipt shows where the username starts.
    Without one, the title is the words that all prefixes start with.
    """
    for prefix, student in students.items():
        return prefix.removesuffix(student["username"])
    split_prefixes = [prefix.split("_")[:-1] for prefix in prefixes]
    title = ""
    for words in zip(*split_prefixes, strict=False):
        if len(set(words)) > 1:
            break
        title += f"{words[0]}_"
    return title


def _to_attempt(time: datetime, attempt: _Attempt) -> Attempt:
    """Gives the files their original names, where the receipt has them."""
    originals = {}
    for original, stored in _ORIGINAL_NAME.findall(attempt.receipt):
        if original.strip(". "):
            originals[stored] = original
    files = [(originals.get(entry.name, name), entry) for name, entry in attempt.files]
    return Attempt((Bundle.of(files),), time)
