"""Shows results to people and to other programs. Nothing here runs or judges anything.

Deciding what to show:

- `redaction.py`: removes from a result all that a student may not see.
- `causes.py`: groups failed cases by their cause.
- `summary.py`: words the score and the deductions, and ranks what a student should fix.
- `pins.py`: gathers the comments that are pinned to a PDF, with the images of their pages.
- `attention.py`: picks out what a marker needs to look at.
- `voice.py`: rewords a result for a marker, so that it speaks about the student.
- `lecture.py`: finds a class's hardest cases and commonest mistakes, with no names.

In the terminal:

- `console.py`: safe printing, and the progress bar.
- `explanation.py`: one submission's mark and its causes.
- `cohort_table.py`: the whole class's marks.
- `check_report.py`: the report that `grader check` and the students' kit print.

In files:

- `pages.py` and `templates/`: the marker's HTML page, and each student's.
- `page_text.py`: a student's page as plain text.
- `pdf_pages.py`: images of the pages of a student's PDF, made by the process in `pdf_process.py`.
- `results_json.py`, `marks_csv.py` and `junit.py`: the files that other programs read.
- `file_names.py`: safe names for students' pages and documents.
- `own_files.py`: writes reports without replacing anything of the marker's.
"""
