"""The interface through which an assignment finds a program's recipe by trial."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from grader.model.cases import Case
from grader.model.recipe import Recipe
from grader.model.runs import Run


class OutOfTrialsError(Exception):
    """The search has used up its budget."""


class Trials(Protocol):
    """One program, built and ready to run in a sandbox."""

    calibration: Sequence[Case]
    sources: Mapping[str, str]
    other_files: Mapping[str, str]
    """The small text files that were handed in, by their paths from where the program runs."""

    @property
    def spent(self) -> float:
        """The share of the budget that is gone, from 0 to 1."""

    def run(self, recipe: Recipe, case: Case, seconds: float) -> Run:
        """Runs a calibration case for at most these CPU seconds, times the language's factor.

        Raises `OutOfTrialsError` once the budget is spent.
        """


@dataclass(frozen=True)
class Discovery:
    """What a search found. An empty one stands for a program that follows the contract."""

    recipe: Recipe | None = None
    unclear: tuple[str, ...] = ()
    """The groups in the recipe's `lacks` that the program may have after all."""
    seen: tuple[str, ...] = ()
    """What the marker should know, as lines that are safe to print."""


@dataclass(frozen=True)
class RecipeFinder:
    follows_contract: Callable[[Sequence[tuple[Case, Run]]], bool]
    """Takes the runs of the calibration cases' own commands."""
    search: Callable[[Trials], Discovery]
    revision: int = 1
    """Raise this when a search could end differently, so that stored ones are redone."""
