"""What several test files need."""

import io
import json
import textwrap
import zipfile
from pathlib import Path

from grader.course.files import CourseFiles
from grader.course.location import find_cases
from grader.marking.context import Context

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "submissions"
MAZE = ROOT / "examples" / "maze"
PROGRAMS = ROOT / "tests" / "programs"
RIGHT_PYTHON = (SAMPLES / "three-digits/python-right/ThreeDigits.py").read_text()

TWO_RUNS = """\
assignment: three-digits
cases:
  - {name: example, start: 320, goal: 110, algorithms: [D]}
  - {name: secret, start: 018, goal: 007, algorithms: [A], hidden: true}
"""


class Silence:
    def expect(self, runs, stored=0):
        pass

    def advance(self):
        pass

    def step(self, message):
        pass

    def detail(self, message):
        pass


def write(folder, files):
    for name, contents in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            textwrap.dedent(contents).encode() if isinstance(contents, str) else contents
        )
    return Path(folder)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def sleeping_on_the_example(seconds):
    """A line to put before a program. It spares the practice cases, of which there are dozens."""
    return f"import sys, time; time.sleep({seconds} * (open(sys.argv[2]).read() == '320\\n110'))\n"


def course_with(submissions, config="", cases=TWO_RUNS):
    """Lays out a course in the working directory."""
    write(".", {"config.yaml": config, "testcases/cases.yaml": cases})
    write("submissions", submissions)


def context_of(config, sandbox="bubblewrap"):
    return Context(CourseFiles(Path(config), find_cases(Path(config))), sandbox, quiet=True)


def results(folder="results"):
    document = json.loads(Path(folder, "results.json").read_text())
    return {submission["id"]: submission for submission in document["submissions"]}


def verdicts(result):
    return [case["verdict"] for case in result["cases"]]


def codes(holder):
    return [finding["code"] for finding in holder["findings"]]
