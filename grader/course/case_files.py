"""Reads the files of test cases."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from grader.assignments.registry import ASSIGNMENTS
from grader.course.problems import Problems
from grader.course.validation import validate
from grader.course.yaml_file import Node, read_yaml
from grader.model.schema import CaseSpec, Section
from grader.util.files import shown_path
from grader.util.text import excerpt, suggestion


class CaseFile(Section):
    assignment: str | None = None
    cases: tuple[Any, ...]


def read_cases(root: Path, problems: Problems) -> dict[str, list[CaseSpec]]:
    """Each assignment's cases, from one file or from every YAML file below a folder."""
    specs: dict[str, list[CaseSpec]] = defaultdict(list)
    first_places: dict[tuple[str, str], str] = {}
    for path in _yaml_files(root):
        if not (document := read_yaml(path, problems)):
            continue
        validate(CaseFile, document, path, problems)
        if not (assignment := _assignment_of(document, path, root, problems)):
            continue
        cases = document.parts.get("cases")
        for node in cases.parts.values() if cases and isinstance(cases.value, list) else ():
            if spec := validate(ASSIGNMENTS[assignment].case_spec, node, path, problems):
                specs[assignment].append(spec)
            if (name := node.parts.get("name")) and isinstance(name.value, str):
                key = (assignment, name.value.strip())
                if key in first_places:
                    message = f"the name {excerpt(name.value)} is taken, at {first_places[key]}."
                    problems.add(path, name.line, message)
                first_places.setdefault(key, f"{shown_path(path)}:{name.line}")
    return specs


def _yaml_files(root: Path) -> list[Path]:
    if not root.is_dir():
        return [root]
    return sorted(
        path
        for path in root.rglob("*")
        if path.suffix.lower() in (".yaml", ".yml")
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    )


def _assignment_of(document: Node, path: Path, root: Path, problems: Problems) -> str | None:
    """What the file says it is for, or else the folder that it is in."""
    folders = [root.name, *path.relative_to(root).parts[:-1]] if path != root else []
    by_folder = next((name for name in reversed(folders) if name in ASSIGNMENTS), None)
    stated = document.parts.get("assignment")
    if not stated or not isinstance(stated.value, str):
        if not by_folder and isinstance(document.value, dict):
            problems.add(path, 1, f"assignment is missing. {suggestion('', ASSIGNMENTS)}")
        return by_folder
    if stated.value not in ASSIGNMENTS:
        hint = suggestion(stated.value, ASSIGNMENTS)
        problems.add(path, stated.line, f'there is no assignment "{excerpt(stated.value)}". {hint}')
        return by_folder
    if by_folder not in (None, stated.value):
        message = f"assignment is {stated.value}, but the file is in the folder of {by_folder}."
        problems.add(path, stated.line, message)
    return stated.value
