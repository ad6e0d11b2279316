"""Loads the files that a course provides for an assignment, and checks that they give nothing away.

intake/provided.py lays them over each program.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from grader.course.files import answer_files, case_files
from grader.intake.notebooks import is_notebook
from grader.intake.program import normalise_text
from grader.intake.provided import driver_in, words_in_provided_code
from grader.intake.submission import Files, Packaging, source_texts
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import Language
from grader.model.assignment import Assignment
from grader.model.schema import read_files, require_nothing_private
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
        files = _read(place, languages)
        require_nothing_private(place, files)
        provided |= files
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
    if not assignment.reference:
        own_stems = _lone_import(replace(packaging, languages=driven))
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
    endings: tuple[str, ...] = ()
    for language in languages.values():
        endings += language.extensions + language.header_extensions
    sources = [path for path in files if path.lower().endswith(endings) or is_notebook(path)]
    if sources and all(files[path] in provided.values() for path in sources):
        raise ValueError(
            f"holds the whole of your solution, {shown_path(reference)}, and students can read "
            "provided files"
        )
    own = [PurePosixPath(path) for path in sources if path not in provided]
    return [path.parent.name if path.stem == "__init__" else path.stem for path in own]


def _lone_import(packaging: Packaging) -> list[str]:
    """Return the one module that the provided code imports and lacks, if there is just one."""
    wanted: set[str] = set()
    for language in packaging.languages.values():
        usual = BUILTIN_LANGUAGES.get(language.name, language)
        # With libraries of the course's own, the module that is lacking may be one of those.
        if language.image or language.packages != usual.packages:
            return []
        code = "\n".join(source_texts(packaging.provided, language).values())
        for names in re.findall(language.local_import or "(?!)", code):
            wanted.update(PurePosixPath(name.strip()).stem for name in names.split(","))
    for path in map(PurePosixPath, packaging.provided):
        wanted -= {path.stem, *path.parts}
    wanted -= sys.stdlib_module_names
    return list(wanted) if len(wanted) == 1 else []
