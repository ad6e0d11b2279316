"""Tests that `grader similarity` finds copied code and shared wrong answers, and nothing else."""

import ast
import csv
import re
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.similarity.compare import write_similarity
from grader.similarity.pairs import find_pairs
from grader.similarity.works import Work
from tests.support import PROGRAMS, RIGHT_PYTHON, ROOT, SAMPLES, course_with, write

OCTAVE = (PROGRAMS / "ThreeDigits.m").read_text()
JAVA = (SAMPLES / "three-digits/java-right/ThreeDigits.java").read_text()
# Some of the grader's own files stand in for the work of students who did not copy.
UNRELATED = [
    (ROOT / "grader" / name).read_text()
    for name in (
        "lms/sheet.py",
        "course/yaml_file.py",
        "intake/headers.py",
        "runner/job_queue.py",
        "lms/ids.py",
    )
]


def disguised(source):
    """Return a copy with new names, comments and layout, and with its functions in reverse."""
    tree = ast.parse(source)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    tree.body = [
        functions.pop() if isinstance(node, ast.FunctionDef) else node for node in tree.body
    ]
    text = re.sub(r"\b(state|fringe|path|goal|place|neighbours)\b", r"my_\1_2", ast.unparse(tree))
    return re.sub(r"(?m)^( *)(def .*)", r'\1# My own work\n\1\2\n\1    """<b>Mine</b>."""', text)


@pytest.fixture
def similar(grader):
    """Return a function that compares these programs, and gives the CSV's rows by pair of ids."""

    def similar(programs, *options):
        course_with(
            {
                name if "." in name else f"{name}/ThreeDigits.py": code.encode()
                for name, code in programs.items()
            }
        )
        assert grader("similarity", "submissions", "--out", "out", *options).exit_code == 0
        with open("out/similarity.csv", newline="") as file:
            return {(row["first"], row["second"]): row for row in csv.DictReader(file)}

    return similar


def others(before=""):
    """Return a class of unrelated programs, each of which starts with the code `before`."""
    return {f"other{number}": before + code for number, code in enumerate(UNRELATED)}


def test_a_disguise_does_not_hide_a_copy(similar):
    pairs = similar({"=ada": RIGHT_PYTHON, "bob": disguised(RIGHT_PYTHON), **others()})
    assert list(pairs) == [("'=ada", "bob")]
    assert float(pairs["'=ada", "bob"]["shared_code"]) > 0.7
    page = Path("out/similarity.html").read_text()
    assert "<mark>        my_path_2, my_place_2 = my_fringe_2.pop(0)</mark>" in page
    assert "<b>Mine" not in page


def test_built_in_names_and_bare_strings_do_not_hide_a_copy(similar):
    copy = re.sub(r"\bfringe\b", "list", re.sub(r"\bstate\b", "id", RIGHT_PYTHON))
    copy = re.sub(r"(?m)^( +)(seen.*)", r'\1"a note"\n\1\2', copy)
    assert similar({"ada": RIGHT_PYTHON, "bob": copy})["ada", "bob"]["shared_code"] == "1.0"


def test_other_languages(similar):
    programs = {
        "a/ThreeDigits.m": OCTAVE,
        "b/ThreeDigits.m": OCTAVE.replace("\n", "  % it's all mine\n"),
        "c/ThreeDigits.java": JAVA,
        "d/ThreeDigits.java": JAVA.replace("fringe", "frontier").replace(";\n", "; // mine\n"),
    }
    assert {ids: row["shared_code"] for ids, row in similar(programs).items()} == {
        ("a", "b"): "1.0",
        ("c", "d"): "1.0",
    }


def test_a_courses_own_language_may_have_any_name(grader):
    own = "{our-lab: {extensions: .pyw, run: python3}, unheard-of: {extensions: .zzz, run: z}}"
    programs = {f"{id}{n}/ThreeDigits.{id}": RIGHT_PYTHON for id in ("pyw", "zzz") for n in (1, 2)}
    course_with(programs, f"assignments: {{three-digits: {{languages: {own}}}}}")
    assert grader("similarity", "submissions", "--out", "out").exit_code == 0
    with open("out/similarity.csv", newline="") as file:
        pairs = {(row["first"], row["second"]) for row in csv.DictReader(file)}
    assert pairs == {("pyw1", "pyw2"), ("zzz1", "zzz2")}


def test_what_most_of_the_class_has_does_not_count(similar):
    assert similar(others(RIGHT_PYTHON)) == {}


def test_starter_code_does_not_count(similar):
    two = dict(list(others(RIGHT_PYTHON).items())[1:3])
    assert len(similar(two)) == 1
    assert similar(two, "--starter", write("given", {"start.py": RIGHT_PYTHON})) == {}


