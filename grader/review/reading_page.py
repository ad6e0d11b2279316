"""Shows how one program is run and read, and lets the marker correct that and confirm it.

A correction only draws the screen again, with the mark that it would give. Nothing is saved until
the marker confirms.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

from grader.course.course import Exercise
from grader.lms.people import Role
from grader.marking.preview import Preview, Sample
from grader.model.questions import Kind, Proposal
from grader.model.reading import NO_GROUP, OutputReader, Piece
from grader.model.results import SubmissionResult
from grader.review import recipe_edits
from grader.review.access import needs
from grader.review.assignment_review import AssignmentReview
from grader.review.deciding import decide_and_tell, entry_with, result_as_shown, seen_on_the_page
from grader.review.desks import Notice
from grader.review.queue import Asked
from grader.review.site import link, me, my_desk, my_file, render, review_of, site
from grader.scoring.recipes import recipe_fields
from grader.util.errors import SetupError

pages = Blueprint("reading", __name__)
forms = Blueprint("confirm", __name__)

Line = Sequence[Piece]

# A run of at least this many lines that recur, such as a path's boards, is folded away.
_MIN_FOLDED = 8
_MAX_FOLDED = 300
_MAX_STRETCHES = 60
_MAX_LINE_LENGTH = 400
# For this long after the screen is shown, other markers are given other programs.
_SECONDS_OPEN = 120


@pages.route("/reading", methods=["GET", "POST"])
@needs(Role.MARKER)
def show() -> str:
    """Show the proposal. A POST shows it with the form's corrections."""
    result = result_as_shown()
    review, asked = review_of(result), _question_about(result)
    reader, refusal, typed = _reader_of(review), "", None
    if request.method == "POST":
        try:
            preview = _preview(result, _corrected(result))
        except SetupError as error:
            # The marker keeps what they typed, beside the last recipe that worked.
            preview, refusal, typed = _preview(result, _shown()), str(error), request.form
    else:
        proposal = asked.question.options[0].decisions[0] if asked else None
        preview = _preview(result, dict(proposal.fields) if proposal else None)

    my_desk().open("reading", result.owner, _SECONDS_OPEN)
    fields, runnable = recipe_fields(preview.recipe), preview.runs.runnable
    values = recipe_edits.form_values(fields, review.exercise, reader)
    sources = runnable.program.language.code_among(runnable.submission.handed_in)
    earns_nothing = not preview.result or not preview.result.score
    return render(
        "reading.html",
        result=result,
        asked=asked,
        preview=preview,
        exercise=review.exercise,
        sources=sorted({*sources, *preview.recipe.mains.values()}),
        reader=reader,
        recipe=json.dumps(fields),
        corrected=map(json.dumps, _corrected_numbers()),
        seen=request.form.get("seen", " ".join(_recipes_of(result))),
        values={name: typed.get(name, "") for name in values} if typed else values,
        refusal=refusal,
        remarks=_remarks(preview.result) if preview.result else [],
        is_editing=bool(refusal or request.form.get("rerun") or earns_nothing),
        folded=_folded,
        number_menu=partial(_number_menu, reader),
        report_menu=partial(_report_menu, reader, review.exercise),
    )


@forms.post("/decide/reading")
@needs(Role.MARKER)
def confirm() -> Response:
    """Save the recipe that the screen showed, and go on to the next program that needs one."""
    result = result_as_shown()
    review, fields = review_of(result), _shown()
    try:
        has_changes = _corrected(result) != fields
    except SetupError:
        has_changes = True
    if has_changes:
        my_desk().tell(
            Notice(
                "Nothing is confirmed yet. Check the result of your changes, and then confirm.",
                True,
            )
        )
        return redirect(link("reading.show", result, about=result.attempt), 307)
    if set(_recipes_of(result)) != seen_on_the_page():
        raise SetupError("Its reading has been changed since the page was shown. Open it again.")

    entry = entry_with(result, _decision(result, fields))
    decide_and_tell(review, {result.id: entry}, "The reading")
    if _question_about(site().session.results.get(result.owner, result)):
        return redirect(link("submission.show", result), 303)
    for group in site().queue(me().section):
        if group.first.question.kind is Kind.READING:
            return redirect(url_for("queue.question", key=group.first.key), 303)
    return redirect(url_for("queue.index"), 303)


def _reader_of(review: AssignmentReview) -> OutputReader:
    finder = review.exercise.recipe_finder
    return finder.reader if finder and finder.reader else abort(404)


def _question_about(result: SubmissionResult) -> Asked | None:
    asked = site().asked_about(result)
    return next((own for own in asked if own.question.kind is Kind.READING), None)


def _recipes_of(result: SubmissionResult) -> list[str]:
    """Return the ids of the recipes that a confirmed reading would replace."""
    override = review_of(result).override(result.id)
    rivals = [own for alike in override.disagreements for own in alike]
    return sorted({own.id for own in (*override.applied, *rivals) if own.key == "recipe"})


def _decision(result: SubmissionResult, fields: recipe_edits.Fields) -> Proposal:
    replaces = _recipes_of(result)
    if asked := _question_about(result):
        replaces += asked.question.options[0].decisions[0].fields.get("replaces", ())
    return Proposal("recipe", "", {**fields, "replaces": replaces})


def _shown() -> recipe_edits.Fields:
    """Return the recipe that the screen showed when its form was sent."""
    try:
        return dict(json.loads(request.form["recipe"]))
    except (ValueError, TypeError):
        abort(400)


