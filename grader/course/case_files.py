"""Reads the cases in a course's YAML files and NAME.in files, and says which are hidden."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.course.files import answer_files, case_files
from grader.course.yaml_file import Node, Problems, read_yaml, validate
from grader.model.cases import case_id
from grader.model.runs import MB
from grader.model.schema import CaseSpec, Section
from grader.util.files import shown_path
from grader.util.text import decode, excerpt, suggestion

MAX_STDIN_MB = 32

_HIDDEN_FOLDERS = ("secret", "hidden")
# A Kattis package keeps its own settings in these, and in a NAME.yaml beside a NAME.in.
_KATTIS_SETTINGS = ("testdata.yaml", "test_group.yaml", "problem.yaml")

_Schemas = Mapping[str, type[CaseSpec]]
"""The schema of a case, by assignment."""
_Groups = Mapping[str, Collection[str]]
"""The groups that config.yaml names, by assignment."""


class _CaseFile(Section):
    assignment: str | None = None
    cases: tuple[Any, ...]


def read_cases(
    root: Path, schemas: _Schemas, problems: Problems, groups: _Groups | None = None
) -> dict[str, list[CaseSpec]]:
    """Read and validate each assignment's cases, from one file or from all below a folder.

    A folder of NAME.in files is a group only if `groups` names it. A case's id includes its group,
    so making every folder a group would change the ids that markers' decisions use.
    """
    paths = case_files(root)
    by_file = {}
    inputs: set[Path] = set()
    # A case's own input files may have any ending, so a folder's cases are read before those below.
    for path in sorted(paths, key=lambda path: len(path.parts)):
        if not _is_stdin_file(path) and not _is_among(path, inputs):
            by_file[path] = _yaml_entries(path, root, schemas, problems)
            for _, _, node in by_file[path]:
                inputs.update(paths_named_in(node.value, path, ["files"]))
    paths = [path for path in paths if path in by_file or not _is_among(path, inputs)]
    entries = []
    for path in paths:
        entries += by_file.get(path, [])
    entries += _stdin_entries(
        list(filter(_is_stdin_file, paths)), root, schemas, groups or {}, problems
    )

    specs: dict[str, list[CaseSpec]] = defaultdict(list)
    first_places: dict[tuple[str, str], str] = {}
    for assignment, path, node in entries:
        if spec := validate(schemas[assignment], node, path, problems):
            spec.written_at(path, node.line)
            specs[assignment].append(spec)
        if (name := node.parts.get("name")) and isinstance(name.value, str):
            id = case_id(name.value.strip(), str(node.value.get("group") or "").strip())
            if taken := first_places.get((assignment, id)):
                problems.add(path, name.line, f"the name {excerpt(id)} is taken, at {taken}.")
            first_places.setdefault((assignment, id), f"{shown_path(path)}:{name.line}")
    return specs


def paths_named_in(case: Any, case_file: Path, keys: Sequence[str]) -> list[Path]:
    """Return the files and folders that a case names under these keys, before it is validated."""
    texts = [case.get(key) for key in keys] if isinstance(case, dict) else []
    folder, paths = case_file.resolve().parent, []
    for text in texts:
        if isinstance(text, str) and "\0" not in text:
            paths.append((folder / text.replace("\\", "/")).resolve())
    return paths


def _is_among(path: Path, places: set[Path]) -> bool:
    """Return True if a file is one of `places`, or is below one."""
    return bool(places) and not places.isdisjoint([path.resolve(), *path.resolve().parents])


def _yaml_entries(
    path: Path, root: Path, schemas: _Schemas, problems: Problems
) -> list[tuple[str, Path, Node]]:
    """Return each case in a YAML file, not yet validated, with its assignment and its file."""
    if not (document := read_yaml(path, problems)):
        return []
    is_from_kattis = path.name.lower() in _KATTIS_SETTINGS or path.with_suffix(".in").exists()
    if is_from_kattis and "cases" not in document.parts:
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
    paths: list[Path], root: Path, schemas: _Schemas, groups: _Groups, problems: Problems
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

    answers = answer_files(root) if placed else {}
    uses = Counter((assignment, path.stem) for assignment, _, path in placed)
    for assignment, folders, path in placed:
        if (stdin := _read_stdin(path, problems)) is None:
            continue
        # sample/1.in and secret/1.in need different names.
        name = path.stem if uses[assignment, path.stem] == 1 else "-".join([*folders, path.stem])
        is_hidden = _is_in_a_hidden_folder(assignment, path, root)
        fields = {"name": name, "stdin": stdin, "hidden": is_hidden}
        if group := _group_of_folder(folders, groups.get(assignment, ())):
            fields["group"] = group
        if path in answers:
            # The answer was worked out for this very input, so no line end is added to it.
            fields |= {"answer_file": str(answers[path].resolve()), "end_last_line": False}
        yield assignment, path, Node(fields, 1, {"name": Node(name, 1)})


def _group_of_folder(folders: Sequence[str], groups: Collection[str]) -> str:
    """Return the group that names the innermost of the folders, as `small` or `secret/small`."""
    for end in range(len(folders), 0, -1):
        for start in range(end):
            if (name := "/".join(folders[start:end])) in groups:
                return name
    return ""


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
    if (real := path.parent.resolve()).is_relative_to(root.resolve()):
        # A link with another name must not publish a hidden folder.
        folders += real.relative_to(root.resolve()).parts
    return any(folder.lower() in _HIDDEN_FOLDERS for folder in folders)
