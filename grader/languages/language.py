"""Defines `Language`, which holds all that intake, the sandbox and the judge know of a language."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

# {sources} and {arguments} stand for several arguments, so each must be a whole argument.
LIST_PLACEHOLDERS = ("sources", "arguments")
PLACEHOLDERS = (*LIST_PLACEHOLDERS, "main", "name", "quoted_arguments", "memory_mb", "class_path")

_WITH = " with "
"""In a toolchain's name, this comes before the libraries that the marker has allowed."""


@dataclass(frozen=True)
class Doubt:
    """A pattern that suggests our toolchain caused a failure, so the marker must review the case.

    A program that earns nothing is reviewed anyway, so these need only catch a partial loss.
    """

    pattern: str
    """Matches the text that raises the doubt.

    If its group `module` names one of the student's own files, our toolchain is not to blame.
    """
    reason: str
    in_source: bool = False
    """True to look for the pattern in the program's source, and not in what it printed."""
    is_a_missing_library: bool = False
    tested_by: str = ""
    """The name of a `Fix`. The doubt is dropped for each case that this fix leaves as it was."""


@dataclass(frozen=True)
class Fix:
    """A usual fix for a small fault that stops a whole program. It is only ever tried on a copy."""

    name: str
    reason: str
    """A sentence that says what was changed. The marker reads it, and then the student."""
    when: str = ""
    """Matches the error that calls for it. NAME, in the other fields, is its group `name`."""
    replace: Mapping[str, str] = field(default_factory=dict)
    """The text to write in place of each pattern. The patterns are applied in turn."""
    swap: tuple[str, ...] = ()
    """Two pieces of code, each of which takes the place of the other."""


@dataclass(frozen=True)
class Library:
    """A library that students often import, and that the marker can allow for an assignment."""

    package: str
    """The Debian package that holds it."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables that it needs in order to work in a sandbox."""


@dataclass(frozen=True)
class Replacement:
    """A change to make in our copy of a project's settings file, so that the program builds."""

    file: str
    """The file's name, in any folder."""
    pattern: str
    text: str
    """The text to write wherever `pattern` matches."""


@dataclass(frozen=True)
class StackTrace:
    """How to read every frame of the trace that a runtime prints for an uncaught exception."""

    frame: str
    """Captures a frame's `file` and `line`, and its `function` if the runtime names that."""
    separator: str = "(?!)"
    """Matches between two traces that have nothing to do with each other."""
    cause: str = "(?!)"
    """Matches between an exception's trace, and that of the exception which led to it."""


@dataclass(frozen=True)
class StackDump:
    """How to make a runtime say where a program is, just before it is killed for time."""

    signal: str
    start: str
    """The text with which the dump starts. The dump must have a blank line between threads."""
    frame: str
    """Captures a stack frame's `file`, `line` and `function`. The innermost frame comes first."""
    waiting: str
    """Matches a blocked thread. It is tried on the dump from the top down to the student's line."""
    joining: str
    """Matches, in the same way, a thread that is only waiting for another thread to finish."""
    end: str = ""
    """The text with which the dump ends, if the runtime keeps running after it."""
    crash_start: str = ""
    """The start of a dump that the runtime adds to stderr when the program dies of a signal."""
    on_stdout: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables that turn the dump on. They change no result, so stored runs don't depend on them.
    """


@dataclass(frozen=True)
class DebugBuild:
    """How to build a copy of a program that prints its stack when it crashes.

    If the language has a `stack_dump`, the copy must print its stack on that signal too.
    """

    options: tuple[str, ...]
    """Compiler options to add to `build`, which put line numbers into the program."""
    frame: str
    """Captures a frame's `file`, `line` and `function`. The innermost frame comes first."""
    environment: Mapping[str, str] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)
    """Patterns for what the copy may report, each with a sentence that explains it to a student."""


@dataclass(frozen=True)
class UninitialisedCheck:
    """How to make the compiler name the variables that are read before they are set."""

    options: tuple[str, ...]
    """Compiler options to add to `build`, which make it fail on an uninitialised variable."""
    warning: str
    """Captures the variable's `name`, and the `file` and `line` that read it.

    It may capture the line on which it is `declared` too.
    """
    without: tuple[str, ...] = ()
    """The options to take out of `build`, because they turn warnings off."""
    fillers: tuple[str, ...] = ()
    """Options that each start such variables with another value, to see whether that matters."""


