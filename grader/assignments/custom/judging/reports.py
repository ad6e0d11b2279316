"""Reads the report of one call, which `runner/call_script.py` writes in the sandbox.

Each line of a report is the name of a field of `Report`, a space, and that field's text.
"""

import ast
import re
from collections.abc import Set
from typing import NamedTuple

# Python says these things when a call does not fit the program, such as when a method is missing.
_BAD_CALL = re.compile(
    r"NameError|AttributeError: .* has no attribute"
    r"|TypeError: .*(?:\(\) (?:takes|missing|got) |is not callable)"
)


class Report(NamedTuple):
    """Describes how a call ended. Where a field lists several names, spaces separate them."""

    returned: str = ""
    """The value, as Python would write it."""
    raised: str = ""
    """The exception's type, and then a colon and its message if it has one."""
    kinds: str = ""
    """The exception's type and its bases."""
    place: str = ""
    """The program's file and line that raised it, or else `call` or `setup`."""
    missing: str = ""
    """A name that the call needed, and that the program lacks."""
    names: str = ""
    """The names that the program defines, for suggesting a spelling when one is `missing`."""
    unset: str = ""
    """A name that was needed, and that only the program's main block sets."""
    overrides: str = ""
    """The built-in names that the call used, and that the program has its own versions of."""
    stand_ins: str = ""
    """The built-in names that the case used, if it used none of the program's own code."""
    imports: str = ""
    """The names that the call found in the program, but that belong to a library."""
    hidden: str = ""
    """The program's functions that the call names, but that the set-up has replaced."""
    load_error: str = ""
    """The first exception that the program raised while it was imported."""

    @classmethod
    def read(cls, output: bytes) -> "Report":
        fields = {}
        for line in output.decode(errors="replace").split("\n", len(cls._fields)):
            name, _, text = line.partition(" ")
            if name in cls._fields:
                fields[name] = text
        return cls(**fields)

    @property
    def type_raised(self) -> str:
        return self.raised.partition(":")[0]

    @property
    def is_a_bad_call(self) -> bool:
        """Return True if the call raised before it reached any of the program's code."""
        return self.place == "call" and bool(_BAD_CALL.match(self.raised))


def returning(value: str) -> bytes:
    """Return the report of a call that gives a value, which is written as in Python."""
    one_line = ast.unparse(ast.parse(value.strip(), mode="eval"))
    return f"returned {one_line}\n".encode()


def raising(type_name: str) -> bytes:
    """Return the report of a call that raises an exception of this type."""
    return f"raised {type_name}\n".encode()


def overriding(names: Set[str]) -> bytes:
    """Return the line of a report which says that the program redefines these built-ins."""
    return f"overrides {' '.join(sorted(names))}\n".encode() if names else b""
