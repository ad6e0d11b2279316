"""What a command works with: the loaded course, and a sandbox in which to run programs.

Loading a course leaves out everything that is slow or needs a sandbox. A command asks its `Context`
for the parts that it needs: answer keys, the known mistakes' outputs and practice cases.
"""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from grader.course.course import Course, practice_for
from grader.course.files import CONFIG_NAME, CourseFiles, everything_under
from grader.course.libraries import undecided_libraries
from grader.course.loading import load_course
from grader.course.location import packaged_course
from grader.marking.course_programs import CoursePrograms
from grader.model.cases import Case, Key
from grader.reports.console import ProgressDisplay, make_console, plain, warn
from grader.runner.pool import LocalPool, usable_cores
from grader.runner.store import RunStore
from grader.sandbox.base import Sandbox
from grader.scoring.questions import hold_for_the_course
from grader.util import cache
from grader.util.errors import SetupError, UnsoundKeyError
from grader.util.files import shown_path
from grader.util.hashing import GRADER, REFERENCE, digest

logger = logging.getLogger(__name__)

FailedCases = Collection[tuple[str | None, str]]
"""The cases that some student has just failed, each as its assignment and its id."""


class Context:
    """Loads the course at once, and opens the sandbox when something first needs it."""

    def __init__(
        self,
        files: CourseFiles,
        sandbox: str = "auto",
        *,
        private: Iterable[Path] = (),
        jobs: int | None = None,
        quiet: bool = False,
        inputs_only: bool = False,
    ) -> None:
        """Load the course, and say which files it came from.

        No program in the sandbox may read the `private` paths. With `quiet`, nothing goes to
        stdout. With `inputs_only` the course loads sooner, but its cases may have no keys.
        """
        self.files, self.jobs = files, jobs
        self.course = load_course(
            files.config, files.cases, files.decisions, inputs_only=inputs_only
        )
        self._sandbox_name, self._private, self._quiet = sandbox, list(private), quiet
        self._programs: dict[str, CoursePrograms] = {}
        is_packaged = Path(self.course.config_file) == packaged_course() / CONFIG_NAME
        remark = " (the packaged course)" if is_packaged else ""
        self.announce("Course", shown_path(self.course.config_file) + remark)
        self.announce("Cases", shown_path(self.course.cases_path))
        if files.decisions:
            self.announce("Overrides", ", ".join(map(shown_path, files.decisions)))

    def announce(self, label: str, value: str) -> None:
        """Tell the user what the command is using, or only log it if the context is quiet."""
        if self._quiet:
            logger.info("%s: %s", label, value)
        else:
            make_console().print(plain(f"{label + ':':11}{value}"))

    def require_cases(self) -> None:
        if not self.course.in_use:
            raise SetupError(f"There are no test cases in {shown_path(self.course.cases_path)}.")

    @cached_property
    def sandbox(self) -> Sandbox:
        """Open the sandbox, with every path that could give answers away hidden from it."""
        # The Docker SDK is slow to import, and several commands never need it.
        from grader.sandbox.choice import choose_sandbox

        course = self.course
        answers = [GRADER, REFERENCE, packaged_course(), Path(course.config_file).parent]
        answers.append(Path(course.cases_path))
        # A link among the cases can lead anywhere.
        answers += [path for path in everything_under(Path(course.cases_path)) if path.is_symlink()]
        for assignment in course.assignments.values():
            answers += [*assignment.reference, *assignment.private_files]
        private = [*answers, *self._private]
        sandbox = choose_sandbox(self._sandbox_name, course.base_image, private, warn)
        self.announce("Sandbox", sandbox.name)
        return sandbox

    @cached_property
    def pool(self) -> LocalPool:
        return LocalPool(self.sandbox, self.jobs or usable_cores())

    def programs(self, assignment: str) -> CoursePrograms:
        """Return the runner for an assignment's reference, mistakes and generator.

        Those programs always run on this machine, so that no answer reaches a cluster.
        """
        if assignment not in self._programs:
            progress = ProgressDisplay(make_console(stderr=True))
            self._programs[assignment] = CoursePrograms(
                self.course, assignment, lambda: self.pool, progress
            )
        return self._programs[assignment]

    def with_keys(self, course: Course, assignments: Iterable[str]) -> Course:
        """Return `course` with the keys that those assignments need to judge an output.

        `course` is this context's course, or a copy that has only some of its cases.
        """
        exercises = dict(course.exercises)
        for name in assignments:
            assignment, cases = self.course.assignments[name], exercises[name].cases
            if assignment.adds_keys and cases:
                keyed = assignment.add_keys(cases, self.programs(name))
                exercises[name] = replace(exercises[name], cases=tuple(keyed))
        return replace(course, exercises=exercises)

    def ready_to_mark(self, course: Course, assignments: Collection[str]) -> Course:
        """Do what `with_keys` does, and add the known mistakes and the practice cases too.

        A near miss fails its case, because a student's tools have no marker to ask.
        """
        exercises = dict(self.with_keys(course, assignments).exercises)
        for name in assignments:
            self.require_some_work(name, exercises[name].cases)
            exercises[name] = replace(
                exercises[name],
                cases=self.with_mistakes(name, exercises[name].cases),
                practice=self.with_mistakes(name, self.practice(name)),
            )
        return replace(course, exercises=exercises)

    def ready_for_the_marker(self, assignments: Collection[str]) -> Course:
        """Do what `ready_to_mark` does, but ask about each near miss and usual library."""
        course = self.ready_to_mark(self.course, assignments)
        exercises = dict(course.exercises)
        for name in assignments:
            exercise, answers = exercises[name], course.assignments[name].answers
            exercises[name] = replace(
                exercise,
                judge_together=partial(hold_for_the_course, exercise.judge_together),
                undecided_libraries=undecided_libraries(exercise, answers),
            )
        return replace(course, exercises=exercises)

    def ready_to_pack(self, course: Course, assignments: Collection[str]) -> Course:
        """Do what `ready_to_mark` does, for a kit or an autograder that will keep these answers."""
        course = self.ready_to_mark(course, assignments)
        for name in assignments:
            cases = course.exercises[name].cases
            self.programs(name).confirm_answers_will_last(cases)
            asked = self.course.assignments[name].open_questions(cases)
            for title in dict.fromkeys(question.title for question in asked):
                warn(f"{name}: {title} Such outputs will fail until you answer, and build again.")
        return course

    def require_some_work(self, name: str, cases: Sequence[Case]) -> None:
        """Raise `UnsoundKeyError` if a program that does no work could pass a whole assignment.

        `cases` have their keys, and may be only some of the assignment's.
        """

        def why_too_easy(keyed: Sequence[Case]) -> str:
            by_the_driver = self.programs(name).why_no_work_is_needed(keyed)
            return by_the_driver or self.course.assignments[name].why_too_easy(keyed)

        reason = why_too_easy(cases)
        if reason and len(cases) < len(self.course.exercises[name].cases):
            reason = why_too_easy(self.with_keys(self.course, [name]).exercises[name].cases)
        if reason:
            raise UnsoundKeyError(f"{name}: {reason}", cases[0])

    def confirm_answers(self, course: Course, store: RunStore, failed: FailedCases) -> None:
        """Make sure that no student has lost a mark to an answer that has gone out of date."""
        for name, programs in self._programs.items():
            cases = course.exercises[name].cases
            programs.confirm_answers([case for case in cases if (name, case.id) in failed], store)
            programs.keep_answers(cases, store)

    def with_mistakes(self, name: str, cases: Sequence[Case]) -> tuple[Case, ...]:
        """Return an assignment's cases with keys that record what its known mistakes print."""
        assignment, programs = self.course.assignments[name], self.programs(name)
        if not assignment.adds_mistakes or not cases:
            return tuple(cases)
        if assignment.adds_keys:
            # These keys come from running programs, whose outputs `programs` already caches.
            return tuple(assignment.add_mistakes(cases, programs))

        def key_for(case: Case) -> Key:
            return assignment.add_mistakes([case], programs)[0].key

        settings, completed = self.course.exercises[name].settings_digest, []
        for case in cases:
            entry = digest("mistakes", settings, case.arguments, case.input_files, case.stdin)
            completed.append(replace(case, key=cache.remembered(entry, partial(key_for, case))))
        return tuple(completed)

    def practice(self, assignment: str) -> tuple[Case, ...]:
        """Return the practice cases that suit this course.

        No mark depends on them, so a failure to make them is only a warning.
        """
        try:
            offered = self._all_practice_cases(assignment)
        except SetupError as error:
            warn(f"{assignment} has no practice cases, so its causes are less sure. {error}")
            return ()
        return practice_for(self.course.exercises[assignment], offered)

    def _all_practice_cases(self, name: str) -> Sequence[Case]:
        assignment = self.course.assignments[name]
        make = partial(assignment.practice_cases, self.programs(name))
        if assignment.adds_keys:
            # The course's programs can change while its settings stay the same.
            return make()
        settings = self.course.exercises[name].settings_digest
        return cache.remembered(digest(settings, "practice"), make)
