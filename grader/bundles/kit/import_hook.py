"""Runs as `sitecustomize` in a student's Python, and hides the modules that the course lacks.

An import then fails just where it would in marking, so one inside `try` is still allowed.
It also prints the stack on SIGUSR2.
"""

from __future__ import annotations

import faulthandler
import os
import sys

TYPE_CHECKING = False  # The typing module is slow to import, and each case would pay for it.
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_IMPORT_SYSTEM = ("importlib", "frozen_importlib")


class _CourseFinder:
    """Wraps one of Python's own module finders, and refuses what the course's Python would."""

    def __init__(self, finder: Any, modules: list[str], minor: str, home: str) -> None:
        """Wrap `finder`, allowing only `modules` and the student's files, which are in `home`.

        `minor` is the course's minor version of Python 3 if that is older than this one, or else
        empty.
        """
        self._finder, self._modules, self._minor, self._home = finder, modules, minor, home

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = self._finder.find_spec(name, path, target)
        if spec is None:
            return None
        places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
        if any(map(self._is_the_students, places)):
            self._check_syntax(spec.origin or "")
            return spec
        # The standard library may need modules that are private to this version or system.
        if path is None and self._is_missing(name) and self._is_the_students(_importer()):
            return None
        return spec

    def _is_missing(self, name: str) -> bool:
        return bool(self._modules) and name.lower() not in self._modules

    def _is_the_students(self, path: str) -> bool:
        return not path.startswith("<") and os.path.realpath(path).startswith(self._home)

    def _check_syntax(self, path: str) -> None:
        """Raise `SyntaxError` if a student's module uses syntax that the course's Python lacks."""
        if self._minor and path.endswith(".py"):
            # The student may have an ast.py, so this uses what is built in.
            import _ast

            with open(path, "rb") as file:
                options: Any = {"_feature_version": int(self._minor)}
                compile(file.read(), path, "exec", _ast.PyCF_ONLY_AST, True, **options)


def _importer() -> str:
    """Return the name of the file whose code asked for the module."""
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").lstrip("_").startswith(_IMPORT_SYSTEM):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else "<unknown>"


def _install() -> None:
    # The settings are plain text, because importing `json` would hide a student's json.py.
    with open(os.path.join(os.path.dirname(__file__), "course.txt"), encoding="utf-8") as file:
        minor, modules = file.readline().strip(), file.read().lower().split()
    home = os.path.realpath(os.getcwd()) + os.sep
    sys.meta_path[:] = [_CourseFinder(finder, modules, minor, home) for finder in sys.meta_path]
    if sys.platform != "win32":
        # `signal` would import `enum`, and so hide a student's file of that name.
        faulthandler.register(__import__("_signal").SIGUSR2, chain=True)


if __name__ == "sitecustomize":
    _install()
