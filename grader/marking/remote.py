"""Connects to an assignment on a course system, for `grader pull` and `grader push`."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from grader.lms import uploads
from grader.lms.api import Api, ApiAccess
from grader.lms.server import Server, require_a_safe_address
from grader.lms.system import System
from grader.lms.systems import SYSTEMS
from grader.reports.console import ProgressDisplay
from grader.util.errors import RequestError, SetupError
from grader.util.files import make_folder

AskForToken = Callable[[str], str]
"""Returns the token for a site's address."""

# More at once would be rude to a shared server, and would run into Canvas's rate limit.
_REQUESTS_AT_ONCE = 4
# After this many failures in a row, the server is taken to be down.
_MAX_FAILURES_IN_A_ROW = 8

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Page:
    """An assignment's page on a course system."""

    system: System
    access: ApiAccess
    match: re.Match[str]

    @classmethod
    def at(cls, address: str) -> "Page":
        for system in SYSTEMS:
            if system.api and (match := system.api.page.match(address.strip())):
                require_a_safe_address(match["root"])
                return cls(system, system.api, match)
        raise SetupError(
            "That is not the address of an assignment's page. In Moodle it looks like "
            "https://HOST/mod/assign/view.php?id=12, and in Canvas like "
            "https://HOST/courses/3/assignments/12."
        )

    @property
    def address(self) -> str:
        """Return the address without anything that is not needed to find the assignment."""
        return self.access.address.format(**self.match.groupdict())

    def connect(self, token_for: AskForToken) -> Api:
        root = self.match["root"]
        return self.access.open(Server(root, token_for(root)), self.match)


@contextlib.contextmanager
def explaining_failures(page: Page) -> Iterator[None]:
    """Turn a failure that stops the whole command into a clear error."""
    try:
        yield
    except RequestError as error:
        raise SetupError(str(error)) from None
    except OSError as error:
        raise SetupError(
            f"{error.filename or 'A file'} can't be written: {error.strerror}."
        ) from error
    except (KeyError, TypeError) as error:
        raise SetupError(
            f"{page.system.name} sent a reply that the grader does not understand: {error!r}"
        ) from error


@contextlib.contextmanager
def locked(assignment_folder: Path) -> Iterator[None]:
    make_folder(assignment_folder / uploads.FOLDER)
    try:
        with FileLock(assignment_folder / uploads.FOLDER / ".lock", timeout=0):
            yield
    except Timeout:
        raise SetupError(
            "Another `grader pull` or `grader push` is running for this assignment. Wait until it "
            "has finished."
        ) from None


def for_each(
    items: Sequence[T], task: Callable[[T], R], progress: ProgressDisplay, unit: str
) -> Iterator[tuple[T, R | RequestError]]:
    """Do a task for a few items at once. Yield each with its result, or with its failed request."""

    def attempt(item: T) -> R | RequestError:
        try:
            return task(item)
        except RequestError as error:
            return error

    progress.expect(len(items), unit=unit)
    threads, failures = ThreadPoolExecutor(_REQUESTS_AT_ONCE), 0
    try:
        for item, result in zip(items, threads.map(attempt, items), strict=True):
            progress.advance()
            yield item, result
            if not isinstance(result, RequestError) or not result.may_pass:
                failures = 0
            elif (failures := failures + 1) == _MAX_FAILURES_IN_A_ROW:
                raise SetupError(f"{result} Run the command again later, and it will carry on.")
    finally:
        threads.shutdown(cancel_futures=True)
