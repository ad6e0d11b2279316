"""Turns the verdicts on a run's reports and table into a judgement.

The judgement has the share of the marks that the run earns, the likely causes of any lost marks,
and a picture of the path. Start at `judge_run`.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from grader.api import Finding, Grid, Grids, Highlight, Judgement, Role, Verdict, Weights
from grader.assignments.eight_puzzle.judging.boards import (
    ALL,
    HEURISTICS,
    REACHABLE,
    Board,
    can_reach,
)
from grader.assignments.eight_puzzle.judging.checks import (
    MISSING_TABLE,
    TABLE,
    UNREAD_TABLE,
    Examination,
    check_table,
)
from grader.assignments.eight_puzzle.judging.parts import PASSED, Check, Field
from grader.assignments.eight_puzzle.judging.puzzle import Mistake, Puzzle
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import Replay

USUAL_GOALS = ("123456780", "012345678", "123804765")
"""The goals that students tend to write into their source. The first is the most common."""

_NOTHING = Fraction(0)
_WORST_FIRST = (Verdict.REVIEW, Verdict.WRONG, Verdict.PASS)

# A picture keeps its whole path in memory until the reports are written.
_MAX_PICTURED_MOVES = 1000
_MAX_BOARDS = 20
_BEFORE_A_BAD_MOVE = 3

_NO_REPORT = Finding("no-report", "It printed no report on this heuristic.")
_FEWER_REPORTS = Finding(
    "fewer-reports",
    "It printed fewer reports than on other boards. We assumed that the last ones are missing, but "
    "a marker must check that it did not skip an earlier one.",
)
_UNSOLVED = Finding(
    "nothing-solved", "It gives neither a legal path nor the optimal cost, so it earns nothing."
)
_ADVICE = {
    "start-goal-swapped": "The start and the goal are swapped. The file gives the start first.",
    "goal-ignored": "It searches for a goal of its own. Read the goal from the file.",
    "gave-up-early": "It gives up before the open list is empty. "
    "A search may have to explore 181,440 states.",
    "cost-states-confused": "The cost is the number of moves. "
    "The number of states on the path is one more than that.",
}


def judge_run(
    output: Output, exams: Mapping[str, Examination], weights: Weights, accepts: Collection[str]
) -> Judgement:
    """Score one run. `exams` has the reports that were found in it, by heuristic.

    If the marker must look at its counts, the run is scored twice: once with those counted as
    wrong, and once with them *cleared*, which means counted as right.
    """
    if output.asked == ALL:
        table = check_table(output, exams)
        if (
            TABLE in accepts
            and table.finding
            and table.finding.code in (MISSING_TABLE, UNREAD_TABLE)
        ):
            table = PASSED
        score = partial(_judge_all, exams, table, weights)
    else:
        score = partial(_judge_report, exams.get(output.asked), weights)
    judgement = score(cleared=False)
    if judgement.share and any(exam.report.may_be_shifted for exam in exams.values()):
        upheld = Judgement(Verdict.WRONG, _NOTHING, (_NO_REPORT,), complete=False)
        return Judgement(
            Verdict.REVIEW, _NOTHING, (_FEWER_REPORTS,), if_cleared=judgement, if_upheld=upheld
        )
    if judgement.verdict is not Verdict.REVIEW:
        return judgement
    cleared = score(cleared=True)
    if cleared.share == judgement.share:
        # The marker's answer could not change the mark, so there is nothing to ask.
        return cleared
    return replace(judgement, if_cleared=cleared)


def _judge_report(exam: Examination | None, weights: Weights, *, cleared: bool) -> Judgement:
    """Score one report. With `cleared`, any part that is under review passes."""
    if exam is None or exam.report.is_empty:
        return Judgement(Verdict.WRONG, _NOTHING, (_NO_REPORT,), complete=False)

    checks = {field: _after_review(check, cleared) for field, check in exam.checks.items()}
    if _has_wrong_outcome(exam):
        # A wrong outcome earns nothing for the case, so the other parts don't count.
        checks = {Field.OUTCOME: checks[Field.OUTCOME]}
    verdict = _worst([check.verdict for check in checks.values()])
    share = _share_earned(checks, weights)

    findings = _find_causes(exam)
    is_explained = _is_explained(exam, checks, findings)
    for check in sorted(checks.values(), key=lambda check: _WORST_FIRST.index(check.verdict)):
        if check.finding:
            findings.append(check.finding)
    if share and not _shows_a_solution(exam, checks):
        share = _NOTHING
        findings.append(_UNSOLVED)

    complete = not any(finding.code.startswith("missing-") for finding in findings)
    judgement = Judgement(
        verdict, share, tuple(findings), complete=complete, is_explained=is_explained
    )
    if verdict is Verdict.PASS or (exam.path and exam.path.moves > _MAX_PICTURED_MOVES):
        return judgement
    picture = partial(_draw_path, exam.puzzle, exam.path)
    return judgement.with_cause(replace(judgement.cause, picture=picture))


def _judge_all(
    exams: Mapping[str, Examination], table: Check, weights: Weights, *, cleared: bool
) -> Judgement:
    """Score a run of `all`: the table has its own weight, and the reports share the rest."""
    reports = {
        name: _judge_report(exams.get(name), weights, cleared=cleared) for name in HEURISTICS
    }
    findings = _combine_findings(reports, table)
    complete = all(report.complete for report in reports.values())
    has_no_table = any(finding.code == MISSING_TABLE for finding in findings)
    complete = complete and not has_no_table
    if any(map(_has_wrong_outcome, exams.values())):
        return Judgement(Verdict.WRONG, _NOTHING, tuple(findings), complete=complete)
    whole = sum(weights.values())
    mean = sum(report.share for report in reports.values()) / Fraction(len(reports))
    earned = mean * (whole - weights[TABLE])
    has_reports = not all(exam.report.is_empty for exam in exams.values())
    # A table that agrees with worthless reports is worthless too.
    if table.verdict is Verdict.PASS and (mean or not has_reports):
        earned += weights[TABLE]
    verdict = _worst([table.verdict, *(report.verdict for report in reports.values())])
    is_explained = all(report.is_explained for report in reports.values())
    is_explained = is_explained and (has_no_table or table.verdict is Verdict.PASS)
    return Judgement(
        verdict, earned / whole, tuple(findings), complete=complete, is_explained=is_explained
    )


def _after_review(check: Check, cleared: bool) -> Check:
    """Return the check, or a pass if it was under review and has been cleared."""
    return PASSED if cleared and check.verdict is Verdict.REVIEW else check


def _has_wrong_outcome(exam: Examination) -> bool:
    """Return True if the report is wrong about whether the puzzle can be solved.

    A report that states no outcome is wrong in this way only on an unsolvable puzzle, and only if
    it has no right count to show that its search ran out of states.
    """
    if exam.checks[Field.OUTCOME].verdict is not Verdict.WRONG:
        return False
    if exam.report.outcome is not None:
        return True
    has_no_count = exam.checks[Field.COUNT].verdict is Verdict.WRONG or not exam.report.count
    return exam.puzzle.cost is None and has_no_count


def _share_earned(checks: dict[Field, Check], weights: Weights) -> Fraction:
    """Return the weight of the parts that passed, as a share of all the checked parts' weight."""
    passed = [field for field, check in checks.items() if check.verdict is Verdict.PASS]
    offered = sum(weights[field] for field in checks)
    if not offered:
        # A course may give weight only to parts that a report of failure doesn't have.
        return Fraction(1) if len(passed) == len(checks) else _NOTHING
    return Fraction(sum(weights[field] for field in passed), offered)


