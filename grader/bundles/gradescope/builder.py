"""Builds the autograder's zip, which holds the answer keys but not the reference solution.

The zip includes its Python libraries, so it needs nothing from pip.
"""

import io
import zipfile
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files

from grader.bundles.gradescope.budget import MIN_PROGRAM_MB, Budget, misfits
from grader.bundles.packing import pack, zip_names
from grader.marking.context import Context
from grader.util.errors import SetupError

_EXECUTABLE = 0o100755 << 16


def is_an_autograder(contents: bytes) -> bool:
    """Return True if `build_autograder` made this file, and nothing has been added to it."""
    return sorted(zip_names(contents)) == ["autograder.pyz", "run_autograder", "setup.sh"]


def build_autograder(
    context: Context,
    assignment: str | None,
    hidden_visibility: str,
    budget: Budget,
    warn: Callable[[str], None],
) -> bytes:
    course = context.course
    if pinned := [
        language.name for language in course.accepted_languages.values() if language.image
    ]:
        raise SetupError(
            f"The course names a Docker image for {pinned[0]}, but Gradescope can't run Docker. "
            "In config.yaml, replace that `image` with `packages`."
        )
    # Gradescope handles deadlines and marking by hand itself, so ours are left out.
    exercises = {
        name: replace(course.exercises[name], deadline=None, items={}, runs_hidden_cases_last=True)
        for name in course.in_use
        if assignment in (None, name)
    }
    if not exercises:
        raise SetupError(f"There are no cases for {assignment}.")
    course = context.ready_to_pack(replace(course, exercises=exercises), exercises)
    if any(budget.program_mb(exercise) < MIN_PROGRAM_MB for exercise in exercises.values()):
        raise SetupError(
            f"{budget.memory_mb:,} MB leaves no room for a program. Raise --memory-mb."
        )
    for warning in misfits(course, budget):
        warn(warning)
    settings = (hidden_visibility, str(budget.minutes), str(budget.memory_mb))
    packages: set[str] = set()
    for language in course.accepted_languages.values():
        # The autograder installs an optional language itself, when a submission needs it.
        if not language.optional:
            packages.update(language.packages)
    here = files(__package__)
    setup_script = here.joinpath("setup.sh").read_bytes()
    contents = {
        "setup.sh": setup_script.replace(b"@PACKAGES@", " ".join(sorted(packages)).encode()),
        "run_autograder": here.joinpath("run_autograder").read_bytes(),
        "autograder.pyz": pack(__package__, course, *settings),
    }
    upload = io.BytesIO()
    with zipfile.ZipFile(upload, "w") as archive:
        for name, data in contents.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = _EXECUTABLE
            archive.writestr(member, data)
    return upload.getvalue()
