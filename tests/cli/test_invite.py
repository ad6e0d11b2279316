"""Tests `grader invite`, and that the people and their links reach neither students nor git."""

import csv
import io
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from grader.course.loading import load_course
from grader.review import invitations as invitations_module
from grader.review.invitations import Invitations
from grader.util.errors import GraderError
from tests.support import TWO_RUNS, write

SITE = "https://marks.example.org"
PEOPLE = "id,name,email,role\nada,Ada Ashgrove,ada@example.org,\nraj,Raj Roy,,marker\n"


@pytest.fixture(autouse=True)
def _course(grader):
    write(Path(), {"config.yaml": f"site: {{url: {SITE}/}}\n", "people.csv": PEOPLE})


def rows(path="links.csv"):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def owners(path="links.csv"):
    """Return whom each link in a file signs in."""
    invitations = Invitations(Path())
    tokens = [row["link"].rpartition("/sign-in/")[2] for row in rows(path)]
    return [invitations.whose(invitations.session_for(token) or "") for token in tokens]


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.suffix != ".lock"}


def test_everyone_gets_a_working_link_in_a_private_file_and_none_is_printed(grader):
    done = grader("invite", "--verbose")
    ada, raj = rows()

    assert list(ada.values())[:4] == ["ada", "Ada Ashgrove", "ada@example.org", "student"]
    assert list(raj) == ["id", "name", "email", "role", "link"]
    assert ada["link"].startswith(f"{SITE}/sign-in/")
    assert owners() == ["ada", "raj"]
    assert Path("links.csv").stat().st_mode & 0o777 == 0o600
    assert "Wrote 2 new links" in done.output
    assert ada["link"][-20:] not in done.output


def test_a_second_run_keeps_unsent_links_and_adds_only_newcomers(grader):
    grader("invite")
    before, first = files(), rows()
    assert "Everyone has a link" in grader("invite").output
    assert files() == before

    Path("people.csv").write_text(PEOPLE + "ann,,,coordinator\n")
    assert "Kept 2 earlier links" in grader("invite").output
    assert (rows()[:2], owners()) == (first, ["ada", "raj", "ann"])


def test_naming_someone_replaces_their_link_alone(grader):
    grader("invite")
    shutil.copy("links.csv", "sent.csv")

    assert (
        "Cancelled 1 old link" in grader("invite", "ADA", "ada", "--url", "http://localhost").output
    )
    assert (owners(), owners("sent.csv")) == (["raj", "ada"], [None, "raj"])
    assert rows()[1]["link"].startswith("http://localhost/sign-in/")
    assert "1 link that this course does not" in grader("invite", "raj", "--out", "sent.csv").output
    grader("invite", "ada", "--out", "sent.csv")
    assert owners("sent.csv") == ["raj", "ada"]


def test_a_spreadsheets_own_columns_and_another_courses_links_are_kept(grader):
    other = "https://other.example.org/sign-in/abc"
    text = f"Sent;ID;Name;Email;Role;Link\r\nno;ada;Zoë;;student;{other}\r\n"
    Path("links.csv").write_bytes(text.encode("cp1252"))
    grader("invite", "ada")

    kept, new = rows()
    assert list(kept.values()) == ["no", "ada", "Zoë", "", "student", other]
    assert (new["Sent"], new["ID"], new["Link"].startswith(SITE)) == ("", "ada", True)


