"""A large class's results, made up without running anything."""

from dataclasses import replace
from fractions import Fraction

from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Item, Results, Status, SubmissionResult

_ZERO, _ONE = Fraction(0), Fraction(1)
_MISTAKE = Finding("tie-order", "It breaks ties wrongly.", role=Role.CAUSE)
_REMINDER = Finding("unmarked-item", "A person has yet to mark it.", needs_a_person=True)
_DOUBT = Finding("late-flag", "It is flagged late.", ("evidence " * 40,), needs_a_person=True)


def large_class(case_count: int) -> Results:
    """300 students with two unmarked items. The last 20 have a doubt, and s150 is invalid."""
    students = [_student(number, case_count) for number in range(300)]
    students[280:] = [replace(s, findings=(_DOUBT, _REMINDER)) for s in students[280:]]
    no_source = Finding("no-source", "It holds no program.", role=Role.CAUSE)
    students[150] = replace(
        students[150], status=Status.INVALID, score=_ZERO, findings=(no_source,), cases=(), items=()
    )
    return Results("config.yaml", "testcases", "bubblewrap", {}, tuple(students))


def _student(number: int, case_count: int) -> SubmissionResult:
    cases = []
    for index in range(case_count):
        case = CaseResult(f"forbidden-goal-{index}/A", Verdict.PASS, _ONE, _ONE, False, ())
        if (index + 1) % (number % 23 + 5) == 0:
            case = replace(case, verdict=Verdict.WRONG, score=_ZERO, findings=(_MISTAKE,))
        cases.append(case)
    return SubmissionResult(
        f"s{number}",
        "three-digits",
        Status.REVIEW,
        Fraction(sum(case.verdict is Verdict.PASS for case in cases)),
        Fraction(case_count + 2),
        name="Ada Lovelace" if number % 9 else "Maria Fernanda Wolfeschlegelsteinhausen",
        findings=(_REMINDER,),
        items=(Item("report", None, _ONE), Item("style", None if number else _ONE, _ONE)),
        cases=tuple(cases),
    )
