"""Finds the numbers and the JSON objects in an output, so that equal values can count as equal."""

import re
from collections.abc import Callable
from decimal import Decimal

_SIGN = rb"(?:(?<![\w.])[-+])?"
_EXPONENT = rb"(?:[eE][-+]?\d{1,4}(?!\d))?"
_NOT_FINITE = rb"(?<![A-Za-z_])(?:nan|NaN|NAN|[Ii]nf(?:inity)?|INF(?:INITY)?)(?!\w)"


def _number_pattern(fraction: bytes) -> bytes:
    # Digits with several dots among them are a version or an address, and hold no number.
    digits = rb"(?<!\d)(?<!\d\.)\d++(?>(?:%s)?)(?!\.\d)|(?<![\w.])\.\d++" % fraction
    return rb"%s(?:(?:%s)%s|%s)" % (_SIGN, digits, _EXPONENT, _NOT_FINITE)


NUMBER = re.compile(rb"(%s)" % _number_pattern(rb"\.\d++"))
# A dot after a whole number usually ends the sentence, but NumPy writes 2.0 as "2.".
_NUMBER_WITH_ITS_DOT = re.compile(rb"(%s)" % _number_pattern(rb"\.\d*+"))
_UNSIGNED = re.compile(rb"(?:\d+\.?\d*|\.\d+)" + _EXPONENT)
_PADDED = re.compile(rb"[-+]?0\d")
_MAX_DIGITS = 1000
_ONE_IN_A_MILLION = Decimal("1e-6")

_JSON_KEY = re.compile(rb'\s*("(?>(?:[^"\\\n]|\\.)*)")\s*:')
_JSON_OBJECT = re.compile(rb"\{" + _JSON_KEY.pattern)
_JSON_SYNTAX = re.compile(rb'"(?>(?:[^"\\\n]|\\.)*)"?|([][{},])')
_MAX_JSON_DEPTH = 100

IsClose = Callable[[bytes, bytes], bool]
"""Says whether the second of two finite numbers is close enough to the first."""


def have_equal_values(expected: bytes, actual: bytes, is_close: IsClose) -> bool:
    """Return True if two texts differ only in numbers that are equal, or close enough."""
    for pattern in (NUMBER, _NUMBER_WITH_ITS_DOT):
        # The pieces alternate between other text and numbers.
        wanted, given = pattern.split(expected), pattern.split(actual)
        if wanted[::2] != given[::2]:
            continue
        pairs = zip(wanted[1::2], given[1::2], strict=True)
        if all(_are_equal_numbers(one, other, is_close) for one, other in pairs):
            return True
    return False


def _are_equal_numbers(expected: bytes, actual: bytes, is_close: IsClose) -> bool:
    if expected == actual:
        return True
    if max(len(expected), len(actual)) > _MAX_DIGITS:
        return False
    wanted, given = _value(expected), _value(actual)
    if not (wanted.is_finite() and given.is_finite()):
        return wanted == given or (wanted.is_nan() and given.is_nan())
    if _is_whole(expected) and _is_whole(actual) and any(map(_PADDED.match, (expected, actual))):
        # The zeros in a time, a date or a string of bits are part of the answer.
        return False
    if not wanted and expected.removeprefix(b"-") == actual.removeprefix(b"-"):
        return True
    return is_close(expected, actual)


def is_within(tolerance: Decimal, expected: bytes, actual: bytes) -> bool:
    """Return True if a number is within the tolerance of the expected one.

    The tolerance is relative for a large decimal. It never is for a whole number, which may be a
    count or an id.
    """
    wanted = _value(expected)
    scale = Decimal(1) if _is_whole(expected) else max(Decimal(1), abs(wanted))
    return abs(wanted - _value(actual)) <= tolerance * scale


def differs_in_last_digits(expected: bytes, actual: bytes) -> bool:
    """Return True if two numbers agree to one part in a million, and one is a decimal."""
    if _is_whole(expected) and _is_whole(actual):
        return False
    if not is_within(_ONE_IN_A_MILLION, expected, actual):
        return False
    wanted, given = _value(expected), _value(actual)
    # Tiny numbers are all within a millionth of each other, so one must be the other rounded.
    last_place = max(int(wanted.as_tuple().exponent), int(given.as_tuple().exponent))
    rounding = Decimal("0.5").scaleb(last_place)
    return abs(wanted - given) <= max(rounding, _ONE_IN_A_MILLION * abs(wanted))


def have_equal_totals(expected: bytes, actual: bytes, tolerance: Decimal | None) -> bool:
    """Return False if two outputs can't hold the same numbers in another order. This is quick."""
    wanted = [float(number) for number in _UNSIGNED.findall(expected)]
    given = [float(number) for number in _UNSIGNED.findall(actual)]
    allowed = float(max(tolerance or 0, _ONE_IN_A_MILLION)) * (sum(wanted) + len(wanted))
    # Written this way round, an infinite total rules nothing out.
    return len(wanted) == len(given) and not abs(sum(wanted) - sum(given)) > 2 * allowed


def _value(number: bytes) -> Decimal:
    return Decimal(number.decode())


def _is_whole(number: bytes) -> bool:
    return number.lstrip(b"+-").isdigit()


def has_json_object(output: bytes) -> bool:
    return bool(_JSON_OBJECT.search(output))


def with_sorted_keys(output: bytes) -> bytes:
    """Return the output with the members of each JSON object in order, and the same layout."""
    # Each level has the bracket that opened it, and the pieces of each of its members so far.
    levels: list[tuple[bytes, list[list[bytes]]]] = [(b"", [[]])]
    position = 0
    for match in _JSON_SYNTAX.finditer(output):
        sign, (opening, members) = match[1], levels[-1]
        if not sign or (not opening and sign not in b"[{"):
            continue
        members[-1].append(output[position : match.start()])
        position = match.end()
        if sign == b",":
            members.append([])
        elif sign in b"[{":
            levels.append((sign, [[]]))
        else:
            levels.pop()
            texts = [b"".join(pieces) for pieces in members]
            inside = _sorted_members(texts) if opening + sign == b"{}" else texts
            levels[-1][1][-1].append(opening + b",".join(inside) + sign)
        if len(levels) > _MAX_JSON_DEPTH:
            return output
    # Any bracket that was never closed is put back as it was.
    finished = []
    for opening, members in levels:
        finished.append(opening + b",".join(b"".join(pieces) for pieces in members))
    return b"".join(finished) + output[position:]


def _sorted_members(members: list[bytes]) -> list[bytes]:
    """Sort an object's members by their keys, leaving the white space around each where it is."""
    by_key = []
    for member in members:
        if not (key := _JSON_KEY.match(member)):
            return members
        by_key.append(((key[1].lower(), key[1]), member.strip()))
    by_key.sort(key=lambda pair: pair[0])
    return [old.replace(old.strip(), new, 1) for old, (_, new) in zip(members, by_key, strict=True)]