def test_the_reference_and_past_years_are_compared(similar):
    leaked = "".join(
        (ROOT / "reference" / name).read_text() for name in ("three_digits.py", "search.py")
    )
    for year in ("2025", "2026"):
        write(f"past/{year}", {"old/ThreeDigits.py": RIGHT_PYTHON})
    write("past", {"notes.txt": ""})
    pairs = similar({"ada": disguised(RIGHT_PYTHON), "bob": leaked, **others()}, "--past", "past")
    assert set(pairs) == {("ada", "past/2025/old"), ("ada", "past/2026/old"), ("bob", "reference/")}


def test_the_same_rare_wrong_answers_are_evidence_across_languages(grader, bubblewrap, similar):
    programs = {
        # Both expand 999 before the start, which is no known mistake.
        "ada": "import sys; s = open(sys.argv[2]).read(3); print(f'{s},110\\n999,{s}')",
        "bob/ThreeDigits.c": "#include <stdio.h>\n"
        'int main(int n, char **v) { fscanf(fopen(v[2], "r"), "%d", &n); '
        'printf("%03d,110\\n999,%03d\\n", n, n); }',
        **{f"stub{n}": f"print('No solution found.', 320, sep='\\n'){';0' * n}" for n in range(2)},
        **{f"common{n}": f"x{' + x' * n} if 0 else print('320\\n320,320')" for n in range(4)},
    }
    assert similar(programs) == {}
    grader("run", "submissions", "--sandbox", "bubblewrap")
    marks = Path("results/results.json").read_bytes()
    shutil.rmtree("out")
    assert {ids: row["shared_wrong_answers"] for ids, row in similar(programs).items()} == {
        ("ada", "bob"): "2"
    }
    assert Path("results/results.json").read_bytes() == marks
    assert similar({**programs, "ada": "print('mended')"}) == {}


def pairs_with_causes(programs, causes):
    """Compare two students who print the same wrong answer on three cases, for these causes."""
    works, results = [], []
    for id, program, cause in zip(("ada", "bob"), programs, causes, strict=True):
        works.append(Work(id, "python", {"a.py": program}))
        cases = tuple(
            CaseResult(case, Verdict.WRONG, Fraction(0), Fraction(1), False, (cause,), "same")
            for case in "abc"
        )
        results.append(SubmissionResult(id, "x", Status.MARKED, None, Fraction(3), cases=cases))
    return find_pairs("x", works, [], results, print)


UNKNOWN = Finding("unexplained", "", role=Role.CAUSE)


@pytest.mark.parametrize(
    "cause",
    [
        Finding("tie-order", "", advice="Break ties.", role=Role.CAUSE),
        Finding("tie-order", "", advice="Break ties.", tentative=True, role=Role.CAUSE),
        Finding("missing-path", "", role=Role.CAUSE),
    ],
)
def test_an_explained_answer_neither_lists_a_pair_nor_ranks_it(cause):
    for causes in ([cause, cause], [UNKNOWN, cause]):
        assert pairs_with_causes(UNRELATED[:2], causes) == []
    overlapping = [RIGHT_PYTHON + RIGHT_PYTHON.replace("(", "[" * n) for n in (1, 2)]
    (pair,) = pairs_with_causes(overlapping, [cause, cause])
    works = [Work(id, "python", {"a.py": code}) for id, code in zip("ab", overlapping, strict=True)]
    (without_answers,) = find_pairs("x", works, [], [], print)
    assert pair.score == without_answers.score
    assert pairs_with_causes(overlapping, [UNKNOWN, UNKNOWN])[0].score > pair.score


def test_the_page_has_names_and_each_files_own_line_numbers(tmp_path):
    copied = RIGHT_PYTHON.strip()
    sources = {"empty.py": "\n", "own.py": "x = 1\r\n\r\n", "<b>.py": "\n\n\n# Mine\n" + copied}
    works = [
        Work("ada", "python", {"a.py": copied}, name="Ada <b>L"),
        Work("bob", "python", sources),
    ]
    (pair,) = find_pairs("x", works, [], [], print)
    own, copy = pair.listings()[1]
    assert (own.file_name, own.shared_ranges) == ("own.py", "")
    for line in copy.lines:
        assert sources["<b>.py"].split("\n")[line.number - 1] == line.text
    last = copy.lines[-1]
    assert copy.shared_ranges.endswith(f"-{last.number}")

    write_similarity([pair], tmp_path)
    page = (tmp_path / "similarity.html").read_text()
    assert "<b>Ada &lt;b&gt;L (ada)</b> and <b>bob</b>" in page
    assert "<h4>&lt;b&gt;.py" in page
    assert f"<i>{last.number}</i><mark>" in page
