# yaml-language-server: $schema=grader/course/schemas/config.json
# The packaged course, which is used when no other config.yaml is found. It keeps every default.
# `grader init` starts a course of your own, and docs/reference/settings.md lists every setting.
assignments:
  three-digits:
    main: ThreeDigits
  eight-puzzle:
    main: EightPuzzle
