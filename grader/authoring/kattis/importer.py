"""Makes an assignment from a problem package: copies its files, and writes its settings."""

import math
import shlex
import textwrap
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from grader.authoring.kattis.package import Package, RefusalError, answer_of, visible
from grader.authoring.kattis.scoring import Group, groups_of
from grader.authoring.kattis.solutions import Solution, Trial, copy_whole
from grader.authoring.kattis.unpacking import opened
from grader.authoring.kattis.validator import read_flags
from grader.authoring.new_assignment import REFERENCE_FOLDER, NewAssignment, new_assignment
from grader.course.course import Course
from grader.course.loading import NAME_RULE, is_assignment_name, usual_main_name
from grader.marking.context import Context
from grader.util.errors import SetupError
from grader.util.text import counted, listed

# Where a package gives no time limit, its accepted programs get this long to show what they need.
_TRIAL_SECONDS = 60
_OUR_LANGUAGE_NAMES = {"python3": "python", "octave": "matlab"}
_OPTIMISED_COMPILERS = ("gcc", "g++")
_DRIVER_NAMES = ("main", "__main__")


@dataclass
class Imported:
    """Holds the summary and the warnings that `init` prints after it has imported a package."""

    name: str
    summary: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    """Warnings about the parts of the package that were left out, or that work differently here."""


def import_package(
    course: Path, source: Path, name: str | None, checker: Path | None, sandbox: str
) -> Imported:
    """Add a package to a course, which may be new. If it is refused, nothing is written.

    `checker` is the teacher's own, which takes the place of the package's output validator.
    """
    name = name or (source.resolve().name if source.is_dir() else source.stem)
    if not is_assignment_name(name):
        raise SetupError(f"The assignment's name {NAME_RULE}. Give one with --assignment.")
    with new_assignment(course, name) as new, opened(source) as root:
        return _Importer(Package(root), new, sandbox).run(checker)


