"""Imports a Python program, evaluates one expression with its names, and reports what happened.

This file is copied into the sandbox and run there, so it can't use the rest of the grader. It
imports only what Python has already loaded: any other import would slow every case down, and
might find a student's file of the same name.

The report goes to stdout, and all that the program prints goes to stderr.
`assignments/custom/judging/reports.py` describes the report, and reads it.
"""

from __future__ import annotations

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType, TracebackType
    from typing import Any

REQUEST_FILE = ".call-request"
"""Holds the set-up and the expression, with a NUL between them."""

_ONLY_PARSE, _LAZY_ANNOTATIONS = 0x400, 0x1000000
# Python's parser, which reads the report, refuses 200 levels of brackets.
_MAX_DEPTH = 150
_MAX_DIGITS = 4300
_MAX_MESSAGE_CHARACTERS = 300
# In the sandbox, this script is put in the program's own folder.
_FOLDER = os.path.dirname(os.path.abspath(__file__))
_SIMPLE_TYPES = {int, float, str, bool, type(None)}


class _Scope(dict):  # type: ignore[type-arg]
    """Holds the set-up's names, and looks any others up in the program.

    The program's own variables are therefore never overwritten, and never out of date.
    """

    def __init__(self, module: ModuleType) -> None:
        super().__init__(__name__="call")
        self.program = vars(module)
        self.overrides: set[str] = set()
        self.imports: set[str] = set()
        self.hidden: set[str] = set()
        self.built_ins: set[str] = set()
        self.has_used_the_program = False
        self._seen: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        if name not in self._seen:
            self._seen.add(name)
            # The set-up may have imported this from the program, in which case it is not missing.
            if name in self and _is_from_the_program(name, self.get(name)):
                self.has_used_the_program = True
                if hasattr(builtins, name) and callable(self.get(name)):
                    self.overrides.add(name)
        return super().__getitem__(name)

    def note_hidden(self, names: tuple[str, ...]) -> None:
        """Record which of these names the set-up has taken from a function of the program."""
        for name in names:
            own = self.program.get(name)
            is_replaced = callable(own) and self.get(name, own) is not own
            if is_replaced and not _is_from_a_library(name, own):
                self.hidden.add(name)

    def __missing__(self, name: str) -> Any:
        if hasattr(builtins, name):
            value = self.program.get(name)
            # A variable called `list`, or `from math import *`, must not change what a case means.
            if not callable(value) or _is_from_a_library(name, value):
                self.built_ins.add(name)
                raise KeyError(name)
            self.overrides.add(name)
        else:
            value = self.program[name]
            if name not in self.imports and _is_from_a_library(name, value):
                self.imports.add(name)
        self.has_used_the_program = True
        return value


def _is_from_the_program(name: str, value: object) -> bool:
    """Return True if a value of the set-up is one of the program's modules, or is held by one."""
    if _is_from_a_library(name, value):
        return False
    for module in list(sys.modules.values()):
        if type(module) is not type(sys) or vars(module) is globals() or _is_a_library(module):
            continue
        if module is value:
            return True
        for own_name, own in vars(module).items():
            # Equal numbers and strings can be one object by chance.
            if own is value and (own_name == name or type(value) not in _SIMPLE_TYPES):
                return True
    return False


def _is_from_a_library(name: str, value: object) -> bool:
    """Return True if a name of the program is only one that it has imported from elsewhere."""
    if type(value) is type(sys):
        return _is_a_library(value)
    if type(value) in (int, str, bool, type(None)):
        return False
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get(name) is value and _is_a_library(module):
            return True
    return False


def _is_a_library(module: object) -> bool:
    own = vars(module)
    path = own.get("__file__") or next(iter(own.get("__path__", ())), "")
    return not path.startswith(_FOLDER)


