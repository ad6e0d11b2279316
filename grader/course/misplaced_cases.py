"""Notices a course's own cases where they are not read, so the packaged ones don't stand in."""

import os
from collections.abc import Collection
from pathlib import Path

from grader.course.files import CASES_NAME, CONFIG_NAME, SUBMISSIONS_NAME
from grader.course.problems import Problems
from grader.course.yaml_file import read_yaml
from grader.util.errors import SetupError
from grader.util.files import shown_path

_MAX_DEPTH = 3
_MAX_FOLDERS = 500
# Each marks a folder as another course, or as a program's.
_OTHERS_FILES = frozenset({"config.yaml", "config.yml", "pyvenv.cfg"})


def require_no_misplaced_cases(home: Path, students: Collection[Path]) -> None:
    """Raises `SetupError` if there are cases in or below `home`, other than in `students`."""
    if any(map(home.is_relative_to, students)):
        return
    folders = [home]
    for folder in folders:
        subfolders, names = next(os.walk(folder), ("", [], []))[1:]
        if folder != home and not _OTHERS_FILES.isdisjoint(names):
            continue
        if path := next(filter(_holds_cases, (folder / name for name in sorted(names))), None):
            top = home / path.relative_to(home).parts[0]
            found = shown_path(top)
            if top.name == CASES_NAME and (home / CONFIG_NAME).is_file():
                raise SetupError(
                    f"The packaged course would be used, and not the one that has "
                    f"{found}. To use that one, give --config {shown_path(home / CONFIG_NAME)}."
                )
            raise SetupError(
                f"{found} holds test cases, but they are read only from testcases/ beside a "
                f"config.yaml. Put them there, or give --cases {found}."
            )
        if len(folder.relative_to(home).parts) < _MAX_DEPTH and len(folders) < _MAX_FOLDERS:
            for name in sorted(subfolders):
                if name[0] != "." and name != SUBMISSIONS_NAME and folder / name not in students:
                    folders.append(folder / name)


def _holds_cases(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    document = read_yaml(path, Problems())
    if not document or not isinstance(document.value, dict):
        return False
    cases = document.value.get("cases")
    return isinstance(cases, list) and any(isinstance(c, dict) and "name" in c for c in cases)
