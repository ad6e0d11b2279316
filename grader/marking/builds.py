"""The ways to build a program, which are tried in turn until one works."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.findings import Finding
from grader.intake.headers import header_folders
from grader.intake.submission import Program, Slip
from grader.languages.language import Language
from grader.marking.commands import command_line
from grader.sandbox.base import Command, Limits, Run, Session
from grader.text import listed


@dataclass(frozen=True)
class Build:
    command: Command
    sources: tuple[str, ...]
    dialect: tuple[str, ...]
    header_folders: tuple[str, ...]


@dataclass(frozen=True)
class BuildFailure:
    run: Run


def plan_builds(program: Program, limits: Limits) -> tuple[Build, ...]:
    """The usual command comes first. A language that needs no build has none."""
    language = program.language
    if not language.build:
        return ()
    folder_choices: list[tuple[str, ...]] = [()]
    if language.header_option and (folders := header_folders(program)):
        folder_choices.append(folders)

    builds: dict[tuple[str, ...], Build] = {}
    for dialect in ((), *language.dialects):
        for folders in folder_choices:
            # "./" keeps a folder called "-" or "=x" from meaning something else.
            options = (*dialect, *(f"{language.header_option}./{name}" for name in folders))
            for sources in program.source_sets:
                given = (*sources, *language.added_sources)
                words = command_line(language.build, program, limits, sources=given) + options
                command = Command(words, limits, language.added_sources)
                builds.setdefault(words, Build(command, sources, dialect, folders))
    return tuple(builds.values())


def run_builds(builds: Sequence[Build], language: Language, session: Session) -> int | BuildFailure:
    """The index of the first build that works, or else the failure that tells most."""
    failures: list[tuple[Build, Run]] = []
    too_costly = set()
    for index, build in enumerate(builds):
        if build.sources in too_costly:
            continue
        run = session.run(build.command, keep=True)
        if run.succeeded:
            return index
        failures.append((build, run))
        if run.limit:
            too_costly.add(build.sources)
    return BuildFailure(_clearest_failure(failures, language)) if failures else 0


def _clearest_failure(failures: list[tuple[Build, Run]], language: Language) -> Run:
    """The usual build's, unless header folders or a dialect get rid of some of its errors."""
    whole = [(build, run) for build, run in failures if build.sources == failures[0][0].sources]
    runs = [run for build, run in whole if build.header_folders] or [run for _, run in whole]

    def errors(run: Run) -> set[str]:
        return set(re.findall(language.complaint, run.stderr.decode(errors="replace")))

    clearest = runs[0]
    for run in runs[1:]:
        if set() < errors(run) < errors(clearest):
            clearest = run
    return clearest


def build_findings(worked: Build, usual: Build) -> list[Finding]:
    """What had to differ from the usual build."""
    findings = []
    if worked.dialect:
        message = f"It builds only with other compiler options: {' '.join(worked.dialect)}."
        findings.append(Finding(Slip.OTHER_DIALECT, message))
    if worked.header_folders:
        message = f"It builds only with the headers in {listed(list(worked.header_folders))}."
        findings.append(Finding(Slip.HEADER_FOLDER, message))
    if left_out := [path for path in usual.sources if path not in worked.sources]:
        message = f"It builds only without {listed(left_out)}."
        findings.append(Finding("sources-left-out", message))
    return findings
