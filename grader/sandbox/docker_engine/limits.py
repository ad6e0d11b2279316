"""Checks that the engine applied a container's limits. Engines drop those that they can't apply."""

import json
from typing import Any

from grader.model.runs import Command, Limits
from grader.sandbox.base import Session
from grader.sandbox.docker_engine.images import SUPERVISOR_PYTHON
from grader.util.errors import SetupError

_NAMES = {"Memory": "memory", "MemorySwap": "swap", "PidsLimit": "processes"}

# Each limit has one file in cgroup v2 and another in cgroup v1.
_CGROUP_FILES = {
    "/sys/fs/cgroup/memory.max": "Memory",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes": "Memory",
    "/sys/fs/cgroup/pids.max": "PidsLimit",
    "/sys/fs/cgroup/pids/pids.max": "PidsLimit",
}
_READ_FILES = """\
import json, os, sys
print(json.dumps({path: open(path).read() for path in sys.argv[1:] if os.access(path, os.R_OK)}))
"""


def check_recorded_limits(asked: dict[str, Any], recorded: dict[str, Any]) -> None:
    """Compares the `HostConfig` that was sent with the one that the engine kept."""
    _raise_if_dropped([key for key in _NAMES if recorded.get(key) != asked[key]])


def check_kernel_limits(asked: dict[str, Any], session: Session, ceiling: Limits) -> bool:
    """Compares the `HostConfig` that was sent with the container's own cgroup files.

    Rootless Podman can record a limit and still not apply it. Returns False if the check could
    not run within `ceiling`.
    """
    argv = (*SUPERVISOR_PYTHON, "-I", "-S", "-c", _READ_FILES, *_CGROUP_FILES)
    run = session.run(Command(argv, ceiling))
    if not run.succeeded:
        return False
    dropped = []
    for path, value in json.loads(run.stdout).items():
        key = _CGROUP_FILES[path]
        if value.strip() == "max" or int(value) > asked[key]:
            dropped.append(key)
    _raise_if_dropped(dropped)
    return True


def _raise_if_dropped(dropped: list[str]) -> None:
    if dropped:
        names = " or ".join(_NAMES[key] for key in dropped)
        raise SetupError(
            f"The container engine can't apply a limit on {names}.\n"
            "Fix its cgroup settings (a rootless engine needs cgroup v2 and systemd), "
            "or use --sandbox bubblewrap."
        )
