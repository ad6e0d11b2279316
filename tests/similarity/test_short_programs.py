"""Tests which pairs are listed in classes of different sizes, and how they are shown.

The short programs have the traits of real first-year classes: everyone takes the same strings and
numbers from the handout, and chooses among the same few styles, so many agree by chance.
"""

import csv
import itertools
import json
import random
import re
from pathlib import Path

import pytest

from grader.similarity.compare import write_similarity
from grader.similarity.details import details_of
from grader.similarity.pairs import find_pairs, groups_of
from grader.similarity.works import Work
from tests.similarity.test_similarity import UNRELATED, disguised, others
from tests.support import RIGHT_PYTHON, course_with, write

# This student has their own wording, limit and name for the reader, in an otherwise usual program.
ORIGINAL = """\
import java.util.Scanner;
public class Fare {
    public static void main(String[] args) {
        Scanner keyboard = new Scanner(System.in);
        System.out.print("Distance: ");
        double km = keyboard.nextDouble();
        // Long trips get the discount
        double fare = 3.5 + km * 1.25;
        if (km > 19.99)
            fare = fare * 0.9;
        System.out.println("Your taxi will cost " + fare);
    }
}
"""
EDITORS_COMMENTS = """\
/* Click here to change this licence */
/** Write a description of the class here. */
// The entry point
// TODO: add your code
// End of generated code
"""


def honest_program(chance):
    reader, km, fare = map(chance.choice, (["sc", "in"], ["km", "distance"], ["fare", "cost"]))
    start = chance.choice([f"double {km}, {fare};\n", ""])
    declare = "" if start else "double "
    price = chance.choice([f"3.5 + {km} * 1.25", f"{km} * 1.25 + 3.5", f"3.5 + 1.25 * {km}"])
    discount = chance.choice([f"{fare} *= 0.9", f"{fare} = {fare} * 0.9"])
    return f"""\
import java.util.Scanner;
/** Written by student {chance.getrandbits(40)} */
public class Main {{
    public static void main(String[] args) {{
        Scanner {reader} = new Scanner(System.in);
        {start}System.out.print("Distance{chance.choice([": ", " : ", ":"])}");
        {declare}{km} = {reader}.nextDouble();
        {declare}{fare} = {price};
        if ({km} {chance.choice([">", ">="])} 20) {{ {discount}; }}
        System.out.println("The fare is " + {fare});
    }}
}}
"""


def honest_class(size, seed=0):
    chance = random.Random(seed)
    return {f"s{number}": honest_program(chance) for number in range(size)}


def pairs_in(programs, language="java", warn=print):
    works = [Work(id, language, {"main": code}) for id, code in programs.items()]
    return find_pairs("fare", works, [], [], warn)


def grouped(programs, language="java"):
    groups = groups_of(pairs_in(programs, language))
    return sorted([work.id for work in group.works] for group in groups)


def renamed(code, *names):
    return re.sub(rf"\b({'|'.join(names)})\b", r"my_\1", code)


def ring_of(size):
    """Return copies of one long program, each with its own names and a line of its own."""
    copies = {}
    for number in range(size):
        code = re.sub(r"\b(state|fringe|goal)\b", rf"\1_{number}", RIGHT_PYTHON)
        copies[f"copy{number:02}"] = f"{code}\nversion = {100 + number}\n"
    return copies


@pytest.mark.parametrize(
    "copy",
    [
        " ".join(re.sub("//.*", "", ORIGINAL).split()),
        renamed(ORIGINAL, "keyboard", "km", "fare"),
        ORIGINAL.replace("19.99)", "19.99) {").replace("0.9;", "0.9; }"),
        ORIGINAL.replace(
            "double fare = 3.5 + km * 1.25;", "double fare = 0; fare = price(km);"
        ).replace("Fare {", "Fare { static double price(double km) { return 3.5 + km * 1.25; }"),
    ],
    ids=["one line", "new names", "braces", "a new method"],
)
def test_a_short_copy_is_told_from_honest_programs_that_are_much_alike(copy):
    assert grouped({"ada": ORIGINAL, "bob": copy, **honest_class(15)}) == [["ada", "bob"]]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 16, 40, 400])
def test_honest_programs_are_not_listed_however_many_agree_by_chance(size):
    for seed in range(3):
        assert grouped(honest_class(size, seed)) == []


def test_a_short_copy_is_found_in_a_large_class():
    programs = {**honest_class(400), "ada": ORIGINAL, "bob": renamed(ORIGINAL, "km")}
    assert grouped(programs) == [["ada", "bob"]]


def test_an_editors_comments_do_not_list_a_pair():
    programs = honest_class(16)
    for id in ("s0", "s1"):
        programs[id] = EDITORS_COMMENTS + programs[id]
    assert grouped(programs) == []


def test_a_few_shared_oddities_do_not_list_programs_that_have_many_others():
    rounding = 'DecimalFormat money = new DecimalFormat("#.##"); fare = money.format(fare);\n'
    programs = honest_class(16)
    for id, own in (("s0", range(30, 36)), ("s1", range(40, 46))):
        programs[id] += rounding + "".join(f"check{n}({n});\n" for n in own)
    assert grouped(programs) == []


def test_what_is_usual_in_a_minority_language_is_not_evidence():
    works = [Work(id, "java", {"a": code}) for id, code in honest_class(2).items()]
    works += [Work(f"p{n}", "python", {"a": f"print({n})"}) for n in range(20)]
    assert find_pairs("fare", works, [], [], print) == []


