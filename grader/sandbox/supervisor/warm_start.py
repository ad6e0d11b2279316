"""Forks each Python case from an interpreter that has started, but has run none of the program.

The interpreter is started with the program's own command, and waits in `sitecustomize`. A fork
returns from there, so Python itself goes on to run the script, and to end it, as it always does.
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
_CASES_FD, _FORK_FD = 3, 4
_PATIENCE_SECONDS = 2
_MAX_ARGUMENT_BYTES = 60_000

_HOOK = f"""
def wait_for_a_case():
    import os, sys
    del sys.modules["sitecustomize"]
    sys.path.remove(os.environ.pop("PYTHONPATH"))
    del sys.path_importer_cache["{_HOOK_FOLDER}"]
    try:
        import sitecustomize
        missing = None
    except ModuleNotFoundError as error:
        missing = error
    usual_modules = set(sys.modules)
    import _ctypes, _signal, _socket
    for name in set(sys.modules) - usual_modules:
        del sys.modules[name]
    prctl = _ctypes.dlsym(_ctypes.dlopen(None), "prctl")

    # While it is not dumpable, no case can open its memory or its descriptors.
    if _ctypes.call_function(prctl, (4, 0, 0, 0, 0)):
        os._exit(1)
    usual_mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
    while True:
        os.write({_CASES_FD}, b"ready")
        if not os.read({_FORK_FD}, 1):
            os._exit(0)
        # Forking twice makes the case the supervisor's child, as it is after a cold start.
        if not (middle := os.fork()):
            if not (case := os.fork()):
                break
            os.write({_CASES_FD}, b"%d" % case)
            os._exit(0)
        os.waitpid(middle, 0)

    os.setsid()
    _ctypes.call_function(prctl, (4, 1, 0, 0, 0))
    cases = _socket.socket(fileno={_CASES_FD})
    message, [(_, _, descriptors)], _, _ = cases.recvmsg(1 << 16, 64)
    cases.close()
    os.close({_FORK_FD})
    for number, descriptor in enumerate(memoryview(descriptors).cast("i")):
        os.dup2(descriptor, number)
        os.close(descriptor)
    folder, *arguments = map(os.fsdecode, message.split(b"\\0"))
    os.chdir(folder)
    sys.argv += arguments
    getattr(sys, "orig_argv", []).extend(arguments)
    try:
        os.lseek(0, 0, os.SEEK_CUR)
    except OSError:
        # sys.stdin remembers that it was opened on a file.
        encoding, errors = sys.stdin.encoding, sys.stdin.errors
        stdin = open(0, "r", -1, encoding, errors, newline="\\n", closefd=False)
        stdin.buffer.raw.name = "<stdin>"
        stdin.reconfigure(write_through=sys.stdin.write_through)
        sys.stdin = sys.__stdin__ = stdin
    _signal.pthread_sigmask(_signal.SIG_SETMASK, usual_mask)
    if missing:
        raise missing

wait_for_a_case()
"""


class WarmInterpreter:
    def __init__(self, executable: str, argv: list[str], environment: dict[bytes, bytes]) -> None:
        """Starts it in the working directory. Raises `OSError` if it does not get ready."""
        self.argv = argv
        self._cases, their_cases = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        their_fork, self._fork = os.pipe()
        os.mkdir(_HOOK_FOLDER)
        with open(hook := f"{_HOOK_FOLDER}/sitecustomize.py", "w") as file:
            file.write(_HOOK)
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
        """The caller kills it."""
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
    """Its streams are of the kinds that a case's are, since Python looks at them as it starts."""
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
