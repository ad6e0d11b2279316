"""Writes one marker's file of decisions. A file that a person wrote is never touched."""

import contextlib
import copy
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from filelock import BaseFileLock, FileLock, Timeout

from grader.course.files import OVERRIDES_NAME, CourseFiles
from grader.course.location import decision_places_in
from grader.course.overrides import (
    IN_A_LIST,
    STALE_OVERRIDE,
    Decisions,
    add_to_entry,
    is_about_one_attempt,
    split_entry,
)
from grader.course.yaml_file import MAX_MB, Problems, read_yaml
from grader.model.questions import Proposal
from grader.util.errors import GraderError, SetupError
from grader.util.files import make_folder, save
from grader.util.text import excerpt

Entry = dict[str, Any]
"""One submission's decisions as YAML has them, with every scalar as text."""
Key = tuple[str, str]
"""An assignment and an id."""

_HEADING = (
    "# Written by `grader review`. If you edit it by hand, later decisions go to a new file.\n"
)
_SECONDS_FOR_THE_LOCK = 120
_BaseDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_BaseDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: Any, text: str) -> Any:
    """Write text of several lines as a block, and a number bare unless it starts with 0."""
    kind = "str"
    if number := re.fullmatch(r"(?:0|[1-9][0-9]*)(\.[0-9]+)?", text):
        kind = "float" if number[1] else "int"
    style = None
    if not re.sub("[\n\t]", "", text).isprintable():
        # YAML takes some of these characters for line breaks, unless they are escaped.
        style = '"'
    elif "\n" in text:
        # A block that ends in blank lines would need an end-of-document mark after it.
        style = '"' if text.endswith("\n\n") or not text.strip() else "|"
    return dumper.represent_scalar(f"tag:yaml.org,2002:{kind}", text, style)


_Dumper.add_representer(str, _represent_text)


def decisions_folder(files: CourseFiles) -> Path:
    """Return the folder for markers' files. One beside existing decisions is preferred."""
    folders = [place for place in files.decision_places if place.name == OVERRIDES_NAME]
    if not folders:
        raise SetupError(
            "There is no folder for decisions. Run `grader run` again, from your course's folder."
        )
    for folder in folders:
        if any(place.exists() for place in decision_places_in(folder.parent)):
            return folder
    return folders[0]


def marker_lock(folder: Path, marker: str) -> contextlib.AbstractContextManager[None]:
    """Wait until no other app is changing this marker's file, and keep them out meanwhile."""
    # Files whose names start with a dot are not read as decisions.
    lock = FileLock(folder / f".{marker}.lock", _SECONDS_FOR_THE_LOCK, mode=0o600)
    return holding(lock, f"Another `grader review` or site is saving {marker}'s decisions.")


@contextlib.contextmanager
def holding(lock: BaseFileLock, if_busy: str) -> Iterator[None]:
    """Hold a file lock. If waiting for it times out, raise `SetupError` with the text `if_busy`."""
    folder = Path(lock.lock_file).parent
    try:
        make_folder(folder)
        lock.acquire()
    except Timeout as error:
        raise SetupError(f"{if_busy} Try again.") from error
    except OSError as error:
        raise GraderError(f"{folder} can't be written to: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def with_decisions(
    entry: Entry, decisions: Iterable[Proposal], about: str, others: Decisions
) -> Entry:
    """Return a copy of an entry with new decisions, each of which says that it is about `about`.

    `others` holds the decisions about this student that are in other files. A new decision lists
    any of those that it replaces. This marker's own old decisions are simply deleted.
    """
    decisions, entry = list(decisions), copy.deepcopy(entry)
    slots = {(key, part) for key, part, _ in decisions if key not in IN_A_LIST}
    replaced = {id for _, _, fields in decisions for id in fields.get("replaces", ())}
    for written in list(split_entry(entry)):
        if written.id in replaced or (written.key, written.part) in slots:
            # Whatever the old decision had set aside must stay set aside.
            replaced.update(written.fields.get("replaces", ()))
            entry = without_decision(entry, written.id)

    set_aside = {id for other in others for id in other.replaces}
    for written in split_entry(entry):
        set_aside.update(written.fields.get("replaces", ()))
    for key, part, fields in decisions:
        fields = {name: value for name, value in fields.items() if name != "replaces"}
        if about and is_about_one_attempt(key, fields):
            fields["about"] = about
        if ids := sorted(replaced.intersection(other.id for other in others)):
            fields["replaces"] = ids
        elif fields.get("question") == STALE_OVERRIDE:
            # That answer only serves to replace other markers' decisions, and there are none.
            continue
        add_to_entry(entry, _with_a_fresh_id(Proposal(key, part, fields), set_aside))
    return entry


