"""The steps of `grader run`, from a class's files to its reports."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grader.assignments.registry import default_registry
from grader.course.digests import configured_assignments, listing_digest
from grader.course.files import CourseFiles
from grader.marking import continuity, key_checks
from grader.marking.class_list import NO_TIMES, open_cohort
from grader.marking.cohort import mark_cohort
from grader.marking.context import Context
from grader.marking.history import read_history, write_history
from grader.marking.inputs import Reading, take_inputs
from grader.marking.kept_submissions import keep_submissions
from grader.marking.staleness import review_decisions
from grader.model.results import Results
from grader.reports.console import ProgressDisplay, make_console, warn
from grader.reports.folder import prepare_folder, write_reports
from grader.reports.results_json import read_summary
from grader.runner.pool import Pool
from grader.runner.store import open_store
from grader.util.errors import SetupError, requiring_extra
from grader.util.files import shown_path

# `grader review` holds the folder's lock for a moment at a time.
_SECONDS_FOR_THE_LOCK = 3


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    submissions: Path
    out: Path
    assignment: str | None = None
    times: Path | None = None
    lms: str | None = None
    sandbox: str = "auto"
    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False
    replace: bool = False
    config_given: bool = False
    cases_given: bool = False
    """Whether the marker named these, and so chose any change in them."""


@dataclass(frozen=True)
class MarkedClass:
    results: Results
    earlier: Results | None
    """A summary of what the output folder held before."""
    kept: list[str]
    """The other assignments whose results it still holds."""

    @property
    def is_safe_to_import(self) -> bool:
        return not self.results.needs_a_person and NO_TIMES not in self.results.notices


def mark_class(files: CourseFiles, options: RunOptions) -> MarkedClass:
    out, root = options.out, options.submissions
    _require_apart_from_the_course(out, files)
    names = [*default_registry().named, *configured_assignments(files.config)]
    listing = listing_digest(root, out)
    reading = Reading(listing_digest=listing, assignment=options.assignment, lms=options.lms)
    inputs = take_inputs(files, names, root, reading, options.times, out)
    context = Context(files, options.sandbox, private=[root, out], jobs=options.jobs)
    context.course.require_assignment(options.assignment)
    context.require_cases()
    cohort = open_cohort(root, context, options.assignment, options.times, out, options.lms)
    inputs = {s.assignment: inputs[s.assignment] for s in cohort.submissions if s.assignment}
    course = context.ready_to_mark(context.course, inputs)
    key_notices = []
    for name in inputs:
        exercise, hooks = course.exercises[name], course.assignments[name].authoring
        key_checks.require_some_output(name, exercise)
        key_notices += key_checks.rejected_reference(name, exercise, hooks)
    sandbox = context.sandbox
    prepare_folder(out, cohort.submissions)

    with (
        _open_pool(context, options.scheduler) as pool,
        open_store(out, fresh=options.fresh, wait=_SECONDS_FOR_THE_LOCK) as store,
        sandbox.claim(store.owner),
    ):
        history, earlier = read_history(out), read_summary(out)
        if not options.replace:
            continuity.require_same_class(cohort.submissions, inputs, history, earlier, out)
            continuity.require_same_inputs(
                inputs,
                history,
                earlier,
                out,
                config_given=options.config_given,
                cases_given=options.cases_given,
            )
            continuity.require_earlier_decisions(course, inputs, history, earlier, out)
        with ProgressDisplay(make_console(stderr=True)) as progress:
            results = mark_cohort(
                cohort.submissions, course, pool, store, progress, fresh=options.fresh
            )
        lost = continuity.lost_results(inputs, history, earlier)
        results = replace(
            results,
            submissions=review_decisions(results.submissions, course, history, earlier),
            download=cohort.download,
            notices=(*cohort.notices, *key_notices, *lost),
        )
        keep_submissions(cohort.submissions, course, out)
        whole = write_reports(results, cohort.submissions, earlier, course, out)
        history.record(inputs)
        write_history(history, out)
    return MarkedClass(results, earlier, list(whole.other_downloads))


def _require_apart_from_the_course(out: Path, files: CourseFiles) -> None:
    for place in (files.cases, *files.decision_places):
        if out.resolve().is_relative_to(place.resolve()):
            raise SetupError(f"{shown_path(place)} is the course's. Choose another --out.")


@contextlib.contextmanager
def _open_pool(context: Context, scheduler: str | None) -> Iterator[Pool]:
    if not scheduler:
        yield context.pool
        return
    with requiring_extra("cluster"):
        from grader.runner.cluster.pool import ClusterPool, connect
    with contextlib.closing(connect(scheduler)) as client:
        context.announce("Cluster", scheduler)
        yield ClusterPool(client, context.sandbox, context.course.base_image, context.jobs, warn)
