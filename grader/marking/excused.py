"""Finds the students whom the course system excuses, so that the term's totals can allow for it.

`grader pull` notes them beside the work, and `grader gradebook` notes them in the record.
"""

from contextlib import suppress

from grader.lms.filling import Column
from grader.lms.matching import stand_in_ids
from grader.lms.names import Listed
from grader.lms.roster import Person, Roster
from grader.lms.source import folder_among, read_source
from grader.marking.current import CurrentResults
from grader.record.folder import open_record
from grader.record.record import EXCUSED_IN_GRADEBOOK, Record
from grader.util.errors import SetupError
from grader.util.text import listed


def excused_by_the_course_system(record: Record) -> dict[str, list[str]]:
    """Return the ids and emails of the excused students, for each assignment."""
    excused = {}
    for name, marking in record.markings().items():
        people = [list(own.names) for own in record.people(name, EXCUSED_IN_GRADEBOOK)]
        if root := marking.sources.submissions:
            source = read_source(folder_among(marking.sources.locate(root, record.folder), name))
            people += source.excused if source else []
        excused[name] = [id for person in people for id in person if id]
    return excused


def remember_excused(current: CurrentResults, roster: Roster, column: Column) -> list[str]:
    """Note in the record who has `EX` in a column of marks. Call this before it is filled.

    What was known of a student is kept if they have no row, or if the column has just been added.
    Return a notice for the marker about each change.
    """
    if (column.book.sheet.header.line, column.index) in column.book.sheet.edits:
        return []
    assignment = current.assignment
    with open_record(current.folder) as record:
        excused = {own.names[0] for own in record.people(assignment, EXCUSED_IN_GRADEBOOK)}
        if not excused and not any(map(column.excuses, roster.rows)):
            return []
        before = set(excused)
        students = _students_of_the_term(record, assignment)
        # The marks must still be exported if the ids are unclear, or the folder is read-only.
        with suppress(SetupError):
            for student, rows in zip(students, roster.rows_of(students), strict=True):
                if len(rows) == 1 and column.excuses(rows[0]):
                    excused.add(student[0])
                elif rows:
                    excused.discard(student[0])
            people = [Listed(None, (id,)) for id in sorted(excused)]
            record.save_people(assignment, EXCUSED_IN_GRADEBOOK, people)
            return _notices(assignment, before, excused)
    return []


def _notices(assignment: str, before: set[str], now: set[str]) -> list[str]:
    notices = []
    if added := sorted(now - before):
        notices.append(
            f"This column excuses {listed(added)}, so `grader term` will leave {assignment} out "
            "of their totals."
        )
    if removed := sorted(before - now):
        notices.append(
            f"This column does not excuse {listed(removed)}, although the last one did. "
            f"`grader term` will count {assignment} for them again."
        )
    return notices


def _students_of_the_term(record: Record, assignment: str) -> list[Person]:
    """Return the students in people.csv or, if there is none, all who have handed anything in."""
    if students := record.matching(assignment).roll.students:
        return [[student.id, student.email] for student in students]
    ids: set[str] = set()
    for name, marking in record.markings().items():
        for work in record.matching(name).works:
            ids.update(stand_in_ids(work, marking.download))
    return [[id] for id in sorted(ids)]
