"""Applies a repair to a copy of the files that were handed in, and makes one from edited texts."""

import contextlib
import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from grader.intake.main_file import paths_matching
from grader.intake.notebooks import CELL_COMMENT, is_notebook, read_code_cells, write_code_cells
from grader.intake.submission import Files, NeedsMarkerError, Submission
from grader.model.questions import Proposal
from grader.util.errors import SetupError
from grader.util.numbers import rounded
from grader.util.text import BYTE_ORDER_MARKS, decode, decode_with_encoding, excerpt, listed

_LINE_END = re.compile(r"\r+\n|\r|\n")
_CELL_END = "\0"


@dataclass(frozen=True)
class Edit:
    """Replaces the one occurrence of `old` in `file` with `new`."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Repair:
    """A marker's edits to one submission, with what they cost the student and why."""

    edits: tuple[Edit, ...]
    deduction: Fraction
    reason: str = field(compare=False)
    place: str = field(compare=False)
    """Where the marker wrote it, such as `overrides.yaml:3`."""

    @property
    def shown_edits(self) -> tuple[str, ...]:
        """Return the edits as lines to show, with - before the old text and + before the new."""
        lines = []
        for edit in self.edits:
            lines.append(f"{edit.file}:")
            # An edit of white space alone would otherwise seem to change nothing.
            shows_tabs = edit.old.split() == edit.new.split()
            for sign, text in (("-", edit.old), ("+", edit.new)):
                for line in text.splitlines():
                    line = line.replace("\t", "→\t") if shows_tabs else line
                    lines.append(f"{sign} {line.expandtabs(4)}".rstrip())
        return tuple(lines)


def apply_repair(files: Mapping[str, bytes], repair: Repair) -> Files:
    """Return an edited copy of the files. Raise SetupError if an edit does not fit them."""
    edited = dict(files)
    for edit in repair.edits:
        path = _find_file(edited, edit.file, repair.place)
        apply = _edit_notebook if is_notebook(path) else _apply_edit
        edited[path] = apply(edited[path], edit, repair.place)
    return edited


def editable_text(path: str, contents: bytes) -> str:
    """Return a file's text as a marker reads and edits it. For a notebook, that is its code."""
    if is_notebook(path):
        with contextlib.suppress(NeedsMarkerError):
            return "".join(
                cell.removesuffix("\n") + "\n" for cell in read_code_cells(contents, path)
            )
    return _LINE_END.sub("\n", decode(contents))


def repaired_text(submission: Submission, repair: Repair | None, file: str) -> str:
    """Return a file's text with the edits that have been made to it so far."""
    text = editable_text(file, submission.handed_in[file])
    for edit in repair.edits if repair else ():
        if edit.file == file:
            text = text.replace(edit.old, edit.new, 1)
    return text


def edits_giving(
    texts: Mapping[str, str], submission: Submission, earlier: Repair | None
) -> list[Edit]:
    """Return edits that give each file its new text, with the earlier edits of other files."""
    edits = [edit for edit in earlier.edits if edit.file not in texts] if earlier else []
    for file, text in texts.items():
        for old, new in edits_between(editable_text(file, submission.handed_in[file]), text):
            edits.append(Edit(file, old, new))
    return edits


def repair_decision(
    edits: Sequence[Edit],
    earlier: Repair | None,
    replaces: list[str],
    reason: str,
    deduction: str = "",
) -> Proposal:
    """Return the decision to make these edits. By default it keeps the earlier deduction.

    `replaces` has the ids of the decisions that it sets aside.
    """
    fields: dict[str, object] = {"edits": [dict(vars(edit)) for edit in edits], "reason": reason}
    if earlier and earlier.deduction and not deduction:
        deduction = str(rounded(earlier.deduction, 6))
    if deduction:
        fields["deduction"] = deduction
    if replaces:
        fields["replaces"] = replaces
    return Proposal("repair", "", fields)


def edits_between(before: str, after: str) -> list[tuple[str, str]]:
    """Return the (old, new) pairs that turn `before` into `after` when they are applied in order.

    Each has whole lines, with enough lines round the change that `old` occurs only once.
    """
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    if new and not old:
        raise SetupError("The file is empty, so there is nothing to repair. Set the mark instead.")
    edits = []
    differences = difflib.SequenceMatcher(None, old, new).get_opcodes()
    for kind, start, end, new_start, new_end in differences:
        if kind == "equal":
            continue
        above, below = new[:new_start], old[end:]
        current = "".join(above + old[start:])
        for width in range(max(len(above), len(below)) + 1):
            head, tail = "".join(above[max(0, len(above) - width) :]), "".join(below[:width])
            target = head + "".join(old[start:end]) + tail
            if target and current.find(target) == current.rfind(target):
                break
        else:
            return [(before, after)]
        edits.append((target, head + "".join(new[new_start:new_end]) + tail))
    return edits


def _find_file(files: Files, name: str, place: str) -> str:
    if not files:
        raise SetupError(f"{place}: the submission has no files to edit. Remove the repair.")
    found = paths_matching(name, files)
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"several files are called {excerpt(name)}"
    else:
        problem = f"the submission has no file {excerpt(name)}"
    choices = listed(sorted(found or files), most=10)
    raise SetupError(f"{place}: {problem}. For `file`, write one of: {choices}.")


def _edit_notebook(contents: bytes, edit: Edit, place: str) -> bytes:
    """Edit the text of a code cell, or the JSON itself if the cells can't be read."""
    try:
        cells = read_code_cells(contents, edit.file)
    except NeedsMarkerError:
        return _apply_edit(contents, edit, place)
    # The marker may have copied the text from the script that was run.
    old, new = (CELL_COMMENT.sub("", _LINE_END.sub("\n", text)) for text in (edit.old, edit.new))
    text = _CELL_END.join(cell.removesuffix("\n") + "\n" for cell in cells)
    _require_one_occurrence(old, text, edit.file, place)
    return write_code_cells(text.replace(old, new).split(_CELL_END))


def _apply_edit(contents: bytes, edit: Edit, place: str) -> bytes:
    """Apply one edit. The file keeps its byte-order mark, encoding and line endings."""
    original, encoding = decode_with_encoding(contents)
    text = _LINE_END.sub("\n", original)
    old = _LINE_END.sub("\n", edit.old)
    _require_one_occurrence(old, text, edit.file, place)
    text = text.replace(old, _LINE_END.sub("\n", edit.new))
    if line_end := _LINE_END.search(original):
        text = text.replace("\n", line_end[0])
    if contents.startswith(BYTE_ORDER_MARKS):
        text = "\N{BYTE ORDER MARK}" + text
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _require_one_occurrence(old: str, text: str, file: str, place: str) -> None:
    first = text.find(old)
    if first < 0:
        raise SetupError(
            f'{place}: {excerpt(file)} does not contain "{excerpt(old)}". '
            "For `old`, copy the text from the file, with its spaces and tabs. If the student has "
            "handed in again since, remove the repair."
        )
    if text.find(old, first + 1) >= 0:
        raise SetupError(
            f'{place}: {excerpt(file)} contains "{excerpt(old)}" more than once. '
            "Add the text around it to `old` and `new`, so that it matches one place."
        )
