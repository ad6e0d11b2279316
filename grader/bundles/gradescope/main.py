"""What `run_autograder` runs."""

import json
import sys
import time
from pathlib import Path

from grader.bundles.gradescope.budget import MIN_PROGRAM_MB, Budget, within_cgroup
from grader.bundles.gradescope.report import results_for
from grader.bundles.gradescope.runner import Runner
from grader.course.course import Course
from grader.intake.cohort import read_one
from grader.intake.submission import Submission
from grader.marking.probe import with_probes
from grader.marking.single import mark_one
from grader.model.recipe import Discovery
from grader.model.results import Status, SubmissionResult
from grader.reports.attention import concerns
from grader.reports.console import ProgressDisplay, make_console
from grader.reports.explanation import print_submission
from grader.runner.pool import LocalPool
from grader.runner.trials import OutOfTimeError, search_for_recipe
from grader.sandbox.other_user import OtherUserSandbox
from grader.sandbox.supervised import Allowance
from grader.util.errors import GraderError
from grader.util.files import save

_SHARE_BEFORE_WRITING = 0.95
_SHARE_FOR_A_RECIPE = 0.4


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
    sandbox = OtherUserSandbox(allowance)
    pool = LocalPool(sandbox, slots=1)
    progress = ProgressDisplay(make_console())
    if not submission.program:
        return mark_one(submission, course, pool, progress)

    exercise = course.exercise_for(submission)
    allowance.memory_mb = max(MIN_PROGRAM_MB, budget.program_mb(exercise))
    pool.toolchain(submission.program.language, progress, None)
    deadline = allowance.deadline
    runner = Runner(submission, course, sandbox, allowance)
    runner.run()
    if runner.contract_check.needs_a_recipe:
        now = time.monotonic()
        allowance.deadline = now + _SHARE_FOR_A_RECIPE * (deadline - now)
        course = course.with_discoveries({submission.owner: _search(submission, course, sandbox)})
        allowance.deadline = deadline
        runner = Runner(submission, course, sandbox, allowance)
        if course.exercise_for(submission).runs:
            runner.run()
    # Scoring may run a program of ours, to see that the language works. It gets most of the rest.
    allowance.deadline = started + _SHARE_BEFORE_WRITING * 60 * budget.minutes
    return with_probes([submission], [runner.result()], course, pool)[0]


def _search(submission: Submission, course: Course, sandbox: OtherUserSandbox) -> Discovery:
    assert submission.program
    try:
        exercise = course.exercise_for(submission)
        return search_for_recipe(submission.program, exercise, course, sandbox)
    except OutOfTimeError:
        return Discovery(seen=("The autograder had too little time or memory for the search.",))
