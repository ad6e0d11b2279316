"""Converts pages of a student's PDF to images, as a process of its own that `pdf_pages.py` starts.

The one argument is a `Request` as JSON, and the PDF comes on stdin. Each reply is a line of JSON on
stdout. The first says that the process is ready, the second gives the size of every page, and each
of the rest has one image. A reply with a `problem` is the last. Replies are written as soon as they
are made, so those that came before a crash can still be used.

This file imports nothing of the grader's, so that it starts quickly.
"""

import base64
import io
import json
import math
import signal
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

# An A4 page at 150 dots per inch, at which footnotes can be read.
_WIDTH = 1240
_MAX_HEIGHT = 5000
_A4_IN_POINTS = (595.0, 842.0)
# Text is smallest and sharpest without loss. A page above this size holds a photograph or a scan.
_MAX_LOSSLESS_BYTES = 300_000


class Request(NamedTuple):
    """The pages to convert, and the limits to do it under."""

    wanted: list[int]
    """The pages that someone is waiting for, counted from 1."""
    ahead: list[int]
    """The pages that are likely to be wanted next."""
    cpu_seconds: float
    """The time allowed for opening the PDF, and then again for each wanted page."""
    cpu_seconds_ahead: float
    max_pages: int
    max_memory_bytes: int
    max_output_bytes: int


def main() -> None:
    """Answer the request. A failure before the first reply is never the PDF's fault."""
    import pypdfium2
    from PIL import Image

    request = Request(*json.loads(sys.argv[1]))
    # This fails if Pillow was built without the format.
    Image.new("RGB", (1, 1)).save(io.BytesIO(), "WEBP")
    pdf = sys.stdin.buffer.read()
    _set_limits(request)
    _reply(ready=True)
    try:
        _convert(pdf, request)
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        _reply(problem="encrypted" if error.err_code in locked else "damaged")
    except MemoryError:
        _reply(problem="memory")


def _set_limits(request: Request) -> None:
    import resource

    page_count = len(request.wanted) + len(request.ahead)
    limits = {
        resource.RLIMIT_AS: request.max_memory_bytes,
        resource.RLIMIT_FSIZE: request.max_output_bytes,
        # Each step's timer should fire first. This is a backstop that the process can't undo.
        resource.RLIMIT_CPU: math.ceil(request.cpu_seconds * (page_count + 1)) + 5,
        resource.RLIMIT_NPROC: 0,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        _, ceiling = resource.getrlimit(kind)
        if ceiling == resource.RLIM_INFINITY or limit < ceiling:
            resource.setrlimit(kind, (limit, limit))


def _convert(pdf: bytes, request: Request) -> None:
    from pypdfium2 import PdfDocument

    _allow_time(request.cpu_seconds)
    document = PdfDocument(pdf)
    if len(document) > request.max_pages:
        _reply(problem="pages")
        return
    # Without this, the answers that a student typed into a form would not be drawn.
    document.init_forms()
    sizes = [_image_size(document, index) for index in range(len(document))]
    _reply(sizes=sizes)
    for number in request.wanted + request.ahead:
        if number <= len(sizes):
            is_wanted = number in request.wanted
            _allow_time(request.cpu_seconds if is_wanted else request.cpu_seconds_ahead)
            image = _draw(document, number - 1, sizes[number - 1])
            _reply(page=number, image=base64.b64encode(image).decode())


def _allow_time(cpu_seconds: float) -> None:
    """End this process with SIGPROF once it has used this much more processor time."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _image_size(document: "PdfDocument", index: int) -> tuple[int, int]:
    from pypdfium2 import PdfiumError

    try:
        width, height = document.get_page_size(index)
    except PdfiumError:
        # One damaged page should not keep the marker from the others.
        width, height = _A4_IN_POINTS
    if not (0 < width < math.inf and 0 < height < math.inf):
        width, height = _A4_IN_POINTS
    scale = min(_WIDTH / width, _MAX_HEIGHT / height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _draw(document: "PdfDocument", index: int, size: tuple[int, int]) -> bytes:
    """Return a page as a WebP image of exactly this size."""
    from pypdfium2 import PdfBitmap, raw

    page = document[index]
    bitmap = PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
    placement = (bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT)
    raw.FPDF_RenderPageBitmap(*placement)
    if document.formenv:
        raw.FPDF_FFLDraw(document.formenv, *placement)
    page.close()
    image = io.BytesIO()
    bitmap.to_pil().save(image, "WEBP", lossless=True, quality=20, method=1)
    if image.tell() > _MAX_LOSSLESS_BYTES:
        image = io.BytesIO()
        bitmap.to_pil().save(image, "WEBP", quality=70, method=1)
    return image.getvalue()


def _reply(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


if __name__ == "__main__":
    main()