def test_no_cell_is_a_formula(grader):
    Path("people.csv").write_text("id,name,email\n-ada,=1+1,@x\n")
    grader("invite")
    grader("invite", "--", "-ada")
    assert [list(row.values())[:3] for row in rows()] == [["'-ada", "'=1+1", "'@x"]]
    assert owners() == ["-ada"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["raj", "adda"], "adda is not an id in people.csv. Did you mean ada?"),
        (["ada", "--url", "marks.example.org"], "should be an address such as"),
        (["ada", "--out", "people.csv"], "for the links alone"),
        (["ada", "--out", "invitations.json"], "for the links alone"),
        (["ada", "--out", "marks.csv"], "was not replaced"),
        (["ada", "--out", "marks.csv/links.csv"], "can't be written"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(grader, words, message):
    grader("invite")
    Path("marks.csv").write_text("id,score\nada,1\n")
    before = files()

    refusal = grader("invite", *words)

    assert refusal.exit_code != 0
    assert message in refusal.output
    assert files() | {Path(".gitignore"): b""} == before | {Path(".gitignore"): b""}


def test_it_says_what_the_course_lacks(grader):
    Path("config.yaml").write_text("")
    assert "site.url" in grader("invite").output
    Path("people.csv").unlink()
    assert "List the course's people in people.csv" in grader("invite", "--url", SITE).output


@pytest.mark.parametrize(
    ("fault", "left"),
    [(GraderError("Disk full."), ["ada", "raj"]), (KeyboardInterrupt, ["ada", "raj", None])],
)
def test_an_unsent_link_survives_a_failure_to_replace_it(grader, monkeypatch, fault, left):
    grader("invite")

    def fail(*arguments):
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(invitations_module, "save", fail)
        assert grader("invite", "ada").exit_code != 0
    assert owners() == left
    grader("invite", "ada")
    assert owners() == ["raj", "ada"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_is_given_neither_the_people_nor_their_links(grader):
    Path(".gitignore").write_text("results")
    grader("invite")
    grader("invite", "ada", "--out", "mail/week [1].csv")
    subprocess.run(["git", "init", "-q"], check=True)

    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    assert subprocess.check_output(listing, text=True).split() == [".gitignore", "config.yaml"]
    assert Path(".gitignore").read_text().splitlines()[:2] == ["results", "/people.csv"]
    assert Path(".gitignore").read_text().count("people.csv") == 1


def unpacked(contents):
    """Yield every file in a zip, and in the zips inside it."""
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        for name in archive.namelist():
            yield from (
                unpacked(archive.read(name)) if name.endswith(".pyz") else [archive.read(name)]
            )


@pytest.mark.slow
@pytest.mark.parametrize("command", ["kit", "gradescope"])
def test_a_kit_and_an_autograder_hold_neither_the_people_nor_their_links(grader, command):
    write(Path(), {"testcases/a.yaml": TWO_RUNS})
    grader("invite")
    assert grader(command, "--out", "packed.zip").exit_code == 0

    packed = b"".join(unpacked(Path("packed.zip").read_bytes()))
    stored_hash = Path("invitations.json").read_text().split('"')[-2]
    for secret in ("Ashgrove", "ada@example.org", rows()[0]["link"][-20:], stored_hash):
        assert secret.encode() not in packed


@pytest.mark.parametrize("how", ["provided", "as input"])
@pytest.mark.parametrize("name", ["people.csv", "invitations.json", "links.csv"])
def test_the_courses_private_files_are_refused_among_those_that_students_get(grader, how, name):
    grader("invite")

    provided = ", provided: given" if how == "provided" else ""
    inputs = "stdin: x" if provided else "files: ../given"
    write(
        Path(),
        {
            "config.yaml": f"assignments: {{sums: {{reference: ref.py{provided}}}}}",
            "testcases/a.yaml": f"assignment: sums\ncases: [{{name: one, {inputs}}}]",
            "given/people.csv": "id,name\n1,The exercise's own data\n",
            "given/links.csv": "from,to\n1,2\n",
            "ref.py": "print(1)",
        },
    )
    load_course(Path("config.yaml"), Path("testcases"), [], inputs_only=True)

    Path("given/extra.csv").symlink_to(Path(name).resolve())
    refusal = grader("kit")
    assert refusal.exit_code == 2
    assert "extra.csv, which holds the course's people or their sign-in links" in refusal.output
