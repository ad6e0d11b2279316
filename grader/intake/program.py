"""Turns a submission's files and its main source into a `Program` that can be built.

Start at `arrange`. It fixes, in our copy, whatever would stop the program from building as it did
for the student. It also chooses which sources to give the compiler, since a submission may hold
tests and old drafts too. The helpers that return findings change `files` in place.
"""

import posixpath
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.intake.headers import fix_include_backslashes
from grader.intake.main_file import Source
from grader.intake.submission import Files, Packaging, PackagingIssue, Program, source_texts
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import BYTE_ORDER_MARKS, decode, excerpt, listed

_JAVA_COMMENT_OR_STRING = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|\'(?:\\.|[^\'\\\n])*\'?',
    re.DOTALL,
)
_JAVA_TOKEN = re.compile(
    r"(?P<brace>[{}])|\bpackage\s+(?P<package>[\w.$]+)\s*;|\b(?P<public>public)\b"
    r"|(?<!\.)\b(?:class|enum|interface|record)\s+(?P<type>[\w$]+)|(?P<main>\bvoid\s+main\s*\()"
)

_TEXT_MESSAGES = {
    PackagingIssue.BYTE_ORDER_MARK: "A byte-order mark was removed from the start of",
    PackagingIssue.CRLF: "Line ends were changed to Unix ones in",
    PackagingIssue.LEGACY_ENCODING: "Text that is not UTF-8 was read as Latin-1 in",
}

_C_COMMENT = re.compile(r"(?s)//[^\n]*|/\*.*?(?:\*/|\Z)")


@dataclass(frozen=True)
class JavaOutline:
    """The declarations in a Java source that decide how it is built and run."""

    package: str
    types: tuple[str, ...]
    """The top-level classes, enums, interfaces and records."""
    public_type: str | None
    runnable_types: tuple[str, ...]
    """The top-level types that have a `main` method."""


def arrange(files: Files, source: Source, packaging: Packaging) -> tuple[Program, list[Finding]]:
    """Return the program whose main file is `source`, and findings about how it was packaged.

    The main file is given the name that the build expects. `files` itself is not changed.
    """
    files, language = dict(files), source.language
    findings = normalise_text(files, language)
    findings += fix_include_backslashes(files, language)
    findings += match_import_case(files, language)
    _make_replacements(files, language)
    if language.links_sources:
        _copy_to_lower_case_endings(files, language, source.path)
    folder = source.path.parent
    # `stem` is what the main file will be called, and `name` is what will be run. They differ from
    # the assignment's main name only if the language names its files after their classes.
    stem = name = packaging.main_name
    known_as, is_a_public_class = [source.path.stem], False

    if language.names_by_class:
        findings += _drop_stale_classes(files, language)
        outline = java_outline(files[str(source.path)].decode(errors="replace"))
        stem, is_a_public_class = outline.public_type or stem, bool(outline.public_type)
        if name not in outline.runnable_types:
            name = next(iter(outline.runnable_types), stem)
        known_as += [stem, name]
        if outline.package:
            message = (
                f"The program is in the package {excerpt(outline.package)}. "
                "Remove its `package` line."
            )
            findings.append(Finding(PackagingIssue.JAVA_PACKAGE, message))
            name = f"{outline.package}.{name}"
            package_folders = tuple(outline.package.split("."))
            # If the source is in its package's folders, build from the folder above those.
            if folder.parts[-len(package_folders) :] == package_folders:
                folder = folder.parents[len(package_folders) - 1]

    main = source.path.with_name(stem + source.path.suffix.lower())
    # Only a file with its name can hold a public class, so another version of it has to give way.
    if _is_taken(main, source, files) and (main == source.path or not is_a_public_class):
        main = source.path
    else:
        files[str(main)] = files[str(source.path)]
        # A helper may import the main file under its old name, but a duplicate class is an error.
        # So is a duplicate function, which an entry point would otherwise keep out of the build.
        is_never_imported = packaging.driver_name or not language.local_import
        if language.names_by_class or (language.links_sources and is_never_imported):
            del files[str(source.path)]

    findings += naming_findings(source.path, known_as, packaging.main_name, source.path.suffix)
    # Zips that were handed in side by side are each opened in a folder of their own name.
    if not all(part.lower().endswith(".zip") for part in folder.parts):
        message = f"The program is inside the folder {excerpt(str(folder))}, not at the top level."
        findings.append(Finding(PackagingIssue.NESTED_FOLDER, message))
    for input_file in packaging.input_files:
        # A case's files come after the build, which may need the student's own copy of a header.
        if not language.code_among([input_file]):
            findings += _drop_own_input(files, str(folder / input_file))
    sets = source_sets(files, language, folder, main)
    return Program(language, files, str(folder), _as_argument(main, folder), name, sets), findings