def test_identical_files_are_listed_unless_they_are_only_a_few_lines():
    programs = honest_class(40)
    assert grouped({**programs, "twin": programs["s0"]}) == [["s0", "twin"]]
    assert grouped({"ada": "print(sum(range(11)))", "bob": "print(sum(range(11)))"}, "python") == []


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_a_long_copy_is_found_in_a_tiny_class(size):
    honest = dict(itertools.islice(others().items(), size - 2))
    programs = {"ada": RIGHT_PYTHON, "bob": disguised(RIGHT_PYTHON), **honest}
    assert grouped(programs, "python") == [["ada", "bob"]]


def test_a_copied_part_of_a_long_program_is_found():
    programs = {"ada": RIGHT_PYTHON, **others()}
    programs["other0"] += disguised(RIGHT_PYTHON)
    assert grouped(programs, "python") == [["ada", "other0"]]


@pytest.mark.parametrize("size", [3, 5, 30])
def test_a_ring_is_one_group_even_if_it_is_most_of_the_class(size):
    assert grouped({**ring_of(size), **others()}, "python") == [list(ring_of(size))]


def test_copies_are_found_when_every_student_has_a_partner():
    programs = others()
    for id, code in others().items():
        programs[f"{id}-copy"] = "# Mine\n" + code
    assert grouped(programs, "python") == [[id, f"{id}-copy"] for id in others()]


def test_a_class_that_is_all_one_program_gets_a_warning():
    warnings = []
    programs = {f"s{n}": f"# Student {n}\n{RIGHT_PYTHON}" for n in range(8)}
    assert pairs_in(programs, "python", warnings.append) == []
    (warning,) = warnings
    assert "could be missed: s0, s1" in warning


def test_untouched_starter_code_is_not_listed_even_if_we_were_not_given_it():
    programs = {"idle1": RIGHT_PYTHON, "idle2": RIGHT_PYTHON, **others(RIGHT_PYTHON)}
    assert grouped(programs, "python") == []


def test_a_bracket_that_is_never_closed_does_not_hide_a_copy():
    programs = {"ada": RIGHT_PYTHON, "bob": "print(\n" + RIGHT_PYTHON, **others()}
    assert grouped(programs, "python") == [["ada", "bob"]]


def test_the_layout_of_a_loop_does_not_change_its_statements():
    layouts = ["for (i = 0; i < n; i++) f(i,\n n);", "for(k=0;k<m;k++)\n{\n  g(k, m);\n}"]
    first, second = ([own.key for own in details_of(text, "c").statements] for text in layouts)
    assert first == second
    assert len(first) == 2


def test_the_page_says_why_a_pair_is_listed(tmp_path):
    copy = renamed(ORIGINAL, "km").replace("Long trips", "<script>alert(1)</script>")
    write_similarity(pairs_in({"<ada>": ORIGINAL, "bob": copy, **honest_class(15)}), tmp_path)
    page = (tmp_path / "similarity.html").read_text()
    assert "The program of &lt;ada&gt; shares these with that of bob" in page
    assert "<li>2 of its 2 unusual strings and numbers</li>" in page
    assert "no third program has it, among the 17" in page
    assert "<mark>        if (km &gt; 19.99)</mark>" in page
    assert '<span class="same">    public static void main' in page
    assert "<script>" not in page
    assert "<ada>" not in page


def test_the_page_says_what_an_empty_list_means(tmp_path):
    write_similarity([], tmp_path)
    assert "does not show that nobody copied" in (tmp_path / "similarity.html").read_text()


def test_the_terminal_cannot_be_controlled_by_an_id(tmp_path, capsys):
    write_similarity(pairs_in({"\x1b[2J": RIGHT_PYTHON, "[red]": RIGHT_PYTHON}, "python"), tmp_path)
    assert capsys.readouterr().out == "Group 1 (fare, 2 programs): \\x1b[2J, [red]\n"


def compare(grader, programs, *options):
    """Run the command on these programs, and return what it printed and the CSV file's rows."""
    course_with({f"{id}/ThreeDigits.py": code.encode() for id, code in programs.items()})
    result = grader("similarity", "submissions", "--out", "out", *options)
    assert result.exit_code == 0
    with open("out/similarity.csv", newline="") as file:
        return result.output, list(csv.DictReader(file))


def test_a_ring_is_one_group_in_the_terminal_the_page_and_the_file(grader):
    programs = {**ring_of(4), **others(), "twin": "# Mine\n" + UNRELATED[0]}
    output, rows = compare(grader, programs)
    groups = {row[side]: row["group"] for row in rows for side in ("first", "second")}
    assert groups == {"other0": "1", "twin": "1", **dict.fromkeys(ring_of(4), "2")}
    assert "Group 2 (three-digits, 4 programs): copy00, copy01, copy02, copy03" in output
    page = Path("out/similarity.html").read_text()
    assert page.count("<h2>") == 2
    assert "shows 3 of the group's 6 pairs" in page


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


@pytest.mark.parametrize("magic", ["", "%%writefile ./search.py\n"])
@pytest.mark.parametrize("path", ["given/lab.ipynb", "given"])
def test_a_notebook_can_be_the_starter_code(grader, magic, path):
    programs = {"ada": RIGHT_PYTHON + "print(11)", "bob": RIGHT_PYTHON + "exit(22)"}
    assert len(compare(grader, programs)[1]) == 1
    write("given", {"lab.ipynb": notebook("!pip install tqdm", magic + RIGHT_PYTHON)})
    assert compare(grader, programs, "--starter", path)[1] == []


def test_a_starter_notebook_that_cannot_be_read_is_named(grader):
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    write("given", {"lab.ipynb": "{"})
    result = grader("similarity", "submissions", "--starter", "given/lab.ipynb")
    assert result.exit_code != 0
    assert "lab.ipynb can't be read as a notebook" in result.output


def test_the_comments_that_we_add_to_a_notebook_are_not_details():
    assert details_of("x = 1  # code cell 1, line 1\n", "python").comments == []
