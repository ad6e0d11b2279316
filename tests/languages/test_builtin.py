"""Marks programs in the optional languages, and in a course's own, with their real toolchains."""

import json
from pathlib import Path

import pytest

from tests.support import codes, results, verdicts, write

CONFIG = "limits: {cpu_seconds: 1}\nassignments: {sum: {reference: sum.py, try_edits: false}}\n"
COURSE = {
    "sum.py": "print(sum(map(int, input().split())))",
    "testcases/sum/small.in": "1 2\n",
}

JAVASCRIPT = {
    "right/index.js": """
        import readline from "node:readline";
        import { add } from "./lib/add.js";
        for await (const line of readline.createInterface({ input: process.stdin }))
            console.log(add(...line.split(" ").map(Number)));
    """,
    "right/lib/add.js": "export const add = (a, b) => a + b;",
    "crash/Sum.js": "const words = undefined;\nconsole.log(words[5]);",
    "broken/Sum.js": "// Sum\nlet total = (;",
}
GO = {
    # The student's Go is newer than ours, and a helper has the name of the assignment.
    "right/go.mod": "module example.com/sum\n\ngo 1.99.1\n",
    "right/main.go": """
        package main
        import "fmt"
        func main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(sum(a, b)) }
    """,
    "right/sum.go": """
        package main
        import "example.com/sum/adder"
        func sum(a, b int) int { return adder.Add(a, b) }
    """,
    "right/adder/adder.go": "package adder\nfunc Add(a, b int) int { return a + b }",
    "crash/sum.go": "package main\nfunc main() { var words []int; println(words[5]) }",
    "broken/Sum.go": "package main\nfunc main() { total := 1 }",
}
RUST = {
    "right/Cargo.toml": '[package]\nname = "sum"',
    "right/src/main.rs": """
        mod adder;
        fn main() {
            let line = std::io::stdin().lines().next().unwrap().unwrap();
            println!("{}", adder::add(&line));
        }
    """,
    "right/src/adder.rs": """
        pub fn add(line: &str) -> i64 { line.split(' ').map(|n| n.parse::<i64>().unwrap()).sum() }
    """,
    "crash/Sum.rs": 'fn main() { let words = vec![1];\nprintln!("{}", words[5]); }',
    "broken/Sum.rs": 'fn main() {\nlet total: i32 = "3"; }',
}
CSHARP = {
    "right/Program.cs": """
        using System;
        class Program { static void Main() => Console.WriteLine(Adder.Add(Console.ReadLine())); }
    """,
    "right/lib/Adder.cs": """
        using System.Linq;
        using System.Numerics;
        class Adder {
            public static BigInteger Add(string line) => line.Split().Select(int.Parse).Sum();
        }
    """,
    "crash/Sum.cs": "class Sum { static void Main(string[] words) {\nwords[5].Trim();\n} }",
    "broken/Sum.cs": 'class Sum { static void Main() {\nint total = "3"; } }',
}


def mark(grader, sandbox, submissions, config=CONFIG):
    write(".", {"config.yaml": config, **COURSE})
    write("submissions/sum", submissions)
    run = grader("run", "submissions", "--sandbox", sandbox.name)
    assert run.exit_code in (0, 1), run.output
    return results()


def explanation(result):
    """Return the message and the quoted source that explain why a program's only case failed."""
    finding = result["cases"][0]["findings"][0]
    return finding["message"], *finding["detail"]


@pytest.mark.parametrize(
    ("name", "submissions", "crash", "build_error"),
    [
        ("javascript", JAVASCRIPT, "TypeError: Cannot read", "SyntaxError: Unexpected token"),
        ("go", GO, "panic: runtime error: index out of range", "declared and not used"),
        ("rust", RUST, "index out of bounds", "mismatched types"),
        ("csharp", CSHARP, "IndexOutOfRangeException", "Cannot implicitly convert"),
    ],
    ids=["javascript", "go", "rust", "csharp"],
)
def test_programs_are_marked_and_faults_quote_their_line(
    grader, docker, name, submissions, crash, build_error
):
    marked = mark(grader, docker, submissions)
    assert (marked["right"]["language"], verdicts(marked["right"])) == (name, ["pass"])
    assert "sources-left-out" not in codes(marked["right"])
    message, line = explanation(marked["crash"])
    assert (crash in message, ":2  " in line, "words[5]" in line) == (True, True, True), message
    message, line = explanation(marked["broken"])
    assert (build_error in message, ":2  " in line, "total" in line) == (True, True, True), message

    # With no right program in the class, the settings are tried, and must not get the blame.
    for student in ("crash", "broken"):
        run = grader("check", f"submissions/sum/{student}", "--sandbox", "docker")
        assert run.exit_code == 1
        assert "Even a right program" not in run.output


def test_a_go_program_that_hangs_is_shown_where(grader, docker):
    source = "package main\nfunc main() {\nfor n := 0; n != 1; n += 2 {}\n}"
    message, line = explanation(mark(grader, docker, {"ada/Sum.go": source})["ada"])
    assert "It was at line 3 of Sum.go, in main.main." in message
    assert line == "Sum.go:3  for n := 0; n != 1; n += 2 {}"


@pytest.mark.parametrize("run", ["perl {main}", "sh -c 'exec perl $0' {main}"])
def test_a_courses_own_language_needs_only_an_extension_and_a_command(grader, bubblewrap, run):
    """Debian's `sh` refuses `--version`, which must not matter."""
    config = CONFIG + f'languages: {{perl: {{extensions: .pl, run: "{run}"}}}}'
    submissions = {
        "right/sum.pl": 'my ($a, $b) = split " ", <STDIN>; print $a + $b, "\\n";',
        "crash/sum.pl": 'die "no total";',
    }
    marked = mark(grader, bubblewrap, submissions, config)
    assert verdicts(marked["right"]) == ["pass"]
    assert explanation(marked["crash"])[0].startswith("It crashed: no total at Sum.pl line 1")


def test_each_assignment_runs_in_its_own_image(grader, docker):
    """The image with the second package is the one that C uses, so nothing new is built."""
    config = """
        assignments:
          plain: {main: Main, reference: ref.py, languages: [shell]}
          more: {main: Main, reference: ref.py, languages: {shell: {packages: [g++]}}}
        languages:
          shell: {extensions: .sh, run: "sh {main}", version: "sh -c 'command -v g++ || echo no'"}
    """
    write(".", {"config.yaml": config, "ref.py": "print('/usr/bin/g++')"})
    for name in ("plain", "more"):
        write(
            ".", {f"testcases/{name}/1.in": "", f"submissions/{name}/{name}/Main.sh": "which g++"}
        )
    grader("run", "submissions", "--sandbox", "docker")
    assert {id: result["score"] for id, result in results().items()} == {"plain": 0, "more": 1}
    toolchains = json.loads(Path("results/results.json").read_text())["toolchains"]
    versions = {name: toolchain["version"] for name, toolchain in toolchains.items()}
    assert versions == {"shell": "no", "shell (more)": "/usr/bin/g++"}


def test_doctor_needs_an_optional_language_only_if_the_course_asks(grader, bubblewrap):
    languages = "languages: {others: {enabled: false}, go: {version: no-such-go, optional: %s}}"
    for optional, status, line in (("true", 0, "- go: "), ("false", 1, "✗ go: ")):
        write(".", {"config.yaml": CONFIG + languages % optional, **COURSE})
        run = grader("doctor", "--sandbox", "bubblewrap")
        assert (run.exit_code, line in run.output) == (status, True), run.output
