"""Dates and times as people type them, and as course systems export them."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from grader.util.text import close_match, excerpt

_NAMED_ZONE = re.compile(r"[ \[(]([A-Za-z]+/[\w/+-]+)[\])]?$")
_OFFSET_PREFIX = re.compile(r"\b(?:UTC|GMT)(?=[+-]\d)")
_ABBREVIATION = re.compile(r" (?![AP]M$|UTC$|GMT$)([A-Z]{3,5})$")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_SECONDS = re.compile(r"\d:\d\d:\d\d")


class NoTimeOfDayError(ValueError):
    pass


def zone_named(name: str) -> tzinfo:
    known = available_timezones()
    if name not in known:
        hint = close_match(name, known) or " Use a name such as Australia/Sydney."
        raise ValueError(f'has the unknown time zone "{excerpt(name, 40)}".{hint}')
    return ZoneInfo(name)


def day_first_in(text: str) -> bool | None:
    """What the text itself shows of its order. Dates with dots always have the day first."""
    match = _DAY_AND_MONTH.search(text)
    if match and (int(match[1]) > 12 or match[2] == "."):
        return True
    return False if match and int(match[3]) > 12 else None


def read_moment(text: str, zone: tzinfo | None = None, day_first: bool | None = None) -> datetime:
    """Raises `ValueError`, worded to follow the name of the field."""
    quoted = f'is "{excerpt(text, 60)}"'
    if named := _NAMED_ZONE.search(text):
        text, zone = text[: named.start()], zone_named(named[1])
    abbreviation = _ABBREVIATION.search(text)
    # dateutil would read GMT+10 as ten hours behind.
    text = _OFFSET_PREFIX.sub("", _ABBREVIATION.sub("", text))
    numeric = _DAY_AND_MONTH.search(text)
    day_first = day_first if day_first_in(text) is None else day_first_in(text)
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        raise ValueError(f"{quoted}, where either number may be the month. Use YYYY-MM-DD")
    try:
        # Whatever the text leaves out differs between the two.
        one, other = (
            parser.parse(text, default=default, dayfirst=bool(numeric and day_first))
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))
        )
    except (ValueError, OverflowError):
        one, other = datetime.min, datetime.max
    if one.date() != other.date() or not 1990 < one.year < 3000:
        raise ValueError(f"{quoted}, which is not a date and time like 2027-03-12 23:59")
    if one != other:
        raise NoTimeOfDayError(f"{quoted}, which has no time of day")
    if one.tzinfo:
        fixed = one.replace(tzinfo=timezone(one.utcoffset() or timedelta()))
        return fixed.astimezone(zone) if zone else fixed
    moment = one.replace(tzinfo=zone)
    if abbreviation and abbreviation[1] != moment.tzname():
        raise ValueError(f"{quoted}, but {abbreviation[1]} is not the course's zone")
    return moment


def read_last_moment(text: str, zone: tzinfo | None = None) -> datetime:
    """23:59 lasts to the end of that minute, and a bare date to the end of its day."""
    try:
        moment = read_moment(text, zone)
    except NoTimeOfDayError:
        moment = read_moment(f"23:59 {text}", zone)
    if _SECONDS.search(text):
        return moment.replace(microsecond=999_999)
    return moment + timedelta(minutes=1, microseconds=-1)
