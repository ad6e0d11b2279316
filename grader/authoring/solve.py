"""`grader solve`: asks a packaged assignment's reference for its answer to one input file."""

from pathlib import Path

from grader.course.loading import load_assignments
from grader.model.assignment import InputError
from grader.model.runs import MB
from grader.util.errors import SetupError
from grader.util.text import decode, suggestion

MAX_INPUT_MB = 1


def solve_file(config: Path, name: str, group: str, file: Path) -> str:
    """Return what a perfect program prints for `file`. The group may be in any letter case."""
    assignments = load_assignments(config)
    if name not in assignments:
        raise SetupError(f'There is no assignment "{name}". {suggestion(name, assignments)}')
    assignment = assignments[name]
    if not assignment.can_solve:
        raise SetupError(f"{name} has a reference program of its own. Run that instead.")
    spellings = {known.lower(): known for known in assignment.groups}
    if group.lower() not in spellings:
        choices = ", ".join(assignment.groups)
        raise SetupError(
            f'There is no {assignment.group_noun} "{group}". The choices are {choices}.'
        )
    with file.open("rb") as stream:
        contents = stream.read(MAX_INPUT_MB * MB + 1)
    if len(contents) > MAX_INPUT_MB * MB:
        raise SetupError(f"{file} is larger than {MAX_INPUT_MB} MB.")
    try:
        return assignment.solve(spellings[group.lower()], decode(contents))
    except InputError as error:
        raise SetupError(f"{file}:{error.line}: {error}") from error
