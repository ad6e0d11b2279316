# A course's settings. Every key is optional, and the values shown are the defaults.
# The test cases are the YAML files under testcases/, beside this file.

# What a program may use in one case.
limits:
  cpu_seconds: 10   # times its language's factor, and up to 12 times for a big 8-puzzle search
  memory_mb: 1024
  processes: 128    # threads count too
  disk_mb: 64
  output_mb: 4      # on stdout; stderr is never limited

# What a compiler may use.
build_limits:
  cpu_seconds: 60
  memory_mb: 2048
  disk_mb: 256

assignments:
  three-digits:
    main: ThreeDigits   # the students' main file or class
    expansion_limit: 1000   # 1 to 10000. Run `grader audit` after changing it
    # How a case's points are shared between its two lines.
    weights:
      path: 1
      expansions: 1
    # An assignment can have its own limits:
    # limits: {cpu_seconds: 5}
    # With no deadline, only what the course system flags is late:
    # deadline: 2027-03-12 23:59
    # time_zone: Australia/Sydney
    late:
      percent_a_day: 5
      most_days: 3    # later work scores nothing
      of: earned      # or maximum
    # teams: true     # one member's work counts for their team in people.csv
  eight-puzzle:
    main: EightPuzzle
    # More words for the reader of students' own layouts:
    # vocabulary: {success: [éxito], h2: [descoloca*]}
    # How a case's points are shared between the parts of its report.
    weights:
      outcome: 1
      start_state: 0.5
      goal_state: 0.5
      path: 3
      cost: 1
      path_states: 1
      count: 3
      table: 10       # in a run of `all`, against the mean of its four reports
    limits:
      output_mb: 64   # programs print long traces
    # Points for what only a person can mark, entered in overrides.yaml:
    # items:
    #   open-and-closed-lists: 3
    #   h4-overestimates: 2
    # Each group's own points and rule:
    # groups:
    #   h1: {points: 40, all_or_nothing: true}
    #   h2: {points: 60, needs: [h1]}
    # forbid: [networkx]   # names and modules that the handout bans
    # line_hints: false    # don't tell students which lines to look at
    # try_edits: false     # run no edited copy of a program
  # An assignment of your own takes main, limits, deadline, late, items, groups and forbid too.
  # maze:
  #   reference: reference/maze.py        # a program in any language: a file or a folder
  #   compare: lines                      # exact, lines or tokens
  #   tolerance: 1e-6                     # for numbers, with tokens
  #   checker: checkers/maze.py           # in place of compare, where many answers are right
  #   mistakes: reference/maze-mistakes   # wrong programs. Each one's first comment is its advice
  #   generator: reference/maze_cases.py  # given a seed, it prints one case as YAML

# For `grader term`, which adds the assignments up.
term:
  late_days: 0   # free late days for each student, spent in the order of the deadlines
  # weights: {three-digits: 40, eight-puzzle: 60}
  # excused: {eight-puzzle: [ada]}

# The public address of `grader serve`:
# site: {url: https://marks.example.org}

# With true, a right answer in the wrong format fails its case, and there is no deduction.
strict_format: false

# Percentages of what the cases earn. Each is taken at most once from a submission.
deductions:
  format: 5             # right states, wrongly presented; at most half of what those cases earn
  forbidden-name: 100   # only if the marker does not allow the use
  fixed-input: 10       # only if the marker accepts a recipe that edits its board or renames its tiles
  nested-folder: 0      # the program is inside a folder
  nested-archive: 0     # a zip inside a zip
  main-file-case: 0     # threedigits.py
  main-file-name: 0     # solution.py
  java-package: 0
  import-case: 0        # `import node` for Node.py
  notebook: 0           # the program is a Jupyter notebook
  other-program: 0      # another version, which was not marked
  system-files: 0       # __MACOSX, .DS_Store
  backslashes: 0        # in a zip's paths, or in #include lines
  legacy-names: 0       # a zip's names are not marked as UTF-8
  byte-order-mark: 0
  crlf: 0
  legacy-encoding: 0    # a source is not UTF-8
  own-input-file: 0     # their own sample.txt
  stale-class-files: 0
  other-dialect: 0      # it builds only with other compiler options
  header-folder: 0      # it builds only with -I

# The Debian or Ubuntu image that the others are built on. Without this key it is
# debian:trixie-slim or, where no registry answers, one made from the machine's apt sources.
# base_image: debian:bookworm-slim    # Python 3.11, Java 17 and GCC 12

# Each language takes enabled, time_factor, packages, image, build, run, version and environment,
# among other keys. An assignment can have its own `languages`, on top of these.
# Your own assignments also accept javascript, go, rust and csharp.
languages:
  python:
    time_factor: 1
    # More Debian packages for the image:
    # packages: [python3-numpy]
    # Or an image of your own, such as the handout's version:
    # image: python:3.7-slim
  java:
    time_factor: 2
    # image: eclipse-temurin:8-jdk
  c:
    time_factor: 1
    # build: gcc -w -std=c11 -o .program {sources} -lm
  cpp:
    time_factor: 1
  matlab:
    time_factor: 6      # it runs on GNU Octave, which is slow at loops
    # With a licensed image:
    # image: my-matlab
    # version: matlab -batch disp(version)
    # run: matlab -batch {name}({quoted_arguments});
  # To add a language:
  # ruby: {extensions: [.rb], packages: [ruby], run: "ruby {main} {arguments}"}
