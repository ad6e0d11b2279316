"""Shows one submission, with a file beside its rubric, and finds the next one to mark."""

import posixpath
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from grader.course.course import Rubric
from grader.course.overrides import Decision, Decisions, in_force
from grader.intake.repair import editable_text
from grader.intake.submission import Submission
from grader.lms.people import Role
from grader.model.questions import WHOLE_ASSIGNMENT, Kind
from grader.model.results import Item, SubmissionResult
from grader.review import file_pages, markup
from grader.review.access import needs
from grader.review.assignment_review import AssignmentReview, ticked_comments
from grader.review.autosave import COMMENTS, item_draft, unsent_words
from grader.review.desks import Notice
from grader.review.queue import UNSETTLED
from grader.review.queue_pages import Shown, shown
from grader.review.site import author, chosen_result, draft_name, link, me, my_desk, render, site

pages = Blueprint("submission", __name__)

_REPORTS_PREPARED = 3
# "Next" reserves a student by noting a page of this name as open, until their real page loads.
_RESERVATION = "next"
_SECONDS_RESERVED = 10


@dataclass(frozen=True)
class ItemForm:
    item: Item
    rubric: Rubric
    decisions: Decisions
    """Every marker's current mark for it. There are several only if they were saved at once."""
    draft: list[object]
    unsent_words: str
    reusable: Mapping[str, Decision[Any]]
    """The comments that markers have added to the rubric, by name."""

    @property
    def own(self) -> Decision[Any] | None:
        return next((own for own in self.decisions if author(own) == me().id), None)

    @property
    def others(self) -> Decisions:
        return [other for other in self.decisions if author(other) != me().id]

    @property
    def fields(self) -> Mapping[str, Any]:
        """Return what the form starts with: this marker's own mark, or else another's."""
        decision = self.own or next(iter(self.decisions), None)
        return decision.written if decision else {}

    @property
    def ticked(self) -> list[str]:
        return ticked_comments(self.fields)


@pages.get("/submission")
@needs(Role.MARKER)
def show() -> str:
    questions = []
    for asked in site().asked_about(chosen_result()):
        # Items have forms of their own.
        if asked.question.kind is not Kind.ITEM and not asked.question.kind.is_optional:
            questions.append(shown(asked))

    # Other markers could save while those were worked out, so the rest is read only now.
    result, session = chosen_result(), site().session
    review = session.assignments.get(result.assignment or "")
    item = request.args.get("item", "")
    if all(own.name != item for own in result.items):
        item = _first_item(result, questions)
    page = secrets.token_hex(8)
    my_desk().close(_RESERVATION)
    my_desk().open(page, result.owner)

    current = review.current_decisions(result.id) if review else []
    override = review.override(result.id) if review else None
    return render(
        "submission.html",
        result=result,
        review=review,
        people=review.students_of(result.id) if review else [],
        page=page,
        others=site().open_with_others(me().id).get(result.owner, []),
        item=item,
        questions=questions,
        item_forms=_item_forms(result, review, current) if review else [],
        override=override,
        current=current,
        decisions=in_force(review.decisions(result.id)) if review else [],
        comments=[own for own in override.applied if own.key == "comments"] if override else [],
        unsent_comment=unsent_words(result, COMMENTS),
        history=site().journal.history(result.owner),
        attempts=session.record.attempts(result.assignment, result.id).get(result.id, []),
        **_file_to_show(result, review, item),
    )


@pages.get("/next")
@needs(Role.MARKER)
def following() -> Response:
    """Go to the next student who needs the same item marked. With no item, any question counts."""
    item = request.args.get("item", "")
    place = request.args.get("assignment", ""), request.args.get("id", "")
    if (left := site().session.results.get(place)) and item:
        _warn_of_drafts(left)
    if waiting := _still_to_mark(*place, item):
        # Two markers who press "Next" together must not be given the same student.
        my_desk().open(_RESERVATION, waiting[0].owner, _SECONDS_RESERVED)
        return redirect(link(".show", waiting[0], item=item or None), 303)
    text = f"No other student needs {item} marked" if item else "No other student needs a decision"
    if site().open_with_others(me().id):
        text += ", apart from any that another marker has open"
    my_desk().tell(Notice(f"{text}."))
    return redirect(url_for("queue.index"), 303)


