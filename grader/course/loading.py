"""Loads a course from config.yaml, its files of cases and the markers' decisions.

Mistakes in those files are collected and reported together, each with its line. Loading runs no
program, so it needs no sandbox.
"""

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
from grader.model.assignment import Assignment
from grader.model.cases import Case, case_id
from grader.model.results import UNPLACED
from grader.model.runs import MB, Limits
from grader.model.schema import CaseSpec, Section
from grader.util import cache
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.hashing import digest
from grader.util.text import close_match, decode, excerpt, suggestion

NAME_RULE = "must start with a letter, and have only letters, digits, - and _"

MAX_STDIN_MB = 32

_HIDDEN_FOLDERS = ("secret", "hidden")

_PlugIns = Mapping[str, type[Assignment]]
"""The class of each assignment, by its name."""
_Schemas = Mapping[str, type[CaseSpec]]
"""The schema of a case, by assignment."""


class _CaseFile(Section):
    assignment: str | None = None
    cases: tuple[Any, ...]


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
    specs = _read_cases(cases_path, schemas, problems)

    assignments, exercises = {}, {}
    # With a mistake so far there is nothing to build, but the decisions are still checked.
    if not problems:
        assignments = _set_up_assignments(plug_ins, config)
        for name, assignment in assignments.items():
            own_specs = specs.get(name, [])
            exercises[name] = _make_exercise(name, assignment, own_specs, config, inputs_only)
            _refuse_files_named_as_the_program(exercises[name])
    overrides = read_overrides(overrides_files, list(plug_ins), exercises, problems)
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
        assignments=assignments,
    )


def load_assignments(config_file: Path) -> dict[str, Assignment]:
    """Set up the course's assignments from config.yaml, without reading any cases."""
    problems = Problems()
    plug_ins, config = _read_config(config_file, default_registry(), problems)
    problems.raise_if_any()
    return _set_up_assignments(plug_ins, config)


def is_assignment_name(name: str) -> bool:
    """Return True if an assignment may have this name, which is also used for folders."""
    is_reserved = name in (UNPLACED, SUBMISSIONS_NAME)
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name)) and not is_reserved


def usual_main_name(assignment: str) -> str:
    """Return the default name of the main file, such as `WordLadder` for `word-ladder`."""
    return "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", assignment))


def _read_config(path: Path, registry: Registry, problems: Problems) -> tuple[_PlugIns, Any]:
    """Return each assignment's plug-in, and the validated config. It is None if it is invalid."""
    document = read_yaml(path, problems)
    if document is None:
        # Stop now. We don't know the course's own assignments, so we would wrongly report every
        # file of cases for one of them too.
        problems.raise_if_any()
    plug_ins = _choose_plug_ins(document, registry, path, problems)
    return plug_ins, document and validate(config_schema(plug_ins), document, path, problems)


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


def _make_exercise(
    name: str, assignment: Assignment, specs: Sequence[CaseSpec], config: Any, inputs_only: bool
) -> Exercise:
    """Combine an assignment with the course's cases, weights, limits and deadline for it."""
    settings = assignment.settings
    settings_digest = digest(name, settings.model_dump(mode="json") if settings else None)
    cases = _make_cases(assignment, specs, settings_digest, inputs_only)
    calibration_specs = assignment.calibration_specs() if cases else ()
    calibration = _make_cases(assignment, calibration_specs, settings_digest, inputs_only)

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
        ),
        groups=assignment.groups or _groups_of(cases),
        group_noun=assignment.group_noun,
        cases=tuple(cases),
        weights={part: Fraction(weight) for part, weight in weights},
        limits=section.limits.over(shared),
        calibration=tuple(as_unmarked(calibration, cases, "calibration")),
        settings_digest=settings_digest,
        recipe_finder=assignment.recipe_finder,
        judge_together=assignment.judge_together,
        diagnosis=assignment.diagnosis,
        deadline=section.deadline and Deadline(section.deadline),
        late_policy=LatePolicy(
            Fraction(late.percent_a_day), late.most_days, late.of == "maximum", late.applied_by
        ),
        items={name: item.rubric() for name, item in section.items.items()},
    )


def _make_cases(
    assignment: Assignment, specs: Sequence[CaseSpec], settings_digest: str, inputs_only: bool
) -> list[Case]:
    """Make the cases, the public ones first. Keys can be slow to work out, so they are cached."""

    def cases_of(spec: CaseSpec) -> list[Case]:
        return list(assignment.make_cases(spec))

    cases: list[Case] = []
    for spec in sorted(specs, key=lambda spec: spec.hidden):
        if inputs_only:
            cases += assignment.make_inputs(spec)
        elif assignment.adds_keys:
            # These have no keys yet, so there is nothing worth caching.
            cases += cases_of(spec)
        else:
            cases += cache.remembered(digest(settings_digest, repr(spec)), partial(cases_of, spec))
    return cases


def _refuse_files_named_as_the_program(exercise: Exercise) -> None:
    """Raise `SetupError` if a case's input file would overwrite a student's main file."""
    main = exercise.packaging.main_name
    sources: set[str] = set()
    for language in BUILTIN_LANGUAGES.values():
        sources.update(main + extension for extension in language.extensions)
    for case in exercise.cases:
        for name in sources.intersection(case.input_files):
            raise SetupError(f"The case {case.id} has a file {name}, which would replace programs.")


