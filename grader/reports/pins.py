"""Gathers a marker's pinned comments by the page of the PDF that they are on, with its image."""

import base64
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from grader.model.results import Comment
from grader.reports import pdf_pages

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pin:
    number: int
    comment: Comment
    room: float
    """The distance down to the next pin or the page's end, as a percentage of the page."""


@dataclass
class PinnedPage:
    """One page of a PDF, with its pins from top to bottom."""

    file: str
    number: int
    pins: list[Pin] = field(default_factory=list)
    image: Markup | None = None
    """The image as a `data:` address, or None if the page could not be converted."""
    size: tuple[int, int] = (0, 0)
    has_our_fault: bool = False
    """True if the image is missing through a fault of ours, so that another try may give it."""


def pinned_pages(comments: Iterable[Comment], documents: Mapping[str, bytes]) -> list[PinnedPage]:
    """Return the pages that have pins, and number the pins in the order in which they are read."""
    by_page = defaultdict(list)
    for comment in comments:
        if comment.page:
            by_page[comment.file, comment.page].append(comment)
    files = {file for file, _ in by_page}
    pdfs = {file: pdf_pages.Pdf(documents[file]) for file in files if file in documents}
    pages, count = [], 0
    for (file, number), on_page in sorted(by_page.items()):
        page = PinnedPage(file, number)
        on_page.sort(key=lambda comment: (comment.y, comment.x))
        next_tops = [comment.y for comment in on_page[1:]] + [100]
        for comment, next_top in zip(on_page, next_tops, strict=True):
            count += 1
            page.pins.append(Pin(count, comment, next_top - comment.y))
        if file in pdfs:
            _add_image(page, pdfs[file])
        pages.append(page)
    return pages


def _add_image(page: PinnedPage, pdf: pdf_pages.Pdf) -> None:
    try:
        image = pdf.page_image(page.number)
        page.size = pdf.page_sizes()[page.number - 1]
    except pdf_pages.UnreadablePdfError:
        return
    except pdf_pages.ConverterError as error:
        logger.warning("A feedback page lists its pinned comments without their page. %s", error)
        page.has_our_fault = True
        return
    # Base64 has nothing to escape, and searching so much text for it would be slow.
    page.image = Markup(f"data:{pdf_pages.MEDIA_TYPE};base64,{base64.b64encode(image).decode()}")