@dataclass(frozen=True)
class Language:
    """How to recognise, build and run a language's programs, and how to read their errors.

    `build`, `run` and `version` are commands, and the first two may use `PLACEHOLDERS`. A field
    that "matches" or "captures" something is a regular expression.
    """

    name: str
    extensions: tuple[str, ...]
    run: tuple[str, ...]
    version: tuple[str, ...]
    """The command that prints the toolchain's version. If it is empty, we try `--version`."""
    assignment: str = ""
    """The assignment that has given this language a toolchain of its own, if one has."""
    reading_digest: str = ""
    """A hash of the course's own settings for how this language's files are read, if it has any."""
    gives_way: bool = False
    """True if its files count as a program only where there is none in any other language."""
    optional: bool = False
    """True if nothing is installed or required for it until a submission needs it."""
    echo_program: str = ""
    """A program called NAME that prints `echo`, and then its arguments."""
    build: tuple[str, ...] = ()
    has_usual_build: bool = True
    """False if a course has replaced `build`, which is then run only as written."""
    build_only_checks: bool = False
    """True if `build` makes nothing, so that an edited copy of a program can be run without it."""
    dialects: tuple[tuple[str, ...], ...] = ()
    """Options to add to `build` if it fails, in the order in which to try them."""
    header_option: str = ""
    """The option that adds a header folder to `build`, such as `-I`."""
    precompiled_header: str = ""
    """A standard header that `build` reads much sooner if it comes first, as with `-include`."""
    added_sources: Mapping[str, bytes] = field(default_factory=dict)
    """Source files of ours that are compiled together with the student's."""
    image: str | None = None
    """A course's own image. If there is none, `packages` are installed in the base image."""
    packages: tuple[str, ...] = ()
    debian_versions: Mapping[str, str] = field(default_factory=dict)
    """The version in each release of Debian, for a kit that is built before the image is."""
    provision: str = "the standard library only"
    """The libraries that a student may use, as a phrase for messages."""
    library_patterns: tuple[str, ...] = ()
    """Globs for its installed libraries, on a machine that runs it without an image."""
    usual_libraries: Mapping[str, Library] = field(default_factory=dict)
    """The libraries to ask the marker about, by the name that a program imports."""
    allowed_libraries: tuple[str, ...] = ()
    """Those of `usual_libraries` that the marker has allowed."""
    as_configured: "Language | None" = None
    """If it has `allowed_libraries`, the language as it was without them."""
    path_separator: str = ":"
    """The character between the paths in `{class_path}`. The kit sets it to `;` on Windows."""
    environment: Mapping[str, str] = field(default_factory=dict)
    buffering: Mapping[str, str] = field(default_factory=dict)
    """Variables that make the runtime buffer its output, where `environment` has turned that off.
    """
    time_factor: float = 1
    """The number by which time limits are multiplied for this language."""
    extra_memory_mb: int = 0
    extra_processes: int = 0
    """Memory and processes that the runtime itself needs, added to the program's limits."""

    starts_warm: bool = False
    """True if each case may be forked from a CPython that is already running: a warm start.

    The waiting interpreter takes one more process.
    """
    notices_warm_start: str = ""
    """Matches a source that might behave differently after a warm start."""

    entry_point: str = ""
    """Matches a source that can be run."""
    runs_as_script: bool = False
    """True if a source can be a program without an entry point."""
    links_sources: bool = False
    """True if sources are linked together, so a second entry point or definition is an error."""
    builds_one_folder: bool = False
    """True if `{sources}` has only the main file's folder, as the compiler finds the others."""
    header_extensions: tuple[str, ...] = ()
    local_import: str = ""
    """Captures the names, joined by commas, of the student's own files that a source refers to."""
    declared_encoding: str = ""
    """Matches a source that names its encoding, and so must keep it."""
    names_by_class: bool = False
    """True if files are named after classes, which may be in packages, as on the JVM."""
    replacements: tuple[Replacement, ...] = ()

    complaint: str = "(?!)"
    """Matches the line that says what went wrong. If none does, the first line is taken."""
    place: str = r"(?P<file>[^\s:()]{1,250}):(?P<line>\d+)"
    """Matches the file and line in an error message or a stack trace."""
    innermost_last: bool = False
    """True if a stack trace ends with the place of the fault, instead of starting with it."""
    warning: str = ""
    """Matches a warning, with the source that it quotes. It is never the reason for a failure."""
    banner: bytes = b""
    """Matches what the runtime prints on stdout before the program starts."""
    out_of_memory: str = ""
    """Matches the error that the runtime prints when it runs out of memory."""
    uncaught: str = r"[^\s:()]{1,250}\.\w+:\d+"
    """Matches stderr after an uncaught exception or a panic, but not after a chosen exit status."""
    prints_traces: str = ""
    """Matches a source that may print what `uncaught` matches, about an error that it caught."""
    too_new: str = ""
    """Matches a `complaint` that a program for a later version of the language could cause."""
    doubts: tuple[Doubt, ...] = ()
    stack_trace: StackTrace | None = None
    """The patterns for reading a whole stack trace. If None, a crash quotes only one line."""
    fixes: tuple[Fix, ...] = ()
    stack_dump: StackDump | None = None

    debug_build: DebugBuild | None = None
    uninitialised: UninitialisedCheck | None = None
    can_be_traced: bool = False
    """True if it runs on CPython, so that a search for hints can see which lines a case runs."""

    @property
    def toolchain_name(self) -> str:
        """Return the name of its toolchain, such as `python` or `python (lab) with numpy`."""
        name = f"{self.name} ({self.assignment})" if self.assignment else self.name
        if self.allowed_libraries:
            name += _WITH + ", ".join(self.allowed_libraries)
        return name

    def differs_only_in_libraries(self, toolchain_name: str) -> bool:
        """Return True if that is this language's toolchain, whichever libraries each allows."""
        return toolchain_name.partition(_WITH)[0] == self.toolchain_name.partition(_WITH)[0]

    def allowing(self, names: Sequence[str]) -> "Language":
        """Return the language with these of its `usual_libraries` added."""
        if not names:
            return self
        packages, environment = list(self.packages), dict(self.environment)
        for name in names:
            library = self.usual_libraries[name]
            environment = {**library.environment, **environment}
            # A course's own image need not be Debian, and its Python need not be Debian's.
            if not self.image:
                packages.append(library.package)
        return replace(
            self,
            packages=tuple(packages),
            environment=environment,
            provision=f"{self.provision.removesuffix(' only')}, and {', '.join(names)}",
            allowed_libraries=tuple(names),
            as_configured=self,
        )

    @property
    def version_command(self) -> tuple[str, ...]:
        """Return `version`, or else a guess at it. It is empty if there is no program to ask."""
        if self.version:
            return self.version
        for command in (self.build, self.run):
            if command and "{" not in command[0] and not command[0].startswith("."):
                return command[0], "--version"
        return ()

    def has_the_toolchain_of(self, other: "Language") -> bool:
        """Return True if both have the same image, and are bound to report the same version."""
        fields = ("image", "packages", "library_patterns", "version_command", "environment")
        return all(getattr(self, name) == getattr(other, name) for name in fields)

    @property
    def variables(self) -> dict[str, str]:
        """Return all the variables to add to a program's environment."""
        return {**(self.stack_dump.environment if self.stack_dump else {}), **self.environment}

    def without_warnings(self, text: str) -> str:
        return re.sub(self.warning, "", text) if self.warning else text

    def installed_libraries(self) -> list[str]:
        return sorted(path for pattern in self.library_patterns for path in glob.glob(pattern))

    def code_among(self, paths: Iterable[str]) -> list[str]:
        """Return those of `paths` that are this language's sources or headers, sorted."""
        endings = self.extensions + self.header_extensions
        return sorted(path for path in paths if path.lower().endswith(endings))

    def can_start_warm(self, files: Mapping[str, bytes]) -> bool:
        if not self.starts_warm:
            return False
        pattern = self.notices_warm_start.encode()
        sources = self.code_among(files) if pattern else ()
        return not any(re.search(pattern, files[path]) for path in sources)


def fill(template: Sequence[str], values: Mapping[str, str | Sequence[str]]) -> tuple[str, ...]:
    """Fill in a command's placeholders. No shell reads the result, so nothing is quoted."""
    argv: list[str] = []
    for argument in template:
        if argument.startswith("{") and argument[1:-1] in LIST_PLACEHOLDERS:
            argv.extend(values[argument[1:-1]])
        else:
            argv.append(argument.format_map(values))
    return tuple(argv)
