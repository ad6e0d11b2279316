"""Defines a course as the later stages see it: plain values that have already been validated."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cached_property

from grader.course.overrides import NO_OVERRIDE, Decision, Decisions, Override, resolve
from grader.course.term import Standing, no_standing
from grader.intake.main_file import main_from_recipe
from grader.intake.provided import lay_over
from grader.intake.reader import Reader
from grader.intake.repair import Repair
from grader.intake.submission import Packaging, Program, Submission
from grader.languages.language import Language
from grader.model.assignment import Assignment, Diagnosis
from grader.model.cases import Case, JudgeTogether, Weights
from grader.model.recipe import Discovery, Recipe, RecipeFinder
from grader.model.results import Owner, SubmissionResult
from grader.model.runs import Limits
from grader.util.errors import SetupError
from grader.util.numbers import rounded, total
from grader.util.text import suggestion

LATE_DEDUCTION = "late"


@dataclass(frozen=True)
class LatePolicy:
    percent_a_day: Fraction
    most_days: int
    is_of_the_maximum: bool
    applied_by: str | None = None
    """Who takes the deduction off: `grader` or `course-system`, if the course has said."""

    def percent(self, days: int) -> Fraction:
        if days > self.most_days:
            return Fraction(100)
        return min(Fraction(100), self.percent_a_day * days)


@dataclass(frozen=True)
class Deadline:
    last_moment: datetime
    """The last moment that is on time. It always has a time zone."""

    def local(self, time: datetime) -> datetime:
        """Return the time on the deadline's clock. A time with no zone is taken to be on it."""
        zone = self.last_moment.tzinfo
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)

    def days_late(self, time: datetime) -> int:
        # Within one zone Python subtracts by the wall clock, so days follow a change of the clocks.
        return max(0, math.ceil((self.local(time) - self.last_moment) / timedelta(days=1)))

    def extended(self, to: datetime | timedelta) -> "Deadline":
        moment = self.local(to) if isinstance(to, datetime) else self.last_moment + to
        return replace(self, last_moment=moment)


@dataclass(frozen=True)
class Criterion:
    """A level of a rubric, or one of its reusable comments."""

    points: Fraction
    text: str
    is_shared: bool = False
    """True for a comment that a marker has added, and that is not in config.yaml."""


@dataclass(frozen=True)
class Rubric:
    points: Fraction
    levels: Mapping[str, Criterion] = field(default_factory=dict)
    comments: Mapping[str, Criterion] = field(default_factory=dict)
    bonus: bool = False
    """True if its points are extra, and so are not counted in the maximum."""

    def score(self, base: Fraction | None, level: str | None, comments: Sequence[str]) -> Fraction:
        """Add the comments' points to the level's or to `base`, within the item's range."""
        added = total(self.comments[name].points for name in comments)
        return min(self.points, max(Fraction(0), self._start(base, level) + added))

    def explanation(
        self, level: str | None, comments: Sequence[str], base: Fraction | None
    ) -> list[str]:
        """Return the text that the student reads, with a line for each choice.

        A comment shows the points that it really gave or took, which the item's range can cut.
        """
        added = total(self.comments[name].points for name in comments)
        excess = self._start(base, level) + added - self.score(base, level, comments)
        lines = []
        for name in reversed(comments):
            comment, cut = self.comments[name], Fraction(0)
            if comment.points * excess > 0:
                cut = min(comment.points, excess, key=abs)
            excess -= cut
            paid = comment.points - cut
            lines.append(comment.text + (f" ({rounded(paid):+})" if paid else ""))
        if level:
            lines.append(self.levels[level].text)
        return lines[::-1]

    def _start(self, base: Fraction | None, level: str | None) -> Fraction:
        """Return the points to which the comments are added.

        With no level and no `base`, that is full marks, or 0 if the comments can only add.
        """
        if level:
            return self.levels[level].points
        if base is not None:
            return base
        # Adding a comment must not change the marks that have been given already.
        original = [comment for comment in self.comments.values() if not comment.is_shared]
        deducts = any(comment.points < 0 for comment in original)
        adds = any(comment.points > 0 for comment in original)
        return Fraction(0) if adds and not deducts else self.points


@dataclass(frozen=True)
class GroupRule:
    """Says which cases must pass for a group to earn any points."""

    depends_on: tuple[str, ...]
    """The groups that it needs, directly or not, and then itself if it is all or nothing."""
    rests_on_hidden_cases: bool
    """True if some of those cases are hidden. This stays true in a kit, which has none."""
    is_a_bonus: bool
    """True if all of its own cases are bonus ones."""


FORMAT_DEDUCTION = "format"
FORBIDDEN_DEDUCTION = "forbidden-name"
FIXED_INPUT_DEDUCTION = "fixed-input"


