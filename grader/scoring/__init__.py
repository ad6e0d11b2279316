"""Turns runs, answer keys, the course's rules and decisions into results. It runs nothing.

- `submissions.py`: works out one submission's mark, and its totals for hidden cases. Start here.
- `program_runs.py`: collects one program's runs as they finish.
- `requests.py`: how a step asks for cases to be run.
- `verdicts.py`: gives each run its verdict.
- `failures.py`: explains a build error, a crash or a run that passed a limit.
- `libraries.py`: asks whether a usual library, such as numpy, is allowed.
- `stacks.py`: finds the student's own lines in a stack trace, and quotes them.
- `second_tries.py`: runs a failed case again, in case the way that we ran it was to blame.
- `doubt_tests.py`: tests a doubt about the toolchain on an edited copy.
- `groups.py`: applies the rules of groups that are all or nothing, or that need others.
- `forbidden.py`: finds the names that the handout bans, and asks the marker about them.
- `questions.py`: the doubts that need a marker's decision.
- `timeliness.py`: whether the work is late.
- `free_days.py`: how many free late days it uses.
- `causes.py`: picks practice cases, and names the cause of each failed case.
- `suspects.py`: finds the set of known mistakes that best fits a group's runs.
- `recipes.py`: reports how a program was given its input.
- `readings.py`: asks the marker to confirm how a program is run and read.
"""
