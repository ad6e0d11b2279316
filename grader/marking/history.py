"""What an output folder remembers of the marker's choices, so that none goes stale unnoticed.

It is apart from the store of runs, which can be thrown away at no cost but time.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from grader.marking.inputs import Inputs
from grader.util.errors import SetupError
from grader.util.files import save

FILE_NAME = "ledger.json"


class DecisionHistory(BaseModel):
    format: Literal[1]
    seen: dict[str, str] = {}
    """Each submission's version at the last run, by a digest of its owner."""
    decided_on: dict[str, str] = {}
    """The version that each decision was about, by a digest of the decision."""
    about_a_zero: dict[str, bool] = {}
    """Whether each `review: fail` was written about a zero, by a digest of the decision."""
    asked: dict[str, list[str]] = {}
    """The codes of each submission's questions at the last run, by a digest of its owner."""
    answers: dict[str, list[str]] = {}
    """The codes of the questions that each `review` was written about, by a digest of it."""
    scored_with: dict[str, str] = {}
    """The digest of the override that each result reflects, by a digest of its owner."""
    inputs: dict[str, Inputs] = {}
    """What each assignment was last marked from."""
    times_files: dict[str, str] = {}
    """What was last given as --times, for an assignment that has no `inputs` yet."""

    def record(self, inputs: Mapping[str, Inputs]) -> None:
        self.inputs.update(inputs)
        for assignment in inputs:
            self.times_files.pop(assignment, None)


def read_history(folder: Path) -> DecisionHistory:
    path = folder / FILE_NAME
    try:
        return (
            DecisionHistory.model_validate_json(path.read_bytes())
            if path.exists()
            else DecisionHistory(format=1)
        )
    except (OSError, ValidationError) as error:
        raise SetupError(
            f"{path} is damaged, or was not written by this version of grader. If you delete it, "
            "check that your overrides still fit the submissions, and give the options that you "
            "gave before."
        ) from error


def write_history(history: DecisionHistory, folder: Path) -> None:
    save(folder / FILE_NAME, history.model_dump_json().encode())
