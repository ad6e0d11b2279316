"""All that the rest of the grader knows about an assignment."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from grader.assignments.case import Case
from grader.assignments.schema import CaseSpec, WeightsSpec


class InputError(ValueError):
    """A puzzle file that can't be read. `line` counts from 1."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Assignment:
    name: str
    main_name: str
    input_file: str
    strategies: tuple[str, ...]
    case_spec: type[CaseSpec]
    weights_spec: type[WeightsSpec]
    make_cases: Callable[[Any], Iterable[Case]]
    """Asks the reference for the key to each run of one `case_spec`."""
    solve: Callable[[str, str], str]
    """What a perfect program prints, given a strategy and the text of an input file."""
    value_names: tuple[str, ...]
    """The keys of each case's `values`."""
    upload_name: str = "(?!)"
    id_template: str = ""
    """The name that the handout prescribes for an upload, and the id to make of a match."""
    least_output_mb: int = 1
