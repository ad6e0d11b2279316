"""Applies the marker's corrections on the reading screen to a recipe.

The screen keeps no state. Its form carries the recipe that it shows, as the fields of a decision,
and each function here changes those fields in place.
"""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from grader.course.course import Exercise
from grader.model.reading import NO_GROUP, OutputReader
from grader.model.recipe import Recipe
from grader.util.errors import SetupError

Fields = dict[str, Any]

_FLAGS = ("one_run", "renames")


def form_values(fields: Fields, exercise: Exercise, reader: OutputReader) -> dict[str, str]:
    """Return what each box under "Change what is typed" holds. A ticked box holds "yes"."""
    case = (*exercise.calibration, *exercise.cases)[0]
    usual = ["{choice}" if word == case.group else word for word in case.arguments]
    arguments = fields.get("arguments", usual)
    values = {
        "arguments": " ".join(
            w if w.strip("{}").isidentifier() else shlex.quote(w) for w in arguments
        ),
        "stdin": fields.get("stdin", "" if "stdin" in fields or not case.stdin else "{stdin}"),
    }
    files = fields.get("files", dict.fromkeys(list(case.input_files)[:1], "{input}"))
    for number, (name, text) in enumerate([*files.items(), ("", "")]):
        values[f"file-{number}"], values[f"text-{number}"] = name, text
    for number, old in enumerate(reader.notation):
        values[f"notation-{number}"] = fields.get("notation", {}).get(old, old).replace("\n", r"\n")
    for group in exercise.groups:
        values[f"offers-{group}"] = "" if group in fields.get("lacks", ()) else "yes"
        values[f"choice-{group}"] = fields.get("choices", {}).get(group, "").replace("\n", r"\n")
        values[f"main-{group}"] = fields.get("mains", {}).get(group, "")
    for name in reader.fixable:
        values[f"fixed-{name}"] = fields.get("fixed", {}).get(name, "")
    for name in _FLAGS:
        values[name] = "yes" if fields.get(name) else ""
    return values


def retype(
    fields: Fields, form: Mapping[str, str], exercise: Exercise, reader: OutputReader
) -> None:
    """Apply the boxes under "Change what is typed". A change also drops the old labels."""
    shown = form_values(fields, exercise, reader)
    given = {name: form.get(name, "").replace("\r\n", "\n") for name in shown}
    changed = {name.partition("-")[0] for name in shown if given[name] != shown[name]}
    if "arguments" in changed:
        try:
            fields["arguments"] = shlex.split(given["arguments"])
        except ValueError as error:
            raise SetupError(f"The arguments can't be read: {str(error).lower()}.") from error
    if "stdin" in changed:
        # A program waits for the end of its last line.
        fields["stdin"] = given["stdin"].removesuffix("\n") + "\n" if given["stdin"] else ""
    if changed & {"file", "text"}:
        names = [name for name in given if name.startswith("file-") and given[name].strip()]
        fields["files"] = {given[n].strip(): given[n.replace("file", "text")] for n in names}
    if "notation" in changed:
        notation = dict(fields.get("notation", {}))
        for number, old in enumerate(reader.notation):
            notation[old] = given[f"notation-{number}"].replace(r"\n", "\n")
        fields["notation"] = {old: new for old, new in notation.items() if old != new}
    if changed & {"offers", "choice"}:
        _retype_choices(fields, given, list(exercise.groups), shown)
    if "main" in changed:
        mains = {group: given[f"main-{group}"] for group in exercise.groups}
        fields["mains"] = {group: file for group, file in mains.items() if file}
        fields["lacks"] = [group for group in fields.get("lacks", ()) if not mains[group]]
    for name in changed.intersection(_FLAGS):
        fields[name] = "true" if given[name] else "false"
    if "fixed" in changed:
        fixed = {name: given[f"fixed-{name}"].strip() for name in reader.fixable}
        _set_fixed_values(fields, {name: text for name, text in fixed.items() if text}, exercise)
    if changed - {"offers", "renames"}:
        fields.pop("reading", None)


def _set_fixed_values(fields: Fields, fixed: dict[str, str], exercise: Exercise) -> None:
    """Say which values the program has fixed, and choose practice cases that have them."""
    fields["fixed"] = fixed
    if not fixed:
        fields["renames"] = "false"
    recipe = Recipe(fixed=fixed)
    for name, cases in {"": exercise.calibration, **exercise.spare_calibration}.items():
        if not all(map(recipe.ignored_value, cases)):
            fields["practice"] = name
            return


def _retype_choices(
    fields: Fields, given: Mapping[str, str], groups: Sequence[str], shown: Mapping[str, str]
) -> None:
    earlier = [*fields.get("choices", {}).values(), *fields.get("unused", ())]
    fields["choices"], fields["lacks"] = {}, []
    for group in groups:
        choice = given[f"choice-{group}"].replace(r"\n", "\n")
        is_new = choice and not shown[f"choice-{group}"]
        if not (given[f"offers-{group}"] or is_new):
            fields["lacks"].append(group)
        elif choice:
            fields["choices"][group] = choice
    fields["unused"] = [word for word in earlier if word not in fields["choices"].values()]


def relabel_number(fields: Fields, label: str, part: str) -> None:
    """Read the number that has this label as `part`, or ignore it if `part` is empty."""
    numbers = {}
    reading = fields.setdefault("reading", {})
    for name, labels in reading.get("numbers", {}).items():
        numbers[name] = [other for other in labels if other != label]
    if part:
        numbers[part] = [label, *numbers.get(part, ())]
    reading["numbers"] = {name: labels for name, labels in numbers.items() if labels}


def relabel_report(
    fields: Fields, groups: Sequence[str], order: list[str], at: int, new: str
) -> None:
    """Give one of a run's reports to another group. A report that had that group swaps with it."""
    if new != NO_GROUP and new in order:
        order[order.index(new)] = order[at]
    order[at] = new
    reports = fields.setdefault("reading", {}).setdefault("reports", {})
    reports.update({group: list(order) for group in groups})


def relabel_run(fields: Fields, old: str, choice: str, new: str) -> None:
    """Give the run of one group, or else of an unused choice, to another group or to none.

    If that group has a run already, the two swap.
    """
    choices, mains = fields.setdefault("choices", {}), fields.setdefault("mains", {})
    lacks, unused = set(fields.get("lacks", ())), list(fields.get("unused", ()))
    moves = [(new, choices.get(old, old) if old != NO_GROUP else choice, mains.get(old))]
    if new not in (old, NO_GROUP, *lacks):
        moves.append((old, choices.get(new, new), mains.get(new)))

    takes_a_choice = "arguments" not in fields or "{choice}" in repr(fields)
    for group in {old, new} - {NO_GROUP}:
        lacks.add(group)
        choices.pop(group, None)
        mains.pop(group, None)
        fields.get("reading", {}).get("reports", {}).pop(group, None)
    unused = [word for word in unused if word != choice]
    for group, word, main in moves:
        lacks.discard(group)
        if takes_a_choice and group == NO_GROUP:
            unused.append(word)
        elif takes_a_choice and word and word != group:
            choices[group] = word
        if main and group != NO_GROUP:
            mains[group] = main
    fields["lacks"], fields["unused"] = sorted(lacks), unused
    if old == NO_GROUP:
        # No label has been proposed from that run yet.
        fields.pop("reading", None)
