"""Names the mistake behind a report's failed checks, where the evidence points to one."""

from grader.api import Finding, Verdict
from grader.assignments.eight_puzzle.judging.boards import REACHABLE, can_reach
from grader.assignments.eight_puzzle.judging.checks import Examination
from grader.assignments.eight_puzzle.judging.counts import Convention
from grader.assignments.eight_puzzle.judging.reading.facts import Field

USUAL_GOALS = ("123456780", "012345678", "123804765")

_ADVICE = {
    "start-goal-swapped": "The start and the goal are swapped. The file gives the start first.",
    "goal-ignored": "It searches for a goal of its own. Read the goal from the file.",
    "gave-up-early": "It stops before the open list is empty. A search may take 181,440 states.",
    "blank-counted": "The heuristic counts the blank, which is not a tile. That can overestimate.",
    "one-heuristic-for-all": "The count fits another heuristic. Use the one that is asked for.",
    "cost-states-confused": "The cost is the number of moves. The path has one state more.",
}
_OR_CLOSED_EARLY = "Closing a state before it leaves the open list can also give a longer path."


def causes(exam: Examination) -> list[Finding]:
    failed = {field for field, check in exam.checks.items() if check.verdict is Verdict.WRONG}
    if not failed:
        return []
    # The wrong puzzle explains every other difference too.
    if code := _wrong_puzzle(exam, failed):
        return [_finding(code, exam)]
    codes = [_wrong_search(exam, failed), _cost_confused_with_states(exam, failed)]
    return [_finding(code, exam) for code in codes if code]


def _finding(code: str, exam: Examination) -> Finding:
    """The finding for a cause. It is tentative if only a longer path or a failure suggests it."""
    advice = _ADVICE[code]
    if code == "blank-counted" and exam.proven_moves != exam.puzzle.cost:
        advice = f"The heuristic may count the blank, which is not a tile. {_OR_CLOSED_EARLY}"
        return Finding(code, advice, advice=advice, tentative=True)
    echoes_the_goal = exam.report.get(Field.GOAL) in (None, exam.puzzle.goal)
    is_a_guess = code == "goal-ignored" and not exam.path and echoes_the_goal
    return Finding(code, advice, advice=advice, tentative=is_a_guess)


def _wrong_puzzle(exam: Examination, failed: set[Field]) -> str | None:
    puzzle, report = exam.puzzle, exam.report
    echoed = (report.get(Field.START), report.get(Field.GOAL))
    if Field.START in failed and echoed == (puzzle.goal, puzzle.start):
        return "start-goal-swapped"
    others = set(USUAL_GOALS) - {puzzle.goal}
    if echoed[1] in others or any(exam.path and exam.path.reaches(goal) for goal in others):
        return "goal-ignored"
    searched_everything = Field.OUTCOME in failed and (report.get(Field.COUNT) or 0) >= REACHABLE
    misses_usual_goal = puzzle.cost is not None and not can_reach(puzzle.start, USUAL_GOALS[0])
    if searched_everything and misses_usual_goal:
        return "goal-ignored"
    return None


def _wrong_search(exam: Examination, failed: set[Field]) -> str | None:
    count = exam.report.get(Field.COUNT)
    if count is None:
        return None
    is_under_review = exam.checks[Field.OUTCOME].verdict is Verdict.REVIEW
    if exam.report.get(Field.OUTCOME) is False and not is_under_review:
        stopped_short = 0 < count < REACHABLE and failed & {Field.OUTCOME, Field.COUNT}
        return "gave-up-early" if stopped_short else None
    return _wrong_heuristic(exam, failed, count)


def _wrong_heuristic(exam: Examination, failed: set[Field], count: int) -> str | None:
    counts = exam.puzzle.counts.get(exam.heuristic)
    if counts is None or exam.proven_moves is None:
        return None
    if exam.proven_moves != exam.puzzle.cost:
        # Unless closed states are reopened, it may then explore more than we can bound.
        fits = exam.proven_moves <= counts.cost_with_blank and count >= counts.with_blank.start
        return "blank-counted" if fits else None
    if Field.COUNT not in failed:
        return None
    if count in counts.with_blank:
        return "blank-counted"
    for other in exam.puzzle.counts.values():
        if count in other.right[Convention.EXPANDED]:
            return "one-heuristic-for-all"
    return None


def _cost_confused_with_states(exam: Examination, failed: set[Field]) -> str | None:
    moves = exam.moves
    if moves is None or not failed & {Field.COST, Field.PATH_STATES}:
        return None
    is_confused = exam.number(Field.COST) == moves + 1 or exam.number(Field.PATH_STATES) == moves
    return "cost-states-confused" if is_confused else None
