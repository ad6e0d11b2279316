"""Judges what an 8-puzzle program prints. It has no solver, as the students' kit holds it.

Correct programs print different paths and counts, so we can't compare an output with a model
answer. We read what the program claims, and check each claim against what is known about the
puzzle. A *report* is what a program prints about one search. When it is asked for `all`, it prints
four reports and a table.

Start at `key.py`. An output goes through these steps:

1. `reading/` turns the output into reports, whatever its layout.
2. `counting.py` learns how the program counts the states that it explores.
3. `checks.py` gives a verdict on each part of each report, and on the table.
4. `judge.py` turns the verdicts into a share of the marks, and names the likely mistakes.

`labelling.py` shows the marker how one output was read.

All the steps use these three files:

- `boards.py` has the boards and the rule for a move.
- `puzzle.py` has the facts about one puzzle: its optimal cost and the counts that A* can give.
- `parts.py` has the parts of a report, and the type for a verdict on one of them.

`discovery/` runs before all of this, for a program that doesn't take its input as the contract
(docs/student/eight-puzzle-contract.md) says. It finds out by trial how to give it a puzzle.
"""
