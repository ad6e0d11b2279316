"""Names the mistake behind a report's failed checks, where the evidence points to one."""

from grader.api import Finding, Verdict
from grader.assignments.eight_puzzle.judging.boards import REACHABLE, can_reach
from grader.assignments.eight_puzzle.judging.checks import Examination
from grader.assignments.eight_puzzle.judging.reading.report import Field

USUAL_GOALS = ("123456780", "012345678", "123804765")

_ADVICE = {
    "start-goal-swapped": "The start and the goal are swapped. The file gives the start first.",
    "goal-ignored": "It searches for a goal of its own. Read the goal from the file.",
    "gave-up-early": "It stops before the open list is empty. A search may take 181,440 states.",
    "cost-states-confused": "The cost is the number of moves. The path has one state more.",
}


def causes(exam: Examination) -> list[Finding]:
    failed = {field for field, check in exam.checks.items() if check.verdict is Verdict.WRONG}
    if not failed:
        return []
    # The wrong puzzle explains every other difference too.
    if code := _wrong_puzzle(exam, failed):
        return [_finding(code, exam)]
    found = []
    if _gave_up_early(exam, failed):
        found.append(_finding("gave-up-early", exam))
    elif _has_a_wrong_search(exam, failed) and (mistake := exam.counting.mistake(exam.search)):
        found.append(mistake)
    if _confuses_cost_with_states(exam, failed):
        found.append(_finding("cost-states-confused", exam))
    return found


def _finding(code: str, exam: Examination) -> Finding:
    """The finding for a cause. It is tentative if only a failure suggests it."""
    advice = _ADVICE[code]
    echoes_the_goal = exam.report.goal in (None, exam.puzzle.goal)
    is_a_guess = code == "goal-ignored" and not exam.path and echoes_the_goal
    return Finding(code, advice, advice=advice, tentative=is_a_guess)


def _wrong_puzzle(exam: Examination, failed: set[Field]) -> str | None:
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
    stopped_short = 0 < (exam.report.count or 0) < REACHABLE
    is_wrong = bool(failed & {Field.OUTCOME, Field.COUNT})
    return exam.report.outcome is False and stopped_short and is_wrong


def _has_a_wrong_search(exam: Examination, failed: set[Field]) -> bool:
    if exam.report.count is not None and Field.COUNT in failed:
        return True
    return exam.proven_moves is not None and Field.PATH in failed


def _confuses_cost_with_states(exam: Examination, failed: set[Field]) -> bool:
    if exam.moves is None or not failed & {Field.COST, Field.PATH_STATES}:
        return False
    return exam.report.cost == exam.moves + 1 or exam.report.path_states == exam.moves
