"""Finds the line at fault, by looking for a small edit that makes every visible case pass.

An edit that passes can still be nonsense, so the student is shown its line and never the edit.
"""

import time
from collections.abc import Iterable, Sequence

from grader.hints.bench import Bench, Line, Running
from grader.hints.edits import Edit, Source, edited, sources_of
from grader.hints.logic_edits import logic_edits
from grader.hints.text_edits import Difference, text_edits, with_one_last_line_end
from grader.model.cases import Case
from grader.model.findings import Finding
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.second_tries import VARIES
from grader.scoring.verdicts import KEPT_BYTES

FAULTY_LINE = "faulty-line"

_MAX_LINES = 6
_MAX_OUTPUTS_COMPARED = 4
# The likelier kinds of edit are also tried in every place at once, as a slip is often copied.
_MIN_WEIGHT_TO_REPEAT = 5
_WEIGHT_OF_A_REPEAT = 0.7
_SECONDS_FOR_READING = 0.5
# An edit that has passed some cases may be tried on the others for this long after time is up.
_SECONDS_TO_FINISH = 1


def find_the_faulty_line(bench: Bench) -> Running[list[Finding]]:
    """Return a hint that quotes the edited lines, or nothing if no edit was found in time."""
    # A program whose answers vary from run to run could pass after any edit.
    varies = any(note.code == VARIES for note in bench.runs.notes)
    if varies or not bench.runs.runnable.exercise.try_edits:
        return []
    try:
        sources = sources_of(bench.program, time.thread_time() + _SECONDS_FOR_READING)
    except TimeoutError:
        return []
    edits = yield from _EditSearch(bench, sources).find()
    if not edits:
        return []
    lines = sorted({edit.line for edit in edits})
    if len(lines) > 1:
        change = "Small changes to these lines make"
    elif edits[0].start == edits[0].end:
        change = "One more statement next to this line makes"
    else:
        change = "A small change to this line makes"
    cases = "every public case"
    if any(not case.points for case in bench.failing):
        cases = "the public cases and the practice cases that we tried"
    message = f"{change} your program pass {cases}, so start looking here."
    return [bench.hint(FAULTY_LINE, message, lines)]


class _EditSearch:
    """Mends the strings that a program prints, one at a time, and then tries one other edit."""

    def __init__(self, bench: Bench, sources: list[Source]) -> None:
        self._bench, self._sources = bench, sources
        self._cases = [*bench.failing, *bench.passing]
        """The case that failed the last edit is moved to the front, as it may fail the next too."""

    def find(self) -> Running[list[Edit]]:
        """Return edits that together make every case pass, or an empty list."""
        kept: list[Edit] = []
        runs = self._bench.runs
        while len(kept) < _MAX_LINES and (closer := (yield from self._closer(kept, runs))):
            edit, runs = closer
            kept.append(edit)
            if (yield from self._passes(runs, self._cases)):
                fewer = with_one_last_line_end(self._sources, kept)
                if fewer and (yield from self._passes(self._copy_with(fewer), self._cases)):
                    return fewer
                return (yield from self._without_needless_edits(kept, []))

        for edits in _ranked_logic_edits(self._bench, self._sources):
            if not self._bench.has_time:
                break
            if any(edit.overlaps(other) for edit in edits for other in kept):
                continue
            if (yield from self._passes(self._copy_with([*kept, *edits]), self._cases)):
                return (yield from self._without_needless_edits([*kept, *edits[1:]], edits[:1]))
        return []

    def _closer(
        self, kept: list[Edit], runs: ProgramRuns
    ) -> Running[tuple[Edit, ProgramRuns] | None]:
        """Find an edit of a string that brings a failed case's output closer, and breaks no case.

        `runs` are those of the program with the `kept` edits.
        """
        bench, tried = self._bench, set()
        cases = [case for case in bench.failing[:_MAX_OUTPUTS_COMPARED] if not case.call]
        if bench.has_time and (missing := runs.missing(cases)):
            yield from bench.run_more(runs, missing)
        for case in cases:
            if _has_passed(runs, case) or not (before := _difference(runs, case)):
                continue
            for edit in text_edits(self._sources, before):
                if edit in tried or any(map(edit.overlaps, kept)) or not bench.has_time:
                    continue
                tried.add(edit)
                copy = self._copy_with([*kept, edit])
                yield from bench.run_more(copy, cases)
                if _is_closer(copy, runs, cases) and (yield from self._passes(copy, bench.passing)):
                    return edit, copy
        return None

    def _without_needless_edits(self, edits: list[Edit], needed: list[Edit]) -> Running[list[Edit]]:
        """Return `needed`, and those of `edits` without which some case fails."""
        for edit in edits if len(edits) + len(needed) > 1 else ():
            others = [other for other in edits if other is not edit]
            copy = self._copy_with([*others, *needed])
            if self._bench.has_time and (yield from self._passes(copy, self._cases)):
                edits = others
        return [*edits, *needed]

    def _copy_with(self, edits: Iterable[Edit]) -> ProgramRuns:
        return self._bench.runs.of_a_copy(edited(self._bench.program, edits))

    def _passes(self, copy: ProgramRuns, cases: Sequence[Case]) -> Running[bool]:
        """Run a copy on the cases in turn, until it fails one."""
        for case in cases:
            if copy.missing([case]):
                if self._bench.seconds_left < -_SECONDS_TO_FINISH:
                    return False
                yield from self._bench.run_more(copy, [case])
            if not _has_passed(copy, case):
                self._cases = [case, *(own for own in self._cases if own is not case)]
                return False
        return True


