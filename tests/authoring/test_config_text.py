"""Adding an assignment to the text of a config.yaml."""

import codecs

import pytest

from grader.authoring.config_text import with_assignment

ENTRY = "sum:\n  main: Sum    # a note\n  limits:\n    memory_mb: 64\n"
BY_TWO = "  sum:\n    main: Sum    # a note\n    limits:\n      memory_mb: 64\n"
BY_FOUR = "    sum:\n        main: Sum    # a note\n        limits:\n            memory_mb: 64\n"
FLOW = '"sum": {"main": "Sum", "limits": {"memory_mb": "64"}}'

# Each text has a ^ where the new text belongs.
LAYOUTS = {
    "empty": ("^", "assignments:\n" + BY_TWO),
    "only a comment": ("# mine^", "\nassignments:\n" + BY_TWO),
    "no assignments": ("limits:\n    memory_mb: 99\n^", "assignments:\n" + BY_FOUR),
    "document marks": ("---\nstrict_format: true\n^...\n", "assignments:\n" + BY_TWO),
    "a bare key": ("assignments:  # none yet\n^strict_format: true\n", BY_TWO),
    "a bare key at the end": ("assignments:^", "\n" + BY_TWO),
    "four spaces": ("assignments:\n    a:\n        main: 'A'  # é\n^", BY_FOUR),
    "no last line end": ("assignments:\n  a: {main: A}^", "\n" + BY_TWO),
    "comments on both sides": (
        "assignments:\n  a:\n    main: A\n    # late: {}\n^\n# Limits\nlimits: {memory_mb: 99}\n",
        BY_TWO,
    ),
    "block text": ("assignments:\n  a:\n    main: |\n      A\n      # kept\n^\n", BY_TWO),
    "anchors": ("assignments:\n  a: &same\n    main: A\n  b: *same\n^limits: {}\n", BY_TWO),
    "all indented": ("  assignments:\n    a:\n        main: A\n^  limits: {}\n", BY_FOUR),
    "empty braces": ("assignments: {^}  # none\n", FLOW),
    "braces": ("assignments: {a: {main: A}^, }\n", ", " + FLOW),
    "json": ('{"strict_format": true^}', ', "assignments": {' + FLOW + "}"),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "added"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_byte_that_the_teacher_typed_stays(text, added, line_end):
    line_end = line_end if "\n" in text else "\n"
    before = text.replace("^", "").replace("\n", line_end)
    after = text.replace("^", added).replace("\n", line_end)
    assert with_assignment(before.encode(), ENTRY).decode() == after


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_the_encoding_stays(mark, encoding):
    text = "# Café\nassignments:\n\xa0\xa0a: {}\n"
    changed = with_assignment(mark + text.encode(encoding), ENTRY)
    assert changed == mark + (text + BY_TWO).encode(encoding)


def test_a_null_gives_way():
    changed = with_assignment(b"assignments: ~  # none\n", ENTRY)
    assert changed.decode() == "assignments:  # none\n" + BY_TWO


@pytest.mark.parametrize(
    "text",
    ["assignments: &all {}\nlimits: *all\n", "assignments:\n  a:\n    main: |+\n      A\n\n"],
)
def test_an_edit_that_would_change_another_setting_is_refused(text):
    with pytest.raises(ValueError, match="other settings would change"):
        with_assignment(text.encode(), ENTRY)
