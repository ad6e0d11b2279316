"""Writes what the marker and the student are told about a recipe, or a failure to find one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from grader.course.course import FIXED_INPUT_DEDUCTION, Runnable
from grader.intake.main_file import paths_matching
from grader.intake.submission import Submission
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import Proposal
from grader.model.reading import Reading
from grader.model.recipe import Discovery, Recipe
from grader.util.text import excerpt, listed

FOUND_RECIPE = "found-recipe"
NO_RECIPE = "no-recipe"
UNUSED_RECIPE = "unused-recipe"


def not_run(case: Case, runnable: Runnable) -> Judgement:
    """Judge a case that was not run, because the recipe lacks its group or fixes its input."""
    if runnable.recipe and (name := runnable.recipe.ignored_value(case)):
        advice = f"The program always uses its own {name}. Read the {name} from the input."
        ignored = Finding(f"{name}-ignored", advice, advice=advice)
        return Judgement(Verdict.WRONG, Fraction(0), (ignored,), complete=False)
    message = f'The program offers no way to run "{case.group}".'
    lacking = Finding("not-offered", message, advice=message)
    return Judgement(Verdict.WRONG, Fraction(0), (lacking,), complete=False)


def without_a_crash_of_our_making(judgement: Judgement, runnable: Runnable) -> Judgement:
    """Report a crash as a wrong answer, if the program merely wants other input than we gave."""
    if judgement.verdict is not Verdict.CRASH or not (runnable.discovery or Discovery()).misfit:
        return judgement
    advice = "Take the input as the handout says."
    message = f"The program stopped because it expects its input in another form. {advice}"
    finding = Finding("input-not-taken", message, judgement.cause.detail, advice=advice)
    return replace(judgement, verdict=Verdict.WRONG, findings=(finding,))


def recipe_findings(runnable: Runnable, *, has_earned: bool) -> list[Finding]:
    """Return findings that say which recipe the program was run by, or that none was found."""
    written, discovery = runnable.written_recipe, runnable.discovery or Discovery()
    findings = []
    if runnable.override.recipe and not written:
        message = (
            "The marker's recipe was not used, because the files or the text that it names "
            "don't fit this program."
        )
        how = (
            f"{runnable.override.recipe.place}: each text under `source` must be in the program, "
            "and the files under `mains` must be in one folder and one language. Correct the "
            "recipe or remove it."
        )
        findings.append(Finding(UNUSED_RECIPE, message, (how,), needs_a_person=True))
    if written and _changes_how_it_is_run(replace(written, reading=None), runnable.submission):
        message = "It was run by the marker's recipe, and not as the handout says."
        findings.append(Finding("recipe", message, role=Role.DECISION))
    if written and (reason := fixed_input_reason(written)):
        edits = shown_edits(written)
        findings.append(Finding(FIXED_INPUT_DEDUCTION, reason, edits, role=Role.DECISION))
    if discovery.recipe:
        message = "It does not take its input as the handout says, so we found out how it does."
        detail = _as_yaml_lines(runnable.submission, discovery.recipe, written)
        detail += [f"# {line}" for line in discovery.seen]
        findings.append(Finding(FOUND_RECIPE, message, tuple(detail)))
    elif discovery.seen and not has_earned:
        message = "We found no way to give the program its input that led to a right answer."
        findings.append(Finding(NO_RECIPE, message, discovery.seen))
    return findings


def fixed_input_reason(recipe: Recipe) -> str:
    """Say what a recipe does for a program that fixes its input. Return "" if it does nothing."""
    sentences = []
    if recipe.source:
        sentences.append(
            "The program has its input written in its source, so we edited a copy to hold each "
            "case's input."
        )
    if recipe.renames:
        names = listed(list(recipe.fixed))
        sentences.append(
            f"The program always uses its own {names}, so we ran it on equivalent cases that "
            f"have that {names}."
        )
    return " ".join(sentences)


def shown_edits(recipe: Recipe) -> tuple[str, ...]:
    """Return lines that show a recipe's `source`, with - before the old text and + the new."""
    lines = []
    for old, new in recipe.source.items():
        for sign, text in (("-", old), ("+", new)):
            lines += [excerpt(f"{sign} {line}", 120) for line in text.splitlines()]
    return tuple(lines)


def recipe_fields(recipe: Recipe) -> dict[str, Any]:
    """Return a recipe's keys as a file of decisions has them, leaving out the defaults."""
    usual, written = vars(Recipe()), {}
    for name, value in vars(recipe).items():
        if name != "place" and value != usual[name] and value != "":
            written[name] = _as_read_back(value)
    return written


def _as_read_back(value: Any) -> Any:
    """Return a value as reading it from a file would, since a decision's id is a hash of that."""
    if isinstance(value, Reading):
        value = {name: part for name, part in vars(value).items() if part}
    if isinstance(value, Mapping):
        return {name: _as_read_back(part) for name, part in value.items()}
    if isinstance(value, tuple):
        return list(value)
    return "true" if value is True else value


def as_a_decision(recipe: Recipe, runnable: Runnable, replaces: Sequence[str] = ()) -> Proposal:
    """Return a recipe as a decision, which takes the place of any recipe that is in force."""
    fields = recipe_fields(recipe)
    earlier = [own.id for own in runnable.override.applied if own.key == "recipe"]
    if earlier or replaces:
        fields["replaces"] = list(dict.fromkeys([*earlier, *replaces]))
    return Proposal("recipe", "", fields)


def _changes_how_it_is_run(recipe: Recipe, submission: Submission) -> bool:
    """Return False for a recipe that says nothing, or only names a file that this attempt lacks."""
    if recipe.gives_only_main:
        return bool(recipe.main and paths_matching(recipe.main, submission.handed_in))
    return True


def _as_yaml_lines(submission: Submission, found: Recipe, written: Recipe | None) -> list[str]:
    """Write a recipe as lines that the marker can paste into overrides.yaml.

    The values are written as JSON, which is valid YAML and safely escapes a student's text.
    """
    values = recipe_fields(replace(found, main=written.main if written else None))
    lines = [f"{submission.assignment}:", f"  {_quoted(submission.id)}:", "    recipe:"]
    for key, value in values.items():
        lines.append(f"      {key}: {'true' if value == 'true' else _quoted(value)}")
    return lines


def _quoted(value: object) -> str:
    """Return a value as JSON, escaping non-ASCII characters only if some are unprintable."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)
