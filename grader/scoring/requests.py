"""Defines how a step of marking asks for cases to be run, since no step runs anything itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from grader.model.cases import Case
from grader.scoring.program_runs import ProgramRuns


class Purpose(Enum):
    """Why some cases are run."""

    MARK = auto()
    SECOND_TRY = auto()
    PRACTICE = auto()
    COMPARISON = auto()
    """They are for another program in the submission, and not for the one that is marked."""
    EDIT = auto()
    """The cases are run on an edited copy of the program, to test a doubt or a repair."""
    HINT = auto()
    """The cases are run in a search for hints. The hints are stored, but these runs are not."""


@dataclass(frozen=True)
class RunCases:
    """Asks the driver to run some cases, and to give each outcome to `runs.add`.

    The driver may stop as soon as `runs.needs_a_recipe` is true.
    """

    runs: ProgramRuns
    cases: Sequence[Case]
    purpose: Purpose = Purpose.MARK
