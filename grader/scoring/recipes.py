"""Writes what the marker and the student are told about a recipe, or a failure to find one."""

import json
from fractions import Fraction

from grader.course.course import Runnable
from grader.intake.main_file import paths_matching
from grader.intake.submission import Submission
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Role, Verdict
from grader.model.recipe import Discovery, Recipe
from grader.util.text import listed

FOUND_RECIPE = "found-recipe"
NO_RECIPE = "no-recipe"


def not_run(case: Case, runnable: Runnable) -> Judgement:
    """Judge a case that was not run, because the program's recipe lacks its group."""
    message = f'The program offers no way to run "{case.group}".'
    lacking = Finding("not-offered", message, advice=message)
    wrong = Judgement(Verdict.WRONG, Fraction(0), (lacking,), complete=False)
    if not runnable.discovery or case.group not in runnable.discovery.unclear:
        return wrong
    message = f'We can\'t tell how to make it run "{case.group}", so a person must look.'
    unclear = Finding("unclear-choice", message, advice=message)
    return Judgement(Verdict.REVIEW, Fraction(0), (unclear,), complete=False, if_upheld=wrong)


def recipe_findings(runnable: Runnable, *, has_earned: bool) -> list[Finding]:
    """Return findings that say which recipe the program was run by, or that none was found."""
    written, discovery = runnable.override.recipe, runnable.discovery or Discovery()
    findings = []
    if written and _changes_how_it_is_run(written, runnable.submission):
        message = "It was run by the marker's recipe, and not as the handout says."
        findings.append(Finding("recipe", message, role=Role.DECISION))
    if discovery.recipe:
        message = "It does not take its input as the handout says, so we found out how it does."
        detail = [*_as_yaml_lines(runnable.submission, discovery.recipe, written), *discovery.seen]
        if discovery.unclear:
            detail.append(
                f"# To settle {listed(list(discovery.unclear))}, copy this to overrides.yaml. "
                "Move what the program has from lacks to choices."
            )
        findings.append(Finding(FOUND_RECIPE, message, tuple(detail)))
    elif discovery.seen and not has_earned:
        message = "We found no way to give it an input that it then solves."
        findings.append(Finding(NO_RECIPE, message, discovery.seen))
    return findings


def _changes_how_it_is_run(recipe: Recipe, submission: Submission) -> bool:
    """Return False for a recipe that only names a main file, which this attempt does not have."""
    if recipe.main and recipe.gives_only_main:
        return bool(paths_matching(recipe.main, submission.handed_in))
    return True


def _as_yaml_lines(submission: Submission, found: Recipe, written: Recipe | None) -> list[str]:
    """Write a recipe as lines that the marker can paste into overrides.yaml.

    The values are written as JSON, which is valid YAML and safely escapes a student's text.
    """
    values = {
        "main": written.main if written else None,
        "arguments": found.arguments,
        "files": found.files,
        "stdin": found.stdin or None,
        "notation": found.notation or None,
        "choices": found.choices or None,
        "lacks": found.lacks or None,
        "one_run": found.one_run or None,
    }
    lines = [f"{submission.assignment}:", f"  {_quoted(submission.id)}:", "    recipe:"]
    for key, value in values.items():
        if value is not None:
            lines.append(f"      {key}: {_quoted(value)}")
    return lines


def _quoted(value: object) -> str:
    """Return a value as JSON, escaping non-ASCII characters only if some are unprintable."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)
