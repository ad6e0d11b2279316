"""A course's own assignment, through each command."""

import csv
import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from grader.sandbox.supervised import SupervisedSession
from tests.support import MAZE, codes, context_of, results, verdicts, write

SUM = "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n"
CONFIG = "assignments:\n  sum:\n    reference: ref.py\n"
CASES = {"testcases/sum/small.in": "1 2\n", "testcases/sum/secret/large.in": "700 -23\n"}
IN_BUBBLEWRAP = ("--sandbox", "bubblewrap")


def sum_course(submissions, config="", **files):
    write(".", {"config.yaml": CONFIG + config, "ref.py": SUM, **CASES, **files})
    write("submissions", submissions)


@pytest.fixture
def maze(grader, bubblewrap):
    """Return a function that runs a command in a copy of the maze example.

    Giving `--config` once marks the copy as trusted, so that its checker may run.
    """
    shutil.copytree(MAZE, ".", dirs_exist_ok=True)
    shutil.rmtree("submissions/maze/right-java")
    grader("doctor", "--config", "config.yaml", *IN_BUBBLEWRAP)
    return lambda *words: grader(*words, *IN_BUBBLEWRAP)


def test_a_reference_and_in_files_are_enough(grader, run):
    sum_course({"ada/Sum.py": SUM, "bob/Sum.py": "print(max(map(int, input().split())) + 1)"})
    assert run().exit_code == 0
    ada, bob = results().values()
    assert [(c["id"], c["hidden"]) for c in ada["cases"]] == [("small", False), ("large", True)]
    assert (ada["score"], verdicts(bob)) == (2, ["pass", "wrong"])
    assert bob["cases"][1]["findings"][0]["role"] == "cause"
    assert "677" in grader("show", "bob").output
    page = Path("results/feedback/sum/bob.html").read_text()
    assert [secret for secret in ("677", "701", ">large") if secret in page] == []


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "r.c",
            '#include <stdio.h>\nint main() { int a, b; scanf("%d%d", &a, &b);'
            ' printf("%d", a + b); }',
        ),
        (
            "r.cpp",
            "#include <iostream>\nint main() { int a, b; std::cin >> a >> b; std::cout << a+b; }",
        ),
        (
            "r/Model.java",
            "public class Model { public static void main(String[] w) {"
            " var s = new java.util.Scanner(System.in);"
            " System.out.println(s.nextInt() + s.nextInt()); } }",
        ),
        ("r.m", "function r()\ndisp(sum(fscanf(stdin, '%d')))\nend"),
    ],
    ids=["c", "cpp", "java", "matlab"],
)
def test_the_reference_may_be_in_any_language(grader, docker, name, source):
    sum_course({"ada/Sum.py": SUM}, **{name: source})
    write(".", {"config.yaml": CONFIG.replace("ref.py", name.partition("/")[0])})
    assert (grader("run", "submissions").exit_code, results()["ada"]["score"]) == (0, 2)


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        ("def", "ref.py: It does not build: SyntaxError"),
        ("assert '-' not in input()", "ref.py fails on the case large. It crashed: AssertionError"),
        ("open('out.txt', 'w').write(input())", "sum: A program that prints nothing would"),
        ("while True: pass", "ref.py fails on the case small. It was stopped after 0.3 s"),
        ("import os; print(os.urandom(8))", "different things on two runs for 2 cases: small"),
    ],
)
def test_a_faulty_reference_is_an_error_in_the_course(run, reference, said):
    sum_course({"ada/Sum.py": SUM}, "    limits: {cpu_seconds: 0.3}\n", **{"ref.py": reference})
    marked = run("--jobs", 1)
    assert (marked.exit_code, said in marked.output) == (2, True)
    assert not Path("results/results.json").exists()


