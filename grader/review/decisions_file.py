"""The file in which one marker's decisions are kept. One that a person wrote is never touched."""

import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from grader.course.files import OVERRIDES_NAME, CourseFiles
from grader.course.location import decision_places_in
from grader.course.yaml_file import Problems, read_yaml
from grader.util.errors import SetupError
from grader.util.files import save

Entry = dict[str, Any]
"""One submission's decisions as YAML has them, with every scalar as text."""
Key = tuple[str, str]
"""An assignment and an id."""

_HEADING = (
    "# Written by `grader review`. If you edit it by hand, later decisions go to a new file.\n"
)
_BaseDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_BaseDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: Any, text: str) -> Any:
    """Text of several lines is a block. A number has no quotes, unless a zero would lead it."""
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
    """Of the folders that are read, the one beside the decisions that there are, or the nearest."""
    folders = [place for place in files.decision_places if place.name == OVERRIDES_NAME]
    if not folders:
        raise SetupError(
            "There is no folder for decisions. Give `grader run` from your own folder."
        )
    for folder in folders:
        if any(place.exists() for place in decision_places_in(folder.parent)):
            return folder
    return folders[0]


class DecisionsFile:
    def __init__(self, folder: Path, marker: str) -> None:
        """It is `MARKER.yaml`, or `MARKER-2.yaml` and so on if a person has written that."""
        if not re.fullmatch(r"\w[\w .@-]{0,59}", marker) or marker.lower().startswith("readme"):
            raise SetupError("The marker's name is used for a file. Give a plain one as --marker.")
        for number in itertools.count(1):
            self.path = folder / (f"{marker}.yaml" if number == 1 else f"{marker}-{number}.yaml")
            self.entries: dict[Key, Entry] = {}
            self._texts: dict[Key, str] = {}
            if not self.path.exists() or self._read():
                break

    def line_of(self, key: Key) -> int:
        """Where the submission's entry starts, or would start."""
        before = {other: text for other, text in self._texts.items() if other < key}
        return _joined(before | {key: ""}).count("\n") + 1

    def update(self, changed: Mapping[Key, Entry]) -> None:
        """Replaces the whole file in one step. An empty entry is removed."""
        texts = self._texts | {key: _as_text(key[1], entry) for key, entry in changed.items()}
        texts = {key: text for key, text in texts.items() if text}
        save(self.path, _joined(texts).encode())
        self._texts = texts
        self.entries = {key: own for key, own in (self.entries | dict(changed)).items() if own}

    def _read(self) -> bool:
        """Returns whether writing the file again would lose nothing, not even a comment."""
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
    """In order of id, so that git can merge two copies."""
    parts = [_HEADING]
    for assignment, keys in itertools.groupby(sorted(texts), lambda key: key[0]):
        parts += [f"{assignment}:\n", *(texts[key] for key in keys)]
    return "".join(parts)