def _ranked_logic_edits(bench: Bench, sources: list[Source]) -> list[list[Edit]]:
    """Return the edits to try, the likeliest first. A few lists make one change in many places."""
    weights: dict[tuple[Edit, ...], float] = {}
    alike: dict[tuple[str, str], dict[Edit, float]] = {}
    deadline = time.thread_time() + _SECONDS_FOR_READING
    for source in sources:
        for weight, edit in logic_edits(source):
            if time.thread_time() > deadline:
                break
            weights[edit,] = max(weight * _suspicion(bench, edit.line), weights.get((edit,), 0))
            if weight >= _MIN_WEIGHT_TO_REPEAT:
                old = source.text[edit.start : edit.end]
                alike.setdefault((old, edit.text), {})[edit] = weights[edit,]
    for edits in alike.values():
        if 1 < len(edits) <= _MAX_LINES:
            weights[tuple(edits)] = min(edits.values()) * _WEIGHT_OF_A_REPEAT
    return [list(edits) for edits in sorted(weights, key=lambda edits: -weights[edits])]


def _suspicion(bench: Bench, line: Line) -> float:
    """Return a factor that is highest for a line that all failed cases run, and no others do."""
    failing = [line in bench.lines_run[c.id] for c in bench.failing if c.id in bench.lines_run]
    passing = [line in bench.lines_run[c.id] for c in bench.passing if c.id in bench.lines_run]
    if all(failing):
        return 2 - sum(passing) / len(passing) if passing else 1
    # A line that no case runs may be the rest of a long statement, or code that should be reached.
    return 1 / 8 if any(failing) or any(passing) else 1 / 4


def _is_closer(copy: ProgramRuns, earlier: ProgramRuns, cases: Sequence[Case]) -> bool:
    """Return True if some case's output is closer to the expected one, and none is further."""
    gains = []
    for case in cases:
        before, after = _difference(earlier, case), _difference(copy, case)
        if before:
            gains.append(before.size - after.size if after else -1)
    return any(gains) and min(gains) >= 0


def _has_passed(runs: ProgramRuns, case: Case) -> bool:
    return not runs.missing([case]) and runs.judge_now([case])[0].verdict.has_right_logic


def _difference(runs: ProgramRuns, case: Case) -> Difference | None:
    """Return how the start of a case's output is wrong, or None if there is no text to compare."""
    run = None if runs.missing([case]) else runs.observation(case).run
    if not run or run.limit:
        return None
    expected = case.key.expected_output().encode()[:KEPT_BYTES]
    return Difference(run.stdout.decode(errors="replace"), expected.decode(errors="replace"))
