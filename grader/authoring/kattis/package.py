"""Reads a problem package's settings and lists its cases, in the legacy format or the newer one.

It refuses whatever would make a program's mark differ from the one that the package defines.
"""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, model_validator

from grader.authoring.kattis.unpacking import SETTINGS_NAME
from grader.course.case_files import MAX_STDIN_MB
from grader.course.yaml_file import Problems, read_yaml, validate
from grader.model.runs import MB
from grader.model.schema import LOOSE_LIST, Amount, Seconds, Section
from grader.util.errors import SetupError
from grader.util.text import decode, excerpt

_Words = Annotated[tuple[str, ...], LOOSE_LIST]
_Multiplier = Annotated[Decimal, Field(ge=1, le=1000)]
_Schema = TypeVar("_Schema", bound=Section)

_GROUP_SETTINGS_NAMES = ("test_group.yaml", "testdata.yaml")
_KEYS_WITHOUT_EFFECT = (
    *("name", "uuid", "version", "keywords", "embargo_until", "allow_file_writing"),
    *("author", "credits", "source", "source_url", "license", "rights_owner"),
)
_TYPES_REFUSED = {
    "interactive": "it is interactive, and we give a program all of its input at the start",
    "multi-pass": "it runs a program in several passes, and we run it once for each case",
    "submit-answer": "students hand in answers for it, and we mark programs",
    "score": "its validator gives each output a score of its own",
}


class RefusalError(SetupError):
    """The package means something that an assignment can't."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The package was not imported, because {reason}.")


class _Multipliers(Section):
    ac_to_time_limit: _Multiplier = Decimal(2)
    time_limit_to_tle: Any = None


class LimitSettings(Section):
    time_limit: Seconds | None = None
    time_resolution: Annotated[Decimal, Field(gt=0, le=3600)] = Decimal(1)
    time_multipliers: _Multipliers = _Multipliers()
    time_multiplier: _Multiplier = Decimal(5)
    memory: Annotated[int, Field(ge=32, le=1 << 20)] | None = None
    output: Annotated[int, Field(ge=1, le=1024)] = 8
    validation_time: Seconds = 60
    code: int | None = None
    compilation_time: int | None = None
    compilation_memory: int | None = None
    time_safety_margin: Any = None
    validation_memory: Any = None
    validation_output: Any = None
    validation_passes: Any = None


class _Objective(Section):
    objective: Literal["min", "max"] = "max"
    show_test_data_groups: Any = None


class ProblemSettings(Section):
    """The keys of problem.yaml. One that we don't know is an error, as it could change a mark."""

    problem_format_version: Literal[
        "legacy", "legacy-icpc", "2023-07-draft", "2023-07", "2025-09-draft", "2025-09"
    ] = "legacy"
    type: Annotated[
        tuple[Literal["pass-fail", "scoring", "interactive", "multi-pass", "submit-answer"], ...],
        LOOSE_LIST,
    ] = ()
    validation: Annotated[
        tuple[Literal["default", "custom", "interactive", "score", "multi-pass"], ...], LOOSE_LIST
    ] = ()
    validator_flags: _Words = ()
    limits: LimitSettings = LimitSettings()
    languages: _Words = ()
    constants: dict[str, Any] = Field(default_factory=dict)
    scoring: _Objective = _Objective()
    grading: _Objective = _Objective()
    """The older name of `scoring`."""

    @model_validator(mode="before")
    @classmethod
    def _drop_the_credits(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if key not in _KEYS_WITHOUT_EFFECT}

    @property
    def is_legacy(self) -> bool:
        return self.problem_format_version.startswith("legacy")


class _RunSettings(Section):
    """The keys that a case and a group share. A key that we don't know could change a mark."""

    args: _Words = ()
    output_validator_args: _Words = ()
    input_validator_args: Any = None
    input_visualizer_args: Any = None
    output_visualizer_args: Any = None
    full_feedback: Any = None


class _CaseSettings(_RunSettings):
    hint: Any = None
    description: Any = None


