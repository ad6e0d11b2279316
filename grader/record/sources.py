"""Describes the files that an assignment is marked from, with a hash of what each one says.

The hashes come from the files alone, so they can be compared without loading the course.
Comments, layout and other assignments' settings don't change them.
"""

import contextlib
import hashlib
import os
import stat
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.course.case_files import paths_named_in
from grader.course.files import (
    CASES_NAME,
    CONFIG_NAME,
    CourseFiles,
    answer_files,
    case_files,
    decision_files,
)
from grader.course.location import decision_places_in, is_packaged, packaged_course
from grader.course.overrides import CHANGE_NO_MARK, split_entry
from grader.course.yaml_file import Problems, read_yaml
from grader.lms.people import people_file, read_students
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.schema import read_files
from grader.util.errors import SetupError
from grader.util.hashing import digest

DecisionIds = dict[str, list[str]]
"""The ids of the decisions in one file about one assignment, by student."""

# The settings of a course's own assignment that name code, which can change a result.
_PROGRAM_KEYS = ("reference", "checker", "mistakes", "generator", "provided")


@dataclass(frozen=True)
class Reading:
    """How the class's files were read, so that a later command can read them in the same way."""

    listing_digest: str
    assignment: str | None
    lms: str | None


@dataclass(frozen=True)
class Sources:
    """The files that one assignment was marked from. The packaged course's have no path."""

    output_folder: str
    submissions: str | None = None
    reading: Reading | None = None
    config: str | None = None
    config_digest: str | None = None
    cases: str | None = None
    cases_digest: str | None = None
    times: str | None = None
    times_digest: str | None = None
    decision_places: tuple[str, ...] = ()
    decisions: dict[str, DecisionIds] = field(default_factory=dict)
    """By the file's path."""
    people_digest: str | None = None
    """A hash of the students in the people.csv beside the config, if it lists any."""

    def inputs_digest(self, id: str, attempts_digest: str) -> str:
        """Return a hash of all that one student's result is computed from."""
        decisions: set[str] = set()
        for by_student in self.decisions.values():
            decisions.update(by_student.get(id, ()), by_student.get(WHOLE_ASSIGNMENT, ()))
        return digest(self.config_digest, self.cases_digest, sorted(decisions), attempts_digest)

    def every_decision(self) -> set[tuple[str, str]]:
        """Return each decision as the student's id and its own, whichever file it is in."""
        found: set[tuple[str, str]] = set()
        for by_student in self.decisions.values():
            found |= pairs_of(by_student)
        return found

    def locate(self, path: str, out: Path) -> Path:
        """Return where a file is now, since it may have been moved along with the output folder."""
        with contextlib.suppress(ValueError):
            moved = (out.resolve() / os.path.relpath(path, self.output_folder)).resolve()
            if moved.exists() or self._has_moved_with_the_course(path, moved, out):
                return moved
        return Path(path)

    def course_files(self, out: Path) -> CourseFiles:
        """Return the course's files. Raises `SetupError` if they are no longer there."""
        config = self.locate(self.config, out) if self.config else packaged_course() / CONFIG_NAME
        cases = self.locate(self.cases, out) if self.cases else packaged_course() / CASES_NAME
        for path in (config, cases):
            if not path.exists():
                raise SetupError(f"{out} was marked by {path}, which is no longer there.")
        return CourseFiles(config, cases, tuple(self.locate(p, out) for p in self.decision_places))

    def as_now(self, assignment: str, out: Path) -> "Sources":
        """Return the same files where they are now, with the hashes of what they say now.

        A file that is gone keeps its hash, as results may have been copied to another machine.
        """

        def located(path: str | None) -> str | None:
            return str(self.locate(path, out)) if path else None

        now = replace(
            self,
            output_folder=str(out.resolve()),
            submissions=located(self.submissions),
            config=located(self.config),
            cases=located(self.cases),
            times=located(self.times),
            decision_places=tuple(str(self.locate(place, out)) for place in self.decision_places),
        )
        if now.config and os.path.exists(now.config):
            now = replace(
                now,
                config_digest=config_digest(Path(now.config), assignment),
                people_digest=people_digest(Path(now.config)),
            )
        if now.cases and os.path.exists(now.cases):
            now = replace(now, cases_digest=cases_digest(Path(now.cases), assignment))
        if now.times and os.path.exists(now.times):
            now = replace(now, times_digest=file_digest(Path(now.times)))
        places = [Path(place) for place in now.decision_places]
        if any(place.parent.exists() for place in places):
            decisions = _decisions_by_assignment(decision_files(places), [assignment])
            now = replace(now, decisions=decisions[assignment])
        return now

    def changed_files(self, now: "Sources", out: Path) -> list[Path]:
        """Return the files that say something else in `now`."""
        changed = []
        decided_then, decided_now = self.every_decision(), now.every_decision()
        for path, by_student in now.decisions.items():
            if not pairs_of(by_student) <= decided_then:
                changed.append(Path(path))
        for path, by_student in self.decisions.items():
            if not pairs_of(by_student) <= decided_now:
                changed.append(self.locate(path, out))
        if now.config and now.config_digest != self.config_digest:
            changed.append(Path(now.config))
        if now.config and now.people_digest != self.people_digest:
            changed.append(people_file(Path(now.config)))
        if now.cases and now.cases_digest != self.cases_digest:
            changed.append(Path(now.cases))
        if now.times and now.times_digest != self.times_digest:
            changed.append(Path(now.times))
        return list(dict.fromkeys(changed))

    def _has_moved_with_the_course(self, path: str, moved: Path, out: Path) -> bool:
        """A place for decisions need not exist yet, so it follows the files that it lies beside."""
        if path not in self.decision_places or moved not in decision_places_in(moved.parent):
            return False
        neighbour = self.config or self.submissions
        return bool(neighbour and self.locate(neighbour, out).is_relative_to(moved.parent))


