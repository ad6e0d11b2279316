"""Tells a student which lines to look at, by running changed copies of their program.

- `search.py`: decides whether a program needs a search, and tries each kind of hint. Start here.
- `workbench.py`: runs the copies, within a budget of CPU time.
- `faulty_line.py`: tries small edits until one makes every visible case pass.
- `text_edits.py` and `logic_edits.py` propose those edits, and `edits.py` applies them.
- `debugging.py`: builds a compiled program again, for a crash's stack and uninitialised variables.
- `traces.py`: finds the lines of a Python program that only the failing cases run.
- `trace_script.py`: reports those lines from inside the sandbox.
"""
