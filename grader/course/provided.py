"""Loads the files that a course provides for an assignment, and checks that they give nothing away.

intake/provided.py lays them over each program.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from grader.course.files import answer_files, case_files
from grader.intake.notebooks import is_notebook
from grader.intake.program import normalise_text
from grader.intake.provided import driver_in, words_in_provided_code
from grader.intake.submission import Files, Packaging
from grader.languages.language import Language
from grader.model.assignment import Assignment
from grader.model.schema import read_files
from grader.util.files import shown_path
from grader.util.text import listed


def with_provided(
    packaging: Packaging, places: Sequence[Path], assignment: Assignment, cases_path: Path
) -> Packaging:
    """Add the files in `places` to an assignment's packaging. Raise `ValueError` if they are wrong.

    The error's text continues a sentence that starts with "provided".
    """
    if not places:
        return packaging
    languages = packaging.languages
    provided: Files = {}
    secrets = [*assignment.reference, *assignment.private_files, cases_path]
    secrets += [*case_files(cases_path), *answer_files(cases_path).values()]
    for secret in map(Path.resolve, secrets):
        for place in places:
            if secret.is_relative_to(place):
                raise ValueError(f"holds {shown_path(secret)}, which students must not be given")
    for place in places:
        provided |= _read(place, languages)
    own_stems: list[str] = []
    for reference in assignment.reference:
        own_stems += _own_stems(reference, _read(reference, languages), provided, languages)

    packaging = replace(packaging, provided=provided)
    driven = {}
    for name, language in languages.items():
        if driver_in(provided, packaging.main_name, language):
            driven[name] = language
    if not driven:
        return packaging
    used = words_in_provided_code(packaging)
    own_names = tuple(dict.fromkeys(stem for stem in own_stems if stem in used))
    return replace(
        packaging,
        main_name=own_names[0] if own_names else packaging.main_name,
        languages=driven,
        driver_name=packaging.main_name,
        own_names=own_names,
        is_imported=True,
    )


def _read(place: Path, languages: Mapping[str, Language]) -> Files:
    """Read a file or a folder, with its sources converted as a student's would be."""
    files = read_files(place)
    for language in languages.values():
        normalise_text(files, language)
    return files


def _own_stems(
    reference: Path, files: Files, provided: Files, languages: Mapping[str, Language]
) -> list[str]:
    """Return the names of the sources that a reference adds to the provided ones."""
    shared = sorted(files.keys() & provided.keys())
    if differing := [path for path in shared if files[path].split() != provided[path].split()]:
        raise ValueError(
            f"has {listed(differing)}, which would replace a different file of the reference "
            f"{shown_path(reference)}. If that is the starter for students to fill in, take it out"
        )
    endings = tuple(ending for language in languages.values() for ending in language.extensions)
    sources = [path for path in files if path.lower().endswith(endings) or is_notebook(path)]
    if sources and all(files[path] in provided.values() for path in sources):
        raise ValueError(f"holds the whole of {shown_path(reference)}, and students can read it")
    return [PurePosixPath(path).stem for path in sources if path not in provided]
