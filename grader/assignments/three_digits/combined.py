"""Defines the marker's `Diagnosis`, which can run a search with several mistakes in it at once.

A *theory* is a set of mistakes that a program may make together. A mistake's *form* is its index in
`all_mistakes_at`.

This file must stay out of `judging/`, because students get that package and a search is a solution.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from grader.api import Case, Diagnosis, Judged, Mistake, Theory
from grader.assignments.three_digits.cases import task_of
from grader.assignments.three_digits.configurable_search import EXPANSIONS_TO_RECOGNISE, Search
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.comparison import first_difference
from grader.assignments.three_digits.judging.diagnosis import ThreeDigitsDiagnosis
from grader.assignments.three_digits.judging.matching import key_of, wrong_answer
from grader.assignments.three_digits.judging.outcomes import Outcome
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.slips import SOME_PATH
from grader.assignments.three_digits.judging.trace import MOVES
from grader.assignments.three_digits.mistakes import all_mistakes_at
from grader.assignments.three_digits.rules import LIMIT_RULES, Rules, Task, changes_in

# Trying every mistake on a run takes a search for each. So that is done for only a few runs, and
# only for those that differ from the theory's prediction within this many expansions.
_RUNS_TRIED_IN_FULL, _RUNS_TRIED_BROADLY = 2, 4
_MAX_EXPANSIONS_TRIED_IN_FULL = 150
_FOLLOWED_EXPANSIONS = 20
_MAX_REMEMBERED = 5000
_DUPLICATES_PER_STATE = 10
# A search goes on this far after it differs from the program, as a slip may drop its last state.
_LOOKAHEAD = 3

_remembered: dict[tuple[tuple[int, ...], Task, bool], Outcome] = {}
"""The outcomes of recent searches, since many students make the same mistakes."""


class SearchingDiagnosis(ThreeDigitsDiagnosis):
    def for_students(self) -> Diagnosis:
        return ThreeDigitsDiagnosis(self.mistakes, self.slips)

    def suspects(self, theory: Theory, failed: Judged) -> Iterator[tuple[Mistake, int]]:
        """Add the mistakes that may show only after the theory's have changed the search."""
        if not failed:
            return
        letter, limit = failed[0][0].group, key_of(failed[0][0]).trace.limit
        forms = self.search_forms(theory)
        addable = _addable_to(forms, letter, limit)
        for mistake, index in super().suspects(theory, failed):
            if mistake.form in self.slips or mistake.form in addable:
                yield mistake, index

        answers = [index for index, run in enumerate(failed) if wrong_answer(*run)]
        for form in addable:
            if self.mistakes[form].is_broad:
                yield from ((self.mistakes[form], index) for index in answers[:_RUNS_TRIED_BROADLY])

        partly_explained = self._partly_explained(theory, failed)
        for index, printed in partly_explained[:_RUNS_TRIED_IN_FULL]:
            for form in addable if len(printed) <= _MAX_EXPANSIONS_TRIED_IN_FULL else ():
                outcome = self.search(tuple(sorted((*forms, form))), failed[index][0], printed)
                if outcome.expanded[: len(printed)] == printed:
                    yield self.mistakes[form], index
        min_length = limit // len(MOVES)
        long_runs = [index for index, printed in partly_explained if len(printed) >= min_length]
        for form in addable if long_runs else ():
            if _is_about_the_limit(form, limit):
                yield self.mistakes[form], long_runs[-1]

    def search(self, forms: tuple[int, ...], case: Case, printed: States | None) -> Outcome:
        """Run the search with all these mistakes, unless a stored outcome is long enough."""
        task = task_of(case)
        if printed is not None and _rules(forms, task.limit).follows_the_program:
            return _follow(forms, task, printed, key_of(case).outcome.expanded)
        known = _remembered.get((forms, task, printed is None))
        if known is None and len(forms) <= 1:
            known = super().search(forms, case, printed)
        if known and _is_long_enough(known, printed, task):
            return known

        # Mistakes about the limit change nothing in a search that stays far below it.
        others = tuple(f for f in forms if not _is_about_the_limit(f, task.limit))
        if others != forms:
            outcome = self.search(others, case, printed)
            if len(outcome.expanded) < task.limit // len(MOVES):
                return outcome

        if len(_remembered) >= _MAX_REMEMBERED:
            _remembered.clear()
        outcome = _remembered[forms, task, printed is None] = _run(forms, task, printed)
        return outcome

    def _partly_explained(self, theory: Theory, failed: Judged) -> list[tuple[int, States]]:
        """Return the runs that go wrong as the theory predicts at first, but later differ from it.

        Each comes as its index, and its expansions up to the first that the theory gets wrong. The
        shortest is first.
        """
        runs = []
        for index, (case, judgement) in enumerate(failed):
            if answer := wrong_answer(case, judgement):
                searched = self.search(self.search_forms(theory), case, answer.expanded)
                agreed = first_difference(searched.expanded, answer.expanded)
                if answer.differs_at < agreed:
                    runs.append((index, answer.expanded[: agreed + 1]))
        return sorted(runs, key=lambda run: len(run[1]))


