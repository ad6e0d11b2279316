"""Decides which of a submission's files is its main program."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.intake.submission import RIVAL_PROGRAMS, Files, InvalidSubmissionError, NeedsMarkerError
from grader.languages.language import Language
from grader.util.errors import SetupError
from grader.util.text import decode, listed, squashed

_DRAFT_ENDING = re.compile(r"(?:v?\d|\(\d+\)|copy|final|fixed|new|old)+")
_SAY_WHAT_TO_RUN = "Say which file to run with recipe: {main: …}"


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
    """The sources that have the main program's name, in any letter case and spacing."""
    return [source for source in sources if squashed(source.path.stem) == squashed(main_name)]


def paths_called(name: str, paths: Collection[str]) -> list[str]:
    """The paths that a marker may mean by `name`, whose folders can be left out."""
    if name in paths:
        return [name]
    return [path for path in paths if path.endswith(f"/{name}")]


def stated_main(files: Files, languages: Mapping[str, Language], stated: str) -> Source:
    """The source that a recipe names."""
    sources = {str(source.path): source for source in sources_in(files, languages)}
    found = paths_called(stated, sources)
    if len(found) != 1:
        names = listed(found or list(sources), most=10)
        raise SetupError(f"A recipe's main file is {stated}, but it must be one of: {names}.")
    return sources[found[0]]


def choose_main(
    files: Files, languages: Mapping[str, Language], main_name: str
) -> tuple[Source, list[Source]]:
    """The main program, and the others of that name that it outranks."""
    sources = sources_in(files, languages)
    if not sources:
        raise no_source(files, languages)
    names = listed([str(source.path) for source in sources])
    if not (sources := [source for source in sources if files[str(source.path)].strip()]):
        raise InvalidSubmissionError("no-source", f"There is no code in {names}.")
    if rivals := named(sources, main_name):
        main = _outranking(rivals, files, main_name)
        drafts = [s for s in sources if _is_a_draft(squashed(s.path.stem), squashed(main_name))]
        others = [rival for rival in rivals + drafts if not _same(rival, main, files)]
        return _launcher(main, sources, files) or main, others
    rivals = sources if len(sources) == 1 else _runnable(sources, files)
    if not rivals:
        message = f"None of {names} is called {main_name} or looks like a main program."
        raise NeedsMarkerError("no-main-program", message, _SAY_WHAT_TO_RUN)
    if not all(_same(rival, rivals[0], files) for rival in rivals):
        raise rivalry([str(rival.path) for rival in rivals], main_name)
    return rivals[0], []


def no_source(paths: Collection[str], languages: Mapping[str, Language]) -> InvalidSubmissionError:
    endings = ", ".join(end for language in languages.values() for end in language.extensions)
    holds = f"only {listed(sorted(paths))}" if paths else "no files"
    message = f"There is no source file ({endings}): it holds {holds}."
    return InvalidSubmissionError("no-source", message)


def _is_a_draft(stem: str, main_stem: str) -> bool:
    return stem.startswith(main_stem) and bool(_DRAFT_ENDING.fullmatch(stem, len(main_stem)))


def _outranking(rivals: list[Source], files: Files, main_name: str) -> Source:
    """The one that the handout's command would run, from the folder that holds all the others."""
    top = rivals[0].path.parent
    if all(rival.path.is_relative_to(top) for rival in rivals):
        rivals = [rival for rival in rivals if rival.path.parent == top]
        rivals = [rival for rival in rivals if rival.path.stem == main_name] or rivals
    if not all(_same(rival, rivals[0], files) for rival in rivals):
        raise rivalry([str(rival.path) for rival in rivals], main_name)
    return rivals[0]


def _launcher(named_source: Source, sources: list[Source], files: Files) -> Source | None:
    """Where the rightly named source can't be run, the one beside it that can and that uses it."""
    path, language = named_source.path, named_source.language
    beside = [s for s in sources if (s.language, s.path.parent) == (language, path.parent)]
    runnable = _runnable(beside, files)
    if len(runnable) != 1 or runnable[0] == named_source:
        return None
    other = runnable[0].path
    uses = path.stem in decode(files[str(other)])
    is_used = other.stem in re.findall(r"\w+", decode(files[str(path)]))
    return runnable[0] if language.entry_point and uses and not is_used else None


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


def rivalry(paths: list[str], main_name: str) -> NeedsMarkerError:
    names = listed(paths)
    message = f"Each of these could be the main program: {names}. Hand in one, called {main_name}."
    return NeedsMarkerError(RIVAL_PROGRAMS, message, _SAY_WHAT_TO_RUN)
