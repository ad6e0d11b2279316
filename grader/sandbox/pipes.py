"""Starts a supervisor as a child process, and talks to it through pipes."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from grader.sandbox.supervised import Channel, OpenChannels
from grader.util.errors import SandboxError

PATH = "/usr/local/bin:/usr/bin:/bin"


@contextlib.contextmanager
def piped(command: list[str], user_for_root: int, channels: OpenChannels) -> Iterator[Channel]:
    with contextlib.ExitStack() as cleanup:
        try:
            stderr = cleanup.enter_context(tempfile.TemporaryFile())
            channel = _PipeChannel(command, user_for_root, stderr)
        except OSError as error:
            raise SandboxError(f"{command[0]} could not start: {error}") from error
        cleanup.callback(channel.close)
        cleanup.enter_context(channels.track(channel))
        yield channel


class _PipeChannel:
    def __init__(self, command: list[str], user_for_root: int, stderr: IO[bytes]) -> None:
        identity: dict[str, Any] = {}
        if os.geteuid() == 0:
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
        self._stderr.seek(0)
        return self._stderr.read(500).decode(errors="replace")

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self.disconnect()
