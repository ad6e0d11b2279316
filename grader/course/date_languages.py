"""Finds the language of dates, and reads their words with dateparser.

dateparser is imported late, because it is slow to load and ISO dates don't need it.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

Languages = tuple[str, ...]

# Rarer languages are tried only if none of these fits, since short words fit many by chance.
_COMMON_LANGUAGES = 50
_MAX_SAMPLES = 40
_MINUTES = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d))?(?![\d.:])")
_ANY_MINUTE = 37


class Parsed(NamedTuple):
    value: datetime
    has_time: bool


def languages_of(texts: Iterable[str]) -> Languages:
    """Returns the languages that know the words of the most texts."""
    samples = dict.fromkeys(re.sub(r"\d", "1", re.sub(r"\d\d?", "1", text)) for text in texts)
    return _languages_of(tuple(samples)[:_MAX_SAMPLES]) if samples else ()


@lru_cache(maxsize=1024)
def _languages_of(samples: tuple[str, ...]) -> Languages:
    from dateparser.data.languages_info import language_order

    if all(_knows("en", sample) for sample in samples):
        return ("en",)
    for names in (language_order[:_COMMON_LANGUAGES], language_order[_COMMON_LANGUAGES:]):
        counts = {name: sum(_knows(name, sample) for sample in samples) for name in names}
        if best := max(counts.values()):
            return tuple(name for name in names if counts[name] == best)
    return ()


def _knows(language: str, text: str) -> bool:
    from dateparser.conf import settings
    from dateparser.date import sanitize_date
    from dateparser.languages.loader import default_loader

    locale = default_loader.get_locale(language)
    return bool(locale.is_applicable(sanitize_date(text), strip_timezone=True, settings=settings))


def parse_words(text: str, order: str, languages: Languages) -> Parsed | None:
    """Reads a whole date. Raises ValueError if the languages that fit it disagree.

    A text that is in none of `languages` is read in its own.
    """
    readings = _readings(text, order, languages) or _readings(text, order, languages_of([text]))
    if len({reading.value.date() for reading in readings}) > 1:
        raise ValueError("whose month depends on its language. Use YYYY-MM-DD")
    return readings[0] if readings else None


def _readings(text: str, order: str, languages: Languages) -> list[Parsed]:
    # A class's times differ mostly in their minutes, so each hour is parsed only once.
    clock = _MINUTES.search(text)
    hour_only = _MINUTES.sub(rf"\1:{_ANY_MINUTE}", text, count=1)
    readings = []
    for language in languages:
        parsed = _parse(hour_only, order, language)
        if parsed and clock and parsed.value.minute == _ANY_MINUTE:
            value = parsed.value.replace(minute=int(clock[2]), second=int(clock[3] or 0))
            parsed = Parsed(value, parsed.has_time)
        elif parsed:
            parsed = _parse(text, order, language)
        if parsed:
            readings.append(parsed)
    return readings


@lru_cache(maxsize=8192)
def _parse(text: str, order: str, language: str) -> Parsed | None:
    try:
        data = _parser(order, language).get_date_data(text)
    except (ValueError, OverflowError):
        return None
    # Any other period is vague, as in "5 March 2027, evening".
    if data.date_obj is None or data.period not in ("day", "time"):
        return None
    return Parsed(data.date_obj, has_time=data.period == "time")


@cache
def _parser(order: str, language: str) -> "DateDataParser":
    """Returns a parser of whole dates: not of "yesterday", a timestamp or a date with no year."""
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
