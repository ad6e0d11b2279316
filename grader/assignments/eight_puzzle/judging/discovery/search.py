"""A best-first search for a plan that makes the program solve our boards.

Each trial's input ends where the plan ends, so the output shows how far the program got. A plan
that gets somewhere new is extended first. Guesses that keep showing nothing new are put off.
"""

import itertools
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from queue import PriorityQueue

from grader.api import Run
from grader.assignments.eight_puzzle.judging.discovery import guesses
from grader.assignments.eight_puzzle.judging.discovery.bench import Bench, Proof
from grader.assignments.eight_puzzle.judging.discovery.guesses import Guesses
from grader.assignments.eight_puzzle.judging.discovery.hints import Hints, file_names_in, usage_in
from grader.assignments.eight_puzzle.judging.discovery.plan import GOAL, START, Plan

_END_OF_INPUT = re.compile(rb"EOFError|NoSuchElementException")
_STACK_TRACE = re.compile(rb"^Traceback|\n\tat ")
# The rest of the budget is for telling the heuristics apart.
_SHARE_FOR_SEARCH = 0.6
# After a plan that gives no goal or gets no path, this much more goes on looking for a better one.
_SHARE_FOR_BETTER = 0.1
_MAX_SHARE = 0.75
_COST_OF_NOTHING_NEW = 0.25
_COST_OF_PATIENCE = 5
_COST_OF_A_LOOP = 4
_MAX_COST = 12
_MAX_ANSWERS = 9
_BEST = Proof(takes_goal=True, has_paths=True, is_tidy=True)


@dataclass
class _Branch:
    """Guesses that are waiting, the cheapest first."""

    waiting: deque[tuple[float, Plan]]
    extra_cost: float
    varies_notation: bool
    shows_end_of_input: bool
    """An earlier step crashed for lack of input. So a run that doesn't has read all it wants."""
    is_patient: bool = False


