"""All that the rest of the grader knows about an assignment."""

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from grader.model.cases import Case, Diagnose, no_diagnosis
from grader.model.schema import CaseSpec, WeightsSpec


class InputError(ValueError):
    """A puzzle file that can't be read. `line` counts from 1."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


Fields = dict[str, Any]
"""A case of one run as YAML would give it, without its name."""


@dataclass(frozen=True)
class AuthoringHooks:
    """What `audit`, `generate` and `hunt` need."""

    mistakes: tuple[str, ...]
    """A code can come more than once, for the forms that its mistake takes."""
    mistaken_outputs: Callable[[Case], Iterable[tuple[int, bytes]]]
    """What the mistakes print, each with its index."""
    is_ambiguous: Callable[[Case], bool]
    rewards_giving_up: Callable[[Case], bool]
    size: Callable[[Case], int]
    """How many steps it takes to trace by hand."""
    draw: Callable[[random.Random], Fields]
    simpler: Callable[[Fields], Iterable[Fields]]
    """Strictly simpler puzzles, the simplest first."""
    usual_runs: int


@dataclass(frozen=True)
class Assignment:
    name: str
    main_name: str
    input_file: str
    strategies: Mapping[str, str]
    """Each one's name in words, by the argument that asks for it."""
    case_spec: type[CaseSpec]
    weights_spec: type[WeightsSpec]
    make_cases: Callable[[Any], Iterable[Case]]
    """Asks the reference for the key to each run of one `case_spec`."""
    solve: Callable[[str, str], str]
    """What a perfect program prints, given a strategy and the text of an input file."""
    value_names: tuple[str, ...]
    """The keys of each case's `values`."""
    authoring: AuthoringHooks
    diagnose: Diagnose = no_diagnosis
    upload_name: str = "(?!)"
    id_template: str = ""
    """The name that the handout prescribes for an upload, and the id to make of a match."""
    least_output_mb: int = 1