class GroupSettings(_RunSettings):
    """A test_group.yaml of the newer format, or a testdata.yaml of the legacy one."""

    max_score: Amount | Literal["unbounded"] | None = None
    score_aggregation: Literal["pass-fail", "sum", "min"] | None = None
    require_pass: _Words = ()

    on_reject: Literal["break", "continue"] = "break"
    grading: Literal["default", "custom"] = "default"
    grader_flags: _Words = ()
    accept_score: Amount = Decimal(1)
    reject_score: Decimal = Decimal(0)
    output_validator_flags: _Words = ()
    input_validator_flags: Any = None
    range: Any = None


_NOT_INHERITED = frozenset({"max_score", "score_aggregation", "require_pass"})
_LEGACY_SCORING_KEYS = frozenset({"on_reject", "grader_flags", "accept_score", "range"})


@dataclass
class Folder:
    """One folder of test data."""

    path: Path
    name: str
    """Its path in the package, such as `data/secret/small`."""
    settings: GroupSettings
    """Its own settings, over those that it inherits."""
    has_settings_file: bool
    inputs: list[Path] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)
    """The folders in this one that have any cases."""

    def walk(self) -> list["Folder"]:
        found = [self]
        for folder in self.folders:
            found += folder.walk()
        return found

    @property
    def all_inputs(self) -> list[Path]:
        return [path for folder in self.walk() for path in folder.inputs]


