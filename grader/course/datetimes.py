"""Reads dates and times as people type them and as course systems export them, in any language.

Start at `read_moment` and `read_last_moment`. A date that could mean two things is refused rather
than guessed. Every error is a `ValueError` whose message is worded to follow the name of the field.

dateparser is imported only when it is needed, because it is slow to load and ISO dates don't use
it.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from grader.util.text import close_match, excerpt

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

Languages = tuple[str, ...]

# The most common languages are tried first, and the rest only if none of those fits, since short
# words fit many languages by chance.
_COMMON_LANGUAGE_COUNT = 50
_MAX_SAMPLES = 40
_MINUTES = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d))?(?![\d.:])")
_ANY_MINUTE = 37

_MAX_TEXT_LENGTH = 100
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


@dataclass(frozen=True)
class DateStyle:
    """How the dates in one file are written, as inferred from all of them together."""

    day_first: bool | None = None
    languages: Languages = ()

    @classmethod
    def of(cls, texts: Collection[str]) -> "DateStyle":
        """Infer the style. Raise ValueError if the dates disagree on whether the day is first."""
        orders = {_day_first_in(text) for text in texts} - {None}
        if len(orders) > 1:
            raise ValueError("has the day first in some dates, and the month first in others")
        wordy = []
        for text in texts:
            text = _NAMED_ZONE.sub("", _tidy(text))
            if len(text) <= _MAX_TEXT_LENGTH and not _ISO.fullmatch(text):
                wordy.append(text)
        return cls(orders.pop() if orders else None, _likely_languages(wordy))


_UNKNOWN_STYLE = DateStyle()


def read_moment(
    text: str, zone: tzinfo | None = None, style: DateStyle = _UNKNOWN_STYLE
) -> datetime:
    """Read a date with a time of day. It is taken to be in `zone`, unless the text names another.

    `style` decides the order of a date such as 04/05/2027, which is otherwise refused.
    """
    return _read_in_zone(text, zone, style, default_time=None)


def read_first_moment(text: str, zone: tzinfo | None = None) -> datetime:
    """Read when something begins. A date with no time means the start of that day."""
    return _read_in_zone(text, zone, _UNKNOWN_STYLE, default_time=time(0))


def read_last_moment(
    text: str, zone: tzinfo | None = None, style: DateStyle = _UNKNOWN_STYLE
) -> datetime:
    """Read a deadline. 23:59 lasts to the end of that minute, and a date to the end of its day."""
    moment = _read_in_zone(text, zone, style, default_time=time(23, 59))
    if _SECONDS.search(text):
        return moment.replace(microsecond=999_999)
    return moment.replace(second=59, microsecond=999_999)


@cache
def zone_named(name: str) -> tzinfo:
    """Return the time zone with a name such as Australia/Sydney."""
    known = available_timezones()
    if name not in known:
        hint = close_match(name, known) or " Use a name such as Australia/Sydney."
        raise ValueError(f'has the unknown time zone "{excerpt(name, 40)}".{hint}')
    return ZoneInfo(name)


def _read_in_zone(
    text: str, zone: tzinfo | None, style: DateStyle, default_time: time | None
) -> datetime:
    """Read a date and give it a zone. It must have a time of day if `default_time` is None."""
    quoted = f'is "{excerpt(text, 60)}"'
    text = _tidy(text)
    if named := _NAMED_ZONE.search(text):
        text = text[: named.start()].strip()
        zone = zone_named(named[1])
    try:
        value, has_time = _parse_text(text, style)
        if not has_time:
            if default_time is None:
                raise ValueError("which has no time of day")
            value = datetime.combine(value, default_time, value.tzinfo)
        return _in_zone(value, zone)
    except ValueError as error:
        raise ValueError(f"{quoted}, {error}") from None


def _tidy(text: str) -> str:
    """Collapse white space into single spaces, and rewrite the Spanish `p. m.` as `pm`."""
    return re.sub(r"(?i)(?<=\d )([ap])\. m\.", r"\1m", " ".join(text.split()))


def _parse_text(text: str, style: DateStyle) -> _Parsed:
    if re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        raise ValueError("which is only a number, not a date and time like 2027-03-12 23:59")
    iso = _ISO.fullmatch(text)
    parsed = _parse_iso(iso) if iso else _parse_any_format(text, style)
    if parsed is None or not 1990 < parsed.value.year < 3000:
        raise ValueError(_NOT_A_DATE)
    return parsed


def _parse_iso(iso: re.Match[str]) -> _Parsed | None:
    try:
        value = datetime.fromisoformat("".join(iso.groups(default="")))
    except ValueError:
        return None
    return _Parsed(value, has_time=bool(iso["time"]))


def _parse_any_format(text: str, style: DateStyle) -> _Parsed | None:
    """Parse a date that is not in ISO format, working out the order of its day and month."""
    day_first, languages = style.day_first, style.languages
    if len(text) > _MAX_TEXT_LENGTH:
        return None
    if year_first := _YEAR_FIRST.match(text):
        # dateparser would take the mistyped 2027/13/04 for 13 April.
        if int(year_first["month"] or 0) > 12:
            return None
        return _parse_in_order(text, "YMD", languages)
    if _day_first_in(text) is not None:
        day_first = _day_first_in(text)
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


def _day_first_in(text: str) -> bool | None:
    """Return True if a numeric date has its day first, False if its month, and None if unclear.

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


