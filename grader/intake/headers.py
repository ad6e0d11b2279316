"""Finds the folders of headers that a program's own build would have named with `-I`."""

import posixpath
import re

from grader.intake.submission import Program

_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)')
_MAX_FOLDERS = 20


def header_folders(program: Program) -> tuple[str, ...]:
    """Each folder with a header that is included but not found, relative to the program's."""
    if not program.language.header_extensions:
        return ()
    sources = program.sources
    wanted = set()
    for path, text in sources.items():
        for bracket, name in _INCLUDE.findall(text):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if bracket == "<" or beside not in sources:
                wanted.add(posixpath.normpath(name))

    folders = set()
    for path in sources:
        parts = path.split("/")
        for depth in range(len(parts)):
            if "/".join(parts[depth:]) in wanted:
                folder = "/" + "/".join(parts[:depth])
                folders.add(posixpath.relpath(folder, f"/{program.folder}"))
    # The compiler takes the first match, and an old copy tends to lie deeper.
    nearest_first = sorted(folders, key=lambda folder: (folder.count("/"), folder))
    return tuple(nearest_first[:_MAX_FOLDERS])