def _changes(*kinds: str, name: str = "change") -> list[list[Any]]:
    """Return the form's corrections of these kinds of label, each as its kind and its arguments."""
    changes = map(json.loads, filter(None, request.form.getlist(name)))
    return [change for change in changes if change[0] in kinds]


def _corrected_numbers() -> list[list[Any]]:
    """Return each correction of a number since the screen was opened, the latest last."""
    return [*_changes("number", name="corrected"), *_changes("number")]


def _corrected(result: SubmissionResult) -> recipe_edits.Fields:
    """Return the recipe that was shown, with the form's corrections."""
    review, fields = review_of(result), _shown()
    recipe_edits.retype(fields, request.form, review.exercise, _reader_of(review))
    for _, *arguments in _changes("run"):
        recipe_edits.relabel_run(fields, *arguments)
    numbers, reports = _changes("number"), _changes("report")
    accepts = request.form.getlist("accepts")
    if "reading" not in fields and (_corrected_numbers() or reports or accepts):
        # The program is run in a new way, so the corrections apply to the labels of a new proposal.
        fields, numbers = recipe_fields(_preview(result, fields).recipe), _corrected_numbers()
    for _, *arguments in numbers:
        recipe_edits.relabel_number(fields, *arguments)
    for _, *arguments in reports:
        recipe_edits.relabel_report(fields, *arguments)
    if "reading" in fields:
        fields["reading"].pop("accepts", None)
        if accepts:
            fields["reading"]["accepts"] = accepts
    return fields


def _preview(result: SubmissionResult, fields: recipe_edits.Fields | None) -> Preview:
    """Run and mark the program by a recipe. With None, use the one that it is marked by now."""
    review, session = review_of(result), site().session
    course = review.course
    if fields is not None:
        entry = entry_with(result, _decision(result, fields))
        course = review.plan(my_file(review), {result.id: entry}).course
    with session.unlocked(), session.sandbox_in_use():
        return review.marked.preview(result.id, course, request.values.get("input", ""))


class Choice(NamedTuple):
    """One entry in a menu that corrects a label."""

    text: str
    change: str
    """The correction as JSON, which `_changes` reads. It is empty for the present label."""


def _number_menu(reader: OutputReader, piece: Piece) -> list[Choice]:
    """Return the parts that a number in the output can be taken for."""
    names = {"": "none of these" if piece.part else "?", **reader.numbers}
    return [
        Choice(name, "" if part == piece.part else json.dumps(["number", piece.label, part]))
        for part, name in names.items()
    ]


def _report_menu(reader: OutputReader, exercise: Exercise, sample: Sample, at: int) -> list[Choice]:
    """Return the groups that the report at this index of a sample can be given to."""
    order = [report.group for report in sample.reports]
    own = sample.groups[0] if sample.groups else NO_GROUP
    groups = [*reader.groups, NO_GROUP]
    # If a run has one report and serves one group, the whole run moves to the new group.
    moves_the_run = len(order) == 1 and len(sample.groups) < 2 and own in groups
    menu = []
    for group in dict.fromkeys([*groups, order[at]]):
        text = f"No {exercise.group_noun}" if group == NO_GROUP else group
        if group in exercise.groups:
            text = f"{group}: {exercise.groups[group]}"
        if group == order[at]:
            change = ""
        elif moves_the_run:
            change = json.dumps(["run", own, sample.choice, group])
        else:
            change = json.dumps(["report", sample.groups, order, at, group])
        menu.append(Choice(text, change))
    return menu


class Remark(NamedTuple):
    message: str
    cases: list[str]


def _remarks(result: SubmissionResult) -> list[Remark]:
    """Return each kind of finding once, with its first message and the cases that have it.

    Findings about a part that is right are among them, such as the evidence about an overestimate.
    """
    by_code: dict[str, Remark] = {}
    for case in result.cases:
        for finding in case.findings:
            remark = by_code.setdefault(finding.code, Remark(finding.message, []))
            if case.id not in remark.cases:
                remark.cases.append(case.id)
    return sorted(by_code.values(), key=lambda remark: -len(remark.cases))


def _folded(lines: Sequence[Line]) -> Iterator[tuple[int, list[Line]]]:
    """Divide a report into stretches, and yield (lines to fold away or 0, lines) for each."""
    lines = [_shortened(line) for line in lines]
    shapes = [re.sub(r"[\d\W]+", "", "".join(piece.text for piece in line)) for line in lines]
    times = Counter(shapes)

    def recurs(at: int) -> bool:
        is_a_board = not shapes[at].strip("TB_")
        return (is_a_board or times[shapes[at]] > 3) and not any(own.part for own in lines[at])

    stretches = [(key, list(places)) for key, places in groupby(range(len(lines)), recurs)]
    if len(stretches) > _MAX_STRETCHES:
        half = _MAX_STRETCHES // 2
        middle = [at for _, places in stretches[half:-half] for at in places]
        stretches[half:-half] = [(True, middle)]
    for is_recurring, places in stretches:
        is_folded = len(places) >= (_MIN_FOLDED if is_recurring else _MAX_FOLDED)
        if len(places) > _MAX_FOLDED:
            shown = [lines[at] for at in places[: _MAX_FOLDED // 2]]
            shown += [[Piece("…")], *(lines[at] for at in places[-_MAX_FOLDED // 2 :])]
        else:
            shown = [lines[at] for at in places]
        yield len(places) if is_folded and is_recurring else 0, shown


def _shortened(line: Line) -> Line:
    return [own._replace(text=own.text[:_MAX_LINE_LENGTH]) for own in line]
