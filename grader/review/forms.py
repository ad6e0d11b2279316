"""Turns each form that the marker sends into decisions in their file."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from grader.intake.repair import edits_giving, repair_decision
from grader.intake.submission import Submission
from grader.model.questions import WHOLE_ASSIGNMENT, Option, Proposal
from grader.model.results import SubmissionResult
from grader.review.decisions_file import Entry, with_decisions, without_decision
from grader.review.queue import Asked, Group, stamp_of
from grader.review.session import AssignmentReview
from grader.review.site import chosen_result, link, review_of, site, typed
from grader.util.errors import SetupError

forms = Blueprint("decide", __name__)

_HAS_CHANGED = "That question has changed since the page was shown. Open it again."


@forms.post("/question/<key>")
def answer(key: str) -> Response:
    """Answer a question, for one student or for all in its group.

    The button's value is the option, the id or else nothing, and a stamp of what the page showed.
    """
    name, id, stamp = [*request.form.get("answer", "").split("\t"), "", ""][:3]
    if not (group := _group(key)):
        raise SetupError("That question has been settled meanwhile.")
    members = [asked for asked in group.members if id in ("", asked.id)]
    if not members or (not id and request.form.get("size", type=int) != len(members)):
        raise SetupError(_HAS_CHANGED)
    if stamp not in ("", stamp_of(members[0]) if id else group.stamp):
        raise SetupError(_HAS_CHANGED)

    review = site().session.assignments.get(group.first.assignment or "") or abort(404)
    answerers = members
    if group.is_for_the_assignment:
        answerers = [members[0]._replace(result=None)]
    entries, refusals, label = {}, [], ""
    for asked in answerers:
        try:
            option = next((own for own in asked.question.options if own.name == name), None)
            if not option:
                raise SetupError(_HAS_CHANGED)
            entry, label = answered(asked, option, typed("words"), review), option.label
            review.with_entries({asked.id: entry})
            entries[asked.id] = entry
        except SetupError as refusal:
            refusals.append(str(refusal))
    if not entries:
        raise SetupError(refusals[0])
    site().notices += refusals
    site().decide(review.name, entries, label)
    if request.args.get("stay") and members[0].result:
        return redirect(link("submission.show", members[0].result), 303)
    return redirect(url_for("queue.question", key=key, first=request.args.get("first")), 303)


def answered(asked: Asked, option: Option, words: str, review: AssignmentReview) -> Entry:
    """Return the marker's entry for a student once they have chosen an option and typed `words`."""
    decisions = []
    for key, part, given in option.decisions:
        fields = dict(given)
        if asked.id == WHOLE_ASSIGNMENT:
            fields["replaces"] = _earlier_answers(asked.question.code, review)
        if key == "comments" and not fields:
            if not words:
                raise SetupError("Type the comment first.")
            fields["text"] = words
        elif option.reason:
            fields["reason"] = words or option.reason
        elif words and key not in ("comments", "recipe"):
            fields["reason"] = f"{fields.get('reason', '')} {words}".strip()
        decisions.append(Proposal(key, part, fields))
    return _with(review, asked.id, asked.about, decisions)


def _earlier_answers(code: str, review: AssignmentReview) -> list[str]:
    """Return the ids of any answers to an assignment's question that have left it open."""
    decisions = review.course.overrides.get((review.name, WHOLE_ASSIGNMENT), ())
    return [own.id for own in decisions if own.written.get("question") == code]


@forms.post("/undo")
def undo() -> Response:
    session = site().session
    if not session.steps:
        site().notices.append(
            "There is nothing to undo. A submission's page can remove a decision."
        )
        return redirect(url_for("queue.index"), 303)
    step = session.undo()
    site().notices.append(f"Undone: {step.label}.")
    result = session.results.get((step.assignment, next(iter(step.earlier))))
    if len(step.earlier) > 1 or not result:
        return redirect(url_for("queue.index"), 303)
    return redirect(link("submission.show", result), 303)


@forms.post("/decide/item")
def item() -> Response:
    name = request.args.get("item", "")
    kind, _, value = request.form.get("choice", "").partition("\t")
    mark: dict[str, Any] = {}
    if kind in ("level", "score"):
        mark[kind] = value
    elif score := _number("score"):
        mark["score"] = score
    elif level := typed("level"):
        mark["level"] = level
    if comments := request.form.getlist("comment"):
        mark["comments"] = comments
    if not mark:
        raise SetupError(f"Choose a level or a comment for {name}, or type its score.")
    if reason := typed("reason"):
        mark["reason"] = reason
    return _save_decision(Proposal("items", name, mark), name)


