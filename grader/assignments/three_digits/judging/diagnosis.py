"""Defines the 3-digit puzzle's `Diagnosis`, as students get it in the kit.

It can't run a search, because that would be a solution. Instead, each key stores what every known
mistake prints when it is the only one. From that, this file predicts what a *theory* prints, which
is a set of mistakes made together. matching.py then compares the prediction with a run.

first_difference.py describes where a run went wrong, even if no known mistake explains it. The
marker has a subclass that does search, in ../combined.py.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from grader.api import (
    EXACT,
    REFUTED,
    UNTESTED,
    Case,
    Diagnosis,
    Finding,
    Judged,
    Judgement,
    Mistake,
    Theory,
    Tree,
)
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.comparison import first_difference
from grader.assignments.three_digits.judging.evident import (
    evident_cause,
    probes_for_swapped_arguments,
)
from grader.assignments.three_digits.judging.first_difference import (
    Observation,
    observe_expansions,
    observe_path,
    tree_around,
    tree_of_the_path,
)
from grader.assignments.three_digits.judging.matching import (
    WrongAnswer,
    explains_no_answer,
    fit_to_an_answer,
    is_right,
    key_of,
    wrong_answer,
)
from grader.assignments.three_digits.judging.outcomes import Ending, Outcome
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.slips import (
    BREAKDOWNS,
    STOPPED,
    Slip,
    always,
    with_slips,
)
from grader.assignments.three_digits.judging.trace import Trace

# A search with no limit may never end, but one that is only slow looks the same. So these mistakes
# are blamed for a run that was stopped only if other runs show them. That run adds almost nothing.
_MAY_NEVER_END, _SLIGHT_FIT = ("limit-ignored", "ids-limit-per-pass"), 1e-6
# A list this short can be left empty by a mistake.
_SHORT_LIST = 10
_ABOUT_DUPLICATES = Ending.MET_A_DUPLICATE | Ending.ON_A_DUPLICATE

# These kinds of first difference prove that the rule of that name was broken. Any other kind may
# come from a quite different mistake, so the student is told what we saw, but gets no advice.
_PROVEN = (
    "forbidden-expanded",
    "not-a-state",
    "lost-leading-zeros",
    "past-the-goal",
    "limit-too-high",
    "limit-ignored",
    "path-on-failure",
    "goal-missed",
    "path-reversed",
    "path-without-start",
    "wrong-path",
)

# The first difference alone can't tell these mistakes apart from similar ones. Each is listed with
# the more general code that first_difference.py gives to it.
_OBSERVED_AS = {
    "duplicates-not-rechecked": "duplicate-expanded",
    "duplicates-on-path-only": "duplicate-expanded",
    "duplicate-listed": "duplicate-expanded",
    "last-forbidden-ignored": "forbidden-expanded",
    "forbidden-goal-entered": "forbidden-expanded",
    "start-children-unfiltered": "forbidden-expanded",
    "forbidden-not-split": "forbidden-expanded",
    "first-forbidden-only": "forbidden-expanded",
    "removal-while-looping": "forbidden-expanded",
    "duplicates-by-parent": "duplicate-expanded",
    "duplicates-by-depth": "duplicate-expanded",
    "duplicates-forgotten": "duplicate-expanded",
    "childless-never-duplicate": "duplicate-expanded",
    "costliest-child-lost": "node-skipped",
    "fringe-not-sorted": "not-cheapest",
    "tie-by-number": "tie-order",
    "tie-by-heap": "tie-order",
    "ties-reversed": "tie-order",
    "duplicates-tested-once": "duplicate-expanded",
    "duplicates-too-many": "node-skipped",
    "tie-among-siblings": "tie-order",
    "greedy-for-a-star": "not-cheapest",
    "a-star-for-greedy": "not-cheapest",
    "wrong-heuristic": "not-cheapest",
    "duplicates-by-digits": "node-skipped",
    "start-never-revisited": "node-skipped",
    "children-cut-short": "node-skipped",
}


@dataclass(frozen=True)
class ThreeDigitsDiagnosis(Diagnosis):
    mistakes: tuple[Mistake, ...]
    """Every known mistake, in the order of their forms."""
    slips: Mapping[int, tuple[str, Slip]]
    """The mistakes that only change how a search ends or is printed, by `Mistake.form`.

    Each comes with the letters of the strategies that it can affect.
    """

    def shown_by(self, case: Case) -> Collection[Mistake]:
        return {self.mistakes[form] for form in key_of(case).symptoms}

    def predict(self, theory: Theory, case: Case) -> Hashable:
        outcome = self._outcome(theory, case, None)
        if is_right(outcome, key_of(case)):
            return None
        return "no answer" if outcome.breaks_down else outcome.answer

    def fit(self, theory: Theory, case: Case, judgement: Judgement) -> float:
        if judgement.verdict.has_right_logic:
            # A broad mistake shows only sometimes, so a right answer does not count against it.
            key, precise = key_of(case), tuple(m for m in theory if not m.is_broad)
            outcome = self._outcome(precise, case, key.outcome.expanded)
            return EXACT if is_right(outcome, key) else REFUTED
        if answer := wrong_answer(case, judgement):
            return self._fit_to_an_answer(theory, case, answer)
        return self._fit_to_no_answer(theory, case, judgement)

    def suspects(self, theory: Theory, failed: Judged) -> Iterator[tuple[Mistake, int]]:
        """Yield the mistakes that first go wrong where the program does, and the likely slips."""
        for index, (case, judgement) in enumerate(failed):
            key, answer = key_of(case), wrong_answer(case, judgement)
            for form, symptom in key.symptoms.items():
                is_alike = symptom and answer and symptom.differs_at == answer.differs_at
                if is_alike and not self.mistakes[form].is_broad:
                    yield self.mistakes[form], index
            outcome = self._searched(theory, case, answer.expanded) if answer else key.outcome
            for form, (letters, slip) in self.slips.items():
                if case.group in letters and _may_help(slip, outcome, key.trace, answer):
                    yield self.mistakes[form], index

    def size(self, case: Case) -> int:
        return len(key_of(case).trace.expansions)

    def probes(self, public: Judged, offered: Sequence[Case]) -> Sequence[Case]:
        return probes_for_swapped_arguments(public, offered)

    def describe(
        self, judged: Judged, named: Mapping[int, Mistake], visible: Judged
    ) -> list[Judgement]:
        """Add a picture and a fact to each wrong answer, and name the causes that are evident."""
        judgements = []
        for at, (case, judgement) in enumerate(judged):
            if answer := wrong_answer(case, judgement):
                judgement = _described(judgement, answer, named.get(at))
            is_open = judgement.has_failed and at not in named
            if is_open and (code := evident_cause(case, judgement, visible)):
                cause = _with_code(judgement.cause, code, key_of(case).trace.limit)
                judgement = judgement.with_cause(cause)
            judgements.append(judgement)
        return judgements

    def search_forms(self, theory: Theory) -> tuple[int, ...]:
        """Return the forms of a theory's mistakes that change the search itself."""
        return tuple(mistake.form for mistake in theory if mistake.form not in self.slips)

    def search(self, forms: tuple[int, ...], case: Case, printed: States | None) -> Outcome:
        """Return the outcome of a search with these mistakes, as far as we can tell without one.

        We use the stored outcome of the mistake that goes wrong first, which is accurate until a
        second one has an effect. A subclass that searches may stop once it differs from `printed`.
        """
        key = key_of(case)
        symptoms = [symptom for form in forms if (symptom := key.symptoms.get(form))]
        if not symptoms:
            return key.outcome
        return min(symptoms, key=lambda symptom: symptom.differs_at).outcome(key.outcome.expanded)

    def _fit_to_an_answer(self, theory: Theory, case: Case, answer: WrongAnswer) -> float:
        # A broad slip only sometimes stops a program from answering, and this run did answer.
        theory = tuple(m for m in theory if not (m.is_broad and m.form in self.slips))
        # Some breakdowns would come however the search ended, so any answer rules them out.
        met = answer.key.ending & Ending.MET_A_DUPLICATE
        midway = Outcome(None, answer.expanded, Ending.UNKNOWN | met)
        if with_slips(midway, self._breakdowns_of(theory), answer.key.trace).breaks_down:
            return REFUTED
        return fit_to_an_answer(self._outcome(theory, case, answer.expanded), answer)

    def _fit_to_no_answer(self, theory: Theory, case: Case, judgement: Judgement) -> float:
        key, breakdowns = key_of(case), self._breakdowns_of(theory)
        if breakdowns and explains_no_answer(self._ending(theory, case), key, judgement):
            return EXACT
        is_short = len(key.outcome.expanded) <= _SHORT_LIST
        if judgement.cause.code == "missing-expansions" and is_short:
            # A mistake that drops a state from a short list can leave nothing to print.
            return UNTESTED if self._outcome(theory, case, None).expanded else EXACT
        may_never_end = any(m.code in _MAY_NEVER_END and m.form in key.symptoms for m in theory)
        return _SLIGHT_FIT if may_never_end and judgement.verdict in STOPPED else UNTESTED

    def _searched(self, theory: Theory, case: Case, printed: States | None) -> Outcome:
        # A slip that always applies may shift the printed list, so no search can be matched to it.
        if any(slip.when is always for slip in self._slips_of(theory)):
            printed = None
        return self.search(self.search_forms(theory), case, printed)

    def _ending(self, theory: Theory, case: Case) -> Outcome:
        """Return an outcome that ends as the theory's does, for a run that printed no list."""
        key, outcome = key_of(case), None
        if Ending.LIMIT not in key.ending:
            outcome = self._outcome(theory, case, None)
        if outcome and (outcome.is_whole or outcome.breaks_down):
            return outcome
        # A long search is slow, and may not be stored. It most likely ends as the right one does.
        guess = key.outcome
        if self.search_forms(theory):
            guess = guess._replace(ending=key.ending & ~_ABOUT_DUPLICATES)
        return with_slips(guess, self._slips_of(theory), key.trace)

    def _breakdowns_of(self, theory: Theory) -> list[Slip]:
        return [slip for slip in self._slips_of(theory) if slip.effect in BREAKDOWNS]

    def _slips_of(self, theory: Theory) -> list[Slip]:
        return [self.slips[mistake.form][1] for mistake in theory if mistake.form in self.slips]

    def _outcome(self, theory: Theory, case: Case, printed: States | None) -> Outcome:
        """Return what a program with all of a theory's mistakes does in one case."""
        key, searched = key_of(case), self._searched(theory, case, printed)
        return with_slips(searched, self._slips_of(theory), key.trace)