def _files_of_every_case(cases: list[Case]) -> tuple[str, ...]:
    """Return the names of the input files that all of the cases have."""
    names = list(cases[0].input_files) if cases else []
    for case in cases:
        names = [name for name in names if name in case.input_files]
    return tuple(names)


def _groups_of(cases: list[Case]) -> Mapping[str, str]:
    return {case.group: "" for case in cases if case.group}


def _read_cases(root: Path, schemas: _Schemas, problems: Problems) -> dict[str, list[CaseSpec]]:
    """Read and validate each assignment's cases, from one file or from all below a folder."""
    paths = case_files(root)
    entries = []
    for path in paths:
        if not _is_stdin_file(path):
            entries += _yaml_entries(path, root, schemas, problems)
    entries += _stdin_entries(list(filter(_is_stdin_file, paths)), root, schemas, problems)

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


def _yaml_entries(
    path: Path, root: Path, schemas: _Schemas, problems: Problems
) -> list[tuple[str, Path, Node]]:
    """Return each case in a YAML file, not yet validated, with its assignment and its file."""
    if not (document := read_yaml(path, problems)):
        return []
    validate(_CaseFile, document, path, problems)
    assignment = _assignment_of(document, path, root, schemas, problems)
    cases = document.parts.get("cases")
    if not assignment or not cases or not isinstance(cases.value, list):
        return []
    nodes = list(cases.parts.values())
    if _is_in_a_hidden_folder(assignment, path, root):
        nodes = [_hidden_by_default(node) for node in nodes]
    return [(assignment, path, node) for node in nodes]


def _assignment_of(
    document: Node, path: Path, root: Path, schemas: _Schemas, problems: Problems
) -> str | None:
    """Return the assignment that a YAML file names, or else the one whose folder it is in."""
    folders = [root.name, *path.relative_to(root).parts[:-1]] if path != root else []
    by_folder = _innermost_assignment(folders, schemas)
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


def _hidden_by_default(node: Node) -> Node:
    """Add `hidden: true` to a case, unless it says for itself whether it is hidden."""
    if not isinstance(node.value, dict) or node.value.get("hidden") is not None:
        return node
    return replace(node, value={**node.value, "hidden": True})


def _stdin_entries(
    paths: list[Path], root: Path, schemas: _Schemas, problems: Problems
) -> Iterator[tuple[str, Path, Node]]:
    """Turn each NAME.in file into an entry like those of `_yaml_entries`."""
    reading_stdin = [name for name, schema in schemas.items() if _takes_stdin(schema)]
    placed = []
    for path in sorted(paths, key=_natural_order):
        if assignment := _innermost_assignment(_folders_of(path, root), schemas):
            if assignment in reading_stdin:
                placed.append((assignment, _folders_below(assignment, path, root), path))
        elif reading_stdin:
            problems.add(
                path, 1, f"put this in the folder of its assignment, such as {reading_stdin[0]}/."
            )

    uses = Counter((assignment, path.stem) for assignment, _, path in placed)
    for assignment, folders, path in placed:
        if (stdin := _read_stdin(path, problems)) is None:
            continue
        # sample/1.in and secret/1.in need different names.
        name = path.stem if uses[assignment, path.stem] == 1 else "-".join([*folders, path.stem])
        is_hidden = _is_in_a_hidden_folder(assignment, path, root)
        fields = {"name": name, "stdin": stdin, "hidden": is_hidden}
        yield assignment, path, Node(fields, 1, {"name": Node(name, 1)})


def _read_stdin(path: Path, problems: Problems) -> str | None:
    """Return the text of a NAME.in file, or report a problem and return None."""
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


def _natural_order(path: Path) -> list[str]:
    """Return a sort key that puts 2.in before 10.in."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(12), part) for part in path.parts]


def _is_stdin_file(path: Path) -> bool:
    return path.suffix.lower() == ".in"


def _takes_stdin(schema: type[CaseSpec]) -> bool:
    return "stdin" in schema.model_fields


def _innermost_assignment(folders: Sequence[str], schemas: _Schemas) -> str | None:
    """Return the last of the folders that is named after an assignment."""
    for name in reversed(folders):
        if name in schemas:
            return name
    return None


def _folders_of(path: Path, root: Path) -> tuple[str, ...]:
    """Return the name of every folder above the file, the outermost first."""
    return (root.resolve() / path.relative_to(root)).parent.parts


def _folders_below(assignment: str, path: Path, root: Path) -> tuple[str, ...]:
    """Return the folders between the assignment's own folder and the file."""
    folders = _folders_of(path, root)
    places = [at for at, name in enumerate(folders) if name == assignment]
    return folders[places[-1] + 1 :] if places else ()


def _is_in_a_hidden_folder(assignment: str, path: Path, root: Path) -> bool:
    """Return True if a folder called secret or hidden holds a file of cases.

    It counts if it is below `root` or below the assignment's folder. A course that is merely kept
    in such a folder still has public cases.
    """
    folders = (*path.relative_to(root).parts[:-1], *_folders_below(assignment, path, root))
    return any(folder.lower() in _HIDDEN_FOLDERS for folder in folders)
