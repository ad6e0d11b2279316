"""Measures how well each known mistake fits one run of a program.

There are two kinds of mistake. Most print a wrong answer, and `fit` compares that with the
program's. The others, called breakdowns here, print no answer: the program crashes, hangs or says
nothing useful. `breakdown_fit` recognises those by how a run ended, and on what kind of puzzle.
`Diagnosis.fits` explains the values of a fit.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from grader.api import EXACT, REFUTED, Case, Judged, Judgement, Mistake, Verdict
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.comparison import Evidence, first_difference
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.output import States, Symptom

_MAX_COMPARED = 64
# If a mistake agrees with the program on this many states, from the first wrong one on, its fit
# is a half.
_STATES_FOR_HALF = 6
_CHARACTERS_PER_STATE = len("000,")


ARGUMENTS_SWAPPED = "arguments-swapped"
_STOPPED_AT_A_LIMIT = (Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)
_ANY_FAILURE = (Verdict.WRONG, Verdict.CRASH, *_STOPPED_AT_A_LIMIT)
# A fit that suggests a mistake, and never confirms it.
_SUGGESTIVE = 0.6
_HANDOUTS_EXAMPLE = ("320", "110")
# Parts of the names of the errors that Python and Java programs raise for unwritten code.
_NOT_IMPLEMENTED_ERRORS = ("NotImplemented", "UnsupportedOperation")


class WrongAnswer(NamedTuple):
    key: ThreeDigitsKey
    path: States
    """The states of the printed path. This is empty if none was printed."""
    expanded: States
    differs_at: int
    """The index of the first wrong expansion."""

    @property
    def has_right_expansions(self) -> bool:
        return self.differs_at == len(self.expanded) == len(self.key.answers[0].expanded)


class _Breakdown(NamedTuple):
    """A mistake that prints no answer, with a test for the puzzles on which it can show."""

    code: str
    shows_in: Callable[[ThreeDigitsKey], bool]
    fit: Callable[[Case, Judgement, Judged], float | None]
    advice: str = ""
    """Its advice, if it has no code by which to look that up."""


def key_of(case: Case) -> ThreeDigitsKey:
    assert isinstance(case.key, ThreeDigitsKey)
    return case.key


def wrong_answer(case: Case, judgement: Judgement) -> WrongAnswer | None:
    """Return what the program printed, or None unless it is wrong and lists expansions."""
    evidence, key = judgement.evidence, key_of(case)
    if judgement.verdict is not Verdict.WRONG or not isinstance(evidence, Evidence):
        return None
    if evidence.expanded is None or not judgement.has_failed:
        return None
    differs_at = first_difference(key.answers[0].expanded, evidence.expanded)
    return WrongAnswer(key, evidence.path, evidence.expanded, differs_at)


def fit(symptom: Symptom, answer: WrongAnswer) -> float | None:
    """Return how well what a mistake prints fits the program's wrong answer.

    Return None if the program went wrong before the mistake would show, or in another way.
    """
    at = answer.differs_at
    if symptom.differs_at != at:
        return REFUTED if symptom.differs_at < at else None
    expanded = ",".join(answer.expanded)
    if answer.has_right_expansions:
        is_same = (symptom.path, symptom.expanded) == (",".join(answer.path), expanded)
        return EXACT if is_same else REFUTED
    # The path is not compared, since a second mistake may have altered it.
    if symptom.is_whole and symptom.expanded == expanded:
        return EXACT if bool(symptom.path) == bool(answer.path) else None
    if not symptom.is_whole and expanded.startswith(symptom.expanded):
        return EXACT
    # Up to the difference both lists are right, so each state there has three digits.
    first, last = _CHARACTERS_PER_STATE * at, _CHARACTERS_PER_STATE * (at + _MAX_COMPARED)
    predicted = symptom.expanded[first:last].split(",")
    agreed = first_difference(predicted, answer.expanded[at : at + _MAX_COMPARED])
    return agreed / (agreed + _STATES_FOR_HALF) if agreed else None


def breakdowns_in(key: ThreeDigitsKey) -> Iterator[Mistake]:
    """Yield the breakdowns that can show on this puzzle.

    Their forms are negative indices into `_BREAKDOWNS`, so that they never clash with those of the
    mistakes that print an answer.
    """
    for form, breakdown in enumerate(_BREAKDOWNS, -len(_BREAKDOWNS)):
        if breakdown.shows_in(key):
            advice = breakdown.advice or advice_for(breakdown.code, key.trace.limit)
            yield Mistake(breakdown.code, advice, form)


def breakdown_fit(
    mistake: Mistake, case: Case, judgement: Judgement, public: Judged
) -> float | None:
    return _BREAKDOWNS[mistake.form].fit(case, judgement, public)


def _is_a_dead_end(key: ThreeDigitsKey) -> bool:
    return key.answers[0].is_a_dead_end(key.trace.limit)


def _reaches_the_limit(key: ThreeDigitsKey) -> bool:
    return not key.answers[0].path and not _is_a_dead_end(key)


def _ends_with_no_children(key: ThreeDigitsKey) -> bool:
    return _is_a_dead_end(key) and not any(key.trace.children(len(key.trace.expansions) - 1))


def _has_an_answer(judgement: Judgement) -> bool:
    is_wrong = judgement.verdict is Verdict.WRONG
    return judgement.verdict.has_right_logic or (is_wrong and judgement.complete)


def _ends_in(
    *verdicts: Verdict, fit: float = EXACT
) -> Callable[[Case, Judgement, Judged], float | None]:
    """Return a fit function for a breakdown that gives no answer and one of these verdicts."""

    def fit_of(case: Case, judgement: Judgement, public: Judged) -> float | None:
        if judgement.verdict.has_right_logic:
            return REFUTED
        if _has_an_answer(judgement):
            return None
        # One missing line has a plainer cause of its own, unless it is the line for a failure.
        code = judgement.cause.code
        if code == "missing-expansions":
            return None
        if code == "missing-path" and key_of(case).answers[0].path:
            return None
        return fit if judgement.verdict in verdicts else None

    return fit_of


def _ignores_the_puzzle(case: Case, judgement: Judgement, public: Judged) -> float | None:
    """Measure the fit of `strategy-missing`: a strategy does the same whatever the puzzle."""
    trace = key_of(case).trace
    # An unwritten strategy can still get these right. The program may print the handout's answer,
    # or test the start before it calls any strategy.
    needs_no_search = (trace.start, trace.goal) == _HANDOUTS_EXAMPLE or trace.start == trace.goal
    if needs_no_search and judgement.verdict.has_right_logic:
        return None
    if judgement.verdict is Verdict.CRASH:
        runtime_error = judgement.cause.subject
        return EXACT if any(name in runtime_error for name in _NOT_IMPLEMENTED_ERRORS) else REFUTED
    printed = _unrelated_output(judgement)
    usual = set(_unrelated_outputs(case.group, public))
    if printed is None or usual - {printed}:
        return REFUTED
    others_work = any(
        _has_an_answer(own) and _unrelated_output(own) is None
        for other, own in public
        if other.group != case.group
    )
    is_constant = bool(usual) or not printed.strip()
    return EXACT if others_work and is_constant else _SUGGESTIVE


def _unrelated_output(judgement: Judgement) -> bytes | None:
    evidence = judgement.evidence
    return evidence.unrelated_output if isinstance(evidence, Evidence) else None


def _unrelated_outputs(letter: str, public: Judged) -> Iterator[bytes]:
    for case, judgement in public:
        if case.group == letter and (printed := _unrelated_output(judgement)) is not None:
            yield printed


def _takes_the_file_first(case: Case, judgement: Judgement, public: Judged) -> float | None:
    """Measure the fit of `arguments-swapped`: the program expects the file before the letter."""
    if case.only_tests:
        start = (key_of(case).trace.start,)
        evidence = judgement.evidence
        searched = isinstance(evidence, Evidence) and (evidence.expanded or ())[:1] == start
        return EXACT if judgement.verdict.has_right_logic or searched else REFUTED
    if _has_an_answer(judgement) or any(_has_an_answer(own) for _, own in public):
        return REFUTED
    # With swapped arguments the program would try to open a file named after the strategy. There is
    # none, so it would fail at once and not run into a limit.
    if judgement.verdict in _STOPPED_AT_A_LIMIT:
        return REFUTED
    # Fit better than other suggestions, so that this is tested first. One practice run settles it.
    return (EXACT + _SUGGESTIVE) / 2


_BREAKDOWNS = (
    _Breakdown(ARGUMENTS_SWAPPED, lambda key: True, _takes_the_file_first),
    _Breakdown("strategy-missing", lambda key: True, _ignores_the_puzzle),
    _Breakdown("empty-fringe", _is_a_dead_end, _ends_in(*_ANY_FAILURE)),
    _Breakdown(
        "empty-fringe",
        lambda key: key.trace.letter == "H" and _ends_with_no_children(key),
        _ends_in(*_ANY_FAILURE),
    ),
    _Breakdown(
        "start-is-goal", lambda key: key.trace.start == key.trace.goal, _ends_in(*_ANY_FAILURE)
    ),
    _Breakdown("silent-failure", _reaches_the_limit, _ends_in(Verdict.WRONG)),
    _Breakdown(
        "silent-failure",
        lambda key: not key.answers[0].path,
        _ends_in(Verdict.WRONG, Verdict.CRASH),
    ),
    # A program that is only slow looks the same.
    _Breakdown(
        "limit-ignored", _reaches_the_limit, _ends_in(*_STOPPED_AT_A_LIMIT, fit=_SUGGESTIVE)
    ),
    _Breakdown(
        "",
        lambda key: bool(key.trace.after_duplicates),
        _ends_in(Verdict.CRASH, *_STOPPED_AT_A_LIMIT),
        "This happens on the puzzles in which a duplicate leaves the fringe. "
        "Drop it, and go on with the next node.",
    ),
)
