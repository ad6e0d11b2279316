"""The commands `audit`, `generate` and `init`, on the packaged assignments."""

import itertools
import random
from fractions import Fraction
from pathlib import Path

import pytest

from grader.assignments.three_digits.authoring import ThreeDigitsAuthoring
from grader.authoring.audit import catches
from grader.authoring.drafts import Drafter
from grader.course.loading import load_course
from reference.three_digits import EXPANSION_LIMIT
from tests.support import ROOT, context_of, course_with

pytestmark = pytest.mark.slow

WEAK = """
    assignment: three-digits
    cases:
      - {name: example, start: 320, goal: 110, forbidden: [900, 901]}
      - {name: again, start: 320, goal: 110, forbidden: [901, 900], algorithms: B, hidden: true}
      - {name: idle, start: 320, goal: 110, algorithms: H}
      - {name: silent, start: 320, goal: 110, forbidden: [320], algorithms: D}
"""


def section(output, heading):
    """Return the indented lines that follow a heading of the audit."""
    lines = []
    for line in output.partition(heading)[2].splitlines()[1:]:
        if not line.startswith("    "):
            break
        lines.append(line.strip())
    return lines


def test_the_shipped_cases_catch_every_known_mistake(grader):
    run = grader("audit")
    assert run.exit_code == 0
    assert "silent" not in run.output
    assert "repeat" not in run.output


def test_weak_cases_are_reported(grader):
    course_with({}, cases=WEAK)
    run = grader("audit")
    assert run.exit_code == 1
    assert {"ids-limit-per-pass", "limit-too-high"} < set(section(run.output, "No case catches"))
    assert "greedy-for-a-star" not in section(run.output, "No case catches")
    assert section(run.output, "silent,") == ["silent/D"]
    assert section(run.output, "repeat public") == ["again/B = example/B"]
    assert section(run.output, "add nothing") == ["idle has the same answer as example"]


def test_a_case_worth_nothing_catches_nothing(grader):
    course_with(
        {}, cases="assignment: three-digits\ncases: [{name: a, start: 320, goal: 110, points: 0}]"
    )
    assert "three-digits: 0 of" in grader("audit").output


@pytest.mark.parametrize("assignment", ["three-digits", "eight-puzzle"])
def test_generated_cases_are_seeded_and_catch_everything(grader, assignment):
    def generate(seed, *options):
        return grader("generate", "--assignment", assignment, "--seed", seed, *options).stdout

    generate(1, "--out", "new.yaml")
    assert Path("new.yaml").read_text() == generate(1) != generate(2)
    run = grader("audit", "--cases", "new.yaml")
    assert run.exit_code == 0
    assert "silent" not in run.output
    assert grader("generate", "--assignment", assignment, "--out", "new.yaml").exit_code == 2


class WithoutTheQuickTest(ThreeDigitsAuthoring):
    has_losing_mistakes = False


@pytest.mark.parametrize(("path", "expansions"), [(1, 1), (0, 1), (1, 0)])
def test_the_quick_test_of_a_mistake_agrees_with_judging_its_output(path, expansions):
    drafter = Drafter(context_of(ROOT / "config.yaml"), "three-digits")
    weights = {"path": Fraction(path), "expansions": Fraction(expansions)}
    by_judging = WithoutTheQuickTest(EXPANSION_LIMIT)
    assert drafter.authoring.has_losing_mistakes
    for batch in itertools.islice(drafter.batches(random.Random(path - expansions)), 20):
        (draft,) = drafter.with_mistakes(batch)
        quick = catches(draft.case, drafter.authoring, weights)
        assert quick == catches(draft.case, by_judging, weights)


def test_a_new_course_gets_hidden_cases_of_its_own(grader):
    assert grader("init", "ai", "--seed", 3).exit_code == 0
    for exercise in load_course(Path("ai/config.yaml")).exercises.values():
        assert {case.name[0] for case in exercise.cases if case.hidden} == {"h"}
    run = grader("audit", "--config", "ai/config.yaml")
    assert (run.exit_code, "repeat" in run.output) == (0, False)
    assert "add nothing" not in run.output
    Path("ai/config.yaml").write_text("# mine")
    assert grader("init", "ai").exit_code == 2
    assert Path("ai/config.yaml").read_text() == "# mine"


def test_public_cases_give_nothing_of_the_hidden_ones_away(grader):
    words = ("generate", "--assignment", "three-digits", "--seed", 987654, "--count", 8)
    hidden, public = grader(*words).stdout, grader(*words, "--public").stdout
    assert "987654" not in public
    course_with({}, cases=hidden)
    Path("testcases/public.yaml").write_text(public)
    assert "repeat" not in grader("audit").output
