"""Every assignment that the grader knows."""

from grader.assignments.eight_puzzle.assignment import EIGHT_PUZZLE
from grader.assignments.three_digits.assignment import THREE_DIGITS
from grader.util.errors import SetupError
from grader.util.text import suggestion

ASSIGNMENTS = {assignment.name: assignment for assignment in (THREE_DIGITS, EIGHT_PUZZLE)}


def require_assignment(name: str | None) -> None:
    if name is not None and name not in ASSIGNMENTS:
        raise SetupError(f'There is no assignment "{name}". {suggestion(name, ASSIGNMENTS)}')
