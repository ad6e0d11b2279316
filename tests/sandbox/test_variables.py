"""A course's variables reach a program as they are, whatever their names."""

import shutil

import pytest

from tests.support import results, write

PROGRAMS = {
    "python/Main.py": "import os; print(os.environ['my.flag'])",
    "java/Main.java": "public class Main { public static void main(String[] words) {"
    ' System.out.println(System.getenv("my.flag")); } }',
    "c/Main.c": '#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv("my.flag")); }',
    "cpp/Main.cpp": '#include <iostream>\nint main() { std::cout << getenv("my.flag") << "\\n"; }',
    "matlab/Main.m": "function Main()\ndisp(getenv('my.flag'))\nend",
}


@pytest.mark.parametrize("name", ["docker", "bubblewrap", "none"])
def test_a_name_that_no_shell_allows_reaches_every_language(name, grader, request):
    # With no sandbox, the toolchains are the same as bubblewrap's.
    request.getfixturevalue("docker" if name == "docker" else "bubblewrap")
    programs = dict(PROGRAMS)
    if name != "docker" and not shutil.which("octave-cli"):
        del programs["matlab/Main.m"]
    languages = [path.partition("/")[0] for path in programs]
    config = ["assignments: {flag: {main: Main, reference: reference/ref.py}}", "languages:"]
    config += [f"  {language}: {{environment: {{my.flag: a $b}}}}" for language in languages]
    files = {"reference/ref.py": "print('a $b')", "testcases/flag/1.in": "1\n"}
    write(".", {"config.yaml": "\n".join(config), **files})
    write("submissions/flag", programs)
    grader("run", "submissions", "--config", "config.yaml", "--sandbox", name)
    assert {id: own["score"] for id, own in results().items()} == dict.fromkeys(languages, 1)
