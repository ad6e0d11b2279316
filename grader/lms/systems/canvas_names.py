"""Gives a file back the name that it had before Canvas renamed it."""

import re

# The suffix that Canvas adds to a repeated upload, or a browser to a repeated download.
_REPEAT_SUFFIX = re.compile(
    r"(?:-[1-7]|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d{1,2}\)){1,4}(?=\.[^.]+\Z)"
)
# Only these lose that suffix. Another name, such as data-1.txt, may be the student's own choice.
SOURCE_OR_ARCHIVE = re.compile(r"(?i)\.(?:py|java|c|cc|cpp|h|hh|hpp|m|zip|rar|7z)\Z")


def original_name(name: str) -> str:
    """Return `Main.java` for `Main-2.java`, which would not compile."""
    return _REPEAT_SUFFIX.sub("", name) if SOURCE_OR_ARCHIVE.search(name) else name
