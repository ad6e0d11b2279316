"""What `run_autograder` runs."""

import json
import sys
from pathlib import Path

from grader.course.course import Course
from grader.errors import GraderError
from grader.gradescope.report import results_for
from grader.intake.cohort import read_alone
from grader.marking.alone import mark_alone
from grader.marking.pool import LocalPool
from grader.marking.results import Status
from grader.reports.attention import concerns
from grader.reports.console import make_console
from grader.reports.explanation import print_submission
from grader.reports.progress import ProgressDisplay
from grader.sandbox.other_user import OtherUserSandbox
from grader.saving import save


def main(course: Course, hidden_visibility: str) -> int:
    folder, results_file = map(Path, sys.argv[1:])
    try:
        submission = read_alone(folder, course.reader, None, course.in_use)
        pool = LocalPool(OtherUserSandbox(), slots=1)
        result = mark_alone(submission, course, pool, ProgressDisplay(make_console()))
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
