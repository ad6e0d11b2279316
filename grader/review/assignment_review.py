"""Works out what a change to a marker's file would do to one assignment, and then makes it.

The course is loaded once. After that, only the decisions about the students concerned are read
again, so a save takes as long in a large class as in a small one.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from grader.course.course import Course, Exercise
from grader.course.loading import load_term
from grader.course.overrides import (
    CHANGE_NO_MARK,
    EMPTY_ENTRY,
    HAND_MARKS,
    Decision,
    Decisions,
    Override,
    in_force,
    is_current,
    resolve,
)
from grader.course.overrides_file import entries_in, file_schema, with_shared_comments
from grader.course.term import Term
from grader.course.yaml_file import Node, Problems
from grader.intake.submission import Submission
from grader.lms.names import filed_by_id
from grader.lms.people import Person, Role, people_file, read_people
from grader.marking import update
from grader.marking.marked_assignment import MarkedAssignment
from grader.model.questions import WHOLE_ASSIGNMENT, Proposal
from grader.model.results import Owner, SubmissionResult
from grader.record.anchors import anchored
from grader.record.record import Record
from grader.record.sources import decision_ids
from grader.review.decisions_file import DecisionsFile, Entry, decisions_folder, with_decisions
from grader.runner.store import SharedStore
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.submissions import score, with_new_hand_marks
from grader.util.errors import SetupError
from grader.util.files import shown_path

_PROGRAMS_KEPT_JUDGED = 32


class Change(NamedTuple):
    """The decisions about one student that stop counting, and those that start to."""

    removed: Decisions
    added: Decisions

    @property
    def is_only_hand_marks(self) -> bool:
        """Return True if only items and comments change, so that no case need be scored again."""
        return all(own.key in HAND_MARKS for own in (*self.removed, *self.added))


@dataclass(frozen=True)
class Plan:
    """A change to a marker's file that has been checked, with all that would follow from it."""

    file: DecisionsFile
    entries: Mapping[str, Entry]
    """The file's new entries, by the name that they go under."""
    as_written: Mapping[str, Decisions]
    """The decisions that all the files would then have under those names."""
    course: Course
    changes: Mapping[str, Change]
    """By the id of each submission that is affected."""

    @property
    def needs_a_new_course(self) -> bool:
        """Return True if it can change the answer keys, or the meaning of others' decisions."""
        removed, added = self.changes.get(WHOLE_ASSIGNMENT, ((), ()))
        return bool(removed) or any(decision.key not in CHANGE_NO_MARK for decision in added)


