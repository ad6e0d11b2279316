"""The plug-in interface, used by the smallest possible assignment."""

import pickle
from dataclasses import dataclass
from fractions import Fraction

import pytest

from grader.api import Assignment, Case, CaseSpec, Judgement, Verdict
from grader.assignments.registry import Registry, default_registry
from grader.course.loading import load_course
from tests.support import ROOT, write


class DoubleSpec(CaseSpec):
    number: int


@dataclass(frozen=True)
class DoubleKey:
    answer: str

    def judge(self, stdout, weights):
        is_right = stdout.decode().strip() == self.answer
        return Judgement(Verdict.PASS if is_right else Verdict.WRONG, Fraction(is_right))

    def expected_output(self):
        return self.answer


class Double(Assignment):
    @classmethod
    def case_schema(cls):
        return DoubleSpec

    def make_cases(self, spec):
        yield Case(name=spec.name, stdin=b"%d" % spec.number, key=DoubleKey(str(2 * spec.number)))


@pytest.fixture
def course(tmp_path):
    cases = "{assignment: double-it, cases: [{name: small, number: 21}]}"
    write(tmp_path, {"config.yaml": "", "testcases/cases.yaml": cases})
    registry = Registry({"double-it": Double}, default_registry().custom)
    return load_course(tmp_path / "config.yaml", registry=registry)


def test_two_methods_make_a_whole_assignment(course):
    exercise = course.exercises["double-it"]
    (case,) = exercise.cases
    assert (exercise.packaging.main_name, case.id, case.stdin) == ("DoubleIt", "small", b"21")
    assert case.key.judge(b"42\n", exercise.weights).verdict is Verdict.PASS
    assert case.key.judge(b"41\n", exercise.weights).verdict is Verdict.WRONG


def test_the_optional_steps_are_off_until_their_methods_are_written(course):
    plain = course.assignments["double-it"]
    assert not any([plain.adds_keys, plain.adds_mistakes, plain.can_solve])
    assert not any([plain.authoring.can_draw, plain.authoring.has_losing_mistakes])


def test_only_those_two_methods_are_required():
    assert Assignment.__abstractmethods__ == {"case_schema", "make_cases"}


@pytest.mark.parametrize("config", ["config.yaml", "examples/maze/config.yaml"])
def test_a_pickled_exercise_holds_nothing_of_its_plug_in_class(config):
    course = load_course(ROOT / config)
    for name, exercise in course.exercises.items():
        assert type(course.assignments[name]).__module__.encode() not in pickle.dumps(exercise)
