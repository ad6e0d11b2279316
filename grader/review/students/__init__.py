"""The students' side of `grader serve`: handing in, results, the release and regrades.

Before the release, nothing here reads the record's results, so no page can depend on a hidden case.

- `classroom.py` says what one student may do: their deadline, their attempts and their free days.
- `pages.py` shows the pages, and `handing_in.py` takes the uploads. `arrivals.py` times them.
- `workshop.py` checks each upload on the public cases, and then has it marked in full. `turns.py`
  decides whose turn it is, and `checks.py` stores what the students are shown.
- `release.py` finds a student's released mark. `regrades.py` keeps their requests.
- `staff.py` has the staff's page for all of this.
"""