def _with_a_fresh_id(decision: Proposal, set_aside: Collection[str]) -> Proposal:
    """Give a decision a new id if it repeats one that has been replaced or removed."""
    while True:
        alone: Entry = {}
        add_to_entry(alone, decision)
        id = next(split_entry(alone)).id
        if id not in set_aside:
            return decision
        replaces = [*decision.fields.get("replaces", ()), id]
        decision = decision._replace(fields={**decision.fields, "replaces": replaces})


def without_decision(entry: Entry, id: str) -> Entry:
    """Return a copy of an entry without the decision that has this id."""
    kept: Entry = {}
    for written in split_entry(entry):
        if written.id != id:
            part = written.part if isinstance(written.part, str) else ""
            add_to_entry(kept, Proposal(written.key, part, written.fields))
    return kept


def require_a_file_name(marker: str) -> None:
    """Raise `SetupError` unless a file of decisions can be named after this marker."""
    if not re.fullmatch(r"\w[\w .@+'-]{0,59}", marker) or marker.lower().startswith("readme"):
        raise SetupError(
            f'A marker\'s id is the name of their file of decisions, and "{excerpt(marker)}" '
            "can't be one. Use only letters, digits and dots."
        )


def author_of(path: Path, markers: Collection[str]) -> str:
    """Return the marker whose file this is, or the file's name if it is none of theirs."""
    for name in (path.stem, re.sub(r"-[0-9]+$", "", path.stem)):
        if name in markers:
            return name
    return path.name


class DecisionsFile:
    def __init__(self, folder: Path, marker: str, colleagues: Collection[str] = ()) -> None:
        """Open `MARKER.yaml`, or `MARKER-2.yaml` and so on if a person has written that one."""
        for number in itertools.count(1):
            name = marker if number == 1 else f"{marker}-{number}"
            if name != marker and name in colleagues:
                continue
            self.path = folder / f"{name}.yaml"
            self.entries: dict[Key, Entry] = {}
            self._texts: dict[Key, str] = {}
            if not self.path.exists() or self._read():
                break

    def entry(self, assignment: str, name: str) -> Entry:
        """Return the decisions that the file has under one name."""
        return self.entries.get((assignment, name), {})

    def line_of(self, key: Key) -> int:
        """Return the line on which a student's entry starts, or would start."""
        before = {other: text for other, text in self._texts.items() if other < key}
        return _joined(before | {key: ""}).count("\n") + 1

    def update(self, changed: Mapping[Key, Entry]) -> None:
        """Replace the whole file in one step. An empty entry is removed."""
        texts = self._texts | {key: _as_text(key[1], entry) for key, entry in changed.items()}
        texts = {key: text for key, text in texts.items() if text}
        contents = _joined(texts).encode()
        if len(contents) > MAX_MB << 20:
            raise SetupError(
                f"{self.path} would grow past {MAX_MB} MB, which is the limit for such a file. Add "
                "a comment line to it by hand, and your later decisions will go to a new file."
            )
        save(self.path, contents)
        self._texts = texts
        self.entries = {key: own for key, own in (self.entries | dict(changed)).items() if own}

    def _read(self) -> bool:
        """Read the file. Return False if writing it again would lose something, even a comment."""
        contents = self.path.read_bytes().replace(b"\r\n", b"\n")
        if not contents.startswith(_HEADING.encode()):
            return False
        document = read_yaml(self.path, Problems())
        for assignment, by_id in ((document and document.value) or {}).items():
            for id, entry in (by_id or {}).items():
                self.entries[assignment, id] = entry
                self._texts[assignment, id] = _as_text(id, entry)
        return contents == _joined(self._texts).encode()


def _as_text(id: str, entry: Entry) -> str:
    if not entry:
        return ""
    text = yaml.dump({id: entry}, Dumper=_Dumper, allow_unicode=True, width=96, sort_keys=False)
    return "".join(f"  {line}\n" if line else "\n" for line in text.split("\n")[:-1])


def _joined(texts: Mapping[Key, str]) -> str:
    """Return the whole file. Its entries are in order of id, so that git can merge two copies."""
    parts = [_HEADING]
    for assignment, keys in itertools.groupby(sorted(texts), lambda key: key[0]):
        parts += [f"{assignment}:\n", *(texts[key] for key in keys)]
    return "".join(parts)
