"""A best-first search for a plan that makes the program solve our boards.

Each trial's input ends where the plan ends, so the output shows how far the program got. A plan
that gets somewhere new is extended first. Guesses that keep showing nothing new are put off.
"""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from queue import PriorityQueue

from grader.api import Run
from grader.assignments.eight_puzzle.judging.discovery.bench import (
    GOAL,
    START,
    Bench,
    Notation,
    Plan,
    Proof,
)
from grader.assignments.eight_puzzle.judging.discovery.hints import (
    Hints,
    file_names_in,
    options_in,
    usage_in,
)

Guesses = list[tuple[float, Plan]]
"""Plans that differ in one respect, each with its cost."""

_ONE_FILE = ("input.txt",)
_TWO_FILES = ("start.txt", "goal.txt")
_BOTH_BOARDS = {
    f"{START}\n{GOAL}\n": 0.0,
    f"{START}\n\n{GOAL}\n": 0.7,
    f"Start state\n{START}\nGoal state\n{GOAL}\n": 0.7,
    f"{START}\n": 1.5,
    f"3\n{START}\n{GOAL}\n": 2.5,
}
_USUAL_ANSWERS = {"1": 1, "2": 1.5, "3": 1.5, "": 2.5, "y": 2.5, "n": 3, "8": 3, "0": 3, "h1": 3}
_USUAL_DIALOGUES = (
    (START, GOAL, "1"),
    ("1", START, GOAL),
    ("1", "1", START, GOAL),
    ("1", START, GOAL, "1"),
    ("2", START, GOAL, "1"),
    ("3", START, GOAL),
    ("3", START, GOAL, "1"),
    ("2", START, "1"),
)
_MAX_NAMES = 5


def first_guesses(hints: Hints) -> Iterator[Guesses]:
    yield [(0, Plan())]
    yield from with_fixed_files(Plan(), hints.file_names, hints)
    # A program that goes on at the end of its input shows no progress to follow.
    for rank, (cost, notation) in enumerate(hints.notations[:_MAX_NAMES]):
        cost += 1 + rank / 4 + hints.cost_of("stdin")
        yield [(cost, Plan(notation, answers=answers)) for answers in _USUAL_DIALOGUES]
    cost = 0.5 + hints.cost_of("arguments")
    for names in (_ONE_FILE, _TWO_FILES):
        yield _with_files(Plan(arguments=names), names, hints, cost)
    yield _with_files(Plan(arguments=("h1", *_ONE_FILE)), _ONE_FILE, hints, cost + 0.5)
    for names in (_ONE_FILE, _TWO_FILES):
        # Its last argument may name a file for the report.
        yield _with_files(Plan(arguments=(*names, "/dev/stdout")), names, hints, cost + 1.5)
    yield _in_each_notation(Plan(arguments=(START, GOAL)), hints, cost + 3)
    options = hints.options[: 2 * _MAX_NAMES]
    for option in options:
        yield _with_files(Plan(arguments=(option, *_ONE_FILE)), _ONE_FILE, hints, cost + 1)
    long_options = [option for option in options if option.startswith("--")] or options
    for first, second in itertools.pairwise(long_options):
        arguments = (first, _TWO_FILES[0], second, _TWO_FILES[1])
        yield _with_files(Plan(arguments=arguments), _TWO_FILES, hints, cost + 1.5)


def with_fixed_files(plan: Plan, names: Sequence[str], hints: Hints) -> Iterator[Guesses]:
    """Both boards in one of these files, or one in each of two."""
    for size in (2, 1):
        for rank, chosen in enumerate(itertools.combinations(names[:_MAX_NAMES], size)):
            yield _with_files(plan, chosen, hints, rank / 2)


def with_typed_boards(plan: Plan, hints: Hints) -> Iterator[Guesses]:
    """Types the boards that the plan does not give yet, or the names of files that hold them."""
    if not plan.gives(START):
        yield _in_each_notation(plan.then(START, GOAL), hints, 0.5)
        yield _in_each_notation(plan.then(START), hints, 1.5)
        cost = 1 + hints.cost_of("files")
        for names in (_ONE_FILE, _TWO_FILES):
            yield _with_files(plan.then(*names), names, hints, cost)
    elif not plan.gives(GOAL):
        yield [(0.5, plan.then(GOAL))]


