"""Tests that what a marker reads speaks about the student, and that quotations stay as they are."""

import ast
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from grader.model.findings import Finding, Role
from grader.record.folder import read_results
from grader.reports.page_text import page_as_text
from grader.reports.voice import finding_for_marker, for_marker
from tests.support import ROOT, SAMPLES

SECOND_PERSON = re.compile(r"\byou(rs?|rself)?\b", re.IGNORECASE)
BROKEN_GRAMMAR = re.compile(
    r"\bthe student (are|were|have|do|don't|use|need|see|pass)\b|\b(the|a) the\b|'s's"
    r"|(?-i:(^|\. )the (student|search))|(For the student: ){2}",
    re.IGNORECASE,
)
SKIPPED = "Expansion 13 of 23 differs: it should be 210, not 311. "

# All the words in these packages can end up in a finding. So can those of any file that makes one.
SWEPT_PACKAGES = ("assignments", "hints", "intake", "languages", "model", "runner", "scoring")
CODES_BY_FILE = {
    "faulty_line.py": "faulty-line",
    "traces.py": "only-failing-cases",
    "groups.py": "group-rule",
    "provided.py": "provided-file",
}
FOR_THE_MARKER = (
    " Did you mean",
    "We judged the answer as if a student had printed it",
    "Moodle does not count it as late",
    "This looks like a download from Brightspace",
    "210 is damaged, or was not written by the grader",
    "210: 210 Such outputs will fail until you answer",
)
# Pictures are drawn only on the student's page, and redaction makes its finding only for that page.
FOR_THE_STUDENT_ALONE = (
    "Your path",
    "The end of your path",
    "yours: ",
    "This is no fault of yours",
    # The form for a regrade refuses with these.
    "Choose what you would like to have regraded",
    "You have asked about that already",
)


def strings_in(source):
    """Yield each string but the docstrings, with 210 in place of each value that it formats."""
    nodes = list(ast.walk(ast.parse(source)))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            yield "".join(p.value if isinstance(p, ast.Constant) else "210" for p in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


def as_a_finding(text, path):
    """Put a string where the grader puts it: in a line of detail, or in a message."""
    if text.startswith("yours"):
        return Finding("unexplained", "", (text.ljust(10),))
    before = SKIPPED if path.name == "first_difference.py" else ""
    return Finding(CODES_BY_FILE.get(path.name, "unexplained"), before + text)


def faults_in(texts):
    return [text for text in texts if SECOND_PERSON.search(text) or BROKEN_GRAMMAR.search(text)]


def texts_of(result):
    findings = list(result.findings)
    for case in (*result.cases, *result.practice):
        findings += case.findings
    for question in result.questions:
        findings += question.evidence
        yield question.title
    for finding in findings:
        yield from (finding.message, finding.advice, *finding.detail)


def test_every_message_in_the_source_that_says_you_is_reworded_or_is_meant_for_its_reader():
    reworded = []
    for path in (ROOT / "grader").rglob("*.py"):
        source, package = path.read_text(), path.relative_to(ROOT).parts[1]
        if package not in SWEPT_PACKAGES and "Finding(" not in source:
            continue
        for text in filter(SECOND_PERSON.search, strings_in(source)):
            if not text.startswith(FOR_THE_MARKER + FOR_THE_STUDENT_ALONE):
                finding = finding_for_marker(as_a_finding(text, path))
                reworded += [finding.message, *finding.detail]

    assert faults_in(reworded) == []
    assert not SECOND_PERSON.search((ROOT / "grader/languages/builtin.yaml").read_text())
    for sentence in (
        "311. The search skipped 210. It did expand",
        "a copy of the student's program. 210 made it pass 210, and broke no case that the student",
        "Every failing case that the student can see runs",
        "The student's program did not pass 210",
        "To earn the points of 210, the student must also pass",
        "took the place of the student's, which differs",
    ):
        assert sentence in "\n".join(reworded)


@pytest.mark.slow
def test_the_sample_class_is_spoken_to_on_its_own_pages_and_about_everywhere_else(grader, run):
    for name in ("python-digits-only", "python-crashes", "java-missing-stop", "c-typo"):
        shutil.copytree(SAMPLES / "three-digits" / name, Path("submissions/three-digits", name))
    shutil.copytree(SAMPLES / "eight-puzzle/Group-5", "submissions/eight-puzzle/Group-5")

    seen = [run().stdout, page_as_text(Path("results/index.html").read_text())]
    for result in read_results(Path("results")).submissions:
        assert for_marker(for_marker(result)) == for_marker(result)
        seen += [*texts_of(for_marker(result)), grader("show", result.id).stdout]
    lines = "\n".join(seen).splitlines()

    assert faults_in(lines) == []
    assert any("The search skipped" in line for line in lines)
    assert any(line.startswith("student   ") for line in lines)
    own = grader("show", "python-digits-only", "--for-student").stdout
    assert "Your search skipped" in own
    assert "yours     " in own
    assert "For the student" not in own


@pytest.mark.parametrize(
    "finding",
    [
        Finding("crash", f"It crashed: {SKIPPED}Your search skipped 210.", ("yours     .py:1  x",)),
        Finding("stderr", "On stderr it said: Your program did not pass", ("yours     truly",)),
        Finding("faulty-line", "Look here.", ("yours     .py:3  print('you')",), role=Role.HINT),
        Finding("unexplained", "Line 1 has “Your” where “you” is expected.", ("expected  yours",)),
        Finding("override", "The marker decided: Your program did not pass", role=Role.DECISION),
        Finding("late-flag", "Check that it was downloaded with your Moodle profile."),
    ],
)
def test_what_others_wrote_and_what_is_meant_for_the_marker_are_left_alone(finding):
    assert finding_for_marker(finding) == finding


def test_only_the_label_of_a_quoted_output_changes():
    finding = Finding("unexplained", "It differs.", ("expected  mine", "yours     yours     too"))
    assert finding_for_marker(finding).detail == ("expected  mine", "student   yours     too")


def test_a_courses_own_advice_is_labelled_and_kept_word_for_word():
    finding = Finding("mud", "It differs. Count your steps.", advice="Count your steps.")
    shown = finding_for_marker(finding)

    assert shown == replace(
        finding,
        message="It differs. For the student: Count your steps.",
        advice="For the student: Count your steps.",
    )
    assert shown.fact == finding.fact
