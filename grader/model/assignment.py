"""The plug-in interface, which is all that the rest of the grader knows about an assignment.

A plug-in is a subclass of `Assignment`, and needs only two methods. It may add optional parts:

- A `Diagnosis` names the mistake behind a wrong answer.
- A `RecipeFinder`, from recipe.py, works out how to run a program that takes its input in its
  own way.
- An `Authoring` lets `grader audit`, `generate` and `hunt` work with the assignment.

An `Assignment` and its `Authoring` may use the reference solution, so they stay on the marker's
machine. The keys, `diagnosis.for_students()`, `recipe_finder` and `judge_together` are pickled into
the students' kit. Their modules must import neither the solution nor pydantic or YAML.
"""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from grader.model.cases import Case, Judgement, JudgeTogether, Weights, judged_alone
from grader.model.questions import Question
from grader.model.recipe import RecipeFinder

if TYPE_CHECKING:
    # The schemas need pydantic, which the students' kit does not have.
    from grader.model.schema import CaseSpec, Section, WeightsSpec

Judged = Sequence[tuple[Case, Judgement]]
"""Some of one program's runs, each as its case and the judgement of its output."""

Fields = dict[str, Any]
"""A case of one run, as the keys and values that a YAML file would give, without its name."""

REFUTED, MISSED, UNTESTED, EXACT = -1.0, -0.25, 0.0, 1.0
"""How well some mistakes can fit a run, from worst to best. See `Diagnosis.fit`."""


class Mistake(NamedTuple):
    """A known wrong way to solve an assignment."""

    code: str
    advice: str
    form: int = 0
    """A number that tells apart mistakes which share a code but print different things."""
    is_broad: bool = False
    """True if it says only that some rule is broken, and so fits many outputs.

    Such a mistake gives way to any that predicts just one output, and is never certain.
    """


Theory = tuple[Mistake, ...]
"""Mistakes that one program may make together, in the order of their forms."""


class InputError(ValueError):
    """An input file can't be read. `line` is the line at fault, counting from 1."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class ReferenceRuns(NamedTuple):
    """Holds the reference's outputs from several runs of one case, so that they can be compared."""

    first: bytes
    """The output that becomes the expected answer."""
    second: bytes
    """From a run with another hash seed and other addresses, which should make no difference."""
    without_prompts: bytes = b""
    """From a run that left the prompts out, if there was one."""


class Programs(Protocol):
    """Runs the course's own programs in the sandbox, and caches what they print.

    A program is a source file or a folder. If it does not build, `SetupError` is raised.
    """

    def answers(
        self, reference: Path, cases: Sequence[Case], may_have_prompts: Callable[[Case], bool]
    ) -> list[ReferenceRuns]:
        """Run the reference twice on each case, and once more to find any prompts.

        Raises `SetupError` if it crashes or exceeds a limit. It may exit with any status. Each
        output is what the case marks, as `Key.judge` describes.
        """

    def outputs(self, program: Path, cases: Sequence[Case]) -> list[bytes]:
        """Run a program that must work, such as the generator, and return each case's stdout.

        Raises `SetupError` if it fails on a case, or prints different things on two runs.
        """

    def attempts(self, programs: Sequence[Path], cases: Sequence[Case]) -> list[list[bytes | None]]:
        """Run programs that are allowed to fail, and return a list of outputs for each.

        Each list has the stdout of every case, or None where the run exceeded a limit.
        """

    def main_source(self, program: Path) -> tuple[str, str]:
        """Return the name and the text of a program's main file."""

    def trusted_source(self, path: Path) -> str:
        """Return the text of a file whose code will run outside the sandbox.

        Raises `SetupError` unless the user has shown that they trust this course.
        """