class AssignmentReview:
    """One assignment under review: its course, and everybody's decisions about it."""

    def __init__(self, name: str, record: Record, store: SharedStore) -> None:
        self.name, self._record = name, record
        self.marked = MarkedAssignment(name, record, store)
        self.folder = decisions_folder(self.marked.files).resolve()
        """The folder that holds the markers' files."""
        self._people = read_people(people_file(self.marked.files.config))
        self._matching = record.matching(name)
        self._schema = file_schema(list(self.course.assignments), self.course.exercises)
        self._judged = functools.lru_cache(_PROGRAMS_KEPT_JUDGED)(self._judge)

    @property
    def course(self) -> Course:
        return self.marked.course

    @property
    def exercise(self) -> Exercise:
        return self.course.exercises[self.name]

    @property
    def reason_for_a_run(self) -> str:
        """Say why `grader run` must be run again, or return "" if it need not be."""
        if self.marked.has_new_times:
            times = shown_path(self.marked.marking.sources.times or "")
            return f"{times} has changed. Run `grader run` again to use the new times."
        if self.marked.has_new_strangers:
            return "A new decision names somebody who has not handed in. Run `grader run` again."
        return ""

    @functools.cached_property
    def term(self) -> Term:
        return load_term(self.marked.files.config)

    @functools.cached_property
    def absent_students(self) -> list[Person]:
        """Return the students in people.csv who have handed in nothing."""
        present = {own.id for owners in self._matching.owners.values() for own in owners}
        students = [own for own in self._people.values() if own.role is Role.STUDENT]
        return [student for student in students if student.id not in present]

    @functools.cached_property
    def by_section(self) -> dict[str, set[Owner]]:
        """Return the submissions that have a student of each section."""
        found: dict[str, set[Owner]] = {}
        for id in self._matching.owners:
            for student in self.students_of(id):
                if student.section:
                    found.setdefault(student.section, set()).add((self.name, id))
        return found

    @functools.cached_property
    def work_by_student(self) -> dict[str, list[str]]:
        """Return the ids of the submissions that each student in people.csv has a part in."""
        found: dict[str, list[str]] = {}
        for id, students in self._matching.owners.items():
            for student in students:
                found.setdefault(student.id, []).append(id)
        return found

    @property
    def ids(self) -> Iterable[str]:
        """Return the id of every submission, even one whose attempts have all been withdrawn."""
        return self._matching.owners.keys()

    def students_of(self, id: str) -> Sequence[Person]:
        """Return the students in people.csv whom a submission is from."""
        # The record leaves out their sections, so that a change of section outdates no result.
        return [self._people.get(own.id, own) for own in self._matching.owners.get(id, ())]

    def decisions(self, id: str) -> Decisions:
        """Return all the decisions about a submission, even those that have been replaced."""
        return self.course.overrides.get((self.name, id), ())

    def override(self, id: str) -> Override:
        """Return the decisions that apply to the attempt that was marked."""
        work = self._record.work((self.name, id))
        return resolve(self.decisions(id), work.details if work else None)

    def current_decisions(self, id: str) -> list[Decision[Any]]:
        """Return the decisions about the attempt that was marked, apart from any that are replaced.

        If two markers have written the very same one, it is here twice.
        """
        decisions, work = self.decisions(id), self._record.work((self.name, id))
        in_use = {decision.id for decision in in_force(decisions)}
        attempt = work.details if work else None
        return [own for own in decisions if own.id in in_use and is_current(own, attempt)]

    def entry_with(
        self, file: DecisionsFile, name: str, about: str, new: Iterable[Proposal]
    ) -> Entry:
        """Return a file's entry under `name`, with more decisions about the attempt `about`."""
        others = []
        for id in self._ids_for(name):
            for decision in self.decisions(id):
                if (decision.file, decision.written_under or id) != (file.path, name):
                    others.append(decision)
        return with_decisions(file.entry(self.name, name), new, about, others)

    def plan(self, file: DecisionsFile, entries: Mapping[str, Entry]) -> Plan:
        """Return what these entries would do. Raise `SetupError` if any is not valid."""
        as_written = {}
        for name, entry in entries.items():
            decisions = [d for d in self.marked.as_written.get(name, ()) if d.file != file.path]
            decisions += self._read(file, name, entry)
            # Where markers disagree, the first file's decision counts meanwhile.
            as_written[name] = sorted(decisions, key=lambda decision: decision.file)

        ids = {id for name in entries for id in self._ids_for(name)}
        refiled = self._filed_under(ids, {**self.marked.as_written, **as_written})
        course = replace(self.course, overrides={**self.course.overrides, **refiled})
        if WHOLE_ASSIGNMENT in entries:
            exercise = with_shared_comments(self.exercise, as_written[WHOLE_ASSIGNMENT])
            self._require_the_comments_in_use(exercise)
            course = replace(course, exercises={**course.exercises, self.name: exercise})
        changes = {id: _change(self.decisions(id), refiled[self.name, id]) for id in sorted(ids)}
        return Plan(file, entries, as_written, course, changes)

    def carry_out(self, plan: Plan) -> None:
        """Save a plan's entries in the marker's file, and use the plan's course from now on."""
        for id, change in plan.changes.items():
            if not change.is_only_hand_marks and self._record.attempts(self.name, id):
                # This refuses a repair that does not fit, before it can stop a later run.
                submission = self.marked.submission(id, plan.course)
                if submission and update.misfits(submission, plan.course):
                    raise SetupError(f"{id} has no program. Set its mark instead.")
        plan.file.update({(self.name, name): entry for name, entry in plan.entries.items()})

        marked = self.marked
        marked.course, marked.as_written = plan.course, {**marked.as_written, **plan.as_written}
        shared = []
        for decision in marked.as_written.get(WHOLE_ASSIGNMENT, ()):
            if decision.key == "rubric":
                shared.append((decision.id, decision.written))
        sources, path = marked.marking.sources, str(plan.file.path)
        in_the_file = dict(sources.decisions.get(path, {}))
        for name in plan.entries:
            in_the_file.pop(name, None)
        in_the_file |= decision_ids(dict(plan.entries), shared)
        sources = replace(sources, decisions={**sources.decisions, path: in_the_file})
        marked.marking = replace(marked.marking, sources=sources)

    def quick_result(self, result: SubmissionResult, plan: Plan) -> SubmissionResult | None:
        """Return the result that a plan would give, or None if that needs the program's runs."""
        if not plan.changes[result.id].is_only_hand_marks:
            return None
        submission = self.marked.submission(result.id, plan.course)
        if not submission or submission.attempt != result.attempt:
            return None
        if not submission.program:
            return score(submission, None, plan.course)
        return with_new_hand_marks(result, submission, plan.course)

    def preview(self, result: SubmissionResult, plan: Plan) -> SubmissionResult | None:
        """Return the result that a plan would give, or None if the program must be run again."""
        if quick := self.quick_result(result, plan):
            return quick
        if not (submission := self.marked.submission(result.id, plan.course)):
            return None
        if not submission.program:
            return score(submission, None, plan.course)
        how_it_is_run = _how_it_is_run(submission, plan.course)
        current = self.marked.submission(result.id)
        if not current or how_it_is_run != _how_it_is_run(current, self.course):
            return None
        runs = self._judged(result.id, how_it_is_run)
        return score(submission, runs, plan.course) if runs else None

    def _ids_for(self, name: str) -> list[str]:
        """Return the ids under which the course files a decision that is written under `name`."""
        if name == WHOLE_ASSIGNMENT:
            return [name]
        return list(dict.fromkeys(self.marked.names.work_of(name))) or [name]

    def _read(self, file: DecisionsFile, name: str, entry: Entry) -> list[Decision[Any]]:
        problems = Problems()
        line = file.line_of((self.name, name))
        document = Node({self.name: {name: entry} if entry else {}}, line)
        decisions = []
        for checked in entries_in(document, file.path, self._schema, problems):
            decisions += checked.decisions(self.exercise, problems)
        if problems:
            raise SetupError(" ".join(problems.messages))
        return decisions

    def _filed_under(
        self, ids: set[str], as_written: Mapping[str, Decisions]
    ) -> dict[Owner, Decisions]:
        """Return the decisions about these submissions, as loading the course would give them."""
        names, relevant = self.marked.names, {}
        for name, decisions in as_written.items():
            if name in ids or not ids.isdisjoint(names.work_of(name)):
                relevant[self.name, name] = decisions
        filed = filed_by_id(relevant, lambda assignment: names)  # type: ignore[arg-type]
        wanted: dict[Owner, Decisions] = {
            (self.name, id): filed.get((self.name, id), []) for id in ids
        }
        return anchored(self._record, wanted, saves=False)

    def _require_the_comments_in_use(self, exercise: Exercise) -> None:
        """Refuse to remove a reusable comment that a mark names, or the course would not load."""
        for decisions in self.marked.as_written.values():
            for decision in decisions:
                if decision.key != "items":
                    continue
                for name in ticked_comments(decision.written):
                    if name not in exercise.items[decision.part].comments:
                        raise SetupError("That comment is in use, so it can only be reworded.")

    def _judge(self, id: str, how_it_is_run: str) -> ProgramRuns | None:
        """Return a program's judged runs. `how_it_is_run` is only part of the cache's key."""
        submission = self.marked.submission(id)
        return self.marked.judged_runs(submission) if submission else None


def ticked_comments(fields: Mapping[str, Any]) -> list[str]:
    """Return the names of the comments in an item's mark. A file may give one without a list."""
    names = fields.get("comments") or []
    return [names] if isinstance(names, str) else names


def _change(before: Decisions, after: Decisions) -> Change:
    def only_in(these: Decisions, those: Decisions) -> Decisions:
        known = {decision.id for decision in in_force(those)}
        return [own for own in in_force(these) if own.id not in known and own.key != EMPTY_ENTRY]

    return Change(only_in(before, after), only_in(after, before))


def _how_it_is_run(submission: Submission, course: Course) -> str:
    """Return a text that changes with anything that would give the student other runs."""
    override = course.override_for(submission)
    deciding = [d.id for d in override.applied if d.key in ("repair", "recipe")]
    return " ".join([submission.files_digest, *deciding])
