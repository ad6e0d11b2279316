"""Plans the commands that may build a program, and fills in the command line that runs it."""

from grader.intake.headers import header_folders, precompiled_header_options
from grader.intake.submission import PackagingIssue, Program
from grader.languages.language import fill
from grader.model.findings import Finding, Role
from grader.model.runs import Build, Command, Limits
from grader.util.text import listed


def plan_builds(program: Program, limits: Limits) -> tuple[Build, ...]:
    """Return the builds to try, the usual one first. There are none if the language needs none."""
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
                argv = command_line(language.build, program, limits, sources=given)
                if options:
                    argv += options
                else:
                    # The precompiled header works only with the usual options.
                    argv += precompiled_header_options(program, sources)
                command = Command(argv, limits, language.added_sources)
                builds.setdefault(argv, Build(command, sources, dialect, folders))
    return tuple(builds.values())


def build_findings(worked: Build, usual: Build) -> list[Finding]:
    """Describe how the build that worked differs from the usual one."""
    findings = []
    if worked.dialect:
        message = f"It builds only with other compiler options: {' '.join(worked.dialect)}."
        findings.append(Finding(PackagingIssue.OTHER_DIALECT, message, role=Role.PACKAGING))
    if worked.header_folders:
        message = f"It builds only with the headers in {listed(list(worked.header_folders))}."
        findings.append(Finding(PackagingIssue.HEADER_FOLDER, message, role=Role.PACKAGING))
    if left_out := [path for path in usual.sources if path not in worked.sources]:
        message = f"It builds only without {listed(left_out)}."
        findings.append(Finding("sources-left-out", message, role=Role.PACKAGING))
    return findings


def command_line(
    template: tuple[str, ...],
    program: Program,
    limits: Limits,
    *,
    sources: tuple[str, ...] = (),
    arguments: tuple[str, ...] = (),
) -> tuple[str, ...]:
    """Fill in a language's `build` or `run` command. `sources` defaults to the usual set."""
    quoted = ("'" + argument.replace("'", "''") + "'" for argument in arguments)
    values = {
        "main": program.main,
        "name": program.name,
        "sources": sources or program.source_sets[0],
        "arguments": arguments,
        "quoted_arguments": ", ".join(quoted),
        "class_path": program.language.path_separator.join((".", *program.libraries)),
        "memory_mb": str(limits.memory_mb),
    }
    return fill(template, values)
