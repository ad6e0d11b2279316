"""Carries out the commands that mark work, and those that use the marks.

- `sequence.py` is the one sequence that marks a program, and `driver.py` runs what it asks for.
- `other_programs.py`, `repairs.py` and `offers.py` look for a better mark to offer the marker.
- `stored_program.py` reads and writes one program's stored runs.
- `preview.py` runs a program by a recipe that the marker has not yet confirmed.
- `run.py` is `grader run`. It reads the class with `class_list.py`, and marks with `update.py`.
- `other_assignments.py` scores again what a run has left outdated in the rest of the folder.
- `check.py` is `grader check` and the kit. `patience.py` keeps a check short if a program hangs.
- `public_check.py` checks an upload to the site on the public cases.
- `export.py` is `gradebook` and `feedback`. `current.py` stops them sending out outdated results.
- `late_deduction.py` and `members.py` check the late penalties and extensions in an export.
- `pull.py` and `push.py` talk to a course system, and `remote.py` has what they share.
- `term.py` adds up the term's totals, and `term_export.py` is `grader term`, which writes them.
- `show.py` is `show` and `extract`.
- `marked_assignment.py` reopens a marked assignment, for the web app and for `show --case`.
- `context.py` loads the course and opens the sandbox. `course_programs.py` runs its reference.
"""
