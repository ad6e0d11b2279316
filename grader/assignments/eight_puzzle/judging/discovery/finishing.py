"""Completes a proved plan: how to leave the program, and which board comes first."""

from collections.abc import Sequence

from grader.api import Case
from grader.assignments.eight_puzzle.judging.boards import ALL
from grader.assignments.eight_puzzle.judging.discovery.bench import Bench, has_path
from grader.assignments.eight_puzzle.judging.discovery.menus import options_in
from grader.assignments.eight_puzzle.judging.discovery.plan import Plan
from grader.assignments.eight_puzzle.judging.reading.layout import Layout

_WAYS_OUT = ("n", "0", "q", "no", "N", "exit", "quit", "-1")
_MAX_KEYS = 8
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


def in_the_right_order(plan: Plan, bench: Bench, boards: Sequence[Case]) -> Plan:
    """A path from the goal to the start is legal too, so only labels and counts show a swap."""
    return max((plan, plan.swapped()), key=lambda other: _evidence(other, bench, boards))


def _evidence(plan: Plan, bench: Bench, boards: Sequence[Case]) -> tuple[int, ...]:
    """Legal paths, right echoes less swapped ones, counts that fit, and forward paths."""
    outputs = bench.outputs(plan, boards)
    layout = Layout(outputs, bench.vocabulary)
    echoes = counts = forward = 0
    for output in outputs:
        start, goal = output.puzzle.start, output.puzzle.goal
        for report in layout.reports(output).values():
            echoes += (report.start == start) + (report.goal == goal)
            echoes -= (report.start == goal) + (report.goal == start)
            forward += bool(report.route and report.route.boards[-1:] == (goal,))
    counts = sum(bool(clues.fits) for clues in layout.clues.get(ALL, ()))
    return sum(map(has_path, outputs)), echoes, counts, forward


def _words(bench: Bench, plan: Plan) -> frozenset[bytes]:
    return frozenset(word for word in bench.run(plan).stdout.split() if word.isalpha())
