"""Defines recipes, which say how to run a program that does not take its input as told.

A marker can write a recipe, or an assignment's `RecipeFinder` can search for one by running
`Trials`. The handout's way of giving the input is called the contract.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from grader.model.cases import Case
from grader.model.reading import OutputReader, Reading
from grader.model.runs import Run

PLACEHOLDERS = ("group", "choice", "input", "stdin", "arguments")


@dataclass(frozen=True)
class Recipe:
    """How to give one program its input.

    `arguments`, `files` and `stdin` are templates, which may use `PLACEHOLDERS` and the case's
    `values`. If one is None, that part of the input comes from the case.
    """

    main: str | None = None
    arguments: tuple[str, ...] | None = None
    files: Mapping[str, str] | None = None
    stdin: str | None = None
    notation: Mapping[str, str] = field(default_factory=dict)
    """Replacements to make in the text of the input."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """What the program calls each group."""
    unused: tuple[str, ...] = ()
    """The program's other choices, which stand for no group. The marker is shown what they do."""
    lacks: tuple[str, ...] = ()
    """The groups that the program has no way to run. Their cases earn nothing."""
    one_run: bool = False
    """True if the program does every group's work on each run, and so needs the time for all."""
    practice: str = ""
    """The name of the spare set of calibration cases to use, if the usual ones don't suit it."""
    fixed: Mapping[str, str] = field(default_factory=dict)
    """The values that the program does not read, such as its goal, each with the one it uses.

    A case that has another value is not run, and earns nothing.
    """
    renames: bool = False
    """True to turn such a case into an equivalent one that has the fixed values, where we can."""
    mains: Mapping[str, str] = field(default_factory=dict)
    """The main file for each group that has one of its own."""
    source: Mapping[str, str] = field(default_factory=dict)
    """Texts in the program's source, each with a template for what takes its place in a case."""
    reading: Reading | None = None
    """How to read its output. Only a recipe that the marker has confirmed has one."""
    place: str = field(default="", compare=False, repr=False)
    """The file and line where the recipe is written, for error messages."""

    @property
    def gives_only_main(self) -> bool:
        """Return True if the recipe at most names the main file, and leaves the input alone."""
        return replace(self, main=None) == Recipe()

    def ignored_value(self, case: Case) -> str | None:
        """Return the name of a value of the case that the program has fixed differently, if any."""
        for name, text in self.fixed.items():
            if case.values.get(name, "").split() != text.split():
                return name
        return None

    def edited_source(self, text: str, case: Case, group_noun: str) -> str:
        """Return a source's text with the case's input written into it."""
        values = self._values(case, group_noun)
        return _replaced(text, {old: new.format_map(values) for old, new in self.source.items()})

    def applied_to(self, case: Case, group_noun: str) -> Case:
        """Return the case with its input rewritten into the form that the program takes."""
        if self.one_run:
            case = _with_summed_time(case)
        values = self._values(case, group_noun)
        files = self._own_files(case)
        if self.files is not None:
            files = {name: text.format_map(values) for name, text in self.files.items()}
        stdin = values["stdin"] if self.stdin is None else self.stdin.format_map(values)
        return replace(
            case,
            arguments=self._arguments(case, values),
            input_files={
                name: text.encode(errors="surrogateescape") for name, text in files.items()
            },
            stdin=stdin.encode(errors="surrogateescape"),
            reading=self.reading,
        )

    def _own_files(self, case: Case) -> dict[str, str]:
        """Return the text of the case's input files, in the program's notation."""
        texts = {}
        for name, contents in case.input_files.items():
            # An input file need not be text, and its other bytes must come through unchanged.
            texts[name] = _replaced(contents.decode(errors="surrogateescape"), self.notation)
        return texts

    def _values(self, case: Case, group_noun: str) -> Mapping[str, str]:
        """Return the text of each placeholder."""
        # A value that only some cases have is empty in the others.
        values: dict[str, str] = defaultdict(str)
        for name, text in case.values.items():
            values[name] = _replaced(text, self.notation)
        values["group"] = values[group_noun] = case.group
        values["choice"] = self.choices.get(case.group, case.group)
        values["stdin"] = _replaced(case.stdin.decode(), self.notation)
        values["input"] = next(iter(self._own_files(case).values()), values["stdin"])
        values["arguments"] = shlex.join(case.arguments)
        return values

    def _arguments(self, case: Case, values: Mapping[str, str]) -> tuple[str, ...]:
        """Return the program's arguments, from the recipe's templates or else from the case."""
        arguments: list[str] = []
        if self.arguments is not None:
            for word in self.arguments:
                if word == "{arguments}":
                    arguments += case.arguments
                else:
                    arguments.append(word.format_map(values))
            return tuple(arguments)
        # Keep the case's arguments, but swap in the recipe's files and its name for the group.
        new_files = list(self.files or ())
        for word in case.arguments:
            if self.files is not None and word in case.input_files:
                arguments += new_files
                new_files = []
            else:
                arguments.append(values["choice"] if word == case.group else word)
        return tuple(arguments)