@dataclass(frozen=True)
class Diagnosis:
    """The optional part that names the mistake behind a wrong answer. This one knows none.

    A subclass says what a set of mistakes would print, and how well that fits a run. The grader
    then finds the set that fits best, tests it on practice cases, and decides what is certain.
    """

    def shown_by(self, case: Case) -> Collection[Mistake]:
        """Return the mistakes that would each fail the case, in a program with no other."""
        return ()

    def predict(self, theory: Theory, case: Case) -> Hashable:
        """Return a value for what a program with all these mistakes prints.

        Theories that print the same thing must have equal values.
        """
        return None

    def fit(self, theory: Theory, case: Case, judgement: Judgement) -> float:
        """Return how well a set of mistakes, which may be empty, accounts for one run.

        - `EXACT`: the program did just what the theory predicts, whether right or wrong.
        - A fraction: the two begin to go wrong alike, and then differ.
        - `UNTESTED`: the program went wrong before the theory says that it should.
        - `MISSED`: it went wrong where the theory says that it should, but in another way.
        - `REFUTED`: it is right where the theory goes wrong.
        """
        return UNTESTED

    def suspects(self, theory: Theory, failed: Judged) -> Iterable[tuple[Mistake, int]]:
        """Yield the mistakes that are worth adding to a theory, which misses these failed runs.

        Each comes with the index of a run that it may explain. The shortest runs are first.
        """
        for index, (case, _) in enumerate(failed):
            yield from ((mistake, index) for mistake in self.shown_by(case))

    def size(self, case: Case) -> int:
        """Return a rough measure of how much work a case is for a program."""
        return case.input_size

    def probes(self, public: Judged, offered: Sequence[Case]) -> Sequence[Case]:
        """Choose among the `only_tests` cases, for a program that fails every case alike."""
        return ()

    def describe(
        self, judged: Judged, named: Mapping[int, Mistake], visible: Judged
    ) -> list[Judgement]:
        """Add facts and pictures to the runs' causes, without changing a verdict or a share.

        `named` has the mistake that the grader will give to a run, by the run's index. Any other
        run may be given a cause here, if the output itself proves it. `visible` is the program's
        public and practice runs, for a cause that shows only in their pattern.
        """
        return [judgement for _, judgement in judged]

    def for_students(self) -> Diagnosis:
        """Return the diagnosis to pack for students. Override this if yours needs a solution."""
        return self


class Authoring:
    """The optional part that `audit`, `generate` and `hunt` use. Override what you need.

    `audit` needs `mistakes` and `mistaken_outputs`. `generate` and `hunt` also need `draw`.
    """

    mistakes: tuple[str, ...] = ()
    """The known mistakes' codes, with a code repeated for each form that its mistake takes.

    A mistake's number is its index here.
    """
    usual_runs: int = 12
    """How many cases `generate` makes by default."""
    candidates_per_run: float = 3
    """How many cases `generate` chooses among, for each that it keeps."""
    max_draws: int = 3000
    """How many cases `generate` draws before it gives up on catching a mistake."""

    # Checking cases against the known mistakes.

    def mistaken_outputs(self, case: Case) -> Iterable[tuple[int, bytes | None]]:
        """Yield each mistake's number with what it prints, or with None if it exceeds a limit."""
        return ()

    def losing_mistakes(
        self, case: Case, weights: Weights, numbers: Container[int]
    ) -> Iterable[int]:
        """Yield the numbers of those of the given mistakes that lose points on the case.

        Override this only if it is quicker than judging `mistaken_outputs`. The case has not been
        through `Assignment.add_mistakes`.
        """
        raise NotImplementedError

    def is_ambiguous(self, case: Case) -> bool:
        """Return True if the answer depends on a point that the handout leaves open."""
        return False

    def rewards_giving_up(self, case: Case) -> bool:
        """Return True if a program that does no work is likely to get the case right."""
        return False

    def guessable(self, cases: Sequence[Case]) -> Iterable[str]:
        """Describe each part of an answer that a program could make up, and still pass."""
        return ()

    # Making new cases.

    def draw(self, chance: random.Random, programs: Programs) -> list[Fields]:
        """Make one random case, or several if it is cheaper to make them together."""
        raise NotImplementedError

    def draw_rare(self, chance: random.Random) -> Iterable[Fields]:
        """Make a few random cases for the mistakes that `draw` seldom catches."""
        return ()

    def draw_unguessable(self, chance: random.Random) -> Iterable[Fields]:
        """Make a few random cases that together leave nothing `guessable`."""
        return ()

    def identity(self, case: Case) -> Hashable:
        """Return a value that is equal for cases that repeat each other. Don't use the key."""
        return case.group, case.puzzle

    def practice_inputs(self) -> Iterable[Case] | None:
        """Return the practice cases without their keys, or None to have them made in full.

        `generate` needs only their inputs, to avoid them. Override this if their keys are slow.
        """
        return None

    # Shrinking a case that a program fails.

    def simpler(self, fields: Fields) -> Iterable[Fields]:
        """Yield cases that are strictly simpler than this one, the simplest first."""
        return ()

    def size(self, case: Case) -> int:
        """Return how much work it is to trace the case by hand."""
        return case.input_size

    # The grader asks these before it calls a method that has no default.

    @property
    def can_draw(self) -> bool:
        return type(self).draw is not Authoring.draw

    @property
    def has_losing_mistakes(self) -> bool:
        return type(self).losing_mistakes is not Authoring.losing_mistakes


