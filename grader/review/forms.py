"""Turns each form that the marker sends with a button into decisions in their file."""

import secrets

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from grader.course.overrides import in_force
from grader.intake.repair import edits_giving, repair_decision
from grader.lms.people import Role
from grader.model.questions import WHOLE_ASSIGNMENT, Option, Proposal
from grader.model.results import SubmissionResult
from grader.review import deciding
from grader.review.access import needs
from grader.review.assignment_review import AssignmentReview
from grader.review.deciding import (
    decide_and_tell,
    decided_already,
    entry_with,
    entry_without,
    result_as_shown,
    seen_on_the_page,
    tell_of_a_clash,
)
from grader.review.decisions_file import DecisionsFile, Entry, without_decision
from grader.review.desks import Notice
from grader.review.queue import Asked, Group, stamp_of
from grader.review.site import (
    author,
    chosen_result,
    chosen_review,
    is_coordinator,
    link,
    me,
    my_desk,
    my_file,
    name_of,
    review_of,
    site,
    typed,
    typed_number,
)
from grader.util.errors import SetupError

forms = Blueprint("decide", __name__)

_HAS_CHANGED = "That question has changed since the page was shown. Open it again."


@forms.post("/question/<key>")
@needs(Role.MARKER)
def answer(key: str) -> Response:
    """Answer a question, for one student or for all in its group.

    The button's value has three parts, with tabs between them: the option's name, the student's id
    (empty for the whole group), and a hash of the question as the page showed it.
    """
    name, id, stamp = [*request.form.get("answer", "").split("\t"), "", ""][:3]
    group = _group(key)
    members = [asked for asked in group.members if id in ("", asked.id)] if group else []
    if not group or not members:
        raise SetupError(_clash_over_an_item(id) or "That question has already been answered.")
    if not id and request.form.get("size", type=int) != len(members):
        raise SetupError(_HAS_CHANGED)
    if stamp not in ("", stamp_of(members[0]) if id else group.stamp):
        raise SetupError(_HAS_CHANGED)

    review = site().session.assignments.get(group.first.assignment or "") or abort(404)
    answerers = members
    if group.is_for_the_assignment:
        answerers = [members[0]._replace(result=None)]
    entries, refusals, label, file = {}, [], "", my_file(review)
    for asked in answerers:
        try:
            option = next((own for own in asked.question.options if own.name == name), None)
            if not option:
                raise SetupError(_HAS_CHANGED)
            entry, label = answered(asked, option, typed("words"), review, file), option.label
            plan = review.plan(file, {asked.id: entry})
            if not is_coordinator():
                deciding.require_a_markers_rights(review, plan)
            entries[asked.id] = entry
        except SetupError as refusal:
            refusals.append(str(refusal))
    if not entries:
        raise SetupError(refusals[0])
    for text in refusals:
        my_desk().tell(Notice(text, is_a_warning=True))
    decide_and_tell(review, entries, "The choice" if name.startswith("take-") else label)
    if request.args.get("stay") and members[0].result:
        return _back_to(members[0].result)
    return redirect(url_for("queue.question", key=key, first=request.args.get("first")), 303)


def answered(
    asked: Asked, option: Option, words: str, review: AssignmentReview, file: DecisionsFile
) -> Entry:
    """Return the marker's entry for a student once they have chosen an option and typed `words`."""
    decisions = []
    for key, part, given in option.decisions:
        fields = dict(given)
        if asked.id == WHOLE_ASSIGNMENT:
            fields["replaces"] = _earlier_answers(asked.question.code, review)
        if key == "replies" or (key == "comments" and not fields):
            if not words:
                raise SetupError(f"Type the {'reply' if key == 'replies' else 'comment'} first.")
            fields["text"] = words
        elif option.reason:
            fields["reason"] = words or option.reason
        elif words and key not in ("comments", "recipe"):
            fields["reason"] = f"{fields.get('reason', '')} {words}".strip()
        decisions.append(Proposal(key, part, fields))
    return review.entry_with(file, asked.id, asked.about, decisions)


