"""Among rival programs, none of which has the assignment's main name, `main.*` is preferred."""

import pytest

from tests.intake.test_reader import CODE, codes, read

C = "int main() { return 0; }"
JAVA = "public class NAME { public static void main(String[] a) {} }"


def read_ada(folder, files):
    return read(folder, {f"ada/{name}": text for name, text in files.items()})


@pytest.mark.parametrize(
    ("files", "chosen", "passed_over"),
    [
        ({"main.py": CODE, "solver.py": CODE + b"1"}, "main.py", "solver.py"),
        ({"MAIN.py": "import solver", "solver.py": "x = 1"}, "MAIN.py", None),
        ({"main.py": "import solver", "solver.py": CODE}, "main.py", "solver.py"),
        ({"main.py": "x = 1", "driver.py": b"import main\n" + CODE}, "driver.py", None),
        ({"main.cpp": C, "test.cpp": C + " ", "plot.py": CODE}, "main.cpp", "plot.py, test.cpp"),
        ({"menu.py": "from logic import *", "logic.py": "x = 1"}, "menu.py", None),
        ({"main.c": "int x;", "driver.c": C}, "driver.c", None),
        ({"main.py": CODE, "old/main.py": CODE + b"1"}, "main.py", "old/main.py"),
        (
            {"Main.java": JAVA.replace("NAME", "Main"), "A.java": JAVA.replace("NAME", "A")},
            "Main.java",
            "A.java",
        ),
    ],
)
def test_main_is_preferred(tmp_path, files, chosen, passed_over):
    messages = {finding.code: finding.message for finding in read_ada(tmp_path, files).findings}
    assert messages["main-file-name"].startswith(f"The main file is called {chosen}.")
    expected = passed_over and f"{chosen} was marked, and not {passed_over}."
    assert messages.get("other-program") == expected


def test_scripts_that_nothing_imports_go_to_the_marker(tmp_path):
    assert read_ada(tmp_path, {"a.py": "1", "b.py": "2"}).cause.code == "no-main-program"


def test_the_assignments_own_name_comes_first(tmp_path):
    submission = read_ada(tmp_path, {"ThreeDigits.py": CODE, "main.py": CODE + b"1"})
    assert (codes(submission), submission.program.files["ThreeDigits.py"]) == ([], CODE)


@pytest.mark.parametrize(
    "files", [{"main.py": CODE, "main.c": C}, {"a/main.py": "print(1)", "b/main.py": "print(2)"}]
)
def test_a_tie_goes_to_the_marker(tmp_path, files):
    cause = read_ada(tmp_path, files).cause
    assert (cause.code, cause.needs_a_person) == ("rival-programs", True)


@pytest.mark.parametrize("helper", ["helper.py", "helper.PY"])
def test_equal_main_files_with_different_helpers_are_not_copies(tmp_path, helper):
    files = {"a/main.py": CODE, f"a/{helper}": "x = 1", "b/main.py": CODE, f"b/{helper}": "x = 2"}
    assert "rival-programs" in codes(read_ada(tmp_path, files))
