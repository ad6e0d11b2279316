"""Divides the platform's time and memory between the grader and a student's program."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.course import Course, Exercise
from grader.model.cases import Case
from grader.model.runs import MB

MIN_PROGRAM_MB = 32

# Memory for the grader and its supervisor, and for a program's growth between two measurements.
_OVERHEAD_MB = 200
# The rest is for starting the container, for scoring and for writing the results.
_SHARE_FOR_CASES = 0.85
_DEFAULT_CPUS = 0.5
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_FIRST_TRY_SHARE = 0.25
_MIN_PUBLIC_SHARE = 0.5
_MAX_PRACTICE_SECONDS = 30


@dataclass(frozen=True)
class Budget:
    """What the platform gives the whole autograder, for one submission."""

    minutes: float
    memory_mb: int

    @property
    def seconds_for_cases(self) -> float:
        return 60 * self.minutes * _SHARE_FOR_CASES

    def program_mb(self, exercise: Exercise) -> int:
        """Return the memory left for a program, after room for us and for its output."""
        return self.memory_mb - _OVERHEAD_MB - exercise.limits.output_mb


def within_cgroup(budget: Budget) -> Budget:
    """Lower the budget's memory if the container has less than the zip was built for."""
    memory_mb = budget.memory_mb
    for path in _CGROUP_LIMITS:
        try:
            memory_mb = min(memory_mb, int(Path(path).read_text()) // MB)
        except (OSError, ValueError):
            continue  # The file belongs to the other version of cgroups, or it says "max".
    return Budget(budget.minutes, memory_mb)


def misfits(course: Course, budget: Budget) -> list[str]:
    """Return a warning for each of the course's limits that the platform can't give in full."""
    warnings = []
    for name, exercise in course.exercises.items():
        memory_mb, cpu_seconds = 0, 0.0
        for language in course.languages.values():
            limits = [exercise.limits_for(case, language) for case in exercise.runs]
            memory_mb = max(memory_mb, limits[0].memory_mb)
            cpu_seconds = max(cpu_seconds, sum(limit.cpu_seconds for limit in limits))
        if memory_mb > budget.program_mb(exercise):
            warnings.append(
                f"{name} lets a program use up to {memory_mb:,} MB, but {budget.memory_mb:,} MB "
                f"leaves it {budget.program_mb(exercise):,}. A case that needs more will be "
                "provisional. To avoid that, raise the memory on Gradescope and in --memory-mb."
            )
        if cpu_seconds / _DEFAULT_CPUS > budget.seconds_for_cases:
            warnings.append(
                f"The time limits of {name} add up to {cpu_seconds:,.0f} s of CPU time, more than "
                f"half a CPU gives in {budget.minutes:g} min. A case that is stopped early will be "
                "provisional. To make that rarer, raise the timeout on Gradescope and in --minutes."
            )
    return warnings


class Schedule:
    """Shares out the time: each case gets a short try, then unfinished ones get longer tries.

    A program can leave files behind for a later case to print, and students see public cases at
    once. To keep hidden inputs secret, every try of a public or practice case comes before any
    hidden one, and ends by a time that is fixed in advance.
    """

    def __init__(
        self, cases: Sequence[Case], deadline: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._clock, self._final_deadline = clock, deadline
        self._unfinished: list[Case] = []
        public = sum(not case.hidden for case in cases)
        share = max(_MIN_PUBLIC_SHARE, public / max(1, len(cases)))
        self.deadline = clock() + share * (deadline - clock())
        """When the cases that are now being run must end."""

    def tries(
        self, cases: Sequence[Case], *, is_practice: bool = False
    ) -> Iterator[tuple[Case, float]]:
        """Yield each case to run next, and the time at which to stop it.

        Call it with the public cases, then with each round of practice, then with the hidden cases.
        """
        if is_practice:
            self.deadline = min(self.deadline, self._clock() + _MAX_PRACTICE_SECONDS)
        elif any(case.hidden for case in cases):
            self.deadline = self._final_deadline
        return self._rounds(list(cases))

    def try_again(self, case: Case) -> None:
        self._unfinished.append(case)

    def _rounds(self, cases: list[Case]) -> Iterator[tuple[Case, float]]:
        seconds_given: dict[str, float] = {}
        share = _FIRST_TRY_SHARE
        while cases:
            for done, case in enumerate(cases):
                now = self._clock()
                cases_sharing_the_time = len(cases) - done
                if case.id not in seconds_given:
                    cases_sharing_the_time += len(self._unfinished)
                seconds = share * (self.deadline - now) / cases_sharing_the_time
                # A try that is no longer than the last would end in the same way.
                if seconds > seconds_given.get(case.id, 0):
                    seconds_given[case.id] = seconds
                    yield case, now + seconds
            cases, self._unfinished, share = self._unfinished, [], 1
