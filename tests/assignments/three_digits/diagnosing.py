"""Diagnoses a function that stands for a program, as marking would, with no sandbox."""

import functools
import tempfile
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

from grader.assignments.three_digits.cases import add_mistakes
from grader.course.files import CourseFiles
from grader.marking.context import Context
from grader.scoring.causes import Investigation
from tests.assignments.three_digits.planted import output_of
from tests.support import ROOT

ONE_PUZZLE = "{assignment: three-digits, cases: [{name: a, start: 320, goal: 110}]}"
WEIGHTS = {"path": Fraction(1), "expansions": Fraction(1)}


@functools.cache
def packaged(limit=1000):
    """Return the packaged exercise at this expansion limit, with its practice puzzles.

    At another limit it has only one marked puzzle, since the tests bring their own.
    """
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.yaml")
        config.write_text(f"assignments: {{three-digits: {{expansion_limit: {limit}}}}}")
        cases = ROOT / "testcases" / "three-digits"
        if limit != 1000:
            cases = Path(folder, "cases.yaml")
            cases.write_text(ONE_PUZZLE)
        files = CourseFiles(config, cases)
        context = Context(files, "none", quiet=True)
        return context.ready_to_mark(context.course, ["three-digits"]).exercises["three-digits"]


def running(source):
    """Return a function that gives the output of this Python source for a case."""
    return lambda case: output_of(source, case.group, case.input_files["sample.txt"])


def diagnosed(output_for, cases=None, exercise=None, tried=None):
    """Diagnose the outputs that `output_for` gives, and add the practice cases run to `tried`."""
    exercise = exercise or packaged()

    def judge(some):
        return [(case, case.key.judge(output_for(case), WEIGHTS)) for case in some]

    def practise(some):
        if tried is not None:
            tried.extend(some)
        return judge(some)

    ready = []
    for case in cases or exercise.cases:
        ready += [case] if case.key.symptoms else add_mistakes([case])
    judged = judge(ready)
    lost_hidden = {case.group for case, own in judged if case.hidden and own.share < 1}
    investigation = Investigation(judged, (), exercise, lost_hidden)
    while chosen := investigation.next_cases():
        investigation.add(practise(chosen))
    marked, examples = investigation.conclude(judged)
    return SimpleNamespace(judgements=[judgement for _, judgement in marked], examples=examples)


def causes(*arguments, **options):
    found = diagnosed(*arguments, **options).judgements
    return [judgement.cause for judgement in found if judgement.findings]
