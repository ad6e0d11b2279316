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
# How much of a limit a right program is likely to use. It may use the whole of a tight one.
_LIKELY_SHARE_OF_TIME, _LIKELY_SECONDS = 1 / 20, 1
_LIKELY_SHARE_OF_MEMORY, _LIKELY_MB = 1 / 3, 256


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
    """Return a warning for each assignment whose right programs may not fit on the platform.

    A limit is there to stop a runaway, and is far above what a right program uses. The platform
    can seldom give every limit in full, and has no need to.
    """
    warnings = []
    for name, exercise in course.exercises.items():
        memory_mb = _likely_memory_mb(exercise)
        if memory_mb > budget.program_mb(exercise):
            warnings.append(
                f"Judging by its limits, a right program for {name} may need {memory_mb:,} MB. "
                f"Only {budget.program_mb(exercise):,} MB of the autograder's "
                f"{budget.memory_mb:,} MB is left for it. A case that needs more will get a "
                "provisional score. Raise the memory on Gradescope and in --memory-mb."
            )
        cpu_seconds = _likely_cpu_seconds(exercise)
        if cpu_seconds / _DEFAULT_CPUS > budget.seconds_for_cases:
            warnings.append(
                f"Judging by its limits, a right program for {name} may need {cpu_seconds:,.0f} "
                "s of CPU time. Gradescope's usual half a CPU can't give that in "
                f"{budget.minutes:g} min. A case that is stopped early will get a provisional "
                "score. Raise the timeout on Gradescope and in --minutes."
            )
    return warnings


def _likely_cpu_seconds(exercise: Exercise) -> float:
    seconds = 0.0
    for case in exercise.runs:
        limit = exercise.cpu_seconds_for(case)
        seconds += max(limit * _LIKELY_SHARE_OF_TIME, min(limit, _LIKELY_SECONDS))
    return seconds


def _likely_memory_mb(exercise: Exercise) -> int:
    extra = max(
        (language.extra_memory_mb for language in exercise.packaging.languages.values()), default=0
    )
    limit = exercise.limits.memory_mb + extra
    return max(round(limit * _LIKELY_SHARE_OF_MEMORY), min(limit, _LIKELY_MB))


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
