"""What an output folder remembers of the marker's choices, so that none goes stale unnoticed.

It is apart from the store of runs, which can be thrown away at no cost but time.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from grader.errors import SetupError
from grader.saving import save

FILE_NAME = "ledger.json"


class Ledger(BaseModel):
    format: Literal[1] = 1
    seen: dict[str, str] = {}
    """Each submission's version at the last run, by a digest of its owner."""
    decided_on: dict[str, str] = {}
    """The version that each decision was about, by a digest of the decision."""
    times_files: dict[str, str] = {}
    """What was last given as --times, by assignment."""


def read_ledger(folder: Path) -> Ledger:
    path = folder / FILE_NAME
    try:
        return Ledger.model_validate_json(path.read_bytes()) if path.exists() else Ledger()
    except (OSError, ValidationError) as error:
        raise SetupError(
            f"{path} is damaged, or from a later version of grader. If you delete it, check that "
            "your overrides still fit the submissions, and give --times again if you did before."
        ) from error


def write_ledger(ledger: Ledger, folder: Path) -> None:
    save(folder / FILE_NAME, ledger.model_dump_json().encode())