@forms.post("/decide/comment")
def comment() -> Response:
    if not (text := typed("text")):
        raise SetupError("Type the comment first.")
    line = request.args.get("line", 0, int)
    place = {"file": request.args.get("file", ""), "line": str(line)} if line else {}
    decision = Proposal("comments", "", place | {"text": text})
    return _save_decision(decision, "A comment", f"line-{line}" if line else None)


@forms.post("/decide/repair")
def repair() -> Response:
    result, file = _result_as_shown(), request.args.get("file", "")
    review = review_of(result)
    if file not in _submission(result.id, review).handed_in:
        abort(404)
    texts = {file: request.form.get("text", "").replace("\r\n", "\n")}
    entry = _with_repair(
        review, result.id, result.attempt, texts, typed("reason"), _number("deduction")
    )
    return _save_entry(result, entry, "A repair")


@forms.post("/decide/main")
def main() -> Response:
    file = request.args.get("file", "")
    return _save_decision(Proposal("recipe", "", {"main": file}), f"Marking {file}")


@forms.post("/decide/score")
def score() -> Response:
    """Set the score of the case that the address names, or else of the whole submission."""
    fields = {"score": _number("score"), "reason": typed("reason")}
    if case := request.args.get("case"):
        return _save_decision(Proposal("cases", case, fields), f"The score of {case}")
    return _save_decision(Proposal("mark", "", fields), "The whole mark")


@forms.post("/decide/withdraw")
def withdraw() -> Response:
    result, attempt = chosen_result(), request.form.get("attempt", "")
    review = review_of(result)
    kept = site().session.record.attempts(review.name, result.id)[result.id]
    if not attempt or not any(own.details.attempt == attempt for own in kept):
        abort(404)
    decision = Proposal("withdraw", "", {"reason": typed("reason")})
    entry = _with(review, result.id, attempt, [decision])
    return _save_entry(result, entry, f"Withdrawing attempt {attempt}")


@forms.post("/decide/remove")
def remove() -> Response:
    result = chosen_result()
    entry = review_of(result).entry(result.id)
    without = without_decision(entry, request.args.get("decision", ""))
    if without == entry:
        raise SetupError("That decision is no longer in your file.")
    return _save_entry(result, without, "Removing a decision")


def _group(key: str) -> Group | None:
    groups = site().queue()
    if request.args.get("stay"):
        # A submission's own page can ask about one that is outside the marker's share.
        groups = [Group([asked]) for asked in site().asked_about(chosen_result())]
    return next((group for group in groups if group.first.key == key), None)


def _result_as_shown() -> SubmissionResult:
    """Return the chosen result. Refuse a form that was filled in for another attempt."""
    result = chosen_result()
    if request.args.get("about", result.attempt) != result.attempt:
        raise SetupError(
            f"Another attempt of {result.title} counts now than when the page was shown. "
            "Open the submission again."
        )
    return result


def _submission(id: str, review: AssignmentReview) -> Submission:
    return review.marked.submission(id) or abort(404)


def _with(review: AssignmentReview, id: str, about: str, decisions: Sequence[Proposal]) -> Entry:
    return with_decisions(review.entry(id), decisions, about, review.others_decisions(id))


def _with_repair(
    review: AssignmentReview,
    id: str,
    about: str,
    texts: dict[str, str],
    reason: str,
    deduction: str = "",
) -> Entry:
    """Return the marker's entry with a repair that gives some files these texts."""
    override = review.override(id)
    edits = edits_giving(texts, _submission(id, review), override.repair)
    earlier = [decision for decision in override.applied if decision.key == "repair"]
    if edits:
        replaces = override.set_aside_by_a_repair
        repair = repair_decision(edits, override.repair, replaces, reason, deduction)
        return _with(review, id, about, [repair])
    if not earlier or not review.is_own(id, earlier[0]):
        raise SetupError("Nothing was changed.")
    return without_decision(review.entry(id), earlier[0].id)


def _number(name: str) -> str:
    return typed(name).replace(",", ".")


def _save_decision(decision: Proposal, what: str, anchor: str | None = None) -> Response:
    result = _result_as_shown()
    review = review_of(result)
    for rivals in review.override(result.id).disagreements:
        if (rivals[0].key, rivals[0].part) == (decision.key, decision.part):
            # The page shows that the markers disagree, so this is the decision that settles it.
            fields = {**decision.fields, "replaces": [rival.id for rival in rivals]}
            decision = decision._replace(fields=fields)
    entry = _with(review, result.id, result.attempt, [decision])
    return _save_entry(result, entry, what, anchor)


def _save_entry(
    result: SubmissionResult, entry: Entry, what: str, anchor: str | None = None
) -> Response:
    site().decide(review_of(result).name, {result.id: entry}, what)
    if result.owner not in site().session.results:
        return redirect(url_for("queue.index"), 303)
    file = request.args.get("file") or None
    return redirect(link("submission.show", result, file=file, _anchor=anchor), 303)
