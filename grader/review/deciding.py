"""Saves a marker's decisions, by the rules that let a team work on one class together.

Every form ends in `decide`, which checks what the marker's role allows, writes their file and adds
to the history. A form also lists the decisions that its page showed. Only those can be replaced, so
a decision that arrived meanwhile is never overwritten: both are kept, and both markers are told.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from flask import request

from grader.course.overrides import STALE_OVERRIDE, Decision, Decisions, in_force
from grader.model.questions import WHOLE_ASSIGNMENT, Proposal
from grader.model.results import Owner, SubmissionResult
from grader.review.assignment_review import AssignmentReview, Plan
from grader.review.decisions_file import Entry
from grader.review.descriptions import subject_of, summary_of, value_of
from grader.review.desks import Notice, Step
from grader.review.site import (
    author,
    chosen_result,
    is_coordinator,
    link,
    markers,
    me,
    my_desk,
    my_file,
    name_of,
    review_of,
    site,
)
from grader.util.errors import SetupError
from grader.util.numbers import out_of
from grader.util.text import counted

_FOR_A_COORDINATOR = {
    "extension": "give an extension",
    "withdraw": "withdraw an attempt",
    "release": "release the marks",
}
_BOTH_ARE_KEPT = "Both are kept. If their points differ, a coordinator chooses between them."


def decide(
    review: AssignmentReview,
    entries: Mapping[str, Entry],
    what: str,
    *,
    form: str = "",
    edit: str = "",
) -> Plan:
    """Save new entries in the marker's file, as one step that they can undo.

    `what` is a few words that name the step. A form that saves as the marker types gives its name
    as `form`, and names each tick or run of typing as `edit`. The saves of one form are one event
    in the history, and those of one edit are undone together.
    """
    earlier = {name: my_file(review).entry(review.name, name) for name in entries}
    plan = _save(review, entries, form)
    label = f"{what} for {_whom(review, plan)}"
    added = {id: {own.id for own in change.added} for id, change in plan.changes.items()}
    my_desk().add_step(Step(label, review.name, earlier, dict(entries), added, edit))
    if draft := request.form.get("draft"):
        site().journal.drop_draft(me().id, draft)
    return plan


def decide_and_tell(review: AssignmentReview, entries: Mapping[str, Entry], what: str) -> None:
    """Save new entries, wait for the marks that they give, and say so on the next page."""
    plan = decide(review, entries, what)
    label, mark = my_desk().steps[-1].label, ""
    wait_for_marks(review, plan)
    if len(plan.changes) == 1:
        owner, session = (review.name, *plan.changes), site().session
        if owner in session.results and owner not in session.waiting:
            result = session.results[owner]
            mark = f" The mark is now {out_of(result.score, result.max_score)}."
    my_desk().tell(Notice(f"Saved: {label}.{mark}"))


def undo() -> Step:
    """Take back the marker's last step, and return it."""
    steps = my_desk().steps
    step = steps[-1]
    review = site().session.assignments.get(step.assignment)
    if not review or any(
        my_file(review).entry(review.name, name) != entry for name, entry in step.later.items()
    ):
        steps.clear()
        raise SetupError(
            "That can't be undone, because your file of decisions has changed since. Remove the "
            "decision on the submission's page instead."
        )
    steps.pop()
    for id, added in step.added.items():
        if not added <= {decision.id for decision in in_force(review.decisions(id))}:
            raise SetupError(f"{step.label} can't be undone. Another marker has changed it since.")
    plan = _save(review, step.earlier, "")
    wait_for_marks(review, plan)
    return step


def wait_for_marks(review: AssignmentReview, plan: Plan) -> None:
    """Wait while the students whom a plan affected are scored. Other markers carry on meanwhile."""
    session = site().session
    waiting = session.waiting
    if not plan.needs_a_new_course:
        waiting = {
            owner for owner in waiting if owner[0] == review.name and owner[1] in plan.changes
        }
    if waiting:
        with session.unlocked():
            session.catch_up(waiting)


def result_as_shown() -> SubmissionResult:
    """Return the chosen result. Refuse a form that was filled in for another attempt."""
    result = chosen_result()
    if request.args.get("about", result.attempt) != result.attempt:
        raise SetupError(
            f"A different attempt now counts for {result.title}, and your page showed the old one. "
            "Open the submission again."
        )
    return result


def seen_on_the_page() -> set[str]:
    """Return the ids of the decisions that the form showed when its page was loaded."""
    return set(request.form.get("seen", "").split())


def entry_with(result: SubmissionResult, *new: Proposal) -> Entry:
    """Return the marker's entry for a student, with more decisions about the marked attempt."""
    review = review_of(result)
    return review.entry_with(my_file(review), result.id, result.attempt, new)


def entry_without(review: AssignmentReview, name: str, about: str, ids: Iterable[str]) -> Entry:
    """Return the marker's entry once some decisions no longer count, whichever file they are in.

    The marker's own are deleted. Any others are set aside by a decision that says nothing else, and
    so are the decisions that the deleted ones had replaced.
    """
    fields = {"question": STALE_OVERRIDE, "verdict": "fail", "reason": "Set aside by a marker."}
    removal = Proposal("answers", "", {**fields, "replaces": sorted(ids)})
    return review.entry_with(my_file(review), name, about, [removal])


