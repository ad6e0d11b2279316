"""Chooses what to give the compiler, when a submission also holds tests and old drafts."""

import re
from pathlib import PurePosixPath

from grader.intake.submission import Files, source_texts
from grader.languages.language import Language


def source_sets(
    files: Files, language: Language, folder: PurePosixPath, main: PurePosixPath
) -> tuple[tuple[str, ...], ...]:
    """Every source; then those that the main one leads to by name; then the main one alone."""
    texts = {
        PurePosixPath(path): text
        for path, text in source_texts(files, language).items()
        if PurePosixPath(path).is_relative_to(folder)
    }
    helpers = [path for path in texts if path.suffix in language.extensions and path != main]
    if language.links_sources:
        included = {
            PurePosixPath(name).name.lower()
            for text in texts.values()
            for name in re.findall(language.local_import, text)
        }
        helpers = [
            path
            for path in helpers
            if path.name.lower() not in included
            and not re.search(language.entry_point, texts[path])
        ]
    mentioned = _mentioned_from(main, texts)
    choices = [helpers, [path for path in helpers if path in mentioned], []]
    sets = (tuple(as_argument(path, folder) for path in (main, *others)) for others in choices)
    return tuple(dict.fromkeys(sets))


def as_argument(path: PurePosixPath, folder: PurePosixPath) -> str:
    """A name that starts with `-` or `@` would be read as an option."""
    relative = str(path.relative_to(folder))
    return relative if relative[0].isalnum() else f"./{relative}"


def _mentioned_from(main: PurePosixPath, texts: dict[PurePosixPath, str]) -> set[PurePosixPath]:
    nearest: dict[str, dict[str, PurePosixPath]] = {}
    for path in sorted(texts, key=lambda path: (path.parent != main.parent, len(path.parts))):
        nearest.setdefault(path.stem, {}).setdefault(path.suffix, path)
    found, waiting = {main}, [main]
    while waiting:
        for word in set(re.findall(r"\w+", texts[waiting.pop()])) & nearest.keys():
            new = set(nearest[word].values()) - found
            found |= new
            waiting += new
    return found
