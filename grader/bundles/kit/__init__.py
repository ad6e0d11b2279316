"""The kit: a checker that students get as one file, `check.pyz`.

- `builder.py`: builds the file, on the marker's machine.
- `main.py`: the command line that students run.
- `toolchains.py`: makes a student's compiler or interpreter behave like the course's.
- `import_hook.py`: runs inside a student's Python program, and hides modules that the course lacks.
"""
