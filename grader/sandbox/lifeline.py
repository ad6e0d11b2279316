"""Ends an unsandboxed program if the grader itself is killed. It does nothing on Windows."""

import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator

# The shell's input ends when we do, however that happens. The last line is the group to kill.
_SCRIPT = 'while read line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"'

Guard = Callable[[int | None], None]
"""Takes the process group that is now running, or None once it has ended."""


@contextlib.contextmanager
def lifeline() -> Iterator[Guard]:
    if sys.platform == "win32":
        yield lambda group: None
    else:
        with subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        ) as shell:

            def guard(group: int | None) -> None:
                assert shell.stdin
                with contextlib.suppress(BrokenPipeError):
                    shell.stdin.write(f"{group or ''}\n".encode())

            yield guard
