"""Talks to the supervisor, the small program inside a sandbox that runs and measures commands.

`Supervisor` and `SupervisedSession` are our side of the protocol, over any `Channel`. `piped` gives
the channel for sandboxes that start the supervisor as a child process.
"""

import contextlib
import functools
import json
import math
import os
import posixpath
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import IO, Any, Protocol

from grader.languages.language import Language
from grader.model.runs import MB, MUCH_OUTPUT_BYTES, Command, Limit, Limits, Run
from grader.sandbox.base import Cancellation, Workspace, wait_for_room
from grader.sandbox.supervisor import wire
from grader.sandbox.supervisor.line_feeder import without_prompts
from grader.sandbox.watchdog import watching
from grader.util.errors import SandboxError

_PACKAGE = "grader.sandbox.supervisor"
_MODULES_IN_IMPORT_ORDER = (
    "wire",
    "capture",
    "stack_dump",
    "confinement",
    "scratch",
    "output_file",
    "line_feeder",
    "meter",
    "warm_start",
    "processes",
    "execution",
    "main",
)

# This loads the supervisor's modules from the first line of its stdin. Sending them that way means
# that nothing has to be mounted, and that a new version of the supervisor needs no new image.
_LOADER = f"""\
import json, sys
package = sys.modules["{_PACKAGE}"] = type(sys)("{_PACKAGE}")
for name, source in json.loads(sys.stdin.buffer.readline()).items():
    module = sys.modules["{_PACKAGE}." + name] = vars(package)[name] = type(sys)(name)
    exec(compile(source, name, "exec"), vars(module))
module.main()
"""
PYTHON_ARGUMENTS = ("-I", "-S", "-B", "-X", "utf8", "-c", _LOADER)

_ENVIRONMENT = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "USER": "nobody",
    "LOGNAME": "nobody",
    # Numerical libraries would start a thread for each core, and be charged for them all.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

NOBODY = 65534

_WATCHDOG_GRACE_SECONDS = 120
_SHORTAGE_MESSAGES = {
    "cpu": "the machine is too busy to give the program its CPU time",
    "memory": "the machine ran out of memory. Try fewer --jobs",
}

PATH = "/usr/local/bin:/usr/bin:/bin"


@dataclass
class Allowance:
    """Caps on memory and time that override a command's limits. They may change between runs."""

    memory_mb: int
    deadline: float
    """The `time.monotonic` value at which any running command is stopped."""


@dataclass(frozen=True)
class StoppedRun(Run):
    """A run that hit the `Allowance` before its own limits. `limit` says what ran out."""


class _TooManyWritesError(Exception):
    """The supervisor has stopped a program, so that it can be started again with a buffer."""


class Channel(Protocol):
    """The standard streams of a supervisor that has just started."""

    def write(self, data: bytes) -> None: ...

    def read(self, max_bytes: int) -> bytes: ...

    def disconnect(self) -> None:
        """Make `read` and `write` return now. Any thread may call this."""

    def stderr_tail(self) -> str:
        """Return the end of what the sandbox printed on stderr, once the stream has ended."""