class Package:
    """A problem package that has been read. Making one raises `SetupError` if it is refused."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings = _read(root / SETTINGS_NAME, ProblemSettings)
        self._require_a_type_that_we_mark()
        self.data = self._read_folder(root / "data", GroupSettings())
        by_name = {folder.path.name: folder for folder in self.data.folders}
        if "secret" not in by_name:
            raise RefusalError("it has no cases in data/secret")
        self.sample, self.secret = by_name.get("sample"), by_name["secret"]
        self.validator_flags = self._common_validator_flags()

    @property
    def has_own_validator(self) -> bool:
        has_its_files = any(self.root.glob("output_validator*/[!.]*"))
        return has_its_files or "custom" in self.settings.validation

    @property
    def has_legacy_scoring(self) -> bool:
        """Return True for the legacy rules, which early drafts of the newer format kept."""
        for folder in self.data.walk():
            if folder.settings.model_fields_set & _LEGACY_SCORING_KEYS:
                return True
        return self.settings.is_legacy

    @property
    def stated_time_limit(self) -> float | None:
        """Return the time limit from problem.yaml, or from the files that DOMjudge keeps it in."""
        if self.settings.limits.time_limit:
            return self.settings.limits.time_limit
        for name, start in ((".timelimit", ""), ("domjudge-problem.ini", r"timelimit\s*=")):
            if (self.root / name).is_file():
                text = decode((self.root / name).read_bytes())
                if match := re.search(rf"(?m)^\s*{start}\W*?(\d*\.?\d+)['\"\s]*$", text):
                    return float(match[1])
        return None

    def programs(self, verdict: str) -> list[Path]:
        """Return the files and folders that the package's authors filed under a verdict."""
        return visible(self.root / "submissions" / verdict)

    def included_files(self) -> dict[Path, Path]:
        """Return the files to lay over a program, by name. We have one set for every language."""
        folders = [path for path in visible(self.root / "include") if path.is_dir()]
        if len(folders) > 1 and self.root / "include" / "default" in folders:
            raise RefusalError("it includes files for some languages in place of its default ones")
        files: dict[Path, Path] = {}
        for folder in folders:
            for path in filter(Path.is_file, sorted(folder.rglob("[!.]*"))):
                contents = path.read_bytes()
                other = files.setdefault(path.relative_to(folder), path)
                if other.read_bytes() != contents:
                    both = f"{self.shown(other)} and {self.shown(path)}"
                    raise RefusalError(f"{both} differ, and every language would get the same")
                if any(b"{{" + name.encode() in contents for name in self.settings.constants):
                    raise RefusalError(f"{self.shown(path)} has constants to be filled in")
        return files

    def shown(self, path: Path) -> str:
        return excerpt(path.relative_to(self.root).as_posix())

    def _require_a_type_that_we_mark(self) -> None:
        settings = self.settings
        for word in (*settings.type, *settings.validation):
            if word in _TYPES_REFUSED:
                raise RefusalError(_TYPES_REFUSED[word])
        if "min" in (settings.scoring.objective, settings.grading.objective):
            raise RefusalError("its best score is the lowest one")
        if any(self.root.glob("static_validator*/[!.]*")):
            raise RefusalError("it has a static validator, which judges a program's source")

    def _read_folder(self, path: Path, inherited: GroupSettings) -> Folder:
        settings = inherited.model_dump(exclude_unset=True, exclude=set(_NOT_INHERITED))
        files = [path / name for name in _GROUP_SETTINGS_NAMES if (path / name).is_file()]
        if files:
            settings |= _read(files[0], GroupSettings).model_dump(exclude_unset=True)
        folder = Folder(path, self.shown(path), GroupSettings(**settings), bool(files))
        if folder.settings.grading == "custom":
            raise RefusalError(f"{folder.name} is scored by a grader program of its own")
        is_top = path == self.root / "data"
        for child in visible(path):
            if is_top and child.name not in ("sample", "secret"):
                # The other folders are tests of the package's validators.
                continue
            if child.is_dir():
                if child.suffix == ".files":
                    raise RefusalError(f"{self.shown(child)} gives a case files besides its input")
                if any(child.resolve() == above.resolve() for above in child.parents):
                    raise RefusalError(f"the link {self.shown(child)} leads round in a circle")
                inner = self._read_folder(child, folder.settings)
                if inner.inputs or inner.folders:
                    folder.folders.append(inner)
            elif child.suffix == ".in":
                self._require_a_whole_case(child)
                folder.inputs.append(child)
        return folder

    def _require_a_whole_case(self, stdin: Path) -> None:
        for path in (stdin, answer_of(stdin)):
            if not path.is_file():
                raise RefusalError(f"{self.shown(path)} is missing")
            if path.stat().st_size > MAX_STDIN_MB * MB:
                raise RefusalError(f"{self.shown(path)} is larger than {MAX_STDIN_MB} MB")
            if not _is_text(path.read_bytes()):
                raise RefusalError(f"{self.shown(path)} is not text in UTF-8")

    def _common_validator_flags(self) -> tuple[str, ...]:
        """Return the flags that every case gives to the output validator."""
        examples: dict[tuple[str, ...], str] = {}
        for folder in self.data.walk():
            for path in folder.inputs:
                own = _read(path.with_suffix(".yaml"), _CaseSettings)
                settings = folder.settings.model_copy(update=own.model_dump(exclude_unset=True))
                if settings.args:
                    raise RefusalError(f"{self.shown(path)} gives the program arguments")
                flags = settings.output_validator_flags + settings.output_validator_args
                examples.setdefault(self.settings.validator_flags + flags, self.shown(path))
        if len(examples) > 1:
            one, other, *_ = examples.values()
            raise RefusalError(f"it validates {one} and {other} with different flags")
        return next(iter(examples))


def answer_of(stdin: Path) -> Path:
    return stdin.with_suffix(".ans")


def visible(folder: Path) -> list[Path]:
    """Return what a folder holds, in order, apart from the names that the format ignores."""
    if not folder.is_dir():
        return []
    return [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "-"))]


def _is_text(contents: bytes) -> bool:
    try:
        return "\0" not in contents.decode()
    except UnicodeDecodeError:
        return False


def _read(path: Path, schema: type[_Schema]) -> _Schema:
    """Read a file of settings. If it is missing or empty, they all have their defaults."""
    if not path.is_file():
        return schema()
    problems = Problems()
    document = read_yaml(path, problems)
    settings = validate(schema, document, path, problems) if document else None
    problems.raise_if_any()
    return settings or schema()
