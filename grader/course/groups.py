"""Checks an assignment's `groups` in config.yaml, and applies them to its cases."""

import graphlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from grader.course.config import GroupSection
from grader.course.course import Exercise, GroupRule
from grader.model.cases import Case
from grader.util.numbers import total
from grader.util.text import close_match, excerpt

Sections = Mapping[str, GroupSection]
Report = Callable[[Sequence[str | int], str], None]
"""Reports a mistake, given the path of keys that leads to it from the assignment's section."""

_NO_SECTION = GroupSection()


def named_groups(sections: Sections) -> list[str]:
    """Return the groups that have a section, and then those that appear only in `needs`."""
    names = list(sections)
    for section in sections.values():
        names += section.needs
    return list(dict.fromkeys(names))


def with_groups(
    exercise: Exercise, sections: Sections, usual_groups: Callable[[], set[str]], report: Report
) -> Exercise:
    """Give an exercise's groups their points and their rules, and report any mistake in them.

    The user may have asked for only some of the course's cases. `usual_groups` returns the groups
    that all of them have, so that a group that was left out is not taken for a misspelling.
    """
    if not exercise.cases:
        return exercise
    known = {case.group for case in exercise.cases}
    if not known.issuperset(named_groups(sections)):
        _report_unknown_groups(sections, (known | usual_groups()) - {""}, report)
    if sections:
        cases = _with_group_points(exercise.cases, sections, report)
        rules = _group_rules(cases, sections, report)
        # The columns follow the config. A group that it does not name comes after those.
        order = [name for name in (*sections, *exercise.groups) if name in exercise.groups]
        groups = {name: exercise.groups[name] for name in order}
        exercise = replace(exercise, cases=tuple(cases), groups=groups, group_rules=rules)
    if exercise.highest_score and not exercise.max_score:
        report((), "all of its points are a bonus, so its marks would be out of 0.")
    return exercise


def _report_unknown_groups(sections: Sections, known: Collection[str], report: Report) -> None:
    """Report each named group that has no case, since its points or its rule would be lost."""

    def check(name: str, *location: str | int) -> None:
        if name not in known:
            how = " Give some cases that group, or put .in files in a folder of that name."
            hint = close_match(name, known) or how
            report(("groups", *location), f"no case is in the group {excerpt(name)}.{hint}")

    for name, section in sections.items():
        check(name, name)
        for index, needed in enumerate(section.needs):
            if needed not in sections:
                check(needed, name, "needs", index)


def _with_group_points(cases: Sequence[Case], sections: Sections, report: Report) -> list[Case]:
    """Share each group's points among its cases, in proportion to the cases' own points.

    A bonus case in a group of ordinary ones takes no share, and keeps its own points.
    """
    changed: dict[str, Case] = {}
    for name, members in _by_group(cases).items():
        section = sections.get(name, _NO_SECTION)
        sharing = _deciding_cases(members)
        weight = total(case.points for case in sharing)
        if section.points and not weight:
            message = f"the cases of {name} all have 0 points, so none can take a share of these."
            report(("groups", name, "points"), message)
        elif section.points is not None and weight:
            scale = Fraction(section.points) / weight
            for case in sharing:
                changed[case.id] = replace(case, points=case.points * scale)
        if section.bonus:
            for case in members:
                changed[case.id] = replace(changed.get(case.id, case), bonus=True)
    return [changed.get(case.id, case) for case in cases]


def _group_rules(cases: Sequence[Case], sections: Sections, report: Report) -> dict[str, GroupRule]:
    """Return the rule of each named group, or report groups that need each other in a circle."""
    needs = {name: sections.get(name, _NO_SECTION).needs for name in named_groups(sections)}
    try:
        in_order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        first, *others = reversed(error.args[1])
        circle = f"{first} needs {', which needs '.join(others)}"
        report(("groups", first, "needs"), f"groups can't need each other in a circle: {circle}.")
        return {}

    members = _by_group(cases)
    with_hidden = {n for n in needs if any(c.hidden for c in _deciding_cases(members[n]))}
    needed_by: dict[str, list[str]] = {}
    for name in in_order:
        # A group also needs whatever its needs need. Those come first, as the root of a failure.
        indirect = [further for needed in needs[name] for further in needed_by[needed]]
        needed_by[name] = list(dict.fromkeys([*indirect, *needs[name]]))
    rules = {}
    for name in needs:
        depends_on = needed_by[name]
        if sections.get(name, _NO_SECTION).all_or_nothing:
            depends_on = [*depends_on, name]
        rules[name] = GroupRule(
            tuple(depends_on),
            rests_on_hidden_cases=not with_hidden.isdisjoint(depends_on),
            is_a_bonus=all(case.bonus for case in members[name]),
        )
    return rules


def _by_group(cases: Sequence[Case]) -> defaultdict[str, list[Case]]:
    members = defaultdict(list)
    for case in cases:
        members[case.group].append(case)
    return members


def _deciding_cases(members: list[Case]) -> list[Case]:
    """Return a group's ordinary cases, or all of its cases if it has only bonus ones."""
    return [case for case in members if not case.bonus] or members
