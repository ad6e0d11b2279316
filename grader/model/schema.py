"""Defines the building blocks of the YAML schemas, and the fields that every test case has.

The docstring under each key of a `Section` is written for teachers. scripts/write-reference
copies it into the manual and into the JSON Schemas, so run that script after changing a key.
"""

import os
import re
import shlex
import string
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationInfo,
    create_model,
    model_validator,
)

_MAX_FOLDER_MB, _MAX_FOLDER_FILES = 32, 2000
_CONFIG_NAMES = ("config.yaml", "config.yml")
_PRIVATE_BESIDE_THE_CONFIG = ("people.csv", "invitations.json")
_SIGN_IN_LINK = re.compile(rb"/sign-in/[\w-]{43}")
_CLUTTER = re.compile(
    r"\.(?:DS_Store|_.*|git.*|idea|vscode|venv|ipynb_checkpoints|.*\.swp)"
    r"|.*~|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini"
)


class Section(BaseModel):
    """A YAML mapping with fixed keys. A key with nothing after it is treated as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in keys}

    def by_key(self) -> dict[str, Any]:
        """Return the values, keyed as they are in the file."""
        fields = type(self).model_fields
        return {field.alias or name: getattr(self, name) for name, field in fields.items()}


def section(name: str, fields: Mapping[str, tuple[Any, Any]]) -> Any:
    """Make a `Section` class from each key's type and default.

    The keys are stored as aliases, since one such as `copy` or `three-digits` can't be an
    attribute. Read an instance with `by_key`.
    """
    definitions: dict[str, Any] = {}
    for number, (key, (annotation, default)) in enumerate(fields.items()):
        definitions[f"key_{number}"] = (annotation, Field(default, alias=key))
    return create_model(name, __base__=Section, **definitions)


def placeholders(known: Collection[str], whole_words: Collection[str] = ()) -> AfterValidator:
    """Return a validator for a template that may use only the `known` placeholders.

    Those that are also in `whole_words` must be the template's whole text.
    """

    def check(text: str) -> str:
        try:
            parts = list(string.Formatter().parse(text))
        except ValueError as error:
            raise ValueError("has a lone brace. Write {{ or }} for a real one") from error
        for _, name, spec, conversion in parts:
            if name is None:
                continue
            if name not in known or spec or conversion:
                choices = ", ".join(f"{{{placeholder}}}" for placeholder in known)
                raise ValueError(
                    f"has an unknown placeholder, {{{name}}}. The choices are {choices}"
                )
            if name in whole_words and text != f"{{{name}}}":
                raise ValueError(f"must have {{{name}}} as a word by itself")
        return text

    return AfterValidator(check)


def _split_list(value: Any) -> Any:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


def _require_distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"lists {value} twice")
    return values


def _check_case_name(name: str) -> str:
    if not name.strip() or "/" in name or not name.isprintable() or len(name) > 80:
        raise ValueError("must be 1 to 80 visible characters, with no slash")
    return name.strip()


def _check_input_file_name(name: str) -> str:
    path = PurePosixPath(name)
    if not path.name or path.is_absolute() or ".." in path.parts or set(name) & set("{}\\\0"):
        raise ValueError("must be a plain name inside the program's folder")
    return name


def existing_path(text: Any, info: ValidationInfo) -> Path:
    """Resolve a path from the folder of its YAML file. Raise `ValueError` if nothing is there."""
    if not isinstance(text, str):
        raise ValueError("should be one path")
    assert info.context
    path: Path = info.context["folder"] / text.replace("\\", "/")
    if not text or not os.path.exists(path):
        raise ValueError(f'is "{text}", but there is no such file or folder beside this file')
    return path.resolve()


def read_files(place: Path) -> dict[str, bytes]:
    """Read one file, or all below a folder, by their relative paths, or raise `ValueError`.

    The files that editors and operating systems leave behind are skipped.
    """
    found: dict[str, Path] = {}
    size = 0
    try:
        for path in _files_below(place) if place.is_dir() else [place]:
            size += path.stat().st_size
            if size > _MAX_FOLDER_MB << 20 or len(found) >= _MAX_FOLDER_FILES:
                raise ValueError(
                    f"has more than {_MAX_FOLDER_MB} MB or {_MAX_FOLDER_FILES:,} files"
                )
            found[path.relative_to(place if place != path else place.parent).as_posix()] = path
        return {name: path.read_bytes() for name, path in found.items()}
    except OSError as error:
        name = Path(error.filename or place).name
        raise ValueError(f"has {name}, which can't be read: {error.strerror}") from error


def require_nothing_private(place: Path, files: Mapping[str, bytes]) -> None:
    """Raise `ValueError` if the files read from `place` include the course's people or links.

    Use this on files that students are given. An exercise may have data of its own called
    people.csv or links.csv, so a name alone is not enough to refuse a file.
    """
    for name, contents in files.items():
        path = place / name if place.is_dir() else place
        is_private = path.suffix.lower() == ".csv" and bool(_SIGN_IN_LINK.search(contents))
        for form in (path, path.resolve()):
            if form.name in _PRIVATE_BESIDE_THE_CONFIG:
                is_private |= any(form.with_name(config).is_file() for config in _CONFIG_NAMES)
        if is_private:
            raise ValueError(
                f"has {name}, which holds the course's people or their sign-in links, and "
                "students must not be given it"
            )


def _files_below(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _CLUTTER.fullmatch(path.name):
            continue
        if path.is_dir():
            yield from _files_below(path)
        elif path.is_file() or not path.exists():
            yield path


def _shell_words(command: Any) -> Any:
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise ValueError("has a quote that is not closed") from error


SHELL_WORDS = BeforeValidator(_shell_words)
"""Lets `gcc -w` stand for `[gcc, -w]`."""


LOOSE_LIST = BeforeValidator(_split_list)
"""Lets `B, D` stand for `[B, D]`."""
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""Lets a single value stand for a list of one."""
DISTINCT = AfterValidator(_require_distinct)