def _warn_of_drafts(result: SubmissionResult) -> None:
    for item in result.items:
        if site().journal.draft(me().id, draft_name(*item_draft(result, item.name))):
            text = f"{item.name} for {result.title} is only a draft, and gives no mark yet."
            my_desk().tell(Notice(text, True, link(".show", result, item=item.name)))


def _still_to_mark(assignment: str, after: str, item: str) -> list[SubmissionResult]:
    """Return the students to take next, going round the class. The marker's section is first."""
    place, taken = (assignment, after), site().open_with_others(me().id)
    waiting = []
    for result in site().results:
        if item:
            is_waiting = result.assignment == assignment and any(
                own.kind is Kind.ITEM and own.subject == item for own in result.questions
            )
        else:
            is_waiting = result.status in UNSETTLED
        is_this_one = (result.assignment or "", result.id) == place
        if is_waiting and result.owner not in taken and not is_this_one:
            waiting.append(result)
    own = site().in_section(me().section)
    return sorted(waiting, key=lambda r: (r.owner not in own, (r.assignment or "", r.id) < place))


def _first_item(result: SubmissionResult, questions: Sequence[Shown]) -> str:
    """Return the item to start on, or "" if a question about the program comes first."""
    if not questions:
        return next((item.name for item in result.items if item.score is None), "")
    return next((own.part for own in questions[0].decisions if own.key == "items"), "")


def _item_forms(
    result: SubmissionResult, review: AssignmentReview, current: Decisions
) -> list[ItemForm]:
    added = [own for own in in_force(review.decisions(WHOLE_ASSIGNMENT)) if own.key == "rubric"]
    forms = []
    for item in result.items:
        if rubric := review.exercise.items.get(item.name):
            marks = [own for own in current if (own.key, own.part) == ("items", item.name)]
            reusable = {own.value.name: own for own in added if own.value.item == item.name}
            draft = item_draft(result, item.name)
            # A draft that is put back in the form has the words already.
            is_restored = site().journal.draft(me().id, draft_name(*draft))
            words = "" if is_restored else unsent_words(result, item.name)
            forms.append(ItemForm(item, rubric, marks, draft, words, reusable))
    return forms


def _file_to_show(
    result: SubmissionResult, review: AssignmentReview | None, item: str
) -> dict[str, Any]:
    """Return the values that the page's left side is made from."""
    kept = file_pages.marked_work(result)
    files = file_pages.files_of(kept)
    names = sorted(name for name in files if posixpath.basename(name) != ".keep" or files[name])
    submission = review.marked.submission(result.id) if review else None
    program = submission.program if submission else None
    name = request.args.get("file", "")
    if name and name not in files:
        abort(404)
    if name and item and file_pages.pdfs_among(names):
        my_desk().reads_a_pdf[item] = bool(file_pages.pdfs_among([name]))
    name = name or _report_for(item, names) or _main_file(names, submission)

    contents = files.get(name, b"")
    media_type = file_pages.media_type(name, contents)
    if media_type == file_pages.PDF and item:
        ahead = _still_to_mark(result.assignment or "", result.id, item)
        file_pages.prepare_pdfs(ahead[:_REPORTS_PREPARED])
    is_text = name in kept.handed_in and file_pages.is_text(name, contents)
    text = editable_text(name, contents) if is_text else ""
    return {
        "names": names,
        "name": name,
        "media_type": media_type or "",
        "source": markup.highlighted(name, text) if is_text else None,
        "is_cut": len(text) > markup.MAX_SHOWN_CHARACTERS,
        "can_repair": is_text and program,
        "can_be_main": is_text and submission and not program and _is_source(name, review),
    }


def _report_for(item: str, names: Sequence[str]) -> str:
    """Return the PDF to open for an item, or "" if the item is marked from the program."""
    pdfs = file_pages.pdfs_among(names)
    if not item or not pdfs:
        return ""
    named = [name for name in pdfs if item.lower() in name.lower()]
    is_for_a_pdf = my_desk().reads_a_pdf.get(item, bool(named) or "report" in item.lower())
    return (named or pdfs)[0] if is_for_a_pdf else ""


def _main_file(names: Sequence[str], submission: Submission | None) -> str:
    """Return the file that the program was made from, which may have had another name."""
    if submission and (program := submission.program):
        name = file_pages.handed_in_as(program.path_of(program.main), submission)
        if name in names:
            return name
    return names[0] if names else ""


def _is_source(name: str, review: AssignmentReview | None) -> bool:
    languages = review.course.accepted_languages.values() if review else ()
    return any(name.lower().endswith(language.extensions) for language in languages)
