"""The interface of an assignment: all that the rest of the grader knows about one.

An assignment says what each mistake would print, and how well that fits a run. The grader chooses
the practice cases, and decides when a cause is certain.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from grader.model.cases import Case, Judgement, JudgeTogether, Weights, judged_alone
from grader.model.recipe import RecipeFinder

Judged = Sequence[tuple[Case, Judgement]]

REFUTED, EXACT = 0.0, 1.0
"""The two ends of a fit. See `Diagnosis.fits`."""


class Mistake(NamedTuple):
    code: str
    """If it is empty, a run keeps its own code, such as `crash`, and gains only the advice."""
    advice: str
    form: int = 0
    """Tells apart the forms of a mistake, which share a code but print different things."""


@dataclass(frozen=True)
class Diagnosis:
    """Knows no mistakes. Subclass it in a judging module, since the students' kit holds it."""

    def predictions(self, case: Case) -> Mapping[Mistake, Hashable]:
        """The mistakes that fail the case. Those that print the same have equal values."""
        return {}

    def fits(self, case: Case, judgement: Judgement, public: Judged) -> Mapping[Mistake, float]:
        """How much of one run each of the case's mistakes accounts for.

        The fit is `EXACT` if the program did what the mistake does, and `REFUTED` if it is right
        where the mistake goes wrong. It lies between them if the two only begin to go wrong alike.
        Leave a mistake out if the run says nothing about it. `public` is the program's runs on the
        public cases, for a mistake that shows only in their pattern.
        """
        return {}

    def describe(self, judged: Judged, named: Mapping[int, Mistake]) -> list[Judgement]:
        """Adds facts and pictures to the causes. It changes no verdict or share.

        `named` has the mistake that a run will be given, by the run's index. Any other run may be
        given a tentative cause here.
        """
        return [judgement for _, judgement in judged]


if TYPE_CHECKING:
    from grader.model.schema import CaseSpec, Section, WeightsSpec

Fields = dict[str, Any]
"""A case of one run as YAML would give it, without its name."""


class InputError(ValueError):
    """An input file that can't be read. `line` counts from 1."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Programs(Protocol):
    """Runs the course's own programs in the sandbox, and caches what they print.

    A program is a source file or a folder. One that does not build raises `SetupError`.
    """

    def outputs(self, program: Path, cases: Sequence[Case]) -> list[bytes]:
        """Each case's stdout. Raises `SetupError` if it fails on one, or is not repeatable."""

    def attempts(self, programs: Sequence[Path], cases: Sequence[Case]) -> list[list[bytes | None]]:
        """For programs that may fail: each one's stdout by case, or None if it passed a limit."""

    def main_source(self, program: Path) -> tuple[str, str]:
        """The name and the text of its main file."""

    def trusted_source(self, path: Path) -> str:
        """Code to run outside the sandbox. Raises `SetupError` unless the course is the user's."""


CompleteCases = Callable[[Sequence[Case], Programs], list[Case]]


def _nothing(_: object) -> tuple[()]:
    return ()


