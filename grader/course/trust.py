"""Remembers which courses may run their own code outside the sandbox.

A student can hand in a config.yaml too. So the record of trust is kept outside the course, among
the user's own files, and only `grader init` and `--config` add to it.
"""

import contextlib
from pathlib import Path

import platformdirs

from grader.util.errors import GraderError, SetupError
from grader.util.files import save, shown_path
from grader.util.hashing import digest

# The trusted configs that have no record. `--config` must work even if the folder of records is
# read-only.
_named_in_this_process: set[Path] = set()


def trust(config: Path, *, remember: bool = True) -> None:
    """Record that the user created this config.yaml, or named it to `init` or with `--config`.

    Without `remember`, the trust ends with this process. That suits a config in a scratch folder.
    """
    if not remember:
        _named_in_this_process.add(config.resolve())
        return
    record = _record_path(config)
    try:
        if not record.exists():
            save(record, bytes(config.resolve()) + b"\n")
    except (OSError, GraderError):
        _named_in_this_process.add(config.resolve())


def require_trust(config: Path, code: Path) -> None:
    """Raise SetupError unless the course is trusted. `code` is the checker that it would load."""
    with contextlib.suppress(OSError):
        if _record_path(config).exists():
            return
    if config.resolve() not in _named_in_this_process:
        raise SetupError(
            f"The checker {shown_path(code)} was not loaded. It would run on this machine with "
            f"your rights, and a student could have handed in {shown_path(config)}.\n"
            f"If the course is yours, give --config {shown_path(config)} once to `grader run`. "
            "The grader trusts it from then on."
        )


def _record_path(config: Path) -> Path:
    folder = platformdirs.user_state_path("search-grader") / "trusted-courses"
    return folder / digest(str(config.resolve()))
