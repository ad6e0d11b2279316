"""Defines the interface that every sandbox implements, and checks that a language works in one.

A `Sandbox` opens a `Session` for each submission, and the session runs that submission's commands.
This module also has the lock that lets only one thread at a time hold a large output.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import MB, Command, Limits, Run, Toolchain
from grader.util.errors import SandboxError
from grader.util.hashing import digest
from grader.util.text import excerpt

SANDBOX_REVISION = 1
"""Raise this when a change could make a program run differently, so that stored runs are redone."""

LARGE_BYTES = MB
"""Only one thread at a time may hold an output that is larger than this."""

_VERSION_CHECK_LIMITS = Limits(cpu_seconds=60, memory_mb=2048, processes=256)


@dataclass(frozen=True)
class Workspace:
    """The files that every command starts with, and the folder among them that it starts in."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    folder: str = "."


@dataclass(frozen=True)
class Image:
    """A container image that has a language's toolchain."""

    id: str
    recipe: str
    """A tag that is derived from the image's inputs, and so does not change when it is rebuilt."""


class Announcer(Protocol):
    """Tells the user how slow work is going."""

    def step(self, message: str) -> None: ...

    def detail(self, message: str) -> None:
        """Report a line of detailed progress. The display may skip some lines."""


class Cache(Protocol):
    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, value: bytes) -> None: ...


class Cancellation:
    """Lets any thread end the sessions that one call has opened, and no others."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self._stoppers: list[Callable[[], None]] = []
        self._lock = threading.Lock()

    def cancel(self) -> None:
        """End the call's open sessions now, and stop it from opening any more."""
        with self._lock:
            self.cancelled.set()
            for stop in self._stoppers:
                stop()

    @contextlib.contextmanager
    def stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        """Call `stop` if the call is cancelled while the `with` block is running.

        Raise SandboxError at once if it has been cancelled already.
        """
        with self._lock:
            if self.cancelled.is_set():
                raise SandboxError("the run was stopped")
            self._stoppers.append(stop)
        try:
            yield
        finally:
            with self._lock:
                self._stoppers.remove(stop)


class Session(Protocol):
    """An open sandbox for one submission. A fault of ours raises `SandboxError`."""

    def run(self, command: Command, *, keep: bool = False) -> Run:
        """Run a command on a fresh copy of the files.

        `keep` is for a build. It starts from the workspace's own files, whatever was built before,
        and if it succeeds it passes its files on to later commands.
        """


class Sandbox(Protocol):
    name: str

    def prepare(self, language: Language, announce: Announcer) -> Image | None:
        """Make `language` ready to use. Return its image, if it has one."""

    def is_prepared(self, language: Language) -> bool:
        """Return True if `prepare` has nothing slow left to do."""

    def open(
        self,
        language: Language,
        workspace: Workspace,
        ceiling: Limits,
        cancellation: Cancellation | None = None,
    ) -> AbstractContextManager[Session]:
        """Open a session. None of its commands may have higher limits than `ceiling`."""

    def claim(self, owner: str) -> AbstractContextManager[None]:
        """Label new containers with `owner`, and remove leftover ones on entry and on exit.

        Inside the `with` block, a container may be emptied and used for another session.
        """


class HostToolchains:
    """The base class for sandboxes that use this machine's compilers instead of images."""

    def prepare(self, language: Language, announce: Announcer) -> None:
        if language.image:
            # Marking on the host's toolchain instead could give other marks than the course chose.
            raise SandboxError(f"the course pins the image {language.image}, which needs Docker")

    def is_prepared(self, language: Language) -> bool:
        return True

    def claim(self, owner: str) -> AbstractContextManager[None]:
        return nullcontext()


def ready_toolchain(
    sandbox: Sandbox, language: Language, announce: Announcer, cache: Cache | None = None
) -> Toolchain:
    """Prepare `language` in `sandbox`, and return a description of its toolchain.

    Running its version command proves that the language works before any mark depends on it.
    """
    if not (image := sandbox.prepare(language, announce)):
        try:
            version = _toolchain_version(sandbox, language)
        except SandboxError as error:
            packages = " ".join(language.packages)
            where = f" On Debian it is in {packages}." if packages else ""
            raise SandboxError(f"{error}. Is it installed?{where}") from error
        return Toolchain(version, libraries=digest(language.installed_libraries()))
    # An image never changes, so its version can be cached.
    key = f"version {digest(image.id, language.version_command, language.environment)}"
    if cache and (cached := cache.get(key)):
        return Toolchain(cached.decode(), image.id, image.recipe)
    version = _toolchain_version(sandbox, language)
    if cache:
        cache.put(key, version.encode())
    return Toolchain(version, image.id, image.recipe)


def _toolchain_version(sandbox: Sandbox, language: Language) -> str:
    """Run the language's version command, and return the first line that it prints."""
    if not (command := language.version_command):
        return language.name
    with sandbox.open(language, Workspace(), _VERSION_CHECK_LIMITS) as session:
        run = session.run(Command(command, _VERSION_CHECK_LIMITS))
    printed = language.without_warnings((run.stdout + run.stderr).decode(errors="replace"))
    first_line = printed.strip().partition("\n")[0]
    if run.succeeded:
        return excerpt(first_line)
    if not language.version:
        # The program started, so it is installed. It only lacks the option that we guessed.
        return command[0]
    raise SandboxError(f"`{' '.join(command)}` failed: {excerpt(first_line)}")


_large_output_lock = threading.Lock()


class _ThreadState(threading.local):
    uses_lock = False
    holds_lock = False


_this_thread = _ThreadState()


@contextlib.contextmanager
def one_large_output_at_a_time() -> Iterator[None]:
    """Make this thread take turns with others at holding a large output.

    This keeps memory from growing with --jobs. A large output waits in its sandbox until the thread
    that ran the program gets the lock. Call `release_large_output` after dropping each output.
    """
    _this_thread.uses_lock = True
    try:
        yield
    finally:
        _this_thread.uses_lock = False
        release_large_output()


def wait_for_room(size: int) -> None:
    """Take the lock if `size` is large. Call this before reading an output into memory."""
    if size > LARGE_BYTES and _this_thread.uses_lock and not _this_thread.holds_lock:
        _large_output_lock.acquire()
        _this_thread.holds_lock = True


def release_large_output() -> None:
    """Let another thread read a large output, if this thread holds the lock."""
    if _this_thread.holds_lock:
        _this_thread.holds_lock = False
        _large_output_lock.release()
