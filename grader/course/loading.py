"""Loads a course from config.yaml, its files of cases and the markers' decisions.

Mistakes in those files are collected and reported together, each with its line. Loading runs no
program, so it needs no sandbox.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from grader.assignments.registry import Registry, default_registry
from grader.course.case_files import read_cases
from grader.course.config import BUILD_LIMITS, config_schema
from grader.course.course import Course, Deadline, Exercise, LatePolicy, Policy, as_unmarked
from grader.course.files import SUBMISSIONS_NAME, everything_under
from grader.course.groups import named_groups, with_groups
from grader.course.languages import assignment_languages, course_languages
from grader.course.libraries import with_allowed_libraries
from grader.course.location import find_cases
from grader.course.overrides import Answer, Decisions, in_force
from grader.course.overrides_file import read_overrides
from grader.course.provided import with_provided
from grader.course.term import Schedule, Term
from grader.course.unused_inputs import report_unused_inputs
from grader.course.yaml_file import Node, Problems, read_yaml, validate
from grader.intake.submission import Packaging
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.model.assignment import Assignment
from grader.model.cases import Case, words_in_calls
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import UNPLACED
from grader.model.runs import Limits
from grader.model.schema import CaseSpec
from grader.util import cache
from grader.util.errors import InvalidCaseError, SetupError
from grader.util.hashing import digest
from grader.util.text import close_match, excerpt

NAME_RULE = "must start with a letter, and have only letters, digits, - and _"

_PlugIns = Mapping[str, type[Assignment]]
"""The class of each assignment, by its name."""


def load_course(
    config_file: Path,
    cases_path: Path | None = None,
    overrides_files: Sequence[Path] = (),
    registry: Registry | None = None,
    inputs_only: bool = False,
) -> Course:
    """Load a course from its files, or raise `SetupError` with every mistake in them.

    Keys that come from running a program are left out, for `Context.with_keys` to add. With
    `inputs_only`, keys that are slow to make are left out too.
    """
    problems = Problems()
    plug_ins, config = _read_config(config_file, registry or default_registry(), problems)
    cases_path = cases_path or find_cases(config_file)
    schemas = {name: plug_in.case_schema() for name, plug_in in plug_ins.items()}
    sections = config.assignments.by_key() if config else {}
    groups = {name: named_groups(section.groups) for name, section in sections.items()}
    specs = read_cases(cases_path, schemas, problems, groups)

    def usual_specs() -> dict[str, list[CaseSpec]]:
        """Return all the course's cases, of which `cases_path` may hold only some."""
        usual = find_cases(config_file)
        is_the_same = usual.resolve() == cases_path.resolve()
        return specs if is_the_same else read_cases(usual, schemas, Problems(), groups)

    def report(assignment: str, keys: Sequence[str | int], message: str) -> None:
        problems.add(config_file, _line_of(config_file, "assignments", assignment, *keys), message)

    assignments, exercises = {}, {}
    # With a mistake so far there is nothing to build, but the decisions are still checked.
    if not problems:
        assignments = _set_up_assignments(plug_ins, config)
        for name, assignment in assignments.items():
            own_specs = specs.get(name, [])
            exercise = _make_exercise(name, assignment, own_specs, config, inputs_only)
            try:
                places = sections[name].provided
                packaging = with_provided(exercise.packaging, places, assignment, cases_path)
                exercise = replace(exercise, packaging=packaging)
            except ValueError as error:
                report(name, ["provided"], f"provided {error}.")
            exercise = _with_calls(exercise, partial(report, name, ["languages"]))
            exercises[name] = with_groups(
                _without_unsuitable_setup_checks(exercise, assignment),
                sections[name].groups,
                partial(_groups_among, usual_specs, name, assignment),
                partial(report, name),
            )
            _refuse_files_named_as_the_program(exercises[name])
        report_unused_inputs(cases_path, exercises.values(), problems)
    exercises, overrides = read_overrides(overrides_files, list(plug_ins), exercises, problems)
    problems.raise_if_any()
    for name, assignment in assignments.items():
        assignment.answers = _agreed_answers(overrides.get((name, WHOLE_ASSIGNMENT), ()))
        exercises[name] = replace(exercises[name], judge_together=assignment.judge_by_the_answers())
        exercises[name] = with_allowed_libraries(exercises[name], assignment.answers)

    deductions = {code: Fraction(percent) for code, percent in config.deductions.by_key().items()}
    return Course(
        config_file=str(config_file.resolve()),
        cases_path=str(cases_path.resolve()),
        exercises=exercises,
        languages=course_languages(config),
        build_limits=config.build_limits.over(BUILD_LIMITS),
        policy=Policy(deductions, config.strict_format),
        base_image=config.base_image,
        overrides=overrides,
        assignments=assignments,
    )


