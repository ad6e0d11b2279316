import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from grader.util.text import byte_order_mark, decode, decode_with_encoding


@pytest.mark.parametrize(
    "text",
    ["", "José", "Müller", "# café", "½ ± °", "“€5”", "id\r1,José\r", "# coding: utf-8\n# é"],
)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_short_file_is_read_and_can_be_written_back(text, mark, encoding):
    data = mark + text.encode(encoding)
    decoded, found = decode_with_encoding(data)
    assert decoded == text
    assert byte_order_mark(data) + decoded.encode(found) == data


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
@example("→")
@example("# coding: latin-1\n# é")
@example("a\0b\0c\0")
@example("plain ASCII")
def test_valid_utf8_is_always_utf8(text):
    decoded, encoding = decode_with_encoding(text.encode())
    assert (decoded, codecs.lookup(encoding).name) == (text, "utf-8")


@given(st.binary().filter(lambda data: not byte_order_mark(data)))
@example(b"a\x81\xe9")
def test_any_other_bytes_can_be_written_back(data):
    text, encoding = decode_with_encoding(data)
    assert text.encode(encoding) == data


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file(encoding):
    assert decode(("x = 1\n" * 100_000 + "# café").encode(encoding)).endswith("# café")


def test_a_damaged_file_is_still_read():
    assert decode(codecs.BOM_UTF8 + b"Jos\xe9") == "José"
    assert "a" in decode(codecs.BOM_UTF16_LE + b"a\0b")


@pytest.mark.parametrize("name", ["José.py", "Übung 1/Größe.java", "°C.py"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_in_a_zip(name, encoding):
    assert decode(name.encode(encoding), legacy="cp437") == name
