"""Reads and writes one program's runs in the store, with its recipe and its hints."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from grader.course.course import Runnable
from grader.hints.search import Search
from grader.marking.sequence import (
    complete,
)
from grader.model.cases import Case
from grader.model.findings import Finding, Role
from grader.model.recipe import Discovery, Recipe
from grader.model.runs import NOT_RUN_CODE, Command, Fault, Outcome, Tools
from grader.runner.job import Planner, command_for, plan_job
from grader.runner.store import RunStore, job_key
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.requests import Purpose
from grader.util.hashing import digest

NOT_RUN = Fault("Marking was stopped before this case was run.", NOT_RUN_CODE)


def commands_for(runs: ProgramRuns, cases: Sequence[Case], planner: Planner) -> dict[str, Command]:
    """Return the command for each case by its id, in the way that the sequence wants it run."""
    commands = planner.commands(runs.runnable, cases)
    for id in commands.keys() & runs.ways.keys():
        commands[id] = runs.ways[id].applied_to(commands[id])
    return commands


class StoredProgram:
    """All that the store holds for one program and its toolchain."""

    def __init__(
        self, runnable: Runnable, store: RunStore, tools: Tools, rerun_through: int = 0
    ) -> None:
        """Stored runs numbered up to `rerun_through` are ignored. `--fresh` uses this."""
        program = runnable.original
        self.job = plan_job(program, {}, runnable.usual_exercise, runnable.course)
        toolchain = tools.toolchains[program.language.toolchain_name]
        self.key = job_key(runnable.submission.owner, self.job, tools.sandbox, toolchain)
        self.commands = store.commands_run(self.key, after=rerun_through)
        """The keys of the commands that it has been run with."""
        self._store, self._rerun_through = store, rerun_through
        self.recipe_key = _recipe_key(runnable, self.key)
        self.runnable = runnable
        """The program, with its recipe if an earlier search found one."""
        if self.recipe_key and (saved := self._recall(self.recipe_key)):
            self.runnable = replace(runnable, discovery=_discovery_from(saved))

    def load(self, command: Command) -> Outcome | None:
        return self._store.load(self.key, command.key) if command.key in self.commands else None

    def save(self, command: Command, outcome: Outcome) -> None:
        """Store an outcome. A fault of ours is never stored, so that it is tried again."""
        if not isinstance(outcome, Fault):
            self._store.save(self.key, command.key, outcome)
            self.commands.add(command.key)

    def save_discovery(self, discovery: Discovery) -> None:
        self._remember(self.recipe_key, asdict(discovery))

    def load_hints(self, search: Search) -> list[Finding] | None:
        """Return what this search found, or None if it has not been carried out."""
        if (saved := self._recall(f"hints {digest(self.key, search.key)}")) is None:
            return None
        return [Finding(code, text, tuple(lines), role=Role.HINT) for code, text, lines in saved]

    def save_hints(self, search: Search, hints: Sequence[Finding]) -> None:
        saved = [(hint.code, hint.message, hint.detail) for hint in hints]
        self._remember(f"hints {digest(self.key, search.key)}", saved)

    def _remember(self, name: str, value: object) -> None:
        """Store the outcome of a search with the latest run's number, for `--fresh` to go by."""
        self._store.put(name, f"{self._store.runs_so_far()} {json.dumps(value)}")

    def _recall(self, name: str) -> Any:
        saved_after, _, text = (self._store.get(name) or "0").partition(" ")
        return json.loads(text) if int(saved_after) > self._rerun_through else None

    def judged_runs(self, planner: Planner) -> ProgramRuns | None:
        """Return the judged runs of the marked cases, or None if some are not in the store."""
        runs, cases = ProgramRuns(self.runnable), self.runnable.exercise.runs
        commands = planner.commands(self.runnable, cases)
        for case in cases:
            if not (outcome := self.load(commands[case.id])):
                return None
            runs.add(case, outcome)
        for request in complete(runs, cases, Purpose.MARK):
            commands = commands_for(request.runs, request.cases, planner)
            for case in request.cases:
                request.runs.add(case, self.load(commands[case.id]) or NOT_RUN)
        return runs

    def command_that_counts(self, case: Case, planner: Planner) -> Command:
        """Return the command whose run a case was judged by, which may be a second try's."""
        runs = self.judged_runs(planner) or ProgramRuns(self.runnable)
        return commands_for(runs, [case], planner)[case.id]


def _recipe_key(runnable: Runnable, job_key: str) -> str:
    """Return the name under which the program's search is stored, or "" if it needs none."""
    if not (finder := runnable.recipe_finder):
        return ""
    exercise, program = runnable.usual_exercise, runnable.program
    calibration = [(c.id, command_for(program, c, exercise).key) for c in exercise.calibration]
    return "recipe " + digest(job_key, finder.revision, calibration, exercise.settings_digest)


def _discovery_from(saved: dict[str, Any]) -> Discovery:
    return Discovery(
        _recipe_from(saved["recipe"]),
        tuple(saved["seen"]),
        saved.get("misfit", False),
        tuple(filter(None, map(_recipe_from, saved.get("offers", ())))),
    )


def _recipe_from(fields: dict[str, Any] | None) -> Recipe | None:
    if not fields:
        return None
    for name in ("arguments", "lacks", "unused"):
        if fields.get(name) is not None:
            fields[name] = tuple(fields[name])
    return Recipe(**fields)
