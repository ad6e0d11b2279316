"""Blackboard: `TITLE_USERNAME_attempt_STAMP_FILENAME`, beside a receipt for each attempt."""

import itertools
import re
from dataclasses import dataclass, field
from datetime import datetime

from grader.intake.entries import Entry
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.ids import System
from grader.lms.systems.download import Download
from grader.util.text import decode, printable

_NAME = re.compile(r"(?s)(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
_STUDENT = re.compile(r"(?m)\AName: (.*) \(([^()\n]+)\)\s*$")
_ORIGINAL_NAME = re.compile(r"(?m)^\s*Original filename: ([^/\\\r\n]+)\r?\n\s*Filename: ([^\r\n]+)")
_MAX_RECEIPT_BYTES = 1 << 16


@dataclass
class _Attempt:
    receipt: str = ""
    files: list[tuple[str, Entry]] = field(default_factory=list)


def read(entries: list[Entry]) -> Download:
    attempts: dict[str, dict[datetime, _Attempt]] = {}
    strays = []
    for entry in entries:
        if not (match := _NAME.fullmatch(entry.name)) or not (time := _time(match[2])):
            strays.append(entry)
            continue
        attempt = attempts.setdefault(match[1], {}).setdefault(time, _Attempt())
        if match[3]:
            attempt.files.append((match[3], entry))
        elif not entry.is_folder:
            attempt.receipt = decode(entry.head(_MAX_RECEIPT_BYTES))
    students = {
        prefix: student
        for prefix, by_time in attempts.items()
        for attempt in by_time.values()
        if (student := _STUDENT.match(attempt.receipt)) and prefix.endswith(f"_{student[2]}")
    }
    title = _title(list(attempts), {prefix: student[2] for prefix, student in students.items()})
    uploads = [
        Upload(
            printable(students[prefix][2] if prefix in students else prefix.removeprefix(title)),
            tuple(_attempt(time, by_time[time]) for time in sorted(by_time)),
            name=printable(students[prefix][1]) if prefix in students else None,
        )
        for prefix, by_time in attempts.items()
    ]
    return Download(System.BLACKBOARD, uploads, strays)


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _title(prefixes: list[str], usernames: dict[str, str]) -> str:
    """Titles and usernames can both hold underscores. Without a receipt, take what all share."""
    for prefix, username in usernames.items():
        return prefix.removesuffix(username)
    columns = zip(*(prefix.split("_")[:-1] for prefix in prefixes), strict=False)
    shared = itertools.takewhile(lambda words: len(set(words)) == 1, columns)
    return "".join(f"{words[0]}_" for words in shared)


def _attempt(time: datetime, attempt: _Attempt) -> Attempt:
    originals = {
        stored: name for name, stored in _ORIGINAL_NAME.findall(attempt.receipt) if name.strip(". ")
    }
    files = [(originals.get(entry.name, name), entry) for name, entry in attempt.files]
    return Attempt((Bundle.of(files),), time)
