"""Schema types for commands and other text with {placeholders}."""

import string
from collections.abc import Collection

from pydantic import AfterValidator


def placeholders(known: Collection[str], whole_words: Collection[str] = ()) -> AfterValidator:
    def check(text: str) -> str:
        try:
            fields = [part[1:] for part in string.Formatter().parse(text) if part[1] is not None]
        except ValueError as error:
            raise ValueError("has a lone brace. Write {{ or }} for a real one") from error
        for name, spec, conversion in fields:
            if name not in known or spec or conversion:
                choices = ", ".join(f"{{{placeholder}}}" for placeholder in known)
                raise ValueError(
                    f"has an unknown placeholder, {{{name}}}. The choices are {choices}"
                )
            if name in whole_words and text != f"{{{name}}}":
                raise ValueError(f"must have {{{name}}} as a word by itself")
        return text

    return AfterValidator(check)