class Search:
    def __init__(self, bench: Bench, hints: Hints) -> None:
        self._bench, self._hints = bench, hints
        self._queue: PriorityQueue[tuple[float, int, _Branch]] = PriorityQueue()
        self._order = itertools.count()
        self._tried: set[Plan] = set()
        self._file_names: set[tuple[str, ...]] = set()
        self._unread: set[Plan] = set()
        """Outlines of plans with which the program fails before it opens their files."""
        self._questions: dict[bytes, int] = {}
        """Each place where it ran out of input, with the fewest answers that led there."""
        self._seen: set[frozenset[str]] = set()
        self._slow = _Branch(deque(), _COST_OF_PATIENCE, True, False, is_patient=True)

    def best_plan(self) -> tuple[Proof, Plan] | None:
        self._add(guesses.first_guesses(self._hints), 0, shows_end_of_input=False)
        proof, best, trials, limit = None, Plan(), self._bench.trials, _SHARE_FOR_SEARCH
        while not self._queue.empty() and trials.spent < limit and proof != _BEST:
            cost, _, branch = self._queue.get()
            _, plan = branch.waiting.popleft()
            if branch.is_patient or not (plan in self._tried or _outline(plan) in self._unread):
                self._tried.add(plan)
                self._try(plan, cost, branch)
                if plan.gives(START) and (better := self._bench.prove(plan, proof)):
                    proof, best = self._improved(better, plan)
                    limit = min(trials.spent + _SHARE_FOR_BETTER, _MAX_SHARE)
            self._push(branch)
        return (proof, best) if proof else None

    def _improved(self, proof: Proof, plan: Plan) -> tuple[Proof, Plan]:
        """Changes one answer at a time, for as long as that gives a better plan."""
        printed = self._bench.run(plan).stdout.decode(errors="replace")
        for other in guesses.with_other_answers(plan, printed) if proof != _BEST else ():
            if better := self._bench.prove(other, proof):
                return self._improved(better, other)
        return proof, plan

    def _try(self, plan: Plan, cost: float, branch: _Branch) -> None:
        run = self._bench.run(plan, patient=branch.is_patient)
        if run.limit == "idle":
            run = self._bench.run(plan, patient=True)
        elif run.limit == "cpu" and plan.gives(START) and not branch.is_patient:
            # The program may only be slow.
            self._slow.waiting.append((cost, plan))
            if len(self._slow.waiting) == 1:
                self._push(self._slow)
        progress = _progress(run)
        if self._fails_without_reading(plan, run):
            self._unread.add(_outline(plan))
        is_new = progress not in self._seen
        self._seen.add(progress)
        if not is_new or run.limit == "cpu":
            branch.extra_cost += (
                _COST_OF_PATIENCE / 2 if branch.is_patient else _COST_OF_NOTHING_NEW
            )
        self._extend(plan, run, cost, branch, is_new=is_new)

    def _fails_without_reading(self, plan: Plan, run: Run) -> bool:
        """It crashes just the same without the files, so no other text in them can help."""
        if not (plan.files and _STACK_TRACE.search(run.stderr)) or _END_OF_INPUT.search(run.stderr):
            return False
        if dict(plan.files).keys() & self._hints.samples.keys():
            return False
        return self._bench.run(replace(plan, files=())).stderr == run.stderr

    def _extend(self, plan: Plan, run: Run, cost: float, branch: _Branch, *, is_new: bool) -> None:
        hints, is_waiting = self._hints, bool(_END_OF_INPUT.search(run.stderr))
        shows_end = is_waiting or branch.shows_end_of_input
        printed = run.stdout.decode(errors="replace")
        everything = printed + "\n" + run.stderr.decode(errors="replace")
        cost = cost * (0.3 if is_waiting else 0.7) if is_new else cost + 1.5
        if is_waiting:
            cost += self._cost_of_returning(plan, run, is_new=is_new)
        if (is_waiting or not shows_end) and len(plan.answers) < _MAX_ANSWERS:
            typed = [*guesses.with_typed_boards(plan, hints)]
            typed.append(guesses.with_an_answer(plan, printed, hints))
            self._add(typed, cost + (0 if is_waiting else 0.5 + hints.cost_of("stdin")), shows_end)
        if is_waiting:
            return
        self._add(guesses.with_an_argument(plan, usage_in(run), hints), cost, shows_end)
        if not branch.varies_notation:
            self._add([guesses.in_other_notations(plan, hints)], cost, shows_end)
        names = tuple(dict.fromkeys([*dict(plan.files), *file_names_in(everything)]))
        if len(names) > len(plan.files) and names not in self._file_names:
            self._file_names.add(names)
            self._add(guesses.with_fixed_files(plan, names, hints), min(cost, 1), shows_end)

    def _cost_of_returning(self, plan: Plan, run: Run, *, is_new: bool) -> float:
        """Puts off a plan that has gone round a menu, or has only made another choice in it."""
        fewest = min(self._questions.get(run.stderr, _MAX_ANSWERS), len(plan.answers))
        self._questions[run.stderr] = fewest
        if len(plan.answers) > fewest + 1:
            return _COST_OF_A_LOOP
        return 0 if is_new or plan.gives(START) else 1

    def _add(self, groups: Iterable[Guesses], cost: float, shows_end_of_input: bool) -> None:
        for group in groups:
            waiting = deque(sorted(group, key=lambda guess: guess[0]))
            varies_notation = len({plan.notation for _, plan in group}) > 1
            self._push(_Branch(waiting, cost, varies_notation, shows_end_of_input))

    def _push(self, branch: _Branch) -> None:
        if branch.waiting and (cost := branch.extra_cost + branch.waiting[0][0]) < _MAX_COST:
            self._queue.put((cost, next(self._order), branch))


def _outline(plan: Plan) -> Plan:
    """The plan without what its files hold, if they are the only place for the notation."""
    emptied = replace(plan, files=tuple((name, "") for name, _ in plan.files))
    if emptied.gives(START) or emptied.gives(GOAL):
        return emptied
    return Plan(arguments=plan.arguments, files=emptied.files, answers=plan.answers)


def _progress(run: Run) -> frozenset[str]:
    """The words that it printed and the place where it crashed, without echoes of the input."""
    words = re.findall(r"[^\W\d_]{2,}", run.stdout.decode(errors="replace"))
    errors = re.sub(
        r"'[^'\n]{0,200}'|: \"[^\"\n]{0,200}\"", "", run.stderr.decode(errors="replace")
    )
    return frozenset([*words, *re.findall(r"[^\W\d]{2,}|(?:line |:)\d+", errors), str(run.limit)])