def naming_findings(
    path: PurePosixPath, known_as: list[str], wanted: str, ending: str
) -> list[Finding]:
    """Return a finding if the main file or its class is not called `wanted`.

    `known_as` lists the names that the program has: its file's stem, and any class names.
    """
    right_name = wanted + ending.lower()
    if path.name != right_name:
        message = f"The main file is called {excerpt(path.name)}. It should be {right_name}."
    elif actual := next((name for name in known_as if name != wanted), ""):
        message = f"The main class is called {excerpt(actual)}. It should be {wanted}."
    else:
        return []
    only_case_differs = all(name.lower() == wanted.lower() for name in known_as)
    issue = PackagingIssue.MAIN_FILE_CASE if only_case_differs else PackagingIssue.MAIN_FILE_NAME
    return [Finding(issue, message)]


def normalise_text(files: Files, language: Language) -> list[Finding]:
    """Convert every source to plain UTF-8 with Unix line ends, unless it declares its encoding."""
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
    findings = []
    for issue, paths in affected.items():
        if paths:
            findings.append(Finding(issue, f"{_TEXT_MESSAGES[issue]} {listed(paths)}."))
    return findings


def _make_replacements(files: Files, language: Language) -> None:
    for replacement in language.replacements:
        for path in [path for path in files if posixpath.basename(path) == replacement.file]:
            kept = re.split(replacement.pattern, decode(files[path]))
            files[path] = replacement.text.join(kept).encode()


def _is_taken(path: PurePosixPath, main: Source, files: Files) -> bool:
    """Return True if there is a file at `path`, or a helper that a compiler would confuse with it.

    Go refuses to build `Sum.go` with `sum.go`, and on macOS Rust would find one for the other.
    """
    others = {name.lower() for name in files if name != str(main.path)}
    return str(path) in files or (main.language.builds_one_folder and str(path).lower() in others)


def _copy_to_lower_case_endings(files: Files, language: Language, main: PurePosixPath) -> None:
    """Copy a helper such as `UTIL.C` to `UTIL.c`, as the compiler tells languages by the ending."""
    for path in map(PurePosixPath, list(files)):
        if path != main and path.suffix.lower() in language.extensions:
            files.setdefault(str(path.with_suffix(path.suffix.lower())), files[str(path)])


def match_import_case(files: Files, language: Language) -> list[Finding]:
    """Copy `Node.h` to `node.h` if it is imported that way, which Windows and macOS allow."""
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
    message = f"An import has the wrong letter case: {listed(mismatches)}."
    return [Finding(PackagingIssue.IMPORT_CASE, message)]


def _drop_stale_classes(files: Files, language: Language) -> list[Finding]:
    """Remove the class files whose source was handed in. The compiler may need the others."""
    classes = [PurePosixPath(path) for path in files if path.endswith(".class")]
    if not classes:
        return []
    declared: set[str] = set()
    for text in source_texts(files, language).values():
        declared.update(java_outline(text).types)
    stale = [str(path) for path in classes if path.stem.partition("$")[0] in declared]
    for path in stale:
        del files[path]
    message = f"Compiled files were left out, and the source was rebuilt: {listed(stale)}."
    return [Finding(PackagingIssue.STALE_CLASS_FILES, message)] if stale else []


def _drop_own_input(files: Files, input_path: str) -> list[Finding]:
    """Remove a submitted file or folder that is at the path where each case's input goes."""
    own = [path for path in files if path == input_path or path.startswith(f"{input_path}/")]
    for path in own:
        del files[path]
    message = f"The submitted {excerpt(input_path)} was replaced by each test case's input."
    return [Finding(PackagingIssue.OWN_INPUT_FILE, message)] if own else []


