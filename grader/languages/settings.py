"""The schema of one language in YAML, which both defines a new language and changes a known one.

Each key has the name of a field of `Language`, where it is explained.
"""

import re
import string
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from grader.languages.language import (
    LIST_PLACEHOLDERS,
    PLACEHOLDERS,
    DebugBuild,
    Doubt,
    Fix,
    Language,
    Library,
    Replacement,
    StackDump,
    StackTrace,
    UninitialisedCheck,
)
from grader.model.schema import (
    DISTINCT,
    LOOSE_LIST,
    SHELL_WORDS,
    InputFileName,
    Section,
    placeholders,
)
from grader.util.hashing import digest
from grader.util.text import excerpt

PATTERNS_ARE_KNOWN_GOOD = "patterns_are_known_good"
"""Set this in the validation's context to save compiling every pattern each time that we start."""

# These keys decide how an upload becomes a program, so kept uploads are read again if they change.
_READING_KEYS = {
    *("extensions", "header_extensions", "gives_way", "entry_point", "runs_as_script"),
    *("links_sources", "builds_one_folder", "names_by_class", "local_import"),
    *("declared_encoding", "replacements"),
}


def _pattern(*groups: str, captures: int | None = None) -> AfterValidator:
    """Return a validator for a regular expression that must have these named `groups`.

    If `captures` is given, it must have exactly that many groups. An empty pattern turns its
    feature off, unless it needs named groups.
    """

    def check(text: str, info: ValidationInfo) -> str:
        if (info.context or {}).get(PATTERNS_ARE_KNOWN_GOOD) or not (text or groups):
            return text
        try:
            compiled = re.compile(text)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"is not a valid regular expression: {error}") from error
        for group in groups:
            if group not in compiled.groupindex:
                raise ValueError(f"must have a group (?P<{group}>…)")
        if captures is not None and compiled.groups != captures:
            wanted = "one group" if captures else "no group"
            raise ValueError(f"must have {wanted} that captures. Write the others as (?:…)")
        return text

    return AfterValidator(check)


def _as_byte_pattern(text: str) -> bytes:
    try:
        return re.compile(text.encode()).pattern
    except re.error as error:
        raise ValueError(f"is not a valid regular expression for bytes: {error}") from error


def _check_package_name(name: str) -> str:
    if not name[:1].isalnum() or not set(name) <= set(string.ascii_letters + "0123456789.+-=:~"):
        raise ValueError(f'is "{name}", which is not the name of a Debian package')
    return name


def _as_extension(text: str) -> str:
    """Return an extension in the form that intake compares: in lower case, after a dot."""
    extension = "." + text.lower().removeprefix("*").removeprefix(".")
    if not re.fullmatch(r"\.\w[\w+-]*", extension):
        raise ValueError(f'is "{excerpt(text, 40)}", but should be one extension, such as .rb')
    if extension in (".zip", ".ipynb"):
        raise ValueError(f"is {extension}, but the grader opens those files itself")
    return extension


