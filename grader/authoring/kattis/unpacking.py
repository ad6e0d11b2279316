"""Opens a problem package, which is a folder or a zip of one.

Packages share cases between groups by symbolic links, so those are kept. A link that leads out of
the package is refused, since it could copy one of the teacher's own files into a public case.
"""

import contextlib
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from grader.intake.archive import ZIP_ERRORS, member_chunks, member_kind, member_name
from grader.intake.collector import Kind
from grader.intake.submission import InvalidSubmissionError
from grader.model.runs import MB
from grader.util.errors import SetupError
from grader.util.text import excerpt

SETTINGS_NAME = "problem.yaml"
_MAX_UNPACKED_MB = 4096
_MAX_ENTRIES = 100_000


@contextlib.contextmanager
def opened(package: Path) -> Iterator[Path]:
    """Yield the folder that holds the package's problem.yaml."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = package
        if not package.is_dir():
            folder = Path(scratch, package.name)
            _unzip(package, folder)
        root = _root_in(folder.resolve(), package)
        _require_links_to_stay_inside(root)
        yield root


def _root_in(folder: Path, package: Path) -> Path:
    if (folder / SETTINGS_NAME).is_file():
        return folder
    inner = sorted(path.parent for path in folder.glob(f"*/{SETTINGS_NAME}"))
    if len(inner) > 1:
        raise SetupError(
            f"{package} holds {len(inner)} problems. Give one at a time, such as {inner[0].name}."
        )
    if not inner or inner[0].is_symlink():
        raise SetupError(f"{package} is not a problem package: it has no {SETTINGS_NAME}.")
    return inner[0]


def _require_links_to_stay_inside(root: Path) -> None:
    for folder, subfolders, files in os.walk(root):
        for name in [*subfolders, *files]:
            path = Path(folder, name)
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
                shown = excerpt(str(path.relative_to(root)))
                raise SetupError(f"The package's link {shown} leads out of the package.")


def _unzip(package: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(package) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if size > _MAX_UNPACKED_MB * MB or len(members) > _MAX_ENTRIES:
                raise SetupError(f"{package} is too large to open. Unzip it, and give its folder.")
            folder.mkdir()
            # The links come last, so that no file is written through one.
            for member in sorted(members, key=lambda member: member_kind(member) is Kind.LINK):
                _extract(archive, member, folder.resolve(), package)
    except InvalidSubmissionError as error:
        raise SetupError(f"{package} can't be opened. {error}") from error
    except ZIP_ERRORS as error:
        raise SetupError(f"{package} can't be opened as a zip: {excerpt(str(error))}.") from error


def _extract(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path, package: Path
) -> None:
    name, kind = member_name(member), member_kind(member)
    path = folder.joinpath(*re.split(r"[/\\]", name))
    if not Path(os.path.realpath(path)).is_relative_to(folder):
        raise SetupError(f"The entry {excerpt(name)} of {package} points outside its folder.")
    if kind is Kind.FOLDER:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    chunks = member_chunks(archive, member, package.name)
    if kind is Kind.LINK:
        path.symlink_to(os.fsdecode(next(chunks, b"")))
    else:
        with path.open("xb") as file:
            file.writelines(chunks)
