"""Searches for a plan that makes the program solve our boards, trying the likeliest plans first.

A trial's input ends where its plan ends, so the output shows how far the program got. Each trial
suggests longer plans, such as one that answers the prompt at which the program stopped. Those are
tried soon if the trial printed something new, and are put off if it did not.

Every guess has a *cost*, as in `hints.py`, and the cheapest is tried next. `PlanSearch` is the
search itself, and the functions after it make the guesses.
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

_Guesses = list[tuple[float, Plan]]
"""Plans that differ in just one respect, each after its cost."""

# After finding a plan that works but is not perfect, it may use this much more to beat it.
_SHARE_FOR_BETTER = 0.1
# The rest of the budget is for telling the heuristics apart.
_MAX_SHARE = 0.8
_COST_OF_NOTHING_NEW = 0.25
_COST_OF_PATIENCE = 5
_COST_OF_A_LOOP = 4
# A guess that costs this much is never tried.
_MAX_COST = 12
_MAX_ANSWERS = 9
_MAX_NAMES = 5
_BEST = Proof(takes_goal=True, has_paths=True, is_tidy=True)

# What Python and Java print when they run out of input, and when they crash.
_END_OF_INPUT = re.compile(rb"EOFError|NoSuchElementException")
_STACK_TRACE = re.compile(rb"^Traceback|\n\tat ")

_ONE_FILE = ("input.txt",)
_TWO_FILES = ("start.txt", "goal.txt")
# The usual contents of a single input file, with their costs.
_BOTH_BOARDS = {
    f"{START}\n{GOAL}\n": 0.0,
    f"{START}\n\n{GOAL}\n": 0.7,
    f"Start state\n{START}\nGoal state\n{GOAL}\n": 0.7,
    f"{START}\n": 1.5,
    f"3\n{START}\n{GOAL}\n": 2.5,
}
# The usual answers to a prompt, with their costs.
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


@dataclass
class _Branch:
    """A group of similar guesses that are waiting to be tried, the cheapest first."""

    waiting: deque[tuple[float, Plan]]
    extra_cost: float
    """This is added to each guess's own cost. It grows when a guess shows nothing new."""
    varies_notation: bool
    """True if the guesses differ in their notation."""
    shows_end_of_input: bool
    """True if a shorter plan crashed for lack of input. So a run that doesn't has had enough."""
    is_patient: bool = False
    """True if the guesses ran out of time once, and are being tried again with more."""


