"""Puts a course together from its files. It runs no program in a sandbox."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from grader.assignments.registry import Registry, default_registry
from grader.course.config import BUILD_LIMITS, config_schema
from grader.course.course import Course, Deadline, Exercise, LatePolicy, Policy, as_unmarked
from grader.course.files import SUBMISSIONS_NAME, case_files
from grader.course.location import find_cases
from grader.course.overrides_file import read_overrides
from grader.course.yaml_file import Node, Problems, read_yaml, validate
from grader.intake.submission import Packaging
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.model.assignment import Assignment, AssignmentType, Programs
from grader.model.cases import Case, case_id
from grader.model.results import UNPLACED
from grader.model.runs import MB, Limits
from grader.model.schema import CaseSpec, Section
from grader.util import cache
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.hashing import digest
from grader.util.text import close_match, decode, excerpt, suggestion

MAX_STDIN_MB = 32

_HIDDEN_FOLDERS = ("secret", "hidden")

Schemas = Mapping[str, type[CaseSpec]]
"""The schema of a case, by assignment."""


class CaseFile(Section):
    assignment: str | None = None
    cases: tuple[Any, ...]


def read_cases(root: Path, schemas: Schemas, problems: Problems) -> dict[str, list[CaseSpec]]:
    """Each assignment's cases, from one file or from every file below a folder."""
    paths = case_files(root)
    entries = []
    for path in paths:
        if not _is_stdin(path):
            entries += _yaml_entries(path, root, schemas, problems)
    entries += _stdin_entries(list(filter(_is_stdin, paths)), root, schemas, problems)

    specs: dict[str, list[CaseSpec]] = defaultdict(list)
    first_places: dict[tuple[str, str], str] = {}
    for assignment, path, node in entries:
        if spec := validate(schemas[assignment], node, path, problems):
            specs[assignment].append(spec)
        if (name := node.parts.get("name")) and isinstance(name.value, str):
            id = case_id(name.value.strip(), str(node.value.get("group") or "").strip())
            if taken := first_places.get((assignment, id)):
                problems.add(path, name.line, f"the name {excerpt(id)} is taken, at {taken}.")
            first_places.setdefault((assignment, id), f"{shown_path(path)}:{name.line}")
    return specs


def _is_stdin(path: Path) -> bool:
    return path.suffix.lower() == ".in"


def _yaml_entries(
    path: Path, root: Path, schemas: Schemas, problems: Problems
) -> list[tuple[str, Path, Node]]:
    if not (document := read_yaml(path, problems)):
        return []
    validate(CaseFile, document, path, problems)
    assignment = _assignment_of(document, path, root, schemas, problems)
    cases = document.parts.get("cases")
    if not assignment or not cases or not isinstance(cases.value, list):
        return []
    nodes = list(cases.parts.values())
    if _takes_stdin(schemas[assignment]) and _is_hidden(_folders_below(assignment, path, root)):
        nodes = [_hidden_by_default(node) for node in nodes]
    return [(assignment, path, node) for node in nodes]


def _takes_stdin(schema: type[CaseSpec]) -> bool:
    return "stdin" in schema.model_fields


def _folders_of(path: Path, root: Path) -> tuple[str, ...]:
    return (root.resolve() / path.relative_to(root)).parent.parts


def _folders_below(assignment: str, path: Path, root: Path) -> tuple[str, ...]:
    """The folders between the assignment's own and the file."""
    folders = _folders_of(path, root)
    places = [at for at, name in enumerate(folders) if name == assignment]
    return folders[places[-1] + 1 :] if places else ()


def _is_hidden(folders: tuple[str, ...]) -> bool:
    return any(folder.lower() in _HIDDEN_FOLDERS for folder in folders)


def _hidden_by_default(node: Node) -> Node:
    if not isinstance(node.value, dict) or node.value.get("hidden") is not None:
        return node
    return replace(node, value={**node.value, "hidden": True})


def _assignment_of(
    document: Node, path: Path, root: Path, schemas: Schemas, problems: Problems
) -> str | None:
    """What the file says it is for, or else the folder that it is in."""
    folders = [root.name, *path.relative_to(root).parts[:-1]] if path != root else []
    by_folder = next((name for name in reversed(folders) if name in schemas), None)
    stated = document.parts.get("assignment")
    if not stated or not isinstance(stated.value, str):
        if not by_folder and isinstance(document.value, dict):
            problems.add(path, 1, f"assignment is missing. {suggestion('', schemas)}")
        return by_folder
    if stated.value not in schemas:
        hint = suggestion(stated.value, schemas)
        problems.add(path, stated.line, f'there is no assignment "{excerpt(stated.value)}". {hint}')
        return by_folder
    if by_folder not in (None, stated.value):
        message = f"assignment is {stated.value}, but the file is in the folder of {by_folder}."
        problems.add(path, stated.line, message)
    return str(stated.value)


def _stdin_entries(
    paths: list[Path], root: Path, schemas: Schemas, problems: Problems
) -> Iterator[tuple[str, Path, Node]]:
    """Each NAME.in as the YAML that it stands for."""
    takers = [name for name, schema in schemas.items() if _takes_stdin(schema)]
    placed = []
    for path in sorted(paths, key=_natural_order):
        if named := [folder for folder in _folders_of(path, root) if folder in schemas]:
            if named[-1] in takers:
                placed.append((named[-1], _folders_below(named[-1], path, root), path))
        elif takers:
            problems.add(
                path, 1, f"put this in the folder of its assignment, such as {takers[0]}/."
            )

    uses = Counter((assignment, path.stem) for assignment, _, path in placed)
    for assignment, folders, path in placed:
        if (stdin := _read_stdin(path, problems)) is None:
            continue
        # sample/1.in and secret/1.in need different names.
        name = path.stem if uses[assignment, path.stem] == 1 else "-".join([*folders, path.stem])
        fields = {"name": name, "stdin": stdin, "hidden": _is_hidden(folders)}
        yield assignment, path, Node(fields, 1, {"name": Node(name, 1)})


def _natural_order(path: Path) -> list[str]:
    """Puts 2.in before 10.in."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(12), part) for part in path.parts]


def _read_stdin(path: Path, problems: Problems) -> str | None:
    try:
        if path.stat().st_size > MAX_STDIN_MB * MB:
            problems.add(path, 1, f"the file is larger than {MAX_STDIN_MB} MB.")
            return None
        text = decode(path.read_bytes())
    except OSError as error:
        problems.add(path, 1, f"the file can't be read: {error.strerror}.")
        return None
    if "\0" in text:
        problems.add(path, 1, "the file is not text.")
        return None
    return text.replace("\r\n", "\n")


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