@cache
def diagnosis_at(limit: int) -> SearchingDiagnosis:
    """Make the diagnosis for a course with this expansion limit."""
    mistakes, slips = [], {}
    for form, known in enumerate(all_mistakes_at(limit)):
        mistakes.append(Mistake(known.code, advice_for(known.code, limit), form, known.is_broad))
        if not isinstance(known.change, Rules):
            slips[form] = known.letters, known.change
    return SearchingDiagnosis(tuple(mistakes), slips)


@lru_cache(maxsize=_MAX_REMEMBERED)
def _follow(forms: tuple[int, ...], task: Task, printed: States, right: States) -> Outcome:
    """Run a search that copies the program's choices, until a little after its first error.

    The list shows only digits, so the search will sooner or later follow the wrong one of two
    nodes. For the same reason it can't predict the path.
    """
    length = first_difference(right, printed) + _FOLLOWED_EXPANSIONS
    search = Search(_rules(forms, task.limit), task, printed, _LOOKAHEAD)
    if length < len(printed):
        search.stop_after(length)
    search.stop_after_duplicates(_DUPLICATES_PER_STATE * length)
    outcome = search.outcome()
    is_wrong = outcome.path and outcome.expanded != right
    return outcome._replace(path=SOME_PATH) if is_wrong else outcome


def _run(forms: tuple[int, ...], task: Task, printed: States | None) -> Outcome:
    search = Search(_rules(forms, task.limit), task, printed, _LOOKAHEAD)
    if printed is None:
        search.stop_after(task.limit + EXPANSIONS_TO_RECOGNISE)
    length = task.limit if printed is None else len(printed)
    search.stop_after_duplicates(_DUPLICATES_PER_STATE * (length + _LOOKAHEAD))
    return search.outcome()


def _is_long_enough(outcome: Outcome, printed: States | None, task: Task) -> bool:
    """Return True if an outcome is whole, or if the rest of it could make no difference."""
    if printed is None:
        return outcome.is_whole or len(outcome.expanded) >= task.limit + EXPANSIONS_TO_RECOGNISE
    return outcome.is_whole or printed[: len(outcome.expanded)] != outcome.expanded


@cache
def _addable_to(forms: tuple[int, ...], letter: str, limit: int) -> list[int]:
    """Return the mistakes that can be added to these, because they change other rules."""
    addable = []
    for form, known in enumerate(all_mistakes_at(limit)):
        own = _changes((form,), limit).keys()
        if letter in known.letters and own and own.isdisjoint(_changes(forms, limit)):
            addable.append(form)
    return addable


def _is_about_the_limit(form: int, limit: int) -> bool:
    return _changes((form,), limit).keys() <= LIMIT_RULES


@cache
def _changes(forms: tuple[int, ...], limit: int) -> dict[str, object]:
    """Return the rules that these mistakes change, with their new values."""
    changes: dict[str, object] = {}
    for form in forms:
        change = all_mistakes_at(limit)[form].change
        if isinstance(change, Rules):
            changes |= changes_in(change)
    return changes


@cache
def _rules(forms: tuple[int, ...], limit: int) -> Rules:
    return Rules(**_changes(forms, limit))  # type: ignore[arg-type]
