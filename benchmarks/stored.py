"""A large cohort whose runs are all in the store."""

from pathlib import Path

from benchmarks.workload import CORES, lay_out
from grader.intake.cohort import read_cohort
from grader.lms.layout import find_uploads
from grader.marking.cohort import mark_cohort
from grader.reports.console import make_console
from grader.reports.progress import ProgressDisplay
from grader.runner.job_queue import never
from grader.runner.pool import LocalPool
from grader.runner.store import open_store
from grader.sandbox.docker_engine.sandbox import DockerSandbox

# Three in four have a fault, because a wrong answer takes longer to mark than a right one.
_SAMPLES = ("python-right", "python-digits-only", "python-crashes", "java-missing-stop")


class _RunsEachSampleOnce(LocalPool):
    def run(self, jobs, should_stop=never, is_dropped=never):
        first_of = {}
        originals = [first_of.setdefault(str(job.workspace.files), job) for job in jobs]
        distinct = list(first_of.values())
        for index, case_id, outcome in super().run(distinct, should_stop):
            for copy, original in enumerate(originals):
                if original is distinct[index]:
                    yield copy, case_id, outcome


def fill_store(folder: Path, students: int) -> None:
    course = lay_out(folder, _SAMPLES, students, runs=100)
    uploads = find_uploads(folder / "submissions", course.main_names, None).uploads
    cohort = read_cohort(uploads, course.reader, course.in_use)
    (folder / "results").mkdir()
    with open_store(folder / "results") as store:
        pool = _RunsEachSampleOnce(DockerSandbox(), CORES)
        mark_cohort(
            cohort,
            course,
            pool,
            store,
            ProgressDisplay(make_console(stderr=True)),
        )
