"""Starts a command's process, warm or cold, and ends all that it leaves."""

from __future__ import annotations

import contextlib
import functools
import os
import signal

from grader.sandbox.supervisor.meter import Meter, live_processes, open_in_proc
from grader.sandbox.supervisor.warm_start import WarmInterpreter


class Launcher:
    def __init__(self, warm_hook: str) -> None:
        self._warm_hook = warm_hook
        self._environment = dict(os.environb)
        self._warm: WarmInterpreter | None = None
        self._can_warm = True

    @property
    def waiting_pid(self) -> int:
        """Return the process id of the waiting interpreter, or 0 if there is none."""
        return self._warm.pid if self._warm else 0

    def clean_up(self, meter: Meter) -> None:
        """Ends every process of a command. The interpreter is kept only if it is alone."""
        # A process that has ended is listed until we reap it, so none can hide by forking.
        if not self._warm or live_processes() != [str(self._warm.pid)]:
            self._kill_everything(meter)

    def reset(self) -> None:
        """End the waiting interpreter, so that another program can be run."""
        self._kill_everything(None)
        self._can_warm = True

    def warm_up(self, argv: list[str] | None) -> None:
        """Leaves an interpreter waiting for this command, or none if it has to start cold."""
        if not (argv and self._can_warm and WarmInterpreter.can_take(argv)):
            argv = None
        if self._warm and (not argv or argv[:2] != self._warm.argv):
            self._kill_everything(None)
        if argv and not self._warm:
            try:
                self._warm = WarmInterpreter(
                    _find_on_path(argv[0]), argv[:2], self._environment, self._warm_hook
                )
            except OSError:
                self._can_warm = False
                self._kill_everything(None)

    def _kill_everything(self, meter: Meter | None) -> None:
        if self._warm:
            self._warm.close()
        self._warm = None
        _kill_all_processes(meter)

    def start(
        self, argv: list[str], variables: dict[str, str], stdio: tuple[int, int, int], meter: Meter
    ) -> int:
        pid = 0
        if self._warm:
            try:
                pid = self._warm.start(argv[2:], stdio)
            except (OSError, ValueError):
                self._can_warm = False
                self._kill_everything(meter)
        pid = pid or self._spawn(argv, variables, stdio)
        for descriptor in stdio:
            os.close(descriptor)
        # When memory runs out, the kernel should kill the program and not us.
        with contextlib.suppress(OSError), open_in_proc(f"{pid}/oom_score_adj", "wb") as score:
            score.write(b"1000")
        return pid

    def _spawn(
        self, argv: list[str], variables: dict[str, str], stdio: tuple[int, int, int]
    ) -> int:
        """Start a command cold. This uses posix_spawn, which is much quicker than fork."""
        added = {os.fsencode(name): os.fsencode(value) for name, value in variables.items()}
        try:
            return os.posix_spawnp(
                _find_on_path(argv[0]),
                argv,
                {**self._environment, **added},
                file_actions=[(os.POSIX_SPAWN_DUP2, old, new) for new, old in enumerate(stdio)],
                setsid=True,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            )
        except OSError as error:
            raise OSError(f"{argv[0]} can't be started: {error.strerror}") from error


@functools.cache
def _find_on_path(program: str) -> str:
    """Looks a program up in PATH. The system is read-only, so the result can be cached."""
    if "/" in program:
        return program
    for folder in os.get_exec_path():
        path = os.path.join(folder, program)
        if os.path.isabs(folder) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return program


def reap(meter: Meter | None, options: int) -> dict[int, int]:
    """Return the exit status of each process that has ended, including any orphans."""
    statuses = {}
    with contextlib.suppress(ChildProcessError):
        while (ended := os.wait4(-1, options))[0]:
            pid, status, usage = ended
            if meter:
                meter.note_exit(pid, usage)
            statuses[pid] = os.waitstatus_to_exitcode(status)
    return statuses


def _kill_all_processes(meter: Meter | None) -> None:
    try:
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
    except PermissionError:
        # Without namespaces our filter forbids that, to us as to the program.
        while pids := live_processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            reap(meter, os.WNOHANG)
    reap(meter, 0)
