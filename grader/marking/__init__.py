"""Carries out the commands that mark work, and those that use the marks.

- `sequence.py` is the one sequence that marks a program, and `driver.py` runs what it asks for.
- `other_programs.py` and `repairs.py` are its steps that look for a better mark to offer.
- `run.py` is `grader run`. It reads the class with `class_list.py`, and marks with `update.py`.
- `other_assignments.py` scores again what a run has left outdated in the rest of the folder.
- `check.py` is `grader check` and the kit. `patience.py` keeps a check short if a program hangs.
- `export.py` is `gradebook` and `feedback`. `current.py` refuses them outdated results.
- `term.py` adds up the term's totals, and `term_export.py` is `grader term`, which writes them.
- `show.py` is `show` and `extract`.
- `marked_assignment.py` reopens a marked assignment, for the web app and for `show --case`.
- `context.py` loads the course and opens the sandbox. `course_programs.py` runs its reference.
"""
