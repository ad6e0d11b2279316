"""Sandboxes programs with bubblewrap, for a Linux machine that has no container engine.

A program runs in its own namespaces, with this machine's toolchains mounted read-only.
"""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.languages.language import Language
from grader.model.runs import Command, Limits
from grader.sandbox.base import Cancellation, HostToolchains, Session, Workspace
from grader.sandbox.supervised import (
    NOBODY,
    PATH,
    PYTHON_ARGUMENTS,
    SupervisedSession,
    Supervisor,
    piped,
    process_limit,
    scratch_bytes,
)
from grader.util.errors import SandboxError, SetupError

_SYSTEM_PATHS = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/java*", "/etc/mono", "/etc/octave*"),
)
_PROBE = Language(name="probe", extensions=(), run=(), version=())
_APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = """\
AppArmor restricts user namespaces on this machine. To let bubblewrap use them, run as root:
  apt-get install apparmor-profiles
  cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  apparmor_parser --replace /etc/apparmor.d/bwrap-userns-restrict"""


class BubblewrapSandbox(HostToolchains):
    name = "bubblewrap"

    def __init__(self, private: Iterable[Path] = ()) -> None:
        """Check that bubblewrap works here, and raise SetupError if it does not.

        The `private` paths are hidden from programs, even if they are inside a system folder.
        """
        bwrap, python = shutil.which("bwrap"), shutil.which("python3", path=PATH)
        if not bwrap:
            raise SetupError("bubblewrap is not installed")
        if not python:
            raise SetupError(f"bubblewrap needs a python3 in {PATH}")
        self._bwrap, self._python = bwrap, python
        self._system_mounts = _system_mounts(private)
        try:
            with self.open(_PROBE, Workspace(), Limits()) as session:
                session.run(Command(("true",), Limits()))
        except SandboxError as error:
            raise SetupError(f"bubblewrap (0.8 or later) does not work here: {error}") from error

    @contextlib.contextmanager
    def open(
        self,
        language: Language,
        workspace: Workspace,
        ceiling: Limits,
        cancellation: Cancellation | None = None,
    ) -> Iterator[Session]:
        size = str(scratch_bytes(workspace, ceiling))
        command = [
            self._bwrap,
            *("--unshare-all", "--unshare-user", "--disable-userns", "--as-pid-1"),
            *("--die-with-parent", "--new-session", "--hostname", "sandbox"),
            *("--uid", str(NOBODY), "--gid", str(NOBODY)),
            *self._system_mounts,
            *("--proc", "/proc", "--dev", "/dev"),
            *("--size", size, "--tmpfs", "/tmp", "--size", size, "--tmpfs", "/dev/shm"),
            *("--remount-ro", "/dev", "--remount-ro", "/"),
            *(self._python, *PYTHON_ARGUMENTS),
        ]
        # If we are root, start it as `nobody`. Even inside a namespace, root would still own the
        # system's files and have no process limit.
        with piped(command, NOBODY, cancellation) as channel:
            supervisor = Supervisor(channel, language, process_limit(language, workspace, ceiling))
            yield SupervisedSession(supervisor, workspace)


def bubblewrap_advice() -> str:
    """Return advice for a machine on which this sandbox can't start."""
    if not (shutil.which("bwrap") and shutil.which("python3", path=PATH)):
        return (
            "To use bubblewrap, install it and the compilers (on Debian: apt-get install "
            "bubblewrap python3 default-jdk-headless g++ octave)."
        )
    with contextlib.suppress(OSError):
        if _APPARMOR_RESTRICTION.read_text().strip() == "1":
            return _APPARMOR_ADVICE
    return "bubblewrap needs Linux with user namespaces, which a container usually forbids."


def _system_mounts(private: Iterable[Path]) -> list[str]:
    """Return bwrap's options that show the system's folders, and hide `private` paths in them."""
    mounts: list[str] = []
    visible: list[Path] = []
    for pattern in _SYSTEM_PATHS:
        visible.extend(Path(match) for match in sorted(glob.glob(pattern)))
    for path in visible:
        if path.is_symlink():
            mounts += ["--symlink", os.readlink(path), str(path)]
        else:
            mounts += ["--ro-bind", str(path), str(path)]
    hidden: list[Path] = []
    for path in sorted({path.resolve() for path in private if path.exists()}):
        exposed = any(map(path.is_relative_to, visible)) and _is_reachable_in_sandbox(path)
        if exposed and not any(map(path.is_relative_to, hidden)):
            hidden.append(path)
            if path.is_dir():
                mounts += ["--tmpfs", str(path), "--remount-ro", str(path)]
            else:
                mounts += ["--ro-bind", "/dev/null", str(path)]
    return mounts


def _is_reachable_in_sandbox(path: Path) -> bool:
    """Return False if the sandbox's user can't enter one of the folders above `path`.

    That can happen only if we are root, because the sandbox then runs as `nobody`.
    """
    return os.geteuid() != 0 or all(parent.stat().st_mode & 0o001 for parent in path.parents)
