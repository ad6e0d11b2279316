import pytest

from grader.course.yaml_file import Problems, read_yaml
from grader.util.errors import SetupError


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "a.yaml"
        path.write_text(text)
        problems = Problems()
        node = read_yaml(path, problems)
        problems.raise_if_any()
        return node

    return read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[010, no, 1:30, 2027-03-05, !!int 7]", ["010", "no", "1:30", "2027-03-05", "7"]),
        ("{a: , b: ~, c: null, d: '', e: 'null'}", dict.fromkeys("abc") | {"d": "", "e": "null"}),
        ("[&a {x: 1, y: 2}, {y: 3, <<: *a}]", [{"x": "1", "y": "2"}, {"x": "1", "y": "3"}]),
        ("# nothing\n", {}),
        ("---\n---\na: 1\n---\n", {"a": "1"}),
    ],
)
def test_values(read, text, value):
    assert read(text).value == value


def test_a_value_has_the_line_of_its_key(read):
    root = read("a: 1\nb:\n  - x\n  - c:\n      y\n")
    places = [("a",), ("b",), ("b", 0), ("b", 1, "c"), ("b", "missing")]
    assert [root.nearest(place).line for place in places] == [1, 2, 3, 4, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", ":2: a is repeated from line 1"),
        ("a: 1\n[b]: 2", ":2: a key must be a plain word"),
        ("a: 1\n---\nb: 2", ":3: a second document"),
        ("```yaml\na: 1\n```", ":1: ``` is Markdown"),
        ("a: 1\nb: *c", ":2: the alias here names no anchor"),
        ("a: &c 1\nb: &c 2", ":2: the anchor here is repeated from line 1"),
        ("a: 1\nb: &c [*c]", ":2: this value contains an alias of itself"),
        ("&c {<<: *c}", ":1: this value contains an alias of itself"),
        pytest.param("a:\n" + "- " * 200_000, ":2: values are nested more than", id="deep"),
    ],
)
def test_mistakes_are_reported_with_their_line(read, text, message):
    with pytest.raises(SetupError, match=message):
        read(text)
