"""Tries the ways to build a program in turn, until one works."""

import re
from collections.abc import Sequence

from grader.intake.commands import Build
from grader.languages.language import Language
from grader.model.runs import BuildFailure, Run
from grader.sandbox.base import Session


def run_builds(builds: Sequence[Build], language: Language, session: Session) -> int | BuildFailure:
    """Returns the index of the first build that works, or else the most helpful failure."""
    failures: list[tuple[Build, Run]] = []
    over_limit = set()
    for index, build in enumerate(builds):
        if build.sources in over_limit:
            continue
        run = session.run(build.command, keep=True)
        if run.succeeded:
            return index
        failures.append((build, run))
        if run.limit:
            over_limit.add(build.sources)
    return BuildFailure(_clearest_failure(failures, language)) if failures else 0


def _clearest_failure(failures: list[tuple[Build, Run]], language: Language) -> Run:
    """Returns the usual build's run, unless header folders or a dialect remove some errors."""
    full = [(build, run) for build, run in failures if build.sources == failures[0][0].sources]
    runs = [run for build, run in full if build.header_folders] or [run for _, run in full]

    def errors(run: Run) -> set[str]:
        return set(re.findall(language.complaint, run.stderr.decode(errors="replace")))

    clearest = runs[0]
    for run in runs[1:]:
        found = errors(run)
        if found and found < errors(clearest):
            clearest = run
    return clearest
