"""Marks one submission inside Gradescope. The platform's `run_autograder` script starts this."""

import json
import sys
import time
from pathlib import Path

from grader.bundles.gradescope.budget import MIN_PROGRAM_MB, Budget, within_cgroup
from grader.bundles.gradescope.driver import BudgetDriver
from grader.bundles.gradescope.installing import ready_language
from grader.bundles.gradescope.report import results_for
from grader.course.course import Course
from grader.intake.cohort import read_one
from grader.model.results import Status, SubmissionResult
from grader.reports.attention import concerns
from grader.reports.console import make_console
from grader.reports.explanation import print_submission
from grader.runner.pool import LocalPool
from grader.sandbox.other_user import OtherUserSandbox
from grader.sandbox.supervised import Allowance
from grader.scoring.submissions import score_unrun
from grader.util.errors import GraderError
from grader.util.files import save

_SHARE_BEFORE_WRITING = 0.95
_SHARE_FOR_INSTALLING = 0.25


def main(course: Course, hidden_visibility: str, minutes: str, memory_mb: str) -> int:
    folder, results_file = map(Path, sys.argv[1:])
    try:
        result = _mark(folder, course, within_cgroup(Budget(float(minutes), int(memory_mb))))
        if result.status is Status.ERROR:
            raise GraderError(concerns(result)[0].message)
    except GraderError as error:
        # With no results the platform reports a failed autograder. Any score would be a wrong one.
        print(error, file=sys.stderr)
        return 1
    save(results_file, json.dumps(results_for(result, hidden_visibility), indent=1).encode())
    # Only staff can see this.
    print_submission(make_console(), result)
    return 0


def _mark(folder: Path, course: Course, budget: Budget) -> SubmissionResult:
    started = time.monotonic()
    submission = read_one(folder, course.reader, None, course.in_use)
    allowance = Allowance(budget.memory_mb, started + budget.seconds_for_cases)
    pool = LocalPool(OtherUserSandbox(allowance), slots=1)
    if not (runnable := course.runnable(submission)):
        return score_unrun(submission, None, course)
    allowance.memory_mb = max(MIN_PROGRAM_MB, budget.program_mb(runnable.exercise))
    ready_language(runnable.program.language, pool, _SHARE_FOR_INSTALLING * 60 * budget.minutes)
    last_moment = started + _SHARE_BEFORE_WRITING * 60 * budget.minutes
    return BudgetDriver(runnable, pool, allowance, last_moment).mark()
