"""Defines the commands that programs are run with, their limits, and their outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from grader.util.errors import SandboxError
from grader.util.hashing import digest

MB = 1024 * 1024
MAX_TYPED_LINES = 1000
"""Typing is slow, so a longer stdin is typed only for a program that is known to need that."""
MUCH_OUTPUT_BYTES = 50_000
"""A program that prints less than this gains nothing from a buffer, and is never given one."""


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 10
    memory_mb: int = 1024
    processes: int = 128
    disk_mb: int = 64
    output_mb: int = 4


class Limit(StrEnum):
    """The limit at which a run was stopped."""

    CPU = "cpu"
    IDLE = "idle"
    MEMORY = "memory"
    DISK = "disk"
    OUTPUT = "output"


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    limits: Limits
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Files to put in the working directory for this command only."""
    stdin: bytes = b""
    by_line: bool = False
    """True to give stdin a line at a time, if it `can_be_typed`. Otherwise stdin is a file."""
    any_length: bool = False
    """True to let `by_line` apply to a long stdin too."""
    drops_prompts: bool = False
    """True to leave out the unfinished line that the program has printed whenever it waits.

    Its stdin is then always typed. Even the first line and the end come only once it waits.
    """
    cold: bool = False
    """True to take no short cut: the interpreter is a new one, and is never given a buffer."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables to set for this command only. A command that has any starts cold."""
    repeat: int = 0
    """Tells apart the repeats of one command, so that each of their runs is stored."""
    output_file: str = ""
    """A file that is deleted before the run, and whose contents are then the run's stdout."""
    makes_its_folder: bool = False
    """True to leave it to the program to make the folder that `output_file` goes in."""
    own_builds: tuple["Build", ...] | None = None
    """The builds to use in place of the program's, if the command runs a changed copy of it.

    They carry the changed files. If the copy needs no build there are none, and `files` has those.
    """

    @property
    def is_typed(self) -> bool:
        """Return True if the program gets its stdin a line at a time."""
        is_long = self.any_length and self.stdin.count(b"\n") >= MAX_TYPED_LINES
        return self.drops_prompts or (self.by_line and (is_long or can_be_typed(self.stdin)))

    @property
    def may_start_warm(self) -> bool:
        """Return False if a waiting interpreter, whose variables are already set, will not do."""
        return not (self.cold or self.environment or self.drops_prompts)

    @cached_property
    def key(self) -> str:
        """Return the hash under which this command's run is stored."""
        limits = {name: float(value) for name, value in vars(self.limits).items()}
        parts: list[object] = [self.argv, limits, self.files, self.stdin]
        # The usual values are left out, so that the runs which earlier releases stored are found.
        if self.is_typed:
            parts.append("typed")
        unusual = [self.drops_prompts, self.cold, self.environment, self.repeat]
        if any(unusual):
            parts += unusual
        if self.output_file:
            parts.append({"output": self.output_file, "makes folder": self.makes_its_folder})
        if self.own_builds is not None:
            parts.append({"builds": [build.command.key for build in self.own_builds]})
        return digest(*parts)


@dataclass(frozen=True)
class Build:
    """One way to build a program: the command, and the choices that it was made from."""

    command: Command
    sources: tuple[str, ...]
    dialect: tuple[str, ...]
    header_folders: tuple[str, ...]


def can_be_typed(stdin: bytes) -> bool:
    """Return True if `stdin` has several lines, and is short enough to give a line at a time."""
    return 0 < stdin.count(b"\n", 0, -1) < MAX_TYPED_LINES


@dataclass(frozen=True)
class Way:
    """How a second try departs from a case's usual command."""

    swaps_stdin: bool = False
    """True to type an input that is usually a file, and to give a typed one as a file."""
    any_length: bool = False
    drops_prompts: bool = False
    cold: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)
    makes_its_folder: bool = False
    cpu_seconds: float | None = None
    repeat: int = 0

    def applied_to(self, command: Command) -> Command:
        seconds = self.cpu_seconds or command.limits.cpu_seconds
        return replace(
            command,
            limits=replace(command.limits, cpu_seconds=seconds),
            by_line=command.by_line != self.swaps_stdin,
            any_length=self.any_length,
            drops_prompts=self.drops_prompts,
            cold=self.cold or command.cold,
            environment=self.environment,
            repeat=self.repeat,
            makes_its_folder=self.makes_its_folder and "/" in command.output_file,
        )


@dataclass(frozen=True)
class Run:
    """What a program did. A negative `exit_status` is the signal that ended it."""

    stdout: bytes
    stderr: bytes
    exit_status: int
    cpu_seconds: float
    limit: Limit | None = None
    build: int = 0
    """Which of the ways to build the program worked. 0 is the usual one."""
    stack: bytes = b""
    """The runtime's stack dump, if the program was stopped for time."""
    was_given_a_buffer: bool = False
    """True if the sandbox added a buffer to its output, because it printed so many small pieces."""
    build_seconds: float = field(default=0, compare=False)
    """The CPU time of a changed copy's build, if that came just before. It is not stored."""

    @property
    def ran_out_of_time(self) -> bool:
        return self.limit in (Limit.CPU, Limit.IDLE)

    @property
    def succeeded(self) -> bool:
        return self.exit_status == 0 and self.limit is None


@dataclass(frozen=True)
class BuildFailure:
    run: Run


@dataclass(frozen=True)
class Fault:
    """The outcome of a case that we could not run. It is never the student's fault."""

    reason: str
    code: str = SandboxError.code
    """The code of the finding that the case gets."""

    @classmethod
    def of(cls, error: SandboxError) -> "Fault":
        return cls(f"We could not run it: {error}", error.code)

    @classmethod
    def of_a_language(cls, name: str, error: Exception) -> "Fault":
        return cls(f"We can't run {name}: {error}")


Outcome = Run | BuildFailure | Fault

NOT_RUN_CODE = "not-run"
"""The code of a `Fault` for a case that we chose not to start."""


def describe(outcome: Outcome) -> str:
    """Summarise an outcome in one line, for the log."""
    if isinstance(outcome, Fault):
        return outcome.reason
    if isinstance(outcome, BuildFailure):
        return "it did not build"
    ending = (
        f"stopped at the {outcome.limit} limit" if outcome.limit else f"exit {outcome.exit_status}"
    )
    return f"{ending}, {outcome.cpu_seconds:.2f} s, {len(outcome.stdout):,} bytes"


@dataclass(frozen=True)
class Toolchain:
    """The compiler or interpreter that runs one language."""

    version: str
    image: str | None = None
    libraries: str | None = None
    """Identifies what is installed. It is equal for images built from the same instructions."""


@dataclass(frozen=True)
class Tools:
    """The sandbox and the toolchains that programs are run with."""

    sandbox: str
    toolchains: Mapping[str, Toolchain]
    unavailable: Mapping[str, Fault] = field(default_factory=dict)
    """The reason that each other language can't be run."""


def shortened(run: Run) -> Run:
    """Cut a long output down to the parts that can show how the program takes its input."""
    kept = 8_000 if run.limit else 100_000
    if len(run.stdout) <= 2 * kept:
        return run
    end = b"" if run.limit else run.stdout[-kept:]
    return replace(run, stdout=run.stdout[:kept] + b"\n" + end)
