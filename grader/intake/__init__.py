"""Turns an upload into a program that can be built, or says why it holds none.

- `cohort.py` reads every attempt in a class, and chooses the one that counts. Start there.
- `upload.py` is what was handed in, and `submission.py` is what is made of it.
- `reader.py` takes one attempt through the steps below.
- `unpacking.py`, `archive.py`, `collector.py` and `limits.py` read its files, within limits.
- `main_file.py` chooses the main file. `notebooks.py` and `notebook_program.py` convert a notebook.
- `own_work.py` finds work that is imported, and `provided.py` lays the course's files over it.
- `program.py` and `headers.py` arrange the files as the build expects.
- `repair.py` applies a marker's edits, and `commands.py` gives the commands that build and run it.
"""
