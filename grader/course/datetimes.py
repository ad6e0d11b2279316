"""Reads dates and times as people type them and as course systems export them, in any language.

Every error is a `ValueError` whose message is worded to follow the name of the field.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from grader.course.date_languages import Languages, Parsed, languages_of, parse_words
from grader.util.text import close_match, excerpt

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


@dataclass(frozen=True)
class DateStyle:
    """What a whole file shows of how its dates are written."""

    day_first: bool | None = None
    languages: Languages = ()

    @classmethod
    def of(cls, texts: Collection[str]) -> "DateStyle":
        """Raises ValueError if the dates have their day and month in both orders."""
        orders = {day_first_in(text) for text in texts} - {None}
        if len(orders) > 1:
            raise ValueError("has the day first in some dates, and the month first in others")
        wordy = []
        for text in texts:
            text = _NAMED_ZONE.sub("", _tidy(text))
            if len(text) <= _MAX_LENGTH and not _ISO.fullmatch(text):
                wordy.append(text)
        return cls(orders.pop() if orders else None, languages_of(wordy))


_UNKNOWN_STYLE = DateStyle()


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


def read_moment(
    text: str, zone: tzinfo | None = None, style: DateStyle = _UNKNOWN_STYLE
) -> datetime:
    """Reads a date with a time of day. It is in `zone` unless the text names another.

    `style` settles a date such as 04/05/2027, which is otherwise refused.
    """
    return _read(text, zone, style, default_time=None)


def read_last_moment(
    text: str, zone: tzinfo | None = None, style: DateStyle = _UNKNOWN_STYLE
) -> datetime:
    """Reads a deadline. 23:59 lasts to the end of that minute, and a date to the end of its day."""
    moment = _read(text, zone, style, default_time=time(23, 59))
    if _SECONDS.search(text):
        return moment.replace(microsecond=999_999)
    return moment.replace(second=59, microsecond=999_999)


def _tidy(text: str) -> str:
    """Makes the spaces plain, and closes up the Spanish `p. m.`"""
    return re.sub(r"(?i)(?<=\d )([ap])\. m\.", r"\1m", " ".join(text.split()))


def _read(text: str, zone: tzinfo | None, style: DateStyle, default_time: time | None) -> datetime:
    quoted = f'is "{excerpt(text, 60)}"'
    text = _tidy(text)
    if named := _NAMED_ZONE.search(text):
        text = text[: named.start()].strip()
        zone = zone_named(named[1])
    try:
        value, has_time = _parse(text, style)
        if not has_time:
            if default_time is None:
                raise ValueError("which has no time of day")
            value = datetime.combine(value, default_time, value.tzinfo)
        return _in_zone(value, zone)
    except ValueError as error:
        raise ValueError(f"{quoted}, {error}") from None


def _parse(text: str, style: DateStyle) -> Parsed:
    if re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        raise ValueError("which is only a number, not a date and time like 2027-03-12 23:59")
    iso = _ISO.fullmatch(text)
    parsed = _parse_iso(iso) if iso else _parse_any_format(text, style)
    if parsed is None or not 1990 < parsed.value.year < 3000:
        raise ValueError(_NOT_A_DATE)
    return parsed


def _parse_iso(iso: re.Match[str]) -> Parsed | None:
    try:
        value = datetime.fromisoformat("".join(iso.groups(default="")))
    except ValueError:
        return None
    return Parsed(value, has_time=bool(iso["time"]))


def _parse_any_format(text: str, style: DateStyle) -> Parsed | None:
    day_first, languages = style.day_first, style.languages
    if len(text) > _MAX_LENGTH:
        return None
    if year_first := _YEAR_FIRST.match(text):
        # dateparser would take the mistyped 2027/13/04 for 13 April.
        return (
            None if int(year_first["month"] or 0) > 12 else _parse_in_order(text, "YMD", languages)
        )
    if day_first_in(text) is not None:
        day_first = day_first_in(text)
    if day_first is not None and _DAY_AND_MONTH.search(text):
        return _parse_in_order(text, "DMY" if day_first else "MDY", languages)

    # The order is unknown, so the text must mean the same in both.
    parsed = _parse_in_order(text, "DMY", languages)
    if parsed is None:
        return _parse_in_order(text, "MDY", languages)
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if parsed.value.day <= 12 and parsed.value.month in numbers:
        other = _parse_in_order(text, "MDY", languages)
        if other and other.value.date() != parsed.value.date():
            raise ValueError(_AMBIGUOUS)
    return parsed


def _parse_in_order(text: str, order: str, languages: Languages) -> Parsed | None:
    parsed = parse_words(text, order, languages)
    is_midnight = parsed and parsed.has_time and parsed.value.time() == time(0)
    if is_midnight and not _MIDNIGHT_IN_DIGITS.search(text):
        raise ValueError("which may be the start or the end of that day. Use 00:00 or 23:59")
    return parsed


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
