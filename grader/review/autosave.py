"""Answers the pages' scripts, which save every tick and every word, and say which work is open.

An item's mark and a comment are saved as decisions straight away. Any other form, and an item that
is not complete, is kept as a draft until the marker finishes it.
"""

import contextlib
from collections.abc import Collection, Iterator
from typing import Any

from flask import Blueprint, abort, jsonify, redirect, request
from werkzeug import Response

from grader.course.course import Rubric
from grader.course.overrides import in_force
from grader.lms.people import Role
from grader.model.questions import Proposal
from grader.model.results import SubmissionResult, points_text
from grader.review.access import needs
from grader.review.deciding import (
    decide,
    decide_and_tell,
    decided_already,
    decided_ids,
    entry_with,
    entry_without,
    in_place_of_those_seen,
    result_as_shown,
    seen_on_the_page,
    tell_of_a_clash,
    wait_for_marks,
)
from grader.review.decisions_file import Entry, without_decision
from grader.review.desks import LastSave, Notice
from grader.review.site import (
    chosen_result,
    draft_name,
    link,
    me,
    my_desk,
    my_file,
    name_of,
    render_part,
    review_of,
    site,
    typed,
    typed_number,
    wants_json,
)
from grader.util.errors import SetupError

forms = Blueprint("autosave", __name__)
background = Blueprint("background", __name__)

COMMENTS = ""
"""Give this in place of an item's name to mean the comments on the whole submission."""


@forms.post("/decide/item")
@needs(Role.MARKER)
def item() -> Response:
    name = request.args.get("item", "")
    if _is_overtaken():
        return jsonify(is_overtaken=True)
    with _keeping_the_words(name, "reason"):
        return _save_item(result_as_shown(), name)


def _save_item(result: SubmissionResult, name: str) -> Response:
    review = review_of(result)
    rubric = review.exercise.items.get(name) or abort(404)
    fields = _typed_mark()
    if any(comment not in rubric.comments for comment in fields.get("comments", ())):
        raise SetupError("That comment has been deleted since the page was shown. Reload it.")
    mark, rivals = in_place_of_those_seen(result, Proposal("items", name, fields), _seen())
    entry = entry_with(result, mark)
    draft = draft_name(*item_draft(result, name))

    if problem := _problem_with(mark, rubric, result, entry):
        if not wants_json():
            raise SetupError(problem)
        # The form no longer shows the mark that was saved, so that mark must stop counting.
        entry, rivals = _without_the_mark(result, mark), []
    warning = tell_of_a_clash(result, rivals)
    if not wants_json():
        return _save_and_show(result, entry, name, warning)
    _save(result, entry, name, is_blank=not fields)
    site().journal.drop_draft(me().id, draft)

    if problem and fields:
        typed_so_far = request.form.to_dict(flat=False)
        # The save may have changed the item's decisions, and with them the draft's name.
        site().journal.save_draft(me().id, draft_name(*item_draft(result, name)), typed_so_far)
        _keep_words(name, "reason")
        problem = f"Kept as a draft. {problem}"
    else:
        _forget_words(name)
        problem = "Not marked." if problem else ""
    decided = decided_already(result, "items", name)
    own = {decision.id for decision in decided if decision.file == my_file(review).path}
    still_there = seen_on_the_page() & {decision.id for decision in decided}
    return _answer(result, own | still_there, own, problem, warning)


def item_draft(result: SubmissionResult, name: str) -> list[object]:
    """Return the key of an item's draft. A new decision changes it, which hides the draft."""
    decided = sorted(decided_ids(result, "items", name))
    return ["item", result.owner, result.attempt, name, decided]


@forms.post("/decide/comment")
@needs(Role.MARKER)
def comment() -> Response:
    """Add, reword, move or delete a comment. The form's `seen` is the comment as it stood."""
    if _is_overtaken():
        return jsonify(is_overtaken=True)
    with _keeping_the_words(COMMENTS, "text"):
        return _save_comment(result_as_shown(), typed("text"))


def _save_comment(result: SubmissionResult, text: str) -> Response:
    review = review_of(result)
    last = my_desk().last_saves.get(typed("form"))
    seen = set(last.decisions) if last else seen_on_the_page()
    comments = {own.id for own in in_force(review.decisions(result.id)) if own.key == "comments"}
    warning = ""
    if text and not seen <= comments:
        warning = "That comment was changed elsewhere meanwhile, so yours is kept as a new one."
    if not text and not wants_json() and not seen:
        raise SetupError("Type the comment first.")

    fields = {**_typed_place(), "text": text, "replaces": sorted(seen & comments)}
    if text:
        entry = entry_with(result, Proposal("comments", "", fields))
    else:
        entry = entry_without(review, result.id, result.attempt, seen & comments)
    if not wants_json():
        return _save_and_show(result, entry, "A comment", warning)
    added = _save(result, entry, "A comment", is_blank=not text)
    _forget_words(COMMENTS)
    own = {id for id, key in added.items() if key == "comments"}
    if text and not own:
        # Nothing has changed, or the very same comment was there already.
        own = seen & {decision.id for decision in in_force(review.decisions(result.id))}
    return _answer(result, own, own, "", warning)


def unsent_words(result: SubmissionResult, subject: str) -> str:
    """Return what the marker typed for an item, or for `COMMENTS`, that did not become a decision.

    The page shows them, since a refusal or another marker's decision must not cost any typing.
    """
    kept = site().journal.draft(me().id, draft_name("words", result.owner, subject))
    return kept["words"][0] if kept else ""


