"""Opens one assignment's results for a command that sends them out, if they are still current."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from grader.course.course import Exercise
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner, SubmissionResult
from grader.record.attempts import counted_attempt, merge_attempts
from grader.record.record import Marking, Record
from grader.record.sources import Sources, listing_digest, marking_programs
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.text import listed

_RUN_AGAIN = "Run `grader run` again first."


@dataclass(frozen=True)
class CurrentResults:
    assignment: str
    marking: Marking
    results: list[SubmissionResult]
    warnings: list[str]
    """What could not be compared with the results, because it is no longer there."""
    folder: Path

    @cached_property
    def exercise(self) -> Exercise | None:
        """Load the assignment's settings as they are now. Return None if its files are gone."""
        try:
            files = self.marking.sources.course_files(self.folder)
        except SetupError:
            return None
        # Loading a course takes most of the grader, which is slow to import.
        from grader.course.loading import load_course

        course = load_course(files.config, files.cases, (), inputs_only=True)
        return course.exercises.get(self.assignment)


def current_results(record: Record, wanted: str | None) -> CurrentResults:
    """Return an assignment's results. Raises `SetupError` if any of them is out of date.

    It also does so while a question about the whole assignment is open, which may change any mark.
    """
    owners, markings, out = list(record.result_digests()), record.markings(), record.folder
    names = sorted({assignment for assignment, _ in owners if assignment})
    if not names:
        raise SetupError(f"{out} has no results for any assignment.")
    if wanted not in names and (wanted is not None or len(names) != 1):
        raise SetupError(f"Choose with --assignment. {out} has results for: {', '.join(names)}.")
    name = wanted or names[0]
    marking = markings[name]
    now = _require_current(record, name, marking)

    if marking.questions:
        message = marking.questions[0].evidence[0].message
        raise SetupError(
            f"No mark for {name} is settled until this is answered: {message}\n"
            "Answer it in `grader review`, or do as it says and run `grader run` again."
        )

    # An upload that could not be placed may be for this assignment, so it is never passed over.
    own = [owner for owner in owners if owner[0] == name]
    ids = {id for _, id in own}
    own += [owner for owner in owners if not owner[0] and owner[1] not in ids]
    results = list(filter(None, map(record.result, own)))
    if any(result.lateness.follows_balance for result in results):
        for earlier in record.free_day_rule(name).earlier.keys() & markings.keys():
            try:
                _require_current(record, earlier, markings[earlier])
            except SetupError as error:
                message = f"The free late days in {name} depend on {earlier}. {error}"
                raise SetupError(message) from error
    return CurrentResults(name, marking, results, _not_compared(marking, now), out)


def outdated_results(record: Record) -> dict[Owner, str]:
    """Return the reason for each result in the folder that is out of date.

    A reason under `WHOLE_ASSIGNMENT` holds for everyone, even those who seem to have no work.
    """
    reasons: dict[Owner, str] = {}
    for name, marking in record.markings().items():
        then, now = marking.sources, marking.sources.as_now(name, record.folder)
        names, seen = record.names(name), then.every_decision()
        # A new decision outdates only its own student, unless its name fits nobody.
        new = {id for id, _ in now.every_decision() - seen} - {WHOLE_ASSIGNMENT}
        if all(names.work_of(id) for id in new):
            then = replace(then, decisions=now.decisions)
        try:
            _require_same_files(name, then, now, record.folder)
            require_same_submissions(record, name, now)
        except SetupError as error:
            reasons[name, WHOLE_ASSIGNMENT] = " ".join(str(error).splitlines())
        for id in record.outdated(name, now):
            reasons[name, id] = f"The result is out of date. {_RUN_AGAIN}"
    return reasons


def _require_current(record: Record, name: str, marking: Marking) -> Sources:
    """Raise `SetupError` if any result is out of date. Return the sources as they are now."""
    out = record.folder
    now = marking.sources.as_now(name, out)
    _require_same_files(name, marking.sources, now, out)
    if outdated := record.outdated(name, now):
        raise SetupError(
            f"The results in {out} are older than the work or the decisions of "
            f"{listed(list(outdated))}. {_RUN_AGAIN}"
        )
    require_same_submissions(record, name, now)
    return now


