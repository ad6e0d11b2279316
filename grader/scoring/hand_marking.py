"""What a person has added to a result: the items' marks, and comments."""

from dataclasses import replace
from fractions import Fraction

from grader.course.course import Exercise
from grader.course.overrides import Override
from grader.intake.repair import editable_text
from grader.intake.submission import Submission
from grader.model.findings import Finding
from grader.model.results import Comment, Item
from grader.util.text import excerpt, listed

UNMARKED_ITEM = "unmarked-item"

_LINES_QUOTED = 3


def items_of(exercise: Exercise, override: Override, *, is_invalid: bool) -> tuple[Item, ...]:
    items = []
    for name, rubric in exercise.items.items():
        if decision := override.items.get(name):
            items.append(Item(name, decision.value, rubric.points, decision.reason))
        else:
            items.append(Item(name, Fraction(0) if is_invalid else None, rubric.points))
    return tuple(items)


def item_reminder(items: tuple[Item, ...]) -> list[Finding]:
    if not (waiting := [item.name for item in items if item.score is None]):
        return []
    how = f"items: {{{waiting[0]}: {{score: N, reason: …}}}}"
    message = f"A person has yet to mark {listed(waiting)}."
    return [Finding(UNMARKED_ITEM, message, (how,), needs_a_person=True)]


def comments_on(submission: Submission, override: Override) -> tuple[Comment, ...]:
    """Each with the code that it is about."""
    comments = []
    for comment in (decision.value for decision in override.comments):
        if comment.line and comment.file in submission.handed_in:
            lines = editable_text(comment.file, submission.handed_in[comment.file]).split("\n")
            if comment.line <= len(lines):
                quoted = lines[max(0, comment.line - _LINES_QUOTED) : comment.line]
                comment = replace(comment, code=tuple(excerpt(line, 200) for line in quoted))
        comments.append(comment)
    return tuple(comments)