@contextlib.contextmanager
def _keeping_the_words(subject: str, field: str) -> Iterator[None]:
    """Keep what was typed in a field if the save in the `with` block is refused."""
    try:
        yield
    except SetupError:
        _keep_words(subject, field)
        raise


def _keep_words(subject: str, field: str) -> None:
    if words := request.form.get(field, "").strip():
        name = draft_name("words", chosen_result().owner, subject)
        site().journal.save_draft(me().id, name, {"words": [words], "form": [typed("form")]})


def _forget_words(subject: str) -> None:
    """Drop unsent words after a save from the form that they were typed in, or that showed them."""
    name = draft_name("words", chosen_result().owner, subject)
    kept = site().journal.draft(me().id, name)
    if kept and (kept["form"] == [typed("form")] or typed("has_seen_unsent")):
        site().journal.drop_draft(me().id, name)


@background.post("/draft")
@needs(Role.MARKER)
def draft() -> Response:
    site().journal.save_draft(me().id, typed("draft"), request.form.to_dict(flat=False))
    return jsonify({})


@background.post("/presence")
@needs(Role.MARKER)
def presence() -> Response:
    """Note that a page is still open or has closed, and return what its marker should know."""
    page = typed("page")
    owner = request.args.get("assignment") or None, request.args.get("id", "")
    if typed("has_closed"):
        my_desk().close(page)
        return jsonify({})
    others = []
    if owner in site().session.results:
        my_desk().open(page, owner)
        others = site().open_with_others(me().id).get(owner, [])
    notices = render_part("notices.html", notices=my_desk().take_notices())
    return jsonify(notices=notices, others=", ".join(map(name_of, others)))


def _typed_mark() -> dict[str, Any]:
    mark: dict[str, Any] = {}
    kind, _, value = typed("choice").partition("\t")
    if kind in ("level", "score"):
        mark[kind] = value
    elif score := typed_number("score"):
        mark["score"] = score
    if comments := request.form.getlist("comment"):
        mark["comments"] = comments
    if reason := typed("reason"):
        mark["reason"] = reason
    return mark


def _typed_place() -> dict[str, str]:
    """Return the line or the spot that a comment is on, or nothing for the whole work."""
    for fields in (("line",), ("page", "x", "y")):
        if typed(fields[0]) not in ("", "0"):
            return {name: typed(name) for name in ("file", *fields)}
    return {}


def _problem_with(mark: Proposal, rubric: Rubric, result: SubmissionResult, entry: Entry) -> str:
    """Return why an item's form is not yet a mark, or "" if it is one."""
    has_a_base = "level" in mark.fields or "score" in mark.fields
    if rubric.levels and not has_a_base:
        # A first tick would otherwise give nearly full marks, before the marker has finished.
        return "Choose a level, or type a score."
    if not has_a_base and "comments" not in mark.fields:
        return "Type a score, or tick something."
    review = review_of(result)
    try:
        review.plan(my_file(review), {result.id: entry})
    except SetupError as problem:
        return str(problem)
    return ""


def _without_the_mark(result: SubmissionResult, mark: Proposal) -> Entry:
    """Return the marker's entry once the marks that `mark` would have replaced no longer count."""
    review, ids = review_of(result), list(mark.fields["replaces"])
    file = my_file(review)
    for decision in decided_already(result, "items", mark.part):
        if decision.file == file.path and not decision.written_under:
            if not ids and not decision.replaces:
                # Deleting it by its id would also set aside another marker's equal decision.
                return without_decision(file.entry(review.name, result.id), decision.id)
            ids.append(decision.id)
    return entry_without(review, result.id, result.attempt, ids)


def _is_overtaken() -> bool:
    """Return True if a later save from the same form has arrived before this one."""
    last = my_desk().last_saves.get(typed("form"))
    return bool(last and last.number > request.form.get("number", 0, int))


def _seen() -> set[str]:
    """Return the ids of the decisions that the form showed, and of those that it last saved."""
    last = my_desk().last_saves.get(typed("form"))
    return seen_on_the_page().union(last.decisions if last else ())


def _save(result: SubmissionResult, entry: Entry, what: str, *, is_blank: bool) -> dict[str, str]:
    """Save an entry if it is new, and return the key of each decision that it adds, by its id."""
    review = review_of(result)
    if entry == my_file(review).entry(review.name, result.id):
        return {}
    # Emptying a form is a step of its own, so that Undo and the history still have what it said.
    form = "" if is_blank else typed("form")
    edit = form and f"{form} {typed('edit')}"
    plan = decide(review, {result.id: entry}, what, form=form, edit=edit)
    wait_for_marks(review, plan)
    return {decision.id: decision.key for decision in plan.changes[result.id].added}


def _save_and_show(result: SubmissionResult, entry: Entry, what: str, warning: str) -> Response:
    """Answer a form that was sent without the script."""
    decide_and_tell(review_of(result), {result.id: entry}, what)
    if warning:
        my_desk().tell(Notice(warning, is_a_warning=True))
    return redirect(link("submission.show", result, item=request.args.get("item")), 303)


def _answer(
    result: SubmissionResult, seen: Collection[str], own: set[str], problem: str, warning: str
) -> Response:
    """Tell the script which decisions its form now shows, and what the marks have become."""
    if form := typed("form"):
        my_desk().note_save(form, LastSave(request.form.get("number", 0, int), frozenset(own)))
    result = site().session.results.get(result.owner, result)
    return jsonify(
        seen=" ".join(seen),
        problem=problem,
        warning=warning,
        items={item.name: [points_text(item), item.score is not None] for item in result.items},
        total=render_part("total.html", result=result),
    )
