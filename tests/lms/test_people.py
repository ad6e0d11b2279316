"""Reading people.csv."""

import pytest

from grader.lms.people import Person, Role, read_people
from grader.util.errors import SetupError

PEOPLE = """id,name,email,role,team,section
ada,Ada Ash,ada@example.org,,red,T1
raj,Raj Röy,raj@example.org,Marker,,T1
"""
ADA = Person("ada", "Ada Ash", "ada@example.org", Role.STUDENT, "red", "T1")
RAJ = Person("raj", "Raj Röy", "raj@example.org", Role.MARKER, "", "T1")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(saved):
        path = tmp_path / "people.csv"
        path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return read_people(path)

    return read


def test_roles_are_in_the_order_of_their_rights():
    assert Role.STUDENT < Role.MARKER <= Role.MARKER < Role.COORDINATOR


def test_a_course_needs_no_file_of_people(tmp_path):
    assert read_people(tmp_path / "people.csv") == {}


@pytest.mark.parametrize(
    "saved",
    [
        PEOPLE,
        PEOPLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        ("Class list\n\n" + PEOPLE.replace(",", "\t")).encode("utf-16"),
        PEOPLE.replace("id,name", "Student ID, Full Name").replace(",,T1", ",-,T1"),
        PEOPLE.replace(" ", ",").replace("name", "first name,surname"),
    ],
)
def test_files_as_people_save_them(read, saved):
    assert read(saved) == {"ada": ADA, "raj": RAJ}


def test_only_the_id_is_required(read):
    assert read("id\n007\n") == {"007": Person("007")}


def test_a_students_row_is_not_taken_for_the_header(read):
    with pytest.raises(SetupError, match="no header row with an id column"):
        read("ada,Ada Ash,student\nben,Ben Bay,student\n")


def test_every_mistake_is_reported_with_its_line(read):
    with pytest.raises(SetupError) as error:
        read("id,role\nada,\nAda,\nraj,tutor\n,marker\n4.29E+11,\n```\nc\x1by\n")
    assert str(error.value).splitlines() == [
        "people.csv:3: the id Ada is repeated from line 2. Keep one row for each person.",
        'people.csv:4: "tutor" is not a role. The choices are student, marker, coordinator.',
        "people.csv:5: this row has no id.",
        "people.csv:6: the id 4.29E+11 has lost digits, because a spreadsheet rounded it. "
        "Format its column as text, and retype it.",
        "people.csv:7: this row has no id.",
        "people.csv:8: this row has an invisible control character. Retype the row.",
    ]