class Supervisor:
    """Our end of the connection to one supervisor, which runs programs in one language."""

    def __init__(
        self,
        channel: Channel,
        language: Language,
        processes: int | None = None,
        *,
        has_namespaces: bool = True,
    ) -> None:
        """Send the supervisor its own source and its settings.

        `processes` is a limit for the supervisor to apply, if the sandbox has none of its own.
        """
        self.language, self.has_namespaces = language, has_namespaces
        self._channel = channel
        dump = language.stack_dump
        settings = {
            "environment": {**_ENVIRONMENT, **language.variables},
            "stack_dump": dump and (dump.signal, dump.on_stdout, dump.start, dump.end),
            "warm_hook": _source_of("warm_hook") if language.starts_warm else "",
            "processes": processes,
            "has_namespaces": has_namespaces,
        }
        self.tell(_supervisor_source() + wire.encode(settings))

    def tell(self, message: bytes) -> None:
        """Send a message that gets no reply."""
        with self._with_watchdog(_WATCHDOG_GRACE_SECONDS):
            self._channel.write(message)

    def ask(
        self, message: bytes, max_seconds: float = 0, max_bytes: int = MB
    ) -> tuple[dict[str, Any], list[bytes]]:
        """Send a message, and return the reply."""
        with self._with_watchdog(max_seconds + _WATCHDOG_GRACE_SECONDS):
            self._channel.write(message)
            reply, output = wire.receive(self._channel.read, max_bytes, wait_for_room)
        if "error" in reply:
            raise SandboxError(reply["error"])
        return reply, output

    @contextmanager
    def _with_watchdog(self, max_seconds: float) -> Iterator[None]:
        """Disconnect if the block takes too long, and turn a broken channel into SandboxError."""
        try:
            with watching(max_seconds, self._channel.disconnect):
                yield
        except (OSError, EOFError, ValueError) as error:
            self._channel.disconnect()
            reason = self._channel.stderr_tail().strip() or error
            raise SandboxError(f"the sandbox stopped answering: {reason}") from error


class SupervisedSession:
    """A `Session` that sends each of a program's commands to a supervisor."""

    def __init__(
        self, supervisor: Supervisor, workspace: Workspace, allowance: Allowance | None = None
    ) -> None:
        self._supervisor, self._workspace, self._allowance = supervisor, workspace, allowance
        self._language = language = supervisor.language
        # Without namespaces, other users' programs could reach a waiting interpreter's folder.
        self._can_start_warm = supervisor.has_namespaces and language.can_start_warm(
            workspace.files
        )
        program = {"files": list(workspace.files), "folder": workspace.folder}
        # Sent now, so that the supervisor gets ready while the session waits for its turn.
        supervisor.tell(wire.encode(program, list(workspace.files.values())))

    def end(self) -> None:
        """Have the supervisor remove every trace of the program, so that it can take another."""
        self._supervisor.ask(wire.encode({}))

    def run(self, command: Command, *, keep: bool = False) -> Run:
        """Run a command, and start it again with a buffer if it prints a great many small pieces.

        A language's output may be unbuffered so that a crash loses none of it. For such a program
        that would be most of its time, and the student would be charged for it. If the buffer may
        have spoilt the answer, scoring asks for a second try without it.
        """
        buffering = self._language.buffering
        if buffering and command.may_start_warm and not keep:
            try:
                return self._run(command, keep, unbuffered_bytes=MUCH_OUTPUT_BYTES)
            except _TooManyWritesError:
                run = self._run(replace(command, environment=buffering), keep)
                return replace(run, was_given_a_buffer=True)
        return self._run(command, keep)

    def _run(self, command: Command, keep: bool, unbuffered_bytes: int = 0) -> Run:
        # The supervisor stops a program that computes or idles for too long. Only an overloaded
        # machine reaches this wall time, so that is our error and not the student's timeout.
        wall_seconds = 60 + 50 * command.limits.cpu_seconds
        limits = command.limits
        if self._allowance:
            wall_seconds = min(wall_seconds, max(0, self._allowance.deadline - time.monotonic()))
            limits = replace(limits, memory_mb=min(limits.memory_mb, self._allowance.memory_mb))
        # A warm start forks a waiting interpreter. A build runs once, so it would gain nothing.
        may_start_warm = self._can_start_warm and command.may_start_warm and not keep
        request = {
            "argv": command.argv,
            "limits": {**vars(limits), "unbuffered_bytes": unbuffered_bytes},
            "wall_seconds": wall_seconds,
            "files": list(command.files),
            "keep": keep,
            "warm": may_start_warm and self._runs_a_script(command),
            "environment": dict(command.environment),
            "stdin_by_line": command.is_typed,
            "marks_waits": command.drops_prompts,
            "output_file": command.output_file,
            "makes_its_folder": command.makes_its_folder,
        }
        message = wire.encode(request, [command.stdin, *command.files.values()])
        reply, output = self._supervisor.ask(message, wall_seconds, (limits.output_mb + 1) * MB)
        if reply["limit"] == "writes":
            raise _TooManyWritesError
        shortage = reply["shortage"]
        if shortage and not self._allowance:
            raise SandboxError(_SHORTAGE_MESSAGES[shortage])
        stdout, stderr, stack = output
        if command.drops_prompts:
            stdout = without_prompts(stdout)
        limit_name = shortage or reply["limit"]
        limit = Limit(limit_name) if limit_name else None
        is_stopped = shortage or (limit is Limit.MEMORY and limits != command.limits)
        kind = StoppedRun if is_stopped else Run
        return kind(stdout, stderr, reply["exit_status"], reply["cpu_seconds"], limit, stack=stack)

    def _runs_a_script(self, command: Command) -> bool:
        """Return True if the command just runs a submitted file with the language's interpreter."""
        if len(command.argv) < 2 or command.argv[:1] != self._language.run[:1]:
            return False
        path = posixpath.normpath(posixpath.join(self._workspace.folder, command.argv[1]))
        is_handed_in = path in self._workspace.files and command.argv[1] not in command.files
        return is_handed_in and not command.argv[1].startswith("-")


