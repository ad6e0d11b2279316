"""What an assignment was marked from, so that a later command can't leave some of it out."""

import contextlib
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from grader.course.digests import cases_digest, config_digest, decision_digests, file_digest
from grader.course.files import CASES_NAME, CourseFiles, decision_files
from grader.course.location import decision_places_in, is_packaged
from grader.course.yaml_file import Problems, read_yaml
from grader.util.files import shown_path


class Reading(BaseModel):
    """How the class's files were read, so that a later command can tell if they have changed."""

    listing_digest: str
    assignment: str | None
    lms: str | None


class Inputs(BaseModel):
    """Paths are absolute. The packaged course and cases have none."""

    output_folder: str
    submissions: str | None = None
    reading: Reading | None = None
    config: str | None = None
    config_digest: str | None = None
    cases: str | None = None
    cases_digest: str | None = None
    times: str | None = None
    times_digest: str | None = None
    decision_places: list[str] = []
    decisions: dict[str, list[str]] = {}
    """The digests of each file's decisions about the assignment."""

    def locate(self, path: str, output_folder: Path) -> Path:
        """Where a file is now, since it may have been moved along with the output folder."""
        with contextlib.suppress(ValueError):
            relative = os.path.relpath(path, self.output_folder)
            moved = (output_folder.resolve() / relative).resolve()
            if moved.exists() or self._moved_with_the_course(path, moved, output_folder):
                return moved
        return Path(path)

    def _moved_with_the_course(self, path: str, moved: Path, output_folder: Path) -> bool:
        """A place for decisions need not exist yet, so it follows what it lies beside."""
        if path not in self.decision_places or moved not in decision_places_in(moved.parent):
            return False
        anchor = self.config or self.submissions
        return bool(anchor and self.locate(anchor, output_folder).is_relative_to(moved.parent))

    @property
    def every_decision(self) -> set[str]:
        return {decision for digests in self.decisions.values() for decision in digests}


def take_inputs(
    files: CourseFiles,
    assignments: Sequence[str],
    submissions: Path,
    reading: Reading | None,
    times: Path | None,
    out: Path,
) -> dict[str, Inputs]:
    """By assignment. Call this before loading the files, so that no later edit goes unnoticed."""
    decisions = {str(path.resolve()): decision_digests(path) for path in files.decisions}
    cases = own_path(files.cases)
    inputs = {}
    for name in assignments:
        inputs[name] = Inputs(
            output_folder=str(out.resolve()),
            submissions=str(submissions.resolve()),
            reading=reading,
            config=own_path(files.config),
            config_digest=config_digest(files.config, name),
            cases=cases,
            cases_digest=cases and cases_digest(files.cases, name),
            times=str(times.resolve()) if times else None,
            times_digest=file_digest(times) if times else None,
            decision_places=[str(place.resolve()) for place in files.decision_places],
            decisions={path: found[name] for path, found in decisions.items() if found.get(name)},
        )
    return inputs


def own_path(path: Path) -> str | None:
    return None if is_packaged(path.resolve()) else str(path.resolve())


def options_left_out(
    before: Inputs, now: Inputs, out: Path, *, config_given: bool, cases_given: bool
) -> list[str]:
    """The options that would bring back what was used before. Naming another file is a choice."""

    def is_same(then: str, current: str | None) -> bool:
        return current in (then, str(before.locate(then, out)))

    def option(name: str, path: str) -> str:
        return f"--{name} {shown_path(before.locate(path, out))}"

    options = []
    if before.config and not config_given and not is_same(before.config, now.config):
        options.append(option("config", before.config))
    if before.cases and not cases_given and not is_same(before.cases, now.cases):
        follows_the_course = _has_usual_cases(before) and (config_given or options)
        if not follows_the_course:
            options.append(option("cases", before.cases))
    if before.times and not now.times:
        options.append(option("times", before.times))
    still_read = {str(path.resolve()) for path in decision_files(map(Path, now.decision_places))}
    for path, decisions in before.decisions.items():
        is_read = any(is_same(path, current) for current in still_read)
        if not is_read and not now.every_decision.issuperset(decisions):
            options.append(option("overrides", path))
    return options


def changed_since(inputs: Inputs, assignment: str, out: Path) -> list[Path]:
    """The decisions, settings, cases and times that have changed since it was marked."""
    changed = []
    places = [inputs.locate(place, out) for place in inputs.decision_places]
    current = {path: decision_digests(path).get(assignment, []) for path in decision_files(places)}
    for path, decisions in current.items():
        if not inputs.every_decision.issuperset(decisions) or not read_yaml(path, Problems()):
            changed.append(path)
    # Results that were copied to another machine have nothing to be held against.
    if any(place.parent.exists() for place in places):
        remaining = {decision for decisions in current.values() for decision in decisions}
        for name, decisions in inputs.decisions.items():
            if not remaining.issuperset(decisions):
                changed.append(inputs.locate(name, out))

    for stored, recorded, current_digest in (
        (inputs.config, inputs.config_digest, partial(config_digest, assignment=assignment)),
        (inputs.cases, inputs.cases_digest, partial(cases_digest, assignment=assignment)),
        (inputs.times, inputs.times_digest, partial(file_digest)),
    ):
        if (
            stored
            and (path := inputs.locate(stored, out)).exists()
            and current_digest(path) != recorded
        ):
            changed.append(path)
    return list(dict.fromkeys(changed))


def _has_usual_cases(inputs: Inputs) -> bool:
    return bool(inputs.config and inputs.cases == str(Path(inputs.config).with_name(CASES_NAME)))
