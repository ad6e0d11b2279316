"""Reads Moodle's download and its grading worksheet, and packs its feedback.

In the download, `Full Name_ID_assignsubmission_file` is the name of a folder, or the start of a
file's name. The download has no times. The worksheet gives the times, due dates, extensions and
drafts, and is also the gradebook that marks are written into.

The worksheet's titles are in the site's language, so its columns are found by their order and by
the shape of their cells. The order is below, with optional columns in brackets:

identifier, [name and other details], status, [three dates], [group], [marker], grade, maximum,
[workflow state], lock, time handed in, [online text], time graded, [comments].

Moodle's importer needs more care than most. `_Worksheet.prepare_for_import` explains why.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from fractions import Fraction
from functools import cached_property

from grader.course.datetimes import DateStyle, read_last_moment, read_moment
from grader.intake.submission import HOW_TO_ACCEPT, SystemRecord
from grader.intake.upload import Attempt, Bundle, Entry, HandIn, Upload
from grader.lms.gradebook import OUR_COMMENT, Gradebook, read_points
from grader.lms.ids import group_label, is_a_participant, is_blank, participant_number
from grader.lms.roster import Owned
from grader.lms.sheet import Row, Sheet, is_a_number
from grader.lms.system import Download, Feedback, System, UnreachableError
from grader.lms.systems import moodle_api
from grader.model.findings import Finding
from grader.util.errors import SetupError
from grader.util.text import excerpt, printable

_NAME = re.compile(
    r"(?s)(?P<student>.*?)(?:_(?P<id>\d*))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?"
)
_DEFAULT_TEAM = Finding(
    "default-team", "This is the default team's work. Everyone who is in no group shares its mark."
)

_DATE = re.compile(r"(?<!\d)\d{4}(?!\d).*\d[:.h]\d\d|\d:\d\d.*\d{4}|\d+([/.-])\d+\1\d+")

_IDENTIFIER = re.compile(r"(\D+)\d+")
# The lock column says yes or no. Their shapes don't tell them apart, so we need the words.
_YES = (
    "yes ja oui sí si sì sim tak ano áno da да так kyllä igen evet ya có はい 是 예 네 نعم כן بله"
)
_NO = (
    "no nein non não nee nej nei nie ne nu нет не ні ei nem hay\u0131r όχι tidak không "
    "いいえ 否 아니오 아니요 لا לא خیر"
)

_STATUS_SEPARATOR = re.compile(r"\s[-\u2013\u2014](?=\s|$)")
_MAX_COLUMNS_OF_TIMES = 6
_STATUS_LABEL = re.compile(r"[^\d:\uff1a]+[:\uff1a]\s*")
# "Draft (not submitted)" keeps its brackets in translation, and no other state has any.
_DRAFT = re.compile(r"[(\uff08]")
_NOT_LATE_ON_MOODLE = (
    "Moodle does not count it as late. Check that Moodle's due date is the course's deadline, and "
    "that the worksheet was downloaded with your Moodle profile in the deadline's time zone."
)

_FIRST_ZONE, _LAST_ZONE = timezone(timedelta(hours=14)), timezone(timedelta(hours=-12))


def _read_download(entries: list[Entry]) -> Download:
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


def _pack_feedback(address: str, feedback: Feedback) -> tuple[str, bytes]:
    """Return the path and contents of a student's feedback, given their name in the download."""
    match = _NAME.fullmatch(address)
    if not match or not _has_a_number(match):
        raise UnreachableError("the default team has no number to send a file to")
    # The importer splits the name at its underscores. Before version 4.1 it needs the last one,
    # which that version's downloads have too.
    name = re.sub(r"[_/\\]", " ", match["student"])
    end = "" if match["file"] is None else "_"
    return f"{name}_{match['id']}_assignsubmission_file{end}/feedback.html", feedback.page


def _has_a_number(match: re.Match[str]) -> bool:
    """Return True if the name has a participant's number. The default team's has none, or 0."""
    return bool((match["id"] or "").strip("0"))


