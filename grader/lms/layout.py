"""Finds out who handed in what, from a folder or a zip of submissions.

The submissions are either a course system's download, or one file or folder for each student. They
may be sorted into a folder for each assignment, and the site's uploads may be beside them. The
grader's own output folders are skipped, and may not be put inside a student's work.
"""

import re
import zipfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from grader.course.files import SUBMISSIONS_NAME
from grader.intake.cohort import upload_id
from grader.intake.collector import is_system_file
from grader.intake.upload import Attempt, Bundle, Entry, InZip, OnDisk, Upload
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.lms import uploads
from grader.lms.system import System
from grader.lms.systems import recognise, refuse_a_lookalike, systems_named, unreadable_name
from grader.util.errors import SetupError
from grader.util.text import printable, squashed

# A folder with all the files of one of these sets was written by `run` or by `similarity`.
_OUTPUT_FILE_SETS = (
    {"runs.sqlite"},
    {"grader-files.txt"},
    {"results.json", "marks.csv", "index.html"},
    {"similarity.csv", "similarity.html"},
)
_PROGRAM_ENDINGS = (
    ".zip",
    ".ipynb",
    *chain.from_iterable(language.extensions for language in BUILTIN_LANGUAGES.values()),
)
_MAX_OUTPUT_DEPTH = 4

_MAX_ENTRIES_BESIDE_A_DOWNLOAD = 8
_MARKERS_FILES = re.compile(r"(?i)readme(?:\.md|\.txt)?|(?:config|overrides)\.ya?ml")


@dataclass
class Layout:
    """The uploads that were found, and the course systems that they came from."""

    uploads: list[Upload] = field(default_factory=list)
    unmatched_files: list[str] = field(default_factory=list)
    """The files of a download that belong to nobody."""
    systems: set[System] = field(default_factory=set)


def find_uploads(
    root: Path,
    assignments: Mapping[str, str],
    only: str | None,
    ignored: Collection[Path] = (),
    out: Path | None = None,
    lms: str | None = None,
) -> Layout:
    """Find the uploads under `root` for the assignment `only`, or for all if it is None.

    `assignments` maps each assignment to the name of its main file. `ignored` lists the marker's
    own files. `out` is the output folder, which need not exist yet. `lms` is the course system, if
    the marker named one.
    """
    root = root.resolve()
    if out:
        _require_apart_from_students(out, root, assignments)
        ignored = [*ignored, out]
    systems = systems_named(lms)
    finder = _UploadFinder(assignments, only, {path.resolve() for path in ignored}, systems)
    top: Entry = OnDisk(root) if root.is_dir() else InZip.open(root)
    path_names = [root.name, root.parent.name] if root.is_file() else [root.name]
    from_path = next((name for name in path_names if name in assignments), None)
    try:
        finder.scan(top, only or from_path, is_top=True)
    except OSError as error:
        raise SetupError(f"{error.filename} can't be read: {error.strerror}.") from error
    if lms and systems and not finder.layout.systems:
        (system,) = systems
        raise SetupError(f"{root.name} is not a download from {system.name}. {system.expects}")
    return finder.layout


def find_uploads_of(folders: Collection[Path], submissions: Path, assignment: str) -> list[Upload]:
    """Find the uploads of just a few students, given their folders under `_uploads`.

    As in `find_uploads`, that includes any work of theirs that was added by hand.
    """
    finder = _UploadFinder({}, assignment, set(), ())
    kept = list(filter(None, (uploads.read_upload(OnDisk(own), assignment) for own in folders)))
    finder.scan_for_owners(OnDisk(submissions / assignment), kept, assignment)
    return finder.layout.uploads


