"""Tells a student which lines to look at, by running changed copies of their program.

- `search.py`: decides whether a program needs a search, and tries each kind of hint. Start here.
- `bench.py`: runs the copies, within a budget of CPU time.
"""
