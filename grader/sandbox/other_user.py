"""Runs programs as a user who owns nothing, for when we are root but can't use namespaces.

That is the situation inside most containers. Only file permissions hide anything, so the caller
must make private files unreadable to other users.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

from grader.languages.language import Language
from grader.model.runs import Limits
from grader.sandbox.base import Cancellation, HostToolchains, Session, Workspace
from grader.sandbox.supervised import (
    PYTHON_ARGUMENTS,
    Allowance,
    SupervisedSession,
    Supervisor,
    piped,
)
from grader.util.errors import SetupError

# No account has this id. We can't use `nobody`, since all the user's processes are killed after
# each case.
_USER = 60606


class OtherUserSandbox(HostToolchains):
    name = "other-user"

    def __init__(self, allowance: Allowance) -> None:
        if os.geteuid() != 0:
            raise SetupError("Only root can run a program as another user.")
        self._allowance = allowance
        self._one_at_a_time = threading.Lock()

    @contextlib.contextmanager
    def open(
        self,
        language: Language,
        workspace: Workspace,
        ceiling: Limits,
        cancellation: Cancellation | None = None,
    ) -> Iterator[Session]:
        with self._one_at_a_time:
            try:
                with piped([sys.executable, *PYTHON_ARGUMENTS], _USER, cancellation) as channel:
                    supervisor = Supervisor(
                        channel, language, ceiling.processes, has_namespaces=False
                    )
                    yield SupervisedSession(supervisor, workspace, self._allowance)
            finally:
                # If the supervisor has died, nothing else would end what it started.
                subprocess.run(
                    ["sh", "-c", "kill -KILL -1"], user=_USER, stderr=subprocess.DEVNULL, cwd="/"
                )
