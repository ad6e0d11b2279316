"""Collects the mistakes in a course's files, so that one run reports them all."""

from pathlib import Path

from grader.errors import SetupError

_MOST_SHOWN = 200


def shown_path(path: Path | str) -> str:
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)


class Problems:
    def __init__(self) -> None:
        self._found: dict[Path, list[tuple[int, str]]] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, path: Path, line: int, message: str) -> None:
        self._found.setdefault(path, []).append((line, message))

    def raise_if_any(self) -> None:
        lines = [
            f"{shown_path(path)}:{line}: {message}"
            for path, found in self._found.items()
            for line, message in sorted(dict.fromkeys(found), key=lambda problem: problem[0])
        ]
        if len(lines) > _MOST_SHOWN:
            lines[_MOST_SHOWN:] = [f"and {len(lines) - _MOST_SHOWN:,} more"]
        if lines:
            raise SetupError("\n".join(lines))