def _check_variables(variables: dict[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f'has "{excerpt(name, 40)}", which can\'t be set. Write NAME: VALUE')
    return variables


_Pattern = Annotated[str, _pattern()]
_NeededPattern = Annotated[_Pattern, Field(min_length=1)]
_PlainWords = Annotated[tuple[str, ...], SHELL_WORDS]
_CommandWords = Annotated[
    tuple[Annotated[str, placeholders(PLACEHOLDERS, LIST_PLACEHOLDERS)], ...], SHELL_WORDS
]
_Extensions = Annotated[
    tuple[Annotated[str, AfterValidator(_as_extension)], ...], LOOSE_LIST, DISTINCT
]
_Package = Annotated[str, AfterValidator(_check_package_name)]
_Packages = Annotated[tuple[_Package, ...], LOOSE_LIST]
_Variables = Annotated[dict[str, str], AfterValidator(_check_variables)]


class _LibrarySection(Section):
    package: _Package
    environment: _Variables = Field(default_factory=dict)


class _DoubtSection(Section):
    pattern: _NeededPattern
    reason: str
    in_source: bool = False
    is_a_missing_library: bool = False
    tested_by: str = ""


class _FixSection(Section):
    name: str
    reason: str
    when: _Pattern = ""
    replace: dict[_NeededPattern, str] = Field(default_factory=dict)
    swap: Annotated[tuple[str, ...], Field(min_length=2, max_length=2)] = ()

    @model_validator(mode="after")
    def _check_texts(self, info: ValidationInfo) -> Self:
        if (info.context or {}).get(PATTERNS_ARE_KNOWN_GOOD):
            return self
        for pattern, text in self.replace.items():
            try:
                re.sub(pattern, text, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"has a text that does not fit its pattern: {error}") from error
        return self


class _ReplacementSection(Section):
    file: str
    pattern: Annotated[str, _pattern(captures=0), Field(min_length=1)]
    text: str


class _StackTraceSection(Section):
    frame: Annotated[str, _pattern("file", "line")]
    separator: Annotated[str, _pattern(captures=0), Field(min_length=1)] = "(?!)"
    cause: Annotated[str, _pattern(captures=0), Field(min_length=1)] = "(?!)"


class _StackDumpSection(Section):
    signal: Literal["SIGABRT", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"]
    start: str
    frame: Annotated[str, _pattern("file", "line", "function")]
    waiting: _Pattern = "(?!)"
    joining: _Pattern = "(?!)"
    end: str = ""
    crash_start: str = ""
    on_stdout: bool = False
    environment: _Variables = Field(default_factory=dict)


class _DebugBuildSection(Section):
    options: _PlainWords
    frame: Annotated[str, _pattern("file", "line", "function")]
    environment: _Variables = Field(default_factory=dict)
    faults: dict[_NeededPattern, str] = Field(default_factory=dict)


class _UninitialisedSection(Section):
    options: _PlainWords
    warning: Annotated[str, _pattern("file", "line", "name")]
    without: _PlainWords = ()
    fillers: tuple[str, ...] = ()


# The class that `Language` holds each of these sections as.
_PARTS = {
    "stack_trace": StackTrace,
    "stack_dump": StackDump,
    "debug_build": DebugBuild,
    "uninitialised": UninitialisedCheck,
}


class LanguageSection(Section):
    """One language's keys. None means that a key was left out."""

    enabled: bool | None = None
    optional: bool | None = None
    gives_way: bool | None = None
    extensions: Annotated[_Extensions, Field(min_length=1)] | None = None
    header_extensions: _Extensions | None = None

    image: str | None = None
    packages: _Packages | None = None
    debian_versions: dict[str, str] | None = None
    library_patterns: tuple[str, ...] | None = None
    usual_libraries: dict[str, _LibrarySection] | None = None

    build: _CommandWords | None = None
    build_only_checks: bool | None = None
    dialects: tuple[_PlainWords, ...] | None = None
    header_option: str | None = None
    precompiled_header: str | None = None
    added_sources: dict[InputFileName, bytes] | None = None
    run: Annotated[_CommandWords, Field(min_length=1)] | None = None
    version: Annotated[_PlainWords, Field(min_length=1)] | None = None
    environment: _Variables | None = None
    buffering: _Variables | None = None
    echo_program: str | None = None

    time_factor: Annotated[float, Field(gt=0, le=1000)] | None = None
    extra_memory_mb: Annotated[int, Field(ge=0, le=1 << 20)] | None = None
    extra_processes: Annotated[int, Field(ge=0, le=4096)] | None = None
    starts_warm: bool | None = None
    notices_warm_start: _Pattern | None = None

    entry_point: _Pattern | None = None
    runs_as_script: bool | None = None
    links_sources: bool | None = None
    builds_one_folder: bool | None = None
    names_by_class: bool | None = None
    local_import: Annotated[str, _pattern(captures=1)] | None = None
    declared_encoding: _Pattern | None = None
    replacements: tuple[_ReplacementSection, ...] | None = None

    complaint: Annotated[str, _pattern(captures=0), Field(min_length=1)] | None = None
    place: Annotated[str, _pattern("file", "line")] | None = None
    innermost_last: bool | None = None
    uncaught: _NeededPattern | None = None
    prints_traces: _Pattern | None = None
    warning: _Pattern | None = None
    banner: Annotated[_Pattern, AfterValidator(_as_byte_pattern)] | None = None
    out_of_memory: _Pattern | None = None
    too_new: _Pattern | None = None
    doubts: tuple[_DoubtSection, ...] | None = None
    stack_trace: _StackTraceSection | None = None
    fixes: tuple[_FixSection, ...] | None = None
    stack_dump: _StackDumpSection | None = None

    debug_build: _DebugBuildSection | None = None
    uninitialised: _UninitialisedSection | None = None
    can_be_traced: bool | None = None

    @property
    def reading_digest(self) -> str:
        """Return a hash of its keys that affect intake, or an empty string if it has none."""
        given = {key: repr(value) for key, value in self._fields().items() if key in _READING_KEYS}
        return digest(given) if given else ""

    def as_language(self, name: str) -> Language:
        """Return the new language that this section defines. It needs `extensions` and `run`."""
        return Language(name, **{"version": (), **self._fields()})

    def over(self, language: Language) -> Language:
        """Return `language`, changed by the keys that this section sets.

        `packages` and `environment` add to what it has. Any other key replaces its value.
        """
        if self.build is not None:
            # Another build command may not understand the options that we would add.
            language = replace(
                language,
                has_usual_build=False,
                build_only_checks=False,
                dialects=(),
                header_option="",
                precompiled_header="",
            )
        if self.run or self.image or self.environment:
            language = replace(language, starts_warm=False)
        if self.place:
            # The course's own pattern would otherwise be passed over for a crash.
            language = replace(language, stack_trace=None)
        if self.image:
            provision = f"what is in the image {self.image} only"
            language = replace(language, packages=(), provision=provision)
        fields = self._fields()
        fields["environment"] = {**language.environment, **(self.environment or {})}
        added = [name for name in self.packages or () if name not in language.packages]
        fields["packages"] = (*language.packages, *added)
        if added:
            so_far = language.provision.removesuffix(" only")
            fields["provision"] = f"{so_far}, and {', '.join(added)}"
        return replace(language, **fields)

    def _fields(self) -> dict[str, Any]:
        """Return the keys that it sets, with their values as `Language` holds them."""
        fields = {key: value for key, value in self if value is not None and key != "enabled"}
        if self.usual_libraries:
            libraries = self.usual_libraries.items()
            fields["usual_libraries"] = {name: Library(**dict(each)) for name, each in libraries}
        if self.doubts:
            fields["doubts"] = tuple(Doubt(**dict(doubt)) for doubt in self.doubts)
        if self.fixes:
            fields["fixes"] = tuple(Fix(**dict(fix)) for fix in self.fixes)
        if self.replacements:
            fields["replacements"] = tuple(Replacement(**dict(each)) for each in self.replacements)
        for key in _PARTS.keys() & fields.keys():
            fields[key] = _PARTS[key](**dict(fields[key]))
        return fields
