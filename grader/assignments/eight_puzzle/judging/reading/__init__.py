"""Turns what a program printed into reports, in any layout and any language.

One output is often ambiguous: any number in it could be the cost. So we compare all of a program's
runs. For example, the number that matches the path's length on every board is the cost. That makes
reading a job of two stages.

First, `read_output` in `output.py` reads each output alone:

1. `table.py` finds the table at the end, if one was asked for.
2. `items.py` splits the other lines into *items*, each of which is a board or a line of text.
3. `output.py` drops any long debugging trace. If the output is in the contract's own layout, it
also parses the reports, and the second stage is not needed.

Second, `Layout` in `layout.py` learns from the program's outputs together, and then reads each:

4. `sections.py` divides each output into *sections*, one for each report.
5. `paths.py` finds each section's path, and the boards that it shows as the start and the goal.
6. `sections.py` learns which number is which, and which heuristic each section is about.
7. `layout.py` learns how the program says that it succeeded or failed, and builds the `Report`s.

Step 6 only proposes a `Reading`, and one that the marker has confirmed takes its place. `labels.py`
writes down a number's place in the layout for that purpose.

`vocabulary.py` has the English words that help at every step.
"""
