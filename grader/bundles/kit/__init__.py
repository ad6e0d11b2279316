"""The kit: a checker that students get as one file, `check.pyz`.

- `builder.py`: builds the file, on the marker's machine.
- `main.py`: what students run. It also makes their toolchain behave like the course's.
- `import_hook.py`: runs inside a student's Python program, and hides modules that the course lacks.
"""
