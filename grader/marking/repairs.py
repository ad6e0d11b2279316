"""Tries a language's usual fixes on a program that earns nothing, or that our toolchain stops.

The outcome is only ever offered to the marker. It changes no mark until they accept it.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass
from fractions import Fraction

from grader.course.course import Runnable
from grader.intake.notebooks import is_notebook
from grader.intake.repair import Repair, edits_giving, repair_decision, repaired_text
from grader.languages.fixes import with_fix
from grader.languages.language import Fix
from grader.marking.other_programs import mark_of, result_of, with_other_decisions
from grader.model.cases import Case
from grader.model.findings import Finding, Verdict
from grader.model.questions import Kind, Option
from grader.model.results import SubmissionResult
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.questions import TRIED_REPAIR, TriedRepair, invites_a_repair
from grader.scoring.requests import Purpose, RunCases
from grader.scoring.second_tries import with_tries_without_prompts
from grader.util.errors import SetupError
from grader.util.numbers import total
from grader.util.text import counted, excerpt

_MAX_FIXES = 4
_MAX_ERROR_BYTES = 20_000


@dataclass(frozen=True)
class FixedProgram:
    """A program with some fixes applied, as it would be run once the marker had accepted them."""

    runnable: Runnable
    repair: Repair
    reason: str
    """Sentences that describe these fixes alone. `repair.reason` also covers an earlier repair."""
    texts: dict[str, str]
    """The text of each source, with the fixes and with any earlier repair."""


def find_repair(
    result: SubmissionResult, runs: ProgramRuns
) -> Generator[RunCases, None, FixedProgram | None]:
    """Apply one fix after another, for as long as each gets one failed case past its error."""
    if not runs.runnable.exercise.try_edits or not (case := _case_to_try(result, runs)):
        return None
    fixed, latest = None, runs
    for _ in range(_MAX_FIXES):
        if not (step := (yield from _next_fix(runs, case, fixed, latest))):
            break
        fixed, latest = step
        if latest.judge_now([case])[0].share:
            break
    return fixed


def as_an_offer(fixed: FixedProgram, after: ProgramRuns, before: ProgramRuns) -> TriedRepair | None:
    """Return the repair as it is offered to the marker, or None unless its cases earn more."""
    old, new = result_of(before), result_of(after)
    if new.score is None or _points(new) <= _points(old):
        return None
    override, repair = before.runnable.override, fixed.repair
    replaces = override.set_aside_by_a_repair
    decision = repair_decision(repair.edits, override.repair, replaces, repair.reason)
    message = f"With a small repair it would get {mark_of(new)}. {fixed.reason}"
    if failed := sum(not case.verdict.has_right_logic for case in new.cases):
        message += f" It still fails {counted(failed, 'case')}, so see whether it needs more."
    if any(question.kind is not Kind.ITEM for question in new.questions):
        message += " Other questions about it would stay open, and may change that mark."
    finding = Finding(TRIED_REPAIR, message, repair.shown_edits, needs_a_person=True)
    accept = Option("repair", "Accept the repair", (decision,), repair.reason, mark_of(new))
    return TriedRepair(f"A repair to accept. {fixed.reason}".removesuffix("."), finding, accept)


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
    runs: ProgramRuns, case: Case, so_far: FixedProgram | None, latest: ProgramRuns
) -> Generator[RunCases, None, tuple[FixedProgram, ProgramRuns] | None]:
    """Return the program with one more fix that helps, and its run. `latest` is `so_far`'s run.

    A fix that makes the case pass is preferred to one that only gets past the error.
    """
    error, run, first = _error_of(latest, case), latest.observation(case).run, None
    for fix in runs.runnable.program.language.fixes:
        name = _name_in(error, fix)
        # A fix that no error calls for is a guess, and is not worth waiting out a hang for.
        if name is None or (not fix.when and (first or not run or run.limit)):
            continue
        if not (fixed := _with_one_more(runs.runnable, so_far, fix, name)):
            continue
        copy = runs.of_a_copy(fixed.runnable.program, tries_every_build=True)
        for tries in with_tries_without_prompts(copy, [case]):
            yield RunCases(copy, tries, Purpose.EDIT)
        before, after = latest.judge_now([case])[0], copy.judge_now([case])[0]
        if after.share:
            return fixed, copy
        if fix.when:
            has_helped = _name_in(_error_of(copy, case), fix) != name
        else:
            has_helped = after.verdict is Verdict.WRONG and after.complete and not before.complete
        if has_helped and after.verdict is not Verdict.ERROR:
            first = first or (fixed, copy)
    return first


def _name_in(error: str, fix: Fix) -> str | None:
    """Return what the fix's NAME stands for, or None if this error does not call for the fix."""
    match = re.search(fix.when, error)
    return (match.groupdict().get("name") or "") if match else None


def _error_of(runs: ProgramRuns, case: Case) -> str:
    """Return what the compiler or the runtime said about a case."""
    seen = runs.observation(case)
    run = seen.run or seen.failed_build
    return (run.stderr + run.stdout)[:_MAX_ERROR_BYTES].decode(errors="replace") if run else ""


def _with_one_more(
    runnable: Runnable, so_far: FixedProgram | None, fix: Fix, name: str
) -> FixedProgram | None:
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

    reason = fix.reason.replace("NAME", excerpt(name))
    reason = f"{so_far.reason} {reason}" if so_far else reason
    whole_reason = f"{override.repair.reason} {reason}" if override.repair else reason
    changed = {file: text for file, text in texts.items() if text != original[file]}
    try:
        edits = edits_giving(changed, submission, override.repair)
        repair = Repair(tuple(edits), Fraction(0), whole_reason, place="")
        main = override.recipe.main if override.recipe else None
        # Accepting a repair sets aside the marker's answers about the program as it was.
        accepted = with_other_decisions(runnable, lambda decision: decision in override.answers)
        repaired = accepted.read_again(main, repair)
    except SetupError:
        return None
    return FixedProgram(repaired, repair, reason, texts) if repaired else None
