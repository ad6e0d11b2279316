"""Defines the schema of one language in YAML, for adding a language or changing a known one.

Each key has the name of the field of `Language` that it sets, and that field has its default.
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
    """The Debian package that holds the library."""
    environment: _Variables = Field(default_factory=dict)
    """Environment variables that the library needs in order to work in the sandbox."""


class _DoubtSection(Section):
    pattern: _NeededPattern
    """A pattern for the error that raises the doubt. If its group `module` captures the name of one
    of the student's own files, there is no doubt.
    """
    reason: str
    """The sentence that the marker reads."""
    in_source: bool = False
    """If true, the pattern is looked for in the program's source, and not in what it printed."""
    is_a_missing_library: bool = False
    """True if the error means that a library is not installed."""
    tested_by: str = ""
    """The name of one of the `fixes`. The doubt is dropped for each test case whose result that fix
    does not change.
    """


class _FixSection(Section):
    name: str
    """The name of the fix."""
    reason: str
    """A sentence that says what was changed. The marker reads it, and then the student."""
    when: _Pattern = ""
    """A pattern for the error that calls for this fix. In the other keys, `NAME` stands for what
    its group `name` captures.
    """
    replace: dict[_NeededPattern, str] = Field(default_factory=dict)
    """Patterns to find in the source, each with the text to put in its place. They are applied in
    order.
    """
    swap: Annotated[tuple[str, ...], Field(min_length=2, max_length=2)] = ()
    """Two pieces of code, each of which is replaced by the other."""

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
    """The name of the file to change, in any folder."""
    pattern: Annotated[str, _pattern(captures=0), Field(min_length=1)]
    """A pattern for the text to replace. It may not have a group that captures."""
    text: str
    """The text to put in its place."""


class _StackTraceSection(Section):
    frame: Annotated[str, _pattern("file", "line")]
    """A pattern for one frame, with the groups `file` and `line`, and optionally `function`."""
    separator: Annotated[str, _pattern(captures=0), Field(min_length=1)] = "(?!)"
    """A pattern for the text between two unrelated traces."""
    cause: Annotated[str, _pattern(captures=0), Field(min_length=1)] = "(?!)"
    """A pattern for the text between an exception's trace and the trace of the exception that led
    to it.
    """


