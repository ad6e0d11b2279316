"""Tells a student which lines to look at, by running changed copies of their program.

- `search.py`: decides whether a program needs a search, and tries each kind of hint. Start here.
- `bench.py`: runs the copies, within a budget of CPU time.
- `faulty_line.py`: tries small edits until one makes every visible case pass.
- `text_edits.py` and `logic_edits.py` propose those edits, and `edits.py` applies them.
"""
