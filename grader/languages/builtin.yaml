# The languages that every course starts with. They are written as a course writes its own in
# config.yaml, and docs/reference/languages.md explains each key.
#
# Stored runs are found by their commands and their environment, so a change to either one runs
# every program in that language again.

languages:
  python:
    extensions: [.py]
    # Editors add stray imports of tkinter and turtle.
    packages: [python3, python3-tk]
    debian_versions: {trixie: Python 3.13, bookworm: Python 3.11}
    library_patterns: [/usr/lib/python3*/*-packages/*, /usr/local/lib/python3*/*-packages/*]
    # If a program stops for lack of one of these, the marker is asked whether to allow it.
    usual_libraries:
      colorama: {package: python3-colorama}
      # This backend draws without a window, so `show` returns at once.
      matplotlib:
        package: python3-matplotlib
        environment: {MPLBACKEND: Agg, OPENBLAS_NUM_THREADS: "1"}
      # OpenBLAS would start a thread for each core, and those count towards the process limit.
      numpy: {package: python3-numpy, environment: &one-thread {OPENBLAS_NUM_THREADS: "1"}}
      pandas: {package: python3-pandas, environment: *one-thread}
      prettytable: {package: python3-prettytable}
      scipy: {package: python3-scipy, environment: *one-thread}
      tabulate: {package: python3-tabulate}
      termcolor: {package: python3-termcolor}
      tqdm: {package: python3-tqdm}
    # py_compile would do, but takes four times as long to start.
    build: >-
      python3 -I -S -c "import sys; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')"
      {main}
    build_only_checks: true
    run: python3 {main} {arguments}
    version: python3 --version
    # A fixed hash seed makes the order of a set, and so the mark, the same on every run.
    environment: {PYTHONHASHSEED: "0", PYTHONUNBUFFERED: "1", PYTHONUTF8: "1"}
    buffering: {PYTHONUNBUFFERED: ""}
    starts_warm: true
    can_be_traced: true
    notices_warm_start: '/proc\b|\b(?:psutil|ctypes|weakref|__del__|atexit\._|gc\.)|\b(?:settrace|setprofile|sys\.monitoring|addaudithook|builtins|__subclasses__)\b'
    echo_program: import sys; print('echo', *sys.argv[1:])
    entry_point: '__main__|\bargv\b|\bargparse\b'
    runs_as_script: true
    local_import: '(?m)^[ \t]*(?:from|import)[ \t]+(\w+(?: *, *\w+)*)'
    declared_encoding: '\A(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!(?i:utf-?8))\w'
    complaint: '(?m)^(?:Sorry: )?[\w.]*(?:Error|Exception|Exit|Iteration|Empty)\b.*'
    place: '(?:File "|\()(?P<file>[^"()\n]{1,250}?)"?, line (?P<line>\d+)'
    innermost_last: true
    uncaught: 'Traceback \(most recent call last\):|(?m:^(?:Syntax|Indentation|Tab)Error: )'
    prints_traces: '\b(?:traceback|exc_info)\b|\.exception\('
    warning: '(?m)^.*:\d+: \w*Warning: .*(?:\n  (?!File ).*)?'
    out_of_memory: '(?m)^[\w.]*MemoryError\b'
    too_new: >-
      ^(?:NameError|SyntaxError|TypeError|AttributeError: (?!.*module '))
    stack_trace:
      frame: '(?m)^[ |]+File "(?P<file>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<function>.+))?'
      separator: 'Traceback \(most recent call last\):'
      cause: '(?m)^(?:During handling of the above exception|The above exception was the direct).*'
    stack_dump:
      # The interpreter's own handler runs no Python code, so no `except` can catch it.
      signal: SIGABRT
      environment: {PYTHONFAULTHANDLER: "1"}
      start: (most recent call first)
      crash_start: "Fatal Python error: "
      frame: 'File "(?P<file>[^"\n]+)", line (?:(?P<line>\d+)|\S+) in (?P<function>.+)'
      waiting: '(?m) in wait$|\b(?:sleep|acquire|input)\('
      joining: '(?m) in (?:join|result|shutdown|as_completed)$'
    doubts:
      - pattern: No module named .*
        reason: It imports a module that is neither handed in nor installed.
        is_a_missing_library: true
      - pattern: >-
          (?m)^(?:ImportError: cannot import name '\w+' from|AttributeError: module)
          '(?P<module>[\w.]+)' (?:has no attribute|\((?:/usr/|unknown location)).*
        reason: It uses something that our Python lacks. It may need an older or a newer version.
      - pattern: >-
          (?m)^AttributeError: .* has no attribute '(?:isAlive|tostring|fromstring)'.*|^ValueError:
          invalid mode: '\w*U.*|^TypeError: Population must be a
          sequence.*|\brandrange(?=(?:\n .*)*\nTypeError: 'float')
        reason: It uses something that older versions of Python may have had, but ours does not.
      # With a number, `is` gives the same result in every version.
      - pattern: 'SyntaxWarning: "is(?: not)?" with .*literal.*(?=\n.*\bis\b *(?!(?:not )? *-?\d| ))'
        reason: It compares a literal with `is`, which may have worked in an older Python.
        tested_by: equals-for-is
    # A line that is removed is left blank, so that the others keep their numbers.
    fixes:
      - name: unused-import
        reason: The import of NAME, which the course does not provide, was removed.
        when: No module named '(?P<name>\w+)
        replace:
          '(?m)^([ \t]*import (?:[\w. ]+, *)*)NAME\b[\w.]*(?: as \w+)? *, *': '\1'
          '(?m)^([ \t]*import [\w., ]+?) *, *NAME\b[\w.]*(?: as \w+)?': '\1'
          '(?m)^([ \t]*)from NAME\b[\w.]* import (?:\([^)]*\)|[\w, *]+)': '\1import NAME'
          '(?m)^import NAME\b[\w.]*(?: as \w+)? *(?:#.*)?$': ""
          # An indented import may be all that its block holds.
          '(?m)^([ \t]+)import NAME\b[\w.]*(?: as \w+)?': '\1pass'
      - name: moved-to-abc
        reason: NAME is now taken from collections.abc, to which Python has moved it.
        when: >-
          (?:import name|'collections' has no attribute) '(?P<name>\w+)'(?: from 'collections'|\n)
        replace:
          '\bcollections\.NAME\b': collections.abc.NAME
          '(?m)^import collections$': import collections.abc
          '(?m)^from collections import NAME$': from collections.abc import NAME
      - name: unused-name
        reason: The import of NAME, which our Python lacks, was removed.
        when: cannot import name '(?P<name>\w+)' from
        replace:
          '(?m)^([ \t]*from \S+ import (?:[\w ]+, *)*)NAME(?: as \w+)? *, *': '\1'
          '(?m)^([ \t]*from \S+ import [\w, ]+?) *, *NAME\b(?: as \w+)?': '\1'
          '(?m)^([ \t]*)from \S+ import NAME\b(?: as \w+)?': '\1pass'
      - name: old-file-mode
        reason: The file mode U, which Python no longer has, was removed.
        when: 'ValueError: invalid mode'
        replace:
          '(\bopen\((?:[^()\n]|\([^()\n]*\))*?, *(?:mode *= *)?)(["''])(?:r?U|Ur)(\+?)\2': '\1\2r\3\2'
      - name: old-names
        reason: Names from an older Python were replaced by today's.
        when: >-
          has no attribute '(?:clock|maxint|iter(?:items|keys|values)|isAlive)'|name
          '(?:xrange|raw_input)' is not defined|No module named 'Queue'
        replace:
          '\btime\.clock\b': time.perf_counter
          '\bsys\.maxint\b': sys.maxsize
          '\.iter(items|keys|values)\(': '.\1('
          '\.isAlive\(': .is_alive(
          '\bxrange\b': range
          '\braw_input\b': input
          '(?m)\bimport Queue$': import queue as Queue
          '\bfrom Queue\b': from queue
      - name: old-print
        reason: The print statements of Python 2 were given brackets.
        when: Missing parentheses in call to 'print'
        replace:
          '(?m)\bprint +(?![(=])((?:[^#"''\n]|"[^"\n]*"|''[^''\n]*'')*),( *(?:#.*)?)$': 'print(\1, end=" ")\2'
          '(?m)\bprint +(?![(=])((?: *(?:[^#"''\s]|"[^"\n]*"|''[^''\n]*''))+)': 'print(\1)'
          '(?m)\bprint$': print()
      # Python 2 took a tab to reach the next multiple of eight columns. Most editors show four.
      - name: tabs
        reason: Tabs that were mixed with spaces were replaced by spaces.
        when: TabError|IndentationError
        replace: {' {8}| {0,7}\t': "        "}
      - name: tabs
        reason: Tabs that were mixed with spaces were replaced by spaces.
        when: TabError|IndentationError
        replace: {' {4}| {0,3}\t': "    "}
      - name: missing-import
        reason: The missing import of NAME was added.
        when: name '(?P<name>sys|os|re|math|time|copy|heapq|random|queue)' is not defined
        replace:
          '\A(?!(?s:.*)\b__future__)(?=(?s:.*)\bNAME\.)': 'import NAME\n'
          '(?m)^from __future__ import [\w, ]+$(?!(?s:.*)\b__future__)': '\g<0>; import NAME'
      - name: stray-line
        reason: A stray line outside any function, which did nothing but crash, was removed.
        when: ', in <module>\n +(?P<name>[\w.]+(?:\(.*\))?)\n(?: +[~^]+\n)?NameError'
        replace: {'(?m)^NAME *$': ""}
      - &own-folder
        name: own-folder
        reason: The folder on the student's own machine was removed from the name of a file.
        when: No such file or directory
        replace: {'(["''])[^"''\n]*[/\\]([\w-]+\.\w+)\1': '\1\2\1'}
      - name: equals-for-is
        reason: Literals that were compared with `is` are now compared with `==`.
        when: 'SyntaxWarning: "is(?: not)?" with'
        replace:
          '\bis +not\b(?= *(?:[bfru]{0,2}["''(]|-?\d))|(?<=["''\d] )is +not\b(?! *None)': "!="
          '\bis\b(?= *(?:[bfru]{0,2}["''(]|-?\d))|(?<=["''\d] )is\b(?! *(?:None|not\b))': "=="
      - &swapped-argv
        name: swapped-arguments
        reason: It took its two arguments in the wrong order, so they were swapped.
        swap: ["argv[1]", "argv[2]"]
      - &swapped-args
        <<: *swapped-argv
        swap: ["args[0]", "args[1]"]
      # This one is for a program that unpacks its arguments, or that has a library read them.
      - name: swapped-arguments
        reason: It took its two arguments in the wrong order, so they were swapped.
        replace:
          '\A(?=(?s:.*)\b(?:argv|argparse)\b)': 'import sys; sys.argv[1:3] = sys.argv[2:0:-1]\n'

  java:
    extensions: [.java]
    packages: [default-jdk-headless]
    debian_versions: {trixie: javac 21, bookworm: javac 17}
    build: >-
      javac -J-Xmx512m -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData
      -encoding UTF-8 -nowarn -proc:none -Xprefer:source -cp {class_path} -d . {sources}
    # Later versions reserve names such as `Record`, `yield` and `_`.
    dialects: [--release 8]
    run: >-
      java -Xmx{memory_mb}m -Xss64m -XX:+UseSerialGC -XX:-UsePerfData -Dfile.encoding=UTF-8
      -cp {class_path} {name} {arguments}
    version: javac -J-XX:+UseSerialGC -version
    time_factor: 2
    extra_memory_mb: 256
    extra_processes: 48
    echo_program: >-
      public class NAME { public static void main(String[] words) {
      System.out.println("echo " + String.join(" ", words)); } }
    entry_point: '\bvoid\s+main\s*\('
    names_by_class: true
    complaint: '\b[Ee]rror: .*(?:\n.*\n.*\n +symbol: .*)?|\b(?:[a-z]+\.){0,8}[A-Z]\w{0,60}(?:Exception|Error)\b.*'
    uncaught: 'Exception in thread "main"|(?m:^Error: .*\b[Mm]ain (?:method|class))'
    warning: '(?m)^(?:(?:NOTE: )?Picked up \w+:|WARNING:|Note: |.* VM warning:|\[.*\]\[warning *\]|(?:\S+:\d+: )?warning: ).*'
    out_of_memory: 'java\.lang\.OutOfMemoryError(?!: unable to create)'
    # The launcher says this of a main method in a form that only later versions accept.
    too_new: '^Error: '
    stack_trace:
      # A student's LinkedList.java is not the library's, whose frames start with "java.base/".
      frame: '(?m)^\tat (?!java\.|jdk\.)(?P<function>\S+)\((?P<file>[^\s/:()]+):(?P<line>\d+)\)'
      separator: '(?:(?<=\))|(?<= more))\n(?!\t)'
      cause: '(?m)^Caused by: '
    stack_dump:
      signal: SIGQUIT
      on_stdout: true
      start: "Full thread dump "
      end: JNI global ref
      frame: '\tat (?P<function>\S+)\((?P<file>[^\s/:()]+):(?P<line>\d+)\)'
      waiting: 'Thread\.State: (?!RUNNABLE)'
      joining: '\.(?:join|awaitTermination|awaitDone|waitingGet)\('
    doubts:
      - pattern: '\b(?:InaccessibleObjectException|UnsupportedClassVersionError).*'
        reason: It may have worked with another version of Java.
    fixes:
      - name: unused-import
        reason: The imports from NAME, which the course does not provide, were removed.
        when: package (?P<name>[\w.]+) (?:does not exist|is not visible)
        replace: {'(?m)^import +(?:static +)?NAME\.[\w.*]+ *;': ""}
      - *own-folder
      - *swapped-args

  # As in the handout, C and C++ are built without optimisation, which can break a program that
  # worked for its author.
  # On Arm, GCC's char is unsigned unless told otherwise, and so is never equal to EOF.
  c: &c
    extensions: [.c]
    header_extensions: [.h]
    packages: [g++]
    debian_versions: {trixie: gcc 14, bookworm: gcc 12}
    library_patterns: [/usr/include/*, /usr/local/include/*]
    # -fcommon, the default before GCC 10, lets a header define a variable. -fpermissive allows what
    # was only a warning before GCC 14. macOS declares POSIX functions such as strdup even in C99.
    build: >-
      gcc -w -std=c99 -fsigned-char -fcommon -fpermissive -D_DEFAULT_SOURCE
      -o .program {sources} -lm
    dialects:
      # For a program that has a function of its own with a POSIX name, such as getline.
      - -U_DEFAULT_SOURCE
      - -std=gnu17 -fgnu89-inline
      - -std=gnu2x -include stdbool.h
      - -std=c2x -U_DEFAULT_SOURCE -include stdbool.h
      - -std=gnu89
    header_option: -I
    added_sources:
      # Makes stdout line-buffered, as at a terminal, so a printed answer survives a later crash.
      .line-buffered.c: |
        #include <stdio.h>
        __attribute__((constructor)) static void begin(void) { setvbuf(stdout, NULL, _IOLBF, BUFSIZ); }
    run: ./.program {arguments}
    version: gcc --version
    echo_program: |-
      #include <stdio.h>
      int main(int n, char **words) { puts("echo"); while (*++words) puts(*words); return 0; }
    entry_point: '\bmain\s*\([^)]*\)\s*\{'
    links_sources: true
    local_import: '(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"'
    complaint: 'undefined reference.*|multiple definition.*|\berror: .*|terminate called.*|Assertion.*'
    # This matches nothing, since an uncaught exception or a failed assertion ends in a signal.
    uncaught: (?!)
    fixes:
      - name: unused-header
        reason: The header NAME, which the course does not provide, was left out.
        when: 'fatal error: (?P<name>[\w./-]+): No such file'
        replace:
          '(?m)^[ \t]*#[ \t]*include[ \t]*[<"]NAME[>"].*': ""
          # On Windows these clear the window, and keep it open until a key is pressed.
          '(?m)^([ \t]*)(?:clrscr|_?getch)\(\);': '\1;'
      - name: microsoft-names
        reason: Functions that only Microsoft's compiler has were replaced by the standard ones.
        when: \b(?:f?scanf|printf)_s\b
        replace: {'\b(f?scanf|printf)_s\b': '\1'}
      - name: void-main
        reason: The function main was made to return an int.
        when: main.{1,3} must return
        replace: {'\bvoid(\s+main\b)': 'int\1'}
      - *swapped-argv
    # AddressSanitizer stops at the first bad access. A signal handler would run only later, when
    # the stack may have been overwritten.
    debug_build:
      options: -g1 -fsanitize=address
      environment:
        # The checks that are turned off here find faults that crash nothing.
        ASAN_OPTIONS: >-
          handle_abort=1 handle_sigill=1 abort_on_error=0 allocator_may_return_null=1 detect_leaks=0
          alloc_dealloc_mismatch=0 new_delete_type_mismatch=0 detect_odr_violation=0
      # The C library's own sources have relative paths, and names that a student may use too.
      frame: &sanitizer_frame >-
        (?m)^ +#\d+ \S+ in (?P<function>.+?) (?P<file>/.+?|[^\s/]+?):(?P<line>\d+)
      faults:
        "Sanitizer: stack-overflow": It ran out of stack, from deep recursion or a very large local array.
        "Sanitizer: [a-z-]+-buffer-(?:over|under)flow": It read or wrote outside an array.
        "Sanitizer: (?:heap|stack)-use-after": It used memory that had been freed, or a variable that had ended.
        "Sanitizer: attempting": It freed memory twice, or freed memory that it had not allocated.
        "(?s)Sanitizer: SEGV.*points to the zero page": It used a null pointer, or a small number as a pointer.
    # Only the copy with debugging information answers this signal with its stack.
    stack_dump:
      signal: SIGABRT
      start: "ERROR: AddressSanitizer"
      end: "SUMMARY: "
      frame: *sanitizer_frame
    uninitialised:
      # Without optimisation, GCC does not follow a variable through an `if` or a loop.
      options: -Og -Werror=uninitialized -Werror=maybe-uninitialized
      without: -w
      warning: >-
        (?m)^(?P<file>.+?):(?P<line>\d+):\d+: error: [‘'](?P<name>[A-Za-z_][\w.:\[\]]*)[’'] (?:is|may be)
        used uninitialized.*(?:(?:\n .*)*\n(?P=file):(?P<declared>\d+):\d+: note: .* declared here)?
      fillers: [-ftrivial-auto-var-init=pattern, -ftrivial-auto-var-init=zero]

  cpp:
    <<: *c
    extensions: [.cpp, .cc]
    header_extensions: [.h, .hh, .hpp]
    debian_versions: {trixie: g++ 14, bookworm: g++ 12}
    build: g++ -w -fsigned-char -pthread -o .program {sources}
    dialects:
      - -std=gnu++20
      - -std=gnu++14
      # Other versions of the library include these headers along with others.
      - -fpermissive -include cstdint -include cstdio -include cstdlib -include string
      - -fpermissive -include cstdint -include algorithm -include limits
      - -std=gnu++14 -fpermissive -include bits/stdc++.h
      - -std=gnu++2b -fpermissive -include bits/stdc++.h
      - -std=gnu++98 -fpermissive
    precompiled_header: iostream
    version: g++ --version
    out_of_memory: std::bad_alloc

  matlab:
    extensions: [.m]
    packages: [octave]
    debian_versions: {trixie: GNU Octave 9, bookworm: GNU Octave 7}
    library_patterns: [/usr/share/octave/packages/*]
    run: octave-cli --quiet --norc --no-history --eval {name}({quoted_arguments});
    version: octave-cli --version
    time_factor: 6
    extra_memory_mb: 128
    extra_processes: 16
    echo_program: |-
      function NAME(varargin)
      disp(strjoin([{'echo'}, varargin], ' '))
      end
    complaint: '(?m)^(?:parse )?error: .*'
    place: '(?m)^ +(?P<file>\w+)\S* at line (?P<line>\d+)'
    stack_trace:
      frame: '(?m)^ +(?P<file>\w+)(?P<function>\S*) at line (?P<line>\d+)'
      separator: 'error: called from'
    uncaught: '(?m)^(?:parse )?error: (?!ignoring const )'
    warning: '(?m)^warning: .*(?:\n +\S+ at line \d+.*)*|^error: ignoring const \w+& while preparing to exit'
    # The script that starts a program compiled by `mcc` prints this.
    banner: '\A(?:.*\n){0,8}?(?:DY)?LD_LIBRARY_PATH is .*\n'
    out_of_memory: 'error: out of memory'
    doubts:
      - pattern: >-
          (?m)^error: (?:'[^']+' undefined|.*not (?:yet )?(?:implemented|supported)|Invalid call to
          |.*[Jj]ava|parse error).*
        reason: It may use a part of MATLAB that GNU Octave lacks.
      - pattern: '(?m)^[^%\n]{0,200}(?:"[ \t]*\+|\+[ \t]*").*'
        reason: It adds to a double-quoted string, which means something else in GNU Octave.
        in_source: true

  # The last four are optional, so that a course pays nothing for them until a student uses one.
  # They give way, since a script or a web page's files often lie beside another program.

  javascript:
    optional: true
    gives_way: true
    extensions: [.js, .mjs, .cjs]
    packages: [nodejs]
    debian_versions: {trixie: Node.js 20, bookworm: Node.js 18}
    library_patterns: [/usr/share/nodejs/*, /usr/lib/node_modules/*]
    build: node --check {main}
    build_only_checks: true
    # Node would otherwise choose its heap's size from the whole machine's memory.
    run: node --max-old-space-size={memory_mb} {main} {arguments}
    version: node --print "'Node.js ' + process.versions.node"
    time_factor: 2
    extra_memory_mb: 128
    extra_processes: 16
    echo_program: console.log("echo", ...process.argv.slice(2));
    entry_point: '\brequire\.main\b|\bprocess\.(?:argv|stdin)\b|\breadFileSync\( *(?:0|.\/dev\/stdin)'
    runs_as_script: true
    local_import: >-
      \b(?:require\(|from|import\(?) *["']\./([\w./-]+)["']
    # A thrown value that is not an Error comes straight after the caret that marks its place.
    complaint: '(?m)^(?:\w*Error\b|FATAL ERROR: ).*|(?<=\^\n).+'
    # Node shows the line that threw, with a caret under it, only if nothing caught the error.
    uncaught: '(?m)^[ \t]*\^+$|^Node\.js v\d'
    warning: '(?m)^\(node:\d+\) .*|^\(Use `node --trace-.*'
    out_of_memory: JavaScript heap out of memory
    too_new: '^(?:ReferenceError|SyntaxError|TypeError: .* is not a function)'
    stack_trace:
      frame: &node_frame >-
        (?m)^ +at (?:async )?(?:(?P<function>.+?) \()?(?P<file>(?!node:)[^(\n]+):(?P<line>\d+):\d+
      separator: '(?<=[\d)])\n(?! )'
      cause: '\[cause\]: '
    stack_dump:
      signal: SIGINT
      environment: {NODE_OPTIONS: --trace-sigint}
      start: KEYBOARD_INTERRUPT
      frame: *node_frame
    doubts:
      - pattern: >-
          Cannot find (?:module|package) '[\w@][^'\n]*'
        reason: It imports a package that is not installed.
        is_a_missing_library: true

  go:
    optional: true
    gives_way: true
    extensions: [.go]
    packages: [golang-go]
    debian_versions: {trixie: go version go1.24, bookworm: go version go1.19}
    build: go build -o .program {sources}
    run: ./.program {arguments}
    version: go version
    environment:
      # The sandbox has no network, so Go must not look for modules or for a later compiler.
      GOPROXY: "off"
      GOTOOLCHAIN: local
      CGO_ENABLED: "0"
      # Go would start threads for each core, and be charged for them all.
      GOMAXPROCS: "2"
      # This makes it use the standard packages that were compiled when the image was built.
      GODEBUG: installgoroot=all
    # The garbage collector lets the heap grow to twice what is in use.
    extra_memory_mb: 256
    extra_processes: 32
    echo_program: >-
      package main; import ("fmt"; "os"; "strings");
      func main() { fmt.Println("echo", strings.Join(os.Args[1:], " ")) }
    entry_point: '\bfunc\s+main\s*\('
    links_sources: true
    builds_one_folder: true
    replacements:
      # `go mod init` writes the student's own version here, and an older Go then refuses to try.
      - file: go.mod
        pattern: '(?m)^go[ \t]+1\.(?:2[5-9]|[3-9]\d)\S*'
        text: go 1.24
    complaint: '(?m)(?<=\d: ).*|^(?:panic|fatal error|go): .*'
    uncaught: '(?m)^goroutine \d+ .*\]:$'
    out_of_memory: 'fatal error: (?:runtime: )?out of memory'
    stack_trace:
      frame: &go_frame '(?m)^(?!runtime\.)(?P<function>\S+)\(.*\)\n\t(?P<file>.+):(?P<line>\d+)'
      separator: '\n\n'
    stack_dump:
      signal: SIGQUIT
      start: "SIGQUIT: quit"
      frame: *go_frame
      waiting: 'goroutine .*\[(?!running|runnable)'
      joining: 'WaitGroup\)\.Wait|\[chan receive'

  rust:
    optional: true
    gives_way: true
    extensions: [.rs]
    packages: [rustc]
    debian_versions: {trixie: rustc 1.85, bookworm: rustc 1.63}
    # Without optimisation Rust is tens of times slower than C. The compiler finds the other modules
    # by itself. The symbols would be nine tenths of the program, which is copied for each case.
    build: >-
      rustc --edition 2021 -O -C strip=symbols --cap-lints allow --crate-name program
      -o .program {main}
    run: ./.program {arguments}
    version: rustc --version
    extra_processes: 32
    echo_program: >-
      fn main() { println!("echo"); for word in std::env::args().skip(1) { println!("{}", word) } }
    entry_point: '\bfn\s+main\s*\('
    builds_one_folder: true
    # A panic's message is on the line after its place, or before Rust 1.73, in quotes before it.
    complaint: >-
      (?m)^(?:error(?:\[\w+\])?|Error|fatal runtime error): .*|(?<=\d:\n).+|(?<=panicked at )'.*'
    uncaught: "(?m)^thread '.* panicked at "
    out_of_memory: memory allocation of \d+ bytes failed
    debug_build:
      options: -C strip=none -C debuginfo=1
      environment: {RUST_BACKTRACE: "1"}
      frame: '(?m)^ +\d+: (?P<function>.+)\n +at (?!/rustc/)(?P<file>.+?):(?P<line>\d+)'

  csharp:
    optional: true
    gives_way: true
    extensions: [.cs]
    # Debian has no .NET, so this is Mono, whose compiler knows C# 7.
    packages: [mono-mcs, libmono-system-numerics4.0-cil]
    debian_versions: {trixie: Mono C# compiler version 6, bookworm: Mono C# compiler version 6}
    # The two debug options put line numbers in a stack trace.
    build: >-
      mcs -debug -optimize+ -unsafe -warn:0 -langversion:latest -codepage:utf8 -r:System.Numerics
      -out:.program.exe {sources}
    run: mono --debug .program.exe {arguments}
    version: mcs --version
    time_factor: 2
    extra_memory_mb: 128
    extra_processes: 16
    echo_program: >-
      class Echo { static void Main(string[] words) {
      System.Console.WriteLine("echo " + string.Join(" ", words)); } }
    entry_point: '\bstatic\s[\w\s<>.]{1,60}\sMain\s*\('
    links_sources: true
    complaint: '\berror CS\d+: .*|\b(?:\w+\.){0,8}\w{1,60}Exception\b.*'
    place: '(?P<file>[^\s:()]{1,250}\.cs)[:(](?P<line>\d+)'
    stack_trace:
      # An exception's trace runs on into that of one which wraps it, from the line that threw that.
      frame: '(?m)^(?<!---\n) +at (?P<function>\S+) .* in (?P<file>.+\.cs):(?P<line>\d+)'
      separator: 'FATAL UNHANDLED EXCEPTION'
    uncaught: '(?m)^Unhandled Exception:'
    out_of_memory: System\.OutOfMemoryException
