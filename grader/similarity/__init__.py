"""Finds evidence of copying, for a person to weigh. It needs the optional extra `similarity`.

Start at `compare.py`, which goes through these steps:

1. `compare.py` collects the programs: this class's, past classes', the reference and starter code.
2. `documents.py` reduces each program to fingerprints, which survive renaming and new comments.
3. `pairs.py` finds the pairs that share rare fingerprints or rare wrong answers, and scores them.
4. `compare.py` writes the ranked pairs as a CSV file and a web page.
"""
