"""Sets some cells of an .xlsx workbook, and keeps everything else in it.

openpyxl drops what it does not understand when it saves, such as text boxes and sparklines. So this
edits the XML inside the file instead. It uses minidom because that keeps the prefixes of
namespaces, on which Excel relies.
"""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from xml.dom import minidom
from xml.dom.minidom import Document, Element

from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

CellValues = Mapping[tuple[int, int], float | str]
"""Values by row and column, which both count from 1."""


def with_cells(data: bytes, tab: str, values: CellValues) -> bytes:
    """Return the workbook with new values in the sheet `tab`. Raise ValueError if that can't be."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    [workbook] = _linked_parts(parts, "", "officeDocument").values()
    sheets = _linked_parts(parts, workbook, "worksheet")
    book = minidom.parseString(parts[workbook])
    for entry in _elements(book, "sheet"):
        link = next(value for (_, name), value in entry.attributes.itemsNS() if name == "id")
        if link not in sheets:
            continue
        sheet = minidom.parseString(parts[sheets[link]])
        if entry.getAttribute("name") == tab:
            _set_cells(sheet, values)
            _require_whole_formulas(sheet)
        _forget_results(sheet)
        parts[sheets[link]] = sheet.toxml("utf-8")
    for calculation in _elements(book, "calcPr"):
        calculation.setAttribute("fullCalcOnLoad", "1")
    parts[workbook] = book.toxml("utf-8")
    _remove_calculation_order(parts, workbook)

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in parts.items():
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _set_cells(sheet: Document, values: CellValues) -> None:
    [table] = _elements(sheet, "sheetData")
    rows = _by_position(_elements(table, "row"))
    columns = _elements(sheet, "col")
    for (line, column), value in sorted(values.items()):
        if line not in rows:
            _insert(table, rows, line, "row").setAttribute("r", str(line))
        cells = _by_position(_elements(rows[line], "c"))
        if column not in cells:
            cell = _insert(rows[line], cells, column, "c")
            cell.setAttribute("r", f"{get_column_letter(column)}{line}")
            cell.setAttribute("s", _column_style(columns, column))
            if rows[line].hasAttribute("spans"):
                rows[line].removeAttribute("spans")
        _set_value(cells[column], value)
    # This optional note of the sheet's size would hide a new column from some programs.
    for size in _elements(sheet, "dimension"):
        _remove(size)


def _by_position(elements: list[Element]) -> dict[int, Element]:
    """Return rows by their number, or cells by their column. One that has none follows the last."""
    found = {}
    position = 0
    for element in elements:
        place = element.getAttribute("r")
        if not place:
            position += 1
        else:
            position = int(place) if place.isdigit() else coordinate_to_tuple(place)[1]
        found[position] = element
    return found


def _insert(parent: Element, siblings: dict[int, Element], position: int, tag: str) -> Element:
    """Add a row or a cell at its place among `siblings`, since Excel needs them in order."""
    element = _append(parent, tag)
    if later := [other for other in siblings if other > position]:
        parent.insertBefore(element, siblings[min(later)])
    siblings[position] = element
    return element


def _column_style(columns: list[Element], column: int) -> str:
    """Return the style that a cell is shown in while it is not stored, which is its column's."""
    for span in columns:
        if int(span.getAttribute("min")) <= column <= int(span.getAttribute("max")):
            return span.getAttribute("style") or "0"
    return "0"


def _set_value(cell: Element, value: float | str) -> None:
    for child in list(cell.childNodes):
        cell.removeChild(child)
    if isinstance(value, str):
        cell.setAttribute("t", "inlineStr")
        holder = _append(_append(cell, "is"), "t")
    else:
        cell.setAttribute("t", "n")
        holder = _append(cell, "v")
    assert cell.ownerDocument
    text = value if isinstance(value, str) else f"{value:.15g}"
    holder.appendChild(cell.ownerDocument.createTextNode(text))


def _require_whole_formulas(sheet: Document) -> None:
    """Raise ValueError if we have overwritten a formula that other cells were copied from."""
    shared = [own for own in _elements(sheet, "f") if own.getAttribute("t") == "shared"]
    defined = {formula.getAttribute("si") for formula in shared if formula.firstChild}
    if any(formula.getAttribute("si") not in defined for formula in shared):
        raise ValueError("the column to fill holds formulas. Clear it, or choose another")


def _forget_results(sheet: Document) -> None:
    """Remove each formula's saved result, so that totals are worked out from the new marks."""
    for formula in _elements(sheet, "f"):
        cell = formula.parentNode
        if isinstance(cell, Element) and cell.localName == "c":
            for result in _elements(cell, "v"):
                _remove(result)


def _remove_calculation_order(parts: dict[str, bytes], workbook: str) -> None:
    """Remove Excel's list of formulas, which it rebuilds. It may name a cell that we overwrote."""
    for link, part in _linked_parts(parts, workbook, "calcChain").items():
        parts.pop(part, None)
        mentions = (
            (_links_path(workbook), "Relationship", "Id", link),
            ("[Content_Types].xml", "Override", "PartName", f"/{part}"),
        )
        for name, tag, attribute, value in mentions:
            document = minidom.parseString(parts[name])
            for element in _elements(document, tag):
                if element.getAttribute(attribute) == value:
                    _remove(element)
            parts[name] = document.toxml("utf-8")


def _linked_parts(parts: Mapping[str, bytes], source: str, kind: str) -> dict[str, str]:
    """Return the parts of one kind that the part `source` links to, by each link's id."""
    found = {}
    for link in _elements(minidom.parseString(parts[_links_path(source)]), "Relationship"):
        if link.getAttribute("Type").endswith(f"/{kind}"):
            path = posixpath.join(posixpath.dirname(source), link.getAttribute("Target"))
            found[link.getAttribute("Id")] = posixpath.normpath(path).lstrip("/")
    return found


def _links_path(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _elements(parent: Document | Element, tag: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", tag))


def _append(parent: Element, tag: str) -> Element:
    assert parent.ownerDocument
    name = f"{parent.prefix}:{tag}" if parent.prefix else tag
    return parent.appendChild(parent.ownerDocument.createElementNS(parent.namespaceURI, name))


def _remove(element: Element) -> None:
    assert element.parentNode
    element.parentNode.removeChild(element)
