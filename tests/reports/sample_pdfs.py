"""Makes PDFs for tests, benchmarks and screenshots. The reports in them are made up."""

import random
import textwrap
import zlib

A4 = (595, 842)
_HEADINGS = ["Introduction", "Method", "Results", "Heuristics", "Discussion", "Limitations"]
_SENTENCES = [
    "Breadth-first search expands the shallowest node first, so it finds a shortest path.",
    "Depth-first search used far less memory, but its paths were often much longer.",
    "I kept the expanded states in a set, so that a duplicate is found in constant time.",
    "The Manhattan distance never overestimates, because each move shifts one tile by one place.",
    "Iterative deepening repeats the upper levels, which added about a third to its running time.",
    "Greedy search was the quickest on most puzzles, although it gives no guarantee of quality.",
    "Each figure is the mean of twenty puzzles, which were chosen at random for each depth.",
    "When two nodes have the same cost, the one that was added last is expanded first.",
    "A* expanded fewer nodes than any other optimal strategy, and the gap grew with the depth.",
    "Hill climbing stopped at a local minimum in almost half of the puzzles that I tried.",
    "The fringe is a binary heap, so adding or removing a node takes logarithmic time.",
    "These results agree with the theory, apart from the smallest puzzles, where noise dominates.",
]


def report_pdf(title: str, pages: int = 3) -> bytes:
    """Return a report with headings, paragraphs and a bar chart. Each title has its own text."""
    chance = random.Random(title)
    return pdf_of([_report_page(title, number, chance) for number in range(1, pages + 1)])


def pdf_of(contents: list[bytes], size=A4, page_entries="", trailer_entries="") -> bytes:
    """Return a PDF with a page for each string of drawing operators."""
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(contents)))
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(contents)} >>".encode(),
        font.format("Times-Roman").encode(),
        font.format("Helvetica-Bold").encode(),
    ]
    for content in contents:
        page = (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] {page_entries} "
            f"/Resources << /Font << /Body 3 0 R /Bold 4 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R >>"
        )
        packed = zlib.compress(content)
        stream = b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream"
        objects += [page.encode(), stream % (len(packed), packed)]

    pdf = b"%PDF-1.4\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(pdf):010} 00000 n \n"
        pdf += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer_entries} >>\n"
    return pdf + f"{table}{trailer}startxref\n{len(pdf)}\n%%EOF\n".encode()


def encrypted_pdf() -> bytes:
    """Return a PDF that asks for a password."""
    key = "<" + "ab" * 32 + ">"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [<01> <01>]"
    return pdf_of([b""], trailer_entries=lock)


def _report_page(title: str, number: int, chance: random.Random) -> bytes:
    drawing = [_text(str(number), 295, 40, "Body", 10)]
    y = 770
    if number == 1:
        drawing.append(_text(title, 72, y, "Bold", 19))
        drawing.append(_text("A made-up report on search strategies", 72, y - 22, "Body", 12))
        y -= 60
    heading = _HEADINGS[(number - 1) % len(_HEADINGS)]
    drawing.append(_text(f"{number}  {heading}", 72, y, "Bold", 13))
    y -= 24
    needs_a_chart = number % 2 == 0
    while y > 160:
        for line in textwrap.wrap(" ".join(chance.sample(_SENTENCES, 5)), 98):
            drawing.append(_text(line, 72, y, "Body", 11))
            y -= 15
        y -= 10
        if needs_a_chart:
            drawing += _bar_chart(y - 150, chance)
            y -= 215
            needs_a_chart = False
    return "\n".join(drawing).encode("cp1252", errors="replace")


def _bar_chart(bottom: int, chance: random.Random) -> list[str]:
    drawing = [f"130 {bottom + 140} m 130 {bottom} l 470 {bottom} l S"]
    for index, name in enumerate(["BFS", "DFS", "IDS", "Greedy", "A*"]):
        x = 150 + 64 * index
        drawing.append(f"0.25 0.45 0.7 rg {x} {bottom} 40 {chance.randint(20, 135)} re f 0 g")
        drawing.append(_text(name, x + 6, bottom - 14, "Body", 10))
    caption = "Figure: the number of nodes that each strategy expanded."
    return [*drawing, _text(caption, 180, bottom - 36, "Body", 10)]


def _text(text: str, x: int, y: int, font: str, size: int) -> str:
    escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET"
