"""Resets and measures the folders that a program can write to.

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
_WRITABLE_FOLDERS = (*_DISKS, "/dev/mqueue", "/var/tmp", "/run/lock")

Files = dict[str, tuple[bytes, int]]
"""Each file's contents and mode, by its path below `WORK`."""


def reset(files: Files) -> None:
    """Empties the writable folders, writes `files` in `WORK`, and changes directory to it."""
    for place in _open_folders().values():
        if os.fstat(place).st_uid == os.geteuid():
            os.fchmod(place, 0o1777)
        os.fchdir(place)
        _empty_working_directory()
    os.fchdir(_open_folders()[os.path.dirname(WORK)])
    os.mkdir(os.path.basename(WORK))
    os.chdir(os.path.basename(WORK))
    for folder in {os.path.dirname(name) for name in files} - {""}:
        os.makedirs(folder, exist_ok=True)
    for name, (contents, mode) in files.items():
        with open(os.open(name, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
            file.write(contents)


def snapshot() -> Files:
    """Return the regular files below `WORK`, without following any link."""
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
    """Returns the scratch disks' usage. Each file adds a block, as empty files take memory too."""
    total = 0
    for disk in _DISKS:
        usage = os.statvfs(_open_folders()[disk])
        blocks, inodes = usage.f_blocks - usage.f_bfree, usage.f_files - usage.f_ffree
        total += (blocks + inodes) * usage.f_frsize
    return total


def bytes_owned() -> int:
    """Returns the size of this user's files. Use it when the disks are shared with others."""
    total, folders = 0, list(_open_folders())
    while folders:
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(folders.pop())):
                status = entry.stat(follow_symlinks=False)
                if status.st_uid == os.geteuid():
                    total += 512 * status.st_blocks + _BLOCK_BYTES
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(entry.path)
    return total


@functools.cache
def _open_folders() -> dict[str, int]:
    usable = (place for place in _WRITABLE_FOLDERS if place in _DISKS or os.access(place, os.W_OK))
    return {place: os.open(place, os.O_RDONLY | os.O_DIRECTORY) for place in usable}


def _empty_working_directory() -> None:
    """Deletes our files here. Unlike `shutil.rmtree`, it handles locked and very deep folders."""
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
