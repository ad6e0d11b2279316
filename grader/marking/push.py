"""Carries out `grader push`, which posts the marks to the course system that the work came from.

It reads what each student has there, and plans to send only what differs. So running it again
sends nothing twice, and a push that was interrupted carries on where it stopped.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from grader.lms import uploads
from grader.lms.api import Api, Posted, Student, Work
from grader.lms.gradebook import our_comment
from grader.lms.remarks import Remark
from grader.lms.source import Source, folder_among, read_source, save_source
from grader.marking.current import CurrentResults, current_results
from grader.marking.export import require_unedited_pages, rescale_pages, summary_of
from grader.marking.late_deduction import AskAboutLateness, LateDeduction
from grader.marking.pull import attempts_to_fetch
from grader.marking.remote import AskForToken, Page, explaining_failures, for_each, locked
from grader.model.results import SubmissionResult
from grader.record import exports
from grader.record.folder import open_record
from grader.record.record import Record
from grader.reports.console import ProgressDisplay
from grader.util.errors import RequestError, SetupError
from grader.util.numbers import rounded, scaled


@dataclass(frozen=True)
class Change:
    """A mark and feedback to post for one student, beside what the course system has now."""

    work: Work
    student: Student
    result: SubmissionResult
    there: Posted
    wanted: Posted

    @property
    def who(self) -> str:
        return _title_of(self.student)

    @property
    def description(self) -> str:
        old, new = self.there.mark, self.wanted.mark or Fraction(0)
        if old == new:
            return f"{self.who}: new feedback, and still {rounded(new)}"
        return f"{self.who}: {'' if old is None else f'{rounded(old)} to '}{rounded(new)}"


@dataclass
class Plan:
    place: str
    """Where the marks go, such as `Lab 1 in Canvas`."""
    points: Fraction
    visibility: str
    changes: list[Change] = field(default_factory=list)
    up_to_date: int = 0
    remarks: dict[Remark, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The students who are listed under each heading."""
    warnings: list[str] = field(default_factory=list)
    lacks_feedback: bool = False
    """True if the assignment's settings keep the comments or the pages out."""
    arrived: int = 0
    notices: list[str] = field(default_factory=list)
    """Messages for the marker that arise from sending, and are printed after it."""

    @property
    def is_finished(self) -> bool:
        needs_more = self.lacks_feedback or any(own.is_unfinished for own in self.remarks)
        return not needs_more and self.arrived == len(self.changes)


@dataclass(frozen=True)
class Marker:
    """The functions by which a push shows things to the marker, and asks them questions."""

    token_for: AskForToken
    ask_about_lateness: AskAboutLateness | None
    show: Callable[[Plan], None]
    confirm: Callable[[Plan], bool] | None
    """Asks the marker whether to send a plan. It is None with --yes."""
    progress: Callable[[], ProgressDisplay]


def push(results_folder: Path, assignment: str | None, marker: Marker) -> Plan:
    """Post what the marker agrees to, and read it back. Return the plan, with how it went."""
    with open_record(results_folder) as record:
        current = current_results(record, assignment)
        sources = current.marking.sources
        root = sources.submissions and sources.locate(sources.submissions, results_folder)
        folder = folder_among(root, current.assignment) if root else None
        if not folder or not (source := read_source(folder)):
            raise SetupError(
                f"The work for {current.assignment} did not come from `grader pull`. To send its "
                "marks by files, use `grader gradebook` and `grader feedback`."
            )
        page = Page.at(source.address)
        with explaining_failures(page), locked(folder):
            return _Pusher(page, folder, record, current, marker).push()