class _Worksheet(Gradebook):
    """Moodle's grading worksheet. `grade` and `lock` are columns, or None if they were deleted."""

    system = "Moodle"
    is_a_worksheet = True
    is_imported = True
    takes_a_bonus = False

    def __init__(self, sheet: Sheet, grade: int | None, lock: int | None) -> None:
        super().__init__(sheet)
        self.graded = [grade] if grade else []
        self.group_columns = range(2, grade or 0)
        self._lock = lock
        after = range(lock + 1, len(sheet.header.raw)) if lock else ()
        times = [column for column in after if _holds_times(sheet, column)]
        self.time_handed_in: int | None = None
        self._time_graded: int | None = None
        if len(times) > 1:
            # Online text and comments may hold dates too, but only Moodle's own column has a time
            # in every row. If they tie, it is the one with the comments after it.
            self.time_handed_in, last = times[0], len(sheet.header.raw) - 1
            self._time_graded = max(
                times[1:], key=lambda column: (_count_times(sheet, column), column == last - 1)
            )
        elif times:
            self._time_graded = times[0]
        self._sends_comments = True

    @cached_property
    def status(self) -> int | None:
        """Return the column that holds each submission's status, if there is one.

        Without an English title, it is one of the columns before the grade that are never blank and
        hold no emails or dates. We prefer one that is not the name, has parts joined by dashes,
        follows the email, and has the most text, in that order.
        """
        sheet = self.sheet
        if "status" in sheet.titles:
            return sheet.titles.index("status")
        ranks = {}
        for column in range(1, self.graded[0] if self.graded else 0):
            cells = sheet.column(column)
            if all(cells) and not any("@" in c for c in cells) and not self.holds_dates(column):
                has_parts = [bool(_STATUS_SEPARATOR.search(cell)) for cell in cells]
                after_email = any("@" in cell for cell in sheet.column(column - 1))
                # The second column is the name, unless the marking is blind.
                is_name = column == 1 and len(set(cells)) == len(cells) and not all(has_parts)
                ranks[column] = (not is_name, any(has_parts), after_email, sum(map(len, cells)))
        return max(ranks, key=lambda column: ranks[column], default=None)

    @cached_property
    def dates(self) -> list[int]:
        """Return the columns of each student's opening, due and cut-off dates, if there are any."""
        if not (self.status and self.graded):
            return []
        columns = []
        for column in range(self.status + 1, self.graded[0]):
            if not self.holds_dates(column):
                break
            columns.append(column)
        return columns

    def holds_dates(self, column: int) -> bool:
        """Return True if at least half of the filled cells hold just a date, or none is filled."""
        cells = [cell for cell in self.sheet.column(column) if not is_blank(cell)]
        dates = [c for c in cells if _DATE.search(c) and not re.search(r"\s-\s|\D[:\uff1a]", c)]
        return 2 * len(dates) >= len(cells)

    def id_columns(self) -> list[int]:
        return list(dict.fromkeys([*super().id_columns(), 0]))

    def name_columns(self) -> list[int]:
        # Blind marking leaves out the name, and then the status comes second.
        has_names = self.status != 1 and 1 not in self.graded
        return super().name_columns() or ([1] if has_names else [])

    def require_fillable(self, column: int) -> None:
        super().require_fillable(column)
        if self._lock and column not in self.graded:
            raise SetupError(f"Moodle takes marks only from {self.sheet.header[self.graded[0]]}.")
        if self._lock and not is_a_number(self.rows[0][column + 1]):
            raise SetupError(
                f"{self.sheet.path} is graded on a scale of words. In Moodle, set the assignment's "
                "grade type to Point, and download the worksheet again."
            )

    def points(self, column: int, row: Row) -> Fraction | None:
        return read_points(row[column + 1], self.sheet.header[column])

    def sample_numbers(self, column: int) -> list[str]:
        return self.sheet.column(column + 1)

    def is_locked(self, row: Row) -> bool:
        return self._lock is not None and row[self._lock].casefold() in self._locked_words

    @cached_property
    def _locked_words(self) -> set[str]:
        assert self._lock
        counts = Counter(cell.casefold() for cell in self.sheet.column(self._lock))
        words = set(counts)
        if known := words.intersection(_NO.split()):
            return known
        if words.intersection(_YES.split()):
            return words.difference(_YES.split())
        # In a language that we don't know, assume that the rarer word means locked. If that is
        # wrong, Moodle itself still skips a locked row.
        return {word for word in words if 2 * counts[word] <= counts.total()}

    def comment_column(self, column: int) -> int | None:
        return self._comments

    @property
    def _comments(self) -> int | None:
        if self._time_graded and self._time_graded + 1 < len(self.sheet.header.raw):
            return self._time_graded + 1
        return None

    def columns_to_import(self, column: int) -> list[int] | None:
        """Keep the maximum, the lock and the times, so that the file can be filled again."""
        if not (self._lock and self._time_graded):
            return None
        columns = {*range(self._lock + 2), self._time_graded}
        if self._comments and self._sends_comments:
            columns.add(self._comments)
        return sorted(columns - {self.status, *self.dates})

    def prepare_for_import(self, rows: list[Row], zone: tzinfo | None) -> list[str]:
        """Make sure that Moodle takes every mark, and that it damages no comment.

        The importer silently skips a row whose time graded is older than the grade that Moodle
        holds. It can read that time only in English, and assumes the server's zone. So we write
        each time again, in ISO format and with its offset.

        The importer also replaces each comment with its cell, which has lost the comment's links
        and formatting. So if a marker has written any, we send no column of comments.
        """
        if self._time_graded:
            self._rewrite_times_graded(rows, self._time_graded, zone)
        if not self._comments:
            return []
        comments = [row[self._comments] for row in rows]
        if not any(OUR_COMMENT.sub("", comment).strip() for comment in comments):
            return []
        self._sends_comments = False
        return [
            "The comments in Moodle stay as they are. A marker has written some, and importing "
            "comments would strip their links and formatting. So any earlier summary of ours is "
            "not updated. Send the feedback with `grader feedback`."
        ]

    def _rewrite_times_graded(self, rows: list[Row], column: int, zone: tzinfo | None) -> None:
        texts = {}
        for row in rows:
            texts[row.line] = row[column]
            # Opening a student's page makes an empty grade, which has the time of their work.
            if is_blank(row[column]) and self.time_handed_in:
                texts[row.line] = row[self.time_handed_in]
        style = DateStyle()
        with suppress(ValueError):
            style = DateStyle.of(sorted({text for text in texts.values() if not is_blank(text)}))
        saved = datetime.fromtimestamp(self.sheet.path.stat().st_mtime, UTC)
        for row in rows:
            if not is_blank(text := texts[row.line]):
                time = _time_for_the_importer(text, style, zone, saved)
                self.sheet.put(row, column, time.isoformat(timespec="seconds"))