@pytest.mark.parametrize(
    ("change", "runs"),
    [
        ({}, 0),
        ({"config.yaml": CONFIG + "    compare: tokens\n"}, 0),
        ({"testcases/sum/new.in": "5\n"}, 3),
        ({"ref.py": SUM + "# edited"}, 6),
        ({"config.yaml": CONFIG + "languages: {python: {environment: {A: b}}}"}, 6),
    ],
)
def test_the_references_outputs_are_cached(grader, bubblewrap, monkeypatch, tmp_path, change, runs):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    sum_course({})

    def make_keys():
        context = context_of("config.yaml")
        return context.with_keys(context.course, ["sum"]).exercises["sum"].cases[0].key

    make_keys()
    write(".", change)
    inputs, run = [], SupervisedSession.run

    def watched(self, command, **options):
        inputs.extend([command.stdin] if command.stdin else [])
        return run(self, command, **options)

    monkeypatch.setattr(SupervisedSession, "run", watched)
    assert make_keys().expected_output() in ("3\n", "5\n")
    assert len(inputs) == runs


def test_two_assignments_with_the_same_cases_keep_their_own_keys(run):
    product = "import math, sys\nprint(math.prod(map(int, sys.stdin.read().split())))"
    twins = {name.replace("sum", "product"): text for name, text in CASES.items()}
    config = "  product: {reference: product.py}\n"
    sum_course({"ada/Sum.py": SUM, "bob/Product.py": product}, config, **twins)
    write(".", {"product.py": product})
    run()
    assert [(r["assignment"], r["score"]) for r in results().values()] == [
        ("product", 2),
        ("sum", 2),
    ]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("    tolerance: 0.1\n    compare: exact\n", "config.yaml:2: sum has compare: exact"),
        ("    ignore: [capitals]\n", 'config.yaml:4: an item of ignore is "capitals"'),
        ("    compare: token\n", 'config.yaml:4: compare is "token"'),
        ("    checker: absent.py\n", 'config.yaml:4: checker is "absent.py", but there is no such'),
        ("    main: Sum.py\n", "config.yaml:4: main must be a name"),
        ("    referense: x\n", "Did you mean reference?"),
        ("  maze: {generator: ref.py}\n", "config.yaml:4: maze has a generator, so it needs a"),
        ("  three-digit: {main: X}\n", "Did you mean three-digits?"),
        ("  ../up: {reference: ref.py}\n", "must start with a letter"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, config, said):
    sum_course({"ada/Sum.py": SUM}, config)
    marked = run()
    assert (marked.exit_code, said in marked.output) == (2, True)


def test_a_config_that_is_not_yaml_is_not_blamed_on_the_cases(run):
    cases = {"testcases/sum/a.yaml": "{assignment: sum, cases: []}"}
    sum_course({"ada/Sum.py": SUM}, "\tcompare: tokens\n", **cases)
    said = run().output
    assert ("config.yaml:4: there is a tab" in said, "a.yaml" in said) == (True, False)


def test_a_file_that_is_also_a_folder_is_named(run):
    cases = "cases: [{name: a, files: {data: x, data/more: y}}]"
    sum_course({"ada/Sum.py": SUM}, **{"testcases/sum/a.yaml": cases})
    assert "a.yaml:1: files has data both as a file and as a folder" in run().output


def test_a_case_cannot_replace_the_program(run):
    cases = "cases: [{name: a, files: {Sum.py: pass}}]"
    sum_course({"ada/Sum.py": SUM}, **{"testcases/sum/a.yaml": cases})
    assert "The case a has a file Sum.py" in run().output


def test_a_crash_does_not_pass_for_an_empty_answer(run):
    quiet = "import sys\nif '-' in sys.stdin.read(): print('negative')\n"
    programs = {"ada/Sum.py": "1 / 0", "bob/Sum.py": f"{quiet}sys.exit(3)"}
    sum_course(programs, **{"ref.py": quiet})
    run()
    assert verdicts(results()["ada"]) == ["crash", "crash"]
    assert verdicts(results()["bob"]) == ["pass", "pass"]


def test_in_files_as_people_save_them(run):
    files = {"sample/1.in": b"\xef\xbb\xbf1\r\n2\r\n", "Hidden/1.in": "3".encode("utf-16")}
    sum_course({"ada/Sum.py": SUM}, **{f"testcases/sum/{n}": data for n, data in files.items()})
    run()
    ids = {case["id"]: case["hidden"] for case in results()["ada"]["cases"]}
    assert (ids["sample-1"], ids["Hidden-1"], results()["ada"]["score"]) == (False, True, 4)