class _StackDumpSection(Section):
    signal: Literal["SIGABRT", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"]
    """The signal that makes the runtime print the stack."""
    start: str
    """The text with which the dump starts. The dump must have a blank line between threads."""
    frame: Annotated[str, _pattern("file", "line", "function")]
    """A pattern for one frame, with the groups `file`, `line` and `function`. The innermost frame
    must come first.
    """
    waiting: _Pattern = "(?!)"
    """A pattern for a thread that is blocked."""
    joining: _Pattern = "(?!)"
    """A pattern for a thread that is only waiting for another thread to finish."""
    end: str = ""
    """The text with which the dump ends, if the program keeps running after it."""
    crash_start: str = ""
    """The start of a dump that the runtime adds to stderr when the program dies of a signal."""
    on_stdout: bool = False
    """True if the dump is printed on stdout, and not on stderr."""
    environment: _Variables = Field(default_factory=dict)
    """Environment variables that turn the dump on."""


class _DebugBuildSection(Section):
    options: _PlainWords
    """The options to add to `build`, which put line numbers into the program."""
    frame: Annotated[str, _pattern("file", "line", "function")]
    """A pattern for one frame, with the groups `file`, `line` and `function`. The innermost frame
    must come first.
    """
    environment: _Variables = Field(default_factory=dict)
    """Environment variables for running this copy."""
    faults: dict[_NeededPattern, str] = Field(default_factory=dict)
    """Patterns for the faults that this copy may report, each with a sentence that explains it to a
    student.
    """


class _UninitialisedSection(Section):
    options: _PlainWords
    """The options to add to `build`, which make it fail on an uninitialised variable."""
    warning: Annotated[str, _pattern("file", "line", "name")]
    """A pattern for the compiler's message, with the groups `file`, `line` and `name`. A group
    `declared` may capture the line of the declaration.
    """
    without: _PlainWords = ()
    """The options to take out of `build`, because they turn warnings off."""
    fillers: tuple[str, ...] = ()
    """Options that each give such variables a different starting value, to test whether the value
    matters.
    """


# The class that `Language` holds each of these sections as.
_PARTS = {
    "stack_trace": StackTrace,
    "stack_dump": StackDump,
    "debug_build": DebugBuild,
    "uninitialised": UninitialisedCheck,
}


class LanguageSection(Section):
    """Holds one language's keys. None means that a key was left out."""

    enabled: bool | None = None
    """If false, students can't use the language, and its files are not treated as source code. If
    it is not set, the language is accepted unless the assignment's handout leaves it out.
    """
    optional: bool | None = None
    """If true, the language is not installed or required until a submission uses it."""
    gives_way: bool | None = None
    """If true, its files count as the program only when the submission has no code in another
    language.
    """
    extensions: Annotated[_Extensions, Field(min_length=1)] | None = None
    """The endings of its source files, such as `.rb`. A new language needs this key. Two languages
    of one assignment can't share an ending.
    """
    header_extensions: _Extensions | None = None
    """The endings of files that are code but are not given to the compiler, such as `.h`."""

    image: str | None = None
    """A Linux container image to use in place of the grader's own, such as `python:3.7-slim`. The
    language's usual packages are not installed in it, but any `packages` that you list beside it,
    or in an assignment, are.
    """
    packages: _Packages | None = None
    """Debian packages to install in the image, in addition to those that the language
    already has.
    """
    debian_versions: dict[str, str] | None = None
    """The toolchain's version in each release of Debian. The students' checker uses this if it is
    built before the image is.
    """
    library_patterns: tuple[str, ...] | None = None
    """Globs for the language's installed libraries. Under bubblewrap, programs are run again when
    the list of matching files changes.
    """
    usual_libraries: dict[str, _LibrarySection] | None = None
    """The libraries that the marker is asked to allow when a program needs one, by the name that a
    program imports. With `{}`, none is asked about.
    """

    build: _CommandWords | None = None
    """The command that compiles a program. No shell reads it. The files that it makes are kept for
    `run`.
    """
    build_only_checks: bool | None = None
    """True if `build` makes no file, so that an edited copy of a program can be run without
    building it again.
    """
    dialects: tuple[_PlainWords, ...] | None = None
    """Sets of options to add to the end of `build`, one set at a time, if it fails."""
    header_option: str | None = None
    """The compiler option that adds a folder of headers, such as `-I`."""
    precompiled_header: str | None = None
    """A standard header that the compiler reads much faster when it comes first."""
    added_sources: dict[InputFileName, bytes] | None = None
    """Files to compile together with the student's, each as its name and its text."""
    run: Annotated[_CommandWords, Field(min_length=1)] | None = None
    """The command that runs a program, such as `ruby {main} {arguments}`. No shell reads it. A new
    language needs this key.
    """
    version: Annotated[_PlainWords, Field(min_length=1)] | None = None
    """A command that must succeed before marking starts. Its first line is recorded as the
    toolchain's version. If it is not set, the compiler or interpreter in `build` or `run` is called
    with `--version`. That call may fail, as long as the compiler or interpreter is installed.
    """
    environment: _Variables | None = None
    """Environment variables to set, in addition to those that the language already has."""
    buffering: _Variables | None = None
    """Environment variables that turn output buffering back on, for a program that prints a great
    many small pieces.
    """
    echo_program: str | None = None
    """The source of a small test program that prints the word `echo` and then its arguments. If
    students' programs get nothing right, the grader runs this one to see whether the settings are
    at fault. In the source, the grader replaces the word `NAME` with the assignment's `main`.
    """

    time_factor: Annotated[float, Field(gt=0, le=1000)] | None = None
    """The number by which every CPU limit is multiplied for this language."""
    extra_memory_mb: Annotated[int, Field(ge=0, le=1 << 20)] | None = None
    """The megabytes that the runtime itself needs, which are added to the memory limit."""
    extra_processes: Annotated[int, Field(ge=0, le=4096)] | None = None
    """The processes and threads that the runtime itself needs, which are added to the limit."""
    starts_warm: bool | None = None
    """If true, each test case starts from a copy of an interpreter that is already running, which
    is faster. This works only for CPython.
    """
    notices_warm_start: _Pattern | None = None
    """A pattern for source code that might behave differently under `starts_warm`, and so always
    gets a new interpreter.
    """

    entry_point: _Pattern | None = None
    """A pattern for a source file that can be run, such as one with a `main` function. If it is not
    set, any source file that the others don't mention is taken to be one.
    """
    runs_as_script: bool | None = None
    """True if a source file can be a program without having an entry point."""
    links_sources: bool | None = None
    """True if a second entry point would break the build. Other source files that have one are then
    left out.
    """
    builds_one_folder: bool | None = None
    """True if `{sources}` should hold only the files in the main file's folder, because the
    compiler finds the rest.
    """
    names_by_class: bool | None = None
    """True if files are named after their classes, as in Java."""
    local_import: Annotated[str, _pattern(captures=1)] | None = None
    """A pattern with one group, which captures the name of another of the student's files where a
    source file imports it.
    """
    declared_encoding: _Pattern | None = None
    """A pattern for a source file that names its own encoding. Such a file is not converted to
    UTF-8.
    """
    replacements: tuple[_ReplacementSection, ...] | None = None
    """Changes to make in the grader's copy of a project's settings file, such as `go.mod`, so that
    the program builds.
    """

    complaint: Annotated[str, _pattern(captures=0), Field(min_length=1)] | None = None
    """A pattern that picks out the error message from stderr when a program fails, to show to the
    student. It may not have a group that captures. If nothing matches, the first line is shown.
    """
    place: Annotated[str, _pattern("file", "line")] | None = None
    """A pattern with the groups `file` and `line`, which finds the student's line in an error. The
    default finds `name.rb:12`. Setting it without `stack_trace` turns the language's own
    `stack_trace` off.
    """
    innermost_last: bool | None = None
    """True if a stack trace ends with the place of the fault, as Python's does."""
    uncaught: _NeededPattern | None = None
    """A pattern for an uncaught exception, which tells a crash from an exit status that the program
    chose. The default matches `name.rb:12`.
    """
    prints_traces: _Pattern | None = None
    """A pattern for source code that may print a stack trace for an error that it caught. The
    marker is then asked whether it crashed.
    """
    warning: _Pattern | None = None
    """A pattern for the runtime's warnings on stderr, which are never given as the reason for a
    failure.
    """
    banner: Annotated[_Pattern, AfterValidator(_as_byte_pattern)] | None = None
    """A pattern for what the runtime prints on stdout before the program starts, which is not
    marked.
    """
    out_of_memory: _Pattern | None = None
    """A pattern for the error that the runtime prints when it runs out of memory."""
    too_new: _Pattern | None = None
    """A pattern for an error that a later version of the language might not give."""
    doubts: tuple[_DoubtSection, ...] | None = None
    """Errors that may be the toolchain's fault and not the student's, so that the marker is asked
    about them.
    """
    stack_trace: _StackTraceSection | None = None
    """How to read a stack trace. With this, feedback quotes each of the student's lines in the
    trace, and not only the innermost.
    """
    fixes: tuple[_FixSection, ...] | None = None
    """Edits to try on a copy of a program that earns nothing. One that helps is offered to the
    marker as a repair.
    """
    stack_dump: _StackDumpSection | None = None
    """How to make a program print where it is, just before it is stopped for taking too long."""

    debug_build: _DebugBuildSection | None = None
    """How to build a copy of a program that prints its stack when it crashes."""
    uninitialised: _UninitialisedSection | None = None
    """How to make the compiler name the variables that are read before they are set."""
    can_be_traced: bool | None = None
    """True if the language runs on CPython, so that the grader can see which lines each test case
    runs.
    """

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
            # The course's own pattern would otherwise be ignored when a program crashes.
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
