"""Finds the columns of Moodle's grading worksheet by their order and shape, in any language.

The order is: identifier, [name and other details], status, [three dates], [group], [marker],
grade, maximum, [workflow state], lock, time handed in, [online text], time graded, [comments].
"""

import re
from collections import Counter
from fractions import Fraction
from functools import cached_property

from grader.lms.gradebook.book import Gradebook
from grader.lms.gradebook.titles import read_points
from grader.lms.ids import is_a_participant, is_blank
from grader.lms.sheet import Row, Sheet, is_a_number
from grader.util.errors import SetupError

DATE = re.compile(r"(?<!\d)\d{4}(?!\d).*\d[:.h]\d\d|\d:\d\d.*\d{4}|\d+([/.-])\d+\1\d+")

_IDENTIFIER = re.compile(r"(\D+)\d+")
# No shape tells yes from no.
_YES = "yes ja oui sí si sì sim tak ano áno da да так kyllä igen evet はい 是 예 네 نعم כן بله"
_NO = (
    "no nein non não nee nej nei nie ne nu нет не ні ei nem hay\u0131r όχι "
    "いいえ 否 아니오 아니요 لا לא خیر"
)


def read(sheet: Sheet) -> "Worksheet | None":
    words = Counter(_word_of(row) for row in sheet.body)
    word = max(words, key=lambda word: (words[word], bool(word)), default="")
    if not word or len(words.keys() - {""}) > 1:
        return None
    # A marker may have added a row of totals.
    if is_a_participant(f"{word}1"):
        sheet.body = list(filter(_word_of, sheet.body))
    maximums = [c for c in range(2, len(sheet.header.raw)) if _may_be_the_maximum(sheet, c)]
    for maximum in maximums:
        for lock in (maximum + 1, maximum + 2):
            if _is_yes_or_no(sheet, lock) and _holds_times(sheet, lock + 1):
                return Worksheet(sheet, maximum - 1, lock)
    # With columns deleted, only the word tells it from a roster of ids such as s101.
    if is_a_participant(sheet.body[0][0]):
        grade = maximums[-1] - 1 if maximums else None
        has_a_lock = grade is not None and _is_yes_or_no(sheet, grade + 2)
        return Worksheet(sheet, grade, grade + 2 if grade and has_a_lock else None)
    return None


class Worksheet(Gradebook):
    system = "Moodle"
    is_a_worksheet = True

    def __init__(self, sheet: Sheet, grade: int | None, lock: int | None) -> None:
        super().__init__(sheet)
        self.graded = [grade] if grade else []
        self.group_columns = range(2, grade or 0)
        self._lock = lock
        after = range(lock + 1, len(sheet.header.raw)) if lock else ()
        times = [column for column in after if _holds_times(sheet, column)]
        self.time_handed_in = times[0] if len(times) > 1 else None
        self._time_graded = times[min(1, len(times) - 1)] if times else None

    @cached_property
    def status(self) -> int | None:
        """Of the columns before the grade, the status has the most words, and is never blank."""
        sheet = self.sheet
        if "status" in sheet.titles:
            return sheet.titles.index("status")
        ranks = {}
        for column in range(1, self.graded[0] if self.graded else 0):
            cells = sheet.column(column)
            if all(cells) and not any("@" in c for c in cells) and not self.holds_dates(column):
                has_parts = any(re.search(r"\s-(?:\s|$)", cell) for cell in cells)
                after_email = any("@" in cell for cell in sheet.column(column - 1))
                # The second column is the name, unless the marking is blind.
                is_name = column == 1 and len(set(cells)) == len(cells)
                ranks[column] = (not is_name, has_parts, after_email, sum(map(len, cells)))
        return max(ranks, key=lambda column: ranks[column], default=None)

    @cached_property
    def dates(self) -> list[int]:
        """The columns of each student's opening, due and cut-off dates, if it has them."""
        columns = []
        for column in range(self.status + 1, self.graded[0]) if self.status and self.graded else ():
            if not self.holds_dates(column):
                break
            columns.append(column)
        return columns

    def holds_dates(self, column: int) -> bool:
        """True if most of the cells that are filled are only a date. A column may have none."""
        cells = [cell for cell in self.sheet.column(column) if not is_blank(cell)]
        dates = [c for c in cells if DATE.search(c) and not re.search(r"\s-\s|\D[:\uff1a]", c)]
        return 2 * len(dates) >= len(cells)

    def id_columns(self) -> list[int]:
        return list(dict.fromkeys([*super().id_columns(), 0]))

    def require_fillable(self, column: int) -> None:
        super().require_fillable(column)
        if self._lock and column not in self.graded:
            raise SetupError(f"Moodle takes marks only from {self.sheet.header[self.graded[0]]}.")
        if self._lock and not is_a_number(self.rows[0][column + 1]):
            raise SetupError(f"{self.sheet.path} is graded on a scale of words, and not in points.")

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
        # In another language the rarer word is listed. Moodle itself skips a locked row.
        return {word for word in words if 2 * counts[word] <= counts.total()}

    def comment_column(self, column: int) -> int | None:
        if self._time_graded and self._time_graded + 1 < len(self.sheet.header.raw):
            return self._time_graded + 1
        return None

    def columns_to_import(self, column: int) -> list[int] | None:
        """The maximum, the lock and the times stay, so that the file can be filled again."""
        if not (self._lock and self._time_graded):
            return None
        columns = {*range(self._lock + 2), self._time_graded, self.comment_column(column) or 0}
        return sorted(columns - {self.status, *self.dates})


def _word_of(row: Row) -> str:
    match = _IDENTIFIER.fullmatch(row[0])
    return match[1].strip().casefold() if match else ""


def _may_be_the_maximum(sheet: Sheet, column: int) -> bool:
    """It is the same in every row: a number beside the marks, or a scale with a word to a line."""
    values = set(sheet.column(column))
    if len(values) > 1:
        return False
    if "\n" in (value := values.pop()):
        return True
    grades = set(sheet.column(column - 1)) if is_a_number(value) else {"none"}
    return all(grade in ("", "-") or is_a_number(grade) for grade in grades)


def _is_yes_or_no(sheet: Sheet, column: int) -> bool:
    words = {cell.casefold() for cell in sheet.column(column)}
    return len(words) <= 2 and all(re.fullmatch(r"[^\W\d]\D{0,11}", word) for word in words)


def _holds_times(sheet: Sheet, column: int) -> bool:
    cells = sheet.column(column)
    times = [cell for cell in cells if cell == "-" or (len(cell) < 80 and DATE.search(cell))]
    return bool(times) and 2 * len(times) >= sum(map(bool, cells))