def _earlier_answers(code: str, review: AssignmentReview) -> list[str]:
    """Return the ids of any answers to an assignment's question that have left it open."""
    decisions = review.decisions(WHOLE_ASSIGNMENT)
    return [own.id for own in decisions if own.written.get("question") == code]


def _group(key: str) -> Group | None:
    if request.args.get("stay"):
        # A submission's own page can ask about one that is outside the marker's share.
        groups = [Group([asked]) for asked in site().asked_about(chosen_result())]
    else:
        groups = site().queue(me().section)
    return next((group for group in groups if group.first.key == key), None)


def _clash_over_an_item(id: str) -> str:
    """Tell both markers if another has just marked the item that this one answered in the queue."""
    result = site().session.results.get((typed("assignment"), id))
    if not result or not typed("item"):
        return ""
    decided = decided_already(result, "items", typed("item"))
    rivals = [decision for decision in decided if author(decision) != me().id]
    return tell_of_a_clash(result, rivals, "Only the one that was saved first counts.")


@forms.post("/undo")
@needs(Role.MARKER)
def undo() -> Response:
    if not my_desk().steps:
        text = "There is nothing to undo. You can remove a decision on its submission's page."
        my_desk().tell(Notice(text))
        return redirect(url_for("queue.index"), 303)
    step = deciding.undo()
    my_desk().tell(Notice(f"Undone: {step.label}."))
    result = site().session.results.get((step.assignment, next(iter(step.earlier))))
    if len(step.earlier) > 1 or not result:
        return redirect(url_for("queue.index"), 303)
    return _back_to(result)


@forms.post("/decide/reusable")
@needs(Role.MARKER)
def reusable() -> Response:
    """Add a comment to an item's rubric for every marker, or reword or delete such a comment."""
    result, item, name = chosen_result(), request.args.get("item", ""), typed("name")
    review = review_of(result)
    rubric = review.exercise.items.get(item) or abort(404)
    earlier = []
    for decision in in_force(review.decisions(WHOLE_ASSIGNMENT)):
        if decision.key == "rubric" and (decision.value.item, decision.value.name) == (item, name):
            earlier.append(decision.id)
    if set(earlier) != seen_on_the_page():
        raise SetupError("That comment has changed since the page was shown. Open it again.")

    points = typed_number("points") or "0"
    if typed("sign") == "-" and points != "0" and not points.startswith(("-", "+")):
        points = f"-{points}"
    if not earlier:
        # A page may still show a deleted comment, so its name must never go to another.
        name = f"{len(rubric.comments) + 1}-{secrets.token_hex(3)}"
    fields = {"item": item, "name": name, "text": typed("text"), "points": points}
    new = Proposal("rubric", "", {**fields, "replaces": earlier})
    if typed("delete"):
        entry = entry_without(review, WHOLE_ASSIGNMENT, "", earlier)
    elif fields["text"]:
        entry = review.entry_with(my_file(review), WHOLE_ASSIGNMENT, "", [new])
    else:
        raise SetupError("Type the comment first.")
    what = "Deleting a reusable comment" if typed("delete") else "A reusable comment"
    decide_and_tell(review, {WHOLE_ASSIGNMENT: entry}, what)
    return _back_to(result)


@forms.post("/decide/repair")
@needs(Role.MARKER)
def repair() -> Response:
    result, file = result_as_shown(), request.args.get("file", "")
    review = review_of(result)
    submission, override = review.marked.submission(result.id), review.override(result.id)
    if not submission or file not in submission.handed_in:
        abort(404)
    earlier = deciding.decided_ids(result, "repair", "")
    if not seen_on_the_page().issuperset(earlier):
        raise SetupError("The program has been repaired since the page was shown. Open it again.")

    texts = {file: request.form.get("text", "").replace("\r\n", "\n")}
    if edits := edits_giving(texts, submission, override.repair):
        replaces, deduction = override.set_aside_by_a_repair, typed_number("deduction")
        new = repair_decision(edits, override.repair, replaces, typed("reason"), deduction)
        return _save_entry(result, entry_with(result, new), "A repair")
    if not earlier:
        raise SetupError("You have not changed the file, so there is no repair to save.")
    return _save_entry(result, _entry_without(result, earlier[0]), "Removing the repair")


