"""The answers that a question offers, each as a change to the marker's decisions."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

from grader.intake.submission import OVER_LIMIT
from grader.review.assignment_review import AssignmentReview
from grader.review.decisions_file import Entry
from grader.review.questions import Asked, Group, Kind
from grader.review.repairs import with_repair, without_import
from grader.scoring.cases import LATER_QUESTION, QUESTION
from grader.scoring.recipes import NO_RECIPE
from grader.util.errors import SetupError
from grader.util.numbers import rounded
from grader.util.text import counted

_CHECKED = "Checked again after it changed."


@dataclass(frozen=True)
class Choice:
    name: str
    label: str
    apply: Callable[[Entry, Asked, str], Entry]
    """Takes the marker's entry so far, the question, and any words that they typed."""
    needs_a_run: bool = False


def choices_for(group: Group, review: AssignmentReview) -> list[Choice]:
    question = group.question
    exercise = review.course.exercises[review.name]
    match question.kind:
        case Kind.ZERO:
            return [_verdict("fail", "Confirm the zero", "It solves none of the cases.")]
        case Kind.MODULE:
            return [
                _removing_the_import(review),
                _verdict(
                    "fail", "Those cases earn nothing", "It needs a module that is not provided."
                ),
            ]
        case Kind.DOUBT:
            against = _verdict("fail", "Against the student", "The output was checked by hand.")
            can_pass = any(f.code == QUESTION for one in group.members for f in one.result.findings)
            benefit = _verdict("pass", "For the student", "The output was read by hand.")
            return [benefit, against] if can_pass else [against]
        case Kind.UPLOAD:
            return _for_an_upload(group)
        case Kind.LATE:
            return [_days_late(days) for days in range(min(exercise.late_policy.most_days + 2, 9))]
        case Kind.STALE if question.subject == LATER_QUESTION:
            return [
                Choice("keep", "My answer applies to this too", _review_reworded),
                Choice("drop", "Ask me again", _review_dropped),
            ]
        case Kind.STALE:
            return [
                Choice("keep", "Keep my decisions", _reworded),
                Choice("drop", "Remove them", _dropped),
            ]
        case Kind.ITEM:
            return item_choices(question.subject, review)
        case Kind.SAME_OUTPUT:
            return [Choice("comment", "Send this comment", _commented)]
    return []


def item_choices(name: str, review: AssignmentReview) -> list[Choice]:
    rubric = review.course.exercises[review.name].items[name]

    def choice(key: str, value: str, label: str) -> Choice:
        def apply(entry: Entry, asked: Asked, words: str) -> Entry:
            earlier = entry.get("items", {}).get(name, {})
            mark: Entry = {key: value} | ({"reason": words} if words else {})
            if "comments" in earlier:
                mark["comments"] = earlier["comments"]
            return entry | {"items": entry.get("items", {}) | {name: mark}}

        return Choice(f"{key}-{value}", label, apply)

    levels = [choice("level", level, level) for level in rubric.levels]
    return levels or [choice("score", str(rounded(rubric.points, 6)), "Full marks")]


def _verdict(verdict: str, label: str, usual_reason: str) -> Choice:
    def apply(entry: Entry, asked: Asked, words: str) -> Entry:
        reason = words or usual_reason
        if entry.get("review") == {"verdict": verdict, "reason": reason}:
            # The same words would still be taken to be about the earlier question.
            reason = f"{reason} {_CHECKED}"
        return entry | {"review": {"verdict": verdict, "reason": reason}}

    return Choice(verdict, label, apply)


def _for_an_upload(group: Group) -> list[Choice]:
    def refuse(entry: Entry, asked: Asked, words: str) -> Entry:
        return entry | {"mark": {"score": "0", "reason": words or "This work was not accepted."}}

    # Where the work could not be run, or not all of it, `fail` is what lets the mark stand.
    stands_by_failing = group.question.subject in (OVER_LIMIT, NO_RECIPE)
    if stands_by_failing or not all(one.result.cases for one in group.members):
        return [_verdict("fail", "Let the mark stand", "What was handed in was checked by hand.")]
    return [
        _verdict("pass", "Accept it", "It was accepted."),
        Choice("refuse", "Give it 0", refuse),
    ]


def _days_late(days: int) -> Choice:
    def apply(entry: Entry, asked: Asked, words: str) -> Entry:
        return entry | {
            "late": {"days": str(days), "reason": words or "Checked in the course system."}
        }

    return Choice(f"late-{days}", f"{counted(days, 'day')} late" if days else "On time", apply)


def _removing_the_import(review: AssignmentReview) -> Choice:
    def apply(entry: Entry, asked: Asked, words: str) -> Entry:
        submission = review.marked.submission(asked.result.id)
        file, text = without_import(submission, entry, asked.evidence[0])
        reason = words or "An import of a module that is not provided was removed."
        return with_repair(entry, submission, file, text, reason)

    return Choice("remove-import", "Remove the import, and run it again", apply, needs_a_run=True)


def _reworded(entry: Entry, asked: Asked, words: str) -> Entry:
    if not entry:
        raise SetupError(
            f"The decisions about {asked.result.id} are not yours. Their file is named below."
        )
    entry = copy.deepcopy(entry)
    decisions = [entry[key] for key in ("repair", "late", "review", "mark") if key in entry]
    for decision in [
        *decisions,
        *entry.get("cases", {}).values(),
        *entry.get("items", {}).values(),
    ]:
        decision["reason"] = f"{decision.get('reason', '')} {words or _CHECKED}".strip()
    for comment in entry.get("comments", ()):
        if comment.get("line"):
            comment["text"] += f"\n{words or _CHECKED}"
    return entry


def _review_reworded(entry: Entry, asked: Asked, words: str) -> Entry:
    review = {key: value for key, value in entry.items() if key == "review"}
    return entry | _reworded(review, asked, words)


def _review_dropped(entry: Entry, asked: Asked, words: str) -> Entry:
    return {key: value for key, value in entry.items() if key != "review"}


def _dropped(entry: Entry, asked: Asked, words: str) -> Entry:
    return {key: entry[key] for key in ("recipe", "extension") if key in entry}


def _commented(entry: Entry, asked: Asked, words: str) -> Entry:
    if not words:
        raise SetupError("Type the comment first.")
    return entry | {"comments": [*entry.get("comments", ()), {"text": words}]}
