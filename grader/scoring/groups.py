"""Applies the rules of groups that are all or nothing, or that need other groups.

Each case first earns a share of its points by itself. A case passes if it earns the whole share.
A group then keeps its cases' points only if every case that it depends on has passed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from grader.course.course import Exercise
from grader.model.cases import Case
from grader.model.findings import Finding, Verdict
from grader.model.results import CaseResult
from grader.util.numbers import total
from grader.util.text import listed

GROUP_RULE = "group-rule"
GROUP_RULE_IN_HIDDEN_CASES = "group-rule-hidden"
"""The code of the finding for a group that earns nothing only because of hidden cases."""

Shares = Mapping[str, Fraction | None]
"""The share of its points that each case earns by itself, by its id. None means a fault of ours.

A case that has not been run is left out, and counts against no group.
"""


def earned_by(shares: Shares, exercise: Exercise) -> Fraction:
    """Return the points that the cases earn together."""
    blocked = _blocking_cases(shares, exercise)
    kept = [case for case in exercise.cases if case.group not in blocked]
    return total(case.points * (shares.get(case.id) or 0) for case in kept)


def with_group_rules(
    results: Sequence[CaseResult], shares: Shares, exercise: Exercise
) -> tuple[CaseResult, ...]:
    """Take the points from each case whose group earns nothing. The verdicts stay as they are."""
    blocked = _blocking_cases(shares, exercise)
    unknown = set()
    for group, cases in blocked.items():
        # If our own fault is all that stands in the way, the group may yet earn everything.
        if all(shares[case.id] is None for case in cases):
            unknown.add(group)
    ruled = []
    for result in results:
        if result.score and result.group in unknown:
            result = replace(result, score=None)
        elif result.score and result.group in blocked:
            result = replace(result, score=Fraction(0), withheld=result.score)
        rule = exercise.group_rules.get(result.group)
        if rule and rule.rests_on_hidden_cases:
            result = replace(result, rests_on_hidden_cases=True)
        ruled.append(result)
    return tuple(ruled)


def group_findings(
    results: Sequence[CaseResult], shares: Shares, exercise: Exercise
) -> list[Finding]:
    """Say why each group earns nothing, where its own failed cases don't explain that.

    Students read a `GROUP_RULE` finding at once, so it never depends on how a hidden case went.
    """
    verdicts = {result.id: result.verdict for result in results}
    if not exercise.group_rules or Verdict.BUILD_ERROR in verdicts.values():
        return []
    is_only_a_check = not any(case.hidden for case in exercise.cases)
    affected = {result.group for result in results if result.withheld or result.hidden}
    blocked = _blocking_cases(shares, exercise)
    findings = []
    for group, rule in exercise.group_rules.items():
        failed = [case for case in blocked.get(group, ()) if shares[case.id] is not None]
        if public := [case for case in failed if not case.hidden]:
            if group in affected:
                findings.append(_public_failure(group, public, verdicts))
        elif failed:
            findings.append(_hidden_failure(group, failed))
        elif rule.rests_on_hidden_cases and is_only_a_check and group in exercise.groups:
            message = f"To earn the points of {group}, you must also pass some hidden cases."
            findings.append(Finding(GROUP_RULE, message, subject=group))
    return findings


def _blocking_cases(shares: Shares, exercise: Exercise) -> dict[str, list[Case]]:
    """Map each group that earns nothing to the cases that it depends on and that did not pass."""
    if not exercise.group_rules:
        return {}
    not_passed = defaultdict(list)
    for case in exercise.cases:
        if shares.get(case.id, 1) != 1 and exercise.must_be_passed(case):
            not_passed[case.group].append(case)
    blocked: dict[str, list[Case]] = {}
    for group, rule in exercise.group_rules.items():
        for needed in rule.depends_on:
            if needed in not_passed:
                blocked.setdefault(group, []).extend(not_passed[needed])
    return blocked


def _public_failure(group: str, cases: list[Case], verdicts: Mapping[str, Verdict]) -> Finding:
    settled = [case for case in cases if verdicts[case.id] is not Verdict.REVIEW]
    needed = (settled or cases)[0].group
    names = listed([case.id for case in settled or cases if case.group == needed])
    if settled:
        outcome = f"Your program did not pass {names}, so no case of {group} earns points."
    else:
        outcome = f"A person has yet to judge {names}, so no case of {group} earns points for now."
    return Finding(GROUP_RULE, f"{_rule(group, needed)} {outcome}", subject=group)


def _hidden_failure(group: str, cases: list[Case]) -> Finding:
    """Explain a zero that only hidden cases caused. Only the marker sees which ones they are."""
    outcome = f"At least one hidden case did not pass, so no case of {group} earns points."
    return Finding(
        GROUP_RULE_IN_HIDDEN_CASES,
        f"{_rule(group, cases[0].group)} {outcome}",
        (f"Not passed: {listed([case.id for case in cases])}",),
        subject=group,
    )


def _rule(group: str, needed: str) -> str:
    if needed == group:
        return f"The cases of {group} are all or nothing."
    return f"The group {group} counts only if all the cases of {needed} pass."