def take_sources(
    files: CourseFiles,
    assignments: Sequence[str],
    submissions: Path,
    reading: Reading,
    times: Path | None,
    out: Path,
) -> dict[str, Sources]:
    """Describe the files for each assignment.

    Call this before loading them. An edit in between then makes the results outdated, where it
    would otherwise go unnoticed.
    """
    decisions = _decisions_by_assignment(files.decisions, assignments)
    cases, people = own_path(files.cases), people_digest(files.config)
    sources = {}
    for name in assignments:
        sources[name] = Sources(
            output_folder=str(out.resolve()),
            submissions=str(submissions.resolve()),
            reading=reading,
            config=own_path(files.config),
            config_digest=config_digest(files.config, name),
            cases=cases,
            cases_digest=cases_digest(files.cases, name) if cases else None,
            times=str(times.resolve()) if times else None,
            times_digest=file_digest(times) if times else None,
            decision_places=tuple(str(place.resolve()) for place in files.decision_places),
            decisions=decisions[name],
            people_digest=people,
        )
    return sources


def own_path(path: Path) -> str | None:
    """Return the absolute path, or None for a file of the packaged course."""
    return None if is_packaged(path.resolve()) else str(path.resolve())


def decision_ids(entries: Any, shared: Iterable[tuple[str, Any]] = ()) -> DecisionIds:
    """Return the ids of the decisions in one assignment's part of a file.

    `shared` has the id and the fields of each reusable comment that any marker has added. Such a
    comment is listed only under the students whose marks use it, so adding one outdates nobody.
    """
    definitions = [(id, as_mapping(fields)) for id, fields in shared]
    ids = {}
    for student, entry in as_mapping(entries).items():
        found = []
        for written in split_entry(entry):
            if written.key not in CHANGE_NO_MARK:
                found.append(written.id)
            if written.key == "items" and (used := as_mapping(written.fields).get("comments")):
                used = used if isinstance(used, list) else [used]
                for id, fields in definitions:
                    if fields.get("item") == written.part and fields.get("name") in used:
                        found.append(id)
        if found:
            ids[student] = found
    return ids


def pairs_of(by_student: DecisionIds) -> set[tuple[str, str]]:
    return {(id, decision) for id, decisions in by_student.items() for decision in decisions}


def configured_assignments(config: Path) -> list[str]:
    return list(as_mapping(read_mapping(config).get("assignments")))


def marking_programs(
    config: Path, assignment: str, keys: Collection[str] = _PROGRAM_KEYS
) -> list[Path]:
    """Return the files and folders of the course's own programs for this assignment."""
    own = as_mapping(as_mapping(read_mapping(config).get("assignments")).get(assignment))
    names: list[object] = []
    for key in keys:
        names += own[key] if isinstance(own.get(key), list) else [own.get(key)]
    return [config.resolve().parent / name for name in names if isinstance(name, str)]


def config_digest(config: Path, assignment: str, keys: Collection[str] = _PROGRAM_KEYS) -> str:
    """Return a hash of the settings that bear on one assignment, and of the programs they name."""
    settings = read_mapping(config)
    own = as_mapping(as_mapping(settings.pop("assignments", None)).get(assignment))
    # Of the site's and the term's settings, only the free late days can change a mark.
    settings.pop("site", None)
    for key in ("opens", "release", "attempts"):
        own.pop(key, None)
    if as_mapping(settings.pop("term", None)).get("late_days"):
        settings |= _free_day_settings(config, assignment)
    late = as_mapping(own.get("late"))
    if "applied_by" in late:
        # Only an export reads this setting, so adding it leaves the results current.
        del late["applied_by"]
        own["late"] = late
        if not late:
            del own["late"]
    programs = []
    # The provided files are hashed apart, since their names matter as well as their contents.
    for path in marking_programs(config, assignment, [key for key in keys if key != "provided"]):
        files = sorted(path.rglob("*")) if os.path.isdir(path) else [path]
        programs += [file_digest(file) for file in files if "__pycache__" not in file.parts]
    provided = map(_folder_digest, marking_programs(config, assignment, ["provided"]))
    return digest(settings, own, list(filter(None, programs)), *provided)