def _shows_a_solution(exam: Examination, checks: dict[Field, Check]) -> bool:
    """Return False if the puzzle is solvable, but the report has neither a path nor its cost.

    The path must be legal and reach the goal, and the cost must be the optimal one. A report with
    neither earns nothing.
    """
    if exam.puzzle.cost is None or exam.proven_moves is not None:
        return True
    return exam.report.cost == exam.puzzle.cost or checks[Field.PATH].verdict is Verdict.PASS


def _combine_findings(reports: dict[str, Judgement], table: Check) -> list[Finding]:
    """Return the findings of every report and of the table, with the worst verdict's first."""
    findings = []
    for verdict in _WORST_FIRST:
        for name, report in reports.items():
            if report.verdict is not verdict:
                continue
            for finding in report.findings:
                findings.append(_label_with_heuristic(name, finding))
        if table.verdict is verdict and table.finding:
            findings.append(table.finding)
    return findings


def _label_with_heuristic(heuristic: str, finding: Finding) -> Finding:
    """Return the finding as a note that says which heuristic's report it is about."""
    # Only a named cause has advice here, and the advice is its whole message. Advice is shown apart
    # from the rest of a message, so this label must be a sentence that can stand alone.
    label = f"This happens with {heuristic}." if finding.advice else f"{heuristic}:"
    return replace(finding, message=f"{label} {finding.message}", role=Role.NOTE)


def _worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)


# Naming the causes of lost marks


def _find_causes(exam: Examination) -> list[Finding]:
    """Return a finding for each known mistake that explains the report's wrong parts."""
    failed = {field for field, check in exam.checks.items() if check.verdict is Verdict.WRONG}
    if not failed:
        return []
    # The wrong puzzle explains every other difference too.
    if code := _wrong_puzzle_code(exam, failed):
        return [_cause(code, exam)]
    found = []
    if _gave_up_early(exam, failed):
        found.append(_cause("gave-up-early", exam))
    elif _has_a_wrong_search(exam, failed) and (mistake := exam.counting.mistake(exam.search)):
        found.append(mistake)
    if _confuses_cost_with_states(exam, failed):
        found.append(_cause("cost-states-confused", exam))
    return found