class PlanSearch:
    """One best-first search for a plan, for one program."""

    def __init__(self, bench: Bench, hints: Hints) -> None:
        self._bench, self._hints = bench, hints
        self._queue: PriorityQueue[tuple[float, int, _Branch]] = PriorityQueue()
        self._order = itertools.count()
        """Breaks ties in the queue, in favour of the branch that was added first."""
        self._tried: set[Plan] = set()
        self._file_names: set[tuple[str, ...]] = set()
        """The lists of files, named by the program's messages, that we have made guesses for."""
        self._unread: set[Plan] = set()
        """The outlines of plans with which the program fails before it opens their files."""
        self._questions: dict[bytes, int] = {}
        """Each crash for lack of input, with the fewest answers that have led to it."""
        self._seen: set[frozenset[str]] = set()
        """Everything that `_progress` has returned so far."""
        self._slow = _Branch(
            deque(),
            _COST_OF_PATIENCE,
            varies_notation=True,
            shows_end_of_input=False,
            is_patient=True,
        )

    def best_plan(self, share: float, starts: Sequence[Plan] = ()) -> tuple[Proof, Plan] | None:
        """Return the best plan that this share of the budget finds, or None if none works.

        With `starts`, try only those plans and what they lead to.
        """
        guesses = [[(rank / 4, plan)] for rank, plan in enumerate(starts)]
        self._add(guesses or _first_guesses(self._hints), 0, shows_end_of_input=False)
        trials = self._bench.trials
        proof, best = None, Plan()
        limit = min(trials.spent + share, _MAX_SHARE)
        while not self._queue.empty() and trials.spent < limit and proof != _BEST:
            cost, _, branch = self._queue.get()
            _, plan = branch.waiting.popleft()
            if branch.is_patient or not (plan in self._tried or _outline(plan) in self._unread):
                self._tried.add(plan)
                self._try(plan, cost, branch)
                if plan.gives(START) and (better := self._bench.prove(plan, proof)):
                    proof, best = self._improve(better, plan)
                    limit = min(trials.spent + _SHARE_FOR_BETTER, _MAX_SHARE)
            self._push(branch)
        return (proof, best) if proof else None

    def _improve(self, proof: Proof, plan: Plan) -> tuple[Proof, Plan]:
        """Change one answer at a time, for as long as that gives a better plan."""
        printed = self._bench.run(plan).stdout.decode(errors="replace")
        if proof != _BEST:
            for other in _with_other_answers(plan, printed):
                if better := self._bench.prove(other, proof):
                    return self._improve(better, other)
        return proof, plan

    def _try(self, plan: Plan, cost: float, branch: _Branch) -> None:
        """Run a plan, note how far the program got, and queue the plans that this suggests."""
        run = self._bench.run(plan, patient=branch.is_patient)
        if run.limit == "idle":
            run = self._bench.run(plan, patient=True)
        elif run.limit == "cpu" and plan.gives(START) and not branch.is_patient:
            # The plan may be right and the program just slow, so try it later with more time.
            self._slow.waiting.append((cost, plan))
            if len(self._slow.waiting) == 1:
                self._push(self._slow)
        if self._fails_without_reading(plan, run):
            self._unread.add(_outline(plan))

        progress = _progress(run)
        is_new = progress not in self._seen
        self._seen.add(progress)
        if not is_new or run.limit == "cpu":
            penalty = _COST_OF_PATIENCE / 2 if branch.is_patient else _COST_OF_NOTHING_NEW
            branch.extra_cost += penalty
        self._extend(plan, run, cost, branch, is_new=is_new)

    def _fails_without_reading(self, plan: Plan, run: Run) -> bool:
        """Return True if the program crashes in just the same way without the plan's files.

        Then there is no point in trying other text in those files.
        """
        if not (plan.files and _STACK_TRACE.search(run.stderr)) or _END_OF_INPUT.search(run.stderr):
            return False
        if dict(plan.files).keys() & self._hints.samples.keys():
            return False
        return self._bench.run(replace(plan, files=())).stderr == run.stderr

    def _extend(self, plan: Plan, run: Run, cost: float, branch: _Branch, *, is_new: bool) -> None:
        """Queue the plans that build on this one. They are cheaper if its run got somewhere new."""
        hints = self._hints
        is_waiting = bool(_END_OF_INPUT.search(run.stderr))
        shows_end = is_waiting or branch.shows_end_of_input
        printed = run.stdout.decode(errors="replace")
        if is_new:
            cost *= 0.3 if is_waiting else 0.7
        else:
            cost += 1.5
        if is_waiting:
            cost += self._cost_of_returning(plan, run, is_new=is_new)

        # Type more if the program wants more, or if it is not the kind to show that it does.
        if (is_waiting or not shows_end) and len(plan.answers) < _MAX_ANSWERS:
            typed = [*_with_typed_boards(plan, hints), _with_an_answer(plan, printed, hints)]
            extra = 0 if is_waiting else 0.5 + hints.cost_of("stdin")
            self._add(typed, cost + extra, shows_end)
        if is_waiting:
            return

        # It stopped for another reason. It may want an argument, another notation, or a file.
        self._add(_with_an_argument(plan, usage_in(run), hints), cost, shows_end)
        if not branch.varies_notation and plan.gives(START) and not plan.source:
            self._add([_in_each_notation(plan, hints, 0.5)], cost, shows_end)
        everything = printed + "\n" + run.stderr.decode(errors="replace")
        names = tuple(dict.fromkeys([*dict(plan.files), *file_names_in(everything)]))
        if len(names) > len(plan.files) and names not in self._file_names:
            self._file_names.add(names)
            self._add(_with_fixed_files(plan, names, hints), min(cost, 1), shows_end)

    def _cost_of_returning(self, plan: Plan, run: Run, *, is_new: bool) -> float:
        """Return the extra cost of a plan that leads back to a question that we have met before.

        Such a plan has gone round a menu, or has only made another choice in it.
        """
        fewest = min(self._questions.get(run.stderr, _MAX_ANSWERS), len(plan.answers))
        self._questions[run.stderr] = fewest
        if len(plan.answers) > fewest + 1:
            return _COST_OF_A_LOOP
        return 0 if is_new or plan.gives(START) else 1

    def _add(self, groups: Iterable[_Guesses], cost: float, shows_end_of_input: bool) -> None:
        """Queue each group of guesses as a branch, with this extra cost."""
        for group in groups:
            waiting = deque(sorted(group, key=lambda guess: guess[0]))
            varies_notation = len({plan.notation for _, plan in group}) > 1
            self._push(_Branch(waiting, cost, varies_notation, shows_end_of_input))

    def _push(self, branch: _Branch) -> None:
        """Queue a branch at the cost of its next guess, unless it is empty or costs too much."""
        if branch.waiting and (cost := branch.extra_cost + branch.waiting[0][0]) < _MAX_COST:
            self._queue.put((cost, next(self._order), branch))


