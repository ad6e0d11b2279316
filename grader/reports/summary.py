"""Works out what a student's page says first: how the cases went, and what to fix.

The summary is made from the copy that `for_student` returns, so it can reveal no hidden case.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.course.course import (
    FIXED_INPUT_DEDUCTION,
    FORBIDDEN_DEDUCTION,
    FORMAT_DEDUCTION,
    LATE_DEDUCTION,
)
from grader.model.findings import Finding, Role, Verdict, with_role
from grader.model.results import (
    OVERRIDE,
    REPAIR,
    CaseResult,
    Deduction,
    HiddenTotal,
    SubmissionResult,
    worth,
)
from grader.reports.causes import Cause, causes_of
from grader.scoring.forbidden import USES_A_FORBIDDEN_NAME
from grader.scoring.free_days import FREE_DAYS
from grader.scoring.groups import GROUP_RULE
from grader.util.numbers import out_of, rounded, total
from grader.util.text import counted

_LONGEST_TITLE = 120
# Any deduction that these two tables lack is for the way in which the work was handed in.
_DEDUCTION_TITLES = {
    LATE_DEDUCTION: "It was late",
    REPAIR: "The marker had to repair your program",
    FORBIDDEN_DEDUCTION: "It uses something that the handout forbids",
    FIXED_INPUT_DEDUCTION: "It does not read all of its input",
}
_DEDUCTION_REASONS = {
    LATE_DEDUCTION: "lateness",
    REPAIR: "the marker's repair",
    FORBIDDEN_DEDUCTION: "using something that the handout forbids",
    FIXED_INPUT_DEDUCTION: "not reading all of its input",
    FORMAT_DEDUCTION: "output in the wrong format",
}
_CAPPED = ", but at most half of what those cases earned"


@dataclass(frozen=True)
class Fix:
    """One thing that cost the student marks."""

    title: str
    sentences: list[str]
    points: Fraction
    """What it cost, or 0 if that is not known."""
    anchor: str = ""
    """The id of the part of the page that says more."""
    is_at_most: bool = False
    """True if `points` were lost on hidden cases, which may have failed for other reasons too."""
    hidden_totals: tuple[HiddenTotal, ...] = ()
    """The hidden totals whose losses are in `points`."""


@dataclass(frozen=True)
class Summary:
    cases: str
    """A sentence on how the public cases went."""
    fixes: list[Fix]
    """The costliest come first."""
    other_hidden_loss: Fraction
    """The points lost on hidden cases that no entry of `fixes` accounts for."""
    markers_reason: str
    """Why the marker set the mark, if it is not the sum of its parts."""
    notes: list[Finding]
    """The findings about the whole submission that `fixes` does not already quote in full."""


def summarise(view: SubmissionResult) -> Summary:
    """Return the summary of a student's view of their result."""
    causes = causes_of(view)
    fixes = [
        *_missing_program(view),
        *_failed_cases(view, causes),
        *_wrong_format(view, causes),
        *_group_rules(view),
        *_items(view),
    ]
    for deduction in view.deductions:
        if deduction.points and deduction.code != FORMAT_DEDUCTION:
            fixes.append(_deduction(view, deduction))
    hidden_loss = _lost(view.hidden_totals)
    if hidden_loss and not causes:
        fixes.append(_hidden_cases(view))
    hidden_loss -= _lost({hidden for fix in fixes for hidden in fix.hidden_totals})
    fixes.sort(key=lambda fix: -fix.points)

    if markers_reason := _markers_reason(view):
        # These points are no longer what the student lost.
        fixes = [replace(fix, points=Fraction(0)) for fix in fixes]
        hidden_loss = Fraction(0)
    said = {markers_reason, *(sentence for fix in fixes for sentence in fix.sentences)}
    notes = []
    for finding in view.findings:
        is_said = finding.code == FORMAT_DEDUCTION or finding.message in said
        if finding.role is not Role.HINT and (finding.detail or not is_said):
            notes.append(finding)
    return Summary(_about_the_cases(view), fixes, hidden_loss, markers_reason, notes)


def deduction_text(deduction: Deduction) -> str:
    """Say how large a deduction is and what it is for, as in "10% off for lateness"."""
    reason = _DEDUCTION_REASONS.get(deduction.code, f"how it was handed in ({deduction.code})")
    return f"{rounded(deduction.percent)}% off for {reason}{_CAPPED if deduction.capped else ''}"


def cases_passed(cases: Sequence[CaseResult], noun: str = "case") -> str:
    """Say how many cases passed. A right answer in the wrong format is not called a failure."""
    verdicts = [case.verdict for case in cases]
    if Verdict.FORMAT in verdicts:
        return f"The answer is {_where_it_is_right(verdicts, noun)}"
    return f"{verdicts.count(Verdict.PASS):,} of {counted(len(verdicts), noun)} passed"


def _about_the_cases(view: SubmissionResult) -> str:
    verdicts = [case.verdict for case in view.cases]
    if not verdicts or Verdict.BUILD_ERROR in verdicts or Verdict.ERROR in verdicts:
        return ""
    noun = "public case" if view.hidden_totals else "case"
    text = f"Your answer is {_where_it_is_right(verdicts, noun)}."
    if waiting := verdicts.count(Verdict.REVIEW):
        text += f" A marker has yet to judge {counted(waiting, 'case')}."
    return text


