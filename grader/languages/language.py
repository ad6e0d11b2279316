"""What intake, the sandbox and the judge need to know about a language."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

# {sources} and {arguments} stand for several words, so each must be a word by itself.
LIST_PLACEHOLDERS = ("sources", "arguments")
PLACEHOLDERS = (*LIST_PLACEHOLDERS, "main", "name", "quoted_arguments", "memory_mb")


@dataclass(frozen=True)
class Doubt:
    """A sign that a failed case may be our toolchain's doing, so that a person must look.

    A program that earns nothing goes to a person anyway, so these need only catch a partial loss.
    """

    pattern: str
    reason: str
    in_source: bool = False
    """Look for the pattern in the program's source, not in what it printed."""
    is_a_missing_library: bool = False


@dataclass(frozen=True)
class Language:
    name: str
    extensions: tuple[str, ...]
    run: tuple[str, ...]
    version: tuple[str, ...]
    echo_program: str = ""
    """A program called NAME that prints `echo`, and then its arguments."""
    build: tuple[str, ...] = ()
    dialects: tuple[tuple[str, ...], ...] = ()
    """Options to add to `build` if it fails, in the order in which to try them."""
    header_option: str = ""
    """Names a folder of headers to `build`."""
    added_sources: Mapping[str, bytes] = field(default_factory=dict)
    """Our own, which are built with the student's."""
    image: str | None = None
    """A course's own image. Without one, the base image gets `packages`."""
    packages: tuple[str, ...] = ()
    provision: str = "the standard library only"
    """The libraries that a student may use, in words."""
    library_patterns: tuple[str, ...] = ()
    """Where its libraries are, on a machine that runs it with no image."""
    environment: Mapping[str, str] = field(default_factory=dict)
    time_factor: float = 1
    extra_memory_mb: int = 0
    extra_processes: int = 0
    """What the runtime takes for itself. The program is not charged for either."""

    entry_point: str = ""
    """Matches a source that can be run."""
    links_sources: bool = False
    """A second entry point, or a source that is also included, would break the link."""
    header_extensions: tuple[str, ...] = ()
    local_import: str = ""
    """Captures the names, joined by commas, of the student's own files that a source refers to."""
    declared_encoding: str = ""
    """Matches a source that names its encoding, and so must keep it."""
    names_by_class: bool = False
    """Files are named after classes, which may be in packages, as on the JVM."""

    complaint: str = ""
    """Matches the line in which the compiler or the runtime says what went wrong."""
    place: str = r"(?P<file>[^\s:()]{1,250}):(?P<line>\d+)"
    innermost_last: bool = False
    """A stack trace ends with the place of the fault, instead of starting with it."""
    warning: str = ""
    """Matches a warning, with the source that it quotes. It is never the reason for a failure."""
    banner: bytes = b""
    """Matches what the runtime prints on stdout before the program starts."""
    out_of_memory: str = ""
    doubts: tuple[Doubt, ...] = ()

    def installed_libraries(self) -> list[str]:
        return sorted(path for pattern in self.library_patterns for path in glob.glob(pattern))

    def code_among(self, paths: Iterable[str]) -> list[str]:
        endings = self.extensions + self.header_extensions
        return sorted(path for path in paths if path.lower().endswith(endings))


def fill(template: Sequence[str], values: Mapping[str, str | Sequence[str]]) -> tuple[str, ...]:
    """Put values into a command. No shell reads the result, so a file's name stays one word."""
    words: list[str] = []
    for word in template:
        if word.startswith("{") and word[1:-1] in LIST_PLACEHOLDERS:
            words.extend(values[word[1:-1]])
        else:
            words.append(word.format_map(values))
    return tuple(words)
