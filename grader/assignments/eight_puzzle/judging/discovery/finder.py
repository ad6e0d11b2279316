"""The steps from a program that ignores the contract to its recipe."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grader.api import Case, Discovery, OutOfTrialsError, RecipeFinder, Run, Trials, excerpt
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    CHOICE,
    Bench,
    Plan,
    has_path,
    key_of,
    output_of,
    shows_a_solution,
)
from grader.assignments.eight_puzzle.judging.discovery.choices import (
    Choice,
    Placement,
    choices_of,
    different_plans,
    find_selector,
    may_be_all,
    menu_of_heuristics,
    place,
)
from grader.assignments.eight_puzzle.judging.discovery.hints import Hints, boards_in, options_in
from grader.assignments.eight_puzzle.judging.discovery.search import Search
from grader.assignments.eight_puzzle.judging.key import Habits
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


_GROUPS = (*HEURISTICS, ALL)
_FIXED_GOAL = "# We found no way to give it a goal, so it loses the cases that have another."
_NEVER_ENDS = "# We found no way to make it end after it has solved a board."
_QUOTED_LINES = 4


def follows_contract(runs: Sequence[tuple[Case, Run]]) -> bool:
    """False also for a program that runs every heuristic, whichever the command names."""
    outputs = [output_of(case, run, case.group) for case, run in runs]
    habits = Habits(outputs)
    if not habits.responds:
        return False
    if not any(run.succeeded for _, run in runs) and not any(map(has_path, outputs)):
        # It may show the board and then ask a question.
        return False
    if _shows_a_menu_instead(runs):
        return False
    singles = [habits.reports(output) for output in outputs if output.asked != ALL]
    return not singles or any(sum(not r.assumed for r in own.values()) < 2 for own in singles)


def _shows_a_menu_instead(runs: Sequence[tuple[Case, Run]]) -> bool:
    """It offers the heuristics, and at the end of its input takes one whichever was named."""
    first = runs[0][0]
    texts = [run.stdout.decode(errors="replace") for case, run in runs if case.name == first.name]
    if len(texts) < 2 or len({re.sub(r"\d+\.\d+", "", text) for text in texts}) > 1:
        return False
    return bool(menu_of_heuristics(texts[0], key_of(first).vocabulary))


def search(trials: Trials) -> Discovery:
    bench, hints = Bench(trials), Hints(trials.sources, trials.other_files)
    first = bench.run(Plan(), patient=True)
    bench.allow_time_for(first)
    try:
        if found := Search(bench, hints).best_plan():
            proof, plan = found
            return _complete(plan, bench, hints, takes_goal=proof.takes_goal)
    except OutOfTrialsError:
        return Discovery(seen=("The search for its recipe ran out of time. Write a recipe.",))
    return Discovery(seen=_what_was_seen(first, trials))


def _complete(plan: Plan, bench: Bench, hints: Hints, *, takes_goal: bool) -> Discovery:
    boards = bench.boards if takes_goal else bench.usual
    bench.allow_time_for(bench.run(plan))
    plan = with_a_way_out(plan, bench)
    runs_several = ALL in _place_alone(plan, bench, boards).words
    selector = find_selector(plan, bench, hints, may_add=not runs_several)
    if takes_goal and is_swapped(different_plans(selector, bench) if selector else [plan], bench):
        plan = plan.swapped()
        selector = selector and replace(selector, plan=selector.plan.swapped())
    chosen = selector and place(choices_of(selector, bench, boards), bench.vocabulary)

    if selector and chosen and chosen.words.keys() - {ALL}:
        chosen = _with_each_in_turn(selector.plan, chosen, bench, boards)
        found = _with_choices(selector.plan, chosen, has_a_menu=bool(selector.on_the_menu))
        plans = [selector.plan.choosing(word) for word in chosen.words.values()]
    elif runs_several:
        plan = without_unread_answers(plan, bench)
        found, plans = Discovery(replace(plan.recipe(), one_run=True)), [plan]
    else:
        # The heuristic may be chosen in the source, or in some way that we have not found.
        placed = _place_alone(plan, bench, boards)
        lacks = tuple(group for group in _GROUPS if group not in placed.words)
        found, plans = Discovery(replace(plan.recipe(), lacks=lacks), lacks), [plan]

    assert found.recipe
    if any(_never_ends(other, bench) for other in plans):
        found = Discovery(replace(found.recipe, lacks=_GROUPS), _GROUPS, (_NEVER_ENDS,))
    return found if takes_goal else replace(found, seen=(*found.seen, _FIXED_GOAL))


def _with_each_in_turn(
    plan: Plan, placed: Placement, bench: Bench, boards: Sequence[Case]
) -> Placement:
    """A menu that comes round again can give `all` by its four choices, and then its table."""
    if ALL in placed.words:
        return placed
    word = placed.table
    if CHOICE in plan.answers and placed.words.keys() == set(HEURISTICS):
        in_turn = "\n".join(filter(None, [*placed.words.values(), placed.table]))
        outputs = bench.outputs(plan.choosing(in_turn), boards)
        if len(Layout(outputs, bench.vocabulary).clues.get(ALL, ())) == len(HEURISTICS):
            word = in_turn
    return replace(placed, words={**placed.words, ALL: word}) if word else placed


def _place_alone(plan: Plan, bench: Bench, boards: Sequence[Case]) -> Placement:
    return place([Choice("", "", bench.outputs(plan, boards))], bench.vocabulary)


def _never_ends(plan: Plan, bench: Bench) -> bool:
    """It is stopped after it has solved the board, which may be for want of an answer of ours."""
    run = bench.run(plan, patient=True)
    return run.limit is not None and shows_a_solution(output_of(bench.usual[0], run))


def _with_choices(plan: Plan, placed: Placement, *, has_a_menu: bool) -> Discovery:
    lacks = tuple(group for group in _GROUPS if group not in placed.words)
    unclear = []
    # Without a menu, we may only have failed to think of the word.
    if placed.unplaced or ALL in placed.words or not has_a_menu:
        unclear += [group for group in lacks if group != ALL]
    if ALL in lacks and any(map(may_be_all, placed.unplaced)):
        unclear.append(ALL)
    seen = []
    for choice in placed.unplaced if unclear else ():
        label = excerpt(choice.label.strip(" .):-"), 60)
        seen.append(f"# We can't tell what {excerpt(choice.word)} does. {label}".rstrip())
    recipe = replace(plan.recipe(), choices=placed.words, lacks=lacks)
    return Discovery(recipe, tuple(unclear), tuple(seen))


def _what_was_seen(run: Run, trials: Trials) -> tuple[str, ...]:
    lines = ["We tried stdin, files and arguments, in the usual notations."]
    printed = [line for line in run.stdout.decode(errors="replace").splitlines() if line.strip()]
    complaint = run.stderr.decode(errors="replace").strip().splitlines()[-1:]
    if quoted := [*printed[:_QUOTED_LINES], *complaint]:
        lines += ["With no input it prints:", *(f"  {excerpt(line, 90)}" for line in quoted)]
    places = []
    for path, text in trials.sources.items():
        source_lines = text.split("\n")
        for board in boards_in(text):
            at = text.count("\n", 0, board.begin)
            places.append(excerpt(f"  {path}:{at + 1}: {source_lines[at].strip()}"))
    if places:
        lines += ["Its source has boards in it:", *list(dict.fromkeys(places))[:_QUOTED_LINES]]
    lines.append(
        "If the start is in the source, write a repair that reads it. Else write a recipe."
    )
    return tuple(lines)


RECIPE_FINDER = RecipeFinder(follows_contract, search)