def _where_it_is_right(verdicts: list[Verdict], noun: str) -> str:
    """Return words such as "right in all 36 cases, but its format is wrong"."""
    right = sum(verdict.has_right_logic for verdict in verdicts)
    cases = counted(len(verdicts), noun)
    if len(verdicts) == 1:
        words = f"{'' if right else 'not '}right in the only {noun}"
    elif right < len(verdicts):
        words = f"right in {right} of {cases}"
    else:
        words = f"right in both {noun}s" if right == 2 else f"right in all {cases}"
    if misformatted := verdicts.count(Verdict.FORMAT):
        where = "" if misformatted == right else f" in {misformatted} of them"
        words += f", but its format is wrong{where}"
    return words


def _missing_program(view: SubmissionResult) -> list[Fix]:
    reasons = with_role(view.findings, Role.CAUSE)
    if view.cases or view.hidden_totals or view.score is None or not reasons:
        return []
    points = view.max_score - total(item.max_score for item in view.items)
    return [Fix("No program could be marked", [reason.message for reason in reasons], points)]


def _failed_cases(view: SubmissionResult, causes: list[Cause]) -> list[Fix]:
    fixes = []
    for number, cause in enumerate(causes, 1):
        if cause.verdict in (Verdict.FORMAT, Verdict.REVIEW, Verdict.ERROR):
            continue
        fix = Fix(cause.headline, [_in_brief(cause)], cause.points_lost, f"cause-{number}")
        is_named = cause.verdict is Verdict.WRONG and 0 < len(cause.advice) <= _LONGEST_TITLE
        if is_named and not cause.examples[0].cause.tentative:
            fix = replace(fix, title=cause.advice, sentences=[f"{cause.headline}."])
        if cause.verdict is Verdict.BUILD_ERROR:
            totals = view.hidden_totals
            points = fix.points + _lost(totals)
            fix = replace(fix, title=cause.verdict.meaning, points=points, hidden_totals=totals)
        elif not fix.points:
            groups = {case.group for case in cause.examples}
            totals = tuple(hidden for hidden in view.hidden_totals if hidden.group in groups)
            fix = replace(fix, points=_lost(totals), is_at_most=True, hidden_totals=totals)
        fixes.append(fix)
    return fixes


def _wrong_format(view: SubmissionResult, causes: list[Cause]) -> list[Fix]:
    """Return one entry for all the mistakes of format, since they share one deduction."""
    sentences, points, anchor = [], Fraction(0), ""
    for number, cause in enumerate(causes, 1):
        if cause.verdict is Verdict.FORMAT:
            sentences.append(_in_brief(cause))
            points += cause.points_lost
            anchor = anchor or f"cause-{number}"
    for deduction in view.deductions:
        if deduction.code == FORMAT_DEDUCTION:
            points += deduction.points
            limit = _CAPPED if deduction.capped else ""
            sentences.append(f"That cost {rounded(deduction.percent)}%{limit}.")
    if not sentences:
        return []
    return [Fix("The output is in the wrong format", sentences, points, anchor)]


def _hidden_cases(view: SubmissionResult) -> Fix:
    totals = view.hidden_totals
    sentences = [hidden.note for hidden in totals if hidden.note]
    sentences.append("None of the public or practice cases that we tried shows why.")
    title = "It lost marks on the hidden cases"
    return Fix(title, sentences, _lost(totals), "hidden", hidden_totals=totals)


def _group_rules(view: SubmissionResult) -> list[Fix]:
    """Return an entry for each group whose right answers earned nothing because of its rule."""
    fixes = []
    for finding in view.findings:
        if finding.code == GROUP_RULE:
            passed = [case for case in view.cases if case.verdict.has_right_logic]
            if points := total(case.withheld for case in passed if case.group == finding.subject):
                fixes.append(Fix(f"{finding.subject} earned nothing", [finding.message], points))
    return fixes


def _items(view: SubmissionResult) -> list[Fix]:
    fixes = []
    for item in view.items:
        if item.score is not None and item.score < item.max_score:
            title = f"You got {out_of(item.score, item.max_score)} for {item.name}"
            points = item.max_score - item.score
            fixes.append(Fix(title, item.reason.splitlines(), points))
    return fixes


def _deduction(view: SubmissionResult, deduction: Deduction) -> Fix:
    codes = [deduction.code]
    if deduction.code == FORBIDDEN_DEDUCTION:
        codes.append(USES_A_FORBIDDEN_NAME)
    elif deduction.code == LATE_DEDUCTION:
        codes.append(FREE_DAYS)
    sentences = [finding.message for finding in view.findings if finding.code in codes]
    sentences.append(f"That cost {rounded(deduction.percent)}%.")
    title = _DEDUCTION_TITLES.get(deduction.code, "It was not handed in as the handout asks")
    return Fix(title, sentences, deduction.points)


def _in_brief(cause: Cause) -> str:
    """Return the advice for a cause, or else what was seen in its simplest case."""
    example = cause.examples[0]
    if cause.verdict is Verdict.BUILD_ERROR:
        return example.cause.message
    return cause.advice or f"In {example.id}: {example.cause.message}"


def _lost(totals: Iterable[HiddenTotal]) -> Fraction:
    return total(worth(hidden) - hidden.score for hidden in totals if hidden.score is not None)


def _markers_reason(view: SubmissionResult) -> str:
    """Return the marker's reason if they set a mark that is not the sum of its parts."""
    earned = total(part.score for part in view.scored_parts)
    earned += total(item.score for item in view.items)
    if view.score in (None, earned - total(deduction.points for deduction in view.deductions)):
        return ""
    # Scoring adds this decision after all the others.
    decisions = [finding.message for finding in view.findings if finding.code == OVERRIDE]
    return decisions[-1] if decisions else ""
