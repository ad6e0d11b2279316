"""Writes marks.csv, which has one row for each submission and opens in a spreadsheet."""

import csv
import io
from fractions import Fraction

from grader.model.results import Results, SubmissionResult
from grader.util.numbers import rounded

FILE_NAME = "marks.csv"

_FORMULA_STARTS = tuple("=+-@\N{FULLWIDTH EQUALS SIGN}\N{FULLWIDTH PLUS SIGN}")


def as_text(cell: str) -> str:
    """Add a leading apostrophe if a spreadsheet would read the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def render_marks(results: Results) -> bytes:
    rows = [_row(result) for result in results.submissions]
    # Assignments have different groups and items, so collect the columns from every row.
    columns: dict[str, None] = {}
    for row in rows:
        columns.update(dict.fromkeys(row))
    text = io.StringIO()
    # With all text in quotes, a semicolon in an id can't start a cell in any locale.
    writer = csv.DictWriter(text, list(columns), quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(text).writerow(map(as_text, columns))
    writer.writerows(rows)
    return text.getvalue().encode()


def _row(result: SubmissionResult) -> dict[str, str | float | None]:
    row: dict[str, str | float | None] = {
        "id": as_text(result.id),
        "assignment": result.assignment,
        "status": result.status.value,
        "score": _number(result.score),
        "max_score": _number(result.max_score),
        "percent": _number(result.percent),
        "name": as_text(result.name or ""),
        "language": result.language,
        "findings": " ".join(finding.code for finding in result.findings),
    }
    # A group or an item gets a prefix if its name is already that of a column.
    fixed_columns = set(row)
    for group, (earned, _) in result.by_group.items():
        row[f"group {group}" if group in fixed_columns else group] = _number(earned)
    for item in result.items:
        row[f"item {item.name}" if item.name in row else item.name] = _number(item.score)
    return row


def _number(value: Fraction | None) -> float | None:
    return None if value is None else rounded(value)
