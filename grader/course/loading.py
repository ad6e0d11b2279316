"""Puts a course together from its files. It runs no program in a sandbox."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from grader.assignments.registry import Registry, default_registry
from grader.course.case_files import read_cases
from grader.course.config import BUILD_LIMITS, config_schema
from grader.course.course import Course, Exercise, Policy
from grader.course.files import SUBMISSIONS_NAME
from grader.course.lateness import Deadline, LatePolicy
from grader.course.location import find_cases
from grader.course.overrides_file import read_overrides
from grader.course.practice import as_unmarked
from grader.course.problems import Problems
from grader.course.validation import validate
from grader.course.yaml_file import Node, read_yaml
from grader.intake.submission import Packaging
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.model.assignment import Assignment, AssignmentType, Programs
from grader.model.cases import Case
from grader.model.results import UNPLACED
from grader.model.runs import Limits
from grader.model.schema import CaseSpec
from grader.util import cache
from grader.util.errors import SetupError
from grader.util.hashing import digest
from grader.util.text import close_match, excerpt

NAME_RULE = "must start with a letter, and have only letters, digits, - and _"


def load_course(
    config_file: Path,
    cases_path: Path | None = None,
    overrides_files: Sequence[Path] = (),
    registry: Registry | None = None,
    inputs_only: bool = False,
) -> Course:
    """Raises `SetupError` with every mistake in the files.

    Cases come without keys if their assignment has `add_keys`, and may do with `inputs_only`.
    """
    problems = Problems()
    types, config = _read_config(config_file, registry or default_registry(), problems)
    cases_path = cases_path or find_cases(config_file)
    specs = read_cases(cases_path, {name: t.case_spec for name, t in types.items()}, problems)

    assignments, exercises = {}, {}
    for name, section in config.assignments.by_key().items() if not problems else ():
        settings = _own_settings(types[name], section)
        setting = f"{name} {settings!r}"
        assignment = assignments[name] = _with_caching(types[name].create(settings), setting)
        make = partial(_make_cases, assignment, setting, inputs_only)
        cases = make(specs.get(name, []))
        calibration = as_unmarked(
            make(assignment.calibration if cases else ()), cases, "calibration"
        )
        exercises[name] = _exercise(name, assignment, cases, calibration, section, config)
        exercises[name] = replace(exercises[name], settings_digest=digest(setting))
        _refuse_files_named_as_the_program(exercises[name])
    overrides = read_overrides(overrides_files, list(types), exercises, problems)
    problems.raise_if_any()

    languages = {}
    for name, section in config.languages.by_key().items():
        if section.enabled:
            languages[name] = section.over(BUILTIN_LANGUAGES[name])
    deductions = {code: Fraction(percent) for code, percent in config.deductions.by_key().items()}
    return Course(
        config_file=str(config_file.resolve()),
        cases_path=str(cases_path.resolve()),
        exercises=exercises,
        languages=languages,
        build_limits=config.build_limits.over(BUILD_LIMITS),
        policy=Policy(deductions, config.strict_format),
        base_image=config.base_image,
        overrides=overrides,
        types=types,
        assignments=assignments,
    )


def load_assignments(config_file: Path) -> dict[str, Assignment]:
    """The assignments as the course sets them, without reading its cases."""
    problems = Problems()
    types, config = _read_config(config_file, default_registry(), problems)
    problems.raise_if_any()
    sections = config.assignments.by_key()
    return {name: types[name].create(_own_settings(types[name], sections[name])) for name in types}


def is_assignment_name(name: str) -> bool:
    """It is used as the name of folders."""
    is_reserved = name in (UNPLACED, SUBMISSIONS_NAME)
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name)) and not is_reserved


def usual_main_name(assignment: str) -> str:
    """`WordLadder` for `word-ladder`."""
    return "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", assignment))


def _read_config(
    path: Path, registry: Registry, problems: Problems
) -> tuple[dict[str, AssignmentType], Any]:
    document = read_yaml(path, problems)
    if document is None:
        # Its assignments are unknown, so every file of cases for one of them would be blamed too.
        problems.raise_if_any()
    types = _assignment_types(document, registry, path, problems)
    return types, document and validate(config_schema(types), document, path, problems)


def _assignment_types(
    config: Node | None, registry: Registry, path: Path, problems: Problems
) -> dict[str, AssignmentType]:
    """The registry's named assignments, and then the course's own."""
    types = dict(registry.named)
    sections = config.parts.get("assignments") if config else None
    if not sections or not isinstance(sections.value, dict):
        return types
    own_keys = registry.custom.settings.model_fields if registry.custom.settings else {}
    for name, node in sections.parts.items():
        name = str(name)
        # A near miss with none of the keys of a course's own is reported as a misspelling.
        is_misspelt = close_match(name, registry.named) and own_keys.keys().isdisjoint(node.parts)
        if name not in types and not is_misspelt:
            types[name] = registry.custom
            if not is_assignment_name(name):
                problems.add(path, node.line, f"the name {excerpt(name)} {NAME_RULE}.")
    return types


def _own_settings(assignment_type: AssignmentType, section: Any) -> Any:
    schema = assignment_type.settings
    if schema is None:
        return None
    return schema.model_construct(**{key: getattr(section, key) for key in schema.model_fields})


def _make_cases(
    assignment: Assignment, setting: str, inputs_only: bool, specs: Sequence[CaseSpec]
) -> list[Case]:
    """Public ones first. Keys can be slow to work out, so they are cached."""
    in_order = sorted(specs, key=lambda spec: spec.hidden)

    def cases_of(spec: CaseSpec) -> list[Case]:
        return list(assignment.make_cases(spec))

    cases: list[Case] = []
    for spec in in_order:
        if inputs_only and assignment.make_inputs:
            cases += assignment.make_inputs(spec)
        elif assignment.add_keys:
            cases += cases_of(spec)
        else:
            cases += cache.remembered(digest(setting, repr(spec)), partial(cases_of, spec))
    return cases


def _with_caching(assignment: Assignment, setting: str) -> Assignment:
    """Keys that come from running a program are cached with that program's outputs instead."""
    if assignment.add_keys:
        return assignment

    def practice(programs: Programs) -> Sequence[Case]:
        return cache.remembered(digest(setting, "practice"), lambda: assignment.practice(programs))

    return replace(assignment, practice=practice)


