"""Lists the files of a submission that could be its main program, other than the one that is.

A file's name only decides how soon it is tried. Running the programs shows which is the work.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.intake.main_file import (
    Source,
    competing_languages,
    could_be_main,
    in_other_languages,
    main_from_recipe,
    without_copies,
)
from grader.intake.own_work import choose_own_main, other_versions, own_files
from grader.intake.submission import (
    UNOPENED_ARCHIVE,
    Files,
    InvalidSubmissionError,
    Packaging,
    PackagingIssue,
    Submission,
)
from grader.languages.language import Language
from grader.util.text import squashed

_SOURCE_ENDING = re.compile(
    r"(?i)\.(py|java|c|cc|cpp|m|js|ts|go|rs|cs|rb|kt|lua|pl|php|swift|scala|hs|ml|rkt|pas|r|jl)"
)


@dataclass(frozen=True)
class Rivals:
    """The main file that is marked, and the other files that the student may have meant."""

    marked: str
    """The path of the main file that is marked."""
    runnable: tuple[str, ...] = ()
    """The other sources and notebooks that could be the main file, the likeliest first."""
    unusable: tuple[str, ...] = ()
    """Archives, and sources in a language that the course lacks, that may hold the work."""


def rivals_of(submission: Submission, packaging: Packaging, chosen: str | None) -> Rivals:
    """Return the rivals of a submission's program. `chosen` is the main file in its recipe."""
    languages, main_name = packaging.languages_of_work, packaging.main_name
    files = own_files(submission.handed_in, packaging)
    usual = None
    with suppress(InvalidSubmissionError):
        usual, _ = choose_own_main(files, packaging)
    if chosen and (main := main_from_recipe(files, languages, chosen)):
        # The marker has seen the others. But a recipe also holds for later attempts, in which the
        # student may have moved their work to where it belongs.
        return Rivals(str(main.path), (str(usual.path),) if usual and usual != main else ())
    if not usual:
        # Only a repair has made a program of these files.
        return Rivals(main_name)

    languages = competing_languages(files, languages)
    if packaging.is_imported:
        candidates = other_versions(files, usual, packaging)
    else:
        candidates = could_be_main(files, languages, usual)
    others = without_copies(candidates, usual, files)
    own_words = _words_in(usual, files)

    def likelihood(source: Source) -> tuple[bool, float]:
        words = _words_in(source, files)
        has_the_name = squashed(main_name) in squashed(source.path.stem)
        return has_the_name, len(words & own_words) / max(1, len(words | own_words))

    unusable = []
    for finding in submission.findings:
        if finding.code in (PackagingIssue.OTHER_PROGRAM, UNOPENED_ARCHIVE) and finding.subject:
            unusable.append(finding.subject)
    foreign = set(in_other_languages(files, languages))
    for path in map(PurePosixPath, sorted(files)):
        has_the_name = str(path) in foreign and squashed(path.stem) == squashed(main_name)
        if has_the_name or (
            path.parent == usual.path.parent and _is_code(path, foreign, languages)
        ):
            unusable.append(str(path))
    paths = [str(source.path) for source in sorted(others, key=likelihood, reverse=True)]
    return Rivals(str(usual.path), tuple(paths), tuple(dict.fromkeys(unusable)))


def _is_code(path: PurePosixPath, foreign: set[str], languages: Mapping[str, Language]) -> bool:
    """Return True for a source in a well-known language that we lack, or one saved as text."""
    if path.suffix.lower() == ".txt":
        return any(language.code_among([path.stem]) for language in languages.values())
    return str(path) in foreign and bool(_SOURCE_ENDING.fullmatch(path.suffix))


def _words_in(source: Source, files: Files) -> set[bytes]:
    return set(re.findall(rb"\w+", files[str(source.path)]))
