"""Adds up what all of a command's processes use, and says which limit they have passed."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import resource
import time
from collections.abc import Callable

from grader.sandbox.supervisor import wire
from grader.sandbox.supervisor.line_feeder import waits_for_a_file_server

SAMPLE_SECONDS = 0.025

# The states of a thread that is asleep, stopped or ended.
_RESTING_STATES = (b"S", b"T", b"t", b"Z", b"X")
_SLACK_KB = 4096
# Fewer writes than this take less time than starting the program again would.
_MAX_UNBUFFERED_WRITES = 20_000
_MB = 1024 * 1024
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = resource.getpagesize()

# Indexes in /proc/PID/stat, counted from the field after the command's name.
_STATE, _PARENT, _OWN_TIMES, _ALL_TIMES = 0, 1, slice(11, 13), slice(11, 15)
_MEMORY_SIZES, _RESIDENT_PAGES = slice(20, 22), 21


class Meter:
    def __init__(self, limits: wire.Header, disk_used: Callable[[], int], spared: int = 0) -> None:
        """`spared` is the id of a process of ours, which is not counted."""
        self.spared = spared
        self._disk_used = disk_used
        self._cpu_limit: float = limits["cpu_seconds"]
        self._memory_limit: int = limits["memory_mb"] * _MB
        self._disk_limit: int = limits["disk_mb"] * _MB + disk_used()
        self._unbuffered_limit: int = limits["unbuffered_bytes"]
        self._writes = 0
        self._cpu_before = _reaped_cpu_seconds()
        self._oom_kills_before = _oom_kills()
        self._ticks_by_process: dict[str, int] = {}
        self._live_ticks = 0
        self._memory = 0
        self._disk = 0
        self._idle_seconds = 0.0
        self._was_idle = False
        self._sampled_at = time.monotonic()

    @property
    def cpu_seconds(self) -> float:
        reported = _reaped_cpu_seconds() - self._cpu_before + self._live_ticks / _TICKS_PER_SECOND
        # The kernel reports nothing for the children of a process that ignores SIGCHLD.
        return max(reported, sum(self._ticks_by_process.values()) / _TICKS_PER_SECOND)

    def sample_is_due(self) -> bool:
        return time.monotonic() - self._sampled_at >= SAMPLE_SECONDS

    def sample(self, is_waiting_for_us: Callable[[], bool]) -> None:
        pids = (pid for pid in live_processes() if int(pid) != self.spared)
        processes = {pid: fields for pid in pids if (fields := _stat(pid))}
        ticks_before, self._live_ticks = self._live_ticks, 0
        for pid, fields in processes.items():
            self._ticks_by_process[pid] = sum(map(int, fields[_OWN_TIMES]))
            self._live_ticks += sum(map(int, fields[_ALL_TIMES]))
        self._memory = max(self._memory, self._memory_of(processes))

        # It may need us to take its output or give it a line, while we wait for a core.
        is_idle = not _wants_the_machine(processes) and not is_waiting_for_us()
        now = time.monotonic()
        if is_idle and self._was_idle and self._live_ticks == ticks_before:
            # In a long gap we were paused too, and can't tell what it was doing.
            self._idle_seconds += min(now - self._sampled_at, 4 * SAMPLE_SECONDS)
        self._was_idle = is_idle
        self._sampled_at = now

    def count_writes(self, pid: int, bytes_printed: int) -> None:
        """Count a process's writes, if it has printed more than it may without a buffer."""
        if 0 < self._unbuffered_limit < bytes_printed:
            self._writes = _number_after(b"syscw:", f"{pid}/io") or 0

    def note_exit(self, pid: int, usage: resource.struct_rusage) -> None:
        """Records an ended process's peak memory, which sampling may have missed."""
        if pid == self.spared:
            self._cpu_before += usage.ru_utime + usage.ru_stime
            return
        self._live_ticks = 0
        # A child's peak includes its time as a copy of us.
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + _SLACK_KB:
            self._memory = max(self._memory, usage.ru_maxrss * 1024)

    def memory_ran_out(self) -> bool:
        """Return True if the kernel has killed any process on the machine for lack of memory."""
        return _oom_kills() > self._oom_kills_before

    def limit_passed(self) -> str | None:
        if self._memory > self._memory_limit:
            return "memory"
        # A file with no name goes when its program does, so the peak has to be kept.
        self._disk = max(self._disk, self._disk_used())
        if self._disk > self._disk_limit:
            return "disk"
        if self.cpu_seconds > self._cpu_limit:
            return "cpu"
        if self._idle_seconds > self._cpu_limit:
            return "idle"
        if self._writes > _MAX_UNBUFFERED_WRITES:
            return "writes"
        return None

    def _memory_of(self, processes: dict[str, list[bytes]]) -> int:
        views = dict(_memory_view(pid, fields) for pid, fields in processes.items())
        if sum(views.values()) <= self._memory_limit:
            return sum(views.values())
        # Forked processes share pages. Dividing those up is slow, so it waits until it matters.
        return sum(_proportional_memory(folder, resident) for folder, resident in views.items())


