"""The steps of `grader similarity`, from a class's files to its ranked pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.intake.submission import Submission
from grader.marking.class_list import open_cohort
from grader.marking.context import Context
from grader.model.results import SubmissionResult
from grader.reports import results_json
from grader.reports.console import say, warn
from grader.similarity import gathering
from grader.similarity.pairs import Pair, find_pairs
from grader.util.text import listed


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

    past = list(gathering.past_cohorts(options.past, course, options.assignment))
    for prefix, old in past:
        say(f"{prefix}  {sum(bool(s.program) for s in old)} of {len(old)} submissions read")
    starters = gathering.starter_works(options.starter, course)
    pairs = []
    for name, assignment in course.assignments.items():
        if works := gathering.works_of(submissions, name):
            for prefix, old in past:
                works += gathering.works_of(old, name, prefix)
            works += gathering.reference_works(assignment.reference)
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
