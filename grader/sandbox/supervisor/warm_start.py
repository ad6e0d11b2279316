"""Forks each Python case from an interpreter that has compiled the script, but run none of it.

The interpreter is started with the program's own command, and waits in warm_hook.py. A fork
returns from there, so Python itself goes on to run the script as it always does.
Only the fork reads the case's arguments and streams.
"""

from __future__ import annotations

import _socket
import contextlib
import os
import select
import signal
import sys

from grader.sandbox.supervisor.confinement import protect_this_process

_HOOK_FOLDER = "/tmp/.warm-start"
_PATIENCE_SECONDS = 2
_MAX_ARGUMENT_BYTES = 60_000


class WarmInterpreter:
    def __init__(
        self, executable: str, argv: list[str], environment: dict[bytes, bytes], source: str
    ) -> None:
        """Start the interpreter with `source` as its hook. Raise `OSError` if it is not ready."""
        self.argv = argv
        self._cases, their_cases = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        their_fork, self._fork = os.pipe()
        os.mkdir(_HOOK_FOLDER)
        with open(hook := f"{_HOOK_FOLDER}/sitecustomize.py", "w") as file:
            file.write(source)
        # With no right to write there, Python leaves no bytecode behind.
        os.chmod(_HOOK_FOLDER, 0o500)
        try:
            self.pid = os.fork()
            if not self.pid:
                environment = {**environment, b"PYTHONPATH": _HOOK_FOLDER.encode()}
                _become(executable, argv, environment, hook, their_cases.fileno(), their_fork)
            their_cases.close()
            os.close(their_fork)
            self._receive()
        except OSError:
            self.close()
            raise
        finally:
            os.chmod(_HOOK_FOLDER, 0o700)
            os.unlink(hook)
            os.rmdir(_HOOK_FOLDER)

    @staticmethod
    def can_take(arguments: list[str]) -> bool:
        return sum(len(os.fsencode(argument)) + 1 for argument in arguments) < _MAX_ARGUMENT_BYTES

    def start(self, arguments: list[str], stdio: tuple[int, int, int]) -> int:
        """Starts a case in the working directory. Raises `OSError`, before any of it has run."""
        # A case can't name it in a signal, but one that stops every process will have stopped it.
        os.kill(self.pid, signal.SIGCONT)
        os.write(self._fork, b"!")
        pid = int(self._receive())
        self._receive()
        message = b"\0".join(map(os.fsencode, [os.getcwd(), *arguments]))
        descriptors = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in stdio)
        self._cases.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
        return pid

    def close(self) -> None:
        """Close our links to the interpreter. The caller must still kill it."""
        self._cases.close()
        os.close(self._fork)

    def _receive(self) -> bytes:
        if not select.select([self._cases], [], [], _PATIENCE_SECONDS)[0]:
            raise TimeoutError
        if not (message := self._cases.recv(64)):
            raise ConnectionError
        return message


def _become(
    executable: str, argv: list[str], environment: dict[bytes, bytes], any_file: str, *links: int
) -> None:
    """Turn this process into the waiting interpreter.

    It is given a file and two pipes, as a case is, since Python checks its streams as it starts.
    """
    with contextlib.suppress(BaseException):
        os.setsid()
        protect_this_process()
        signal.set_wakeup_fd(-1)
        pipe = os.pipe()[1]
        streams = [os.open(any_file, os.O_RDONLY), pipe, pipe, *links]
        # Copies that lie above the numbers wanted, so that none is overwritten on the way.
        for number, descriptor in enumerate(
            [os.dup2(fd, 100 + n, False) for n, fd in enumerate(streams)]
        ):
            os.dup2(descriptor, number)
        os.execve(executable, argv, environment)
    os._exit(1)
