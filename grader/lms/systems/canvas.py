"""Reads Canvas's downloads and gradebooks, and packs feedback for it.

A download is a flat list of files named `NAME_USERID_ATTACHMENTID_FILENAME`, with `_LATE` after the
name if the work was late. It gives no times, so attempts are ordered by attachment id.

Canvas shows a file of feedback under the name of the attachment that it answers, so the feedback
has to be of that attachment's type. We answer the attachment whose type best holds an HTML page.
"""

import json
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from grader.intake.submission import EARLIER_UPLOAD, SystemRecord
from grader.intake.upload import Attempt, Bundle, Entry, Upload
from grader.lms.gradebook import Gradebook, read_points
from grader.lms.sheet import Row, Sheet, is_a_number, title_key
from grader.lms.system import Download, Feedback, System, UnreachableError, zipped
from grader.lms.systems import canvas_api
from grader.lms.systems.canvas_names import SOURCE_OR_ARCHIVE, original_name
from grader.model.findings import Finding
from grader.util.errors import SetupError
from grader.util.text import listed, printable

_TEXT_EXTENSIONS = (
    *("py", "java", "c", "cc", "cpp", "h", "hh", "hpp", "m"),
    *("txt", "md", "js", "rs", "go", "hs"),
)
# The types that feedback can have, starting with those that show the page best.
_FEEDBACK_EXTENSIONS = (("html", "htm"), ("zip",), ("ipynb",), _TEXT_EXTENSIONS)

_ANONYMOUS = re.compile(r"(?s)(LATE_)?anon_([A-Za-z0-9]+)_(?:(\d+)_(.+)|((?:text|link)\.html))")
_IDS = re.compile(r"(?s)(?=_(LATE_|late_)?(\d{1,18})_(?:(\d{1,18})_(.+)|((?:text|link)\.html))\Z)")

_ID_IN_TITLE = re.compile(r" ?\(\d+\)$")
_OWN_TITLES = {"id", "sis login id", "section"}


class _FileName(NamedTuple):
    """The parts of the name that Canvas gives a file."""

    student: str | None
    is_late: bool
    user: str
    attachment: str
    name: str


def _read_download(entries: list[Entry]) -> Download:
    """Sort a download's files into one upload for each student."""
    parses = [(entry, list(_possible_parses(entry.name))) for entry in entries]
    folder_attachments: Counter[str] = Counter()
    unambiguous = []
    for entry, found in parses:
        if found and entry.is_folder:
            folder_attachments[found[0].attachment] += 1
        if len(found) == 1 and found[0].attachment:
            unambiguous.append(found[0])
    # Attachment ids are unique. Folders that share one are clones with names like `ai_2027_1_ada`.
    if any(count > 1 for count in folder_attachments.values()):
        return Download([], entries)

    by_user: dict[str, list[tuple[_FileName, Entry]]] = {}
    unmatched_files = []
    for entry, found in parses:
        if not found:
            unmatched_files.append(entry)
            continue
        if len(found) > 1:
            found.sort(key=lambda file: _rank(file, unambiguous))
        by_user.setdefault(found[0].user, []).append((found[0], entry))
    uploads = [_upload(user, files) for user, files in by_user.items()]
    return Download(uploads, unmatched_files)


def _possible_parses(name: str) -> Iterator[_FileName]:
    """Yield each way to split a name, since students' and files' names can hold `_` and digits."""
    if match := _ANONYMOUS.fullmatch(name):
        yield _FileName(None, bool(match[1]), match[2], match[3] or "", match[4] or match[5])
        return
    for match in _IDS.finditer(name):
        student = name[: match.start()]
        if student == student.lower() and not re.search(r"[. ]|_late\Z", student):
            yield _FileName(student, bool(match[1]), match[2], match[3] or "", match[4] or match[5])


def _rank(file: _FileName, unambiguous: list[_FileName]) -> tuple[float, ...]:
    """Rank one parse of an ambiguous name. The lowest is the likeliest.

    One course's ids have similar lengths, and are longer than the numbers in names.
    """
    is_known = any((file.student, file.user) == (seen.student, seen.user) for seen in unambiguous)
    length_gap = _length_gap(file.user, [seen.user for seen in unambiguous])
    length_gap += _length_gap(file.attachment, [seen.attachment for seen in unambiguous])
    shortest_id = min(len(file.user), len(file.attachment or file.user))
    return (not is_known, not file.is_late, length_gap, -shortest_id)


