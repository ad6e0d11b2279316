"""Collects the mistakes in a course's files, so that one run reports them all."""

from pathlib import Path

from grader.util.errors import SetupError
from grader.util.files import shown_path

_MAX_SHOWN = 200


class Problems:
    def __init__(self) -> None:
        self._found: dict[Path, list[tuple[int, str]]] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    @property
    def messages(self) -> list[str]:
        """Each once, as a sentence, without its place."""
        found = (message for own in self._found.values() for _, message in own)
        return [message[:1].upper() + message[1:] for message in dict.fromkeys(found)]

    def add(self, path: Path, line: int, message: str) -> None:
        self._found.setdefault(path, []).append((line, message))

    def raise_if_any(self) -> None:
        lines = [
            f"{shown_path(path)}:{line}: {message}"
            for path, found in self._found.items()
            for line, message in sorted(dict.fromkeys(found), key=lambda problem: problem[0])
        ]
        if len(lines) > _MAX_SHOWN:
            lines[_MAX_SHOWN:] = [f"and {len(lines) - _MAX_SHOWN:,} more"]
        if lines:
            raise SetupError("\n".join(lines))
