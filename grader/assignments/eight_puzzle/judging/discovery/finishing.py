"""Completes a proved plan: how to leave the program, and which board comes first."""

from collections.abc import Sequence
from dataclasses import replace

from grader.assignments.eight_puzzle.judging.boards import ALL
from grader.assignments.eight_puzzle.judging.discovery.bench import Bench, has_path
from grader.assignments.eight_puzzle.judging.discovery.menus import options_in
from grader.assignments.eight_puzzle.judging.discovery.plan import Plan
from grader.assignments.eight_puzzle.judging.reading.layout import Layout

_WAYS_OUT = ("n", "0", "q", "no", "N", "exit", "quit", "-1")
# A report's numbers may look like keys, and come before the menu's.
_MAX_KEYS = 16
_MAX_EXTRA_ANSWERS = 3
_MAX_OPEN_PLANS = 2


def with_a_way_out(plan: Plan, bench: Bench) -> Plan:
    """Answers what the program asks after solving, so that it ends. Otherwise returns `plan`."""
    if bench.run(plan).succeeded:
        return plan
    open_plans, seen = [plan], {_words(bench, plan)}
    for _ in range(_MAX_EXTRA_ANSWERS):
        longer = []
        for base in open_plans[:_MAX_OPEN_PLANS]:
            keys = list(options_in(bench.run(base).stdout.decode(errors="replace")))[:_MAX_KEYS]
            longer += [base.then(answer) for answer in dict.fromkeys(["", *keys, *_WAYS_OUT])]
        if ended := [other for other in longer if bench.run(other).succeeded]:
            # "Show the table?" ends the program whatever the answer, and the table earns marks.
            return max(ended, key=lambda other: len(_words(bench, other)))
        open_plans = []
        for other in longer:
            if (words := _words(bench, other)) not in seen:
                seen.add(words)
                open_plans.append(other)
        # The answer that prints the least is the least likely to have started another search.
        open_plans.sort(key=lambda other: len(_words(bench, other)))
    return plan


def without_unread_answers(plan: Plan, bench: Bench) -> Plan:
    """Drops the last answers, if the program does just the same without them."""
    while plan.answers and "{" not in plan.answers[-1]:
        shorter = replace(plan, answers=plan.answers[:-1])
        if not bench.run(shorter).succeeded or _words(bench, shorter) != _words(bench, plan):
            break
        plan = shorter
    return plan


def is_swapped(plans: Sequence[Plan], bench: Bench) -> bool:
    """Whether the program takes our start for its goal. `plans` differ only in the heuristic.

    A path from the goal to the start is legal too, so labels and counts have to show it.
    """
    swapped = [plan.swapped() for plan in plans]
    return _evidence(swapped, bench) > _evidence(plans, bench)


def _evidence(plans: Sequence[Plan], bench: Bench) -> tuple[int, int, int]:
    """The plans that give paths, right echoes less swapped ones, and counts that fit."""
    paths = echoes = counts = 0
    for plan in plans:
        outputs = bench.outputs(plan, bench.boards)
        layout = Layout(outputs, bench.vocabulary)
        paths += any(map(has_path, outputs))
        for clues in layout.clues.get(ALL, ()):
            counts += bool(clues.fits) + bool(clues.fits_exactly)
        for output in outputs:
            start, goal = output.puzzle.start, output.puzzle.goal
            for report in layout.reports(output).values():
                echoes += (report.start == start) + (report.goal == goal)
                echoes -= (report.start == goal) + (report.goal == start)
    return paths, echoes, counts


def _words(bench: Bench, plan: Plan) -> frozenset[bytes]:
    return frozenset(word for word in bench.run(plan).stdout.split() if word.isalpha())