def _length_gap(id: str, known_ids: list[str]) -> float:
    """Return how far an id's length is from the usual length of the known ids."""
    if not id or not known_ids:
        return 0
    return abs(len(id) - statistics.median(map(len, known_ids)))


def _upload(user: str, files: list[tuple[_FileName, Entry]]) -> Upload:
    """Group a student's files into attempts.

    A file whose name has been seen before starts a new attempt, which keeps the other files.
    """
    kept: dict[str, tuple[_FileName, Entry]] = {}
    attempts = []
    replaced: list[str] = []
    for file, entry in sorted(files, key=lambda pair: int(pair[0].attachment or 0)):
        name = original_name(file.name)
        key = name.casefold()
        if key in kept:
            attempts.append(_attempt(list(kept.values()), replaced))
            replaced.append(kept.pop(key)[0].name)
        # A zip keeps its own name, as the handout may prescribe one that ends in -1.
        if _kind(name) != "zip":
            file = file._replace(name=name)
        kept[key] = (file, entry)
    attempts.append(_attempt(list(kept.values()), replaced))
    student = files[0][0].student
    # Canvas takes the first two numbers in a name for the ids, so remove any from the student's.
    owner = "anon"
    if student is not None:
        owner = re.sub(r"[\W\d_]|^anon$", "", student) or "student"
    names = [f"{owner}_{user}_{f.attachment}_{f.name}" for f, _ in kept.values() if f.attachment]
    shown = printable(student) if student else None
    return Upload(user, tuple(attempts), name=shown, record=SystemRecord(_feedback_address(names)))


def _attempt(files: list[tuple[_FileName, Entry]], replaced: list[str]) -> Attempt:
    named = [(file.name, entry) for file, entry in files]
    note = Finding(EARLIER_UPLOAD, f"A later upload took the place of {listed(replaced)}.")
    return Attempt(
        (Bundle.of(named),),
        flagged_late=any(file.is_late for file, _ in files),
        findings=(note,) if replaced else (),
        upload_id=files[-1][0].attachment,
        newest=_newest_program(named[::-1]),
    )


def _newest_program(latest_first: list[tuple[str, Entry]]) -> Bundle | None:
    """Return the latest program, if there are several sources or archives.

    That is the last zip, or the last source with the others of its kind. Other files go with it.
    """
    code = [name for name, _ in latest_first if SOURCE_OR_ARCHIVE.search(name)]
    if len(code) < 2:
        return None
    last = code[0]
    superseded = {name for name in code[1:] if _kind(last) == "zip" or _kind(name) != _kind(last)}
    files = [(name, entry) for name, entry in latest_first if name not in superseded]
    files.sort(key=lambda file: file[0] != last)
    return Bundle.of(files)


def _kind(name: str) -> str:
    """Return a file's extension, with those of C and C++ counted as one."""
    extension = _extension(name)
    return "c" if extension in ("cc", "cpp", "h", "hh", "hpp") else extension


def _extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _feedback_address(names: list[str]) -> str:
    """Return the newest attachment of the best type for feedback, or else the newest."""
    for extensions in _FEEDBACK_EXTENSIONS:
        if fitting := [name for name in names if _extension(name) in extensions]:
            return fitting[-1]
    return names[-1] if names else ""


def _pack_feedback(address: str, feedback: Feedback) -> tuple[str, bytes]:
    """Return the name and contents of a feedback file that answers the attachment `address`."""
    extension = _extension(address)
    name = re.sub(r"[/\\]", "-", address)
    # Canvas takes a name whose last part starts with `link` for a link entry, and ignores the file.
    name = re.sub(r"_(link[^_]*)\Z", r"_feedback-\1", name)
    if not address:
        raise UnreachableError("Canvas can only send feedback in reply to a file, and none came")
    if extension == "zip":
        return name, zipped([("feedback.html", feedback.page)])
    if extension in ("html", "htm"):
        return name, feedback.page
    if extension == "ipynb":
        return name, _as_a_notebook(feedback)
    if extension in _TEXT_EXTENSIONS:
        return name, feedback.text().encode()
    raise UnreachableError(
        f"Canvas would name the feedback {address.split('_', 3)[3]}, so it would not open"
    )


