"""Owns the output folder: every attempt, each student's result, and what that was marked from.

- `record.py` is the database. Its `outdated` says whether a result is current.
- `sources.py` describes the files that an assignment was marked from.
- `attempts.py` adds a download's attempts to the kept ones, and picks the one that counts.
- `anchors.py` ties each decision to the attempt and the questions that the marker saw.
- `free_days.py` works out a student's balance of free late days from their earlier results.
- `folder.py` opens the record, and refuses commands that would ignore what it holds.
- `exports.py` writes results.json, marks.csv and the pages from it.
- `migration.py` reads the folders of earlier releases.
"""
