"""Puts a course together from its files, with the answer key from the reference."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.assignments.registry import ASSIGNMENTS
from grader.course.case_files import read_cases
from grader.course.config import BUILD_LIMITS, Config
from grader.course.course import Course, Exercise, Policy
from grader.course.lateness import Deadline, LatePolicy
from grader.course.location import find_cases
from grader.course.overrides_file import read_overrides
from grader.course.problems import Problems
from grader.course.validation import validate
from grader.course.yaml_file import read_yaml
from grader.intake.submission import Packaging
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.model.assignment import Assignment
from grader.model.cases import Case
from grader.model.runs import Limits
from grader.model.schema import CaseSpec
from grader.util import cache
from grader.util.errors import SetupError
from grader.util.files import shown_path


def load_course(
    config_file: Path, cases_path: Path | None = None, overrides_files: Sequence[Path] = ()
) -> Course:
    problems = Problems()
    document = read_yaml(config_file, problems)
    config: Any = document and validate(Config, document, config_file, problems)
    cases_path = cases_path or find_cases(config_file)
    specs = read_cases(cases_path, problems)
    exercises = {
        name: _exercise(assignment, specs.get(name, []), config)
        for name, assignment in ASSIGNMENTS.items()
        if not problems
    }
    overrides = read_overrides(overrides_files, exercises, problems)
    problems.raise_if_any()
    if not specs:
        raise SetupError(f"There are no test cases in {shown_path(cases_path)}.")
    return Course(
        config_file=str(config_file.resolve()),
        cases_path=str(cases_path.resolve()),
        exercises=exercises,
        languages={
            name: section.over(BUILTIN_LANGUAGES[name])
            for name, section in config.languages
            if section.enabled
        },
        build_limits=config.build_limits.over(BUILD_LIMITS),
        policy=Policy(
            deductions={code: Fraction(percent) for code, percent in config.deductions},
            strict_format=config.strict_format,
        ),
        base_image=config.base_image,
        overrides=overrides,
    )


def _exercise(assignment: Assignment, specs: list[CaseSpec], config: Any) -> Exercise:
    section = getattr(config.assignments, assignment.name)
    late = section.late
    public_first = sorted(specs, key=lambda spec: spec.hidden)
    shared = config.limits.over(Limits())
    shared = replace(shared, output_mb=max(shared.output_mb, assignment.least_output_mb))
    return Exercise(
        packaging=Packaging(
            assignment.name,
            assignment.main_name,
            assignment.input_file,
            assignment.upload_name,
            assignment.id_template,
        ),
        strategies=assignment.strategies,
        cases=tuple(case for spec in public_first for case in _cases_of(assignment, spec)),
        weights={part: Fraction(weight) for part, weight in section.weights},
        limits=section.limits.over(shared),
        diagnose=assignment.diagnose,
        deadline=section.deadline and Deadline(section.deadline),
        late_policy=LatePolicy(Fraction(late.percent_a_day), late.most_days, late.of == "maximum"),
        items={name: Fraction(points) for name, points in section.items.items()},
    )


def _cases_of(assignment: Assignment, spec: CaseSpec) -> tuple[Case, ...]:
    if saved := cache.get(repr(spec)):
        return tuple(pickle.loads(saved))
    cases = tuple(assignment.make_cases(spec))
    cache.put(repr(spec), pickle.dumps(cases))
    return cases