def _as_a_notebook(feedback: Feedback) -> bytes:
    """Return a notebook with one empty cell, whose stored output is the page."""
    forms = {"text/html": feedback.page.decode(), "text/plain": feedback.text()}
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "source": "",
        "outputs": [{"output_type": "display_data", "metadata": {}, "data": forms}],
    }
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook).encode()


def _read_gradebook(sheet: Sheet) -> Gradebook | None:
    """Return the sheet as a Canvas gradebook, or None if it does not look like one."""
    book = _CanvasGradebook(sheet)
    return book if book.points_row or set(sheet.titles) >= _OWN_TITLES else None


class _CanvasGradebook(Gradebook):
    """A gradebook whose columns of marks are titled `Title (id)`, with a row of points below."""

    system = "Canvas"
    own_id_title = "id"

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        self.graded = [
            i for i, title in enumerate(sheet.header.cells) if _ID_IN_TITLE.search(title)
        ]
        self.points_row = next(filter(self._gives_points, sheet.body[:4]), None)
        self.rows = list(filter(self._is_a_student, sheet.body))
        # A marker's own roster may have a row of points too.
        is_indented = self.points_row and self.points_row.raw[0].startswith("  ")
        self.is_imported = bool(self.graded and (is_indented or "sis login id" in sheet.titles))

    def _gives_points(self, row: Row) -> bool:
        """Return True for the "Points Possible" row.

        Its label may be translated, but it is always indented, and the row has numbers but no id.
        """
        if "points possible" in map(title_key, row.cells):
            return True
        is_indented = any(cell.startswith("  ") and cell.strip() for cell in row.raw[:2])
        has_points = any(is_a_number(row[column]) for column in self.graded)
        return is_indented and has_points and sum(map(bool, row.cells[: self.graded[0]])) == 1

    def _is_a_student(self, row: Row) -> bool:
        is_settings = self.points_row and row.line < self.points_row.line and not row[0]
        return not (row is self.points_row or is_settings)

    def is_a_test_student(self, row: Row) -> bool:
        # In another language it is filled like any other row, which does no harm.
        return row[0] == "Student, Test" or (row[0], row[1]) == ("Student", "Test")

    def require_fillable(self, column: int) -> None:
        super().require_fillable(column)
        if self.points_row and self.points_row[column].startswith("("):
            title = self.sheet.header[column]
            raise SetupError(
                f"{title} is a total, which Canvas works out itself. Choose another with --column."
            )

    def points(self, column: int, row: Row) -> Fraction | None:
        stated = self.points_row[column] if self.points_row else ""
        return read_points(stated, self.sheet.header[column])

    def columns_to_import(self, column: int) -> list[int] | None:
        if not self.is_imported:
            return None
        titles = self.sheet.titles
        end = titles.index("section") + 1 if "section" in titles else self.graded[0]
        return sorted({*range(min(end, self.graded[0])), column})


SYSTEM = System(
    name="Canvas",
    read_download=_read_download,
    resembles=re.compile(r"_LATE_\d+_\d+_|_\d{4,}_\d{6,}_.*\.\w+$"),
    expects="Its files are named NAME_USERID_ATTACHMENTID_FILENAME, with NAME in lower case.",
    has_distinctive_names=False,
    read_gradebook=_read_gradebook,
    pack_feedback=_pack_feedback,
    feedback_help="Upload it on the assignment's page, with Re-Upload Submissions.",
    api=canvas_api.ACCESS,
    flags_late_work=True,
    may_deduct_for_lateness=True,
    anonymous_help=(
        "The download is anonymous, and Canvas's gradebook does not hold its anonymous ids. Either "
        "enter the marks from marks.csv in SpeedGrader, whose address shows each anonymous id. Or "
        "turn off anonymous grading, download the submissions and the gradebook again, and mark "
        "them with `grader run --replace`"
    ),
)
