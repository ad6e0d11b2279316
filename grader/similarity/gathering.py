"""Collects the code to compare: the class's, past years', the reference's and the starter's."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from grader.course.course import Course
from grader.intake.cohort import read_cohort
from grader.intake.entries import OnDisk
from grader.intake.main_file import sources_in
from grader.intake.submission import InvalidSubmissionError, Submission
from grader.intake.unpacking import collect
from grader.intake.upload import Bundle
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import Language
from grader.lms.layout import find_uploads
from grader.similarity.documents import Work
from grader.util.errors import SetupError
from grader.util.text import decode, printable

_A_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d|\D?\d{3})")


def works_of(submissions: Iterable[Submission], assignment: str, prefix: str = "") -> list[Work]:
    return [
        Work(
            prefix + s.id,
            s.program.language.name,
            _distinct(s.program.sources),
            is_current=not prefix,
            name=s.name,
        )
        for s in submissions
        if s.program and s.assignment == assignment
    ]


def past_cohorts(
    folders: Sequence[Path], course: Course, assignment: str | None
) -> Iterator[tuple[str, list[Submission]]]:
    """Each with the prefix for its ids. A folder may hold one class, or a folder for each year."""
    for folder in folders:
        children = [p for p in sorted(folder.glob("[!.]*")) if p.is_dir() or p.suffix == ".zip"]
        is_by_year = children and all(
            _A_YEAR.search(path.name) or any((path / name).is_dir() for name in course.exercises)
            for path in children
        )
        for root in children if is_by_year else [folder]:
            uploads = find_uploads(root, course.main_names, assignment).uploads
            yield (
                f"past/{printable(root.resolve().name.removesuffix('.zip'))}/",
                read_cohort(uploads, course.reader, course.in_use),
            )


def reference_works(paths: Sequence[Path]) -> list[Work]:
    """The model answer as one work, if there is one."""
    works = [work for path in paths for work in _works_in(path, BUILTIN_LANGUAGES)]
    sources = {name: text for work in works for name, text in work.sources.items()}
    return [Work("reference/", works[0].language, sources, is_current=False)] if works else []


def starter_works(paths: Sequence[Path], course: Course) -> list[Work]:
    return [work for path in paths for work in _works_in(path, course.languages)]


def _works_in(path: Path, languages: Mapping[str, Language]) -> list[Work]:
    """A work for each source in a file, a folder or a zip."""
    try:
        contents = collect(Bundle.of([(path.name, OnDisk(path.resolve()))]), languages)
        if contents.error and contents.error.finding.code != "no-source":
            raise contents.error
    except (InvalidSubmissionError, OSError) as error:
        raise SetupError(f"The code in {path} can't be read. {error}") from error
    works = []
    for source in sources_in(contents.files, languages):
        name = str(source.path)
        works.append(Work("", source.language.name, {name: decode(contents.files[name])}))
    if not works:
        raise SetupError(f"There is no source file in {path}.")
    return works


def _distinct(sources: dict[str, str]) -> dict[str, str]:
    """Intake may have put a copy of a file under its right name."""
    return {path: text for text, path in {text: path for path, text in sources.items()}.items()}
