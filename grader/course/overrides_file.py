"""Reads the marker's decisions about single submissions, by assignment and id."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from grader.assignments.interface import Assignment
from grader.assignments.registry import ASSIGNMENTS
from grader.assignments.schema import section
from grader.course.course import Override
from grader.course.problems import Problems, shown_path
from grader.course.recipe import PLACEHOLDERS, Recipe
from grader.course.templates import SHELL_WORDS, placeholders
from grader.course.validation import validate
from grader.course.yaml_file import read_yaml


def _inside_the_folder(name: str) -> str:
    path = PurePosixPath(name)
    if not path.name or path.is_absolute() or ".." in path.parts or set(name) & set("{}\\"):
        raise ValueError("must be a plain name inside the program's folder")
    return name


def _entry_schema(assignment: Assignment) -> Any:
    known = placeholders((*PLACEHOLDERS, *assignment.value_names))
    template: Any = Annotated[str, known]
    strategy: Any = Literal[assignment.strategies]
    recipe = section(
        "Recipe",
        {
            "main": (str | None, None),
            "arguments": (Annotated[tuple[template, ...], SHELL_WORDS] | None, None),
            "files": (
                dict[Annotated[str, AfterValidator(_inside_the_folder)], template] | None,
                None,
            ),
            "stdin": (template, ""),
            "notation": (dict[Annotated[str, Field(min_length=1)], str], {}),
            "choices": (dict[strategy, str], {}),
        },
    )
    return section("Override", {"recipe": (recipe | None, None)})


_OverridesFile = section(
    "Overrides",
    {name: (dict[str, _entry_schema(a)], {}) for name, a in ASSIGNMENTS.items()},  # type: ignore[misc]
)


def read_overrides(path: Path, problems: Problems) -> dict[tuple[str, str], Override]:
    document = read_yaml(path, problems)
    entries: Any = document and validate(_OverridesFile, document, path, problems)
    if not document or not entries:
        return {}
    return {
        (assignment, id): Override(
            place=f"{shown_path(path)}:{document.nearest([assignment, id]).line}",
            recipe=Recipe(**dict(entry.recipe)) if entry.recipe else None,
        )
        for assignment, by_id in entries
        for id, entry in by_id.items()
    }