def process_limit(language: Language, workspace: Workspace, ceiling: Limits) -> int:
    """Return how many processes the sandbox should allow, not counting the supervisor.

    An interpreter that waits for a warm start is ours, so it does not count against the program.
    """
    waiting_interpreters = 1 if language.can_start_warm(workspace.files) else 0
    return ceiling.processes + waiting_interpreters


def scratch_bytes(workspace: Workspace, ceiling: Limits) -> int:
    """Return a scratch disk's size: room for the files, and for what a build and a case may add."""
    blocks = sum(len(contents) + 4096 for contents in workspace.files.values())
    # Rounding gives most programs the same size, so that they can use one container in turn.
    return (4 * math.ceil(blocks / (4 * MB)) + 2 * ceiling.disk_mb + 4) * MB


@contextlib.contextmanager
def piped(
    command: list[str], user_for_root: int, cancellation: Cancellation | None
) -> Iterator[Channel]:
    """Start a supervisor with `command`, and yield a channel to it through pipes.

    If we are root, it runs as the user `user_for_root`. It is killed when the `with` block ends.
    """
    with contextlib.ExitStack() as cleanup:
        try:
            stderr = cleanup.enter_context(tempfile.TemporaryFile())
            channel = _PipeChannel(command, user_for_root, stderr)
        except OSError as error:
            raise SandboxError(f"{command[0]} could not start: {error}") from error
        cleanup.callback(channel.close)
        if cancellation:
            cleanup.enter_context(cancellation.stopping(channel.disconnect))
        yield channel


class _PipeChannel:
    def __init__(self, command: list[str], user_for_root: int, stderr: IO[bytes]) -> None:
        identity: dict[str, Any] = {}
        if sys.platform != "win32" and os.geteuid() == 0:
            identity = {"user": user_for_root, "group": user_for_root, "extra_groups": []}
        self._stderr = stderr
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd="/",
            env={"PATH": PATH},
            start_new_session=True,
            **identity,
        )

    def write(self, data: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def read(self, max_bytes: int) -> bytes:
        assert self._process.stdout
        return bytes(self._process.stdout.read(max_bytes))

    def disconnect(self) -> None:
        self._process.kill()

    def stderr_tail(self) -> str:
        size = self._stderr.seek(0, os.SEEK_END)
        self._stderr.seek(max(0, size - 500))
        return self._stderr.read(500).decode(errors="replace")

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self.disconnect()


def _supervisor_source() -> bytes:
    """Return the supervisor's modules as the line of JSON that `_LOADER` reads."""
    sources = {name: _source_of(name) for name in _MODULES_IN_IMPORT_ORDER}
    return json.dumps(sources).encode() + b"\n"


@functools.cache
def _source_of(module: str) -> str:
    return files(_PACKAGE).joinpath(f"{module}.py").read_text("utf-8")
