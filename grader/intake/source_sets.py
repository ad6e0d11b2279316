"""Chooses what to give the compiler, when a submission also holds tests and old drafts."""

import re
from pathlib import PurePosixPath

from grader.intake.submission import Files, source_texts
from grader.languages.language import Language

_COMMENT = re.compile(r"(?s)//[^\n]*|/\*.*?(?:\*/|\Z)")


def source_sets(
    files: Files, language: Language, folder: PurePosixPath, main: PurePosixPath
) -> tuple[tuple[str, ...], ...]:
    """Returns the distinct sets of sources to try, each starting with `main`.

    The order is: all sources, those beside `main`, those that it refers to, and `main` alone.
    """
    texts = {}
    for name, text in source_texts(files, language).items():
        if PurePosixPath(name).is_relative_to(folder):
            texts[PurePosixPath(name)] = text
    helpers = [path for path in texts if path.suffix in language.extensions and path != main]
    with_entry_point: set[PurePosixPath] = set()
    if language.links_sources:
        helpers, with_entry_point = _linkable(helpers, texts, language)
    sets = []
    for others in _helper_choices(main, helpers, with_entry_point, texts):
        sets.append(tuple(as_argument(path, folder) for path in (main, *others)))
    return tuple(dict.fromkeys(sets))


def _linkable(
    helpers: list[PurePosixPath], texts: dict[PurePosixPath, str], language: Language
) -> tuple[list[PurePosixPath], set[PurePosixPath]]:
    """Returns the helpers that nothing includes, and which of those have an entry point."""
    code = {path: _COMMENT.sub("", text) for path, text in texts.items()}
    included = set()
    for text in code.values():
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


def as_argument(path: PurePosixPath, folder: PurePosixPath) -> str:
    """Returns the path relative to `folder`, with `./` if it could be read as an option."""
    relative = str(path.relative_to(folder))
    return relative if relative[0].isalnum() else f"./{relative}"


def _reachable_from(main: PurePosixPath, texts: dict[PurePosixPath, str]) -> set[PurePosixPath]:
    """Returns the files that `main` mentions by name, directly or through other files."""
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