def load_assignments(config_file: Path) -> dict[str, Assignment]:
    """Set up the course's assignments from config.yaml, without reading any cases."""
    return _set_up_assignments(*_valid_config(config_file))


def load_site_url(config_file: Path) -> str:
    """Return the site's public address, with no slash at its end. It is empty if it is not set."""
    return str(_valid_config(config_file)[1].site.url)


def load_term(config_file: Path) -> Term:
    """Return the settings that span the assignments, without reading any cases."""
    config = _valid_config(config_file)[1]
    sections = config.assignments.by_key()
    # Timestamps are compared, since Python compares two times in one zone by the wall clock.
    due = {name: own.deadline.timestamp() for name, own in sections.items() if own.deadline}
    order = sorted(sections, key=lambda name: (due.get(name, math.inf), name))
    most_days, in_teams, schedules = {}, {}, {}
    for name, own in sections.items():
        schedules[name] = Schedule(own.opens, own.release, own.attempts.per_day, own.attempts.total)
        if own.deadline and own.late.percent_a_day and own.late.most_days:
            most_days[name] = own.late.most_days
        if own.teams is not None:
            in_teams[name] = own.teams
    weights = config.term.weights.by_key()
    return Term(
        tuple(order),
        {name: Fraction(weight) for name, weight in weights.items() if weight is not None},
        config.term.late_days,
        most_days,
        config.term.excused.by_key(),
        in_teams,
        schedules,
    )


def is_assignment_name(name: str) -> bool:
    """Return True if an assignment may have this name, which is also used for folders."""
    is_reserved = name in (UNPLACED, SUBMISSIONS_NAME)
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name)) and not is_reserved


def usual_main_name(assignment: str) -> str:
    """Return the default name of the main file, such as `WordLadder` for `word-ladder`."""
    return "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", assignment))


def _valid_config(path: Path) -> tuple[_PlugIns, Any]:
    """Do what `_read_config` does, but raise `SetupError` if the file has mistakes."""
    problems = Problems()
    found = _read_config(path, default_registry(), problems)
    problems.raise_if_any()
    return found


def _read_config(path: Path, registry: Registry, problems: Problems) -> tuple[_PlugIns, Any]:
    """Return each assignment's plug-in, and the validated config. It is None if it is invalid."""
    document = read_yaml(path, problems)
    if document is None:
        # Stop now. We don't know the course's own assignments, so we would wrongly report every
        # file of cases for one of them too.
        problems.raise_if_any()
    plug_ins = _choose_plug_ins(document, registry, path, problems)
    schema = _schema_for(*plug_ins.items())
    return plug_ins, document and validate(schema, document, path, problems)


@lru_cache(maxsize=32)
def _schema_for(*plug_ins: tuple[str, type[Assignment]]) -> Any:
    """Build the config's schema only once. That is slow, and one command reads the file often."""
    return config_schema(dict(plug_ins))