def _parse_in_order(text: str, order: str, languages: Languages) -> _Parsed | None:
    """Parse a date in an order such as `DMY`. Refuse the word "midnight", which is ambiguous."""
    parsed = _parse_words(text, order, languages)
    is_midnight = parsed and parsed.has_time and parsed.value.time() == time(0)
    if is_midnight and not _MIDNIGHT_IN_DIGITS.search(text):
        raise ValueError("which may be the start or the end of that day. Use 00:00 or 23:59")
    return parsed


def _in_zone(value: datetime, zone: tzinfo | None) -> datetime:
    """Convert a time that has an offset to `zone`, and take any other time to be in `zone`."""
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


def _parse_words(text: str, order: str, languages: Languages) -> _Parsed | None:
    """Parse a date with dateparser. Raise ValueError if the languages that fit it disagree.

    If none of `languages` fits the text, its own language is detected and used.
    """
    readings = _readings(text, order, languages) or _readings(
        text, order, _likely_languages([text])
    )
    if len({reading.value.date() for reading in readings}) > 1:
        raise ValueError("whose month depends on its language. Use YYYY-MM-DD")
    return readings[0] if readings else None


def _readings(text: str, order: str, languages: Languages) -> list[_Parsed]:
    """Return what the text means in each of `languages` that can read it."""
    # Parsing is slow, and a class's times differ mostly in their minutes. So parse the text with a
    # fixed minute, which lets the cache answer for the whole hour, and then put the real one back.
    clock = _MINUTES.search(text)
    hour_only = _MINUTES.sub(rf"\1:{_ANY_MINUTE}", text, count=1)
    readings = []
    for language in languages:
        parsed = _parse_in_language(hour_only, order, language)
        if parsed and clock and parsed.value.minute == _ANY_MINUTE:
            value = parsed.value.replace(minute=int(clock[2]), second=int(clock[3] or 0))
            parsed = _Parsed(value, parsed.has_time)
        elif parsed:
            parsed = _parse_in_language(text, order, language)
        if parsed:
            readings.append(parsed)
    return readings


@lru_cache(maxsize=8192)
def _parse_in_language(text: str, order: str, language: str) -> _Parsed | None:
    try:
        data = _parser(order, language).get_date_data(text)
    except (ValueError, OverflowError):
        return None
    # Any other period is vague, as in "5 March 2027, evening".
    if data.date_obj is None or data.period not in ("day", "time"):
        return None
    return _Parsed(data.date_obj, has_time=data.period == "time")


@cache
def _parser(order: str, language: str) -> "DateDataParser":
    """Return a parser that needs a full date: not "yesterday", a timestamp or a missing year."""
    from dateparser.date import DateDataParser

    return DateDataParser(
        languages=[language],
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "RETURN_TIME_AS_PERIOD": True,
            "DATE_ORDER": order,
        },
    )


def _likely_languages(texts: Iterable[str]) -> Languages:
    """Return the languages that know the words in the largest number of `texts`."""
    # Replace the numbers, so that texts with the same words count as one sample.
    samples = dict.fromkeys(re.sub(r"\d", "1", re.sub(r"\d\d?", "1", text)) for text in texts)
    return _languages_of_samples(tuple(samples)[:_MAX_SAMPLES]) if samples else ()


@lru_cache(maxsize=1024)
def _languages_of_samples(samples: tuple[str, ...]) -> Languages:
    from dateparser.data.languages_info import language_order

    if all(_is_in_language("en", sample) for sample in samples):
        return ("en",)
    for names in (language_order[:_COMMON_LANGUAGE_COUNT], language_order[_COMMON_LANGUAGE_COUNT:]):
        counts = {name: sum(_is_in_language(name, sample) for sample in samples) for name in names}
        if best := max(counts.values()):
            return tuple(name for name in names if counts[name] == best)
    return ()


def _is_in_language(language: str, text: str) -> bool:
    from dateparser.conf import settings
    from dateparser.date import sanitize_date
    from dateparser.languages.loader import default_loader

    locale = default_loader.get_locale(language)
    return bool(locale.is_applicable(sanitize_date(text), strip_timezone=True, settings=settings))
