"""Goes through the steps from a program that ignores the contract to its recipe.

The grader uses `RECIPE_FINDER`, at the end of this file. It calls `_follows_contract` first, and
`_find_recipe` if that returns False.
"""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

from grader.api import Case, Discovery, OutOfTrialsError, Recipe, RecipeFinder, Run, Trials, excerpt
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, rows
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    CHOICE,
    GOAL,
    START,
    Bench,
    Plan,
    Proof,
    has_path,
    output_of,
    shows_a_solution,
)
from grader.assignments.eight_puzzle.judging.discovery.choices import (
    Choice,
    Matching,
    choices_of,
    different_plans,
    find_selector,
    match_choices,
    menu_of_heuristics,
)
from grader.assignments.eight_puzzle.judging.discovery.fixed import renamed, source_plans
from grader.assignments.eight_puzzle.judging.discovery.hints import Hints, boards_in, options_in
from grader.assignments.eight_puzzle.judging.discovery.search import PlanSearch
from grader.assignments.eight_puzzle.judging.key import Habits, key_of
from grader.assignments.eight_puzzle.judging.labelling import OUTPUT_READER
from grader.assignments.eight_puzzle.judging.reading.layout import Layout

_GROUPS = (*HEURISTICS, ALL)
_FIXED_GOAL = "We found no way to give it a goal, so it fails the cases whose goal is not its own."
_NEVER_ENDS = "We found no way to make it end after it has solved a board."
_OUT_OF_TIME = "We ran out of time while looking for a way to give it its input. Write a recipe."
_QUOTED_LINES = 4

# The shares of the budget for finding a plan on a likely set of boards, and on each other.
_SHARE_FOR_THE_FIRST = 0.5
_SHARE_FOR_THE_OTHERS = 0.1

# The usual answers that make a program exit.
_EXIT_ANSWERS = ("n", "0", "q", "no", "N", "exit", "quit", "-1")
# This is generous because a report's numbers may look like keys, and come before the menu's.
_MAX_KEYS = 16
_MAX_EXTRA_ANSWERS = 3
_MAX_OPEN_PLANS = 2


def _follows_contract(runs: Sequence[tuple[Case, Run]]) -> bool:
    """Return True if the calibration runs show that the program needs no recipe."""
    outputs = [output_of(case, run, case.group) for case, run in runs]
    habits = Habits(outputs)
    if not habits.responds:
        return False
    if not any(run.succeeded for _, run in runs) and not any(map(has_path, outputs)):
        # It may only show the board, and then fail when it asks a question.
        return False
    if _shows_a_menu_instead(runs):
        return False

    # A program that runs every heuristic whichever one is asked for needs a recipe too, which gives
    # it enough time for them all.
    reports = [habits.reports(output) for output in outputs if output.asked != ALL]
    return min(map(len, reports), default=0) < 2


def _find_recipe(trials: Trials) -> Discovery:
    """Search for the program's recipe. If there is none, tell the marker what we saw."""
    hints, benches = Hints(trials.sources, trials.other_files), _benches(trials)
    try:
        first = benches[0].run(Plan(), patient=True)
        case = benches[0].usual[0]
        by_contract = trials.run(Recipe(), case, first.cpu_seconds + 1)
        for bench in benches:
            bench.allow_time_for(first)
            # A plan that solved only the easiest board of another set may still be right, if the
            # program can solve only easy boards.
            unproved = [plan for other in benches if other is not bench for plan in other.unproved]
            for plan in unproved:
                if proof := bench.prove(plan):
                    return _complete(proof, plan, bench, hints)
            if found := PlanSearch(bench, hints).best_plan(_share_for(bench, benches)):
                return _complete(*found, bench, hints)
    except OutOfTrialsError:
        return Discovery(seen=(_OUT_OF_TIME,))
    # If it fails just as it does with no input, but not with other input, it never read ours.
    misfit = by_contract.stderr == first.stderr and len(benches[0].errors) > 1
    return Discovery(seen=_describe_failure(first, trials), misfit=misfit)


def _find_edits(trials: Trials) -> tuple[Recipe, ...]:
    """Search for recipes that write our boards into the source, and get legal paths by that.

    If one replaces the goal too, a second leaves it, since the heuristics may be written for it.
    """
    hints, plans = Hints(trials.sources, trials.other_files), source_plans(trials.sources)
    benches, found = _benches(trials) if plans else [], []
    for bench in benches:
        with contextlib.suppress(OutOfTrialsError):
            best = PlanSearch(bench, hints).best_plan(_share_for(bench, benches), plans)
            if best and best[0].has_paths:
                found.append(_complete(*best, bench, hints).recipe)
                found.append(_keeping_its_goal(best[1], benches, hints))
        if found:
            break
    return tuple(filter(None, found))


def _keeping_its_goal(plan: Plan, benches: Sequence[Bench], hints: Hints) -> Recipe | None:
    """Return a recipe like the plan, but which leaves the goal in the source, if that works."""
    edits = tuple((old, new) for old, new in plan.source if GOAL not in new)
    if edits != plan.source:
        plan = replace(plan, source=edits)
        for bench in benches:
            if (proof := bench.prove(plan)) and proof.has_paths:
                return _complete(proof, plan, bench, hints).recipe
    return None


