"""Text that comes from people and from their programs."""

import codecs
import difflib
import logging
import re
from collections.abc import Iterable

from bs4.dammit import UnicodeDammit

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# It warns of lost characters when it is given an empty file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes, legacy: str = "cp1252") -> str:
    """The text of a saved file: as its byte-order mark says, else UTF-8, else `legacy`."""
    return decode_with_encoding(data, legacy)[0]


def decode_with_encoding(data: bytes, legacy: str = "cp1252") -> tuple[str, str]:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", legacy, "latin-1"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def printable(text: str) -> str:
    """One line in which control and direction characters are spelt out, and so do nothing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def excerpt(text: str, width: int = 120) -> str:
    """The start of a line of someone else's text, safe to show anywhere."""
    shown = printable(text[: width + 1].expandtabs(4))
    return shown if len(shown) <= width else shown[: width - 1] + "…"


def squashed(name: str) -> str:
    """Makes `three-digits`, `Three_Digits` and `ThreeDigits` equal."""
    return re.sub(r"[-_ ]", "", name).lower()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: list[str], most: int = 4) -> str:
    """A few names, for use inside a sentence."""
    shown = ", ".join(excerpt(name, 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def close_match(word: str, known: Iterable[str]) -> str:
    """A sentence to add to a message, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    return close_match(word.lower(), choices).strip() or f"The choices are {', '.join(choices)}."
