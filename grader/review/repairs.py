"""Turns a file that was edited in the page into the edits of a `repair`."""

import difflib
import posixpath
import re

from grader.intake.repair import editable_text
from grader.intake.submission import Submission
from grader.model.findings import Finding
from grader.review.decisions_file import Entry
from grader.util.errors import SetupError


def repaired_text(submission: Submission, entry: Entry, file: str) -> str:
    """The file with the marker's edits so far."""
    text = editable_text(file, submission.handed_in[file])
    for edit in entry.get("repair", {}).get("edits", ()):
        if edit["file"] == file:
            text = text.replace(edit["old"], edit["new"], 1)
    return text


def with_repair(
    entry: Entry, submission: Submission, file: str, text: str, reason: str, deduction: str = ""
) -> Entry:
    """The entry with a repair that gives `file` this text. Other files keep their edits.

    A `review` was about the program as it stood, so it goes.
    """
    earlier = entry.get("repair", {})
    edits = [edit for edit in earlier.get("edits", ()) if edit["file"] != file]
    for old, new in edits_between(editable_text(file, submission.handed_in[file]), text):
        edits.append({"file": file, "old": old, "new": new})
    if not edits and not earlier:
        raise SetupError("Nothing was changed.")
    repair = {"edits": edits, "reason": reason}
    if deduction := deduction or earlier.get("deduction"):
        repair["deduction"] = deduction
    rest = {key: value for key, value in entry.items() if key not in ("repair", "review")}
    return rest | {"repair": repair} if edits else rest


def edits_between(before: str, after: str) -> list[tuple[str, str]]:
    """Replacements of whole lines, to make in turn. Each old text occurs just once at its turn."""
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


def without_import(submission: Submission, entry: Entry, finding: Finding) -> tuple[str, str]:
    """The file whose import the finding points to, and its text without that module."""
    module = re.search(r"No module named '?(\w+)", finding.message)
    place = re.match(r"(.+?):\d+  ", finding.detail[0]) if finding.detail else None
    named = [p for p in submission.handed_in if place and posixpath.basename(p) == place[1]]
    for file in named or sorted(p for p in submission.handed_in if p.endswith((".py", ".ipynb"))):
        text = repaired_text(submission, entry, file)
        if module and (edited := _without(module[1], text)) != text:
            return file, edited
    raise SetupError(f"The import in {submission.id} is not a plain one. Repair it from its page.")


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
