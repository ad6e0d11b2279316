"""Finds out whether a doubt about the toolchain matters, by running an edited copy.

Python warns about `x is "up"`, which may have worked in an older version. If the program fails a
case in the same way with `==`, the version is not to blame, and the marker need not be asked.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.intake.submission import Program
from grader.languages.fixes import with_fix
from grader.languages.language import Doubt
from grader.model.cases import Case, Judgement
from grader.model.findings import Verdict
from grader.scoring.failures import TOOLCHAIN
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.requests import Purpose, RunCases
from grader.scoring.second_tries import answer_as_read, with_tries_without_prompts


def doubt_tests(runs: ProgramRuns, cases: Sequence[Case]) -> Iterator[RunCases]:
    """Yield the runs that test these cases' doubts, and drop each doubt that changes nothing.

    A hidden case is tested too, since the doubt may matter only in code that no public case runs.
    """
    if not runs.runnable.exercise.try_edits:
        return
    for doubt in runs.runnable.program.language.doubts:
        doubted = [
            case for case in cases if doubt.tested_by and _raises_the_doubt(runs, case, doubt)
        ]
        if not doubted or not (program := _edited_for(doubt, runs.runnable.program)):
            continue
        copy = runs.of_a_copy(program)
        for tries in with_tries_without_prompts(copy, doubted):
            yield RunCases(copy, tries, Purpose.EDIT)
        for case, edited in zip(doubted, copy.judge_now(doubted), strict=True):
            is_the_same = _comparable(edited) == _comparable(runs.judge_without(case, doubt))
            if is_the_same and copy.observation(case).run and not _is_in_doubt(edited):
                runs.drop_doubt(case, doubt)


def _comparable(judgement: Judgement) -> object:
    """Return what must stay the same: the answer, or else the error and the line of a crash."""
    if judgement.verdict is not Verdict.CRASH:
        return answer_as_read(judgement)
    # The line's text is left out, since the edit may have changed it.
    place = "".join(judgement.cause.detail[:1]).partition("  ")[0]
    return judgement.verdict, judgement.cause.subject, place


def _raises_the_doubt(runs: ProgramRuns, case: Case, doubt: Doubt) -> bool:
    run = runs.run_of(case)
    if not run or not (doubt.in_source or run.stderr):
        return False
    if not doubt.in_source and not re.search(doubt.pattern, run.stderr.decode(errors="replace")):
        return False
    return _is_in_doubt(runs.judge_now([case])[0])


def _is_in_doubt(judgement: Judgement) -> bool:
    return judgement.verdict is Verdict.REVIEW and judgement.cause.code == TOOLCHAIN


def _edited_for(doubt: Doubt, program: Program) -> Program | None:
    """Return the program with the fix that tests a doubt, or None if that changes no file."""
    changed = {}
    for fix in program.language.fixes:
        if fix.name == doubt.tested_by:
            for path, text in program.without_provided().sources.items():
                if (edited := with_fix(text, fix, program.language)) != text:
                    changed[path] = edited.encode()
    return replace(program, files={**program.files, **changed}) if changed else None
