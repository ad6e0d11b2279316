"""Reads the files of test cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.course.files import case_files
from grader.course.problems import Problems
from grader.course.validation import validate
from grader.course.yaml_file import Node, read_yaml
from grader.model.cases import case_id
from grader.model.runs import MB
from grader.model.schema import CaseSpec, Section
from grader.util.files import shown_path
from grader.util.text import decode, excerpt, suggestion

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
