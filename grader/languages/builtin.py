"""The languages that a course has unless it says otherwise."""

import shlex
from dataclasses import replace

from grader.languages.language import Doubt, Language


def _words(command: str) -> tuple[str, ...]:
    return tuple(shlex.split(command))


PYTHON = Language(
    name="python",
    extensions=(".py",),
    echo_program="import sys; print(sys.argv[1])",
    # Editors add stray imports of tkinter and turtle.
    packages=("python3", "python3-tk"),
    library_patterns=("/usr/lib/python3*/*-packages/*", "/usr/local/lib/python3*/*-packages/*"),
    # py_compile would do, but takes four times as long to start.
    build=(
        *("python3", "-I", "-S", "-c"),
        *("import sys; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')", "{main}"),
    ),
    run=_words("python3 {main} {arguments}"),
    version=_words("python3 --version"),
    # A fixed hash seed makes the order of a set, and so the mark, the same on every run.
    environment={"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
    entry_point=r"__main__|\bargv\b|\bargparse\b",
    local_import=r"(?m)^[ \t]*(?:from|import)[ \t]+(\w+(?: *, *\w+)*)",
    declared_encoding=r"\A(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!(?i:utf-?8))\w",
    complaint=r"(?m)^(?:Sorry: )?[\w.]*(?:Error|Exception|Exit|Iteration|Empty)\b.*",
    place=r'(?:File "|\()(?P<file>[^"()\n]{1,250}?)"?, line (?P<line>\d+)',
    innermost_last=True,
    out_of_memory=r"(?m)^[\w.]*MemoryError\b",
    doubts=(
        Doubt(
            r"No module named .*",
            "It imports a module that is neither handed in nor installed.",
            is_a_missing_library=True,
        ),
        Doubt(
            r"(?m)^ImportError: cannot import name .* \((?:/usr/|unknown location).*"
            r"|^AttributeError: module '(?:time' has no attribute 'clock"
            r"|fractions' has no attribute 'gcd|collections' has no attribute '[A-Z]"
            r"|(?:asyncio|base64|cgi|inspect|numpy|platform|scipy)'"
            r"|sys' has no attribute '[gs]etcheckinterval).*"
            r"|^AttributeError: .* has no attribute '(?:isAlive|tostring|fromstring)'.*"
            r"|^ValueError: invalid mode: '\w*U.*"
            r"|^TypeError: Population must be a sequence.*",
            "It uses something that older versions of Python had and ours lacks.",
        ),
    ),
)

JAVA = Language(
    name="java",
    extensions=(".java",),
    echo_program="public class NAME { public static void main(String[] words) {"
    " System.out.println(words[0]); } }",
    packages=("default-jdk-headless",),
    build=_words(
        "javac -J-Xmx512m -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData"
        " -encoding UTF-8 -nowarn -proc:none -Xprefer:source -cp . -d . {sources}"
    ),
    run=_words(
        "java -Xmx{memory_mb}m -Xss64m -XX:+UseSerialGC -XX:-UsePerfData -Dfile.encoding=UTF-8"
        " -cp . {name} {arguments}"
    ),
    version=_words("javac -J-XX:+UseSerialGC -version"),
    time_factor=2,
    extra_memory_mb=256,
    extra_processes=48,
    entry_point=r"\bvoid\s+main\s*\(",
    names_by_class=True,
    complaint=r"\b[Ee]rror: .*(?:\n.*\n.*\n +symbol: .*)?"
    r"|\b(?:[a-z]+\.){0,8}[A-Z]\w{0,60}(?:Exception|Error)\b.*",
    out_of_memory=r"java\.lang\.OutOfMemoryError(?!: unable to create)",
    doubts=(
        Doubt(
            r"error: package \S+ (?:does not exist|is not visible)(?=\r?\n\s*import )",
            "It imports a package that is neither handed in nor in our JDK.",
            is_a_missing_library=True,
        ),
        Doubt(
            r"error: (?:as of release \d+|reference to (?:Record|Module) is ambiguous"
            r"|'\w+' not allowed here|invalid use of a restricted identifier).*"
            r"|error: cannot find symbol(?=\r?\n\s*import (?:com\.)?sun\.)"
            r"|\b(?:InaccessibleObjectException|UnsupportedClassVersionError).*"
            r"|class file has wrong version.*",
            "It may have worked with another version of Java.",
        ),
    ),
)

_MISSING_HEADER = Doubt(
    r"fatal error: .*: No such file or directory(?=\r?\n.*include\s*<)",
    "It includes a system header that we have not installed.",
    is_a_missing_library=True,
)

# As at a terminal, an answer that has been printed outlives a crash in the clean-up after it.
_LINE_BUFFERED = b"""#include <stdio.h>
__attribute__((constructor)) static void begin(void) { setvbuf(stdout, NULL, _IOLBF, BUFSIZ); }
"""

# Neither is optimised, as in the handout: optimising can break a program that passed at home.
C = Language(
    name="c",
    extensions=(".c",),
    echo_program="#include <stdio.h>\nint main(int n, char **words) { puts(words[1]); return 0; }",
    packages=("g++",),
    library_patterns=("/usr/include/*", "/usr/local/include/*"),
    # -fcommon was the default before GCC 10, and lets a header define a variable.
    # macOS declares POSIX functions such as strdup even in C99, but a program may define its own.
    build=_words("gcc -w -std=c99 -fcommon -D_DEFAULT_SOURCE -o .program {sources} -lm"),
    fallback_build=_words("gcc -w -std=c99 -fcommon -o .program {sources} -lm"),
    added_sources={".line-buffered.c": _LINE_BUFFERED},
    run=_words("./.program {arguments}"),
    version=_words("gcc --version"),
    entry_point=r"\bmain\s*\([^)]*\)\s*\{",
    links_sources=True,
    header_extensions=(".h",),
    local_import=r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"',
    complaint=r"undefined reference.*|multiple definition.*|\berror: .*"
    r"|terminate called.*|Assertion.*",
    doubts=(
        _MISSING_HEADER,
        Doubt(
            r"error: .*\[-W(?:implicit-|int-conversion|incompatible-pointer|return-mismatch).*",
            "Older versions of GCC only warned about this.",
        ),
    ),
)

CPP = replace(
    C,
    name="cpp",
    extensions=(".cpp", ".cc"),
    build=_words("g++ -w -pthread -o .program {sources}"),
    fallback_build=(),
    version=_words("g++ --version"),
    header_extensions=(".h", ".hh", ".hpp"),
    out_of_memory=r"std::bad_alloc",
    doubts=(
        _MISSING_HEADER,
        Doubt(
            r"error: ISO C\+\+17 does not allow.*"
            r"|error: reference to .(?:byte|data|size|empty). is ambiguous"
            r"|error: .numeric_limits. (?:is not a member|was not declared).*"
            r"|note: .std::\w+. is defined in header .<(?:array|iterator|memory|utility)>.*"
            r"|error: static assertion failed: comparison object must be invocable as const",
            "Older versions of GCC accepted this.",
        ),
    ),
)

MATLAB = Language(
    name="matlab",
    extensions=(".m",),
    echo_program="function NAME(first, varargin)\ndisp(first)\nend",
    packages=("octave",),
    library_patterns=("/usr/share/octave/packages/*",),
    run=_words("octave-cli --quiet --norc --no-history --eval {name}({quoted_arguments});"),
    version=_words("octave-cli --version"),
    time_factor=6,
    extra_memory_mb=128,
    extra_processes=16,
    complaint=r"(?m)^(?:parse )?error: .*",
    place=r"(?m)^ +(?P<file>\w+)\S* at line (?P<line>\d+)",
    out_of_memory=r"error: out of memory",
    doubts=(
        Doubt(
            r"(?m)^error: (?:'[^']+' undefined|.*not (?:yet )?(?:implemented|supported)"
            r"|Invalid call to |.*[Jj]ava|parse error).*",
            "It may use a part of MATLAB that GNU Octave lacks.",
        ),
        Doubt(
            r'(?m)^[^%\n]{0,200}(?:"[ \t]*\+|\+[ \t]*").*',
            "It adds to a double-quoted string, which means something else in GNU Octave.",
            in_source=True,
        ),
    ),
)

BUILTIN_LANGUAGES = {language.name: language for language in (PYTHON, JAVA, C, CPP, MATLAB)}