def _share_for(bench: Bench, benches: Sequence[Bench]) -> float:
    """Return the share of the trials to spend on one set of practice boards.

    The first set's goal may be in the source for some other reason, so the usual boards always get
    a large share too.
    """
    is_likely = bench is benches[0] or not bench.practice
    return _SHARE_FOR_THE_FIRST if is_likely else _SHARE_FOR_THE_OTHERS


def _solves_another_goal(plan: Plan, bench: Bench) -> bool:
    """Return True if a program that is given no goal can reach another than the bench's.

    Some programs choose between two goals, by which of them the start can reach.
    """
    for other in _benches(bench.trials):
        if other.goal != bench.goal:
            other.allow_time_for(bench.run(plan))
            if other.prove(plan):
                return True
    return False


def _benches(trials: Trials) -> list[Bench]:
    """Return a bench for each set of practice boards, those whose goal is in the source first."""
    benches = [Bench(trials, practice) for practice in ("", *trials.spare_calibration)]
    written = {own.board for text in trials.sources.values() for own in boards_in(text)}
    return sorted(benches, key=lambda bench: bench.goal not in written)


def _complete(proof: Proof, plan: Plan, bench: Bench, hints: Hints) -> Discovery:
    """Turn a plan that solves our boards into a recipe that covers every heuristic."""
    usual = Bench(bench.trials)
    if bench.practice and (proof.takes_goal or bench.goal == usual.goal):
        # The usual boards are the best evidence, so use them if the program can solve them.
        usual.allow_time_for(usual.run(plan, patient=True))
        if usual.prove(plan) == proof:
            bench = usual
    boards = bench.boards if proof.takes_goal else bench.usual
    bench.allow_time_for(bench.run(plan))
    plan = _with_exit_answers(plan, bench)
    runs_several = ALL in _match_alone(plan, bench, boards).words
    selector = find_selector(plan, bench, hints, may_add=not runs_several)
    variants = different_plans(selector, bench) if selector and proof.takes_goal else [plan]
    if proof.takes_goal and _is_swapped(variants, bench):
        plan = plan.swapped()
        if selector:
            selector = replace(selector, plan=selector.plan.swapped())
    matching, is_off_the_menu = None, False
    if selector:
        choices = choices_of(selector, bench, boards)
        matching = match_choices(choices, bench.vocabulary, has_a_menu=selector.has_a_menu)
        offered = map(selector.plan.choosing, selector.on_the_menu)
        is_off_the_menu = selector.has_a_menu and plan not in offered

    if selector and matching and (matching.words.keys() - {ALL} or is_off_the_menu):
        # A word selects the heuristic.
        matching = _with_each_in_turn(selector.plan, matching, bench, boards)
        recipe = replace(selector.plan.recipe(), choices=matching.words, unused=matching.unused)
        recipe = replace(recipe, lacks=_lacking(matching))
        plans = [selector.plan.choosing(word) for word in matching.words.values()]
    elif runs_several:
        # One run goes through the heuristics.
        plan = _without_unread_answers(plan, bench)
        recipe = replace(plan.recipe(), one_run=True)
        plans = [plan]
    else:
        # The heuristic may be chosen in the source, or in some way that we have not found.
        recipe = replace(plan.recipe(), lacks=_lacking(_match_alone(plan, bench, boards)))
        plans = [plan]

    recipe = replace(recipe, practice=bench.practice)
    if not plan.gives(GOAL) and not _solves_another_goal(plan, bench):
        recipe = replace(recipe, fixed={"goal": " ".join(rows(bench.goal))})
    if any(_never_ends(other, bench) for other in plans):
        return Discovery(replace(recipe, lacks=_GROUPS), (_NEVER_ENDS,))
    return Discovery(recipe, () if proof.takes_goal else (_FIXED_GOAL,))


def _lacking(matching: Matching) -> tuple[str, ...]:
    return tuple(group for group in _GROUPS if group not in matching.words)


def _shows_a_menu_instead(runs: Sequence[tuple[Case, Run]]) -> bool:
    """Return True if the program ignores the heuristic in its command, and offers a menu.

    Such a program can still solve the board, by taking a default when its input ends.
    """
    first = runs[0][0]
    texts = [run.stdout.decode(errors="replace") for case, run in runs if case.name == first.name]
    if len(texts) < 2 or len({re.sub(r"\d+\.\d+", "", text) for text in texts}) > 1:
        return False
    return bool(menu_of_heuristics(texts[0], key_of(first).vocabulary))


# Making the program exit


