"""Makes sure that late work is penalised only once, either by us or by the course system."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from grader.course.course import LATE_DEDUCTION
from grader.lms.system import System
from grader.marking.current import CurrentResults
from grader.model.results import SubmissionResult
from grader.record.folder import open_record
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.numbers import rounded, total
from grader.util.text import counted

AskAboutLateness = Callable[[str], bool]
"""Puts a question to the marker, and returns True if they answer yes."""

_GRADER, _COURSE_SYSTEM = "grader", "course-system"


class LateDeduction:
    """Decides whether an export keeps our late deduction. If no setting says, it asks the marker.

    `system` is the course system that will import the marks. It is None for a plain roster.
    `system_deducts` asks its API whether it has a penalty, and returns None if that does not tell.
    """

    def __init__(
        self,
        current: CurrentResults,
        system: System | None,
        ask: AskAboutLateness | None,
        system_deducts: Callable[[], bool | None] = lambda: None,
    ) -> None:
        self._system_deducts = system_deducts
        self._current, self._system, self._ask = current, system, ask
        self.notices: list[str] = []

    def as_exported(self, result: SubmissionResult) -> SubmissionResult:
        """Return the result without its late deduction, if the course system will apply its own."""
        points = total(own.points for own in result.deductions if own.code == LATE_DEDUCTION)
        is_late = points or result.free_days
        if not is_late or result.score is None or not self._is_left_to_the_system:
            return result
        if result.free_days:
            self.notices.append(
                f"{result.title} used {counted(result.free_days, 'free late day')}, which the "
                "course system does not know about. Give them an equally long extension there."
            )
        if not result.score:
            self.notices.append(
                f"{result.title} was so late that the course's rules give them 0. They are sent "
                f"{rounded(points)}, so check that the course system deducts all of it."
            )
        others = tuple(own for own in result.deductions if own.code != LATE_DEDUCTION)
        return replace(result, score=result.score + points, deductions=others)

    @cached_property
    def _is_left_to_the_system(self) -> bool:
        system, exercise = self._system, self._current.exercise
        if not system:
            return False
        applied_by = exercise.late_policy.applied_by if exercise else None
        if (deducts := self._system_deducts()) is not None:
            by_the_api = _COURSE_SYSTEM if deducts else _GRADER
            if applied_by not in (None, by_the_api):
                raise SetupError(
                    f"config.yaml has applied_by: {applied_by}, but {system.name} has its late "
                    f"penalty turned {'on' if deducts else 'off'}. Change one of them, so that "
                    "late work loses marks just once. Nothing was sent."
                )
            applied_by = by_the_api
        if not applied_by and system.may_deduct_for_lateness:
            applied_by = self._markers_answer(system.name)
        if applied_by != _COURSE_SYSTEM:
            return False
        self.notices.append(
            f"These marks have no late deductions, because {system.name} applies its own."
        )
        return True

    def _markers_answer(self, system: str) -> str:
        """Return the answer that the record remembers, or else ask for one and save it there."""
        folder = self._current.folder
        key = f"late deduction for {self._current.assignment} in {system}"
        with open_record(folder) as record:
            if answer := record.get(key):
                return answer
        question = (
            f"Some of these marks have a late deduction. Does {system} deduct for lateness too?"
        )
        if not self._ask:
            raise SetupError(f"{question} Nothing was written.\n{self._how_to_answer(system)}")
        answer = _COURSE_SYSTEM if self._ask(question) else _GRADER
        # Exporting must work even if the output folder is read-only.
        with suppress(SetupError), open_record(folder) as record:
            record.put(key, answer)
        self.notices.append(
            f"Your answer is saved, and will be used for later exports from {folder}. "
            "To change it, set late: {applied_by: …} in the assignment's settings."
        )
        return answer

    def _how_to_answer(self, system: str) -> str:
        current = self._current
        config = current.marking.sources.config
        path = current.marking.sources.locate(config, current.folder) if config else None
        return (
            f"Add one of these lines to {shown_path(path or Path('config.yaml'))}, under "
            f"assignments: {current.assignment}. If there is a late: line, add applied_by to it.\n"
            f"  late: {{applied_by: {_GRADER}}}         # {system} does not deduct\n"
            f"  late: {{applied_by: {_COURSE_SYSTEM}}}  # {system} deducts, so we leave ours out"
        )