def _time_for_the_importer(
    text: str, style: DateStyle, zone: tzinfo | None, saved: datetime
) -> datetime:
    """Return the moment that a cell means or, if that is unclear, one that is no earlier.

    `saved` is when the worksheet was saved. Every grade in it is older than that, and every grade
    that was changed after the download is newer, so that moment serves the importer as well.
    """
    try:
        time = read_moment(text, zone, style)
    except ValueError:
        return saved
    if time.tzinfo:
        # When the clocks go back, an hour comes twice.
        return time.replace(fold=1)
    earliest, latest = time.replace(tzinfo=_FIRST_ZONE), time.replace(tzinfo=_LAST_ZONE)
    return saved if earliest <= saved <= latest else latest


def _read_gradebook(sheet: Sheet) -> _Worksheet | None:
    """Return the sheet as a worksheet, or None if it is not one.

    Its identifiers must all start with the same word, as in `Participant 123`. The grade is then
    found from the columns that follow it: the maximum, the lock and a time.
    """
    words = Counter(_identifier_word(row) for row in sheet.body)
    word = max(words, key=lambda word: (words[word], bool(word)), default="")
    if not word or len(words.keys() - {""}) > 1:
        return None
    # A marker may have added a row of totals.
    if is_a_participant(f"{word}1"):
        sheet.body = list(filter(_identifier_word, sheet.body))
    maximums = [c for c in range(2, len(sheet.header.raw)) if _may_be_the_maximum(sheet, c)]
    for maximum in maximums:
        for lock in (maximum + 1, maximum + 2):
            if _is_yes_or_no(sheet, lock) and _holds_times(sheet, lock + 1):
                return _Worksheet(sheet, maximum - 1, lock)
    # If columns were deleted, only the word tells a worksheet from a list of ids such as s101.
    if is_a_participant(sheet.body[0][0]):
        grade = maximums[-1] - 1 if maximums else None
        if grade and _is_yes_or_no(sheet, grade + 2):
            return _Worksheet(sheet, grade, grade + 2)
        return _Worksheet(sheet, grade, None)
    return None


