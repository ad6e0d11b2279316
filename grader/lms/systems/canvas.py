"""Canvas: a flat list of `NAME[_LATE]_USERID_ATTACHMENTID_FILENAME`, with no times."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from grader.intake.entries import Entry
from grader.intake.submission import EARLIER_UPLOAD
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.ids import System
from grader.lms.systems.download import Download
from grader.model.findings import Finding
from grader.util.text import listed, printable

_ANONYMOUS = re.compile(r"(?s)(LATE_)?anon_([A-Za-z0-9]+)_(?:(\d+)_(.+)|((?:text|link)\.html))")
_IDS = re.compile(r"(?s)(?=_(LATE_|late_)?(\d{1,18})_(?:(\d{1,18})_(.+)|((?:text|link)\.html))\Z)")
# Canvas numbers a repeated upload, and so does a browser a repeated download.
_REPEAT = re.compile(
    r"(?:-[1-7]|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d{1,2}\)){1,4}(?=\.[^.]+\Z)"
)
# A name such as data-1.txt may well be the student's own, and nothing depends on restoring it.
_RESTORED_KINDS = re.compile(r"(?i)\.(?:py|java|c|cc|cpp|h|hh|hpp|m|zip|rar|7z)\Z")


class _File(NamedTuple):
    student: str | None
    is_late: bool
    user: str
    attachment: str
    name: str


def read(entries: list[Entry]) -> Download:
    readings = [(entry, list(_readings(entry.name))) for entry in entries]
    # No two uploads share an attachment's number, but clones named `ai_2027_1_ada` would seem to.
    folders = Counter(found[0].attachment for entry, found in readings if found and entry.is_folder)
    if max(folders.values(), default=0) > 1:
        return Download(System.CANVAS, [], entries)
    sure = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    by_user: dict[str, list[tuple[_File, Entry]]] = {}
    for entry, found in readings:
        if found:
            file = min(found, key=lambda file: _oddness(file, sure)) if found[1:] else found[0]
            by_user.setdefault(file.user, []).append((file, entry))
    uploads = [_upload(user, files) for user, files in by_user.items()]
    return Download(System.CANVAS, uploads, [entry for entry, found in readings if not found])


def _readings(name: str) -> Iterator[_File]:
    """A student's name and a file's name can both hold digits and underscores."""
    if match := _ANONYMOUS.fullmatch(name):
        yield _File(None, bool(match[1]), match[2], match[3] or "", match[4] or match[5])
        return
    for match in _IDS.finditer(name):
        student = name[: match.start()]
        if student == student.lower() and not re.search(r"[. ]|_late\Z", student):
            yield _File(student, bool(match[1]), match[2], match[3] or "", match[4] or match[5])


def _oddness(file: _File, sure: list[_File]) -> tuple[float, ...]:
    """One course's ids are of much the same length, and longer than numbers in names."""
    known = any((file.student, file.user) == (other.student, other.user) for other in sure)
    misfit = sum(
        abs(len(getattr(file, part)) - statistics.median(len(getattr(f, part)) for f in sure))
        for part in ("user", "attachment")
        if sure and getattr(file, part)
    )
    return (
        not known,
        not file.is_late,
        misfit,
        -min(len(file.user), len(file.attachment or file.user)),
    )


def _upload(user: str, files: list[tuple[_File, Entry]]) -> Upload:
    """A file that comes again starts a new attempt, which keeps the other files."""
    kept: dict[str, tuple[_File, Entry]] = {}
    attempts, replaced = [], list[str]()
    for file, entry in sorted(files, key=lambda pair: int(pair[0].attachment or 0)):
        name = _REPEAT.sub("", file.name) if _RESTORED_KINDS.search(file.name) else file.name
        if (key := name.casefold()) in kept:
            attempts.append(_attempt(list(kept.values()), replaced))
            replaced.append(kept.pop(key)[0].name)
        # A zip keeps its own name, as the handout may prescribe one that ends in -1.
        kept[key] = (file if _kind(name) == "zip" else file._replace(name=name), entry)
    attempts.append(_attempt(list(kept.values()), replaced))
    student = files[0][0].student
    return Upload(user, tuple(attempts), name=printable(student) if student else None)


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
    """The last archive alone, or the last source with the other files that may go with it."""
    code = [name for name, _ in latest_first if _RESTORED_KINDS.search(name)]
    if len(code) < 2:
        return None
    last = code[0]
    rivals = {name for name in code[1:] if _kind(last) == "zip" or _kind(name) != _kind(last)}
    return Bundle.of(
        sorted((f for f in latest_first if f[0] not in rivals), key=lambda f: f[0] != last)
    )


def _kind(name: str) -> str:
    extension = name.rpartition(".")[2].lower()
    return "c" if extension in ("cc", "cpp", "h", "hh", "hpp") else extension
