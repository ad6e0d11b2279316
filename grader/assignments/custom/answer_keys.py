"""Makes the keys of a course's own assignment, and checks that they are sound.

A fault in the reference or in the checker would give a whole class wrong marks. So each one that
we can find is an error in the course, before any student's program is run.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.api import (
    MAX_TYPED_LINES,
    Case,
    Judgement,
    Key,
    Programs,
    Question,
    ReferenceRuns,
    SetupError,
    UnsoundKeyError,
    Verdict,
    counted,
    excerpt,
    listed,
    with_status,
)
from grader.assignments.custom.judging import calls, near_misses, plain_data
from grader.assignments.custom.judging.answers import Answer, AnswerKey, Marked, how_good, key_of
from grader.assignments.custom.judging.checker import CaseInput, Checker, CheckerError
from grader.assignments.custom.judging.comparison import Comparison, NearMiss, is_binary
from grader.assignments.custom.judging.outputs import OutputKey, lacks_only_prompts
from grader.assignments.custom.judging.reports import Report, overriding, raising
from grader.assignments.custom.settings import Settings

_MIN_CASES_THAT_MUST_DIFFER = 3
_DISAGREES = "The reference disagrees with the stated answer"


class AnswerKeys:
    """Runs one assignment's references, and turns their outputs into keys."""

    def __init__(self, settings: Settings, answers: Mapping[str, bool], programs: Programs) -> None:
        """Prepare to make keys. `answers` has the marker's decisions for the whole assignment."""
        self._settings, self._programs = settings, programs
        ignored, undecided = set(settings.ignore or ()), set()
        if settings.leaves_near_misses_open:
            answered = near_misses.answered(answers)
            ignored = {kind for kind, is_ignored in answered.items() if is_ignored}
            undecided = set(NearMiss) - answered.keys()
        self._undecided = frozenset(undecided)
        mode = settings.compare or "lines"
        self._comparison = Comparison(mode, settings.tolerance, frozenset(ignored))
        self._forgives_import_errors = answers.get(calls.IMPORT_ERROR)
        self._allowed_built_ins = None if settings.reference else calls.allowed_built_ins(answers)

    def added_to(self, cases: Sequence[Case]) -> list[Case]:
        """Return the cases with their keys, or raise `UnsoundKeyError` for those in doubt."""
        checker = self._load_checker()
        by_reference = []
        for reference in self._settings.reference:
            by_reference.append(self._programs.answers(reference, cases, self._may_have_prompts))
        keyed, faults = [], []
        for at, case in enumerate(map(self._with_built_ins_to_write, cases)):
            runs = [printed[at] for printed in by_reference]
            for reference, printed in zip(self._settings.reference, runs, strict=True):
                _require_a_usable_call(reference, case, printed.first)
            key = self._key(case, runs, checker)
            questions: list[Question] = []
            for fault, judgement in self._cross_checks(case, key, runs, checker):
                for question in judgement.questions:
                    questions.append(_about_the_reference(question, fault, case))
                if judgement.verdict is not Verdict.PASS and not judgement.questions:
                    faults.append((case, fault, judgement))
                    break
            key = replace(key, reference_questions=tuple(questions))
            keyed.append(replace(case, key=key, stated_answer=None, stated_status=None))
        if faults:
            raise UnsoundKeyError(_describe(faults), faults[0][0])
        return keyed

    def dropped_prompts(self, cases: Sequence[Case]) -> list[str]:
        """List the reference's prompts, which are not marked, each with a case that prints it."""
        if NearMiss.PROMPTS not in self._comparison.ignored:
            return []
        examples: dict[str, str] = {}
        for case in self.added_to(cases):
            for key, _ in key_of(case).answers:
                for prompt in key.prompts() if isinstance(key, OutputKey) else ():
                    examples.setdefault(prompt, case.id)
        return [f"“{prompt}”, in the case {id}" for prompt, id in examples.items()]

    def _with_built_ins_to_write(self, case: Case) -> Case:
        """Add to a call's stated answer the built-ins that students must write for themselves."""
        if not (case.call and case.stated_answer and self._allowed_built_ins):
            return case
        nodes = ast.walk(ast.parse(case.call.expression.strip()))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        to_write = {name for name, will_do in self._allowed_built_ins if not will_do}
        return replace(case, stated_answer=case.stated_answer + overriding(used & to_write))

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
        if case.call or case.output_file:
            return False
        if NearMiss.PROMPTS in self._comparison.ignored:
            return bool(case.stdin)
        # Typing is slow, and the short cases are enough to raise the question.
        is_short = case.stdin.count(b"\n") <= MAX_TYPED_LINES
        return NearMiss.PROMPTS in self._undecided and bool(case.stdin) and is_short

    def _key(self, case: Case, runs: Sequence[ReferenceRuns], checker: Checker | None) -> AnswerKey:
        """Make a key that accepts each reference's answer, or else the one that the case states."""
        if _names_an_exception(case):
            return self._key_for_an_exception(case, runs)
        runs = runs or [_stated_runs(case, case.stated_status or 0)]
        marked, answers = self._marked(case), []
        for printed in runs:
            output, status = marked.parts_of(printed.first)
            answer = Answer(self._key_for(case, output, printed, checker), status)
            if answer not in answers:
                answers.append(answer)
        return AnswerKey(tuple(answers), self._comparison, marked)

    def _key_for_an_exception(self, case: Case, runs: Sequence[ReferenceRuns]) -> AnswerKey:
        """Make a key that accepts the case's type of exception, and any subclass of it."""
        stated = case.stated_answer or b""
        if reports := [Report.read(run.first) for run in runs]:
            allows_a_bad_call = any(report.is_a_bad_call for report in reports)
            stated += overriding(set.intersection(*(set(r.overrides.split()) for r in reports)))
        else:
            allows_a_bad_call = stated.startswith(raising("AttributeError"))
        key = replace(self._key_for_a_call(case, stated, None), allows_a_bad_call=allows_a_bad_call)
        return AnswerKey((Answer(key),), self._comparison)

    def _key_for_a_call(self, case: Case, report: bytes, checker: Checker | None) -> calls.CallKey:
        return calls.CallKey(
            _as_a_checker_sees_it(case),
            report,
            self._comparison,
            checker,
            self._undecided,
            self._forgives_import_errors,
            allowed_built_ins=self._allowed_built_ins,
        )

    def _key_for(
        self, case: Case, output: bytes, printed: ReferenceRuns, checker: Checker | None
    ) -> Key:
        """Make the key for one right output, which has had its ignored lines taken out."""
        if case.call:
            return self._key_for_a_call(case, output, checker)
        given = _as_a_checker_sees_it(case)
        if case.output_file and is_binary(output):
            # In a picture or a sound, a byte that looks like a space matters as much as any other.
            return OutputKey(given, output, Comparison("exact"), checker)
        without_prompts = None
        if self._may_have_prompts(case):
            shortened, _ = self._marked(case).parts_of(printed.without_prompts)
            without_prompts = shortened if lacks_only_prompts(shortened, output) else output
        return OutputKey(given, output, self._comparison, checker, self._undecided, without_prompts)

    def _marked(self, case: Case) -> Marked:
        if case.call:
            return Marked()
        is_exact = self._comparison.mode == "exact"
        return Marked(case.marks_status, self._settings.ignore_lines, case.output_file, is_exact)

    def _cross_checks(
        self, case: Case, key: AnswerKey, runs: Sequence[ReferenceRuns], checker: Checker | None
    ) -> Iterator[tuple[str, Judgement]]:
        """Judge the course's own answers by the key, to see whether they agree with each other.

        Yield each judgement after the message to show if it does not pass.
        """
        if not runs:
            stated = _stated_runs(case, case.stated_status or 0).first
            yield "The checker does not pass the stated answer", key.judge(stated, {})
        for printed in runs:
            fault = "The checker does not pass the reference's own output"
            yield _DISAGREES if _names_an_exception(case) else fault, key.judge(printed.first, {})
            if printed.second != printed.first:
                fault = "The reference prints different things on two runs"
                yield fault, key.judge(printed.second, {})
        if _names_an_exception(case):
            return
        if runs and (case.stated_answer is not None or case.stated_status is not None):
            judgements = [self._against_the_stated(case, printed, checker) for printed in runs]
            # References may differ from each other, so it is enough that one of them agrees.
            yield _DISAGREES, max(judgements, key=how_good)

    def _against_the_stated(
        self, case: Case, printed: ReferenceRuns, checker: Checker | None
    ) -> Judgement:
        """Judge a reference's output by as much of the answer as the case states."""
        output, status = self._marked(case).parts_of(printed.first)
        if case.stated_answer is None:
            case = replace(case, stated_answer=output)
        stated = _stated_runs(case, status if case.stated_status is None else case.stated_status)
        judgement = self._key(case, [stated], checker).judge(printed.first, {})
        if judgement.key_without_prompts:
            return judgement.key_without_prompts.judge(printed.without_prompts, {})
        return judgement