def _may_help(slip: Slip, outcome: Outcome, trace: Trace, answer: WrongAnswer | None) -> bool:
    """Return True if a slip could bring a search's outcome nearer to what the program did."""
    if not slip.when(outcome, trace):
        return False
    if answer is None or slip.effect in BREAKDOWNS:
        return answer is None
    agreed = first_difference(outcome.expanded, answer.expanded)
    if slip.when is always:
        changed = slip.effect(outcome, trace).expanded
        return changed == answer.expanded or first_difference(changed, answer.expanded) > agreed
    return agreed >= len(outcome.expanded) - 1


def _described(judgement: Judgement, answer: WrongAnswer, named: Mistake | None) -> Judgement:
    """Add what a wrong answer's first difference shows to its cause."""
    cause, observation = replace(judgement.cause, picture=_picture(answer)), _observe(answer)
    if observation and (not named or _agrees_with(observation, named)):
        cause = replace(cause, message=f"{cause.message} {observation.fact}".strip())
    if observation and not named and observation.code in _PROVEN:
        cause = _with_code(cause, observation.code, answer.key.trace.limit)
    # The path is wrong for the same reason, so it needs no finding of its own.
    notes = [note for note in judgement.notes if note.code != "wrong-path"]
    return replace(judgement, findings=(cause, *notes))


def _with_code(cause: Finding, code: str, limit: int) -> Finding:
    advice = advice_for(code, limit)
    return replace(cause, code=code, message=f"{cause.fact} {advice}".strip(), advice=advice)


def _agrees_with(observation: Observation, mistake: Mistake) -> bool:
    """Return True if the first difference is the kind that this mistake makes."""
    return observation.code in (mistake.code, _OBSERVED_AS.get(mistake.code))


def _observe(answer: WrongAnswer) -> Observation | None:
    right = answer.key.answers[0]
    if answer.has_right_expansions:
        return observe_path(right.path, answer.path)
    return observe_expansions(
        answer.key.trace, right.expanded, answer.expanded, answer.differs_at, bool(answer.path)
    )


def _picture(answer: WrongAnswer) -> Callable[[], Tree]:
    """Return a function that draws the search tree, and does not keep the output in memory."""
    trace, at = answer.key.trace, answer.differs_at
    if at == len(answer.expanded) == len(trace.expansions):
        return partial(tree_of_the_path, trace)
    got = answer.expanded[at] if at < len(answer.expanded) else None
    return partial(tree_around, trace, at, got)
