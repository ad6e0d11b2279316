"""Names the causes of a program's failed cases, and picks practice cases that show them.

What a student will see is settled first, from public and practice cases alone. Only then are the
hidden cases looked at, for the marker.
"""

import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.course.course import Exercise
from grader.model.cases import NO_ANSWER, UNEXPLAINED, Case, Judgement
from grader.model.diagnosis import Diagnosis, Judged, Mistake
from grader.model.findings import Finding, Verdict
from grader.scoring.practice import practise
from grader.scoring.suspects import Evidence, Explanation, explain
from grader.util.text import excerpt

PRACTICE_INPUT = "practice-input"

_MAX_RIVALS_SHOWN = 2
_MAX_INPUT_LINES = 20


class Diagnosed(NamedTuple):
    judgements: list[Judgement]
    """In the order in which the cases were given."""
    examples: list[tuple[Case, Judgement]]
    """The failed practice cases that are worth showing."""


def diagnose(
    judged: Judged,
    exercise: Exercise,
    lost_hidden: Collection[str],
    run: Callable[[list[Case]], Judged],
    calibration: Judged = (),
) -> Diagnosed:
    """`run` judges practice cases. `lost_hidden` is the groups whose hidden cases lost marks."""
    diagnosis = exercise.diagnosis
    public = [(case, judgement) for case, judgement in judged if not case.hidden]
    hidden = [(case, judgement) for case, judgement in judged if case.hidden]

    def as_evidence(runs: Judged, round: int) -> list[Evidence]:
        evidence = []
        for case, judgement in runs:
            predicted = diagnosis.predictions(case) if judgement.has_failed else ()
            is_evidence = judgement.has_failed or judgement.verdict.has_right_logic
            fits = diagnosis.fits(case, judgement, public) if is_evidence else {}
            evidence.append(Evidence(case, judgement, fits, predicted, round))
        return evidence

    visible = as_evidence([*public, *calibration], 0)
    if offered := [case for case in exercise.practice if case.group not in exercise.lacks]:
        visible = practise(
            visible, offered, lost_hidden, diagnosis, lambda cases, n: as_evidence(run(cases), n)
        )
    else:
        # A mistake is then guessed from the first case that it fits, and must foretell later ones.
        visible = [seen._replace(round=index) for index, seen in enumerate(visible)]
    explanations = explain(visible)
    certain = {found.suspect.mistake.code for found in explanations if found.is_certain}
    named = _named(visible, 0, explanations, diagnosis, lambda found: found.is_certain)

    everything = [*visible, *as_evidence(hidden, 0)]
    named_hidden = _named(
        everything,
        len(visible),
        explain(everything) if any(j.has_failed for _, j in hidden) else [],
        diagnosis,
        lambda found: found.is_certain and found.suspect.mistake.code in certain,
    )
    in_order = {True: iter(named_hidden), False: iter(named)}
    shown = list(zip((seen.case for seen in visible), named, strict=True))
    return Diagnosed(
        [next(in_order[case.hidden]) for case, _ in judged],
        _examples(shown[: len(public)], shown[len(public) :], lost_hidden, exercise),
    )


def _named(
    evidence: Sequence[Evidence],
    first: int,
    explanations: list[Explanation],
    diagnosis: Diagnosis,
    is_certain: Callable[[Explanation], bool],
) -> list[Judgement]:
    """The judgements from the index `first` on, each with its cause."""
    by_run = {index - first: found for found in explanations for index in found.runs}
    mistakes = {index: found.suspect.mistake for index, found in by_run.items() if index >= 0}
    judgements = diagnosis.describe([(e.case, e.judgement) for e in evidence[first:]], mistakes)
    for index, mistake in mistakes.items():
        found = by_run[index]
        judgements[index] = _with_mistake(
            judgements[index], mistake, found.rivals, is_certain(found)
        )
    return judgements


def _with_mistake(
    judgement: Judgement, mistake: Mistake, rivals: Sequence[Mistake], is_certain: bool
) -> Judgement:
    seen = judgement.cause
    if not (mistake.code or is_certain):
        return judgement
    fact = seen.message.removesuffix(seen.advice).strip()
    cause = replace(
        seen,
        code=mistake.code or seen.code,
        message=f"{fact} {mistake.advice}".strip(),
        advice=mistake.advice,
        tentative=not is_certain,
    )
    others = {rival.code: rival.advice for rival in rivals if rival.code}
    notes = [Finding(code, f"This fits too: {advice}") for code, advice in others.items()]
    judgement = judgement.with_cause(cause)
    return replace(judgement, findings=(*judgement.findings, *notes[:_MAX_RIVALS_SHOWN]))


def _examples(
    public: Judged, practice: Judged, lost_hidden: Collection[str], exercise: Exercise
) -> list[tuple[Case, Judgement]]:
    """The simplest case for each cause that no public case shows, or that is not certain.

    A group that fails no public case gets one of its own.
    """
    failed = [(case, judgement) for case, judgement in public if _is_a_failure(judgement)]
    groups = {case.group for case, _ in failed}
    lost = {*groups, *lost_hidden}
    # A smaller case adds little to a public one whose cause is certain.
    told = {_kind(judgement) for _, judgement in failed if _is_settled(judgement)}
    codes = {own.cause.code for _, own in failed}
    named = {case.group for case, own in failed if own.cause.code != UNEXPLAINED}
    order = {case.id: index for index, case in enumerate(exercise.practice)}
    examples = []
    for case, judgement in sorted(practice, key=lambda run: order.get(run[0].id, 0)):
        if case.group not in lost or case.only_tests or not _is_a_failure(judgement):
            continue
        # A second guess is more likely another symptom of the first mistake.
        if case.group in named and judgement.cause.tentative and judgement.cause.code not in codes:
            continue
        if _kind(judgement) not in told or case.group not in groups:
            told.add(_kind(judgement))
            groups.add(case.group)
            findings = (*judgement.findings, *_input_notes(case))
            examples.append((case, replace(judgement, findings=findings)))
    return examples


def _is_a_failure(judgement: Judgement) -> bool:
    return judgement.has_failed or judgement.verdict is Verdict.FORMAT


def _is_settled(judgement: Judgement) -> bool:
    cause = judgement.cause
    is_named = cause.code not in (UNEXPLAINED, NO_ANSWER) and not cause.tentative
    return is_named and judgement.verdict in (Verdict.FORMAT, Verdict.WRONG)


def _kind(judgement: Judgement) -> tuple[str, Verdict]:
    return judgement.cause.code, judgement.verdict


def _input_notes(case: Case) -> list[Finding]:
    """A practice case is in no file that a student has, so its input goes with it."""
    lines = [f"arguments: {shlex.join(case.arguments)}"] if case.arguments else []
    for name, text in case.input_texts.items():
        own = text.expandtabs().splitlines()
        lines += [f"{name}:", *(f"  {excerpt(line, 200)}" for line in own[:_MAX_INPUT_LINES])]
        lines += ["  …"] if own[_MAX_INPUT_LINES:] else []
    return [Finding(PRACTICE_INPUT, "This practice case is not marked. Its input:", tuple(lines))]
