"""Reads and writes the files of course systems such as Canvas and Moodle.

- `system.py` is the interface of one system, and `systems/` has each of them.
- `api.py` is the interface of a system's API, and `server.py` sends its requests.
- `uploads.py` keeps the work that was pulled or handed in on our site, with `source.py`.
- `layout.py` finds out who handed in what, and `times_file.py` reads when.
- `gradebook.py` finds the column of marks, and `filling.py` writes them.
- `remarks.py` has the headings for students who need the marker's attention.
- `people.py` reads people.csv, the list of students and staff.
- `matching.py` finds each of those students' submissions, and `names.py` finds one by any name.
- `roster.py` and `ids.py` match students to rows.
- `sheet.py` and `workbook.py` read and write CSV and .xlsx files, with `workbook_cells.py`.
"""
