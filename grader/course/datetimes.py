"""Reads dates and times as people type them and as course systems export them, in any language.

Every error is a `ValueError` whose message is worded to follow the name of the field.
"""

import re
from datetime import datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from grader.util.text import close_match, excerpt

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

_MAX_LENGTH = 100
_NOT_A_DATE = "which is not a date and time like 2027-03-12 23:59"
_AMBIGUOUS = "where either number may be the month. Use YYYY-MM-DD"

# `fromisoformat` alone is too lenient: it takes 20270312, and reads 23.59 as 23:00:00.59.
_ISO = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8}(?=T))"
    r"(?:(?P<time>[T ]\d\d:?\d\d(?::?\d\d(?:\.\d+)?)?) ?(?P<offset>Z|[+-]\d\d(?::?\d\d)?)?)?"
)
_NAMED_ZONE = re.compile(r"[ \[(]([A-Za-z]+/[\w/+-]+)[\])]?$")
_YEAR_FIRST = re.compile(r"\D*(?:\d\d?:[\d:]+\D+)?\d{4}(?:[/.-](?P<month>\d\d?))?")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_MIDNIGHT_IN_DIGITS = re.compile(r"(?i)(?<!\d)(?:0?0[:.h]0|12(?:[:.]00)* ?a\.?m\b|12:00)")
_SECONDS = re.compile(r"\d:\d\d:\d\d")


class _Parsed(NamedTuple):
    value: datetime
    has_time: bool


@cache
def zone_named(name: str) -> tzinfo:
    """Returns the time zone with a name such as Australia/Sydney."""
    known = available_timezones()
    if name not in known:
        hint = close_match(name, known) or " Use a name such as Australia/Sydney."
        raise ValueError(f'has the unknown time zone "{excerpt(name, 40)}".{hint}')
    return ZoneInfo(name)


def day_first_in(text: str) -> bool | None:
    """True if a date in numbers has its day first, False if its month, and None if it is unclear.

    Dates with dots always have the day first.
    """
    match = _DAY_AND_MONTH.search(text)
    if not match:
        return None
    if int(match[1]) > 12 or match[2] == ".":
        return True
    if int(match[3]) > 12:
        return False
    return None


def read_moment(text: str, zone: tzinfo | None = None, day_first: bool | None = None) -> datetime:
    """Reads a date with a time of day. It is in `zone` unless the text names another.

    `day_first` settles the order of a date such as 04/05/2027, which is otherwise refused.
    """
    return _read(text, zone, day_first, default_time=None)


def read_last_moment(text: str, zone: tzinfo | None = None) -> datetime:
    """Reads a deadline. 23:59 lasts to the end of that minute, and a date to the end of its day."""
    moment = _read(text, zone, None, default_time=time(23, 59))
    if _SECONDS.search(text):
        return moment.replace(microsecond=999_999)
    return moment.replace(second=59, microsecond=999_999)


def _read(
    text: str, zone: tzinfo | None, day_first: bool | None, default_time: time | None
) -> datetime:
    quoted = f'is "{excerpt(text, 60)}"'
    text = " ".join(text.split())
    if named := _NAMED_ZONE.search(text):
        text = text[: named.start()].strip()
        zone = zone_named(named[1])
    try:
        value, has_time = _parse(text, day_first)
        if not has_time:
            if default_time is None:
                raise ValueError("which has no time of day")
            value = datetime.combine(value, default_time, value.tzinfo)
        return _in_zone(value, zone)
    except ValueError as error:
        raise ValueError(f"{quoted}, {error}") from None


def _parse(text: str, day_first: bool | None) -> _Parsed:
    if re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        raise ValueError("which is only a number, not a date and time like 2027-03-12 23:59")
    if iso := _ISO.fullmatch(text):
        parsed = _parse_iso(iso)
    else:
        parsed = _parse_any_format(text, day_first)
    if parsed is None or not 1990 < parsed.value.year < 3000:
        raise ValueError(_NOT_A_DATE)
    return parsed


def _parse_iso(iso: re.Match[str]) -> _Parsed | None:
    try:
        value = datetime.fromisoformat("".join(iso.groups(default="")))
    except ValueError:
        return None
    return _Parsed(value, has_time=bool(iso["time"]))


def _parse_any_format(text: str, day_first: bool | None) -> _Parsed | None:
    if len(text) > _MAX_LENGTH:
        return None
    if year_first := _YEAR_FIRST.match(text):
        # dateparser would take the mistyped 2027/13/04 for 13 April.
        return None if int(year_first["month"] or 0) > 12 else _parse_in_order(text, "YMD")
    if day_first_in(text) is not None:
        day_first = day_first_in(text)
    if day_first is not None and _DAY_AND_MONTH.search(text):
        return _parse_in_order(text, "DMY" if day_first else "MDY")

    # The order is unknown, so the text must mean the same in both.
    parsed = _parse_in_order(text, "DMY")
    if parsed is None:
        return _parse_in_order(text, "MDY")
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if parsed.value.day <= 12 and parsed.value.month in numbers:
        other = _parse_in_order(text, "MDY")
        if other and other.value.date() != parsed.value.date():
            raise ValueError(_AMBIGUOUS)
    return parsed


def _parse_in_order(text: str, order: str) -> _Parsed | None:
    try:
        data = _parser(order).get_date_data(text)
    except (ValueError, OverflowError):
        return None
    # Any other period is vague, as in "5 March 2027, evening".
    if data.date_obj is None or data.period not in ("day", "time"):
        return None
    parsed = _Parsed(data.date_obj, has_time=data.period == "time")
    if parsed.has_time and parsed.value.time() == time(0) and not _MIDNIGHT_IN_DIGITS.search(text):
        raise ValueError("which may be the start or the end of that day. Use 00:00 or 23:59")
    return parsed


@cache
def _parser(order: str) -> "DateDataParser":
    """Returns a parser of whole dates: not of "yesterday", a timestamp or a date with no year."""
    # Imported here because it is slow to load, and ISO dates don't need it.
    from dateparser.date import DateDataParser

    return DateDataParser(
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "RETURN_TIME_AS_PERIOD": True,
            "DATE_ORDER": order,
        }
    )


def _in_zone(value: datetime, zone: tzinfo | None) -> datetime:
    """Converts a time that has an offset to `zone`, and takes any other time to be in it."""
    name = value.tzname()
    if name is None:
        return value.replace(tzinfo=zone)
    if name.startswith(("UTC", "GMT")) or name == "Z":
        value = value.replace(tzinfo=timezone(value.utcoffset() or timedelta()))
        return value.astimezone(zone) if zone else value
    # An abbreviation such as CST stands for several zones, so only the course's own is accepted.
    # It also tells apart the two times of an hour that repeats when the clocks go back.
    for fold in (0, 1):
        local = value.replace(tzinfo=zone, fold=fold)
        if (local.tzname() or "").upper() == name.upper():
            return local
    raise ValueError(f"but {name} is not the course's zone")