def _stated_runs(case: Case, status: int) -> ReferenceRuns:
    """Return the answer that a case states, as if a reference had printed it."""
    answer = case.stated_answer or b""
    if case.marks_status:
        answer = with_status(answer, status)
    return ReferenceRuns(answer, answer)


def _names_an_exception(case: Case) -> bool:
    return bool(case.call and Report.read(case.stated_answer or b"").raised)


def _as_a_checker_sees_it(case: Case) -> CaseInput:
    files = {name: data.decode(errors="surrogateescape") for name, data in case.input_files.items()}
    arguments, call = list(case.arguments), case.call or ("", "")
    return CaseInput(case.name, case.group, arguments, files, case.stdin.decode(), *call)


def _require_a_usable_call(reference: Path, case: Case, output: bytes) -> None:
    """Raise `UnsoundKeyError` unless a reference's call ended in a way that can be an answer."""
    if not case.call:
        return
    report = Report.read(output)
    if report.load_error:
        fault = f"As it was imported, it raised {report.load_error}."
    elif report.imports:
        fault = (
            f"The case uses {listed(report.imports.split())}, which the reference imports. A "
            "student's program may not import it, so import it in the case's setup."
        )
    elif report.hidden:
        fault = (
            f"Its setup defines {listed(report.hidden.split())}, so the student's version would "
            "never be tested. Use another name in the setup, or import only what it needs."
        )
    elif report.raised and (report.place == "setup" or not _names_an_exception(case)):
        fault = f"It raised {report.raised} (at {report.place})."
        if report.place != "setup" and not report.is_a_bad_call:
            fault += " If that is the right answer, add raises to the case."
    elif opaque := _opaque_part(report.returned):
        fault = (
            f"The value that it returns has {opaque!r}, which is not plain data, so we can't "
            "compare it with a student's. Convert it in the call, such as with list() or str()."
        )
    else:
        return
    raise UnsoundKeyError(f"{reference.name} fails on the case {case.id}. {fault}", case)