@forms.post("/decide/main")
@needs(Role.MARKER)
def main() -> Response:
    file = request.args.get("file", "")
    return _save_decision(Proposal("recipe", "", {"main": file}), f"Marking {file}")


@forms.post("/decide/score")
@needs(Role.MARKER)
def score() -> Response:
    """Set the score of the case that the address names, or else of the whole submission."""
    fields = {"score": typed_number("score"), "reason": typed("reason")}
    if case := request.args.get("case"):
        return _save_decision(Proposal("cases", case, fields), f"The score of {case}")
    return _save_decision(Proposal("mark", "", fields), "The whole mark")


@forms.post("/decide/withdraw")
@needs(Role.COORDINATOR)
def withdraw() -> Response:
    result, attempt = chosen_result(), request.form.get("attempt", "")
    review = review_of(result)
    kept = site().session.record.attempts(review.name, result.id)[result.id]
    if not attempt or not any(own.details.attempt == attempt for own in kept):
        abort(404)
    decision = Proposal("withdraw", "", {"reason": typed("reason")})
    entry = review.entry_with(my_file(review), result.id, attempt, [decision])
    return _save_entry(result, entry, f"Withdrawing attempt {attempt}")


@forms.post("/decide/remove")
@needs(Role.MARKER)
def remove() -> Response:
    result = chosen_result()
    entry = _entry_without(result, request.args.get("decision", ""))
    return _save_entry(result, entry, "Removing a decision")


@forms.post("/decide/restore")
@needs(Role.COORDINATOR)
def restore() -> Response:
    """Take back the withdrawals of a student who has no attempt left."""
    review, id = chosen_review(), request.args.get("id", "")
    ids = [own.id for own in in_force(review.decisions(id)) if own.key == "withdraw"]
    if not ids:
        raise SetupError("None of that student's work is withdrawn.")
    decide_and_tell(review, {id: entry_without(review, id, "", ids)}, "Restoring the work")
    return redirect(url_for("class.table", assignment=review.name), 303)


def _entry_without(result: SubmissionResult, id: str) -> Entry:
    """Return the marker's entry once one decision no longer counts."""
    review = review_of(result)
    decision = next((own for own in in_force(review.decisions(result.id)) if own.id == id), None)
    if not decision:
        raise SetupError("That decision has been changed or removed meanwhile.")
    file = my_file(review)
    if decision.is_a_removal:
        # Deleting it is what brings back the decisions that it set aside.
        entry = file.entry(review.name, result.id)
        if (without := without_decision(entry, id)) == entry:
            raise SetupError(f"Only {name_of(author(decision))} can restore that.")
        return without
    return entry_without(review, result.id, result.attempt, [id])


def _save_decision(new: Proposal, what: str) -> Response:
    result = result_as_shown()
    new, rivals = deciding.in_place_of_those_seen(result, new, seen_on_the_page())
    response = _save_entry(result, entry_with(result, new), what)
    if warning := tell_of_a_clash(result, rivals):
        my_desk().tell(Notice(warning, is_a_warning=True))
    return response


def _save_entry(result: SubmissionResult, entry: Entry, what: str) -> Response:
    decide_and_tell(review_of(result), {result.id: entry}, what)
    return _back_to(result)


def _back_to(result: SubmissionResult) -> Response:
    """Go to a submission's page, at the file and the item that the marker was on."""
    if result.owner not in site().session.results:
        return redirect(url_for("queue.index"), 303)
    place = {name: request.args.get(name) or None for name in ("file", "item")}
    return redirect(link("submission.show", result, **place), 303)
