from hypothesis import example, given
from hypothesis import strategies as st

from grader.intake.repair import Edit, Repair, apply_repair, edits_between
from grader.review.decisions_file import DecisionsFile

TEXT = st.text(st.sampled_from(list("a0.: #\n\t'\"-~é\x1b\x85\u2028"))) | st.sampled_from(
    ["null", "007"]
)
SOURCE = st.lists(st.sampled_from(["a\n", "b\n", "\n", "  c\n", "a"]), max_size=8).map("".join)


@given(TEXT.filter(bool), TEXT)
@example("a", "x\u2028y\nz")
def test_any_text_comes_back_from_the_file(tmp_path_factory, id, text):
    folder = tmp_path_factory.mktemp("overrides")
    entries = {("a", id): {"comments": [{"text": text}]}, ("a", "zz"): {"mark": {"reason": text}}}
    DecisionsFile(folder, "ann").update(entries)
    again = DecisionsFile(folder, "ann")
    assert (again.path.name, again.entries) == ("ann.yaml", entries)


@given(SOURCE.filter(bool), SOURCE)
def test_the_edits_of_a_repair_give_the_edited_text(before, after):
    edits = tuple(Edit("a.py", old, new) for old, new in edits_between(before, after))
    assert apply_repair({"a.py": before.encode()}, Repair(edits, 0, "", "")) == {
        "a.py": after.encode()
    }