def _replaced(text: str, changes: Mapping[str, str]) -> str:
    """Make the replacements in one pass, so that none is replaced again."""
    longest_first = sorted(changes, key=len, reverse=True)
    # With nothing to replace, use a pattern that never matches.
    pattern = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.sub(pattern, lambda match: changes[match[0]], text)


def _with_summed_time(case: Case) -> Case:
    """Give a case the time limits of all the groups added together."""
    if not (scales := case.time_scales_of_all):
        return case
    time_limit = case.time_limit and case.time_limit * len(scales)
    return replace(case, time_limit=time_limit, time_scale=sum(scales))


class OutOfTrialsError(Exception):
    """The search has used up its budget."""


class Trials(Protocol):
    """One program, built and ready to run in a sandbox."""

    calibration: Sequence[Case]
    spare_calibration: Mapping[str, Sequence[Case]]
    """The sets of cases that a recipe's `practice` can name."""
    sources: Mapping[str, str]
    other_files: Mapping[str, str]
    """The small text files that were handed in, by their paths from where the program runs."""

    @property
    def spent(self) -> float:
        """Return the share of the budget that has been used, from 0 to 1."""

    def run(self, recipe: Recipe, case: Case, seconds: float) -> Run:
        """Run a calibration case by a recipe, for at most `seconds` of CPU time.

        The seconds are multiplied by the language's time factor. Raise `OutOfTrialsError` once the
        budget is spent.
        """


@dataclass(frozen=True)
class Discovery:
    """The result of a search for a recipe. It is empty if the program follows the contract."""

    recipe: Recipe | None = None
    seen: tuple[str, ...] = ()
    """Lines that tell the marker what the search for a recipe saw. They are safe to print."""
    misfit: bool = False
    """True if the program crashes on the contract's command because it wants other input."""
    offers: tuple[Recipe, ...] = ()
    """Ways to run it by editing its source. One is used only if the marker accepts it."""


@dataclass(frozen=True)
class RecipeFinder:
    """An assignment's functions for telling whether a program needs a recipe, and finding one."""

    follows_contract: Callable[[Sequence[tuple[Case, Run]]], bool]
    """Decides from the calibration runs whether the program takes its input as told."""
    search: Callable[[Trials], Discovery]
    revision: int = 1
    """Raise this when a search could end differently, so that stored ones are redone."""
    search_source: Callable[[Trials], tuple[Recipe, ...]] | None = None
    """Searches for recipes that have `source`, for a program that takes no input at all."""
    rename: Callable[[Case, Mapping[str, str]], Case] | None = None
    """Returns an equivalent case that has a recipe's `fixed` values, or else the case itself."""
    reader: OutputReader | None = None
    """Lets the marker see and correct how a program's output is read."""
