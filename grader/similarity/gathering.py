"""Collects the code to compare: the class's, past years', the reference's and the starter's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.course.course import Course
from grader.intake.cohort import read_cohort
from grader.intake.entries import OnDisk
from grader.intake.main_file import sources_in
from grader.intake.submission import InvalidSubmissionError, Submission
from grader.intake.unpacking import collect
from grader.intake.upload import Bundle
from grader.lms.layout import find_uploads
from grader.similarity.documents import Work
from grader.util.errors import SetupError
from grader.util.installation import REFERENCE
from grader.util.text import decode, printable

_A_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d|\D?\d{3})")


def works_of(submissions: Iterable[Submission], assignment: str, prefix: str = "") -> list[Work]:
    return [
        Work(
            prefix + s.id,
            s.program.language.name,
            _distinct(s.program.sources),
            is_current=not prefix,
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
            uploads = find_uploads(root, course.exercises, assignment).uploads
            yield (
                f"past/{printable(root.resolve().name.removesuffix('.zip'))}/",
                read_cohort(uploads, course.reader, course.in_use),
            )


def reference_work(assignment: str) -> Work:
    names = ("search.py", f"{assignment.replace('-', '_')}.py")
    paths = (REFERENCE / name for name in names)
    sources = {path.name: path.read_text("utf-8") for path in paths if path.exists()}
    return Work("reference/", "python", sources, is_current=False)


def starter_works(paths: Sequence[Path], course: Course) -> list[Work]:
    works = []
    for path in paths:
        try:
            bundle = Bundle.of([(path.name, OnDisk(path.resolve()))])
            contents = collect(bundle, course.languages)
            if contents.error and contents.error.finding.code != "no-source":
                raise contents.error
        except (InvalidSubmissionError, OSError) as error:
            raise SetupError(f"The starter code in {path} can't be read. {error}") from error
        files = contents.files
        if not (sources := sources_in(files, course.languages)):
            raise SetupError(f"There is no source file in {path}.")
        works += [Work("", s.language.name, {"": decode(files[str(s.path)])}) for s in sources]
    return works


def _distinct(sources: dict[str, str]) -> dict[str, str]:
    """Intake may have put a copy of a file under its right name."""
    return {path: text for text, path in {text: path for path, text in sources.items()}.items()}
