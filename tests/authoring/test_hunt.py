import itertools
import random
from pathlib import Path

import pytest

from grader.assignments.three_digits.mistakes import mistakes_at
from grader.authoring.audit import catches
from grader.authoring.drafts import Drafter
from grader.course.loading import load_course
from reference.three_digits import EXPANSION_LIMIT
from tests.assignments.three_digits.planted import planted
from tests.support import RIGHT_PYTHON, ROOT, SAMPLES, context_of, write

pytestmark = pytest.mark.slow

MISTAKES = mistakes_at(EXPANSION_LIMIT)


@pytest.fixture
def hunt(grader, bubblewrap):
    return lambda path, *options: grader(
        "hunt", path, "--sandbox", "bubblewrap", "--seed", 1, *options
    )


@pytest.mark.parametrize(
    ("code", "most_expansions"),
    [("tie-order", 10), ("duplicates-by-digits", 10), ("last-forbidden-ignored", 10)],
)
def test_a_failure_is_shrunk_and_printed_as_a_case(grader, hunt, code, most_expansions):
    run = hunt(write("work", {"ThreeDigits.py": planted(code)}), "--seconds", 200)
    assert run.exit_code == 1
    assert f"({code})" in run.output
    assert "sample.txt:" in run.output

    config = "assignments: {three-digits: {line_hints: false}}"
    write(
        ".", {"config.yaml": config, "testcases/kept.yaml": run.output.partition("as a case:")[2]}
    )
    (case,) = load_course(Path("config.yaml")).exercises["three-digits"].cases
    assert len(case.key.answers[0].expanded) <= most_expansions
    assert len(case.key.trace.forbidden) <= 3
    assert grader("check", "work", "--sandbox", "bubblewrap").exit_code == 1


def test_the_8_puzzle_can_be_hunted_too(hunt):
    run = hunt(SAMPLES / "eight-puzzle/Group-5", "--seconds", 200)
    assert "(cost-states-confused)" in run.output


def test_a_right_program_survives(hunt):
    run = hunt(write("work", {"ThreeDigits.py": RIGHT_PYTHON}), "--seconds", 2)
    assert (run.exit_code, "No wrong answer" in run.output) == (0, True)


def test_a_program_that_does_not_build_says_why(hunt):
    assert "SyntaxError" in hunt(write("work", {"ThreeDigits.py": "def"})).output


@pytest.mark.parametrize("seed", range(3))
def test_every_known_mistake_shows_within_the_runs_of_one_hunt(seed):
    context = context_of(ROOT / "config.yaml")
    drafter = Drafter(context, "three-digits")
    weights = context.course.exercises["three-digits"].weights
    left = set(range(len(MISTAKES)))
    for (draft,) in itertools.islice(drafter.batches(random.Random(seed)), 250):
        if not drafter.authoring.is_ambiguous(draft.case):
            caught = catches(draft.case, drafter.authoring, weights, among=left)
            left -= {number for number, _ in caught}
        if not left:
            break
    assert [MISTAKES[number][0] for number in left] == []
