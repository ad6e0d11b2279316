"""Finds out by trial how a program takes its boards and its heuristic. Start at `finder.py`."""
