"""Defines the plain values that pass between the stages.

- `assignment.py` is the base class of a plug-in, and `schema.py` the fields that its cases share.
- `cases.py` is a case, its answer key and the judgement of an output.
- `runs.py` is a command and what came of running it.
- `findings.py`, `questions.py` and `results.py` are what marking produces.
- `recipe.py` says how to run a program that takes its input in its own way.
- `reading.py` says how to understand a program that prints in a layout of its own.
- `truncate.py` shortens a long output before it is judged.
"""
