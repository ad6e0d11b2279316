"""The places that a program can write, and how they are put back between commands."""

from __future__ import annotations

import itertools
import os
import stat

WORK = "/tmp/work"
_DISKS = ("/tmp", "/dev/shm")
_PLACES = (*_DISKS, "/dev/mqueue", "/var/tmp", "/run/lock")

Files = dict[str, tuple[bytes, int]]
"""Each file's contents and mode, by its path below `WORK`."""


def reset(files: Files) -> None:
    for place in _PLACES:
        if os.path.isdir(place):
            _empty(place)
    for folder in {os.path.dirname(name) for name in files} | {""}:
        os.makedirs(os.path.join(WORK, folder), exist_ok=True)
    for name, (contents, mode) in files.items():
        path = os.path.join(WORK, name)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
            file.write(contents)


def snapshot() -> Files:
    """The regular files below `WORK`. No link is followed."""
    files = {}
    for folder, _, names in os.walk(WORK):
        for name in names:
            path = os.path.join(folder, name)
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    files[os.path.relpath(path, WORK)] = (file.read(), stat.S_IMODE(mode))
    return files


def bytes_used() -> int:
    """Each file counts for a block more than it holds, since empty files take memory too."""
    disks = map(os.statvfs, _DISKS)
    return sum((d.f_blocks - d.f_bfree + d.f_files - d.f_ffree) * d.f_frsize for d in disks)


def _empty(place: str) -> None:
    """Unlike `shutil.rmtree`, this copes with locked folders and with any depth of nesting."""
    if os.stat(place).st_uid == os.geteuid():
        os.chmod(place, 0o1777)
    spare_names = (f"{place}/{os.urandom(8).hex()}" for _ in itertools.count())
    folders = [place]
    while folders:
        folder = folders.pop()
        for entry in list(os.scandir(folder)):
            if folder == place and entry.stat(follow_symlinks=False).st_uid != os.geteuid():
                continue  # Without namespaces, these places are shared.
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry.path, 0o700)
                folders.append(next(spare_names))
                os.rename(entry.path, folders[-1])
            else:
                os.unlink(entry.path)
        if folder != place:
            os.rmdir(folder)
