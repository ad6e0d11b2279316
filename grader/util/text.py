"""Decodes text files, and formats text for messages."""

import codecs
import difflib
import math
import re
from collections.abc import Iterable

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# Windows-1252 leaves five bytes undefined. With Latin-1, any file can be read and written back.
_WESTERN = ("cp1252", "latin_1")


def decode(data: bytes, legacy: str | None = None) -> str:
    """Decode UTF-8, UTF-16 with a byte-order mark, or else Western text.

    `legacy` replaces the Western encodings. It must define every byte, as cp437 does.
    """
    return decode_with_encoding(data, legacy)[0]


def decode_with_encoding(data: bytes, legacy: str | None = None) -> tuple[str, str]:
    """Return what `decode` does, and the encoding. Neither includes the byte-order mark."""
    # Imported here because nearly every module imports this one, and few of them decode.
    from charset_normalizer import from_bytes

    # The library's statistics misread short texts, even in UTF-8. With a sample of one byte and no
    # threshold, it only checks which of these encodings can decode the whole file.
    match = from_bytes(
        data.removeprefix(codecs.BOM_UTF8),
        cp_isolation=["utf_8", "utf_16", *([legacy] if legacy else _WESTERN)],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    assert match is not None
    if match.encoding == "utf_16":
        # Python's plain utf_16 would write a mark of its own, in this machine's byte order.
        return str(match), "utf_16_be" if data.startswith(codecs.BOM_UTF16_BE) else "utf_16_le"
    return str(match), match.encoding


def byte_order_mark(data: bytes) -> bytes:
    """Return the byte-order mark that `data` starts with, or empty bytes if it has none."""
    for mark in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark
    return b""


def printable(text: str) -> str:
    """Escape line breaks and control characters, so that the text can't affect a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def excerpt(text: str, width: int = 120) -> str:
    """Make untrusted text `printable`, and cut it to `width` characters."""
    shown = printable(text[: width + 1].expandtabs(4))
    return shown if len(shown) <= width else shown[: width - 1] + "…"


def squashed(name: str) -> str:
    """Normalise a name, so that `three-digits`, `Three_Digits` and `ThreeDigits` are equal."""
    return re.sub(r"[-_ ]", "", name).lower()


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as `1 case` or `2 cases`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: list[str], most: int = 4) -> str:
    """Join the first few names with commas, and say how many more there are."""
    shown = ", ".join(excerpt(name, 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def close_match(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean X?" if a known word is close to `word`, or else an empty string."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest known word, or else lists them all."""
    choices = list(known)
    return close_match(word.lower(), choices).strip() or f"The choices are {', '.join(choices)}."