def decided_already(result: SubmissionResult, key: str, part: str) -> list[Decision[Any]]:
    """Return every marker's current decision on one thing, such as an item."""
    current = review_of(result).current_decisions(result.id)
    return [decision for decision in current if (decision.key, decision.part) == (key, part)]


def decided_ids(result: SubmissionResult, key: str, part: str) -> list[str]:
    return [decision.id for decision in decided_already(result, key, part)]


def in_place_of_those_seen(
    result: SubmissionResult, new: Proposal, seen: Collection[str]
) -> tuple[Proposal, Decisions]:
    """Return a decision that replaces those which the marker saw and may change.

    Also return the decisions on the same thing that other markers have made since.
    """
    earlier = decided_already(result, new.key, new.part)
    mine = [decision for decision in earlier if author(decision) == me().id]
    theirs = [decision for decision in earlier if author(decision) != me().id]
    if any(decision.id not in seen for decision in mine):
        raise SetupError("You saved this elsewhere after the page was shown. Reload the page.")
    for decision in theirs:
        if decision.id not in seen and not set(seen).isdisjoint(decision.replaces):
            who = name_of(author(decision))
            raise SetupError(f"{who} has changed this since the page was shown. Reload it.")
    theirs_seen = [decision for decision in theirs if decision.id in seen]
    if theirs_seen and not mine and not is_coordinator():
        raise _belongs_to_another(theirs_seen[0])

    # What is in the marker's own file is simply deleted, and needs no replacing.
    path = my_file(review_of(result)).path
    replaced = [own for own in mine if own.file != path or own.written_under]
    if is_coordinator():
        replaced += theirs_seen
    new = new._replace(fields={**new.fields, "replaces": [own.id for own in replaced]})
    return new, [decision for decision in theirs if decision.id not in seen]


def tell_of_a_clash(
    result: SubmissionResult, rivals: Decisions, outcome: str = _BOTH_ARE_KEPT
) -> str:
    """Warn those who decided the same thing at the same time, and return this marker's warning."""
    if not rivals:
        return ""
    subject = f"{subject_of(rivals[0])} for {result.title}"
    for rival in rivals:
        text = f"{name_of(me().id)} saved {subject} at the same time as you. {outcome}"
        _tell(author(rival), Notice(text, True, link("submission.show", result)))
    others = " and ".join(f"{name_of(author(own))} ({value_of(own)})" for own in rivals)
    return f"{others} saved {subject} at the same time as you. {outcome}"


def _save(review: AssignmentReview, entries: Mapping[str, Entry], form: str) -> Plan:
    plan = review.plan(my_file(review), entries)
    if not is_coordinator():
        require_a_markers_rights(review, plan)
    site().session.decide(review, plan)

    events: list[tuple[Owner, str, str, str]] = []
    for id, (removed, added) in plan.changes.items():
        owner = review.name, id
        events += [(owner, *event) for event in _before_and_after(removed, added)]
        result = site().session.results.get(owner)
        for decision in removed:
            if result and author(decision) != me().id:
                text = f"{name_of(me().id)} changed {subject_of(decision)} for {result.title}."
                _tell(author(decision), Notice(text, False, link("submission.show", result)))
    site().journal.add(events, me().id, form)
    return plan


def require_a_markers_rights(review: AssignmentReview, plan: Plan) -> None:
    """Raise `SetupError` if a plan does anything that only a coordinator may."""
    for id, (removed, added) in plan.changes.items():
        at_stake = [decision for decision in removed if author(decision) != me().id]
        for decision in added:
            if decision.key in _FOR_A_COORDINATOR and author(decision) == me().id:
                raise SetupError(f"Only a coordinator can {_FOR_A_COORDINATOR[decision.key]}.")
            if decision.key == "mark":
                # A whole mark outranks every other decision that gives or takes points.
                at_stake += [
                    own for own in review.decisions(id) if own.key not in ("comments", "replies")
                ]
        at_stake = [own for own in at_stake if own.id and author(own) != me().id]
        if not at_stake:
            continue
        # Any marker may settle what was decided about an attempt that no longer counts.
        current = {decision.id for decision in review.current_decisions(id)}
        for decision in at_stake:
            if decision.id in current:
                raise _belongs_to_another(decision)


def _belongs_to_another(decision: Decision[Any]) -> SetupError:
    return SetupError(
        f"That would change a decision by {name_of(author(decision))} ({subject_of(decision)}). "
        "Only they or a coordinator can change it."
    )


def _before_and_after(removed: Decisions, added: Decisions) -> list[tuple[str, str, str]]:
    """Return each subject of a change, with what was decided before and what is decided now."""
    sides: dict[str, tuple[list[str], list[str]]] = {}
    for side, decisions in enumerate((removed, added)):
        for decision in decisions:
            if not decision.is_a_removal:
                by = "" if author(decision) == me().id else f" (by {name_of(author(decision))})"
                texts = sides.setdefault(subject_of(decision), ([], []))[side]
                texts.append((summary_of(decision) or "Made") + by)
    return [(subject, "\n".join(old), "\n".join(new)) for subject, (old, new) in sides.items()]


def _whom(review: AssignmentReview, plan: Plan) -> str:
    if len(plan.changes) > 1:
        return counted(len(plan.changes), "submission")
    (id,) = plan.changes
    if result := site().session.results.get((review.name, id)):
        return result.title
    return review.name if id == WHOLE_ASSIGNMENT else id


def _tell(marker: str, notice: Notice) -> None:
    if site().is_shared and marker in markers():
        site().desks[marker].tell(notice)