def _choose_plug_ins(
    config: Node | None, registry: Registry, path: Path, problems: Problems
) -> _PlugIns:
    """Return the registry's named plug-ins, then the custom one for each other name in `config`."""
    plug_ins = dict(registry.named)
    sections = config.parts.get("assignments") if config else None
    if not sections or not isinstance(sections.value, dict):
        return plug_ins
    custom_schema = registry.custom.settings_schema
    custom_keys = set(custom_schema.model_fields) if custom_schema else set()
    for name, node in sections.parts.items():
        name = str(name)
        # A name such as `three-digit`, with none of a custom assignment's keys, is a misspelling.
        # It gets no plug-in, so validation reports it and suggests the right name.
        is_misspelt = close_match(name, registry.named) and custom_keys.isdisjoint(node.parts)
        if name not in plug_ins and not is_misspelt:
            plug_ins[name] = registry.custom
            if not is_assignment_name(name):
                problems.add(path, node.line, f"the name {excerpt(name)} {NAME_RULE}.")
    return plug_ins


def _set_up_assignments(plug_ins: _PlugIns, config: Any) -> dict[str, Assignment]:
    """Make an instance of each plug-in, giving it only its own keys from the config."""
    assignments = {}
    for name, section in config.assignments.by_key().items():
        settings = None
        if schema := plug_ins[name].settings_schema:
            own_values = {key: getattr(section, key) for key in schema.model_fields}
            # The values have been validated already, as part of the section.
            settings = schema.model_construct(**own_values)
        assignments[name] = plug_ins[name](settings)
    return assignments


def _agreed_answers(decisions: Decisions) -> dict[str, bool]:
    """Return True or False for each question answered. It stays open if two markers disagree."""
    verdicts: dict[str, set[bool]] = {}
    for decision in in_force(decisions):
        if isinstance(answer := decision.value, Answer):
            verdicts.setdefault(answer.code, set()).add(answer.passes)
    return {code: given.pop() for code, given in verdicts.items() if len(given) == 1}


def _make_exercise(
    name: str, assignment: Assignment, specs: Sequence[CaseSpec], config: Any, inputs_only: bool
) -> Exercise:
    """Combine an assignment with the course's cases, weights, limits and deadline for it."""
    settings = assignment.settings
    settings_digest = digest(name, settings.model_dump(mode="json") if settings else None)
    cases = _make_cases(assignment, specs, settings_digest, inputs_only)
    calibration_specs = assignment.calibration_specs() if cases else ()
    calibration = _make_cases(assignment, calibration_specs, settings_digest, inputs_only)
    spare = {}
    for kind, own_specs in assignment.spare_calibration_specs().items() if cases else ():
        own_cases = _make_cases(assignment, own_specs, settings_digest, inputs_only)
        spare[kind] = tuple(as_unmarked(own_cases, cases, "calibration"))

    section = config.assignments.by_key()[name]
    late = section.late
    shared = config.limits.over(Limits())
    shared = replace(shared, output_mb=max(shared.output_mb, assignment.min_output_mb))
    weights = getattr(section, "weights", ())
    return Exercise(
        packaging=Packaging(
            name,
            section.main or assignment.main_name or usual_main_name(name),
            _files_of_every_case(cases),
            assignment.upload_name,
            assignment.id_template,
            assignment_languages(name, assignment, config),
        ),
        groups=assignment.groups or _groups_of(cases),
        group_noun=assignment.group_noun,
        cases=tuple(cases),
        weights={part: Fraction(weight) for part, weight in weights},
        limits=section.limits.over(shared),
        calibration=tuple(as_unmarked(calibration, cases, "calibration")),
        spare_calibration=spare,
        settings_digest=settings_digest,
        recipe_finder=assignment.recipe_finder,
        judge_together=assignment.judge_together,
        diagnosis=assignment.diagnosis,
        deadline=section.deadline and Deadline(section.deadline),
        late_policy=LatePolicy(
            Fraction(late.percent_a_day), late.most_days, late.of == "maximum", late.applied_by
        ),
        items={name: item.rubric() for name, item in section.items.items()},
        forbidden=section.forbid,
        line_hints=section.line_hints,
        try_edits=section.try_edits,
    )


