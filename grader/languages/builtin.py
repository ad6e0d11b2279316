"""Defines the languages that a course accepts by default. `language.py` explains each field."""

import shlex
from dataclasses import replace

from grader.languages.language import Doubt, Language, StackDump


def _argv(command: str) -> tuple[str, ...]:
    return tuple(shlex.split(command))


PYTHON = Language(
    name="python",
    extensions=(".py",),
    echo_program="import sys; print('echo', *sys.argv[1:])",
    # Editors add stray imports of tkinter and turtle.
    packages=("python3", "python3-tk"),
    library_patterns=("/usr/lib/python3*/*-packages/*", "/usr/local/lib/python3*/*-packages/*"),
    # py_compile would do, but takes four times as long to start.
    build=(
        *("python3", "-I", "-S", "-c"),
        *("import sys; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')", "{main}"),
    ),
    run=_argv("python3 {main} {arguments}"),
    version=_argv("python3 --version"),
    # A fixed hash seed makes the order of a set, and so the mark, the same on every run.
    environment={"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
    buffering={"PYTHONUNBUFFERED": ""},
    starts_warm=True,
    notices_warm_start=r"/proc\b|\b(?:psutil|ctypes|weakref|__del__|atexit\._|gc\.)"
    r"|\b(?:settrace|setprofile|sys\.monitoring|addaudithook|builtins|__subclasses__)\b",
    entry_point=r"__main__|\bargv\b|\bargparse\b",
    runs_as_script=True,
    local_import=r"(?m)^[ \t]*(?:from|import)[ \t]+(\w+(?: *, *\w+)*)",
    declared_encoding=r"\A(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!(?i:utf-?8))\w",
    complaint=r"(?m)^(?:Sorry: )?[\w.]*(?:Error|Exception|Exit|Iteration|Empty)\b.*",
    place=r'(?:File "|\()(?P<file>[^"()\n]{1,250}?)"?, line (?P<line>\d+)',
    innermost_last=True,
    uncaught=r"Traceback \(most recent call last\):|(?m:^(?:Syntax|Indentation|Tab)Error: )",
    warning=r"(?m)^.*:\d+: \w*Warning: .*(?:\n  (?!File ).*)?",
    out_of_memory=r"(?m)^[\w.]*MemoryError\b",
    too_new=r"^(?:NameError|SyntaxError|TypeError|AttributeError: (?!.*module '))",
    # The interpreter's own handler runs no Python code, so no `except` can catch it.
    stack_dump=StackDump(
        signal="SIGABRT",
        environment={"PYTHONFAULTHANDLER": "1"},
        start="(most recent call first)",
        crash_start="Fatal Python error: ",
        frame=r'File "(?P<file>[^"\n]+)", line (?:(?P<line>\d+)|\S+) in (?P<function>.+)',
        waiting=r"(?m) in wait$|\b(?:sleep|acquire|input)\(",
        joining=r"(?m) in (?:join|result|shutdown|as_completed)$",
    ),
    doubts=(
        Doubt(
            r"No module named .*",
            "It imports a module that is neither handed in nor installed.",
            is_a_missing_library=True,
        ),
        Doubt(
            r"(?m)^(?:ImportError: cannot import name '\w+' from|AttributeError: module)"
            r" '(?P<module>[\w.]+)' (?:has no attribute|\((?:/usr/|unknown location)).*",
            "It uses something that our Python lacks. It may need an older or a newer version.",
        ),
        Doubt(
            r"(?m)^AttributeError: .* has no attribute '(?:isAlive|tostring|fromstring)'.*"
            r"|^ValueError: invalid mode: '\w*U.*"
            r"|^TypeError: Population must be a sequence.*"
            r"|\brandrange(?=(?:\n .*)*\nTypeError: 'float')",
            "It uses something that ours lacks, and older versions of Python may have had.",
        ),
        # With a number, `is` gives the same result in every version.
        Doubt(
            r'SyntaxWarning: "is(?: not)?" with .*literal.*(?=\n.*\bis\b *(?!(?:not )? *-?\d| ))',
            "It compares a literal with `is`, which may have worked in an older Python.",
        ),
    ),
)

JAVA = Language(
    name="java",
    extensions=(".java",),
    echo_program="public class NAME { public static void main(String[] words) {"
    ' System.out.println("echo " + String.join(" ", words)); } }',
    packages=("default-jdk-headless",),
    build=_argv(
        "javac -J-Xmx512m -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData"
        " -encoding UTF-8 -nowarn -proc:none -Xprefer:source -cp {class_path} -d . {sources}"
    ),
    # Later versions reserve names such as `Record`, `yield` and `_`.
    dialects=(_argv("--release 8"),),
    run=_argv(
        "java -Xmx{memory_mb}m -Xss64m -XX:+UseSerialGC -XX:-UsePerfData -Dfile.encoding=UTF-8"
        " -cp {class_path} {name} {arguments}"
    ),
    version=_argv("javac -J-XX:+UseSerialGC -version"),
    time_factor=2,
    extra_memory_mb=256,
    extra_processes=48,
    entry_point=r"\bvoid\s+main\s*\(",
    names_by_class=True,
    complaint=r"\b[Ee]rror: .*(?:\n.*\n.*\n +symbol: .*)?"
    r"|\b(?:[a-z]+\.){0,8}[A-Z]\w{0,60}(?:Exception|Error)\b.*",
    warning=r"(?m)^(?:(?:NOTE: )?Picked up \w+:|WARNING:|Note: |.* VM warning:|\[.*\]\[warning *\]"
    r"|(?:\S+:\d+: )?warning: ).*",
    stack_dump=StackDump(
        signal="SIGQUIT",
        on_stdout=True,
        start="Full thread dump ",
        end="JNI global ref",
        frame=r"\tat (?P<function>\S+)\((?P<file>[^\s/:()]+):(?P<line>\d+)\)",
        waiting=r"Thread\.State: (?!RUNNABLE)",
        joining=r"\.(?:join|awaitTermination|awaitDone|waitingGet)\(",
    ),
    out_of_memory=r"java\.lang\.OutOfMemoryError(?!: unable to create)",
    uncaught=r'Exception in thread "main"|(?m:^Error: .*\b[Mm]ain (?:method|class))',
    # The launcher says this of a main method in a form that only later versions accept.
    too_new=r"^Error: ",
    doubts=(
        Doubt(
            r"\b(?:InaccessibleObjectException|UnsupportedClassVersionError).*",
            "It may have worked with another version of Java.",
        ),
    ),
)

# Makes stdout line-buffered, as at a terminal, so a printed answer survives a later crash.
_LINE_BUFFERED = b"""#include <stdio.h>
__attribute__((constructor)) static void begin(void) { setvbuf(stdout, NULL, _IOLBF, BUFSIZ); }
"""

# As in the handout, C and C++ are built without optimisation, which can break a program that
# worked for its author.
# On Arm, GCC's char is unsigned unless told otherwise, and so is never equal to EOF.
C = Language(
    name="c",
    extensions=(".c",),
    echo_program='#include <stdio.h>\nint main(int n, char **words) { puts("echo");'
    " while (*++words) puts(*words); return 0; }",
    packages=("g++",),
    library_patterns=("/usr/include/*", "/usr/local/include/*"),
    # -fcommon, the default before GCC 10, lets a header define a variable. -fpermissive allows what
    # was only a warning before GCC 14. macOS declares POSIX functions such as strdup even in C99.
    build=_argv(
        "gcc -w -std=c99 -fsigned-char -fcommon -fpermissive -D_DEFAULT_SOURCE"
        " -o .program {sources} -lm"
    ),
    dialects=(
        # For a program that has a function of its own with a POSIX name, such as getline.
        _argv("-U_DEFAULT_SOURCE"),
        _argv("-std=gnu17 -fgnu89-inline"),
        _argv("-std=gnu2x -include stdbool.h"),
        _argv("-std=c2x -U_DEFAULT_SOURCE -include stdbool.h"),
        _argv("-std=gnu89"),
    ),
    header_option="-I",
    added_sources={".line-buffered.c": _LINE_BUFFERED},
    run=_argv("./.program {arguments}"),
    version=_argv("gcc --version"),
    entry_point=r"\bmain\s*\([^)]*\)\s*\{",
    links_sources=True,
    # An uncaught exception or a failed assertion ends in a signal.
    uncaught="(?!)",
    header_extensions=(".h",),
    local_import=r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"',
    complaint=r"undefined reference.*|multiple definition.*|\berror: .*"
    r"|terminate called.*|Assertion.*",
)

CPP = replace(
    C,
    name="cpp",
    extensions=(".cpp", ".cc"),
    build=_argv("g++ -w -fsigned-char -pthread -o .program {sources}"),
    dialects=(
        _argv("-std=gnu++20"),
        _argv("-std=gnu++14"),
        # Other versions of the library include these headers along with others.
        _argv("-fpermissive -include cstdint -include cstdio -include cstdlib -include string"),
        _argv("-fpermissive -include cstdint -include algorithm -include limits"),
        _argv("-std=gnu++14 -fpermissive -include bits/stdc++.h"),
        _argv("-std=gnu++2b -fpermissive -include bits/stdc++.h"),
        _argv("-std=gnu++98 -fpermissive"),
    ),
    precompiled_header="iostream",
    version=_argv("g++ --version"),
    header_extensions=(".h", ".hh", ".hpp"),
    out_of_memory=r"std::bad_alloc",
)

MATLAB = Language(
    name="matlab",
    extensions=(".m",),
    echo_program="function NAME(varargin)\ndisp(strjoin([{'echo'}, varargin], ' '))\nend",
    packages=("octave",),
    library_patterns=("/usr/share/octave/packages/*",),
    run=_argv("octave-cli --quiet --norc --no-history --eval {name}({quoted_arguments});"),
    version=_argv("octave-cli --version"),
    time_factor=6,
    extra_memory_mb=128,
    extra_processes=16,
    complaint=r"(?m)^(?:parse )?error: .*",
    place=r"(?m)^ +(?P<file>\w+)\S* at line (?P<line>\d+)",
    warning=r"(?m)^warning: .*(?:\n +\S+ at line \d+.*)*"
    r"|^error: ignoring const \w+& while preparing to exit",
    # The script that starts a program compiled by `mcc` prints this.
    banner=rb"\A(?:.*\n){0,8}?(?:DY)?LD_LIBRARY_PATH is .*\n",
    out_of_memory=r"error: out of memory",
    uncaught=r"(?m)^(?:parse )?error: (?!ignoring const )",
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