def _with_exit_answers(plan: Plan, bench: Bench) -> Plan:
    """Add answers to whatever the program asks after solving, so that it exits normally.

    Return the plan as it is if it needs none, or if we can't find any that work.
    """
    if bench.run(plan).succeeded:
        return plan
    open_plans, seen = [plan], {_words_printed(bench, plan)}
    for _ in range(_MAX_EXTRA_ANSWERS):
        longer = []
        for base in open_plans[:_MAX_OPEN_PLANS]:
            printed = bench.run(base).stdout.decode(errors="replace")
            keys = list(options_in(printed))[:_MAX_KEYS]
            longer += [base.then(answer) for answer in dict.fromkeys(["", *keys, *_EXIT_ANSWERS])]
        if ended := [other for other in longer if bench.run(other).succeeded]:
            # Prefer the answer that prints the most. The program may end after "Show the table?"
            # whatever we answer, and the table earns marks.
            return max(ended, key=lambda other: len(_words_printed(bench, other)))
        open_plans = []
        for other in longer:
            if (words := _words_printed(bench, other)) not in seen:
                seen.add(words)
                open_plans.append(other)
        # The answer that prints the least is the least likely to have started another search.
        open_plans.sort(key=lambda other: len(_words_printed(bench, other)))
    return plan


def _without_unread_answers(plan: Plan, bench: Bench) -> Plan:
    """Drop the last answers, for as long as the program does just the same without them."""
    while plan.answers and "{" not in plan.answers[-1]:
        shorter = replace(plan, answers=plan.answers[:-1])
        if not bench.run(shorter).succeeded:
            break
        if _words_printed(bench, shorter) != _words_printed(bench, plan):
            break
        plan = shorter
    return plan


def _never_ends(plan: Plan, bench: Bench) -> bool:
    """Return True if the program solves the board, but then runs until we stop it.

    That may be our fault, for not giving it an answer that it wants.
    """
    run = bench.run(plan, patient=True)
    return run.limit is not None and shows_a_solution(output_of(bench.usual[0], run))


def _words_printed(bench: Bench, plan: Plan) -> frozenset[bytes]:
    return frozenset(word for word in bench.run(plan).stdout.split() if word.isalpha())


# Checking the order of the boards


def _is_swapped(plans: Sequence[Plan], bench: Bench) -> bool:
    """Return True if the program seems to take our start for its goal.

    We accept a path that is printed backwards, so a legal path does not settle this. The labels on
    the boards and the counts have to. `plans` differ only in their heuristic.
    """
    paths, echoes, counts = _evidence_of_order(plans, bench)
    swapped = _evidence_of_order([plan.swapped() for plan in plans], bench)
    if swapped <= (paths, echoes, counts):
        return False
    if swapped[0] > paths or not counts:
        return True
    # Its counts fit as it is, so swap only if the labels say so and the counts fit no worse.
    return swapped[1] > echoes and swapped[2] >= counts


def _evidence_of_order(plans: Sequence[Plan], bench: Bench) -> tuple[int, int, int]:
    """Score how likely it is that these plans give the boards in the right order.

    The scores, most important first, are for legal paths, for boards that are shown under the right
    labels, and for counts that fit a heuristic.
    """
    paths = echoes = counts = 0
    for plan in plans:
        outputs = bench.outputs(plan, bench.boards, without=_prompts_for_the_boards(plan, bench))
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


def _prompts_for_the_boards(plan: Plan, bench: Bench) -> bytes:
    """Return what the program prints before it reads the last board, if that is typed.

    What is typed is not shown, so the last prompt would seem to label the next board it prints.
    """
    typed = [at for at, answer in enumerate(plan.answers) if answer in (START, GOAL)]
    return bench.run(replace(plan, answers=plan.answers[: typed[-1]])).stdout if typed else b""


# Covering every heuristic


def _match_alone(plan: Plan, bench: Bench, boards: Sequence[Case]) -> Matching:
    """Find which heuristic a plan runs as it stands, or whether it runs several."""
    return match_choices([Choice("", "", bench.outputs(plan, boards))], bench.vocabulary)


def _with_each_in_turn(
    plan: Plan, matching: Matching, bench: Bench, boards: Sequence[Case]
) -> Matching:
    """Find a way to get `all` from a program that has no one choice for it.

    If its menu comes round again after each search, we can type the four choices in turn, and then
    the one for the table. Otherwise we use the choice for the table alone, if it has one.
    """
    if ALL in matching.words:
        return matching
    word = matching.table
    if CHOICE in plan.answers and matching.words.keys() == set(HEURISTICS):
        in_turn = "\n".join(filter(None, [*matching.words.values(), matching.table]))
        outputs = bench.outputs(plan.choosing(in_turn), boards)
        if len(Layout(outputs, bench.vocabulary).clues.get(ALL, ())) == len(HEURISTICS):
            word = in_turn
    return replace(matching, words={**matching.words, ALL: word}) if word else matching


def _describe_failure(run: Run, trials: Trials) -> tuple[str, ...]:
    """Return lines that help the marker to write a recipe or a repair. `run` had no input."""
    lines = ["We tried giving it the boards on stdin, in files and as arguments."]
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
        "If the start is written in the source, write a repair that reads it from the input. "
        "Otherwise, write a recipe."
    )
    return tuple(lines)


RECIPE_FINDER = RecipeFinder(
    _follows_contract,
    _find_recipe,
    revision=3,
    search_source=_find_edits,
    rename=renamed,
    reader=OUTPUT_READER,
)