class _Pusher:
    def __init__(
        self, page: Page, folder: Path, record: Record, current: CurrentResults, marker: Marker
    ) -> None:
        self._page, self._folder, self._marker = page, folder, marker
        self._record, self._current = record, current
        self._api: Api = page.connect(marker.token_for)
        # This is read again now that the folder is locked, as a pull may just have changed it.
        self._source: Source = read_source(folder) or Source(address=page.address)
        if refusal := self._api.details.refusal:
            raise SetupError(refusal)
        require_unedited_pages(current)
        self._late = LateDeduction(
            current, page.system, marker.ask_about_lateness, self._api.deducts_for_lateness
        )
        self._results = {own.id: own for own in current.results}

    def push(self) -> Plan:
        plan = self._plan()
        self._marker.show(plan)
        if plan.changes and self._marker.confirm:
            if not self._marker.confirm(plan):
                return plan
            # The marker may have taken a long time to answer, so look at the server again.
            agreed = {(change.student.key, change.wanted) for change in plan.changes}
            plan = self._plan()
            for change in plan.changes:
                if (change.student.key, change.wanted) not in agreed:
                    raise SetupError(
                        f"Something changed for {change.who} while you were reading the list, so "
                        "nothing was sent. Run `grader push` again."
                    )
        self._send(plan)
        return plan

    def _plan(self) -> Plan:
        details = self._api.details
        plan = Plan(
            f"{details.title} in {self._page.system.name}", details.points, details.visibility
        )
        works = self._api.works()
        with self._marker.progress() as progress:
            found = list(for_each(works, self._read, progress, "students read"))
        for work, seen in found:
            if isinstance(seen, RequestError):
                plan.remarks[Remark.UNREAD] += [
                    f"{_title_of(own)}: {seen}" for own in work.students
                ]
            else:
                self._plan_for(*seen, plan)
        ids = set(map(self._source.id_of, works))
        if strangers := [own.title for id, own in self._results.items() if id not in ids]:
            plan.remarks[Remark.NOT_ENROLLED] = strangers

        plan.warnings = [*self._current.warnings, *dict.fromkeys(self._late.notices)]
        for kind, is_on in (("comments", details.takes_comments), ("files", details.takes_files)):
            if not is_on:
                plan.lacks_feedback = True
                plan.warnings.append(
                    f"The assignment takes no feedback {kind}, so those can't be sent. Turn on "
                    f'"Feedback {kind}" in its settings there, and push again.'
                )
        return plan

    def _read(self, work: Work) -> tuple[Work, list[Posted]]:
        """Return the complete work, and what each of its students has on the server."""
        work = self._api.complete(work)
        has_a_mark = self._source.id_of(work) in self._results
        return work, list(map(self._api.posted, work.students if has_a_mark else ()))

    def _plan_for(self, work: Work, posted: list[Posted], plan: Plan) -> None:
        result = self._results.get(self._source.id_of(work) or "")
        reason = self._reason_to_leave(work, result)
        for student in work.students:
            if remark := Remark.EXCUSED if student.is_excused else reason:
                plan.remarks[remark].append(_title_of(student))
        if reason or not result or all(own.is_excused for own in work.students):
            return

        result = self._late.as_exported(result)
        wanted, changes = self._wanted_for(result, plan), []
        for student, there in zip(work.students, posted, strict=True):
            if not student.is_excused:
                changes.append(Change(work, student, result, there, wanted))
        if any(map(self._was_changed_there, changes)):
            # Canvas may give one member's mark to the whole team, so none of them gets ours.
            for change in changes:
                theirs = "no mark" if change.there.mark is None else rounded(change.there.mark)
                ours = rounded(wanted.mark or Fraction(0))
                plan.remarks[Remark.CHANGED_THERE].append(
                    f"{change.who}: {theirs} there, and {ours} here"
                )
            return
        for change in changes:
            if change.there == wanted:
                plan.up_to_date += 1
            else:
                plan.changes.append(change)

    def _reason_to_leave(self, work: Work, result: SubmissionResult | None) -> Remark | None:
        """Return the reason that a work's mark must not be sent, or None if it may be."""
        id = self._source.id_of(work)
        if not id:
            return Remark.NOT_PULLED if work.attempts else Remark.NO_SUBMISSION
        if attempts_to_fetch(work, uploads.folder_in(self._folder, id)):
            return Remark.NOT_PULLED
        seen = self._record.attempts(self._current.assignment, id).get(id)
        if not result:
            # Work that `grader run` has seen can still have no result, as when it was withdrawn.
            return Remark.NOT_PULLED if work.attempts and not seen else Remark.NO_SUBMISSION
        if work.is_being_changed or not work.attempts:
            return Remark.BEING_CHANGED
        # The latest attempt has the due date that was pulled, even if another attempt counts.
        if work.due != (seen[-1].details.record.due if seen else None):
            return Remark.NOT_PULLED
        if {own.shown.id for own in work.students} != {own.id for own in result.members}:
            return Remark.NOT_PULLED
        return Remark.for_unsettled(result)

    def _wanted_for(self, result: SubmissionResult, plan: Plan) -> Posted:
        details = self._api.details
        mark = scaled(result.score or Fraction(0), result.max_score, details.points)
        if mark > details.points and not details.takes_a_bonus:
            plan.remarks[Remark.BONUS_CUT].append(f"{result.title}: earned {rounded(mark)}")
            mark = details.points
        name = f"feedback-{hashlib.sha256(self._page_of(result)).hexdigest()[:8]}"
        return Posted(
            mark,
            our_comment(summary_of(result)) if details.takes_comments else "",
            name if details.takes_files else "",
        )

    def _page_of(self, result: SubmissionResult) -> bytes:
        """Return a student's page on the server's scale. A class's pages are too big to keep."""
        page = exports.page_on_scale(self._record, result.owner, self._api.details.points)
        if not page:
            raise SetupError(f"There is no page for {result.title}. Run `grader run` again.")
        return page

    def _was_changed_there(self, change: Change) -> bool:
        mark = change.there.mark
        if mark is None or mark == change.wanted.mark:
            return False
        return float(mark) not in self._source.marks_of(change.student)

    def _send(self, plan: Plan) -> None:
        """Post the plan's changes, and note in it which of them have arrived."""
        by_work = defaultdict(list)
        for change in plan.changes:
            by_work[change.work.key].append(change)
            # If we are cut off, either the old mark or the new one may be there next time.
            marks = (change.there.mark, change.wanted.mark)
            self._source.expect(change.student, [float(own) for own in marks if own is not None])
        save_source(self._folder, self._source)
        try:
            with self._marker.progress() as progress:
                batches = list(by_work.values())
                for changes, faults in for_each(batches, self._deliver, progress, "students sent"):
                    for change in changes:
                        self._note(change, faults, plan)
        finally:
            save_source(self._folder, self._source)
        if plan.arrived:
            plan.notices = rescale_pages(self._current, plan.points)

    def _note(self, change: Change, faults: dict[str, str] | RequestError, plan: Plan) -> None:
        fault = faults if isinstance(faults, RequestError) else faults.get(change.student.key)
        if fault:
            plan.remarks[Remark.LOST].append(f"{change.who}: {fault}")
        else:
            plan.arrived += 1
            self._source.expect(change.student, [float(change.wanted.mark or 0)])

    def _deliver(self, changes: list[Change]) -> dict[str, str]:
        """Post to the members of one team, and read back. Return what went wrong, by student."""
        api = self._api
        # A large class takes minutes to send, and a marker may be at work there all that time.
        if any(api.posted(change.student).mark != change.there.mark for change in changes):
            return {
                own.student.key: "somebody changed the mark during the push." for own in changes
            }
        faults, page = {}, self._page_of(changes[0].result)
        for change in changes:
            fault = (
                "the server accepted the mark, but did not keep it. The mark may be locked, or "
                "come from a rubric."
            )
            try:
                api.post(change.student, change.wanted, page)
            except RequestError as error:
                # The request may have worked, with only its reply lost.
                fault = str(error)
            if api.posted(change.student) != change.wanted:
                faults[change.student.key] = fault
        return faults


def _title_of(student: Student) -> str:
    shown = student.shown
    return f"{shown.name} ({shown.id})" if shown.name else shown.id