def _require_same_files(name: str, then: Sources, now: Sources, out: Path) -> None:
    described = []
    for path in then.changed_files(now, out):
        # One hash covers config.yaml and the programs that it names, so it may be any of them.
        programs = marking_programs(path, name) if str(path) == now.config else []
        described.append(" or ".join(map(shown_path, [path, *programs])))
    if described:
        raise SetupError(
            f"The results in {out} are older than the last change to {', '.join(described)}. "
            + _RUN_AGAIN
        )


def require_same_submissions(record: Record, name: str, now: Sources) -> None:
    """Compare the record with the submissions, if any file among those has been touched."""
    root = Path(now.submissions) if now.submissions else None
    if not (root and root.exists() and now.reading):
        return
    if listing_digest(root, record.folder) != now.reading.listing_digest:
        _require_same_work(record, name, now)


def _require_same_work(record: Record, name: str, sources: Sources) -> None:
    """Read the class again, and raise `SetupError` if a run would now mark other work.

    Files that would not be marked, such as a program's caches or a saved roster, don't count.
    """
    # Reading a class takes most of the grader, which is slow to import.
    from grader.lms.names import filed_by_id
    from grader.marking.class_list import read_class
    from grader.marking.context import Context
    from grader.record.anchors import anchored

    assert sources.submissions
    assert sources.reading
    out, root, kept = record.folder, Path(sources.submissions), record.attempts(name)
    times = Path(sources.times) if sources.times and Path(sources.times).exists() else None
    students = [attempts[-1].details for attempts in kept.values()]
    try:
        context = Context(sources.course_files(out), quiet=True, inputs_only=True)
        option, lms = sources.reading.assignment, sources.reading.lms
        found = read_class(root, context, option, times, out, lms, lambda _: students).attempts
        decisions = filed_by_id(context.course.overrides, record.names)
        course = replace(context.course, overrides=anchored(record, decisions, saves=False))
        reader, changed = course.reader, []
        for (assignment, id), attempts in found.items():
            if assignment != name or not (id in kept or attempts[-1].program):
                continue
            merged = merge_attempts(kept.get(id, ()), attempts, is_whole_class=True)
            counts, marked = counted_attempt(merged, course, reader), record.work((name, id))
            if counts and marked:
                was_marked = marked.details.attempt
                is_same = counts.is_upload(was_marked) and counts.has_the_work_of(was_marked)
            else:
                is_same = not counts and not marked
            if not is_same:
                changed.append(id)
    except SetupError as error:
        raise SetupError(
            f"{shown_path(root)} has changed since it was marked, and can't be read now. {error}\n"
            f"Fix that. {_RUN_AGAIN}"
        ) from error
    if changed:
        raise SetupError(
            f"{shown_path(root)} has new or changed work that the results in {out} lack: "
            f"{listed(changed)}. {_RUN_AGAIN}"
        )
    gone = []
    for id, attempts in kept.items():
        if (name, id) not in found and any(attempt.is_listed for attempt in attempts):
            gone.append(id)
    if gone:
        raise SetupError(
            f"{shown_path(root)} no longer holds the work of {listed(gone)}. "
            "Put it back, or run `grader run` again first."
        )


def _not_compared(marking: Marking, now: Sources) -> list[str]:
    when = (
        f"on {marking.marked_at:%Y-%m-%d at %H:%M}"
        if marking.marked_at
        else "by an earlier release"
    )
    warnings = []
    files = {
        "work": now.submissions,
        "settings": now.config,
        "cases": now.cases,
        "times": now.times,
    }
    for what, path in files.items():
        if path and not Path(path).exists():
            warnings.append(
                f"The marks could not be compared with the {what}, as {shown_path(path)} is no "
                f"longer there. They were last marked {when}."
            )
    return warnings