def _exercise(
    name: str,
    assignment: Assignment,
    cases: list[Case],
    calibration: list[Case],
    section: Any,
    config: Any,
) -> Exercise:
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
        ),
        groups=assignment.groups or _groups_of(cases),
        group_noun=assignment.group_noun,
        cases=tuple(cases),
        weights={part: Fraction(weight) for part, weight in weights},
        limits=section.limits.over(shared),
        calibration=tuple(calibration),
        recipe_finder=assignment.recipe_finder,
        judge_together=assignment.judge_together,
        diagnosis=assignment.diagnosis,
        deadline=section.deadline and Deadline(section.deadline),
        late_policy=LatePolicy(Fraction(late.percent_a_day), late.most_days, late.of == "maximum"),
        items={name: item.rubric() for name, item in section.items.items()},
    )


def _refuse_files_named_as_the_program(exercise: Exercise) -> None:
    main = exercise.packaging.main_name
    sources = {main + end for language in BUILTIN_LANGUAGES.values() for end in language.extensions}
    for case in exercise.cases:
        for name in sources.intersection(case.input_files):
            raise SetupError(f"The case {case.id} has a file {name}, which would replace programs.")


def _files_of_every_case(cases: list[Case]) -> tuple[str, ...]:
    names = cases[0].input_files if cases else ()
    return tuple(name for name in names if all(name in case.input_files for case in cases))


def _groups_of(cases: list[Case]) -> Mapping[str, str]:
    return {case.group: "" for case in cases if case.group}