def main() -> None:
    with open(REQUEST_FILE, encoding="utf-8") as file:
        setup, _, expression = file.read().partition("\0")
    os.unlink(REQUEST_FILE)
    report_stream = os.dup(1)
    os.dup2(2, 1)
    del sys.argv[0]

    load_errors: list[BaseException] = []
    _load_helpers_alike(load_errors)
    module, code = _compile(sys.argv[0])
    _load(module, code, load_errors)
    scope = _Scope(module)
    report = _evaluate(setup, expression, scope, code)
    found = {"overrides": scope.overrides, "imports": scope.imports, "hidden": scope.hidden}
    if not scope.has_used_the_program:
        found["stand_ins"] = scope.built_ins
    for word, names in found.items():
        if names:
            report[word] = " ".join(sorted(names))
    if load_errors:
        report["load_error"] = f"{_describe(load_errors[0])} (at {_place(load_errors[0])})"
    with open(report_stream, "w", encoding="utf-8", errors="replace", newline="\n") as stream:
        for word, text in report.items():
            stream.write(f"{word} {text}\n")
    if "raised" in report:
        sys.exit(1)


def _compile(path: str) -> tuple[ModuleType, CodeType]:
    """Make an empty module for the program, and compile its code."""
    stem = os.path.splitext(os.path.abspath(path))[0]
    name = os.path.basename(stem)
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = os.path.abspath(path)
    # As in any import, a package comes before a module of its name.
    if os.path.isfile(package_file := os.path.join(stem, "__init__.py")):
        vars(module).update(__file__=package_file, __path__=[stem], __package__=name)
    with open(module.__file__, "rb") as file:
        return module, compile(file.read(), module.__file__, "exec", dont_inherit=True)


def _load_helpers_alike(errors: list[BaseException]) -> None:
    """Make the student's other modules carry on after a failed statement, as the main one does."""
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    usual = loader.exec_module

    def exec_module(self: Any, module: ModuleType) -> None:
        if not os.path.abspath(self.path).startswith(_FOLDER):
            usual(self, module)
            return
        known = len(errors)
        _load(module, self.get_code(module.__name__), errors)
        # The importer may have a fallback for a library that is missing.
        if errors[known:] and isinstance(errors[-1], ImportError):
            raise errors.pop()

    loader.exec_module = exec_module


def _load(module: ModuleType, code: CodeType, errors: list[BaseException]) -> None:
    """Run a module's statements, and add the first exception that they raise to `errors`.

    The statements after one that fails are still run, as a notebook's later cells would be.
    """
    # The case's input is for the call, so code outside any function must not use it up.
    stdin, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    if error := _run(code, module):
        errors.append(error)
        failed_line, path = _frames(error)[0].tb_lineno, code.co_filename
        with open(path, "rb") as file:
            tree: Any = compile(file.read(), path, "exec", _ONLY_PARSE, dont_inherit=True)
        flags = code.co_flags & _LAZY_ANNOTATIONS
        for statement in tree.body:
            if statement.lineno > failed_line:
                alone = compile(type(tree)([statement], []), path, "exec", flags, dont_inherit=True)
                _run(alone, module)
    os.dup2(stdin, 0)
    os.close(stdin)
    os.close(nothing)
    # The built-in `exit` closes this on its way out.
    if getattr(sys.stdin, "closed", False):
        sys.stdin = open(0, closefd=False)  # noqa: SIM115


def _run(code: Any, module: ModuleType) -> BaseException | None:
    try:
        exec(code, vars(module))
    except BaseException as error:
        _print_traceback(error)
        return error
    return None


