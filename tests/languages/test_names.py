"""Where a name is used, in each language's own way of importing and qualifying it."""

import pytest

from grader.languages.language import Language
from grader.languages.names import Code, uses_of
from grader.languages.tokens import Kind, tokens_of


def language(name, extension=".unknown"):
    return Language(name, (extension,), ("run",), ("version",))


def uses(name, written_in, text):
    return uses_of(name, {"main": Code(text, written_in)}, written_in)


@pytest.mark.parametrize(
    ("written_in", "name", "text", "lines"),
    [
        ("python", "sorted", "x = 1\ny = sorted(x)\nz = map(sorted, x)", [2, 3]),
        ("python", "sorted", "# sorted(x)\n'sorted'\n'''\nsorted(x)'''\nunsorted = sorted_x", []),
        ("python", "sorted", "f'sorted {{sorted}}'\nf'''a\n{x:>{len(sorted(x))}}'''", [3]),
        ("python", "sorted", "'{sorted}'.format(x)\nx = 1  # sorted", []),
        ("python", "sorted", "\N{FULLWIDTH LATIN SMALL LETTER S}orted(x)", [1]),
        ("python", "sort", "x.sort()\n(x\n  .sort())", [1, 3]),
        ("python", "while", "while x:\n    pass", [1]),
        ("python", "numpy", "import sys, numpy.linalg as la\nfrom numpy import dot", [1, 2]),
        (
            "python",
            "numpy",
            "a = __import__('numpy')\nb = importlib.import_module('numpy')",
            [1, 2],
        ),
        ("python", "numpy", "import sys; print('numpy')", []),
        ("python", "os.system", "import os\nos.system('a')\nos . system", [2, 3]),
        ("python", "os.system", "from os import (path,\n  system as s)", [2]),
        ("python", "os.system", "from os \\\n  import system\nsystem('a')", [2, 3]),
        ("python", "os.system", "from os import *\nsystem('a')", [2]),
        ("python", "os.system", "import os as o\no.system('a')", [2]),
        ("python", "os.system", "import os\nimport platform\nsystem = platform.system()", []),
        ("python", "numpy.sort", "import numpy as np\nx.sort()\nnp.sort(x)\nnp.f(x).sort()", [3]),
        ("python", "list.sort()", "x.sort()\nsort(x)", [1]),
        (
            "java",
            "java.util.Arrays.sort",
            "import java.util.*;\nclass A { { Arrays.sort(x); } }",
            [2],
        ),
        ("java", "java.util.Arrays.sort", "class A { { f(java.util.Arrays::sort); } }", [1]),
        ("java", "java.util.Arrays.sort", "import static java.util.Arrays.*;\n{ sort(x); }", [2]),
        ("java", "java.util.Arrays.sort", "import java.util.Arrays;\n{ sort(x); y.sort(); }", []),
        ("java", "java.util.TreeMap", "import java.util.*;\n{ new TreeMap<>(); }", [2]),
        ("java", "java.lang.System.exit", '{ System.exit(1);\n /* System.exit */ "exit"; }', [1]),
        ("c", "qsort", '#define S(a) qsort(a)\n#error no qsort\n// qsort\nchar *s = "qsort";', [1]),
        ("c", "<math.h>", "#include <stdio.h>\n#  include <math.h>\nint x = box.h;", [2]),
        ("c", "goto", "void f() {\n  goto end;\n}", [2]),
        ("cpp", "algorithm", '#include <algorithm>\nauto s = R"(algorithm)";', [1]),
        ("cpp", "bits/stdc++.h", "#include<bits/stdc++.h>", [1]),
        ("cpp", "std::sort", "using namespace std;\nvoid f() { sort(a, b); list.sort(); }", [2]),
        ("cpp", "std::sort", "using std::cout;\nvoid f() { sort(a);\n std::sort(a, b); }", [3]),
        ("matlab", "sort", "% sort\ndisp('sort')\ny = sort(x');", [3]),
        (
            "javascript",
            "fs",
            'const a = require("node:fs");\nimport b from "fs";\nf("fs");',
            [1, 2],
        ),
        ("javascript", "fs.open", 'const {\n open,\n} = require("fs");\nopen(); x.open();', [2, 4]),
        (
            "javascript",
            "fs.open",
            'require("fs").open();\nconst f = require("fs");\nf.open()',
            [1, 3],
        ),
        ("javascript", "sort", "`sort ${1}`; /sort/;\n`${x.sort()}`", [2]),
        ("go", "sort", 'import (\n  "fmt"\n  "sort"\n)\nvar s = "sort"', [3]),
        ("go", "os/exec", 'import "os/exec"', [1]),
        ("go", "sort.Ints", 'import s "sort"\nfunc f() { s.Ints(x) }', [2]),
        ("go", "sort.Ints", 'import . "sort"\nfunc f() { Ints(x) }', [2]),
        ("rust", "std::collections::BTreeMap", "use std::collections::{\n  BTreeMap};", [2]),
        ("rust", "std::process::exit", "use std::process::*;\nfn f() { exit(1); }", [2]),
        ("csharp", "System.Linq", "using System;\nusing System.Linq;", [2]),
        (
            "csharp",
            "Sort",
            '#region Sort\nvar a = $"Sort {{Sort}}";\nvar b = $"{F("}")} {Sort()}";',
            [3],
        ),
        ("csharp", "data", 'using var f = Open("data");', []),
        ("ruby", "set", "require 'set'\nputs 'set'", [1]),
    ],
)
def test_a_name_is_found_in_code_and_nowhere_else(written_in, name, text, lines):
    assert [use.line for use in uses(name, language(written_in), text)] == lines


@pytest.mark.parametrize(
    ("text", "may_be_their_own"),
    [
        ("sort = []\nsort.append(1)", True),
        ("def sort(x):\n    return sort(x[1:])", True),
        ("class A:\n    def sort(self):\n        self.sort()", True),
        ("def sort(x):\n    x.sort()", False),
        ("sort = sort(x)", False),
        ("if sort == 1: pass", False),
        ("from helpers import sort\nsort = 1", False),
    ],
)
def test_a_name_that_the_program_defines_may_be_its_own(text, may_be_their_own):
    found = uses("sort", language("python"), text)
    assert {use.may_be_another for use in found} == {may_be_their_own}


def test_a_lexer_is_found_by_the_extension_if_not_by_the_name():
    assert [use.line for use in uses("sort", language("mri", ".rb"), "# sort\nx.sort")] == [2]


def test_in_an_unknown_language_every_word_counts_so_that_no_use_is_missed():
    assert [use.line for use in uses("sort", language("ours"), "# sort\nx.sort")] == [1, 2]


@pytest.mark.parametrize("name", ["python", "java", "cpp", "matlab", "csharp", "go", "rust"])
@pytest.mark.parametrize("text", ["", "import", '$"{', "#", 'using "', "f'{", "/*", ". :: x", "\0"])
def test_unfinished_code_is_no_error(name, text):
    assert uses("a.b", language(name), text) == []


def test_each_token_says_where_it_is():
    text = 'x = "a\\n" # note\nif x >= 1.5: pass'
    tokens = tokens_of(text, language("python"))
    assert all(text.startswith(token.text, token.offset) for token in tokens)
    assert [(token.kind, token.text, token.line) for token in tokens[1:5]] == [
        (Kind.SYMBOL, "=", 1),
        (Kind.STRING, '"a\\n"', 1),
        (Kind.KEYWORD, "if", 2),
        (Kind.NAME, "x", 2),
    ]