def _outline(plan: Plan) -> Plan:
    """Return the plan without its files' text, and without a notation that only they use."""
    emptied = replace(plan, files=tuple((name, "") for name, _ in plan.files))
    if emptied.gives(START) or emptied.gives(GOAL):
        return emptied
    return Plan(arguments=plan.arguments, files=emptied.files, answers=plan.answers)


def _progress(run: Run) -> frozenset[str]:
    """Sum up how far a run got: the words that it printed, and the place where it crashed.

    Numbers and quoted text are left out, since they may only repeat our input.
    """
    words = re.findall(r"[^\W\d_]{2,}", run.stdout.decode(errors="replace"))
    errors = run.stderr.decode(errors="replace")
    unquoted = re.sub(r"'[^'\n]{0,200}'|: \"[^\"\n]{0,200}\"", "", errors)
    words_and_lines = re.findall(r"[^\W\d]{2,}|(?:line |:)\d+", unquoted)
    return frozenset([*words, *words_and_lines, str(run.limit)])


# Making guesses


def _first_guesses(hints: Hints) -> Iterator[_Guesses]:
    """Yield the plans to start from: no input, fixed files, typed boards, and arguments."""
    yield [(0, Plan())]
    yield from _with_fixed_files(Plan(), hints.file_names, hints)

    # A program that carries on when its input ends shows no progress for us to follow. So we also
    # try the most common dialogues whole.
    for rank, (cost, notation) in enumerate(hints.notations[:_MAX_NAMES]):
        cost += 1 + rank / 4 + hints.cost_of("stdin")
        yield [(cost, Plan(notation, answers=answers)) for answers in _USUAL_DIALOGUES]

    cost = 0.5 + hints.cost_of("arguments")
    for names in (_ONE_FILE, _TWO_FILES):
        yield _with_files(Plan(arguments=names), names, hints, cost)
    yield _with_files(Plan(arguments=("h1", *_ONE_FILE)), _ONE_FILE, hints, cost + 0.5)
    for names in (_ONE_FILE, _TWO_FILES):
        # The last argument may name a file to write the report in.
        yield _with_files(Plan(arguments=(*names, "/dev/stdout")), names, hints, cost + 1.5)
    yield _in_each_notation(Plan(arguments=(START, GOAL)), hints, cost + 3)

    options = hints.options[: 2 * _MAX_NAMES]
    for option in options:
        yield _with_files(Plan(arguments=(option, *_ONE_FILE)), _ONE_FILE, hints, cost + 1)
    long_options = [option for option in options if option.startswith("--")] or options
    for first, second in itertools.pairwise(long_options):
        arguments = (first, _TWO_FILES[0], second, _TWO_FILES[1])
        yield _with_files(Plan(arguments=arguments), _TWO_FILES, hints, cost + 1.5)


