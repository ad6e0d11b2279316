"""Writes similarity.csv, and a page that shows the likeliest pairs side by side."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from grader.reports.html.pages import templates
from grader.reports.marks_csv import as_text
from grader.reports.own_files import OwnFiles
from grader.similarity.pairs import Pair

CSV_NAME, PAGE_NAME = "similarity.csv", "similarity.html"

_MAX_SHOWN = 50


def write_similarity(pairs: Sequence[Pair], folder: Path) -> None:
    files = OwnFiles(folder)
    files.require_replaceable(folder / PAGE_NAME)
    ranked = sorted(pairs, key=lambda pair: (-round(pair.score, 6), -len(pair.answers), pair.ids))
    text = io.StringIO()
    text.write("first,second,assignment,score,shared_code,shared_wrong_answers\r\n")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for pair in ranked:
        numbers = [round(pair.score, 3), round(pair.code, 3), len(pair.answers)]
        writer.writerow([*map(as_text, pair.ids), pair.assignment, *numbers])
    files.save(folder / CSV_NAME, text.getvalue().encode())

    template = templates().get_template("similarity.html")
    page = template.render(pairs=ranked[:_MAX_SHOWN], total=len(ranked))
    files.save(folder / PAGE_NAME, page.encode())