def test_yaml_cases_in_a_secret_folder_stay_out_of_the_kit(grader, bubblewrap):
    cases = "cases: [{name: a, stdin: 918273}, {name: b, stdin: 564738, hidden: false}]"
    sum_course({}, **{"testcases/sum/secret/more.yaml": cases})
    grader("kit", *IN_BUBBLEWRAP)
    kit = unpacked(Path("check.pyz").read_bytes())
    assert (b"918273" in kit, b"564738" in kit) == (False, True)


def test_a_checker_runs_only_in_a_course_that_the_marker_has_named(grader, run):
    checker = (
        f"open({str(Path('loaded').resolve())!r}, 'w')\ndef check(c, e, o): return o == e or 0.5"
    )
    sum_course({"ada/Sum.py": "print(0)"}, "    checker: check.py\n", **{"check.py": checker})
    for command in (("run", "submissions"), ("check", "submissions/ada"), ("kit",), ("audit",)):
        refused = grader(*command, *IN_BUBBLEWRAP)
        assert (refused.exit_code, "give --config config.yaml once" in refused.output) == (2, True)
    assert not Path("loaded").exists()
    assert [run("--config", "config.yaml").exit_code, run().exit_code] == [0, 0]
    assert (results()["ada"]["score"], Path("loaded").exists()) == (1, True)

    shutil.copytree(".", "../copy-of-the-course")
    assert grader("run", "../copy-of-the-course/submissions", *IN_BUBBLEWRAP).exit_code == 2


def test_a_checker_that_raises_is_our_error_but_a_crash_is_not(run):
    checker = "def check(case, expected, output): return int(output) == int(expected)"
    programs = {"ada/Sum.py": SUM, "bob/Sum.py": "print('three')", "cy/Sum.py": "1 / 0"}
    sum_course(programs, "    checker: check.py\n", **{"check.py": checker})
    assert "check.py:1: ValueError" in run("--config", "config.yaml").output
    assert [(r["score"], verdicts(r)[0]) for r in results().values()] == [
        (2, "pass"),
        (None, "error"),
        (0, "crash"),
    ]


def test_a_class_of_crashes_is_told_from_a_broken_course_without_arguments(run):
    sum_course({"ada/Sum.py": "1 / 0"})
    run()
    assert verdicts(results()["ada"]) == ["crash", "crash"]


def test_a_recipe_moves_stdin_to_a_file(run):
    sum_course({"ada/add.py": SUM.replace("sys.stdin", "open(sys.argv[1])")})
    recipe = "{arguments: numbers.txt, files: {numbers.txt: '{input}'}, stdin: ''}"
    write(".", {"overrides.yaml": f"sum: {{ada: {{recipe: {recipe}}}}}"})
    assert (run().exit_code, results()["ada"]["score"]) == (0, 2)


def test_mistakes_are_named_only_as_surely_as_the_outputs_allow(run):
    unsigned = SUM.replace("read()", "read().replace('-', '')")
    hangs = "import sys\nif '-' in (text := input()):\n    while True: pass\nprint(3)"
    mistakes = {
        "wrong/sign.py": f"# Keep the sign.\n{unsigned}",
        "wrong/hang.py": f"# Stop.\n{hangs}",
    }
    programs = {
        "same": "print(sum(abs(int(word)) for word in input().split()))",
        "also-wrong": "print(723)",
        "hangs": hangs,
        "other": "print(3)",
    }
    config = "    mistakes: wrong\n    limits: {cpu_seconds: 0.3}\n"
    sum_course({f"{id}/Sum.py": source for id, source in programs.items()}, config, **mistakes)
    run()
    causes = {id: result["cases"][1]["findings"][0] for id, result in results().items()}
    assert {id: (cause["code"], cause["tentative"]) for id, cause in causes.items()} == {
        # One case is too few to guess a mistake from, and then to confirm it.
        "same": ("sign", True),
        # It fits this case by chance, and fails the other in a way that the mistake does not.
        "also-wrong": ("unexplained", False),
        "hangs": ("hang", True),
        "other": ("unexplained", False),
    }
    # That case is hidden, and there is no practice case to show in its place.
    assert "Keep the sign." not in Path("results/feedback/sum/same.html").read_text()


