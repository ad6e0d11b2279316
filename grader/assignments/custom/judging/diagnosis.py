"""Gives a known mistake's advice to a program that fails as that mistake does.

It is certain if the two fail exactly the same cases, with the same outputs. It is tentative if
they agree only on some, and it is ruled out for a group where the program passes a case that the
mistake fails.
"""

from collections.abc import Sequence
from dataclasses import replace

from grader.api import Case, Finding, Judgement, Verdict
from grader.assignments.custom.judging.key import Evidence, Mistake, OutputKey

Judged = Sequence[tuple[Case, Judgement]]

# A search that never ends meets whichever of these comes first.
_LIMITS = (Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)
_FAILURES = (Verdict.WRONG, Verdict.CRASH, *_LIMITS)


def diagnose(judged: Judged) -> list[Judgement]:
    judgements = [judgement for _, judgement in judged]
    failed = {at for at, judgement in enumerate(judgements) if judgement.verdict in _FAILURES}
    if not failed:
        return judgements
    mistakes = dict.fromkeys(mistake for case, _ in judged for mistake in _symptoms(case))
    explained = {mistake: _cases_explained(mistake, judged) for mistake in mistakes}
    exact = [m for m in mistakes if explained[m] == failed == _cases_failed(m, judged)]
    # Printing nothing, or hanging, is how many different mistakes look.
    is_certain = len(exact) == 1 and any(_has_printed(judgements[at]) for at in failed)

    for at in failed:
        suspects = exact or [mistake for mistake in mistakes if at in explained[mistake]]
        if suspects:
            suspects = sorted(suspects, key=lambda mistake: -len(explained[mistake]))
            judgements[at] = _named(judgements[at], suspects, is_certain)
    return judgements


def _symptoms(case: Case) -> dict[Mistake, bytes | None]:
    assert isinstance(case.key, OutputKey)
    return case.key.symptoms


def _cases_failed(mistake: Mistake, judged: Judged) -> set[int]:
    return {at for at, (case, _) in enumerate(judged) if mistake in _symptoms(case)}


def _cases_explained(mistake: Mistake, judged: Judged) -> set[int]:
    alike, ruled_out = set(), set()
    for at in _cases_failed(mistake, judged):
        case, judgement = judged[at]
        if judgement.verdict.has_right_logic:
            ruled_out.add(case.group)
        elif _fails_like(mistake, case, judgement):
            alike.add(at)
    return {at for at in alike if judged[at][0].group not in ruled_out}


def _fails_like(mistake: Mistake, case: Case, judgement: Judgement) -> bool:
    if judgement.verdict in _LIMITS:
        return _symptoms(case)[mistake] is None
    evidence = judgement.evidence
    is_a_match = isinstance(evidence, Evidence) and mistake in evidence.matches
    return is_a_match and judgement.verdict in _FAILURES


def _has_printed(judgement: Judgement) -> bool:
    return isinstance(judgement.evidence, Evidence) and not judgement.evidence.is_blank


def _named(judgement: Judgement, suspects: list[Mistake], is_certain: bool) -> Judgement:
    likeliest, *others = suspects
    seen = judgement.cause
    fact = seen.message.removesuffix(seen.advice).strip()
    cause = replace(
        seen,
        code=likeliest.code,
        message=f"{fact} {likeliest.advice}".strip(),
        advice=likeliest.advice,
        tentative=not is_certain,
    )
    judgement = judgement.with_cause(cause)
    notes = [Finding(other.code, f"This fits too: {other.advice}") for other in others[:2]]
    return replace(judgement, findings=(*judgement.findings, *notes))
