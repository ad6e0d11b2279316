"""Gives a course the JSON Schemas with which an editor completes and checks its YAML files.

They are copied into the course, so that they work offline and move with it.
"""

from importlib.resources import files
from pathlib import Path

from grader.util.files import save

SCHEMAS_FOLDER = ".schemas"
CONFIG_SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMAS_FOLDER}/config.json\n"
CASES_SCHEMA_LINE = f"# yaml-language-server: $schema=../../{SCHEMAS_FOLDER}/cases.json\n"
"""The first line of a file of cases that is in testcases/ASSIGNMENT/."""


def schema_files() -> dict[Path, bytes]:
    """Return the contents of each schema, by its path in a course."""
    packaged = files("grader.course") / "schemas"
    names = ("config.json", "cases.json")
    return {Path(SCHEMAS_FOLDER, name): (packaged / name).read_bytes() for name in names}


def update_schemas(course: Path) -> None:
    """Write the schemas into a course, in place of any that it has."""
    for path, contents in schema_files().items():
        save(course / path, contents, private=False)
