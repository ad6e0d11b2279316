"""One assignment under review: its course, and one marker's decisions about it."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from grader.course.course import Course
from grader.course.digests import decision_digests
from grader.course.overrides import NO_OVERRIDE, Override
from grader.course.overrides_file import add_overrides, file_schema, read_overrides
from grader.course.yaml_file import Node, Problems
from grader.intake.submission import Submission
from grader.marking.inputs import Inputs, take_inputs
from grader.marking.marked_assignment import MarkedAssignment, files_of
from grader.model.results import Results, SubmissionResult
from grader.review.decisions_file import DecisionsFile, Entry, Key
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.submissions import score_marks
from grader.util.errors import SetupError
from grader.util.files import shown_path

_PROGRAMS_KEPT_JUDGED = 32


class AssignmentReview:
    def __init__(
        self, name: str, out: Path, results: Results, recorded: Inputs, own: DecisionsFile
    ) -> None:
        self.name, self.own = name, own
        self.files = files_of(recorded, out)
        times = recorded.locate(recorded.times, out) if recorded.times else None
        download = recorded.locate(recorded.submissions or "", out)
        self._inputs = take_inputs(self.files, [name], download, recorded.reading, times, out)[name]
        if times and not times.exists():
            self._inputs.times_digest = recorded.times_digest
        if self._inputs.times_digest != recorded.times_digest:
            raise SetupError(
                f"{shown_path(str(times))} has changed. Give `grader run` again first."
            )
        self.course_digests = self._inputs.config_digest, self._inputs.cases_digest
        self.marked = MarkedAssignment(name, out, results, recorded)

        names, exercises = list(self.course.assignments), self.course.exercises
        other_files = [p for p in self.files.decisions if p.resolve() != own.path.resolve()]
        self._others = read_overrides(other_files, names, exercises, Problems())
        self._schema = file_schema(names, exercises)
        self._judged = functools.lru_cache(_PROGRAMS_KEPT_JUDGED)(self._judge)

    @property
    def course(self) -> Course:
        return self.marked.course

    def entry(self, id: str) -> Entry:
        return self.own.entries.get((self.name, id), {})

    def decided_by_others(self, id: str) -> Override:
        return self._others.get((self.name, id), NO_OVERRIDE)

    def with_entries(self, entries: Mapping[str, Entry]) -> Course:
        """The course, if these were the marker's decisions. Raises `SetupError` if one is wrong."""
        overrides, problems = dict(self.course.overrides), Problems()
        for id, entry in entries.items():
            key: Key = (self.name, id)
            joined = {key: self._others[key]} if key in self._others else {}
            document = Node({self.name: {id: entry}} if entry else {}, self.own.line_of(key))
            add_overrides(
                joined, document, self.own.path, self._schema, self.course.exercises, problems
            )
            overrides.pop(key, None)
            overrides |= joined
        if problems:
            raise SetupError(" ".join(problems.messages))
        return replace(self.course, overrides=overrides)

    def decide(self, entries: Mapping[str, Entry]) -> None:
        """Saves them, if all are sound. Scoring is the caller's to do."""
        course = self.with_entries(entries)
        repaired = []
        for id in entries:
            key = (self.name, id)
            override, before = (c.overrides.get(key, NO_OVERRIDE) for c in (course, self.course))
            # This refuses a repair that does not fit, before it can stop a later run.
            if not self.marked.submission(id, course).program and (
                override.cases or override.repair
            ):
                raise SetupError(f"{id} has no program. Set its mark instead.")
            repaired += [id] * (
                (override.repair, override.recipe) != (before.repair, before.recipe)
            )
        self.own.update({(self.name, id): entry for id, entry in entries.items()})
        self.marked.course = course
        if repaired:
            self._judged.cache_clear()

    def preview(self, id: str, entry: Entry) -> SubmissionResult | None:
        """The result that these decisions would give. None if that can't be told without a run."""
        course = self.with_entries({id: entry})
        submission, runs = self._judged(id)
        if course.override_for(submission).repair != self.course.override_for(submission).repair:
            return None
        return score_marks(submission, runs, course) if runs or not submission.program else None

    def inputs(self) -> Inputs:
        """What its results now rest on, for the ledger."""
        decisions = dict(self._inputs.decisions)
        decisions.pop(own := str(self.own.path.resolve()), None)
        if self.own.path.exists() and (digests := decision_digests(self.own.path).get(self.name)):
            decisions[own] = digests
        return self._inputs.model_copy(update={"decisions": decisions})

    def _judge(self, id: str) -> tuple[Submission, ProgramRuns | None]:
        submission = self.marked.submission(id)
        return submission, self.marked.judged_runs(submission)
