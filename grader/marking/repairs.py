"""Tries a language's usual fixes on a program that earns nothing, or that our toolchain stops.

The outcome is only ever offered to the marker. It changes no mark until they accept it.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.course.course import Runnable
from grader.course.overrides import in_force
from grader.intake.notebooks import is_notebook
from grader.intake.repair import Repair, edits_giving, repair_decision, repaired_text
from grader.languages.fixes import with_fix
from grader.languages.language import Fix
from grader.marking.other_programs import mark_of, result_of
from grader.model.cases import Case
from grader.model.findings import Verdict
from grader.model.results import SubmissionResult
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.questions import TriedRepair, invites_a_repair
from grader.scoring.requests import Purpose, RunCases
from grader.util.errors import SetupError
from grader.util.numbers import total
from grader.util.text import excerpt

_MAX_FIXES = 4
_MAX_ERROR_BYTES = 20_000


@dataclass(frozen=True)
class Mended:
    """A program with some fixes applied, as it would be run once the marker had accepted them."""

    runnable: Runnable
    repair: Repair
    texts: dict[str, str]
    """The text of each source, with the fixes and with any earlier repair."""


def find_repair(
    result: SubmissionResult, runs: ProgramRuns
) -> Generator[RunCases, None, Mended | None]:
    """Apply one fix after another, for as long as each gets one failed case past its error."""
    if not runs.runnable.exercise.try_edits or not (case := _case_to_try(result, runs)):
        return None
    mended, latest = None, runs
    for _ in range(_MAX_FIXES):
        if not (step := (yield from _next_fix(runs, case, mended, latest))):
            break
        mended, latest = step
        if latest.judge_now([case])[0].share:
            break
    return mended


def as_an_offer(mended: Mended, after: ProgramRuns, before: ProgramRuns) -> TriedRepair | None:
    """Return the repair as it is offered to the marker, or None unless its cases earn more."""
    old, new = result_of(before), result_of(after)
    if new.score is None or _points(new) <= _points(old):
        return None
    override, repair = before.runnable.override, mended.repair
    decision = repair_decision(repair.edits, override.repair, repair.reason)
    if ids := override.set_aside_by_a_repair:
        decision = decision._replace(fields={**decision.fields, "replaces": ids})
    return TriedRepair(repair, decision, mark_of(new))


def _points(result: SubmissionResult) -> Fraction:
    return total(case.score for case in result.cases)


def _case_to_try(result: SubmissionResult, runs: ProgramRuns) -> Case | None:
    """Return the smallest case that shows the fault. It is a hidden one only if no other does."""
    questions = [question for question in result.questions if invites_a_repair(question)]
    if not questions:
        return None
    ids = {id for question in questions for id in question.cases}
    if not ids:
        example = next((own for own in result.cases if own.id == questions[0].example), None)
        ids = {own.id for own in result.cases if not example or own.verdict is example.verdict}
    cases = [case for case in runs.runnable.exercise.runs if case.id in ids]
    return min(cases, key=lambda case: (case.hidden, case.input_size), default=None)


def _next_fix(
    runs: ProgramRuns, case: Case, so_far: Mended | None, latest: ProgramRuns
) -> Generator[RunCases, None, tuple[Mended, ProgramRuns] | None]:
    """Return the program with one more fix that helps, and its run. `latest` is `so_far`'s run."""
    error, run = _error_of(latest, case), latest.observation(case).run
    for fix in runs.runnable.program.language.fixes:
        complaint = re.search(fix.when, error)
        # A fix that no error calls for is a guess, and is not worth waiting out a hang for.
        if not complaint or (not fix.when and (not run or run.limit)):
            continue
        mended = _with_one_more(runs.runnable, so_far, fix, complaint.groupdict().get("name") or "")
        if not mended:
            continue
        copy = runs.of_a_copy(mended.runnable.program, builds_alike=False)
        yield RunCases(copy, [case], Purpose.EDIT)
        before, after = latest.judge_now([case])[0], copy.judge_now([case])[0]
        if fix.when:
            has_helped = complaint[0] not in _error_of(copy, case)
        else:
            has_answered = after.verdict is Verdict.WRONG and after.complete
            has_helped = bool(after.share) or (has_answered and not before.complete)
        if has_helped and after.verdict is not Verdict.ERROR:
            return mended, copy
    return None


def _error_of(runs: ProgramRuns, case: Case) -> str:
    """Return what the compiler or the runtime said about a case."""
    seen = runs.observation(case)
    run = seen.run or seen.failed_build
    return (run.stderr + run.stdout)[:_MAX_ERROR_BYTES].decode(errors="replace") if run else ""


def _with_one_more(runnable: Runnable, so_far: Mended | None, fix: Fix, name: str) -> Mended | None:
    """Apply a fix to the files as they were handed in. Return None if it does not fit them."""
    submission, override, language = (
        runnable.submission,
        runnable.override,
        runnable.program.language,
    )
    original = {}
    for file in sorted(submission.handed_in):
        if is_notebook(file) or language.code_among([file]):
            original[file] = repaired_text(submission, override.repair, file)
    before = so_far.texts if so_far else original
    texts = {file: with_fix(text, fix, language, name) for file, text in before.items()}
    if texts == before:
        return None

    earlier = so_far.repair if so_far else override.repair
    reason = fix.reason.replace("NAME", excerpt(name))
    changed = {file: text for file, text in texts.items() if text != original[file]}
    try:
        edits = edits_giving(changed, submission, override.repair)
        reason = f"{earlier.reason} {reason}" if earlier else reason
        repair = Repair(tuple(edits), Fraction(0), reason, place="")
        main = override.recipe.main if override.recipe else None
        repaired = _as_if_accepted(runnable).read_again(main, repair)
    except SetupError:
        return None
    return Mended(repaired, repair, texts) if repaired else None


def _as_if_accepted(runnable: Runnable) -> Runnable:
    """Return the submission without the answers that accepting a repair would set aside."""
    owner, course, answers = runnable.submission.owner, runnable.course, runnable.override.answers
    kept = [own for own in in_force(course.overrides.get(owner, ())) if own not in answers]
    return replace(runnable, course=replace(course, overrides={owner: kept}))