def test_a_courses_own_mistake_is_confirmed_on_its_generators_cases(grader, run):
    files = {
        "wrong/sign.py": "# Keep the sign.\n" + SUM.replace("read()", "read().replace('-', '')"),
        "gen.py": "import sys\nprint(f'stdin: -{int(sys.argv[1]) % 6} 5')",
    }
    programs = {
        "same/Sum.py": "print(sum(abs(int(word)) for word in input().split()))",
        "by-chance/Sum.py": "print(723 if '-' in input() else 3)",
    }
    sum_course(programs, "    mistakes: wrong\n    generator: gen.py\n", **files)
    run()
    same, by_chance = (results()[id]["cases"][1]["findings"][0] for id in ("same", "by-chance"))
    assert (same["code"], same["tentative"]) == ("sign", False)
    assert "Keep the sign." in Path("results/feedback/sum/same.html").read_text()
    assert by_chance["tentative"] or by_chance["code"] == "unexplained"
    # Its six cases are all practice cases, so none is left to hide.
    refusal = grader("generate", "--assignment", "sum", "--count", 1, *IN_BUBBLEWRAP)
    assert "gives no case" in refusal.output


def test_the_example_is_marked_and_goes_to_a_gradebook(grader, maze):
    assert maze("run", "submissions").exit_code == 0
    assert codes(results()["counts-steps"]["cases"][2]) == ["mud-ignored"]
    with open("results/marks.csv", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["id"], row["bfs"], row["ucs"]) == ("counts-steps", "7", "4")
    write(".", {"roster.csv": "id,maze\ncounts-steps,\nno-border-check,\nright-python,\n"})
    assert grader("gradebook", "roster.csv", "--out", "marks.csv").exit_code == 0
    assert "counts-steps,11" in Path("marks.csv").read_text()
    write(".", {"reference/maze.py": (MAZE / "reference/maze.py").read_text() + "# edited"})
    refused = grader("gradebook", "roster.csv", "--out", "marks.csv")
    assert (refused.exit_code, "config.yaml or reference/maze.py" in refused.output) == (2, True)


def test_audit_finds_weak_cases_and_generate_mends_them(maze):
    assert "4 of 4 known mistakes are caught" in maze("audit").output
    shutil.rmtree("testcases/maze")
    one = "{name: a, arguments: bfs maze.txt, files: {maze.txt: S.G}}"
    write(".", {"testcases/a.yaml": f"{{assignment: maze, cases: [{one}]}}"})
    assert (maze("audit").exit_code, "0 of 4" in maze("audit").output) == (1, True)
    words = ("generate", "--assignment", "maze", "--seed", 5, "--count", 6)
    maze(*words, "--out", "testcases/new.yaml")
    assert Path("testcases/new.yaml").read_text() == maze(*words).stdout
    assert maze("audit").exit_code == 0


def test_audit_says_when_the_checker_raises_on_a_mistake(grader, bubblewrap):
    files = {
        "check.py": "def check(case, expected, output): return int(output) == int(expected)",
        "wrong/words.py": "# Print digits.\nprint('many' if '-' in input() else 4)",
    }
    sum_course({}, "    checker: check.py\n    mistakes: wrong\n", **files)
    audited = grader("audit", "--config", "config.yaml", *IN_BUBBLEWRAP)
    said = "words, on large. The course's checker failed: check.py:1: ValueError"
    assert (audited.exit_code, said in audited.output) == (1, True)


def test_hunt_finds_a_case_to_keep(maze):
    found = maze("hunt", "submissions/maze/counts-steps", "--seed", 1, "--seconds", 200)
    assert (found.exit_code, "mud-ignored" in found.output) == (1, True)
    write(".", {"kept.yaml": found.stdout.partition("as a case:")[2]})
    checks = [
        maze("check", f"submissions/maze/{id}", "--cases", "kept.yaml").exit_code
        for id in ("counts-steps", "right-python")
    ]
    assert checks == [1, 0]


def test_generating_needs_a_generator_that_prints_a_case(grader, bubblewrap):
    words = ("generate", "--assignment", "sum", *IN_BUBBLEWRAP)
    sum_course({})
    assert "needs a `generator`" in grader(*words).output
    sum_course({}, "    generator: gen.py\n", **{"gen.py": "print('stdn: 1')"})
    assert "does not print one case as YAML: stdn" in grader(*words).output
    write(".", {"gen.py": "print('stdin: one')"})
    assert "That case was generated:\n  - {stdin: one}" in grader(*words).output