class Assignment(ABC):
    """A plug-in. Write `case_schema` and `make_cases`; everything else has a default.

    The grader makes one instance for each assignment of a course, from its settings in config.yaml.
    """

    settings_schema: ClassVar[type[Section] | None] = None
    """The assignment's own keys in config.yaml. If one changes, the answer keys are made again."""
    weights_schema: ClassVar[type[WeightsSpec] | None] = None
    """The parts of an answer, if each earns its share of the points separately."""

    main_name: str = ""
    """The students' main file or class. By default `word-ladder` has `WordLadder`."""
    languages: tuple[str, ...] = ()
    """The names of the languages that its handout allows. By default it takes all the course's."""
    groups: Mapping[str, str] = {}
    """Each group's description, in order. By default the cases say what groups there are."""
    group_noun: str = "group"
    """The handout's word for a group. A recipe has a placeholder of that name."""
    upload_name: str = "(?!)"
    """A pattern for the name that the handout prescribes for an upload. By default none matches."""
    id_template: str = ""
    """How to make a submission's id from a match of `upload_name`."""
    min_output_mb: int = 1
    """The course's shared limit on output is raised to at least this."""

    reference: tuple[Path, ...] = ()
    """The model answer's files or folders. `similarity` reads them, and sandboxes hide them."""
    private_files: tuple[Path, ...] = ()
    """The course's other files and folders that would give a solution or a hidden case away."""
    judging_modules: tuple[str, ...] = ()
    """The modules that the kit needs, besides those that define the keys and the parts below.

    A package is packed whole, and students can read it.
    """
    public_files: tuple[Path, ...] = ()
    """The course's files whose text is in the keys, so that students can read it in the kit."""

    diagnosis: Diagnosis = Diagnosis()
    recipe_finder: RecipeFinder | None = None
    """Uses the calibration cases to find out how to run a program that ignores the contract."""
    authoring: Authoring = Authoring()
    judge_together: JudgeTogether = staticmethod(judged_alone)
    """Set this to `staticmethod(f)`, where `f` is a function in a judging module.

    Don't write it as a method: the kit would then need the assignment's module, and its solution.
    """

    def __init__(self, settings: Any = None) -> None:
        """Keep `settings`, which is an instance of `settings_schema` if there is one."""
        self.settings = settings
        self.answers: Mapping[str, bool] = {}
        """The marker's answer to each question for the whole assignment: True for `pass`.

        They are filled in after `make_cases`, so only `add_keys` and later steps may use them.
        """

    @classmethod
    @abstractmethod
    def case_schema(cls) -> type[CaseSpec]:
        """Return the schema of one entry in a YAML file of cases.

        This is a class method so that cases can be checked even if config.yaml has mistakes.
        """

    @abstractmethod
    def make_cases(self, spec: Any) -> Iterable[Case]:
        """Turn an instance of the case schema into a `Case` for each run of the program.

        Each case has its input, and the `Key` that judges its output. The grader caches the
        result, so it must depend only on `spec` and the settings.
        """

    def make_inputs(self, spec: Any) -> Iterable[Case]:
        """Make the same cases for a caller that needs no keys. Override this if keys are slow."""
        return self.make_cases(spec)

    def add_keys(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        """Return the cases with their keys. Override this if keys come from running a program.

        `make_cases` then leaves the keys out, because there is no sandbox while a course loads.
        """
        return list(cases)

    def judge_by_the_answers(self) -> JudgeTogether:
        """Return `judge_together`. Override this if that depends on `answers`."""
        return self.judge_together

    def why_too_easy(self, cases: Sequence[Case]) -> str:
        """Say how a program that does no work could pass all of these cases, if it could."""
        return ""

    def open_questions(self, cases: Sequence[Case]) -> Iterable[Question]:
        """Return the questions for the whole assignment that came up in making these keys."""
        return ()

    def ignored_output(self, cases: Sequence[Case], programs: Programs) -> list[str]:
        """Describe what is left out of the right answers, for the teacher to check."""
        return []

    def add_mistakes(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        """Return the cases with keys that also record what each known mistake prints.

        This is a separate step because it is slow, and not every command needs it.
        """
        return list(cases)

    def calibration_specs(self) -> Sequence[CaseSpec]:
        """Return a few small, public, unmarked cases that every program is run on.

        `judge_together` and `recipe_finder` learn from those runs how the program behaves.
        """
        return ()

    def spare_calibration_specs(self) -> Mapping[str, Sequence[CaseSpec]]:
        """Return named sets of calibration cases, for programs that can't solve the usual ones.

        A recipe's `practice` names the set that takes the place of the usual cases.
        """
        return {}

    def practice_cases(self, programs: Programs) -> Sequence[Case]:
        """Make the practice cases, with keys and short time limits, the simplest first.

        They are public and unmarked. A program that loses marks is run on some, to find out why.
        """
        return ()

    def solve(self, group: str, input_text: str) -> str:
        """Return what a perfect program prints for an input file, for `grader solve`.

        Raise `InputError` if the text can't be read.
        """
        raise NotImplementedError

    # These tell the grader which of the optional methods a subclass has written.

    @property
    def adds_keys(self) -> bool:
        return type(self).add_keys is not Assignment.add_keys

    @property
    def adds_mistakes(self) -> bool:
        return type(self).add_mistakes is not Assignment.add_mistakes

    @property
    def can_solve(self) -> bool:
        return type(self).solve is not Assignment.solve