@dataclass(frozen=True)
class Policy:
    deductions: Mapping[str, Fraction]
    """The percentage of the cases' points that each finding costs, by its code."""
    strict_format: bool


@dataclass(frozen=True)
class Exercise:
    """An assignment as this course sets it."""

    packaging: Packaging
    groups: Mapping[str, str]
    """Each group's description, in the order of the columns."""
    group_noun: str
    cases: tuple[Case, ...]
    weights: Weights
    limits: Limits
    calibration: tuple[Case, ...]
    """Unmarked cases that show how a program behaves, whichever cases the course has."""
    judge_together: JudgeTogether
    diagnosis: Diagnosis
    deadline: Deadline | None
    late_policy: LatePolicy
    items: Mapping[str, Rubric]
    """The parts of the mark that only a person can give, such as a report's."""
    practice: tuple[Case, ...] = ()
    """Unmarked cases for finding out why a program lost marks. The simplest come first."""
    runs_hidden_cases_last: bool = False
    """True on Gradescope, where practice comes before the hidden cases and so covers all groups."""
    settings_digest: str = ""
    """A hash of the assignment's own settings."""
    recipe_finder: RecipeFinder | None = None
    lacks: tuple[str, ...] = ()
    """The groups that one program can't be run on, by its recipe."""
    unfit: frozenset[str] = frozenset()
    """The ids of the cases that it can't be run on, because of a value that it has fixed."""
    spare_calibration: Mapping[str, tuple[Case, ...]] = field(default_factory=dict)
    """Sets of calibration cases that a recipe can ask for, in place of the usual ones."""
    has_calls: bool = False
    """True if any of the assignment's cases is a call, even if only the others are being run."""
    group_rules: Mapping[str, GroupRule] = field(default_factory=dict)
    """The rule of each group that the course's `groups` names."""
    forbidden: tuple[str, ...] = ()
    """The names and modules that the handout bans."""
    undecided_libraries: tuple[str, ...] = ()
    """The libraries to ask the marker about. It is empty where there is no marker to ask."""
    line_hints: bool = True
    """False if students are not to be told which lines to look at."""
    try_edits: bool = True
    """False if no edited copy of a student's program is to be run."""

    @cached_property
    def max_score(self) -> Fraction:
        """Return what a mark is out of. A bonus can take a mark above this."""
        parts: list[Case | Rubric] = [*self.cases, *self.items.values()]
        return total(part.points for part in parts if not part.bonus)

    @cached_property
    def highest_score(self) -> Fraction:
        """Return the mark for work that earns everything, including every bonus."""
        parts: list[Case | Rubric] = [*self.cases, *self.items.values()]
        return total(part.points for part in parts)

    def must_be_passed(self, case: Case) -> bool:
        """Return True if failing a case fails its group. A bonus case fails only a bonus group."""
        rule = self.group_rules.get(case.group)
        return bool(rule and (rule.is_a_bonus or not case.bonus))

    @cached_property
    def runs(self) -> tuple[Case, ...]:
        """Return the cases that every program is run on, with the calibration cases first."""
        cases = (*self.calibration, *self.cases)
        return tuple(c for c in cases if c.group not in self.lacks and c.id not in self.unfit)

    @property
    def shown_cases(self) -> dict[str, Case]:
        """Return every case that a student may see, by its id."""
        cases = (*self.cases, *self.calibration, *self.practice)
        return {case.id: case for case in cases if not case.hidden and not case.only_tests}

    def cpu_seconds_for(self, case: Case) -> float:
        """Return a case's time limit, before its language's factor."""
        return case.time_limit or self.limits.cpu_seconds * case.time_scale

    def limits_for(self, case: Case, language: Language) -> Limits:
        """Return the limits of one run, with what the language's runtime needs on top."""
        return replace(
            self.limits,
            cpu_seconds=self.cpu_seconds_for(case) * language.time_factor,
            memory_mb=self.limits.memory_mb + language.extra_memory_mb,
            processes=self.limits.processes + language.extra_processes,
        )