def _evaluate(setup: str, expression: str, scope: _Scope, program: CodeType) -> dict[str, str]:
    """Run the set-up and the call, and return the report's lines about how they ended."""
    has_set_up = False
    try:
        exec(compile(setup, "<setup>", "exec", dont_inherit=True), scope)
        has_set_up = True
        call = compile(expression, "<call>", "eval", dont_inherit=True)
        scope.note_hidden(call.co_names)
        value = eval(call, scope)
    except BaseException as error:
        _print_traceback(error)
        report = {
            "raised": _describe(error),
            "kinds": " ".join(kind.__name__ for kind in type(error).__mro__[:-1]),
            "place": (_place(error) or "call") if has_set_up else "setup",
        }
        if type(error) is NameError and (name := getattr(error, "name", None)):
            if not _place(error):
                report["missing"] = name
                report["names"] = " ".join(own for own in scope.program if own[:2] != "__")
            if name in program.co_names and "__main__" in program.co_consts:
                report["unset"] = name
        return report
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(_MAX_DIGITS)
    return {"returned": _literal(value, [])}


def _frames(error: BaseException) -> list[TracebackType]:
    """Return the entries of an exception's traceback, apart from this script's own."""
    frames, frame = [], error.__traceback__
    while frame:
        if frame.tb_frame.f_globals is not globals():
            frames.append(frame)
        frame = frame.tb_next
    return frames


def _place(error: BaseException) -> str:
    """Return the innermost line of the program's folder that an exception came through, if any."""
    for frame in reversed(_frames(error)):
        path = frame.tb_frame.f_code.co_filename
        if path.startswith(_FOLDER):
            return f"{os.path.basename(path)}:{frame.tb_lineno}"
    return ""


def _describe(error: BaseException) -> str:
    try:
        message = " ".join(str(error)[:_MAX_MESSAGE_CHARACTERS].split())
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _print_traceback(error: BaseException) -> None:
    frames = _frames(error)
    own = frames[0] if frames else None
    sys.__excepthook__(type(error), error.with_traceback(own), own)


def _literal(value: Any, holders: list[int]) -> str:
    """Write a value as plain data. `holders` has the ids of the containers that it is inside.

    Sets and dicts are sorted, so that equal values nearly always have the same text.
    """
    if not isinstance(value, (list, tuple, dict, set, frozenset, type({}.keys()))):
        return _scalar(value, holders)
    if id(value) in holders or len(holders) >= _MAX_DEPTH:
        return "nested_too_deeply(...)"
    holders = [*holders, id(value)]
    if isinstance(value, dict):
        keys, items = _literals(value.keys(), holders), _literals(value.values(), holders)
        return "{" + ", ".join(sorted(map("{}: {}".format, keys, items))) + "}"
    items = _literals(value, holders)
    if isinstance(value, list):
        return f"[{', '.join(items)}]"
    if isinstance(value, tuple):
        return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
    return "{" + ", ".join(sorted(items)) + "}" if items else "set()"


def _literals(values: Any, holders: list[int]) -> list[str]:
    # The program is charged for this time, so a long list of simple values takes a quick way.
    if set(map(type, values)) <= _SIMPLE_TYPES:
        try:
            return list(map(repr, values))
        except ValueError:
            pass  # A number has too many digits.
    return [_literal(value, holders) for value in values]


def _scalar(value: Any, holders: list[int]) -> str:
    kind = type(value)
    if value is None or kind is bool:
        return repr(value)
    if isinstance(value, int):
        return hex(value) if value.bit_length() > 3 * _MAX_DIGITS else int.__repr__(value)
    for plain in (float, str):
        if isinstance(value, plain):
            return plain.__repr__(value)
    if isinstance(value, (bytes, bytearray)):
        return repr(bytes(value))
    if isinstance(value, complex):
        return f"complex{_literal((value.real, value.imag), holders)}"
    if kind.__module__ == "fractions":
        return f"Fraction{_literal((value.numerator, value.denominator), holders)}"
    if kind.__module__ == "decimal":
        return f"Decimal('{value}')"
    if kind.__module__ == "numpy" and hasattr(value, "tolist"):
        converted = value.tolist()
        if type(converted) is not kind:
            return _literal(converted, holders)
    return f"{kind.__name__ if kind.__name__.isidentifier() else 'object'}(...)"


if __name__ == "__main__":
    main()
