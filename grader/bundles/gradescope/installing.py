"""Installs an optional language inside Gradescope, for the one submission that is written in it.

`setup.sh` leaves these languages out, so that a course whose students never use them does not wait
for them, and can't be stopped by a package that its system lacks.
"""

import os
import subprocess
import time

from grader.languages.language import Language
from grader.runner.pool import NoProgress, Pool
from grader.util.errors import GraderError, SandboxError
from grader.util.text import excerpt


def ready_language(language: Language, pool: Pool, max_seconds: float) -> None:
    """Check that a language works, and install it first if it is optional and missing."""
    try:
        pool.toolchain(language, NoProgress(), None)
    except SandboxError:
        if not language.optional:
            raise
        _install(language, time.monotonic() + max_seconds)
        pool.toolchain(language, NoProgress(), None)


def _install(language: Language, deadline: float) -> None:
    for words in (("update",), ("install", "--yes", "--no-install-recommends", *language.packages)):
        try:
            subprocess.run(
                ("apt-get", *words),
                env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=max(0, deadline - time.monotonic()),
                check=True,
            )
        except subprocess.CalledProcessError as error:
            last_line = error.stderr.strip().rpartition("\n")[2]
            raise _not_installed(language, excerpt(last_line, 200)) from error
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _not_installed(language, str(error)) from error


def _not_installed(language: Language, reason: str) -> GraderError:
    return GraderError(
        f"This submission is in {language.name}, which could not be installed: {reason}\n"
        f"To install it when the autograder is built, add `{language.name}: {{enabled: true}}` "
        "under `languages` in config.yaml, and upload a new zip."
    )