def _wants_the_machine(processes: dict[str, list[bytes]]) -> bool:
    """Return True if any thread is running, or is waiting for a core or for a disk."""
    for pid in processes:
        for thread in _threads(pid):
            if not (fields := _stat(thread)):
                continue
            state = fields[_STATE]
            if state == b"D" and _is_in_vfork(pid, processes):
                continue
            if state not in _RESTING_STATES or waits_for_a_file_server(f"/proc/{thread}"):
                return True
    return False


def _is_in_vfork(pid: str, processes: dict[str, list[bytes]]) -> bool:
    """Return True if a child is borrowing the process's memory, which looks like a disk's wait."""
    sizes = processes[pid][_MEMORY_SIZES]
    for fields in processes.values():
        if fields[_PARENT] == pid.encode() and fields[_MEMORY_SIZES] == sizes:
            return True
    return False


def live_processes() -> list[str]:
    """Returns the pids that we may signal, which excludes our own and other users'."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            os.kill(int(pid), 0)
            found.append(pid)
    return found


def open_in_proc(path: str, mode: str) -> io.FileIO:
    return io.FileIO(path, mode, opener=functools.partial(os.open, dir_fd=_proc()))


@functools.cache
def _proc() -> int:
    return os.open("/proc", os.O_RDONLY | os.O_DIRECTORY)


def _memory_view(pid: str, fields: list[bytes]) -> tuple[str, int]:
    """Return a folder of /proc that shows the process's memory, and the bytes resident."""
    folder = pid
    if fields[_STATE] == b"Z":
        # Only the first thread may have ended, and then the others still hold the memory.
        for thread in _threads(pid)[-1:]:
            folder, fields = thread, _stat(thread) or fields
    return folder, int(fields[_RESIDENT_PAGES]) * _PAGE_BYTES


def _proportional_memory(folder: str, resident: int) -> int:
    kilobytes = _number_after(b"Pss:", f"{folder}/smaps_rollup")
    if kilobytes is not None:
        return kilobytes * 1024
    # The process has just ended, or is hiding its details.
    fields = _stat(folder)
    return min(resident, int(fields[_RESIDENT_PAGES]) * _PAGE_BYTES) if fields else 0


def _threads(pid: str) -> list[str]:
    try:
        return [f"{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def _reaped_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _oom_kills() -> int:
    return _number_after(b"oom_kill ", "vmstat") or 0


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _number_after(label: bytes, path: str) -> int | None:
    after = _read(path).partition(b"\n" + label)[2]
    return int(after.split(maxsplit=1)[0]) if after else None


def _read(path: str) -> bytes:
    """Reads a file in /proc. Empty if it is gone, since a process can end at any moment."""
    try:
        with open_in_proc(path, "rb") as file:
            return file.readall()
    except OSError:
        return b""