def _make_cases(
    assignment: Assignment, specs: Sequence[CaseSpec], settings_digest: str, inputs_only: bool
) -> list[Case]:
    """Make the cases, the public ones first. Keys can be slow to work out, so they are cached."""

    def cases_of(spec: CaseSpec) -> list[Case]:
        if inputs_only:
            return list(assignment.make_inputs(spec))
        if assignment.adds_keys:
            # These have no keys yet, so there is nothing worth caching.
            return list(assignment.make_cases(spec))
        entry = digest(settings_digest, repr(spec))
        return cache.remembered(entry, lambda: list(assignment.make_cases(spec)))

    cases: list[Case] = []
    problems = Problems()
    for spec in sorted(specs, key=lambda spec: spec.hidden):
        try:
            cases += [replace(own, bonus=True) if spec.bonus else own for own in cases_of(spec)]
        except InvalidCaseError as error:
            if not spec.place:
                raise
            problems.add(*spec.place, str(error))
    problems.raise_if_any()
    return cases


def _with_calls(exercise: Exercise, report: Callable[[str], None]) -> Exercise:
    """Set an exercise up to import Python and accept no other language, if it has any calls."""
    if not any(case.call for case in exercise.cases):
        return exercise
    python = exercise.packaging.languages.get("python")
    if not python or not {"{main}", "{arguments}"} <= set(python.run):
        report("cases with a call need Python, with {main} and {arguments} in its run command.")
        return exercise
    # The packaging goes into the students' kit, so it must say nothing of the hidden cases.
    called = words_in_calls(case for case in exercise.cases if not case.hidden)
    packaging = replace(
        exercise.packaging,
        languages={"python": python},
        is_imported=True,
        called_names=tuple(sorted(called)),
    )
    return replace(exercise, packaging=packaging, has_calls=True)


def _without_unsuitable_setup_checks(exercise: Exercise, assignment: Assignment) -> Exercise:
    """Turn off the check of the set-up for each language that has the course's own commands.

    When a student's program breaks down, we usually run one of ours to see whether the settings are
    to blame. A course's own commands may expect its provided files, or a program of its own kind.
    Running its reference has then already shown that they work.
    """
    packaging, languages = exercise.packaging, dict(exercise.packaging.languages)
    paths = [path for top in assignment.reference for path in (top, *everything_under(top))]
    for name, language in languages.items():
        usual = BUILTIN_LANGUAGES.get(name, language)
        has_own_commands = (language.build, language.run) != (usual.build, usual.run)
        has_a_reference = assignment.adds_keys and language.code_among(path.name for path in paths)
        if has_own_commands and (has_a_reference or packaging.provided):
            languages[name] = replace(language, echo_program="")
    return replace(exercise, packaging=replace(packaging, languages=languages))


def _groups_among(
    read_specs: Callable[[], Mapping[str, Sequence[CaseSpec]]], name: str, assignment: Assignment
) -> set[str]:
    cases = _make_cases(assignment, read_specs().get(name, []), "", inputs_only=True)
    return {case.group for case in cases}


def _line_of(path: Path, *keys: str | int) -> int:
    document = read_yaml(path, Problems())
    return document.nearest(keys).line if document else 1


def _refuse_files_named_as_the_program(exercise: Exercise) -> None:
    """Raise `SetupError` if a case's input file would overwrite a student's main file."""
    main = exercise.packaging.main_name
    sources: set[str] = set()
    for language in exercise.packaging.languages.values():
        sources.update(main + extension for extension in language.extensions)
    for case in exercise.cases:
        for name in sources.intersection(case.input_files):
            raise SetupError(
                f"The case {case.id} has a file {name}, which would overwrite a student's main "
                "file. Give it another name."
            )


def _files_of_every_case(cases: list[Case]) -> tuple[str, ...]:
    """Return the names of the input files that all of the cases have."""
    names = list(cases[0].input_files) if cases else []
    for case in cases:
        names = [name for name in names if name in case.input_files]
    return tuple(names)


def _groups_of(cases: list[Case]) -> Mapping[str, str]:
    return {case.group: "" for case in cases if case.group}
