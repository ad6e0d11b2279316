"""Finds the line at fault, by looking for a small edit that makes every visible case pass.

An edit that passes can still be nonsense, so the student is shown its line and never the edit.
"""

import time
from collections.abc import Iterable, Sequence

from grader.hints.edits import Edit, Source, edited, sources_of
from grader.hints.logic_edits import logic_edits
from grader.hints.text_edits import Difference, text_edits, with_one_last_line_end
from grader.hints.workbench import Line, Running, Workbench
from grader.model.cases import Case
from grader.model.findings import Finding
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.second_tries import VARIES
from grader.scoring.verdicts import KEPT_BYTES
from grader.util.text import listed

FAULTY_LINE = "faulty-line"

_MAX_LINES = 6
_MAX_OUTPUTS_COMPARED = 4
# The likelier kinds of edit are also tried in every place at once, as a slip is often copied.
_MIN_WEIGHT_TO_REPEAT = 5
_WEIGHT_OF_A_REPEAT = 0.7
_SECONDS_FOR_READING = 0.5
# An edit that has passed some cases may be tried on the others for this long after time is up.
_SECONDS_TO_FINISH = 1


def find_the_faulty_line(bench: Workbench) -> Running[list[Finding]]:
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
    change = "One change at or beside this line" if len(lines) == 1 else "Changes at these lines"
    message = (
        f"We tried small changes to a copy of your program. {change} made it pass "
        f"{listed([case.id for case in bench.failing])}, and broke no case that you can see. "
        "Start looking here."
    )
    return [bench.hint(FAULTY_LINE, message, lines)]


class _EditSearch:
    """Fixes the strings that a program prints, one at a time, and then tries one other edit."""

    def __init__(self, bench: Workbench, sources: list[Source]) -> None:
        self._bench, self._sources = bench, sources
        self._cases = [*bench.failing, *bench.passing]
        """The cases that an edit must pass. Whichever one failed most recently is tried first."""

    def find(self) -> Running[list[Edit]]:
        """Return edits that together make every case pass, or an empty list."""
        kept: list[Edit] = []
        runs = self._bench.runs
        while len(kept) < _MAX_LINES and (found := (yield from self._next_text_edit(kept, runs))):
            edit, runs = found
            kept.append(edit)
            if (yield from self._passes(runs, self._cases)):
                fewer = with_one_last_line_end(self._sources, kept)
                if fewer and (yield from self._passes(self._copy_with(fewer), self._cases)):
                    return fewer
                return (yield from self._without_needless_edits(kept, []))

        ranked = _ranked_logic_edits(self._bench, self._sources)
        # A wrong value can look like a wrong string, so the edits of strings may have been wrong.
        for start in [kept, []] if kept else [kept]:
            for edits in ranked:
                if not self._bench.has_time:
                    return []
                if any(edit.overlaps(other) for edit in edits for other in start):
                    continue
                if (yield from self._passes(self._copy_with([*start, *edits]), self._cases)):
                    others = [*start, *edits[1:]]
                    return (yield from self._without_needless_edits(others, edits[:1]))
        return []

    def _next_text_edit(
        self, kept: list[Edit], runs: ProgramRuns
    ) -> Running[tuple[Edit, ProgramRuns] | None]:
        """Find an edit of a string that brings the failed cases' output closer, and breaks no case.

        `runs` are those of the program with the `kept` edits.
        """
        bench = self._bench
        cases = [case for case in bench.failing[:_MAX_OUTPUTS_COMPARED] if not case.call]
        if bench.has_time and (missing := runs.missing(cases)):
            yield from bench.run_more(runs, missing)
        for edits in self._edits_by_string(kept, runs, cases):
            best, most_gained = None, 0
            for edit in edits:
                if bench.has_time:
                    copy = self._copy_with([*kept, edit])
                    yield from bench.run_more(copy, cases)
                    if (gain := _gain(copy, runs, cases)) > most_gained:
                        best, most_gained = (edit, copy), gain
            if best and (yield from self._passes(best[1], bench.passing)):
                return best
        return None

    def _edits_by_string(
        self, kept: list[Edit], runs: ProgramRuns, cases: Sequence[Case]
    ) -> list[list[Edit]]:
        """Return the edits that the failed cases suggest, with a list for each string."""
        by_string: dict[tuple[Line, int], list[Edit]] = {}
        for case in cases:
            if _has_passed(runs, case) or not (difference := _difference(runs, case)):
                continue
            for edit in text_edits(self._sources, difference):
                if not any(map(edit.overlaps, kept)):
                    edits = by_string.setdefault((edit.line, edit.start), [])
                    if edit not in edits:
                        edits.append(edit)
        return list(by_string.values())

    def _without_needless_edits(self, edits: list[Edit], needed: list[Edit]) -> Running[list[Edit]]:
        """Return `needed`, and those of `edits` without which some case fails."""
        for edit in list(edits):
            others = [other for other in edits if other is not edit]
            if not (others or needed) or not self._bench.has_time:
                break
            if (yield from self._passes(self._copy_with([*others, *needed]), self._cases)):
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


def _ranked_logic_edits(bench: Workbench, sources: list[Source]) -> list[list[Edit]]:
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


def _suspicion(bench: Workbench, line: Line) -> float:
    """Return a factor that is highest for a line that all failed cases run, and no others do."""
    failing = [line in bench.lines_run[c.id] for c in bench.failing if c.id in bench.lines_run]
    passing = [line in bench.lines_run[c.id] for c in bench.passing if c.id in bench.lines_run]
    if all(failing):
        return 2 - sum(passing) / len(passing) if passing else 1
    # A line that no case runs may be the rest of a long statement, or code that should be reached.
    return 1 / 8 if any(failing) or any(passing) else 1 / 4


def _gain(copy: ProgramRuns, earlier: ProgramRuns, cases: Sequence[Case]) -> int:
    """Return how much closer a copy's outputs are to the expected ones, or 0 if any is further."""
    gains = []
    for case in cases:
        before, after = _difference(earlier, case), _difference(copy, case)
        if before:
            gains.append(before.size - after.size if after else -1)
    return sum(gains) if min(gains, default=0) >= 0 else 0


def _has_passed(runs: ProgramRuns, case: Case) -> bool:
    return not runs.missing([case]) and runs.judge_now([case])[0].verdict.has_right_logic


def _difference(runs: ProgramRuns, case: Case) -> Difference | None:
    """Return how the start of a case's output is wrong, or None if there is no text to compare."""
    run = runs.run_of(case)
    if not run or run.limit:
        return None
    expected = case.key.expected_output().encode()[:KEPT_BYTES]
    return Difference(run.stdout.decode(errors="replace"), expected.decode(errors="replace"))
