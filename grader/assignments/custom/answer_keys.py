"""Makes the keys of a course's own assignment from its reference, and checks that they are sound.

A fault in the reference or in the checker would give a whole class wrong marks. So each one that
we can find is an error in the course, before any student's program is run.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from grader.api import (
    MAX_TYPED_LINES,
    Case,
    Judgement,
    Programs,
    Question,
    ReferenceRuns,
    SetupError,
    UnsoundKeyError,
    Verdict,
    counted,
    excerpt,
    listed,
)
from grader.assignments.custom.judging import near_misses
from grader.assignments.custom.judging.checker import CaseInput, Checker, CheckerError
from grader.assignments.custom.judging.comparison import Comparison, NearMiss
from grader.assignments.custom.judging.key import OutputKey, key_of, lacks_only_prompts
from grader.assignments.custom.settings import Settings

_MIN_CASES_THAT_MUST_DIFFER = 3


class AnswerKeys:
    """Runs one assignment's reference, and turns its outputs into keys."""

    def __init__(self, settings: Settings, answers: Mapping[str, bool], programs: Programs) -> None:
        """`answers` is what the marker has said about the whole assignment."""
        self._settings, self._programs = settings, programs
        ignored, undecided = set(settings.ignore or ()), set()
        if settings.leaves_near_misses_open:
            answered = near_misses.answered(answers)
            ignored = {kind for kind, is_ignored in answered.items() if is_ignored}
            undecided = set(NearMiss) - answered.keys()
        self._undecided = frozenset(undecided)
        mode = settings.compare or "lines"
        self._comparison = Comparison(mode, settings.tolerance, frozenset(ignored))

    def added_to(self, cases: Sequence[Case]) -> list[Case]:
        """Return the cases with their keys, or raise `UnsoundKeyError` for those in doubt."""
        checker = self._load_checker()
        runs = self._programs.answers(self._settings.reference, cases, self._may_have_prompts)
        keyed, faults = [], []
        for case, printed in zip(cases, runs, strict=True):
            key = self._key(case, printed, checker)
            questions: list[Question] = []
            for fault, judgement in _cross_checks(case, key, printed):
                for question in judgement.questions:
                    questions.append(_about_the_reference(question, fault, case))
                if judgement.verdict is not Verdict.PASS and not judgement.questions:
                    faults.append((case, fault, judgement))
                    break
            key = replace(key, reference_questions=tuple(questions))
            keyed.append(replace(case, key=key, stated_answer=None))
        if faults:
            raise UnsoundKeyError(_describe(faults), faults[0][0])
        return keyed

    def dropped_prompts(self, cases: Sequence[Case]) -> list[str]:
        """Return each text that ignoring prompts drops from the reference's output, with a case."""
        if NearMiss.PROMPTS not in self._comparison.ignored:
            return []
        examples: dict[str, str] = {}
        for case in self.added_to(cases):
            for prompt in key_of(case).prompts():
                examples.setdefault(prompt, case.id)
        return [f"“{prompt}”, in the case {id}" for prompt, id in examples.items()]

    def _load_checker(self) -> Checker | None:
        """Load the course's checker, if it has one, so that a broken file is reported at once."""
        if not (path := self._settings.checker):
            return None
        source = self._programs.trusted_source(path)
        checker = Checker(path.name, source, self._settings.checker_seconds)
        try:
            checker.load()
        except CheckerError as error:
            raise SetupError(f"The checker can't be loaded: {error}") from error
        return checker

    def _may_have_prompts(self, case: Case) -> bool:
        if NearMiss.PROMPTS in self._comparison.ignored:
            return bool(case.stdin)
        # Typing is slow, and the short cases are enough to raise the question.
        is_short = case.stdin.count(b"\n") <= MAX_TYPED_LINES
        return NearMiss.PROMPTS in self._undecided and bool(case.stdin) and is_short

    def _key(self, case: Case, printed: ReferenceRuns, checker: Checker | None) -> OutputKey:
        files = {name: contents.decode() for name, contents in case.input_files.items()}
        given = CaseInput(case.name, case.group, list(case.arguments), files, case.stdin.decode())
        without_prompts = None
        if self._may_have_prompts(case):
            without_prompts = printed.first
            if lacks_only_prompts(printed.without_prompts, printed.first):
                without_prompts = printed.without_prompts
        return OutputKey(
            given, printed.first, self._comparison, checker, self._undecided, without_prompts
        )


def why_too_easy(cases: Sequence[Case], settings: Settings) -> str:
    """Say how a program could pass every case without doing any work, if it could."""
    keys = [key_of(case) for case in cases]
    if keys and all(key.judge(b"", {}).verdict is Verdict.PASS for key in keys):
        return (
            "A program that prints nothing would pass every case. Only stdout is marked, so the "
            "reference must print its answer, and a checker must look at it."
        )
    if settings.same_output or len(keys) < _MIN_CASES_THAT_MUST_DIFFER:
        return ""
    first = keys[0]
    if any(key.comparison.first_difference(key.expected, first.expected) for key in keys):
        return ""
    return (
        f"Every case ({listed([case.id for case in cases])}) expects the same output, "
        f"“{excerpt(first.expected_output().strip(), 60)}”, so a program that only prints that "
        "would get full marks. Have the cases print their values, or add one with another answer. "
        "If this is meant, write same_output: true in the assignment's settings."
    )


def _cross_checks(
    case: Case, key: OutputKey, printed: ReferenceRuns
) -> Iterator[tuple[str, Judgement]]:
    """Yield each fault that a reference could have, with a judgement that passes if it has not."""
    yield "The checker does not pass the reference's own output", key.judge(printed.first, {})
    if printed.second != printed.first:
        yield "The reference prints different things on two runs", key.judge(printed.second, {})
    if (stated := case.stated_answer) is not None:
        without_prompts = key.expected_without_prompts
        stated_key = replace(
            key, expected=stated, expected_without_prompts=without_prompts and stated
        )
        judgement = stated_key.judge(printed.first, {})
        if judgement.key_without_prompts and without_prompts:
            judgement = judgement.key_without_prompts.judge(without_prompts, {})
        yield "The reference disagrees with the answer file", judgement


def _about_the_reference(question: Question, fault: str, case: Case) -> Question:
    """Reword a question's evidence, which is written for a student, to be about the reference."""
    finding, *others = question.evidence
    message = f"{fault} for the case {case.id}. {finding.message}"
    return replace(question, evidence=(replace(finding, message=message), *others))


def _describe(faults: Sequence[tuple[Case, str, Judgement]]) -> str:
    """Name the cases that have each fault, and show it on the first of them."""
    by_fault: dict[str, list[tuple[Case, Judgement]]] = {}
    for case, fault, judgement in faults:
        by_fault.setdefault(fault, []).append((case, judgement))
    lines = []
    for fault, judged in by_fault.items():
        ids, cause = [case.id for case, _ in judged], judged[0][1].cause
        lines.append(f"{fault} for {counted(len(ids), 'case')}: {listed(ids, most=20)}.")
        lines.append(f"  {ids[0]}: {cause.message}")
        lines += [f"    {line}" for line in cause.detail]
    lines.append("The reference was judged like a student, so “yours” is what it printed.")
    return "\n".join(lines)