def test_a_generator_may_print_any_character_as_json(grader, bubblewrap):
    words = ("generate", "--assignment", "sum", "--count", 1, *IN_BUBBLEWRAP)
    generator = "import json, sys\nprint(json.dumps({'stdin': %r, 'arguments': [7, sys.argv[1]]}))"
    files = {"gen.py": generator % "\N{SNAKE}", "ref.py": "print(len(input()))"}
    sum_course({}, "    generator: gen.py\n", **files)
    (case,) = yaml.safe_load(grader(*words).stdout)["cases"]
    assert (case["stdin"], case["arguments"][0]) == ("\N{SNAKE}", "7")
    write(".", {"gen.py": generator % "\ud83d"})
    assert "half of a surrogate pair" in grader(*words).output


def unpacked(contents):
    """Return the contents of every file in a zip, and in the zips inside it, joined together."""
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return b"".join(unpacked(data) if n.endswith(".pyz") else data for n, data in files.items())


def test_the_kit_gives_the_same_advice_and_no_bundle_holds_a_solution(maze, tmp_path):
    assert "Students can read the checker checkers/maze.py" in maze("kit").output
    maze("gradescope")
    kit, autograder = (
        unpacked(Path(name).read_bytes()) for name in ("check.pyz", "autograder.zip")
    )
    for secret in (b"heapq.heappop(fringe)", b"chance.choices(", str(tmp_path).encode()):
        assert secret not in kit + autograder
    assert (b"h-07e046" in kit, b"h-07e046" in autograder) == (False, True)

    words = [sys.executable, "-I", "-S", "check.pyz", "submissions/maze/counts-steps"]
    checked = subprocess.run(words, capture_output=True, text=True)
    assert (checked.returncode, "a step onto mud costs 5" in checked.stdout) == (1, True)
    assert subprocess.run([*words[:-1], "submissions/maze/right-python"]).returncode == 0


def test_a_copy_of_the_reference_is_found(grader, maze):
    write("submissions/maze", {"copier/Maze.py": (MAZE / "reference/maze.py").read_text()})
    assert grader("similarity", "submissions").exit_code == 0
    assert '"copier","reference/","maze"' in Path("results/similarity.csv").read_text()


@pytest.mark.parametrize(
    "source", [SUM, "import sys\nprint(len(open(sys.argv[1]).read()))"], ids=["stdin", "file"]
)
def test_init_starts_a_course_that_marks_at_once(grader, bubblewrap, source):
    write(".", {"solution.py": source})
    words = ("init", "ai", "--assignment", "add-up", "--reference", "solution.py", *IN_BUBBLEWRAP)
    assert grader(*words).exit_code == 0
    assert grader(*words).exit_code == 2
    Path("solution.py").unlink()
    write("ai/submissions/add-up", {"ada/AddUp.py": source})
    with open("ai/config.yaml", "a") as config:
        config.write("    checker: check.py\n")
    write("ai", {"check.py": "def check(case, expected, output): return expected == output"})
    assert grader("run", "ai/submissions", *IN_BUBBLEWRAP).exit_code == 0
    assert (results()["ada"]["score"], results()["ada"]["max_score"]) == (1, 1)
    assert json.loads(Path("results/results.json").read_text())["submissions"][0]["findings"] == []


def test_init_leaves_nothing_behind_a_reference_that_does_not_build(grader, bubblewrap):
    write(".", {"ref.py": "def"})
    made = grader("init", "ai", "--assignment", "sum", "--reference", "ref.py", *IN_BUBBLEWRAP)
    assert (made.exit_code, "SyntaxError" in made.output, Path("ai").exists()) == (2, True, False)


def test_audit_has_nothing_against_what_generate_chose(maze):
    Path("testcases/maze/hidden.yaml").unlink()
    maze("generate", "--assignment", "maze", "--seed", 2, "--out", "testcases/maze/hidden.yaml")
    audited = maze("audit")
    assert (audited.exit_code, "add nothing" in audited.output) == (0, False)
