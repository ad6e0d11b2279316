"""Decides which of a submission's files is its main program."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.intake.submission import Files, InvalidSubmissionError
from grader.languages.language import Language
from grader.text import decode, listed


@dataclass(frozen=True)
class Source:
    path: PurePosixPath
    language: Language


def sources_in(files: Iterable[str], languages: Mapping[str, Language]) -> list[Source]:
    by_extension = {
        extension: language for language in languages.values() for extension in language.extensions
    }
    paths = sorted(map(PurePosixPath, files), key=lambda path: (len(path.parts), path))
    return [
        Source(path, by_extension[path.suffix.lower()])
        for path in paths
        if path.suffix.lower() in by_extension
    ]


def named(sources: list[Source], main_name: str) -> list[Source]:
    """The sources that have the main program's name, in any letter case."""
    return [source for source in sources if source.path.stem.lower() == main_name.lower()]


def choose_main(
    files: Files, languages: Mapping[str, Language], main_name: str
) -> tuple[Source, list[Source]]:
    """The main program, and the others of that name that it outranks."""
    sources = sources_in(files, languages)
    if not sources:
        raise no_source(files, languages)
    if rivals := named(sources, main_name):
        main = _outranking(rivals, files, main_name)
        return main, [rival for rival in rivals if not _same(rival, main, files)]
    rivals = sources if len(sources) == 1 else _runnable(sources, files)
    if not rivals:
        names = listed([str(source.path) for source in sources])
        message = f"None of {names} is called {main_name} or looks like a main program."
        raise InvalidSubmissionError("no-main-program", message)
    if not all(_same(rival, rivals[0], files) for rival in rivals):
        raise _rivalry(rivals, main_name)
    return rivals[0], []


def no_source(files: Files, languages: Mapping[str, Language]) -> InvalidSubmissionError:
    endings = ", ".join(end for language in languages.values() for end in language.extensions)
    holds = f"only {listed(sorted(files))}" if files else "no files"
    message = f"There is no source file ({endings}): it holds {holds}."
    return InvalidSubmissionError("no-source", message)


def _outranking(rivals: list[Source], files: Files, main_name: str) -> Source:
    """The one that the handout's command would run, from the folder that holds all the others."""
    top = rivals[0].path.parent
    if all(rival.path.is_relative_to(top) for rival in rivals):
        rivals = [rival for rival in rivals if rival.path.parent == top]
        rivals = [rival for rival in rivals if rival.path.stem == main_name] or rivals
    if not all(_same(rival, rivals[0], files) for rival in rivals):
        raise _rivalry(rivals, main_name)
    return rivals[0]


def _runnable(sources: list[Source], files: Files) -> list[Source]:
    """Those with an entry point. Where a language has none, those that no other source names."""
    texts = {source.path: decode(files[str(source.path)]) for source in sources}
    mentioned = {
        word for path, text in texts.items() for word in set(re.findall(r"\w+", text)) - {path.stem}
    }
    return [
        source
        for source in sources
        if re.search(source.language.entry_point, texts[source.path])
        and (source.language.entry_point or source.path.stem not in mentioned)
    ]


def _same(one: Source, other: Source, files: Files) -> bool:
    """Whether two programs are copies, with the same files beside them."""
    return one == other or (
        files[str(one.path)] == files[str(other.path)]
        and _siblings(one, files) == _siblings(other, files)
    )


def _siblings(source: Source, files: Files) -> set[bytes]:
    folder = str(source.path).removesuffix(source.path.name)
    endings = source.language.extensions + source.language.header_extensions
    return {
        contents
        for path, contents in files.items()
        if path.endswith(endings) and path.startswith(folder) and "/" not in path[len(folder) :]
    }


def _rivalry(rivals: list[Source], main_name: str) -> InvalidSubmissionError:
    names = listed([str(rival.path) for rival in rivals])
    message = f"Each of these could be the main program: {names}. Hand in one, called {main_name}."
    return InvalidSubmissionError("rival-programs", message)
