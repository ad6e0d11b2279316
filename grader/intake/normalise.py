"""Fixes, in our copy, what would stop a program from building as it did for the student."""

import posixpath
import re
import sys
from pathlib import PurePosixPath

from grader.intake import java
from grader.intake.submission import Files, PackagingIssue, source_texts
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import BYTE_ORDER_MARKS, decode, excerpt, listed

_TEXT_MESSAGES = {
    PackagingIssue.BYTE_ORDER_MARK: "A byte-order mark was taken off",
    PackagingIssue.CRLF: "Line ends were changed to Unix ones in",
    PackagingIssue.LEGACY_ENCODING: "Text that is not UTF-8 was read as Latin-1 in",
}


def normalise_text(files: Files, language: Language) -> list[Finding]:
    """Makes every source plain UTF-8 with Unix line ends."""
    affected: dict[PackagingIssue, list[str]] = {issue: [] for issue in _TEXT_MESSAGES}
    for path in language.code_among(files):
        contents = files[path]
        text = decode(contents)
        if contents.startswith(BYTE_ORDER_MARKS):
            affected[PackagingIssue.BYTE_ORDER_MARK].append(path)
        elif language.declared_encoding and re.match(language.declared_encoding, text[:500]):
            continue
        elif text.encode() != contents:
            affected[PackagingIssue.LEGACY_ENCODING].append(path)
        if "\r" in text:
            affected[PackagingIssue.CRLF].append(path)
        files[path] = re.sub(r"\r+\n|\r", "\n", text).encode()
    return [
        Finding(issue, f"{_TEXT_MESSAGES[issue]} {listed(paths)}.")
        for issue, paths in affected.items()
        if paths
    ]


def match_import_case(files: Files, language: Language) -> list[Finding]:
    """Copies `Node.h` to `node.h` if it is imported that way, which Windows and macOS allow."""
    if not language.local_import:
        return []
    by_lower_case_path = {path.lower(): path for path in files}
    mismatches = []
    for path, text in source_texts(files, language).items():
        for name in re.split(r" *, *", ",".join(re.findall(language.local_import, text))):
            # `import queue` beside a Queue.py means the standard library's.
            if name in sys.stdlib_module_names:
                continue
            file_name = name if "." in name else name + language.extensions[0]
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(path), file_name))
            if wanted not in files and (actual := by_lower_case_path.get(wanted.lower())):
                files[wanted] = files[actual]
                mismatches.append(f"{name} is really {actual}")
    if not mismatches:
        return []
    return [
        Finding(
            PackagingIssue.IMPORT_CASE,
            f"An import has the wrong letter case: {listed(mismatches)}.",
        )
    ]


def drop_stale_classes(files: Files, language: Language) -> list[Finding]:
    """Removes class files whose source was handed in. The compiler may need the others."""
    classes = [PurePosixPath(path) for path in files if path.endswith(".class")]
    if not classes:
        return []
    declared: set[str] = set()
    for text in source_texts(files, language).values():
        declared.update(java.outline(text).types)
    stale = [str(path) for path in classes if path.stem.partition("$")[0] in declared]
    for path in stale:
        del files[path]
    message = f"Compiled files were left out, and the source was rebuilt: {listed(stale)}."
    return [Finding(PackagingIssue.STALE_CLASS_FILES, message)] if stale else []


def drop_own_input(files: Files, input_path: str) -> list[Finding]:
    """Removes a submitted file or folder whose path each case needs for its input."""
    own = [path for path in files if path == input_path or path.startswith(f"{input_path}/")]
    for path in own:
        del files[path]
    message = f"Each case's input takes the place of the submitted {excerpt(input_path)}."
    return [Finding(PackagingIssue.OWN_INPUT_FILE, message)] if own else []