def java_outline(source: str) -> JavaOutline:
    """Find the package, the top-level types and the main methods in a Java source."""
    package, public_type, depth, is_public = "", None, 0, False
    types: list[str] = []
    runnable = []
    for token in _JAVA_TOKEN.finditer(_JAVA_COMMENT_OR_STRING.sub(" ", source)):
        if token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
        elif depth == 1 and token["main"] and types:
            runnable.append(types[-1])
        elif depth == 0 and token["type"]:
            types.append(token["type"])
            if is_public:
                public_type = token["type"]
            is_public = False
        elif depth == 0:
            package = token["package"] or package
            is_public = bool(token["public"])
    return JavaOutline(package, tuple(types), public_type, tuple(runnable))


def source_sets(
    files: Files,
    language: Language,
    folder: PurePosixPath,
    main: PurePosixPath,
    needed: Collection[PurePosixPath] = (),
) -> tuple[tuple[str, ...], ...]:
    """Return the distinct sets of sources to try building, each starting with `main`.

    The order is: all sources, those beside `main`, those that it refers to, and `main` alone. Every
    set has those of the `needed` files that can be built with it.
    """
    texts = {}
    for name, text in source_texts(files, language).items():
        if PurePosixPath(name).is_relative_to(folder):
            texts[PurePosixPath(name)] = text
    helpers = [path for path in texts if path.suffix in language.extensions and path != main]
    if language.builds_one_folder:
        helpers = [path for path in helpers if path.parent == main.parent]
    with_entry_point: set[PurePosixPath] = set()
    if language.links_sources:
        helpers, with_entry_point = _linkable_helpers(helpers, texts, language)
    sets = []
    for others in _helper_choices(main, helpers, with_entry_point, texts):
        chosen = dict.fromkeys([main, *others, *(path for path in helpers if path in needed)])
        sets.append(tuple(_as_argument(path, folder) for path in chosen))
    return tuple(dict.fromkeys(sets))


def _linkable_helpers(
    helpers: list[PurePosixPath], texts: dict[PurePosixPath, str], language: Language
) -> tuple[list[PurePosixPath], set[PurePosixPath]]:
    """Return the helpers that no file includes, and those among them that have an entry point."""
    code = {path: _C_COMMENT.sub("", text) for path, text in texts.items()}
    included = set()
    for text in code.values() if language.local_import else ():
        for name in re.findall(language.local_import, text):
            included.add(PurePosixPath(name).name.lower())
    linkable = [path for path in helpers if path.name.lower() not in included]
    return linkable, {path for path in linkable if re.search(language.entry_point, code[path])}


def _helper_choices(
    main: PurePosixPath,
    helpers: list[PurePosixPath],
    with_entry_point: set[PurePosixPath],
    texts: dict[PurePosixPath, str],
) -> list[list[PurePosixPath]]:
    """Return the lists of other sources to try building with `main`, in order."""
    reachable = _reachable_from(main, texts)
    groups = [
        helpers,
        [path for path in helpers if path.parent == main.parent],
        [path for path in helpers if path in reachable],
    ]
    # A second entry point breaks the link unless an #ifdef hides it, so try without those first.
    choices = []
    for group in groups:
        choices.append([path for path in group if path not in with_entry_point])
    return [*choices, *groups, []]


def _as_argument(path: PurePosixPath, folder: PurePosixPath) -> str:
    """Return the path relative to `folder`, with `./` if it could be read as an option."""
    relative = str(path.relative_to(folder))
    return relative if relative[0].isalnum() else f"./{relative}"


def _reachable_from(main: PurePosixPath, texts: dict[PurePosixPath, str]) -> set[PurePosixPath]:
    """Return the files that `main` mentions by name, directly or through other files."""
    # If several files have one name, a mention means the one beside `main`, or the least deep.
    nearest: dict[str, dict[str, PurePosixPath]] = {}
    for path in sorted(texts, key=lambda path: (path.parent != main.parent, len(path.parts))):
        nearest.setdefault(path.stem, {}).setdefault(path.suffix, path)
    found, pending = {main}, [main]
    while pending:
        for word in set(re.findall(r"\w+", texts[pending.pop()])) & nearest.keys():
            new = set(nearest[word].values()) - found
            found |= new
            pending += new
    return found
