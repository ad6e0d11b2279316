"""Puts a new assignment together in a scratch folder, and then adds all of it to a course.

The course may be new, or may have other assignments. It is not touched until the assignment has
been tried, and if adding it fails part of the way, what was added is removed again.
"""

import contextlib
import json
import os
import shutil
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from grader.assignments.registry import default_registry
from grader.authoring.config_text import with_assignment
from grader.authoring.editor_schemas import CONFIG_SCHEMA_LINE, schema_files
from grader.course.files import CASES_NAME, CONFIG_NAME, SUBMISSIONS_NAME, CourseFiles
from grader.course.loading import NAME_RULE, is_assignment_name, load_assignments
from grader.course.location import packaged_course
from grader.course.trust import trust
from grader.course.yaml_file import Problems, read_yaml
from grader.marking.context import Context
from grader.util.errors import SetupError
from grader.util.files import save

REFERENCE_FOLDER = "reference"
NEW_CONFIG = f"""\
{CONFIG_SCHEMA_LINE}\
# The settings of this course. The test cases are in testcases/, and paths start at this folder.
# To use a setting below, remove the # before it. The manual's Settings page lists them all.
""".encode()
_TRIAL_CONFIG = "trial.yaml"


def existing_config(course: Path) -> Path | None:
    """Return the config of the course in a folder, or None if a course can be started there."""
    for name in (CONFIG_NAME, "config.yml"):
        if os.path.lexists(course / name):
            return course / name
    if (course / CASES_NAME).exists():
        raise already_there(course / CASES_NAME)
    return None


def already_there(path: Path) -> SetupError:
    return SetupError(f"{path} is there already, so nothing was changed.")


class NewAssignment:
    """Holds a new assignment's files in a scratch folder, until they are added to the course."""

    def __init__(self, course: Path, name: str, scratch: Path) -> None:
        if name in default_registry().named:
            raise SetupError(f"{name} is the name of a packaged assignment. Choose another name.")
        if not is_assignment_name(name):
            raise SetupError(f"The assignment's name {NAME_RULE}.")
        self.course, self.name = course, name
        self.folder = scratch
        """The scratch folder, which is laid out as the course is."""
        self._config = existing_config(course)
        self._new_paths: list[Path] = []
        self._shared_settings: dict[str, Any] = {}
        if self._config:
            for other in load_assignments(self._config):
                # Some file systems would give the two the same folders.
                if other.lower() == name.lower():
                    raise SetupError(f"{self._config} has {other} already, so nothing was changed.")
            document = read_yaml(self._config, Problems())
            self._shared_settings = dict(document.value or {}) if document else {}
        self.cases = self.reserve(Path(CASES_NAME, name))
        self.cases.mkdir()

    def reserve(self, path: Path) -> Path:
        """Return the scratch path for a file or a folder that will go to `path` in the course."""
        if os.path.lexists(self.course / path):
            raise already_there(self.course / path)
        self._new_paths.append(path)
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / path

    def try_with(self, entry: str, sandbox: str, cases: Path | None = None) -> Context:
        """Load the assignment with the settings in `entry`, and the course's own languages."""
        settings = {**self._shared_settings, "assignments": yaml.load(entry, yaml.BaseLoader)}
        config = self.folder / _TRIAL_CONFIG
        config.write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
        trust(config, remember=False)
        files = CourseFiles(config, cases or self.cases)
        return Context(files, sandbox, private=[self.course], quiet=True)

    def add_to_course(self, entry: str) -> None:
        """Copy the files into the course, and add `entry` to the assignments in its config."""
        config = self._config or self.course / CONFIG_NAME
        try:
            text = with_assignment(config.read_bytes() if self._config else NEW_CONFIG, entry)
        except ValueError as error:
            raise SetupError(
                f"Nothing was changed, because these lines can't be added to {config} as it is "
                f"written ({error}):\n{textwrap.indent(entry, '  ')}"
                "Give `assignments:` a line of its own, with each assignment indented below it."
            ) from error
        with all_or_nothing(self.course) as additions:
            if self._config:
                additions.keep_packaged_cases()
            for path in self._new_paths:
                additions.copy(self.folder / path, path)
            additions.make_folder(Path(SUBMISSIONS_NAME, self.name))
            additions.add_schemas()
            # This comes last because it is the one step that can't be undone.
            _replace_file(config, text)
        trust(config)


@contextlib.contextmanager
def new_assignment(course: Path, name: str) -> Iterator[NewAssignment]:
    """Yield an empty assignment, whose scratch folder lasts until the `with` block ends."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield NewAssignment(course, name, Path(scratch).resolve())
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else error
        raise SetupError(
            f"Nothing was changed, because a file can't be copied. {reason}"
        ) from error


class Additions:
    """Adds files to a course, and remembers them so that they can be removed again."""

    def __init__(self, course: Path) -> None:
        self._course = course
        self._made: list[Path] = []

    def make_folder(self, path: Path) -> None:
        folder = self._course / path
        for step in [*reversed(folder.parents), folder]:
            if not step.is_dir():
                # Other users of the machine must not be able to read the solutions.
                step.mkdir(0o700 if step == self._course / REFERENCE_FOLDER else 0o777)
                self._made.append(step)

    def write(self, path: Path, contents: bytes, *, private: bool) -> None:
        """Write a new file. Only its owner can read a `private` one."""
        save(self._claim(path), contents, private=private)

    def add_schemas(self) -> None:
        """Give the course the editor's schemas, unless it has them."""
        for path, contents in schema_files().items():
            if not os.path.lexists(self._course / path):
                self.write(path, contents, private=False)

    def copy(self, source: Path, path: Path) -> None:
        if source.is_dir():
            shutil.copytree(source, self._claim(path), symlinks=True)
        else:
            shutil.copyfile(source, self._claim(path))

    def keep_packaged_cases(self, apart_from: str = "") -> None:
        """Copy the packaged cases into a course that has no testcases/ folder.

        Such a course uses the packaged cases, and would lose them when we make that folder.
        """
        if not (self._course / CASES_NAME).exists():
            for path in sorted((packaged_course() / CASES_NAME).iterdir()):
                if path.name != apart_from:
                    self.copy(path, Path(CASES_NAME, path.name))

    def undo(self) -> None:
        for path in reversed(self._made):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _claim(self, path: Path) -> Path:
        """Check that nothing is at `path`, note it for `undo`, and return its full path."""
        self.make_folder(path.parent)
        if os.path.lexists(self._course / path):
            raise already_there(self._course / path)
        self._made.append(self._course / path)
        return self._course / path


@contextlib.contextmanager
def all_or_nothing(course: Path) -> Iterator[Additions]:
    """Yield a way to add files to a course. They are all removed if the `with` block fails."""
    additions = Additions(course)
    try:
        yield additions
    except OSError as error:
        additions.undo()
        reason = error.strerror or error
        raise SetupError(f"{course} can't be written, so nothing was changed: {reason}.") from error
    except BaseException:
        additions.undo()
        raise


def _replace_file(path: Path, contents: bytes) -> None:
    """Write a file in one step. It keeps its permissions, and a link to it stays a link."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