def _is_explained(exam: Examination, checks: dict[Field, Check], causes: list[Finding]) -> bool:
    """Return True if each wrong part follows from a mistake that no misreading could imitate."""
    certain = {cause.code for cause in causes if not cause.tentative}
    if "gave-up-early" in certain:
        return True
    explained = set()
    if certain & {Mistake.BLANK_COUNTED, Mistake.CLOSED_ON_GENERATION}:
        if exam.report.count is not None:
            explained.add(Field.COUNT)
        if exam.proven_moves is not None:
            explained.add(Field.PATH)
            if exam.report.cost == exam.proven_moves:
                explained.add(Field.COST)
    is_silent = exam.report.outcome is None and not exam.report.has_unread_remarks
    if is_silent and exam.path_is_success is False:
        explained.add(Field.OUTCOME)
    return all(own.verdict is Verdict.PASS or field in explained for field, own in checks.items())


def _cause(code: str, exam: Examination) -> Finding:
    """Return the finding for a cause.

    An ignored goal is only tentative if the report shows neither a path nor a different goal.
    """
    advice = _ADVICE[code]
    echoes_the_goal = exam.report.goal in (None, exam.puzzle.goal)
    is_a_guess = code == "goal-ignored" and not exam.path and echoes_the_goal
    return Finding(code, advice, advice=advice, tentative=is_a_guess)


def _wrong_puzzle_code(exam: Examination, failed: set[Field]) -> str | None:
    """Return the cause's code if the program seems to have solved a different puzzle."""
    puzzle, report = exam.puzzle, exam.report
    echoed = (report.start, report.goal)
    if Field.START in failed and echoed == (puzzle.goal, puzzle.start):
        return "start-goal-swapped"
    others = set(USUAL_GOALS) - {puzzle.goal}
    if echoed[1] in others or any(exam.path and exam.path.reaches(goal) for goal in others):
        return "goal-ignored"
    searched_everything = Field.OUTCOME in failed and (report.count or 0) >= REACHABLE
    misses_usual_goal = puzzle.cost is not None and not can_reach(puzzle.start, USUAL_GOALS[0])
    if searched_everything and misses_usual_goal:
        return "goal-ignored"
    return None


def _gave_up_early(exam: Examination, failed: set[Field]) -> bool:
    """Return True if the program reports failure before it has explored every state."""
    stopped_short = 0 < (exam.report.count or 0) < REACHABLE
    is_wrong = bool(failed & {Field.OUTCOME, Field.COUNT})
    return exam.report.outcome is False and stopped_short and is_wrong


def _has_a_wrong_search(exam: Examination, failed: set[Field]) -> bool:
    """Return True if the count is wrong, or the path reaches the goal but is too long."""
    if exam.report.count is not None and Field.COUNT in failed:
        return True
    return exam.proven_moves is not None and Field.PATH in failed


def _confuses_cost_with_states(exam: Examination, failed: set[Field]) -> bool:
    """Return True if the cost is given as the number of states on the path, or the reverse."""
    if exam.moves is None or not failed & {Field.COST, Field.PATH_STATES}:
        return False
    return exam.report.cost == exam.moves + 1 or exam.report.path_states == exam.moves


# Drawing the path


def _draw_path(puzzle: Puzzle, path: Replay | None) -> Grids:
    """Return a picture of the path up to where it goes wrong, or of the puzzle if it has none."""
    goal = _grid(puzzle.goal, "the goal", "right")
    if path is None:
        return Grids("The puzzle.", (_grid(puzzle.start, "the start"), goal))
    steps = [_grid(path.legal[0], "the start")]
    for move, board in enumerate(path.legal[1:], 1):
        steps.append(_grid(board, f"move {move}"))
    last, number = path.legal[-1], path.moves + 1
    if path.is_broken:
        caption = f"move {number}: {'not legal' if path.bad_board else 'off the board'}"
        bad = _grid(path.bad_board or last, caption, "wrong", unlike=last)
        return Grids("Your path, up to its first bad move.", (*steps[-_BEFORE_A_BAD_MOVE:], bad))
    if last != puzzle.goal:
        end = _grid(last, "where it ends", "wrong", unlike=puzzle.goal)
        return Grids("The end of your path.", (*steps[-_BEFORE_A_BAD_MOVE:-1], end, goal))
    if len(steps) > _MAX_BOARDS:
        return Grids("The end of your path.", tuple(steps[-_MAX_BOARDS:]))
    return Grids("Your path.", tuple(steps))


def _grid(
    board: Board, caption: str, role: Highlight = "plain", unlike: Board | None = None
) -> Grid:
    """Return one board of a picture, marking the cells that differ from the board `unlike`."""
    marked: frozenset[int] = frozenset()
    if unlike:
        marked = frozenset(place for place in range(9) if board[place] != unlike[place])
    return Grid(board.replace("0", " "), caption, role, marked)