Amount = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=6)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
InputFileName = Annotated[str, AfterValidator(_check_input_file_name)]
CoursePath = Annotated[Path, BeforeValidator(existing_path)]
"""A file or folder that exists. It is written relative to the file that names it."""


class CaseSpec(Section):
    """The fields that the test cases of every assignment share."""

    name: Annotated[str, AfterValidator(_check_case_name)]
    """The name of the test case, which must be unique. If the case has a group, its id is
    `NAME/GROUP`.
    """
    points: Amount = Decimal(1)
    """What each run of the case is worth. If its group has `points`, this is the case's weight
    within the group.
    """
    bonus: bool = False
    """If true, its points are added to the mark but not to the maximum."""
    hidden: bool = False
    """If true, students don't see the case, and their checker leaves it out. In a folder called
    `hidden` or `secret`, the default is true.
    """
    time_limit: Seconds | None = None
    """The CPU seconds for this case, before they are multiplied by the language's `time_factor`. If
    it is not set, `limits.cpu_seconds` applies.
    """
    _place: tuple[Path, int] | None = PrivateAttr(None)

    @property
    def place(self) -> tuple[Path, int] | None:
        """Return the file and line where the case is written, if it was read from a file."""
        return self._place

    def written_at(self, path: Path, line: int) -> None:
        self._place = path, line

    @model_validator(mode="before")
    @classmethod
    def _refuse_blank_hidden(cls, data: Any) -> Any:
        """Make a bare `hidden:` fail validation. If it were dropped, the case would be public."""
        is_blank = isinstance(data, dict) and data.get("hidden", False) is None
        return {**data, "hidden": ""} if is_blank else data


class WeightsSpec(Section):
    """A section of weights, of which at least one must not be 0."""

    @model_validator(mode="after")
    def _require_some_weight(self) -> "WeightsSpec":
        if not any(weight for _, weight in self):
            raise ValueError("must not all be 0")
        return self
