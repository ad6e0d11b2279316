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
STATS = MAZE.with_name("stats")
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


def lay_out_a_course_with_a_driver(folder="."):
    """Write an assignment that provides a driver and marks a file and the exit status."""
    config = """
        assignments:
          twice: {main: main, reference: work.py, provided: given, output: n.txt, exit_status: true}
    """
    driver = "import work\nn = work.twice(int(input()))\nprint(n, file=open('n.txt', 'w'))\nexit(n)"
    files = {"config.yaml": config, "given/main.py": driver, "work.py": "twice = lambda n: 2 * n"}
    return write(folder, {**files, "testcases/twice/2.in": "2", "testcases/twice/3.in": "3"})