@dataclass(frozen=True)
class Course:
    config_file: str
    cases_path: str
    exercises: Mapping[str, Exercise]
    languages: Mapping[str, Language]
    """The languages that its own programs may be in. Each `Packaging` has the students'."""
    build_limits: Limits
    policy: Policy
    base_image: str | None
    overrides: Mapping[Owner, Decisions]
    """All that the markers have decided about each student."""
    assignments: Mapping[str, Assignment] = field(compare=False)
    """Each exercise's plug-in. They hold the solutions, so a kit has none."""
    standing_of: Callable[[Owner], Standing] = field(default=no_standing, compare=False)
    """Looks a submission up in the record, for the commands that mark a whole class."""

    def require_assignment(self, name: str | None) -> None:
        if name is not None and name not in self.exercises:
            raise SetupError(f'There is no assignment "{name}". {suggestion(name, self.exercises)}')

    def exercise_of(self, submission: Submission | SubmissionResult) -> Exercise | None:
        """Return None for an upload that could not be placed in any assignment."""
        return self.exercises.get(submission.assignment) if submission.assignment else None

    def runnable(self, submission: Submission) -> "Runnable | None":
        """Return None for a submission that has no program."""
        exercise = self.exercise_of(submission)
        if not exercise or not submission.program:
            return None
        program = lay_over(submission.program, exercise.packaging)
        return Runnable(submission, program, exercise, self)

    def override_for(self, submission: Submission) -> Override:
        """Return the decisions that apply to this attempt."""
        decisions = self.overrides.get(submission.owner)
        return resolve(decisions, submission) if decisions else NO_OVERRIDE

    def extension_for(self, submission: Submission) -> Decision[datetime | timedelta] | None:
        """Return the marker's extension. A team has the longest of its members'."""
        exercise = self.exercise_of(submission)
        if not exercise or not (deadline := exercise.deadline):
            return None
        extensions = self.override_for(submission).extensions
        return max(
            extensions, key=lambda own: deadline.extended(own.value).last_moment, default=None
        )

    def deadline_for(self, submission: Submission) -> Deadline | None:
        """Return the marker's extension, or else the later of the course's and student's dates."""
        exercise = self.exercise_of(submission)
        if not exercise or not exercise.deadline:
            return None
        deadline, due = exercise.deadline, submission.record.due
        if extension := self.extension_for(submission):
            deadline = deadline.extended(extension.value)
            # One member's extension can't cut short what the course system gave another.
            if not extension.part:
                return deadline
        return deadline.extended(due) if due and deadline.days_late(due) else deadline

    def is_before_the_cut_off(self, submission: Submission, time: datetime | None) -> bool:
        """Return False if this attempt is too late to count, by `time` or a marker's decision."""
        if not (exercise := self.exercise_of(submission)):
            return True
        deadline, override = self.deadline_for(submission), self.override_for(submission)
        days = deadline.days_late(time) if deadline and time else 0
        if override.days_late and override.days_late not in override.stale:
            days = override.days_late.value
        return days <= exercise.late_policy.most_days

    @property
    def reader(self) -> Reader:
        """Return a reader that follows the markers' choices of main file, and their repairs."""
        main_files: dict[Owner, str] = {}
        repairs: dict[Owner, Repair] = {}
        for owner, decisions in self.overrides.items():
            override = resolve(decisions, None)
            if override.recipe and override.recipe.main:
                main_files[owner] = override.recipe.main
            if override.repair:
                repairs[owner] = override.repair
        packagings = [exercise.packaging for exercise in self.exercises.values()]
        return Reader(packagings, main_files=main_files, repairs=repairs)

    @property
    def accepted_languages(self) -> dict[str, Language]:
        """Return the languages that the assignments in use accept, by their toolchains' names."""
        accepted: dict[str, Language] = {}
        for name in self.in_use or self.exercises:
            for language in self.exercises[name].packaging.languages.values():
                # A language is not optional if any one assignment has asked for it.
                if language.toolchain_name not in accepted or not language.optional:
                    accepted[language.toolchain_name] = language
        return accepted

    @property
    def main_names(self) -> dict[str, str]:
        return {name: exercise.packaging.main_name for name, exercise in self.exercises.items()}

    @property
    def in_use(self) -> list[str]:
        """Return the names of the assignments that have cases."""
        return [name for name, exercise in self.exercises.items() if exercise.cases]