def with_an_answer(plan: Plan, printed: str, hints: Hints) -> Guesses:
    costs = {word: cost + 1.5 for word, cost in hints.words(printed[-300:]).items() if cost < 4}
    costs.update({a: min(cost, costs.get(a, cost)) for a, cost in _USUAL_ANSWERS.items()})
    for rank, key in enumerate(options_in(printed)):
        costs[key] = min(0.6 + rank / 10, costs.get(key, 9))
    return [(cost, plan.then(answer)) for answer, cost in costs.items()]


def with_an_argument(plan: Plan, printed: str, hints: Hints) -> Iterator[Guesses]:
    """Adds a word for the method, if the plan has none."""
    names = {START, GOAL, *dict(plan.files)}
    if plan.answers or any(a not in names and a[0] != "-" for a in plan.arguments):
        return
    shapes = [((), plan.arguments, 0.0), (plan.arguments, (), 0.5)]
    for option in hints.options[: 2 * _MAX_NAMES]:
        if option not in plan.arguments:
            shapes.append(((*plan.arguments, option), (), 1))
    words = hints.words(printed)
    for before, after, extra in shapes:
        extra += hints.cost_of("arguments")
        yield [(c + extra, replace(plan, arguments=(*before, w, *after))) for w, c in words.items()]


def with_other_answers(plan: Plan, printed: str) -> list[Plan]:
    """For a plan that works, but may have turned down an offer to take a goal or show a path."""
    answers, variants = plan.answers, []
    words = dict.fromkeys([*"yn120", *filter(str.isalpha, options_in(printed))])
    goal = () if plan.gives(GOAL) and GOAL not in answers else (GOAL,)
    for at, answer in enumerate(answers):
        before, after = (
            tuple(a for a in part if a != GOAL) for part in (answers[:at], answers[at + 1 :])
        )
        for word in words if answer != START else ():
            variants += [(*before, word, *goal, *after), (*answers[:at], word, *answers[at + 1 :])]
            if START in after:
                place = after.index(START) + 1
                variants.append((*before, word, *after[:place], *goal, *after[place:]))
    return [replace(plan, answers=variant) for variant in dict.fromkeys(variants)]


def in_other_notations(plan: Plan, hints: Hints) -> Guesses:
    return _in_each_notation(plan, hints, 0.5) if plan.gives(START) else []


def _in_each_notation(plan: Plan, hints: Hints, extra: float) -> Guesses:
    return [(cost + extra, replace(plan, notation=n)) for cost, n in hints.notations]


def _with_files(plan: Plan, names: Sequence[str], hints: Hints, extra: float) -> Guesses:
    """Files like the samples that were handed in, and then files in the usual forms."""

    def filled(notation: Notation, *texts: str) -> Plan:
        return replace(plan, notation=notation, files=tuple(zip(names, texts, strict=True)))

    guesses = []
    own = [hints.samples[name] for name in names if name in hints.samples]
    for rank, sample in enumerate(own or hints.samples.values()):
        cost = extra - 1 + rank / 4
        if len(names) == 1:
            cost += 0 if sample.has_both else 1
            guesses.append((cost, filled(sample.notation, sample.template)))
        elif not sample.has_both:
            second = hints.samples.get(names[1], sample).template.replace(START, GOAL)
            guesses.append((cost, filled(sample.notation, sample.template, second)))
    for cost, notation in hints.notations:
        if len(names) == 2:
            guesses.append((extra + cost + 0.5, filled(notation, f"{START}\n", f"{GOAL}\n")))
            continue
        for template, more in _BOTH_BOARDS.items():
            guesses.append((extra + cost + more + 0.5, filled(notation, template)))
    return guesses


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
        self._add(first_guesses(self._hints), 0, shows_end_of_input=False)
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
        for other in with_other_answers(plan, printed) if proof != _BEST else ():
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
            typed = [*with_typed_boards(plan, hints)]
            typed.append(with_an_answer(plan, printed, hints))
            self._add(typed, cost + (0 if is_waiting else 0.5 + hints.cost_of("stdin")), shows_end)
        if is_waiting:
            return
        self._add(with_an_argument(plan, usage_in(run), hints), cost, shows_end)
        if not branch.varies_notation:
            self._add([in_other_notations(plan, hints)], cost, shows_end)
        names = tuple(dict.fromkeys([*dict(plan.files), *file_names_in(everything)]))
        if len(names) > len(plan.files) and names not in self._file_names:
            self._file_names.add(names)
            self._add(with_fixed_files(plan, names, hints), min(cost, 1), shows_end)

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