def _identifier_word(row: Row) -> str:
    """Return the word in a row's identifier, such as `participant`, or else an empty string."""
    match = _IDENTIFIER.fullmatch(row[0])
    return match[1].strip().casefold() if match else ""


def _may_be_the_maximum(sheet: Sheet, column: int) -> bool:
    """Return True if `column` could hold the maximum grade.

    That is the same in every row. It is either a number, just after a column of marks, or a scale
    with one word on each line.
    """
    values = set(sheet.column(column))
    if len(values) > 1:
        return False
    if "\n" in (value := values.pop()):
        return True
    if not is_a_number(value):
        return False
    grades = set(sheet.column(column - 1))
    return all(grade in ("", "-") or is_a_number(grade) for grade in grades)


def _is_yes_or_no(sheet: Sheet, column: int) -> bool:
    """Return True if the column holds no more than two different short words."""
    words = {cell.casefold() for cell in sheet.column(column)}
    return len(words) <= 2 and all(re.fullmatch(r"[^\W\d]\D{0,11}", word) for word in words)


def _holds_times(sheet: Sheet, column: int) -> bool:
    """Return True if at least half of the filled cells hold a time, or `-` for no time."""
    count = _count_times(sheet, column)
    return count > 0 and 2 * count >= sum(map(bool, sheet.column(column)))


def _count_times(sheet: Sheet, column: int) -> int:
    cells = sheet.column(column)
    return sum(1 for cell in cells if cell == "-" or (len(cell) < 80 and _DATE.search(cell)))


def _read_hand_ins(
    sheet: Sheet, zone: tzinfo | None, works: Sequence[Owned] = ()
) -> dict[int, HandIn] | None:
    """Return the hand-in on each line of a worksheet, or None if it is not one that has times."""
    book = _read_gradebook(sheet)
    if not (book and book.graded):
        _require_few_columns(sheet)
    if not book:
        return None
    column = book.time_handed_in
    if column is None and "last modified (submission)" in sheet.titles:
        column = sheet.titles.index("last modified (submission)")
    if column is None:
        return None
    reader = _HandInReader(book, column, zone, _rows_with_work(book, works))
    return {row.line: reader.hand_in(row) for row in book.rows}


def _rows_with_work(book: _Worksheet, works: Sequence[Owned]) -> list[Row]:
    """Return the rows of those who have handed in, found by their team or else their number."""
    teams = {group_label(work.name or "") for work in works} - {""}
    ids = {work.id for work in works}
    by_team, by_number = [], []
    for row in book.rows:
        if any(group_label(row[column]) in teams for column in book.group_columns):
            by_team.append(row)
        if participant_number(row[0]) in ids:
            by_number.append(row)
    return by_team or by_number or book.rows


def _require_few_columns(sheet: Sheet) -> None:
    """Raise SetupError if the sheet looks like a whole worksheet whose columns were edited.

    It must not be read as a plain table of times, because its extensions would be lost.
    """
    has_participants = any(any(map(is_a_participant, row.cells)) for row in sheet.body[:5])
    if has_participants and len(sheet.header.raw) > _MAX_COLUMNS_OF_TIMES:
        raise SetupError(
            f"{sheet.path} looks like Moodle's worksheet, but its columns have been moved or "
            "edited. Download it again, and don't edit it."
        )


