"""results.json, which scripts and later commands read."""

import functools
import itertools
import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from grader.intake.submission import PackagingIssue
from grader.model.findings import Role, Verdict
from grader.model.results import OVERRIDE, Results
from grader.reports.json_writer import FORMAT, STORED_NAMES
from grader.util.errors import SetupError
from grader.util.text import close_match, printable

FILE_NAME = "results.json"


def read_results(folder: Path, only: Collection[str | None] | None = None) -> Results:
    """Reads results.json. With `only`, it keeps just those assignments' submissions."""
    return _read(
        folder, lambda entries: [e for e in entries if only is None or e["assignment"] in only]
    )


def read_one_id(folder: Path, id: str, assignment: str | None) -> Results:
    """The results with only this id's submissions. Raises `SetupError` if there is none."""

    def choose(entries: list[Any]) -> list[Any]:
        entries = [entry for entry in entries if assignment in (None, entry["assignment"])]
        if found := [entry for entry in entries if entry["id"] == printable(id)]:
            return found
        hint = close_match(id, [entry["id"] for entry in entries])
        raise SetupError(f"There is no result for {id} in {folder}.{hint}")

    return _read(folder, choose)


def _read(folder: Path, choose: Callable[[list[Any]], list[Any]]) -> Results:
    path = folder / FILE_NAME
    try:
        document = _load(path)
        document["submissions"] = choose(document["submissions"])
        return _validate(document)
    except OSError as error:
        message = f"{path} can't be read: {error.strerror}. `grader run` writes it."
        raise SetupError(message) from error
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(f"{path} is damaged. Run `grader run` again to write it anew.") from error


def read_summary(folder: Path) -> Results | None:
    """The results with few of their cases, which is far quicker. None if there are none to read.

    Each submission keeps one case that earned points, and one that a marker decided, if it has any.
    """
    try:
        return _validate(_load(folder / FILE_NAME, _with_few_cases))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _load(path: Path, hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    # Read as text, a mark of 0.1 is exactly a tenth again.
    document = json.loads(path.read_bytes(), parse_float=str, object_hook=hook)
    if document["format"] != FORMAT:
        raise SetupError(f"{path} is from a later version of grader. Upgrade to read it.")
    return document


@functools.cache
def _adapter() -> TypeAdapter[Results]:
    return TypeAdapter(Results)


def _validate(document: Any) -> Results:
    for submission in document["submissions"]:
        for name, stored in STORED_NAMES.items():
            submission[name] = submission.pop(stored, ())
        _add_roles(submission["findings"], has_a_cause=not submission["language"])
        for case in submission["cases"]:
            if case["findings"]:
                _add_roles(case["findings"], has_a_cause=case["verdict"] != Verdict.PASS)
    return _adapter().validate_python(document)


def _add_roles(findings: list[dict[str, Any]], *, has_a_cause: bool) -> None:
    """Infers each finding's role from its code and position, since version 0.1.0 stored none."""
    for index, finding in enumerate(findings):
        if "role" in finding:
            return
        if finding["code"] in (OVERRIDE, "recipe"):
            finding["role"] = Role.DECISION
        elif index == 0 and has_a_cause:
            finding["role"] = Role.CAUSE
        elif finding["code"] in list(PackagingIssue):
            finding["role"] = Role.PACKAGING


def _with_few_cases(value: dict[str, Any]) -> dict[str, Any]:
    if "status" in value:
        cases = value["cases"]
        earning = (case for case in cases if case["score"])
        decided = (c for c in cases if any(f["code"] == OVERRIDE for f in c["findings"]))
        value["practice"] = []
        value["cases"] = [*itertools.islice(earning, 1), *itertools.islice(decided, 1)]
    return value