class _UploadFinder:
    """Walks a folder of submissions, and collects what it finds in `layout`."""

    def __init__(
        self,
        assignments: Mapping[str, str],
        only: str | None,
        ignored: set[Path],
        systems: Sequence[System],
    ) -> None:
        self._assignments, self._only, self._ignored = assignments, only, ignored
        self._systems = systems
        self.layout = Layout()

    def scan(self, folder: Entry, assignment: str | None, *, is_top: bool) -> None:
        """Add the uploads in a folder: a course system's download, or one entry per student."""
        entries = self._children(folder)
        kept = [entry for entry in entries if entry.name == uploads.FOLDER and entry.is_folder]
        first = len(self.layout.uploads)
        self._scan_entries([own for own in entries if own not in kept], folder, assignment, is_top)
        for entry in kept:
            self._add_kept_uploads(uploads.read_uploads(entry, assignment), first)

    def scan_for_owners(self, folder: Entry, kept: list[Upload], assignment: str) -> None:
        """Add the uploads in `kept`, each after any other work that its owner has in `folder`."""
        ids, entries = {upload.id for upload in kept}, []
        for entry in folder.children():
            is_theirs = upload_id(entry.name, is_folder=entry.is_folder) in ids
            if is_theirs and not self._is_ignored(entry):
                entries.append(entry)
        self._add_students(entries, assignment)
        self._add_kept_uploads(kept, 0)

    def _add_kept_uploads(self, kept: list[Upload], first: int) -> None:
        """Add the site's uploads. They come after any other work that is in the same folder."""
        found = self.layout.uploads
        places = {(found[at].assignment, found[at].id): at for at in range(first, len(found))}
        for upload in kept:
            if (at := places.get((upload.assignment, upload.id))) is None:
                found.append(upload)
            else:
                found[at] = replace(upload, attempts=found[at].attempts + upload.attempts)

    def _scan_entries(
        self, entries: list[Entry], folder: Entry, assignment: str | None, is_top: bool
    ) -> None:
        is_top_of_zip = is_top and isinstance(folder, InZip)
        if self._add_download(entries, assignment):
            return
        # A lone folder or zip may be a wrapper round the whole class, rather than one student.
        if len(entries) == 1 and (inside := self._entries_inside(entries[0])):
            if self._add_download(inside, assignment):
                return
            if self._is_a_wrapper(entries[0], inside):
                refuse_a_lookalike(inside, self._systems)
                if is_top_of_zip:
                    entries = inside
        if len(entries) <= _MAX_ENTRIES_BESIDE_A_DOWNLOAD:
            self._refuse_a_download_among(entries)
        refuse_a_lookalike(entries, self._systems)
        if is_top:
            entries = self._scan_assignment_folders(entries, is_zip=is_top_of_zip)
        self._add_students(entries, assignment)

    def _scan_assignment_folders(self, entries: list[Entry], *, is_zip: bool) -> list[Entry]:
        """Scan the top-level folders that are named after assignments, and return the rest."""
        others = []
        for entry in entries:
            if entry.name == SUBMISSIONS_NAME and entry.is_folder:
                raise SetupError(
                    f"This folder holds more than the students' work. Did you mean {entry.name}?"
                )
            if name := self._assignment_folder(entry):
                if self._only in (None, name):
                    self.scan(entry, name, is_top=False)
            elif is_zip and self._is_a_main_file(entry):
                raise SetupError(
                    "This zip holds one student's work, and not a whole class's. To try one "
                    "submission, use `grader check`."
                )
            else:
                others.append(entry)
        return others

    def _add_students(self, entries: list[Entry], assignment: str | None) -> None:
        """Add an upload for each id. `ada/` and `ada.zip` become two bundles of one upload."""
        bundles_by_id: dict[str, list[Bundle]] = {}
        for entry in entries:
            id = upload_id(entry.name, is_folder=entry.is_folder)
            bundles_by_id.setdefault(id, []).append(Bundle.of([(entry.name, entry)]))
        for id, bundles in bundles_by_id.items():
            self.layout.uploads.append(Upload(id, (Attempt(tuple(bundles)),), assignment))

    def _add_download(self, entries: list[Entry], assignment: str | None) -> bool:
        """Add the uploads if `entries` are a course system's download. Return True if they are."""
        if not (found := recognise(entries, self._systems)):
            return False
        system, download = found
        for entry in download.unmatched_files:
            # If we skipped this file, its student would seem to have handed in nothing.
            if system.has_distinctive_names and system.resembles.search(entry.name):
                raise unreadable_name(system, entry)
            self.layout.unmatched_files.append(printable(entry.name))
        self.layout.uploads += [replace(u, assignment=assignment) for u in download.uploads]
        self.layout.systems.add(system)
        return True

    def _refuse_a_download_among(self, entries: list[Entry]) -> None:
        """Raise SetupError if an entry is a whole download, which would pass for one student."""
        for entry in entries:
            inside = [] if self._assignment_folder(entry) else self._entries_inside(entry)
            if not (found := recognise(inside, self._systems)):
                continue
            system, download = found
            if len(download.uploads) > 1:
                raise SetupError(
                    f"{printable(entry.name)} is a download from {system.name}, with other "
                    "files beside it. Give the download's path instead of the folder's."
                )

    def _children(self, folder: Entry) -> list[Entry]:
        return [entry for entry in folder.children() if not self._is_ignored(entry)]

    def _is_ignored(self, entry: Entry) -> bool:
        if entry.name.startswith(".") or is_system_file(entry.name):
            return True
        if isinstance(entry, OnDisk) and entry.path in self._ignored:
            return True
        if not entry.is_folder and _MARKERS_FILES.fullmatch(entry.name):
            return True
        return _holds_only_output(entry)

    def _entries_inside(self, entry: Entry) -> list[Entry]:
        """Return the entries of a folder, or of a zip on disk. Any other file has none."""
        if entry.is_folder:
            return self._children(entry)
        if isinstance(entry, OnDisk) and entry.head(2) == b"PK" and zipfile.is_zipfile(entry.path):
            return self._children(InZip.open(entry.path))
        return []

    def _is_a_wrapper(self, entry: Entry, inside: list[Entry]) -> bool:
        """Return True if `entry` is neither an assignment's folder nor one student's program."""
        return not self._assignment_folder(entry) and not any(map(self._is_a_main_file, inside))

    def _is_a_main_file(self, entry: Entry) -> bool:
        stem = squashed(entry.name.partition(".")[0])
        return not entry.is_folder and stem in map(squashed, self._assignments.values())

    def _assignment_folder(self, entry: Entry) -> str | None:
        """Return the assignment that a folder is named after, if any.

        `WordLadder/` matches `word-ladder`, unless it holds a main file and so is a submission.
        """
        name = next((n for n in self._assignments if squashed(n) == squashed(entry.name)), None)
        if not name or not entry.is_folder:
            return None
        if entry.name != name and any(map(self._is_a_main_file, entry.children())):
            return None
        return name