def _with_fixed_files(plan: Plan, names: Sequence[str], hints: Hints) -> Iterator[_Guesses]:
    """Guess that two of these files hold one board each, or that one of them holds both."""
    for size in (2, 1):
        for rank, chosen in enumerate(itertools.combinations(names[:_MAX_NAMES], size)):
            yield _with_files(plan, chosen, hints, rank / 2)


def _with_typed_boards(plan: Plan, hints: Hints) -> Iterator[_Guesses]:
    """Guess that the program next wants the boards typed, or the names of files that hold them."""
    if not plan.gives(START):
        yield _in_each_notation(plan.then(START, GOAL), hints, 0.5)
        yield _in_each_notation(plan.then(START), hints, 1.5)
        cost = 1 + hints.cost_of("files")
        for names in (_ONE_FILE, _TWO_FILES):
            yield _with_files(plan.then(*names), names, hints, cost)
    elif not plan.gives(GOAL) and not plan.source:
        yield [(0.5, plan.then(GOAL))]


def _with_an_answer(plan: Plan, printed: str, hints: Hints) -> _Guesses:
    """Guess one more answer: a likely word, a usual answer, or a key from the program's menu."""
    costs = {}
    for word, cost in hints.words(printed[-300:]).items():
        if cost < 4:
            costs[word] = cost + 1.5
    for answer, cost in _USUAL_ANSWERS.items():
        costs[answer] = min(cost, costs.get(answer, cost))
    for rank, key in enumerate(options_in(printed)):
        costs[key] = min(0.6 + rank / 10, costs.get(key, 9))
    return [(cost, plan.then(answer)) for answer, cost in costs.items()]


def _with_an_argument(plan: Plan, printed: str, hints: Hints) -> Iterator[_Guesses]:
    """Guess an argument that names the heuristic, unless the plan may already have one."""
    inputs = {START, GOAL, *dict(plan.files)}
    if plan.answers or any(word not in inputs and word[0] != "-" for word in plan.arguments):
        return
    # The word may come first, last, or after an option. Each place has a cost.
    places = [((), plan.arguments, 0.0), (plan.arguments, (), 0.5)]
    for option in hints.options[: 2 * _MAX_NAMES]:
        if option not in plan.arguments:
            places.append(((*plan.arguments, option), (), 1))
    words = hints.words(printed)
    for before, after, extra in places:
        extra += hints.cost_of("arguments")
        guesses = []
        for word, cost in words.items():
            guesses.append((cost + extra, replace(plan, arguments=(*before, word, *after))))
        yield guesses


def _with_other_answers(plan: Plan, printed: str) -> list[Plan]:
    """Return variants of a working plan, each with one answer changed.

    The plan may have turned down an offer to take a goal, or to show the path.
    """
    answers, variants = plan.answers, []
    words = dict.fromkeys([*"yn120", *filter(str.isalpha, options_in(printed))])
    is_goal_given_elsewhere = plan.gives(GOAL) and GOAL not in answers
    goal = () if is_goal_given_elsewhere else (GOAL,)
    for at, answer in enumerate(answers):
        if answer == START:
            continue
        before = [other for other in answers[:at] if other != GOAL]
        after = [other for other in answers[at + 1 :] if other != GOAL]
        for word in words:
            # Type the goal straight after the new answer, or as before, or after the start.
            variants.append((*before, word, *goal, *after))
            variants.append((*answers[:at], word, *answers[at + 1 :]))
            if START in after:
                place = after.index(START) + 1
                variants.append((*before, word, *after[:place], *goal, *after[place:]))
    return [replace(plan, answers=variant) for variant in dict.fromkeys(variants)]


def _in_each_notation(plan: Plan, hints: Hints, extra: float) -> _Guesses:
    return [(cost + extra, replace(plan, notation=notation)) for cost, notation in hints.notations]


def _with_files(plan: Plan, names: Sequence[str], hints: Hints, extra: float) -> _Guesses:
    """Guess what these one or two files hold: the text of a sample, or a usual form."""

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