class _HandInReader:
    """Reads each row's time, due date and state.

    It looks at the whole worksheet first, to learn how dates are written and which words mean that
    work was submitted.
    """

    def __init__(
        self, book: _Worksheet, time_column: int, zone: tzinfo | None, with_work: list[Row]
    ) -> None:
        self._book, self._time_column, self._zone = book, time_column, zone
        sheet = book.sheet
        dated = [c for c in book.dates if not all(map(is_blank, sheet.column(c)))]
        self._due_column = None
        if "due date" in sheet.titles:
            self._due_column = sheet.titles.index("due date")
        elif len(book.dates) > 2:
            self._due_column = book.dates[1]
        self._unplaced_dates = dated if self._due_column is None else []
        if self._due_column is not None and not all(map(is_blank, sheet.column(self._due_column))):
            dated.append(self._due_column)
        self._has_due_dates = self._due_column in dated

        texts: set[str] = set()
        for row in book.rows:
            texts.update(row[column] for column in (time_column, *dated))
            texts.update(self._extensions(row))
        try:
            self._style = DateStyle.of(sorted(text for text in texts if not is_blank(text)))
        except ValueError as error:
            raise SetupError(f"{sheet.path} {error}.") from error

        # Most of those who have work and a time have submitted, whatever the words for that are.
        states: Counter[str] = Counter()
        for row in with_work:
            state = self._status_parts(row)[0]
            if not is_blank(row[time_column]) and not _DRAFT.search(state):
                states[state] += 1
        self._submitted = {state for state in states if 2 * states[state] > states.total()}
        self._submitted.add("Submitted for grading")
        self._reports_lateness = any(map(self._is_late_or_overdue, book.rows))

    def hand_in(self, row: Row) -> HandIn:
        text = row[self._time_column]
        if is_blank(text):
            return HandIn(doubt="The worksheet has no time for it.")
        findings = self._draft_findings(row)
        try:
            time = read_moment(text, self._zone, self._style)
        except ValueError as error:
            return HandIn(doubt=f"Its time in the worksheet {error}.", findings=findings)
        # A wrong time zone in the marker's profile can make work seem late. Scoring raises this
        # doubt only if it does find the work late.
        is_on_time = self._reports_lateness and not self._is_late_or_overdue(row)
        doubt = _NOT_LATE_ON_MOODLE if is_on_time else ""
        try:
            return HandIn(time, self._due_date(row), doubt, findings)
        except ValueError as error:
            return HandIn(time, doubt=f"Its due date in the worksheet {error}.", findings=findings)

    def _due_date(self, row: Row) -> datetime | None:
        """Return the student's extension, or else their own due date, or else None."""
        texts = self._extensions(row)
        if not texts and self._due_column is not None and self._has_due_dates:
            texts = [row[self._due_column]]
        if not texts and (dates := [row[c] for c in self._unplaced_dates if row[c]]):
            raise ValueError(
                f'may be "{excerpt(dates[-1])}", but that column may hold another date'
            )
        return max((read_last_moment(t, self._zone, self._style) for t in texts), default=None)

    def _status_parts(self, row: Row) -> list[str]:
        """Split a row's status into its state and any remarks, such as `Graded` or an extension."""
        cell = row[self._book.status] if self._book.status else ""
        return [part.strip() for part in _STATUS_SEPARATOR.split(cell)]

    def _is_late_or_overdue(self, row: Row) -> bool:
        """Return True if the status has a length of time, which is a number that is in no date."""
        remarks = self._status_parts(row)[1:]
        return any(re.search(r"\d", remark) and not _DATE.search(remark) for remark in remarks)

    def _extensions(self, row: Row) -> list[str]:
        """Return the text of each extension's date in a row's status.

        Only an extension has a date. A label alone suggests one too, except in a draft, whose
        status may say `overdue by: 2 days`.
        """
        parts = self._status_parts(row)
        found = []
        for part in parts:
            label = _STATUS_LABEL.match(part)
            if re.search(r"\d{4}|\d:\d\d", part) or (label and not _DRAFT.search(parts[0])):
                found.append(part[label.end() :] if label else part)
        return found

    def _draft_findings(self, row: Row) -> tuple[Finding, ...]:
        """Ask the marker to decide if the row's state is not the one that means submitted."""
        state = self._status_parts(row)[0]
        if state in self._submitted:
            return ()
        message = f'Its status is "{excerpt(state)}", so it may not have been handed in.'
        return (Finding("draft", message, (HOW_TO_ACCEPT,), needs_a_person=True),)


SYSTEM = System(
    name="Moodle",
    read_download=_read_download,
    resembles=re.compile(r"_assignsubmission_"),
    expects="Its names start with Full Name_ID_assignsubmission_file.",
    read_gradebook=_read_gradebook,
    read_hand_ins=_read_hand_ins,
    pack_feedback=_pack_feedback,
    feedback_help="Import the worksheet first. Then use Upload multiple feedback files in a zip.",
    api=moodle_api.ACCESS,
    may_deduct_for_lateness=True,
    numbers_participants=True,
)
