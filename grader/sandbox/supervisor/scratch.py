"""The places that a program can write, and how they are put back between commands.

They are kept open, because under some engines each path that starts at the root is slow to follow.
"""

from __future__ import annotations

import contextlib
import functools
import os
import stat

WORK = "/tmp/work"
_BLOCK_BYTES = 4096
_DISKS = ("/tmp", "/dev/shm")
_PLACES = (*_DISKS, "/dev/mqueue", "/var/tmp", "/run/lock")

Files = dict[str, tuple[bytes, int]]
"""Each file's contents and mode, by its path below `WORK`."""


def reset(files: Files) -> None:
    """Leaves us in `WORK`."""
    for place in _places().values():
        if os.fstat(place).st_uid == os.geteuid():
            os.fchmod(place, 0o1777)
        os.fchdir(place)
        _empty_here()
    os.fchdir(_places()[os.path.dirname(WORK)])
    os.mkdir(os.path.basename(WORK))
    os.chdir(os.path.basename(WORK))
    for folder in {os.path.dirname(name) for name in files} - {""}:
        os.makedirs(folder, exist_ok=True)
    for name, (contents, mode) in files.items():
        with open(os.open(name, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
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
    disks = (os.statvfs(_places()[disk]) for disk in _DISKS)
    return sum((d.f_blocks - d.f_bfree + d.f_files - d.f_ffree) * d.f_frsize for d in disks)


def bytes_owned() -> int:
    """For disks that are shared with others, whose files are not the program's doing."""
    total, folders = 0, list(_places())
    while folders:
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(folders.pop())):
                status = entry.stat(follow_symlinks=False)
                if status.st_uid == os.geteuid():
                    total += 512 * status.st_blocks + _BLOCK_BYTES
                    folders += [entry.path] * stat.S_ISDIR(status.st_mode)
    return total


@functools.cache
def _places() -> dict[str, int]:
    usable = (place for place in _PLACES if place in _DISKS or os.access(place, os.W_OK))
    return {place: os.open(place, os.O_RDONLY | os.O_DIRECTORY) for place in usable}


def _empty_here() -> None:
    """Unlike `shutil.rmtree`, this copes with locked folders and with any depth of nesting."""
    folders = ["."]
    while folders:
        folder = folders.pop()
        for entry in list(os.scandir(folder)):
            if folder == "." and entry.stat(follow_symlinks=False).st_uid != os.geteuid():
                continue  # Without namespaces, these places are shared.
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry.path, 0o700)
                folders.append(os.urandom(8).hex())
                os.rename(entry.path, folders[-1])
            else:
                os.unlink(entry.path)
        if folder != ".":
            os.rmdir(folder)
