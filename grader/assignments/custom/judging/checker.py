"""Has a course's `check` function judge an output, under a time limit.

The checker runs in a process of its own, because that is the only way to stop an endless loop on
every system. One such process serves every checker. `checker_process.py` is its code.
"""

import atexit
import contextlib
import io
import pickle
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from fractions import Fraction

from grader.api import Finding, Judgement, Verdict

_START = """\
import sys
sys.path[:] = sys.argv[1:]
from grader.assignments.custom.judging.checker_process import serve
serve()
"""
_PICKLE_START = b"\x80"

CODE_NAME = "<checker>"
"""The file name that a checker's code has in a traceback."""


@dataclass(frozen=True)
class CaseInput:
    """The `case` that a checker is given."""

    name: str = field(compare=False)
    group: str
    arguments: list[str]
    files: dict[str, str]
    stdin: str
    call: str = ""
    """The expression of a `call` case. The checker is then given values, and not their text."""
    setup: str = ""
    """The statements before the call. They tell apart two cases that have the same expression."""


Arguments = tuple[CaseInput, bytes, bytes]
"""A case, the reference's output and the student's."""


class CheckerError(Exception):
    """The checker raised an exception, returned nonsense or took too long."""


@dataclass(frozen=True)
class Checker:
    """A course's checker. Its source is kept as text, so that it can go into the kit."""

    file_name: str
    source: str
    seconds: float = 10

    def load(self) -> None:
        """Run the file, and raise `CheckerError` unless that defines `check`."""
        _PROCESS.call(self, None)

    def judge(self, case: CaseInput, expected: bytes, stdout: bytes) -> Judgement:
        """Judge an output. If the checker fails, the verdict is `error`, and not a zero."""
        try:
            judgement = _PROCESS.call(self, (case, expected, stdout))
        except CheckerError as error:
            message = f"The course's checker failed: {error}"
            return Judgement(Verdict.ERROR, Fraction(0), (Finding("checker-error", message),))
        assert judgement
        return judgement


class _Process:
    """Starts the checkers' process when it is needed, and again whenever it has been stopped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._slowest: dict[Checker, float] = {}
        self._hangs: dict[Checker, dict[int, str]] = {}
        """The message for each call that has hung, by a hash of its arguments."""

    def call(self, checker: Checker, arguments: Arguments | None) -> Judgement | None:
        """Load the checker, and call it if there are any arguments."""
        with self._lock:
            slowest, seconds = self._slowest.get(checker, 0), checker.seconds
            if hangs := self._hangs.get(checker):
                if message := hangs.get(hash(repr(arguments))):
                    raise CheckerError(message)
                # A checker that hangs once may hang on every case of a whole class.
                seconds = min(seconds, 1 + 10 * slowest)
            started = time.monotonic()
            try:
                reply = self._exchange(checker, arguments, seconds)
            except BaseException:
                self.stop()
                raise
            self._slowest[checker] = max(slowest, time.monotonic() - started)
        if isinstance(reply, str):
            raise CheckerError(reply)
        return reply

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with contextlib.suppress(OSError):
                process.communicate()

    def _exchange(
        self, checker: Checker, arguments: Arguments | None, seconds: float
    ) -> Judgement | str | None:
        """Send one request, and return the reply. If it is a string, the checker failed."""
        try:
            if not self._process:
                command = [sys.executable, "-c", _START, *sys.path]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
                )
            requests, replies = self._process.stdin, self._process.stdout
            assert requests
            assert isinstance(replies, io.BufferedReader)
            pickle.dump((checker, arguments, seconds), requests)
            requests.flush()
            if replies.peek(1).startswith(_PICKLE_START):
                reply: Judgement | str | None = pickle.load(replies)
                return reply
            # At the time limit, the process writes its stack in place of a reply, and exits.
            stack = replies.read().decode(errors="replace")
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise CheckerError(f"{checker.file_name}: its process failed: {error}") from error
        if not stack:
            raise CheckerError(f"{checker.file_name}: its process ended without an answer.")
        line = re.search(rf'File "{CODE_NAME}", line (\d+)', stack)
        place = f"{checker.file_name}:{line[1]}" if line else checker.file_name
        message = (
            f"{place}: it was still running after {seconds:.3g} s. Check whether this output "
            "sends it into an endless loop. If it is only slow, raise checker_seconds."
        )
        self._hangs.setdefault(checker, {})[hash(repr(arguments))] = message
        raise CheckerError(message)


_PROCESS = _Process()
atexit.register(_PROCESS.stop)
