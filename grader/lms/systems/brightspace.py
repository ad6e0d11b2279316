"""Reads Brightspace's download and gradebook, and packs its feedback.

Each attempt is a folder, or the start of files' names: `USERID-ASSIGNMENTID - Full Name - DATE`.
"""

import re
from contextlib import suppress
from datetime import datetime
from fractions import Fraction

from grader.course.datetimes import DateStyle, read_moment
from grader.intake.submission import SystemRecord
from grader.intake.upload import Attempt, Bundle, Entry, Upload, id_from_time
from grader.lms.gradebook import NUMBER, Gradebook, read_points
from grader.lms.sheet import Row, Sheet, title_key
from grader.lms.system import Download, Feedback, System
from grader.model.findings import Finding
from grader.util.errors import SetupError
from grader.util.text import excerpt, printable

_NAME = re.compile(
    r"(?s)(?P<prefix>(?P<user>\d+)-(?P<assignment>\d+) - (?P<student>.+?) - "
    r"(?P<date>(?:(?! - ).)*?(?<!\d)20\d\d(?!\d).*?))(?: - (?P<file>.+))?"
)
# A file's name can't have a colon, so 10:00 is written 1000.
_CLOCK = re.compile(r"(20\d\d.*[^\d:_.])(\d\d?)(?:[:_.]| ?h ?)?(\d\d)(\D*)")
# As in `Lab 1 Points Grade <Numeric MaxPoints:10 Weight:5>`.
_GRADE_TITLE = re.compile(r"(?i)(?: Points Grade)? ?(?:<[^<>]*>)?$")
_MAX_POINTS = re.compile(rf"<[^<>:]*:\s?{NUMBER}[^<>]*>$")

_Files = list[tuple[re.Match[str], Entry]]


def _read_download(entries: list[Entry]) -> Download:
    by_user: dict[str, dict[str, _Files]] = {}
    unmatched_files = []
    for entry in entries:
        match = _NAME.fullmatch(entry.name)
        if match and (entry.is_folder or match["file"]):
            by_date = by_user.setdefault(match["user"], {})
            by_date.setdefault(match["date"], []).append((match, entry))
        elif entry.name != "index.html":
            unmatched_files.append(entry)
    dates: list[str] = []
    for by_date in by_user.values():
        dates.extend(by_date)
    times = _read_dates(dates)
    uploads = [_to_upload(by_date, times) for by_date in by_user.values()]
    return Download(uploads, unmatched_files)


def _read_dates(dates: list[str]) -> dict[str, datetime]:
    """Parse the attempts' dates, skipping any that can't be read. Raise SetupError if none can."""
    texts = {}
    for date in dates:
        texts[date] = _CLOCK.sub(r"\1\2:\3\4", date, count=1)
    style = DateStyle()
    with suppress(ValueError):
        style = DateStyle.of(texts.values())
    times, reason = {}, ""
    for date, text in texts.items():
        try:
            times[date] = read_moment(text, style=style)
        except ValueError as error:
            reason = str(error)
    if reason and not times:
        raise SetupError(
            f"This looks like a download from Brightspace, but an attempt's time {reason}.\n"
            "Download it with your account's language set to English."
        )
    return times


def _to_upload(by_date: dict[str, _Files], times: dict[str, datetime]) -> Upload:
    """Make one student's upload. An attempt whose time can't be read counts as the latest."""
    dates = sorted(by_date, key=lambda date: times.get(date, datetime.max))
    last, entry = by_date[dates[-1]][0]
    assignments: set[str] = set()
    for dated_files in by_date.values():
        assignments.update(match["assignment"] for match, _ in dated_files)
    if len(assignments) > 1:
        raise SetupError(
            f"This download from Brightspace has several assignments for the user {last['user']}. "
            "Download each one separately."
        )
    doubt = ""
    findings: tuple[Finding, ...] = ()
    if dates[-1] not in times:
        doubt = f'The time of its attempt, "{excerpt(dates[-1])}", could not be read.'
        if len(dates) > 1:
            message = f"{doubt} That attempt was marked, but may not be the last."
            how = (
                "If it is the last, accept it with review: {verdict: pass, reason: …}. "
                "If not, remove it from the download."
            )
            findings = (Finding("unclear-attempt", message, (how,), needs_a_person=True),)
    attempts = []
    for date in dates:
        files = [(match["file"] or "", file) for match, file in by_date[date]]
        time = times.get(date)
        upload_id = id_from_time(time) if time else ""
        attempts.append(Attempt((Bundle.of(files),), time, findings=findings, upload_id=upload_id))
    address = f"{entry.name}/" if entry.is_folder else f"{last['prefix']} - "
    record = SystemRecord(address, time_doubt=doubt)
    return Upload(last["user"], tuple(attempts), name=printable(last["student"]), record=record)


class _Grades(Gradebook):
    """Brightspace's export of grades. `ends` has its End-of-Line Indicator column, if any."""

    system = "Brightspace"
    is_imported = True

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        titles = sheet.header.cells
        self.graded = [i for i, title in enumerate(titles) if _GRADE_TITLE.sub("", title) != title]
        # Both the ids and the line's end are marked with a #.
        self._hash_columns = []
        for column in range(len(titles)):
            cells = set(sheet.column(column)) - {""}
            if cells and all(cell.startswith("#") for cell in cells):
                self._hash_columns.append(column)
        self.ends = [i for i, title in enumerate(sheet.titles) if title == "end-of-line indicator"]
        if not self.ends:
            # In another language, it is the last column that holds nothing but #.
            only_hashes = [i for i in self._hash_columns if set(sheet.column(i)) == {"#"}]
            self.ends = only_hashes[-1:]

    def id_columns(self) -> list[int]:
        marked = [column for column in self._hash_columns if column not in self.ends]
        return list(dict.fromkeys([*marked, *super().id_columns()]))

    def name_of(self, title: str) -> str:
        return title_key(_GRADE_TITLE.sub("", title))

    def points(self, column: int, row: Row) -> Fraction | None:
        title = self.sheet.header[column]
        stated = _MAX_POINTS.search(title)
        return read_points(stated[1] if stated else "", title)

    def columns_to_import(self, column: int) -> list[int] | None:
        # Text items and computed grades have no <…>, but their titles end alike.
        titles = self.sheet.titles
        others = [i for i, t in enumerate(titles) if t.endswith((" grade", " symbol", "ator"))]
        first_grade = min([*self.graded, *others, column])
        return sorted({*range(first_grade), column, *self.ends})


def _read_gradebook(sheet: Sheet) -> Gradebook | None:
    if not any("<" in title or title == "end-of-line indicator" for title in sheet.titles):
        return None
    book = _Grades(sheet)
    return book if book.ends or any("maxpoints:" in title for title in sheet.titles) else None


def _pack_feedback(address: str, feedback: Feedback) -> tuple[str, bytes]:
    return f"{address}feedback.html", feedback.page


SYSTEM = System(
    name="Brightspace",
    read_download=_read_download,
    resembles=re.compile(r"^\d+-\d+ - .+ - "),
    expects="Its names start with USERID-ASSIGNMENTID - Full Name - Mar 12, 2027 1000 PM.",
    read_gradebook=_read_gradebook,
    pack_feedback=_pack_feedback,
    feedback_help="Upload it on the assignment's submissions page, with Add Feedback Files.",
    has_internal_ids=True,
)