class _Importer:
    """Fills in an assignment's settings step by step, trying it as it goes."""

    def __init__(self, package: Package, new: NewAssignment, sandbox: str) -> None:
        self._package, self._new, self._sandbox = package, new, sandbox
        self._settings: dict[str, Any] = {}
        self._comments: dict[str, str] = {}
        self._report = Imported(new.name)

    def run(self, checker: Path | None) -> Imported:
        groups = groups_of(self._package)
        has_one_answer = self._set_comparison(checker)
        self._copy_cases(groups)
        self._copy_included_files()
        if "main" not in self._settings:
            self._settings = {"main": usual_main_name(self._new.name), **self._settings}
            self._comments["main"] = "The name that students are asked to give their main file."
        course = self._load().course
        self._set_languages(course)
        self._set_limits(course)

        trial = self._trial()
        solutions = trial.solutions()
        self._report_left_out(trial)
        self._require_a_solution(solutions, has_own_checker=bool(checker))
        self._set_time_limit(solutions)
        self._copy_mistakes()
        self._copy_reference(solutions, has_one_answer)

        context = self._load()
        context.ready_to_mark(context.course, [self._new.name])
        self._new.add_to_course(self._entry())
        return self._report

    def _set_comparison(self, own_checker: Path | None) -> bool:
        """Choose how outputs are judged. Return True if any right output will do as the answer."""
        package = self._package
        if own_checker:
            self._add_checker(own_checker.read_bytes())
            if flags := package.validator_flags:
                self._caution(
                    f"Your checker is not given the validator's flags: {listed([*flags], 9)}."
                )
            return False
        if package.has_own_validator:
            raise RefusalError(
                "it has an output validator of its own. A checker runs outside the sandbox, and on "
                "students' machines, so we don't run a package's program as one. Write its rules "
                "as a Python checker, and give that with --checker"
            )
        validator = read_flags(package.validator_flags)
        if validator.compares_bytes:
            self._settings["compare"] = "exact"
        else:
            self._add_checker(validator.checker().encode())
            if validator.space_change_sensitive:
                self._caution(
                    "An output's spacing must match, but Windows and Unix line ends count as "
                    "the same."
                )
        return not validator.has_tolerance

    def _add_checker(self, source: bytes) -> None:
        self._reserve("checker", Path("checkers", f"{self._new.name}.py")).write_bytes(source)
        self._settings["checker_seconds"] = _number(
            Decimal(str(self._package.settings.limits.validation_time))
        )

    def _copy_cases(self, groups: list[Group]) -> None:
        """Copy each group's cases into one folder, and write the groups' settings."""
        answers = set()
        for group in groups:
            folder = self._new.cases / group.folder.path.relative_to(self._package.data.path)
            for stdin in group.folder.all_inputs:
                target = folder / "-".join(stdin.relative_to(group.folder.path).parts)
                if target.exists():
                    raise RefusalError(f"two cases of {group.folder.name} would be {target.name}")
                copy_whole(stdin, target)
                copy_whole(answer_of(stdin), answer_of(target))
                answers.add(hash(tuple(answer_of(stdin).read_bytes().split())))
        if len(answers) == 1:
            self._settings["same_output"] = True
        self._settings["groups"] = {group.name: _group_settings(group) for group in groups}
        if "scoring" not in self._package.settings.type:
            self._comments["groups"] = (
                "For a share of the points for each case, remove all_or_nothing and needs."
            )
        hidden, total = len(self._package.secret.all_inputs), len(self._package.data.all_inputs)
        points = _number(sum((group.points for group in groups), Decimal(0)))
        self._say(f"It has {counted(total, 'case')}, {hidden} of them hidden, for {points} points.")

    def _copy_included_files(self) -> None:
        if not (files := self._package.included_files()):
            return
        provided = self._reserve("provided", Path("provided", self._new.name))
        for name, path in files.items():
            copy_whole(path, provided / name)
            if name.stem.lower() in _DRIVER_NAMES and len(name.parts) == 1:
                main = self._settings.setdefault("main", name.stem)
                if main != name.stem:
                    raise RefusalError(f"its main files are called both {main} and {name.stem}")
        if len(visible(self._package.root / "include")) > 1:
            self._caution("Every program is given the included files of all the languages.")

    def _set_languages(self, course: Course) -> None:
        """Follow a contest's judge, which optimises, and gives every language the same time."""
        allowed = {_OUR_LANGUAGE_NAMES.get(code, code) for code in self._package.settings.languages}
        languages = course.exercises[self._new.name].packaging.languages
        if not allowed or "all" in allowed:
            allowed = set(languages)
        if allowed.isdisjoint(languages):
            raise RefusalError(f"it allows only {listed(sorted(allowed))}, which the course lacks")
        changes: dict[str, dict[str, Any]] = {}
        for name, language in languages.items():
            if name not in allowed:
                changes[name] = {"enabled": False}
                continue
            if language.time_factor != 1:
                changes[name] = {"time_factor": 1}
            compiler, *options = language.build or [""]
            if compiler in _OPTIMISED_COMPILERS and not any(o.startswith("-O") for o in options):
                words = [w if w.startswith("{") else shlex.quote(w) for w in options]
                changes.setdefault(name, {})["build"] = " ".join([compiler, "-O2", *words])
        if changes:
            self._settings["languages"] = changes
            self._comments["languages"] = "As in a contest, all languages get the same time."

    def _set_limits(self, course: Course) -> None:
        limits, building = self._package.settings.limits, course.build_limits
        self._settings["limits"] = {
            "cpu_seconds": self._package.stated_time_limit or _TRIAL_SECONDS,
            "output_mb": limits.output,
        }
        if limits.memory:
            self._settings["limits"]["memory_mb"] = limits.memory
        if limits.code:
            self._caution(f"The limit of {limits.code} KiB on a program's source is not applied.")
        seconds = limits.compilation_time or building.cpu_seconds
        memory = limits.compilation_memory or building.memory_mb
        if seconds > building.cpu_seconds or memory > building.memory_mb:
            self._caution(
                f"The package gives a build {seconds:g} s and {memory} MB, which is more than "
                "the course does. Raise build_limits in config.yaml."
            )

    def _require_a_solution(self, solutions: list[Solution], has_own_checker: bool) -> None:
        """Refuse a package if nothing shows that its code and the teacher's work together."""
        if solutions:
            return
        if has_own_checker or "provided" in self._settings:
            part = "your checker" if has_own_checker else "its included files"
            error = RefusalError(f"none of its accepted programs passes every case with {part}")
            raise SetupError("\n  ".join([str(error), *self._report.cautions]))
        self._caution(
            "None of the package's accepted programs passes every case here. Check the "
            "assignment with a solution of your own."
        )

    def _set_time_limit(self, solutions: list[Solution]) -> None:
        """Work out the limit by the package's rule, unless the package states it."""
        limits = self._package.settings.limits
        if self._package.stated_time_limit:
            return
        if not solutions:
            del self._settings["limits"]["cpu_seconds"]
            self._caution("It states no time limit, so it has the course's.")
            return
        slowest = max(solutions, key=lambda solution: solution.slowest_seconds)
        multiplier = limits.time_multipliers.ac_to_time_limit
        if self._package.settings.is_legacy:
            multiplier = limits.time_multiplier
        steps = math.ceil(Decimal(slowest.slowest_seconds) * multiplier / limits.time_resolution)
        seconds = _number(max(steps, 1) * limits.time_resolution)
        self._settings["limits"]["cpu_seconds"] = seconds
        rule = f"{multiplier} times the {slowest.slowest_seconds:.3f} s of {slowest.path.name}"
        self._say(f"The time limit is {seconds} s: {rule}, rounded up.")
        self._comments["limits"] = "The time limit comes from running the accepted programs."

    def _copy_mistakes(self) -> None:
        trial, found = self._trial(), self._new.folder / "mistakes"
        count = trial.copy_mistakes(found)
        self._report_left_out(trial)
        if count:
            found.rename(
                self._reserve("mistakes", Path(REFERENCE_FOLDER, f"{self._new.name}-mistakes"))
            )
            self._say(
                f"It has {counted(count, 'known mistake')}, in {self._settings['mistakes']}. "
                "Write your own advice in each one's first comment."
            )

    def _copy_reference(self, solutions: list[Solution], has_one_answer: bool) -> None:
        """Keep the quickest solution that passes our checks on a reference."""
        if not solutions:
            return
        folder = Path(REFERENCE_FOLDER, self._new.name)
        chosen = self._first_sound_reference(solutions) if has_one_answer else None
        kept = chosen or solutions[0].path
        copy_whole(kept, self._new.reserve(folder) / kept.name)
        if chosen:
            self._settings["reference"] = (folder / kept.name).as_posix()
            self._say(f"Its reference is {folder / kept.name}.")
        else:
            # With a tolerance, an output can be close to the answer file and not to a reference.
            self._comments["checker"] = "There is no reference: the .ans files are the answers."
            self._say(f"Its answers are the .ans files. A solution is in {folder}.")

    def _first_sound_reference(self, solutions: list[Solution]) -> Path | None:
        for solution in solutions:
            try:
                context = self._load(reference=str(solution.path))
                context.with_keys(context.course, [self._new.name])
            except SetupError as error:
                reason = str(error).replace(f"{self._package.root}/", "").splitlines()[0]
                self._caution(f"{solution.path.name} can't be the reference: {reason}")
            else:
                return solution.path
        return None

    def _reserve(self, key: str, path: Path) -> Path:
        """Set a key to a path in the course, and return where to write that file for now."""
        self._settings[key] = path.as_posix()
        return self._new.reserve(path)

    def _load(self, **settings: str) -> Context:
        return self._new.try_with(self._entry(**settings), self._sandbox)

    def _trial(self) -> Trial:
        return Trial(self._package, self._load(), self._new.name)

    def _entry(self, **more: str) -> str:
        """Return the assignment's lines for config.yaml."""
        text = ""
        for key, value in {**self._settings, **more}.items():
            if key in self._comments:
                text += f"# {self._comments[key]}\n"
            # This puts the innermost mappings in braces, which keeps the lines few.
            style = None if isinstance(value, dict) else False
            text += yaml.safe_dump(
                {key: value}, default_flow_style=style, sort_keys=False, width=999
            )
        return f"{self._new.name}:\n{textwrap.indent(text, '  ')}"

    def _report_left_out(self, trial: Trial) -> None:
        for reason in trial.left_out:
            self._caution(f"Left out: {reason}")
        if names := trial.in_other_languages:
            self._caution(
                "These programs were left out, because the assignment does not accept their "
                f"languages: {listed(names, 12)}."
            )

    def _say(self, sentence: str) -> None:
        self._report.summary.append(sentence)

    def _caution(self, sentence: str) -> None:
        self._report.cautions.append(sentence)


def _group_settings(group: Group) -> dict[str, Any]:
    settings: dict[str, Any] = {"points": _number(group.points)}
    if group.all_or_nothing:
        settings["all_or_nothing"] = True
    if group.needs:
        settings["needs"] = [needed.name for needed in group.needs]
    return settings


def _number(value: Decimal) -> int | float:
    return int(value) if value == int(value) else float(value)