def _opaque_part(value: str) -> plain_data.Opaque | None:
    # Parsing a long value is slow, and every such part is written with these characters.
    return plain_data.first_opaque(plain_data.parse(value)) if "(...)" in value else None


def why_too_easy(cases: Sequence[Case], settings: Settings) -> str:
    """Say how a program could pass every case without doing any work, if it could."""
    keys = [key_of(case) for case in cases]
    if keys and all(key.judge(b"", {}).verdict is Verdict.PASS for key in keys):
        return (
            "A program that prints nothing would pass every case. The reference must print its "
            "answer, or write it in the file that `output` names, and a checker must look at it."
        )
    if settings.same_output or len(keys) < _MIN_CASES_THAT_MUST_DIFFER:
        return ""
    first = keys[0]
    usual = first.expected_output().encode()
    if any(key.comparison.first_difference(key.expected_output().encode(), usual) for key in keys):
        return ""
    return (
        f"Every case ({listed([case.id for case in cases])}) expects the same output, "
        f"“{excerpt(first.expected_output().strip(), 60)}”, so a program that only prints that "
        "would get full marks. Have the cases print their values, or add one with another answer. "
        "If this is meant, write same_output: true in the assignment's settings."
    )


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
    lines.append("We judged the answer as if a student had printed it, so it is labelled “yours”.")
    return "\n".join(lines)
