"""Reads Blackboard's download and its Grade Center's export.

Files are named `TITLE_USERNAME_attempt_STAMP_FILENAME`, and each attempt has a text receipt.
The word `attempt` and the receipt's labels are in the site's language.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

from grader.intake.upload import Attempt, Bundle, Entry, Upload, id_from_time
from grader.lms.gradebook import NUMBER, PERCENT, Gradebook, read_points
from grader.lms.sheet import Row, Sheet, title_key
from grader.lms.system import Download, System
from grader.util.text import decode, printable

_NAME = re.compile(
    r"(?s)(?P<prefix>.+?)_[^_\d]+_(?P<stamp>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_STUDENT = re.compile(
    r"(?m)\A[^:\uff1a\n]+[:\uff1a]\s*(?P<name>.*?) ?[(\uff08](?P<username>[^()\n]+)[)\uff09]\s*$"
)
# A file's original name is on the line above the name that it has in the download.
_ORIGINAL_NAME = re.compile(
    r"(?m)^[^:\uff1a\n]+[:\uff1a] ?([^/\\\r\n]+)(?=\r?\n[^:\uff1a\n]+[:\uff1a] ?([^\r\n]+))"
)
# As in `Lab 1 [Total Pts: 20 Score] |664617`.
_GRADE_TITLE = re.compile(
    rf"(?i) ?\[(?=Total Pts|.*\| ?\d+$)[^\[\]\d]*{NUMBER}[^\[\]]*\](?: ?\| ?\d+)?$| ?\| ?\d+$"
)
_MAX_RECEIPT_BYTES = 1 << 16


@dataclass
class _AttemptFiles:
    receipt: str = ""
    files: list[tuple[str, Entry]] = field(default_factory=list)


def _read_download(entries: list[Entry]) -> Download:
    # A prefix is TITLE_USERNAME.
    attempts_by_prefix: dict[str, dict[datetime, _AttemptFiles]] = {}
    unmatched_files = []
    for entry in entries:
        match = _NAME.fullmatch(entry.name)
        time = _read_stamp(match["stamp"]) if match else None
        if not match or not time:
            unmatched_files.append(entry)
            continue
        attempt = attempts_by_prefix.setdefault(match["prefix"], {}).setdefault(
            time, _AttemptFiles()
        )
        if match["file"]:
            attempt.files.append((match["file"], entry))
        elif not entry.is_folder:
            attempt.receipt = decode(entry.head(_MAX_RECEIPT_BYTES))

    students = _students_in_receipts(attempts_by_prefix)
    title = _title_prefix(list(attempts_by_prefix), students)
    uploads = []
    for prefix, by_time in attempts_by_prefix.items():
        attempts = tuple(_to_attempt(time, by_time[time]) for time in sorted(by_time))
        if student := students.get(prefix):
            id = printable(student["username"])
            uploads.append(Upload(id, attempts, name=printable(student["name"])))
        else:
            uploads.append(Upload(printable(prefix.removeprefix(title)), attempts))
    return Download(uploads, unmatched_files)


def _read_stamp(stamp: str) -> datetime | None:
    try:
        return datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _students_in_receipts(
    attempts_by_prefix: dict[str, dict[datetime, _AttemptFiles]],
) -> dict[str, re.Match[str]]:
    """Return the student's name and username for each prefix that has a receipt."""
    students = {}
    for prefix, by_time in attempts_by_prefix.items():
        for attempt in by_time.values():
            student = _STUDENT.match(attempt.receipt)
            if student and prefix.endswith(f"_{student['username']}"):
                students[prefix] = student
    return students


def _title_prefix(prefixes: list[str], students: dict[str, re.Match[str]]) -> str:
    """Return the `TITLE_` part of the prefixes.

    Titles and usernames can both hold underscores. A receipt shows where the username starts. If
    there is no receipt, the title is the words that all the prefixes start with.
    """
    if students:
        prefix, student = next(iter(students.items()))
        return prefix.removesuffix(student["username"])
    split_prefixes = [prefix.split("_")[:-1] for prefix in prefixes]
    title = ""
    for words in zip(*split_prefixes, strict=False):
        if len(set(words)) > 1:
            break
        title += f"{words[0]}_"
    return title


def _to_attempt(time: datetime, attempt: _AttemptFiles) -> Attempt:
    """Make an attempt, giving its files their original names if the receipt lists them."""
    originals = {}
    for original, stored in _ORIGINAL_NAME.findall(attempt.receipt):
        if original.strip(". "):
            originals[stored] = original
    files = [(originals.get(entry.name, name), entry) for name, entry in attempt.files]
    return Attempt((Bundle.of(files),), time, upload_id=id_from_time(time))


class _GradeCenter(Gradebook):
    """The Grade Center's export, with columns such as `Lab 1 [Total Pts: 20 Score] |664617`."""

    system = "Blackboard"
    own_id_title = "username"
    is_imported = True

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        self.graded = [
            i for i, title in enumerate(sheet.header.cells) if _GRADE_TITLE.search(title)
        ]

    def id_columns(self) -> list[int]:
        # Only some titles may be English, so try every column before the marks too.
        titled = super().id_columns()
        if self.own_id_title in self.sheet.titles:
            return titled
        return list(dict.fromkeys([*titled, *range(self.graded[0])]))

    def name_of(self, title: str) -> str:
        return title_key(_GRADE_TITLE.sub("", title))

    def points(self, column: int, row: Row) -> Fraction | None:
        title = self.sheet.header[column]
        if stated := _GRADE_TITLE.search(title):
            # Blackboard reads a mark in the form in which the column is shown.
            if re.search(PERCENT, stated[0], re.IGNORECASE):
                return Fraction(100)
            return read_points(stated[1] or "", title)
        return super().points(column, row)

    def comment_column(self, column: int) -> int | None:
        following = self._columns_after(column)
        titles = self.sheet.titles
        for index in following:
            if titles[index] == "feedback to learner":
                return index
        # In any language, the four columns are: notes, their format, feedback and its format.
        if len(following) == 4 and self._holds_formats(following[1], following[3]):
            return following[2]
        return None

    def columns_to_import(self, column: int) -> list[int] | None:
        comments = self._columns_after(column) if self.comment_column(column) else []
        return sorted({*range(self.graded[0]), column, *comments})

    def _columns_after(self, column: int) -> list[int]:
        """Return the columns between this one and the next column of marks."""
        end = next((index for index in self.graded if index > column), len(self.sheet.header.raw))
        return list(range(column + 1, end))

    def _holds_formats(self, *columns: int) -> bool:
        """Return True if every cell in these columns is empty, or a code such as `SMART_TEXT`."""
        cells: set[str] = set()
        for column in columns:
            cells.update(self.sheet.column(column))
        return all(re.fullmatch(r"[A-Z_]*", cell) for cell in cells)


def _read_gradebook(sheet: Sheet) -> Gradebook | None:
    book = _GradeCenter(sheet)
    return book if any("[" in sheet.header[column] for column in book.graded) else None


SYSTEM = System(
    name="Blackboard",
    read_download=_read_download,
    resembles=re.compile(r"_\d{4}(?:-\d\d){5}(?:_|\.txt$)"),
    expects="Its files are named TITLE_USERNAME_attempt_YYYY-MM-DD-hh-mm-ss_FILENAME.",
    read_gradebook=_read_gradebook,
    feedback_help="`grader gradebook` adds a summary if you export the column with its comments.",
)
