"""Turns a student's page into plain text, for a course system that can't give them the page."""

import re
from html.parser import HTMLParser

_SKIPPED_TAGS = {"head", "svg", "figure"}
# Links of these classes only jump within the page, so they are of no use in plain text.
_SKIPPED_LINKS = ("onward", "pin")
_HEADING_RULES = {"h1": "=", "h2": "=", "h3": "-"}
_BLOCK_TAGS = {"p", "div", "section", "summary", "tr", "li", "pre", *_HEADING_RULES}


def page_as_text(page: str) -> str:
    """Return all that the page says, apart from its pictures."""
    parser = _TextParser()
    parser.feed(page)
    parser.close()
    return "\n".join(parser.lines).strip() + "\n"


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._text = ""
        self._skipped_depth = 0
        self._is_in_a_row = False
        self._is_in_a_link = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SKIPPED_TAGS:
            self._skipped_depth += 1
        elif tag == "a" and dict(attrs).get("class") in _SKIPPED_LINKS:
            self._is_in_a_link = True
        elif tag == "td" and self._text.strip():
            self._text += " | "
        elif tag in _BLOCK_TAGS and not self._is_in_a_row:
            self._end_block("p")
            self._is_in_a_row = tag == "tr"

    def handle_endtag(self, tag: str) -> None:
        if tag in _SKIPPED_TAGS:
            self._skipped_depth -= 1
        elif tag == "a":
            self._is_in_a_link = False
        elif tag == "tr" or (tag in _BLOCK_TAGS and not self._is_in_a_row):
            self._end_block(tag)
            self._is_in_a_row = False

    def handle_data(self, data: str) -> None:
        if not self._skipped_depth and not self._is_in_a_link:
            self._text += data

    def _end_block(self, tag: str) -> None:
        text, self._text = self._text, ""
        if not text.strip():
            return
        if tag == "pre":
            # The spaces in an input or an output may be the very mistake, so they all stay.
            self.lines += [f"    {line}" for line in text.removesuffix("\n").split("\n")]
        elif tag in _HEADING_RULES:
            self.lines += ["", text.strip(), _HEADING_RULES[tag] * len(text.strip())]
        elif tag == "tr":
            self.lines.append("  " + re.sub(r"\s+", " ", text).strip())
        else:
            self.lines += text.strip().split("\n")
