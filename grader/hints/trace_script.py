"""Runs as `sitecustomize` in a Python program's interpreter, and reports each line that it runs.

This file is copied into the sandbox, so it can't use the rest of the grader, and it must work on
Python 3.7. Each line is reported as soon as it is first reached, as the program may later hang or
crash. The report takes the place of stderr, and `traces.py` reads it: a file's path follows `=`
when the lines start to come from that file, and each line's number follows on a line of its own.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# This file is in a folder of its own, at the top of the program's files.
_TOP = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_FIRST_FOLDER = os.getcwd()
_paths: "dict[str, str]" = {}
_seen: "set[tuple[str, int]]" = set()
_last_path = ""


def _own_path(file: str) -> str:
    """Return a file's path among the program's files, or "" if it is not one of its sources."""
    if file not in _paths:
        whole = os.path.normpath(os.path.join(_FIRST_FOLDER, file))
        is_own = whole.startswith(_TOP) and whole.lower().endswith(".py") and file != __file__
        _paths[file] = whole[len(_TOP) :].replace(os.sep, "/") if is_own else ""
    return _paths[file]


def _report(file: str, number: int) -> None:
    global _last_path
    if (file, number) in _seen:
        return
    _seen.add((file, number))
    path = _own_path(file)
    if path and number:
        heading = "" if path == _last_path else f"={path}\n"
        os.write(_stream, f"{heading}{number}\n".encode("utf-8", "replace"))
        _last_path = path


def _monitor(monitoring: "Any") -> None:
    """Report each line the first time that it runs, so that the program keeps its usual speed."""

    def on_line(code: "Any", number: int) -> object:
        _report(code.co_filename, number)
        return monitoring.DISABLE

    monitoring.use_tool_id(monitoring.COVERAGE_ID, "grader")
    monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, on_line)
    monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)


def _on_call(frame: "Any", event: str, argument: object) -> "Any":
    code = frame.f_code
    if code.co_name == "start" and frame.f_globals.get("__name__") == "threading":
        frame.f_globals["settrace"](_on_call)
    return _on_line if _own_path(code.co_filename) else None


def _on_line(frame: "Any", event: str, argument: object) -> "Any":
    if event == "line":
        _report(frame.f_code.co_filename, frame.f_lineno)
    return _on_line


# A Python that the program starts must not add to the report.
if os.environ.pop("GRADER_TRACE", ""):
    _stream = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    if hasattr(sys, "monitoring"):
        _monitor(sys.monitoring)
    else:
        sys.settrace(_on_call)
