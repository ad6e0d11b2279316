"""Carries out `grader similarity`: collects the programs, compares them, and writes the results."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.course.course import Course
from grader.intake.cohort import read_cohort
from grader.intake.main_file import sources_and_notebooks, sources_in
from grader.intake.notebooks import is_notebook, join_cells, read_code_cells
from grader.intake.submission import InvalidSubmissionError, NeedsMarkerError, Packaging, Submission
from grader.intake.unpacking import collect
from grader.intake.upload import Bundle, OnDisk
from grader.languages.language import Language
from grader.languages.tokens import lexer_for
from grader.lms.layout import find_uploads
from grader.lms.names import filed_by_id
from grader.marking.class_list import read_class
from grader.marking.context import Context
from grader.model.results import SubmissionResult
from grader.record.attempts import counted_attempt
from grader.record.folder import read_results
from grader.reports import results_json
from grader.reports.console import say, warn
from grader.reports.marks_csv import as_text
from grader.reports.own_files import OwnFiles
from grader.reports.pages import templates
from grader.similarity.pairs import Group, Pair, find_pairs, groups_of
from grader.similarity.works import Work
from grader.util.errors import SetupError
from grader.util.text import counted, decode, listed, printable

CSV_NAME, PAGE_NAME = "similarity.csv", "similarity.html"

# The page names every group, but shows the code of only so many pairs. The CSV file has them all.
_MAX_PAIRS_SHOWN = 50
_MAX_PAIRS_SHOWN_IN_A_GROUP = 10
_MAX_GROUPS_PRINTED = 20
# A year in a folder's name, but not the start of a longer number such as 2021-1234.
_A_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d|\D?\d{3})")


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
    """Return the suspect pairs in every assignment, unsorted."""
    found = read_class(
        options.submissions, context, options.assignment, None, options.out, options.lms
    )
    course = replace(context.course, overrides=filed_by_id(context.course.overrides, found.names))
    reader, submissions = course.reader, []
    matchings = {name: found.matching(name) for name in found.assignments}
    for (name, id), attempts in found.attempts.items():
        if submission := counted_attempt(attempts, course, reader):
            real_name = matchings[name].name_of(id) if name else None
            submissions.append(replace(submission, name=real_name or submission.name))
    if skipped := [submission.id for submission in submissions if not submission.program]:
        warn(f"These have no program to compare: {listed(skipped, most=20)}.")
    folder = options.results_folder or _usual_results_folder(options.out)
    context.announce(
        "Answers", str(folder or "not compared, until `grader run` has written results")
    )
    results = _current_results(folder, submissions) if folder else []

    past = list(_past_cohorts(options.past, course, options.assignment))
    for prefix, old in past:
        say(f"{prefix}  {sum(bool(s.program) for s in old)} of {len(old)} submissions read")
    starters = _starter_works(options.starter, course)
    pairs = []
    for name, assignment in course.assignments.items():
        if works := _works_of(submissions, name):
            for prefix, old in past:
                works += _works_of(old, name, prefix)
            works += _reference_works(assignment.reference, course)
            own_results = [result for result in results if result.assignment == name]
            given = starters + _provided_works(course.exercises[name].packaging)
            pairs += find_pairs(name, works, given, own_results, warn)
    return pairs


def write_similarity(pairs: Sequence[Pair], folder: Path) -> None:
    """Group the pairs, write them as a CSV file and a web page, and print the groups."""
    files = OwnFiles(folder)
    files.require_replaceable(folder / PAGE_NAME)
    groups = groups_of(pairs)
    files.save(folder / CSV_NAME, _csv_of(groups).encode())
    files.save(folder / PAGE_NAME, _page_of(groups).encode())

    for number, group in enumerate(groups[:_MAX_GROUPS_PRINTED], 1):
        ids = listed([work.id for work in group.works], most=10)
        say(f"Group {number} ({group.assignment}, {len(group.works)} programs): {ids}")
    if more := len(groups[_MAX_GROUPS_PRINTED:]):
        say(f"The page has {counted(more, 'more group')}.")


def _csv_of(groups: Sequence[Group]) -> str:
    numbered = [(pair, number) for number, group in enumerate(groups, 1) for pair in group.pairs]
    text = io.StringIO()
    text.write("first,second,assignment,score,shared_code,shared_wrong_answers,group\r\n")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for pair, number in sorted(numbered, key=lambda row: row[0].rank):
        numbers = [round(pair.score, 3), round(pair.code, 3), len(pair.answers), number]
        writer.writerow([*map(as_text, pair.ids), pair.assignment, *numbers])
    return text.getvalue()


def _page_of(groups: Sequence[Group]) -> str:
    sections = []
    room = _MAX_PAIRS_SHOWN
    for position, group in enumerate(groups):
        # Keep room for one pair from each later group, so that big rings don't crowd them out.
        spare = room - (len(groups) - position - 1)
        shown = group.links[: min(room, max(1, spare), _MAX_PAIRS_SHOWN_IN_A_GROUP)]
        room -= len(shown)
        sections.append((group, shown))
    return templates().get_template("similarity.html").render(sections=sections)


# Collecting the programs


def _works_of(submissions: Iterable[Submission], assignment: str, prefix: str = "") -> list[Work]:
    """Return the programs for one assignment. Only a past class has a `prefix` for its ids."""
    works = []
    for submission in submissions:
        program = submission.program
        if program and submission.assignment == assignment:
            work = Work(
                prefix + submission.id,
                _lexer_name(program.language),
                _without_copies(program.sources),
                is_current=not prefix,
                name=submission.name,
            )
            works.append(work)
    return works


def _without_copies(sources: dict[str, str]) -> dict[str, str]:
    """Keep one file for each text, since intake may have copied a file to its proper name."""
    last_path_by_text = {text: path for path, text in sources.items()}
    return {path: text for text, path in last_path_by_text.items()}


def _past_cohorts(
    folders: Sequence[Path], course: Course, assignment: str | None
) -> Iterator[tuple[str, list[Submission]]]:
    """Read each past class, and yield the prefix for its ids together with its submissions."""
    for folder in folders:
        for root in _class_folders(folder, course):
            uploads = find_uploads(root, course.main_names, assignment).uploads
            name = printable(root.resolve().name.removesuffix(".zip"))
            yield f"past/{name}/", read_cohort(uploads, course.reader, course.in_use)


def _class_folders(folder: Path, course: Course) -> list[Path]:
    """Return the folder itself if it holds one class, or its children if each holds a year's."""
    visible = sorted(folder.glob("[!.]*"))
    children = [path for path in visible if path.is_dir() or path.suffix == ".zip"]
    for path in children:
        if _A_YEAR.search(path.name):
            continue
        if not any((path / name).is_dir() for name in course.exercises):
            return [folder]
    return children or [folder]