def _require_apart_from_students(
    out: Path, submissions: Path, assignments: Collection[str]
) -> None:
    """Raise SetupError if the output folder `out` is inside a student's work.

    Otherwise the results, which hold the hidden answers, would be given to that student's program.
    """
    if not out.resolve().is_relative_to(submissions):
        return
    parts = out.resolve().relative_to(submissions).parts
    is_in_an_assignment = bool(parts) and squashed(parts[0]) in map(squashed, assignments)
    depth = 2 if is_in_an_assignment else 1
    top = submissions.joinpath(*parts[:depth])
    is_free = not any(top.glob("*")) or _holds_only_output(OnDisk(top))
    if len(parts) < depth or not is_free:
        raise SetupError(f"{top} holds submitted work. Choose another folder with --out.")


def _holds_only_output(entry: Entry, depth: int = 0) -> bool:
    """Return True if `entry` is an output folder, or holds nothing but output folders."""
    if not entry.is_folder or depth > _MAX_OUTPUT_DEPTH:
        return False
    try:
        children = [child for child in entry.children() if not child.name.startswith(".")]
    except OSError:
        return False
    names = {child.name for child in children}
    if any(names >= file_set for file_set in _OUTPUT_FILE_SETS):
        # A student may have run the grader in their own folder.
        return not any(map(_may_hold_a_program, children))
    return bool(children) and all(_holds_only_output(child, depth + 1) for child in children)


def _may_hold_a_program(entry: Entry, depth: int = 0) -> bool:
    if not entry.is_folder:
        return entry.name.lower().endswith(_PROGRAM_ENDINGS)
    if depth > _MAX_OUTPUT_DEPTH:
        return True
    return any(_may_hold_a_program(child, depth + 1) for child in entry.children())
