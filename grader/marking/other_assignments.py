"""Keeps the assignments that a run was not given in step with the ones that it was.

Free late days tie a term's assignments together, and one people.csv names the students of them all.
So the marks would otherwise depend on which assignment was marked last.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.course.term import Term
from grader.lms.people import people_file
from grader.marking import update
from grader.marking.marked_assignment import MarkedAssignment
from grader.model.results import Owner, Status
from grader.record.record import Record
from grader.record.sources import Sources
from grader.runner.store import RunStore
from grader.util.errors import GraderError, SetupError
from grader.util.files import shown_path
from grader.util.text import counted


class Followed(NamedTuple):
    """The students who were scored again, and what to tell the marker."""

    owners: Sequence[Owner] = ()
    notices: Sequence[str] = ()


def follow_the_term(
    record: Record, name: str, config: Path, term: Term, store: RunStore
) -> Followed:
    """Score an assignment's outdated students again from the record, as the web app would.

    This is done in two cases: the assignment takes free late days, or the only one of its files
    that has changed is people.csv. Any other assignment waits for its own `grader run`.
    """
    then = record.markings()[name].sources
    now = then.as_now(name, record.folder)
    changed = then.changed_files(now, record.folder)
    if not term.free_day_rule(name).days and changed != [people_file(config)]:
        return Followed()
    try:
        owners = _score_outdated(record, name, now, bool(changed), store)
    except GraderError as error:
        record.doubt_lateness(name, "has to be marked again")
        return Followed(notices=[f"{name} is out of date. Run `grader run` on it again. {error}"])
    if not owners:
        return Followed()
    results = counted(len(owners), "result")
    return Followed(owners, [f"{name}: {results} had become outdated, and had to be scored again."])


def _score_outdated(
    record: Record, name: str, now: Sources, has_changed_files: bool, store: RunStore
) -> list[Owner]:
    if not has_changed_files and not record.outdated(name, now):
        # Saving it again lifts any doubt about a file that has since been put back.
        record.save_marking(name, record.markings()[name])
        return []
    marked = MarkedAssignment(name, record)
    if marked.has_new_times:
        raise SetupError(f"{shown_path(now.times or '')} has changed.")

    results = record.results_for(name)
    # The run that marked them has checked every setup, and gave `error` where one failed.
    working = {(own.assignment, own.language) for own in results if own.status is not Status.ERROR}
    outdated = record.outdated(name, marked.marking.sources)
    scored = []
    for id, inputs in outdated.items():
        scored.append(marked.mark(id, inputs, marked.course, store, working))
    with record.transaction():
        course = update.save_marked(record, scored, marked.course)
        current = record.results_for(name)
        questions = update.assignment_questions(name, current, marked.marking, course)
        record.save_marking(name, replace(marked.marking, questions=questions, tools=marked.tools))
    return [one.owner for one in scored]
