"""Turns a file that was edited in the page into the edits of a `repair`."""

import difflib
import re
from collections.abc import Mapping

from grader.intake.repair import Repair, editable_text
from grader.intake.submission import Submission
from grader.model.questions import Proposal
from grader.util.errors import SetupError
from grader.util.numbers import rounded


def repaired_text(submission: Submission, repair: Repair | None, file: str) -> str:
    """Return a file's text with the edits that have been made to it so far."""
    text = editable_text(file, submission.handed_in[file])
    for edit in repair.edits if repair else ():
        if edit.file == file:
            text = text.replace(edit.old, edit.new, 1)
    return text


def repair_giving(
    texts: Mapping[str, str],
    submission: Submission,
    earlier: Repair | None,
    reason: str,
    deduction: str = "",
) -> Proposal | None:
    """Return a repair that gives each file its new text, and keeps the earlier edits of others.

    It is None if the files are then as they were handed in.
    """
    edits = [vars(edit) for edit in earlier.edits if edit.file not in texts] if earlier else []
    for file, text in texts.items():
        for old, new in edits_between(editable_text(file, submission.handed_in[file]), text):
            edits.append({"file": file, "old": old, "new": new})
    if not edits:
        return None
    fields = {"edits": edits, "reason": reason}
    if earlier and earlier.deduction and not deduction:
        deduction = str(rounded(earlier.deduction, 6))
    if deduction:
        fields["deduction"] = deduction
    return Proposal("repair", "", fields)


def edits_between(before: str, after: str) -> list[tuple[str, str]]:
    """Return replacements of whole lines. Made in turn, each finds its old text exactly once."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    if new and not old:
        raise SetupError("The file is empty, so there is nothing to repair. Set the mark instead.")
    edits = []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(
        None, old, new
    ).get_opcodes():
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


def without_import(submission: Submission, repair: Repair | None, module: str) -> dict[str, str]:
    """Return the new text of each file that imports the module, with that import removed."""
    package, texts = re.escape(module.partition(".")[0]), {}
    for file in sorted(submission.handed_in):
        if package and file.endswith((".py", ".ipynb")):
            text = repaired_text(submission, repair, file)
            if (edited := _without(package, text)) != text:
                texts[file] = edited
    if not texts:
        raise SetupError(
            f"The import in {submission.id} is not a plain one. Repair it from its page."
        )
    return texts


def _without(module: str, text: str) -> str:
    one = rf"{module}(?:\.\w+)*"
    pattern = rf"(?m)^([ \t]*)(?:import {one}(?: as \w+)?|from {one} import [\w, *]+) *(?:#.*)?$\n?"

    def without_it(match: re.Match[str]) -> str:
        names = [name.strip() for name in match[2].split(",")]
        kept = [name for name in names if not re.fullmatch(rf"{one}(?: as \w+)?", name)]
        return match[1] + ", ".join(kept) if 0 < len(kept) < len(names) else match[0]

    text = re.sub(r"(?m)^([ \t]*import )([\w., ]+)$", without_it, text)
    # An indented import may be all that its block holds.
    return re.sub(pattern, lambda match: f"{match[1]}pass\n" if match[1] else "", text)
