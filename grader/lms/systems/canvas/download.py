"""Reads Canvas's download: files named `NAME[_LATE]_USERID_ATTACHMENTID_FILENAME`, and no times."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from grader.intake.entries import Entry
from grader.intake.submission import EARLIER_UPLOAD, SystemRecord
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.system import Download
from grader.lms.systems.canvas.feedback import address_among
from grader.model.findings import Finding
from grader.util.text import listed, printable

_ANONYMOUS = re.compile(r"(?s)(LATE_)?anon_([A-Za-z0-9]+)_(?:(\d+)_(.+)|((?:text|link)\.html))")
_IDS = re.compile(r"(?s)(?=_(LATE_|late_)?(\d{1,18})_(?:(\d{1,18})_(.+)|((?:text|link)\.html))\Z)")
# The suffix that Canvas adds to a repeated upload, or a browser to a repeated download.
_REPEAT_SUFFIX = re.compile(
    r"(?:-[1-7]|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d{1,2}\)){1,4}(?=\.[^.]+\Z)"
)
# Only these lose that suffix. Another name, such as data-1.txt, may be the student's own choice.
_SOURCE_OR_ARCHIVE = re.compile(r"(?i)\.(?:py|java|c|cc|cpp|h|hh|hpp|m|zip|rar|7z)\Z")


class _File(NamedTuple):
    """The parts of a file's name."""

    student: str | None
    is_late: bool
    user: str
    attachment: str
    name: str


def read(entries: list[Entry]) -> Download:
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

    by_user: dict[str, list[tuple[_File, Entry]]] = {}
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


def _possible_parses(name: str) -> Iterator[_File]:
    """Yields each way to split a name, as students' and files' names can hold `_` and digits."""
    if match := _ANONYMOUS.fullmatch(name):
        yield _File(None, bool(match[1]), match[2], match[3] or "", match[4] or match[5])
        return
    for match in _IDS.finditer(name):
        student = name[: match.start()]
        if student == student.lower() and not re.search(r"[. ]|_late\Z", student):
            yield _File(student, bool(match[1]), match[2], match[3] or "", match[4] or match[5])


def _rank(file: _File, unambiguous: list[_File]) -> tuple[float, ...]:
    """Ranks one parse of an ambiguous name. The lowest is the likeliest.

    One course's ids have similar lengths, and are longer than the numbers in names.
    """
    is_known = any((file.student, file.user) == (seen.student, seen.user) for seen in unambiguous)
    length_gap = _length_gap(file.user, [seen.user for seen in unambiguous])
    length_gap += _length_gap(file.attachment, [seen.attachment for seen in unambiguous])
    shortest_id = min(len(file.user), len(file.attachment or file.user))
    return (not is_known, not file.is_late, length_gap, -shortest_id)


def _length_gap(id: str, known_ids: list[str]) -> float:
    if not id or not known_ids:
        return 0
    return abs(len(id) - statistics.median(map(len, known_ids)))


def _upload(user: str, files: list[tuple[_File, Entry]]) -> Upload:
    """Groups a student's files into attempts. A repeated file starts one, and keeps the others."""
    kept: dict[str, tuple[_File, Entry]] = {}
    attempts = []
    replaced: list[str] = []
    for file, entry in sorted(files, key=lambda pair: int(pair[0].attachment or 0)):
        name = file.name
        if _SOURCE_OR_ARCHIVE.search(name):
            name = _REPEAT_SUFFIX.sub("", name)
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
    # Canvas takes the first two numbers in a name for the ids, so the student's name has none.
    owner = "anon" if student is None else re.sub(r"[\W\d_]|^anon$", "", student) or "student"
    names = [f"{owner}_{user}_{f.attachment}_{f.name}" for f, _ in kept.values() if f.attachment]
    shown = printable(student) if student else None
    return Upload(user, tuple(attempts), name=shown, record=SystemRecord(address_among(names)))


def _attempt(files: list[tuple[_File, Entry]], replaced: list[str]) -> Attempt:
    named = [(file.name, entry) for file, entry in files]
    note = Finding(EARLIER_UPLOAD, f"A later upload took the place of {listed(replaced)}.")
    return Attempt(
        (Bundle.of(named),),
        flagged_late=any(file.is_late for file, _ in files),
        findings=(note,) if replaced else (),
        newest=_newest(named[::-1]),
    )


def _newest(latest_first: list[tuple[str, Entry]]) -> Bundle | None:
    """Returns the latest program, if there are several sources or archives.

    That is the last zip, or the last source with the others of its kind. Other files go with it.
    """
    code = [name for name, _ in latest_first if _SOURCE_OR_ARCHIVE.search(name)]
    if len(code) < 2:
        return None
    last = code[0]
    superseded = {name for name in code[1:] if _kind(last) == "zip" or _kind(name) != _kind(last)}
    files = [(name, entry) for name, entry in latest_first if name not in superseded]
    files.sort(key=lambda file: file[0] != last)
    return Bundle.of(files)


def _kind(name: str) -> str:
    """Returns a file's extension, with those of C and C++ counted as one."""
    extension = name.rpartition(".")[2].lower()
    return "c" if extension in ("cc", "cpp", "h", "hh", "hpp") else extension