def _free_day_settings(config: Path, assignment: str) -> dict[str, Any]:
    """Return an assignment's rule for free days, which rests on the other assignments' settings."""
    # Loading takes most of the grader, which is slow to import.
    from grader.course.loading import load_term

    try:
        rule = load_term(config).free_day_rule(assignment)
    except SetupError:
        return {"term": None}
    return {"term": vars(rule)} if rule.days else {}


def people_digest(config: Path) -> str | None:
    """Return a hash of what people.csv says of the students. Its staff can change no result."""
    try:
        students = read_students(people_file(config))
    except SetupError as error:
        return digest(str(error))
    return (
        digest([(own.id, own.name, own.email, own.team) for own in students]) if students else None
    )


def cases_digest(cases: Path, assignment: str) -> str:
    """Return a hash of one assignment's files of cases."""
    # The path counts too, because a folder's name can hide the cases in it.
    found = case_contents(cases, assignment)
    files = [(path.relative_to(cases).as_posix(), said) for path, said in found.items()]
    answers = [file_digest(answer) for path, answer in answer_files(cases).items() if path in found]
    named: list[str | None] = []
    for path, said in found.items():
        listed_cases = as_mapping(said).get("cases")
        for case in listed_cases if isinstance(listed_cases, list) else ():
            named += map(_folder_digest, paths_named_in(case, path, ["files", "answer_file"]))
    return digest(files, *answers, *named)


def _folder_digest(place: Path) -> str | None:
    """Return a hash of the names and contents of the files that the course reads at a path."""
    try:
        return digest(read_files(place))
    except ValueError:
        return None


def case_contents(cases: Path, assignment: str) -> dict[Path, Any]:
    """Return what each file of cases says, for those in the assignment's folder or that name it."""
    contents: dict[Path, Any] = {}
    for path in case_files(cases):
        is_in_its_folder = assignment in (*path.parts, *path.resolve().parts)
        if path.suffix.lower() == ".in":
            if is_in_its_folder:
                contents[path] = [path.name, file_digest(path)]
            continue
        document = read_mapping(path)
        if document.get("assignment", assignment if is_in_its_folder else None) == assignment:
            contents[path] = document
    return contents


def file_digest(path: Path) -> str | None:
    """Return a hash of the file's bytes, or None if it can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def listing_digest(root: Path, left_out: Path) -> str:
    """Return a hash that changes when any file at or below `root` is touched. It reads none."""
    paths, excluded = [str(root.resolve())], str(left_out.resolve())
    for folder, folders, files in os.walk(paths[0]):
        folders[:] = [name for name in folders if os.path.join(folder, name) != excluded]
        paths += [os.path.join(folder, name) for name in files]
    listing = []
    for path in sorted(paths):
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            if not stat.S_ISDIR(status.st_mode):
                times = status.st_ctime_ns, status.st_mtime_ns
                listing.append((os.fsencode(path), status.st_size, *times))
    return digest(listing)


def read_mapping(path: Path) -> dict[str, Any]:
    """Return a YAML file's values. Its mistakes are reported when it is loaded, and not here."""
    document = read_yaml(path, Problems())
    return as_mapping(document.value if document else None)


def as_mapping(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}


def _decisions_by_assignment(
    paths: Iterable[Path], assignments: Sequence[str]
) -> dict[str, dict[str, DecisionIds]]:
    decisions: dict[str, dict[str, DecisionIds]] = {name: {} for name in assignments}
    documents = {}
    for path in paths:
        document = read_yaml(path, Problems())
        documents[path] = as_mapping(document.value) if document else None
    for name in assignments:
        shared = []
        for readable in filter(None, documents.values()):
            entry = as_mapping(readable.get(name)).get(WHOLE_ASSIGNMENT)
            shared += [(own.id, own.fields) for own in split_entry(entry) if own.key == "rubric"]
        for path, values in documents.items():
            # A file that can't be read may hold any decision, so it counts as holding a new one.
            ids = {"": [""]} if values is None else decision_ids(values.get(name), shared)
            if ids:
                decisions[name][str(path.resolve())] = ids
    return decisions
