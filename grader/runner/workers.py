"""Runs a queue's workers in threads, and hands their outcomes to the caller's thread."""

import queue
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from grader.model.runs import Command, Outcome, Run
from grader.runner.job import Job
from grader.runner.job_queue import FollowUp, IsDropped, JobQueue, ShouldStop, Task
from grader.sandbox import large_output

Delivery = tuple[int, str, Outcome]

_POLL_SECONDS = 0.1


class _Mailbox:
    """What the workers send to the caller's thread, in order."""

    def __init__(self, follow_up: FollowUp) -> None:
        self.events: queue.SimpleQueue[Delivery | Future[None] | Callable[[], None]]
        self.events = queue.SimpleQueue()
        self.has_stopped = threading.Event()
        self._follow_up = follow_up

    def deliver(self, index: int, case_id: str, outcome: Outcome) -> None:
        self.events.put((index, case_id, outcome))
        # Programs can print faster than the caller deals with it, so large outputs would pile up.
        if isinstance(outcome, Run) and len(outcome.stdout) > large_output.LARGE_BYTES:
            self._in_callers_thread(lambda: None)

    def ask_for_more(self, index: int) -> Mapping[str, Command]:
        more: dict[str, Command] = {}
        self._in_callers_thread(lambda: more.update(self._follow_up(index)))
        return more

    def _in_callers_thread(self, function: Callable[[], object]) -> None:
        """Waits until the caller has taken every earlier outcome, and has run the function."""
        is_done = threading.Event()

        def call() -> None:
            function()
            is_done.set()

        self.events.put(call)
        while not (is_done.wait(_POLL_SECONDS) or self.has_stopped.is_set()):
            pass


def run_workers(
    jobs: Sequence[Job],
    slots: int,
    spare: int,
    work_on: Callable[[Task, JobQueue], None],
    abort: Callable[[], None],
    should_stop: ShouldStop,
    is_dropped: IsDropped,
    follow_up: FollowUp,
) -> Generator[Delivery, None, None]:
    """Runs `work_on` in worker threads, and yields outcomes. `abort` must make it return soon."""
    mailbox = _Mailbox(follow_up)
    job_queue = JobQueue(
        jobs, slots, mailbox.deliver, should_stop, is_dropped, mailbox.ask_for_more
    )

    def worker() -> None:
        for task in job_queue.tasks():
            work_on(task, job_queue)

    with ThreadPoolExecutor(slots + spare) as threads:
        try:
            working = slots + spare
            for _ in range(working):
                threads.submit(worker).add_done_callback(mailbox.events.put)
            while working:
                event = mailbox.events.get()
                if isinstance(event, Future):
                    event.result()
                    working -= 1
                elif callable(event):
                    event()
                else:
                    yield event
        except BaseException:
            mailbox.has_stopped.set()
            job_queue.cancel()
            abort()
            raise
