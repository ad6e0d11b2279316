"""A tiny assignment, and a driver that gives the sequence made-up runs in place of a sandbox."""

from dataclasses import dataclass, replace
from fractions import Fraction

from grader.api import Assignment, Case, CaseSpec, Finding, Judgement, Verdict
from grader.assignments.registry import Registry, default_registry
from grader.course.loading import load_course
from grader.intake.cohort import read_one
from grader.marking.sequence import mark_program
from grader.model.runs import Run
from grader.scoring.requests import RunCases
from tests.support import write


@dataclass(frozen=True)
class WordKey:
    word: str

    def judge(self, stdout, weights):
        printed = stdout.decode()
        if printed == self.word:
            return Judgement(Verdict.PASS, Fraction(1))
        if printed.lower() == self.word:
            return Judgement(Verdict.FORMAT, Fraction(1), (Finding("case", ""),), misformatted=True)
        if printed.endswith("?"):
            # The word before the question mark is the code of the doubt.
            doubt, right = (
                Finding(printed[:-1], "It is unclear."),
                Judgement(Verdict.PASS, Fraction(1)),
            )
            return Judgement(Verdict.REVIEW, Fraction(0), (doubt,), if_cleared=right)
        findings = (Finding("differs", ""), Finding("also", ""))
        return Judgement(Verdict.WRONG, Fraction(0), findings, complete=bool(printed))


class EchoSpec(CaseSpec):
    group: str = ""


class Echo(Assignment):
    @classmethod
    def case_schema(cls):
        return EchoSpec

    def make_cases(self, spec):
        return [
            Case(
                name=spec.name,
                group=spec.group,
                key=WordKey(spec.name),
                points=Fraction(spec.points),
                hidden=spec.hidden,
            )
        ]


CASES = "assignment: echo\ncases: [{name: one, points: 10}, {name: two, points: 90}]"


def printed(text, status=0, limit=None):
    return Run(text.encode(), b"", status, 0.0, limit)


def runnable_in(folder, config="", cases=CASES, decisions=("{}",)):
    """Return Ada's program. Each of `decisions` is her entry in another marker's file."""
    files = {f"{number}.yaml": f"echo: {{ada: {own}}}" for number, own in enumerate(decisions)}
    write(folder, {"config.yaml": config, "cases.yaml": cases, "ada/Echo.py": "pass", **files})
    course = load_course(
        folder / "config.yaml",
        folder / "cases.yaml",
        [folder / name for name in files],
        Registry({"echo": Echo}, default_registry().custom),
    )
    return course.runnable(read_one(folder / "ada", course.reader, None, course.in_use))


def drive(runnable, outcome_of, answer=lambda request: None):
    """Return the program's result, and the requests that the sequence made on the way."""

    def outcome_in(request, case):
        # A second try gets the outcome of the case that it repeats.
        return outcome_of(replace(case, name=case.name.partition(" (try")[0]))

    return drive_by_request(runnable, outcome_in, answer)


def drive_by_request(runnable, outcome_in, answer=lambda request: None):
    """Do as `drive` does, but give `outcome_in` the request as well as the case."""
    steps, requests, reply = mark_program(runnable), [], None
    while True:
        try:
            request = steps.send(reply)
        except StopIteration as stop:
            return stop.value, requests
        requests.append(request)
        if isinstance(request, RunCases):
            for case in request.cases:
                if not request.runs.needs_a_recipe:
                    request.runs.add(case, outcome_in(request, case))
            reply = None
        else:
            reply = answer(request)
