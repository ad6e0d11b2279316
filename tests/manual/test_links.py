"""Every relative link in the project's Markdown leads to a file, and every #anchor to a heading."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT, write

PARSER = MarkdownIt("commonmark").enable("table")
FOLDERS = ("benchmarks", "docs", "examples", "grader", "reference", "scripts", "testcases")
PAGES = [*ROOT.glob("*.md"), ROOT / "submissions/README.md"]
for folder in FOLDERS:
    PAGES += (ROOT / folder).rglob("*.md")


def links_in(page: Path) -> list[str]:
    links = []
    for block in PARSER.parse(page.read_text("utf-8")):
        for token in block.children or ():
            if token.type in ("link_open", "image"):
                links.append(token.attrs.get("href") or token.attrs["src"])
    return links


def anchors_in(page: Path) -> set[str]:
    """Return the anchors that GitHub gives a page's headings."""
    tokens = PARSER.parse(page.read_text("utf-8"))
    anchors, seen = set(), Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(part.content for part in tokens[index + 1].children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return anchors


def broken_links_in(page: Path) -> list[str]:
    broken = []
    for link in links_in(page):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        anchor = unquote(parts.fragment)
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    assert broken_links_in(page) == []


def test_the_index_lists_every_page_of_the_manual():
    index = ROOT / "docs/README.md"
    listed = {(index.parent / urlsplit(link).path).resolve() for link in links_in(index)}
    assert set((ROOT / "docs").rglob("*.md")) - listed - {index} == set()


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    text = (
        "# The `a.b` file\n[a](#the-ab-file) [b](b.md#twice-1) `[c](code.md)` [d](https://example.org)"
        "\n\n| x |\n|---|\n| [e](b.md#in-code) ![f](lost.png) |\n"
    )
    write(tmp_path, {"a.md": text, "b.md": "# Twice\n# Twice\n```\n# In code\n```\n"})
    assert broken_links_in(tmp_path / "a.md") == ["b.md#in-code", "lost.png"]
