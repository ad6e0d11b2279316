"""The steps of `grader similarity`, from a class's files to its ranked pairs."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.course import Course
from grader.intake.cohort import read_cohort
from grader.intake.main_file import sources_in
from grader.intake.submission import InvalidSubmissionError, Submission
from grader.intake.unpacking import collect
from grader.intake.upload import Bundle, OnDisk
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import Language
from grader.lms.layout import find_uploads
from grader.marking.class_list import open_cohort
from grader.marking.context import Context
from grader.model.results import SubmissionResult
from grader.reports import results_json
from grader.reports.console import say, warn
from grader.reports.html.pages import templates
from grader.reports.marks_csv import as_text
from grader.reports.own_files import OwnFiles
from grader.similarity.documents import Work
from grader.similarity.pairs import Pair, find_pairs
from grader.util.errors import SetupError
from grader.util.text import decode, listed, printable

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


@dataclass(frozen=True, kw_only=True)
class SimilarityOptions:
    submissions: Path
    out: Path
    assignment: str | None = None
    lms: str | None = None
    past: Sequence[Path] = ()
    starter: Sequence[Path] = ()
    results_folder: Path | None = None


def compare_class(context: Context, options: SimilarityOptions) -> list[Pair]:
    course = context.course
    cohort = open_cohort(
        options.submissions, context, options.assignment, None, options.out, options.lms
    )
    submissions = cohort.submissions
    if skipped := [submission.id for submission in submissions if not submission.program]:
        warn(f"These have no program to compare: {listed(skipped, most=20)}.")
    folder = options.results_folder or _usual_results_folder(options.out)
    context.announce(
        "Answers", str(folder or "not compared, until `grader run` has written results")
    )
    results = _current_results(folder, submissions) if folder else []

    past = list(past_cohorts(options.past, course, options.assignment))
    for prefix, old in past:
        say(f"{prefix}  {sum(bool(s.program) for s in old)} of {len(old)} submissions read")
    starters = starter_works(options.starter, course)
    pairs = []
    for name, assignment in course.assignments.items():
        if works := works_of(submissions, name):
            for prefix, old in past:
                works += works_of(old, name, prefix)
            works += reference_works(assignment.reference)
            own_results = [result for result in results if result.assignment == name]
            pairs += find_pairs(name, works, starters, own_results, warn)
    return pairs


def _usual_results_folder(out: Path) -> Path | None:
    for folder in (out, Path("results")):
        if (folder / results_json.FILE_NAME).exists():
            return folder
    return None


def _current_results(folder: Path, submissions: list[Submission]) -> list[SubmissionResult]:
    """The stored results of those submissions that have not changed since."""
    versions = {submission.owner: submission.version for submission in submissions}
    stored = [r for r in results_json.read_results(folder).submissions if r.owner in versions]
    if stale := [result.id for result in stored if result.version != versions[result.owner]]:
        warn(f"These have changed, so their answers are left out: {listed(stale)}.")
    return [result for result in stored if result.version == versions[result.owner]]


CSV_NAME, PAGE_NAME = "similarity.csv", "similarity.html"

_MAX_SHOWN = 50


def write_similarity(pairs: Sequence[Pair], folder: Path) -> None:
    files = OwnFiles(folder)
    files.require_replaceable(folder / PAGE_NAME)
    ranked = sorted(pairs, key=lambda pair: (-round(pair.score, 6), -len(pair.answers), pair.ids))
    text = io.StringIO()
    text.write("first,second,assignment,score,shared_code,shared_wrong_answers\r\n")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for pair in ranked:
        numbers = [round(pair.score, 3), round(pair.code, 3), len(pair.answers)]
        writer.writerow([*map(as_text, pair.ids), pair.assignment, *numbers])
    files.save(folder / CSV_NAME, text.getvalue().encode())

    template = templates().get_template("similarity.html")
    page = template.render(pairs=ranked[:_MAX_SHOWN], total=len(ranked))
    files.save(folder / PAGE_NAME, page.encode())
