"""Finds evidence of copying, for a person to weigh.

Start at `compare.py`, which goes through these steps:

1. `compare.py` collects the programs (`works.py`): this class's, past classes', the reference and
   the starter code.
2. `details.py` breaks each program into details: its statements, literals, names and comments.
3. `matching.py` counts the programs that have each detail, and finds those that share rare ones.
4. `evidence.py` says how much those shared details prove, and how much is enough in this class.
5. `pairs.py` adds the rare wrong answers that programs share, and joins the pairs into groups.
6. `compare.py` writes the groups as a CSV file and a web page.
"""
