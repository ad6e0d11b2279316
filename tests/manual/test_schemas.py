"""The JSON Schemas accept what the grader accepts, and catch the usual mistakes."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from grader.course.loading import load_course
from grader.util.errors import SetupError
from tests.support import ROOT, write

SCHEMAS = ROOT / "grader/course/schemas"
CONFIG, CASES = (
    Draft7Validator(json.loads((SCHEMAS / name).read_text("utf-8")))
    for name in ("config.json", "cases.json")
)
COURSES = [ROOT]
for place in ("examples", "tests/stored"):
    COURSES += sorted(path.parent for path in (ROOT / place).rglob("config.yaml"))


class EditorsLoader(yaml.SafeLoader):
    """Reads YAML as an editor does, which has no type for dates."""


EditorsLoader.add_constructor("tag:yaml.org,2002:timestamp", EditorsLoader.construct_yaml_str)


def errors(schema, text):
    return [error.message for error in schema.iter_errors(yaml.load(text, EditorsLoader))]


def grader_accepts(folder, config, cases="assignment: lab\ncases: []"):
    files = {"config.yaml": config, "testcases/cases.yaml": cases, "ref.py": ""}
    write(folder, {**files, "testcases/inputs/maze.txt": "S.G"})
    try:
        load_course(folder / "config.yaml", inputs_only=True)
    except SetupError:
        return False
    return True


def test_both_are_valid_schemas():
    for schema in (CONFIG, CASES):
        Draft7Validator.check_schema(schema.schema)


@pytest.mark.parametrize("course", COURSES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_courses_in_the_repository_pass(course):
    assert errors(CONFIG, (course / "config.yaml").read_text("utf-8")) == []
    for path in (course / "testcases").rglob("*.yaml"):
        assert errors(CASES, path.read_text("utf-8")) == [], path


def test_the_built_in_languages_pass_as_a_config():
    assert errors(CONFIG, (ROOT / "grader/languages/builtin.yaml").read_text("utf-8")) == []


def lab(keys):
    return f"assignments: {{lab: {{reference: ref.py, {keys}}}}}"


RIGHT_CONFIGS = [
    "",
    "limits:\nassignments:\nlanguages:\nstrict_format:",
    "limits: {cpu_seconds: '2.5', memory_mb: 1_024}",
    "strict_format: 'yes'",
    "strict_format: 1",
    "deductions: {format: 10%, crlf: 0.5}",
    "languages: [c, cpp]",
    "languages: python, java",
    "languages: {go: , others: {enabled: no}, python: {packages: python3-numpy}}",
    "languages: {ruby: {extensions: .rb, run: 'ruby {main}', environment: {DEPTH: 3}}}",
    "term: {weights: {three-digits: 40%}, excused: {eight-puzzle: 50001}}",
    "assignments: {three-digits: , eight-puzzle: {vocabulary: {success: 'yay, hooray'}}}",
    "assignments: {three-digits: {weights: {path: 0}, expansion_limit: 50}}",
    lab("tolerance: 1e-6, ignore: 'case, spacing', compare: "),
    lab("ignore: [case], forbid: sorted, ignore_lines: '^Time'"),
    lab("deadline: 2027-03-12, time_zone: UTC, late: {percent_a_day: 10 %, of: maximum}"),
    lab("items: {style: 2, report: {points: 6, levels: {Thin: 3}, comments: {short: -1}}}"),
    lab("groups: {small: 40, large: {needs: small}}") + "\nterm: {weights: {lab: 1}}",
]
WRONG_CONFIGS = [
    "limit: {cpu_seconds: 5}",
    "limits: {cpu: 5}",
    "limits: 5",
    "limits: {cpu_seconds: fast}",
    "limits: {cpu_seconds: 0}",
    "limits: {memory_mb: 1GB}",
    "limits: {memory_mb: 100.5}",
    "build_limits: {processes: 10}",
    "strict_format: maybe",
    "deductions: {format: 101}",
    "deductions: {nested-folders: 1}",
    "languages: {python: {package: [python3-numpy]}}",
    "languages: {python: true}",
    "assignments: [three-digits]",
    "assignments: {three-digits: {weights: {cost: 1}}}",
    "assignments: {three-digits: {reference: ref.py}}",
    lab("refrence: ref.py"),
    lab("compare: words"),
    lab("ignore: [spaces]"),
    lab("ignore: case, spaces"),
    lab("ignore: spaces"),
    lab("main: [A, B]"),
    lab("items: {report: {bonus: true}}"),
    lab("items: {report: many}"),
    lab("languages: {c: {time_factor: slow}}"),
]


@pytest.mark.parametrize("text", RIGHT_CONFIGS + WRONG_CONFIGS)
def test_the_schema_and_the_grader_agree_about_a_config(tmp_path, text):
    is_right = text in RIGHT_CONFIGS
    assert grader_accepts(tmp_path, text, "assignment: three-digits\ncases: []") == is_right
    assert (errors(CONFIG, text) == []) == is_right


def case(assignment, keys):
    return f"assignment: {assignment}\ncases: [{{name: 1, {keys}}}]"


GOAL = "goal: 1 2 3 4 5 6 7 8 0"
RIGHT_CASES = [
    case("three-digits", "start: 018, goal: 320, forbidden: 008, algorithms: 'b, D'"),
    case("three-digits", "start: '018', goal: 320, forbidden: [110], algorithms: [a], points: "),
    case("eight-puzzle", f"start: [[1, 2, 3], [4, 5, 6], [7, B, 8]], {GOAL}, heuristics: [H1]"),
    case("eight-puzzle", f"start: [1, 2, 3, 4, 5, 6, 7, 0, 8], {GOAL}, heuristics: all"),
    case("lab", "stdin: 3, expected: true, hidden: yes, time_limit: 0.5"),
    case("lab", "arguments: -n 3, files: {a.txt: 12}"),
    case("lab", "arguments: [-n, 3], files: inputs"),
    case("lab", "call: 'f()', raises: ValueError"),
]
WRONG_CASES = [
    "assignment: lab",
    "assignment: lab\ncase: []",
    "assignment: lab\ncases: {name: one}",
    "assignment: lab\ncases: [{stdin: 3}]",
    case("three-digits", "start: 320"),
    case("three-digits", "start: 320, goal: 110, algorithms: [X]"),
    case("three-digits", "start: 320, goal: 110, algorithms: []"),
    case("three-digits", "stdin: 3"),
    case("eight-puzzle", f"start: 1 2 3 4 5 6 7 0 8, {GOAL}, algorithms: [A]"),
    case("lab", "input: 3"),
    case("lab", "points: lots"),
    case("lab", "hidden: "),
    case("lab", "call: 'f()', expected: [1, 2]"),
    case("lab", "exit_status: 256"),
]


@pytest.mark.parametrize("text", RIGHT_CASES + WRONG_CASES)
def test_the_schema_and_the_grader_agree_about_a_file_of_cases(tmp_path, text):
    is_right = text in RIGHT_CASES
    assert grader_accepts(tmp_path, lab(""), text) == is_right
    assert (errors(CASES, text) == []) == is_right


def test_a_file_that_names_no_assignment_is_still_checked():
    assert errors(CASES, "cases: [{name: a, stdin: 3}, {name: b, start: 320, goal: 110}]") == []
    assert errors(CASES, "cases: [{name: a, stdn: 3}]")


@pytest.mark.parametrize("own", [False, True], ids=["packaged", "own"])
def test_each_file_that_init_writes_names_a_schema_that_it_passes(grader, bubblewrap, own):
    write(".", {"ref.py": "print(input())"})
    words = ["lab", "--reference", "ref.py"] if own else ["three-digits"]
    assert grader("init", "ai", "--sandbox", "bubblewrap", "--assignment", *words).exit_code == 0
    files = list(Path("ai").rglob("*.yaml"))
    assert len(files) == (2 if own else 3)
    for path in files:
        text = path.read_text("utf-8")
        named = re.match(r"# yaml-language-server: \$schema=(\S+)\n", text)[1]
        schema = Draft7Validator(json.loads((path.parent / named).read_text("utf-8")))
        assert errors(schema, text) == []
        assert errors(schema, text + "misspelt: 1\n")