def _reference_works(paths: Sequence[Path], course: Course) -> list[Work]:
    """Return the reference's files joined into one work, or nothing if there is no reference."""
    works = []
    for path in paths:
        works += _works_in(path, {**course.languages, **course.accepted_languages})
    if not works:
        return []
    sources: dict[str, str] = {}
    for work in works:
        sources.update(work.sources)
    return [Work("reference/", works[0].language, sources, is_current=False)]


def _starter_works(paths: Sequence[Path], course: Course) -> list[Work]:
    """Return a work for each file of the code that students were given to start from."""
    works = []
    for path in paths:
        works += _works_in(path, course.languages)
    return works


def _works_in(path: Path, languages: Mapping[str, Language]) -> list[Work]:
    """Return a work for each source file at this path, which is a file, a folder or a zip."""
    try:
        contents = collect(Bundle.of([(path.name, OnDisk(path.resolve()))]), languages)
        if contents.error and contents.error.finding.code != "no-source":
            raise contents.error
    except (InvalidSubmissionError, OSError) as error:
        raise SetupError(f"The code in {path} can't be read. {error}") from error
    if not (works := _works_among(contents.files, languages)):
        raise SetupError(f"There is no source file in {path}.")
    return works


def _provided_works(packaging: Packaging) -> list[Work]:
    """Return a work for each provided source, since many students hand those in too."""
    return _works_among(packaging.provided, packaging.languages)


def _works_among(files: Mapping[str, bytes], languages: Mapping[str, Language]) -> list[Work]:
    works = []
    for source in sources_and_notebooks(files, languages):
        name = str(source.path)
        if is_notebook(name):
            works += _works_in_notebook(name, files[name], languages)
        else:
            works.append(Work("", _lexer_name(source.language), {name: decode(files[name])}))
    return works


def _works_in_notebook(name: str, contents: bytes, languages: Mapping[str, Language]) -> list[Work]:
    """Return a work for a notebook's code cells, and one for each source file that it writes."""
    try:
        script = join_cells(read_code_cells(contents, name))
    except NeedsMarkerError as error:
        warn(f"{error.finding.message} It was left out.")
        return []
    works = [Work("", _lexer_name(languages["python"]), {name: script.text})]
    for source in sources_in(script.written_files, languages):
        path = str(source.path)
        # `%%writefile ./a.py` is recorded under the name as it was written.
        texts = [text for own, text in script.written_files.items() if Path(own) == Path(path)]
        works.append(Work("", _lexer_name(source.language), {path: "\n".join(texts)}))
    return works


# Finding the stored answers


def _usual_results_folder(out: Path) -> Path | None:
    """Return the first of `out` and `results/` that holds the results of `grader run`."""
    for folder in (out, Path("results")):
        if (folder / results_json.FILE_NAME).exists():
            return folder
    return None


def _current_results(folder: Path, submissions: list[Submission]) -> list[SubmissionResult]:
    """Return the stored results of the submissions that have not changed since they were marked."""
    versions = {submission.owner: submission.version for submission in submissions}
    current, stale = [], []
    for result in read_results(folder).submissions:
        if result.owner not in versions:
            continue
        if result.version == versions[result.owner]:
            current.append(result)
        else:
            stale.append(result.id)
    if stale:
        warn(f"These have changed, so their answers are left out: {listed(stale)}.")
    return current


def _lexer_name(language: Language) -> str:
    """Return Pygments' name for a language, since a course may call its own whatever it likes."""
    return str(lexer_for(language).aliases[0])
