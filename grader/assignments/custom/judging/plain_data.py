"""Reads the values that calls return, and says whether two of them count as equal.

A value arrives as the text that Python would write for it. That text is parsed and never run, so
the program's own classes, and their idea of equality, stay in the sandbox.
"""

import ast
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.assignments.custom.judging.comparison import WORD, Comparison, NearMiss, smallest_set

_NUMBERS = (int, float, Fraction, Decimal)
_NAMED_NUMBERS = {"nan": math.nan, "inf": math.inf}
_NUMBER_TYPES: dict[str, Callable[..., object]] = {
    "complex": complex,
    "Fraction": Fraction,
    "Decimal": Decimal,
}
_MAX_EXPONENT = 10_000


@dataclass(frozen=True, eq=False)
class Opaque:
    """Stands for an object that is not plain data. It is equal to nothing."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name} object>"


def parse(text: str) -> Any:
    """Return the value that `text` spells, or raise `ValueError`."""
    try:
        return _value_of(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, ArithmeticError, RecursionError, MemoryError) as error:
        raise ValueError("it is not plain data") from error


def first_opaque(value: Any) -> Opaque | None:
    """Return the first part of a value that is not plain data, if there is one."""
    if isinstance(value, Opaque):
        return value
    parts: Iterable[Any] = value if isinstance(value, list | tuple | set | frozenset) else ()
    if isinstance(value, dict):
        parts = value.items()
    return next(filter(None, map(first_opaque, parts)), None)


def are_equal(expected: Any, actual: Any, comparison: Comparison) -> bool:
    """Return True if Python calls two values equal, or they differ only as `comparison` allows."""
    if expected == actual:
        return True
    if isinstance(expected, _NUMBERS) and isinstance(actual, _NUMBERS):
        return _are_close(expected, actual, comparison)
    if type(expected) is not type(actual):
        return False
    if isinstance(expected, str):
        return _normalised(expected, comparison) == _normalised(actual, comparison)
    if isinstance(expected, complex):
        return are_equal((expected.real, expected.imag), (actual.real, actual.imag), comparison)
    if isinstance(expected, dict):
        if expected.keys() != actual.keys():
            return False
        return all(are_equal(item, actual[key], comparison) for key, item in expected.items())
    if not isinstance(expected, list | tuple | set | frozenset) or len(expected) != len(actual):
        return False
    if isinstance(expected, set | frozenset):
        return _can_be_paired(expected - actual, actual - expected, comparison)
    return all(are_equal(*pair, comparison) for pair in zip(expected, actual, strict=True))


def near_misses(expected: Any, actual: Any, comparison: Comparison) -> list[NearMiss]:
    """Return the fewest kinds of near miss that we must ignore to make a wrong value right."""
    kinds = [NearMiss.CASE, NearMiss.SPACING]
    if comparison.tolerance is None:
        kinds.append(NearMiss.LAST_DIGITS)

    def is_enough(forgiven: Iterable[NearMiss]) -> bool:
        lenient = replace(comparison, ignored=comparison.ignored.union(forgiven))
        return are_equal(expected, actual, lenient)

    return smallest_set(kinds, is_enough)


def _value_of(node: ast.expr | None, must_be_hashable: bool = False) -> Any:
    """Build a value from its syntax tree. `ast.literal_eval` knows too few kinds of value."""
    match node:
        case ast.Constant(value) if value is not ...:
            return value
        case ast.Name(name) if name in _NAMED_NUMBERS:
            return _NAMED_NUMBERS[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value_of(operand)
        case ast.List(items):
            return [_value_of(item) for item in items]
        case ast.Tuple(items):
            return tuple(_value_of(item, must_be_hashable) for item in items)
        case ast.Set(items) | ast.Call(ast.Name("set"), [] as items, []):
            members = {_value_of(item, True) for item in items}
            return frozenset(members) if must_be_hashable else members
        case ast.Dict(keys, items):
            pairs = zip(keys, items, strict=True)
            return {_value_of(key, True): _value_of(item) for key, item in pairs}
        case ast.Call(ast.Name(name), [ast.Constant(value)], []) if value is ...:
            return Opaque(name)
        case ast.Call(ast.Name(name), arguments, []) if name in _NUMBER_TYPES:
            return _number(name, [_value_of(argument) for argument in arguments])
    raise ValueError("it is not plain data")


def _number(type_name: str, arguments: list[Any]) -> object:
    """Make a number, unless it is one that would take for ever to make or to compare."""
    if type_name == "Fraction" and not all(isinstance(part, int) for part in arguments):
        raise ValueError("a Fraction is made of two whole numbers")
    number = _NUMBER_TYPES[type_name](*arguments)
    if isinstance(number, Decimal):
        if number.is_nan():
            return math.nan
        if abs(number.adjusted()) > _MAX_EXPONENT:
            return Opaque("Decimal")
    return number


def _are_close(expected: Any, actual: Any, comparison: Comparison) -> bool:
    """Compare two unequal numbers. Two whole numbers are never close."""
    if isinstance(expected, int) and isinstance(actual, int):
        return False
    try:
        wanted, given = float(expected), float(actual)
    except OverflowError:
        return False
    if not (math.isfinite(wanted) and math.isfinite(given)):
        return math.isnan(wanted) and math.isnan(given)
    return comparison.is_close(repr(wanted).encode(), repr(given).encode())


def _normalised(text: str, comparison: Comparison) -> object:
    """Return what is left of a string once its letter case or its spacing is ignored."""
    if NearMiss.CASE in comparison.ignored:
        text = text.casefold()
    if NearMiss.SPACING in comparison.ignored:
        return WORD.findall(text.encode(errors="surrogatepass"))
    return text


def _can_be_paired(wanted: Iterable[Any], given: Iterable[Any], comparison: Comparison) -> bool:
    """Return True if each member of one set has its own nearly equal partner in the other."""
    # Once they are sorted, a member's partner is nearly always the first that is left.
    unpaired = sorted(given, key=_sort_key)
    for member in sorted(wanted, key=_sort_key):
        for at, other in enumerate(unpaired):
            if are_equal(member, other, comparison):
                del unpaired[at]
                break
        else:
            return False
    return True


def _sort_key(value: Any) -> list[tuple[float, str]]:
    """Return a key that can order any two members of a set, and puts close numbers together."""
    if isinstance(value, tuple):
        return [part for item in value for part in _sort_key(item)]
    if isinstance(value, int | float) and abs(value) < 1e300:
        return [(round(value, 3), "")]
    return [(0, value.casefold() if isinstance(value, str) else "")]
