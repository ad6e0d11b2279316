"""Packs a course so that it can be used elsewhere, without the grader installed.

- `kit/`: `check.pyz`, the checker that students run on their own computers.
- `gradescope/`: the autograder to upload to Gradescope.
- `packing.py`: builds the single Python file that each of those runs from.
"""
