"""Answers the pages' scripts, which save every tick and every word, and say which work is open.

An item's mark and a comment are saved as decisions straight away. Any other form, and an item that
is not complete, is kept as a draft until the marker finishes it.
"""

from collections.abc import Collection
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
    entry_with,
    in_place_of_those_seen,
    removal_of,
    result_as_shown,
    seen_on_the_page,
    tell_of_a_clash,
    wait_for_marks,
)
from grader.review.decisions_file import Entry, without_decision
from grader.review.desks import LastSave, Notice
from grader.review.site import (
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


@forms.post("/decide/item")
@needs(Role.MARKER)
def item() -> Response:
    result, name = result_as_shown(), request.args.get("item", "")
    review = review_of(result)
    rubric = review.exercise.items.get(name) or abort(404)
    if _is_overtaken():
        return jsonify(is_overtaken=True)
    mark = Proposal("items", name, _typed_mark())
    mark, rivals = in_place_of_those_seen(result, mark, _seen())
    entry = entry_with(result, mark)
    draft = draft_name(*item_draft(result, name))

    if problem := _problem_with(mark, rubric, result, entry):
        if not wants_json():
            raise SetupError(problem)
        # The form no longer says what was saved, so that must not go out as the mark.
        entry, rivals = _without_own_mark(result, name), []
    warning = tell_of_a_clash(result, rivals)
    if not wants_json():
        return _save_and_show(result, entry, name, warning)
    _save(result, entry, name)
    site().journal.drop_draft(me().id, draft)

    decided = decided_already(result, "items", name)
    own = {decision.id for decision in decided if decision.file == my_file(review).path}
    is_blank = mark.fields.keys() == {"replaces"}
    if problem and not is_blank:
        fields = request.form.to_dict(flat=False)
        site().journal.save_draft(me().id, draft_name(*item_draft(result, name)), fields)
    if problem and decided:
        problem += " Until then, the mark that was saved last still counts."
    elif problem:
        problem = "Not marked." if is_blank else f"Kept as a draft. {problem}"
    return _answer(
        result, own | seen_on_the_page() & {d.id for d in decided}, own, problem, warning
    )


def item_draft(result: SubmissionResult, name: str) -> list[object]:
    """Return what names an item's draft. It is not offered once the item's decisions change."""
    decided = sorted(decision.id for decision in decided_already(result, "items", name))
    return ["item", result.owner, result.attempt, name, decided]


@forms.post("/decide/comment")
@needs(Role.MARKER)
def comment() -> Response:
    """Add, reword, move or delete a comment. The form's `seen` is the comment as it stood."""
    result, text = result_as_shown(), typed("text")
    review = review_of(result)
    if _is_overtaken():
        return jsonify(is_overtaken=True)
    last = my_desk().last_saves.get(typed("form"))
    seen = set(last.decisions) if last else seen_on_the_page()
    comments = {own.id for own in in_force(review.decisions(result.id)) if own.key == "comments"}
    warning = ""
    if text and not seen <= comments:
        warning = "That comment was changed elsewhere meanwhile, so yours is kept as a new one."
    if not text and not wants_json() and not seen:
        raise SetupError("Type the comment first.")

    fields = {**_typed_place(), "text": text, "replaces": sorted(seen & comments)}
    new = Proposal("comments", "", fields) if text else removal_of(seen & comments)
    entry = entry_with(result, new)
    if not wants_json():
        return _save_and_show(result, entry, "A comment", warning)
    added = _save(result, entry, "A comment")
    own = {id for id, key in added.items() if key == "comments"}
    if text and not own:
        # Nothing has changed, or the very same comment was there already.
        own = seen & {decision.id for decision in in_force(review.decisions(result.id))}
    return _answer(result, own, own, "", warning)


@background.post("/draft")
@needs(Role.MARKER)
def draft() -> Response:
    site().journal.save_draft(me().id, typed("draft"), request.form.to_dict(flat=False))
    return jsonify({})


@background.post("/presence")
@needs(Role.MARKER)
def presence() -> Response:
    """Note that a page is still open or has closed, and return what its marker should know."""
    page, owner = (
        typed("page"),
        (request.args.get("assignment") or None, request.args.get("id", "")),
    )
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


def _without_own_mark(result: SubmissionResult, name: str) -> Entry:
    """Return the marker's entry without an item's mark, unless another's would then come back."""
    review = review_of(result)
    entry = my_file(review).entry(review.name, result.id)
    for decision in decided_already(result, "items", name):
        if not decision.replaces:
            entry = without_decision(entry, decision.id)
    return entry


def _is_overtaken() -> bool:
    """Return True if a later save from the same form has arrived before this one."""
    last = my_desk().last_saves.get(typed("form"))
    return bool(last and last.number > request.form.get("number", 0, int))


def _seen() -> set[str]:
    """Return the decisions that the form knows of. Its last save's answer may not have arrived."""
    last = my_desk().last_saves.get(typed("form"))
    return seen_on_the_page().union(last.decisions if last else ())


def _save(result: SubmissionResult, entry: Entry, what: str) -> dict[str, str]:
    """Save an entry if it is new, and return the key of each decision that it adds, by its id."""
    review = review_of(result)
    if entry == my_file(review).entry(review.name, result.id):
        return {}
    plan = decide(review, {result.id: entry}, what, form=typed("form"))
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
    """Tell the script what its form now stands for, and what the marks have become."""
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
