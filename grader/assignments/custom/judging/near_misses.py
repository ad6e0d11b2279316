"""Tells a student how their output nearly matches, and asks the marker whether that matters.

Whether "Yes" is as good as "yes" depends on the assignment. So unless the course's settings say,
each kind of near miss is one question for the whole assignment.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from fractions import Fraction

from grader.api import Finding, Judgement, Question, Verdict, question_for_the_assignment
from grader.assignments.custom.judging.comparison import NearMiss

_MAX_PROMPTS_SHOWN = 4
_WORDS = {
    NearMiss.CASE: "letter case",
    NearMiss.SPACING: "spaces or line breaks",
    NearMiss.LINE_ORDER: "the order of the lines",
    NearMiss.LAST_DIGITS: "the last digits of a decimal",
    NearMiss.PROMPTS: "the prompts",
}


def wrong(finding: Finding, kinds: Sequence[NearMiss], undecided: Set[NearMiss]) -> Judgement:
    """Judge an answer as wrong. `kinds` are the ways in which it nearly matches, if any.

    The student is told of those ways, and the marker is asked if nobody has ruled on them.
    """
    if ways := " and in ".join(_WORDS[kind] for kind in kinds):
        finding = replace(finding, message=f"{finding.message} The output differs only in {ways}.")
    asked = _questions(kinds, finding) if undecided >= set(kinds) else ()
    return Judgement(Verdict.WRONG, Fraction(0), (finding,), questions=asked)


def _questions(kinds: Sequence[NearMiss], evidence: Finding) -> tuple[Question, ...]:
    """Return a question for each kind. They all show the same evidence."""
    asked = []
    for kind in kinds:
        asked.append(
            question_for_the_assignment(
                f"Some outputs differ only in {_WORDS[kind]}. Does that matter?",
                replace(evidence, code=_code(kind)),
                if_passed="It does not matter",
                if_failed="It matters",
            )
        )
    return tuple(asked)


def with_prompts_shown(question: Question, prompts: Sequence[str]) -> Question:
    """Add the reference's prompts to the evidence, because one of them could be an answer."""
    quoted = ", ".join(f"“{prompt}”" for prompt in prompts[:_MAX_PROMPTS_SHOWN])
    message = (
        "If the prompts don't matter, this text that the reference prints is not marked either: "
        f"{quoted}. If that text is part of the answer, then the prompts do matter."
    )
    return replace(question, evidence=(*question.evidence, Finding(question.code, message)))


def answered(answers: Mapping[str, bool]) -> dict[NearMiss, bool]:
    """Return each kind that the marker has answered, with True if they chose to ignore it."""
    return {kind: answers[_code(kind)] for kind in NearMiss if _code(kind) in answers}


def _code(kind: NearMiss) -> str:
    return f"differs-in-{kind}"
