"""Writes the checker that does what a package's default output validator would, given its flags.

`compare: tokens` would not do. It takes -0.0 for 0.0, folds the case of letters beyond ASCII, and
has one tolerance where a package has two.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from grader.authoring.kattis.package import RefusalError
from grader.util.text import excerpt

_SWITCHES = ("case_sensitive", "space_change_sensitive")
_TOLERANCES = {
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
}


@dataclass(frozen=True)
class DefaultValidator:
    """The validator's settings. Each is a constant in default_validator.py, in capitals."""

    case_sensitive: bool = False
    space_change_sensitive: bool = False
    absolute_tolerance: float | None = None
    relative_tolerance: float | None = None

    @property
    def has_tolerance(self) -> bool:
        return self.absolute_tolerance is not None or self.relative_tolerance is not None

    @property
    def compares_bytes(self) -> bool:
        return self.case_sensitive and self.space_change_sensitive and not self.has_tolerance

    def checker(self) -> str:
        """Return the source of a checker with these settings."""
        source = files(__package__).joinpath("default_validator.py").read_text("utf-8")
        for name, value in vars(self).items():
            source = re.sub(rf"(?m)^{name.upper()}\b.*", f"{name.upper()} = {value}", source)
        return source


def read_flags(flags: Sequence[str]) -> DefaultValidator:
    settings: dict[str, Any] = {}
    words = iter(flags)
    for flag in words:
        if flag in _SWITCHES:
            settings[flag] = True
        elif flag in _TOLERANCES:
            settings |= dict.fromkeys(_TOLERANCES[flag], _tolerance(flag, next(words, "")))
        else:
            raise RefusalError(f"the default validator has no flag {excerpt(flag)}")
    return DefaultValidator(**settings)


def _tolerance(flag: str, text: str) -> float:
    try:
        tolerance = float(text)
    except ValueError:
        tolerance = math.nan
    if not 0 <= tolerance < math.inf:
        raise RefusalError(f"its flag {flag} is not followed by a number, such as 1e-6")
    return tolerance