def _never(case: Case) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class AuthoringHooks:
    """What `audit`, `generate` and `hunt` need."""

    mistakes: tuple[str, ...] = ()
    """The known mistakes' codes. One can come more than once, for the forms that it takes."""
    mistaken_outputs: Callable[[Case], Iterable[tuple[int, bytes | None]]] = _nothing
    """What the mistakes print, each with its index. None means that it passed a limit."""
    losing_mistakes: Callable[[Case, Weights, Container[int]], Iterable[int]] | None = None
    """Which of the given mistakes lose points, if that is quicker to tell than what they print.

    The case has not been through `add_mistakes`.
    """
    identity: Callable[[Case], Hashable] = lambda case: (case.group, case.puzzle)
    """Equal for cases that repeat each other. It can't use the key."""
    draw: Callable[[random.Random, Programs], list[Fields]] | None = None
    """Makes random cases: one, or as many as it is cheapest to make together."""
    draw_rare: Callable[[random.Random], Iterable[Fields]] = _nothing
    """Makes a few random cases for the mistakes that `draw` seldom catches."""
    practice_inputs: Callable[[], Iterable[Case]] | None = None
    """The practice cases without their keys, if those are slow to make."""
    simpler: Callable[[Fields], Iterable[Fields]] = _nothing
    """Strictly simpler cases, the simplest first."""
    size: Callable[[Case], int] = lambda case: case.input_size
    """How much work it is to trace by hand."""
    is_ambiguous: Callable[[Case], bool] = _never
    """Whether it lands on a point where the handout is silent."""
    rewards_giving_up: Callable[[Case], bool] = _never
    """Whether a program that does no work is likely to get it right."""
    guessable: Callable[[Sequence[Case]], Iterable[str]] = _nothing
    """The parts of an answer that a program could make up, and still pass all these cases."""
    draw_unguessable: Callable[[random.Random], Iterable[Fields]] = _nothing
    """Makes a few random cases that together leave nothing `guessable`."""
    accepts_reference: Callable[[Case], bool] = lambda case: True
    """Whether its key passes the reference's own output."""
    usual_runs: int = 12
    """How many cases `generate` makes by default."""
    candidates_per_run: float = 3
    """How many cases `generate` chooses among, for each that it keeps."""
    max_draws: int = 3000
    """When `generate` stops looking for a case that catches a mistake."""


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """An assignment as one course has set it. Only `make_cases` is required."""

    make_cases: Callable[[Any], Iterable[Case]]
    """Turns one entry of a file of cases into its runs, each with the `Key` that judges it."""
    make_inputs: Callable[[Any], Iterable[Case]] | None = None
    """Like `make_cases`, but leaves out keys that are slow to make, for `generate`."""
    add_keys: CompleteCases | None = None
    """Adds the keys later instead, if they come from running a program."""
    add_mistakes: CompleteCases | None = None
    """Adds to the keys what the known mistakes print. It is a step apart, as it is slow."""
    main_name: str = ""
    """The students' main file or class. By default `word-ladder` has `WordLadder`."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Each group's description, in order. By default the cases say what groups there are."""
    group_noun: str = "group"
    """What its handout calls a group. A recipe has a placeholder of that name."""
    calibration: tuple[CaseSpec, ...] = ()
    """Small, public, unmarked cases that every program is run on, for `judge_together`."""
    recipe_finder: RecipeFinder | None = None
    """Finds out, on the calibration cases, how to run a program that ignores the contract."""
    judge_together: JudgeTogether = judged_alone
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    practice: Callable[[Programs], Sequence[Case]] = _nothing
    """Makes the practice cases, with keys and short time limits, the simplest first.

    They are public and unmarked. A program that loses marks is run on some, to find out why.
    """
    authoring: AuthoringHooks = field(default_factory=AuthoringHooks)
    solve: Callable[[str, str], str] | None = None
    """What a perfect program prints, given a group and the text of an input file."""
    reference: tuple[Path, ...] = ()
    """The files or folders of the model answer, for `similarity`."""
    judging_modules: tuple[str, ...] = ()
    """What the kit needs beyond the modules that define the keys and `diagnosis`.

    A package is packed whole, and students can read it.
    """
    public_files: tuple[Path, ...] = ()
    """Those of the course's files whose text is in the keys, and so in the kit."""
    upload_name: str = "(?!)"
    id_template: str = ""
    """The name that the handout prescribes for an upload, and the id to make of a match."""
    min_output_mb: int = 1


@dataclass(frozen=True, kw_only=True)
class AssignmentType:
    """A plug-in: the schemas of its part of a course's files, and how to set it up from them."""

    case_spec: type[CaseSpec]
    create: Callable[[Any], Assignment]
    """Takes an instance of `settings`."""
    settings: type[Section] | None = None
    """Its own keys in config.yaml. A change to any of them makes the answer keys anew."""
    weights: type[WeightsSpec] | None = None
    """The parts of an answer, if they earn their shares separately."""
