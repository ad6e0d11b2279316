"""The local pool's threads, on a fake sandbox that runs nothing."""

import contextlib
import threading

import pytest

from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.model.runs import Command, Fault, Limits, Run
from grader.runner import job_queue
from grader.runner.job import Job
from grader.runner.pool import LocalPool
from grader.sandbox.base import Workspace
from grader.util.errors import SandboxError
from tests.runner.test_job_queue import job

# No passing test waits this long. It turns a deadlock into a failure.
DEADLOCK_SECONDS = 60


class FakeSandbox:
    """Calls `on_run` with each case's id, and then prints that id."""

    name = "fake"

    def __init__(self, on_run=lambda id: None, failed_starts=0):
        self.on_run, self.failed_starts = on_run, failed_starts
        self.opened, self.closed, self.ran = [], [], []
        self.aborted = threading.Event()

    @contextlib.contextmanager
    def open(self, language, workspace, ceiling, cancellation):
        self.aborted = cancellation.cancelled
        self.opened.append(workspace)
        try:
            if len(self.opened) <= self.failed_starts:
                raise SandboxError("no container")
            yield self
        finally:
            self.closed.append(workspace)

    def run(self, command, *, keep=False):
        (id,) = command.argv
        self.ran.append(id)
        self.on_run(id)
        return printed(id)


def printed(id):
    return Run(id.encode(), b"", 0, 0.0)


def outcomes(sandbox, *jobs, slots=1, **options):
    return list(LocalPool(sandbox, slots).run(list(map(job, jobs)), **options))


def test_each_case_runs_once_and_is_delivered_with_its_jobs_index():
    sandbox = FakeSandbox()
    jobs = ["ab", "c", "def"]
    expected = [(index, id, printed(id)) for index, ids in enumerate(jobs) for id in ids]
    assert sorted(outcomes(sandbox, *jobs, slots=2)) == expected
    assert sorted(sandbox.ran) == list("abcdef")
    assert not sandbox.aborted.is_set()


def test_jobs_run_side_by_side():
    all_three = threading.Barrier(3, timeout=DEADLOCK_SECONDS)
    assert len(outcomes(FakeSandbox(lambda id: all_three.wait()), "a", "b", "c", slots=3)) == 3


def test_a_slow_job_is_shared_between_sandboxes(monkeypatch):
    monkeypatch.setattr(job_queue, "_MIN_SECONDS_TO_SHARE", 0)
    both = threading.Barrier(2, timeout=DEADLOCK_SECONDS)
    sandbox = FakeSandbox(lambda id: both.wait())
    assert sorted(id for _, id, _ in outcomes(sandbox, "ab", slots=2)) == ["a", "b"]
    assert len(sandbox.opened) == 2


def test_after_a_fault_the_case_is_retried_in_a_new_sandbox():
    def die_once(id):
        if sandbox.ran == ["a"]:
            raise SandboxError("it died")

    sandbox = FakeSandbox(die_once)
    assert outcomes(sandbox, "ab") == [(0, "b", printed("b")), (0, "a", printed("a"))]
    assert len(sandbox.opened) == 2


@pytest.mark.parametrize(
    ("failed_starts", "outcome"),
    [(3, printed("a")), (4, Fault("We could not run it: no container"))],
)
def test_a_sandbox_that_does_not_start_is_tried_four_times(failed_starts, outcome):
    sandbox = FakeSandbox(failed_starts=failed_starts)
    assert outcomes(sandbox, "a") == [(0, "a", outcome)]
    assert len(sandbox.opened) == 4


def test_should_stop_lets_the_running_case_finish_and_starts_no_other():
    stop = threading.Event()
    sandbox = FakeSandbox(lambda id: stop.set())
    assert outcomes(sandbox, "abc", should_stop=stop.is_set) == [(0, "a", printed("a"))]
    assert not sandbox.aborted.is_set()


def test_closing_the_results_aborts_the_running_case_and_closes_its_sandbox():
    b_is_running = threading.Event()

    def hang_on_b(id):
        if id == "b":
            b_is_running.set()
            sandbox.aborted.wait(DEADLOCK_SECONDS)
            raise SandboxError("the run was stopped")

    sandbox = FakeSandbox(hang_on_b)
    results = LocalPool(sandbox, 1).run([job("abc")])
    assert next(results) == (0, "a", printed("a"))
    assert b_is_running.wait(DEADLOCK_SECONDS)
    results.close()
    assert sandbox.aborted.is_set()
    assert sandbox.ran == ["a", "b"]
    assert sandbox.closed == sandbox.opened


def test_a_bug_in_a_worker_is_raised_and_stops_the_rest():
    sandbox = FakeSandbox(lambda id: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        outcomes(sandbox, "ab")
    assert sandbox.aborted.is_set()


def test_cancelling_one_call_leaves_the_pool_and_its_other_calls_working(sandbox):
    def python(**programs):
        commands = {
            id: Command(("python3", "-c", code), Limits(60)) for id, code in programs.items()
        }
        return Job(BUILTIN_LANGUAGES["python"], Workspace(), (), commands)

    def stdouts(deliveries):
        return [outcome.stdout for _, _, outcome in deliveries]

    pool = LocalPool(sandbox, 2)
    cancelled = pool.run([python(quick="print(1)", endless="while True: pass")])
    other = pool.run([python(first="print(2)", second="import time; time.sleep(1); print(3)")])
    assert stdouts([next(cancelled), next(other)]) == [b"1\n", b"2\n"]
    cancelled.close()
    assert stdouts(other) == [b"3\n"]
    assert stdouts(pool.run([python(later="print(4)")])) == [b"4\n"]
