"""Scheduling rules, with no sandbox, no threads of work and a clock that the test moves."""

import threading
from types import SimpleNamespace

import pytest

from grader.languages.builtin import PYTHON
from grader.model.runs import Command, Fault, Limits, Run
from grader.runner import job_queue
from grader.runner.job import Job
from grader.runner.job_queue import JobQueue
from grader.sandbox.base import Workspace

RUN = Run(b"", b"", 0, 0.0)
FAULT = Fault("the sandbox died")


def job(case_ids):
    """A job with a case for each letter. A case's command is its id."""
    return Job(PYTHON, Workspace(), (), {id: Command((id,), Limits()) for id in case_ids})


class WouldWaitError(Exception):
    """A worker found nothing to do yet."""


class NonBlockingCondition(threading.Condition):
    def wait(self, timeout=None):
        raise WouldWaitError


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(job_queue, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(job_queue, "threading", SimpleNamespace(Condition=NonBlockingCondition))
    return clock


def make_queue(*jobs, slots=2, **options):
    delivered = []
    queue = JobQueue(list(map(job, jobs)), slots, lambda *args: delivered.append(args), **options)
    return queue, delivered


def start_next_job(queue):
    """A new worker takes a job, and starts its first case."""
    task = next(queue.tasks())
    queue.claim(task)
    return task


def test_jobs_and_their_cases_go_in_order():
    queue, delivered = make_queue("ba", "c")
    for task in queue.tasks():
        while claimed := queue.claim(task):
            queue.finish(task, *claimed, RUN)
    assert delivered == [(0, "b", RUN), (0, "a", RUN), (1, "c", RUN)]


def test_a_new_job_comes_before_a_share_of_a_slow_one(clock):
    queue, _ = make_queue("abcd", "e")
    start_next_job(queue)
    clock.now += 60
    assert next(queue.tasks()).index == 1


def test_a_free_worker_joins_the_job_with_most_time_left(clock):
    queue, _ = make_queue("ab", "cdef", "ghi", slots=4)
    tasks = [start_next_job(queue) for _ in range(3)]
    clock.now += 60
    shared = next(queue.tasks())
    assert shared is tasks[1]
    assert queue.claim(shared) == ["d"]


@pytest.mark.parametrize(("slots", "seconds"), [(2, 1), (1, 60)], ids=["quick", "no free slot"])
def test_a_job_is_not_shared(clock, slots, seconds):
    queue, _ = make_queue("abcd", slots=slots)
    start_next_job(queue)
    clock.now += seconds
    with pytest.raises(WouldWaitError):
        next(queue.tasks())


def test_a_job_is_shared_sooner_if_a_second_build_would_be_quick(clock):
    queue, _ = make_queue("abcd")
    task = start_next_job(queue)
    clock.now += 1
    task.seconds_to_start = 2
    with pytest.raises(WouldWaitError):
        next(queue.tasks())
    task.seconds_to_start = 0.5
    assert next(queue.tasks()) is task


def test_requeued_cases_keep_their_place_and_their_tries():
    queue, delivered = make_queue("abc")
    task = next(queue.tasks())
    queue.requeue(task, queue.claim(task, 2))
    assert queue.claim(task, 5) == ["a", "b", "c"]
    queue.fail(task, ["a"], FAULT)
    assert delivered == []


def work(queue, fails):
    """Acts as one worker, which leaves a job at each fault. Returns the cases that it tried."""
    tried = []
    for task in queue.tasks():
        while claimed := queue.claim(task):
            tried += claimed
            if fails(tried):
                queue.fail(task, claimed, FAULT)
                break
            queue.finish(task, *claimed, RUN)
    return "".join(tried)


def test_a_case_is_retried_after_the_other_jobs_and_cases():
    queue, delivered = make_queue("ab", "c")
    assert work(queue, fails=lambda tried: tried == ["a"]) == "acba"
    assert delivered == [(1, "c", RUN), (0, "b", RUN), (0, "a", RUN)]


def test_a_case_that_faults_twice_gets_the_fault():
    queue, delivered = make_queue("ab")
    assert work(queue, fails=lambda tried: tried[-1] == "a") == "aba"
    assert delivered == [(0, "b", RUN), (0, "a", FAULT)]


def test_four_faults_in_a_row_give_up_the_job_and_no_other():
    queue, delivered = make_queue("abcdef", "z")
    assert work(queue, fails=lambda tried: tried[-1] != "z") == "azbcd"
    assert sorted(delivered) == [*((0, id, FAULT) for id in "abcdef"), (1, "z", RUN)]


def test_a_success_resets_the_faults_in_a_row():
    queue, delivered = make_queue("abcdefg")
    work(queue, fails=lambda tried: len(tried) <= 7 and tried[-1] != "d")
    assert sorted(delivered) == [(0, id, RUN) for id in "abcdefg"]


@pytest.mark.parametrize("how", ["should_stop", "cancel"])
def test_once_stopped_nothing_starts_but_the_running_case_is_delivered(how):
    stop = threading.Event()
    queue, delivered = make_queue("ab", "c", should_stop=stop.is_set)
    worker = queue.tasks()
    task = next(worker)
    assert queue.claim(task) == ["a"]
    {"should_stop": stop.set, "cancel": queue.cancel}[how]()
    queue.finish(task, "a", RUN)
    assert queue.claim(task) == []
    assert list(worker) == []
    assert delivered == [(0, "a", RUN)]
