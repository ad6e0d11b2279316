"""Makes a program's `#include` lines find its own headers, as they did in the student's IDE.

This module also decides when a precompiled header can safely be used to speed up the build.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence

from grader.intake.submission import Files, PackagingIssue, Program, source_texts
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import listed

_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)')
# A blank, a comment or a system header. A backslash could carry a comment on to the next line.
_LEADING_ITEM = re.compile(
    r"\s+|//[^\r\n\\]*[\r\n]|/\*(?s:.*?)\*/|#[ \t]*include[ \t]*<(?P<header>[^>\n]+)>"
)
# This header is precompiled too, and the compiler uses only the first precompiled header.
_WHOLE_LIBRARY = "bits/stdc++.h"
_MAX_FOLDERS = 20


def header_folders(program: Program) -> tuple[str, ...]:
    """Return the folders to pass with `-I`, relative to the program's folder.

    Each holds a file that is included, but is not beside the file that includes it.
    """
    if not program.language.header_extensions:
        return ()
    texts = _sources_and_included_files(program.files, program.language)
    missing = set()
    for path, text in texts.items():
        for bracket, name in _INCLUDE.findall(text):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if bracket == "<" or beside not in texts:
                missing.add(posixpath.normpath(name))

    folders = set()
    for path in texts:
        parts = path.split("/")
        for depth in range(len(parts)):
            if "/".join(parts[depth:]) in missing:
                folder = "/" + "/".join(parts[:depth])
                folders.add(posixpath.relpath(folder, f"/{program.folder}"))
    # The compiler takes the first match, and an old copy tends to lie deeper.
    nearest_first = sorted(folders, key=lambda folder: (folder.count("/"), folder))
    return tuple(nearest_first[:_MAX_FOLDERS])


def fix_include_backslashes(files: Files, language: Language) -> list[Finding]:
    r"""Rewrite `#include "inc\node.h"`, which only Windows accepts, to use forward slashes.

    This changes `files` in place. An include is left alone unless it names a file that was handed
    in.
    """
    if not language.header_extensions:
        return []
    own_names = {_file_name(path).lower() for path in files}

    def with_slashes(include: re.Match[str]) -> str:
        if _file_name(include[2]).lower() in own_names:
            return re.sub(r"\\+", "/", include[0])
        return include[0]

    changed = []
    for path in _sources_and_included_files(files, language):
        # Latin-1 round-trips every byte, whatever the file's real encoding is.
        text = files[path].decode("latin-1")
        fixed = _INCLUDE.sub(with_slashes, text)
        if fixed != text:
            files[path] = fixed.encode("latin-1")
            changed.append(path)
    if not changed:
        return []
    message = f"Backslashes in #include lines were read as slashes in {listed(changed)}."
    return [Finding(PackagingIssue.BACKSLASHES, message)]


def precompiled_header_options(program: Program, sources: Sequence[str]) -> tuple[str, ...]:
    """Return options that include the precompiled header first, if that can't change the program.

    It is safe if every source includes that header with only other system headers before it,
    because the order of system headers does not matter.
    """
    header = program.language.precompiled_header
    # -include would take a student's file of that name before the system's.
    if not header or any(posixpath.basename(path).startswith(header) for path in program.files):
        return ()
    for source in sources:
        path = program.path_of(source)
        headers = _leading_headers(program.files[path].decode(errors="replace"))
        if header not in headers or headers[0] == _WHOLE_LIBRARY:
            return ()
    return "-include", header


def _leading_headers(text: str) -> list[str]:
    """Return the system headers that a source includes before it does anything else."""
    headers, position = [], 0
    while match := _LEADING_ITEM.match(text, position):
        if match["header"]:
            headers.append(match["header"])
        position = match.end()
    return headers


def _sources_and_included_files(files: Mapping[str, bytes], language: Language) -> dict[str, str]:
    """Return the text of every source and header, and of other included files such as `.tpp`."""
    texts = source_texts(files, language)
    others_by_name: dict[str, list[str]] = {}
    for path in files:
        name = _file_name(path)
        # A file with no extension, such as a compiled `queue`, must not shadow <queue>.
        if path not in texts and "." in name:
            others_by_name.setdefault(name, []).append(path)
    to_scan = list(texts)
    while to_scan and others_by_name:
        for _, included in _INCLUDE.findall(texts[to_scan.pop()]):
            for path in others_by_name.pop(_file_name(included), []):
                texts[path] = files[path].decode(errors="replace")
                to_scan.append(path)
    return texts


def _file_name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))
