"""Hashes of what a course's files say about one assignment, to tell when that has changed."""

import contextlib
import hashlib
import os
import stat
from pathlib import Path
from typing import Any

from grader.course.files import case_files
from grader.course.yaml_file import Problems, read_yaml
from grader.util.hashing import digest

# The keys of a course's own assignment whose files can change a mark.
_PROGRAM_KEYS = ("reference", "checker")


def decision_digests(path: Path) -> dict[str, list[str]]:
    """One for each decision in a file, by assignment. Comments and layout don't change them."""
    digests: dict[str, list[str]] = {}
    for assignment, entries in _read_mapping(path).items():
        for id, entry in _mapping(entries).items():
            for key, value in _mapping(entry).items():
                parts = _mapping(value).items() if key in ("cases", "items") else [("", value)]
                digests.setdefault(assignment, []).extend(digest(id, key, part) for part in parts)
    return digests


def configured_assignments(config: Path) -> list[str]:
    return list(_mapping(_read_mapping(config).get("assignments")))


def marking_programs(config: Path, assignment: str) -> list[Path]:
    """The reference and the checker, if the course names them for this assignment."""
    own = _mapping(_mapping(_read_mapping(config).get("assignments")).get(assignment))
    names = [own.get(key) for key in _PROGRAM_KEYS]
    return [config.resolve().parent / name for name in names if isinstance(name, str)]


def config_digest(config: Path, assignment: str) -> str:
    """Stands for the settings that bear on one assignment, and the programs that they name."""
    settings = _read_mapping(config)
    own = _mapping(_mapping(settings.pop("assignments", None)).get(assignment))
    programs = []
    for path in marking_programs(config, assignment):
        files = sorted(path.rglob("*")) if os.path.isdir(path) else [path]
        programs += [file_digest(file) for file in files if "__pycache__" not in file.parts]
    return digest(settings, own, list(filter(None, programs)))


def cases_digest(cases: Path, assignment: str) -> str:
    """Stands for the files of cases that lie in the assignment's folder, or that name it."""
    contents = []
    for path in case_files(cases):
        is_in_its_folder = assignment in path.resolve().parts
        is_yaml = path.suffix.lower() != ".in"
        document = _read_mapping(path) if is_yaml else {}
        if document.get("assignment", assignment if is_in_its_folder else None) == assignment:
            contents.append(document if is_yaml else [path.name, file_digest(path)])
    return digest(contents)


def file_digest(path: Path) -> str | None:
    """None if it can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def listing_digest(root: Path, left_out: Path) -> str:
    """Changes when any file at or below `root` is touched. It reads none of them."""
    paths, excluded = [str(root.resolve())], str(left_out.resolve())
    for folder, folders, files in os.walk(paths[0]):
        folders[:] = [name for name in folders if os.path.join(folder, name) != excluded]
        paths += [os.path.join(folder, name) for name in files]
    listing = []
    for path in sorted(paths):
        with contextlib.suppress(OSError):
            if not stat.S_ISDIR((status := os.lstat(path)).st_mode):
                listing.append(
                    (os.fsencode(path), status.st_size, status.st_ctime_ns, status.st_mtime_ns)
                )
    return digest(listing)


def _read_mapping(path: Path) -> dict[str, Any]:
    document = read_yaml(path, Problems())
    return _mapping(document.value if document else None)


def _mapping(value: Any) -> dict[str, Any]:
    """Mistakes in a file are reported when it is loaded, and not here."""
    return dict(value) if isinstance(value, dict) else {}