@dataclass(frozen=True)
class Runnable:
    """A submission that has a program, with all that is needed to run it and mark it."""

    submission: Submission
    program: Program
    """The submission's program, with the course's own files laid over it."""
    usual_exercise: Exercise
    """The exercise as the handout sets it, without any recipe."""
    course: Course
    discovery: Discovery | None = None
    """How the search for its recipe ended, once that is known."""
    copy_of: Program | None = None
    """For a changed copy, the program that it was made from, and in whose sandbox it runs."""
    only_build: int | None = None
    """Which of the ways to build a copy is known to work. If it is None, they are all tried."""

    @property
    def original(self) -> Program:
        """Return the program whose files its sandbox starts with."""
        return self.copy_of or self.program

    @cached_property
    def override(self) -> Override:
        return self.course.override_for(self.submission)

    @property
    def recipe(self) -> Recipe | None:
        """Return the recipe that was found, or else the marker's."""
        if self.discovery and self.discovery.recipe:
            return self.discovery.recipe
        return self.written_recipe

    @cached_property
    def written_recipe(self) -> Recipe | None:
        """Return the marker's recipe, unless it names a file or a text that this attempt lacks."""
        recipe = self.override.recipe
        if not recipe:
            return None
        for old in recipe.source:
            if not any(old in text for text in self.program.sources.values()):
                return None
        return recipe if self._main_programs.keys() == recipe.mains.keys() else None

    @cached_property
    def _main_programs(self) -> dict[str, Program]:
        """Return the program for each of the recipe's `mains` that can share this one's sandbox."""
        programs, recipe, own = {}, self.override.recipe, self.program
        for group, name in recipe.mains.items() if recipe else ():
            if not main_from_recipe(self.submission.handed_in, {"": own.language}, name):
                continue
            other = self.read_again(name, self.override.repair)
            if other and other.program.folder == own.folder:
                programs[group] = other.program
        return programs

    def program_for(self, case: Case) -> Program:
        """Return the program that runs a case, with any main file or edits from the recipe."""
        if not (recipe := self.recipe):
            return self.program
        program = self._main_programs[case.group] if case.group in recipe.mains else self.program
        if not recipe.source:
            return program
        files = dict(program.files)
        for path, text in program.sources.items():
            files[path] = recipe.edited_source(text, case, self.usual_exercise.group_noun).encode()
        return replace(program, files=files)

    @cached_property
    def exercise(self) -> Exercise:
        """Return the exercise with each case's input in the form that this program takes."""
        usual, recipe = self.usual_exercise, self.recipe
        if not recipe:
            return usual

        def adapted(cases: Sequence[Case]) -> tuple[Case, ...]:
            return tuple(recipe.applied_to(case, usual.group_noun) for case in cases)

        def fitting(cases: Sequence[Case]) -> list[Case]:
            return [case for case in cases if not recipe.ignored_value(case)]

        cases = usual.cases
        if recipe.renames and usual.recipe_finder and (rename := usual.recipe_finder.rename):
            cases = tuple(rename(case, recipe.fixed) for case in cases)
        calibration = usual.spare_calibration.get(recipe.practice, usual.calibration)
        return replace(
            usual,
            cases=adapted(cases),
            calibration=adapted(fitting(calibration)),
            practice=adapted(fitting(usual.practice)),
            lacks=recipe.lacks,
            unfit=frozenset(case.id for case in cases if recipe.ignored_value(case)),
            # Hints and edited copies know of only one main file.
            line_hints=usual.line_hints and not recipe.mains,
            try_edits=usual.try_edits and not recipe.mains,
        )

    def read_again(self, main: str | None, repair: Repair | None) -> "Runnable | None":
        """Return the submission as it would be run with this choice of main file and repair."""
        submission = self.submission
        # A check may have fitted the program's language to the student's own toolchain.
        language, packaging = self.program.language, self.usual_exercise.packaging
        packaging = replace(packaging, languages={**packaging.languages, language.name: language})
        reader = Reader([packaging], main_files={submission.owner: main} if main else {})
        other = reader.read_again(submission)
        if repair:
            other = reader.repaired(other, repair)
        # It keeps the attempt's name, so that the marker's decisions apply to both programs.
        return self.course.runnable(replace(other, version=submission.version))

    @property
    def recipe_finder(self) -> RecipeFinder | None:
        """Return the assignment's finder, unless it is known how the program takes its input."""
        written = self.written_recipe
        if self.discovery or (written and not written.gives_only_main):
            return None
        return self.usual_exercise.recipe_finder


def as_unmarked(unmarked: Sequence[Case], cases: Sequence[Case], kind: str) -> list[Case]:
    """Make cases public and worth nothing, and give them names that no marked case has.

    A case is left out if none of the marked `cases` is in its group.
    """
    prefix = f"{kind}-"
    while any(case.name.lower().startswith(prefix) for case in cases):
        prefix = f"extra-{prefix}"
    groups = {case.group for case in cases}
    return [
        replace(case, name=prefix + case.name, points=Fraction(0), hidden=False)
        for case in unmarked
        if case.group in groups
    ]


def practice_for(exercise: Exercise, offered: Sequence[Case]) -> tuple[Case, ...]:
    """Return the practice cases that neither give a hidden case away nor repeat a public one."""
    hidden = {case.puzzle for case in exercise.cases if case.hidden}
    public = {(case.puzzle, case.group) for case in exercise.cases}
    usable = []
    for case in as_unmarked(offered, exercise.cases, "practice"):
        if case.puzzle not in hidden and (case.puzzle, case.group) not in public:
            seconds = min(
                case.time_limit or exercise.limits.cpu_seconds, exercise.limits.cpu_seconds
            )
            usable.append(replace(case, time_limit=seconds))
    return tuple(usable)
