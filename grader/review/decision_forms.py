"""The forms on a submission's page. Each makes one change to the marker's entry for it."""

import copy

from flask import Blueprint, abort, redirect, request
from werkzeug import Response

from grader.model.results import SubmissionResult
from grader.review.decisions_file import Entry
from grader.review.repairs import with_repair
from grader.review.site import chosen_result, link, review_of, site, typed
from grader.util.errors import SetupError

forms = Blueprint("decide", __name__, url_prefix="/decide")


@forms.post("/item")
def item() -> Response:
    result, entry = _opened()
    name = request.args.get("item", "")
    kind, _, value = request.form.get("choice", "").partition("\t")
    comments = request.form.getlist("comment")
    mark: Entry = {}
    if kind in ("level", "score"):
        mark[kind] = value
    elif score := _number("score"):
        mark["score"] = score
    elif level := typed("level"):
        mark["level"] = level
    if comments:
        mark["comments"] = comments
    if not mark:
        raise SetupError(f"Choose a level or a comment for {name}, or type its score.")
    if reason := typed("reason"):
        mark["reason"] = reason
    entry.setdefault("items", {})[name] = mark
    return _saved(result, entry, name)


@forms.post("/comment")
def comment() -> Response:
    result, entry = _opened()
    if not (text := typed("text")):
        raise SetupError("Type the comment first.")
    line = request.args.get("line", 0, int)
    place = {"file": request.args.get("file", ""), "line": str(line)} if line else {}
    entry.setdefault("comments", []).append(place | {"text": text})
    return _saved(result, entry, "A comment", f"line-{line}" if line else None)


@forms.post("/repair")
def repair() -> Response:
    result, entry = _opened()
    submission, file = review_of(result).marked.submission(result.id), request.args.get("file", "")
    if file not in submission.handed_in:
        abort(404)
    text = request.form.get("text", "").replace("\r\n", "\n")
    entry = with_repair(entry, submission, file, text, typed("reason"), _number("deduction"))
    return _saved(result, entry, "A repair")


@forms.post("/main")
def main() -> Response:
    result, entry = _opened()
    file = request.args.get("file", "")
    entry.pop("review", None)
    return _saved(result, entry | {"recipe": {"main": file}}, f"Marking {file}")


@forms.post("/score")
def score() -> Response:
    """Of one case if the address names it, and otherwise of the whole submission."""
    result, entry = _opened()
    decision = {"score": _number("score"), "reason": typed("reason")}
    if case := request.args.get("case"):
        entry.setdefault("cases", {})[case] = decision
    else:
        entry["mark"] = decision
    return _saved(result, entry, f"The score of {case}" if case else "The whole mark")


@forms.post("/remove")
def remove() -> Response:
    result, entry = _opened()
    key, part = request.args.get("key", ""), request.args.get("part")
    if key == "comments":
        kept = [
            c
            for c in entry.get(key, ())
            if [c.get("line", "0"), c["text"]] != [part, typed("text")]
        ]
        entry[key] = kept
    elif part is None:
        entry.pop(key, None)
    else:
        entry.get(key, {}).pop(part, None)
    what = "a comment" if key == "comments" else part or key
    return _saved(result, {key: own for key, own in entry.items() if own}, f"Removing {what}")


def _opened() -> tuple[SubmissionResult, Entry]:
    result = chosen_result()
    return result, copy.deepcopy(review_of(result).entry(result.id))


def _number(name: str) -> str:
    return typed(name).replace(",", ".")


def _saved(
    result: SubmissionResult, entry: Entry, what: str, anchor: str | None = None
) -> Response:
    site().decide(review_of(result).name, {result.id: entry}, what)
    file = request.args.get("file") or None
    return redirect(link("submission.show", result, file=file, _anchor=anchor), 303)
