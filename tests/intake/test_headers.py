"""Includes that work in a student's IDE work here."""

import pytest

from grader.intake.commands import plan_builds
from grader.intake.headers import header_folders, precompiled_header_options
from grader.model.runs import Limits
from grader.runner.job import run_builds
from grader.sandbox.base import Workspace
from tests.intake.test_reader import codes, read
from tests.support import zipped

LIMITS = Limits(cpu_seconds=60)


def hand_in(tmp_path, include, files):
    main = f"#include {include}\nint main() {{ return ZERO; }}\n"
    return read(tmp_path, {"ada.zip": zipped({"ThreeDigits.cpp": main, **files})})


def working_build(program, sandbox):
    builds = plan_builds(program, LIMITS)
    with sandbox.open(program.language, Workspace(program.files, program.folder), LIMITS) as box:
        index = run_builds(builds, program.language, box)
    assert isinstance(index, int), index.run.stderr
    return builds[index]


@pytest.mark.parametrize(
    ("include", "expected"),
    [
        (r'"inc\node.h"', ["backslashes"]),
        (r'".\\inc\\node.h"', ["backslashes"]),
        (r'"inc\Node.h"', ["backslashes", "import-case"]),
    ],
)
def test_an_include_with_backslashes_builds(tmp_path, bubblewrap, include, expected):
    submission = hand_in(tmp_path, include, {"inc/node.h": "#define ZERO 0\n"})
    assert working_build(submission.program, bubblewrap).header_folders == ()
    assert codes(submission) == expected


def test_other_backslashes_are_left_alone(tmp_path):
    header = b'#ifdef _WIN32\n#include <sys\\timeb.h>\n#endif\nauto s = "inc\\node.h";\n'
    submission = hand_in(tmp_path, '"node.h"', {"node.h": header})
    assert submission.program.files["node.h"] == header
    assert codes(submission) == []


@pytest.mark.parametrize("extension", ["tpp", "inl", "hxx"])
def test_an_included_file_of_any_extension_is_found_in_another_folder(tmp_path, extension):
    submission = hand_in(tmp_path, f'"list.{extension}"', {f"include/list.{extension}": ""})
    assert header_folders(submission.program) == ("include",)


def test_the_includes_of_such_a_file_are_followed(tmp_path, bubblewrap):
    files = {
        "include/list.hxx": '#include "detail\\list.tpp"\n',
        "templates/detail/list.tpp": '#include "zero.h"\n',
        "lib/zero.h": "#define ZERO 0\n",
    }
    program = hand_in(tmp_path, '"list.hxx"', files).program
    assert working_build(program, bubblewrap).header_folders == ("include", "lib", "templates")


@pytest.mark.parametrize(
    ("include", "files"),
    [("<queue>", {"build/queue": "ELF"}), ('"list.tpp"', {"list.tpp": "", "old/list.tpp": ""})],
    ids=["a standard header", "found beside the source"],
)
def test_no_folder_is_added_for_an_include_that_works(tmp_path, include, files):
    assert header_folders(hand_in(tmp_path, include, files).program) == ()


@pytest.mark.parametrize(
    ("top", "files", "is_moved"),
    [
        ("#include <vector>\n/* a\nb */ // c\n#include <iostream>", {}, True),
        ("#include <vector>", {}, False),
        ("// a\n#include <bits/stdc++.h>\n#include <iostream>", {}, False),
        ("// #include <iostream>", {}, False),
        ("// goes on \\\n#include <iostream>", {}, False),
        ("#define _GLIBCXX_DEBUG\n#include <iostream>", {}, False),
        ("#if 0\n#include <iostream>\n#endif", {}, False),
        ('#include "node.h"\n#include <iostream>', {"node.h": "\n"}, False),
        ("#include <iostream>", {"other.cpp": "int time, index;\n"}, False),
    ],
)
def test_iostream_is_read_first_only_if_that_changes_nothing(tmp_path, top, files, is_moved):
    files = {"ThreeDigits.cpp": top + "\nint main() {}\n", **files}
    program = read(tmp_path, {"ada.zip": zipped(files)}).program
    options = precompiled_header_options(program, program.source_sets[0])
    assert options == (("-include", "iostream") if is_moved else ())


@pytest.mark.parametrize("ending", [".c", ".cpp"])
def test_a_helper_whose_ending_is_in_capitals_is_built_too(tmp_path, ending):
    files = {f"ThreeDigits{ending}": "int main() {}\n", f"UTIL{ending.upper()}": "int f();\n"}
    program = read(tmp_path, {"ada.zip": zipped(files)}).program
    assert program.source_sets[0] == (f"ThreeDigits{ending}", f"UTIL{ending}")
