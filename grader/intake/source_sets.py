"""Chooses what to give the compiler, when a submission also holds tests and old drafts."""

import re
from pathlib import PurePosixPath

from grader.intake.submission import Files, source_texts
from grader.languages.language import Language

_COMMENT = re.compile(r"(?s)//[^\n]*|/\*.*?(?:\*/|\Z)")


def source_sets(
    files: Files, language: Language, folder: PurePosixPath, main: PurePosixPath
) -> tuple[tuple[str, ...], ...]:
    """All the sources, those beside the main one, those that it leads to by name, and it alone."""
    texts = {
        PurePosixPath(path): text
        for path, text in source_texts(files, language).items()
        if PurePosixPath(path).is_relative_to(folder)
    }
    helpers = [path for path in texts if path.suffix in language.extensions and path != main]
    runnable = set()
    if language.links_sources:
        code = {path: _COMMENT.sub("", text) for path, text in texts.items()}
        imports = (
            name for text in code.values() for name in re.findall(language.local_import, text)
        )
        included = {PurePosixPath(name).name.lower() for name in imports}
        helpers = [path for path in helpers if path.name.lower() not in included]
        runnable = {path for path in helpers if re.search(language.entry_point, code[path])}
    beside = [path for path in helpers if path.parent == main.parent]
    mentioned = _mentioned_from(main, texts)
    choices = [
        [path for path in paths if path not in left_out]
        # A second entry point breaks the link, unless an #ifdef hides it.
        for left_out in (runnable, set())
        for paths in (helpers, beside, [path for path in helpers if path in mentioned])
    ]
    choices.append([])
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
