"""`grader init` on a course that exists, and on a reference that is a module of functions."""

import re
import stat
from pathlib import Path

import pytest

from grader.authoring.editor_schemas import schema_files
from grader.course.loading import load_course
from tests.support import write

SUM = "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n"
CONFIG = (
    "# Our course\r\nassignments:\r\n    first:\r\n        reference: 'reference/solution.py'\r\n"
    "\r\n# Be generous\r\nlimits: {cpu_seconds: 20}\r\n"
)
COURSE = {"reference/solution.py": "print(input())", "testcases/first/1.in": "1\n"}


@pytest.fixture
def add(grader, bubblewrap):
    """Make a course in ai/, and return a function that adds an assignment to it."""
    write("ai", COURSE)
    Path("ai/config.yaml").write_bytes(CONFIG.encode())

    def add(source=SUM, name="sum"):
        write(".", {"solution.py": source})
        words = ("--assignment", name, "--reference", "solution.py", "--sandbox", "bubblewrap")
        return grader("init", "ai", *words)

    return add


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path("ai").rglob("*")}


def test_an_assignment_joins_a_course_whose_files_stay_as_they_were(add, grader):
    Path("ai/config.yaml").rename("ai/kept.yaml")
    Path("ai/config.yaml").symlink_to("kept.yaml")
    Path("ai/kept.yaml").chmod(0o640)
    assert "Added sum to the course" in add().output
    before, after = CONFIG.encode().split(b"\r\n# Be")
    text = Path("ai/kept.yaml").read_bytes()
    assert text.startswith(before + b"    sum:\r\n        main: Sum")
    assert text.endswith(b"\r\n\r\n# Be" + after)
    assert stat.S_IMODE(Path("ai/kept.yaml").stat().st_mode) == 0o640
    assert Path("ai/reference/solution.py").read_text() == COURSE["reference/solution.py"]

    write("ai/submissions", {"sum/ada/Sum.py": SUM, "first/ada/First.py": "print(1)"})
    assert grader("run", "ai/submissions", "--sandbox", "bubblewrap").exit_code == 0
    assert Path("results/marks.csv").read_text().count("ada") == 2


@pytest.mark.parametrize(
    ("files", "arguments", "complaint"),
    [
        ({}, {"source": "def"}, "SyntaxError"),
        ({}, {"name": "First"}, "has first already"),
        ({"testcases/sum/1.in": "mine"}, {}, "testcases/sum is there already"),
        ({"config.yaml": "limits:\n  cpu: 2\n"}, {}, "config.yaml:2"),
        ({"config.yaml": "assignments: &all {}\nlimits: *all\n"}, {}, "can't be added"),
        ({"submissions": "This is a file, and is met after the rest is copied."}, {}, "written"),
    ],
)
def test_a_failure_leaves_the_course_as_it_was(add, files, arguments, complaint):
    write("ai", files)
    before = everything()
    added = add(**arguments)
    assert (added.exit_code, everything()) == (2, before)
    assert complaint in added.output


def test_a_course_that_used_the_packaged_cases_keeps_them(grader, bubblewrap):
    write(".", {"ai/config.yml": "", "ref.py": SUM})
    before = load_course(Path("ai/config.yml"), inputs_only=True).in_use
    grader("init", "ai", "--assignment", "sum", "--reference", "ref.py", "--sandbox", "bubblewrap")
    assert {*load_course(Path("ai/config.yml"), inputs_only=True).in_use} == {*before, "sum"}


def test_a_packaged_assignment_joins_a_course_once(add, grader):
    assert grader("init", "ai", "--assignment", "three-digits").exit_code == 0
    assert {*load_course(Path("ai/config.yaml")).in_use} == {"first", "three-digits"}
    before = everything()
    assert grader("init", "ai", "--assignment", "three-digits").exit_code == 2
    assert everything() == before
    assert Path("ai/config.yaml").read_bytes() == CONFIG.encode()


def test_a_module_of_functions_gets_examples_of_calls(add):
    added = add('"""Shapes."""\ndef area(w, h):\n    return _times(w, h)\ndef _times(a, b): ...\n')
    assert (added.exit_code, "module of functions: area(w, h)." in added.output) == (0, True)
    assert "- {name: area, call: 'area(w, h)'}" in Path("ai/testcases/sum/public.yaml").read_text()


def test_a_program_that_wants_other_input_is_not_taken_for_a_module(add):
    added = add("def read(path):\n    return open(path).read()\nprint(read('maze.txt'))\n")
    assert "answers none of our made-up inputs" in added.output


def test_a_new_config_is_short_and_has_only_the_assignment_that_was_asked_for(grader):
    assert grader("init", "ai", "--assignment", "three-digits").exit_code == 0
    config = Path("ai/config.yaml")
    text = config.read_text()
    assert (len(text.splitlines()) <= 12, "eight-puzzle" in text) == (True, False)
    assert stat.S_IMODE(Path("ai/testcases/three-digits/hidden.yaml").stat().st_mode) == 0o600

    config.write_text(re.sub(r"(?m)^( +)# ", r"\1", text))
    exercise = load_course(config, inputs_only=True).exercises["three-digits"]
    assert (exercise.limits.cpu_seconds, list(exercise.items)) == (5, ["report"])


def test_the_schemas_can_be_brought_up_to_date_without_touching_anything_else(grader):
    assert grader("init", "ai", "--schemas").exit_code == 2
    assert not Path("ai").exists()
    write("ai", {"config.yaml": "# mine", ".schemas/config.json": "old"})
    assert grader("init", "ai", "--schemas", "--assignment", "three-digits").exit_code == 2
    assert grader("init", "ai", "--schemas").exit_code == 0
    files = {path.name: contents for path, contents in everything().items() if contents}
    assert files.pop("config.yaml") == b"# mine"
    assert files == {path.name: contents for path, contents in schema_files().items()}
